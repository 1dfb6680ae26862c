"""What is installed."""

from typing import TYPE_CHECKING, Any

from crossdesign.errors import InputError, unknown
from crossdesign.plugins import Criterion, Method, Resampler, Source, Step, registry
from crossdesign.plugins.declarations import Component

if TYPE_CHECKING:
    import pandas as pd

LISTS: dict[str, tuple[type[Component], ...]] = {
    "methods": (Method,),
    "designs": (),
    "data": (Source, Step, Resampler),
    "criteria": (Criterion,),
}
_TRAITS = {
    "method": ("task", "matches", "reconstruction", "random", "needs"),
    "criterion": ("reads", "direction", "aggregate"),
}


def entries(what: str, *, parameters: bool = False) -> list[dict[str, Any]]:
    """A mapping for each item. With ``parameters``, components have the JSON schema of theirs."""
    if what not in LISTS:
        raise InputError(f"There is {unknown('list of', what, LISTS)}")
    if what == "designs":
        from crossdesign.designs import design_files
        from crossdesign.formats.documents import parse_document

        documents = {name: parse_document(path.read_bytes(), name) for name, path in design_files().items()}
        return [
            {"name": name, "task": one["task"], "summary": one.get("summary", "")} for name, one in documents.items()
        ]
    rows = [
        {
            "name": name,
            **{trait: getattr(component, trait) for trait in _TRAITS.get(kind.kind, ("kind",))},
            "summary": component.summary,
            **({"parameters": component.params.model_json_schema()} if parameters else {}),
        }
        for kind in LISTS[what]
        for name, component in registry.installed(kind).items()
    ]
    return sorted(rows, key=lambda row: str(row.get("task", "")))


def listed(what: str) -> "pd.DataFrame":
    """The installed ``methods``, ``designs``, ``data`` components or ``criteria``."""
    import pandas as pd

    return pd.DataFrame(entries(what))
