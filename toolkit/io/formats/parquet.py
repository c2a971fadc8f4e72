"""Parquet files."""

from pathlib import Path

import pandas as pd
import pyarrow as pa

from toolkit.io.limits import check_size


def read_parquet(path: Path) -> pd.DataFrame:
    from pyarrow import parquet

    about = parquet.read_metadata(path)
    check_size(path.name, about.num_rows, about.num_columns)
    # With a gap among them, long whole numbers would otherwise be rounded to floats.
    exact = {pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype()}
    table = parquet.read_table(path).to_pandas(types_mapper=exact.get)
    return table.reset_index(drop=not any(table.index.names)).set_axis(pd.RangeIndex(1, len(table) + 1))
