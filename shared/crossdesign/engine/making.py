"""Making one repetition's data from a recipe."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial, reduce

import numpy as np

from crossdesign.contracts.data import Dataset, Layer, Part
from crossdesign.contracts.plan import Call, Recipe
from crossdesign.engine.binding import component_of, params_of
from crossdesign.engine.seeds import generator
from crossdesign.errors import InputError
from crossdesign.plugins.catalogue import KINDS
from crossdesign.store import Store


class Maker:
    """A recipe with its code loaded and its parameters checked."""

    def __init__(self, recipe: Recipe, resample: Call | None, store: Store, seed: int = 0, stream: str = "") -> None:
        seen: Counter[str] = Counter()

        def bound(call: Call) -> Callable[..., object]:
            component = component_of(KINDS[call.kind], call)
            function, params = component.function, component.params.model_validate(params_of(call, store))
            seen[call.name] += 1
            purpose = (call.kind, call.name, seen[call.name])
            return lambda repetition, *data: function(*data, params, generator(seed, stream, repetition, *purpose))

        self._sources = [partial(_dataset, call.name, bound(call)) for call in recipe.sources]
        self._steps = [partial(_dataset, call.name, bound(call)) for call in recipe.steps]
        self._resample = resample and bound(resample)

    def data(self, repetition: int, base: Dataset | None = None) -> Dataset:
        data = base or stacked([source(repetition) for source in self._sources])
        for step in self._steps:
            data = step(repetition, data)
        return data

    def parts(self, repetition: int, data: Dataset) -> list[Part]:
        parts = self._resample(repetition, data) if self._resample else [Part()]
        if not isinstance(parts, list) or not parts or not all(isinstance(part, Part) for part in parts):
            raise InputError("A resampler must return a list of one or more Parts.")
        return parts


def _dataset(name: str, function: Callable[..., object], *arguments: object) -> Dataset:
    if not isinstance(made := function(*arguments), Dataset):
        raise InputError(f"'{name}' must return a Dataset, not {type(made).__name__}.")
    return made


def stacked(studies: Sequence[Dataset]) -> Dataset:
    """Several data sets as one, on the features that all have. The sample column ``study`` numbers them from 1."""
    first = studies[0]
    if len(studies) == 1:
        return first
    layers = {}
    for name in first.layers:
        if any(name not in study.layers for study in studies):
            raise InputError(f"The data sets cannot be compared: only some have the layer '{name}'.")
        tables = [study.layers[name] for study in studies]
        shared = reduce(np.intersect1d, (table.features for table in tables))
        if not len(shared):
            examples = " and ".join(f"'{table.features[0]}'" for table in tables)
            raise InputError(f"The data sets share no feature of layer '{name}'; their first are {examples}.")
        kept = tables[0].take_features(np.isin(tables[0].features, shared))
        rows = [{feature: row for row, feature in enumerate(table.features)} for table in tables]
        values = [table.values[[at[one] for one in kept.features]] for table, at in zip(tables, rows, strict=True)]
        samples = [np.char.add(f"{number}:", table.samples) for number, table in enumerate(tables, 1)]
        layers[name] = Layer(np.hstack(values), kept.features, np.concatenate(samples), kept.columns)
    names = [name for name in first.columns if all(name in study.columns for study in studies)]
    columns = {name: np.concatenate([study.columns[name] for study in studies]) for name in names}
    columns["study"] = np.repeat(np.arange(1.0, len(studies) + 1), [len(study.samples) for study in studies])
    samples = [np.char.add(f"{number}:", study.samples) for number, study in enumerate(studies, 1)]
    return Dataset(layers, np.concatenate(samples), columns, first.facts, first.reference)
