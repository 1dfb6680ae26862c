"""The base of every validated model, and validation errors as users read them."""

from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from pydantic_core import ErrorDetails

from crossdesign.errors import InputError, unknown


class Contract(BaseModel):
    """Immutable, and unknown keys are refused."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, value: Any) -> Any:
        fields = cls.__pydantic_fields__
        if isinstance(value, dict) and not value.keys() <= fields.keys():
            known = {field.alias or name for name, field in fields.items()}
            for key in value.keys() - known:
                raise ValueError(unknown("key", str(key), known))
        return value


C = TypeVar("C", bound=Contract)


class FieldError(InputError):
    """Bad input at a ``place`` in a study, such as ``designs[0].methods[2].params.k``."""

    def __init__(self, place: str, problem: str) -> None:
        super().__init__(f"{place}: {problem}" if place else problem)
        self.place, self.problem = place, problem


def validated(model: type[C], value: Any, place: str = "") -> C:
    """``value`` as a ``model``, or an error that names the first problem and its place."""
    try:
        return model.model_validate(value)
    except ValidationError as error:
        raise field_error(error, place) from None


def field_error(error: ValidationError, place: str = "") -> FieldError:
    first = error.errors(include_url=False)[0]
    for step in first["loc"]:
        if isinstance(step, int):
            place += f"[{step}]"
        elif step.isidentifier() and step not in ("str", "int", "float", "bool"):  # others name a union's member
            place += f".{step}"
    return FieldError(place.lstrip("."), _problem(first))


def _problem(error: ErrorDetails) -> str:
    if error["type"] == "missing":
        return "this is required."
    if error["type"] == "value_error":
        return error["msg"].removeprefix("Value error, ").rstrip(".") + "."
    wanted = "should be a mapping of keys to values" if error["type"] == "model_type" else error["msg"]
    return f"{wanted.removeprefix('Input ')}; got {repr(error['input'])[:80]}."
