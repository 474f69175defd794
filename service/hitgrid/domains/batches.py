"""Runs a join on every core, in batches of bounded size, so that a caller can give up on a pile-up.

A join is a listing pass over spans of its items, one span to a chunk. It lists a span's pairs until
it is out of room, and notes where to resume.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from hitgrid.arrays import Integers, Pairs
from hitgrid.jit import MOST_CHUNKS, Chunk, as_integers, checkpoint, inline

Spans = tuple[Integers, int, int]
"""The next item of each span that is not finished; the length of a span; and the count of items."""

_LARGEST_BATCH = 1 << 21
_FINISHED = -1


def in_batches(
    join: Callable[..., int], given: tuple[Any, ...], items: int, grain: int, room_each: int
) -> Iterator[Pairs]:
    """All that `join(rows, *given, spans, pairs)` lists. At first each item gets `room_each`."""
    waiting, room = np.arange(0, items, grain), room_each * min(items, grain) + 1024
    while len(waiting):
        checkpoint()
        taken = waiting[: min(max(_LARGEST_BATCH // room, 1), MOST_CHUNKS)]
        pairs = np.empty((len(taken) * room, 2), np.int32)
        count = join(len(taken), *given, (taken, grain, items), pairs)
        yield pairs[:count]
        if max(taken.tolist()) != _FINISHED:
            room *= 2 if room < _LARGEST_BATCH or not count else 1
        elif len(taken) == len(waiting):
            return
        waiting = waiting[waiting != _FINISHED]


@inline
def task_of(chunk: Chunk, spans: Spans, pairs: Pairs) -> tuple[int, int, Integers]:
    """A chunk's range of items, and the room for its pairs, each as one integer."""
    starts, length, items = spans
    start, room = starts[chunk.number], len(pairs) // len(starts)
    own = as_integers(pairs)[chunk.number * room : (chunk.number + 1) * room]
    return start, min((start // length + 1) * length, items), own


@inline
def note_progress(chunk: Chunk, spans: Spans, reached: int, stop: int) -> None:
    """`reached` is the first item whose pairs are not listed."""
    spans[0][chunk.number] = _FINISHED if reached == stop else reached
