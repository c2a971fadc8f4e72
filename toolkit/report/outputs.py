"""The output folder of a study."""

import warnings
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from toolkit.core.errors import listed
from toolkit.core.progress import Step, run_steps
from toolkit.report.figures import Drawn, closing_figures, sample_figures
from toolkit.report.manifest import ASSIGNMENTS, LABELS, output_folder, write_text
from toolkit.report.page.figures import figure_of
from toolkit.report.paper import write_csv, write_paper
from toolkit.report.paper.delimited import write_for_merging
from toolkit.report.paper_tables import paper_tables
from toolkit.report.rendering import Job, Start, finished, rendered, second_core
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
    with second_core() as start:
        writer = _Writer(study, folder, start)
        steps = study.steps(when_clustered=lambda sample: writer.draw(sample, sample_figures(study, sample)))
        run_steps([*steps, Step("Writing", 2, writer.finish)])
    if writer.lacking:
        warnings.warn(
            f"No installed font holds {listed(sorted(writer.lacking))}, so the files in figures/ show boxes there. The "
            "report is not affected. Install a font for the script, such as Noto Sans, and run again.",
            stacklevel=4,
        )
        raise _FontMissingError


@dataclass
class _Writer:
    study: Study
    folder: Path
    start: Start
    for_page: dict[str, Job] = field(default_factory=dict)
    for_paper: dict[str, Job] = field(default_factory=dict)
    lacking: set[str] = field(default_factory=set)  # characters that no font holds

    def draw(self, sample: Sample, figures: Iterable[Drawn]) -> None:
        import matplotlib.pyplot as plt

        from toolkit.plot.fonts import FONT, add_fonts

        study = self.study
        for name, plot, for_paper, on_page in figures:
            figure, stem = figure_of(plot), None
            plt.close(figure)
            if for_paper and study.has_regression and sample is study.main:
                stem = self.folder / "figures" / name
                self.lacking |= add_fonts(figure)
                if study.settings.synthetic:
                    figure.suptitle("Synthetic data", x=0.99, ha="right", fontsize=9, family=FONT)
            jobs = self.for_page if on_page else self.for_paper
            jobs[image_name(sample, name)] = self.start(partial(rendered, figure, stem, on_page))

    def finish(self) -> None:
        study, folder, statistics = self.study, self.folder, None
        self.draw(study.main, closing_figures(study))
        if study.has_regression:
            statistics = descriptives(study)
            tables = list(paper_tables(study, statistics))
            self.for_paper["tables"] = self.start(partial(write_paper, tables, methods_text(study), folder))
            (folder / "tables").mkdir(exist_ok=True)
            write_csv(study.coefficients(), folder / "tables" / "coefficients.csv")
            write_for_merging(study.firms(), folder / "tables" / "firms")
        write_csv(study.assignments(), folder / _table(study))
        write_text(folder / "report.html", study_page(study, finished(self.for_page), statistics))
        finished(self.for_paper)
