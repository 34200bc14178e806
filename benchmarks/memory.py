"""The resident memory of a command and of its workers, read from Linux's /proc."""

import os
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Peaks:
    """In bytes. ``worker`` is the largest of the processes that the command started."""

    parent: int = 0
    worker: int = 0


@contextmanager
def watch_children() -> Iterator[Peaks]:
    """Watch the commands that run meanwhile. The kernel keeps high-water marks, so spikes between polls count."""
    if not any(Path("/proc/self/task").glob("*/children")):
        raise SystemExit("measuring memory needs Linux's /proc")
    peaks, stop = Peaks(), threading.Event()

    def poll() -> None:
        while not stop.wait(0.02):
            for command in children():
                peaks.parent = max(peaks.parent, _high_water(command, os.getpid()))
                for worker in children(command):
                    peaks.worker = max(peaks.worker, _high_water(worker, command))

    thread = threading.Thread(target=poll)
    thread.start()
    try:
        yield peaks
    finally:
        stop.set()
        thread.join()


def resident(pid: int) -> int:
    """The bytes that a process and all that it started hold now. Mapped files count, in each that has read them."""
    pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") + sum(map(resident, children(pid)))


def children(pid: int | None = None) -> list[int]:
    """By default, those of this process."""
    with suppress(OSError):
        tasks = Path(f"/proc/{pid or os.getpid()}/task").glob("*/children")
        return [int(child) for task in tasks for child in task.read_text().split()]
    return []


def _high_water(pid: int, parent: int) -> int:
    with suppress(OSError):
        # Until it starts its own program, a child shows its parent's memory.
        if Path(f"/proc/{pid}/cmdline").read_bytes() == Path(f"/proc/{parent}/cmdline").read_bytes():
            return 0
        if found := re.search(r"VmHWM:\s*(\d+) kB", Path(f"/proc/{pid}/status").read_text()):
            return 1024 * int(found[1])
    return 0
