"""Requests generated from the live schema: no server error, and no reply that it does not allow."""

import subprocess
import sys

from hitgrid.schema.operations import UPDATE

# The world exists and stays, or nearly every request would be a 404. A stream never ends.
CONFIG = """
seed = 1
[parameters]
"path.world" = "{world}"
[phases.fuzzing.generation]
max-examples = 12
"""
SKIPPED = "delete_world|events"
CHECKS = (
    "not_a_server_error,status_code_conformance,content_type_conformance,"
    "response_headers_conformance,response_schema_conformance"
)


def test_no_server_error_and_no_mismatch(server, room, tmp_path):
    room.call("POST", "/update", UPDATE.example)
    (tmp_path / "schemathesis.toml").write_text(CONFIG.format(world=room.name))
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{server.url}/openapi.json"]
    command += ["--checks", CHECKS, "--phases", "examples,fuzzing"]
    command += ["--exclude-operation-id-regex", SKIPPED, "--suppress-health-check", "all"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert run.returncode == 0, run.stdout + run.stderr
    assert room.call("GET")["version"] > 1
