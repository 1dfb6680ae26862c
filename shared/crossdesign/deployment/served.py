"""Which components each queue serves. As a program: print a queue's cards, one JSON line each."""

import sys
from pathlib import Path

from crossdesign.errors import CrossdesignError, InputError, unknown
from crossdesign.plugins import Criterion, Method, Resampler, Source, Step, registry
from crossdesign.plugins.catalogue import card_of, plugin_of
from crossdesign.plugins.declarations import Component
from crossdesign.plugins.files import is_file


def queues() -> dict[str, list[Component]]:
    served: dict[str, list[Component]] = {
        "simulator": [one for kind in (Source, Step, Resampler) for one in registry.installed(kind).values()],
        "evaluator": [*registry.installed(Criterion).values()],
        "aggregator": [],
    }
    for method in registry.installed(Method).values():
        served.setdefault(f"method-{plugin_of(method)}", []).append(method)
    return served


def components(queue: str) -> list[Component]:
    """``queue`` may be a method's file, if that is among the registry's ``PLUGIN_FILES``."""
    served = queues()
    if is_file(queue):
        path = str(Path(queue).resolve())
        own = [name for name, listed in served.items() if any(one.module == path for one in listed)]
        if not (own := [name for name in own if name.startswith("method-")]):
            raise InputError(f"{queue} declares no method; a worker takes the path of the whole file.")
        queue = own[0]
        if any(one.module != path for one in served[queue]):
            raise InputError(f"The queue {queue} belongs to another plugin; give {path} another name.")
    if queue not in served:
        raise InputError(f"There is {unknown('worker', queue, served)}")
    return served[queue]


if __name__ == "__main__":
    try:
        for component in components(sys.argv[1]):
            print(card_of(component).model_dump_json())
    except CrossdesignError as error:
        sys.exit(str(error))
