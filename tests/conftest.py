import os
import signal
from pathlib import Path

import pytest


def pytest_configure():
    # A shell makes its background jobs ignore Ctrl-C, and the processes that tests interrupt would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def shared():
    """The folder of real audio and public test files."""
    folder = os.environ.get("SOUNDALIKE_TEST_SHARED")
    if not folder:
        pytest.skip("SOUNDALIKE_TEST_SHARED does not name the folder of real audio")
    return Path(folder)
