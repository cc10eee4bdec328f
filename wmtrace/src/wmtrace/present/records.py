"""The JSON line that stands for one input."""

import json
from collections.abc import Sequence
from typing import Any

from wmtrace.core.evidence import EvidenceBundle

SCHEMA_VERSION = 1


def record(source: str, bundles: Sequence[EvidenceBundle]) -> dict[str, Any]:
    return {
        "schema_version": SCHEMA_VERSION,
        "source": source,
        "bundles": [bundle.to_dict() for bundle in bundles],
    }


def error_record(source: str, message: str) -> dict[str, Any]:
    return record(source, []) | {"error": message}


def json_line(value: dict[str, Any]) -> str:
    """ASCII only, so that users' text cannot act on a terminal or break the line."""
    return json.dumps(value, allow_nan=False)
