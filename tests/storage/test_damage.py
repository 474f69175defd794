"""A damaged world is set aside, and takes no other with it."""

import shutil
from contextlib import closing

import msgspec
import pytest

from hitgrid import Client, StorageError
from hitgrid.cli import app
from hitgrid.errors import NotFoundError
from hitgrid.storage.layout import FILE_NAME, PAGE_BYTES
from hitgrid.storage.sqlite import SqliteStore
from hitgrid.storage.store import CHANGE, Record

from .histories import answer
from .stored import BALL, contents, fill, ids_in, loaded, run_sql, spoil


def hitgrid(*arguments):
    return app(list(map(str, arguments)), standalone_mode=False) or 0


def verify(open_store, *flags):
    open_store().close()
    where = "--store" if isinstance(open_store.place, str) else "--data-dir"
    return hitgrid("verify", where, open_store.place, *flags)


def garbage_after(store, _place):
    """Its checksum is right."""
    lease, version = store.claim("bad")
    store.append(lease, Record(version + 1, CHANGE, b"no record"))


DAMAGES = {
    "checksum": (lambda _, place: spoil(place, "bad", 4), 3),
    "gap": (lambda _, place: run_sql(place, "DELETE FROM records WHERE version = 3"), 2),
    "garbage": (garbage_after, 5),
}


@pytest.fixture(params=DAMAGES)
def last_good(request, open_store):
    """The version of the world `bad`, which is stored between two sound ones."""
    damage, version = DAMAGES[request.param]
    fill(store := open_store(), "bad", writes=5)
    fill(store, "a", "z", writes=2)
    damage(store, open_store.place)
    return version


def test_salvage_saves_all_and_keeps_the_last_good_write(
    open_store, last_good, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    before = open_store().find("bad")
    assert verify(open_store) == 1
    assert "'bad' cannot be loaded" in capsys.readouterr().err
    assert open_store().find("bad") == before

    assert verify(open_store, "--salvage", "bad") == 0
    [file] = tmp_path.rglob("bad.*.msgpack")
    saved = msgspec.msgpack.decode(file.read_bytes())["records"]
    assert [(row["data"], row["checksum"]) for row in saved] == [
        (record.data, stored) for record, stored in before.rows
    ]
    world = loaded(open_store(), "bad")
    assert ids_in(world) == list(range(1, last_good + 1))
    assert answer(world, "info", {})["epoch"].encode() not in before.rows[0][0].data
    assert (
        answer(world, "update", {"upsert": [{"id": 9, "shape": BALL}]})["version"] == last_good + 1
    )
    assert ids_in(loaded(open_store(), "bad"))[-1] == 9


def test_salvage_changes_nothing_that_it_cannot_help(open_store, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    fill(store := open_store(), "sound", "hopeless")
    spoil(open_store.place, "hopeless", 1)
    before = [store.find(name) for name in store.names()]
    assert verify(open_store, "--salvage", "sound") == 1
    with pytest.raises(StorageError, match="no snapshot of world 'hopeless' loads"):
        verify(open_store, "--salvage", "hopeless")
    with pytest.raises(NotFoundError):
        verify(open_store, "--salvage", "../other")
    store = open_store()
    assert [store.find(name) for name in store.names()] == before


@pytest.mark.parametrize("open_store", ["sqlite"], indirect=True)
@pytest.mark.usefixtures("last_good")
def test_a_backup_carries_the_others(open_store, tmp_path, capsys):
    assert hitgrid("backup", tmp_path / "copy", "--data-dir", open_store.place) == 1
    assert "'bad' cannot be loaded" in capsys.readouterr().err
    with closing(SqliteStore(tmp_path / "copy")) as copy:
        assert contents(copy) == {name: open_store().find(name).checked() for name in "az"}


def test_a_backup_saves_what_a_ruined_page_has_spared(tmp_path):
    with closing(SqliteStore(tmp_path / "data")) as store:
        fill(store, *(f"w{number:02}" for number in range(160)))
        worlds = contents(store)
    file = tmp_path / "data" / FILE_NAME
    data = bytearray(file.read_bytes())
    page = data.index(worlds["w20"][0].data[:60]) // PAGE_BYTES * PAGE_BYTES
    data[page : page + PAGE_BYTES] = bytes(PAGE_BYTES)
    file.write_bytes(data)
    assert hitgrid("verify", "--data-dir", tmp_path / "data") == 1
    assert hitgrid("backup", tmp_path / "copy", "--data-dir", tmp_path / "data") == 1
    with closing(SqliteStore(tmp_path / "copy")) as copy:
        saved = contents(copy)
    assert 120 < len(saved) < 160
    assert saved == {name: worlds[name] for name in saved}


def test_a_server_serves_the_others(serve, tmp_path):
    with closing(SqliteStore(tmp_path / "data")) as store:
        fill(store, "a", "bad", "worse")
    for name in "bad", "worse":
        spoil(tmp_path / "data", name, 2)
    folder = shutil.copytree(tmp_path / "data", tmp_path / "served")
    with serve("--data-dir", str(folder)) as server, Client(server.url) as client:
        assert [world.name for world in client.worlds()] == ["a"]
        assert client.damaged_worlds() == ["bad", "worse"]
        assert "hitgrid_damaged_worlds 2" in server.client().get("/metrics").text
        for call in client.world("bad").info, client.world("bad").tick, client.world("bad").update:
            with pytest.raises(StorageError, match="checksum at 2"):
                call()
        client.delete_world("worse")
        assert client.damaged_worlds() == ["bad"]
        assert client.world("worse").update().version == 1
        assert client.world("a").tick().version == 4
    assert "'bad' cannot be loaded" in server.log.read_text()
    with (
        closing(SqliteStore(folder)) as served,
        closing(SqliteStore(tmp_path / "data")) as original,
    ):
        assert served.find("bad") == original.find("bad")
