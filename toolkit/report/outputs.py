"""The output folder of a study."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
from matplotlib.figure import Figure

from toolkit.core.parallel import alongside
from toolkit.report.manifest import output_folder, write_text
from toolkit.report.page.blocks import figure_of
from toolkit.report.paper import write_csv, write_paper
from toolkit.report.paper_tables import paper_tables
from toolkit.report.sections import clusters
from toolkit.report.sections.methods import methods_text
from toolkit.report.study_page import study_page
from toolkit.study.study import Study, complete


def write_study(study: Study, out: str | Path) -> Path:
    """Compute what is left of `study`, write its report, tables and figures to `out`, and return the report's path.

    Nothing in `out` changes unless all of it can be written.
    """
    with output_folder(Path(out), study.settings, study.quick, study.boards.hashes, study.files) as folder:
        complete(study)
        figures = {name: _for_print(drawn, study.settings.synthetic) for name, drawn in _figures(study)}
        with alongside(write_paper, list(paper_tables(study)), methods_text(study), folder, figures):
            write_text(folder / "report.html", study_page(study))
            write_csv(study.assignments(), folder / "assignments.csv")
        write_csv(study.coefficients(), folder / "tables" / "coefficients.csv")
    return Path(out, "report.html")


def _for_print(drawn: Any, synthetic: bool) -> Figure:
    figure = figure_of(drawn)
    plt.close(figure)
    if synthetic:
        figure.suptitle("Synthetic data", x=0.99, ha="right", fontsize=8)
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
