"""Value labels and reading settings, from the files to a study."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest

import toolkit as tk
from toolkit.boards.load import load_boards
from toolkit.boards.settings import DataSettings
from toolkit.io.settings import ReadSettings
from toolkit.study.any_table import load_any_table

SCALE = {1: "low", 2: "medium", 3: "high"}
NAMES = {1: "Acme", 2: "Bolt", 3: "Core"}
FIRMS = pd.DataFrame({"comp": [1, 2, 3], "risk": [1, 2, 3]})
SEATS = pd.DataFrame({"director_id": list("abcaceabd"), "comp": [1, 1, 1, 2, 2, 2, 3, 3, 3]})
GOWER = [0, 0.5, 1]


@pytest.fixture
def load(tmp_path):
    def loader(firm_labels, seat_labels=None, **data):
        pyreadstat.write_dta(SEATS, tmp_path / "seats.dta", variable_value_labels=seat_labels)
        pyreadstat.write_dta(FIRMS, tmp_path / "firms.dta", variable_value_labels=firm_labels)
        source = DataSettings(seats="seats.dta", firms="firms.dta", firm_id="comp", **data)
        return load_boards(source, tmp_path, features=["risk"], regressors=["risk"], text_features=True).seats

    return loader


def from_the_first(frame):
    return np.asarray(tk.distance(frame, "gower"))[0].tolist()


def test_a_scale_stays_ordered_in_a_study(load):
    seats = load({"risk": SCALE})
    assert from_the_first(seats.drop_duplicates("firm_id")[["risk"]]) == GOWER
    terms = tk.count_model("directorships ~ risk", seats).table.index
    assert list(terms[1:]) == ["risk: medium", "risk: high"]


def test_a_scale_stays_ordered_in_any_table(tmp_path):
    labels, measures = {"risk": dict(enumerate("ZAM", start=1))}, {"risk": "ordinal"}
    pyreadstat.write_sav(FIRMS[["risk"]], tmp_path / "a.sav", variable_value_labels=labels, variable_measure=measures)
    table = load_any_table(tmp_path / "a.sav", ReadSettings(), (), (), None, None)
    assert table.columns.kinds == {"risk": "ordinal"}
    assert from_the_first(table.dataset.frame) == GOWER


def test_labels_that_may_or_may_not_be_ranks_are_not_clustered_unasked(load):
    labels = {"risk": {1: "AAA", 2: "AA", 3: "B"}}
    with pytest.raises(tk.InputError, match=r"firms.dta.*ordered = \[.risk.\].*text = "):
        load(labels)
    assert from_the_first(load(labels, ordered=["risk"]).drop_duplicates("firm_id")[["risk"]]) == GOWER
    assert from_the_first(load(labels, text=["risk"]).drop_duplicates("firm_id")[["risk"]]) == [0, 1, 1]


def test_a_labelled_identifier_matches_by_its_codes(load):
    assert load({}, {"comp": NAMES})["risk"].tolist() == SEATS["comp"].tolist()


def test_identifiers_that_each_file_numbered_afresh_match_by_their_labels(load):
    labels = {"comp": {1: "Bolt", 2: "Core", 3: "Acme"}}, {"comp": NAMES}
    with pytest.raises(tk.InputError, match=r"'Acme' is number 1.*text = \[.comp.\]"):
        load(*labels)
    assert load(*labels, text=["comp"])["risk"].tolist() == SEATS["comp"].map({1: 3, 2: 1, 3: 2}).tolist()


def test_where_the_seats_end_says_nothing_of_the_firms(tmp_path):
    (tmp_path / "seats.csv").write_text("director_id,firm_id\na,1\nb,3\nSource:,Registry\n")
    (tmp_path / "firms.csv").write_text("firm_id,size\n1,5\n2,6\n3,8\nSource:,Orbis\n")

    def load(**data):
        source = DataSettings(seats="seats.csv", firms="firms.csv", last_row=3, **data)
        return load_boards(source, tmp_path, features=["size"], regressors=[]).seats

    with pytest.raises(tk.InputError, match=r"firms.csv.*last_row = 4.*firms_reading"):
        load()
    assert load(firms_reading={"last_row": 4})["size"].tolist() == [5, 8]
