"""Parameters that the mixture methods share."""

from pydantic import Field

from crossdesign.plugins import Params


class MixtureParams(Params):
    components: int | None = Field(2, ge=1, le=20, description="The number of components, K; null to choose it.")
    max_components: int = Field(6, ge=2, le=20, description="The largest K that is tried when K is chosen.")
