"""tokie as a faster source of the ids that `tokenizers` gives, where it is known to agree.

tokenizers 1.0 is as fast, but transformers does not accept it. fastokens was a quarter as fast,
and kitoken and gigatoken gave other ids or could not load some common tokenizers.
"""

import re
import unicodedata
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

# tokie recognises a model's splitting rule from its look, and can guess wrong. This text tells
# the rules in use apart.
_PROBE = (
    "It's IT'S we'LL they'Re 1234567 3.14159, CamelCaseWord snake_case (inner) .dot --flag\n\n"
    "    def f(x):\r\n\t\treturn x/2;  \n   \n/path/to?!\n\nna\u00efve e\u0301 \u201cq\u201d "
    "\u0939\u093f\u0928\u094d\u0926\u0940 \u0e20\u0e32\u0e29\u0e32\u0e44\u0e17\u0e22\u0e17\u0e35"
    "\u0e48 \u4e2d\u6587abc\u3002\u304b\u306a \u041c\u0438\u0440 \U0001f600 x\u00b2 \u0663\u0664 "
)
_ORDINARY_ASCII = bytes([9, 10, 13, *range(32, 127)])
_ODD_SPACE_AFTER_SPACE = re.compile(r"\s[^\S\0-\x7f]")
# Controls, letter numbers such as Roman numerals, unassigned characters, and line separators.
_DISPUTED_CATEGORIES = ("Cc", "Nl", "Cn", "Zl", "Zp")
_ENCLOSED_LETTER = re.compile("[\u24b6-\u24e9\U0001f130-\U0001f189]")


class Accelerator:
    def __init__(self, path: Path) -> None:
        import tokie

        self._tokenizer = tokie.Tokenizer.from_json(str(path))
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()

    def ids(self, text: str) -> NDArray[np.uint32] | None:
        """None for a text on which the two libraries may differ."""
        unusual = set(text.encode().translate(None, _ORDINARY_ASCII).decode())
        if "\t'" in text or any(map(_is_disputed, unusual)):
            return None
        if any(map(str.isspace, unusual)) and _ODD_SPACE_AFTER_SPACE.search(text):
            return None
        # pyrefly: ignore[missing-attribute]  # It is documented, but not in tokie's stubs.
        return self._tokenizer.encode_batch_flat([text], add_special_tokens=False)[0]


def load_accelerator(path: Path, reference: Tokenizer) -> Accelerator | None:
    """None unless it tokenises a probe, and the special tokens, exactly as `reference` does."""
    import tokie

    try:
        accelerator = Accelerator(path)
    except tokie.TokieError:
        return None
    added = (token.content for token in reference.get_added_tokens_decoder().values())
    probes = [_PROBE, *(f"a {token} b{token}\n" for token in added)]
    expected = reference.encode_batch_fast(probes, add_special_tokens=False)
    agrees = all(
        (ids := accelerator.ids(probe)) is None or ids.tolist() == encoding.ids
        for probe, encoding in zip(probes, expected, strict=True)
    )
    return accelerator if agrees else None


@lru_cache(maxsize=2**16)
def _is_disputed(character: str) -> bool:
    category = unicodedata.category(character)
    return category in _DISPUTED_CATEGORIES or bool(_ENCLOSED_LETTER.match(character))
