"""The sections that every report has."""

from collections.abc import Iterator

import altair as alt
import pandas as pd

from crossdesign.contracts.jobs import FAILURES
from crossdesign_aggregator import charts
from crossdesign_aggregator.blocks import Block, Figure, Heading, Table, Text
from crossdesign_aggregator.ranks import POOLED
from crossdesign_aggregator.results import Results

MOST_BOX_FIGURES = 4


def swapped_components(results: Results) -> Iterator[Block]:
    ranked = results.crossing.dropna(subset="rank_mean")
    if not results.plan.study.cross or ranked.empty:
        return
    yield Heading("Which part of the design moves the rank")
    swapped = [part for part in ("data", "competitors", "criteria") if part != "criteria" or _criteria_differ(results)]
    if "criteria" not in swapped:
        ranked = ranked[ranked["criteria_from"] == ranked["data_from"]]
        yield Text("The designs share their criteria, so only the data and the competitors are swapped.")
    for method, rows in ranked.groupby("method", sort=False):
        home = rows["home"].iloc[0]
        foreign = [rows[f"{part}_from"] != home for part in swapped]
        labels = [f"{part}: " + rows[f"{part}_from"] for part in swapped]
        rows = rows.assign(
            cell=labels[0].str.cat(labels[1:], sep="  ·  "), order=sum(one * 2**-at for at, one in enumerate(foreign))
        )
        order = list(dict.fromkeys(rows.sort_values("order", kind="stable")["cell"]))
        row = alt.Y("cell:N", sort=order, title=None, axis=alt.Axis(labelLimit=480, ticks=False))
        colour = charts.method_colour(results.methods, [method], legend=False)
        scale = alt.Scale(domain=[0.5, rows["out_of"].max() + 0.5], nice=False)
        statistics = charts.box_statistics(rows, ["cell", "method"], "rank_mean")
        counts = rows.groupby(["cell", "rank_mean"]).size().rename("count").reset_index()
        chart = alt.layer(
            charts.boxes(alt.Chart(statistics).encode(y=row, color=colour), "rank (1 is best)", scale, size=16),
            alt.Chart(counts)
            .mark_circle(color=charts.INK, opacity=0.6)
            .encode(
                x=alt.X("rank_mean:Q", axis=alt.Axis(tickMinStep=1, format="d")),
                y=row,
                size=alt.Size(
                    "count:Q", scale=alt.Scale(range=[8, 220]), legend=alt.Legend(title="comparisons", tickCount=3)
                ),
            ),
            alt.Chart(rows[["cell", "out_of"]].drop_duplicates())
            .mark_tick(color=charts.INK, size=28)
            .encode(x="out_of:Q", y=row),
        ).properties(width=400, height=alt.Step(36))
        caption = (
            f"Ranks of {method} with each component from each design. The black line is the number of methods compared."
        )
        yield Figure(f"ranks-{method}", caption, chart)


def _criteria_differ(results: Results) -> bool:
    return any(len({tuple(labels) for labels in one.criteria_of.values()}) > 1 for one in results.plan.settings)


def performance(results: Results) -> Iterator[Block]:
    for name, design in results.plan.designs.items():
        settings = [setting for setting in results.plan.settings if setting.design == name]
        criteria = {one.label: one for setting in settings for one in setting.criteria}
        if not criteria:
            continue
        yield Heading(f"On the data of {name}")
        if design.summary:
            yield Text(f"{design.summary.rstrip('.')}.")
        summary = results.summary[results.summary["design"] == name]
        pooled = summary[summary["data"] == POOLED]
        if not pooled.empty:
            yield Table("Over all data sets.", _wide(pooled, "criterion", results.methods))
        scores = results.scores[(results.scores["design"] == name) & (results.scores["status"] == "ok")]
        primary = [one for one in criteria.values() if one.primary and not one.pool]
        for criterion in primary[:MOST_BOX_FIGURES]:
            rows = scores[scores["criterion"] == criterion.label]
            if rows["value"].abs().lt(float("inf")).any():
                better = f" {criterion.direction.title()} is better." if criterion.direction != "none" else ""
                cut = (
                    f" The first {charts.MOST_PANELS} settings are shown." if len(settings) > charts.MOST_PANELS else ""
                )
                caption = (
                    f"{criterion.label} per setting: median, quartiles and range over the repetitions.{better}{cut}"
                )
                yield Figure(
                    f"{name}-{criterion.label}", caption, charts.box_panels(rows, results.methods, criterion.label)
                )
        for label, criterion in criteria.items():
            rows = summary[(summary["criterion"] == label) & (summary["data"] != POOLED)]
            caption = f"{criterion.aggregate.title()} {label} per setting, with its Monte Carlo standard error."
            yield Table(caption, _wide(rows, "data", results.methods), folded=True)


def _wide(summary: pd.DataFrame, index: str, methods: list[str]) -> pd.DataFrame:
    def cell(estimate: float, mcse: float) -> str:
        return "" if pd.isna(estimate) else f"{estimate:.3g}" + ("" if pd.isna(mcse) else f" ± {mcse:.2g}")

    cells = summary.assign(cell=list(map(cell, summary["estimate"], summary["mcse"])))
    wide = cells.pivot(index=index, columns="method", values="cell").fillna("")
    wide = wide.loc[list(dict.fromkeys(summary[index])), [method for method in methods if method in wide]]
    return wide.reset_index(allow_duplicates=True)


def problems(results: Results) -> pd.DataFrame:
    """Repetitions in which something was not ``ok``, grouped by setting, method and cause."""
    rows = results.scores[results.scores["message"].notna()]
    rows = rows.assign(
        status=rows["status"].replace("ok", "some restarts"),
        criterion=rows["criterion"].where(rows["stage"] == "criterion", ""),
    )
    keys = ["design", "data", "method", "stage", "criterion", "status", "message"]
    grouped = rows.drop_duplicates([*keys, "repetition"]).groupby(keys, sort=False)
    return grouped.agg(
        repetitions=("repetition", "size"), first=("repetition", "min"), log=("log", "first")
    ).reset_index()


def failures(results: Results) -> Iterator[Block]:
    yield Heading("Failures")
    found = problems(results)
    failed = found["status"].isin([*FAILURES, "some restarts"])
    if not failed.any():
        yield Text("No run failed.")
    else:
        yield Text("A failed run is left out of a method's estimate, and counts as the worst result in its rank.")
    for rows, caption in (
        (found[failed], "Failed runs."),
        (found[~failed], "Outside a method's or criterion's field; not ranked there."),
    ):
        if not rows.empty:
            grouped = rows.groupby(["method", "status", "message"], sort=False)
            table = grouped.agg(
                repetitions=("repetitions", "sum"), settings=("data", "nunique"), first=("data", "first")
            )
            yield Table(caption, table.reset_index().rename(columns={"first": "first setting"}))
