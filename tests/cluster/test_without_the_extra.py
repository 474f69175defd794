"""The default install. These tests need no cluster."""

import os
from pathlib import Path

import pytest

import hitgrid
from hitgrid.cli import app
from hitgrid.errors import HitgridError

STORE = "postgresql://me:sesame@127.0.0.1/worlds"


@pytest.fixture
def without_extra(tmp_path):
    """Variables with which a server finds neither package."""
    hide = "import sys; sys.modules.update(ray=None, psycopg=None)"
    (tmp_path / "sitecustomize.py").write_text(hide)
    return {"PYTHONPATH": f"{tmp_path}{os.pathsep}{Path(hitgrid.__file__).parents[1]}"}


def test_one_process_serves(serve, without_extra):
    with serve(**without_extra) as server, server.client() as http:
        assert http.put("/v1/worlds/w").json()["version"] == 1


def test_a_gateway_says_what_to_install(serve, without_extra):
    with serve("--ray=127.0.0.1:6379", HITGRID_STORE=STORE, **without_extra) as gateway:
        assert gateway.process.wait(120) == 1
    [line] = gateway.log.read_text().splitlines()
    assert '".[cluster]"' in line


@pytest.mark.parametrize(
    ("command", "start"),
    [
        ("serve --ray 127.0.0.1:6379", "--ray: needs --store"),
        (f"serve --store {STORE}", "--store: needs --ray"),
        (f"serve --store {STORE} --ray auto", "--ray: an address"),
        ("node --ray 127.0.0.1:65536", "--ray: an address"),
        ("node --hosts -1", "--hosts: "),
    ],
)
def test_a_wrong_setting(command, start):
    with pytest.raises(HitgridError) as refusal:
        app(command.split(), standalone_mode=False)
    assert refusal.value.detail.startswith(start)
    assert "sesame" not in refusal.value.detail
