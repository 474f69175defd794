"""What a gateway asks the database: which host has a world, and which should take one."""

from collections.abc import Collection
from typing import NamedTuple

from hitgrid.storage.postgres.database import Database

_LOCATE = """
SELECT
    (SELECT name FROM hitgrid.placements JOIN hitgrid.hosts ON id = host WHERE world = %(world)s),
    EXISTS (SELECT FROM hitgrid.worlds WHERE name = %(world)s)
"""
_EMPTIEST = """
SELECT name FROM hitgrid.hosts WHERE name = ANY (%(hosts)s) AND expires > now()
ORDER BY (SELECT count(*) FROM hitgrid.placements WHERE host = id), random() LIMIT 1
"""
_CENSUS = """
SELECT world, name FROM hitgrid.placements JOIN hitgrid.hosts ON id = host
UNION ALL SELECT name, NULL FROM hitgrid.worlds
WHERE NOT EXISTS (SELECT FROM hitgrid.placements WHERE world = name)
"""
_EVICT = "DELETE FROM hitgrid.hosts WHERE name <> ALL (%(hosts)s) AND expires < now()"
_CURRENT = "SELECT name FROM hitgrid.hosts WHERE expires > now()"


class Whereabouts(NamedTuple):
    """A world that has no host and is not stored does not exist."""

    host: str | None
    is_stored: bool


class Directory:
    """Calls block. An answer may be out of date at once: the host that is called has the say."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def locate(self, world: str) -> Whereabouts:
        """Where a world is."""
        return Whereabouts(*self._database.run(_LOCATE, world=world)[0])

    def emptiest(self, hosts: list[str]) -> str | None:
        """Of these hosts, the one in its term that has the fewest worlds."""
        return next((name for [name] in self._database.run(_EMPTIEST, hosts=hosts)), None)

    def census(self) -> dict[str, str | None]:
        """Every world, and its host if it has one."""
        return {row[0]: row[1] for row in self._database.run(_CENSUS)}

    def review(self, members: Collection[str]) -> set[str]:
        """Free the worlds of hosts that have left, once their terms end. Returns those in term."""
        self._database.run(_EVICT, hosts=list(members))
        return {name for [name] in self._database.run(_CURRENT)}
