"""A real browser, a real JupyterLab, and the checks that every page must pass."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from itertools import product
from random import Random

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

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


@pytest.fixture
def run_in_lab(browser, tmp_path):
    """run_in_lab(path, root=None) opens a notebook in JupyterLab, runs every cell, and returns the Playwright page."""
    home, context, servers = tmp_path / "jupyter", browser.new_context(viewport={"width": 1280, "height": 2400}), []
    for plugin, settings in {
        "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
        "docmanager-extension/plugin": {"autosave": False},
        "notebook-extension/tracker": {"windowingMode": "none"},
    }.items():
        file = home / "settings" / "@jupyterlab" / f"{plugin}.jupyterlab-settings"
        file.parent.mkdir(parents=True)
        file.write_text(json.dumps(settings), encoding="utf-8")

    def run(path, root=None):
        root = root or path.parent
        folders = {
            "JUPYTER_CONFIG_DIR": "config",
            "JUPYTER_DATA_DIR": "data",
            "JUPYTER_RUNTIME_DIR": "runtime",
            "JUPYTERLAB_SETTINGS_DIR": "settings",
            "JUPYTERLAB_WORKSPACES_DIR": "workspaces",
        }
        environment = os.environ | {name: str(home / folder) for name, folder in folders.items()}
        environment.pop("MPLBACKEND", None)
        options = ["--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0", "--expose-app-in-browser"]
        command = [sys.executable, "-m", "jupyterlab", *options, "--LabApp.extension_manager=readonly", str(root)]
        with (home / "log").open("wb") as log:
            servers.append(subprocess.Popen(command, env=environment, stdout=log, stderr=log))
        server = _started(servers[-1], home)
        page = context.new_page()
        page.set_default_timeout(120_000)
        page.goto(f"{server['url']}lab/tree/{path.relative_to(root).as_posix()}?token={server['token']}")
        page.wait_for_function("window.jupyterapp?.shell.currentWidget?.sessionContext?.kernelDisplayStatus == 'idle'")
        page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells')")
        return page

    yield run
    context.close()
    for server in servers:
        server.terminate()
        server.wait(30)


def _started(process, home):
    deadline = time.monotonic() + 120
    while process.poll() is None and time.monotonic() < deadline:
        for file in home.glob("runtime/jpserver-*.json"):
            if (text := file.read_text(encoding="utf-8")).endswith("}"):
                return json.loads(text)
        time.sleep(0.1)
    pytest.fail(f"JupyterLab did not start:\n{(home / 'log').read_text(encoding='utf-8')}")


@pytest.fixture(scope="session")
def write_notebook():
    """write_notebook(path, *cells). A cell is Markdown unless it starts with ">>> "."""

    def write(path, *sources):
        cells = [new_code_cell(text[4:]) if text.startswith(">>> ") else new_markdown_cell(text) for text in sources]
        kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
        path.parent.mkdir(parents=True, exist_ok=True)
        nbformat.write(new_notebook(cells=cells, metadata={"kernelspec": kernel}), path)
        return path

    return write
