"""Bundled texts, and the published keys that the engines marked them with."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

from wmtrace.keyring import Keyring, load_keyring

FOLDER = Path(__file__).parent


@cache
def example_keyring() -> Keyring:
    return load_keyring(FOLDER / "engines.toml")


class Example(NamedTuple):
    file: str
    label: str
    description: str
    uses_engine_keys: bool = True

    def keyring(self) -> Keyring | None:
        return example_keyring() if self.uses_engine_keys else None


EXAMPLES = (
    Example("vllm.txt", "vLLM", "distilgpt2 with vLLM's watermark"),
    Example("synthid.txt", "SynthID", "distilgpt2 with transformers' SynthID watermark"),
    Example("transformers.txt", "Green list", "distilgpt2 with transformers' green-list watermark"),
    Example("pasted.txt", "Pasted passage", "Marked text, pasted into the Apache License"),
    Example("hidden.txt", "Hidden payload", "A memo that carries the number of its copy"),
    Example("licence.txt", "Human text", "Control: part of the Apache License, written by people"),
    Example("loop.txt", "Unmarked loop", "Control: a loop that transformers' own detector flags"),
    Example("toy.txt", "Toy mark", "The kgw-toy mark, with no keyring", uses_engine_keys=False),
)
