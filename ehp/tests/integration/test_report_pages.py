"""Reports in a real browser, on a phone and on paper; and that they explain all that they show."""

import base64
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from commands import ROOT

from ehp_sn import build_report, evaluate, reproduce, train

pytestmark = [pytest.mark.large, pytest.mark.figures]
SMALLEST_PIXELS = 9
OVERFLOWING = """() => [...document.querySelectorAll("body *")].filter(element =>
    element.getBoundingClientRect().right > document.documentElement.clientWidth + 1
    || (element.matches("td, th") && element.scrollWidth > element.clientWidth + 1)
).map(element => element.outerHTML.slice(0, 80))"""


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    """Two seeds on Arena have the widest tables."""
    request = {"workspace": tmp_path_factory.mktemp("report")}
    runs = [train("arena-tem-t", preset="smoke", seed=seed, **request) for seed in (0, 1)]
    scored = [evaluate(checkpoint=run, **request) for run in runs]
    return build_report(scored, **request).path("report.html")


@pytest.fixture(scope="module")
def page(report):
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium)
        page = browser.new_page(viewport={"width": 360, "height": 800})
        page.set_default_timeout(300_000)
        page.goto(report.as_uri())
        page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
        yield page
        browser.close()


def smallest_label(uri, shown_width):
    """In pixels. Matplotlib scales glyphs that are 100 points high."""
    svg = base64.b64decode(uri.partition(",")[2]).decode()
    scales = re.findall(r"-->\s*<g [^>]*scale\(([\d.]+) -", svg)
    return (
        min(map(float, scales)) * 100 * shown_width / float(re.search(r'width="([\d.]+)', svg)[1])
    )


def test_on_a_phone_nothing_is_cut_and_labels_can_be_read(page):
    assert page.evaluate(OVERFLOWING) == []
    images = page.evaluate("[...document.images].map(i => [i.currentSrc, i.src, i.width])")
    assert images
    for shown, wide, width in images:
        assert smallest_label(shown, width) >= SMALLEST_PIXELS > smallest_label(wide, width)


def test_the_check_sees_a_table_that_is_too_wide(page):
    style = page.add_style_tag(content="table { min-width: 900px }")
    assert page.evaluate(OVERFLOWING)
    style.evaluate("element => element.remove()")


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="Poppler is not installed")
def test_every_score_is_printed_whole(page, tmp_path):
    scores = re.findall(r"\d\.\d{4}", " ".join(page.locator(".scores").all_inner_texts()))
    margin = dict.fromkeys(("left", "right"), "25mm")
    page.pdf(path=tmp_path / "report.pdf", format="A4", margin=margin)
    command = ["pdftotext", tmp_path / "report.pdf", "-"]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert len(scores) > 30
    assert sorted(re.findall(r"\b\d\.\d{4}\b", printed.partition("Provenance")[0])) == sorted(
        scores
    )


@pytest.mark.parametrize(
    "folder", sorted(ROOT.glob("experiments/*/v*")), ids=lambda path: path.parent.name + path.name
)
def test_each_bundled_report_explains_its_task_model_metrics_and_rows(
    folder, tmp_path, monkeypatch
):
    monkeypatch.setattr("ehp_sn.figures.drawing.draw", lambda *given: b"")
    name = f"{folder.parent.name}/{folder.name}"
    html = Path(reproduce(name, preset="smoke", workspace=tmp_path)["report"]).read_text()
    assert "has learned nothing" in html
    assert "<b>The task: " in html
    assert re.search(r"\(20\d\d\)", html), "the model's paper"
    assert "No glossary" not in html
    rows = set(re.findall(r"<th>((?:baseline|ceiling|variant): [^<]*)", html))
    assert rows
    assert rows <= set(re.findall(r"<dt>([^<]*)", html))
