"""What a whole corpus shows, once chance has had a try at every document."""

from array import array
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from wmtrace.core.evidence import Decision

Record = Mapping[str, Any]

_MOST_ERRORS_SHOWN = 3


def strongest_test(record: Record) -> Record | None:
    """The statistical bundle with the smallest p-value, preferring those that did not abstain."""
    tests = (bundle for bundle in record["bundles"] if "adjusted_p_value" in bundle["result"])
    return min(tests, key=_rank, default=None)


def summarize(records: Iterable[Record], alpha: float, fdr: float) -> dict[str, Any]:
    counts: Counter[str] = Counter()
    by_key: Counter[str] = Counter()
    small_p_values = array("d")  # Only these can be discoveries, so only these are kept.
    first_errors: list[str] = []
    for record in records:
        counts["documents"] += 1
        if "error" in record:
            counts["errors"] += 1
            if len(first_errors) < _MOST_ERRORS_SHOWN:
                first_errors.append(f"{record['source']}: {record['error']}")
        for bundle in record["bundles"]:
            if bundle["verdict"]["decision"] == Decision.EVIDENCE:
                if bundle["namespace"] == "unicode":
                    counts["hidden_payloads"] += 1
                else:
                    by_key[bundle["detector"]["key_id"]] += 1
        test = strongest_test(record)
        if test and test["verdict"]["decision"] != Decision.ABSTAIN:
            counts["tested"] += 1
            counts["hits"] += test["verdict"]["decision"] == Decision.EVIDENCE
            if test["result"]["adjusted_p_value"] <= fdr:
                small_p_values.append(test["result"]["adjusted_p_value"])
    discoveries = benjamini_hochberg(small_p_values, counts["tested"], fdr)
    return {
        **{
            name: counts[name]
            for name in ("documents", "errors", "tested", "hits", "hidden_payloads")
        },
        "hits_by_key": dict(by_key),
        "alpha": alpha,
        "expected_by_chance": alpha * counts["tested"],
        "fdr": {
            "level": fdr,
            "discoveries": discoveries,
            "threshold": fdr * max(1, discoveries) / max(1, counts["tested"]),
        },
        "first_errors": first_errors,
    }


def benjamini_hochberg(p_values: Iterable[float], tests: int, level: float) -> int:
    """How many of the smallest p-values are discoveries. Those above `level` may be left out."""
    ordered = np.sort(np.fromiter(p_values, np.float64))
    passing = np.flatnonzero(ordered <= level * np.arange(1, len(ordered) + 1) / max(1, tests))
    return int(passing[-1]) + 1 if len(passing) else 0


def _rank(bundle: Record) -> tuple[bool, float, float]:
    result = bundle["result"]
    abstained = bundle["verdict"]["decision"] == Decision.ABSTAIN
    return abstained, result["adjusted_p_value"], result["log10_p_value"]
