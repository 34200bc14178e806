"""The eleven methods of the thesis's table 3.3, and its best pair."""

from functools import partial

import numpy as np

from retrieval.linalg import largest
from retrieval.preset import Part
from retrieval.systems.base import Recipe
from retrieval.systems.sources import Extract
from retrieval.systems.steps import Transform, lda, most_informative, pca, standardise
from retrieval.types import Array

NODES = 20
TRIALS = 10


def discriminant_nodes(vectors: Array, classes: Array, *, count: int = NODES) -> Transform:
    """Local discriminant bases (section 2.2.2), for the two blocks of ``wavelet-packet``.

    In each trial, on a random half of each class, each pair of classes votes for the nodes that part it best: by the
    difference of their energies, and by the ratio of their variabilities. Each measure keeps its ``count`` winners.
    """
    random = np.random.default_rng(0)
    log_energy, log_variability = np.hsplit(vectors, 2)
    measures = np.stack([np.exp(log_energy), log_variability], axis=1)
    members = [np.flatnonzero(classes == each) for each in range(classes.max() + 1)]
    first, second = np.triu_indices(len(members), 1)
    votes = np.zeros(measures.shape[1:])
    for _ in range(TRIALS):
        means = np.array([measures[random.permutation(rows)[::2]].mean(axis=0) for rows in members])
        np.add.at(votes, (np.arange(2)[:, None], largest(np.abs(means[first] - means[second]), count)[0]), 1)
    by_energy, by_variability = largest(votes, count)[0]
    kept = np.concatenate([by_energy, log_energy.shape[1] + by_variability])
    return lambda others: others[:, kept]


SVM = Part("svm")

MFCC = Recipe((Extract("thesis-mfcc"),), SVM)
SDF = Recipe((Extract("sdf"),), Part("knn"))
NB_ACF = Recipe((Extract("nb-acf"),), SVM)
GAMMATONE_WAVELET = Recipe((Extract("gammatone-wavelet"),), SVM)
WAVELET_PACKET = Recipe((Extract("wavelet-packet"),), SVM, (discriminant_nodes, standardise, lda))
MP_GABOR = Recipe((Extract("mp-gabor"),), SVM)
MODIFIED_MP_GABOR = Recipe((Extract("modified-mp-gabor"),), SVM)
SPECTROGRAM = Recipe((Extract("spectrogram"),), Part("mlp"))
LOG_GABOR = Recipe((Extract("log-gabor"),), SVM, (partial(most_informative, count=1024), standardise))
NBTF = Recipe((Extract("nbtf"),), SVM)
NUMAP = Recipe((Extract("numap"),), SVM, (standardise, pca, lda))
MFCC_NBTF = Recipe(MFCC.features + NBTF.features, SVM)
MFCC_STATIC = Recipe((Extract("thesis-mfcc", {"changes": False}),), SVM)
