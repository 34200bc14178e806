from functools import partial

import numpy as np
import pytest

from retrieval.features.base import Description
from retrieval.preset import Part
from retrieval.systems import chapter4, fusers
from retrieval.systems.base import Recipe
from retrieval.systems.panel import Fused, Grouped, Opinions, Panel
from retrieval.systems.sources import Extract
from retrieval.systems.steps import most_informative

CLASSES = np.arange(96) % 4
GROUPS = np.arange(96) // 32
NEAREST = Recipe((Extract("mfcc"),), Part("knn", {"neighbours": 1}))
SYSTEMS = ["PB1", "PB2", "PB3", "PB4", "FORWARD_SEARCH", "BKS"]


def heard(*features):
    return [tuple(Description({"values": row}) for row in rows) for rows in zip(*features, strict=True)]


def halves(seed):
    """One feature tells classes 0 and 1 from 2 and 3, one tells odd from even, and one is noise."""
    noise = np.random.default_rng(seed).normal(size=(3, 96, 1))
    return heard(8 * (CLASSES[:, None] // 2) + noise[0], 8 * (CLASSES[:, None] % 2) + noise[1], noise[2])


def accuracy(scores):
    return np.mean(scores.argmax(axis=1) == CLASSES)


def choosing(*choices, vectors=()):
    return Opinions(np.eye(4, dtype=np.float32)[np.array(choices)], vectors)


def test_the_three_codes():
    scores = np.array([[[0.2, 0.7, 0.1]]])
    assert fusers.probabilities(scores).tolist() == [[[0.2, 0.7, 0.1]]]
    assert fusers.one_of_m(scores).tolist() == [[[0, 1, 0]]]
    assert fusers.soft_one_of_m(scores).tolist() == [[[0, 0.7, 0]]]


@pytest.mark.parametrize("name", SYSTEMS)
def test_experts_that_each_know_half_are_fused_into_one_that_knows_all(name):
    recipe = Recipe(NEAREST.features, Part("pnn"))
    panel = Panel((recipe,) * 3)
    ask, _ = panel.fit(halves(0), CLASSES, GROUPS)
    assert max(map(accuracy, ask(halves(1)).scores)) < 0.7
    assert accuracy(Fused(panel, getattr(chapter4, name).fuser).fit(halves(0), CLASSES, GROUPS)(halves(1))) > 0.85


def test_neither_memory_nor_selection_leaks_into_what_a_fuser_learns_from():
    noise = np.random.default_rng(0).normal(size=(96, 4000))
    selecting = Recipe(NEAREST.features, Part("pnn"), (partial(most_informative, count=200),))
    sounds = heard(noise, np.sign(noise))
    ask, held_out = Panel((NEAREST, selecting)).fit(sounds, CLASSES, GROUPS)
    assert ask(sounds).correct(CLASSES).all()
    assert held_out.correct(CLASSES).mean(axis=1).max() < 0.4
    assert accuracy(selecting.fit_held_out([each[1:] for each in sounds], CLASSES, GROUPS)[1]) > 0.5


def test_local_accuracy_follows_each_expert_where_it_is_right():
    place = np.arange(96.0)[:, None]
    left, wrong = place[:, 0] < 48, (CLASSES + 1) % 4
    taught = choosing(np.where(left, CLASSES, wrong), np.where(left, wrong, CLASSES), vectors=[place, place])
    asked = choosing([0, 0], [3, 3], vectors=[place[[10, 80]]] * 2)
    assert fusers.local_accuracy(taught, CLASSES, GROUPS)(asked).argmax(axis=1).tolist() == [0, 3]


def test_the_knowledge_space_overrules_the_experts_and_lets_them_vote_on_the_unknown():
    taught = choosing([0, 0, 0], [0, 0, 0], [1, 1, 1])
    verdict = fusers.knowledge_space(taught, np.array([3, 3, 0]), GROUPS[:3])
    assert verdict(choosing([0, 1], [0, 2], [1, 2])).argmax(axis=1).tolist() == [3, 2]


def test_the_search_adds_the_expert_that_is_better_on_some_class_and_then_stops():
    best, useless, specialist = np.minimum(CLASSES, 2), np.zeros(96, int), np.where(CLASSES == 3, 3, 0)
    opinions = choosing(useless, specialist, best, best)
    assert fusers.forward_search(opinions, CLASSES, GROUPS) == [2, 1]


def test_grouping_learns_a_cue_whose_meaning_depends_on_the_context():
    def sounds(seed):
        noise = np.random.default_rng(seed).normal(size=(2, 96, 1))
        context = np.arange(96)[:, None] // 2 % 2
        return heard(100 * context + 0.8 * classes[:, None] + noise[0], 8 * (classes[:, None] ^ context) + noise[1])

    classes = CLASSES % 2
    fused = Fused(
        Panel((Recipe(NEAREST.features, Part("svm", {"costs": [100], "gammas": [2000]})), NEAREST)), fusers.para_boost
    )
    plain, grouped = (system.fit(sounds(0), classes, GROUPS)(sounds(1)) for system in (fused, Grouped(fused)))
    assert np.mean(plain.argmax(axis=1) == classes) < 0.8
    assert np.mean(grouped.argmax(axis=1) == classes) > 0.95
