from pathlib import Path

import pandas as pd
import pytest

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session")
def shared_data():
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the reference data in ../shared is absent")
    return folder


@pytest.fixture
def wine():
    frame = pd.read_csv(ROOT / "examples" / "wine.csv")
    return frame.drop(columns="cultivar"), frame["cultivar"]
