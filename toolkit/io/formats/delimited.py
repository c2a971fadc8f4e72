"""Text files, whose cells are set apart by commas or another sign."""

import csv
import io
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from toolkit.core.errors import InputError
from toolkit.io.formats.encodings import codec_name, wrong_encoding
from toolkit.io.layout import HEAD_ROWS, Found, find_table
from toolkit.io.limits import check_bytes, check_size
from toolkit.io.settings import ReadSettings
from toolkit.io.spelling import setting

_BATCH = 500  # rows parsed at a time: few enough to be freed before the garbage collector looks at them


def read_delimited(path: Path, settings: ReadSettings) -> tuple[Found, str]:
    """The table in a text file, and its separator."""
    check_bytes(path.name, path.stat().st_size)
    try:
        text = path.read_bytes().decode(codec_name(settings.encoding)).removeprefix("\ufeff")
    except UnicodeError as error:
        raise wrong_encoding(path.name, settings.encoding, error, "CSV UTF-8") from None
    if "\0" in text:
        raise InputError(
            f"{path.name} holds null characters. Save it as CSV UTF-8, or name its encoding, "
            f"such as {setting('encoding', 'utf-16-le')}."
        )
    separator = settings.separator or _separator(text[:200_000], path.name)
    lines = text.count("\n") or 1
    check_size(path.name, lines - 1, text.count(separator) // lines + 1)
    records = _records(text, separator, path.name)
    del text
    widths = records.value_lengths().to_numpy()
    starts = records.offsets.to_numpy()[:-1]
    check_size(path.name, len(widths) - 1, widths.max(initial=0))
    cells = {
        j: records.values.take(pa.array(starts + j, mask=widths <= j)).to_pandas().array
        for j in range(widths.max(initial=0))
    }
    grid = pd.DataFrame(cells, index=pd.RangeIndex(1, len(widths) + 1))
    return find_table(grid, path.name, settings, widths), separator


def _separator(head: str, file: str) -> str:
    """The separator that cuts the most rows into the same number of cells."""
    if head[:4].lower() == "sep=" and head[5:6] in ("\r", "\n"):
        return head[4]
    scores = {}
    for separator in ",;\t|":
        rows = csv.reader(
            io.StringIO(head[: csv.field_size_limit()], newline=""), delimiter=separator, skipinitialspace=True
        )
        widths = np.bincount([len(row) for row in islice(rows, HEAD_ROWS)], minlength=3)
        scores[separator] = widths[2:].max(), widths[2:].argmax()
    best, second = sorted(scores, key=scores.__getitem__, reverse=True)[:2]
    if scores[best][0] and scores[best] == scores[second]:
        raise InputError(
            f"{file} could be separated by {best!r} or by {second!r}. Say which, such as {setting('separator', best)}."
        )
    return best


def _records(text: str, separator: str, file: str) -> pa.LargeListArray:
    lines = io.TextIOWrapper(io.BytesIO(text.encode()), encoding="utf-8", newline="")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    kind = pa.large_list(pa.large_string())
    batches = [pa.array([], kind)]
    while True:
        batch: list[list[str]] = []
        try:
            batch.extend(islice(reader, _BATCH))
        except csv.Error as error:
            row = sum(map(len, batches)) + len(batch) + 1
            raise InputError(
                f"{file}: a quotation mark in row {row} does not enclose a whole cell ({error}). Close or remove it."
            ) from None
        if not batch:
            return pa.concat_arrays(batches)
        batches.append(pa.array(batch, kind))
