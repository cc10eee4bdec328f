"""Gathering all that a report on one input shows, so that presenters have nothing to work out."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from wmtrace.analysis import analyze_document, for_display
from wmtrace.core.evidence import DEFAULT_ALPHA, EvidenceBundle
from wmtrace.detectors.token_scores import TokenScores, best_key_scores
from wmtrace.keyring import Keyring, demo_keyring

if TYPE_CHECKING:
    from wmtrace.inputs.documents import Document


class Analysed(NamedTuple):
    source: str
    document: "Document"
    """With its secrets masked."""
    bundles: Sequence[EvidenceBundle]
    alpha: float
    dialects: Mapping[str, str]
    """The dialect of every key that was used, by its id."""
    token_scores: TokenScores | None


def analyze_for_report(
    source: str,
    document: "Document",
    *,
    keyring: Keyring | None,
    alpha: float = DEFAULT_ALPHA,
    password: str | None = None,
    prompt: str | None = None,
    shaded_characters: int = 0,
) -> Analysed:
    """Token scores help a forger, so they are kept only for the first `shaded_characters`."""
    bundles = analyze_document(
        document, keyring=keyring, alpha=alpha, password=password, prompt=prompt
    )
    shaded = document.text[:shaded_characters]
    return Analysed(
        source=source,
        document=for_display(document, keyring),
        bundles=bundles,
        alpha=alpha,
        dialects={key_id: key.dialect for key_id, key in (keyring or demo_keyring()).items()},
        token_scores=best_key_scores(shaded, bundles, keyring, prompt) if shaded else None,
    )
