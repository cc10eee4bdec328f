"""The codecs of hidden data. A new one is a module with a `read`, and a line in `_DECODERS`."""

from dataclasses import replace

from wmtrace.characters.codecs import (
    binary,
    blind_watermark,
    c2pa,
    steganographr,
    stegcloak,
    tags,
    variation_selectors,
    vercel_stega,
    zero_width,
    zero_width_lib,
    zwsp_steg,
)
from wmtrace.characters.codecs.base import ODD_CHARACTER_PENALTY, Decoded, Secrets, oddness
from wmtrace.characters.structure import is_structured

LONGEST_DECODED_RUN = 2**19
MOST_DECODED_RUNS = 5000
MOST_DECODED_CHARACTERS = 2**21
_MOST_PARTS = 16

# These begin with a signature, so they are cheap and sure, and always tried.
_SIGNED = (zero_width.read, c2pa.read)
_DECODERS = (
    tags.read,
    variation_selectors.read,
    vercel_stega.read,
    steganographr.read,
    stegcloak.read,
    zwsp_steg.read,
    zero_width_lib.read,
    blind_watermark.read,
    binary.read,
)


class RunDecoder:
    """Reads the runs of one text. Past the limits above, runs are judged by structure alone."""

    def __init__(self, secrets: Secrets) -> None:
        self.secrets = secrets
        self._known: dict[str, list[Decoded]] = {}
        self._characters = 0

    @property
    def exhausted(self) -> bool:
        return len(self._known) >= MOST_DECODED_RUNS or self._characters > MOST_DECODED_CHARACTERS

    def read(self, run: str) -> list[Decoded]:
        if (decodings := self._known.get(run)) is not None:
            return decodings
        guess = not self.exhausted and len(run) <= LONGEST_DECODED_RUN
        decodings = self._parts(run, guess)
        if guess:
            self._known[run] = decodings
            self._characters += len(run)
        return decodings

    def _parts(self, run: str, guess: bool) -> list[Decoded]:
        """The best decoding, then the best of what lies on either side of it."""
        decodings: list[Decoded] = []
        pending = [(0, len(run))]
        while pending:
            start, end = pending.pop()
            part = run[start:end]
            if len(decodings) < _MOST_PARTS and (best := self._best(part, guess)):
                best = replace(best, start=start + best.start, end=start + best.end)
                decodings.append(best)
                pending += [(start, best.start), (best.end, end)]
            elif decodings and is_structured(part):
                decodings.append(Decoded.unknown(start, end))
        return decodings

    def _best(self, run: str, guess: bool) -> Decoded | None:
        if len(run) < 2:
            return None
        for read in _SIGNED:
            if decoded := next(read(run, self.secrets), None):
                return decoded
        if not guess:
            return None
        if set(run) <= set(zero_width.SYMBOLS) and len(set(run)) > 2:
            return next(zero_width.read_damaged(run, self.secrets), None)
        return min(
            (r for read in _DECODERS for r in read(run, self.secrets)), key=_cost, default=None
        )


def _cost(decoded: Decoded) -> float:
    """In symbols: a decoding gains one for each that it explains."""
    odd_characters = oddness(decoded.payload or "")
    return decoded.penalty + ODD_CHARACTER_PENALTY * odd_characters - (decoded.end - decoded.start)
