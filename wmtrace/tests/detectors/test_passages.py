import random
from pydoc_data.topics import topics

import numpy as np
import pytest

import wmtrace
from wmtrace.detectors.scoring import Draws, choices_for, score_tokens, weigh
from wmtrace.detectors.search.passages import PassageSearch
from wmtrace.detectors.search.windows import promising_windows, rules_out_windows
from wmtrace.detectors.significance import Threshold
from wmtrace.stats.likelihoods import gumbel_outcomes
from wmtrace.tokens.words import WORDS

TOY = {"dialect": "kgw-toy"}
HUMAN = " ".join("\n".join(topics.values()).split())
GUMBEL = {"dialect": "vllm-gumbel", "key": 7}


def marked(length, seed=0):
    return " " + wmtrace.generate_toy(wmtrace.Keyring({"k": TOY})["k"], length, seed=seed) + " "


def overlap(span, start, end):
    shared = min(span["end"], end) - max(span["start"], start)
    return max(0, shared) / (max(span["end"], end) - min(span["start"], start))


def assemble(*parts):
    """The text, and the extent of every second part."""
    ends = np.cumsum([len(part) for part in parts]).tolist()
    return "".join(parts), list(zip(ends[::2], ends[1::2], strict=False))


@pytest.mark.hub
def test_engine_passages_are_located_in_ten_thousand_human_tokens(vectors, keyed):
    draw, overlaps = random.Random(0), []
    for row in vectors.values():
        if row["expect"] == "found" and "unigram" not in row["id"]:
            host, cut = HUMAN[draw.randrange(300_000) :][:45_000], draw.randrange(45_000)
            text, (truth,) = assemble(host[:cut], row["text"], host[cut:])
            spans = keyed(text, row["key"]).result["spans"]
            overlaps.append(max((overlap(span, *truth) for span in spans), default=0))
            assert keyed(host, row["key"]).result["spans"] == []
    assert np.median(overlaps) > 0.93
    assert np.mean(overlaps) > 0.85


def test_a_passage_that_vanishes_in_the_whole_text_decides_the_verdict(keyed):
    text, (truth,) = assemble(HUMAN[:150_000], marked(100), HUMAN[150_000:300_000])
    bundle = keyed(text, TOY)
    (span,) = bundle.result["spans"]
    engine = bundle.result["engine"]
    assert engine["total"] / engine["tokens_scored"] < 0.27
    assert bundle.found
    assert bundle.result["basis"] == "passage"
    assert bundle.result["p_value"] * 1000 < span["adjusted_p_value"] <= 1e-4
    assert span["adjusted_p_value"] == bundle.result["adjusted_p_value"]
    assert overlap(span, *truth) > 0.8


@pytest.mark.parametrize("gap", [900, 3000, 30_000])
def test_several_passages_stay_apart(gap, keyed):
    humans = [HUMAN[n * gap :][:gap] for n in range(3)]
    text, truths = assemble(
        "", marked(200, 1), humans[0], marked(600, 2), humans[1], marked(150, 3)
    )
    spans = keyed(text, TOY).result["spans"]
    assert len(spans) == 3
    assert min(overlap(span, *truth) for span, truth in zip(spans, truths, strict=True)) > 0.8


