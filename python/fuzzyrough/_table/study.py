"""A study's design: how its rows depend on each other, and what else is known of each."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from fuzzyrough._base.checks import listing, spell
from fuzzyrough._base.types import Floats, Indices, Name
from fuzzyrough._settings.options import Options
from fuzzyrough._table.cells import Categories, Cells, as_categories
from fuzzyrough._table.columns import Lookup
from fuzzyrough._table.sources import Source, open_table, open_vector
from fuzzyrough._table.target import column_names_in, has_several_columns, is_column_name


@dataclass(frozen=True, kw_only=True)
class Study:
    groups: Indices | None = None
    times: Floats | None = None
    #: By row, then by axis.
    places: Floats | None = None
    #: Whether the target is a time to an event, or only a time without it.
    events: Floats | None = None
    exposures: Floats | None = None
    #: The positions of the columns to adjust for, and whether each is nominal.
    covariates: dict[int, bool] = field(default_factory=dict)
    #: Whether the groups or the times were found in the table, and not given.
    is_inferred: bool = False

    @property
    def has_groups_or_times(self) -> bool:
        return self.groups is not None or self.times is not None

    @property
    def is_dependent(self) -> bool:
        return self.has_groups_or_times or self.places is not None

    @property
    def by_row(self) -> dict[str, Any]:
        return {name: x for name, x in vars(self).items() if isinstance(x, np.ndarray)}

    def take(self, rows: Indices) -> "Study":
        return replace(self, **{name: values[rows] for name, values in self.by_row.items()})

    def folds(self, count: int, rng: np.random.Generator) -> Indices:
        """Each row's fold: whole groups, dealt out at random, or else stretches of time."""
        if self.groups is not None:
            distinct, codes = np.unique(self.groups, return_inverse=True)
            return rng.permutation(len(distinct))[codes] % count
        assert self.times is not None
        return stretches(self.times, count)


def stretches(times: Floats, count: int) -> Indices:
    """Each row's stretch of time, of about `count` equal ones. Rows of one time stay together."""
    return np.searchsorted(np.sort(times), times) * count // len(times)


def read_study(
    source: Source, options: Options, targets: list[Name | None]
) -> tuple[Study, list[int]]:
    """Also the positions of the columns that it was read from. Gaps are checked later."""
    roles: dict[int, str] = {}

    def claim(option: str, positions: list[int]) -> None:
        for position in positions:
            if (other := roles.setdefault(position, option)) != option:
                name = source.names[position]
                raise ValueError(
                    f"column {name!r} has two roles: {spell(other)} and {spell(option)}"
                )

    def given(option: str) -> Any:
        value = getattr(options, option)
        names = value if isinstance(value, list) and len(value) < source.n_rows else [value]
        for name in names:
            if isinstance(name, str) and name in targets and name not in source.names:
                raise ValueError(f"column {name!r} has two roles: the target and {spell(option)}")
        return None if value is False else value

    def one(option: str) -> Cells | None:
        if (value := given(option)) is None:
            return None
        cells, position = _column_or_values(source, value, spell(option))
        claim(option, position)
        return cells

    found: dict[str, Any] = {}
    if (cells := one("row_groups")) is not None:
        found["groups"] = _groups(cells)
    for option, name in (("time", "times"), ("exposure", "exposures"), ("event", "events")):
        if (cells := one(option)) is not None:
            found[name] = _numbers(cells, option)
    if (value := given("place")) is not None:
        axes, positions = _several_columns(source, value, spell("place"))
        claim("place", positions)
        found["places"] = np.column_stack([_numbers(cells, "place") for cells in axes])
    lookup = Lookup(source.names)
    claim("adjust", adjusted := lookup.many(given("adjust"), spell("adjust")))
    withheld = [*roles]
    for option in ("keep", "exclude"):
        groups = [*(options.groups or {}), *(options.fuzzy or {})]
        names = [name for name in lookup.listed(getattr(options, option)) if name not in groups]
        # Excluding a column that has a role says nothing new, unless it is to be adjusted for.
        doubtful = withheld if option == "keep" else adjusted
        claim(option, [k for k in lookup.many(names, option) if k in doubtful])
    if "events" in found and "exposures" in found:
        raise ValueError(
            f"{spell('event')} makes the target a time and {spell('exposure')} makes it a count: "
            "give one of them"
        )
    return Study(**found, covariates=dict.fromkeys(adjusted, False)), withheld


