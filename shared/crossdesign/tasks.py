"""The tasks: what a method is for, what it may see and what it returns."""

from dataclasses import dataclass
from typing import Literal

TaskName = Literal["rnaseq", "microarray", "subtyping", "integration", "mixture", "classification"]
OutputKind = Literal["ranking", "clustering", "fit"]


@dataclass(frozen=True)
class Task:
    """``sees`` names the sample columns that every method of the task gets. All others are truth."""

    summary: str
    output: OutputKind
    sees: tuple[str, ...]


TASKS: dict[TaskName, Task] = {
    "rnaseq": Task("Differential expression in RNA-seq counts", "ranking", ("group",)),
    "microarray": Task("Differential expression in log-scale arrays", "ranking", ("group",)),
    "subtyping": Task("Clustering patients by several omics layers", "clustering", ()),
    "integration": Task("Selecting features from several omics layers", "ranking", ()),
    "mixture": Task("Clustering samples by their regression on a response", "fit", ("response",)),
    "classification": Task("Predicting a class from expression", "fit", ("group",)),
}
