import csv
import io
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.labels.spreadsheet import guarded, unguarded, write_csv

FORMULAS = ["=1+1", "+44", "-a", "@SUM(A1)", " =a", "\ta", '"=a', "\uff1da", "#N/A", "'quoted"]
VALUES = [
    "007",
    "1e5",
    "1,5",
    "50%",
    "(3)",
    "$4",
    "2020-01-02",
    "2020-01-02T03:04Z",
    "1/2",
    "MAR1",
    "5 June",
    "3 pm",
    "True",
]


@pytest.mark.parametrize("text", FORMULAS + VALUES)
def test_what_a_spreadsheet_would_convert_is_marked_as_text(text):
    assert guarded(text) == f"'{text}"


def test_plain_text_and_numbers_are_written_as_they_are():
    content = write_csv(["a", "b"], [["1-100032-A-0.wav", -1.5], ['é, "dog"', None], ["May", 7]])
    assert content == '\ufeffa,b\r\n1-100032-A-0.wav,-1.5\r\n"é, ""dog""",\r\nMay,7\r\n'.encode()


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.text("=+-@'\";,\t\r\n 1ae"))
def test_no_separator_uncovers_a_formula_and_the_text_comes_back(text):
    written = write_csv(["a", "b"], [["x", text]]).decode("utf-8-sig")
    assert not re.search(r'(^x,|[;\t\r\n])[ "]*[-=+@]', written.removeprefix("a,b\r\n"))
    assert unguarded(list(csv.reader(io.StringIO(written, newline="")))[1][1]) == text
