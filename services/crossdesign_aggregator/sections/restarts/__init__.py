"""How well each method agrees with itself. It serves any study with restarts."""

from crossdesign.plugins import Section
from crossdesign.tasks import TASKS

SECTION = Section(name="internal_consistency", tasks=tuple(TASKS), run=f"{__name__}.agreement:section")
