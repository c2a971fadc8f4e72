import pandas as pd
import pytest


@pytest.fixture(scope="session")
def norway(reference_data):
    """The seats held on each 1 August."""
    spells = pd.read_csv(reference_data / "norway" / "appointments.csv").fillna({"end": "9999"})
    years = pd.DataFrame({"year": range(2002, 2012), "day": [f"{year}-08-01" for year in range(2002, 2012)]})
    return spells.merge(years, how="cross").query("start <= day <= end")
