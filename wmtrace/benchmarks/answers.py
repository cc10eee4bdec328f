"""Answers from small chat models, marked and unmarked, kept in a cache folder between runs.

Every answer has its own random numbers and, unless its settings name one, its own key.
"""

import json
import os
import random
import sys
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from functools import cache
from itertools import count, groupby
from pathlib import Path
from typing import Any

import numpy as np

import prompts
from wmtrace import Keyring
from wmtrace.dialects import key_class

CACHE = Path(os.environ.get("WMTRACE_BENCHMARK_CACHE", Path.home() / ".cache/wmtrace-benchmarks"))
SMALL, LARGE = "HuggingFaceTB/SmolLM2-135M-Instruct", "HuggingFaceTB/SmolLM2-360M-Instruct"
BASE, SEQ2SEQ = "distilbert/distilgpt2", "google/flan-t5-small"
SCHEMES: dict[str, dict[str, Any]] = {
    "gumbel": {"dialect": "vllm-gumbel"},
    "synthid": {"dialect": "transformers-synthid", "device": "cpu"},
    "lefthash": {"dialect": "transformers-kgw", "device": "cpu"},
}
ONE_KEY = 20_270_104
_TOP_K = 50
_BATCH = 48


@dataclass
class Answer:
    group: str
    model: str
    scheme: str | None
    prompt: str
    seed: int
    length: int
    temperature: float = 0.7
    top_p: float = 0.9
    settings: dict[str, Any] = field(default_factory=dict)
    """Key fields that differ from the engine's defaults."""
    token_ids: list[int] = field(default_factory=list)
    probabilities: list[float] = field(default_factory=list)
    """What the sampler gave each token, before the mark."""
    entropies: list[float] = field(default_factory=list)
    """Of the sampler at each token, before the mark."""
    text: str = ""

    def key_table(self, **fields: Any) -> dict[str, Any]:
        scheme = SCHEMES[self.scheme or "gumbel"]
        secret = key_class(scheme["dialect"]).fresh_secret(random.Random(self.seed))
        return {**scheme, **secret, "tokenizer": self.model, **self.settings, **fields}


def _plan() -> Iterator[Answer]:
    def ask(
        group: str, model: str, scheme: str | None, asked: list[str], length: int, **options: Any
    ) -> list[Answer]:
        return [Answer(group, model, scheme, p, next(seeds), length, **options) for p in asked]

    seeds = count()
    hot = {"temperature": 1.0, "top_p": 1.0}
    fitting = prompts.prose(prompts.FITTING_TOPICS, 4)
    yield from ask("fit", SMALL, None, [p for i, p in enumerate(fitting) if i % 5], 160)
    yield from ask("fit", SMALL, None, fitting[::5], 160, **hot)
    yield from ask("fit", SMALL, None, prompts.code(prompts.FITTING_TASKS), 160)

    seeds = count(620)
    held_out = prompts.prose(prompts.HELD_OUT_TOPICS, 2)
    yield from ask("one key", SMALL, "gumbel", held_out[:30], 200, settings={"key": ONE_KEY})

    seeds = count(1000)
    yield from ask("development", LARGE, "gumbel", held_out[:36], 160)
    yield from ask("development", LARGE, "synthid", held_out[:36], 200)
    yield from ask("development", LARGE, "lefthash", held_out[:24], 320)
    few = held_out[::3][:12]
    openings = [f"Today we ask {topic}." for topic in prompts.HELD_OUT_TOPICS]
    for scheme in SCHEMES:
        yield from ask("code", LARGE, scheme, prompts.code(prompts.HELD_OUT_TASKS)[:10], 160)
        yield from ask("languages", LARGE, scheme, list(prompts.OTHER_LANGUAGES), 80)
        yield from ask("temperature 1", LARGE, scheme, few, 120, **hot)
        yield from ask("base model", BASE, scheme, openings[:16], 70, **hot)
        yield from ask("unigram tokenizer", SEQ2SEQ, scheme, held_out[::3], 70, **hot)
    strong = {"settings": {"bias": 4.0}}
    yield from ask("guide", LARGE, "lefthash", few, 120, **strong)
    yield from ask("guide", LARGE, "lefthash", few, 120, **strong, **hot)
    yield from ask("guide", LARGE, "gumbel", few, 260, temperature=0.3)

    seeds = count(2000)
    headline = prompts.prose(prompts.HEADLINE_TOPICS, 2)
    for scheme, length in zip(SCHEMES, (160, 200, 320), strict=True):
        yield from ask("prose", LARGE, scheme, headline, length)


def answers(group: str) -> list[Answer]:
    """Generates those that the cache lacks, at about 70 tokens a second on one core."""
    path = CACHE / "answers.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch()
    kept = {row["seed"]: Answer(**row) for row in map(json.loads, path.read_text().splitlines())}
    wanted = [answer for answer in _plan() if answer.group == group]
    missing = [answer for answer in wanted if answer.seed not in kept]
    for _, same_model in groupby(missing, key=lambda answer: (answer.model, answer.length)):
        pending = list(same_model)
        for start in range(0, len(pending), _BATCH):
            print(f"Generating {group}: {len(pending) - start} answers to go", file=sys.stderr)
            generate(batch := pending[start : start + _BATCH])
            with path.open("a") as stream:
                stream.writelines(f"{json.dumps(asdict(answer))}\n" for answer in batch)
    return [kept.get(answer.seed, answer) for answer in wanted]


