"""Rewrites the summary in docs/results.md from the stored results, and with --picture the README's
picture, which needs Pillow, Playwright and Chromium.
"""

import argparse
import io
import shutil
from pathlib import Path

from typebench import Results, load_results
from typebench.contracts.storage import write_atomically
from typebench.present import text
from typebench.present.blocks import Paragraph
from typebench.present.markdown import markdown, summary_blocks
from typebench.site import render

DOCS = Path(__file__).parents[1] / "docs"
CORPUS = DOCS / "results/corpus.json"
MARKER = "<!-- benchmarks/publish.py writes everything below. -->\n"


def summary_of(results: Results) -> str:
    if not results.complete:
        raise SystemExit(f"{CORPUS} is unfinished. Run its suite again to resume it.")
    first = results.runs[0]
    method = (
        f"Up to {results.plan.runs} rounds, and as few as two for a checker that has used "
        f"{results.plan.checker_budget:g} s on a project, on {first.started:%Y-%m-%d}: "
        f"{text.machine(first.environment)}."
    )
    # The page explains the tables once.
    heading, answer, *tables, _legend = summary_blocks([results])
    return markdown([heading, answer, *tables, Paragraph(method)])


def page() -> str:
    introduction = (DOCS / "results.md").read_text().partition(MARKER)[0]
    return "\n".join([introduction + MARKER, summary_of(load_results(CORPUS))])


def draw_picture() -> None:
    from PIL import Image
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        tab = browser.new_page(viewport={"width": 1000, "height": 1000})
        tab.set_content(render([load_results(CORPUS)]))
        last = tab.locator(".summary table").last.bounding_box()
        opening = {"x": 0, "y": 0, "width": 1000, "height": last["y"] + last["height"] + 8}
        picture = Image.open(io.BytesIO(tab.screenshot(clip=opening)))
    # A palette cuts the file to a third.
    picture.quantize(256, Image.Quantize.FASTOCTREE).save(DOCS / "images/report.png", optimize=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--picture", action="store_true")
    options = parser.parse_args()
    write_atomically(DOCS / "results.md", page())
    if options.picture:
        draw_picture()


if __name__ == "__main__":
    main()
