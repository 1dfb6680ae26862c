"""What an earlier release stored still opens."""

import crossdesign
from crossdesign.contracts.outputs import Ranking
from crossdesign.store import codec
from support import REFERENCE

STORED = REFERENCE / "formats-v1"


def test_an_archive_still_gives_its_scores():
    found = crossdesign.verify(STORED / "results.zip", workers=1)
    assert (found.compared, found.problems) == (2, [])


def test_a_registration_is_still_a_study():
    assert crossdesign.dry_run(STORED / "study.registration.json").runs == 2


def test_an_artifact_still_decodes():
    ((run,),) = codec.decode(memoryview((STORED / "runs.artifact").read_bytes()))
    assert isinstance(run["output"], Ranking)
    assert run["output"].p_value.shape == (100,)
