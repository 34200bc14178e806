import re
import subprocess
import sys
from pathlib import Path

from tests.app.product import TOKEN, clips, first_labels, serving


def test_the_docs_list_exactly_the_routes(server):
    paths = server.get("/openapi.json").json()["paths"]
    page = (Path(__file__).parents[3] / "docs" / "http.md").read_text()
    documented = set(re.findall(r"^\| `(GET|POST|PUT|DELETE) (\S+)`", page, re.M))
    assert documented == {(method.upper(), path) for path, methods in paths.items() for method in methods}


def test_generated_requests_get_documented_answers_and_no_server_error(tmp_path):
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
    with serving(tmp_path / "data", max_queued_jobs=1000, cache_dir=tmp_path / "cache") as server:
        server.ingest("default", clips(2), first_labels(1))
        # Ingests that name no offline preset would fetch a model, and an early delete would leave nothing to ask about.
        (tmp_path / "schemathesis.toml").write_text('[parameters]\n"query.preset" = "offline"\n')
        for selection in ("--exclude-method", "--include-method"):
            command = [Path(sys.executable).with_name("schemathesis"), "run", server.base_url.join("/openapi.json")]
            command += ["--header", f"Authorization: Bearer {TOKEN}", "--checks", checks, selection, "DELETE"]
            command += ["--seed", "1", "--max-examples", "15", "--phases", "examples,coverage,fuzzing"]
            outcome = subprocess.run(list(map(str, command)), cwd=tmp_path, capture_output=True, text=True)
            assert outcome.returncode == 0, outcome.stdout
