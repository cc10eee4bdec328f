"""Worker processes pay off on a large project and only cost on a small one, so both are tried."""

import math
from contextlib import suppress

from typebench.contracts.models import Tuning
from typebench.contracts.taxonomy import Timer
from typebench.engine.trials.base import Observation, Trial

# Workers take more CPU time and memory, so they must be this much faster to count as better.
WORTHWHILE_RATIO = 1.05
# After a first pair that is this far apart, a second would not change the answer.
_CLEAR_RATIO = 1.25


def race_settings(trial: Trial) -> Tuning | Observation:
    """Runs stock then parallel and, if they are close, parallel then stock.

    A failure with the stock setting is the checker's failure, and is returned as it was seen.
    """
    best_s = {False: math.inf, True: math.inf}
    for order in ((False, True), (True, False)):
        for workers in order:
            trial.use_workers(workers)
            with suppress(OSError):
                seen = trial.time(Timer.LAUNCHER)
                if not seen.result_class.failed:
                    best_s[workers] = min(best_s[workers], seen.wall_s)
                elif not workers:
                    return seen
        if max(best_s.values()) >= _CLEAR_RATIO * min(best_s.values()):
            break
    stock_s, parallel_s = best_s[False], best_s[True]
    return Tuning(
        chosen="parallel" if parallel_s * WORTHWHILE_RATIO < stock_s else "stock",
        stock_s=stock_s if math.isfinite(stock_s) else None,
        parallel_s=parallel_s if math.isfinite(parallel_s) else None,
    )
