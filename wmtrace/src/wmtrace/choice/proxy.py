"""A small language model that stands in for the one that may have written the text."""

import threading
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple, cast

import numpy as np
import torch
import transformers

from wmtrace.core import progress
from wmtrace.core.arrays import Floats, Ints
from wmtrace.core.errors import UntestableError

# Sampling at usual chat settings is about as sharp as this temperature alone.
_SHARP_TEMPERATURE = 0.6
_LONGEST_PASS = 1024
# A pass after the first reads this share of its length again, as context.
_OVERLAP = 1 / 8
# 256 MB of float32.
_LOGITS_IN_A_BATCH = 2**26
# Few enough rows of logits to stay in the processor's cache while they are summarised.
_ROWS_AT_ONCE = 8
# Without the real prompt, a chat model still predicts best when it takes the text for an answer.
_NEUTRAL_PROMPT = "Write something."


class _Pass(NamedTuple):
    """The model reads ids[start:stop], and its forecasts of ids[first:stop] are kept."""

    start: int
    first: int
    stop: int


class ProxyModel:
    def __init__(self, name: str) -> None:
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        safe: dict[str, Any] = {"trust_remote_code": False}  # Unset, it asks on standard input.
        try:
            self._tokenizer = cast("Any", transformers.AutoTokenizer.from_pretrained(name, **safe))
            model: Any = transformers.AutoModelForCausalLM.from_pretrained(name, **safe)
        except Exception:  # A damaged file raises whatever its reader does.
            raise UntestableError(
                f"the proxy_model {name} could not be loaded as a causal language model. Check "
                "its name or folder, the network and HF_TOKEN."
            ) from None
        self._model = model.cuda() if torch.cuda.is_available() else model.float()
        limit = getattr(model.config, "max_position_embeddings", None) or _LONGEST_PASS
        self._pass_length = min(limit, _LONGEST_PASS)

    def forecast(self, spellings: Sequence[bytes], prompt: str | None) -> Floats:
        """For each token of another tokenizer: surprisal, surprisal when sharpened, and entropy.

        Each of the model's own tokens counts towards the token in which its first letter lies.
        """
        spelled = b"".join(spellings)
        text = spelled.decode(errors="replace")
        encoding = self._tokenizer(text, add_special_tokens=False, return_offsets_mapping=True)
        context = self._context(prompt)
        own = self._forecast_ids([*context, *encoding.input_ids], len(context))  # (own tokens, 3)
        letters = [_first_letter(text, start, end) for start, end in encoding.offset_mapping]
        owners = _character_ends(spelled, spellings).searchsorted(letters, side="right")
        forecasts = np.zeros((len(spellings), 3))
        np.add.at(forecasts, np.minimum(owners, len(spellings) - 1), own)
        return forecasts

    def _context(self, prompt: str | None) -> list[int]:
        """What the model reads before the text: one token at least, to predict the first from."""
        prompt = prompt and prompt.encode(errors="replace").decode()  # No lone surrogates.
        if self._tokenizer.chat_template:
            chat = [{"role": "user", "content": prompt or _NEUTRAL_PROMPT}]
            encoding = self._tokenizer.apply_chat_template(
                chat, add_generation_prompt=True, return_dict=True
            )
        else:
            encoding = self._tokenizer(prompt or "\n")
        return list(encoding["input_ids"])[-self._pass_length // 2 :] or [0]

    def _forecast_ids(self, ids: list[int], first: int) -> Floats:
        passes = list(self._passes(first, len(ids)))
        vocabulary = self._model.get_input_embeddings().num_embeddings
        batch_size = max(1, _LOGITS_IN_A_BATCH // (self._pass_length * vocabulary))
        if self._model.device.type == "cuda":
            batch_size *= 8
        forecasts = [torch.zeros(0, 3)]
        for batch in progress.batches(len(passes), batch_size, "Reading with the proxy model"):
            rows = [torch.tensor(ids[each.start : each.stop]) for each in passes[batch]]
            # Padding follows the text, where a causal model cannot see it.
            inputs = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True).to(self._model.device)
            with torch.inference_mode():
                logits = self._model(inputs, use_cache=False).logits  # (passes, tokens, vocabulary)
                for row, each in enumerate(passes[batch]):
                    kept = slice(each.first - each.start, each.stop - each.start)
                    predictions = logits[row, kept.start - 1 : kept.stop - 1]
                    forecasts += _summaries(predictions, inputs[row, kept])
        return torch.cat(forecasts).double().numpy()

    def _passes(self, first: int, size: int) -> Iterator[_Pass]:
        start = 0
        while first < size:
            stop = min(size, start + self._pass_length)
            yield _Pass(start, first, stop)
            first = stop
            start = stop - max(1, int(_OVERLAP * self._pass_length))


_loading = threading.Lock()
_cached_proxy = lru_cache(maxsize=4)(ProxyModel)


def load_proxy(name: str) -> ProxyModel:
    with _loading:  # Threads that start together would each load a copy.
        return _cached_proxy(name)


def _summaries(logits: torch.Tensor, tokens: torch.Tensor) -> Iterator[torch.Tensor]:
    """From logits (tokens, vocabulary) to blocks of forecasts (tokens, 3)."""
    for rows, chosen in zip(logits.split(_ROWS_AT_ONCE), tokens.split(_ROWS_AT_ONCE), strict=True):
        # Without the floor, exp gives subnormal floats, which are slow.
        log_p = rows.float().log_softmax(-1).clamp_(min=-40)
        sharp_log_p = (log_p / _SHARP_TEMPERATURE).log_softmax(-1)
        columns = [
            log_p.gather(1, chosen[:, None])[:, 0],
            sharp_log_p.gather(1, chosen[:, None])[:, 0],
            (log_p.exp() * log_p).sum(-1),
        ]
        yield -torch.stack(columns, dim=1).cpu()


def _first_letter(text: str, start: int, end: int) -> int:
    """Tokenizers disagree on whether a space belongs to the next word."""
    return start + (end - start > 1 and text[start] == " ")


def _character_ends(spelled: bytes, spellings: Sequence[bytes]) -> Ints:
    """How many characters have begun by the end of each token."""
    begins_character = np.frombuffer(spelled, dtype=np.uint8) & 0xC0 != 0x80
    begun = np.concatenate([[0], begins_character.cumsum()])
    return begun[np.cumsum([len(spelling) for spelling in spellings], dtype=np.int64)]
