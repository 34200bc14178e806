"""Names that a scan passes over. Everything else is opened and judged by its content."""

_FOLDERS = frozenset({"__macosx", "$recycle.bin", "system volume information", "lost+found", "@eadir", "#recycle"})
_SYSTEM_FILES = frozenset({"icon\r", "readme", "license", "licence", "copying"})
_SYSTEM_PREFIXES = ("._", ".ds_store", ".trash-", ".spotlight-", ".fseventsd", ".temporaryitems", ".appledouble")
_HIDDEN = frozenset(
    {".git", ".gitignore", ".gitattributes", ".gitkeep", ".svn", ".hg", ".localized", ".trash", ".trashes"}
)

_SIDECARS = "asd pkf pk peak reapeaks reapindex sfk ovw wfm gpk lwi xmp cue m3u m3u8 pls lrc srt vtt md5 sfv sha256 ffp"
_SESSIONS = "rpp rpp-bak ptx ptf als aup aup3 sesx cpr npr nki nkm nkc sfz exs mid midi"
_DOCUMENTS = "txt md rst csv tsv json jsonl xml yaml yml toml ini log nfo pdf rtf doc docx odt xls xlsx ods htm html"
_OTHER = "db sqlite url lnk webloc py ipynb npy npz gpx kml jpg jpeg png gif bmp tif tiff webp heic svg ico psd"
_SUFFIXES = tuple(f".{suffix}" for suffix in f"{_SIDECARS} {_SESSIONS} {_DOCUMENTS} {_OTHER}".split())


def is_clutter(name: str) -> bool:
    """Whether a file or folder is never worth opening or reporting.

    ``name`` is a bare name or a relative POSIX path; whatever lies in a system folder is clutter too.
    """
    parts = name.casefold().rstrip("/").split("/")
    if any(part in _FOLDERS or part in _HIDDEN or part.startswith(_SYSTEM_PREFIXES) for part in parts):
        return True
    return parts[-1] in _SYSTEM_FILES or parts[-1].endswith(_SUFFIXES)
