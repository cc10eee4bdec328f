import csv
import shutil

import pytest
from playwright.sync_api import sync_playwright

from typebench.contracts.storage import save
from typebench.present.text import comparisons
from typebench.present.trends import trends
from typebench.site import render

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
HOSTILE = '=1+1 </pre><script>document.title="x"</script><img src=x> | ```'
CUT_OFF = """cells => cells.filter(cell => {
    const box = cell.getBoundingClientRect();
    return !box.width || box.right > innerWidth || cell.scrollWidth > cell.clientWidth + 1;
}).map(cell => cell.outerHTML)"""


@pytest.fixture
def files(make_run, make_results):
    crash = {"result_class": "failed{crash}", "failure_phase": "timing", "error_detail": HOSTILE}
    return [
        make_results(
            make_run("zuban 1", [1.0, 1.1, 0.9]),
            make_run("ty <b>1</b>", [2.0, 2.1, 1.9]),
            make_run("mypy 1", offered=False),
            make_run("pyright 1", **crash),
            make_run("zuban 1", [5.0, 5.1, 4.9], project="tall", lines=9000),
            make_run("ty <b>1</b>", [6.0, 6.1, 5.9], project="tall", lines=9000),
            make_run("mypy 1", offered=False, project="tall", lines=9000),
            make_run("pyright 1", [9.0, 9.1, 8.9], project="tall", lines=9000),
        ),
        make_results(make_run("zuban 2", [3.0, 3.1, 2.9], machine="bbbb", day=2)),
    ]


@pytest.fixture
def site(cli, files, tmp_path):
    paths = [tmp_path / f"{index}.json" for index in range(len(files))]
    for results, path in zip(files, paths, strict=True):
        save(results, path)
    result = cli("report", *paths, paths[0], "--output", tmp_path / "site")
    assert result.exit_code == 0, result.output
    return tmp_path / "site"


@pytest.mark.skipif(CHROMIUM is None, reason="chromium not installed")
def test_site_in_a_browser(site):
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM).new_page()
        page.set_default_timeout(120_000)
        requests, errors = [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: errors.append(message.text))
        page.goto((site / "index.html").as_uri())
        assert (requests, errors) == ([page.url], [])

        assert page.locator(".failure pre.output").inner_text() == HOSTILE
        assert page.locator("script, img, b").count() == 0
        first = page.locator("#comparison-1")
        names = first.locator("tbody th").all_inner_texts()
        assert names == ["mypy 1", "pyright 1", "ty <b>1</b>", "zuban 1"]
        assert "not offered" in first.inner_text()
        assert first.locator("circle.sample").count() == 6
        slow, quick = (dot.bounding_box()["x"] for dot in first.locator(".interval circle").all())
        assert slow > quick
        assert page.locator("svg.scaling").count() == 2
        assert "The machine changed" in page.locator(".trend").inner_text()

        def background():
            return page.evaluate("getComputedStyle(document.body).backgroundColor")

        light = background()
        page.emulate_media(color_scheme="dark")
        assert (light, background()) == ("rgb(255, 255, 255)", "rgb(20, 23, 28)")
        page.get_by_label("Light").check()
        assert background() == light

        # A phone, and A4 within its margins.
        for media, width in [("screen", 390), ("print", 700)]:
            page.emulate_media(media=media)
            page.set_viewport_size({"width": width, "height": 700})
            assert page.evaluate("document.documentElement.scrollWidth") <= width
            assert page.locator("td").evaluate_all(CUT_OFF) == []
            assert page.locator(".answer").first.bounding_box()["y"] < 200

        page.emulate_media(media="screen")
        page.set_viewport_size({"width": 390, "height": 200})
        first.locator("tbody th").last.scroll_into_view_if_needed()
        assert 0 <= first.locator("h3").bounding_box()["y"] < 200


def test_exports_keep_failures_and_keep_text_as_text(site):
    with (site / "results.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 9
    assert (rows[1]["error_detail"], rows[1]["wall_s"]) == (f"'{HOSTILE}", "")
    assert float(rows[2]["ratio_low"]) < 2 < float(rows[2]["ratio_high"])
    markdown = (site / "results.md").read_text()
    assert f"````text\n{HOSTILE}\n````" in markdown
    assert r"ty \<b\>1\</b\>" in markdown


@pytest.mark.parametrize(
    ("later", "changes"),
    [
        ({"calibration_s": [0.105]}, [""]),
        ({"calibration_s": [0.15]}, ["", "The machine's speed changed (calibration time +50%)"]),
        ({"contention": 0.05}, [""]),
        ({"contention": 0.6}, ["", "The machine was busy"]),
        ({"machine": "bbbb"}, ["", "The machine changed"]),
    ],
)
def test_a_trend_is_cut_where_seconds_stop_being_comparable(make_run, make_results, later, changes):
    files = [
        make_results(make_run("ty 1", [2, 2], calibration_s=[0.1]), make_run("mypy 1", [4, 4])),
        make_results(make_run("ty 2", [3, 3], day=2, **later), make_run("mypy 1", [12, 12], day=2)),
    ]
    (trend,) = trends([comparison for results in files for comparison in comparisons(results)])
    assert [stretch.change for stretch in trend.stretches] == changes
    ratios = [ratio.value for stretch in trend.stretches for ratio in stretch.ratios]
    assert (trend.anchor, ratios) == ("mypy 1", pytest.approx([0.5, 0.25]))


def test_diagnostic_counts_change_no_ranking(make_run, make_results):
    def ranks(counts):
        runs = zip(["ty 1", "mypy 1"], [[1, 1.01], [2, 2.01]], counts, strict=True)
        results = make_results(*(make_run(name, s, diagnostics=n) for name, s, n in runs))
        return [run.rank for run in results.runs]

    assert ranks([0, 999]) == ranks([999, 0]) == [1, 2]


def test_a_trend_never_mixes_core_counts_or_blames_an_unchanged_version(make_run, make_results):
    runs = [make_run("ty 1", [s, s], day=day) for day, s in enumerate([1, 1.05, 11, 2], 1)]
    runs[-1].cores = 1
    (trend,) = trends([c for run in runs for c in comparisons(make_results(run))])
    assert "all cores (2)" in trend.title
    assert [stretch.runs for stretch in trend.stretches] == [runs[:2], runs[2:3]]


def test_the_overview_keeps_a_checker_that_was_measured_separately(make_run, make_results):
    first = make_results(make_run("ty 1", [1, 1]), make_run("ty 1", [2, 2], project="tall"))
    later = [make_results(make_run("mypy 1", [3, 3], project=p, day=2)) for p in ("shop", "tall")]
    assert "mypy 1 on shop" not in render([first, later[0]])
    page = render([first, *later])
    assert "mypy 1 on shop" in page
    assert "ty 1 on shop" in page


@pytest.mark.parametrize(
    ("stored", "blamed"),
    [
        ({"failure_phase": "project"}, False),
        ({"failure_phase": "proof", "schema_version": 1}, False),
        ({"failure_phase": "proof", "error_detail": "checked 1 of 3 files"}, True),
    ],
)
def test_a_broken_project_is_not_the_checkers_failure(make_run, make_results, stored, blamed):
    fields = {"result_class": "failed{env}", "error_detail": "broken environment: ...", **stored}
    page = render([make_results(make_run("ty 1", **fields), make_run("mypy 1", **fields))])
    assert ("did not prove the work" in page, "<strong>ty 1" in page) == (blamed, blamed)
    assert f"Failures ({2 if blamed else 1})" in page
