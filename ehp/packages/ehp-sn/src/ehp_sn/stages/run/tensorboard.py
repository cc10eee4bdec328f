"""Logging a run's history to TensorBoard as it grows."""

from collections.abc import Callable, Generator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from ehp_sn.errors import EhpError

if TYPE_CHECKING:
    from ehp_sn.engine.loop import Trainer


@contextmanager
def tensorboard_log(
    folder: Path | None, trainer: "Trainer", metric: str
) -> Generator[Callable[[], None]]:
    """Yields a function that writes whatever is new. With no `folder`, it does nothing."""
    if folder is None:
        yield lambda: None
        return
    try:
        from torch.utils.tensorboard import SummaryWriter
    except ImportError as error:
        message = "request.tensorboard needs TensorBoard. Run: pip install tensorboard"
        raise EhpError("input_missing", message) from error
    # A resumed run writes its whole history again, in place of what was logged before.
    for earlier in folder.glob("events.out.tfevents.*"):
        earlier.unlink()
    losses = scores = 0

    def write() -> None:
        nonlocal losses, scores
        for update, loss in enumerate(trainer.losses[losses:], losses + 1):
            writer.add_scalar("training/loss", loss, update)
        for update, score in trainer.scores[scores:]:
            if score is not None:
                writer.add_scalar(f"validation/{metric}", score, update)
        losses = len(trainer.losses)
        scores = len(trainer.scores)

    with closing(SummaryWriter(folder, flush_secs=10)) as writer:
        yield write
        write()
