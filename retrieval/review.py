"""Which sounds, if they were labelled, would teach a library most?

A label informs the windows that diffusion reaches from it. Sounds are chosen one by one, each time the one that reaches
most of what no label reaches yet and the labeller is unsure of: greedy facility location.
"""

import heapq
from collections.abc import Iterator

import numpy as np

from retrieval.linalg import batches
from retrieval.model import LibraryModel
from retrieval.types import Array

REACH = 0.3
"""Diffused cosines are raised to this power, so that a label counts for its whole cluster."""


def worth_labelling(model: LibraryModel, *, labelled: Array) -> Iterator[int]:
    """Yield the keys of sounds, best first. ``labelled`` may be newer than the model."""
    owners = model.anchor_keys
    done = np.isin(owners, labelled)
    doubt = (model.doubt + 0.02) * ~done

    def reach(anchors: Array | slice) -> Array:
        reached: Array = np.maximum(model.graph.kernel[anchors], 0) ** np.float32(REACH)
        return reached

    covered = np.zeros(len(owners), np.float32)
    for rows in batches(done.sum()):
        covered = np.maximum(covered, reach(np.flatnonzero(done)[rows]).max(axis=0))

    def gain(anchors: slice) -> Array:
        gains: Array = np.maximum(reach(anchors) - covered, 0) @ doubt
        return gains

    # Gains only fall as more is covered, so the best stale one needs checking, and seldom any other.
    gains = np.concatenate([gain(rows) for rows in batches(len(owners))])
    heap = [(-float(gains[anchor]), int(anchor)) for anchor in np.flatnonzero(~done)]
    heapq.heapify(heap)
    while heap:
        _, anchor = heapq.heappop(heap)
        if done[anchor]:
            continue
        fresh = (-float(gain(slice(anchor, anchor + 1))[0]), anchor)
        if heap and fresh > heap[0]:
            heapq.heappush(heap, fresh)
            continue
        same_sound = np.flatnonzero(owners == owners[anchor])
        done[same_sound] = True
        covered = np.maximum(covered, reach(same_sound).max(axis=0))
        yield int(owners[anchor])
    rest = model.keys[~np.isin(model.keys, owners) & ~np.isin(model.keys, labelled)]
    yield from map(int, rest)
