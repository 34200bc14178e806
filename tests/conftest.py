import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def shared():
    """The folder of real audio and public test files."""
    folder = os.environ.get("SOUNDALIKE_TEST_SHARED")
    if not folder:
        pytest.skip("SOUNDALIKE_TEST_SHARED does not name the folder of real audio")
    return Path(folder)
