"""A selection as plain text."""

from fuzzyrough._base.checks import listing
from fuzzyrough._result.selection import Selection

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


def describe(selection: Selection, *, with_warnings: bool = True) -> str:
    direction = "higher" if selection.higher_is_better else "lower"
    full = "" if selection.full_score is None else f"; all columns score {selection.full_score:.4f}"
    lines = [
        f"{selection.settings['method']} selected {len(selection.features):,} "
        f"of {selection.n_features:,} columns: "
        f"{', '.join(map(printable, selection.features)) or 'none'}",
        *_step_table(selection),
        "",
        f"Score {selection.score:.4f} ({selection.measure}, {direction} is better){full}.",
        f"Stopped because {STOP_SENTENCES[selection.stop_reason]}.",
        *(
            f"{name!r} is interchangeable with {listing(twins)}."
            for name, twins in selection.interchangeable.items()
        ),
        *map(printable, selection.notes),
        *_frequency_table(selection),
    ]
    if with_warnings:
        lines += [f"Warning: {printable(warning)}" for warning in selection.warnings]
    return "\n".join(lines)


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
