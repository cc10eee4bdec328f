"""A verdict that can be trusted at a glance."""

import datetime
import hashlib
import json
from pathlib import Path
from pydoc_data.topics import topics

import fpdf
import pypdfium2
import pytest

import wmtrace

Keys = pytest.importorskip("selenium.webdriver").Keys

TESTS = Path(__file__).parents[2]
HOSTILE = '<img src=x onerror="document.title=1"><script>document.title=1</script> &amp; </div>'
SHADED = ".text .h1, .text .h2, .text .h3"


def style(page, place, name):
    return page.one(place).value_of_css_property(name)


def test_the_keyboard_alone_gets_a_verdict(page, marked, prose):
    page.fill("#text", marked)
    page.one("#text").send_keys(Keys.CONTROL, Keys.ENTER)
    assert 'Watermark found for key "house"' in page.wait_for(".headline")
    assert page.driver.switch_to.active_element == page.one(".verdict")
    assert "Grade E3" in page.text(".card.found")
    assert "does not show that a person wrote" in page.analyse(prose)
    assert not page.all(".found, .text mark, .caveat")


@pytest.mark.hub
def test_an_examples_keys_do_not_linger_even_after_going_back(page, marked):
    page.click("Pasted passage")
    assert 'key "vllm" in part of the text' in page.wait_for(".headline")
    assert "No production key was tested" in page.text(".verdict")
    assert 'found for key "house"' in page.analyse(marked)
    page.click("Human text")
    page.wait_for(".headline", "No watermark")
    page.click("API")
    page.one(".endpoint")
    page.driver.back()
    page.until(lambda: page.offers("Analyse"))
    assert 'found for key "house"' in page.analyse(marked)


def test_the_verdict_says_that_no_production_key_was_tested(page, serve, prose):
    page.visit(serve()[0])
    assert "No production key was tested" in page.analyse(prose)
    page.click("Mark copies")
    assert "wmtrace keys new" in page.one("#mark pre").text


def test_the_verdict_names_pages_without_text(page, tmp_path, prose):
    pdf = fpdf.FPDF()
    pdf.set_font("helvetica")
    pdf.add_page()
    pdf.multi_cell(0, text=prose)
    for _ in range(2):
        pdf.add_page()
        pdf.image(TESTS.parent / "docs/images/app.png", w=100)
    pdf.output(tmp_path / "scan.pdf")
    page.choose(tmp_path / "scan.pdf")
    assert "pages 2-3 of 3 could not be read" in page.wait_for(".headline")
    assert "pages 2-3 of 3" in page.text(".caveat")


def test_the_verdict_says_when_a_password_did_not_open_the_payload(page):
    rows = map(json.loads, (TESTS / "data/character-samples.jsonl").read_text("utf-8").splitlines())
    locked = next(row for row in rows if row["tool"] == "stegcloak hmac")
    page.one("summary").click()
    page.one("#password").send_keys("wrong")
    assert "the password does not open it" in page.analyse(locked["text"])
    page.fill("#password", locked["password"])
    opened = page.analyse(locked["text"])
    assert locked["payload"] in opened
    assert "does not open" not in opened


def test_a_prompt_is_sent_only_if_one_is_given(page, prose):
    page.run(
        """const real = fetch;
        window.fetch = (path, options) => (window.sent = options.body) && real(path, options)"""
    )
    page.one("summary").click()
    for prompt in ("", "Write a licence."):
        page.fill("#prompt", prompt)
        assert "No watermark" in page.analyse(prose)
        assert json.loads(page.run("return sent.text()")).get("prompt") == (prompt or None)


def test_a_passage_is_the_loudest_thing_and_shading_is_a_choice(page, marked, prose):
    page.analyse(prose)
    assert not page.all(f"{SHADED}, .text mark")
    page.analyse(f"{prose} {marked} {prose}")
    assert style(page, ".text mark", "background-color") != style(page, ".text", "background-color")
    assert not page.all(SHADED)
    page.one("#shading").click()
    page.one(SHADED)
    page.one("#shading").click()
    page.until(lambda: not page.all(SHADED))


def test_markup_stays_text_and_a_passage_is_quoted_by_both_ends(page, keyring, marked, prose):
    family = "\U0001f468\u200d\U0001f469\u200d\U0001f467"
    text = f"{family * 200} {HOSTILE} {prose} {marked} {prose}"
    page.analyse(text)
    (span,) = wmtrace.analyze(text, keyring=keyring)[1].result["spans"]
    passage = text[span["start"] : span["end"]]
    assert (page.text(".text"), page.text(".text mark")) == (text, passage)
    quoted = page.text(".passages blockquote").split()
    assert (quoted[:8], quoted[-8:]) == (passage.split()[:8], passage.split()[-8:])
    assert len(quoted) < len(passage.split()) / 2
    assert page.driver.title == "WMTrace"
    assert not page.all("#result img, #result script")


