import numpy as np
import pandas as pd

from toolkit.core.display import counted, formatted, heading, number, p_clause, phrase, short_number


def test_a_count_may_come_from_numpy():
    assert [counted(count, "firm") for count in np.array([0, 1, 1794])] == ["0 firms", "1 firm", "1,794 firms"]


def test_a_tiny_number_keeps_its_digits():
    assert [number(-1.17e-11), number(0.0), number(1e-11, 2)] == ["−1.17e−11", "0", "0.00"]


def test_p_in_a_sentence():
    assert [p_clause(0.0009), p_clause(0.032)] == ["p < 0.001", "p = 0.032"]


def cells(table):
    return formatted(pd.DataFrame(table)).to_numpy().tolist()


def test_symbols_units_and_labels_stay_as_typed():
    assert [heading(name) for name in ("mW", "pH", "β", "µg_per_m³", "n", "eBay_sales", "état", "firm_age")] == [
        *["mW", "pH", "β", "µg per m³", "n", "eBay sales", "État", "Firm age"]
    ]
    assert phrase("log(big4)", {"big4": "Big Four"}) == "Big Four (log)"


def test_years_and_identifiers_are_not_amounts():
    table = {"founded": [2008], "firm_id": [10234], "DirectorID": [10234.0], "seats": [10234], "paid": [10234]}
    assert cells(table) == [["2008", "10234", "10234", "10,234", "10,234"]]
    assert short_number(2008.0) == "2008"


def test_a_small_number_beside_large_ones_is_not_zero():
    assert cells({"x": [1500.5, 2600.1, 0.00001234, 0]}) == [["1,500"], ["2,600"], ["0.000012"], ["0"]]


def test_a_symmetric_matrix_is_rounded_one_way():
    shown = np.array(cells([[0, 33.67, 2.0], [33.67, 0, 150.2], [2.0, 150.2, 0]]))
    assert (shown == shown.T).all()


def test_a_tiny_p_is_never_zero_in_a_row_or_a_column():
    assert cells({"p": [1e-9, 0.0, 0.5]}) == [["<0.001"], ["<0.001"], ["0.500"]]
    assert cells({"fit": {"coefficient": 0.25, "p-value": 1e-9}}) == [["0.250"], ["<0.001"]]
