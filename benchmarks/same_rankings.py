"""Index one folder on SQLite and PostgreSQL, locally and on a Dask cluster that loses a worker, and compare searches.

Each run is `soundalike index` on an empty store, and each search goes over HTTP. The cluster has two workers, and one
is sent SIGKILL when about half of the files are analysed. The exit status is 1 if any ranking differs.
"""

import secrets
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import Connection, create_engine, func, make_url, select

from app.client import Report
from app.settings import Settings
from app.store.database import Store
from app.store.schema import analyses
from benchmarks import common
from benchmarks.cluster import local_cluster
from benchmarks.product import LIBRARY, Product, scratch_folder


class Hit(NamedTuple):
    place: tuple[str, float, float, str | None]
    """The sound's path, where it matches, and its label."""
    score: float


@contextmanager
def new_database(server_url: str) -> Iterator[str]:
    """The URL of an empty database on that server, which is dropped afterwards."""
    url, name = make_url(server_url), f"soundalike_benchmark_{secrets.token_hex(6)}"
    engine = create_engine(url.set(drivername="postgresql+psycopg"), isolation_level="AUTOCOMMIT")
    with engine.connect() as server:
        server.exec_driver_sql(f"CREATE DATABASE {name}")
        try:
            yield url.set(database=name).render_as_string(hide_password=False)
        finally:
            server.exec_driver_sql(f"DROP DATABASE {name} WITH (FORCE)")
    engine.dispose()


def index_losing_a_worker(product: Product, folder: Path, labels: Path | None, scratch: Path) -> tuple[Report, str]:
    """Return the report, and the evidence that the worker died midway."""

    def stored(db: Connection) -> int:
        return db.scalar(select(func.count()).select_from(analyses)) or 0

    settings = Settings.model_validate({"data_dir": product.data_dir, "database_url": product.database_url})
    with Store(settings) as store, local_cluster(scratch) as cluster:
        doomed, _ = cluster.add_workers("doomed", "survivor")
        command = [*product.index_command(folder, labels), "--scheduler", cluster.address]
        with subprocess.Popen(command, env=product.environment, stdout=subprocess.PIPE, text=True) as indexer:
            # Each worker does a quarter of the files in the first half of the run, in batches of up to 16.
            after = max(2, len(common.sound_names(folder)) // (4 * 16))
            death = cluster.kill_when_busy(doomed, "doomed", after=after, while_running=indexer)
            with store.read() as db:
                at_death = stored(db)
            output, _ = indexer.communicate()
        if indexer.returncode:
            raise SystemExit("indexing on the cluster failed")
        with store.read() as db:
            total = stored(db)
    if at_death == total:
        raise SystemExit("the worker died too late to matter; use more sounds")
    evidence = f"after {death.finished} of its tasks, holding {death.held}, with {at_death} of {total} analyses stored"
    return Report.model_validate_json(output), evidence


def rankings(product: Product, queries: Sequence[Path], limit: int) -> list[list[Hit]]:
    with product.serving() as client:
        answers = [client.search(LIBRARY, query, limit=limit).results for query in queries]
    return [[Hit((hit.path, hit.start, hit.end, hit.label), hit.score) for hit in hits] for hits in answers]


def compare(expected: Sequence[Sequence[Hit]], found: Sequence[Sequence[Hit]]) -> tuple[int, float]:
    """How many queries have the same results in the same order, and the largest difference of scores at one rank."""
    pairs = list(zip(expected, found, strict=True))
    same = sum([hit.place for hit in ours] == [hit.place for hit in theirs] for ours, theirs in pairs)
    return same, max(abs(a.score - b.score) for ours, theirs in pairs for a, b in zip(ours, theirs, strict=False))


def main() -> None:
    parser = common.parser_for(__doc__)
    parser.add_argument("--postgres", metavar="URL", required=True, help="a server on which databases may be created")
    parser.add_argument("--preset", default="default")
    parser.add_argument("--queries", type=int, default=100)
    parser.add_argument("--limit", type=int, default=100, help="results compared for each query")
    options = parser.parse_args()
    folder = options.folder.resolve()

    rows, first, agreed = [], None, True
    for database, spread in [("SQLite", False), ("SQLite", True), ("PostgreSQL", False), ("PostgreSQL", True)]:
        with scratch_folder() as scratch, ExitStack() as cleanup:
            product = Product(scratch / "store", options.preset)
            if database == "PostgreSQL":
                product = replace(product, database_url=cleanup.enter_context(new_database(options.postgres)))
            if spread:
                report, death = index_losing_a_worker(product, folder, options.labels, scratch / "cluster")
            else:
                report, death = product.index(folder, options.labels)[1], ""
            if first is None:
                usable = sorted(set(common.sound_names(folder)) - {problem.path for problem in report.skipped})
                queries = [folder / name for name in common.sample(usable, options.queries, options.seed)]
            found = rankings(product, queries, options.limit)
        first = first or (report, found)
        same, gap = compare(first[1], found)
        agreed &= same == len(queries) and report == first[0]
        where = "Dask" if spread else "locally"
        rows.append([database, where, death, report.added, f"{same} of {len(queries)}", f"{gap:.2g}"])

    header = ["store", "indexed", "worker killed", "sounds", "same ranking", "largest score difference"]
    print(common.markdown(header, rows))
    print(f"\nThe first {options.limit} results of each query, against the first row. {common.hardware()}.")
    raise SystemExit(not agreed)


if __name__ == "__main__":
    common.run(main)
