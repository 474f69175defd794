"""Checked by mypy, in `make lint`: the types that a user's program sees."""

from typing import assert_type

import hitgrid
from hitgrid.schema.events import Event
from hitgrid.schema.replies import Ticked, WorldInfo


def blocking(client: hitgrid.Client) -> None:
    world: hitgrid.RemoteWorld = client.world("a")
    assert_type(hitgrid.World().tick(), Ticked)
    assert_type(world.tick(dt=1), Ticked)
    assert_type(client.worlds(), list[WorldInfo])
    with world.events() as events:
        assert_type(next(events), Event)


async def awaited(client: hitgrid.AsyncClient) -> None:
    world: hitgrid.AsyncRemoteWorld = client.world("a")
    assert_type(await world.tick(dt=1), Ticked)
    world.tick()  # type: ignore[unused-coroutine]
    async with world.events() as events:
        async for event in events:
            assert_type(event, Event)
