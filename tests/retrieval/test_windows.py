import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from retrieval.windows import cut

RATE = 10


def spans(count, block):
    signal = np.arange(count, dtype=np.float32)
    windows = list(cut((signal[first : first + block] for first in range(0, count, block)), rate=RATE))
    for offset, samples in windows:
        assert list(samples) == list(range(round(offset * RATE), round(offset * RATE) + len(samples)))
    return [(offset, offset + len(samples) / RATE) for offset, samples in windows]


def test_windows_worked_out_on_paper():
    assert spans(0, 7) == []
    assert spans(60, 7) == [(0, 6)]
    assert spans(65, 7) == [(0, 5), (1.5, 6.5)]
    assert spans(105, 7) == [(0, 5), (2.5, 7.5), (5, 10.5)]


@settings(derandomize=True, max_examples=80, deadline=None)
@given(st.integers(1, 400), st.integers(1, 150))
def test_windows_cover_the_sound_however_it_arrives(count, block):
    found = spans(count, block)
    assert found == spans(count, count)
    assert found[0][0] == 0
    assert round(found[-1][1] * RATE) == count
    assert all(0 < step <= 2.5 for step in np.diff([start for start, _ in found]))
