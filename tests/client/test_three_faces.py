"""One suite for `World`, `Client` and `AsyncClient`, which must not be told apart."""

import numpy as np
import pytest

import hitgrid
from hitgrid.schema.operations import OPERATIONS

from .samples import BALL, CLICK, balls, spelt

SAIL = b"o sail\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n"
AWKWARD = ["a b&c=d#e%20+", "x,y", "Tür/\u2028\n", "007", "7", "=7"]


@pytest.fixture(params=["World", "Client", "AsyncClient"])
def world(request, open_client, server, name):
    if request.param == "World":
        world = hitgrid.World(name)
    else:
        world = open_client(request.param, server.url).world(name)
    world.configure(persist=False)
    return world


@pytest.mark.parametrize("ids", [(1, 2, 2**53 - 1), (1, "b", "c")])
def test_every_declared_operation_answers_as_the_library_does(world, name, ids):
    twin = hitgrid.World(name)
    twin.configure(persist=False)
    hull = {"type": "hull", "points": np.eye(4, 3)}
    like_a_column = {"dtype": "<f8", "data": [1.5]}
    objects = [*balls(*ids), {"id": 0, "shape": hull, "volume": "obb", "data": like_a_column}]
    asked = [
        ("update", {"upsert": objects}),
        ("tick", {"contacts": True}),
        ("tick", {"report": "changes"}),
        ("collisions", {"contacts": True, "margin": 1e-7, "between": (1, 3), "static": True}),
        ("pick", CLICK | {"max_hits": 3}),
        ("pick", CLICK | {"mask": 0}),
        ("pick", CLICK | {"mask": 0, "radius": 8, "snap": ["vertex"]}),
        ("raycast", {"origins": [[0, 0, 5]] * 2, "directions": [[0, 0, 1], [0, 1, 0]]}),
        ("raycast", {"origins": [], "directions": [], "max_distance": 3}),
        ("overlap", {"shape": BALL, "position": [0, 1, 10], "contacts": True}),
        ("check", {"ids": [0], "positions": np.array([[[0, 0, 10]], [[99, 0, 0]]])}),
        ("check", {"ids": [0], "positions": [[99, 0, 0]], "distances": True, "max_distance": 1}),
        ("check", {"ids": [0], "positions": []}),
        ("poses", {"volumes": True}),
        ("objects", {"limit": 2, "after": None}),
        *((each.name, each.example) for each in OPERATIONS.values()),
    ]
    for method, fields in asked:
        ours, theirs = (getattr(face, method)(**fields) for face in (world, twin))
        assert spelt(ours) == spelt(theirs), method


def test_columns_are_arrays_both_ways(world):
    ids, places = np.arange(300, dtype="u2"), np.outer(np.arange(300), [3, 0, 0]).astype(">f4")
    world.update(spawn=[hitgrid.Spawn(shape=hitgrid.Sphere(radius=1), ids=ids, positions=places)])
    origins = np.asfortranarray([[30, 0, -5], [31.5, 0, -5]])
    hits = world.raycast(origins=origins, directions=[[0, 0, 2]] * 2)
    assert (hits.ids.tolist(), hits.distances.tolist()) == ([10, -1], [4, np.inf])
    assert np.isnan(hits.points[1]).all()
    hits.distances[1] = 0  # the caller's own, to write to


def test_a_field_that_is_left_out_stays_and_one_that_is_none_is_cleared(world):
    world.update(upsert=[{"id": 1, "shape": BALL, "group": 5, "layer": 6, "data": "x"}])
    world.update(patch=[hitgrid.Patch(id=1, group=None)])
    [stored] = world.objects().objects
    assert (stored.group, stored.layer, stored.data) == (None, 6, "x")
    world.configure(domain_size=3, margin=2)
    settings = world.configure(domain_size=None)
    assert (settings.domain_size, settings.margin) == (None, 2)


def test_ids_name_the_same_objects_whatever_a_url_makes_of_them(world):
    world.update(upsert=balls(7, *AWKWARD))
    for key in (7, *AWKWARD):
        assert [each.id for each in world.objects(id=[key]).objects] == [key]
    assert world.objects(id=[]).objects == []
    assert world.collisions(id=[]).pairs.shape == (0, 2)
    assert [each.id for each in world.objects(id=np.arange(50_000)).objects] == [7]


def test_paging_visits_each_object_once(world):
    world.update(upsert=balls(7, 8, *AWKWARD))
    pages = [world.objects(limit=1)]
    while pages[-1].next is not None:
        pages.append(world.objects(limit=1, after=pages[-1].next))
    assert [page.objects[0].id for page in pages] == [7, 8, *sorted(AWKWARD)]


