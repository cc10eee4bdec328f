"""Real Chromium and Firefox, as their makers ship them, driven through WebDriver."""

import base64
import os
import shutil
import time
from contextlib import suppress

import pytest
import tomli_w

import wmtrace

KEYS = {
    "house": {"dialect": "kgw-toy", "key": "8675309-secret"},
    "copies": {"dialect": "zero-width", "key": "5b2d48f6a0c4e8b1d5f92736"},
}
WAIT_SECONDS = 90

# Run once a page has loaded. What they gather fails the test at its end.
WATCH = """
window.problems = [];
addEventListener("error", (event) => problems.push(event.message));
addEventListener("unhandledrejection", (event) => problems.push(String(event.reason)));
addEventListener("securitypolicyviolation", (event) => problems.push(event.violatedDirective));
"""


def find_program(*names):
    path = next(filter(None, map(shutil.which, names)), None)
    return path or pytest.skip(f"{names[0]} is not on PATH")


def start_chromium(webdriver, downloads):
    options = webdriver.ChromeOptions()
    options.binary_location = find_program("chromium", "chromium-browser")
    options.accept_insecure_certs = True
    options.add_argument("--headless")
    options.add_argument("--disable-component-update")
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    preferences = {
        "download.default_directory": str(downloads),
        "profile.default_content_setting_values.automatic_downloads": 1,
    }
    options.add_experimental_option("prefs", preferences)
    return webdriver.Chrome(options, webdriver.ChromeService(find_program("chromedriver")))


def start_firefox(webdriver, downloads):
    options = webdriver.FirefoxOptions()
    options.binary_location = find_program("firefox", "firefox-esr")
    options.accept_insecure_certs = True
    options.add_argument("--headless")
    options.set_preference("network.dns.disabled", True)
    options.set_preference("network.proxy.type", 0)
    options.set_preference("browser.download.folderList", 2)
    options.set_preference("browser.download.dir", str(downloads))
    options.set_preference("browser.download.alwaysOpenPanel", False)
    return webdriver.Firefox(options, webdriver.FirefoxService(find_program("geckodriver")))


class Page:
    """What a user does and sees. Places are CSS selectors, and buttons go by their words."""

    def __init__(self, driver, downloads):
        self.driver = driver
        self.downloads = downloads
        self.run = driver.execute_script

    def visit(self, address):
        self.driver.get(address)
        self.run(WATCH)

    def until(self, condition):
        deadline = time.monotonic() + WAIT_SECONDS
        while not (result := condition()):
            assert time.monotonic() < deadline, self.texts(".status, .verdict")
            time.sleep(0.02)
        return result

    def all(self, place):
        return self.driver.find_elements("css selector", place)

    def one(self, place):
        return self.until(lambda: self.all(place))[0]

    def texts(self, place):
        return self.run(
            "return [...document.querySelectorAll(arguments[0])].map((e) => e.textContent)", place
        )

    def text(self, place):
        return "".join(self.texts(place))

    def wait_for(self, place, words=""):
        self.until(lambda: any(words in text and text for text in self.texts(place)))
        return self.text(place)

    def offers(self, words):
        found = self.driver.find_elements("xpath", f"//*[self::button or self::a][.='{words}']")
        return next((each for each in found if each.is_displayed()), None)

    def click(self, words):
        self.until(lambda: self.offers(words)).click()

    def fill(self, place, text):
        """WebDriver cannot type emoji, and would take minutes over a long text."""
        script = "arguments[0].value = arguments[1]; arguments[0].dispatchEvent(arguments[2])"
        event = "new Event('input', {bubbles: true})"
        self.run(script.replace("arguments[2]", event), self.one(place), text)

    def choose(self, *paths, place="#file"):
        self.one(place).send_keys("\n".join(map(str, paths)))

    def analyse(self, text):
        self.fill("#text", text)
        self.click("Analyse")
        return self.wait_for("#result .verdict, #status.error, #token-error")

    def download(self, words):
        def finished():
            files = list(self.downloads.iterdir())
            partial = any(file.suffix in (".part", ".crdownload") for file in files)
            whole = [file for file in files if not file.name.startswith(".")]
            with suppress(FileNotFoundError):
                return whole[0] if whole and not partial and whole[0].stat().st_size else None

        for earlier in self.downloads.iterdir():
            earlier.unlink()
        self.click(words)
        return self.until(finished)

    def clipboard(self):
        from selenium.webdriver import Keys

        box = self.run("return document.body.appendChild(document.createElement('textarea'))")
        box.send_keys(Keys.CONTROL, "v")
        return self.until(lambda: box.get_property("value"))

    def is_in_sight(self, element):
        """Whether its first line is what one sees at that point of the window."""
        return self.run(
            """const [element] = arguments, line = element.getClientRects()[0];
            const seen = document.elementFromPoint(line.left + 2, line.top + line.height / 2);
            return element.contains(seen)""",
            element,
        )

    def printed(self):
        return base64.b64decode(self.driver.print_page())


@pytest.fixture(
    scope="session", params=[start_chromium, start_firefox], ids=["chromium", "firefox"]
)
def browser(request, tmp_path_factory):
    webdriver = pytest.importorskip("selenium.webdriver")
    downloads = tmp_path_factory.mktemp("downloads")
    driver = request.param(webdriver, downloads)
    driver.set_window_size(1200, 900)
    yield Page(driver, downloads)
    driver.quit()


@pytest.fixture(scope="session")
def keyring_path(tmp_path_factory):
    path = tmp_path_factory.mktemp("keys") / "keyring.toml"
    path.write_text(tomli_w.dumps({"keys": KEYS}), "utf-8")
    return path


@pytest.fixture(scope="session")
def keyring(keyring_path):
    return wmtrace.load_keyring(keyring_path)


@pytest.fixture(scope="session")
def marked(keyring):
    return wmtrace.generate_toy(keyring["house"])


@pytest.fixture(scope="session")
def address(serve, keyring_path):
    return serve("--keyring", keyring_path)[0]


@pytest.fixture
def page(browser, address):
    browser.visit(address)
    yield browser
    assert not browser.run("return window.problems")
