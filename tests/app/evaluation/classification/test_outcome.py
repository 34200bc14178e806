import numpy as np
import pytest

from app.evaluation.classification import output
from app.evaluation.classification.scoring import Outcome

NEVER = -np.inf
OUTCOME = Outcome(
    classes=["cat", "dog", "owl"],
    truth=np.array([0, 0, 0, 1, 1]),
    folds=["1", "1", "2", "2", "2"],
    scores=np.array([[3, 2, 1], [0, -1, NEVER], [1, 2, 3], [NEVER, NEVER, np.nan], [1, 1, 0]]),
)


def test_figures_worked_out_on_paper():
    assert OUTCOME.accuracy == 2 / 5
    assert OUTCOME.class_weighted_accuracy == pytest.approx((2 / 3 + 0) / 2)
    assert OUTCOME.mean_average_precision == pytest.approx((1 + 1 + 1 / 3 + 0 + 1 / 2) / 5)
    assert OUTCOME.fold_accuracies == {"1": 1, "2": 0}
    assert OUTCOME.confusion.tolist() == [[2, 0, 1, 0], [1, 0, 0, 1], [0, 0, 0, 0]]


def test_the_table_has_a_column_for_no_answer():
    headings, rows = output.as_tables({"only": OUTCOME})[0]
    assert (headings[-1], rows[1]) == ("none", ["2", "dog", "1", ".", ".", "1"])


def test_a_comparison_is_of_the_first_system_with_the_other():
    perfect = Outcome(OUTCOME.classes, OUTCOME.truth, OUTCOME.folds, np.eye(3)[OUTCOME.truth])
    (found,) = output.compare({"poor": OUTCOME, "perfect": perfect})
    assert (found.difference, found.mcnemar.statistic, found.t_test.statistic) == pytest.approx((-0.6, 4 / 3, -1))
