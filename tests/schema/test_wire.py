"""Where a request's fields come from, and that a request survives being sent."""

import numpy as np
import pytest

from hitgrid.errors import InvalidInputError
from hitgrid.schema import meshes, replies
from hitgrid.schema.objects import Update
from hitgrid.schema.operations import UPDATE, Effect, Operation
from hitgrid.schema.shapes import Sphere
from hitgrid.schema.wire import Format, Payload, encode, read_request

EITHER = Operation("a", "PUT", "/{name}", Effect.CREATE, meshes.PutMesh, replies.MeshInfo, "")
FILE_ONLY = Operation("b", "POST", "/b", Effect.CREATE, meshes.Import, replies.Imported, "")


@pytest.mark.parametrize("body", [b"v 0 0 0\n", b'{"asset": {}}', b"{\x00\xff\x80"])
def test_a_body_without_the_requests_fields_is_its_file(body):
    request = read_request(EITHER, Payload(body, path={"name": "rock"}))
    assert (request.name, request.file) == ("rock", body)


def test_a_body_with_its_fields_is_not_a_file():
    body = b'{"vertices": [[1, 2, 3]], "triangles": []}'
    request = read_request(EITHER, Payload(body, path={"name": "rock"}))
    assert (request.vertices.tolist(), request.file) == ([[1, 2, 3]], None)


def test_the_query_holds_the_fields_beside_a_file():
    matrix = (2, 0, 0, 0, 0, 2, 0, 0, 0, 0, 2, 0, 0.5, -1e3, 0, 1)
    query = f"prefix=007&static=true&layer=4&matrix={','.join(map(str, matrix))}".encode()
    request = read_request(FILE_ONLY, Payload(b"{}", query))
    assert request == meshes.Import(file=b"{}", prefix="007", static=True, layer=4, matrix=matrix)
    with pytest.raises(InvalidInputError, match="file: may be given only once"):
        read_request(FILE_ONLY, Payload(b"{}", b"file=x"))


@pytest.mark.parametrize("body_format", Format)
def test_a_request_is_sent_with_the_fields_that_were_set(body_format):
    positions = np.arange(6.0).reshape(2, 3)
    sent = Update(spawn=[{"shape": Sphere(radius=2), "ids": [4, "x"], "positions": positions}])
    [spawn] = read_request(
        UPDATE, Payload(encode(sent, body_format), body_format=body_format)
    ).spawn
    assert spawn.model_fields_set == {"shape", "ids", "positions"}
    assert (spawn.shape, spawn.ids) == (Sphere(radius=2), [4, "x"])
    assert np.array_equal(spawn.positions, positions)
