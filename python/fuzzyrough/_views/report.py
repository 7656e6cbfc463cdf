"""A selection as HTML that needs no script and no network."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import jinja2

from fuzzyrough._core import VERSION
from fuzzyrough._result.selection import Selection
from fuzzyrough._settings.options import Options
from fuzzyrough._views.chart import chart_of
from fuzzyrough._views.curve import curve_of, score_title
from fuzzyrough._views.misfits import Misfits
from fuzzyrough._views.text import STOP_SENTENCES, printable


@dataclass(frozen=True, kw_only=True)
class Source:
    """Where the table came from, and how its owner finds a row in it."""

    name: str = ""
    assumptions: Sequence[str] = ()
    row_heading: str = "Position"
    #: The number of each row, if that is not its position.
    row_numbers: Sequence[int] | None = None


def page(selection: Selection, misfits: Misfits | None, source: Source) -> str:
    """The whole report."""
    defaults = vars(Options())
    changed = {
        name: value
        for name, value in selection.settings.items()
        if name in ("method", "random_state") or value != defaults.get(name)
    }
    unchanged = {name: value for name, value in selection.settings.items() if name not in changed}
    return _render(
        "page.html", selection, misfits=misfits, source=source, changed=changed, unchanged=unchanged
    )


def fragment(selection: Selection) -> str:
    """The summary, the curve and the steps, to be placed in a notebook."""
    return _render("selection.html", selection, source=Source())


def _render(template: str, selection: Selection, **values: Any) -> str:
    return (
        _templates()
        .get_template(template)
        .render(
            values,
            selection=selection,
            chart=chart_of(curve_of(selection), selection.full_score),
            score_title=score_title(selection),
            stop_sentence=STOP_SENTENCES[selection.stop_reason],
            largest_gain=max((abs(step.gain) for step in selection.steps), default=0) or 1,
            version=VERSION,
        )
    )


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("fuzzyrough._views"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        text=printable,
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
