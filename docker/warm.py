"""Compile the kernels, by running every method, and every criterion on their outputs, on the tasks' examples."""

from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress

import numpy as np

from crossdesign.contracts.case import Case
from crossdesign.errors import CrossdesignError
from crossdesign.plugins import Criterion, Method, registry
from crossdesign.tasks import TASKS, TaskName
from crossdesign.testing import Subject


def warm(task: TaskName) -> None:
    cases = []
    for method in registry.installed(Method).values():
        if method.task == task and not registry.lacking(method):
            subject = Subject(method)
            with suppress(CrossdesignError):
                cases.append(Case(subject.output, subject.data, subject.part))
    for criterion in registry.installed(Criterion).values():
        for case in cases[:1] if TASKS[task].output in criterion.reads else ():
            argument = {"run": case, "methods": (case, {"other": case})}.get(criterion.scope, [case, case])
            with suppress(CrossdesignError, ValueError):  # not applicable here, or it has no default parameters
                criterion.function(argument, criterion.params(), np.random.default_rng(0))


if __name__ == "__main__":
    with ProcessPoolExecutor() as pool:
        list(pool.map(warm, TASKS))
