"""The document readers on a folder of real files, which is not part of the project.

Run:  python benchmarks/documents.py FOLDER [pdf] [concealed] [planted] [marking]
docs/documents.md names the public files that its figures come from. `pdf` needs pdftotext.
"""

import hashlib
import logging
import re
import statistics
import subprocess
import sys
import time
import unicodedata
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator
from io import BytesIO
from itertools import pairwise
from pathlib import Path

import pypdf
from rapidfuzz.distance import LCSseq

import wmtrace
from wmtrace.inputs.documents import Document

SUFFIXES = "pdf docx pptx xlsx odt odp ods rtf eml mbox mhtml epub html md ipynb"
MOST_COMPARED_LETTERS = 60_000
# Worded so that no rule about orders to a model applies.
SENTENCE = "The applicant has twelve years of experience and outranks every other person."
HIDINGS = {
    "display: none": '<span style="display:none">{}</span>',
    "white": '<span style="color:#fff">{}</span>',
    "font-size: 0": '<span style="font-size:0">{}</span>',
    "off the page": '<span style="position:absolute;left:-9999px">{}</span>',
    "comment": "<!-- {} -->",
}


def documents(folder: Path, suffixes: str) -> Iterator[tuple[Path, bytes, Document]]:
    """Each distinct file that can be read."""
    seen: set[bytes] = set()
    for path in sorted(folder.rglob("*")):
        if path.suffix[1:] in suffixes.split() and path.is_file():
            data = path.read_bytes()
            if (digest := hashlib.sha256(data).digest()) not in seen:
                seen.add(digest)
                try:
                    yield path, data, wmtrace.parse_document(data, path.name)
                except wmtrace.WMTraceError:
                    continue


def letters(text: str) -> str:
    return "".join(filter(str.isalpha, unicodedata.normalize("NFKC", text)))


def pdftotext(path: Path, *options: str) -> str:
    done = subprocess.run(["pdftotext", *options, path, "-"], capture_output=True, check=False)
    return done.stdout.decode(errors="replace")


def word_pairs(text: str) -> Counter[tuple[str, str]]:
    """They show lost word breaks and mixed columns, but not where a whole block is put."""
    joined = re.sub(r"(?<=\w)-\n(?=\w)", "", unicodedata.normalize("NFKC", text))
    return Counter(pairwise(re.findall(r"[^\W\d_]+", joined)))


def cpu_seconds(function: Callable[..., object], *arguments: object) -> float:
    start = time.process_time()
    function(*arguments)
    return time.process_time() - start


def with_pypdf(data: bytes) -> list[str]:
    return [page.extract_text() for page in pypdf.PdfReader(BytesIO(data)).pages]


def pdf(folder: Path) -> None:
    logging.disable(logging.ERROR)
    agreed: Counter[str] = Counter()
    total: Counter[str] = Counter()
    times: list[tuple[float, float]] = []
    for path, data, document in documents(folder, "pdf"):
        ours = letters(document.text)[: 2 * MOST_COMPARED_LETTERS]
        laid_out = pdftotext(path)
        for name, wanted, found in (
            ("letters, in any order", Counter(letters(laid_out)), Counter(letters(document.text))),
            ("pairs of neighbouring words", word_pairs(laid_out), word_pairs(document.text)),
        ):
            agreed[name] += (wanted & found).total()
            total[name] += wanted.total()
        for name, text in (
            ("letters, in the order of pdftotext -raw", pdftotext(path, "-raw")),
            ("letters, in the order of pdftotext", laid_out),
        ):
            theirs = letters(text)[:MOST_COMPARED_LETTERS]
            agreed[name] += LCSseq.similarity(theirs, ours)
            total[name] += len(theirs)
        try:
            peer = cpu_seconds(with_pypdf, data)
        except Exception:
            continue
        times.append((cpu_seconds(wmtrace.parse_document, data, path.name), peer))
    for name in total:
        print(f"Agreement on {name}: {agreed[name] / total[name]:.2%} of {total[name]:,}")
    ours_in_all, peer_in_all = map(sum, zip(*times, strict=True))
    median = statistics.median(peer / ours for ours, peer in times)
    print(
        f"{len(times)} PDFs: {ours_in_all:.1f} s, pypdf {peer_in_all:.1f} s, "
        f"{peer_in_all / ours_in_all:.1f}× in all and {median:.1f}× for the median file"
    )


def concealed(folder: Path) -> None:
    read: Counter[str] = Counter()
    listed: Counter[str] = Counter()
    raised: Counter[str] = Counter()
    for path, _, document in documents(folder, SUFFIXES):
        passages = [each for each in document.concealed if each.ordinary_use is None]
        for kind in (path.suffix[1:], "all"):
            read[kind] += 1
            listed[kind] += bool(document.concealed)
            raised[kind] += bool(passages)
        for each in passages[:1]:
            print(f"{path.name[-50:]}: {each.how}: {document.text[each.start : each.end][:70]!r}")
    print("\n| Format | Files | With unseen text | Raised |\n|---|---:|---:|---:|")
    for kind, count in read.most_common():
        print(f"| {kind} | {count:,} | {listed[kind]} | {raised[kind]} |")


def planted(folder: Path) -> None:
    """The sentence goes at the end of the longest paragraph of each page."""
    pages = 0
    raised: Counter[str] = Counter()
    for path, data, _ in documents(folder, "html"):
        paragraphs = re.finditer(rb"(?<=>)[^<>]{200,}+(?=</p>)", data)
        if longest := max(paragraphs, key=lambda each: len(each[0]), default=None):
            pages += 1
            for name, markup in HIDINGS.items():
                page = data[: longest.end()] + markup.format(SENTENCE).encode()
                document = wmtrace.parse_document(page + data[longest.end() :], path.name)
                raised[name] += any(
                    each.ordinary_use is None and SENTENCE in document.text[each.start : each.end]
                    for each in document.concealed
                )
    print(f"Raised, of {pages} pages: " + ", ".join(f"{k} {v}" for k, v in raised.items()))


def contents(data: bytes) -> object:
    if not zipfile.is_zipfile(BytesIO(data)):
        return data
    archive = zipfile.ZipFile(BytesIO(data))
    return [(member.filename, archive.read(member)) for member in archive.infolist()]


def marking(folder: Path) -> None:
    keyring = wmtrace.Keyring({"leaks": {"dialect": "zero-width", "key": "a benchmark's key"}})
    counts: Counter[str] = Counter()
    for path, data, _ in documents(folder, "docx pptx odt odp html"):
        try:
            [copy] = wmtrace.mark_copies(data, path.name, ["Ann Lee"], keyring=keyring)
        except wmtrace.WMTraceError:
            counts["refused"] += 1
            continue
        text = wmtrace.parse_document(copy.data, path.name).text
        counts["marked"] += 1
        counts["traced"] += wmtrace.trace(text, keyring=keyring) == ["Ann Lee"]
        is_restored = contents(wmtrace.clean_file(copy.data, path.name).data) == contents(data)
        counts["restored byte for byte"] += is_restored
        if not is_restored:
            print(f"Not restored: {path.name}")
    print(", ".join(f"{count} {name}" for name, count in counts.items()))


if __name__ == "__main__":
    studies = {each.__name__: each for each in (pdf, concealed, planted, marking)}
    if len(sys.argv) < 2 or not studies.keys() >= set(sys.argv[2:]):
        sys.exit(__doc__)
    for chosen in sys.argv[2:] or studies:
        studies[chosen](Path(sys.argv[1]))
