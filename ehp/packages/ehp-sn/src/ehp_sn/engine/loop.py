"""The training loop. Each update's randomness comes from (seed, update), so a checkpoint needs
no generator state, and a resumed run repeats an unbroken one bit for bit."""

import math
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch

from ehp_sn.binding import Pass, Step, Tensors
from ehp_sn.core.arrays import Arrays, take
from ehp_sn.core.progress import track
from ehp_sn.core.random import derive_seed
from ehp_sn.core.settings import Tree
from ehp_sn.engine.checkpoints import read_resumable, write_resumable
from ehp_sn.engine.distributed import Peers
from ehp_sn.engine.session import Session
from ehp_sn.errors import EhpError, require
from ehp_sn.store.records import Records
from ehp_sn.workspace.experiment import Training


def learning_rate(training: Training, index: int) -> float:
    warm = (index + 1) / max(training.warmup_steps, 1)
    left = (training.max_steps - index) / max(training.decay_fraction * training.max_steps, 1)
    return training.learning_rate * min(1.0, warm, left)


class Trainer:
    def __init__(self, session: Session, training: Training, corpus: Records, peers: Peers) -> None:
        self.session = session
        self.training = training
        self.peers = peers
        self.binding = session.binding
        self.attributes = corpus.attributes
        self.channels = session.experiment.file.channels
        self.cases = corpus.load("train", {*self.channels.input, *self.channels.objective})
        self.case_count = corpus.splits["train"]
        self.validation = take(corpus.load("validation"), slice(training.validation_cases))
        parameters = list(self.binding.parameters())
        groups: list[Tree] = [
            {
                "params": [p for p in parameters if p.ndim > 1],
                "weight_decay": training.weight_decay,
            },
            {"params": [p for p in parameters if p.ndim <= 1], "weight_decay": 0.0},
        ]
        self.optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.95), fused=True)
        self.share = peers.share(training.batch_size)
        # The case in each batch slot, or -1 for a slot that wants a new one.
        self.slots = np.full(training.batch_size // peers.count, -1)
        self.fresh = {name: t.detach() for name, t in self.binding.initial_state().items()}
        self.state = {n: t.repeat_interleave(len(self.slots), 0) for n, t in self.fresh.items()}
        self.best: Tensors = {}
        self.best_step = 0
        self.seconds = 0.0
        self.losses: list[float] = []
        self.scores: list[tuple[int, float | None]] = []

    def _next_batch(self) -> tuple[Pass, torch.Tensor]:
        """Fill the free slots with new cases, and run the model and its loss on all."""
        training = self.training
        index = len(self.losses)
        session = self.session
        generator = np.random.default_rng(derive_seed(training.seed, "update", index))
        drawn = generator.integers(self.case_count, size=training.batch_size)[self.share]
        draws = torch.from_numpy(generator.random((training.batch_size, 4), np.float32))
        torch.manual_seed(int(generator.integers(2**62)) + self.peers.rank)
        self.slots = np.where(self.slots < 0, drawn, self.slots)
        step = Step(index, index / max(training.max_steps, 1), draws[self.share].to(session.device))
        inputs = session.tensors(self.cases, self.channels.input, self.slots)
        targets = session.tensors(self.cases, self.channels.objective, self.slots)
        with session.autocast():
            made = self.binding(inputs, self.state, step)
            return made, self.binding.loss(made.outputs, targets, step).mean()

    def _require_finite(self, what: str, finite: bool) -> None:
        if not finite:
            message = f"{what} not finite after {len(self.losses)} updates."
            raise EhpError("execution_failed", f"{message} Lower the learning rate.")

    @torch.no_grad()
    def _require_sound_ending(self) -> None:
        """The next update's loss exposes a divergence, but the last update has no next."""
        self.binding.eval()
        loss = self.peers.gather(self._next_batch()[1][None])
        self.binding.train()
        self._require_finite("The loss is", bool(loss.isfinite().all()))

    def update(self) -> None:
        index = len(self.losses)
        training = self.training
        made, loss = self._next_batch()
        self.optimizer.zero_grad()
        loss.backward()
        mean_loss = self.peers.average(loss, self.binding)
        self._require_finite("The loss is", math.isfinite(mean_loss))
        torch.nn.utils.clip_grad_norm_(
            self.binding.parameters(), training.gradient_clip, foreach=True
        )
        for group in self.optimizer.param_groups:
            group["lr"] = learning_rate(training, index)
        self.optimizer.step()
        finished = torch.ones(len(self.slots), dtype=torch.bool)
        finished = finished if made.finished is None else made.finished.cpu()
        self.slots[finished.numpy()] = -1
        for name, fresh in self.fresh.items():
            self.state[name] = state = made.state[name].detach().to(fresh.dtype).contiguous()
            if finished.any():
                self.state[name] = state.index_put((finished,), fresh)
        self.losses.append(mean_loss)

    def validate(self) -> None:
        """Score on validation cases, and keep the weights if none before were better."""
        experiment = self.session.experiment
        self._require_finite("The weights are", self.session.has_finite_weights())
        answer = self.session.predict(self.validation).answer
        metrics = experiment.task.score(self.validation, answer, self.attributes)
        primary = experiment.file.primary_metric
        message = f"primary_metric is {primary}, but the task reports {', '.join(metrics)}."
        require(primary in metrics, message, "invalid_value")
        self.session.require_no_leak(self.validation, self.attributes)
        score = metrics[primary]
        self._require_finite(f"The validation {primary} is", score is None or math.isfinite(score))
        earlier = [value for _, value in self.scores if value is not None]
        if not earlier or (score is not None and score >= max(earlier)):
            self.best = {name: t.clone() for name, t in self.binding.state_dict().items()}
            self.best_step = len(self.losses)
        self.scores.append((len(self.losses), score))

    def history(self) -> Arrays:
        steps, scores = zip(*self.scores, strict=True)
        return {
            "loss": np.array(self.losses, np.float32),
            "validation_step": np.array(steps, np.int64),
            "validation_score": np.array(scores, np.float64),
        }

    def save(self, path: Path) -> None:
        slots = torch.from_numpy(self.slots).to(self.session.device)
        groups = {
            "model": self.binding.state_dict(),
            "best": self.best,
            "state": {name: self.peers.gather(t) for name, t in self.state.items()},
            "loop": {"slots": self.peers.gather(slots), "losses": torch.tensor(self.losses)},
            **{f"moments{i}": m for i, m in self.optimizer.state_dict()["state"].items()},
        }
        if self.peers.rank == 0:
            tensors = {f"{key}/{n}": t for key, named in groups.items() for n, t in named.items()}
            facts = {"scores": self.scores, "best_step": self.best_step, "seconds": self.seconds}
            write_resumable(path, tensors, facts)

    def restore(self, path: Path) -> None:
        tensors, facts = read_resumable(path)
        groups: dict[str, Tensors] = {"state": {}}
        for key, tensor in tensors.items():
            group, _, name = key.partition("/")
            groups.setdefault(group, {})[name] = tensor
        self.binding.load_state_dict(groups["model"])
        moments = {int(k[7:]): named for k, named in groups.items() if k.startswith("moments")}
        self.optimizer.load_state_dict(self.optimizer.state_dict() | {"state": moments})
        self.state = {n: t[self.share].to(self.session.device) for n, t in groups["state"].items()}
        self.slots = groups["loop"]["slots"][self.share].numpy()
        self.best = groups["best"]
        self.losses = groups["loop"]["losses"].tolist()
        self.scores = facts["scores"]
        self.best_step = facts["best_step"]
        self.seconds = facts["seconds"]

    def run(self, checkpoint: Path, every_seconds: float, watch: Callable[[int], None]) -> None:
        """Train to the end, from `checkpoint` if it exists. `watch` follows every update."""
        if checkpoint.exists():
            self.restore(checkpoint)
        else:
            self.validate()
        total = self.training.max_steps
        primary = self.session.experiment.file.primary_metric
        interval = math.ceil(total / self.training.validations)
        saved = time.monotonic()
        with track("Training", total, len(self.losses)) as advance:
            for done in range(len(self.losses) + 1, total + 1):
                started = time.monotonic()
                self.update()
                if done == total:
                    self._require_sound_ending()
                if done % interval == 0 or done == total:
                    self.validate()
                self.seconds += time.monotonic() - started
                due = time.monotonic() - saved >= every_seconds or done == total
                if self.peers.from_leader(due, self.session.device):
                    self.save(checkpoint)
                    saved = time.monotonic()
                watch(done)
                score = self.scores[-1][1]
                shown = "undefined" if score is None else f"{score:.3f}"
                advance(1, f"loss {np.mean(self.losses[-50:]):.3f}, validation {primary} {shown}")
