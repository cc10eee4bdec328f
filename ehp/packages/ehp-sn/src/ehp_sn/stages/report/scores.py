"""Evaluations' metrics as rows of a table, pooled over seeds."""

import math
import statistics
from collections.abc import Iterable, Mapping, Sequence
from typing import TypedDict, TypeVar

from ehp_sn.definitions import Metrics
from ehp_sn.stages.evaluation import Scores
from ehp_sn.stages.report.wording import Wording
from ehp_sn.store.artifact import Artifact

Row = TypeVar("Row")


class Interval(TypedDict):
    """A metric over seeds. `seeds` counts those in which it was defined."""

    mean: float | None
    low: float | None
    high: float | None
    seeds: int
    values: list[float | None]


def interval(
    values: Sequence[float | None], bounds: tuple[float, float] = (-math.inf, math.inf)
) -> Interval:
    """The mean over seeds with Student's 95% interval, cut to `bounds`. One seed has none."""
    from scipy.special import stdtrit

    known = [value for value in values if value is not None]
    mean = statistics.fmean(known) if known else None
    low = high = None
    if mean is not None and len(known) > 1:
        half = (
            float(stdtrit(len(known) - 1, 0.975)) * statistics.stdev(known) / math.sqrt(len(known))
        )
        low = float(max(mean - half, bounds[0]))
        high = float(min(mean + half, bounds[1]))
    return {"mean": mean, "low": low, "high": high, "seeds": len(known), "values": list(values)}


def pooled(seeds: Sequence[Metrics], wording: Wording) -> dict[str, Interval]:
    return {
        name: interval([metrics[name] for metrics in seeds], wording.term(name).bounds)
        for name in seeds[0]
    }


def score_rows(results: Scores) -> dict[str, Metrics]:
    """One row for the model, and one for each thing that it is read against."""
    return {
        "model": results["metrics"],
        **{f"variant: {name}": row for name, row in results["variants"].items()},
        **{f"control: {name}": row for name, row in results["controls"].items()},
        **{f"baseline: {name}": row for name, row in results["baselines"].items()},
    }


def baseline_rows(rows: Mapping[str, Row]) -> dict[str, Row]:
    return {name: row for name, row in rows.items() if name.startswith("baseline")}


def warnings_of(evaluations: Iterable[Artifact]) -> list[str]:
    return sorted({warning for each in evaluations for warning in each.provenance["warnings"]})


def show_number(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.4f}"
    return "undefined" if value is None else str(value)
