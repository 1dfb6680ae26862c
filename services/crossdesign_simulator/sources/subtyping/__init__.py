"""Multi-omics cohorts with survival and clinical data, and their preprocessing."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from crossdesign.plugins import Params, Source

Omic = Literal["expression", "methylation", "mirna"]
Share = Annotated[float, Field(ge=0, lt=1)]


class CohortParams(Params):
    patients: int = Field(300, ge=4, le=20_000, description="Patients in the cohort.")
    proportions: list[Annotated[float, Field(gt=0)]] = Field(
        [0.35, 0.3, 0.2, 0.15], min_length=1, max_length=100, description="Relative sizes of the subtypes."
    )
    features: dict[Omic, Annotated[int, Field(ge=1, le=2_000_000)]] = Field(
        {"expression": 12_000, "methylation": 5_000, "mirna": 500}, min_length=1, description="Features per layer."
    )
    signal_share: float = Field(0.25, ge=0, le=1, description="Share of features that mark a subtype.")
    effect: float = Field(2.0, ge=0, le=100, description="Mean shift of a marker, in standard deviations.")
    layer_effects: dict[Omic, Annotated[float, Field(ge=0, le=100)]] = Field(
        {}, description="Layers with an effect of their own. 0 makes a layer pure noise."
    )
    blind_layers: list[Omic] = Field([], description="Layers that cannot tell the first two subtypes apart.")
    linked_methylation: bool = Field(False, description="Probe j marks the subtype of gene j, with the opposite sign.")
    counts: bool = Field(False, description="Give expression and miRNA as counts, not on the log2 scale.")
    missing_layers: dict[Omic, Share] = Field({}, description="Share of the patients that a layer lacks.")
    hazard_ratio: float = Field(2.5, gt=0, description="Hazard of the worst subtype against the best.")
    age_slope: float = Field(8.0, description="Years between the mean ages of the worst and the best subtype.")
    severity_slope: float = Field(1.2, description="The same for tumour stage, in standard deviations.")
    censored_share: Share = Field(0.5, description="Expected share of patients whose death is not seen.")
    missing_survival: Share = Field(0.0, description="Share of patients without time and event.")
    unassessed_share: Share = Field(0.0, description="Share of patients staged MX, and likewise NX.")

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if strangers := {*self.layer_effects, *self.blind_layers, *self.missing_layers} - self.features.keys():
            raise ValueError(f"'features' has no layer '{min(strangers)}'")
        if self.patients * sum(self.features.values()) > 2e9:
            raise ValueError("patients x features must not exceed 2,000,000,000 (16 GB)")
        return self


SOURCES = (
    Source(
        name="multi_omics",
        summary="A cancer cohort with subtypes in up to three layers, nuisance factors, survival and tumour stages",
        run=f"{__name__}.simulate:simulate",
        params=CohortParams,
        random=True,
        examples={
            "subtyping": {
                "patients": 45,
                "proportions": [1, 1, 1],
                "features": {"expression": 80, "methylation": 50, "mirna": 30},
                "signal_share": 0.6,
                "effect": 4,
            }
        },
    ),
)
