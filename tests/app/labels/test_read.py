import subprocess
import sys

import pytest

from app.errors import LabelFileError
from app.labels import table
from app.labels.names import clean_label, label_key
from app.labels.read import Columns, read_labels

CLEAN = "filename,label\na.wav,dog\nb.wav,réveil\nc.wav,\n"
MEANING = [("a.wav", "dog"), ("b.wav", "réveil"), ("c.wav",)]
RAVEN = "Selection\tView\tChannel\tBegin Time (s)\tEnd Time (s)\tLow Freq (Hz)\tHigh Freq (Hz)"

SAVED = {
    "clean": CLEAN,
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "unicode text": CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "big-endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "carriage returns": CLEAN.replace("\n", "\r"),
    "doubled returns": CLEAN.replace("\n", "\r\r\n"),
    "semicolons": CLEAN.replace(",", ";") + ";\n;\n",
    "bars": CLEAN.replace(",", " | "),
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "title": "Survey, spring; 2026\n,\n" + CLEAN,
    "title that looks like a header": "File,survey.xlsx\nRecording,garden.wav\nLabels,\n" + CLEAN,
    "comments": "# made by a script\n" + CLEAN + "# the end, really, truly\n",
    "padding": ' File Name , CLASS \n\n a.wav , "dog"\n\nb.wav,\xa0re\u0301veil\u200b\nc.wav, \n',
    "empty first column": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "pandas index": ",label,filename\n0,dog,a.wav\n1,réveil,b.wav\n2,NaN,c.wav\n",
    "R": '"","file","class"\n"1","a.wav","dog"\n"2","b.wav","réveil"\n"3","c.wav",NA\n',
    "short row": CLEAN.removesuffix(",\n"),
    "joined files": "filename,label\na.wav,dog\n\ufeffFilename,Label\nb.wav,réveil\nc.wav,\n",
    "no header": CLEAN.partition("\n")[2],
    "unknown headings": CLEAN.replace("filename,label", "Datei,Klasse"),
    "only one other column": CLEAN.replace("label", "animal"),
    "notes on two lines": 'file,notes,label\na.wav,"far,\naway",dog\nb.wav,,réveil\nc.wav,,\n',
    "name is not the file": "name,take,label\nRex,a.wav,dog\nClock,b.wav,réveil\nWho,c.wav,\n",
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_a_table_means_the_same_however_it_was_saved(rows, content):
    assert rows(content) == MEANING


def test_esc50_takes_the_category_not_the_target(load):
    (entry,) = load("filename,fold,target,category,esc10,src_file,take\n1-77-A-0.wav,3,0,dog,True,77,A\n").entries
    assert (entry.labels[0].name, entry.fold, entry.source) == ("dog", "3", "77")


def test_urbansound_times_are_not_about_the_clip(rows):
    text = "slice_file_name,fsID,start,end,salience,fold,classID,class\n7-2-0-1.wav,7,58.5,62.5,1,5,2,siren\n"
    assert rows(text) == [("7-2-0-1.wav", "siren")]
    assert rows(text, columns="start=start,end=end") == [("7-2-0-1.wav", "siren", 58.5, 62.5)]


@pytest.mark.parametrize(
    "text",
    [
        'fname,labels,mids,split\n17,"Bark,Dog","/m/05,/m/0b",train\n',
        "filename\tevent_labels\n17\tBark,Dog\n",
        "file,tags\n17,Bark,Dog\n",
        "file,label\n17,Bark; Dog;\n",
        "file,label\n17,Bark\n17,Dog\n",
        "file,label\n17,\"['Bark', 'Dog']\"\n",
        "file,Label 1,Label 2,Label 3\n17,Bark,Dog,\n",
    ],
)
def test_several_labels_on_a_sound(rows, text):
    assert rows(text) == [("17", "Bark"), ("17", "Dog")]


def test_a_comma_stays_in_a_single_label(rows):
    assert rows('file,label\na.wav,"Warbler, Marsh"\nb.wav,na\n') == [("a.wav", "Warbler, Marsh"), ("b.wav", "na")]


def test_spellings_of_a_label_are_one_label(rows):
    assert {label for _, label in rows("file,label\na,Sea waves\nb, SEA  WAVES\nc,sea waves\n")} == {"Sea waves"}
    assert label_key(" Re\u0301veil\xa0") == label_key("RÉVEIL") != label_key("reveil")
    assert clean_label("\x1b[1m a\tb\udcff\x00") == "a b\ufffd"


@pytest.mark.parametrize("header", ["filename\tonset\toffset\tevent_label\n", ""])
def test_dcase(rows, header):
    text = header + "a.wav\t0.25\t1.5\tSpeech\na.wav\t3\t4\tDog\nb.wav\t\t\t\nc.wav\t\t\tRain\n"
    assert rows(text) == [("a.wav", "Speech", 0.25, 1.5), ("a.wav", "Dog", 3, 4), ("b.wav",), ("c.wav", "Rain")]


def test_audacity(rows):
    text = '0.5\t1.25\twren\n\\\t2000.0\t8000.0\n2\t2\t"chip" call\n3\t4\t\n'
    assert rows(text, name="wood.txt") == [("wood", "wren", 0.5, 1.25), ("wood", '"chip" call', 2, 2), ("wood",)]
    assert rows("0,500000\t1,250000\tfile, sound\n", name="wood.txt") == [("wood", "file, sound", 0.5, 1.25)]


@pytest.mark.parametrize(
    ("name", "recording"),
    [
        ("day.2.Table.1.selections.txt", "day.2"),
        ("day.BirdNET.selection.table.txt", "day"),
        ("C:\\field\\day.wav.TXT", "day.wav"),
        ("day_labels.txt", "day"),
        ("Label Track.txt", ""),
    ],
)
def test_raven_names_its_recording_by_the_name_of_the_file(rows, name, recording):
    text = f"{RAVEN}\tCall type\tNotes\n1\tWaveform 1\t1\t1.5\t2\t100\t900\twren\tfaint\n"
    assert rows(text, name=name) == [(recording, "wren", 1.5, 2)]


def test_raven_over_several_files_counts_from_the_start_of_each(rows):
    text = (
        f"{RAVEN}\tBegin File\tEnd File\tFile Offset (s)\tSpecies\n"
        "1\tSpectrogram 1\t1\t1.5\t2\t1\t9\ta.wav\ta.wav\t1.5\twren\n"
        "2\tSpectrogram 1\t1\t3610.1\t3610.4\t1\t9\tb.wav\tb.wav\t10.1\towl\n"
    )
    assert rows(text) == [("a.wav", "wren", 1.5, 2), ("b.wav", "owl", 10.1, 10.4)]


@pytest.mark.parametrize(
    ("start", "end", "expected"),
    [
        ("1,5", "2,125", (1.5, 2.125)),
        ("1.500", "2.125", (1.5, 2.125)),
        ("1:02.5", "1:00:03", (62.5, 3603)),
        ("1,200.5", "1 300,5", (1200.5, 1300.5)),
        ("999,5", "1.200,5", (999.5, 1200.5)),
        ("5E-01", "2 s", (0.5, 2)),
    ],
)
def test_times_as_people_write_them(rows, start, end, expected):
    assert rows(f"file;begin time;end time;label\na;{start};{end};x\nb;;;y\n")[0] == ("a", "x", *expected)


def test_milliseconds(rows):
    assert rows("file,Start (ms),End (ms),label\na,500,1250,x\n") == [("a", "x", 0.5, 1.25)]


@pytest.mark.parametrize("text", ["folder,file,label\nw/x,a.wav,dog\n", "path,fname,label\nw/x/a.wav,a,dog\n"])
def test_a_folder_column_is_joined_to_the_name(rows, text):
    assert rows(text) == [("w/x/a.wav", "dog")]


@pytest.mark.parametrize(
    ("text", "columns", "expected"),
    [
        ("file,label,category\na,1,dog\n", "label=Category", ("a", "dog")),
        ("Liste\nNr;Ton;Art, grob\n1;a;dog\n", "file = ton, label=Art, grob", ("a", "dog")),
        ("x,a,dog\n", "file=2,label=3", ("a", "dog")),
        ("file,target\na,7\n", "label=target", ("a", "7")),
        ("file,von,bis,label\na,1,2,dog\n", "start=von,end=bis", ("a", "dog", 1, 2)),
        ("file,start,label\na,2026-05-01,dog\n", "start=,end=", ("a", "dog")),
    ],
)
def test_named_columns(rows, text, columns, expected):
    assert rows(text, columns=columns) == [expected]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CLEAN.encode("cp1252"), "CSV UTF-8"),
        ("file,label\na.wav,kůň\n".encode("cp1250"), "CSV UTF-8"),
        ("file,label\na.wav,dog\n".encode("utf-16-le"), "CSV UTF-8"),
        (CLEAN.encode("utf-32"), "CSV UTF-8"),
        (" \n", "is empty"),
        ("just some words\n", "no header"),
        ("file,label,category\na,1,dog\n", "both 'label' and 'category'.*--columns label="),
        ("file,target\na,7\n", "no column is known to hold labels.*'target'"),
        ("fname,mids,split\n1,/m/05,train\n", "no column is known to hold labels"),
        ("a.wav,dog,big\n", "no header.*file=1,label=2"),
        ("file,label\na.wav,Warbler, Marsh\n", "line 2 has more cells"),
        ('file,label,notes\na.wav,dog,"far\nb.wav,cat,near\n', "line 2 has a stray quotation mark"),
        ('file,label\na.wav,"\nb.wav,x"y\n', "line 2"),
        ("file,label\na.wav,#REF!\n", "line 2.*#REF!"),
        ("file,label\na.wav," + "x" * 501, "longer than 500"),
        ("file,start,label\na,1,dog\n", "no end column"),
        ("file,start,end,label\n\na,2,1,dog\n", "line 3: the end, 1, is before the start, 2"),
        ("file,start,end,label\na,1,,dog\n", "both a start and an end"),
        ("file,start,end,label\na,-1,inf,dog\n", "'-1' is not a time"),
        ("file;start;end;label\na;999;1,234;dog\n", "may mean 1234 or 1.2340"),
        ("0.5\t#VALUE!\twren\n2\t3\towl\n", "line 1: '#VALUE!' is not a time"),
        (f"{RAVEN}\tCall\tWho\n1\tW\t1\t1\t2\t1\t9\tsong\twren\n", "both 'Call' and 'Who'"),
        (f"{RAVEN}\tBegin File\tClass\n1\tW\t1\t1\t2\t1\t9\ta.wav\tx\n2\tW\t1\t7\t8\t1\t9\tb.wav\tx\n", "File Offset"),
        (f"{RAVEN}\tFile Offset (s)\tClass\n1\tW\t1\t61\t62\t1\t9\t1\tx\n", "Begin File"),
    ],
    ids=lambda value: ascii(value[:30]),
)
def test_a_doubtful_file_is_refused_with_the_cause(load, content, cause):
    with pytest.raises(LabelFileError, match=f"^label file table.csv: .*{cause}"):
        load(content)


def test_a_named_column_must_exist(load):
    with pytest.raises(LabelFileError, match="no column 'kind'; the columns are 'filename', 'label'"):
        load(CLEAN, columns="label=kind")


@pytest.mark.parametrize("text", ["label", "colour=red", "file=a,file=b"])
def test_malformed_columns(text):
    with pytest.raises(LabelFileError, match="file=NAME,label=NAME"):
        Columns.parse(text)


def test_a_missing_or_enormous_file(tmp_path, load, monkeypatch):
    with pytest.raises(LabelFileError, match="cannot be opened"):
        read_labels(tmp_path / "absent.csv")
    monkeypatch.setattr(table, "MAX_BYTES", len(CLEAN) - 1)
    with pytest.raises(LabelFileError, match="larger than"):
        load(CLEAN)


def test_nothing_heavy_is_imported():
    code = "import sys, app.labels.match; print(sorted({'numpy', 'httpx', 'pydantic', 'av'} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
