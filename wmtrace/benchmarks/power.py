"""Tokens needed to find half of the marked answers, at the default alpha, on held-out topics.

python benchmarks/power.py [prose] [development] [others] [guide] [misses] [OPTIONS]
"""

import argparse
import math
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from statistics import geometric_mean

import numpy as np
from scipy import stats

from answers import LARGE, SCHEMES, SMALL, Answer, answers, forecasts
from wmtrace import Keyring
from wmtrace.choice.classes import choices_given
from wmtrace.core.arrays import Floats, Ints
from wmtrace.core.evidence import DEFAULT_ALPHA, EvidenceBundle
from wmtrace.detectors.keyed import TokenView, examine_key
from wmtrace.detectors.scoring import draw, weigh
from wmtrace.detectors.search.windows import SHORTEST_SEARCHED
from wmtrace.detectors.significance import Threshold
from wmtrace.dialects.base import Key
from wmtrace.stats.nulls import Coins

LENGTHS = np.unique(np.geomspace(5, 320, 40).round().astype(int))
# A proxy reads this far, which is well past where it finds half of the answers.
PROXY_READS = {"gumbel": 70, "synthid": 90, "lefthash": 170}
OTHER_GROUPS = ("base model", "unigram tokenizer", "code", "languages", "temperature 1")
LOG_ALPHA = math.log(DEFAULT_ALPHA)

TITLES = ("Gumbel", "SynthID", "Green list (lefthash)")
LABELS = {
    "plain": ("Plain sum, as engines use", "0.55"),
    "default": ("WMTrace", "#0072b2"),
    "sibling": ("With a proxy model", "#009e73"),
    "writer": ("With the writer and its prompt", "#d55e00"),
}

LogP = Callable[[Answer, Key, Ints], float]


def plain_sum(answer: Answer, key: Key, tokens: Ints) -> float:
    """Release 0.2.0's test of a whole text: equal weights, and a factor of 3 for lefthash."""
    draws = draw(key, tokens)
    usable = draws.scores[draws.previous < 0]
    if not len(usable):
        return 0.0
    if isinstance(key.null, Coins):
        log_p = key.null.log_tail(usable.sum(), len(usable))
    else:
        log_p = stats.gamma.logsf(usable.sum(), len(usable))
    factor = (3 if key.context_length == 1 else 1) * (1 + (len(draws.scores) >= SHORTEST_SEARCHED))
    return min(0.0, log_p + math.log(factor))


def examined(
    proxy: str | None, prompted: bool, answer: Answer, key: Key, tokens: Ints
) -> EvidenceBundle:
    """What `analyze_tokens` gives. A proxy's forecasts are causal, so one reading serves all."""
    read = None
    if proxy:
        reach = PROXY_READS[answer.scheme or "gumbel"]
        read = forecasts(answer, proxy, prompted=prompted, length=reach)[: len(tokens)]
    choices = choices_given(read, tokens, answer.model, answer.prompt if prompted else None)
    views = [TokenView.of(tokens, weigh(key, draw(key, tokens), choices))]
    return examine_key("key", Threshold(key, 1, DEFAULT_ALPHA), lambda _: views)


def weighted(proxy: str | None, prompted: bool, answer: Answer, key: Key, tokens: Ints) -> float:
    bundle = examined(proxy, prompted, answer, key, tokens)
    return math.log(max(bundle.result["adjusted_p_value"], 1e-300))


TESTS: dict[str, LogP] = {
    "plain": plain_sum,
    "default": partial(weighted, None, False),
    "stranger": partial(weighted, "distilbert/distilgpt2", False),
    "sibling": partial(weighted, SMALL, False),
    "writer": partial(weighted, LARGE, True),
}


def key_and_tokens(answer: Answer) -> tuple[Key, Ints]:
    return Keyring({"key": answer.key_table()})["key"], np.array(answer.token_ids, dtype=np.int64)


def log_p_curves(texts: list[Answer], test: LogP, lengths: Ints = LENGTHS) -> Floats:
    """(answers, lengths). An answer that has ended keeps its last value."""
    curves = []
    for answer in texts:
        key, tokens = key_and_tokens(answer)
        by_length = {n: test(answer, key, tokens[:n]) for n in set(lengths.clip(0, len(tokens)))}
        curves.append([by_length[n] for n in lengths.clip(0, len(tokens))])
    return np.array(curves)


def tokens_needed(curves: Floats, share: float = 0.5) -> float:
    """Where the adjusted p-values of that share of the answers first reach alpha."""
    evidence = np.maximum.accumulate(-np.quantile(curves, share, axis=0))
    return float(np.interp(-LOG_ALPHA, evidence, LENGTHS, right=math.inf))


def tokens_cell(texts: list[Answer], curves: Floats, share: float = 0.5) -> str:
    needed = tokens_needed(curves, share)
    return f"{needed:.0f}" if needed < math.inf else f"over {texts[0].length}"


def with_interval(measure: Callable[[list[Ints]], float], sizes: list[int]) -> str:
    """`measure` takes the rows of each scheme's answers. The 90% interval is a bootstrap's."""
    random = np.random.default_rng(0)
    samples = [measure([random.integers(n, size=n) for n in sizes]) for _ in range(400)]
    low, high = np.quantile(samples, [0.05, 0.95])
    return f"{measure([np.arange(n) for n in sizes]):.2f}× [{low:.2f}, {high:.2f}]"


