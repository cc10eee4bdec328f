"""Each failure names its cause, and leaves no result behind."""

import pytest

TOKEN = "a-long-enough-token"


def shows_a_result(page):
    buttons = ("Download report", "Download all reports", "Copy cleaned text")
    return bool(page.all(".report, #overview tbody tr")) or any(map(page.offers, buttons))


@pytest.mark.parametrize("change", ["text", "keys", "prompt", "password"])
def test_a_result_goes_as_soon_as_what_it_answers_changes(page, marked, change):
    page.one("summary").click()
    page.analyse(marked)
    assert shows_a_result(page)
    if change == "keys":
        page.one("#keys option[value=examples]").click()
    else:
        page.one(f"#{change}").send_keys("x")
    assert not shows_a_result(page)


def test_an_answer_that_comes_after_the_text_changed_is_dropped(page, marked):
    page.fill("#text", marked)
    page.run(
        """const real = fetch;
        window.fetch = async (path, options) => {
          const answer = await (await real(path, {...options, signal: null})).json();
          document.getElementById("text").dispatchEvent(new Event("input"));
          setTimeout(() => document.title = "answered");
          return {ok: true, headers: new Headers(), json: async () => answer};
        }"""
    )
    page.click("Analyse")
    page.until(lambda: page.driver.title == "answered")
    assert not shows_a_result(page)


def test_blank_and_binary_input_replace_the_last_result(page, marked, tmp_path):
    page.analyse(marked)
    page.run("document.getElementById('text').value = ' \\n\\t'")
    page.click("Analyse")
    assert "blank" in page.wait_for("#status.error")
    assert not shows_a_result(page)
    page.analyse(marked)
    (tmp_path / "a.bin").write_bytes(bytes(range(256)))
    page.choose(tmp_path / "a.bin")
    assert "binary" in page.wait_for("#status.error")
    assert not shows_a_result(page)


def test_a_file_changed_on_disk_is_named_as_the_cause(page, marked, prose, tmp_path):
    (path := tmp_path / "essay.txt").write_text(marked)
    page.choose(path)
    page.wait_for(".headline", "Watermark found")
    path.write_text(prose[:600], "utf-8")
    page.click("Analyse")
    assert "was changed" in page.wait_for("#status.error")
    assert not shows_a_result(page)
    page.choose(path)
    page.wait_for(".headline", "No watermark")


def test_a_wrong_token_a_proxys_page_and_a_stopped_server_keep_the_file_for_another_try(
    page, serve, proxy, keyring_path, marked, tmp_path
):
    upstream, server = serve("--token", TOKEN, "--keyring", keyring_path)
    page.visit(proxy(upstream).address)
    (tmp_path / "essay.txt").write_text(marked)
    page.choose(tmp_path / "essay.txt")
    page.wait_for("#token-error", "Enter the access token")
    for wrong in ("not the right token", "пароль"):
        page.fill("#token", wrong)
        page.click("Analyse")
        page.wait_for("#token-error", "This token is wrong")
    assert page.driver.switch_to.active_element == page.one("#token[aria-invalid]")
    assert "header" not in page.text("main")
    page.fill("#token", TOKEN)
    page.click("Analyse")
    assert "essay.txt" in page.wait_for(".verdict.found")
    assert not page.text("#token-error")
    server.kill()
    server.wait()
    page.click("Analyse")
    assert "(HTTP 502), not WMTrace" in page.wait_for("#status.error")
    assert not shows_a_result(page)
    assert page.one("#chosen-name").text == "essay.txt"


def test_a_stopped_server_is_named_as_the_cause(page, serve, prose):
    address, server = serve()
    page.visit(address)
    page.analyse(prose)
    server.kill()
    server.wait()
    for button in ("Analyse", "vLLM"):
        page.click(button)
        assert "wmtrace serve is still running" in page.wait_for("#status.error")
        assert not shows_a_result(page)
