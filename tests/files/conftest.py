import pytest

from fuzzyrough._files import ReadOptions, load


@pytest.fixture(scope="session")
def save(tmp_path_factory):
    """Save text or bytes under a name, and return the path."""
    folder = tmp_path_factory.mktemp("inputs")

    def save(content, name="table.csv"):
        path = folder / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture(scope="session")
def loaded(save):
    """Load a file with the given content and options."""
    return lambda content, **options: load(save(content), ReadOptions(**options))
