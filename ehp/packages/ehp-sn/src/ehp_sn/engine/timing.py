"""How long training would take, from a few passes on a few cases."""

import math
import time
from collections.abc import Callable

from ehp_sn.core.arrays import take
from ehp_sn.engine.loop import Trainer
from ehp_sn.engine.session import PREDICTION_BATCH

# Work this long is no longer dominated by overheads, so its time grows with its cases.
LONG_SECONDS = 0.3
# Work this long is not repeated: whatever a first call compiles hardly adds to it.
VERY_LONG_SECONDS = 8.0


def _seconds(work: Callable[[int], object], cases: int) -> float:
    """The fastest of three calls. Processor time where that is less, as on a busy machine."""
    times: list[float] = []
    while len(times) < 3 and sum(times) < VERY_LONG_SECONDS:
        wall = time.monotonic()
        processor = time.process_time()
        work(cases)
        times.append(min(time.monotonic() - wall, time.process_time() - processor))
    return min(times)


def _seconds_per_case(work: Callable[[int], object], most: int) -> float:
    cases = min(2, most)
    while (seconds := _seconds(work, cases)) < LONG_SECONDS and cases < most:
        cases = min(4 * cases, most)
    return seconds / cases


def training_seconds(trainer: Trainer) -> float:
    """Every update and validation. It spoils the trainer's weights."""
    training = trainer.training

    def learn(cases: int) -> None:
        loss = trainer.rehearse(cases, training.max_steps // 2)
        loss.backward()
        loss.item()  # Waits for a GPU.

    def predict(cases: int) -> None:
        trainer.session.predict(take(trainer.cases, slice(cases)))

    per_case = _seconds_per_case(learn, trainer.micro_batch)
    update = per_case * len(trainer.slots) + _seconds(trainer.optimizer.step, 0)
    interval = max(math.ceil(training.max_steps / training.validations), 1)
    validations = 1 + math.ceil(training.max_steps / interval)
    available = trainer.corpus.splits.get("validation", training.validation_cases)
    validated = validations * min(training.validation_cases, available)
    # A prediction may take many steps of a large model, so there a pass stands in for it.
    if per_case < LONG_SECONDS:
        per_case = _seconds_per_case(predict, min(PREDICTION_BATCH, trainer.case_count))
    return update * training.max_steps + per_case * validated
