import os
import re
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from app.errors import InvalidInputError
from app.settings import Settings, load_settings
from app.tokens import token

DOCS = Path(__file__).parents[2] / "docs"


def test_the_docs_list_exactly_the_settings():
    documented = set(re.findall(r"^\| `SOUNDALIKE_(\w+)`", (DOCS / "settings.md").read_text(), re.M))
    assert documented == {name.upper() for name in Settings.model_fields}


def test_every_limit_is_on_the_page_of_limits():
    page = (DOCS / "limits.md").read_text()
    assert [name for name in Settings.model_fields if name.startswith("max_") and name.upper() not in page] == []


def test_lists_are_written_as_in_a_shell(monkeypatch, tmp_path):
    monkeypatch.setenv("SOUNDALIKE_INGEST_ROOTS", f"{tmp_path}/a/../b:{tmp_path}/c:")
    monkeypatch.setenv("SOUNDALIKE_ALLOWED_HOSTS", "one.test, two.test")
    settings = load_settings()
    assert settings.ingest_roots == (tmp_path / "b", tmp_path / "c")
    assert settings.allowed_hosts == ("one.test", "two.test")


def test_workers_are_as_many_as_the_cores_that_may_be_used():
    """joblib takes its variable as one more limit, beside a container's quota and the affinity mask."""
    code = "from app.settings import Settings as S; print(S().processes, S().query_processes, S(workers=3).processes)"
    printed = subprocess.check_output([sys.executable, "-c", code], env=os.environ | {"LOKY_MAX_CPU_COUNT": "1"})
    assert printed.split() == [b"1", b"1", b"3"]


def test_a_bad_value_names_its_variable(monkeypatch):
    monkeypatch.setenv("SOUNDALIKE_WORKERS", "many")
    with pytest.raises(InvalidInputError, match=r"^SOUNDALIKE_WORKERS: .*integer"):
        load_settings()


@pytest.mark.parametrize("blank", ["", "  "])
def test_tokens_are_made_once_and_kept_private(monkeypatch, tmp_path, blank):
    monkeypatch.setenv("SOUNDALIKE_ADMIN_TOKEN", blank)
    settings = Settings(data_dir=tmp_path / "data")
    admin = token(settings, "admin")
    assert len(admin) >= 32
    assert token(settings, "admin") == admin != token(settings, "read")
    assert stat.S_IMODE((tmp_path / "data" / "admin-token").stat().st_mode) == 0o600
