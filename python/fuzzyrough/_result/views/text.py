"""Results as plain text, and the words that their pages share."""

from collections import Counter
from collections.abc import Callable

from fuzzyrough._base.checks import listing
from fuzzyrough._base.types import Name
from fuzzyrough._result.records import (
    EffectSize,
    Entry,
    RankingRecord,
    SelectionRecord,
)
from fuzzyrough._settings.measures import LeaveOneOut

STOP_SENTENCES = {
    "degree": "the score reached the degree",
    "min_gain": "no further column gained enough",
    "chance": "no further column did better than shuffled copies",
    "no_evidence": "validation showed no further gain",
    "stall": "several steps in a row gained almost nothing",
    "max_features": "the most columns allowed were reached",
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
_ROUND_SIZES = 1, 3, 5, 10, 25, 50


def printable(label: object) -> str:
    """A label on one line, with control characters spelled out so that no terminal obeys them."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(label))


def shortened(label: object, most: int) -> str:
    """Its middle goes, since names often differ only at one end."""
    text, head = printable(label), (most - 1) // 2
    return text if len(text) <= most else f"{text[:head]}…{text[head + 1 - most :]}"


def short_names(labels: list[Name], most: int) -> list[str]:
    """Names that would look the same stay whole."""
    short = [shortened(label, most) for label in labels]
    counts = Counter(short)
    return [
        text if counts[text] == 1 else printable(label)
        for text, label in zip(short, labels, strict=True)
    ]


def describe(selection: SelectionRecord, *, with_warnings: bool = True) -> str:
    direction = "higher" if selection.higher_is_better else "lower"
    full = "" if (score := full_score(selection)) is None else f"; all columns score {score:.4f}"
    if selection.measure == LeaveOneOut._title:
        full = "; 0 is guessing and 1 is perfect"
    lines = [
        f"{selection.settings['method']} selected {len(selection.features):,} "
        f"of {selection.n_features:,} columns: "
        f"{', '.join(map(printable, selection.features)) or 'none'}",
        *(_step_table(selection) if selection.score_se is None else []),
        "",
        task_sentence(selection),
        f"Score {selection.score:.4f} ({selection.measure}, {direction} is better){full}."
        if selection.score_se is None
        else skill_sentence(selection),
        *curve_lines(selection),
        f"Stopped because {STOP_SENTENCES[selection.stop_reason]}.",
        *closing_lines(selection, with_warnings),
    ]
    return "\n".join(lines)


def full_score(selection: SelectionRecord) -> float | None:
    """That of all columns, where it is a fair comparison.

    Under leave-one-out it is not: with all columns at one width no row has neighbours, and the
    score is near 0 however well a model would do.
    """
    return None if selection.measure == LeaveOneOut._title else selection.full_score


def skill_sentence(selection: SelectionRecord) -> str:
    error, guess = selection.score_se, 0.5 if selection.measure == "concordance" else 0
    subject = f"The chosen columns' {selection.measure}"
    if error is not None:
        subject = f"On new rows, the chosen columns' {selection.measure.split()[-1]}"
    spread = f" (standard error {error:.3f})" if error else ""
    return f"{subject} is {selection.score:.3f}{spread}; {guess} is guessing and 1 is perfect."


def curve_lines(selection: SelectionRecord) -> list[str]:
    """What a few round numbers of columns would give."""
    points = [point for point in selection._curve or () if point.n_features in _ROUND_SIZES]
    if len(points) < 2:
        return []
    scores = ", ".join(f"{point.n_features}: {point.score:.3f}" for point in points)
    return [f"By number of columns: {scores}."]


def task_sentence(selection: SelectionRecord) -> str:
    target = "" if selection.target is None else f" of {printable(repr(selection.target))}"
    rows = f"{selection.n_rows_used:,}"
    if selection.n_rows_used < selection.n_rows:
        rows += f" of {selection.n_rows:,}"
    return f"Task: {selection.task}{target}, on {rows} rows."


def closing_lines(selection: SelectionRecord, with_warnings: bool) -> list[str]:
    return [
        *(
            f"{name!r} is interchangeable with {listing(duplicates)}."
            for name, duplicates in selection.interchangeable.items()
        ),
        *map(printable, selection.notes),
        *_frequency_table(selection),
        *(f"Warning: {printable(warning)}" for warning in selection.warnings if with_warnings),
    ]


def _step_table(selection: SelectionRecord) -> list[str]:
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


def _frequency_table(selection: SelectionRecord) -> list[str]:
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


#: Past the chosen columns, at most so many of each other verdict are listed.
MOST_LISTED = {"relevant": 30, "no evidence": 10}
_LONGEST_NAME, _MOST_EFFECT_SIZES = 40, 12


def describe_ranking(ranking: RankingRecord, *, with_warnings: bool = True) -> str:
    selection, (entries, hidden) = ranking.selection, listed(ranking, MOST_LISTED)
    labels = [entry.feature for entry in entries]
    others = (
        name for entry in entries for name in (entry.partner, entry.overlaps) if name is not None
    )
    every = [*dict.fromkeys([*labels, *others])]
    names = dict(zip(every, short_names(every, _LONGEST_NAME), strict=True))
    is_cut_short = selection.stop_reason in ("time_limit", "callback", "interrupted")
    lines = [
        headline(ranking),
        # One table would be too wide for a terminal, and half empty.
        *_verdict_table([entry for entry in entries if entry.verdict == "chosen"], names),
        *_verdict_table([entry for entry in entries if entry.verdict != "chosen"], names),
        *(f"and {count:,} more: {verdict}" for verdict, count in hidden.items()),
        *_effect_size_table(ranking._sizes or []),
        "",
        task_sentence(selection),
        skill_sentence(selection),
        *curve_lines(selection),
        *weak_lines(ranking),
        *([f"Stopped because {STOP_SENTENCES[selection.stop_reason]}."] if is_cut_short else []),
        *closing_lines(selection, with_warnings),
    ]
    return "\n".join(lines)


def _verdict_table(entries: list[Entry], names: dict[Name, str]) -> list[str]:
    columns: dict[str, list[str]] = {
        "column": [names[entry.feature] for entry in entries],
        "verdict": [entry.verdict for entry in entries],
        "importance ± se": [importance_text(entry) for entry in entries],
        "q related": [probability(entry.q_value) for entry in entries],
        "q needed": [probability(entry.q_conditional) for entry in entries],
        "effect": [effect_text(entry, names.__getitem__) for entry in entries],
        "overlaps": [names[x] if (x := entry.overlaps) is not None else "" for entry in entries],
    }
    return ["", *_aligned(columns, ("q related", "q needed"))] if entries else []


def _aligned(columns: dict[str, list[str]], numbers: tuple[str, ...]) -> list[str]:
    """Without the columns that are empty."""
    padded = [
        [cell.rjust(width) if title in numbers else cell.ljust(width) for cell in (title, *cells)]
        for title, cells in columns.items()
        if any(cells) and (width := max(map(len, (title, *cells))))
    ]
    return ["  ".join(cells).rstrip() for cells in zip(*padded, strict=True)]


def _effect_size_table(sizes: list[EffectSize]) -> list[str]:
    if not (shown := sizes[:_MOST_EFFECT_SIZES]):
        return []
    title = " or ".join(dict.fromkeys(size.scale for size in shown))
    columns = {
        "column": short_names([size.column for size in shown], _LONGEST_NAME),
        "contrast": [printable(size.contrast) for size in shown],
        title: [amount(size.estimate) for size in shown],
        "95% interval": [f"{amount(size.low)} to {amount(size.high)}" for size in shown],
    }
    more = [f"and {len(sizes) - len(shown):,} more"] if len(sizes) > len(shown) else []
    heading = "Effect sizes, given the other columns here and conditional on the choice:"
    return ["", heading, *_aligned(columns, (title,)), *more]


def amount(value: float) -> str:
    return f"{value:,.0f}" if 100 <= abs(value) < 1e9 else f"{value:#.3g}".removesuffix(".")


def weak_lines(ranking: RankingRecord) -> list[str]:
    count = sum(x.verdict == "chosen" and x.q_value > ranking.fdr for x in ranking._entries)
    subject = "1 chosen column has" if count == 1 else f"{count:,} chosen columns have"
    sentence = f"{subject} a q-value over {ranking.fdr:g}: chosen to predict, but no finding."
    return [sentence] if count else []


def importance_text(entry: Entry) -> str:
    error = "" if entry.importance_se is None else f" ± {entry.importance_se:.4f}"
    return f"{entry.importance:.4f}{error}" if entry.verdict == "chosen" else ""


def effect_text(entry: Entry, name: Callable[[Name], str] = printable) -> str:
    subject = "" if entry.effect_on is None else f" ({shortened(entry.effect_on, _LONGEST_NAME)})"
    parts = [f"{entry.effect}{subject}"] if entry.effect else []
    return ", ".join(parts if entry.partner is None else [*parts, f"with {name(entry.partner)}"])


def headline(ranking: RankingRecord) -> str:
    counts = Counter(entry.verdict for entry in ranking._entries)
    return (
        f"{counts['chosen']:,} of {len(ranking._entries):,} columns chosen, "
        f"{counts['relevant']:,} more relevant, {counts['no evidence']:,} without evidence"
    )


def listed(ranking: RankingRecord, most: dict[str, int]) -> tuple[list[Entry], dict[str, int]]:
    """The entries to show, and how many of each verdict are left out."""
    seen, entries = Counter[str](), []
    for entry in ranking._entries:
        seen[entry.verdict] += 1
        if seen[entry.verdict] <= most.get(entry.verdict, len(ranking._entries)):
            entries.append(entry)
    return entries, {verdict: seen[verdict] - n for verdict, n in most.items() if seen[verdict] > n}


def probability(value: float | None) -> str:
    if value is None:
        return ""
    # The tests are approximate, so digits far out in the tail would mean nothing.
    return "<1e-09" if value < 1e-9 else f"{value:.0e}" if value < 0.001 else f"{value:.3f}"
