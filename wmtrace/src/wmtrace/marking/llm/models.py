"""Running a local language model: seeded, in batches, with progress."""

from collections.abc import Sequence
from typing import Any, cast

import torch
import transformers

from wmtrace.core import progress
from wmtrace.core.errors import InputError
from wmtrace.dialects.base import Key
from wmtrace.marking.llm.processor import WatermarkProcessor, check_sampling

_BATCH = 24
_PROBE = "The naïve test, 12345: is it the same?\n    return tokens"


class LanguageModel:
    def __init__(self, name: str) -> None:
        self.name = name
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        try:
            config = transformers.AutoConfig.from_pretrained(name)
            self.continues_text = not config.is_encoder_decoder
            kinds = transformers.AutoModelForSeq2SeqLM, transformers.AutoModelForCausalLM
            self.model: Any = kinds[self.continues_text].from_pretrained(name)
            self.tokenizer = cast("Any", transformers.AutoTokenizer.from_pretrained(name))
        except (OSError, ValueError):
            raise InputError(
                f"the model {name} could not be loaded as a text generator. Check its name or "
                "folder, the network and HF_TOKEN."
            ) from None
        self.model = self.model.cuda() if torch.cuda.is_available() else self.model.float()
        self.tokenizer.pad_token = self.tokenizer.pad_token or self.tokenizer.eos_token
        self.tokenizer.padding_side = "left" if self.continues_text else "right"

    def generate(
        self,
        prompts: Sequence[str],
        key: Key | None,
        *,
        length: int = 200,
        seed: int = 0,
        temperature: float | None = None,
        top_k: int | None = None,
        top_p: float | None = None,
        as_sample: bool = False,
    ) -> list[str]:
        """What follows each prompt, marked under `key`. A chat model is asked the prompt.

        A sampling setting that is not given is that of the model's generation config.
        A sample is one paragraph of exactly `length` tokens: small models loop on blank lines.
        """
        if length < 1 or not all(prompt.strip() for prompt in prompts):
            raise InputError("the prompt must not be empty, and length must be at least 1.")
        check_sampling(temperature, top_k, top_p)
        asked = {"temperature": temperature and float(temperature), "top_k": top_k, "top_p": top_p}
        sampling = {name: value for name, value in asked.items() if value is not None}
        processors: list[WatermarkProcessor] = []
        if key is not None:
            self._check_tokenizer(key)
            processors.append(WatermarkProcessor(key))
        texts: list[str] = []
        with torch.random.fork_rng():
            torch.manual_seed(seed)
            for start in range(0, len(prompts), _BATCH):
                inputs = self._encode(prompts[start : start + _BATCH], length)
                skipped = inputs.input_ids.shape[1] if self.continues_text else 0

                def tick(
                    ids: torch.Tensor, scores: Any, start: int = start, skipped: int = skipped
                ) -> Any:
                    done = start * length + len(ids) * (ids.shape[1] - skipped)
                    progress.report("Generating", done, len(prompts) * length)
                    return scores

                output = self.model.generate(
                    **inputs,
                    logits_processor=transformers.LogitsProcessorList([tick, *processors]),
                    max_new_tokens=length,
                    min_new_tokens=length if as_sample else 0,
                    suppress_tokens=self._line_ends() if as_sample else None,
                    pad_token_id=self.tokenizer.pad_token_id,
                    do_sample=True,
                    **sampling,
                )
                texts += self.tokenizer.batch_decode(
                    output[:, skipped:],
                    skip_special_tokens=True,
                    clean_up_tokenization_spaces=False,
                )
        return texts

    def _encode(self, prompts: Sequence[str], length: int) -> Any:
        options = {"return_tensors": "pt", "padding": True}
        if self.tokenizer.chat_template:
            chats = [[{"role": "user", "content": prompt}] for prompt in prompts]
            inputs = self.tokenizer.apply_chat_template(
                chats, add_generation_prompt=True, return_dict=True, **options
            )
        else:
            inputs = self.tokenizer(list(prompts), **options)
        limit = getattr(self.model.config, "max_position_embeddings", None)
        if self.continues_text and limit and inputs.input_ids.shape[1] + length > limit:
            raise InputError(
                f"{self.name} holds {limit} tokens, fewer than the prompt's "
                f"{inputs.input_ids.shape[1]} and {length} more. Shorten one or the other."
            )
        return inputs.to(self.model.device)

    def _line_ends(self) -> list[int]:
        encoded = self.tokenizer(["\n", "\n\n"], add_special_tokens=False).input_ids
        return [ids[-1] for ids in encoded if ids]

    def _check_tokenizer(self, key: Key) -> None:
        ours = self.tokenizer(_PROBE, add_special_tokens=False).input_ids
        if key.reads_token_ids and key.text_tokenizer().encode(_PROBE).tolist() != ours:
            raise InputError(
                f"the key's tokenizer is not that of {self.name}, so the mark could never be "
                "detected. Set the key's tokenizer to this model."
            )
