"""Accelerators' generators, by asking torch itself."""

import numpy as np
import torch

from wmtrace.core.arrays import MASK32, MASK64, Bools, Ints, Unsigned


class TorchDevice:
    def __init__(self, name: str) -> None:
        self._device = torch.device(name)
        # Only CUDA is known to use all 64 bits. Assuming fewer merges seeds, which is safe.
        self.seed_mask = MASK64 if self._device.type == "cuda" else MASK32
        self._randperm(0, 2)  # Fails now if the device is absent.

    def permutation(self, seed: int, size: int, count: int) -> Ints:
        return self._randperm(seed, size)[:count].cpu().numpy()

    def coin_flips(self, seed: int, count: int) -> Bools:
        flips = torch.randint(0, 2, (count,), generator=self._seeded(seed), device=self._device)
        return flips.bool().cpu().numpy()

    def green(self, seeds: Unsigned, tokens: Ints, size: int, count: int) -> Bools:
        starts = [0, *(np.flatnonzero(seeds[1:] != seeds[:-1]) + 1).tolist()]
        groups = torch.tensor(tokens, device=self._device).tensor_split(starts[1:])
        answers = [
            torch.isin(group, self._randperm(int(seeds[start]), size)[:count])
            for start, group in zip(starts, groups, strict=True)
        ]
        return torch.cat(answers).cpu().numpy()

    def _randperm(self, seed: int, size: int) -> torch.Tensor:
        return torch.randperm(size, generator=self._seeded(seed), device=self._device)

    def _seeded(self, seed: int) -> torch.Generator:
        return torch.Generator(device=self._device).manual_seed(seed)
