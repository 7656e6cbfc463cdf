"""A ranking as plain text, and the words that its page shares."""

from collections import Counter

from fuzzyrough._result.ranking import Entry, Ranking
from fuzzyrough._views.text import (
    STOP_SENTENCES,
    closing_lines,
    printable,
    shortened,
    task_sentence,
)

#: Past the chosen columns, at most so many of each other verdict are listed.
MOST_LISTED = {"relevant": 30, "no evidence": 10}
_LONGEST_NAME = 40


def describe_ranking(ranking: Ranking, *, with_warnings: bool = True) -> str:
    selection, (entries, hidden) = ranking.selection, listed(ranking, MOST_LISTED)
    names = [shortened(entry.feature, _LONGEST_NAME) for entry in entries]
    width = max(map(len, ["column", *names]))
    rows = [
        f"{name:<{width}}  {entry.verdict:<11}  "
        f"{f'{entry.importance:.4f}' if entry.verdict == 'chosen' else '':>10}  "
        f"{probability(entry.p_value):>7}  {probability(entry.q_value):>7}  "
        f"{'' if entry.overlaps is None else printable(entry.overlaps)}".rstrip()
        for name, entry in zip(names, entries, strict=True)
    ]
    is_cut_short = selection.stop_reason in ("time_limit", "callback", "interrupted")
    lines = [
        headline(ranking),
        "",
        f"{'column':<{width}}  {'verdict':<11}  importance  p-value  q-value  overlaps",
        *rows,
        *(f"and {count:,} more: {verdict}" for verdict, count in hidden.items()),
        "",
        task_sentence(selection),
        f"The chosen columns' leave-one-out skill is {selection.score:.3f}; 0 is guessing and 1 is "
        "perfect.",
        f"Of the columns with a q-value up to {ranking.fdr:g}, at most about "
        f"{100 * ranking.fdr:g}% are there by chance.",
        *[f"Stopped because {STOP_SENTENCES[selection.stop_reason]}."] * is_cut_short,
        *closing_lines(selection, with_warnings),
    ]
    return "\n".join(lines)


def headline(ranking: Ranking) -> str:
    counts = Counter(entry.verdict for entry in ranking._entries)
    return (
        f"{counts['chosen']:,} of {len(ranking._entries):,} columns chosen, "
        f"{counts['relevant']:,} more relevant, {counts['no evidence']:,} without evidence"
    )


def listed(ranking: Ranking, most: dict[str, int]) -> tuple[list[Entry], dict[str, int]]:
    """The entries to show, and how many of each verdict are left out."""
    seen, entries = Counter[str](), []
    for entry in ranking._entries:
        seen[entry.verdict] += 1
        if seen[entry.verdict] <= most.get(entry.verdict, len(ranking._entries)):
            entries.append(entry)
    return entries, {verdict: seen[verdict] - n for verdict, n in most.items() if seen[verdict] > n}


def probability(value: float) -> str:
    # The tests are approximate, so digits far out in the tail would mean nothing.
    return "<1e-09" if value < 1e-9 else f"{value:.0e}" if value < 0.001 else f"{value:.3f}"