def test_many_passages_of_unequal_strength_are_all_found():
    key = wmtrace.Keyring({"k": GUMBEL})["k"]
    scores = np.random.default_rng(0).exponential(size=(60, 1000))
    scores[:, 400:600] *= np.resize([4.0, 2.0, 2.2], (60, 1))
    scores = scores.ravel()
    draws = Draws(scores, gumbel_outcomes(scores), np.full(60_000, -1), np.ones(60_000, dtype=bool))
    scored = weigh(key, draws, choices_for(key, np.arange(60_000)))
    threshold = Threshold(key, 1, 1e-4)
    found = PassageSearch(scored, threshold).passages(threshold.test(scored.sums(), 2))
    assert [(start + stop) // 2000 for (start, stop), _ in found] == list(range(60))
    assert np.mean([stop - start for (start, stop), _ in found]) == pytest.approx(200, abs=15)


@pytest.mark.parametrize("length", [60, 250, 3000])
def test_wholly_marked_text_is_one_passage(length, keyed):
    text = marked(length)
    (span,) = keyed(text, TOY).result["spans"]
    assert overlap(span, 0, len(text)) > 0.85


def test_offsets_count_code_points_of_the_input_as_it_was_saved(keyed):
    before, passage = "\U0001f642 " * 500 + HUMAN[:5000].replace(". ", ".\n"), marked(200)
    (plain,) = keyed(before + passage + HUMAN[:3000], TOY).result["spans"]
    saved = "\ufeff" + before.replace("\n", "\r\n")
    (moved,) = keyed(saved + passage + HUMAN[:3000], TOY).result["spans"]
    assert abs(plain["start"] - len(before)) < 60
    assert moved["end"] - plain["end"] == len(saved) - len(before)


def test_spans_of_token_ids_are_token_ranges(vectors, keyed):
    row = vectors["sglang-gumbel-895-2"]
    ids = [*range(1000, 4000), *row["token_ids"], *range(5000, 7000)]
    (span,) = keyed(ids, row["key"]).result["spans"]
    assert overlap(span, 3000, 3200) > 0.9


@pytest.mark.parametrize("size", [256, 700, 9003])
def test_every_window_sums_distinct_scores_and_the_shares_fit_in_half_of_alpha(size):
    key = wmtrace.Keyring({"k": GUMBEL | {"context_width": 1}})["k"]
    tokens = np.random.default_rng(size).integers(0, 40, size)
    scored = score_tokens(key, tokens)
    windows = promising_windows(scored, -np.inf)
    assert np.exp(-windows.log_factors).sum() == pytest.approx(0.5)
    for length in set(windows.stops - windows.starts):
        assert windows.stops[windows.stops - windows.starts == length].max() >= size
    for index, (start, stop, log_factor, approximate) in enumerate(zip(*windows, strict=True)):
        sums = windows.sums(index, scored)
        assert sums.counts.sum() <= (scored.previous[start:stop] < start).sum()
        ratios = scored.table.log_likelihood_ratios(np.append(sums.points, sums.counts))
        assert approximate == pytest.approx(ratios.max() - log_factor, abs=1e-3)  # In float32.


@pytest.mark.parametrize("size", [256, 530, 900, 3000])
def test_the_quick_screen_never_hides_a_promising_window(size):
    spared = 0
    for seed in range(20):
        key = wmtrace.Keyring({"k": GUMBEL | {"context_width": 1, "key": seed}})["k"]
        scored = score_tokens(key, np.random.default_rng(seed).integers(0, 60, size))
        best = promising_windows(scored, -np.inf).approx_neg_log_p.max()
        assert promising_windows(scored, best - 0.01) is not None
        spared += rules_out_windows(scored, 4)
    assert spared >= 15


def test_the_search_stays_within_alpha_where_an_unpaid_one_would_not(keyed):
    ids = WORDS.encode(HUMAN) % 50_000
    texts = [(ids[n * 250 :][:5000], GUMBEL | {"key": n}) for n in range(200)]
    assert np.mean([keyed(*each, alpha=0.05).found for each in texts]) < 0.08

    def unpaid(tokens, table):
        key = wmtrace.Keyring({"k": table})["k"]
        scored = score_tokens(key, tokens)
        windows = promising_windows(scored, -np.inf)
        best = (windows.approx_neg_log_p + windows.log_factors).argmax()
        return Threshold(key, 1, 0.05).test(windows.sums(best, scored)).adjusted_p_value <= 0.05

    assert np.mean([unpaid(*each) for each in texts[:40]]) > 0.5


@pytest.mark.hub
@pytest.mark.parametrize("trick", ["zero-width", "soft hyphen", "homoglyph", "no-break space"])
@pytest.mark.parametrize("row", ["kgw-lefthash-default-0", "synthid-ngram5-2", "vllm-gumbel-42-1"])
def test_character_tricks_do_not_hide_a_mark_or_make_one(trick, row, vectors, keyed, prose):
    disguise = {
        "zero-width": lambda text: "\u200b".join(text),
        "soft hyphen": lambda text: text.replace("e", "e\xad").replace("t", "t\xad"),
        "homoglyph": lambda text: text.translate(str.maketrans("aeo", "\u0430\u0435\u043e")),
        "no-break space": lambda text: text.replace(" ", "\xa0"),
    }[trick]
    text, table = disguise(vectors[row]["text"]), vectors[row]["key"]
    bundle = keyed(text, table)
    assert (bundle.found, bundle.result["variant"]) == (True, "cleaned")
    assert overlap(bundle.result["spans"][0], 0, len(text)) > 0.7
    assert not keyed(disguise(prose), table).found


def test_the_cleaned_variant_is_paid_for(keyed):
    text = marked(60)
    plain, tricked = keyed(text, TOY).result, keyed(text + "\u200b", TOY).result
    assert tricked["adjusted_p_value"] == pytest.approx(2 * plain["adjusted_p_value"])


def test_the_terminal_report_shows_the_passage(cli):
    passage = marked(200)
    output = cli("analyze", stdin=f"{HUMAN[:9000]}\n\n{passage}\n\n{HUMAN[9000:20000]}").stdout
    assert "in part of the text" in output.splitlines()[0]
    assert 'Passage for key "demo-kgw" at line' in output
    shown = " ".join(output.split()).partition(">>")[2].partition("[...]")[0]
    assert shown.strip()[-40:] in passage
    assert "Passage" not in cli("analyze", stdin=HUMAN[:20000]).stdout
