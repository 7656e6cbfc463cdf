"""Results as HTML that needs no script and no network."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

from fuzzyrough._core import VERSION
from fuzzyrough._result.records import (
    RankingRecord,
    SelectionRecord,
)
from fuzzyrough._result.views.charts import (
    INTERVAL,
    chart_of,
    curve_of,
    forest_of,
    pictures_of,
    score_title,
)
from fuzzyrough._result.views.text import (
    MOST_LISTED,
    STOP_SENTENCES,
    amount,
    effect_text,
    full_score,
    headline,
    listed,
    printable,
    probability,
    skill_sentence,
    weak_lines,
)
from fuzzyrough._settings.options import Options

if TYPE_CHECKING:
    import jinja2

    from fuzzyrough._result.misfits import Misfits

#: From this squared correlation on, a column is listed under the picture of a chosen one.
_NEAR_COPY = 0.8
_MOST_ON_A_PAGE = {"relevant": 500, "no evidence": 100}


@dataclass(frozen=True, kw_only=True)
class Origin:
    """Where the table came from, and how its owner finds a row in it."""

    name: str = ""
    assumptions: Sequence[str] = ()
    row_heading: str = "Position"
    #: The number of each row, if that is not its position.
    row_numbers: Sequence[int] | None = None


def page(selection: SelectionRecord, misfits: Misfits | None, source: Origin) -> str:
    """The whole report."""
    values = _of_selection(selection) | _settings(selection)
    return _render("page.html", body="details.html", misfits=misfits, source=source, **values)


def fragment(selection: SelectionRecord) -> str:
    """The summary, the curve and the steps, to be placed in a notebook."""
    return _render("selection.html", source=Origin(), **_of_selection(selection))


def ranking_page(ranking: RankingRecord, source: Origin) -> str:
    values = _of_ranking(ranking, _MOST_ON_A_PAGE) | _settings(ranking.selection)
    pictures, copies = pictures_of(ranking._effects), defaultdict[object, list[object]](list)
    for name, exact in ranking.selection.interchangeable.items():
        copies[name] += exact
    for entry in ranking._entries:
        if (entry.similarity or 0) >= _NEAR_COPY and entry.feature not in copies[entry.overlaps]:
            copies[entry.overlaps].append(entry.feature)
    values |= {"copies": copies} | _of_selection(ranking.selection)
    return _render("page.html", body="effects.html", pictures=pictures, source=source, **values)


def ranking_fragment(ranking: RankingRecord) -> str:
    return _render("ranking.html", source=Origin(), **_of_ranking(ranking, MOST_LISTED))


def _of_selection(selection: SelectionRecord) -> dict[str, Any]:
    return {
        "selection": selection,
        "full_score": full_score(selection),
        "chart": chart_of(curve_of(selection), full_score(selection)),
        "score_title": score_title(selection),
        "stop_sentence": STOP_SENTENCES[selection.stop_reason],
        "largest_gain": max((abs(step.gain) for step in selection.steps), default=0) or 1,
    }


def _of_ranking(ranking: RankingRecord, most: dict[str, int]) -> dict[str, Any]:
    entries, hidden = listed(ranking, most)
    return {
        "ranking": ranking,
        "selection": ranking.selection,
        "headline": headline(ranking),
        "stop_sentence": STOP_SENTENCES[ranking.selection.stop_reason],
        "entries": entries,
        "hidden": hidden,
        "skill_sentence": skill_sentence(ranking.selection),
        "remarks": weak_lines(ranking),
        "forest": forest_of((ranking._sizes or [])[: most["relevant"]]),
        "interval": INTERVAL,
        "largest": max(
            (x.importance + INTERVAL * (x.importance_se or 0) for x in entries), default=0
        )
        or 1,
    }


def _settings(selection: SelectionRecord) -> dict[str, Any]:
    defaults, settings = vars(Options()), selection.settings
    changed = {
        name: value
        for name, value in settings.items()
        if name in ("method", "random_state") or value != defaults.get(name)
    }
    unchanged = {name: value for name, value in settings.items() if name not in changed}
    return {"changed": changed, "unchanged": unchanged}


def _render(template: str, **values: Any) -> str:
    return _templates().get_template(template).render(values, version=VERSION)


@cache
def _templates() -> jinja2.Environment:
    # It is slow to import, and most runs make no page.
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("fuzzyrough._result.views"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        text=printable,
        probability=probability,
        effect=effect_text,
        amount=amount,
        cell=_cell_text,
        literal=lambda value: printable(repr(value)),
        score="{:.4f}".format,
        grouped="{:,}".format,
    )
    return environment


def _cell_text(value: object) -> str:
    if value is None:
        return "–"
    return f"{value:.10g}" if isinstance(value, float) else printable(value)
