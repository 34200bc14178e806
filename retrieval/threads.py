"""Use several cores for steps that NumPy does without holding Python's lock. Results never depend on how many."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

A = TypeVar("A")
B = TypeVar("B")

THREADS = min(os.cpu_count() or 1, 8)


def in_parallel(function: Callable[[A], B], items: Iterable[A]) -> Iterator[B]:
    """``map``, working only a little ahead of its reader, so that results do not pile up."""
    with ThreadPoolExecutor(THREADS) as pool:
        pending: deque[Future[B]] = deque()
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > 2 * THREADS:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def together(*tasks: Callable[[], Any]) -> list[Any]:
    return list(in_parallel(lambda task: task(), tasks))
