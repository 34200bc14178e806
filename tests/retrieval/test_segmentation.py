import numpy as np
import pytest

from retrieval.segmentation import converge, median_filter, segment

A, B, C = np.array([[0.0, 0, 50], [10, 0, 50], [0, 10, 50]])


def frames_of(*runs):
    frames = np.concatenate([np.tile(value, (count, 1)) for value, count in runs])
    return frames + np.random.default_rng(0).normal(0, 0.3, frames.shape)


def test_a_sound_that_returns_is_one_segment_weighted_by_its_energy():
    samples = np.repeat([1.0, 2.0, 1.0], 1000)
    found = segment(frames_of((A, 100), (B, 100), (A, 100)), 100, samples)
    np.testing.assert_allclose(found[:, 0], [2 / 6, 4 / 6], atol=1e-6)
    np.testing.assert_allclose(found[:, 1:], [A, B], atol=0.15)


def test_the_units_of_a_feature_make_no_difference():
    frames = frames_of((A, 50), (B, 75), (C, 125))
    for unit in (1e-3, 1, 1e3):
        np.testing.assert_allclose(segment(frames * unit, 100, np.ones(2500))[:, 0], [0.2, 0.3, 0.5], atol=1e-6)


@pytest.mark.parametrize("count", [1, 2, 40])
def test_an_unchanging_sound_is_one_segment(count):
    np.testing.assert_allclose(segment(np.tile(B, (count, 1)), 10, np.ones(4000)), [[1, *B]])


def test_only_frames_near_in_time_attract_each_other():
    points = np.array([[0.0], [0.2], [9], [9], [9], [0.4], [0.6]], np.float32)
    np.testing.assert_allclose(converge(points, bandwidth=1, reach=2)[:, 0], [0.1, 0.1, 9, 9, 9, 0.5, 0.5], atol=1e-6)


def test_the_median_filter_removes_short_runs_and_keeps_edges():
    assert median_filter(np.array([0, 0, 2, 0, 0, 1, 1, 1]), reach=1).tolist() == [0, 0, 0, 0, 0, 1, 1, 1]
