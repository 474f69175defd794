"""A game's mix for locust. Each user is a room: it ticks ten times a second, and is clicked in."""

import uuid
from itertools import cycle, islice

import ours
import scenes
from locust import FastHttpUser, constant_pacing, task
from servers import MSGPACK, pack

ROOM = scenes.swarm(200)
IDS = ours.spawns(ROOM)[0]["ids"]
_WALK = list(islice(scenes.walk(ROOM.centres), 100))
TICKS = [pack({"update": {"move": {"ids": IDS, "positions": at}}}) for at in _WALK + _WALK[::-1]]
PICK = pack(
    {"camera": ours.camera_on(ROOM), "viewport": ours.VIEWPORT, "mouse": {"x": 900, "y": 500}}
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
