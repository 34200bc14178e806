import csv
import io
import math

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from app.errors import LabelFileError
from app.labels.match import match_labels
from app.labels.names import clean_label

seeded = settings(
    derandomize=True, database=None, deadline=None, max_examples=150, suppress_health_check=list(HealthCheck)
)

HEADINGS = (
    "file|path|folder|label|labels|label 2|class|start|end|fold|View|Begin Time (s)|End Time (s)|File Offset (s)|"
)
VALUES = "a.wav|x/a|..|/|dog|NA|1|2.5|1,234|1:02|-1|9e99|²|٣|\"|\\|# |['a']|#REF!|\n|\r|\ufeff|\u2028|,|;|\t|"
cells = st.sampled_from(VALUES.split("|")) | st.text(max_size=4)
tables = st.builds(
    lambda separator, header, body: "\n".join(separator.join(row) for row in [header, *body]),
    st.sampled_from(",;\t|"),
    st.lists(st.sampled_from(HEADINGS.split("|")), max_size=6),
    st.lists(st.lists(cells, max_size=6), max_size=5),
)
TIMED = "file\tstart\tend\tlabel\na.wav\t1.5\t2\tdog\nx/a\t3\t4\tcat\n"
damaged = st.builds(
    lambda at, cut, text: TIMED[:at] + text + TIMED[at + cut :], st.integers(0, 50), st.integers(0, 25), cells
)
column_names = st.sampled_from(["", "", "", "file=1", "label=2", "start=1,end=2", "start=", "file=0", "label=class"])


@settings(seeded, max_examples=500)
@given(tables | damaged | st.binary(max_size=30), column_names | st.text(max_size=8), st.text(max_size=8))
def test_any_file_gives_sound_labels_or_one_line(load, content, columns, name):
    paths = ["a.wav", "x/a.wav", "y/A.flac"]
    try:
        matched = match_labels(load(content, columns=columns, name=name), paths)
    except LabelFileError as error:
        assert len(str(error).splitlines()) == 1
        return
    assert matched.labels.keys() <= set(paths)
    for label in (label for labels in matched.labels.values() for label in labels):
        assert label.name == clean_label(label.name) != ""
        assert label.start is label.end is None or 0 <= label.start <= label.end < math.inf


@seeded
@given(
    st.lists(st.text("abé犬ß \"',.#=0", max_size=8).map(lambda text: clean_label(f"x{text}")), min_size=1, max_size=4),
    st.sampled_from(",;\t"),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.sampled_from([[], [["Survey; 2026, spring", ""], ["", ""]]]),
)
def test_what_a_spreadsheet_writes_is_read_back(rows, labels, separator, ending, quoting, encoding, title):
    body = [(f"{number}.wav", label) for number, label in enumerate(labels)]
    text = io.StringIO(newline="")
    writer = csv.writer(text, delimiter=separator, lineterminator=ending, quoting=quoting)
    writer.writerows([*title, ("File", "Label"), *body])
    assert rows(text.getvalue().encode(encoding)) == body