def is_at_top(page, panel):
    """Even a few frames later."""
    return page.driver.execute_async_script(
        """const [panel, done] = arguments;
        requestAnimationFrame(() => requestAnimationFrame(() => done(panel.scrollTop === 0)))""",
        panel,
    )


def test_a_long_text_opens_at_its_passage_and_a_link_leads_back_to_it(page, marked):
    manual = "\n".join(topics.values())
    text = f"a\u200bb {manual[:200_000]}\n{marked}\n{manual[200_000:250_000]}"
    page.analyse(text)
    page.until(lambda: page.is_in_sight(page.one(".text mark")))
    far = page.one(".text > div:nth-child(30)")
    assert far.value_of_css_property("content-visibility") == "auto"
    panel = page.one(".text")
    page.until(lambda: page.run("arguments[0].scrollTop = 0", panel) or is_at_top(page, panel))
    page.one(".passages a").click()
    page.until(lambda: page.is_in_sight(page.one(".text mark")))
    assert page.text(".text").endswith(text[-1000:])


def test_characters_are_spelt_out_only_where_they_do_not_belong(page, tmp_path, prose):
    ordinary = "会議\u3000メモ \u0645\u06cc\u200c\u0631\u0648\u0645"
    path = tmp_path / f"{ordinary}.txt"
    path.write_text(wmtrace.embed(prose * 3, f"{ordinary} <b>x\u200by\u202e"), "utf-8")
    page.choose(path)
    assert f"{ordinary}.txt" in page.wait_for(".verdict")
    assert page.text(".payload") == f"{ordinary} <b>x\\u200by\\u202e"
    assert ordinary in page.text(".text .chip")


def test_the_copy_message_mentions_a_watermark_only_if_one_was_found(page, marked, prose):
    for text, message in [
        (marked, "is still there"),
        (prose, "no hidden payload to remove."),
        (wmtrace.embed(prose, "x"), "payloads were removed."),
    ]:
        page.analyse(text)
        page.click("Copy cleaned text")
        assert ("still there" in page.wait_for("#action-status", message)) == (text is marked)
    assert page.clipboard() == prose


def test_the_report_file_has_its_date_and_every_key_and_prints_whole_cards(
    page, cli, tmp_path, keyring_file, prose
):
    essay = tmp_path / "essay.txt"
    essay.write_text(f"{HOSTILE} {prose}", "utf-16")
    keys = {f"key{n}": {"dialect": "kgw-toy", "key": f"secret number {n}"} for n in range(12)}
    keyring = keyring_file(**keys, copies={"dialect": "zero-width", "key": "another long secret"})
    before = datetime.datetime.now(datetime.UTC).replace(microsecond=0)
    cli("analyze", "essay.txt", "--html", "report.html", "--keyring", keyring, "--alpha", 0.001)
    page.visit((tmp_path / "report.html").as_uri())
    record = page.text(".record")
    for fact in (hashlib.sha256(essay.read_bytes()).hexdigest(), "0.001", *keys, "copies"):
        assert fact in record
    assert before <= datetime.datetime.fromisoformat(page.one("time").get_attribute("datetime"))
    assert style(page, ".record", "border-top-left-radius") == "12px"
    assert not page.all("script, img, link")
    sheets = [
        sheet.get_textpage().get_text_range() for sheet in pypdfium2.PdfDocument(page.printed())
    ]
    cards = [(sheet.count("Grade E3"), sheet.count("show one.")) for sheet in sheets]
    assert sum(tops for tops, _ in cards) == len(keys)
    assert sum(tops > 0 for tops, _ in cards) > 1
    assert all(tops == bottoms for tops, bottoms in cards[1:])


def test_the_api_page_shows_types_and_examples_without_markdown(page):
    page.click("API")
    shown = page.wait_for("main", "POST /api/analyze")
    assert "`" not in shown
    assert {"string, required", "file, required", "number or null"} <= set(page.texts(".type"))
    assert '"adjusted_p_value"' in page.text(".example")


def test_the_theme_switches_and_is_remembered(page):
    first = style(page, "body", "background-color")
    page.click("Light / dark")
    page.click("API")
    page.one(".endpoint")
    assert style(page, "body", "background-color") != first
    page.click("Light / dark")


def test_a_narrow_window_needs_no_sideways_scroll_and_hebrew_starts_on_the_right(page, marked):
    page.run("document.documentElement.style.width = '340px'")
    page.analyse("שלום עולם\n" + "x" * 500 + "\n" + marked)
    assert page.run("return document.body.scrollWidth") <= 340
    left = page.run(
        """const range = new Range(), words = document.querySelector(".text > div").firstChild;
        range.setStart(words, 0); range.setEnd(words, 4);
        return range.getBoundingClientRect().left"""
    )
    assert left > 170
