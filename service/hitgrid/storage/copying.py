"""Copies worlds from one store to another, of either kind."""

from contextlib import suppress

from hitgrid.errors import ConflictError, HitgridError
from hitgrid.storage.store import Lease, Source, Store


def copy_worlds(source: Source, target: Store) -> int:
    """Returns how many worlds the source holds. Each is read at one moment, and checked.

    Nothing is overwritten. A world that is there already must be the same, as it is when an
    earlier copy was killed. After a failure, what was copied is removed if that can be done.
    """
    names, present = source.names(), set(target.names())
    for name in sorted(present.intersection(names)):
        if source.records(name) != target.records(name):
            raise ConflictError(
                f"the destination holds another world named {name!r}; nothing was copied"
            )
    made: list[Lease] = []
    try:
        for name in names:
            if name not in present and (records := source.records(name)):
                made.append(target.create(name, records))  # noqa: PERF401 - kept if the next fails
    except HitgridError:
        with suppress(HitgridError):
            for lease in made:
                target.delete(lease)
        raise
    return len(made) + len(present.intersection(names))
