"""Where a study's numbers come from: its lock file, and the report's account of it."""

import hashlib
import json
import platform
from collections.abc import Iterator, Mapping
from importlib.metadata import version
from typing import Any

import pandas as pd

from crossdesign.contracts.plan import Plan
from crossdesign.engine.loading import LOCK_VERSION
from crossdesign.tasks import TASKS
from crossdesign_aggregator.blocks import Block, Heading, Table, Text
from crossdesign_aggregator.precision import largest_error
from crossdesign_aggregator.results import Results


def lock(plan: Plan, files: Mapping[str, bytes]) -> dict[str, Any]:
    """``crossdesign run study.lock.json`` runs its ``study`` again; the rest says exactly what ran."""
    return {
        "lock_version": LOCK_VERSION,
        "crossdesign": version("crossdesign"),
        "python": platform.python_version(),
        "libraries": _libraries(plan),
        "study": plan.study.model_dump(mode="json", exclude_defaults=True) | {"seed": plan.study.seed},
        "settings": [setting.model_dump(mode="json") for setting in plan.settings],
        "files": {name: hashlib.sha256(content).hexdigest() for name, content in sorted(files.items())},
    }


def _libraries(plan: Plan) -> dict[str, str]:
    return dict(sorted({name: one for card in plan.cards.values() for name, one in card.libraries.items()}.items()))


def caveats(results: Results) -> list[str]:
    """What a reader must know before trusting a rank."""
    plan = results.plan
    notes = [f"{name}: " * (len(plan.designs) > 1) + note for name, one in plan.designs.items() for note in one.notes]
    notes += results.reading
    told: dict[str, dict[str, None]] = {}
    for setting, method in results.planned_methods():
        card = plan.card(method.call)
        public = TASKS[plan.designs[setting.design].task].sees
        for known in (*card.needs, *method.given.values()):
            if known not in public:
                told.setdefault(known, {})[method.label] = None
    for known, methods in told.items():
        notes.append(f"Part of the truth, {known}, is handed to {', '.join(methods)} and to no other method.")
    calls = [call for setting in plan.settings for call in setting.calls]
    bugs: dict[str, dict[str, None]] = {}
    for call in calls:
        for name, effect in plan.card(call).bugs(call.params).items():
            bugs.setdefault(f"{name}={call.params[name]}): {effect}", {})[call.name] = None
    notes += [f"A bug of the original is repeated by {', '.join(names)} ({what}" for what, names in bugs.items()]
    if bugs:
        notes.append("Add --fix-bugs to the same command to see the ranking without those bugs.")
    if plan.study.fix_bugs:
        notes.append("The originals' bugs that a design asks for are fixed here, so ranks may differ from its paper's.")
    if target := plan.study.precision:
        short = [one.setting.name for one in results.cubes if one.setting.varies and largest_error(one) > target]
        missed = f"but {len(short)} stopped short at the cap, such as {short[0]}" if short else "and all reached it"
        notes.append(f"Settings were repeated towards a Monte Carlo standard error of {target:g}, {missed}.")
    if rebuilt := list(dict.fromkeys(call.name for call in calls if plan.card(call).reconstruction)):
        notes.append(f"Reconstructed from a description, with no original to compare with: {', '.join(rebuilt)}.")
    return list(dict.fromkeys(notes))


def provenance(results: Results) -> Iterator[Block]:
    plan = results.plan
    yield Heading("Provenance")
    libraries = ", ".join(f"{name} {one}" for name, one in _libraries(plan).items())
    yield Text(
        f"Seed {plan.study.seed}. crossdesign {version('crossdesign')} on Python {platform.python_version()}, with "
        f"{libraries or 'no numeric library'}. To run it again: crossdesign run study.lock.json --out DIR"
    )
    methods = [
        (method.label, method.call.name, _text(method.call.params), plan.card(method.call).matches, method.call.version)
        for _, method in results.planned_methods()
    ]
    columns = ["label", "method", "parameters", "gives the results of", "code"]
    yield Table("Methods as they ran.", pd.DataFrame(list(dict.fromkeys(methods)), columns=columns), folded=True)
    settings = [
        (
            setting.design,
            setting.name,
            setting.repetitions,
            setting.restarts,
            " → ".join(
                f"{call.name}({_text(call.params | {f'{name} hash': one for name, one in call.hashes.items()})})"
                for call in setting.calls
                if call.kind in ("source", "step", "resampler")
            ),
        )
        for setting in plan.settings
    ]
    columns = ["design", "setting", "repetitions", "restarts", "data"]
    yield Table("Data settings.", pd.DataFrame(settings, columns=columns), folded=True)


def _text(params: dict[str, Any]) -> str:
    return ", ".join(f"{name}={json.dumps(value)}" for name, value in params.items() if value is not None)
