"""Student's t on logarithms. Noise in run times is multiplicative."""

import math
import statistics
from collections.abc import Sequence

from typebench.contracts.models import Estimate

CONFIDENCE = 0.95


def geometric_mean(values: Sequence[float]) -> Estimate:
    """exp(mean ± t·s/√n) of the logarithms. One value has no interval."""
    # Importing SciPy takes a quarter of a second, which a run that fails early can skip.
    from scipy.special import stdtrit

    logs = [math.log(value) for value in values]
    mean, count = statistics.fmean(logs), len(logs)
    if count < 2:
        return Estimate(value=math.exp(mean), interval=None)
    quantile = float(stdtrit(count - 1, (1 + CONFIDENCE) / 2))
    spread = quantile * statistics.stdev(logs) / math.sqrt(count)
    interval = (math.exp(mean - spread), math.exp(mean + spread))
    return Estimate(value=math.exp(mean), interval=interval)
