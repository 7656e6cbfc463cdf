"""From a finished run of the learned method to a verdict on every column."""

import numpy as np

from fuzzyrough._learned.chance import q_values
from fuzzyrough._learned.findings import Findings
from fuzzyrough._result.methods import methods_paragraph
from fuzzyrough._result.pictures import effect_of, summaries_of
from fuzzyrough._result.ranking import Entry, Ranking, Verdict
from fuzzyrough._result.selection import Selection
from fuzzyrough._table.table import Table, items_of

_MOST_PICTURES = 24


def ranking_of(table: Table, found: Findings, selection: Selection) -> Ranking:
    names, chosen, fdr = table.columns.names, selection.indices, selection.settings["fdr"]
    listed = np.delete(np.arange(len(names)), table.layout.excluded)
    q, q_conditional = np.ones((2, len(names)))
    q[listed] = q_values(found.p[listed])
    # A column that adds to all the others is related to the target, so the second implies the
    # first.
    q_conditional[listed] = np.maximum(q[listed], q_values(found.p_conditional[listed]))
    items = items_of(table, chosen)
    importances = {k: found.importances[item] for k, item in zip(chosen, items, strict=True)}
    numbers = np.array([found.p, q, found.p_conditional, q_conditional]).T.tolist()

    def entry(k: int) -> Entry:
        verdict: Verdict = "relevant" if numbers[k][1] <= fdr else "no evidence"
        importance, error = importances.get(k, (0.0, 0.0))
        effect, effect_on = found.shapes.get(k, (None, None))
        overlap, similarity = found.overlaps.get(k, (None, None))
        return Entry(
            feature=names[k],
            verdict="chosen" if k in importances else verdict,
            importance=importance,
            importance_se=error,
            p_value=numbers[k][0],
            q_value=numbers[k][1],
            p_conditional=numbers[k][2],
            q_conditional=numbers[k][3],
            effect=effect,
            effect_on=effect_on,
            partner=names[found.partners[k]] if k in found.partners else None,
            overlaps=None if overlap is None else names[overlap],
            similarity=similarity,
        )

    by_evidence = listed[np.argsort(found.p[listed], kind="stable")].tolist()
    order = sorted(chosen, key=lambda k: -importances[k][0])
    order += [column for column in by_evidence if column not in importances]
    summaries = summaries_of(table)
    effects = [effect_of(table, k, summaries) for k in order[: min(len(chosen), _MOST_PICTURES)]]
    return Ranking(
        selection=selection,
        fdr=float(fdr),
        _entries=[*map(entry, order)],
        _effects=effects,
        _methods=methods_paragraph(table, selection, found, len(listed)),
    )
