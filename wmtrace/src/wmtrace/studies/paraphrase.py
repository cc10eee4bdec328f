"""Real paraphrase, sentence by sentence, by a local model."""

import re
from collections.abc import Sequence

from wmtrace.marking.llm.models import LanguageModel
from wmtrace.studies.edits import Edit, chosen

_INSTRUCTION = "Rewrite this sentence using different words, keeping its meaning:\n{}"


def paraphrasing(model: str, texts: Sequence[str], seed: int) -> Edit:
    """An edit for these texts, whose budget is the share of sentences rewritten."""
    # Similar lengths share a batch, so that short sentences do not wait for long ones.
    sentences = sorted(
        {each for text in texts for each in _sentences(text)}, key=lambda s: (len(s), s)
    )
    asked = [_INSTRUCTION.format(" ".join(sentence.split())) for sentence in sentences]
    answers = LanguageModel(model).generate(asked, None, length=80, seed=seed, temperature=1.0)
    # Chat models go on to explain themselves after the first line.
    first_lines = (answer.strip().partition("\n")[0] for answer in answers)
    rewritten = dict(zip(sentences, first_lines, strict=True))

    def edit(text: str, budget: float, filler: Sequence[str], seed: int) -> str:
        parts = _sentences(text)
        picked = chosen(len(parts), budget, seed)
        return "".join(
            f" {rewritten[part]}" if i in picked else part for i, part in enumerate(parts)
        )

    return edit


def _sentences(text: str) -> list[str]:
    return [part for part in re.split(r"(?<=[.!?])(?=\s+\S)", text) if part.strip()]
