"""The flags that replace a method's measure or relation."""

import re
from dataclasses import dataclass, fields, replace
from typing import Annotated, Any

from fuzzyrough._base.checks import check_choice
from fuzzyrough._cli.flags import flag_maker, options_in, with_options
from fuzzyrough._settings.logic import AnyQuantifier, AtLeast, Quantifier
from fuzzyrough._settings.measures import MEASURES, Measure
from fuzzyrough._settings.methods import LOO, METHODS, Method, Reduct
from fuzzyrough._settings.relations import Range, Relation, Sigma

_flag = flag_maker("Measure and relation of a subset search (default: the method's own)")


@dataclass(frozen=True)
@with_options(_flag, "scoring")
class MeasureFlags:
    measure: Annotated[
        str | None, _flag(f"What scores a subset: {', '.join(MEASURES)}.", "NAME")
    ] = None
    quantifier: Annotated[
        str | None, _flag("For vqrs and owa: ALPHA,BETA or a least share.", "A,B")
    ] = None
    own_class: Annotated[bool, _flag("For vqrs: count a row's own class.", None, "--own-class")] = (
        False
    )
    implicator: Annotated[
        str | None, _flag("For dependency: lukasiewicz or kleene-dienes.", "NAME")
    ] = None
    delta: Annotated[float | None, _flag("For neighbourhood: the radius. Default: 0.15.", "X")] = (
        None
    )
    norm: Annotated[str | None, _flag("For neighbourhood: euclidean or max.", "NAME")] = None
    width: Annotated[
        str | None, _flag("How far numbers stay alike: 2sigma, 0.25range, ...", "WIDTH")
    ] = None
    shape: Annotated[str | None, _flag("How likeness falls: triangular or gaussian.", "NAME")] = (
        None
    )
    tnorm: Annotated[
        str | None, _flag("How columns combine: minimum, product or lukasiewicz.", "NAME")
    ] = None
    mismatch: Annotated[
        float | None, _flag("How alike two categories are, from 0 to below 1.", "X")
    ] = None
    overlap: Annotated[str | None, _flag("For --fuzzy: hamming or max-min.", "NAME")] = None
    closure: Annotated[
        bool, _flag("Make each column's relation transitive.", None, "--closure")
    ] = False

    def options(self, method: str | None) -> dict[str, Any]:
        """Keyword arguments of `select` and `score`."""
        if method is not None:
            check_choice("--method", method, METHODS)
        return {
            "measure": self._measure(METHODS.get(method or "")),
            "relation": self._relation(),
        } | options_in(self)

    def _measure(self, method: Method | None) -> Measure | None:
        changes = _given(
            quantifier=None if self.quantifier is None else _quantifier(self.quantifier),
            own_class=self.own_class or None,
            implicator=self.implicator,
            delta=self.delta,
            norm=self.norm,
        )
        if self.measure is None and not changes:
            return None
        base: Any = (method if isinstance(method, Reduct) else LOO).measure
        if self.measure is not None:
            check_choice("--measure", self.measure, MEASURES)
            base = MEASURES[self.measure]()
        if foreign := sorted(changes.keys() - {field.name for field in fields(base)}):
            flag = f"--{foreign[0].replace('_', '-')}"
            raise ValueError(f"{flag} does not apply to {base._title}: give another --measure")
        changed: Measure = replace(base, **changes)
        return changed

    def _relation(self) -> Relation | None:
        changes = _given(
            width=None if self.width is None else _width(self.width),
            shape=self.shape,
            tnorm=self.tnorm,
            mismatch=self.mismatch,
            overlap=self.overlap,
            closure=self.closure or None,
        )
        return Relation(**changes) if changes else None


def _given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _quantifier(text: str) -> AnyQuantifier:
    try:
        shares = [float(part) for part in text.split(",", 1)]
    except ValueError:
        raise ValueError(f"--quantifier must be like 0.2,1 or 0.9, not {text!r}") from None
    return Quantifier(*shares) if len(shares) == 2 else AtLeast(*shares)


def _width(text: str) -> Sigma | Range:
    match = re.fullmatch(r"(\d*\.?\d+(?:e-?\d+)?) ?(sigma|range)", text.lower())
    if not match:
        raise ValueError(f"--width must be like 2sigma or 0.25range, not {text!r}")
    return Sigma(float(match[1])) if match[2] == "sigma" else Range(float(match[1]))