def fewer_tokens(
    texts: list[list[Answer]], plain: list[Floats], other: list[Floats], rows: list[Ints]
) -> float:
    """Where a test finds too few, the answers' length stands in for what it needs."""
    return geometric_mean(
        min(tokens_needed(before[chosen]), scheme[0].length)
        / min(tokens_needed(after[chosen]), scheme[0].length)
        for scheme, before, after, chosen in zip(texts, plain, other, rows, strict=True)
    )


def more_evidence(plain: list[Floats], other: list[Floats], rows: list[Ints]) -> float:
    before, after = (
        sum(each[chosen].sum() for each, chosen in zip(curves, rows, strict=True))
        for curves in (plain, other)
    )
    return after / before


def by_scheme(group: str) -> list[list[Answer]]:
    return [[each for each in answers(group) if each.scheme == name] for name in SCHEMES]


def print_row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def prose(group: str, tests: list[str], plot: str | None) -> None:
    texts = by_scheme(group)
    print_row("Test", *SCHEMES, "Fewer by")
    curves: dict[str, list[Floats]] = {}
    for name in dict.fromkeys(["plain", *tests]):
        curves[name] = [log_p_curves(each, TESTS[name]) for each in texts]
        gain = partial(fewer_tokens, texts, curves["plain"], curves[name])
        cells = map(tokens_cell, texts, curves[name])
        print_row(name, *cells, with_interval(gain, list(map(len, texts))))
    if plot:
        draw_curves(texts, curves, plot)


def draw_curves(texts: list[list[Answer]], curves: dict[str, list[Floats]], path: str) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 3.2), layout="constrained")
    panels = figure.subplots(1, len(SCHEMES), sharey=True)
    for index, (panel, title) in enumerate(zip(panels, TITLES, strict=True)):
        shown = texts[index][0].length >= LENGTHS
        for name in filter(curves.__contains__, LABELS):
            label, colour = LABELS[name]
            found = 100 * (curves[name][index] <= LOG_ALPHA).mean(axis=0)
            panel.plot(LENGTHS[shown], found[shown], label=label, color=colour, linewidth=2)
        panel.axhline(50, color="0.8", linewidth=1, zorder=0)
        panel.set(title=title, xlabel="Tokens", ylim=(0, 102), xlim=(0, None))
        panel.spines[["top", "right"]].set_visible(False)
    panels[0].set_ylabel("Marked answers found (%)")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    figure.savefig(path, dpi=110)


def others(groups: list[str]) -> None:
    """The mean -log10 p of whole answers, by the plain sum and then by default."""
    print_row("Answers", *SCHEMES, "Evidence")
    for group in groups:
        texts = by_scheme(group)
        plain, default = (
            [log_p_curves(each, TESTS[name], LENGTHS[-1:]) / -math.log(10) for each in texts]
            for name in ("plain", "default")
        )
        cells = (f"{a.mean():.1f} → {b.mean():.1f}" for a, b in zip(plain, default, strict=True))
        gain = with_interval(partial(more_evidence, plain, default), list(map(len, texts)))
        print_row(group, *cells, gain)


def guide() -> None:
    """Perplexity is the unmarked sampler's: of the tokens taken, over what it expected."""
    settings = defaultdict(list)
    for each in (*answers("prose"), *answers("temperature 1"), *answers("guide")):
        settings[each.scheme, each.settings.get("bias", 2), each.temperature].append(each)
    print_row("Scheme", "Bias", "Temperature", "Answers", "Half", "Nine in ten", "Perplexity")
    for (scheme, bias, temperature), texts in sorted(settings.items()):
        curves = log_p_curves(texts, TESTS["default"])
        tokens = np.array([len(each.token_ids) for each in texts])
        excess = np.array(
            [-np.log(np.maximum(a.probabilities, 1e-5)).sum() - sum(a.entropies) for a in texts]
        )

        def ratio(rows: list[Ints], excess: Floats = excess, tokens: Ints = tokens) -> float:
            return math.exp(excess[rows[0]].sum() / tokens[rows[0]].sum())

        needed = (tokens_cell(texts, curves, share) for share in (0.5, 0.9))
        bias_cell = bias if scheme == "lefthash" else ""
        cost = with_interval(ratio, [len(texts)])
        print_row(scheme, bias_cell, temperature, len(texts), *needed, cost)


def misses() -> None:
    """How often the openings of marked answers are found, by the `power` that they report."""
    outcomes = defaultdict(list)
    for answer in answers("prose"):
        key, tokens = key_and_tokens(answer)
        for length in range(20, len(tokens) + 1, 20):
            bundle = examined(None, False, answer, key, tokens[:length])
            outcomes[min(3, int(4 * bundle.result["power"]))].append(bundle.found)
    print_row("`power`", "Openings", "Found")
    for quarter, found in sorted(outcomes.items()):
        print_row(f"{quarter / 4:g} to {(quarter + 1) / 4:g}", len(found), f"{np.mean(found):.0%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*")
    parser.add_argument("--tests", nargs="+", choices=TESTS, default=list(TESTS))
    parser.add_argument("--groups", nargs="+", choices=OTHER_GROUPS, default=OTHER_GROUPS)
    parser.add_argument("--plot")
    options = parser.parse_args()
    parts = {
        "prose": partial(prose, "prose", options.tests, options.plot),
        "development": partial(prose, "development", options.tests, None),
        "others": partial(others, options.groups),
        "guide": guide,
        "misses": misses,
    }
    for name in options.parts or parts:
        parts[name]()
        print()


if __name__ == "__main__":
    main()
