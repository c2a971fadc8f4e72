"""The output folder of a study."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
from matplotlib.figure import Figure

from toolkit.core.parallel import alongside
from toolkit.core.progress import Step, run_steps
from toolkit.report.manifest import ASSIGNMENTS, LABELS, output_folder, write_text
from toolkit.report.page.figures import figure_of
from toolkit.report.paper import write_csv, write_paper
from toolkit.report.paper_tables import paper_tables
from toolkit.report.sections import clusters
from toolkit.report.sections.methods import methods_text
from toolkit.report.study_page import study_page
from toolkit.study.study import Study


def write_study(study: Study, out: str | Path) -> Path:
    """Compute what is left of a study, and write its report, tables and figures.

    Parameters
    ----------
    study : Study
        From `open_study` or `run_study`.
    out : str or Path
        The output folder. Nothing in it changes unless all of it can be written.

    Returns
    -------
    Path
        The report, a single page.

    Examples
    --------
    >>> import toolkit as tk
    >>> study = tk.open_study(quick=True)
    >>> tk.write_study(study, "output").name  # doctest: +SKIP
    'report.html'
    """
    table = ASSIGNMENTS if study.has_regression else LABELS
    with output_folder(Path(out), study.settings, study.quick, study.data.hashes, study.files, table) as folder:
        run_steps([*study.steps(), Step("Writing", 4, partial(_write, study, folder, table))])
    return Path(out, "report.html")


def _write(study: Study, folder: Path, table: str) -> None:
    write_csv(study.assignments(), folder / table)
    if not study.has_regression:
        write_text(folder / "report.html", study_page(study))
        return
    figures = {name: _for_print(drawn, study.settings.synthetic) for name, drawn in _figures(study)}
    with alongside(write_paper, list(paper_tables(study)), methods_text(study), folder, figures):
        write_text(folder / "report.html", study_page(study))
    write_csv(study.coefficients(), folder / "tables" / "coefficients.csv")


def _for_print(drawn: Any, synthetic: bool) -> Figure:
    figure = figure_of(drawn)
    plt.close(figure)
    if synthetic:
        figure.suptitle("Synthetic data", x=0.99, ha="right", fontsize=9)
    return figure


def _figures(study: Study) -> Iterator[tuple[str, Any]]:
    """The main sample's figures, for a paper."""
    main = study.main
    banded = study.has_noise(main)
    yield "gaps", main.plot_gaps(study.settings.headline.unit)
    yield "profiles", main.profiles.plot()
    yield "u-matrix", main.tendency.plot()
    for algorithm in main.ensemble.sweeps:
        if (figure := clusters.sweep_figure(main, algorithm, banded)) is not None:
            yield algorithm, figure
    yield "consensus", clusters.anmi_figure(main, banded)
    if study.settings.checks.robustness:
        yield "robustness", study.robustness.plot()
