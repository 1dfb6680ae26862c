"""The parameters that all integration methods share."""

from pydantic import Field, NonNegativeInt, PositiveInt

from crossdesign.plugins import Params

Target = PositiveInt | dict[str, NonNegativeInt]


class TargetParams(Params):
    target: Target | None = Field(
        None, description="Features to select: a number per layer, or a total that the layers share by their size."
    )
    share: float = Field(0.05, gt=0, le=1, description="Without a target, this share of each layer is the target.")
