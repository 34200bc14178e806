"""Use several cores for steps that NumPy does without holding Python's lock. Results never depend on how many."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from typing import Any, TypeVar

A = TypeVar("A")
B = TypeVar("B")

MOST_THREADS = 8


@cache
def cores() -> int:
    """The cores that this process may use, which in a container can be far fewer than the machine has."""
    from joblib import cpu_count

    count: int = cpu_count()
    return count


def in_parallel(function: Callable[[A], B], items: Iterable[A]) -> Iterator[B]:
    """``map``, working only a little ahead of its reader, so that results do not pile up."""
    threads = min(cores(), MOST_THREADS)
    with ThreadPoolExecutor(threads) as pool:
        pending: deque[Future[B]] = deque()
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def together(*tasks: Callable[[], Any]) -> list[Any]:
    return list(in_parallel(lambda task: task(), tasks))
