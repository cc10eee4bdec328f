"""What cannot be decoded or verified, and has an innocent reading, gets no verdict."""

import random
import shutil
import subprocess

import pytest
from glyphsmythe import zerowidth

import wmtrace
from wmtrace.inputs.documents import parse_document

needs_snow = pytest.mark.skipif(not shutil.which("stegsnow"), reason="stegsnow is not installed")


def snow(cover, payload, *options):
    command = ["stegsnow", "-Q", *options, "-m", payload]
    return subprocess.run(command, input=cover, capture_output=True, text=True, check=True).stdout


def untidy_lines(draw, words):
    ends = (
        "".join(draw.choices("   \t", k=draw.randint(0, 6))) for _ in range(draw.randint(4, 60))
    )
    return "".join(f"{' '.join(draw.sample(words, draw.randint(0, 9)))}{end}\n" for end in ends)


def padded_table(draw, words):
    columns, widest = draw.randint(2, 10), draw.randint(1, 7)
    rows = (
        [draw.choice(words), *(" " * draw.randint(0, widest) for _ in range(columns))]
        for _ in range(draw.randint(4, 40))
    )
    return "".join("\t".join(row) + "\n" for row in rows)


def comment_box(draw, words):
    """Once padded to a right border that has since been deleted."""
    lines = (f" * {' '.join(draw.sample(words, draw.randint(0, 6)))}" for _ in range(30))
    padding = (" " * draw.randint(0, 3) + "\t" * draw.randint(1, 5) for _ in range(30))
    return "".join(
        f"{line}{tabs}{' ' * draw.randint(0, 7)}\n"
        for line, tabs in zip(lines, padding, strict=True)
    )


def formulas(draw, _):
    gap = draw.choice(["", " "])
    terms = ("sin\u2061x", "a\u2062b", "i\u2063j", "m\u2062c\u2062t", "log\u2061y\u2062z")
    text = "\n".join("=".join(draw.choices(terms, k=3)) for _ in range(draw.randint(4, 30)))
    return text.translate({code: f"{gap}{chr(code)}{gap}" for code in range(0x2061, 0x2065)})


def french_spacing(draw, _):
    bound = ("Louis_XIV", "Mme_Roux", "XIXe_si\xe8cle", "tome_II", "de_Gaulle", "\xab_oui_\xbb_?")
    phrases = (phrase.replace("_", draw.choice("\xa0\u202f\u2009")) for phrase in bound * 6)
    return " ".join(phrases)


def chat_mentions(draw, words):
    names = (" ".join(draw.sample(words, draw.randint(1, 2))) for _ in range(30))
    return "".join(f"@{name}\u2005{draw.choice(words)}\n" for name in names)


@pytest.mark.parametrize(
    "make", [untidy_lines, padded_table, comment_box, formulas, french_spacing, chat_mentions]
)
def test_no_verdict_and_nothing_cleaned(make, prose):
    words = [word for word in prose.split() if word.isalpha()]
    for seed in range(300):
        text = make(random.Random(seed), words)
        assert not wmtrace.inspect(text).found, seed
        assert wmtrace.clean(text) == text


@pytest.mark.parametrize("name", ["untidy.md", "tsv_padded.tsv", "mathml.html", "mentions.txt"])
def test_files_that_once_passed_for_payloads(name, data):
    text = parse_document((data / "innocent" / name).read_bytes(), name).text
    assert not wmtrace.inspect(text).found
    assert wmtrace.clean(text, anomalies=True) == text


def test_a_name_typed_backwards_is_no_trojan_source(found):
    assert found("Ann Lee\n\u202exuoR naeJ\u202e\n") == []
    assert found("Ann Lee\n\u202e} if (admin) {\n") == [("bidi-override", None)]


def test_writing_about_hidden_characters_is_not_using_them(found):
    assert found("".join(f"{code:X} |{chr(code)}|\n" for code in range(0xE0020, 0xE007F))) == []
    for address in ("...", "{url}", "%s"):
        assert found(f'Add <link rel="c2pa-manifest" href="{address}"> to the head.') == []


def test_the_same_characters_still_give_a_verdict_when_they_hold_data(prose, found):
    bits = zerowidth.wrap("reader nine")
    operators = bits.translate(str.maketrans("".join(sorted(set(bits))), "\u2062\u2063"))
    assert found("".join(f"a{bit}" for bit in operators)) == [("zero-width-binary", "reader nine")]
    draw = random.Random(0)
    for spaces in ("\u2005", "\u2004\u2004 ", "\u2009\u200a", "\u2004\u2008\u2009\u205f"):
        text = "".join(word + draw.choice(spaces) for word in prose.split())
        assert set(found(text)) == {("substituted-spaces", None)}


@needs_snow
@pytest.mark.parametrize("options", [[], ["-C"], ["-l", "120"], ["-C", "-l", "60"]])
def test_real_snow_is_read_in_any_cover(options, prose, found):
    words = prose.split()
    for seed in range(15):
        draw = random.Random(seed)
        lines = (" ".join(draw.sample(words, draw.randint(0, 14))) for _ in range(30))
        cover = "\n".join(lines) + "\nThe end.\n"
        payload = draw.choice(["id7", "copy 12", "meet at the north gate"][2 * ("-C" in options) :])
        assert found(snow(cover, payload, *options)) == [("snow", payload)]
        locked = snow(cover, "meet at the north gate", "-p", f"pw{seed}", *options)
        assert wmtrace.inspect(locked).found
        assert found(locked, password=f"pw{seed}") == [("snow", "meet at the north gate")]


@needs_snow
def test_snow_that_was_quoted_is_read_and_if_encrypted_is_an_anomaly(found):
    def quoted(*options):
        text = snow("Dear all,\nthe lift is out.\n" * 20, "meet at the north gate", *options)
        return "".join(
            f"> Ann wrote: {line}" if "D" in line else line for line in text.splitlines(True)
        )

    assert found(quoted()) == found(quoted("-C")) == [("snow", "meet at the north gate")]
    assert found(quoted("-p", "pw"), password="pw") == [("snow", "meet at the north gate")]
    assert found(quoted("-p", "pw")) == []
    assert found(quoted("-p", "pw"), "anomaly") == [("trailing-whitespace", None)]
