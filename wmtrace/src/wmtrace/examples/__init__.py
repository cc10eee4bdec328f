"""Bundled texts, and the published keys that the engines marked them with."""

from pathlib import Path
from typing import NamedTuple

from wmtrace.keyring import Keyring, load_keyring
from wmtrace.reading import read_text

FOLDER = Path(__file__).parent


class Example(NamedTuple):
    file: str
    description: str
    uses_engine_keys: bool = True

    def text(self) -> str:
        return read_text(FOLDER / self.file)

    def keyring(self) -> Keyring | None:
        return load_keyring(FOLDER / "engines.toml") if self.uses_engine_keys else None


EXAMPLES = (
    Example("vllm.txt", "distilgpt2 with vLLM's watermark"),
    Example("synthid.txt", "distilgpt2 with transformers' SynthID watermark"),
    Example("transformers.txt", "distilgpt2 with transformers' green-list watermark"),
    Example("licence.txt", "Control: part of the Apache License, written by people"),
    Example("loop.txt", "Control: an unmarked loop that transformers' own detector flags"),
    Example("toy.txt", "The kgw-toy mark, with no keyring", uses_engine_keys=False),
)
