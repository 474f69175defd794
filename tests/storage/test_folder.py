"""The data folder: its lock, its size, damage and backups."""

import os
import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path, PurePosixPath, PureWindowsPath
from unittest.mock import patch

import numpy as np
import pytest
from cluster.rig import until

from hitgrid.errors import StorageError
from hitgrid.storage.backup import back_up
from hitgrid.storage.layout import FILE_NAME, PAGE_BYTES, read_only_uri
from hitgrid.storage.sqlite import SqliteStore
from hitgrid.storage.store import CHANGE, SNAPSHOT, Record
from hitgrid.storage.sweeper import Sweeper

from .histories import answer
from .stored import BALL, contents, fill, ids_in, loaded, new_world

ENVIRONMENT = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2] / "service")}
LARGE = np.random.default_rng(0).bytes(3_000_000)
THIRD_PAGE = 2 * PAGE_BYTES
RECORDS = [Record(0, SNAPSHOT, LARGE), Record(1, CHANGE, b"marked"), Record(2, CHANGE, b"last")]


@pytest.fixture
def stored(tmp_path):
    with closing(SqliteStore(tmp_path / "data")) as store:
        store.create("w", RECORDS)
    return tmp_path / "data" / FILE_NAME


def read_all(folder):
    with closing(SqliteStore(folder)) as store:
        if flaw := store.flaw():
            raise StorageError(flaw)
        return contents(store)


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
        (by_sql("PRAGMA user_version = 3"), "newer hitgrid"),
        (by_sql("PRAGMA application_id = 0"), "not a hitgrid store"),
        (by_sql("DELETE FROM records WHERE version = 1"), "lacks the record"),
        (by_sql("DELETE FROM records WHERE version = 0"), "lacks the record"),
        (by_sql("DELETE FROM chunks WHERE part = 1"), "checksum"),
        (by_sql("UPDATE records SET world = 'x'"), "checksum"),
        (by_bytes(lambda data: data.replace(b"marked", b"narked")), "checksum"),
        (by_bytes(lambda data: data[: len(data) // 2]), "damaged"),
        (
            by_bytes(lambda data: data[:THIRD_PAGE] + bytes(THIRD_PAGE) + data[2 * THIRD_PAGE :]),
            "damaged",
        ),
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
    stored.write_bytes(before := stored.read_bytes()[:1_000_000])
    assert "is damaged" in last_words()
    assert stored.read_bytes() == before


def test_space_comes_back(tmp_path):
    def size():
        return sum(path.stat().st_size for path in tmp_path.iterdir())

    with closing(SqliteStore(tmp_path, fsync=True)) as store:
        leases = [store.create(name, [Record(0, SNAPSHOT, LARGE * 4)]) for name in "ab"]
        store.delete(leases[0])
        assert 12e6 < size() < 13e6
        store.compact(leases[1], Record(0, SNAPSHOT, b"small"))
        assert size() < 40 * PAGE_BYTES  # of which the reserve is 24


def test_a_large_write_reaches_the_file_with_no_further_call(tmp_path):
    with closing(SqliteStore(tmp_path)) as store:
        store.create("w", RECORDS)
        until(lambda: (tmp_path / FILE_NAME).stat().st_size > len(LARGE), 30)


def test_a_file_with_smaller_pages_is_written_as_it_is(tmp_path):
    shutil.copy(Path(__file__).parent / "data/format-2" / FILE_NAME, tmp_path)
    with closing(SqliteStore(tmp_path)) as store:
        before = contents(store)
        fill(store, "w")
        expected = before | {"w": store.find("w").checked()}
    back_up(tmp_path, tmp_path / "copy")
    for folder, page_bytes in (tmp_path, 4096), (tmp_path / "copy", PAGE_BYTES):
        assert read_all(folder) == expected
        with closing(sqlite3.connect(folder / FILE_NAME)) as connection:
            assert connection.execute("PRAGMA page_size").fetchall() == [(page_bytes,)]


def test_a_backup_under_writes_is_one_moment(tmp_path):
    rng, version = np.random.default_rng(0), 1
    crowd = {"shape": BALL, "ids": range(100_000), "positions": rng.uniform(0, 999, (100_000, 3))}
    with closing(SqliteStore(tmp_path / "data")) as store, ThreadPoolExecutor(1) as pool:
        first, second = new_world(store, "a"), new_world(store, "b")
        answer(first, "update", {"spawn": [crowd]})
        answer(second, "update", {})
        for attempt in range(4):
            acknowledged, copy = version, tmp_path / f"copy {attempt}?"
            copying = pool.submit(back_up, tmp_path / "data", copy)
            while not copying.done():
                for world in first, second:
                    version = answer(world, "update", {})["version"]
                if version % 20 == 0:
                    first.journal.start_compaction()()
            assert (copying.result().worlds, copying.result().faults) == (2, [])
            ahead, behind = (records[-1].version for records in read_all(copy).values())
            assert acknowledged <= behind <= ahead <= min(behind + 1, version)


def test_a_deletion_that_was_killed_is_whole_and_is_finished_later(tmp_path):
    with closing(SqliteStore(tmp_path)) as store, patch.object(Sweeper, "sweep"):
        fill(store, "again", "gone", "next")
        for name in "again", "gone":
            store.delete(store.claim(name)[0])
    with closing(SqliteStore(tmp_path)) as store:
        assert (store.names(), store.claim("gone"), store.find("gone").rows) == (["next"], None, [])
        fill(store, "again", writes=1)
        store.delete(store.claim("next")[0])
        assert ids_in(loaded(store, "again")) == [1]
    with closing(sqlite3.connect(tmp_path / FILE_NAME)) as connection:
        assert connection.execute("SELECT world FROM records").fetchall() == [("again",)]


def test_the_backup_command_never_overwrites(tmp_path):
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
    with closing(SqliteStore(tmp_path / "data")) as store:
        fill(store, "w")
    assert run(tmp_path / "data").returncode == 0
    assert "already holds" in run(tmp_path / "data").stderr
    assert read_all(tmp_path / "copy") == read_all(tmp_path / "data") != {}


@pytest.mark.parametrize(
    ("path", "uri"),
    [
        (PureWindowsPath(r"\\nas\backups\a b?\w"), "file:////nas/backups/a%20b%3F/w?mode=ro"),
        (PureWindowsPath(r"C:\data\w"), "file:///C:/data/w?mode=ro"),
        (PurePosixPath("/data/#é/w"), "file:///data/%23%C3%A9/w?mode=ro"),
    ],
)
def test_a_uri_names_no_host_since_sqlite_would_refuse_it(path, uri):
    assert read_only_uri(path) == uri
