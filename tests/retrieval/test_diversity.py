import numpy as np
import pytest

from retrieval import diversity

# Both are right on 4 examples, only the first on 3, only the second on 1, and neither on 2.
CORRECT = np.array([[1, 1, 1, 1, 1, 1, 1, 0, 0, 0], [1, 1, 1, 1, 0, 0, 0, 1, 0, 0]], bool)


@pytest.mark.parametrize(
    ("measure", "between", "own"),
    [
        (diversity.correlation, abs(np.corrcoef(CORRECT)[0, 1]), [1, 1]),
        (diversity.q_statistic, (8 - 3) / (8 + 3), [1, 1]),
        (diversity.disagreement, 0.4, [0, 0]),
        (diversity.double_fault, 0.2, [0.3, 0.5]),
    ],
)
def test_pairwise_measures_of_a_table_worked_out_on_paper(measure, between, own):
    np.testing.assert_allclose(measure(CORRECT), [[own[0], between], [between, own[1]]])


def test_failure_correlation_runs_from_never_to_always_failing_together():
    assert diversity.failure_correlation(CORRECT) == pytest.approx(4 / (10 - 2 - 4 + 4))
    assert diversity.failure_correlation(CORRECT[[0, 0, 0]]) == 1
    assert diversity.failure_correlation(np.array([CORRECT[0], ~CORRECT[0]])) == 0


def test_a_faultless_classifier_has_no_correlation():
    assert np.isnan(diversity.correlation(np.array([CORRECT[0], np.ones(10, bool)]))[0, 1])
