import numpy as np
import pytest
from sklearn.linear_model import orthogonal_mp

from retrieval.dsp.pursuit import FREQUENCIES, Dictionary, matching_pursuit, orthogonal_pursuit

DICTIONARY = Dictionary(length=512)
NOISE = np.random.default_rng(0).standard_normal((70, 512), np.float32)


def gabor(scale, position, frequency):
    offsets = np.arange(512) - position
    atom = np.exp(-np.pi * offsets**2 / scale**2) * np.cos(2 * np.pi * frequency * offsets)
    return (atom / np.linalg.norm(atom)).astype(np.float32)


@pytest.mark.parametrize("pursue", [matching_pursuit, orthogonal_pursuit])
def test_planted_atoms_are_recovered_from_noise(pursue):
    planted = [(128, 256, FREQUENCIES[20]), (16, 128, FREQUENCIES[30])]
    signal = -3 * gabor(*planted[0]) + 2 * gabor(*planted[1]) + 0.005 * NOISE[0]
    (atoms,), (coefficients,) = pursue(signal[None], DICTIONARY, count=2)
    found = np.column_stack([DICTIONARY.scales, DICTIONARY.positions, DICTIONARY.frequencies])[atoms]
    np.testing.assert_allclose(found, planted, rtol=1e-6)
    np.testing.assert_allclose(coefficients, [-3, 2], atol=0.02)


def test_the_gram_matrix_gives_what_an_explicit_residue_gives():
    found = matching_pursuit(NOISE, DICTIONARY, count=5)
    for piece, atoms, coefficients in zip(NOISE, *found, strict=True):
        residue = piece.astype(float)
        for atom, coefficient in zip(atoms, coefficients, strict=True):
            correlations = DICTIONARY.atoms @ residue
            assert abs(coefficient) == pytest.approx(np.abs(correlations).max(), rel=1e-4)
            assert coefficient == pytest.approx(correlations[atom], rel=1e-4)
            residue -= coefficient * DICTIONARY.atoms[atom]


def test_orthogonal_pursuit_agrees_with_scikit_learn():
    atoms, coefficients = orthogonal_pursuit(NOISE[:5], DICTIONARY, count=5)
    expected = orthogonal_mp(DICTIONARY.atoms.T.astype(float), NOISE[:5].T, n_nonzero_coefs=5).T @ DICTIONARY.atoms
    np.testing.assert_allclose(np.einsum("pa,pan->pn", coefficients, DICTIONARY.atoms[atoms]), expected, atol=1e-3)


@pytest.mark.parametrize("pursue", [matching_pursuit, orthogonal_pursuit])
def test_silence_has_no_coefficients(pursue):
    assert not pursue(np.zeros((1, 512), np.float32), DICTIONARY, count=5).coefficients.any()
