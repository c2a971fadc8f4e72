"""The boardlens command. Each command imports its own work, so that --help answers at once."""

import gc
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import reduce
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from toolkit.core.errors import InputError
from toolkit.io.spelling import shell_word, spelled_as_options

if TYPE_CHECKING:
    from toolkit.io.settings import ReadSettings
    from toolkit.study.study import Study

_PATH = click.Path(path_type=Path)
_NO_FONT = "No font here has some characters of your labels, so figures show boxes. Install one, such as Noto Sans CJK."


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except InputError as error:
            click.echo(f"Error: {error}", err=True)
            ctx.exit(2)
        except BrokenPipeError:
            raise  # click ends quietly
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            click.echo(f"Error: {place}{error.strerror or error}. Check the path, its rights and the disk.", err=True)
            ctx.exit(2)
        except MemoryError:
            click.echo("Error: out of memory. Close other programs, or use fewer rows, columns or --workers.", err=True)
            ctx.exit(2)
        except KeyboardInterrupt:
            click.echo("\nStopped. Earlier output is as it was, and cached steps will not be redone.", err=True)
            ctx.exit(130)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="boardlens")
def main() -> None:
    """Cluster company directors by their firms, and compare the seats they hold with the seats predicted."""


def _together(*options: Callable[..., Any]) -> Callable[..., Any]:
    return lambda command: reduce(lambda decorated, option: option(decorated), reversed(options), command)


_computing_options = _together(
    click.option("--out", type=_PATH, required=True, metavar="DIR", help="The folder to write."),
    click.option("--quick", is_flag=True, help="Few starts and k up to 10, for a first look."),
    click.option("--seed", type=click.IntRange(0), help="The seed of every random step."),
    click.option("--workers", type=click.IntRange(1), help="Cores to use; all by default. Results are the same."),
    click.option("--scheduler", metavar="ADDRESS", help="Send the heavy steps to this Dask scheduler."),
    click.option("--cache/--no-cache", default=True, help="Reuse and keep finished steps (the default)."),
)
_reading_options = _together(
    click.option("--encoding", help="The text encoding, if it is not UTF-8."),
    click.option("--separator", metavar="CHARACTER", help="What separates the columns, if that is in doubt."),
    click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark, if that is in doubt."),
    click.option("--sheet", help="The name or position of a sheet, in a workbook that has several."),
    click.option("--header-row", type=click.IntRange(1), help="The row of the headings, if that is in doubt."),
    click.option("--first-row", type=click.IntRange(1), help="The first row of data, if that is in doubt."),
    click.option("--last-row", type=click.IntRange(1), help="The last row of data, if totals or notes follow."),
    click.option("--zero", multiple=True, metavar="MARK", help="A mark for 0, such as the dash in accounts."),
    click.option("--missing", multiple=True, metavar="MARK", help="Another mark for a missing value; repeat it."),
    click.option("--text", multiple=True, metavar="COLUMN", help="Read this column as names, not numbers; repeat it."),
    click.option("--numbers", multiple=True, metavar="COLUMN", help="Read this column as numbers; repeat it."),
    click.option("--ordered", multiple=True, metavar="COLUMN", help="Its value labels are ranks; repeat it."),
)


def _reading(options: dict[str, Any]) -> "ReadSettings":
    """Take the reading options out of a command's."""
    from toolkit.io.settings import ReadSettings

    given = {name: value for name in ReadSettings.model_fields if (value := options.pop(name))}
    if given.get("separator") == r"\t":
        given["separator"] = "\t"
    if len(given.get("separator", ",")) > 1:
        raise click.BadParameter(r"give one character, or '\t' for a tab.", param_hint="--separator")
    return ReadSettings(**given)


@contextmanager
def _computing(workers: int | None, scheduler: str | None) -> Iterator[None]:
    import matplotlib

    from toolkit.core import parallel
    from toolkit.core.progress import progress

    matplotlib.use("agg")
    with ExitStack() as stack:
        stack.enter_context(parallel.workers(workers))
        stack.enter_context(progress())
        if scheduler:
            stack.enter_context(parallel.scheduler(scheduler))
        gc.freeze()  # the libraries' objects live on, and each full collection would spend 0.2 s on them
        caught = stack.enter_context(warnings.catch_warnings(record=True))
        yield
    gc.freeze()  # and the one at exit, on all that the run made
    # Matplotlib warns of each missing character in each figure.
    for message in dict.fromkeys(_NO_FONT if "missing from font" in str(w.message) else str(w.message) for w in caught):
        click.echo(f"Warning: {message}", err=True)


def _conclude(study: "Study", report: Path) -> None:
    headline = f"Synthetic data. {study.answer.headline}" if study.settings.synthetic else study.answer.headline
    click.echo("\n".join([headline, *study.answer.cautions, f"The report is {report}"]))


