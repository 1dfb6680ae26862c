"""For every task: how much of a criterion's variation each factor of the design explains."""

from crossdesign.plugins import Section
from crossdesign.tasks import TASKS

SECTIONS = (Section(name="explained_variation", tasks=tuple(TASKS), run=f"{__name__}.report:section"),)
