import pytest

from app.labels.read import Columns, read_labels


@pytest.fixture
def load(tmp_path):
    """Save text or bytes as a label file, and read it."""

    def load(content, *, columns="", name="table.csv"):
        path = tmp_path / "upload"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_labels(path, columns=Columns.parse(columns), name=name)

    return load


@pytest.fixture
def rows(load):
    """Read a label file as tuples: (file,), (file, label) or (file, label, start, end)."""

    def rows(content, **options):
        found = []
        for entry in load(content, **options).entries:
            labels = [(x.name,) if x.start is None else (x.name, x.start, x.end) for x in entry.labels]
            found += [(entry.file, *label) for label in labels or [()]]
        return found

    return rows
