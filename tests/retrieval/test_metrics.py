import numpy as np
import pytest
from sklearn import metrics as reference

from retrieval import metrics

# Three sounds of the class, at ranks 1, 3 and 8.
RANKING = [True, False, True, False, False, False, False, True, False, False, False, False]


def test_a_ranking_worked_out_on_paper():
    scores = metrics.evaluate(RANKING, n_relevant=3)
    assert scores.bulls_eye == pytest.approx(2 / 3)
    assert scores.average_precision == pytest.approx((1 / 1 + 2 / 3 + 3 / 8) / 3)
    assert scores.precision_at_10 == pytest.approx(0.3)
    assert scores.precision_curve == pytest.approx([1] * 7 + [2 / 3] * 7 + [3 / 8] * 7)


@pytest.mark.parametrize(("ranking", "expected"), [([0, 0, 1, 1], 1), ([0, 0, 0, 1, 1], 0.5), ([0, 0, 0, 0, 1, 1], 0)])
def test_the_bulls_eye_ends_at_twice_the_class_size(ranking, expected):
    assert metrics.bulls_eye(ranking, n_relevant=2) == expected


def test_sounds_beyond_a_short_ranking_are_never_found():
    assert metrics.evaluate([False, True], n_relevant=2) == metrics.Scores(0.5, 0.25, 0.1, (0.5,) * 11 + (0,) * 10)
    assert metrics.evaluate([], n_relevant=2) == metrics.Scores(0, 0, 0, (0,) * 21)


@pytest.mark.parametrize("seed", range(5))
def test_against_scikit_learn(seed):
    relevant = np.random.default_rng(seed).permutation(np.arange(60) < 4 + 4 * seed)
    falling = -np.arange(60)
    scores = metrics.evaluate(relevant, n_relevant=relevant.sum())
    assert scores.average_precision == pytest.approx(reference.average_precision_score(relevant, falling))
    assert scores.bulls_eye == pytest.approx(reference.recall_score(relevant, -falling < 2 * relevant.sum()))
    precision, recall, _ = (part[:-1] for part in reference.precision_recall_curve(relevant, falling))
    assert scores.precision_curve == pytest.approx([precision[recall >= at].max() for at in metrics.RECALL_LEVELS])


@pytest.mark.parametrize(
    ("ranking", "n_relevant", "cause"),
    [([[1]], 1, "flat"), ([0.5], 1, "truth values"), ([0], 0, "at least 1"), ([1, 1], 1, "the 2 found")],
)
def test_nonsense_is_refused(ranking, n_relevant, cause):
    with pytest.raises(ValueError, match=cause):
        metrics.evaluate(ranking, n_relevant=n_relevant)
