"""The simulator service: recipes in, data sets in the store."""

from functools import partial

from crossdesign.contracts.jobs import Outcome, PrepareJob, SimulateJob
from crossdesign.engine.attempts import Attempts
from crossdesign.engine.making import Maker
from crossdesign.engine.study_run import notes_key
from crossdesign.engine.trials import Trial, read_base, write_base, write_trials
from crossdesign.errors import InputError
from crossdesign.store import Store


def prepare(job: PrepareJob, store: Store, attempts: Attempts) -> Outcome:
    """Data that cannot be read end the study before any method runs."""
    made = attempts.attempt(0, partial(Maker(job.recipe, None, store).data, 0))
    if made.value is None:
        raise InputError(made.message)
    if notes := made.value.facts.get("reading"):
        store.write(notes_key(job.recipe), notes)
    return Outcome(size=write_base(store, job.folder, made.value))


def simulate(job: SimulateJob, store: Store, attempts: Attempts) -> Outcome:
    """A repetition whose data cannot be made is recorded, and becomes the status of all its runs."""
    block = job.block
    base = read_base(store, block.base) if block.base else None
    maker = Maker(job.recipe, job.resample, store, block.seed, block.stream)

    def trial(repetition: int) -> Trial:
        data = maker.data(repetition, base)
        return Trial(data, maker.parts(repetition, data))

    trials = []
    for repetition in block.repetitions:
        made = attempts.attempt(repetition, partial(trial, repetition))
        trials.append(made.value or Trial(None, [], made.status, f"The data could not be made: {made.message}"))
    return Outcome(size=write_trials(store, block, trials, base, job.visible))
