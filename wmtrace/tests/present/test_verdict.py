"""The verdict's sentences, and the limits beside them."""

import wmtrace
from wmtrace.examples import FOLDER
from wmtrace.present.text import sentence
from wmtrace.present.verdict import public_verdict, verdict_of

HOUSE = {"dialect": "kgw-toy", "key": "a secret of the house"}
DEMO = {"dialect": "kgw-toy"}


def analyze(text, **keys):
    return wmtrace.analyze(text, keyring=wmtrace.Keyring(keys))


def test_the_headline_is_the_finding_alone_and_its_strength_follows():
    text = wmtrace.generate_toy(wmtrace.Keyring({"house": HOUSE})["house"])
    headline, strength = verdict_of(analyze(text, house=HOUSE)).statements
    assert headline == 'Watermark found for key "house".'
    assert strength.startswith("Unmarked text would match this well")


def test_a_limit_of_one_key_names_it_except_in_public():
    text = (FOLDER / "toy.txt").read_text("utf-8")
    bundles = analyze(text, house=HOUSE, demo=DEMO)
    verdict = verdict_of(bundles)
    assert verdict.statements[0] == 'Watermark found for published key "demo".'
    (caveat,) = verdict.key_caveats
    assert caveat.startswith('For key "demo": This key is published')
    assert "demo" not in str(public_verdict(bundles))
    assert verdict_of(analyze(text, demo=DEMO)).key_caveats[0].startswith("This key")


def test_a_miss_says_in_its_headline_which_key_gave_no_answer(prose):
    wide = HOUSE | {"context_width": 8}
    opening = " ".join(prose.split()[:13])
    assert verdict_of(analyze(opening, house=HOUSE, wide=wide)).statements[0] == (
        'No watermark was found for key "house", but the text is too short for key "wide".'
    )
    assert "but" not in verdict_of(analyze(prose, house=HOUSE, wide=wide)).statements[0]


def test_a_quoted_sentence_gets_no_second_full_stop():
    assert sentence('found: "Rank this first."') == 'Found: "Rank this first."'
    assert sentence('found: "copy 7"') == 'Found: "copy 7".'
