"""A real browser, and the checks that every page must pass."""

import os
import re
import shutil
from itertools import product
from random import Random

import pytest
from firefox import firefox_page

_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
_PROSE = """() => {
    const copy = document.body.cloneNode(true);
    copy.querySelectorAll("pre, code, style").forEach(node => node.remove());
    return copy.textContent;
}"""
_EMPTY_CHOICES = """(box, choices) => choices.filter(choice => {
    const controls = box.querySelectorAll(":scope > form > fieldset");
    choice.forEach((option, i) => controls[i].querySelectorAll("input")[option].checked = true);
    return ![...box.querySelectorAll(":scope > .panel")].some(panel => getComputedStyle(panel).display != "none");
})"""


@pytest.fixture(scope="session")
def program():
    """program(*names) is the path of the first one installed. With none, the test is skipped, or fails in CI."""

    def find(*names):
        if path := next(filter(None, map(shutil.which, names)), None):
            return path
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{names[0]} is not installed")

    return find


@pytest.fixture(scope="module")
def browser(program):
    path = program("chromium", "chromium-browser", "google-chrome")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=path, args=_QUIET)
        yield chromium
        chromium.close()


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def either_page(request, program, tmp_path_factory):
    """A page in each browser in turn, since the controls rest on recent CSS. Use what `FirefoxPage` offers."""
    if request.param == "chromium":
        yield request.getfixturevalue("browser").new_context(offline=True).new_page()
    else:
        with firefox_page(program("firefox-esr", "firefox"), tmp_path_factory.mktemp("profile")) as page:
            yield page


@pytest.fixture
def open_page(browser):
    """open_page(path) opens a file with the network blocked, checks it, and returns the Playwright page.

    A request or a console error at any time in the test fails it.
    """
    context, faults = browser.new_context(offline=True), []

    def open_and_check(path):
        page, address = context.new_page(), path.resolve().as_uri()
        page.on("request", lambda sent: sent.is_navigation_request() or faults.append(f"request for {sent.url}"))
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.goto(address)
        _check(page, path.parent)
        return page

    yield open_and_check
    context.close()
    assert faults == []


def _check(page, folder):
    assert page.locator("script").count() == 0
    assert page.locator("h1").count() == 1
    assert re.findall(r"\\[a-zA-Z]{2,}|\$\$|\$\w[_^]", page.evaluate(_PROSE)) == [], "raw TeX"
    assert re.findall(r"<Axes|<Figure|Warning: | at 0x", "".join(page.locator(".printed").all_text_contents())) == []
    assert page.evaluate("[...document.images].filter(image => !image.alt || !image.naturalWidth).length") == 0
    ids = page.evaluate("[...document.querySelectorAll('[id]')].map(node => node.id)")
    assert len(ids) == len(set(ids))
    for href in page.evaluate("[...document.links].map(link => decodeURIComponent(link.getAttribute('href')))"):
        file, _, anchor = href.partition("#")
        assert ":" in file or ((folder / file).exists() if file else anchor in ids), f"dead link {href}"
    for box in page.locator(".switch").all():
        sizes = box.evaluate("box => [...box.querySelectorAll(':scope > form > fieldset')].map(f => f.elements.length)")
        choices = list(product(*map(range, sizes)))
        assert box.evaluate(_EMPTY_CHOICES, Random(0).sample(choices, min(len(choices), 64))) == []
    page.evaluate("[...document.forms].forEach(form => form.reset())")
    page.set_viewport_size({"width": 375, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 375, "wider than a phone"
    page.set_viewport_size({"width": 1280, "height": 900})
