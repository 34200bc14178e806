"""Tasks that misbehave. Workers import them by name."""

import os
import signal
import time

from app.errors import AudioError
from app.workers.child import heartbeat


def die():
    os.kill(os.getpid(), signal.SIGKILL)


def die_over(file):
    die()


def die_once(marker):
    if not marker.exists():
        marker.touch()
        die()
    return "survived"


def plod(seconds):
    for _ in range(int(seconds * 20)):
        time.sleep(0.05)
        heartbeat()
    return "arrived"


def spin_holding_the_interpreter(marker):
    marker.with_suffix(".tmp").write_text(str(os.getpid()))
    marker.with_suffix(".tmp").rename(marker)
    sum(range(10**12))


def refuse():
    raise AudioError("not audio")


def kill_the_dask_worker():
    os.kill(os.getppid(), signal.SIGKILL)
    time.sleep(60)


def surroundings(recipe):
    from threadpoolctl import threadpool_info

    return recipe.cache_dir, {library["num_threads"] for library in threadpool_info()}
