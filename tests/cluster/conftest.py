from contextlib import closing

import pytest

from .relay import Relay


@pytest.fixture
def url(postgres):
    """Of an empty database."""
    return postgres.new_database()


@pytest.fixture
def store(url):
    from hitgrid.storage.postgres.store import PostgresStore  # noqa: PLC0415 - an extra

    with closing(PostgresStore(url)) as opened:
        yield opened


@pytest.fixture
def relay(postgres, url):
    """Its `url` leads to the same database."""
    with closing(Relay(postgres.port)) as running:
        running.url = url.replace(f":{postgres.port}/", f":{running.port}/")
        yield running
