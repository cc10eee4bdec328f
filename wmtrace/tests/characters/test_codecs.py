"""Every format, from its real embedder or from that embedder's stored output."""

import json
import random
import shutil
import subprocess

import c2pa_text
import emojito
import pytest
import steganographr
import zero_width_lib
import zwsp_steg
from c2pa_text import html, structured
from glyphsmythe import zerowidth
from hypothesis import given, settings
from hypothesis import strategies as st
from text_blind_watermark import TextBlindWatermark, TextBlindWatermarkDeprecated

import wmtrace
from wmtrace.core.edits import Edited

ENGLISH = "The night train leaves from platform two, and the buffet car opens at ten."
COVERS = {
    "english": ENGLISH,
    "persian": "\u0628\u0647\u200c\u0647\u0627 \u0646\u0645\u06cc\u200c\u0631\u0648\u0646\u062f",
    "khmer": "\u1781\u17d2\u1789\u17bb\u17c6\u200b\u1785\u17bc\u179b\u200b\u17a2\u17b6\u1793\u200b",
    "emoji": "Hello \U0001f469\U0001f3fd\u200d\U0001f4bb and \u2764\ufe0f\u200d\U0001f525",
}
PAYLOADS = [
    "copy 12",
    "Zo\xeb: \u6771\u4eac",
    "\u0441\u0435\u043a\u0440\u0435\u0442",
    "a\x1b[2J[bold]z",
]
EMBEDDERS = {
    "zwsp-steg five": lambda cover, text: cover + zwsp_steg.encode(text),
    "zwsp-steg three": lambda cover, text: cover + zwsp_steg.encode(text, zwsp_steg.MODE_ZWSP),
    "steganographr": steganographr.encode,
    "zero-width-lib": zero_width_lib.encode,
    "variation-selectors": emojito.encode,
    "zero-width-binary": lambda cover, text: zerowidth.wrap(text, cover),
    "c2pa": lambda cover, text: c2pa_text.embed_manifest(cover, text.encode()),
}
needs_snow = pytest.mark.skipif(not shutil.which("stegsnow"), reason="stegsnow is not installed")


def snow(cover, payload, *options):
    command = ["stegsnow", "-Q", *options, "-m", payload]
    return subprocess.run(command, input=cover, capture_output=True, text=True, check=True).stdout


def test_vectors(row, found):
    text, marked = row["text"], row["expect"] == "marked"
    assert wmtrace.inspect(text).found == marked
    assert {payload for _, payload in found(text)} == ({row["payload"]} if marked else set())
    assert (wmtrace.clean(text) != text) == marked
    assert not wmtrace.inspect(wmtrace.clean(text)).found
    assert marked or not found(text, "anomaly")


def test_stored_output_of_javascript_tools(sample, found):
    text, kind = sample["text"], sample["tool"].split()[0]
    assert found(text, password=sample.get("password")) == [(kind, sample["payload"])]
    assert wmtrace.clean(text) == sample["cover"]
    assert found(sample["cover"]) == []
    if "password" in sample:
        assert found(text) == found(text, password="wrong") == [(kind, None)]
        descriptions = [each["description"] for each in wmtrace.inspect(text).result["findings"]]
        assert any("encrypted payload is present" in each for each in descriptions)


@pytest.mark.parametrize("tool", EMBEDDERS)
@pytest.mark.parametrize("cover", COVERS.values(), ids=COVERS)
def test_python_embedders(tool, cover, found):
    for payload in PAYLOADS:
        text = EMBEDDERS[tool](cover, payload)
        assert found(text) == [(tool.split()[0], payload)]
        assert wmtrace.clean(text) == cover


@pytest.mark.parametrize("tool", sorted(EMBEDDERS.keys() - {"c2pa"}))
def test_a_stray_character_does_not_break_decoding(tool, found):
    text = EMBEDDERS[tool]("ab", "copy 12 of 40")
    middle = len(text) // 2
    for damaged in (text[:middle] + "\xad" + text[middle:], f"x\u200b y {text} z\ufeff"):
        assert found(damaged) == [(tool.split()[0], "copy 12 of 40")]


def test_two_formats_in_one_run(found, tags):
    text = f"word{tags('first')}{zwsp_steg.encode('second')} word"
    assert found(text) == [("tag-characters", "first"), ("zwsp-steg", "second")]
    assert wmtrace.clean(text) == "word word"


def test_blind_watermark_needs_its_password_only_when_short(found):
    def marked(payload):
        return TextBlindWatermark(b"lantern").add_wm_at_idx(ENGLISH, payload.encode(), 9)

    for payload in (*PAYLOADS, "id42"):
        assert found(marked(payload), password="lantern") == [("text-blind-watermark", payload)]
    assert found(marked("id42")) == [("text-blind-watermark", None)]
    assert found(marked("issued to Zo\xeb, desk nine"))[0][1] == "issued to Zo\xeb, desk nine"


def test_older_blind_watermark(found):
    text = TextBlindWatermarkDeprecated("").read_wm("copy 12").read_text(ENGLISH).embed()
    assert found(text) == [("text-blind-watermark", "copy 12")]
    assert wmtrace.clean(text) == ENGLISH


