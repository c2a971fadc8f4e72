"""A table on a page: words to the left, numbers to the right, and scrolling where the screen is too narrow."""

import re
from itertools import zip_longest

import pandas as pd
from markupsafe import Markup

from toolkit.core.display import table_html

_ROW = re.compile(r"<tr[^>]*>(.*?)</tr>", re.DOTALL)
_CELL = re.compile(r"<t[dh][ >].*?</t[dh]>", re.DOTALL)
_LONG = 32  # characters; a longer cell may wrap
_WORD = re.compile(r"[^\W\d_]{2}")


def table_block(table: pd.DataFrame | pd.Series) -> Markup:
    if isinstance(table, pd.Series):
        table = table.to_frame("value" if table.name is None else table.name)
    head, body = ([_CELL.findall(row) for row in _ROW.findall(part)] for part in table_html(table).split("<tbody>"))
    words = [holds_words(column) for _, column in table.items()]
    if len(head) > table.columns.nlevels and not table.columns.names[-1]:
        # pandas gives the names of the index a row of their own, though there is room beside the headings.
        names = head.pop()[: table.index.nlevels]
        head[-1][: len(names)] = names
    # Paper cannot scroll, so in print the type shrinks to suit this width.
    columns = zip_longest(*(row[::-1] for row in body), fillvalue="<th></th>")
    characters = sum(2 + min(_LONG, max(6, *map(_length, cells))) for cells in columns)
    # tabindex lets the arrow keys scroll the table.
    return Markup(
        f'<div class="table" role="group" aria-label="Table" tabindex="0" style="--characters:{characters or 1}">'
        f"<table>\n<thead>{_rows(head, words)}</thead>\n<tbody>{_rows(body, words)}</tbody></table></div>"
    )


def holds_words(column: pd.Series) -> bool:
    """Whether most of a column is words, as against numbers, formatted or not."""
    if pd.api.types.is_numeric_dtype(column):
        return False
    filled = [cell for cell in column.dropna() if not isinstance(cell, str) or cell.strip("– ")]
    return 2 * sum(isinstance(cell, str) and bool(_WORD.search(cell)) for cell in filled) > len(filled)


def _length(cell: str) -> int:
    return len(cell) - cell.index(">") - len("></td>")


def _as_text(cell: str) -> str:
    return f'{cell[:3]} class="text{" long" * (_length(cell) > _LONG)}"{cell[3:]}'


def _rows(rows: list[list[str]], words: list[bool]) -> str:
    lines = []
    for cells in rows:
        if len(cells) >= len(words) and not any(re.match(r"<th colspan", cell) for cell in cells):
            left = [True] * (len(cells) - len(words)) + words
            cells = [_as_text(cell) if is_left else cell for cell, is_left in zip(cells, left, strict=True)]
        lines.append(f"<tr>{''.join(cells)}</tr>")
    return "\n".join(lines)
