"""Write a study's tables and figures in every format."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from toolkit.core.errors import InputError, listed
from toolkit.report.page.figures import figure_of, render
from toolkit.report.paper.delimited import write_csv
from toolkit.report.paper.layout import PaperTable


def write_paper(
    tables: Sequence[PaperTable], methods: str, folder: str | Path, figures: Mapping[str, Any] | None = None
) -> None:
    """Write tables as CSV, Excel, Word and LaTeX, and figures as PDF and PNG.

    Parameters
    ----------
    tables : list of PaperTable
        In the order in which they are numbered.
    methods : str
        The text that comes before them. Blank lines separate its paragraphs.
    folder : str or Path
        Gets tables/NAME.csv, figures/NAME, and in paper/: tables.xlsx, tables.docx, tables.tex and latex/NAME.tex.
    figures : dict, optional
        From a name to a figure or its axes.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import pandas as pd
    >>> from toolkit.report.paper import PaperTable, write_paper
    >>> table = PaperTable("sizes", "Board sizes", pd.DataFrame({"mean_seats": [7.25]}))
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     write_paper([table], "Seats were counted.", folder)
    ...     sorted(path.name for path in pathlib.Path(folder).rglob("*.*"))
    ['sizes.csv', 'sizes.tex', 'tables.docx', 'tables.tex', 'tables.xlsx']
    """
    from toolkit.report.paper.latex import write_latex
    from toolkit.report.paper.word import write_word
    from toolkit.report.paper.workbook import write_workbook

    if repeated := [name for name, times in Counter(table.name.lower() for table in tables).items() if times > 1]:
        raise InputError(f"More than one table is called {listed(map(repr, repeated))}. Give each its own name.")
    data, paper = Path(folder, "tables"), Path(folder, "paper")
    for part in (data, paper):
        part.mkdir(parents=True, exist_ok=True)
    for table in tables:
        write_csv(table.frame, data / f"{table.name}.csv")
    write_workbook(tables, methods, paper / "tables.xlsx")
    write_word(tables, methods, paper / "tables.docx")
    write_latex(tables, methods, paper)
    for name, figure in (figures or {}).items():
        save_figure(figure, Path(folder, "figures", name))


def write_table(table: PaperTable, folder: str | Path) -> None:
    """Write one table as NAME.csv, NAME.xlsx, NAME.docx and NAME.tex."""
    from toolkit.report.paper import latex, word, workbook

    Path(folder).mkdir(parents=True, exist_ok=True)
    write_csv(table.frame, Path(folder, f"{table.name}.csv"))
    workbook.write_workbook([table], "", Path(folder, f"{table.name}.xlsx"))
    word.write_word([table], "", Path(folder, f"{table.name}.docx"))
    latex.write_table(table, Path(folder, f"{table.name}.tex"))


def save_figure(figure: Any, stem: str | Path) -> None:
    """Write a figure as PDF and as 300 dpi PNG. It stays open, and keeps this layout for any later drawing.

    Parameters
    ----------
    figure : Figure or Axes
        Whatever a plot returned.
    stem : str or Path
        The files' path, without ".pdf" or ".png".

    Examples
    --------
    >>> import os, tempfile
    >>> from matplotlib.figure import Figure
    >>> from toolkit.report.paper import save_figure
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save_figure(Figure((2, 1)).add_subplot(), f"{folder}/empty")
    ...     sorted(os.listdir(folder))
    ['empty.pdf', 'empty.png']
    """
    import matplotlib as mpl

    from toolkit.plot.fonts import pdf_fonts

    figure = figure_of(figure)
    Path(stem).parent.mkdir(parents=True, exist_ok=True)

    def save() -> None:
        figure.savefig(f"{stem}.png", dpi=300, metadata={"Software": None}, pil_kwargs={"compress_level": 3})
        with pdf_fonts(figure):
            figure.savefig(f"{stem}.pdf", dpi=300, metadata={"CreationDate": None, "Creator": None})

    with mpl.rc_context({"savefig.bbox": "standard"}):
        render(figure, save)
