"""How evidence falls as marked text is edited."""

from collections.abc import Mapping, Sequence
from statistics import fmean, median
from typing import Any

from wmtrace.analysis import analyze_key
from wmtrace.attacks.edits import EDITS, Edit, share_changed
from wmtrace.attacks.samples import Samples, draw_samples, resolve_key
from wmtrace.core import progress
from wmtrace.core.errors import InputError
from wmtrace.core.evidence import DEFAULT_ALPHA
from wmtrace.dialects.base import Key

BUDGETS = (0.0, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9)
_PARAPHRASE_BUDGETS = (0.0, 0.3, 0.5, 0.7, 1.0)


def robustness_curves(
    scheme: str | Key = "kgw-toy",
    *,
    docs: int = 20,
    length: int = 200,
    seed: int = 0,
    alpha: float = DEFAULT_ALPHA,
    model: str | None = None,
    paraphraser: str | None = None,
) -> dict[str, Any]:
    """For each attack and budget: the evidence that `analyze` still finds, and what changed."""
    key = resolve_key(scheme, model, seed)
    samples = draw_samples(key, docs, length, seed, model)
    filler = " ".join(samples.unmarked).split()
    if not filler:
        raise InputError("the model wrote no words. Raise the length, or choose another model.")
    curves = {
        name: attack_curve(key, samples, edit, BUDGETS, seed, alpha) for name, edit in EDITS.items()
    }
    if paraphraser:
        from wmtrace.attacks.paraphrase import paraphrasing

        edit = paraphrasing(paraphraser, samples.marked, seed)
        curves["paraphrase"] = attack_curve(key, samples, edit, _PARAPHRASE_BUDGETS, seed, alpha)
    settings = {"docs": docs, "length": length, "seed": seed, "alpha": alpha}
    control = _evidence(key, samples.unmarked, alpha)
    return {"scheme": key.dialect, **settings, "control": control, "curves": curves}


def attack_curve(
    key: Key, samples: Samples, edit: Edit, budgets: Sequence[float], seed: int, alpha: float
) -> list[dict[str, float]]:
    """The first budget is the baseline."""
    filler = " ".join(samples.unmarked).split()
    points: list[dict[str, float]] = []
    for done, budget in enumerate(budgets):
        progress.report("Attacking", done, len(budgets))
        edited = [
            edit(text, budget, filler, seed * 10**6 + 2 * index)
            for index, text in enumerate(samples.marked)
        ]
        changed = fmean(map(share_changed, samples.marked, edited))
        points.append({"budget": budget, "changed": changed, **_evidence(key, edited, alpha)})
    for point in points:
        point["fraction_of_baseline"] = point["z"] / points[0]["z"] if points[0]["z"] > 0 else 0.0
    return points


def _evidence(key: Key, texts: Sequence[str], alpha: float) -> Mapping[str, float]:
    bundles = [analyze_key(text, key, alpha) for text in texts]
    return {
        "z": fmean(bundle.result["statistic"] for bundle in bundles),
        "log10_p_value": median(bundle.result["log10_p_value"] for bundle in bundles),
        "detection_rate": fmean(bundle.found for bundle in bundles),
    }
