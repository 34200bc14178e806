from app.evaluation.methods import rankings


def test_each_method_gets_its_own_order_and_only_the_baseline_ignores_labels():
    names = ("top-labels", "mapped-energy:a", "mapped-energy:b", "euclidean:a")
    rows = [(0.45, 0.1, 0.2, 0.001), (0.45, 0.1, 0.15, 0.002), (0.45, 0.15, 0.05, 0.003), (0, 0.2, 0.2, 0.004)]
    assert rankings([7, 3, 5, 1], [dict(zip(names, row, strict=True)) for row in rows]) == {
        "a": [5, 3, 7, 1],
        "b": [7, 3, 5, 1],
        "rank fusion": [7, 3, 5, 1],
        "Euclidean (a)": [1, 5, 3, 7],
    }


def test_other_presets_have_no_methods():
    assert rankings([1, 0], [{"labels": 0.5, "cosine": 0.1}] * 2) == rankings([1, 0], []) == {}
