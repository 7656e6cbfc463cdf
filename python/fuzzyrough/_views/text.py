"""A selection as plain text."""

from fuzzyrough._base.checks import listing
from fuzzyrough._result.selection import Selection
from fuzzyrough._settings.measures import LeaveOneOut

STOP_SENTENCES = {
    "degree": "the score reached the degree",
    "min_gain": "no further column gained enough",
    "chance": "no further column did better than shuffled copies",
    "no_evidence": "no further column showed evidence of adding anything",
    "stall": "several steps in a row gained almost nothing",
    "max_features": "max_features was reached",
    "n_features_to_select": "the number of columns asked for was reached",
    "exhausted": "no column was left",
    "minimal": "no further column could be removed",
    "optimal": "no better subset exists",
    "converged": "further rounds found no better subset",
    "time_limit": "the time limit was reached",
    "callback": "the callback asked for it",
    "interrupted": "it was interrupted",
}
_MOST_STEPS = 60
_MOST_FREQUENCIES = 20


def printable(label: object) -> str:
    """A label on one line, with control characters spelled out so that no terminal obeys them."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(label))


def shortened(label: object, most: int) -> str:
    text = printable(label)
    return text if len(text) <= most else f"{text[: most - 1]}…"


def describe(selection: Selection, *, with_warnings: bool = True) -> str:
    direction = "higher" if selection.higher_is_better else "lower"
    full = "" if (score := full_score(selection)) is None else f"; all columns score {score:.4f}"
    if selection.measure == LeaveOneOut._title:
        full = "; 0 is guessing and 1 is perfect"
    lines = [
        f"{selection.settings['method']} selected {len(selection.features):,} "
        f"of {selection.n_features:,} columns: "
        f"{', '.join(map(printable, selection.features)) or 'none'}",
        *_step_table(selection),
        "",
        task_sentence(selection),
        f"Score {selection.score:.4f} ({selection.measure}, {direction} is better){full}.",
        f"Stopped because {STOP_SENTENCES[selection.stop_reason]}.",
        *closing_lines(selection, with_warnings),
    ]
    return "\n".join(lines)


def full_score(selection: Selection) -> float | None:
    """That of all columns, where it is a fair comparison.

    Under leave-one-out it is not: with all columns at one width no row has neighbours, and the
    score is near 0 however well a model would do.
    """
    return None if selection.measure == LeaveOneOut._title else selection.full_score


def task_sentence(selection: Selection) -> str:
    target = "" if selection.target is None else f" of {printable(repr(selection.target))}"
    rows = f"{selection.n_rows_used:,}"
    if selection.n_rows_used < selection.n_rows:
        rows += f" of {selection.n_rows:,}"
    return f"Task: {selection.task}{target}, on {rows} rows."


def closing_lines(selection: Selection, with_warnings: bool) -> list[str]:
    return [
        *(
            f"{name!r} is interchangeable with {listing(twins)}."
            for name, twins in selection.interchangeable.items()
        ),
        *map(printable, selection.notes),
        *_frequency_table(selection),
        *(f"Warning: {printable(warning)}" for warning in selection.warnings if with_warnings),
    ]


def _step_table(selection: Selection) -> list[str]:
    rows = [
        f"{number:>5}  {step.score:7.4f}  {step.gain:+7.4f}  {step.action:<6}  "
        f"{printable(step.feature)}"
        for number, step in enumerate(selection.steps, 1)
    ]
    if len(rows) > _MOST_STEPS:
        rows[_MOST_STEPS // 2 : -_MOST_STEPS // 2] = [f"{'...':>5}"]
    return (
        ["", f"{'step':>5}  {'score':>7}  {'gain':>7}  {'action':<6}  column", *rows]
        if rows
        else []
    )


def _frequency_table(selection: Selection) -> list[str]:
    if selection.frequencies is None:
        return []
    overlap = (
        ""
        if selection.overlap is None
        else f" (two subsets overlap by {selection.overlap:.0%} on average)"
    )
    shares = list(selection.frequencies.items())
    rows = [f"{share:>5.0%}  {printable(name)}" for name, share in shares[:_MOST_FREQUENCIES]]
    more = [f"{'':>5}  and {len(shares) - len(rows):,} more"] if len(shares) > len(rows) else []
    return ["", f"How often resamples chose each column{overlap}:", *rows, *more]
