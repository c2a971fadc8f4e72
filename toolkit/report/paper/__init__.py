"""Tables and figures in the formats of a paper. The same input always gives the same bytes."""

from toolkit.report.paper.delimited import write_csv
from toolkit.report.paper.files import save_figure, write_paper
from toolkit.report.paper.layout import PaperTable

__all__ = ["PaperTable", "save_figure", "write_csv", "write_paper"]
