"""The marked and unmarked texts that an attack works on."""

import random
from itertools import product
from typing import NamedTuple

from wmtrace.core.errors import InputError
from wmtrace.dialects.base import Key
from wmtrace.dialects.toy import ToyKey
from wmtrace.keyring import Keyring
from wmtrace.keyring.creating import trial_table
from wmtrace.marking.toy_model import generate_toy

DEFAULT_MODEL = "distilbert/distilgpt2"
MOST_TOKENS = 10_000_000

_OPENINGS = (
    "The city council met on Tuesday to discuss {}, and",
    "A new study of {} has found that",
    "When I first became interested in {}, I",
    "The history of {} began when",
    "Critics of the government's plan for {} say that",
    "In her latest book about {}, the author argues that",
)
_SUBJECTS = """public transport, river pollution, school meals, housing, the fishing industry,
solar power, local newspapers, rural hospitals, space exploration, amateur football, classical
music, wheat farming, online privacy, air travel, modern art, coastal flooding"""


class Samples(NamedTuple):
    marked: list[str]
    unmarked: list[str]
    """From the same model and prompts."""


def prompts(count: int, seed: int) -> list[str]:
    subjects = " ".join(_SUBJECTS.split()).split(", ")
    choices = [opening.format(subject) for opening, subject in product(_OPENINGS, subjects)]
    random.Random(seed).shuffle(choices)
    return [choices[index % len(choices)] for index in range(count)]


def resolve_key(scheme: str | Key, model: str | None, seed: int) -> Key:
    """A key as it is or, for a dialect's name, a throwaway key drawn from `seed`."""
    if isinstance(scheme, Key):
        return scheme
    return Keyring({scheme: trial_table(scheme, model or DEFAULT_MODEL, seed)}).select(None)


def draw_samples(key: Key, docs: int, length: int, seed: int, model: str | None) -> Samples:
    """`length` counts the scheme's tokens. An engine key's model defaults to its tokenizer's."""
    if docs < 1 or length < 1 or seed < 0:
        raise InputError("docs and length must be at least 1, and seed at least 0.")
    if docs * length > MOST_TOKENS:
        raise InputError(f"docs times length is over {MOST_TOKENS:,} tokens. Ask for fewer.")
    if isinstance(key, ToyKey):
        seeds = [random.Random(f"{seed} {n}").getrandbits(63) for n in range(2 * docs)]
        marked = [generate_toy(key, length, seed=each) for each in seeds[:docs]]
        return Samples(marked, [generate_toy(None, length, seed=each) for each in seeds[docs:]])

    from wmtrace.marking.llm.models import LanguageModel

    writer = LanguageModel(model or getattr(key, "tokenizer", None) or DEFAULT_MODEL)
    asked = prompts(docs, seed)
    marked = writer.generate(asked, key, length=length, seed=seed, as_sample=True)
    return Samples(
        marked, writer.generate(asked, None, length=length, seed=seed + 1, as_sample=True)
    )
