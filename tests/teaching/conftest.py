"""A real JupyterLab, and notebooks to open in it."""

import json
import os
import subprocess
import sys
import time
from types import SimpleNamespace
from urllib.parse import urlencode

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_raw_cell


@pytest.fixture(scope="module")
def lab(browser, tmp_path_factory):
    """A server of the folder lab.root. lab.run(path) opens a notebook, runs it, and returns the Playwright page."""
    home, root = tmp_path_factory.mktemp("jupyter"), tmp_path_factory.mktemp("work")
    for plugin, settings in {
        "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
        "docmanager-extension/plugin": {"autosave": False},
        "notebook-extension/tracker": {"windowingMode": "none"},
    }.items():
        file = home / "settings" / "@jupyterlab" / f"{plugin}.jupyterlab-settings"
        file.parent.mkdir(parents=True)
        file.write_text(json.dumps(settings), encoding="utf-8")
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

    def address(route, **query):
        return f"{server['url']}{route}?{urlencode({'token': server['token'], **query})}"

    def run(path):
        page = context.new_page()
        page.set_default_timeout(60_000)
        page.goto(address(f"lab/tree/{path.relative_to(root).as_posix()}"))
        page.wait_for_function("window.jupyterapp?.shell.currentWidget?.sessionContext?.kernelDisplayStatus == 'idle'")
        page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells')")
        return page

    with (home / "log").open("wb") as log:
        process = subprocess.Popen(command, env=environment, stdout=log, stderr=log)
    try:
        server = _started(process, home)
        with browser.new_context(viewport={"width": 1280, "height": 1600}) as context:
            yield SimpleNamespace(root=root, run=run, address=address)
    finally:
        process.terminate()
        process.wait(30)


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
    """write_notebook(path, *cells). A cell is Markdown unless it starts with ">>> " or "RAW "."""
    kinds = {">>> ": new_code_cell, "RAW ": new_raw_cell}

    def write(path, *sources):
        cells = [kinds[text[:4]](text[4:]) if text[:4] in kinds else new_markdown_cell(text) for text in sources]
        kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
        path.parent.mkdir(parents=True, exist_ok=True)
        nbformat.write(new_notebook(cells=cells, metadata={"kernelspec": kernel}), path)
        return path

    return write
