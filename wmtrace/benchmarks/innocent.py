"""False alarms of the inspector on files that nobody marked, such as installed packages.

Run:  python benchmarks/innocent.py FOLDER...
Each file with a verdict is printed, to be looked at.
"""

import hashlib
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import wmtrace
from wmtrace.inputs.documents.registry import is_media
from wmtrace.inputs.folders import walk

LARGEST_BYTES = 2**20


def distinct_files(folders: list[str]) -> Iterator[tuple[str, bytes]]:
    """Without binary files, which would take most of the time only to be refused."""
    seen: set[bytes] = set()
    for source in walk(folders):
        path = Path(source.name)
        if source.problem or is_media(source.name) or path.stat().st_size > LARGEST_BYTES:
            continue
        data = path.read_bytes()
        if b"\0" not in data and (digest := hashlib.sha256(data).digest()) not in seen:
            seen.add(digest)
            yield source.name, data


def main(folders: list[str]) -> None:
    counts: Counter[str] = Counter()
    for name, data in distinct_files(folders):
        try:
            document = wmtrace.parse_document(data, name)
        except wmtrace.WMTraceError:
            continue
        bundle = wmtrace.inspect_document(document)
        counts["files"] += 1
        counts["bytes"] += len(data)
        counts["with an anomaly"] += bundle.result["counts"]["anomaly"] > 0
        counts["with concealed text"] += bundle.result["counts"]["concealed"] > 0
        counts["with a verdict"] += bundle.found
        counts["altered by cleaning"] += wmtrace.clean(document.text) != document.text
        findings = bundle.result["findings"]
        for each in [each for each in findings if each["class"] in ("payload", "concealed")][:1]:
            print(f"{name}: {each['place']}: {each['kind']}: {each['payload']!r:.70}", flush=True)
    print(", ".join(f"{count:,} {name}" for name, count in counts.items()))


if __name__ == "__main__":
    main(sys.argv[1:] or sys.exit(__doc__))
