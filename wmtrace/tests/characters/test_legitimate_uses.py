"""Real languages and real software get no verdict and survive cleaning. Tricks do not."""

import gettext
import random
import sys
import unicodedata
from pathlib import Path

import emoji
import pytest
import regex

import wmtrace
from wmtrace.characters import clean, undisguise
from wmtrace.characters.unicode.tables import INVISIBLE_RUN
from wmtrace.core.edits import Edited

LANGUAGES = "ar bn de el es fa fr he hi ja km kn ko ml mr my ne ru si ta te th uk zh_CN"
UNICODE_DATA = Path("/usr/share/unicode")
TWINS = str.maketrans("aeopc", "\u0430\u0435\u043e\u0440\u0441")

LEGITIMATE = {
    "preheader": "Sale ends today " + "\u200c\xa0" * 150,
    "preheader in two phases": "Hello" + "\u034f \u200c \xa0 \u2007 " * 60 + "\xad " * 100,
    "react-email": "Hello" + "\xa0\u200c\u200b\u200d\u200e\u200f\ufeff" * 90,
    "fluent": "\u2068Ann\u2069 added \u2068\u2068three\u2069 photos\u2069. " * 30,
    "windows dates": "\u200e1/\u200e2/\u200e2027 10:00\n" * 30,
    "phone numbers": "Call \u202a+44\xa020\xa07946\xa00000\u202c today. " * 20,
    "cldr times": "At 9:30\u202fAM\u2009\u2013\u20095:00\u202fPM. " * 30,
    "wrapped link": "https://\u200bexample.\u200borg/\u200ba_\u200bb/\u200blong\u200bName " * 9,
    "german ligatures": "Die Auf\u200clage und das Schilf\u200cinsel. " * 20,
    "mathml": "2\u2062x + f\u2061(y) " * 20,
    "joined files": "\ufeffa,b\n1,2\n" * 20,
    "editor placeholders": "One.\n\u200b\nTwo.\n\u200d\n" * 20,
    "czech prepositions": "Byl v\xa0lese a\xa0u\xa0vody s\xa0bratrem. " * 20,
    "science": "TNF\u03b1, I\u03baB, 5 \u03bcm, 2 \u03bcA, \u03bde and \u03c1gh. " * 10,
    "empty columns": "a\t\t\t\nb\t1\t\t\n" * 30,
    "indented blank lines": "def f():\n\t    \n\t\t  \n\t \n\tpass\n" * 20,
}


@pytest.mark.parametrize("text", LEGITIMATE.values(), ids=LEGITIMATE)
def test_what_software_and_typography_leave(text, found):
    assert found(text) == found(text, "anomaly") == []
    assert clean(text, anomalies=True) == text


@pytest.mark.parametrize("language", LANGUAGES.split())
def test_gettext_catalogues(language):
    paths = sorted(Path("/usr/share/locale", language).glob("LC_MESSAGES/*.mo"))
    if not paths:
        pytest.skip(f"this system has no catalogues in {language}")
    texts = []
    for path in paths:
        try:
            with path.open("rb") as stream:
                texts.append("\n".join(gettext.GNUTranslations(stream)._catalog.values()))
        except (ValueError, IndexError):
            continue
    for text in (*texts, "\n".join(texts)):
        assert not wmtrace.inspect(text).found
        assert clean(text) == text


def test_every_emoji():
    for text in (*emoji.EMOJI_DATA, "".join(emoji.EMOJI_DATA), " ".join(emoji.EMOJI_DATA)):
        assert not wmtrace.inspect(text).found
        assert clean(text, anomalies=True) == text
        assert undisguise(Edited(text)).text == text


