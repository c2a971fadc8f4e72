"""The output folder of a study."""

import warnings
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path

from toolkit.core.errors import listed
from toolkit.core.progress import Step, run_steps
from toolkit.report.drawing import Drawings, Job, drawings
from toolkit.report.figures import Drawn, closing_figures, sample_figures
from toolkit.report.manifest import ASSIGNMENTS, LABELS, output_folder, write_text
from toolkit.report.page.figures import figure_of
from toolkit.report.paper import write_csv, write_paper
from toolkit.report.paper.delimited import write_for_merging
from toolkit.report.paper_tables import paper_tables
from toolkit.report.sections.context import image_name
from toolkit.report.sections.data import descriptives
from toolkit.report.sections.methods import methods_text
from toolkit.report.study_page import study_page
from toolkit.study.sample import Sample
from toolkit.study.study import Study


class _FontMissingError(Exception):
    """Keeps finished files out of the cache, so that they are drawn again once the font is installed."""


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
    with (
        output_folder(Path(out), study.settings, study.quick, study.data.hashes, study.files, _table(study)) as folder,
        suppress(_FontMissingError),
    ):
        study.cache.files(study.key, partial(_run, study), folder)
    return Path(out, "report.html")


def _table(study: Study) -> str:
    return ASSIGNMENTS if study.has_regression else LABELS


def _run(study: Study, folder: Path) -> None:
    lacking: set[str] = set()

    def hand_over(sample: Sample, figures: Iterable[Drawn]) -> None:
        import matplotlib.pyplot as plt

        from toolkit.plot.style import add_fonts

        for name, plot, for_paper, on_page in figures:
            figure = figure_of(plot)
            plt.close(figure)
            stem = folder / "figures" / name if for_paper and study.has_regression and sample is study.main else None
            if stem:
                lacking.update(add_fonts(figure))
                if study.settings.synthetic:
                    figure.suptitle("Synthetic data", x=0.99, ha="right", fontsize=9)
            queue.add(Job(image_name(sample, name), figure, stem, on_page))

    def write() -> None:
        hand_over(study.main, closing_figures(study))
        _write(study, folder, queue)

    with drawings() as queue:
        steps = study.steps(when_clustered=lambda sample: hand_over(sample, sample_figures(study, sample)))
        run_steps([*steps, Step("Writing", 2, write)])
    if lacking:
        warnings.warn(
            f"No installed font holds {listed(sorted(lacking))}, so the files in figures/ show boxes there. The report "
            "is not affected. Install a font for the script, such as Noto Sans, and run again.",
            stacklevel=4,
        )
        raise _FontMissingError


def _write(study: Study, folder: Path, queue: Drawings) -> None:
    write_csv(study.assignments(), folder / _table(study))
    statistics = descriptives(study) if study.has_regression else None
    if statistics is not None:
        write_paper(list(paper_tables(study, statistics)), methods_text(study), folder)
        write_csv(study.coefficients(), folder / "tables" / "coefficients.csv")
        write_for_merging(study.firms(), folder / "tables" / "firms")
    write_text(folder / "report.html", study_page(study, queue.finish(), statistics))
