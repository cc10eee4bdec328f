import itertools
from dataclasses import replace

import pytest

from typebench.contracts.errors import TypebenchError
from typebench.contracts.progress import SILENT
from typebench.contracts.reports import BisectResult, BisectStep
from typebench.contracts.runconfig import ProjectSpec
from typebench.contracts.taxonomy import ResultClass
from typebench.engine import collector
from typebench.engine.trials.base import Observation
from typebench.present.bisect import headline
from typebench.provision.history import releases_between
from typebench.suite.bisect import bisect, search
from typebench.suite.gate import GateSettings


def searched(count, first_slower, skipped=()):
    def test(name):
        outcome = "slower" if int(name) >= first_slower else "good"
        return BisectStep(candidate=name, outcome="skipped" if int(name) in skipped else outcome)

    names = [str(number) for number in range(count)]
    result = BisectResult(project=ProjectSpec(name="x"), tool=None, good="old", candidates=names)
    search(result, test, lambda: None)
    return result


def test_whatever_is_skipped_the_culprit_stays_a_suspect_and_no_tested_good_one_does():
    subsets = [set(s) for size in range(7) for s in itertools.combinations(range(6), size)]
    for culprit, skipped in itertools.product(range(7), subsets):
        start = max((n for n in range(culprit) if n not in skipped), default=-1) + 1
        end = min(n for n in range(culprit, 7) if n not in skipped)
        result = searched(7, culprit, skipped)
        assert result.suspects == [str(number) for number in range(start, end + 1)]
        assert result.first_slower == (str(culprit) if start == end else None)


def test_a_thousand_candidates_take_eleven_steps():
    assert max(len(searched(1000, culprit).steps) for culprit in (0, 1, 499, 777, 999)) == 11


@pytest.mark.parametrize(
    ("culprit", "skipped", "words"),
    [
        (9, (), "Nothing to find"),
        (1, {3}, "The search did not start"),
        (2, {1}, "is one of 1, 2."),
        (2, (), "The first slower release is 2."),
    ],
)
def test_the_headline_claims_no_more_than_was_shown(culprit, skipped, words):
    assert words in headline(searched(4, culprit, skipped))


@pytest.fixture
def history(small, git, monkeypatch):
    """Makes a commit for each text of one file. A run takes a second, and one for each `slow`."""

    def clock(trial, _):
        text = trial.files["shop/prices.py"]
        if b"crash" in text:
            return Observation(ResultClass.FAILED_CRASH, detail="out of cheese")
        return Observation(ResultClass.CLEAN, 1 + text.count(b"slow"))

    def commit(*texts):
        git(small, "init", "-q")
        for number, text in enumerate(texts):
            (small / "shop/prices.py").write_text(f"net = float  # {number} {text}\n")
            git(small, "add", ".")
            git(small, "commit", "-qm", "change")
        return git(small, "rev-list", "--reverse", "HEAD").split()

    monkeypatch.setattr(collector, "run_timing", clock)
    return commit


def test_the_first_slower_commit_is_found_past_one_that_cannot_run(history, cli, small, tmp_path):
    commits = history("", "", "crash", "", "slow", "slow")
    ends = ("--good", commits[0], "--bad", "HEAD", "--output", tmp_path / "out.json")
    ran = cli("bisect", small, "--tool", "ty", *ends)
    assert ran.exit_code == 0, ran.output
    assert ran.stdout.endswith(f"The first slower commit is {commits[4][:12]}.\n")
    assert f"Skipped {commits[2][:12]}: it could not run: out of cheese" in ran.stdout
    stored = BisectResult.model_validate_json((tmp_path / "out.json").read_text())
    assert (stored.complete, stored.first_slower) == (True, f"git:{commits[4]}")


def test_an_inconclusive_gate_is_not_good(history, small):
    history("", "")
    project = ProjectSpec(name="small", path=str(small))
    result = bisect(project, "HEAD~1", "HEAD", tool="ty", settings=GateSettings(budget=1e-9))
    assert [(step.outcome, step.reason) for step in result.steps] == [("skipped", "inconclusive")]
    assert bisect(project, "HEAD~1", "HEAD", tool="ty").steps[0].outcome == "good"


def test_releases_come_from_the_index_in_order_of_version(publish):
    for version in ("1.8", "1.9", "1.10rc1", "1.10", "1.11", "1.12"):
        publish("ty", version)
    assert releases_between("ty", "1.8", "1.11", SILENT) == ["1.9", "1.10"]


def test_the_first_slower_release_is_found_past_one_that_cannot_be_installed(
    checker, cli, small, monkeypatch
):
    def install(spec, _):
        if spec.version == "2.2":
            raise TypebenchError("no wheel")
        return type(checker("ty"))(replace(checker("ty").installation, version=spec.version))

    def clock(trial, _):
        return Observation(ResultClass.CLEAN, 1 + (trial.adapter.installation.version >= "2.2"))

    monkeypatch.setattr("typebench.suite.gate.install", install)
    monkeypatch.setattr("typebench.suite.bisect.releases_between", lambda *_: ["2.1", "2.2"])
    monkeypatch.setattr(collector, "run_timing", clock)
    ran = cli("bisect", small, "--good", "ty==2.0", "--bad", "ty==2.3")
    assert ran.exit_code == 1
    assert "The first slower release is one of ty==2.2, ty==2.3." in ran.stdout


@pytest.mark.parametrize(
    ("options", "remedy"),
    [
        ("--good ty==1.5.0 --bad ty==1.0.0", "Give the older one as --good"),
        ("--good ty==1.0.0 --bad zuban", "two releases of one checker"),
        ("--good git:HEAD~1 --bad git:HEAD", "name the checker with --tool"),
        ("--good HEAD --bad HEAD~1 --tool ty", "is not an ancestor"),
        ("--good HEAD --bad HEAD --tool ty", "the same commit"),
        ("--good nowhere --bad HEAD --tool ty", "Check the names"),
    ],
)
def test_bad_ends_are_refused_with_the_remedy(history, cli, small, options, remedy):
    history("", "")
    ran = cli("bisect", small, *options.split())
    assert (ran.exit_code, remedy in ran.output) == (2, True), ran.output