@pytest.mark.parametrize(
    "name", ["StandardizedVariants.txt", "emoji/emoji-variation-sequences.txt"]
)
def test_every_variation_sequence_of_the_standard(name, found):
    if not (UNICODE_DATA / name).exists():
        pytest.skip("the unicode-data package is not installed")
    lines = (UNICODE_DATA / name).read_text("utf-8").splitlines()
    pairs = [line.partition(";")[0].split() for line in lines if line[:1].isalnum()]
    texts = ["".join(chr(int(code, 16)) for code in pair) for pair in pairs]
    assert len(texts) > 500
    assert [text for text in texts if found(text) or found(text, "anomaly")] == []
    assert found("a\ufe00", "anomaly") == [("stray-invisible", None)]


def test_the_invisible_characters_are_unicodes():
    everything = "".join(map(chr, range(sys.maxunicode + 1)))
    expected = regex.findall(r"[\p{Default_Ignorable_Code_Point}\ufff9-\ufffb]+", everything)
    assert INVISIBLE_RUN.findall(everything) == expected


@pytest.mark.parametrize(
    ("text", "kind", "restored"),
    [
        ("pay\u200dment", "stray-invisible", "payment"),
        ("log in at p\u0430ypal now", "homoglyph", "log in at paypal now"),
        ("\u0431\u044a\u0434e", "homoglyph", "\u0431\u044a\u0434\u0435"),
        ("one\u2004space", "unusual-space", "one space"),
        ("call \u202a555", "unbalanced-bidi", "call 555"),
        ("\u202a555\n\u202c", "unbalanced-bidi", "555\n"),
        ("word\xa0" * 9 + "end", "substituted-spaces", "word " * 9 + "end"),
    ],
)
def test_anomalies_give_no_verdict_and_go_only_on_request(text, kind, restored, found):
    assert found(text) == []
    assert {each for each, _ in found(text, "anomaly")} == {kind}
    assert clean(text) == text
    assert clean(text, anomalies=True) == restored


def test_one_no_break_space_is_nothing(found):
    assert found("one\xa0space", "legitimate") == [("spacing", None)]
    assert found("one\xa0space") == found("one\xa0space", "anomaly") == []


def test_homoglyphs_are_evidence_only_when_systematic(prose, found):
    assert found(prose.translate(TWINS)) == [("homoglyphs", None)]
    assert clean(prose.translate(TWINS)) == prose
    assert found("\u041cicrosoft \u041effice \u0415\u0445\u0441el \u0441ode") == []


def test_an_override_is_a_trick_only_away_from_right_to_left_text(found):
    assert found("'''return\u2067''' ;return\n") == [("bidi-override", None)]
    assert found("\u202e\u202aA3\u202c \u0623\u0643\u0628\u0631") == []


def test_debris_at_the_ends_of_paragraphs_is_no_message(prose):
    draw = random.Random(0)
    for _ in range(200):
        piles = ("".join(draw.choices("\u200b\ufeff", k=draw.randint(1, 4))) for _ in range(12))
        assert not wmtrace.inspect("".join(f"{prose[:90]}{pile}\n" for pile in piles)).found


def test_undisguise_restores_the_text_and_its_offsets(prose):
    original = f"{prose} I am a caf\xe9."
    draw = random.Random(3)
    hidden = ["", "", "\u200b", "\xad", "\u200c", "\u2060", "\u200e", "\ufeff\u200d"]
    swapped = original.translate(TWINS).replace(" ", "\u2009")
    pieces = [unicodedata.normalize("NFD", each) + draw.choice(hidden) for each in swapped]
    rewritten = undisguise(Edited("".join(pieces)))
    assert rewritten.text == original
    for offset in (0, 17, len(original) - 1, len(original)):
        assert rewritten.source_offset(offset) == len("".join(pieces[:offset]))


def test_undisguise_leaves_real_languages_alone(row):
    # These two are legitimate, but spell nothing and would hide a statistical mark.
    is_optional = any(use in row["source"] for use in ("soft hyphens", "no-break spaces"))
    if row["expect"] == "clean" and not is_optional:
        assert undisguise(Edited(row["text"])).text == row["text"]
    elif not row["text"].isascii():
        assert undisguise(Edited(row["text"])).text != row["text"]
    else:
        assert undisguise(Edited(row["text"])).text == row["text"]
