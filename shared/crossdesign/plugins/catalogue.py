"""What the planner may use: components as cards, their parameters checked, and the files that they name."""

from dataclasses import fields
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from crossdesign.cache import cache_folder
from crossdesign.contracts.base import validated
from crossdesign.contracts.plan import Card
from crossdesign.plugins import Criterion, Method, Resampler, Section, Source, Step, registry
from crossdesign.plugins.declarations import Component, Kind
from crossdesign.plugins.files import is_file
from crossdesign.plugins.fingerprint import Closure, closure, source_of
from crossdesign.store import digest
from crossdesign.store.uploads import content_hash

KINDS: dict[Kind, type[Component]] = {kind.kind: kind for kind in (Source, Step, Resampler, Method, Criterion)}


def plugin_of(component: Component) -> str:
    """The name of the package or file that ships a component. A method's queue and image are named after it."""
    name = Path(component.module).stem if is_file(component.module) else component.module.rpartition(".")[2]
    return name.lower().replace("_", "-")


def card_of(component: Component) -> Card:
    code = registry.code_of(component)
    traits = {field.name: getattr(component, field.name) for field in fields(component)}
    return Card(
        kind=component.kind,
        plugin=plugin_of(component),
        version=code.digest(),
        libraries=code.libraries,
        lacks=registry.lacking(component),
        parameters=component.params.model_json_schema(),
        **{name: value for name, value in traits.items() if name in Card.model_fields},
    )


def report_version() -> str:
    """The version of the code that turns scores into a report, with its templates and other packages' sections."""
    package = closure(["crossdesign_aggregator"]).files["crossdesign_aggregator"].parent
    library = Path(__file__).parents[1]
    added = [one for one in registry.installed(Section).values() if not one.module.startswith(f"{package.name}.")]
    return digest(
        [content_hash(folder) for folder in (package, library / "formats", library / "numerics")],
        [registry.code_of(section).digest() for section in added],
    )


@cache
def engine_version() -> str:
    """The version of the engine's own part in a score: its seeds, what a method is shown, how values are averaged."""
    names = [f"crossdesign.engine.{name}" for name in ("invoke", "making", "seeds", "trials")]
    names += [f"crossdesign_{service}.handler" for service in ("simulator", "runner", "evaluator")]
    return Closure({name: path for name in names if (path := source_of(name))}).digest()


class Catalogue:
    """The components and files of this machine. Make a new one for each study, so that it sees edited code."""

    def __init__(self) -> None:
        self._found: dict[tuple[Kind, str], tuple[Component, Card]] = {}
        self._hashes: dict[str, str] = {}

    def _find(self, kind: Kind, use: str) -> tuple[Component, Card]:
        if (kind, use) not in self._found:
            component = registry.find(KINDS[kind], use)
            self._found[kind, use] = component, card_of(component)
        return self._found[kind, use]

    def names(self, kind: Kind) -> list[str]:
        return sorted(registry.installed(KINDS[kind]))

    def card(self, kind: Kind, use: str) -> Card:
        return self._find(kind, use)[1]

    def checked(self, kind: Kind, use: str, params: dict[str, Any], place: str) -> dict[str, Any]:
        """The parameters with their defaults filled in."""
        return validated(self._find(kind, use)[0].params, params, place).model_dump(mode="json", by_alias=True)

    def content_hash(self, path: str) -> str:
        return self._hash(path)

    def _hash(self, path: str) -> str:
        if path not in self._hashes:
            self._hashes[path] = content_hash(Path(path))
        return self._hashes[path]

    def hash_in_cache(self, source: str, params: dict[str, Any]) -> str | None:
        """Of the files that the user has put in the download cache for a source, if there are any."""
        found = registry.installed(Source).get(source)
        paths = [cache_folder() / name for name in found.in_cache(params)] if found and found.in_cache else []
        hashes = [self._hash(str(path)) for path in paths if path.is_file()]
        return digest(hashes) if hashes else None

    @cached_property
    def report_version(self) -> str:
        return report_version()
