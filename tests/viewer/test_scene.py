"""What the viewer hands to viser, read back from the scene's nodes, against the oracle's solids."""

import socket

import numpy as np
import pytest
import viser
from geometry.couples import SHAPES, add, bases, lattice, stocked_world
from oracle.forms import unit
from oracle.meshes import STOCK
from oracle.solids import place
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect
from world.examples import box, sphere, world_of

import hitgrid
from hitgrid.viewer import batches
from hitgrid.viewer.stage import RADIUS, Stage
from hitgrid.viewer.viewer import Viewer
from viewer.reading import AS_IT_IS, catch_up, drawn, lines, nodes, status

DIRECTIONS = unit(np.random.default_rng(0).normal(size=(50, 3)))


def test_every_shape_is_drawn_where_it_is_under_any_matrix(window):
    world, places = stocked_world(), lattice(12 * len(SHAPES), 10)
    linears = bases(np.random.default_rng(1), len(places))
    shapes = np.repeat(list(SHAPES.values()), 12)
    for row, shape in enumerate(shapes):
        add(world, [row], shape, linears[[row]], places[row] + 1e9)
    assert Viewer(window, world, "w", home=Stage(np.full(3, 1e9), RADIUS)).refresh()
    corners = drawn(window)
    for shape, linear, centre in zip(shapes, linears, places, strict=True):
        own = corners[abs(corners - centre).max(axis=1) < 5] - centre
        exact = place(shape, linear, 0, STOCK).support(DIRECTIONS)
        assert (own @ DIRECTIONS.T).max(axis=0) == pytest.approx(exact, abs=0.03)


def test_it_follows_new_shapes_new_meshes_and_removals(window):
    world = stocked_world()
    world.update(spawn=[{"shape": SHAPES["sphere"], "ids": np.arange(250), "mask": 0}])
    viewer = Viewer(window, world, "w", home=AS_IT_IS)
    catch_up(viewer)
    assert drawn(window).max() == pytest.approx(0.75)
    world.update(patch=[{"id": 249, "shape": SHAPES["mesh"], "position": [0, 0, 0]}])
    world.put_mesh("dart", vertices=np.eye(3) * 4, triangles=[[0, 1, 2]])
    catch_up(viewer)
    assert drawn(window).max() == pytest.approx(4)
    world.put_mesh("dart", vertices=np.eye(3) * 9, triangles=[[0, 1, 2]])
    catch_up(viewer)
    assert drawn(window).max() == pytest.approx(9)
    world.update(remove=np.arange(250))
    catch_up(viewer)
    assert len(drawn(window)) == 0


def test_a_big_world_is_drawn_in_part_and_says_so(window, monkeypatch):
    world, places = hitgrid.World(), lattice(2000, 4)
    world.update(spawn=[{"shape": SHAPES["box"], "ids": np.arange(2000), "positions": places}])
    viewer = Viewer(window, world, "w", limit=900)
    viewer.refresh()
    assert "Showing the first 900 of 2,000 objects" in status(viewer)
    assert len(drawn(window)) == 900 * 36
    monkeypatch.setattr(batches, "MOST_TRIANGLES", 120)
    world.tick()
    viewer.refresh()
    assert "Showing the first 10 of 2,000 objects" in status(viewer)


def test_a_thousand_different_hulls_take_few_nodes(window):
    points = np.random.default_rng(0).normal(size=(1000, 5, 3))
    hulls = [{"type": "hull", "points": some} for some in points]
    world = world_of(*({"id": key, "shape": hull, "mask": 0} for key, hull in enumerate(hulls)))
    Viewer(window, world, "w", home=AS_IT_IS).refresh()
    assert len(nodes(window)) < 120
    assert drawn(window).max(axis=0) == pytest.approx(points.max(axis=(0, 1)))


def test_the_first_view_leaves_out_a_far_island_which_can_be_framed_by_id(window):
    world = world_of(sphere(1), sphere(2, (0, 0, 4)), sphere("far", (1e9, 0, 0), 1e-3))
    viewer = Viewer(window, world, "w", up="z")
    for subject, spans in (("", (1, 3, 1)), ("far", (1, 1, 1))):
        viewer._framing.wanted = subject
        viewer.refresh()
        near = (corners := drawn(window))[abs(corners).max(axis=1) < 100]
        assert near.max(axis=0) == pytest.approx(RADIUS * unit(np.array(spans)), rel=1e-3)


def test_volumes_domains_and_contacts(window):
    world = world_of(box(1, (5, 5, 5)), sphere(2, (5, 5, 7)), domain_size=10)
    viewer = Viewer(window, world, "w", home=AS_IT_IS)
    panel = viewer._controls
    panel._domains.value = panel._contacts.value = True
    for kind, low in (("upright boxes", 4), ("spheres", 5 - 3**0.5), ("oriented boxes", 4)):
        panel._volumes.value = kind
        viewer.refresh()
        assert lines(window, "volumes").min() == pytest.approx(low, abs=1e-4)
        assert lines(window, "volumes").max() == pytest.approx(8, abs=1e-4)
    assert all(n.opacity < 0.5 for n in nodes(window) if isinstance(n, viser.BatchedMeshHandle))
    assert set(lines(window, "domains").ravel()) == {0, 10}
    assert lines(window, "contacts")[-2:] == pytest.approx(np.array([[5, 5, 6], [5, 5, 6.2]]))


def test_it_waits_out_a_deleted_world_and_a_restart_behind_a_key(window, serve):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    client = hitgrid.Client(f"http://127.0.0.1:{port}", key="secret", retries=0)
    world = client.world("w")
    viewer = Viewer(window, world, "w", home=AS_IT_IS)
    awkward = ["7", 7, "a&b=c", *(chr(0x1F400 + n) * 256 for n in range(40))]
    for radius in (1, 2):
        with serve("--port", str(port), HITGRID_API_KEY="secret") as server:
            server.wait_for("Ready")
            world.update(upsert=[sphere(key, radius=radius) for key in awkward])
            assert viewer.refresh()
            assert drawn(window).max() == pytest.approx(radius)
            assert "43 objects" in status(viewer)
            if radius == 2:
                client.delete_world("w")
                assert not viewer.refresh()
                assert "no world" in status(viewer)
        assert not viewer.refresh()
        assert len(drawn(window)) == 0
        assert "Trying again" in status(viewer)
    client.close()


@pytest.mark.parametrize("origin", ["https://example.com", "http://127.0.0.1:1", "null"])
def test_only_its_own_page_is_sent_the_scene(window, origin):
    def first_message(origin):
        address, protocol = window.url.replace("http", "ws"), f"viser-v{viser.__version__}"
        with connect(address, origin=origin, subprotocols=[protocol], proxy=None) as connection:
            return connection.recv(30)

    assert first_message(window.url)
    with pytest.raises(ConnectionClosed, match="own page"):
        first_message(origin)


def test_a_world_that_is_not_there_is_one_line(serve, server):
    with serve("nowhere", "--url", server.url, command="view") as viewer:
        assert viewer.process.wait(60) == 1
    [line] = viewer.log.read_text().splitlines()
    assert "nowhere" in line
