"""How a label is shown, and when two labels are the same one."""

import re
import unicodedata

_INVISIBLE = re.compile(
    "\x1b\\[[0-9;]*m|[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff]"
)
_UNDECODED = re.compile("[\ud800-\udfff]")


def visible(text: str) -> str:
    """``text`` without surrounding spaces, control characters and the invisible marks that pasting leaves behind."""
    return (text if text.isprintable() else _INVISIBLE.sub("", text)).strip()


def clean_label(text: str) -> str:
    """The form that is shown: composed (NFC), with single spaces. Empty when ``text`` holds no label."""
    return unicodedata.normalize("NFC", " ".join(_UNDECODED.sub("\ufffd", visible(text)).split()))


def label_key(text: str) -> str:
    """The identity of a label: equal for spellings that differ only in case, spaces or Unicode composition."""
    return unicodedata.normalize("NFC", clean_label(text).casefold())