@cache
def _load(name: str) -> tuple[Any, Any]:
    import torch
    import transformers

    tokenizer = transformers.AutoTokenizer.from_pretrained(name, padding_side="left")
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    is_seq2seq = transformers.AutoConfig.from_pretrained(name).is_encoder_decoder
    kind = transformers.AutoModelForSeq2SeqLM if is_seq2seq else transformers.AutoModelForCausalLM
    return tokenizer, kind.from_pretrained(name, dtype=torch.float32)


def generate(batch: Sequence[Answer]) -> None:
    """Fill in answers of one model and length."""
    import torch

    tokenizer, model = _load(batch[0].model)
    options = {"return_tensors": "pt", "padding": True}
    if tokenizer.chat_template:
        chats = [[{"role": "user", "content": answer.prompt}] for answer in batch]
        inputs = tokenizer.apply_chat_template(
            chats, add_generation_prompt=True, return_dict=True, **options
        )
    else:
        inputs = tokenizer([answer.prompt for answer in batch], **options)
    samplers = [_Sampler(answer, tokenizer.eos_token_id) for answer in batch]

    def choose(histories: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
        forced = torch.full_like(logits, -torch.inf)
        for row, sampler in enumerate(samplers):
            forced[row, sampler.choose(histories[row].numpy(), logits[row].numpy())] = 0
        return forced

    model.generate(
        **inputs,
        logits_processor=[choose],
        max_new_tokens=batch[0].length,
        do_sample=False,
        pad_token_id=tokenizer.pad_token_id,
        **({} if model.config.is_encoder_decoder else {"cache": _cache(batch[0].length)}),
    )
    for answer in batch:
        answer.text = tokenizer.decode(answer.token_ids, clean_up_tokenization_spaces=False)


def _cache(room: int) -> Any:
    """transformers' own copies itself at each step, which on a CPU costs as much as the model."""
    from transformers import Cache, DynamicLayer

    class Layer(DynamicLayer):
        def update(self, keys: Any, values: Any, *_: Any, **__: Any) -> tuple[Any, Any]:
            start = self.get_seq_length()
            stop = start + keys.shape[2]
            if not self.is_initialized:
                self.lazy_initialization(keys, values)
                self._stored = keys.new_empty(2, *keys.shape[:2], stop + room, keys.shape[3])
            self._stored[0, :, :, start:stop], self._stored[1, :, :, start:stop] = keys, values
            self.keys, self.values = self._stored[:, :, :, :stop]
            return self.keys, self.values

    return Cache(layer_class_to_replicate=Layer)


class _Sampler:
    """Temperature, top-k and top-p, and then the mark, in the engines' order."""

    def __init__(self, answer: Answer, end_token: int) -> None:
        self._answer, self._end_token = answer, end_token
        self._key = Keyring({"key": answer.key_table()})["key"] if answer.scheme else None
        self._random = np.random.default_rng(answer.seed)
        self._has_ended = False

    def choose(self, history: np.ndarray, logits: np.ndarray) -> int:
        if self._has_ended:
            return self._end_token
        answer = self._answer
        candidates = logits.argpartition(-_TOP_K)[-_TOP_K:]
        candidates = candidates[(-logits[candidates]).argsort()]
        unmarked = _softmax(logits[candidates] / answer.temperature)
        is_kept = unmarked.cumsum() - unmarked < answer.top_p
        candidates, unmarked = candidates[is_kept], unmarked[is_kept] / unmarked[is_kept].sum()
        marked = np.full(len(logits), -np.inf, dtype=np.float32)
        marked[candidates] = np.log(unmarked)
        if self._key:
            self._key.mark(history, marked)
        place = self._random.choice(len(candidates), p=_softmax(marked[candidates]))
        self._has_ended = candidates[place] == self._end_token
        if not self._has_ended:
            answer.token_ids.append(int(candidates[place]))
            answer.probabilities.append(round(float(unmarked[place]), 5))
            answer.entropies.append(round(float(-unmarked @ np.log(unmarked)), 5))
        return int(candidates[place])


def _softmax(logits: np.ndarray) -> np.ndarray:
    weights = np.exp(logits.astype(np.float64) - logits.max())
    return weights / weights.sum()


def forecasts(answer: Answer, proxy: str, *, prompted: bool, length: int | None = None) -> Any:
    """What `proxy` makes of the answer's first tokens."""
    from wmtrace.choice.classes import proxy_forecasts

    tokens = np.array(answer.token_ids[:length], dtype=np.int64)
    name = f"{answer.seed} {len(tokens)} {proxy.rpartition('/')[2]} {prompted}.npy"
    path = CACHE / "forecasts" / name
    if not path.exists():
        print(f"Reading answer {answer.seed} with {proxy}", end="\r", file=sys.stderr)
        path.parent.mkdir(exist_ok=True)
        prompt = answer.prompt if prompted else None
        np.save(path, proxy_forecasts(tokens.tobytes(), answer.model, proxy, prompt))
    return np.load(path)
