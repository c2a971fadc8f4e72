import pandas as pd

from toolkit.report.paper import write_csv


def test_negative_numbers_are_untouched_however_they_are_spelled(tmp_path):
    write_csv(pd.DataFrame({"x": ["-0,5", "-1,234.5", "-1 234", "-5%", "-1+1", "-A1"]}), tmp_path / "x.csv")
    assert pd.read_csv(tmp_path / "x.csv")["x"].tolist() == ["-0,5", "-1,234.5", "-1 234", "-5%", "'-1+1", "'-A1"]
