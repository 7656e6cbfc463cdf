"""A measure that is a Python function."""

import numpy as np
import pytest

import fuzzyrough as fr


def dependency(relation, y):
    """The mean membership in the positive region, by Łukasiewicz's implicator."""
    return (1 - (relation * (y[:, None] != y)).max(axis=1)).mean()


@pytest.fixture
def small(wine):
    return wine[0].iloc[::3, :7], wine[1].iloc[::3]


@pytest.mark.parametrize("search", ["forward", "backward", "exhaustive", "genetic", "ant-colony"])
def test_the_dependency_as_a_function_gives_the_built_in_result(small, search):
    ours, built_in = (
        fr.select(*small, "quickreduct", search=search, measure=measure)
        for measure in (dependency, None)
    )
    assert ours.features == built_in.features
    assert [s.score for s in ours.steps] == pytest.approx([s.score for s in built_in.steps])


def test_it_scores_a_subset_and_is_stored_by_its_name(small):
    expected = fr.score(*small, ["alcohol", "ash"], "quickreduct")
    assert fr.score(*small, ["alcohol", "ash"], "quickreduct", measure=dependency) == pytest.approx(
        expected
    )
    stored = fr.select(*small, "quickreduct", measure=dependency).to_dict()
    assert stored["settings"]["measure"] == "dependency"


def test_refusals(small):
    with pytest.raises(ValueError, match=r"too large for 6,000 rows.*max_rows=5000"):
        fr.select(np.arange(6000.0)[:, None], np.arange(6000) % 2, "vqrs", measure=dependency)
    with pytest.raises(ValueError, match="one finite number, not nan"):
        fr.select(*small, "quickreduct", measure=lambda relation, y: np.nan)
