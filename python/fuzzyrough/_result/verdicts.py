"""From a finished run of the learned method to a verdict on every column, in the user's words."""

import numpy as np

from fuzzyrough._learned.effects import Contrast, Picture
from fuzzyrough._learned.findings import Findings
from fuzzyrough._result.methods import methods_paragraph
from fuzzyrough._result.ranking import Ranking
from fuzzyrough._result.records import Effect, EffectSize, Entry, Verdict
from fuzzyrough._result.selection import Selection
from fuzzyrough._table.table import Table, items_of


def ranking_of(table: Table, found: Findings, selection: Selection) -> Ranking:
    names, chosen, fdr = table.columns.names, selection.indices, selection.settings["fdr"]
    listed = np.delete(np.arange(len(names)), table.layout.excluded)
    items = items_of(table, chosen)
    importances = {k: found.importances[item] for k, item in zip(chosen, items, strict=True)}
    numbers = {name: values.tolist() for name, values in vars(found.p_values).items()}
    effects = found.effects

    def entry(k: int) -> Entry:
        verdict: Verdict = "relevant" if numbers["q"][k] <= fdr else "no evidence"
        importance, error = importances.get(k, (0.0, 0.0))
        effect, effect_on = effects.shapes.get(k, (None, None))
        overlap, similarity = found.overlaps.get(k, (None, None))
        return Entry(
            feature=names[k],
            verdict="chosen" if k in importances else verdict,
            importance=importance,
            importance_se=error,
            p_value=numbers["p"][k],
            q_value=numbers["q"][k],
            p_conditional=numbers["p_conditional"][k],
            q_conditional=numbers["q_conditional"][k],
            p_marginal=numbers["p_marginal"][k],
            effect=effect,
            effect_on=effect_on,
            partner=names[effects.partners[k]] if k in effects.partners else None,
            overlaps=None if overlap is None else names[overlap],
            similarity=similarity,
        )

    by_evidence = listed[np.argsort(found.p_values.p[listed], kind="stable")].tolist()
    order = sorted(chosen, key=lambda k: -importances[k][0])
    order += [column for column in by_evidence if column not in importances]
    places = {column: place for place, column in enumerate(order)}
    contrasts = sorted(effects.contrasts, key=lambda each: places[each.column])
    pictures = sorted(effects.pictures, key=lambda each: places[each.column])
    return Ranking(
        selection=selection,
        fdr=float(fdr),
        _entries=[*map(entry, order)],
        _effects=[_effect(table, picture) for picture in pictures],
        _sizes=[_effect_size(table, contrast) for contrast in contrasts],
        _methods=methods_paragraph(table, selection, found, len(listed)),
    )


def _effect_size(table: Table, contrast: Contrast) -> EffectSize:
    # With as many digits as tell the two apart well.
    digits = 3
    if all(isinstance(cell, float) for cell in contrast.cells):
        cells = np.array(contrast.cells) / 2
        digits += max(0, int(np.log10(np.abs(cells).max() / np.ptp(cells))))
    text = " against ".join(_text(cell, digits) for cell in contrast.cells)
    subject = "" if contrast.subject is None else f", for {contrast.subject}"
    name = table.columns.names[contrast.column]
    return EffectSize(name, text + subject, *contrast.values, contrast.scale)


def _effect(table: Table, picture: Picture) -> Effect:
    means = {title: values.tolist() for title, values in picture.means.items()}
    return Effect(
        feature=table.columns.names[picture.column],
        parts=[*map(_text, picture.cells)],
        counts=picture.counts,
        n_ordered=picture.n_ordered,
        lines={title: values[0] for title, values in means.items()},
        intervals={title: values[1:] for title, values in means.items()},
    )


def _text(cell: object, digits: int = 3) -> str:
    if cell is None or cell is ...:
        return "(missing)" if cell is None else "(others)"
    if isinstance(cell, float):
        return f"{cell:,.0f}" if 10**digits <= abs(cell) < 1e9 else f"{cell:.{digits}g}"
    return str(cell).removesuffix(" 00:00:00")
