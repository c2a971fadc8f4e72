"""A real JupyterLab, and notebooks to open in it."""

import json
import os
import subprocess
import sys
import time

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook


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
