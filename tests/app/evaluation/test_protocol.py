from collections import Counter

import pytest

from app.errors import InvalidInputError, NotFoundError
from app.evaluation.dataset import load_set
from app.evaluation.protocol import trials
from app.evaluation.scoring import Scorer, summarise
from retrieval.types import Prediction


def test_each_fold_asks_and_the_others_are_searched(animals):
    planned = trials(animals, unlabelled=[50])
    assert [trial.fold for trial in planned] == ["1", "2", "3"]
    for trial in planned:
        assert set(trial.queries) == {item for item in animals.items if item.fold == trial.fold}
        assert set(trial.library) == set(animals.items) - set(trial.queries)
        assert all(trial.library[position].label == label for position, label in trial.given.items())


def test_each_class_keeps_its_share_and_at_least_one(animals):
    planned = trials(animals, unlabelled=[0, 10, 50, 90, 99, 100], folds=["Fold 02"])
    kept = [[Counter(trial.given.values())[label] for label in ("dog", "cow", "owl")] for trial in planned]
    assert kept == [[20, 10, 2], [18, 9, 2], [10, 5, 1], [2, 1, 1], [1, 1, 1], [0, 0, 0]]
    assert planned[3].given.keys() < planned[2].given.keys() < planned[1].given.keys()


def test_draws_follow_the_seed_not_names_or_order(make_set):
    def draw(order, prefix, seed):
        rows = [(f"{prefix}{at}.wav", "ab"[n % 2]) for at, n in enumerate(order)]
        labelled = make_set("file,label", rows, contents=[str(n) for n in order], seed=seed)
        return [([i.digest for i in t.library], t.given) for t in trials(labelled, unlabelled=[50], seed=seed)]

    assert draw(range(20), "x", 1) == draw(range(20)[::-1], "y", 1) != draw(range(20), "x", 2)


def test_whole_classes_can_go_unlabelled(animals):
    planned = trials(animals, unlabelled=[50], unlabelled_classes=50)
    (others,) = {trial.other_classes for trial in planned}
    assert len(others) == 2
    assert all(set(trial.given.values()) == set(animals.classes) - others for trial in planned)


def test_without_folds_a_recording_and_its_copies_stay_together(make_set):
    rows = [(f"{n}.wav", "ab"[n // 20], n // 2) for n in range(40)]
    folds = {item.name: item.fold for item in make_set("file,label,src_file", rows).items}
    assert all(folds[f"{n}.wav"] == folds[f"{n + 1}.wav"] for n in range(0, 40, 2))
    assert set(Counter((folds[name], label) for name, label, _ in rows).values()) == {4}

    # Sounds 1 and 2 come from different recordings, but are the same bytes.
    linked = make_set("file,label,src_file", rows, contents=[str(n - (n == 2)) for n in range(40)])
    assert len({item.fold for item in linked.items if item.name in ("0.wav", "1.wav", "2.wav", "3.wav")}) == 1


def test_sounds_that_cannot_be_judged_are_reported(make_set):
    rows = [
        ("a.wav", "dog", 1),
        ("b.wav", "dog", "2.0"),
        ("c.wav", "", 1),
        ("d.wav", "dog;cat", 1),
        ("e.wav", "owl", 1),
    ]
    labelled = make_set("file,label,fold", rows)
    assert [name for name, _ in labelled.warnings] == ["c.wav", "d.wav"]
    assert [[query.name for query in trial.queries] for trial in trials(labelled, unlabelled=[0])] == [
        ["a.wav"],
        ["b.wav"],
    ]


@pytest.mark.parametrize(
    ("rows", "options", "cause"),
    [
        ([("a.wav", "", 1)], {}, "gives no file"),
        ([("a.wav", "x", 1), ("b.wav", "x", 1)], {}, "one fold"),
        ([("a.wav", "x", 1), ("b.wav", "x", "")], {}, "none for 'b.wav'"),
        ([("a.wav", "x", 1), ("a.wav", "x", 2)], {}, "several folds"),
        ([("a.wav", "x", 1), ("b.wav", "y", 2)], {}, "nothing to find"),
        ([("a.wav", "x", 1), ("b.wav", "x", 2)], {"folds": ["3"]}, "no fold '3'"),
        ([("a.wav", "x", 1), ("b.wav", "x", 2)], {"unlabelled": [101]}, "from 0 to 100"),
    ],
)
def test_a_senseless_evaluation_is_refused(make_set, rows, options, cause):
    with pytest.raises(InvalidInputError, match=cause):
        trials(make_set("file,label,fold", rows), **options)


def test_a_missing_folder(tmp_path):
    with pytest.raises(NotFoundError, match="no folder"):
        load_set(tmp_path / "absent", tmp_path / "labels.csv")


def test_scores_of_known_and_other_classes(make_set):
    labelled = make_set("file,label,fold", [(f"{n}.wav", "abcd"[n % 4], 1 + (n > 3)) for n in range(12)])
    (trial,) = trials(labelled, unlabelled=[50], folds=["1"], unlabelled_classes=25)
    scorer = Scorer(trial)
    for query in trial.queries:
        best = sorted(range(8), key=lambda position: trial.library[position].label != query.label)
        scorer.add_ranking(query, best[::-1] if query.label in trial.other_classes else [best[0], *best])
    hidden = [position for position in range(8) if position not in trial.given]
    right = [Prediction(trial.library[position].label.upper(), 0.9) for position in hidden[:3]]
    scorer.add_predictions(dict(zip(hidden, [*right, Prediction("z", 1), Prediction("z", 0.89)], strict=True)))
    scorer.add_predictions({position: Prediction(label, 1) for position, label in trial.given.items()})

    (summary,) = summarise([scorer])
    assert (summary.queries, summary.bulls_eye, summary.bulls_eye_known, summary.bulls_eye_other) == (4, 0.75, 1, 0)
    assert summary.mean_average_precision == pytest.approx((3 + (1 / 7 + 2 / 8) / 2) / 4)
    assert (summary.confident, summary.confident_accuracy) == (4, 0.75)
