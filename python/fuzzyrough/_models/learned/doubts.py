"""The rows whose label the out-of-fold model contradicts."""

import numpy as np

from fuzzyrough._base.control import Control, one_blas_thread
from fuzzyrough._base.types import Floats, Indices, Mask
from fuzzyrough._models.learned.classifier import classifier_of
from fuzzyrough._models.learned.predictor import softmax
from fuzzyrough._models.learned.stacking import Mix
from fuzzyrough._models.learned.training import Training
from fuzzyrough._models.prototypes import Verdict
from fuzzyrough._table.table import Table

#: To keep a wrong label counts as twice as bad as to doubt a right one.
_THRESHOLD = 2 / 3
#: The rates are lowered by so many standard errors, which is the evidence that they need.
_EVIDENCE = 1.0
#: The prior deviation of a class's rate from that of all classes; and the highest rate.
_SPREAD, _HIGHEST_RATE = 0.04, 0.4
_STEPS = 40


def contradicted(table: Table, control: Control) -> Verdict:
    """A row's quality is the chance that its label is right.

    Each class has its own rate of wrong labels, which is 0 unless the table shows otherwise. So a
    clean table keeps its rows on a true border, however little its columns say.
    """
    present, classes = np.unique(table.target.classes, return_inverse=True)
    codes = np.zeros(present[-1] + 1, dtype=np.intp)
    codes[present] = np.arange(len(present))
    with one_blas_thread():
        training = Training(table, control)
        classifier = classifier_of(training, codes)
        mix, parts, labels, masses = classifier.mixed()
        mix, rates = with_wrong_labels(parts, labels, masses, mix, classifier.usual)
        p = np.empty((len(present), len(classes)))
        p[:, training.rows] = softmax(mix.scores(classifier.parts(np.arange(len(training.rows)))))
    # Rows past the sample played no part in the mix, and are nobody's neighbours.
    others, predictor = np.delete(np.arange(len(classes)), training.rows), classifier.predictor(mix)
    for rows in (
        np.array_split(others, -(-len(others) // len(training.rows))) if others.size else ()
    ):
        p[:, rows] = predictor.predict(table.columns.take(rows).values, control.runner)
    chances = _true_classes(p, classes, rates)
    qualities = chances[classes, rows := np.arange(len(classes))]
    chances[classes, rows] = -1
    return Verdict(qualities, _THRESHOLD, present[chances.argmax(axis=0)])


def with_wrong_labels(
    parts: Floats, labels: Indices, masses: Floats, mix: Mix, usual: Mix
) -> tuple[Mix, Floats]:
    """The mix for the true classes, and the share of each that was given another label at random.

    A flatter mix explains wrong labels nearly as well. Only rows far inside another class tell the
    two apart, so the rates are the lower end of their likelihood's interval.
    """
    count, members = len(mix.constants), np.arange(len(mix.constants))[:, None] == labels
    centre, split = np.r_[usual.constants, usual.slopes, np.zeros(count)], [count, -count]
    prior, lowest = np.eye(len(centre)), np.r_[np.full(count, -np.inf), 0 * centre[count:]]
    prior[-count:, -count:] = (np.eye(count) - 1 / count) / _SPREAD**2

    def at(point: Floats) -> tuple[float, Floats]:
        """The log posterior, and each row's gradient of its log likelihood."""
        constants, slopes, rates = np.split(point, split)
        p = softmax(Mix(constants, slopes).scores(parts))
        joint = p * _transitions(members, rates)
        chances = joint.sum(axis=0) + 1e-9
        errors, by_rate = joint / chances - p, p * np.where(members, -1, 1 / (count - 1)) / chances
        penalty = (point - centre) @ prior @ (point - centre) / 2
        gradients = np.vstack([errors, np.einsum("kcn,cn->kn", parts, errors), by_rate])
        return float(np.log(chances) @ masses - penalty), gradients

    def climbed(point: Floats, is_free: Mask) -> tuple[Floats, float]:
        """By scoring, with the gradients' products for the information."""
        height, gradients = at(point)
        for _ in range(_STEPS):
            slope, step = gradients @ masses - prior @ (point - centre), np.zeros(len(point))
            free = np.flatnonzero(is_free & ((point > lowest) | (slope > 0)))
            information = (gradients[free] * masses) @ gradients[free].T + prior[free][:, free]
            step[free] = np.linalg.solve(information + 1e-6 * np.eye(len(free)), slope[free])
            for length in 0.5 ** np.arange(8):
                moved = np.maximum(point + length * step, lowest)
                moved[-count:] = moved[-count:].clip(max=_HIGHEST_RATE)
                if (trial := at(moved))[0] > height:
                    break
            if (gain := trial[0] - height) > 0:
                point, (height, gradients) = moved, trial
            if gain < 0.003:
                break
        return point, height

    clean, is_rate = (
        np.r_[mix.constants, mix.slopes, np.zeros(count)],
        np.arange(len(centre)) >= len(centre) - count,
    )
    noisy, height = climbed(clean + 0.02 * is_rate, np.ones(len(clean), dtype=bool))
    z = np.sqrt(2 * max(0, height - at(clean)[0]))
    if z <= _EVIDENCE:
        return mix, np.zeros(count)
    lowered, _ = climbed(clean + (1 - _EVIDENCE / z) * (noisy - clean), ~is_rate)
    constants, slopes, rates = np.split(lowered, split)
    return Mix(constants, slopes), rates


def _transitions(members: Mask, rates: Floats) -> Floats:
    """For each true class, the chance of each row's label."""
    return np.where(members, 1 - rates[:, None], rates[:, None] / (len(rates) - 1))


def _true_classes(p: Floats, labels: Indices, rates: Floats) -> Floats:
    """By Bayes' rule. The trace of a rate only orders the rows of a table that shows none."""
    joint = p * _transitions(np.arange(len(p))[:, None] == labels, rates + 1e-9) + 1e-300
    chances: Floats = joint / joint.sum(axis=0)
    return chances
