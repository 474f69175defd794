"""Small mesh files, written here as exporters write them, and ways to measure what is read."""

import base64
import json
import struct
from pathlib import Path

import DracoPy
import numpy as np

from hitgrid.formats import flatten, read_scene
from hitgrid.limits import Limits

DATA = Path(__file__).with_name("data")

# A 1 x 2 x 3 box, wound outward: its area is 22 and its volume 6.
CORNERS = np.array([(x, y, z) for x in (0, 1) for y in (0, 2) for z in (0, 3)], float)
QUADS = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
TRIANGLES = np.array([half for a, b, c, d in QUADS for half in ((a, b, c), (a, c, d))])
BOX = CORNERS[TRIANGLES]
COMPONENTS = {"u1": 5121, "i2": 5122, "u2": 5123, "u4": 5125, "f4": 5126}


def scene_of(data, *, has_radius=False, **limits):
    return read_scene(data, Limits(**limits), has_radius=has_radius)


def surface(data):
    """The corners of every triangle of a file."""
    vertices, triangles = flatten(scene_of(data), Limits())
    return vertices[triangles]


def area(corners):
    sides = corners[:, 1:] - corners[:, :1]
    return np.linalg.norm(np.cross(sides[:, 0], sides[:, 1]), axis=1).sum() / 2


def volume(corners):
    return np.linalg.det(corners).sum() / 6


def spell(numbers):
    return " ".join(f"{number:g}" for number in numbers)


def obj(vertices=CORNERS, faces=QUADS, corner="{}"):
    lines = [f"v {spell(vertex)}" for vertex in vertices]
    lines += ["f " + " ".join(corner.format(index + 1) for index in face) for face in faces]
    return "\n".join([*lines, ""]).encode()


def ascii_stl(name="box", facets=BOX):
    loops = ("".join(f"  vertex {spell(point)}\n" for point in facet) for facet in facets)
    body = "".join(f"facet normal 0 0 0\n outer loop\n{each} endloop\nendfacet\n" for each in loops)
    return f"solid {name}\n{body}endsolid {name}\n".encode()


def binary_stl(header=b"", count=12):
    facets = b"".join(struct.pack("<12fH", 0, 0, 1, *facet.ravel(), 0) for facet in BOX)
    return header.ljust(80) + struct.pack("<I", count) + facets


def ply(encoding, faces=QUADS, table="face"):
    """Faces come first, among other properties and elements, and z comes before x."""
    header = (
        f"ply\nformat {encoding} 1.0\ncomment a box\nelement {table} {len(faces)}\n"
        "property uchar flags\nproperty list uchar int vertex_indices\n"
        "property list ushort float texcoord\nproperty short material\nelement vertex 8\n"
        "property double z\nproperty uchar red\nproperty float x\nproperty short y\n"
        "element edge 1\nproperty int a\nproperty int b\nend_header\n"
    )
    rows = [(f"BB{len(face)}iH2fh", (1, len(face), *face, 2, 0.5, 0.5, 7)) for face in faces]
    rows += [("dBfh", (z, 255, x, int(y))) for x, y, z in CORNERS] + [("ii", (0, 1))]
    return _ply(encoding, header, rows)


def scan(encoding, points=CORNERS):
    """A PLY of vertices alone, with a colour and a normal, and then a camera."""
    header = (
        f"ply\nformat {encoding} 1.0\nelement vertex {len(points)}\nproperty uchar red\n"
        "property float x\nproperty float y\nproperty double z\nproperty float nx\n"
        "element camera 1\nproperty float focal\nend_header\n"
    )
    return _ply(encoding, header, [*(("Bffdf", (9, *p, np.nan)) for p in points), ("f", (1,))])


def _ply(encoding, header, rows):
    if encoding == "ascii":
        return (header + "".join(f"{spell(values)} \n" for _, values in rows)).encode()
    order = ">" if "big" in encoding else "<"
    return header.encode() + b"".join(struct.pack(order + row, *values) for row, values in rows)


