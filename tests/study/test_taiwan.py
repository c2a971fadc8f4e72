import pandas as pd


def test_quick_run_on_real_boards(reference_data, boardlens, tmp_path):
    result = boardlens("run", reference_data / "taiwan-2023" / "study.toml", "--out", tmp_path, "--quick")
    assert result.exit_code == 0, result.output
    seats, firms = (pd.read_csv(reference_data / "taiwan-2023" / name) for name in ("seats.csv", "firms.csv"))
    complete = seats.merge(firms).dropna(subset="large_holder_pct")
    sizes = pd.read_csv(tmp_path / "assignments.csv")["sample"].value_counts().to_dict()
    assert sizes == {
        "all": len(complete),
        "outside": (complete["executive"] == 0).sum(),
        "independent": complete["independent"].sum(),
    }
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "A quick run" in page
    assert "Synthetic" not in page
    assert f"{len(seats):,}" in page and f"{len(complete):,}" in page
    assert pd.read_csv(tmp_path / "tables" / "comparison.csv").groupby(["sample", "unit", "model"]).ngroups == 12
