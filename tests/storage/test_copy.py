"""`hitgrid copy`, from a folder to each kind of store and back."""

import sqlite3
from contextlib import closing

import pytest

from hitgrid.cli import app
from hitgrid.errors import ConflictError, HitgridError, StorageError
from hitgrid.storage.layout import FILE_NAME
from hitgrid.storage.sqlite import SqliteStore
from hitgrid.storage.store import SNAPSHOT, Record

WORLDS = {name: [Record(3, SNAPSHOT, name.encode()), Record(4, "tick", b"", 0.1)] for name in "abc"}


def copy(source, destination):
    app(["copy", str(source), str(destination)], standalone_mode=False)


def contents(store):
    return {name: store.records(name) for name in store.names()}


@pytest.fixture
def folder(tmp_path):
    with closing(SqliteStore(tmp_path / "source")) as store:
        for name, records in WORLDS.items():
            store.create(name, records)
    return tmp_path / "source"


def test_there_and_back_while_the_owner_writes_on(open_store, folder, tmp_path, capsys):
    copy(folder, open_store.place)
    store = open_store()
    lease, _ = store.claim("a")
    copy(open_store.place, tmp_path / "back")
    store.append(lease, Record(5, "tick", b""))
    with closing(SqliteStore(tmp_path / "back")) as back:
        assert contents(back) == WORLDS
    assert capsys.readouterr().out == "Copied 3 world(s)\n" * 2


@pytest.mark.parametrize("is_same", [False, True])
def test_a_copy_goes_on_where_it_was_killed_but_never_overwrites(open_store, folder, is_same):
    present = {"b": WORLDS["b" if is_same else "c"]}
    with closing(open_store()) as store:
        store.create("b", present["b"])
    if is_same:
        copy(folder, open_store.place)
    else:
        with pytest.raises(ConflictError, match="'b'"):
            copy(folder, open_store.place)
    assert contents(open_store()) == (WORLDS if is_same else present)


def test_a_damaged_source_leaves_nothing(open_store, folder):
    with closing(sqlite3.connect(folder / FILE_NAME)) as connection, connection:
        connection.execute("UPDATE records SET data = 'other' WHERE world = 'c'")
    with pytest.raises(StorageError, match="checksum"):
        copy(folder, open_store.place)
    assert open_store().names() == []


def test_a_source_that_is_no_store(open_store, tmp_path):
    with pytest.raises(StorageError, match="holds no"):
        copy(open_store.place, tmp_path / "copy")
    assert not (tmp_path / "copy").exists()


@pytest.mark.parametrize("url", ["postgres:/me:sesame@db/x", "me:sesame@db", "password=sesame"])
def test_a_mistyped_url_is_not_taken_for_a_folder(folder, monkeypatch, url):
    monkeypatch.chdir(folder)
    with pytest.raises(HitgridError) as refusal:
        copy(folder, url)
    assert "sesame" not in refusal.value.detail
    assert not any("sesame" in str(path) for path in folder.rglob("*"))
