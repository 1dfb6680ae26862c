"""The aggregator: all of a study's scores in, its tables and report in the store."""

from crossdesign.contracts.jobs import AggregateJob, Outcome
from crossdesign.engine.attempts import Attempts
from crossdesign.store import Store
from crossdesign_aggregator.precision import next_repetitions
from crossdesign_aggregator.report import report
from crossdesign_aggregator.results import Results


def aggregate(job: AggregateJob, store: Store, attempts: Attempts) -> Outcome:
    """A study that has not reached its precision gets a request for more repetitions in place of a report."""
    results = Results.read(job.plan, job.scores, store)
    needed = [next_repetitions(cube, job.plan.study) for cube in results.cubes]
    if needed != [setting.repetitions for setting in job.plan.settings]:
        return Outcome(repetitions=needed)
    return Outcome(size=store.write(job.report, report(results)))
