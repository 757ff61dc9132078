"""Reports in real browsers: Chromium and Firefox, headless and with no way onto the network."""
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from selenium import webdriver
from selenium.webdriver import ActionChains
from selenium.webdriver.chrome.service import Service as ChromeService
from selenium.webdriver.common.by import By
from selenium.webdriver.firefox.service import Service as FirefoxService
from selenium.webdriver.support.ui import WebDriverWait

from cli.command import ROOT

GECKODRIVER = shutil.which("geckodriver", path=f"{ROOT}/.deps/geckodriver/bin:{os.environ['PATH']}")
PATIENCE_S = 60

# Put before the page's own script: neither driver reports every kind of error in both browsers.
ERROR_TRAP = """<script>
var errors = [];
addEventListener("error", (event) => errors.push(event.message));
addEventListener("unhandledrejection", (event) => errors.push(String(event.reason)));
addEventListener("securitypolicyviolation", (event) => errors.push(event.violatedDirective));
</script>"""


def start_chromium(downloads: Path) -> Any:
    options = webdriver.ChromeOptions()
    for flag in ("--headless=new", "--disable-gpu", "--disable-dev-shm-usage", "--disable-quic",
                 "--disable-background-networking", "--disable-component-update",
                 "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1"):
        options.add_argument(flag)
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    service = ChromeService(shutil.which("chromedriver") or "")
    driver = webdriver.Chrome(service=service, options=options)
    driver.execute_cdp_cmd("Browser.setDownloadBehavior",
                           {"behavior": "allow", "downloadPath": str(downloads)})
    return driver


def start_firefox(downloads: Path) -> Any:
    options = webdriver.FirefoxOptions()
    options.binary_location = shutil.which("firefox-esr") or shutil.which("firefox") or ""
    options.add_argument("-headless")
    preferences: dict[str, Any] = {
        "network.dns.disabled": True,
        "network.captive-portal-service.enabled": False,
        "network.connectivity-service.enabled": False,
        "browser.download.folderList": 2,
        "browser.download.dir": str(downloads),
        "browser.download.alwaysOpenPanel": False,
        "dom.w3c_touch_events.enabled": 1,
    }
    for name, value in preferences.items():
        options.set_preference(name, value)
    service = FirefoxService(GECKODRIVER or "geckodriver", log_path=os.devnull)
    return webdriver.Firefox(service=service, options=options)


class Page:
    """A browser with a report in it."""

    def __init__(self, driver: Any, downloads: Path) -> None:
        self.driver, self.downloads = driver, downloads
        driver.set_window_size(1200, 900)

    def open(self, report: Path, fragment: str = "") -> "Page":
        watched = report.with_suffix(".watched.html")
        source = report.read_text(encoding="utf-8")
        watched.write_text(source.replace("<title>", ERROR_TRAP + "<title>", 1), encoding="utf-8")
        self.driver.get("about:blank")
        self.driver.get(watched.as_uri() + fragment)
        assert self.value("document.body.dataset.readyMs"), self.value("errors")
        return self.settle()

    @contextmanager
    def on_a_phone(self, report: Path) -> Iterator[None]:
        """In a frame, since browsers do not make a window this narrow."""
        phone = report.with_name("phone.html")
        phone.write_text("<script>errors = []; working = false</script>"
                         f'<iframe src="{report.name}" width="360" height="700"></iframe>')
        self.driver.get(phone.as_uri())
        self.driver.switch_to.frame(0)
        try:
            assert self.value("document.body.dataset.readyMs")
            yield
        finally:
            self.driver.switch_to.default_content()

    def wait(self, condition: Any) -> Any:
        return WebDriverWait(self.driver, PATIENCE_S, 0.02).until(lambda _: condition())

    def settle(self) -> "Page":
        """Waits until the figures have caught up with the range."""
        self.wait(lambda: self.value("!working"))
        assert self.value("errors") == []
        return self

    def value(self, expression: str) -> Any:
        """In the page's own scope, which Firefox hides from a driver's scripts."""
        return self.driver.execute_script(
            "const script = document.createElement('script');"
            "window.answer = null;"
            "script.text = `window.answer = [${arguments[0]}]`;"
            "document.head.appendChild(script).remove();"
            "return window.answer[0];", expression)

    def each(self, selector: str, expression: str) -> Any:
        return self.value(f"[...document.querySelectorAll(`{selector}`)]"
                          f".map((node) => {expression})")

    def text(self, selector: str = "body") -> Any:
        return self.value(f"document.querySelector(`{selector}`).innerText")

    def rows(self, selector: str) -> Any:
        return self.each(f"{selector} tr", "[...node.cells].map((cell) => cell.innerText.trim())")

    def find(self, selector: str) -> Any:
        """The element, in the middle of the window."""
        element = self.driver.find_element(By.CSS_SELECTOR, selector)
        self.driver.execute_script("arguments[0].scrollIntoView({block: 'center'})", element)
        return element

    def actions(self) -> Any:
        return ActionChains(self.driver, duration=0)

    def click(self, selector: str) -> "Page":
        self.actions().click(self.find(selector)).perform()
        return self.settle()

    def press(self, *keys: str) -> "Page":
        self.actions().send_keys(*keys).perform()
        return self.settle()

    def go_to(self, fragment: str) -> "Page":
        """Edits the address, as a user can."""
        self.driver.execute_async_script(
            "addEventListener('hashchange', () => arguments[1](), {once: true});"
            "location.hash = arguments[0];", fragment)
        return self.settle()

    def address(self) -> dict[str, float]:
        given = self.value("[...new URLSearchParams(location.hash.slice(1))]")
        return {name: float(value) for name, value in given}

    def is_on_screen(self, selector: str) -> Any:
        box = self.value(f"document.querySelector(`{selector}`).getBoundingClientRect().toJSON()")
        return 0 <= box["top"] + box["height"] / 2 <= self.value("innerHeight")
