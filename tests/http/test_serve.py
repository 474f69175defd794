"""`hitgrid serve`: its start, its settings and its end."""

import httpx
import pytest


def test_a_first_start_says_so_and_is_alive_before_it_is_ready(serve, tmp_path):
    with serve(HITGRID_CACHE_DIR=str(tmp_path)) as server:
        server.wait_for("compiling")
        with httpx.Client(base_url=server.url, timeout=60, trust_env=False) as http:
            assert http.get("/healthz").status_code == 200
            starting = http.get("/readyz")
        assert (starting.status_code, starting.headers["retry-after"]) == (503, "1")
        server.process.terminate()
        server.process.wait(30)
        assert "Ready" not in server.log.read_text()


@pytest.mark.usefixtures("server")
def test_a_later_start_loads_the_cache_and_holds_early_requests(serve):
    update = {"spawn": [{"shape": {"type": "sphere", "radius": 1}, "ids": [1, 2, 3]}]}
    with serve("--port", "0", HITGRID_PORT="none", HITGRID_MAX_OBJECTS="2") as server:
        with httpx.Client(base_url=server.url, timeout=60, trust_env=False) as http:
            refusal = http.post("/v1/worlds/small/update", json=update)
            assert http.get("/readyz").status_code == 200
        assert "HITGRID_MAX_OBJECTS" in refusal.json()["detail"]
        assert "compiling" not in server.log.read_text()


def test_a_wrong_setting_or_a_taken_port_is_one_line(serve, server):
    for port, cause in [("many", "HITGRID_PORT"), (server.url.rsplit(":")[-1], "--port")]:
        with serve(HITGRID_PORT=port) as failed:
            assert failed.process.wait(60) == 1
        [line] = failed.log.read_text().splitlines()
        assert cause in line
