"""Resolving one component with its parameters, and expanding grids."""

import itertools
import json
import math
from collections.abc import Iterator, Mapping
from typing import Any

from crossdesign.contracts.base import FieldError
from crossdesign.contracts.plan import Call, Card
from crossdesign.contracts.study import Grid
from crossdesign.errors import InputError
from crossdesign.plugins.catalogue import Catalogue
from crossdesign.plugins.declarations import Kind

LARGEST_GRID = 10_000


def combinations(grid: Grid, place: str) -> Iterator[dict[str, Any]]:
    if math.prod(map(len, grid.values())) > LARGEST_GRID:
        raise FieldError(f"{place}.grid", f"a grid may have at most {LARGEST_GRID:,} combinations.")
    return (dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values()))


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))


def labelled(name: str, values: Mapping[str, Any]) -> str:
    """``pog[length=50]``"""
    inner = ",".join(f"{key}={as_text(value)}" for key, value in values.items())
    return f"{name}[{inner}]" if name and inner else name or inner


class Resolver:
    """Turns names into calls, and remembers the card of each component that it was asked for."""

    def __init__(self, catalogue: Catalogue, fix_bugs: bool) -> None:
        self.catalogue, self._fix_bugs = catalogue, fix_bugs
        self.cards: dict[str, Card] = {}

    def card(self, kind: Kind, use: str, place: str) -> Card:
        try:
            card = self.cards.setdefault(f"{kind}:{use}", self.catalogue.card(kind, use))
        except InputError as error:
            raise FieldError(place, str(error)) from None
        if card.lacks:
            raise FieldError(place, f"'{card.name}' cannot run here. {card.lacks}")
        return card

    def call(self, kind: Kind, use: str, params: dict[str, Any], place: str) -> Call:
        card = self.card(kind, use, place)
        if self._fix_bugs:
            params = {name: value for name, value in params.items() if name not in card.bugs(params)}
        params = self.catalogue.checked(kind, use, params, f"{place}.params")
        hashes = {name: self._hash(params.get(name), f"{place}.params.{name}") for name in card.paths}
        if kind == "source" and (cached := self.catalogue.hash_in_cache(use, params)):
            hashes["cached files"] = cached
        return Call(kind=kind, use=use, name=card.name, version=card.version, params=params, hashes=hashes)

    def _hash(self, path: Any, place: str) -> Any:
        if isinstance(path, list):
            return [self._hash(item, place) for item in path]
        try:
            return None if path is None else self.catalogue.content_hash(path)
        except (InputError, OSError) as error:
            raise FieldError(place, str(error)) from None
