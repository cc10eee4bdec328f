"""A model's own tokenizer, applied as engines apply it: with no special tokens added."""

import re
from array import array
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer, decoders

from wmtrace.core.arrays import Ints
from wmtrace.core.errors import UntestableError
from wmtrace.tokens.accelerator import Accelerator, load_accelerator
from wmtrace.tokens.chunks import TextTokenizer
from wmtrace.tokens.model_files import find_model_file
from wmtrace.tokens.vocab_merges import load_vocab_merges

_LEAD_IN_CHARACTERS = 64
# Loading the accelerator takes 0.2 s, which a command that reads a few pages would not win back.
_CALLS_BEFORE_ACCELERATING = 32
_CHARACTERS_BEFORE_ACCELERATING = 2**18

# A byte-level vocabulary writes printable bytes as themselves, and the others from U+0100 on.
_UNPRINTABLE = [*range(33), *range(127, 161), 173]
_BYTE_OF_SYMBOL = dict(enumerate(_UNPRINTABLE, 256))
_BYTE_PIECE = re.compile("<0x([0-9A-F]{2})>")


class SubwordTokenizer(TextTokenizer):
    def __init__(self, tokenizer: Tokenizer, path: Path | None = None) -> None:
        """`path` is the tokenizer.json that `tokenizer` came from, if there is one."""
        # A tokenizer.json may ask for either, which would silently change what is tested.
        tokenizer.no_truncation()
        tokenizer.no_padding()
        self._tokenizer = tokenizer
        self._is_byte_level = isinstance(tokenizer.decoder, decoders.ByteLevel)
        self._path = path
        self._calls = 0
        self._characters = 0

    def __len__(self) -> int:
        return self._tokenizer.get_vocab_size(with_added_tokens=True)

    def token_bytes(self, token: int) -> bytes:
        """What a token spells in running text, with its leading space. An unknown id is empty."""
        piece = self._tokenizer.id_to_token(token) or ""
        if self._is_byte_level:
            try:
                return piece.translate(_BYTE_OF_SYMBOL).encode("latin-1")
            except UnicodeEncodeError:  # An added token, which is spelled as it is.
                return piece.encode()
        if byte := _BYTE_PIECE.fullmatch(piece):
            return bytes.fromhex(byte[1])
        if isinstance(self._tokenizer.decoder, decoders.WordPiece):
            return (piece[2:] if piece.startswith("##") else f" {piece}").encode()
        return piece.replace("\u2581", " ").encode()

    def chunk_ids(self, text: str, start: int, end: int) -> NDArray[np.uint32]:
        origin, skipped = self._lead_in(text, start)
        return self._ids(text[origin:end])[skipped:]

    def chunk_extents(self, text: str, start: int, end: int, ids: Ints) -> Ints:
        if self._is_byte_level:
            lengths = self._byte_lengths(ids)
            data = text[start:end].encode(errors="replace")
            if lengths.sum() == len(data):  # It is not if the tokenizer normalised the text.
                return start + _extents_of_bytes(data, lengths)
        origin, skipped = self._lead_in(text, start)
        encoding = self._tokenizer.encode(_encodable(text[origin:end]), add_special_tokens=False)
        return origin + np.array(encoding.offsets[skipped:], dtype=np.int64)

    def _byte_lengths(self, ids: Ints) -> Ints:
        """A byte-level vocabulary spells each byte as one character."""
        known = self._known_byte_lengths
        for token in set(ids[known[ids] == 0].tolist()):
            known[token] = len(self._tokenizer.id_to_token(token) or "")
        return known[ids]

    @cached_property
    def _known_byte_lengths(self) -> Ints:
        added = self._tokenizer.get_added_tokens_decoder()
        known = np.zeros(max(len(self), max(added, default=0) + 1), dtype=np.int64)
        known[list(added)] = [len(token.content.encode()) for token in added.values()]
        return known

    @cached_property
    def _accelerator(self) -> Accelerator | None:
        """On other kinds of tokenizer, tokie's ids differ now and then in ordinary text."""
        if self._is_byte_level and self._path:
            return load_accelerator(self._path, self._tokenizer)
        return None

    def _lead_in(self, text: str, start: int) -> tuple[int, int]:
        """Where to begin, and how many tokens to skip: some tokenizers mark their input's start."""
        origin = max(0, start - _LEAD_IN_CHARACTERS)
        return origin, len(self._ids(text[origin:start])) if start else 0

    def _ids(self, text: str) -> NDArray[np.uint32]:
        text = _encodable(text)
        self._calls += 1
        self._characters += len(text)
        is_busy = (
            self._calls > _CALLS_BEFORE_ACCELERATING
            or self._characters > _CHARACTERS_BEFORE_ACCELERATING
        )
        ids = self._accelerator.ids(text) if is_busy and self._accelerator else None
        if ids is None:
            encoding = self._tokenizer.encode_batch_fast([text], add_special_tokens=False)[0]
            return np.frombuffer(array("I", encoding.ids), np.uint32)
        return ids


def _extents_of_bytes(data: bytes, lengths: Ints) -> Ints:
    """A token that holds part of a character extends over all of it."""
    ends = lengths.cumsum()
    if data.isascii():
        return np.column_stack((ends - lengths, ends))
    opens_character = np.frombuffer(data, np.uint8) >> 6 != 0b10
    characters_so_far = opens_character.cumsum()
    return np.column_stack((characters_so_far[ends - lengths] - 1, characters_so_far[ends - 1]))


def _encodable(text: str) -> str:
    """Lone surrogates become question marks."""
    return text if text.isascii() else text.encode(errors="replace").decode()


@lru_cache(maxsize=8)
def load_tokenizer(source: str) -> SubwordTokenizer:
    path = find_model_file(source, "tokenizer.json")
    if path is None and (tokenizer := load_vocab_merges(source)):
        return SubwordTokenizer(tokenizer)
    if path is None:
        raise UntestableError(
            f"the tokenizer {source} could not be found or downloaded. Check its name, the "
            "network and HF_TOKEN, or set tokenizer to the path of a tokenizer.json."
        )
    try:
        tokenizer = Tokenizer.from_file(str(path))
    except Exception:  # The library raises nothing narrower.
        raise UntestableError(
            f"{path} is not a readable tokenizer.json. Save one with the tokenizer's "
            "save_pretrained method."
        ) from None
    return SubwordTokenizer(tokenizer, path)
