"""Matching pursuit in dictionaries of Gabor atoms (thesis, section 2.2.2), for many sub-frames at once."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from retrieval.linalg import batches, unit
from retrieval.types import Array

SCALES = 2.0 ** np.arange(1, 9)
FREQUENCIES = 0.5 * (np.arange(36) / 35) ** 2.6
"""In cycles a sample, as in Chu, Narayanan and Kuo's dictionary."""

POSITIONS = 4
BATCH = 64
"""So many sub-frames' correlations stay in the processor's cache from one atom to the next."""


class Decomposition(NamedTuple):
    """The atoms' rows in the dictionary and their coefficients, both ``(sub-frames, atoms)``, in the order found."""

    atoms: Array
    coefficients: Array


class Dictionary:
    """Unit-length atoms ``exp(-pi (n - u)^2 / s^2) cos(2 pi f (n - u))``, with ``u`` at each quarter of ``length``.

    ``scales``, ``positions`` and ``frequencies`` hold ``s``, ``u`` and ``f`` for each row of ``atoms``.
    """

    def __init__(self, *, length: int, frequencies: Sequence[float] | Array = FREQUENCIES) -> None:
        positions = np.arange(POSITIONS) * (length // POSITIONS)
        offsets = np.arange(length) - positions[:, None]
        envelopes = np.exp(-np.pi * (offsets / SCALES[:, None, None]) ** 2)
        envelopes[envelopes < 1e-9] = 0  # Products of such tails are subnormal, and many times slower.
        carriers = np.cos(2 * np.pi * np.asarray(frequencies)[:, None, None] * offsets)
        self.atoms = unit((envelopes.astype(np.float32)[:, None] * carriers.astype(np.float32)).reshape(-1, length))
        grid = np.meshgrid(SCALES, frequencies, positions, indexing="ij")
        self.scales, self.frequencies, self.positions = (axis.ravel().astype(np.float32) for axis in grid)

    @cached_property
    def gram(self) -> Array:
        gram: Array = self.atoms @ self.atoms.T
        gram[np.abs(gram) < 1e-12] = 0
        return gram


def matching_pursuit(pieces: Array, dictionary: Dictionary, *, count: int) -> Decomposition:
    """Decompose each row of ``pieces`` greedily into ``count`` atoms.

    The residue is never formed: taking an atom away changes all correlations by a row of the Gram matrix.
    """
    correlations = np.ascontiguousarray(pieces) @ dictionary.atoms.T
    found = Decomposition(np.empty((len(pieces), count), int), np.empty((len(pieces), count), np.float32))
    for rows in batches(len(pieces), BATCH * 1024 // len(dictionary.atoms)):
        left = correlations[rows]
        each = np.arange(len(left))
        for step in range(count):
            found.atoms[rows, step] = best = np.abs(left).argmax(axis=1)
            found.coefficients[rows, step] = coefficients = left[each, best]
            taken = dictionary.gram[best]
            taken *= coefficients[:, None]
            left -= taken
    return found


def orthogonal_pursuit(pieces: Array, dictionary: Dictionary, *, count: int) -> Decomposition:
    """The same, but after each choice all coefficients are fitted again by least squares."""
    atoms = np.empty((len(pieces), count), int)
    residue = pieces = np.ascontiguousarray(pieces)
    for size in range(1, count + 1):
        atoms[:, size - 1] = np.abs(residue @ dictionary.atoms.T).argmax(axis=1)
        chosen = dictionary.atoms[atoms[:, :size]]
        normal = chosen @ chosen.mT + 1e-6 * np.eye(size)  # An exhausted residue picks the same atom again.
        coefficients = np.linalg.solve(normal, chosen @ pieces[..., None]).astype(np.float32)
        residue = pieces - (coefficients.mT @ chosen)[:, 0]
    return Decomposition(atoms, coefficients[..., 0])
