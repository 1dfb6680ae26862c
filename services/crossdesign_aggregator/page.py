"""From blocks to one self-contained page, with its figures and tables as files."""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader
from markupsafe import Markup

from crossdesign.formats.writing import table_bytes
from crossdesign_aggregator.blocks import Block, Figure, Table, Text
from crossdesign_aggregator.charts import to_svg

MOST_ROWS = 300


@cache
def _environment() -> Environment:
    environment = Environment(loader=PackageLoader(__package__), autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters["cell"] = _cell
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return (
            ""
            if pd.isna(value)
            else f"{value:,.0f}"
            if value.is_integer() and abs(value) < 1e12
            else f"{value:.3g}"
            if abs(value) < 1
            else f"{value:.4g}"
        )
    return "" if value is None else str(value)


def render(
    title: str,
    subtitle: str,
    findings: Sequence[str],
    notes: Sequence[str],
    blocks: Iterable[Block],
    alerts: Sequence[str] = (),
) -> dict[str, bytes]:
    """``report.html`` and the files that go with it, by relative path."""
    files: dict[str, bytes] = {}

    def add(folder: str, name: str, suffix: str, content: bytes) -> str:
        stem = folder + re.sub(r"[^A-Za-z0-9_.=-]+", "-", name).strip("-.")[:100]
        taken = {path.lower() for path in files}
        paths = (f"{stem}{f'-{number}' if number > 1 else ''}{suffix}" for number in range(1, len(files) + 2))
        files[path := next(path for path in paths if path.lower() not in taken)] = content
        return path

    shown = []
    for block in blocks:
        item: dict[str, Any] = {"kind": type(block).__name__, "block": block}
        if isinstance(block, Figure):
            try:
                svg = to_svg(block.chart)
                item |= {"file": add("figures/", block.name, ".svg", svg.encode()), "svg": Markup(svg)}
            except ValueError as error:  # Vega fails on some labels, such as "constructor"
                cause = " ".join(str(error).splitlines()[:2])
                item = {"kind": "Text", "block": Text(f"The section '{block.name}' could not be drawn: {cause}")}
        elif isinstance(block, Table):
            item["file"] = block.name and add("", block.name, ".csv", table_bytes(block.frame))
            item["rows"] = list(block.frame.head(MOST_ROWS).itertuples(index=False, name=None))
            item["numeric"] = [kind.kind in "iuf" for kind in block.frame.dtypes]
        shown.append(item)
    page = (
        _environment()
        .get_template("report.html")
        .render(title=title, subtitle=subtitle, findings=findings, notes=notes, alerts=alerts, items=shown)
    )
    return {"report.html": page.encode(), **files}
