"""Parameters that the classifiers share."""

from typing import Annotated, Literal

from pydantic import Field

from crossdesign.plugins import Params

GeneCounts = Annotated[
    list[Annotated[int, Field(ge=1, le=1_000_000)]],
    Field(min_length=1, max_length=100, description="Numbers of genes to try. The inner loop chooses among several."),
]


class TuningParams(Params):
    folds: int = Field(5, ge=2, le=1000, description="Folds of the inner loop; fewer if a class is smaller than this.")


class SelectionParams(TuningParams):
    selection: Literal["filter", "rfe", "forward", "embedded", "none"] = Field(
        "filter", description="By a score, by a wrapper (rfe, forward), by entry into the lasso, or all genes."
    )
    genes: GeneCounts = [5, 10, 20, 50, 100]
    score: Literal["f", "moderated", "rank_sum", "signal_to_noise"] = Field("f", description="The filter's score.")
    pool: int = Field(20, ge=1, le=1000, description="The filter's best genes, among which forward selection searches.")


class FewGenesParams(SelectionParams):
    genes: GeneCounts = [2, 3, 5, 10]
