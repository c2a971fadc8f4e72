import pytest

import toolkit as tk


@pytest.mark.parametrize("role", ["partner", "academic", "civil_servant"])
def test_a_sample_with_fewer_directors_than_firms_counts_its_firms_and_runs_both_placebos(role):
    settings = tk.open_study(quick=True).settings.model_dump(exclude={"data"}) | {"samples": {"few": {role: 1}}}
    market = tk.example_market()
    main = tk.open_study(settings, seats=market.seats, firms=market.firms).main
    assert main.comparison().table["firms"].to_dict() == main.seats.groupby(main.labels)["firm_id"].nunique().to_dict()
    assert main.placebo().rates["gap_test"].dropna().index.tolist() == ["A", "B"]
