import io
import re
from html import unescape

import pytest
from rich.console import Console

from typebench.contracts.models import Memory
from typebench.present import text
from typebench.present.summary import summaries
from typebench.present.terminal import show_results
from typebench.present.text import comparisons
from typebench.site import render

CRASH = {"result_class": "failed{crash}", "failure_phase": "timing"}


def summarise(*files):
    return summaries([comparison for results in files for comparison in comparisons(results)])


@pytest.fixture
def timed(make_run):
    def make(label, seconds, project, mebibytes=100, **fields):
        samples = [mebibytes << 20] * 2
        memory = Memory(method="sampled-pss", peak_bytes=samples[0], samples=samples)
        return make_run(label, [seconds] * 3, project=project, memory=memory, **fields)

    return make


@pytest.fixture
def corpus(timed, make_results):
    """zuban wins two projects narrowly, and loses the third by far."""
    projects = {"a": (0.9, 1000), "b": (0.9, 50_000), "c": (9.0, 1000)}
    return make_results(
        *(timed("ty 1", 1.0, name, 100, lines=lines) for name, (_, lines) in projects.items()),
        *(timed("zuban 1", s, name, 50, lines=lines) for name, (s, lines) in projects.items()),
    )


def test_the_geometric_mean_decides_and_not_the_number_of_wins(corpus):
    (summary,) = summarise(corpus)
    assert summary.sentence == (
        "ty 1 is fastest on these 3 projects: the next, zuban 1, takes 1.94× (1.94–1.94) its "  # noqa: RUF001
        "time. zuban 1 is leanest: the next, ty 1, takes 2.00× (2.00–2.00) its memory."  # noqa: RUF001
    )
    assert [row[3] for row in summary.rows] == ["1 of 3", "2 of 3"]
    assert summary.caveats == ["Another checker was faster than ty 1 on a and b."]
    winners = [(row[1], row[2].split(";")[0]) for row in summary.size_rows]
    assert winners == [("a, c", "ty 1"), ("b", "zuban 1")]


def test_the_terminal_ends_with_the_sentence_that_the_site_opens_with(corpus):
    console = Console(file=io.StringIO(), width=130)
    show_results(console, corpus)
    opening = re.search(r"<main>.*?<p[^>]*>(.*?)</p>", render([corpus]), re.DOTALL)[1]
    assert "is fastest" in opening
    assert console.file.getvalue().splitlines()[-1] == unescape(opening)


def test_a_tie_names_those_in_it_and_not_one_between_them(make_run, make_results):
    seconds = {"ty 1": [1, 1, 1], "mypy 1": [1.1, 1.1, 1.1], "zuban 1": [0.7, 1.3, 2.0]}
    (summary,) = summarise(make_results(*(make_run(*entry) for entry in seconds.items())))
    assert summary.sentence.startswith("ty 1 and zuban 1 are tied for fastest on shop: zuban 1 ")


def test_one_round_crowns_nobody(make_run, make_results):
    (summary,) = summarise(make_results(make_run("ty 1", [1]), make_run("mypy 1", [9])))
    assert "is fastest on" not in summary.sentence
    assert "one round cannot show who is fastest" in summary.sentence


def test_nobody_gains_by_failing_the_hard_project(timed, make_run, make_results):
    runs = [timed(label, s, name) for label, s in [("mypy 1", 4), ("ty 1", 2)] for name in "ab"]
    runs += [timed("zuban 1", 0.1, "a"), make_run("zuban 1", project="b", **CRASH)]
    (summary,) = summarise(make_results(*runs))
    first, second = summary.sentence.split("\nOn the 1 that every checker finished, ")
    assert first.startswith("Of the checkers that finished these 2 projects, ty 1 is fastest")
    assert second.startswith("zuban 1 is fastest")
    assert summary.rows[-1][:4] == ["zuban 1", "left out", "left out", "1 of 2"]
    assert "zuban 1 did not finish b." in summary.caveats


def test_only_checkers_that_ran_together_on_one_machine_share_a_summary(timed, make_results):
    def results(labels, projects, **fields):
        runs = [timed(x, s, p, **fields) for s, x in enumerate(labels, 1) for p in projects]
        return make_results(*runs)

    wide = results(["ty 1", "zuban 1", "mypy 1"], "ab")
    close = results(["zuban 1", "ty 1"], "abc", day=2)
    elsewhere = results(["ty 1", "zuban 1"], "a", day=3, machine="bbbb")
    found = summarise(wide, close, elsewhere)
    assert [(len(one.labels), len(one.measured)) for one in found] == [(2, 3), (3, 2), (2, 1)]
    newer = results(["ty 2", "zuban 2", "mypy 2"], "abc", day=4)
    assert [one.labels for one in summarise(wide, close, newer)] == [["mypy 2", "ty 2", "zuban 2"]]


def test_a_failed_install_hides_no_note_on_the_others_work(make_run):
    absent = make_run("basedpyright 99.0", result_class="failed{env}", failure_phase="install")
    absent.project_info = None
    timed = make_run("mypy 2.5.0", [1, 1])
    timed.project_info.configurations = {"mypy": "mypy.ini"}
    assert "Ignored the project's configuration" in str(text.Comparison([absent, timed]).notes)
