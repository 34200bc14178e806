import signal
import time
from importlib import import_module
from pkgutil import resolve_name

import pytest

from benchmarks import profile
from benchmarks.sampler import Sampler


class Clock:
    """Moves only when told to, and each time waits to be read by a sample."""

    now = 0

    def __call__(self):
        self.read = True
        return self.now

    def spend(self, seconds):
        self.now += seconds
        self.read = False
        while not self.read:
            time.sleep(0.001)


def inner(clock):
    clock.spend(3)


def outer(clock):
    clock.spend(1)
    inner(clock)
    clock.spend(4)


def test_time_goes_to_the_innermost_stage():
    clock, handler = Clock(), signal.getsignal(signal.SIGALRM)
    stages = {"outer": (f"{__name__}.outer",), "inner": (f"{__name__}.inner",)}
    sampler = Sampler(stages, interval=0.001, clock=clock)
    with sampler.running():
        outer(clock)
        clock.spend(7)
    assert sampler.seconds == {"outer": 5, "inner": 3, None: 7}
    assert signal.getsignal(signal.SIGALRM) == handler
    assert signal.getitimer(signal.ITIMER_REAL) == (0, 0)


@pytest.mark.parametrize("stages", [profile.SEARCH, profile.COMMAND])
def test_the_profile_names_code_that_exists(stages):
    for name in (name for names in stages.values() for name in names):
        assert import_module(name[:-1]) if name.endswith(".") else callable(resolve_name(name))
