"""The worked examples of docs/RESEARCH.md. If one moves, mend the page and the test together."""

import math
import re
from pathlib import Path

import pytest

from wmtrace.stats.nulls import Coins, z_score

PAGE = (Path(__file__).parents[2] / "docs" / "RESEARCH.md").read_text("utf-8")
TOY = {"dialect": "kgw-toy"}


def example(letter):
    """Its text, and the figures printed under it."""
    section = re.search(rf"### Example {letter}:.*?(?=\n#|\Z)", PAGE, re.DOTALL)[0]
    text = " ".join(re.findall(r"^> (.*)", section, re.MULTILINE))
    names, _, values = (row.split(" | ") for row in re.findall(r"^\| ?(.*?) ?\|$", section, re.M))
    return text, dict(zip(names, map(float, values), strict=True))


@pytest.mark.parametrize("letter", "ABC")
def test_the_page_prints_what_the_detector_computes(letter, keyed):
    text, printed = example(letter)
    result = keyed(text, TOY).result
    assert {name: result[name] for name in printed} == pytest.approx(printed, rel=1e-3)


def test_example_a_watermarked_statistics(keyed):
    text, _ = example("A")
    bundle = keyed(text, TOY)
    assert (bundle.result["usable_tokens"], bundle.result["green_tokens"]) == (49, 25)
    assert math.isclose(bundle.result["statistic"], 4.2064, abs_tol=1e-4)
    assert math.isclose(bundle.result["p_value"], 8.03e-5, rel_tol=1e-3)
    assert keyed(text, TOY, alpha=1e-3).found
    assert not bundle.found


def test_example_b_is_no_evidence(keyed):
    assert keyed(example("B")[0], TOY, alpha=0.1).verdict["decision"] == "no_scheme_evidence"


def test_example_c_abstains_where_counting_repeats_would_accuse(keyed):
    bundle = keyed(example("C")[0], TOY)
    assert bundle.result["engine"] == {"tokens_scored": 43, "total": 22}
    assert z_score(Coins(0.25), 22, 43) == pytest.approx(3.96, abs=0.005)
    assert bundle.verdict["grade"] == "E1"
