import os

import pandas as pd
import pytest

from places import SHARED_DATA, WINE

# scikit-learn skips its array API checks without this, which scipy reads as it is imported.
os.environ["SCIPY_ARRAY_API"] = "1"


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED_DATA.is_dir():
        pytest.skip("the published files in ../shared are absent")
    return SHARED_DATA


@pytest.fixture
def wine():
    frame = pd.read_csv(WINE)
    return frame.drop(columns="cultivar"), frame["cultivar"]
