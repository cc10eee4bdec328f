"""WMTrace's own zero-width mark."""

import hmac
import json
import textwrap
from zlib import crc32

import pytest
import regex
from cryptography.hazmat.primitives.ciphers.aead import AESSIV
from hypothesis import given
from hypothesis import strategies as st

from wmtrace import WMTraceError
from wmtrace.characters import clean, embed, inspect

SECRET = bytes(range(32))
DIGITS = "\u2061\u2062\u2063\u2064"
MARK = regex.compile(f"[{DIGITS}]+")
COVERS = {
    "english": "The board approved the budget. ",
    "persian": "\u0628\u0647\u200c\u0647\u0627 \u0646\u0645\u06cc\u200c\u0631\u0648\u0646\u062f ",
    "hindi": "\u0926\u0941\u0938\u0930\u094d\u200d\u092f\u093e \u0915\u094d\u0937\u093f ",
    "khmer": "\u1781\u17d2\u1789\u17bb\u17c6\u200b\u1785\u17bc\u179b\u1785\u17b7\u178f\u17d2\u178f",
    "thai": "\u0e27\u0e31\u0e19\u0e19\u0e35\u0e49\u0e17\u0e33",
    "chinese": "\u845b\U000e0100\u98fe\u533a\u624b\u7d19",
    "emoji": "\U0001f469\U0001f3fd\u200d\U0001f4bb\U0001f1ec\U0001f1e7\u2764\ufe0f",
    "digits": "0123456789\r\n",
}


def payloads(text, **options):
    findings = inspect(text, **options).result["findings"]
    return {each["payload"] for each in findings if each["class"] == "payload"}


def symbols(data):
    """A plain twin of the format in docs/characters.md."""
    data += crc32(data).to_bytes(4)
    return "".join(DIGITS[byte >> shift & 3] for byte in data for shift in (6, 4, 2, 0))