@main.command()
@click.argument("study_file", type=_PATH, required=False, metavar="[STUDY.toml]")
@_computing_options
def run(
    study_file: Path | None,
    out: Path,
    quick: bool,
    seed: int | None,
    workers: int | None,
    scheduler: str | None,
    cache: bool,
) -> None:
    """Run the whole study and write its report. Without a file, run the synthetic example."""
    from toolkit.report.outputs import write_study
    from toolkit.study.opening import open_study

    study = open_study(study_file, quick=quick, seed=seed, cache=cache)
    with _computing(workers, scheduler):
        report = write_study(study, out)
    _conclude(study, report)


@main.command()
@click.argument("file", type=_PATH)
@_computing_options
@click.option("--use", multiple=True, metavar="COLUMN", help="Cluster on these columns only; repeat it.")
@click.option("--drop", multiple=True, metavar="COLUMN", help="Leave this column out; repeat it.")
@click.option("--groups", metavar="COLUMN", help="Rows that share this column's value are one observation.")
@click.option("--measure", metavar="NAME", help="By default euclidean, or gower if a column holds categories.")
@click.option("--scaling", metavar="NAME", help="zscore by default; or balanced, range, robust or none.")
@click.option(
    "--input", "inputs", multiple=True, metavar="NAME", help="Combine these solutions, such as hdbscan or ward:c_index."
)
@_reading_options
def cluster(
    file: Path, out: Path, workers: int | None, scheduler: str | None, seed: int | None, **options: Any
) -> None:
    """Cluster the rows of any table, and write their labels and a report."""
    from toolkit.report.outputs import write_study
    from toolkit.study.opening import open_table_study

    reading = _reading(options)
    with spelled_as_options():
        study = open_table_study(file, reading, seed=seed or 0, **options)
        click.echo(study.data.summary())
        study.check()
    with _computing(workers, scheduler):
        report = write_study(study, out)
    _conclude(study, report)
    click.echo(f"The labels are in {out / 'labels.csv'}")


@main.command()
@click.argument("study_file", type=_PATH, metavar="STUDY.toml")
def check(study_file: Path) -> None:
    """Audit a study's data, and refuse whatever a run would."""
    from toolkit.boards.result import check_report
    from toolkit.study.opening import open_study

    study = open_study(study_file)
    click.echo(check_report(study.boards))
    study.check()
    click.echo("\nThe study is ready to run.")


@main.command()
@click.argument("folder", type=_PATH, metavar="DIR")
@click.argument("files", type=_PATH, nargs=-1, metavar="[--from FILE...]")
@click.option("--from", "drafted", is_flag=True, help="Draft the study file from the columns of FILE...")
@click.option("--seed", type=click.IntRange(0), help="Generate another synthetic market, such as one for each student.")
@click.option("--solutions/--no-solutions", default=True, help="Keep the solutions and the answer key (the default).")
@click.option("--director-id", metavar="COLUMN", help="The column that says who the director is.")
@click.option("--firm-id", metavar="COLUMN", help="The column that says which firm it is.")
@click.option("--year", metavar="YEAR", help="A year, a span such as 2012-2019, or the column that holds the years.")
@_reading_options
def init(
    folder: Path, files: tuple[Path, ...], drafted: bool, seed: int | None, solutions: bool, **options: Any
) -> None:
    """Make a folder to start from: the notebooks, example data and a commented study file."""
    from toolkit.boards.draft.study_file import draft_study
    from toolkit.teaching.classroom import init_folder

    if drafted != bool(files) or (drafted and folder.is_file()):
        raise click.UsageError("Name a folder, then your tables: boardlens init DIR --from seats.csv firms.csv")
    if not files and any(options.values()):
        raise click.UsageError("The options about your tables go with --from FILE...")
    with spelled_as_options():
        study_text = draft_study(files, folder, _reading(options), **options) if files else None
    init_folder(folder, seed=seed, solutions=solutions, study_text=study_text)
    study_file, out, notebooks = (shell_word(folder / name) for name in ("study.toml", "output", "notebooks"))
    if "# TO SETTLE" in (study_text or ""):
        click.echo("The draft asks you to decide something first: look for TO SETTLE in it.")
    guide = folder / ("study.toml" if files else "README.md")
    click.echo(f"Wrote {folder}. Read {guide}, then:\n  boardlens check {study_file}")
    click.echo(f"  boardlens run {study_file} --out {out}\n  jupyter lab {notebooks}")


@main.command()
@click.argument("notebooks", type=_PATH, nargs=-1, required=True, metavar="NOTEBOOK...")
@click.option("--out", type=_PATH, required=True, metavar="DIR", help="The folder to write.")
@click.option("--solutions/--no-solutions", default=True, help="Keep the exercises' solutions (the default).")
def export(notebooks: tuple[Path, ...], out: Path, solutions: bool) -> None:
    """Run notebooks, and write each as one HTML file that needs no kernel and no network."""
    from toolkit.core.progress import progress
    from toolkit.teaching.export.pages import export_notebooks

    with progress():
        export_notebooks(notebooks, out, solutions=solutions)
    click.echo(f"The pages start at {out / 'index.html'}")
