"""Column types that hold any path or text, and compare and sort it alike on both databases."""

import os
import re

from sqlalchemy import Dialect, LargeBinary, Text, TypeDecorator

_SURROGATE = re.compile("[\ud800-\udfff]")


class FilePath(TypeDecorator[str]):
    """A path kept as the file system's own bytes, whatever their encoding or normal form."""

    impl = LargeBinary
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> bytes | None:
        return None if value is None else os.fsencode(value)

    def process_result_value(self, value: bytes | None, dialect: Dialect) -> str | None:
        return None if value is None else os.fsdecode(value)


class _Encodable(TypeDecorator[str]):
    """UTF-8 has no form for a lone surrogate, so it becomes the replacement character."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value if value is None or value.isascii() else _SURROGATE.sub("\ufffd", value)


class _WithoutNul(_Encodable):
    """PostgreSQL's text cannot hold NUL. This escape is reversible, and keeps the order."""

    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        value = super().process_bind_param(value, dialect)
        return value and value.replace("\1", "\1\2").replace("\0", "\1\1")

    def process_result_value(self, value: str | None, dialect: Dialect) -> str | None:
        return value and value.replace("\1\1", "\0").replace("\1\2", "\1")


Token = Text().with_variant(Text(collation="C"), "postgresql")
"""Text that the product makes, such as a hash. Like all text in SQLite, it sorts by code point."""

Words = _Encodable().with_variant(_WithoutNul(collation="C"), "postgresql")
"""Text that comes from users or their files."""
