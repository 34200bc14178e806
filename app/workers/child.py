"""The life of a worker process: read a call from standard input, answer on standard output, repeat."""

import ctypes
import os
import pickle
import signal
import sys
import threading
import time
import traceback
from typing import BinaryIO, Literal

from app.errors import SoundalikeError
from retrieval.errors import RetrievalError

_PR_SET_PDEATHSIG = 1
_BEAT_SECONDS = 0.1

_answers: BinaryIO | None = None
_last_sent = 0.0


def heartbeat() -> None:
    """Tell the pool that the running task is getting somewhere. Cheap, and does nothing outside a worker."""
    if time.monotonic() - _last_sent > _BEAT_SECONDS:
        _send("beat", None)


def _send(kind: Literal["beat", "result", "error"], value: object) -> None:
    global _last_sent
    if _answers is not None:
        pickle.dump((kind, value), _answers, pickle.HIGHEST_PROTOCOL)
        _answers.flush()
        _last_sent = time.monotonic()


def _die_with(parent: int) -> None:
    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    if sys.platform == "linux":  # Works even while a library holds the interpreter lock.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    threading.Thread(target=watch, daemon=True).start()


def main(parent: int, niceness: int) -> None:
    global _answers
    _die_with(parent)
    os.nice(niceness)
    _answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Whatever a library prints must not land among the answers.
    while True:
        try:
            function, args = pickle.load(sys.stdin.buffer)
        except EOFError:
            os._exit(0)
        try:
            _send("result", function(*args))
        except (SoundalikeError, RetrievalError, OSError) as error:
            _send("error", error)
        except Exception as error:
            # Other libraries' exceptions may not survive pickling, and would drag their imports into the parent.
            fault = RuntimeError(f"{type(error).__name__}: {error}")
            fault.add_note(traceback.format_exc())
            _send("error", fault)
