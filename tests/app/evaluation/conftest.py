import pytest

from app.evaluation.dataset import load_set


@pytest.fixture
def make_set(tmp_path_factory):
    """Load a set from rows of a label file. The bytes of each sound are its row's number, unless given."""

    def make_set(header, rows, *, contents=None, seed=0):
        folder = tmp_path_factory.mktemp("set")
        for number, row in enumerate(rows):
            (folder / row[0]).parent.mkdir(exist_ok=True)
            (folder / row[0]).write_text(contents[number] if contents else f"sound {number}")
        lines = [header, *(",".join(map(str, row)) for row in rows)]
        (folder / "labels.csv").write_text("\n".join(lines))
        return load_set(folder, folder / "labels.csv", seed=seed)

    return make_set


@pytest.fixture
def animals(make_set):
    """Three folds, each with ten dogs, ten cats, five cows and one owl, under names that give the class away."""
    sizes = {"dog": 30, "cat": 30, "cow": 15, "owl": 3}
    rows = [(f"{label}/{label}{n}.wav", label, n % 3 + 1) for label, size in sizes.items() for n in range(size)]
    return make_set("file,label,fold", rows)
