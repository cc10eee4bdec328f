"""Running a binding under declared numerical settings, without touching the caller's state."""

import os
from collections import defaultdict
from collections.abc import Generator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file

from ehp_sn.binding import Binding, Tensors
from ehp_sn.configuration import Tree
from ehp_sn.errors import EhpError, require
from ehp_sn.experiments import Experiment, Runtime
from ehp_sn.identity import Array
from ehp_sn.progress import track
from ehp_sn.records import Arrays, take

PREDICTION_BATCH = 32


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

    def has_finite_weights(self) -> bool:
        # A buffer may hold an infinity on purpose, as an attention mask does.
        buffers = any(buffer.isnan().any() for buffer in self.binding.buffers())
        return not buffers and all(p.isfinite().all() for p in self.binding.parameters())

    @torch.no_grad()
    def predict(self, cases: Arrays, traced: int = 0, label: str = "") -> dict[str, Arrays]:
        """Predict in batches. The keys are `answer`, `statistics`, `traces` and `variant.NAME`."""
        self.binding.eval()
        channels = self.experiment.file.channels.input
        count = len(cases[channels[0]])
        pieces: dict[str, dict[str, list[Array]]] = defaultdict(lambda: defaultdict(list))
        with track(label, count) as advance:
            for start in range(0, count, PREDICTION_BATCH):
                inputs = self.tensors(cases, channels, slice(start, start + PREDICTION_BATCH))
                with self.autocast():
                    made = self.binding.predict(inputs)
                groups = {"answer": made.answer, "statistics": made.statistics}
                groups |= {f"variant.{name}": answer for name, answer in made.variants.items()}
                if start < traced:
                    groups["traces"] = {k: v[: traced - start] for k, v in made.traces.items()}
                for key, tensors in groups.items():
                    for name, tensor in tensors.items():
                        plain = tensor.float() if tensor.is_floating_point() else tensor
                        pieces[key][name].append(plain.cpu().numpy())
                advance(PREDICTION_BATCH, "")
        self.binding.train()
        return {k: {n: np.concatenate(p) for n, p in named.items()} for k, named in pieces.items()}

    def require_no_leak(self, cases: Arrays, corpus: Tree) -> None:
        """Change what an answer must not depend on, and refuse a model whose answer follows."""
        if (probe := self.experiment.task.leak_probe) is None:
            return
        cases = take(cases, slice(PREDICTION_BATCH))
        altered, fixed = probe.alter(cases, corpus)
        answers: list[Arrays] = []
        for inputs in (cases, cases | altered):
            torch.manual_seed(0)  # For models that sample.
            answers.append(self.predict(inputs)["answer"])
        moved = (
            answers[0][name][where] != answers[1][name][where] for name, where in fixed.items()
        )
        message = f"{self.experiment.ref} leaks its answer: {probe.meaning}"
        require(not any(entries.any() for entries in moved), message)


def _device(wanted: str) -> torch.device:
    if wanted == "auto":
        wanted = "cuda" if torch.cuda.is_available() else "cpu"
    if wanted == "cuda":
        wanted = f"cuda:{os.environ.get('LOCAL_RANK', 0)}"
    device = torch.device(wanted)
    present = device.type == "cpu" or device.index < torch.cuda.device_count()
    require(present, f"PyTorch finds no device {wanted}. Use --device cpu.", "execution_failed")
    return device


@contextmanager
def open_session(
    experiment: Experiment, settings: Tree, corpus: Tree, runtime: Runtime, seed: int
) -> Generator[Session]:
    """Build the binding from `seed`. Global random state and thread count are restored after."""
    device, threads = _device(runtime.device), torch.get_num_threads()
    resolved = experiment.complete(settings)
    with torch.random.fork_rng(devices=[device] if device.type == "cuda" else []):
        torch.set_num_threads(runtime.threads)
        try:
            torch.manual_seed(seed)
            bound: Any = getattr(experiment.module("binding"), "Bound", None)
            message = f"{experiment.folder}/binding.py must define `class Bound(Binding)`."
            require(Binding in getattr(bound, "__mro__", ()), message)
            binding = bound(resolved.model, resolved.objective, corpus).to(device)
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
