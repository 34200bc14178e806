import numpy as np
import pytest
import scipy.stats

from retrieval.significance import mcnemar, paired_t_test


def outcomes(both, first, second, neither):
    return np.repeat([[True, True, False, False], [True, False, True, False]], [both, first, second, neither], axis=1)


def test_mcnemar_counts_only_disagreements():
    statistic, p = mcnemar(*outcomes(101, 121, 59, 33))
    assert statistic == pytest.approx(61**2 / 180)
    assert p == pytest.approx(2 * scipy.stats.norm.sf(61 / 180**0.5))


@pytest.mark.parametrize("disagreements", [0, 3])
def test_mcnemar_finds_nothing_between_equals(disagreements):
    assert mcnemar(*outcomes(5, disagreements, disagreements, 5)) == (0, 1)


def test_the_t_test_agrees_with_scipy():
    first, second = np.array([0.7, 0.6, 0.8, 0.75]), np.array([0.72, 0.7, 0.81, 0.9])
    assert paired_t_test(first, second) == pytest.approx(tuple(scipy.stats.ttest_rel(first, second)))


@pytest.mark.parametrize(("first", "second"), [([0.5], [0.4]), ([0.3, 0.8], [0.2, 0.7])])
def test_the_t_test_has_no_answer_without_variation(first, second):
    assert paired_t_test(np.array(first), np.array(second)) is None
