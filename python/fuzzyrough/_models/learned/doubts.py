"""The rows whose label the out-of-fold model contradicts."""

import numpy as np

from fuzzyrough._base.control import Control, one_blas_thread
from fuzzyrough._models.learned.classifier import classifier_of
from fuzzyrough._models.learned.predictor import softmax
from fuzzyrough._models.learned.stacking import true_classes, with_wrong_labels
from fuzzyrough._models.learned.training import Training
from fuzzyrough._models.prototypes import Verdict
from fuzzyrough._table.table import Table

#: To keep a wrong label counts as twice as bad as to doubt a right one.
_THRESHOLD = 2 / 3


def contradicted(table: Table, control: Control) -> Verdict:
    """A row's quality is the chance that its label is right, if wrong ones are wrong at random.

    The share of such labels is estimated too, so a clean table keeps its rows on a true border.
    """
    present, classes = np.unique(table.target.classes, return_inverse=True)
    codes = np.zeros(present[-1] + 1, dtype=np.intp)
    codes[present] = np.arange(len(present))
    with one_blas_thread():
        training = Training(table, control)
        classifier = classifier_of(training, codes)
        mix, parts, labels, masses = classifier.mixed()
        mix, rate = with_wrong_labels(parts, labels, masses, mix, classifier.usual)
        p = np.empty((len(present), len(classes)))
        p[:, training.rows] = softmax(mix.scores(classifier.parts(np.arange(len(training.rows)))))
    # Rows past the sample played no part in the mix, and are nobody's neighbours.
    others, predictor = np.delete(np.arange(len(classes)), training.rows), classifier.predictor(mix)
    for rows in (
        np.array_split(others, -(-len(others) // len(training.rows))) if others.size else ()
    ):
        p[:, rows] = predictor.predict(table.columns.take(rows).values, control.runner)
    chances = true_classes(p, classes, rate)
    qualities = chances[classes, rows := np.arange(len(classes))]
    chances[classes, rows] = -1
    return Verdict(qualities, _THRESHOLD, present[chances.argmax(axis=0)])
