import io
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import fuzzyrough as fr
from fuzzyrough._cli import main
from fuzzyrough._result.misfits import misfits_in


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.texts = set(), set(), []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attributes)

    def handle_data(self, data):
        self.texts.append(data.strip())


@pytest.fixture
def mislabelled():
    """Two classes far apart, with the label of row 7 wrong."""
    y = np.repeat(["low", "high"], 30)
    y[7] = "high"
    return pd.DataFrame({"size": np.r_[np.linspace(0, 1, 30), np.linspace(9, 10, 30)], "y": y})


def test_the_page_is_complete_and_needs_nothing_else(wine):
    X, y = wine
    X = X.assign(twin=X["flavanoids"], flat=1)
    selection = fr.select(X, y, "loo", n_resamples=2, max_rows=150)
    page = Page(selection.to_html(X, y))
    text = " ".join(page.texts)
    alternatives = [name for step in selection.steps for name in step.alternatives]
    for part in (selection.features, selection.warnings, selection.notes, alternatives):
        assert part
        assert all(item in text for item in part)
    for phrase in ("interchangeable with twin", "fit their class worst", "resamples", "max_rows"):
        assert phrase in text
    assert "polyline" in page.tags
    assert not page.attributes & {"src", "href"}


def test_names_and_values_stay_text():
    name, label = "<script>a</script>", '"><img src=x>'
    frame = pd.DataFrame({name: ["<u>", "b"] * 20, "<em>y": [label, "no"] * 20})
    selection = fr.select(frame, "<em>y")
    report = Page(selection.to_html(frame, "<em>y"))
    assert {name, label, "<u>"} <= set(report.texts)
    for page in (report, Page(selection._repr_html_())):
        assert name in page.texts
        assert not page.tags & {"script", "img", "u", "em"}


@pytest.mark.parametrize("method", ["loo", "quickreduct", "wrs-ar"])
def test_a_wrong_label_is_the_worst_row(mislabelled, method):
    mislabelled.loc[2, "y"] = None
    selection = fr.select(mislabelled, "y", method)
    worst = misfits_in(mislabelled, "y", selection.features, selection.settings).rows[0]
    assert (worst.row, worst.target, worst.cells) == (7, "high", [mislabelled["size"][7]])
    assert worst.loss > 1


def test_the_command_points_to_the_line_of_the_file(mislabelled, tmp_path):
    mislabelled.to_csv(tmp_path / "in.csv", index=False)
    assert main(["select", str(tmp_path / "in.csv"), "--report", str(tmp_path / "out.html")]) == 0
    cells = [text for text in Page((tmp_path / "out.html").read_text("utf-8")).texts if text]
    assert cells[cells.index("Line") :][:5] == ["Line", "Loss", "y", "size", "9"]


def test_dates_are_shown_as_dates_and_arrays_work():
    frame = pd.DataFrame({"day": pd.date_range("2020-01-01", periods=40), "y": np.arange(40) / 3})
    assert "2020-01-01" in fr.select(frame, "y").to_html(frame, "y")
    X, y = np.arange(40.0)[:, None], frame["y"].to_numpy()
    assert "fit their target worst" in fr.select(X, y).to_html(X, y)


def test_an_empty_selection_has_a_page_and_a_plot():
    X, y = np.ones((6, 2)), [0, 1] * 3
    selection = fr.select(X, y)
    assert "The selection is empty" in selection.to_html(X, y)
    assert len(selection.plot(Figure().subplots()).lines[0].get_ydata()) == 1


def test_to_html_needs_both_or_neither(wine):
    selection = fr.select(*wine)
    assert "worst" not in selection.to_html()
    with pytest.raises(ValueError, match="both X and y"):
        selection.to_html(wine[0])


@pytest.mark.parametrize("method", ["loo", "wfrs-ar"])
def test_the_plot_goes_from_no_columns_through_each_step(wine, method):
    selection = fr.select(*wine, method)
    ax = Figure().subplots()
    assert selection.plot(ax) is ax
    scores = [fr.score(*wine, [], method), *(step.score for step in selection.steps)]
    assert list(ax.lines[0].get_ydata()) == pytest.approx(scores, abs=1e-9)
    assert [label.get_text() for label in ax.get_xticklabels()][1:3] == selection.features[:2]


def test_the_plot_draws_a_name_that_is_no_valid_formula(mislabelled):
    from matplotlib import pyplot

    pyplot.switch_backend("agg")
    ax = fr.select(mislabelled.rename(columns={"size": r"$\nope{$"}), "y").plot()
    ax.figure.savefig(io.BytesIO())
    assert ax.get_xticklabels()[1].get_text() == r"$\nope{$"
    pyplot.close(ax.figure)


def test_pictures_keep_long_categories_apart_and_end_at_all_of_the_rows():
    rng = np.random.default_rng(0)
    names = [f"Admitted to the ward {k} of the general hospital" for k in "ABC"]
    X = pd.DataFrame({"ward": rng.choice(names, 300), "noise": rng.random(300)})
    page = fr.rank(X, X.ward == names[0], sample_weight=rng.random(300) + 1).to_html()
    assert all(f">{name}</text>" in page for name in names)
    assert (">100%<" in page, ">150%<" in page) == (True, False)
