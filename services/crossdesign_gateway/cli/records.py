"""``register``, ``archive``, ``verify``, ``export`` and ``analyze``"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import crossdesign
from crossdesign.errors import CrossdesignError
from crossdesign_gateway.cli.options import Seed, names
from crossdesign_gateway.cli.studies import Many, StudyOptions, print_result, with_study_options
from crossdesign_gateway.cli.terminal import progress_bar

MOST_PROBLEMS_SHOWN = 10
Results = Annotated[Path, Argument(help="The folder that a study wrote.")]


@with_study_options
def register(
    options: StudyOptions,
    study: Annotated[list[str], Argument(help="A study file or design, or METHOD@DESIGN... for a crossing.")],
) -> None:
    """Freeze a study before it runs, and write its protocol."""
    from crossdesign.api.studies import crossing_of

    path = crossdesign.register(
        study[0] if len(study) == 1 else crossing_of(study), out=options.out, **options.changes()
    )
    print(f"Registered as {path}, with its protocol beside it. Deposit both; later changes appear as amendments.")


def archive(results: Results, out: Annotated[Path | None, Option("--out", "-o", help="The zip file.")] = None) -> None:
    """Pack a study's lock file, scores and report."""
    print(f"Wrote {crossdesign.archive(results, out=out)}")


def verify(
    results: Annotated[Path, Argument(help="An archive, or the folder that a study wrote.")],
    sample: Annotated[int, Option(min=1, help="Data sets to run again.")] = 10,
    seed: Annotated[int | None, Option(help="Chooses the sample; by default another each time.")] = None,
    data: Annotated[Many, Option(metavar="PATH", help="Where the study's own data are now.")] = None,
    workers: Annotated[int | None, Option(min=1)] = None,
) -> None:
    """Check a study's files, run a sample of it again, and compare."""
    with progress_bar() as progress:
        found = crossdesign.verify(results, sample=sample, seed=seed, workers=workers, progress=progress, data=data)
    if found.changed_code:
        print(f"The code has changed since then: {', '.join(found.changed_code)}.")
    if found.problems:
        raise CrossdesignError(
            "\n".join([f"{len(found.problems)} differences.", *found.problems[:MOST_PROBLEMS_SHOWN]])
        )
    print(f"Verified: every file has its checksum, and {found.compared:,} scores that were run again are the same.")


def export(results: Results, out: Annotated[Path | None, Option("--out", "-o", help="Another folder.")] = None) -> None:
    """Write a study's tables as LaTeX and its figures as PDF."""
    print(*crossdesign.export(results, out=out), sep="\n")


def analyze(
    scores: Annotated[Path, Argument(help="A table with the columns method and value; see the manual for the rest.")],
    out: Annotated[Path, Option("--out", "-o", help="Folder for the tables and the report.")] = Path("analysis"),
    method: Annotated[Many, Option("--method", "-m", metavar="METHOD[@DESIGN]", help="A method of interest.")] = None,
    higher: Annotated[Many, Option(metavar="A,B", help="Criteria for which higher is better.")] = None,
    lower: Annotated[Many, Option(metavar="A,B", help="Criteria for which lower is better.")] = None,
    aggregate: Annotated[str | None, Option(metavar="mean|median", help="Over repetitions.")] = None,
    seed: Seed = None,
) -> None:
    """Write the report for scores from any other tool."""
    directions = {"higher": names(higher), "lower": names(lower)}
    print_result(
        crossdesign.analyze(scores, out=out, methods=names(method), aggregate=aggregate, seed=seed or 0, **directions)
    )
    print(f"\nReport: {out / 'report.html'}")
