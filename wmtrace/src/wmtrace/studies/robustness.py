"""How evidence falls as marked text is edited."""

from collections.abc import Sequence
from statistics import fmean, median
from typing import TypedDict

from wmtrace.analysis import analyze_key
from wmtrace.core import progress
from wmtrace.core.errors import InputError
from wmtrace.core.evidence import DEFAULT_ALPHA
from wmtrace.dialects.base import Key
from wmtrace.studies.edits import EDITS, Edit, share_changed
from wmtrace.studies.samples import Samples, draw_samples, resolve_key

BUDGETS = (0.0, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9)
_PARAPHRASE_BUDGETS = (0.0, 0.3, 0.5, 0.7, 1.0)


class Evidence(TypedDict):
    z: float
    """The mean over the texts."""
    log10_p_value: float
    """The median over the texts."""
    detection_rate: float


class AttackPoint(Evidence):
    budget: float
    changed: float
    """The measured word edit distance, as a share of the longer text."""
    fraction_of_baseline: float


class Robustness(TypedDict):
    scheme: str
    docs: int
    length: int
    seed: int
    alpha: float
    control: Evidence
    """In unmarked texts."""
    curves: dict[str, list[AttackPoint]]


def robustness_curves(
    scheme: str | Key = "kgw-toy",
    *,
    docs: int = 20,
    length: int = 200,
    seed: int = 0,
    alpha: float = DEFAULT_ALPHA,
    model: str | None = None,
    paraphraser: str | None = None,
) -> Robustness:
    """For each attack and budget: the evidence that `analyze` still finds, and what changed.

    `scheme` is a key, or a dialect's name for a throwaway key. `docs` texts of `length` tokens
    are generated, by `model` for an engine's dialect. `paraphraser` names a second model.

    >>> curve = robustness_curves("kgw-toy", docs=2)["curves"]["substitution"]
    >>> curve[0]["detection_rate"], curve[-1]["detection_rate"]
    (1.0, 0.0)
    """
    key = resolve_key(scheme, model, seed)
    samples = draw_samples(key, docs, length, seed, model)
    filler = " ".join(samples.unmarked).split()
    if not filler:
        raise InputError("the model wrote no words. Raise the length, or choose another model.")
    curves = {
        name: attack_curve(key, samples, edit, BUDGETS, seed, alpha) for name, edit in EDITS.items()
    }
    if paraphraser:
        from wmtrace.studies.paraphrase import paraphrasing

        edit = paraphrasing(paraphraser, samples.marked, seed)
        curves["paraphrase"] = attack_curve(key, samples, edit, _PARAPHRASE_BUDGETS, seed, alpha)
    return Robustness(
        scheme=key.dialect,
        docs=docs,
        length=length,
        seed=seed,
        alpha=alpha,
        control=_evidence(key, samples.unmarked, alpha),
        curves=curves,
    )


def attack_curve(
    key: Key, samples: Samples, edit: Edit, budgets: Sequence[float], seed: int, alpha: float
) -> list[AttackPoint]:
    """The first budget is the baseline."""
    filler = " ".join(samples.unmarked).split()
    points: list[AttackPoint] = []
    for done, budget in enumerate(budgets):
        progress.report("Attacking", done, len(budgets))
        edited = [
            edit(text, budget, filler, seed * 10**6 + 2 * index)
            for index, text in enumerate(samples.marked)
        ]
        changed = fmean(map(share_changed, samples.marked, edited))
        evidence = _evidence(key, edited, alpha)
        baseline = points[0]["z"] if points else evidence["z"]
        kept = evidence["z"] / baseline if baseline > 0 else 0.0
        points.append(
            AttackPoint(
                budget=budget,
                changed=changed,
                z=evidence["z"],
                log10_p_value=evidence["log10_p_value"],
                detection_rate=evidence["detection_rate"],
                fraction_of_baseline=kept,
            )
        )
    return points


def _evidence(key: Key, texts: Sequence[str], alpha: float) -> Evidence:
    bundles = [analyze_key(text, key, alpha) for text in texts]
    return {
        "z": fmean(bundle.result["statistic"] for bundle in bundles),
        "log10_p_value": median(bundle.result["log10_p_value"] for bundle in bundles),
        "detection_rate": fmean(bundle.found for bundle in bundles),
    }
