from nbformat.v4 import new_code_cell, new_notebook

from toolkit.teaching.export.run import run_notebook


def test_every_plot_in_a_kernel_is_shown(tmp_path):
    setup = "import toolkit as tk\nagreed = tk.consensus([[1, 1, 2, 2], [1, 1, 1, 2]], k=[2, 3])"
    notebook = new_notebook(cells=[new_code_cell(code) for code in (setup, "agreed.plot()", "agreed.plot()")])
    run_notebook(notebook, tmp_path / "plots.ipynb")
    for cell in notebook.cells[1:]:
        assert any("<img" in output.get("data", {}).get("text/html", "") for output in cell.outputs)
