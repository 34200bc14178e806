import csv
import io
import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sqlalchemy import delete, update

from app.errors import LabelFileError
from app.indexing.labelling import import_labels, label_file
from app.labels.names import clean_label, label_key
from app.labels.read import read_labels
from app.paths import shown
from app.store import labels, libraries, schema
from app.store.curation import set_label
from app.store.files import Folders
from app.store.labels import GivenLabel
from tests.app import product
from tests.app.exporting import exported

AWKWARD = [
    "NA",
    "null",
    "-",
    "?",
    "007",
    "1e5",
    "1.10",
    "2020-01-02",
    "TRUE",
    "#REF!",
    "=1+1",
    "+a",
    "-b",
    "@c",
    "'d",
    "\\",
]
AWKWARD += ["a,b", "a;b", "a|b", 'a"b', "['a', 'b']", "a;=b", "# a", "filename", "label", "x.wav", "Ä", "鳥"]
TEXT = st.sampled_from(AWKWARD) | st.text("ab1,;|\"'=+-@.# é\\", min_size=1, max_size=6)
PATHS = st.lists(TEXT | st.sampled_from([" a ", "a\nb", "a\rb", "a\tb", "e\u0301", "\udce9"]), min_size=1, max_size=2)
SPANS = st.just((None, None)) | st.lists(st.floats(0, 604_800), min_size=2, max_size=2).map(sorted).map(tuple)
LABELS = st.lists(st.tuples(TEXT.map(clean_label).filter(bool), SPANS), max_size=4)


@pytest.mark.parametrize("form", ["csv", "json"])
@settings(derandomize=True, max_examples=40, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.lists(st.tuples(PATHS.map("/".join), LABELS), min_size=1, max_size=12), st.booleans())
def test_an_export_imports_unchanged(curate, store, tmp_path, form, drawn, uploaded):
    """The sounds that get no label keep their predictions. Paths may repeat, as they do in different folders."""
    with store.write() as db:
        library = libraries.get(db, "default")
        folders, spelling, wanted = Folders(db, library, tmp_path), {}, {}
        for sound, (path, own) in zip(folders.sounds(), drawn, strict=False):
            db.execute(update(schema.sounds).filter_by(id=sound.id).values(path=path))
            if own:
                spelt = ((spelling.setdefault(label_key(name), name), *span) for name, span in own)
                wanted[sound.id] = list(dict.fromkeys(spelt))
        db.execute(delete(schema.labels))
        labels.replace(db, library, {id_: [GivenLabel(*x, "manual", "") for x in own] for id_, own in wanted.items()})
        (tmp_path / "export").write_bytes(exported(db, library, form))

        db.execute(delete(schema.labels))
        source = label_file(tmp_path / "export", None, uploaded_as="export" if uploaded else None)
        assert (
            import_labels(db, library, [source], [(shown(sound.path), sound) for sound in folders.sounds()], []) == []
        )
        assert {id_: [x[:3] for x in own] for id_, own in labels.of_library(db, library).items()} == wanted
        db.rollback()


def test_predictions_are_exported_apart_and_a_spreadsheet_may_save_the_file_again(curate, store, tmp_path):
    curate(set_label, "tone0.wav", "=a;b")
    rows = list(csv.reader(io.StringIO(curate(exported, "csv").decode("utf-8-sig"))))
    assert [row[:5] for row in rows if row[0] in ("tone0.wav", "tone3.wav")] == [
        ["tone0.wav", "'=a;b", "", "", ""],
        ["tone3.wav", "", "", "", "tone"],
    ]
    last = json.loads(curate(exported, "json"))["sounds"][-1]
    assert (last["path"], last["labels"], last["prediction"]["label"]) == ("tone3.wav", [], "tone")

    rows += [["hiss3.wav", "added", "0,25", "0,5", "", "", ""], [""] * 7]
    with (tmp_path / "saved.csv").open("w", encoding="utf-16", newline="") as file:
        csv.writer(file, delimiter=";").writerows(row[::-1] for row in rows)
    assert product.run_index(store, curate.folder, tmp_path / "saved.csv", library="copy").warnings == []
    assert product.given(store, "copy") == product.given(store) | {"hiss3.wav": ["added"]}
    assert product.listing(store, "copy")["hiss3.wav"]["labels"] == [{"label": "added", "start": 0.25, "end": 0.5}]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"a.wav": "dog"}', "is not JSON as `soundalike export` writes it"),
        ('{"format": "soundalike-labels", "version": 2, "sounds": []}', "version"),
        ("filename,label,start,end,content_sha256\na,b,2,1,", "line 2: a label needs a start and then an end"),
        ("filename,label,start,end,content_sha256\na,b,soon,1,", "line 2: 'soon' is not a time"),
        ("filename,label,content_sha256\na,b,c,d", "more cells"),
        ('filename,label,content_sha256\na,"b,c', "stray quotation mark"),
    ],
)
def test_a_spoilt_export_names_its_fault(tmp_path, text, message):
    with pytest.raises(LabelFileError, match=message):
        read_labels(product.write(tmp_path, {"export": text}) / "export")
