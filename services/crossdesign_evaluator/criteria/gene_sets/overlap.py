"""What a method selects, and how much of it the other methods select too."""

from collections import Counter
from collections.abc import Mapping, Set
from typing import Any

import numpy as np

from crossdesign.contracts.case import Case, Score
from crossdesign.contracts.outputs import Ranking
from crossdesign.errors import NotApplicable
from crossdesign.plugins import Params
from crossdesign_evaluator.criteria.gene_sets import OverlapParams
from crossdesign_evaluator.criteria.gene_sets.enrichment import selected_genes, significant_sets


def selection_size(case: Case[Ranking], params: Params, rng: np.random.Generator) -> Score:
    selected, layers = case.output.called(), case.parent.layers
    parts = case.parent.by_layer(selected)
    details = {name: case.output.details[name] for name in ("rules", "inseparable") if name in case.output.details}
    details["layers"] = {name: int(part.sum()) for name, part in zip(layers, parts, strict=True)}
    details["target"] = case.parent.facts.get("target", {})
    return Score(int(selected.sum()), details=details)


def method_overlap(
    cases: tuple[Case[Ranking], Mapping[str, Case[Ranking]]], params: OverlapParams, rng: np.random.Generator
) -> Score:
    """``regions`` splits the method's results by the other methods that share them: its part of a Venn diagram."""
    case, peers = cases
    own = _results(case, params)
    others = {label: _results(peer, params) for label, peer in peers.items() if label not in params.without}
    if not others:
        raise NotApplicable("needs another method to compare with")
    counts = Counter(
        (level, tuple(label for label, found in others.items() if item in found[level]))
        for level, items in own.items()
        for item in items
    )
    if not counts:
        raise NotApplicable(f"the method finds no {params.of.replace('_', ' ')}")
    regions = [{"of": level, "with": list(labels), "count": count} for (level, labels), count in sorted(counts.items())]
    shared = sum(count for (_, labels), count in counts.items() if labels)
    return Score(shared / counts.total(), details={"regions": regions, "peers": list(others)})


def _results(case: Case[Ranking], params: OverlapParams) -> Mapping[str, Set[Any]]:
    key = "overlap", params.model_dump_json()
    if key not in case.memo:
        if params.of == "gene_sets":
            case.memo[key] = {
                name: {row["set"] for row in rows} for name, rows in significant_sets(case, params).items()
            }
        else:
            found = selected_genes(case) if params.of == "genes" else set(np.flatnonzero(case.output.called()).tolist())
            case.memo[key] = {params.of: found}
    results: Mapping[str, Set[Any]] = case.memo[key]
    return results
