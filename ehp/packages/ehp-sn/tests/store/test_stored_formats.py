"""`stored-v1.tar.gz` is a toy workspace as release 0.1.0 wrote it: an experiment, one artifact of
each kind, and a run stopped after 5 of its 12 updates. Never regenerate it. A new format version
gets its own archive, and this one must still open."""

import tarfile
from pathlib import Path

import pytest
from toys import toy_workspace

from ehp_sn import Workspace, build_substrate, evaluate, inspect, train

pytestmark = [pytest.mark.medium, pytest.mark.regression]


@pytest.fixture
def stored(tmp_path):
    with tarfile.open(Path(__file__).with_name("stored-v1.tar.gz")) as archive:
        archive.extractall(tmp_path / "stored", filter="data")
    return Workspace(tmp_path / "stored", toy_workspace(tmp_path / "fresh").registry)


def test_every_kind_of_artifact_opens_whole(stored):
    artifacts = [stored.open(path.parent) for path in stored.root.rglob("manifest.json")]
    assert len({artifact.kind for artifact in artifacts}) == 6
    for artifact in artifacts:
        artifact.verify()
        assert inspect(artifact.ref, workspace=stored)["fingerprint"] == artifact.fingerprint
    (digits,) = (artifact for artifact in artifacts if artifact.kind == "substrate")
    assert build_substrate("digits", output=digits.ref, workspace=stored).action == "reused"


def test_stored_weights_score_as_they_did_and_a_stored_checkpoint_resumes(stored):
    before = stored.open(next(stored.store.glob("evaluations/toy-*")))
    finished = before.provenance["related"]["run"]
    resumed = train(resume=finished[:-1] + "2", workspace=stored)
    assert resumed.action == "resumed"
    for run in (finished, resumed):
        again = evaluate(checkpoint=run, seed=1, workspace=stored).read_json("metrics.json")
        assert again["metrics"] == pytest.approx(
            before.read_json("metrics.json")["metrics"], abs=1e-4
        )
