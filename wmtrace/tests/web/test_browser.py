"""The page and the HTML report, in real Chromium."""

import hashlib
import shutil
from pydoc_data.topics import topics

import pytest

import wmtrace
from wmtrace.examples import FOLDER

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
expect.set_options(timeout=60_000)

TOY = (FOLDER / "toy.txt").read_text("utf-8").strip()
HOSTILE = '<img src=x onerror="document.title=1"><script>document.title=1</script> &amp; </div>'


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("Chromium is not on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(
            executable_path=chromium,
            args=["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
        )


@pytest.fixture(scope="module")
def address(serve):
    return serve()[0]


@pytest.fixture
def page(browser, address):
    context = browser.new_context(
        permissions=["clipboard-read", "clipboard-write"], color_scheme="light"
    )
    page, problems, requests = context.new_page(), [], []
    page.on("pageerror", lambda error: problems.append(str(error)))
    page.on("console", lambda message: problems.append(message.text))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(address)
    yield page
    context.close()
    assert [each for each in problems if "Failed to load resource" not in each] == []
    assert [
        url for url in requests if "//127.0.0.1:" not in url and not url.startswith("file:")
    ] == []


def analyse(page, text):
    page.locator("#text").evaluate("(box, text) => { box.value = text }", text)
    page.get_by_role("button", name="Analyse").click()
    expect(page.locator("#result")).not_to_have_attribute("aria-busy", "true")


def test_the_keyboard_alone_gets_a_verdict(page, prose):
    for _ in range(3):
        page.keyboard.press("Tab")
    page.keyboard.insert_text(TOY)
    page.keyboard.press("Control+Enter")
    expect(page.locator(".verdict")).to_be_focused()
    expect(page.locator(".headline")).to_contain_text("Watermark found")
    expect(page.locator(".card.found")).to_contain_text("Grade E3")
    expect(page.locator(".card.found")).to_contain_text("does not show who wrote")
    analyse(page, prose)
    expect(page.locator(".headline")).to_contain_text("does not show that a person wrote")
    expect(page.locator(".found, .text mark")).to_have_count(0)


@pytest.mark.hub
def test_an_example_takes_one_click_and_its_keys_do_not_linger(page):
    page.get_by_role("button", name="Pasted passage").click()
    expect(page.locator(".headline")).to_contain_text('key "vllm" in part of the text')
    assert "Leogonema" in "".join(page.locator(".text mark").all_text_contents())
    page.locator("#text").fill("My own text")
    expect(page.locator("#keys")).to_have_value("server")


def test_markup_stays_text_and_offsets_hold_after_emoji(page, prose):
    family = "\U0001f468\u200d\U0001f469\u200d\U0001f467"
    text = f"{family * 200} {HOSTILE} {prose} {TOY} {prose}"
    analyse(page, text)
    assert page.locator(".text").text_content() == text
    passage = "".join(page.locator(".text mark").all_text_contents())
    (span,) = wmtrace.analyze(text)[1].result["spans"]
    assert passage == text[span["start"] : span["end"]]
    assert TOY[100:-100] in passage
    assert page.title() == "WMTrace"
    expect(page.locator("#result img, #result script")).to_have_count(0)


def test_hidden_payloads_are_drawn_in_place_and_cleaned(page, prose):
    analyse(page, wmtrace.embed(prose, "<b>x</b>\u202e"))
    expect(page.locator(".text .chip").first).to_contain_text("<b>x</b>\\u202e")
    expect(page.locator(".payload")).to_have_text("<b>x</b>\\u202e")
    page.get_by_role("button", name="Copy cleaned text").click()
    expect(page.locator("#status")).to_contain_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()") == prose


def test_a_dropped_file_is_analysed_and_its_report_downloads(page, tmp_path):
    data = page.evaluate_handle(
        "t => { const d = new DataTransfer(); d.items.add(new File([t], 'a.txt')); return d }",
        TOY,
    )
    page.dispatch_event("body", "drop", {"dataTransfer": data})
    expect(page.locator(".verdict")).to_contain_text("a.txt")
    shown = page.locator(".report").text_content()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download report").click()
    download.value.save_as(tmp_path / "report.html")
    page.goto((tmp_path / "report.html").as_uri())
    assert page.locator(".report").text_content() == shown


def test_an_error_replaces_the_last_report(page):
    analyse(page, TOY)
    page.locator("#file").set_input_files(
        {"name": "a.bin", "mimeType": "", "buffer": bytes(range(256))}
    )
    expect(page.locator("#status")).to_contain_text("binary")
    expect(page.locator(".report")).to_have_count(0)


def test_the_theme_switches_and_is_remembered(page):
    def background():
        return page.evaluate("getComputedStyle(document.body).backgroundColor")

    light = background()
    page.emulate_media(color_scheme="dark")
    assert background() != light
    page.locator("#theme").click()
    page.reload()
    assert background() == light


def test_a_phone_needs_no_sideways_scroll_and_right_to_left_text_starts_on_the_right(page):
    page.set_viewport_size({"width": 340, "height": 700})
    analyse(page, "שלום עולם\n" + "x" * 500 + "\n" + TOY)
    assert page.evaluate("document.documentElement.scrollWidth") <= 340
    page.locator(".text").scroll_into_view_if_needed()
    left = page.locator(".text > div").evaluate(
        "d => { const r = new Range(); r.setStart(d.firstChild, 0); r.setEnd(d.firstChild, 4);"
        " return r.getBoundingClientRect().left }"
    )
    assert left > 170


def test_a_hundred_pages_are_drawn_whole_but_laid_out_only_where_seen(page):
    text = "\n".join(topics.values())[:250_000] + " " + TOY
    analyse(page, text)
    assert page.locator(".text").text_content() == text
    far = page.locator(".text > div").nth(30).locator("span").first
    assert not far.evaluate("span => span.checkVisibility({contentVisibilityAuto: true})")
    page.locator(".text").evaluate("panel => { panel.scrollTop = 0 }")
    page.locator(".list a").click()
    expect(page.locator(".text mark").first).to_be_in_viewport()


def test_a_token_is_asked_for(page, serve):
    page.goto(serve("--token", "a-long-enough-token")[0])
    analyse(page, TOY)
    expect(page.locator("#status")).to_contain_text("token")
    page.locator("#token").fill("a-long-enough-token")
    analyse(page, TOY)
    expect(page.locator(".headline")).to_contain_text("Watermark found")


def test_the_html_report_is_one_styled_file_with_its_record(page, cli, tmp_path):
    (tmp_path / "essay.txt").write_text(f"{HOSTILE} {TOY}", "utf-16")
    assert (
        cli(
            "analyze",
            "essay.txt",
            FOLDER / "licence.txt",
            "--html",
            "report.html",
            "--alpha",
            0.001,
        ).returncode
        == 0
    )
    page.goto((tmp_path / "report.html").as_uri())
    expect(page.locator(".report")).to_have_count(2)
    record = page.locator(".record").first
    for fact in (
        hashlib.sha256((tmp_path / "essay.txt").read_bytes()).hexdigest(),
        wmtrace.__version__,
        "0.001",
    ):
        expect(record).to_contain_text(fact)
    expect(record).to_have_css("border-radius", "12px")
    expect(page.locator("script, img, link")).to_have_count(0)
    assert "would replace it" in cli("analyze", "essay.txt", "--html", "essay.txt").stderr
