import pytest

from hitgrid.storage.sqlite import SqliteStore


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.postgres)])
def open_store(request, tmp_path):
    """Opens the same stored worlds anew, as a restart does. Every kind of store belongs here."""
    opened, kind, place = [], SqliteStore, tmp_path / "data"
    if request.param == "postgres":
        from hitgrid.storage.postgres.store import PostgresStore  # noqa: PLC0415 - an extra

        kind, place = PostgresStore, request.getfixturevalue("postgres").new_database()

    def reopen():
        if opened:
            opened.pop().close()
        opened.append(kind(place))
        return opened[0]

    reopen.place = place
    yield reopen
    for store in opened:
        store.close()
