"""Where the tests find their files."""

from pathlib import Path

ROOT = Path(__file__).parent.parent
WINE = ROOT / "examples" / "wine.csv"
#: Published files, which a clone does not hold.
SHARED_DATA = ROOT.parent / "shared" / "data"
