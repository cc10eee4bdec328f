"""The inspector's speed beside zerowidth.scan, its scaling, and its false alarms.

Run:  python benchmarks/inspection.py
The multilingual text is the system's gettext catalogues, one document for each.
"""

import gettext
import random
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import zerowidth

from wmtrace.characters import clean, inspect

LOCALES = Path("/usr/share/locale")
LANGUAGES = "ar bn de el es fa fr he hi ja km kn ko ml mr my ne ru si ta te th uk zh_CN".split()  # noqa: SIM905
PEER_BYTES_PER_LANGUAGE = 400_000
PAGE = 3000


def catalogues(language: str) -> list[str]:
    documents = []
    for path in sorted((LOCALES / language).glob("LC_MESSAGES/*.mo")):
        try:
            with path.open("rb") as stream:
                messages = gettext.GNUTranslations(stream)._catalog
        except (OSError, ValueError, IndexError):
            continue
        documents.append("\n".join(text for key, text in messages.items() if key))
    return documents


def peer(text: str) -> object:
    return zerowidth.scan(text, keep_emoji=True, keep_joiners=True)


def seconds(function: Callable[[str], object], texts: Sequence[str], repeats: int) -> float:
    best = float("inf")
    for _ in range(repeats):
        start = time.process_time()
        for text in texts:
            function(text)
        best = min(best, time.process_time() - start)
    return best


def megabytes(texts: Sequence[str]) -> float:
    return sum(len(text.encode()) for text in texts) / 1e6


def sample(documents: list[str]) -> list[str]:
    """Whole documents in a seeded order, as many as the peer can read in the time."""
    chosen: list[str] = []
    for document in random.Random(0).sample(documents, len(documents)):
        if megabytes(chosen) * 1e6 < PEER_BYTES_PER_LANGUAGE:
            chosen.append(document)
    return chosen


def pages(text: str, count: int) -> list[str]:
    return [text[start : start + PAGE] for start in range(0, len(text) - PAGE, len(text) // count)]


def compare(documents: list[str]) -> None:
    multilingual = "\n".join(documents)
    english = "\n".join(catalogues("en_GB"))
    cases = {
        "24 languages, one text": [multilingual],
        "24 languages, a call for each catalogue": documents,
        "24 languages, pages of 3,000 characters": pages(multilingual, 500),
        "English, one text": [english],
        "English, pages of 3,000 characters": pages(english, 200),
        "English in ASCII, one text": [english.encode("ascii", "ignore").decode()],
    }
    print("| Text | MB | WMTrace, MB/s | zerowidth, MB/s | Ratio |\n|---|---:|---:|---:|---:|")
    for name, texts in cases.items():
        size = megabytes(texts)
        ours, theirs = seconds(inspect, texts, 5), seconds(peer, texts, 2)
        rates = f"{size / ours:,.0f} | {size / theirs:.1f}"
        print(f"| {name} | {size:.1f} | {rates} | {theirs / ours:.0f}× |", flush=True)


def scale(documents: list[str]) -> None:
    noise = random.Random(0).choices("\u200b\u200c\u200d\u2060\ufeff", k=100_000)
    units = {
        "24 languages": "\n".join(document[:3000] for document in documents),
        "One invisible character, repeated": "\u200b" * 1000,
        "Random invisible characters": "".join(noise),
        "An invisible character after every letter": "".join(f"e{each}" for each in noise),
    }
    print("\n| Text | 10 MB, s | 100 MB, s |\n|---|---:|---:|")
    for name, unit in units.items():
        copies = (round(size / megabytes([unit])) for size in (10, 100))
        small, large = (seconds(inspect, [unit * count], 1) for count in copies)
        print(f"| {name} | {small:.2f} | {large:.2f} |", flush=True)


def false_alarms(documents: list[str]) -> None:
    bundles = [inspect(document) for document in documents]
    print(
        f"\nOf {len(documents):,} catalogues ({megabytes(documents):.0f} MB), "
        f"{sum(bundle.found for bundle in bundles)} get a verdict, "
        f"{sum(clean(document) != document for document in documents)} are altered by cleaning, "
        f"and {sum(bundle.result['counts']['anomaly'] > 0 for bundle in bundles)} have an anomaly."
    )


if __name__ == "__main__":
    by_language = [catalogues(language) for language in LANGUAGES]
    if not all(by_language):
        sys.exit(f"{LOCALES} lacks some of the 24 languages. Install GTK's translations.")
    sampled = [document for documents in by_language for document in sample(documents)]
    compare(sampled)
    scale(sampled)
    false_alarms([document for documents in by_language for document in documents])
