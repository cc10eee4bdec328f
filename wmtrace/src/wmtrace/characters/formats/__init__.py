"""The formats of hidden data. A new one is a module with a `read`, and a line in `_DECODERS`."""

from dataclasses import replace

from wmtrace.characters.formats import (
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
from wmtrace.characters.formats.base import Keys, Reading, oddness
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


class Reader:
    """Reads the runs of one text. Past its allowance, runs are judged by structure alone."""

    def __init__(self, keys: Keys) -> None:
        self._keys = keys
        self._known: dict[str, list[Reading]] = {}
        self._characters = 0

    @property
    def exhausted(self) -> bool:
        return len(self._known) >= MOST_DECODED_RUNS or self._characters > MOST_DECODED_CHARACTERS

    def read(self, run: str) -> list[Reading]:
        if (readings := self._known.get(run)) is not None:
            return readings
        guess = not self.exhausted and len(run) <= LONGEST_DECODED_RUN
        readings = self._parts(run, guess)
        if guess:
            self._known[run] = readings
            self._characters += len(run)
        return readings

    def _parts(self, run: str, guess: bool) -> list[Reading]:
        """The best reading, then the best of what lies on either side of it."""
        readings: list[Reading] = []
        pending = [(0, len(run))]
        while pending:
            start, end = pending.pop()
            part = run[start:end]
            if len(readings) < _MOST_PARTS and (best := self._best(part, guess)):
                best = replace(best, start=start + best.start, end=start + best.end)
                readings.append(best)
                pending += [(start, best.start), (best.end, end)]
            elif readings and is_structured(part):
                readings.append(Reading.unknown(start, end))
        return readings

    def _best(self, run: str, guess: bool) -> Reading | None:
        if len(run) < 2:
            return None
        for read in _SIGNED:
            if reading := next(read(run, self._keys), None):
                return reading
        if not guess:
            return None
        if set(run) <= set(zero_width.SYMBOLS) and len(set(run)) > 2:
            return next(zero_width.read_damaged(run, self._keys), None)
        return min(
            (r for read in _DECODERS for r in read(run, self._keys)), key=_cost, default=None
        )


def _cost(reading: Reading) -> float:
    return reading.doubt + 2 * oddness(reading.payload or "") - (reading.end - reading.start)
