"""The "Boardlens" entry of JupyterLab's export menu, which is also ``jupyter nbconvert --to boardlens``."""

from pathlib import Path
from typing import Any

from nbconvert.exporters import Exporter
from nbformat import NotebookNode


class PageExporter(Exporter):
    """Runs a notebook afresh, and gives the page that `boardlens export` would."""

    export_from_notebook = "boardlens page"
    output_mimetype = "text/html"

    def _file_extension_default(self) -> str:
        return ".html"

    def from_notebook_node(self, nb: NotebookNode, resources: Any = None, **_: Any) -> tuple[Any, Any]:
        # JupyterLab loads every exporter just to fill its menu.
        from toolkit.teaching.export.pages import single_page

        notebook, resources = super().from_notebook_node(nb, resources)
        about = resources["metadata"]
        return single_page(notebook, Path(about.get("path") or ".", f"{about['name']}.ipynb")), resources
