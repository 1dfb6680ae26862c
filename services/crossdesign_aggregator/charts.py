"""The look that all figures share, and the charts that every task uses."""

from collections.abc import Sequence
from typing import Any

import altair as alt
import pandas as pd
import vl_convert

PALETTE = (
    "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#332288", "#882255",
    "#999933", "#44AA99", "#AA4499", "#661100", "#6699CC", "#117733", "#DDCC77", "#555555",
)  # fmt: skip
"""Okabe and Ito's colours, then Tol's: all can be told apart with the common kinds of colour blindness."""
INK, MUTED, RULE = "#1c2430", "#5b6675", "#e3e7ec"
PAGE_WIDTH = 900
MOST_PANELS = 48
_CONFIG = {
    "font": "Helvetica, Arial, sans-serif",
    "background": "white",
    "view": {"stroke": RULE},
    "axis": {
        "labelColor": MUTED, "titleColor": MUTED, "titleFontWeight": "normal", "gridColor": RULE, "domain": False,
        "tickColor": RULE, "labelFontSize": 11, "titleFontSize": 12, "labelLimit": 240,
    },
    "header": {"labelColor": INK, "labelFontSize": 11, "labelPadding": 4, "titleColor": MUTED},
    "legend": {"labelColor": INK, "titleColor": MUTED, "labelFontSize": 11, "orient": "top", "columns": 6},
    "title": {"color": INK, "fontSize": 13, "anchor": "start"},
}  # fmt: skip

alt.data_transformers.disable_max_rows()


def method_colour(methods: Sequence[str], shown: Sequence[str] | None = None, *, legend: bool = True) -> alt.Color:
    """Colour by the field ``method``. Pass ``results.methods``, so that a method has one colour in every figure."""
    colours = {method: PALETTE[at % len(PALETTE)] for at, method in enumerate(methods)}
    domain = [method for method in methods if shown is None or method in shown]
    scale = alt.Scale(domain=domain, range=[colours[method] for method in domain])
    return alt.Color("method:N", scale=scale, legend=alt.Legend(title=None) if legend else None)


def box_statistics(frame: pd.DataFrame, by: list[str], value: str = "value") -> pd.DataFrame:
    """``low``, ``q1``, ``median``, ``q3`` and ``high`` of the finite values; the whiskers span their whole range."""
    finite = frame[frame[value].abs() < float("inf")]
    levels = {0.0: "low", 0.25: "q1", 0.5: "median", 0.75: "q3", 1.0: "high"}
    quantiles = finite.groupby(by, sort=False)[value].quantile(list(levels)).unstack()
    return quantiles.reindex(columns=list(levels)).rename(columns=levels).reset_index()


def boxes(base: alt.Chart, title: str, scale: alt.Scale, size: int = 9) -> alt.LayerChart:
    """Horizontal boxes from ``box_statistics``. ``base`` encodes the rows and the colour."""
    return alt.layer(  # type: ignore[return-value]
        base.mark_rule().encode(x=alt.X("low:Q", title=title, scale=scale, axis=alt.Axis(tickCount=4)), x2="high:Q"),
        base.mark_bar(size=size, opacity=0.55).encode(x="q1:Q", x2="q3:Q"),
        base.mark_tick(size=size + 3, thickness=2.5, opacity=1).encode(x="median:Q"),
    )


def box_panels(scores: pd.DataFrame, methods: Sequence[str], title: str, panel: str = "data") -> alt.FacetChart:
    """A panel per value of ``panel``, with a box of ``value`` for each ``method``."""
    panels = list(dict.fromkeys(scores[panel]))[:MOST_PANELS]
    statistics = box_statistics(scores[scores[panel].isin(panels)], [panel, "method"])
    shown = [method for method in methods if method in set(statistics["method"])]
    columns = min(len(panels), 3 if len(panels) % 4 and not len(panels) % 3 else 4)
    base = alt.Chart().encode(
        y=alt.Y("method:N", sort=shown, title=None, axis=alt.Axis(ticks=False)),
        color=method_colour(methods, shown, legend=False),
    )
    width = min((PAGE_WIDTH - 130) // columns - 16, 520)
    chart = boxes(base, title, alt.Scale(zero=False, padding=6)).properties(width=width, height=alt.Step(15))
    return chart.facet(alt.Facet(f"{panel}:N", sort=panels, title=None), data=statistics, columns=columns, spacing=14)


def specification(chart: alt.TopLevelMixin) -> dict[str, Any]:
    spec: dict[str, Any] = chart.to_dict(validate=False)
    return spec | {"config": _CONFIG | {key: one for key, one in spec.get("config", {}).items() if key != "view"}}


def to_svg(chart: alt.TopLevelMixin) -> str:
    return vl_convert.vegalite_to_svg(specification(chart), allowed_base_urls=[])
