"""Share running time out among the stages of unchanged code, by looking at its stack at short intervals.

Unlike ``cProfile``, this adds nothing to each call, so many small calls do not look dearer than a few large ones.
"""

import signal
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from types import FrameType

from retrieval.types import Seconds

Stages = Mapping[str, tuple[str, ...]]
"""Each stage's title, and how the dotted names of its modules or functions begin."""


class Sampler:
    """Time goes to the stage of the innermost function that has one, or else to None. For the main thread only."""

    def __init__(self, stages: Stages, *, interval: Seconds, clock: Callable[[], Seconds] = time.perf_counter) -> None:
        self.seconds: dict[str | None, Seconds] = defaultdict(float)
        self._stages, self._interval, self._clock = stages, interval, clock
        self._known: dict[str, str | None] = {}

    @contextmanager
    def running(self) -> Iterator[None]:
        previous = signal.signal(signal.SIGALRM, self._sample)
        self._since, self._looking = self._clock(), False
        signal.setitimer(signal.ITIMER_REAL, self._interval, self._interval)
        try:
            yield
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
            signal.signal(signal.SIGALRM, previous)

    def _sample(self, _: int, frame: FrameType | None) -> None:
        """Python calls this only once a library's call has returned, so a sample counts for all since the last."""
        if self._looking:
            return
        self._looking = True
        elapsed, stage = self._clock() - self._since, None
        while frame and not stage:
            stage = self._stage_of(f"{frame.f_globals.get('__name__')}.{frame.f_code.co_qualname}")
            frame = frame.f_back
        self.seconds[stage] += elapsed
        self._since, self._looking = self._clock(), False

    def _stage_of(self, name: str) -> str | None:
        if name not in self._known:
            self._known[name] = next((title for title, names in self._stages.items() if name.startswith(names)), None)
        return self._known[name]
