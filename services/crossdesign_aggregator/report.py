"""From a study's results to all its files."""

import json
import traceback
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from pydantic_core import to_json

from crossdesign.engine.registration import amendments
from crossdesign.formats.writing import table_bytes
from crossdesign.plugins import Section, registry
from crossdesign.tasks import TASKS
from crossdesign_aggregator import page
from crossdesign_aggregator.blocks import Block, Text
from crossdesign_aggregator.chapters import choices, citing, failures, performance, provenance, swaps, verdict
from crossdesign_aggregator.findings import findings
from crossdesign_aggregator.ranks import POOLED
from crossdesign_aggregator.results import SCORE_COLUMNS, Results
from crossdesign_aggregator.summary import differences

Chapter = Callable[[Results], Iterable[Block]]


def report(results: Results, *, own_runs: bool = True) -> dict[str, Any]:
    """The fields of a ``Result``. Scores from another tool (not ``own_runs``) have no provenance to report."""
    plan, sentences = results.plan, findings(results)
    chapters: list[Chapter] = [swaps.swaps, verdict.verdict, choices.choices, choices.parameters]
    chapters += [*_task_sections(results, own_runs), performance.performance, failures.failures]
    chapters += [citing.methods_paragraph, provenance.provenance] if own_runs else []
    blocks = (block for chapter in chapters for block in _drawn(chapter, results))
    counts = {"data setting": len(plan.settings), "method": len(results.methods), "run": plan.runs}
    subtitle = " · ".join(f"{count:,} {what}{'s' * (count != 1)}" for what, count in counts.items())
    notes = provenance.caveats(results) if own_runs else [note for one in plan.designs.values() for note in one.notes]
    files = page.render(plan.title, subtitle, sentences, notes, blocks, amendments(plan))
    problems = failures.problems(results)
    tables = {"summary": results.summary, "differences": differences(results.cubes), "failures": problems}
    if own_runs:
        tables["scores"] = results.scores[SCORE_COLUMNS]
        if len(logs := failures.logs(results)):
            tables["logs"] = logs
    if plan.study.cross:
        tables["crossing"] = results.crossing
    files |= {f"{name}.csv": table_bytes(table) for name, table in tables.items()}
    if own_runs:
        files["references.bib"] = citing.bibtex(plan).encode()
        files["study.lock.json"] = json.dumps(provenance.lock(plan, files), indent=1).encode()
    nothing_ran = not (results.scores["status"] == "ok").any()
    return {
        "files": files,
        "findings": sentences,
        "overview": _overview(results),
        "problem": f"No run gave a score. {problems['message'].iloc[0]}" if nothing_ran else None,
    }


def _task_sections(results: Results, own_runs: bool) -> list[Chapter]:
    """Scores from another tool have no task, and get the sections that are for every task."""
    tasks = {design.task for design in results.plan.designs.values()} if own_runs else set(TASKS)
    return [section.function for section in registry.installed(Section).values() if tasks <= set(section.tasks)]


def _drawn(chapter: Chapter, results: Results) -> Iterator[Block]:
    """A part that cannot be drawn says so, and costs neither the scores nor the rest of the report."""
    try:
        yield from chapter(results)
    except Exception as error:
        cause = traceback.format_exception_only(error)[-1].strip()
        yield Text(f"The section '{chapter.__name__}' could not be drawn: {cause}")


def _overview(results: Results) -> list[dict[str, Any]]:
    """A row per design, primary criterion and method, for the terminal."""
    criteria = {label: one for label, one in results.criteria().items() if one.primary}
    summary = results.summary[results.summary["criterion"].isin(criteria)]
    pooling = summary["criterion"].isin([label for label, one in criteria.items() if one.pool])
    grouped = summary[pooling == (summary["data"] == POOLED)].groupby(["design", "criterion", "method"], sort=False)
    table = grouped.agg(
        estimate=("estimate", "mean"),
        rank=("rank", "mean"),
        settings=("estimate", "count"),
        failures=("failures", "sum"),
    )
    rows: list[dict[str, Any]] = json.loads(to_json(table.reset_index().to_dict("records"), inf_nan_mode="null"))
    return rows
