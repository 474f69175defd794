"""The data folder: its lock, its size, damage, a full disk, and backups."""

import os
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import httpx
import numpy as np
import pytest

from hitgrid.errors import StorageError
from hitgrid.storage.backup import back_up
from hitgrid.storage.layout import FILE_NAME
from hitgrid.storage.sqlite import SqliteStore
from hitgrid.storage.store import SNAPSHOT, Record

ENVIRONMENT = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2] / "service")}
LARGE = np.random.default_rng(0).bytes(3_000_000)
RECORDS = [Record(0, SNAPSHOT, LARGE), Record(1, "tick", b"marked"), Record(2, "tick", b"last")]


@pytest.fixture
def stored(tmp_path):
    with closing(SqliteStore(tmp_path / "data")) as store:
        store.create("w", RECORDS)
    return tmp_path / "data" / FILE_NAME


def read_all(folder):
    with closing(SqliteStore(folder)) as store:
        return {name: store.claim(name)[1] for name in store.names()}


def by_sql(statement):
    def damage(path):
        with closing(sqlite3.connect(path)) as connection:
            connection.executescript(statement)

    return damage


def by_bytes(change):
    return lambda path: path.write_bytes(change(path.read_bytes()))


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (by_sql("PRAGMA user_version = 2"), "newer hitgrid"),
        (by_sql("PRAGMA application_id = 0"), "not a hitgrid store"),
        (by_sql("DELETE FROM records WHERE version = 1"), "lacks the record"),
        (by_sql("DELETE FROM records WHERE version = 0"), "lacks the record"),
        (by_sql("DELETE FROM chunks WHERE part = 1"), "checksum"),
        (by_sql("UPDATE records SET world = 'x'"), "checksum"),
        (by_bytes(lambda data: data.replace(b"marked", b"narked")), "checksum"),
        (by_bytes(lambda data: data[: len(data) // 2]), "damaged"),
        (by_bytes(lambda data: data[:8192] + bytes(8192) + data[16384:]), "damaged"),
        (by_bytes(lambda _: b"some other file" * 99), "not a database"),
        (by_bytes(lambda _: b""), "empty"),
    ],
)
def test_a_store_that_cannot_be_read_is_left_untouched(stored, damage, cause):
    damage(stored)
    before = stored.read_bytes()
    with pytest.raises(StorageError, match=cause) as refusal:
        read_all(stored.parent)
    assert "\n" not in refusal.value.detail
    assert stored.read_bytes() == before


def test_a_server_says_why_it_cannot_start_in_one_line(serve, stored):
    def last_words():
        with serve("--data-dir", str(stored.parent)) as server:
            assert server.process.wait(120) == 1
        assert "Traceback" not in server.log.read_text()
        return server.log.read_text().splitlines()[-1]

    with closing(SqliteStore(stored.parent)):
        assert "another hitgrid server holds" in last_words()
    before = stored.read_bytes()
    assert "'w' cannot be loaded" in last_words()  # its records are sound, but are no world
    assert stored.read_bytes() == before


def test_space_comes_back(tmp_path):
    def size():
        return sum(path.stat().st_size for path in tmp_path.iterdir())

    with closing(SqliteStore(tmp_path, fsync=True)) as store:
        leases = [store.create(name, [Record(0, SNAPSHOT, LARGE * 4)]) for name in "ab"]
        store.delete(leases[0])
        assert 12e6 < size() < 13e6
        store.compact(leases[1], Record(0, SNAPSHOT, b"small"))
        assert size() < 2e5


def test_a_backup_under_writes_is_one_moment(stored, tmp_path):
    with closing(SqliteStore(stored.parent)) as store, ThreadPoolExecutor(1) as pool:
        lease, _ = store.claim("w")
        version = 2
        for attempt in range(4):
            acknowledged, copy = version, tmp_path / f"copy {attempt}?"
            copying = pool.submit(back_up, stored.parent, copy)
            while not copying.done():
                version += 1
                store.append(lease, Record(version, "tick", b"more"))
                if version % 20 == 0:
                    store.compact(lease, Record(version, SNAPSHOT, LARGE))
            assert copying.result() == 1
            assert acknowledged <= read_all(copy)["w"][-1].version <= version


def test_the_backup_command_never_overwrites(stored, tmp_path):
    def run(source):
        command = [
            sys.executable,
            "-m",
            "hitgrid",
            "backup",
            tmp_path / "copy",
            "--data-dir",
            source,
        ]
        return subprocess.run(command, env=ENVIRONMENT, capture_output=True, text=True, check=False)

    assert "holds no stored worlds" in run(tmp_path / "nowhere").stderr
    assert run(stored.parent).returncode == 0
    assert "already holds" in run(stored.parent).stderr
    assert read_all(tmp_path / "copy") == {"w": RECORDS}


@pytest.fixture
def small_disk(tmp_path):
    """A folder on a file system of 6 MB, mounted where only the test's own processes see it."""
    script = 'mount -t tmpfs -o size=6m small "$0" && echo mounted && exec cat'
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, tmp_path]
    try:
        holder = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    except FileNotFoundError:
        pytest.skip("needs Linux's `unshare`")
    with holder:
        if not holder.stdout.readline():
            pytest.skip("this system does not let a user mount a tmpfs")
        yield holder.pid, tmp_path


def test_a_full_disk_refuses_writes_and_loses_nothing(serve, small_disk):
    holder, folder = small_disk
    inside = ["nsenter", f"--target={holder}", "--user", "--mount", "--preserve-credentials"]
    ballast = Path(f"/proc/{holder}/root{folder}/ballast")
    ballast.write_bytes(bytes(4 << 20))
    ball = {"type": "sphere", "radius": 1}

    def add(http, world, first, count=40):
        rows = [{"id": first + at, "shape": ball, "data": "x" * 4000} for at in range(count)]
        return http.post(f"/v1/worlds/{world}/update", json={"upsert": rows})

    def counters(http):
        worlds = http.get("/v1/worlds").json()["worlds"]
        return [(world["name"], world["version"], world["objects"]) for world in worlds]

    with (
        serve("--data-dir", str(folder), launcher=inside) as server,
        httpx.Client(base_url=server.url, timeout=120, trust_env=False) as http,
    ):
        stored = 0
        while (reply := add(http, "w", 40 * stored)).status_code == 200:
            stored += 1
        assert (reply.status_code, "disk is full" in reply.text) == (507, True)
        assert add(http, "new", 0, 200).status_code == 507
        assert stored > 0
        assert counters(http) == [("w", stored, 40 * stored)]
        assert http.get("/v1/worlds/w/objects", params={"id": 40 * stored}).json()["objects"] == []
        ballast.unlink()
        assert add(http, "w", 40 * stored).status_code == 200
    with (
        serve("--data-dir", str(folder), launcher=inside) as server,
        httpx.Client(base_url=server.url, timeout=120, trust_env=False) as http,
    ):
        assert counters(http) == [("w", stored + 1, 40 * stored + 40)]
