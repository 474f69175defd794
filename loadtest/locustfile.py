"""A game's mix for locust. Each user is a room: it ticks ten times a second, and is clicked in."""

import uuid
from itertools import cycle

import bodies
import gevent
import ours
import scenes
from locust import FastHttpUser, constant_pacing, events, task
from servers import MSGPACK, pack

ROOM = scenes.swarm(200)
TICKS, [PICK] = bodies.round_trip(ROOM, 100), bodies.clicks(ROOM, [(900, 500)])


@events.init.add_listener
def _leave_out_the_start(environment, **_):
    """A user counts as spawned before it has made its room, so `--reset-stats` comes too soon."""
    environment.events.spawning_complete.add_listener(
        lambda **_: gevent.spawn_later(3, environment.stats.reset_all)
    )


class Room(FastHttpUser):
    wait_time = constant_pacing(0.1)

    def on_start(self):
        self.path, self.ticks = f"/v1/worlds/{uuid.uuid4().hex}", enumerate(cycle(TICKS))
        self.send("PUT", "", pack({"persist": False}))
        self.send("POST", "/update", pack({"spawn": ours.spawns(ROOM)}))

    def send(self, method, route, body):
        self.client.request(
            method, self.path + route, name=route or "/", data=body, headers=dict(MSGPACK)
        )

    @task
    def frame(self):
        turn, body = next(self.ticks)
        self.send("POST", "/tick", body)
        if turn % 5 == 0:
            self.send("POST", "/pick", PICK)
