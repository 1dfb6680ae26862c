"""The result of a study in sentences."""

import pandas as pd

from crossdesign_aggregator.ranks import POOLED
from crossdesign_aggregator.results import Results


def findings(results: Results) -> list[str]:
    crossing = results.crossing
    whole = crossing[
        (crossing["data_from"] == crossing["competitors_from"]) & (crossing["data_from"] == crossing["criteria_from"])
    ]
    whole = whole[whole["rank_mean"].notna() & (whole["out_of"] > 1)]
    sentences = [_standing(method, rows) for method, rows in whole.groupby("method", sort=False)]
    return sentences or [_leader(results, design) for design in results.plan.designs]


def _standing(method: str, rows: pd.DataFrame) -> str:
    designs = sorted(rows.groupby("data_from", sort=False), key=lambda one: one[0] != one[1]["home"].iloc[0])
    phrases = []
    for design, own in designs:
        where = f"its own design ({design})" if design == own["home"].iloc[0] else design
        first, last = (own["rank_min"] == 1).sum(), (own["rank_min"] == own["out_of"]).sum()
        by_setting = own["criterion"].nunique() == 1 and (own["data"] != POOLED).all()
        if len(own) == 1:
            phrases.append(f"{own['rank_mean'].iloc[0]:g} of {own['out_of'].iloc[0]} under {where}")
        elif first or last:
            place, count = ("first", first) if first >= last else ("last", last)
            phrases.append(
                f"{place} in {count} of {len(own)} {'settings of' if by_setting else 'comparisons under'} {where}"
            )
        else:
            phrases.append(f"{own['rank_mean'].median():g} of {own['out_of'].max()} in the median under {where}")
    return f"{method} ranks {' and '.join(phrases)}."


def _leader(results: Results, design: str) -> str:
    primary = [label for label, one in results.criteria().items() if one.primary]
    rows = results.summary.query(
        "design == @design and criterion in @primary", local_dict={"design": design, "primary": primary}
    )
    ranks = rows.groupby("method", sort=False)["rank"].mean().dropna().sort_values(kind="stable")
    if len(ranks) < 2:
        return f"Under {design} there are no two methods to rank."
    listed = ", ".join(f"{method} {rank:.2f}" for method, rank in ranks.head(6).items())
    return f"Mean ranks under {design} (1 is best): {listed}."
