"""The aggregator: all of a study's scores in, its tables and report in the store."""

import itertools
import json
import traceback
from collections.abc import Iterator
from typing import Any

from crossdesign.contracts.jobs import AggregateJob, Outcome
from crossdesign.engine.attempts import Attempts
from crossdesign.formats.writing import table_bytes
from crossdesign.plugins import Section, registry
from crossdesign.store import Store
from crossdesign_aggregator import overview, page, provenance
from crossdesign_aggregator.blocks import Block, Text
from crossdesign_aggregator.findings import findings
from crossdesign_aggregator.ranks import POOLED
from crossdesign_aggregator.results import SCORE_COLUMNS, Results
from crossdesign_aggregator.summary import SUMMARY_COLUMNS


def aggregate(job: AggregateJob, store: Store, attempts: Attempts) -> Outcome:
    results = Results.read(job.plan, job.scores, store)
    plan, sentences = job.plan, findings(results)
    blocks = itertools.chain(
        overview.swapped_components(results),
        _task_sections(results),
        overview.performance(results),
        overview.failures(results),
        provenance.provenance(results),
    )
    subtitle = f"{len(plan.settings):,} data settings · {len(results.methods)} methods · {plan.runs:,} runs"
    files = page.render(plan.title, subtitle, sentences, provenance.caveats(results), blocks)
    problems = overview.problems(results)
    tables = {
        "scores": results.scores[SCORE_COLUMNS],
        "summary": results.summary[SUMMARY_COLUMNS],
        "failures": problems,
    }
    if plan.study.cross:
        tables["crossing"] = results.crossing
    files |= {f"{name}.csv": table_bytes(table) for name, table in tables.items()}
    files["study.lock.json"] = json.dumps(provenance.lock(plan) | {"files": sorted(files)}, indent=1).encode()
    nothing_ran = not (results.scores["status"] == "ok").any()
    report = {
        "files": files,
        "findings": sentences,
        "overview": _overview(results),
        "problem": f"No run gave a score. {problems['message'].iloc[0]}" if nothing_ran else None,
    }
    return Outcome(size=store.write(job.report, report))


def _task_sections(results: Results) -> Iterator[Block]:
    """A section that cannot be drawn says so, and costs neither the scores nor the rest of the report."""
    tasks = {design.task for design in results.plan.designs.values()}
    for section in registry.installed(Section).values():
        if tasks & set(section.tasks):
            try:
                yield from section.function(results)
            except Exception as error:
                cause = traceback.format_exception_only(error)[-1].strip()
                yield Text(f"The section '{section.name}' could not be drawn: {cause}")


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
    rows: list[dict[str, Any]] = json.loads(table.reset_index().to_json(orient="records"))
    return rows