def _column_or_values(source: Source, given: Any, option: str) -> tuple[Cells, list[int]]:
    """The cells of a column that is named or passed, and its position if it is named."""
    if is_column_name(source, given):
        position = Lookup(source.names).one(given, option)
        return source.cells(position), [position]
    if column_names_in(source, given):
        raise ValueError(f"{option} takes one column, not a list")
    cells = open_vector(given, option)
    if (count := len(cells.codes if isinstance(cells, Categories) else cells)) != source.n_rows:
        raise ValueError(f"{option} has {count:,} values, but X has {source.n_rows:,} rows")
    return cells, []


def _several_columns(source: Source, given: Any, option: str) -> tuple[list[Cells], list[int]]:
    """The same for a list of names, or for a table with a line for each row."""
    if has_several_columns(given):
        table = open_table(given)
        if table.n_rows != source.n_rows:
            raise ValueError(f"{option} has {table.n_rows:,} rows, but X has {source.n_rows:,}")
        return [*map(table.cells, range(len(table.names)))], []
    is_list = isinstance(given, list | tuple) and 0 < len(given) < source.n_rows
    found = [_column_or_values(source, each, option) for each in (given if is_list else [given])]
    return [cells for cells, _ in found], [k for _, position in found for k in position]


def _groups(cells: Cells) -> Indices:
    """A row without a group is a group of its own, with a negative number."""
    categories = as_categories(cells, spell("row_groups"))
    codes = categories.codes.copy()
    if None in categories.labels:
        alone = codes == categories.labels.index(None)
        codes[alone] = -1 - np.arange(alone.sum())
    return codes


def _numbers(cells: Cells, option: str) -> Floats:
    if not isinstance(cells, Categories):
        return cells.astype(np.float64)
    labels = [label for label in cells.labels if label is not None]
    if option == "event" and {*labels} <= {0, 1}:
        return np.array(cells.labels, dtype=np.float64)[cells.codes]
    wanted = {"time": "numbers or dates", "event": "0 and 1, or False and True"}
    raise ValueError(
        f"{spell(option)} must hold {wanted.get(option, 'numbers')}, not {listing(labels, 3)}"
    )


def check_complete(
    values: Floats, what: str, advice: str = "fill it in, or drop those rows"
) -> None:
    if gaps := int((~np.isfinite(values)).reshape(len(values), -1).any(axis=1).sum()):
        kind = "infinite" if np.isinf(values).any() else "missing"
        raise ValueError(f"{what} is {kind} in {gaps:,} of the rows: {advice}")


def check_study(study: Study, target: Floats, title: str) -> None:
    """Of the rows that count."""
    if study.groups is not None:
        check_complete(np.where(study.groups < 0, np.nan, 0), spell("row_groups"))
    options = {"times": "time", "places": "place", "events": "event", "exposures": "exposure"}
    for name, values in study.by_row.items():
        check_complete(values, spell(options.get(name, "row_groups")))
    events, exposures = study.events, study.exposures
    if (events is not None or exposures is not None) and target.min() < 0:
        kind = "count" if events is None else "time"
        raise ValueError(f"{title} is a {kind}, but holds the negative value {target.min():g}")
    if events is not None and (others := np.setdiff1d(events, [0, 1])).size:
        raise ValueError(
            f"{spell('event')} must be 1 for an event and 0 for a censored time, "
            f"but holds {others[0]:g}"
        )
    if events is not None and not events.any():
        raise ValueError(f"there are no events at all: {spell('event')} is 0 in every row")
    if exposures is not None and exposures.min() < 0:
        raise ValueError(f"{spell('exposure')} holds the negative value {exposures.min():g}")
    if exposures is not None and target[exposures == 0].any():
        raise ValueError(f"{title} counts something in a row whose {spell('exposure')} is 0")
