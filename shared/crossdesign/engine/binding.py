"""From a planned call to the component and parameters that a worker runs."""

from functools import cache
from typing import Any, TypeVar, cast

from crossdesign.contracts.plan import Call
from crossdesign.errors import CrossdesignError
from crossdesign.plugins import registry
from crossdesign.plugins.catalogue import KINDS
from crossdesign.plugins.declarations import Component, Kind
from crossdesign.store import Store
from crossdesign.store.uploads import local_path

C = TypeVar("C", bound=Component)


@cache
def _loaded(kind: Kind, use: str, version: str) -> Component:
    component = registry.find(KINDS[kind], use)
    if registry.code_of(component).digest() != version:
        raise CrossdesignError(f"The code of '{component.name}' changed after the study was planned; start it again.")
    return component


def component_of(kind: type[C], call: Call) -> C:
    """Results are stored under the planned version of the code, so no other version may make them."""
    return cast(C, _loaded(kind.kind, call.use, call.version))


def params_of(call: Call, store: Store) -> dict[str, Any]:
    """The call's parameters, with uploads as local paths."""

    def local(value: Any) -> Any:
        return [local(item) for item in value] if isinstance(value, list) else value and local_path(store, value)

    return call.params | {name: local(call.params[name]) for name in call.hashes.keys() & call.params.keys()}
