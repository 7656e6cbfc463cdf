"""Ordinary dirt makes no false finding, hides no true one, or is named."""

import warnings

import numpy as np
import pandas as pd
import pytest

import fuzzyrough as fr


def noise(rng, n_rows, n_columns):
    """Return independent normal columns, named n0, n1 and so on."""
    return pd.DataFrame(rng.normal(size=(n_rows, n_columns))).add_prefix("n")


def sum_of_two(n_rows):
    """Return ten noise columns with a and b, and a target that follows a + b."""
    rng = np.random.default_rng(0)
    X = noise(rng, n_rows, 10).assign(a=rng.normal(size=n_rows), b=rng.normal(size=n_rows))
    return X, X["a"] + X["b"] + 0.5 * rng.normal(size=n_rows)


def warns_of(selection, word):
    """Say whether any of the selection's warnings holds the word."""
    return any(word in warning for warning in selection.warnings)


@pytest.fixture(scope="module")
def telco(shared_data):
    """The Telco churn table, without its id."""
    return fr.read_table(shared_data / "extra" / "Telco-Customer-Churn.csv").drop(
        columns="customerID"
    )


def test_gaps_shared_with_a_useful_column_make_no_false_findings():
    """Coin flips stay noise when random rows are blank; t-tests' false share here is 0.05."""
    false_shares = []
    for seed in range(10):
        rng = np.random.default_rng(seed)
        X = pd.DataFrame(rng.integers(0, 2, (1000, 10)).astype(float)).add_prefix("coin")
        X["signal"] = rng.normal(size=1000)
        y = X["signal"] + rng.normal(size=1000) > 0
        X[rng.random(1000) < 0.25] = np.nan
        X["complete_noise"] = rng.normal(size=1000)
        found = fr.rank(X, y).relevant
        false_shares.append(len(set(found) - {"signal"}) / max(len(found), 1))
    assert np.mean(false_shares) <= 0.15


def test_a_leak_through_gaps_gets_a_warning(telco):
    """A date that only churners have gives the target away, just as a copy of the target does."""
    days = np.random.default_rng(0).integers(0, 365, len(telco))
    dates = pd.Series(pd.Timestamp("2020-01-01") + pd.to_timedelta(days, unit="D"))
    ranking = fr.rank(telco.assign(cancel_date=dates.where(telco["Churn"] == "Yes")), "Churn")
    assert any("cancel_date" in text and "leak" in text for text in ranking.selection.warnings)


def test_very_rare_flags_are_not_false_discoveries():
    """Beside one strong column, 200 unrelated flags with a few ones each are seldom relevant."""
    n_false = 0
    for seed in range(5):
        rng = np.random.default_rng(seed)
        X = pd.DataFrame((rng.random((500, 200)) < 0.005).astype(int)).add_prefix("flag")
        X["a"] = rng.normal(size=500)
        ranking = fr.rank(X, X["a"] + 0.2 * rng.normal(size=500))
        n_false += len(set(ranking.relevant) - {"a"})
    assert n_false <= 2


def test_a_rare_flag_with_a_large_effect_is_found():
    """A flag on 8 of 1,000 rows that lifts the target above all others is found and chosen."""
    rng = np.random.default_rng(0)
    X = noise(rng, 1000, 10).assign(a=rng.normal(size=1000), flag=0)
    X.loc[rng.choice(1000, 8, replace=False), "flag"] = 1
    ranking = fr.rank(X, X["a"] + 10 * X["flag"] + rng.normal(size=1000))
    assert "flag" in ranking.relevant
    assert "flag" in ranking.selection.features


def test_a_few_gap_codes_in_the_target_do_not_hide_the_signal():
    """Four target cells of -200 among 400 leave both true columns relevant."""
    X, y = sum_of_two(400)
    y.iloc[:4] = -200
    assert {"a", "b"} <= set(fr.rank(X, y).relevant)


