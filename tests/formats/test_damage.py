"""A damaged file is refused cleanly, or gives a scene that is safe to use."""

import json
import re
import struct
import tracemalloc
from random import Random

import numpy as np
import pytest

from hitgrid.errors import InvalidInputError
from hitgrid.formats import flatten
from hitgrid.limits import Limits

from .rigs import couple
from .samples import (
    BOX,
    DATA,
    Gltf,
    ascii_stl,
    binary_stl,
    drawn,
    obj,
    ply,
    scan,
    scene_of,
    surface,
)

pytestmark = pytest.mark.filterwarnings("error")

FILES = {
    "obj": b"o box\n" + obj(corner="{}/1") + b"f 1 2 8 3 6 5\n",
    "ascii stl": ascii_stl(),
    "binary stl": binary_stl(b"solid box"),
    "ascii ply": ply("ascii"),
    "binary ply": ply("binary_big_endian"),
    "ragged ply": ply("binary_little_endian", [(0, 1, 2), (0, 1, 3, 2)]),
    "gltf": Gltf().instance(SCALE=[(1, 2, 3)]).text(),
    "glb": Gltf().glb(),
    "skinned": couple()[0],
    "meshopt": (DATA / "khr_instanced.glb").read_bytes(),
    "draco": Gltf().with_draco().glb(),
}
WITH_RADIUS = {
    "obj lines": b"o wire\n" + obj(faces=[]) + b"l 1 2 -1\np 3 4\no dot\nv 1 1 1\n",
    "ply edges": ply("binary_big_endian", [])
    .replace(b"int a", b"int vertex1")
    .replace(b"int b", b"int vertex2"),
    "ply points": scan("ascii"),
    "glb loop": drawn(2, [0, 1, 2, 255, 3, 4]).instance(SCALE=[(1, 2, 3)]).glb(),
    "glb points": drawn(0).glb(),
}
SWOLLEN = [0, -1, 7, 255, 10**6, 2**31, 2**32 - 1, 2**47, 2**63, 10**30]


def flip(data, random):
    damaged = bytearray(data)
    for _ in range(random.randint(1, 3)):
        damaged[random.randrange(len(data))] ^= 1 << random.randrange(8)
    return bytes(damaged)


def swell(data, random):
    """Replace a number, whether spelt out or binary."""
    value = random.choice(SWOLLEN)
    if random.random() < 0.3 or not (numbers := list(re.finditer(rb"\d+", data))):
        at = random.randrange(len(data) // 4) * 4
        return data[:at] + struct.pack("<I", value % 2**32) + data[at + 4 :]
    start, end = random.choice(numbers).span()
    damaged = data[:start] + str(value).encode() + data[end:]
    if data.startswith(b"glTF"):  # keep the container sound, so that the number is reached
        total, text = np.frombuffer(data, "<u4", 2, 8) + np.int64(len(damaged) - len(data))
        return damaged[:8] + struct.pack("<II", total, text) + damaged[16:]
    return damaged


def is_refused(data, *, has_radius=False):
    try:
        scene = scene_of(data, has_radius=has_radius)
        whole = flatten(scene, Limits())
    except InvalidInputError as error:
        json.dumps(error.detail, ensure_ascii=False).encode()
        return True
    for vertices, triangles in [*scene.meshes, whole]:
        assert (vertices.dtype, triangles.dtype) == (np.float64, np.int64)
        assert all(array.flags.carray for array in (vertices, triangles))
        assert np.abs(vertices).max() <= 1e12
        assert np.array_equal(np.unique(triangles), np.arange(len(vertices)))
    assert all(np.isfinite(np.linalg.inv(part.matrix)).all() for part in scene.parts)
    return False


@pytest.mark.parametrize("damage", [flip, swell])
@pytest.mark.parametrize("kind", FILES | WITH_RADIUS)
def test_damage_gives_only_clean_errors_in_bounded_memory(kind, damage):
    random = Random(kind)
    trials = {"draco": 8, "meshopt": 40}.get(kind, 150)
    data, has_radius = (FILES | WITH_RADIUS)[kind], kind in WITH_RADIUS
    assert not is_refused(data, has_radius=has_radius)
    tracemalloc.start()
    try:
        refusals = sum(
            is_refused(damage(data, random), has_radius=has_radius) for _ in range(trials)
        )
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert refusals
    assert peak < 32 << 20


def test_damage_within_a_draco_stream_stays_in_the_child():
    random, data = Random(0), FILES["draco"]
    start = data.index(b"DRACO") + 8
    assert sum(is_refused(data[:start] + swell(data[start:], random)) for _ in range(6))


@pytest.mark.parametrize("kind", sorted(FILES.keys() - {"obj", "ascii stl"}))
def test_a_file_cut_anywhere_is_refused(kind):
    data = FILES[kind].rstrip() if kind == "ascii ply" else FILES[kind]
    assert [size for size in range(len(data)) if not is_refused(data[:size])] == []


def test_an_ascii_stl_is_whole_only_once_its_solid_ends():
    data = FILES["ascii stl"]
    end = data.index(b"endsolid") + len(b"endsolid")
    assert all(is_refused(data[:size]) for size in range(end))
    assert np.array_equal(surface(data[:end]), BOX)
