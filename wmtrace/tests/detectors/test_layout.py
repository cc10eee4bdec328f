"""A mark keeps its evidence when mail, a word processor or a chat window lays the text out."""

import json
import math
import re
import textwrap
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import wmtrace
from wmtrace.detectors.variants import Variants

ANSWERS = json.loads((Path(__file__).parents[1] / "data" / "chat-answers.json").read_text("utf-8"))
TOY = wmtrace.Keyring({"toy": {"dialect": "kgw-toy"}})["toy"]
PARAGRAPHS = (
    "The first office opened in a fine waterproof shed, and it's still there. Visitors come by "
    'ferry from London and call it "the flagship".\n\n'
    "Bring these things when you travel there in the winter:\n\n"
    "1. **Boots:** The path is steep and often under water.\n\n"
    "2. **Warm coat:** The wind comes straight off the sea."
)


def wrapped(text, width=40, line_end="\n"):
    return "\n".join(line_end.join(textwrap.wrap(line, width)) for line in text.split("\n"))


ROUTES = {
    "wrapped": wrapped,
    "flowed": lambda text: wrapped(text, 66, " \n"),
    "quoted twice": lambda text: textwrap.indent(wrapped(text, 60), "> > ", lambda _: True),
    "curly": lambda text: re.sub('"(.*?)"', "\u201c\\1\u201d", text).replace("'", "\u2019"),
    "collapsed": lambda text: text.replace("\n\n", "\n"),
    "narrow column": lambda text: wrapped(text.replace("\n\n", "\n")).replace("fi", "\ufb01"),
    "hyphenated": lambda text: wrapped(text).replace("\nwaterproof", " water-\nproof"),
    "copied from a chat": lambda text: re.sub(r"(?m)^\d\. |\*\*", "", text),
    "saved on Windows": lambda text: "\ufeff" + wrapped(text).replace("\n", "\r\n"),
}


@pytest.mark.parametrize("route", ROUTES)
def test_one_variant_is_the_text_as_written(route):
    laid_out = ROUTES[route](PARAGRAPHS)
    assert laid_out != PARAGRAPHS
    assert PARAGRAPHS in [variant.edited.text for variant in Variants(laid_out)]


def test_unspaced_scripts_are_rejoined_without_spaces():
    text = "今天的天气很好我们一起去公园散步然后回家吃饭休息" * 3
    assert [each.edited.text for each in Variants("\n".join(textwrap.wrap(text, 25)))][1] == text


@pytest.mark.parametrize(
    "text",
    [
        PARAGRAPHS,
        "Thank you for writing to us about this.\n\nBest regards,\n[Your Name]",
        "You need:\n- two eggs and a cup of flour\n- milk, or water if there is none",
        "Try this:\n\n```python\ntotal = first_value + second_value\nprint(total)\n```\n\nIt adds.",
    ],
)
def test_text_as_models_write_it_pays_for_no_second_test(text):
    assert [view.bonferroni_factor for view in Variants(text).read(TOY)] == [1]


PIECES = ["word ", "A long line that goes on", ".", "\n", "\r\n", "> ", "-", "\ufb01", "\u2019"]
PIECES += ["\u2022 ", "  ", "Label: one two three four", "\u200b", "\ufeff", "Z"]


@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join))
def test_variants_share_exactly_alpha_and_point_back_into_the_input(text):
    variants = Variants(text)
    assert sum(1 / view.bonferroni_factor for view in variants.read(TOY)) == pytest.approx(1)
    for _, edited, _ in variants:
        offsets = [edited.source_offset(at) for at in range(len(edited.text) + 1)]
        assert offsets == sorted(offsets)
        assert offsets[-1] <= len(text)
        assert all(text[offsets[at]] == "Z" for at, each in enumerate(edited.text) if each == "Z")


@pytest.mark.hub
@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("answer", ["list", "mail"])
def test_an_instruct_models_answer_is_found_in_place_after_each_route(answer, route, keyed):
    text, key = ANSWERS[answer], ANSWERS["key"]
    laid_out = ROUTES[route](text)
    raw, bundle = keyed(text, key), keyed(laid_out, key)
    assert bundle.found
    lost = math.log(bundle.result["adjusted_p_value"] / raw.result["adjusted_p_value"])
    assert lost < 0.25 * -math.log(raw.result["adjusted_p_value"])
    (span,) = bundle.result["spans"]
    assert len(laid_out) / 2 < span["end"] - span["start"] <= len(laid_out)
    assert not keyed(laid_out, key | {"keys": list(range(1, 10))}).found


def test_a_long_line_of_markup_is_read_at_once():
    """Looking for quoted lines from each of its brackets would take hours."""
    text = "<a>b</a>" * 250_000
    assert [variant.name for variant in Variants(text)] == ["as given"]
