"""``meta``"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import crossdesign
from crossdesign_gateway.cli.options import Out, Server, names
from crossdesign_gateway.cli.terminal import printable


def meta(
    table: Annotated[Path, Argument(help="A row per reported model: .csv, .tsv or .xlsx.")],
    out: Out = None,
    study: Annotated[str, Option(help="The column that names each row's study.")] = "study",
    correct: Annotated[str, Option(help="The column of samples classified correctly.")] = "correct",
    incorrect: Annotated[str, Option(help="The column of samples classified wrongly.")] = "incorrect",
    accuracy: Annotated[str, Option(help="Without counts: the column of accuracies or percentages.")] = "accuracy",
    n: Annotated[str, Option("--n", help="The column of samples tested.")] = "n",
    imbalance: Annotated[str, Option(help="The column of the majority class's share.")] = "class_imbalance",
    forced: Annotated[
        list[str] | None, Option(help="Factors in every model, or 'none'.  [default: the imbalance]")
    ] = None,
    factors: Annotated[list[str] | None, Option(help="The factors.  [default: all other columns]")] = None,
    ignore: Annotated[list[str] | None, Option(help="Columns that are no factors.")] = None,
    categorical: Annotated[list[str] | None, Option(help="Columns of numbers that are levels, not amounts.")] = None,
    by: Annotated[list[str] | None, Option(help="One or two factors to tabulate accuracy by.")] = None,
    jackknife: Annotated[
        str, Option(metavar="auto|studies|none", help="auto groups the studies of a large table.")
    ] = "auto",
    server: Server = None,
) -> None:
    """Find the factors that drive reported accuracies, by meta-regression."""
    lists = {"forced": forced, "factors": factors, "ignore": ignore, "categorical": categorical, "by": by}
    result = crossdesign.meta(
        table,
        out=out,
        server=server,
        study=study,
        correct=correct,
        incorrect=incorrect,
        accuracy=accuracy,
        n=n,
        imbalance=imbalance,
        jackknife=jackknife,
        **{name: names(given) for name, given in lists.items() if given},
    )
    for sentence in result.findings:
        print(printable(sentence))
    print(f"Report: {out / 'report.html'}" if out else "Add --out DIR for the tables and the report.")
