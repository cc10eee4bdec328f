"""Running a binding under declared numerical settings, without touching the caller's state."""

import os
from collections.abc import Generator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file

from ehp_sn.binding import Binding, Tensors
from ehp_sn.core.arrays import Array, Arrays, take
from ehp_sn.core.progress import track
from ehp_sn.core.settings import Tree
from ehp_sn.errors import EhpError, require
from ehp_sn.workspace.experiment import Experiment, Runtime

PREDICTION_BATCH = 32


@dataclass(frozen=True)
class Predictions:
    """A binding's `Prediction` for many cases, as NumPy arrays."""

    answer: Arrays
    variants: dict[str, Arrays]
    statistics: Arrays
    traces: Arrays


def _arrays(tensors: Tensors) -> Arrays:
    # NumPy has no bfloat16.
    return {
        name: (tensor.float() if tensor.is_floating_point() else tensor).cpu().numpy()
        for name, tensor in tensors.items()
    }


def _joined(batches: list[Arrays]) -> Arrays:
    return {name: np.concatenate([b[name] for b in batches if b]) for name in batches[0]}


@dataclass(frozen=True)
class Session:
    experiment: Experiment
    binding: Binding
    device: torch.device
    precision: str

    def autocast(self) -> AbstractContextManager[Any]:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.precision == "bf16")

    def tensors(self, cases: Arrays, channels: list[str], rows: Array | slice) -> Tensors:
        """Copies of the named channels alone, with integers widened for indexing."""
        chosen = take({name: cases[name] for name in channels}, rows)
        return {
            name: torch.from_numpy(a.astype(np.int64 if a.dtype.kind in "iu" else a.dtype)).to(
                self.device
            )
            for name, a in chosen.items()
        }

    def load_weights(self, path: Path) -> None:
        try:
            self.binding.load_state_dict(load_file(path))
        except RuntimeError as error:
            message = f"{path} does not fit this model. Use the settings it was trained with."
            raise EhpError("incompatible_input", f"{message} {error}") from error
        message = f"{path} holds weights that are not finite. Train again at a lower learning rate."
        require(self.has_finite_weights(), message, "invalid_artifact")

    def load_part(self, name: str, path: Path, prefix: str) -> None:
        """Give a submodule the weights under `prefix` in another run's file."""
        part = self.binding.get_submodule(name)
        stored = load_file(path)
        own = {key.removeprefix(prefix): stored[key] for key in stored if key.startswith(prefix)}
        try:
            part.load_state_dict(own)
        except RuntimeError as error:
            message = f"{path} does not fit {name}. Use the settings it was trained with."
            raise EhpError("incompatible_input", f"{message} {error}") from error

    def has_finite_weights(self) -> bool:
        # A buffer may hold an infinity on purpose, as an attention mask does.
        buffers = any(buffer.isnan().any() for buffer in self.binding.buffers())
        return not buffers and all(p.isfinite().all() for p in self.binding.parameters())

    @torch.no_grad()
    def predict(self, cases: Arrays, traced: int = 0, label: str = "") -> Predictions:
        """Predict in batches, keeping the traces of the first `traced` cases."""
        self.binding.eval()
        channels = self.experiment.file.channels.input
        count = len(cases[channels[0]])
        batches: list[Predictions] = []
        with track(label, count) as advance:
            for start in range(0, count, PREDICTION_BATCH):
                inputs = self.tensors(cases, channels, slice(start, start + PREDICTION_BATCH))
                with self.autocast():
                    made = self.binding.predict(inputs)
                traces = {name: trace[: traced - start] for name, trace in made.traces.items()}
                variants = {name: _arrays(answer) for name, answer in made.variants.items()}
                kept = _arrays(traces if start < traced else {})
                batches.append(
                    Predictions(_arrays(made.answer), variants, _arrays(made.statistics), kept)
                )
                advance(PREDICTION_BATCH, "")
        self.binding.train()
        return Predictions(
            _joined([batch.answer for batch in batches]),
            {name: _joined([b.variants[name] for b in batches]) for name in batches[0].variants},
            _joined([batch.statistics for batch in batches]),
            _joined([batch.traces for batch in batches]),
        )

    def require_no_leak(self, cases: Arrays, corpus: Tree) -> None:
        """Change what an answer must not depend on, and refuse a model whose answer follows."""
        if (probe := self.experiment.task.leak_probe) is None:
            return
        cases = take(cases, slice(PREDICTION_BATCH))
        altered, fixed = probe.alter(cases, corpus)
        answers: list[Arrays] = []
        for inputs in (cases, cases | altered):
            torch.manual_seed(0)  # For models that sample.
            answers.append(self.predict(inputs).answer)
        moved = (
            answers[0][name][where] != answers[1][name][where] for name, where in fixed.items()
        )
        message = f"{self.experiment.ref} leaks its answer: {probe.meaning}"
        require(not any(entries.any() for entries in moved), message)


def _chosen(wanted: str) -> torch.device:
    if wanted == "auto":
        wanted = "cuda" if torch.cuda.is_available() else "cpu"
    if wanted == "cuda":
        wanted = f"cuda:{os.environ.get('LOCAL_RANK', 0)}"
    return torch.device(wanted)


def has_device(wanted: str) -> bool:
    device = _chosen(wanted)
    return device.type == "cpu" or device.index < torch.cuda.device_count()


@contextmanager
def open_session(
    experiment: Experiment, settings: Tree, corpus: Tree, runtime: Runtime, seed: int
) -> Generator[Session]:
    """Build the binding from `seed`. Global random state and thread count are restored after."""
    device = _chosen(runtime.device)
    message = f"PyTorch finds no device {device}. Use --device cpu."
    require(has_device(runtime.device), message, "execution_failed")
    threads = torch.get_num_threads()
    resolved = experiment.complete(settings)
    with torch.random.fork_rng(devices=[device] if device.type == "cuda" else []):
        torch.set_num_threads(runtime.threads)
        try:
            torch.manual_seed(seed)
            bound: Any = getattr(experiment.module("binding"), "Bound", None)
            message = f"{experiment.folder}/binding.py must define `class Bound(Binding)`."
            require(Binding in getattr(bound, "__mro__", ()), message)
            binding = bound(resolved.model, resolved.objective, corpus).to(device)
            for name in experiment.file.frozen:
                binding.get_submodule(name).requires_grad_(False)
            # Now that they are imported, a later edit must not be taken for the running code.
            experiment.modules()
            # Sharp attention makes denormal numbers, which a CPU handles many times slower.
            torch.set_flush_denormal(True)
            yield Session(experiment, binding, device, runtime.precision)
        except (EhpError, OSError):
            raise
        except Exception as error:
            message = f"{experiment.ref} failed: {error!r}. Add --debug to see where."
            raise EhpError("execution_failed", message) from error
        finally:
            torch.set_flush_denormal(False)
            torch.set_num_threads(threads)
