"""Keeps the looks of a world's objects, at a small and steady cost to the server.

Poses come whole with every frame, but say nothing of shapes. So new ids are looked up at once,
and the others are read again a page at a time, for as long as the world keeps changing.
"""

from collections.abc import Iterator

from hitgrid.schema.methods import Methods
from hitgrid.schema.objects import Object
from hitgrid.viewer.looks import Look, Wardrobe

Id = int | str
_PAGE = 100
_MOST_BY_NAME = 500
_CHARACTERS_A_QUERY = 500  # each may take 12 bytes of a URL


class Roster:
    """The looks of the objects with the lowest ids, in one epoch of a world."""

    def __init__(self, world: Methods, limit: int) -> None:
        self._world, self._limit = world, limit
        self._wardrobe = Wardrobe(world)
        self._looks: dict[Id, Look] = {}
        self._round: Iterator[bool] = iter(())
        self._round_version: int | None = None

    def looks_of(self, ids: list[Id]) -> list[Look | None]:
        """None for an object that went before it could be looked up. Other ids are forgotten."""
        unknown = [key for key in ids if key not in self._looks]
        if len(unknown) > _MOST_BY_NAME:
            list(self._read_all(page=50 * _PAGE))
        else:
            for some in _short_lists(unknown):
                self._learn(self._world.objects(id=some).objects)
        self._looks = {key: self._looks[key] for key in ids if key in self._looks}
        return list(map(self._looks.get, ids))

    def review(self, version: int) -> bool:
        """Read one more page, unless all were read at this version. True if a look changed."""
        since, self._round_version = self._round_version, None  # an error leaves a round undone
        has_changed = next(self._round, None)
        if has_changed is None and since != version:
            self._round, since = self._read_all(_PAGE), version
            has_changed = next(self._round)
        self._round_version = since
        return bool(has_changed)

    def _read_all(self, page: int) -> Iterator[bool]:
        self._wardrobe.drop_replaced_meshes()
        after = None
        for start in range(0, self._limit, page):
            found = self._world.objects(limit=min(page, self._limit - start), after=after)
            yield self._learn(found.objects)
            if (after := found.next) is None:
                break

    def _learn(self, objects: list[Object]) -> bool:
        looks = {thing.id: self._wardrobe.look_of(thing) for thing in objects}
        has_changed = not looks.items() <= self._looks.items()
        self._looks |= looks
        return has_changed


def _short_lists(ids: list[Id]) -> Iterator[list[Id]]:
    some: list[Id] = []
    characters = 0
    for key in ids:
        if (characters := characters + len(str(key))) > _CHARACTERS_A_QUERY:
            yield some
            some, characters = [], len(str(key))
        some.append(key)
    if some:
        yield some
