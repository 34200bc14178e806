import json
import shlex
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import typer

from app.cli import cli
from tests.app.product import TOKEN, clip, clips, first_labels, run, samples, serving, table, wav, write

MARKUP = "[red]x\x1b[2J[bold].wav"


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """A working folder with packages named like the product's, in which a library has been indexed."""
    traps = {f"{name}/__init__.py": "raise SystemExit('wrong package')" for name in ("app", "retrieval", "migrations")}
    home = write(tmp_path_factory.mktemp("home"), traps | {"pickle.py": "raise SystemExit('wrong module')"})
    write(home / "sounds", clips(3) | {MARKUP: clip("tone", 9), "empty.wav": b"", "labels.csv": first_labels(2)})
    write(home, {"query.wav": wav(samples("tone", 99), samples("hiss", 99)), "junk/a.wav": "text"})
    done = run(home / "data", "index", "sounds", "--labels", "sounds/labels.csv", "--preset", "offline", cwd=home)
    assert done.stdout.splitlines() == [
        "skipped: empty.wav: the file is empty",
        "10 added, 0 unchanged, 0 moved, 0 missing, 1 skipped",
    ]
    assert done.returncode == 0
    return home


def imports_of(home, *args):
    script = "import atexit, sys; atexit.register(lambda: print(*sys.modules)); from app.cli import main; main()"
    environment = {"SOUNDALIKE_DATA_DIR": str(home / "data"), "PYTHONPATH": str(Path(__file__).parents[3])}
    done = subprocess.run([sys.executable, "-P", "-c", script, *args], cwd=home, env=environment, capture_output=True)
    assert done.returncode == 0, done.stderr
    return set(done.stdout.decode().splitlines()[-1].split())


def test_quick_paths_import_nothing_heavy(home):
    heavy = {"numpy", "av", "alembic", "sklearn", "fastapi", "httpx", "rich", "scipy.fft"}
    assert imports_of(home, "--help") & (heavy | {"sqlalchemy", "pydantic"}) == set()
    assert imports_of(home, "index", "sounds", "--labels", "sounds/labels.csv", "--preset", "offline") & heavy == set()
    assert imports_of(home, "search", "query.wav") & heavy == {"numpy", "av", "scipy.fft"}
    assert imports_of(home, "search", "--keywords", "hiss") & heavy == {"numpy"}


def test_search_prints_json_or_plain_text(home):
    answer = json.loads(
        run(home / "data", "search", "query.wav", "--start", 1, "--limit", 3, "--json", cwd=home).stdout
    )
    assert sorted(result["path"] for result in answer["results"]) == ["hiss0.wav", "hiss1.wav", "hiss2.wav"]
    lines = run(home / "data", "search", f"sounds/{MARKUP}", "--hits", "all", cwd=home).stdout.splitlines()
    assert lines[2].endswith(r"[red]x\x1b[2J[bold].wav")
    assert len(lines) == 12


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("index nowhere", "does not exist"),
        ("index query.wav --library new", "is not a folder"),
        ("index junk", "no usable audio"),
        ("index sounds --labels nothing.csv", "nothing.csv"),
        ("index sounds --labels query.wav", "label file query.wav"),
        ("index sounds --preset best", "offline"),
        ("index sounds --library ../x", "cannot name a library"),
        ("search nothing.wav", "does not exist"),
        ("search junk/a.wav", "junk/a.wav: the file is not audio"),
        ("search query.wav --library other", "no library named 'other'"),
        ("search query.wav --start -1", "from 0"),
        ("serve --labels sounds/labels.csv", "name one"),
    ],
)
def test_bad_input_gives_one_line(home, command, cause):
    done = run(home / "data", *shlex.split(command), cwd=home)
    [line] = [line for line in done.stderr.splitlines() if not line.startswith("analysing")]
    assert (done.returncode, line[:7]) == (1, "error: ")
    assert cause in line


def test_a_taken_port_is_named(home):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = run(home / "data", "serve", "--port", taken.getsockname()[1])
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "in use" in done.stderr


def test_looking_after_a_library(tmp_path, folder):
    def output(*args):
        done = run(tmp_path / "data", *args)
        assert done.returncode == 0, done.stderr
        return done.stdout

    write(folder, {"more.csv": table({"tone1.wav": "tone"})})
    output("index", folder, "--preset", "offline", "--labels", folder / "labels.csv", "--labels", folder / "more.csv")
    (folder / "hiss1.wav").unlink()
    counts = {"added": 0, "unchanged": 5, "moved": 0, "missing": 1}
    assert json.loads(output("index", folder, "--json")) == counts | {"skipped": [], "warnings": []}
    assert output("libraries").split()[5:] == ["default", "offline", "5", "4", "1"]
    assert (output("report"), output("prune"), output("report")) == ("missing: hiss1.wav\n", "1 pruned\n", "")
    assert run(tmp_path / "data", "delete", "default").returncode == 1
    output("delete", "default", "--yes")
    assert json.loads(output("libraries", "--json")) == {"items": []}
    assert output("token") == f"{TOKEN}\n" != output("token", "--read-only")


def test_the_demo_prints_a_search_that_works(tmp_path):
    with serving(tmp_path, "--demo") as server:
        while not (line := server.process.stderr.readline()).lstrip().startswith("curl"):
            assert line
        _, _, form, url = shlex.split(line)
        answer = server.post(url, files={"file": Path(form.removeprefix("file=@")).read_bytes()}).json()
    assert {result["label"] for result in answer["results"][:3]} == {"bell"}


def test_the_docs_name_every_command_and_option():
    page = (Path(__file__).parents[3] / "docs" / "cli.md").read_text()
    commands = typer.main.get_command(cli).commands
    names = [f"soundalike {name}" for name in commands]
    names += [option for command in commands.values() for p in command.params for option in p.opts if option[0] == "-"]
    assert [name for name in names if name not in page] == []