def test_a_common_gap_code_in_the_target_is_named(shared_data):
    """A logger file whose target is mostly -7999 gets a warning that quotes the code."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        fr.rank(
            fr.read_table(shared_data / "published" / "midc_raw_20181018.txt"), "Temp CHP1 [deg C]"
        )
    assert any("7999" in str(warning.message) for warning in caught)


def test_one_infinite_cell_does_not_stop_the_ranking():
    """An infinite cell in a noise column leaves the true columns relevant."""
    X, y = sum_of_two(300)
    X.loc[7, "n3"] = np.inf
    assert {"a", "b"} <= set(fr.rank(X, y).relevant)


def test_unrelated_smooth_maps_are_rejected_or_warned_of():
    """Smooth maps that are independent of the target are not called relevant in silence."""
    rng = np.random.default_rng(0)
    places = rng.random((400, 2))
    squared = ((places[:, None] - places) ** 2).sum(axis=2)
    covariance = np.exp(-squared / 0.045) + 0.05 * np.eye(400)
    maps = np.linalg.cholesky(covariance) @ rng.normal(size=(400, 11))
    X = pd.DataFrame(maps[:, 1:]).add_prefix("map").assign(lon=places[:, 0], lat=places[:, 1])
    ranking = fr.rank(X, maps[:, 0])
    false = set(ranking.relevant) - {"lon", "lat"}
    assert len(false) <= 1 or warns_of(ranking.selection, "place")


def test_shares_of_a_whole_are_warned_of():
    """When one part grows and so shrinks all other shares, those are rejected or warned of."""
    rng = np.random.default_rng(0)
    y = rng.permutation(200) % 2
    amounts = rng.lognormal(sigma=0.5, size=(200, 30))
    amounts[:, 0] *= np.where(y, 40, 5)
    ranking = fr.rank(amounts / amounts.sum(axis=1, keepdims=True), y)
    assert len(ranking.relevant) <= 3 or ranking.selection.warnings


def test_pairs_named_by_a_column_are_noticed():
    """With two rows for each subject, the change between them is found or row_groups is advised."""
    rng = np.random.default_rng(0)
    levels = 3 * np.repeat(rng.normal(size=(40, 12)), 2, axis=0)
    X = noise(rng, 80, 12) * 0.5 + levels
    after = np.tile([0, 1], 40)
    X["n0"] += after
    X["subject"] = np.repeat([f"s{number}" for number in range(40)], 2)
    ranking = fr.rank(X, after)
    assert "n0" in ranking.relevant or warns_of(ranking.selection, "row_groups")


def test_very_uneven_weights_are_warned_of():
    """When a few of 500 rows hold most weight, the columns are found or a warning says why not."""
    X, y = sum_of_two(500)
    weights = np.random.default_rng(1).lognormal(sigma=3, size=500)
    ranking = fr.rank(X, y > 0, sample_weight=weights)
    assert {"a", "b"} <= set(ranking.relevant) or warns_of(ranking.selection, "weight")


def test_long_names_stay_distinct_in_the_printed_ranking():
    """Names that differ only at their end can be told apart in the table."""
    lineage = "k__Bacteria|p__Firmicutes|c__Clostridia|f__Lachnospiraceae|g__Blautia|s__"
    species = ["obeum", "wexlerae", "producta"]
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(200, 3)), columns=[lineage + name for name in species])
    printed = str(fr.rank(X, X.to_numpy()[:, 0] + 0.3 * rng.normal(size=200)))
    assert [name for name in species if name not in printed] == []


def test_pictures_follow_the_row_weights():
    """The picture of a column rises if the weighted target rises with it."""
    rng = np.random.default_rng(0)
    column, counts = rng.normal(size=2000), np.arange(2000) < 400
    target = np.where(counts, column, -column) + 0.1 * rng.normal(size=2000)
    ranking = fr.rank(column[:, None], target, sample_weight=np.where(counts, 1, 1e-4))
    (means,) = ranking.to_dict()["effects"][0]["lines"].values()
    assert means[0] < means[-1]


def test_rank_takes_a_column_whose_name_is_missing():
    """A column named NaN, as a pivot over a key with gaps gives, is ranked like any other."""
    X, y = sum_of_two(300)
    ranking = fr.rank(X.set_axis([*np.arange(11) + 0.5, np.nan], axis=1), y)
    assert ranking.selection.indices == fr.select(X, y).indices
    assert "nan" in str(ranking)
