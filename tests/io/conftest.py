import pytest

import toolkit as tk


@pytest.fixture
def read(tmp_path):
    """Reads the text or bytes that it is given as a file."""

    def reader(content, **settings):
        path = tmp_path / "firms.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return tk.read_table(path, **settings)

    return reader
