"""The file of measurements, and the parts of ``docs/performance.md`` that are made from it."""

import json
import platform
import re
from collections.abc import Iterable, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

MEASUREMENTS = Path(__file__).with_name("measurements.json")
PAGE = Path(__file__).parents[1] / "docs" / "performance.md"


def read() -> dict[str, dict[str, Any]]:
    return json.loads(MEASUREMENTS.read_text()) if MEASUREMENTS.exists() else {}


def update(key: str, cells: dict[str, Any]) -> None:
    """Change these cells of one row, and no other."""
    rows = read()
    rounded = json.loads(json.dumps(cells), parse_float=lambda number: float(f"{float(number):.4g}"))
    rows[key] = rows.get(key, {}) | rounded
    rows["machine"] = {"description": _machine()}
    lines = (f"{json.dumps(key)}: {json.dumps(row, sort_keys=True)}" for key, row in sorted(rows.items()))
    partial = MEASUREMENTS.with_suffix(".partial")
    partial.write_text("{\n" + ",\n".join(lines) + "\n}\n")
    partial.replace(MEASUREMENTS)


def _machine() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else None
    libraries = ", ".join(f"{name} {version(name)}" for name in ("numpy", "numba"))
    processor = named[1] if named else platform.machine()
    return f"{processor}, {platform.system()}, Python {platform.python_version()}, {libraries}"


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))


def figure(value: float | None) -> str:
    """Two or three digits, or a question mark for what was not measured."""
    if value is None:
        return "?"
    return f"{value:,.0f}" if value >= 10 else f"{value:#.2g}".rstrip(".") if value >= 0.0001 else "<0.0001"


def publish(marker: str, text: str) -> None:
    """Replace what stands between ``<!-- marker -->`` and ``<!-- /marker -->``."""
    opening, closing = f"<!-- {marker} -->", f"<!-- /{marker} -->"
    before, rest = PAGE.read_text().split(opening)
    PAGE.write_text(f"{before}{opening}\n{text}\n{closing}{rest.split(closing)[1]}")
