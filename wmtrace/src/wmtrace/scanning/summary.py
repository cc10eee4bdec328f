"""What a whole corpus shows, beside what chance alone would give."""

from array import array
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypedDict

import numpy as np

from wmtrace.core.evidence import Decision, Namespace, is_weak_miss
from wmtrace.scanning.near_copies import NearCopies, find_near_copies

Record = Mapping[str, Any]
"""One document's JSON line, parsed."""

_MOST_ERRORS_SHOWN = 3


class FalseDiscoveryControl(TypedDict):
    level: float
    discoveries: int
    threshold: float
    """Documents whose adjusted p-value is at most this are the discoveries."""


class ScanSummary(TypedDict):
    """What `scan` returns, and `wmtrace scan --json` prints."""

    documents: int
    """Files and rows, whether or not they could be read."""
    errors: int
    """Documents that were not read."""
    skipped: int
    """Those of the errors that hold no text, such as a folder's pictures and keyrings."""
    partly_read: int | None
    """Documents with an unread part, such as a scanned page. An earlier release's scan has None."""
    tested: int
    """Documents long enough for some key's test."""
    hits: int
    """Documents that match some key."""
    weak_misses: int | None
    """Tested documents with no match, where a typical mark would be missed more often than found.
    A scan that an earlier release finished has None."""
    hidden_payloads: int
    """Documents with a payload in hidden characters."""
    concealed: int | None
    """Documents with text that a reader cannot see. An earlier release's scan has None."""
    hits_by_key: dict[str, int]
    untested_keys: dict[str, str]
    """Why each key that could not be tested could not."""
    alpha: float
    expected_by_chance: float
    """At most this many hits on average, if no document were marked."""
    near_copies: NearCopies | None
    """Among the hits. A scan that an earlier release finished has None."""
    fdr: FalseDiscoveryControl
    first_errors: list[str]


def strongest_test(record: Record) -> Record | None:
    """The statistical bundle with the smallest p-value, preferring those that did not abstain."""
    tests = (bundle for bundle in record["bundles"] if "adjusted_p_value" in bundle["result"])
    return min(tests, key=_rank, default=None)


def summarize(
    records: Iterable[Record],
    read_texts: Callable[[Iterable[int]], Iterable[str]],
    *,
    alpha: float,
    fdr: float,
    untested_keys: dict[str, str],
) -> ScanSummary:
    """`read_texts` gives the texts of the records at some places, which are in order."""
    counts: Counter[str] = Counter()
    by_key: Counter[str] = Counter()
    small_p_values = array("d")  # Only these can be discoveries, so only these are kept.
    first_errors: list[str] = []
    hits = array("q")
    untested_keys = dict(untested_keys)  # A key may also fail on some documents alone.
    for place, record in enumerate(records):
        counts["documents"] += 1
        counts["errors"] += "error" in record
        if record.get("skipped"):
            counts["skipped"] += 1
        elif "error" in record and len(first_errors) < _MOST_ERRORS_SHOWN:
            first_errors.append(f"{record['source']}: {record['error']}")
        for bundle in record["bundles"]:
            counts["partly_read"] += bool(bundle["result"].get("unread"))
            counts["concealed"] += bool(bundle["result"].get("counts", {}).get("concealed"))
            if bundle["verdict"].get("cause") == "key":
                untested_keys.setdefault(bundle["detector"]["key_id"], bundle["verdict"]["reason"])
            if bundle["verdict"]["decision"] == Decision.EVIDENCE:
                if bundle["namespace"] == Namespace.UNICODE:
                    counts["hidden_payloads"] += 1
                else:
                    by_key[bundle["detector"]["key_id"]] += 1
        test = strongest_test(record)
        if test and test["verdict"]["decision"] != Decision.ABSTAIN:
            counts["tested"] += 1
            if test["verdict"]["decision"] == Decision.EVIDENCE:
                hits.append(place)
            else:
                counts["weak_misses"] += any(
                    is_weak_miss(each["verdict"], each["result"]) for each in record["bundles"]
                )
            if test["result"]["adjusted_p_value"] <= fdr:
                small_p_values.append(test["result"]["adjusted_p_value"])
    discoveries = benjamini_hochberg(small_p_values, counts["tested"], fdr)
    threshold = fdr * max(1, discoveries) / max(1, counts["tested"])
    return ScanSummary(
        documents=counts["documents"],
        errors=counts["errors"],
        skipped=counts["skipped"],
        partly_read=counts["partly_read"],
        tested=counts["tested"],
        hits=len(hits),
        weak_misses=counts["weak_misses"],
        hidden_payloads=counts["hidden_payloads"],
        concealed=counts["concealed"],
        hits_by_key=dict(by_key),
        untested_keys=untested_keys,
        alpha=alpha,
        expected_by_chance=alpha * counts["tested"],
        near_copies=find_near_copies(read_texts(hits) if len(hits) > 1 else ()),
        fdr=FalseDiscoveryControl(level=fdr, discoveries=discoveries, threshold=threshold),
        first_errors=first_errors,
    )


def benjamini_hochberg(p_values: Iterable[float], tests: int, level: float) -> int:
    """How many of the smallest p-values are discoveries. Those above `level` may be left out."""
    ordered = np.sort(np.fromiter(p_values, np.float64))
    passing = np.flatnonzero(ordered <= level * np.arange(1, len(ordered) + 1) / max(1, tests))
    return int(passing[-1]) + 1 if len(passing) else 0


def _rank(bundle: Record) -> tuple[bool, float, float]:
    result = bundle["result"]
    abstained = bundle["verdict"]["decision"] == Decision.ABSTAIN
    return abstained, result["adjusted_p_value"], result["log10_p_value"]
