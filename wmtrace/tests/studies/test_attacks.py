"""Shapes, not exact values: direction and rough size, each beside a control."""

import json

import pytest

import wmtrace
from wmtrace.studies.edits import EDITS, share_changed
from wmtrace.studies.samples import draw_samples, resolve_key
from wmtrace.studies.stealing import guess_green


@pytest.fixture(scope="module")
def study():
    return wmtrace.robustness_curves("kgw-toy", docs=8, length=200, seed=0)


@pytest.mark.parametrize("attack", ["substitution", "deletion", "insertion", "truncation"])
def test_evidence_falls_as_the_budget_grows(study, attack):
    curve = study["curves"][attack]
    zs, changes = [point["z"] for point in curve], [point["changed"] for point in curve]
    assert zs == sorted(zs, reverse=True)
    assert changes == sorted(changes)
    assert (curve[0]["changed"], curve[0]["detection_rate"]) == (0, 1)
    assert curve[-1]["fraction_of_baseline"] < (0.4 if attack == "truncation" else 0.3)


@pytest.mark.parametrize("attack", ["dilution", "zero-width", "homoglyph"])
def test_dilution_and_character_tricks_change_much_and_hide_nothing(study, attack):
    last = study["curves"][attack][-1]
    assert last["changed"] > 0.7
    assert last["detection_rate"] == 1


def test_unmarked_controls_are_not_detected(study):
    assert study["control"]["detection_rate"] == 0
    assert abs(study["control"]["z"]) < 1.5


@pytest.mark.parametrize("attack", EDITS)
def test_edits_are_seeded_and_do_nothing_without_a_budget(attack, prose):
    edit, text, filler = EDITS[attack], prose.strip(), ["some", "other", "words"]
    assert edit(text, 0.0, filler, 1) == text
    assert edit(text, 0.3, filler, 1) == edit(text, 0.3, filler, 1) != text


def test_change_is_measured_and_not_assumed():
    assert share_changed("a b c d", "a x c d") == 0.25
    assert share_changed("a b c d", EDITS["substitution"]("a a a a", 1.0, ["a"], 0)) == 0.75


@pytest.mark.parametrize("seed", range(3))
def test_unigram_leaks_where_a_contextual_scheme_resists(seed):
    unigram, contextual = (
        wmtrace.estimate_green_set(name, 20, 120, seed=seed) for name in ("unigram-toy", "kgw-toy")
    )
    assert unigram["lift"] > 2.0
    assert unigram["precision"] > 0.6
    assert contextual["lift"] < 1.4


def test_there_is_nothing_to_steal_from_unmarked_text():
    key = resolve_key("unigram-toy", None, 0)
    first, second = (draw_samples(key, 60, 120, seed, None).unmarked for seed in (0, 1))
    encode = key.text_tokenizer().encode
    guesses = guess_green([*map(encode, first)], [*map(encode, second)])
    windows = key.windows(guesses)
    assert len(guesses) > 5
    assert key.scores(windows, key.seeds(windows)).mean() < 0.55


@pytest.mark.hub
def test_an_engine_dialect_and_a_real_paraphraser():
    pytest.importorskip("transformers")
    study = wmtrace.robustness_curves(
        "vllm-gumbel", docs=2, length=40, paraphraser="google/flan-t5-small"
    )
    for attack in ("substitution", "paraphrase"):
        first, *_, last = study["curves"][attack]
        assert (first["changed"], first["detection_rate"]) == (0, 1)
        assert last["changed"] > 0.1
        assert last["z"] < first["z"]
    assert study["control"]["detection_rate"] == 0


@pytest.mark.parametrize(
    ("arguments", "heading"),
    [
        (["steal", "--scheme", "unigram-toy", "--docs", 20, "--length", 120], "Lift"),
        (["robustness", "--length", 100, "--docs", 2], "Changed"),
    ],
)
def test_commands_print_a_table_or_json_and_draw(cli, tmp_path, arguments, heading):
    assert heading in cli("attack", *arguments, "--plot", "plot.png").stdout
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")
    first, again = (cli("attack", *arguments, "--json").stdout for _ in range(2))
    assert first == again
    assert json.loads(first)["schema_version"] == 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--scheme", "vllm-gumbel"], "no green list"),
        (["--docs", 0], "at least 1"),
        (["--plot", "a.doc"], ".png"),
    ],
)
def test_impossible_requests_are_explained(cli, arguments, cause):
    done = cli("attack", "steal", *arguments)
    assert done.returncode == 2
    assert cause in done.stderr


def test_an_endless_study_is_refused():
    with pytest.raises(wmtrace.WMTraceError, match="10,000,000"):
        wmtrace.estimate_green_set(docs=10**9)
