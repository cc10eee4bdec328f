"""The training loop. Each update's randomness comes from (seed, update), so a checkpoint needs
no generator state, and a resumed run repeats an unbroken one bit for bit."""

import math
import time
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

import numpy as np
import torch

from ehp_sn.binding import Pass, Step, Tensors
from ehp_sn.core.arrays import Arrays, take
from ehp_sn.core.progress import console, track
from ehp_sn.core.random import derive_seed
from ehp_sn.engine.checkpoints import read_resumable, write_resumable
from ehp_sn.engine.distributed import Peers
from ehp_sn.engine.memory import Footprint, budget_bytes, measure_footprint
from ehp_sn.engine.optimizer import Optimizer
from ehp_sn.engine.session import Session
from ehp_sn.errors import EhpError, require
from ehp_sn.store.records import Records
from ehp_sn.workspace.experiment import Training

# Two, because batch normalisation refuses one.
PROBE_CASES = 2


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
        self.corpus = corpus
        self.optimizer = Optimizer(self.binding, training)
        self.share = peers.share(training.batch_size)
        # The case in each batch slot, or -1 for a slot that wants a new one.
        self.slots = np.full(training.batch_size // peers.count, -1)
        # The most cases in one pass. Gradients add up over passes to those of the whole batch.
        self.micro_batch = len(self.slots)
        self.fresh = {name: t.detach() for name, t in self.binding.initial_state().items()}
        # Views, so that a batch which is too large is refused before it takes any memory.
        self.state = {n: t.expand(len(self.slots), *t.shape[1:]) for n, t in self.fresh.items()}
        self.best: Tensors = {}
        self.best_step = 0
        self.seconds = 0.0
        self.cpu_seconds = 0.0
        self.losses: list[float] = []
        self.scores: list[tuple[int, float | None]] = []

    @cached_property
    def validation(self) -> Arrays:
        return take(self.corpus.load("validation"), slice(self.training.validation_cases))

    def _begin(self, index: int) -> Step:
        """Fill the free slots with new cases, and draw this update's noise."""
        training = self.training
        generator = np.random.default_rng(derive_seed(training.seed, "update", index))
        drawn = generator.integers(self.case_count, size=training.batch_size)[self.share]
        draws = torch.from_numpy(generator.random((training.batch_size, 4), np.float32))
        seed = int(generator.integers(2**62)) + self.peers.rank
        # torch.manual_seed records a traceback for each kind of absent device, which takes 1 ms.
        on_cpu = self.session.device.type == "cpu"
        (torch.default_generator if on_cpu else torch).manual_seed(seed)
        self.slots = np.where(self.slots < 0, drawn, self.slots)
        progress = index / max(training.max_steps, 1)
        return Step(index, progress, draws[self.share].to(self.session.device))

    def _pieces(self) -> list[slice]:
        size = self.micro_batch
        return [slice(start, start + size) for start in range(0, len(self.slots), size)]

    def _pass(self, step: Step, rows: slice) -> tuple[Pass, torch.Tensor]:
        """Run the model on some slots. The loss is their share of the batch's mean."""
        session = self.session
        slots = self.slots[rows]
        step = Step(step.index, step.progress, step.draws[rows])
        inputs = session.tensors(self.cases, self.channels.input, slots)
        targets = session.tensors(self.cases, self.channels.objective, slots)
        state = {name: tensor[rows].contiguous() for name, tensor in self.state.items()}
        with session.autocast():
            made = self.binding(inputs, state, step)
            loss = self.binding.loss(made.outputs, targets, step).mean()
        return made, loss * (len(slots) / len(self.slots))

    def rehearse(self, cases: int, index: int) -> torch.Tensor:
        """The loss of an update's first cases, leaving slots and buffers as they were."""
        slots = self.slots
        buffers = [(buffer, buffer.clone()) for buffer in self.binding.buffers()]
        loss = self._pass(self._begin(index), slice(cases))[1]
        self.slots = slots
        for buffer, before in buffers:
            buffer.data.copy_(before)
        return loss

    def footprint(self) -> Footprint:
        cases = min(PROBE_CASES, len(self.slots))
        # A curriculum ends with its largest work.
        last = max(self.training.max_steps - 1, 0)
        with torch.random.fork_rng(devices=[]):
            return measure_footprint(
                self.binding, self.state.values(), lambda: self.rehearse(cases, last), cases
            )

    def fit_in_memory(self, micro_batch: int, memory_gib: float) -> None:
        """Split the batch as asked or, at 0, as little as memory allows. Refuse what cannot fit."""
        footprint = self.footprint()
        cases = len(self.slots)
        budget = budget_bytes(memory_gib, self.session.device)
        wanted = footprint.pass_size(cases, micro_batch, budget)
        if footprint.total(wanted) > budget:
            raise footprint.refusal(wanted, budget)
        self.micro_batch = wanted
        if wanted < cases and self.peers.rank == 0:
            console.print(f"Each batch of {cases} runs in passes of {wanted} cases.")

    def _require_finite(self, what: str, finite: bool) -> None:
        if not finite:
            message = f"{what} not finite after {len(self.losses)} updates."
            raise EhpError("execution_failed", f"{message} Lower the learning rate.")

    @torch.no_grad()
    def _require_sound_ending(self) -> None:
        """The next update's loss exposes a divergence, but the last update has no next."""
        self.binding.eval()
        step = self._begin(len(self.losses))
        losses = torch.stack([self._pass(step, rows)[1] for rows in self._pieces()])
        loss = self.peers.gather(losses.sum()[None])
        self.binding.train()
        self._require_finite("The loss is", bool(loss.isfinite().all()))

    def _carry(self, made: Pass, rows: slice) -> Tensors:
        """Free the slots that finished, and return the state that these rows go on with."""
        slots = self.slots[rows]
        finished = torch.ones(len(slots), dtype=torch.bool)
        finished = finished if made.finished is None else made.finished.cpu()
        slots[finished.numpy()] = -1
        carried: Tensors = {}
        for name, fresh in self.fresh.items():
            state = made.state[name].detach().to(fresh.dtype).contiguous()
            carried[name] = state.index_put((finished,), fresh) if finished.any() else state
        return carried

    def update(self) -> None:
        step = self._begin(len(self.losses))
        self.binding.zero_grad()
        losses: list[torch.Tensor] = []
        states: list[Tensors] = []
        for rows in self._pieces():
            made, loss = self._pass(step, rows)
            loss.backward()
            losses.append(loss.detach())
            states.append(self._carry(made, rows))
        mean_loss = self.peers.average(torch.stack(losses).sum(), self.binding)
        self._require_finite("The loss is", math.isfinite(mean_loss))
        self.optimizer.step(step.index)
        first, *others = states
        self.state = {n: torch.cat([s[n] for s in states]) for n in first} if others else first
        self.losses.append(mean_loss)

    def weights(self) -> Tensors:
        """A copy of the model as it is scored: with averaging, the average."""
        with self.optimizer.averaged():
            return {name: t.clone() for name, t in self.binding.state_dict().items()}

    def validate(self) -> None:
        """Score on validation cases, and keep the weights if none before were better."""
        experiment = self.session.experiment
        self._require_finite("The weights are", self.session.has_finite_weights())
        with self.optimizer.averaged():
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
            self.best = self.weights()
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
            **self.optimizer.state(),
        }
        if self.peers.rank == 0:
            tensors = {f"{key}/{n}": t for key, named in groups.items() for n, t in named.items()}
            facts = {
                "scores": self.scores,
                "best_step": self.best_step,
                "seconds": self.seconds,
                "cpu_seconds": self.cpu_seconds,
                "micro_batch": self.micro_batch,
            }
            write_resumable(path, tensors, facts)

    def restore(self, path: Path) -> None:
        tensors, facts = read_resumable(path)
        groups: dict[str, Tensors] = {"state": {}}
        for key, tensor in tensors.items():
            group, _, name = key.partition("/")
            groups.setdefault(group, {})[name] = tensor
        self.binding.load_state_dict(groups["model"])
        self.optimizer.restore(groups)
        self.state = {n: t[self.share].to(self.session.device) for n, t in groups["state"].items()}
        self.slots = groups["loop"]["slots"][self.share].numpy()
        self.best = groups["best"]
        self.losses = groups["loop"]["losses"].tolist()
        self.scores = facts["scores"]
        self.best_step = facts["best_step"]
        self.seconds = facts["seconds"]
        self.cpu_seconds = facts.get("cpu_seconds", self.seconds)
        # The same passes give the same bits, as long as they still fit.
        self.micro_batch = min(self.micro_batch, facts.get("micro_batch", self.micro_batch))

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
                processor = time.process_time()
                self.update()
                if done == total:
                    self._require_sound_ending()
                if done % interval == 0 or done == total:
                    self.validate()
                self.seconds += time.monotonic() - started
                self.cpu_seconds += time.process_time() - processor
                due = time.monotonic() - saved >= every_seconds or done == total
                if self.peers.from_leader(due, self.session.device):
                    self.save(checkpoint)
                    saved = time.monotonic()
                watch(done)
                score = self.scores[-1][1]
                shown = "undefined" if score is None else f"{score:.3f}"
                advance(1, f"loss {np.mean(self.losses[-50:]):.3f}, validation {primary} {shown}")
