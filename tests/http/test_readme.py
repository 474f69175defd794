"""The README's examples, run as written."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

README = (Path(__file__).parents[2] / "README.md").read_text("utf-8")


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", README, re.DOTALL | re.MULTILINE)


@pytest.mark.skipif(not (shutil.which("curl") and shutil.which("sh")), reason="needs curl and sh")
def test_the_curl_session(server):
    [session] = blocks("console")
    exchanges = session.strip().removeprefix("$ ").split("\n\n$ ")
    assert len(exchanges) == 3
    for exchange in exchanges:
        command, shown = exchange.replace("http://127.0.0.1:8000", server.url).rsplit("\n", 1)
        printed = subprocess.check_output(["sh", "-c", command], timeout=60)
        assert json.loads(printed) == json.loads(shown)


def test_the_library_example():
    [example] = blocks("python")
    assert "assert" in example
    exec(example, {})
