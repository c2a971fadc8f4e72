import numpy as np
import pandas as pd

from toolkit.cluster.checks.crosstab import cross_tab

ROW = np.arange(200)
FEATURES = pd.DataFrame({"size": ROW, "state": ROW < 8, "bank": (ROW >= 8) & (ROW < 26), "odd": ROW % 2})


def test_clusters_that_copy_two_columns_are_found_and_the_columns_named():
    finding = cross_tab(FEATURES, FEATURES["state"] + 2 * FEATURES["bank"], phrase=str.upper, row="seat")
    assert finding.found
    assert "knowing only BANK and STATE gives the cluster of 100% of the seats" in str(finding)


def test_one_huge_cluster_is_not_a_cross_tab():
    finding = cross_tab(FEATURES, ROW > 195)
    assert (finding.outcome, finding.figures["share"]) == ("not found", 0.98)


def test_without_two_valued_columns_there_is_nothing_to_test():
    assert not cross_tab(FEATURES[["size"]], ROW > 99).testable
