import pandas as pd
import pytest

from places import SHARED_DATA, WINE


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED_DATA.is_dir():
        pytest.skip("the published files in ../shared are absent")
    return SHARED_DATA


@pytest.fixture
def wine():
    frame = pd.read_csv(WINE)
    return frame.drop(columns="cultivar"), frame["cultivar"]
