"""The default method, at every door."""

import pytest

import fuzzyrough as fr


def test_select_rank_and_the_selector_choose_the_same(wine):
    selection = fr.select(*wine)
    assert selection.settings["method"] == "learned"
    assert selection == fr.rank(*wine).selection == fr.FuzzyRoughSelector().fit(*wine).selection_


@pytest.mark.parametrize("option", [{"compact": True}, {"min_gain": 0.01}, {"search": "backward"}])
def test_an_option_of_the_subset_searches_means_loo(wine, option):
    assert fr.select(*wine, **option) == fr.select(*wine, "loo", **option)


def test_compare_gives_a_frame_that_starts_with_the_default(wine):
    frame = fr.compare(*wine, cv=2)
    assert [*frame.index[:2], frame.index[-3]] == ["learned", "loo", "all columns"]
    assert frame.loc["learned", "features"] == fr.select(*wine).features
    assert frame["score"].between(0.8, 1).all()
    with pytest.raises(TypeError, match="nonsense"):
        fr.compare(*wine, nonsense=1)
