"""What the image and the compose file promise, as far as it can be checked without a Docker engine."""

import json
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import yaml

from app.settings import PREFIX, Settings
from tests.app.product import serving

ROOT = Path(__file__).parents[1]
COMPOSE = yaml.safe_load((ROOT / "docker-compose.yml").read_text())
SERVICES = COMPOSE["services"]
DOCKERFILE = (ROOT / "Dockerfile").read_text().replace("\\\n", "")
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())


def test_only_the_api_is_published_and_only_on_loopback():
    published = {name: service["ports"] for name, service in SERVICES.items() if "ports" in service}
    assert published == {"api": ["${API_ADDRESS:-127.0.0.1:8000}:8000"]}


def test_no_secret_has_a_default():
    variables = [pair for service in SERVICES.values() for pair in service.get("environment", {}).items()]
    secrets = [value for name, value in variables if re.search("PASSWORD|TOKEN", name)]
    assert secrets and all(re.fullmatch(r"\$\{\w+(:\?.+|:-)\}", value) for value in secrets)
    assert not re.search("PASSWORD|TOKEN", DOCKERFILE)


def test_dask_is_optional_and_kept_from_the_database_and_the_tokens():
    assert {name for name, service in SERVICES.items() if "profiles" not in service} == {"api", "postgres"}
    for service in (SERVICES["scheduler"], SERVICES["worker"]):
        assert not set(service["networks"]) & set(SERVICES["postgres"]["networks"])
        assert "environment" not in service and "data:/data" not in service.get("volumes", [])


def test_audio_is_read_only_at_one_path_and_all_else_is_a_named_volume():
    mounts = [(name, mount) for name, service in SERVICES.items() for mount in service.get("volumes", [])]
    bound = {name: (mount["target"], mount["read_only"]) for name, mount in mounts if isinstance(mount, dict)}
    assert bound == dict.fromkeys(["api", "worker"], (SERVICES["api"]["environment"][f"{PREFIX}INGEST_ROOTS"], True))
    assert {mount.partition(":")[0] for _, mount in mounts if isinstance(mount, str)} == set(COMPOSE["volumes"])


def test_the_settings_exist_and_docker_waits_for_the_shutdown():
    named = set(re.findall(rf"{PREFIX}(\w+)", DOCKERFILE + json.dumps(COMPOSE)))
    assert named and named <= {name.upper() for name in Settings.model_fields}
    waits = sum(Settings.model_fields[name].default for name in ("drain_seconds", "shutdown_seconds"))
    assert int(SERVICES["api"]["stop_grace_period"].removesuffix("s")) > waits


def test_the_image_is_built_from_the_wheels_sources_alone_and_is_not_root():
    patterns = [line for line in (ROOT / ".dockerignore").read_text().splitlines() if not line.startswith("#")]
    needed = {"pyproject.toml", "README.md", *PROJECT["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]}
    assert (patterns[0], {line[1:] for line in patterns if line.startswith("!")}) == ("*", needed)
    assert set(re.search(r"/source\[(.*?)\]", DOCKERFILE)[1].split(",")) <= set(
        PROJECT["project"]["optional-dependencies"]
    )
    assert int(re.findall(r"^USER (\d+)", DOCKERFILE, re.M)[-1]) > 0


def test_the_health_check_tells_a_running_server_from_a_stopped_one(tmp_path):
    _, *arguments = json.loads(re.search(r"^HEALTHCHECK .* CMD (.*)", DOCKERFILE, re.M)[1])
    with serving(tmp_path) as server:
        check = [sys.executable, *(argument.replace("8000", str(server.base_url.port)) for argument in arguments)]
        assert subprocess.run(check).returncode == 0
    assert subprocess.run(check, capture_output=True).returncode == 1
