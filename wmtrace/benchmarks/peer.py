"""Detection with transformers, as its documentation shows it.

As a script, it is the peer's whole command:  python peer.py CASE SETTINGS_JSON FILE
"""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from transformers import (
    AutoConfig,
    AutoTokenizer,
    PreTrainedConfig,
    SynthIDTextWatermarkLogitsProcessor,
    WatermarkDetector,
    WatermarkingConfig,
)

MODEL = "distilbert/distilgpt2"


def detector(
    case: str, settings: dict[str, Any], config: PreTrainedConfig
) -> Callable[[list[int]], int]:
    """A function from token ids to the engine's total."""
    if case != "synthid":
        green = WatermarkDetector(config, "cpu", WatermarkingConfig(**settings))
        return lambda ids: int(green(torch.tensor([ids]), return_dict=True).num_green_tokens[0])
    processor = SynthIDTextWatermarkLogitsProcessor(device=torch.device("cpu"), **settings)

    def total(ids: list[int]) -> int:
        batch = torch.tensor([ids])
        kept = processor.compute_context_repetition_mask(batch)
        kept = (
            kept * processor.compute_eos_token_mask(batch, config.eos_token_id)[:, -kept.shape[1] :]
        )
        return int((processor.compute_g_values(batch) * kept[..., None]).sum())

    return total


if __name__ == "__main__":
    name, settings_json, file = sys.argv[1:]
    tokenizer = AutoTokenizer.from_pretrained(MODEL, local_files_only=True)
    model_config = AutoConfig.from_pretrained(MODEL, local_files_only=True)
    token_ids = tokenizer(Path(file).read_text("utf-8"), add_special_tokens=False).input_ids
    print(detector(name, json.loads(settings_json), model_config)(token_ids))
