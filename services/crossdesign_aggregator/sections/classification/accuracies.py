"""A study's accuracies as the table that a meta-regression reads."""

import pandas as pd

from crossdesign_aggregator.results import Results

SELECTIONS = {"rfe": "wrapper", "forward": "wrapper"}
SELF_SELECTING = ("pam", "lasso_logistic")
MEASURED = ("study", "method", "correct", "incorrect", "class_imbalance", "sample_size", "validation")


def accuracies(results: Results) -> pd.DataFrame:
    """A row per repetition and method. A ``study`` is one data set, whichever settings share it.

    Repetitions that only deal the same samples into new folds are one study.
    """
    criteria = results.criteria("accuracy")
    scores = results.scores[results.scores["criterion"].isin(criteria) & results.scores["details"].notna()]
    planned = {(one.design, one.name, method.label): (one, method.call) for one, method in results.planned_methods()}
    rows = []
    for score in scores.itertuples():
        (setting, call), details = planned[score.design, score.data, score.method], score.details[0]
        selection = str(call.params.get("selection", "embedded" if call.name in SELF_SELECTING else "own"))
        source = f"{setting.tags['dataset']}, " if "dataset" in setting.tags else ""
        correct = round(score.value * details["n"])
        rows.append(
            {
                "study": f"{source}{setting.stream}{f' #{score.repetition}' if setting.each.calls else ''}",
                "correct": correct,
                "incorrect": details["n"] - correct,
                "class_imbalance": details["majority_share"],
                "sample_size": details["samples"],
                **{name: tag for name, tag in setting.tags.items() if name not in (*MEASURED, "share")},
                "validation": details["validation"],
                "gene_selection": SELECTIONS.get(selection, selection),
                "classifier": call.name,
                "method": score.method,
            }
        )
    return pd.DataFrame(rows)