@needs_snow
@pytest.mark.parametrize("options", [[], ["-C"], ["-p", "a long password"], ["-C", "-p", "pw"]])
@pytest.mark.parametrize("cover", ["Dear all,\nthe lift is out.\n", f"{ENGLISH[:66]}\n" * 60])
def test_snow(options, cover, found):
    password = options[-1] if "-p" in options else None
    text = snow(cover, "meet at the north gate", *options)
    for saved in (text, text.replace("\n", "\r\n")):
        assert found(saved, password=password) == [("snow", "meet at the north gate")]
    assert wmtrace.clean(text) == cover
    if password:
        assert wmtrace.inspect(text).found
        assert found(text) != found(text, password=password)


def test_c2pa_is_present_and_unverified_in_each_carrier():
    manifest = random.Random(0).randbytes(300)
    texts = [
        "Text." + c2pa_text.encode_wrapper_padded(manifest, 1400),
        html.build_html_script(manifest),
        html.build_html_link("https://example.org/m.c2pa"),
        structured.build_manifest_block(structured.encode_data_uri(manifest), "#"),
        structured.build_manifest_block_multiline("https://example.org/m.c2pa"),
    ]
    for text in texts:
        bundle = wmtrace.inspect(text)
        [finding] = bundle.result["findings"]
        assert (finding["kind"], finding["verified"], bundle.verdict["grade"]) == (
            "c2pa",
            False,
            "E2",
        )
        assert any("not verified" in line for line in bundle.scope["does_not_support"])
    assert not wmtrace.inspect("Write -----BEGIN C2PA MANIFEST----- and application/c2pa.").found


def test_tags_are_decoded_wherever_they_stand(found, tags):
    england = "\U0001f3f4" + tags("gbeng\x7f")
    assert found(f"a{tags(chr(1) + 'hi' + chr(127))}") == [("tag-characters", "hi")]
    assert found(england + tags("copy 9")) == [("tag-characters", "copy 9")]
    assert wmtrace.clean(england + tags("copy 9")) == england
    spread = "".join(f"word{tag} " for tag in tags("reader nine"))
    assert found(spread) == [("tag-characters", "reader nine")]
    for broken in ("\U0001f3f4" + tags("ustx\x7f"), england[:-2], england[1:]):
        assert (found(broken), len(found(broken, "anomaly"))) == ([], 1)


def test_unknown_runs_and_scattered_patterns(found):
    draw = random.Random(1)
    noise = "".join(draw.choices("\u2062\u180e\u206a\u034f", k=40))
    assert found(f"a{noise}b") == [("unknown-run", None)]
    assert found("".join(f"word{each} " for each in noise)) == [("scattered-pattern", None)]
    bits = "".join(f"word{each} " for each in zerowidth.wrap("copy 12"))
    assert found(bits) == [("zero-width-binary", "copy 12")]
    assert wmtrace.clean(bits) == "word " * 56
    assert found("a" + "\u200b" * 40) == found("word\u200b " * 40) == []
    assert found("word\u200b " * 40, "anomaly") == [("scattered-invisibles", None)]


def test_positions_are_code_points_lines_and_columns(tags):
    text = f"\U0001f642 one\r\ntwo {tags('hidden')}three"
    [finding] = wmtrace.inspect(text).result["findings"]
    assert text[finding["start"] : finding["end"]] == tags("hidden")
    assert (finding["line"], finding["column"]) == (2, 5)


@pytest.mark.parametrize("lead", [2**17 - 40, 2**17 - 3, 2**17 + 2**15 - 2])
def test_a_run_is_whole_across_the_cuts_between_blocks(lead, found, tags):
    for payload in ("x" * 50, "y" * 500):
        text = f"{'é' * lead}{tags(payload)}é{tags('end')}"
        assert found(text) == [("tag-characters", payload), ("tag-characters", "end")]


def test_the_report_is_bounded(tags):
    noise = "".join(random.Random(2).choices("\u200b\u200c\u200d\ufeff", k=10**6))
    many = " ".join(tags(f"copy {number}") for number in range(1000))
    for text in (noise, many, tags("x") * 200_000):
        bundle = wmtrace.inspect(text)
        assert bundle.found
        assert len(json.dumps(bundle.to_dict())) < 200_000
    assert wmtrace.inspect(many).result["omitted"] == 800


SYMBOLS = (
    "\u200b\u200c\u200d\u200e\u200f\u202a\u202c\u202e\u2060\u2061\u2062\u2063\u2064\u2067\u2069\ufeff"
    "\ufe00\ufe0f\U000e0100\U000e0151\U000e0067\U000e007f\U0001f3f4\U0001d173"
    "\xa0\u2004\u2009 \t\n\rab\u0430\u0431\u0628\u0301\0\ud800"
)
ALPHABETS = st.lists(st.sampled_from(SYMBOLS), min_size=1, max_size=6, unique=True)
PIECES = ALPHABETS.flatmap(lambda some: st.lists(st.sampled_from(some), max_size=70).map("".join))


@settings(max_examples=250)
@given(st.lists(PIECES, max_size=5).map("".join), st.none() | st.just("pw"))
def test_any_text_is_inspected_and_cleaned(text, password):
    bundle = wmtrace.inspect(text, password=password)
    json.dumps(bundle.to_dict())
    assert all(0 <= f["start"] < f["end"] <= len(text) for f in bundle.result["findings"])
    cleaned = wmtrace.clean(text)
    assert not wmtrace.inspect(cleaned).found
    assert bundle.found or cleaned == text
    assert cleaned.count("\u0628") == text.count("\u0628")
    rewritten = wmtrace.characters.undisguise(Edited(text))
    kept = [at for at, each in enumerate(rewritten.text) if each == "\u0628"]
    assert all(text[rewritten.source_offset(at)] == "\u0628" for at in kept)
