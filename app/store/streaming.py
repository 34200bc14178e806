"""Read a result that may have a row for every sound, without ever holding all of it."""

from collections.abc import Iterator
from typing import Any

from sqlalchemy import Connection, Row, Select


def streamed(
    db: Connection, query: Select[*tuple[Any, ...]], *, at_once: int = 2000
) -> Iterator[Row[*tuple[Any, ...]]]:
    """Without ``yield_per``, PostgreSQL's driver would fetch every row first."""
    with db.execute(query, execution_options={"yield_per": at_once}) as result:
        for rows in result.partitions(at_once):
            yield from rows
