import pytest

from benchmarks.same_rankings import Hit, compare


def hits(paths, scores):
    return [Hit((path, 0, 1, None), score) for path, score in zip(paths, scores, strict=True)]


def test_another_order_or_length_is_another_ranking():
    expected = [hits("ab", [0.9, 0.5])] * 3
    found = [hits("ab", [0.9, 0.3]), hits("ba", [0.9, 0.5]), hits("a", [0.9])]
    assert compare(expected, expected) == (3, 0)
    assert compare(expected, found) == (1, pytest.approx(0.2))