def test_files_arrive_with_their_options(world):
    assert world.put_mesh("sail", file=SAIL).area == 0.5
    matrix = (1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0.1, 1e-7, -1e11, 1)
    imported = world.import_file(SAIL, prefix="1 &é/", static=True, layer=2**32 - 1, matrix=matrix)
    [part] = world.objects(id=imported.ids).objects
    assert (part.id, part.static, part.layer, part.matrix) == ("1 &é/sail", True, 2**32 - 1, matrix)


def test_a_file_may_be_a_path(world, tmp_path):
    path = tmp_path / "sail.obj"
    path.write_bytes(SAIL)
    assert world.put_mesh("sail", file=path).area == 0.5
    assert world.import_file(path).ids.tolist() == ["sail"]
    for unread in (tmp_path / "none.obj", tmp_path, str(path)):
        with pytest.raises(hitgrid.InvalidInputError, match=r"^file: "):
            world.import_file(unread)


def test_square_matrices_are_indexed_by_row_and_then_column(world):
    matrix = np.array([[0, -3, 0, 5], [2, 0, 0, 6], [0, 0, 4, 7], [0, 0, 0, 1]])
    flat = [0, 2, 0, 0, -3, 0, 0, 0, 0, 0, 4, 0, 5, 6, 7, 1]
    world.update(upsert=[{"id": 0, "shape": BALL, "matrix": matrix}, *balls(1, 2, 3)])
    world.update(move={"ids": [1, 2], "matrices": np.stack([matrix, np.eye(4)])})
    world.update(move={"ids": [3], "matrices": [matrix]})
    world.import_file(SAIL, matrix=matrix)
    assert world.poses().matrices.tolist() == [flat, flat, np.eye(4).ravel().tolist(), flat, flat]
    with pytest.raises(hitgrid.InvalidInputError, match="row 0: looks transposed"):
        world.update(move={"ids": [1], "matrices": matrix.T[None]})
    with pytest.raises(hitgrid.InvalidInputError, match="row 0 must be a list of 16"):
        world.update(move={"ids": [1], "matrices": [matrix.tolist()]})  # as JSON could send it


@pytest.mark.parametrize("shear", [0, 0.5])
def test_an_imported_object_lists_its_pose_and_can_be_sent_back(world, shear):
    world.import_file(SAIL, matrix=(0, 2, 0, 0, -3, shear, 0, 0, 0, 0, 4, 0, 5, 6, 7, 1))
    [part], before = world.objects().objects, world.poses().matrices
    assert part.position == (5, 6, 7)
    assert part.scale == pytest.approx((2, np.hypot(3, shear), 4))
    assert part.rotation == pytest.approx((0, 0, 0.5**0.5, 0.5**0.5), abs=shear / 10 + 1e-15)
    for row in (part, part.model_dump(exclude_unset=True)):
        world.update(upsert=[row])
        assert world.objects().objects == [part]
        assert np.array_equal(world.poses().matrices, before)


@pytest.mark.parametrize(
    ("kind", "method", "fields"),
    [
        (hitgrid.InvalidInputError, "update", {"upsert": [{"id": 1, "shap": BALL}]}),
        (hitgrid.InvalidInputError, "update", {"patch": [{"id": "nobody"}]}),
        (hitgrid.InvalidInputError, "import_file", {"file": b""}),
        (hitgrid.InvalidInputError, "put_mesh", {"name": "a", "file": b'{"vertices": []}'}),
        (hitgrid.InvalidInputError, "get_mesh", {"name": "../objects"}),
        (hitgrid.InvalidInputError, "tick", {"dtt": 1}),
        (hitgrid.InvalidInputError, "nearest", {}),
        (hitgrid.LimitError, "configure", {"history": 10**6}),
        (hitgrid.NotFoundError, "get_mesh", {"name": "none"}),
        (hitgrid.ConflictError, "tick", {"if_version": 99}),
    ],
)
def test_errors_are_the_librarys(world, name, kind, method, fields):
    twin, raised = hitgrid.World(name), []
    twin.configure()
    for face in (world, twin):
        with pytest.raises(kind) as caught:
            getattr(face, method)(**fields)
        raised.append((caught.type, caught.value.detail, caught.value.errors))
    assert raised[0] == raised[1]
    assert (raised[0][0], world.info().version) == (kind, 1)


@pytest.mark.parametrize("fields", [{"request_id": "mine"}, {"update": {"request_id": "mine"}}])
def test_the_callers_request_id_holds_and_no_other_call_shares_one(world, fields):
    assert [world.tick(**fields).tick for _ in range(2)] == [1, 1]
    same = hitgrid.Update()
    assert [world.tick(update=same).tick for _ in range(2)] == [2, 3]
