"""Running a notebook in a fresh kernel of this interpreter."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from jupyter_client.kernelspec import NATIVE_KERNEL_NAME, KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import DeadKernelError
from nbclient.output_widget import OutputWidget
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_notebook

from toolkit.core.errors import InputError

_COLOURS = re.compile(r"\x1b\[[\d;]*[A-Za-z]")
_LONGEST_SOCKET = 100  # bytes in its path, which macOS limits to 103 with the number that Jupyter adds
_SET_UP = "__import__('toolkit').house_style()"
# An error's notes say which panel of a control failed. IPython 7 leaves them out of its traceback.
_NOTES = "for _ in getattr(__import__('sys').last_value, '__notes__', ()): print(_)"


class _SilentOutput(OutputWidget):
    """An Output widget that tells the kernel nothing. A message sent while a cell runs can leave the run waiting for
    ever, and a page shows only a note in the widget's place."""

    def sync_state(self) -> None:
        pass


def run_notebook(notebook: NotebookNode, path: Path) -> None:
    """Fill in the outputs, working in the notebook's folder. Any error, even in showing a value, stops the run."""
    prepared = new_notebook()
    prepared.cells = [new_code_cell(_SET_UP), *notebook.cells]
    with _kernel(prepared, path.resolve().parent) as client:
        for position, cell in enumerate(client.nb.cells):
            try:
                client.execute_cell(cell, position, store_history=position > 0)
            except DeadKernelError as error:
                raise InputError(f"{where(path, cell)} stopped Python itself, perhaps for lack of memory.") from error
            for output in cell.get("outputs", []):
                if output.output_type == "error" and "raises-exception" not in cell.metadata.get("tags", []):
                    notes = client.execute_cell(new_code_cell(_NOTES), position, store_history=False).outputs
                    raise InputError(
                        f"{where(path, cell)} failed with {error_text(output)}\n"
                        f"{''.join(note.get('text', '') for note in notes)}"
                        "Run the notebook in JupyterLab to see the whole error."
                    )


@contextmanager
def _kernel(notebook: NotebookNode, folder: Path) -> Iterator[NotebookClient]:
    # With no folders to search, the only kernel is this interpreter's, whatever others are installed under its name.
    manager = AsyncKernelManager(kernel_name=NATIVE_KERNEL_NAME, kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
    with TemporaryDirectory() as private:
        # Anyone on the machine can listen to a port. Only we can reach a socket in this folder.
        socket = str(Path(private, "kernel"))
        if os.name == "posix" and len(os.fsencode(socket)) <= _LONGEST_SOCKET:
            manager.transport, manager.ip = "ipc", socket
        elif manager.has_trait("transport_encryption"):
            manager.transport_encryption = "auto"
        client = NotebookClient(notebook, manager, timeout=None, allow_errors=True, record_timing=False)
        client.widget_registry["@jupyter-widgets/output"]["OutputModel"] = _SilentOutput
        client.reset_execution_trackers()
        environment = {**os.environ, "MPLBACKEND": "module://matplotlib_inline.backend_inline"}
        with client.setup_kernel(cleanup_kc=True, cwd=str(folder), env=environment):
            yield client


def where(path: Path, cell: NotebookNode) -> str:
    """Words that lead a reader to a cell."""
    return f"In {path.name}, the cell that starts {cell.source.strip().partition(chr(10))[0][:60]!r}"


def error_text(output: NotebookNode) -> str:
    return f"{output.ename}: {plain_output(output.evalue)}"


def plain_output(text: str) -> str:
    return _COLOURS.sub("", text)
