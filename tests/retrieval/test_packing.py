import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from safetensors.numpy import load_file

from retrieval import spool, storage
from retrieval.linalg import unit
from retrieval.packing import Features, pack_features, pack_peaks, pack_segments, unpack_peaks, unpack_segments
from retrieval.points import Points
from retrieval.ragged import Ragged
from retrieval.spool import Spool, Spooler

pytestmark = pytest.mark.filterwarnings("error")

PEAKS = st.lists(st.tuples(st.integers(0, 380), st.integers(4, 451)), max_size=12).map(sorted)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(PEAKS, min_size=1, max_size=4))
def test_peaks_come_back_exactly_whatever_the_gaps_between_them(windows):
    packed = Ragged.of([pack_peaks(np.array(peaks, np.int16).reshape(-1, 2)) for peaks in windows])
    unpacked = unpack_peaks(packed)
    assert [list(map(tuple, unpacked[row].tolist())) for row in range(len(windows))] == windows


@pytest.mark.parametrize("scale", [0.01, 1, 1000])
@pytest.mark.parametrize("shift", [0, -5, 5])
def test_coarse_features_lose_at_most_half_a_level_and_others_only_what_half_precision_does(scale, shift):
    random = np.random.default_rng(0)
    coarse, fine = scale * (random.normal(size=192) + shift), random.normal(size=7)
    coarse[::10] = 0
    packed = np.concatenate([pack_features(fine, coarse=False), pack_features(coarse, coarse=True)])
    [values] = Features(packed[None], [(7, False), (192, True)])[:]
    assert len(packed) < 2 * 7 + 1.05 * 192
    np.testing.assert_array_equal(values[:7], fine.astype(np.float16))
    np.testing.assert_array_equal(values[7::10], 0)
    # Roots span at most twice the largest root in 254 steps, and squaring doubles their relative error.
    np.testing.assert_allclose(values[7:], coarse, atol=np.abs(coarse).max() * 2.3 / 254)


def test_a_feature_of_zeros_stays_so():
    assert not Features(pack_features(np.zeros(128), coarse=True)[None], [(128, True)])[:].any()


def test_segments_keep_their_times_and_directions():
    random = np.random.default_rng(0)
    segments = np.hstack([[[0.75, 0, 2.5], [0.25, 2.5, 5]], random.normal(size=(2, 96))])
    unpacked = unpack_segments(Ragged.of([pack_segments(segments)]))[0]
    np.testing.assert_array_equal(unpacked[:, :3], segments[:, :3])
    assert np.vecdot(unit(unpacked[:, 3:]), unit(segments[:, 3:])).min() > 0.9999


def test_points_keep_their_cosines():
    vectors = unit(np.random.default_rng(0).normal(size=(1200, 256)))
    points, rows = Points.of([vectors[:5], vectors[5:]], shape=vectors.shape), np.arange(1, 1200, 2)
    assert (points.dot(rows, vectors[1]) - vectors[rows] @ vectors[1]).std() < 0.0005
    np.testing.assert_allclose(np.linalg.norm(points[rows], axis=1), 1, atol=1e-6)


def test_rows_on_disk_read_as_rows_in_memory_do_also_once_saved(tmp_path, monkeypatch):
    monkeypatch.setattr(spool, "IN_MEMORY", 100)
    rows = [np.random.default_rng(length).normal(size=(length, 3)) for length in (4, 0, 9, 1)]
    spooler = Spooler(tmp_path)
    for row in rows:
        spooler.extend(row)
    ragged = Ragged(spooler.finish(), np.array(spooler.bounds))
    storage.write(ragged, tmp_path / "saved")
    saved = storage.read(tmp_path / "saved")
    np.testing.assert_array_equal(load_file(tmp_path / "saved")["0"], np.concatenate(rows))
    (tmp_path / "saved").unlink()
    for each in (ragged, saved):
        assert isinstance(each.values, Spool)
        np.testing.assert_array_equal(each.take(np.array([3, 1, 0])).values, np.concatenate([rows[3], rows[0]]))
        np.testing.assert_array_equal(each.take(slice(1, 9))[1], rows[2])
    assert not list(tmp_path.iterdir())
