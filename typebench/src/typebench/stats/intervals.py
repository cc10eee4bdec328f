"""Student's t on logarithms. Noise in run times is multiplicative."""

import math
import statistics
from collections.abc import Sequence

from typebench.contracts.models import Estimate

CONFIDENCE = 0.95


def t_quantile(confidence: float, degrees_of_freedom: float) -> float:
    """How many standard errors a two-sided interval reaches to each side."""
    # Importing SciPy takes a quarter of a second, which a run that fails early can skip.
    from scipy.special import stdtrit

    return float(stdtrit(degrees_of_freedom, (1 + confidence) / 2))


def half_width(values: Sequence[float]) -> float:
    """t·s/√n, for the mean of two or more values."""
    count = len(values)
    return t_quantile(CONFIDENCE, count - 1) * statistics.stdev(values) / math.sqrt(count)


def geometric_mean(values: Sequence[float]) -> Estimate:
    """exp(mean ± t·s/√n) of the logarithms. One value has no interval."""
    logs = [math.log(value) for value in values]
    mean = statistics.fmean(logs)
    if len(logs) < 2:
        return Estimate(value=math.exp(mean), interval=None)
    spread = half_width(logs)
    interval = (math.exp(mean - spread), math.exp(mean + spread))
    return Estimate(value=math.exp(mean), interval=interval)
