"""What a submitted study may name: registered components and uploads. Never code, a server's path or an address."""

from collections.abc import Mapping
from functools import cache
from typing import Any

from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match
from referencing import Registry

from crossdesign.contracts.base import FieldError
from crossdesign.contracts.plan import Card
from crossdesign.errors import InputError, unknown
from crossdesign.plugins.catalogue import Catalogue
from crossdesign.plugins.declarations import Kind
from crossdesign.store import Store
from crossdesign.store.uploads import PREFIX, upload_hash

_installed = cache(Catalogue)
"""A service's own code does not change while it runs."""


class AnnouncedCatalogue(Catalogue):
    """The cards that workers have announced come first; a built-in component is valid even before its worker is up."""

    def __init__(self, announced: Mapping[str, Card], store: Store) -> None:
        super().__init__()
        self._announced, self._store = announced, store

    def names(self, kind: Kind) -> list[str]:
        return sorted(
            {*_installed().names(kind), *(card.name for card in self._announced.values() if card.kind == kind)}
        )

    def card(self, kind: Kind, use: str) -> Card:
        if card := self._announced.get(f"{kind}:{use}"):
            return card
        if use not in _installed().names(kind):
            raise InputError(unknown(kind, use, self.names(kind)))
        return _installed().card(kind, use)

    def checked(self, kind: Kind, use: str, params: dict[str, Any], place: str) -> dict[str, Any]:
        card = self.card(kind, use)
        if use in _installed().names(kind) and _installed().card(kind, use).parameters == card.parameters:
            return _installed().checked(kind, use, params, place)
        for name in params.keys() - card.properties.keys():
            raise FieldError(place, unknown("key", name, card.properties))
        # With a registry of its own, the validator follows no reference out of the schema.
        if error := best_match(Draft202012Validator(card.parameters, registry=Registry()).iter_errors(params)):
            raise FieldError(place + error.json_path.removeprefix("$"), f"{error.message}.")
        return {name: schema["default"] for name, schema in card.properties.items() if "default" in schema} | params

    def content_hash(self, path: str) -> str:
        if not path.startswith(PREFIX):
            raise InputError("a server reads only uploaded data: POST it to /api/data, and name the address returned.")
        return upload_hash(self._store, path)

    @property
    def report_version(self) -> str:
        return _installed().report_version
