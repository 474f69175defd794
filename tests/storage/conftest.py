import pytest

from hitgrid.storage.sqlite import SqliteStore


@pytest.fixture(params=[SqliteStore])
def open_store(request, tmp_path):
    """Opens the same stored worlds anew, as a restart does. Every kind of store belongs here."""
    opened = []

    def reopen():
        if opened:
            opened.pop().close()
        opened.append(request.param(tmp_path / "data"))
        return opened[0]

    yield reopen
    for store in opened:
        store.close()
