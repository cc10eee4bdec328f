"""Silencing chosen units of a model."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from ehp_sn.binding import Population
from ehp_sn.errors import EhpError


def _require_units(name: str, units: Sequence[int], count: int) -> None:
    if units and max(units) >= count:
        message = f"{name} has units 0 to {count - 1}, so unit {max(units)} cannot be lesioned."
        raise EhpError("invalid_value", message)


def _silence_output(module: nn.Module, name: str, units: Sequence[int], idle: set[str]) -> None:
    def silence(module: nn.Module, inputs: Any, output: Any) -> Any:
        idle.discard(name)
        # A recurrent layer returns its activity first, then its state.
        activity: Tensor = output[0] if isinstance(output, tuple) else output
        _require_units(name, units, activity.shape[-1])
        index = torch.tensor(units, dtype=torch.long, device=activity.device)
        silenced = activity.index_fill(-1, index, 0)
        return (silenced, *output[1:]) if isinstance(output, tuple) else silenced

    idle.add(name)
    module.register_forward_hook(silence)


def lesion(model: nn.Module, lesions: Mapping[str, Sequence[int]]) -> set[str]:
    """Hold units at zero: those of a `Population`, by its own name, or those on the last axis of
    any submodule's output, by its dotted name.

    Returns the submodules' names. Each leaves that set when its lesion first takes effect.
    """
    idle: set[str] = set()
    modules = {path: module for path, module in model.named_modules() if path}
    populations = {
        path.rpartition(".")[2]: module
        for path, module in modules.items()
        if isinstance(module, Population)
    }
    for name, units in lesions.items():
        target = (populations | modules).get(name)
        if isinstance(target, Population):
            _require_units(name, units, len(target.alive))
            target.alive[list(units)] = 0
            target.lesioned = True
        elif target is not None:
            _silence_output(target, name, units, idle)
        else:
            known = ", ".join(populations or modules)
            raise EhpError("unknown_reference", f"There is no {name!r} to lesion. Choose: {known}.")
    return idle