class Gltf(dict):
    """A document with one node, which shows the box."""

    def __init__(self, **fields):
        super().__init__(asset={"version": "2.0"}, accessors=[], bufferViews=[])
        self.binary = b""
        self.primitive = {
            "attributes": {"POSITION": self.accessor(CORNERS, "f4")},
            "indices": self.accessor(TRIANGLES.reshape(-1, 1), "u2"),
        }
        self.update({"meshes": [{"primitives": [self.primitive]}], "nodes": [{"mesh": 0}]} | fields)

    def view(self, data):
        span = {"buffer": 0, "byteOffset": len(self.binary), "byteLength": len(data)}
        self["bufferViews"].append(span)
        self.binary += data + bytes(-len(data) % 4)
        return len(self["bufferViews"]) - 1

    def accessor(self, rows, kind, **fields):
        rows = np.asarray(rows, kind)
        entry = {
            "bufferView": self.view(rows.tobytes()),
            "componentType": COMPONENTS[kind],
            "type": {1: "SCALAR", 3: "VEC3", 4: "VEC4", 16: "MAT4"}[rows.shape[1]],
            "count": len(rows),
        }
        self["accessors"].append(entry | fields)
        return len(self["accessors"]) - 1

    def instance(self, **attributes):
        accessors = {name: self.accessor(rows, "f4") for name, rows in attributes.items()}
        self["nodes"][0]["extensions"] = {"EXT_mesh_gpu_instancing": {"attributes": accessors}}
        return self

    def with_draco(self, stream=None):
        stream = stream or DracoPy.encode(CORNERS, TRIANGLES, quantization_bits=20)
        compressed = {"bufferView": self.view(stream), "attributes": {"POSITION": 0}}
        self.primitive["extensions"] = {"KHR_draco_mesh_compression": compressed}
        self["extensionsRequired"] = ["KHR_draco_mesh_compression"]
        for accessor in self["accessors"]:
            del accessor["bufferView"]
        return self

    def text(self, uri=None):
        uri = (
            uri or "data:application/octet-stream;base64," + base64.b64encode(self.binary).decode()
        )
        return json.dumps(
            self | {"buffers": [{"byteLength": len(self.binary), "uri": uri}]}
        ).encode()

    def glb(self):
        text = json.dumps(self | {"buffers": [{"byteLength": len(self.binary)}]}).encode()
        text += b" " * (-len(text) % 4)
        chunks = struct.pack("<I4s", len(text), b"JSON") + text
        chunks += struct.pack("<I4s", len(self.binary), b"BIN") + self.binary
        return struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks


def drawn(mode, corners=None):
    """A document that draws the box's corners, or those that are listed, in this mode."""
    document = Gltf()
    document.primitive.update(mode=mode, indices=None)
    if corners:
        document.primitive["indices"] = document.accessor(np.c_[corners], "u1")
    return document


def terrain():
    """Three turned copies of a rough sheet: the source of the compressed files in data/."""
    x, y = np.mgrid[:20, :20].reshape(2, -1)
    cells = np.flatnonzero((x < 19) & (y < 19))[:, None]
    turns = [(0, 0, 0, 1), (0.8, 0.2, 0.4, 0.4), (-0.1, 0.7, -0.5, 0.5)]
    document = Gltf()
    document["nodes"] = [
        {"mesh": 0, "translation": [40 * at, 0, 0], "rotation": turn}
        for at, turn in enumerate(turns)
    ]
    document["scenes"] = [{"nodes": [0, 1, 2]}]
    points = np.stack([x, y, np.sin(x * y)], axis=1)
    document.primitive["attributes"]["POSITION"] = document.accessor(points, "f4")
    corners = cells + np.array([0, 20, 21, 0, 21, 1])
    document.primitive["indices"] = document.accessor(corners.reshape(-1, 1), "u2")
    return document.glb()