@pytest.mark.parametrize("unit", COVERS.values(), ids=COVERS)
def test_any_excerpt_of_300_recovers_the_payload(unit):
    cover = unit * (900 // len(unit))
    marked = embed(cover, "copy-017", secret=SECRET)
    assert clean(marked) == cover
    assert payloads(cover) == set()
    visible = [at for at, each in enumerate(marked) if each not in DIGITS]
    for first in [*range(0, len(visible) - 300, 7), len(visible) - 300]:
        excerpt = marked[visible[first] : visible[first + 299] + 1]
        assert payloads(excerpt, secrets={"leaks": SECRET}) == {"copy-017"}


@given(st.lists(st.sampled_from([*COVERS.values(), "e\u0301", "\n", "\u06001"]), min_size=3))
def test_no_cluster_is_split_and_no_join_is_broken(units):
    cover = "".join(units) * 5 + " the end"
    parts = MARK.split(embed(cover, "x"))
    assert [c for part in parts for c in regex.findall(r"\X", part)] == regex.findall(r"\X", cover)
    assert regex.fullmatch(r"\p{Joining_Type=Transparent}+", DIGITS)


def test_markdown_and_links_stay_whole():
    marked = embed("# Title\n\n1. See https://example.org/a/b for more words.\n" * 30, "copy-017")
    assert marked.count("# Title\n\n1. See") == 30
    assert marked.count("https://example.org/a/b ") == 30


def test_only_the_right_key_authenticates(prose):
    keyed, unkeyed = embed(prose, "copy-017", secret=SECRET), embed(prose, "copy-017")
    bundle = inspect(keyed, secrets={"other": b"other", "leaks": SECRET})
    assert (bundle.verdict["grade"], bundle.detector["key_id"]) == ("E3", "leaks")
    assert any("copied into other text" in line for line in bundle.scope["does_not_support"])
    assert SECRET.hex() not in json.dumps(bundle.to_dict())
    for text, secrets in ((keyed, {}), (keyed, {"other": b"other"}), (unkeyed, {"leaks": SECRET})):
        bundle = inspect(text, secrets=secrets)
        assert (bundle.found, bundle.verdict["grade"]) == (True, "E2")
        assert "key_id" not in bundle.detector


def frame_of(text):
    mark = MARK.search(text)[0]
    frame = int(mark.translate(str.maketrans(DIGITS, "0123")), 4).to_bytes(len(mark) // 4)
    assert symbols(frame[:-4]) == mark
    return frame[:-4]


def test_a_keyed_mark_follows_the_documented_format():
    key = hmac.digest(SECRET, b"wmtrace zero-width 2", "sha512")
    sealed = AESSIV(key).encrypt(b"\x08copy-017".ljust(16, b"\0"), [b"WM\2\1"])
    assert frame_of(embed("two words", "copy-017", secret=SECRET)) == b"WM\2\1\x20" + sealed


def test_an_altered_mark_is_not_authenticated(data):
    rows = map(json.loads, (data / "zero-width-v1.jsonl").read_text("ascii").splitlines())
    version_1 = next(row["text"] for row in rows if row["grade"] == "E3")
    for text in (version_1, embed("two words", "copy-017", secret=SECRET)):
        frame = frame_of(text)
        for at in range(3, len(frame)):
            altered = frame[:at] + bytes([frame[at] ^ 4]) + frame[at + 1 :]
            forged = inspect(symbols(altered), secrets={"leaks": SECRET})
            assert forged.verdict["grade"] == "E2"
        assert "NOT authenticated" in forged.result["findings"][0]["description"]


def test_only_the_key_reads_a_keyed_payload(prose):
    marked = embed(prose, "Ann Lee", secret=SECRET)
    assert payloads(marked, secrets={"leaks": SECRET}) == {"Ann Lee"}
    assert payloads(marked) == payloads(marked, secrets={"other": b"other"}) == {None}
    assert b"Ann" not in frame_of(marked)


@pytest.mark.parametrize("width", [20, 37, 72])
@pytest.mark.parametrize("prefix", ["", "> ", "> > ", "    ", "AL| "])
@pytest.mark.parametrize("secret", [None, SECRET], ids=["open", "keyed"])
def test_a_mark_split_by_wrapping_and_quoting_is_read(width, prefix, secret, prose):
    marked = embed(" ".join(prose.split()), "copy-017", secret=secret)
    wrapped = "".join(f"{prefix}{line}\r\n" for line in textwrap.wrap(marked, width))
    assert payloads(wrapped, secrets={"leaks": SECRET}) == {"copy-017"}
    assert clean(wrapped) == MARK.sub("", wrapped)
    with pytest.raises(WMTraceError, match="already carries"):
        embed(wrapped, "copy-018")


def test_a_damaged_mark_names_no_other_copy():
    mark = symbols(b"WM\1\0\x08copy-017")
    assert payloads(mark) == {"copy-017"}
    for at in range(len(mark)):
        other = DIGITS[(DIGITS.index(mark[at]) + 1) % 4]
        for damaged in (mark[:at] + other + mark[at + 1 :], mark[:at], mark[at + 1 :]):
            assert payloads(f"a{damaged} b") <= {None}


def test_marks_stored_with_version_1_still_read(data):
    for row in map(json.loads, (data / "zero-width-v1.jsonl").read_text("ascii").splitlines()):
        bundle = inspect(row["text"], secrets={"leaks": SECRET})
        assert bundle.verdict["grade"] == row["grade"]
        assert bundle.result["findings"][0]["payload"] == row["payload"]


def test_what_does_not_fit_is_refused_with_the_capacity():
    cover = "The board approved the budget."
    assert payloads(embed(cover, b"\xff" * 64)) == {"ff" * 64}
    with pytest.raises(WMTraceError, match="capacity is 64 bytes"):
        embed(cover, "\xe9" * 33)
    with pytest.raises(WMTraceError, match="capacity is 0 bytes"):
        embed(" \n", "x")
    with pytest.raises(WMTraceError, match="already carries"):
        embed(embed(cover, "copy 1"), "copy 2")
