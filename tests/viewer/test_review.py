"""The section, the clashes, clouds and lines, and what the panel says, without a browser."""

import numpy as np
import pytest
import viser
from world.examples import box, sphere, world_of

import hitgrid
from hitgrid.viewer import clashes, looks
from hitgrid.viewer import viewer as viewer_module
from hitgrid.viewer.viewer import Viewer
from viewer.reading import AS_IT_IS, catch_up, drawn, nodes, status, text

CLICK = {
    "camera": {"position": [0, 0, 10], "target": [0, 0, 0], "fov_y": 60},
    "viewport": {"width": 800, "height": 600},
    "mouse": {"x": 400, "y": 300},
}


class Flaky:
    """A world whose server can be down for some calls."""

    def __init__(self, world):
        self.world, self.down = world, set()

    def __getattr__(self, name):
        if name in self.down:
            raise hitgrid.UnavailableError("Connection refused")
        return getattr(self.world, name)


def listed(viewer):
    viewer.refresh()
    if viewer._clashes._search:
        viewer._clashes._search.join()
    viewer.refresh()
    return text(viewer._clashes._note)


def of_kind(window, kind):
    return [n for n in nodes(window) if isinstance(n, kind) and n.name.startswith("/objects")]


@pytest.mark.parametrize("up", ["y", "z"])
@pytest.mark.parametrize("axis", range(3))
def test_the_picture_is_cut_by_the_plane_that_picks_get(window, up, axis):
    far = np.array([3e9, -1e9, 2e9])
    world = world_of(*(box(n, tuple(far + 3 * n)) for n in range(3)))
    viewer = Viewer(window, world, "w", up=up)
    viewer._section._axis.value = "xyz"[axis]
    spans = set()
    for flip in (False, True):
        viewer._section._flip.value = flip
        viewer.refresh()
        stage, plane = viewer._tools.stage, viewer._tools.plane
        [batch] = [n for n in of_kind(window, viser.BatchedMeshHandle) if len(n.faces) > 12][:1]
        used = batch.vertices[batch.faces].reshape(-1, 3) @ np.linalg.inv(stage.basis).T
        above = (used + stage.centre) @ plane[:3] + plane[3]
        assert (above.min(), above.max()) == pytest.approx((0, 1), abs=1e-5)
        spans.add(plane[axis])
    assert spans == {-1, 1}


def test_clashes_are_listed_deepest_first_and_followed(window, monkeypatch):
    monkeypatch.setattr(clashes, "_REST_SECONDS", 0)
    pegs = [box(f"peg {n}", (1.9 - n / 10, 9 * n, 0), static=True) for n in range(7)]
    world = world_of(*pegs, *(box(n, (0, 9 * n, 0), static=True) for n in range(7)))
    viewer = Viewer(window, world, "w", review=True, tolerance=0.15)
    panel = viewer._clashes
    assert listed(viewer) == "6 clashes deeper than 0.15"
    assert [row.label.split()[2] for row in panel._rows] == list("65432")
    panel._step("Previous")
    viewer.refresh()
    assert panel.chosen.pair == (1, "peg 1")
    assert [row.visible for row in panel._rows] == [True] + 4 * [False]
    assert viewer._tools.stage.centre == pytest.approx([0.9, 9, 0], abs=1e-4)
    opacities = {
        n.opacity: len(n.batched_positions) for n in of_kind(window, viser.BatchedMeshHandle)
    }
    assert [opacities[key] for key in sorted(opacities)] == [12, 1, 1]

    world.update(remove=[6])
    panel._rested = 0
    assert listed(viewer) == "5 clashes deeper than 0.15"
    assert panel.chosen.pair == (1, "peg 1")
    monkeypatch.setattr(clashes, "MOST_LISTED", 2)
    panel._tolerance.value = "1e-2"
    assert listed(viewer) == "The deepest 2 of 6 clashes deeper than 0.01"
    assert panel.chosen is None
    for wrong in ("", "nan", "-1", "5 mm"):
        panel._tolerance.value = wrong
        assert "must be a number" in listed(viewer)


def test_clouds_and_lines_are_drawn_cut_and_thinned(window, monkeypatch):
    monkeypatch.setitem(looks.MOST_STROKES, 1, 600)
    world, points = hitgrid.World(), np.linspace((-4, 0, 0), (4, 1, 0), 1000)
    world.put_mesh("scan", vertices=points, radius=0)
    world.put_mesh("wire", vertices=[[-4, 2, 0], [4, 2, 0]], segments=[[0, 1]], radius=0.25)
    world.update(
        upsert=[{"id": key, "shape": {"type": "mesh", "mesh": key}} for key in ("scan", "wire")]
    )
    viewer = Viewer(window, world, "w", home=AS_IT_IS, review=True)
    viewer.refresh()
    assert "Showing 600 of 1,000 points" in status(viewer)
    [cloud], [wire] = (
        of_kind(window, k) for k in (viser.PointCloudHandle, viser.LineSegmentsHandle)
    )
    assert len(np.unique(cloud.points, axis=0)) == 600
    assert (cloud.points[:, 0] > 0).mean() == pytest.approx(0.5, abs=0.05)
    assert (wire.thickness, wire.points[0, :, 0].tolist()) == (0.5, [-4, 4])
    viewer._section._axis.value = "x"
    viewer.refresh()
    assert -0.1 < cloud.points[:, 0].max() <= 0
    assert wire.points[0, :, 0].tolist() == [-4, 0]


def test_the_pause_after_a_stall_is_short(window, monkeypatch):
    moments, pauses = iter((0, 60)), []

    def sleep(seconds):
        pauses.append(seconds)
        raise KeyboardInterrupt

    monkeypatch.setattr(viewer_module, "monotonic", lambda: next(moments))
    monkeypatch.setattr(viewer_module, "sleep", sleep)
    with pytest.raises(KeyboardInterrupt):
        Viewer(window, hitgrid.World(), "w").run()
    assert pauses == [0.5]


def test_errors_go_when_they_stop_being_true(window):
    world = Flaky(world_of(box(1)))
    viewer = Viewer(window, world, "w", review=True)
    world.down = {"pick", "collisions"}
    assert "refused" in listed(viewer)
    viewer._pointer.click(CLICK)
    assert "refused" in text(viewer._pointer._readout)
    world.down, viewer._clashes._rested = set(), 0
    assert listed(viewer) == "0 clashes deeper than 0.001"
    assert text(viewer._pointer._readout) == "Click on something."

    viewer._framing.wanted = "late"
    viewer.refresh()
    assert "Nothing to frame" in text(viewer._framing._note)
    world.update(upsert=[box("late")])
    viewer.refresh()
    assert text(viewer._framing._note) == ""


@pytest.mark.parametrize(
    ("typed", "x"), [("7", 0), ('"7"', 10), ('"a\\"b"', 20), ('a"b', 20), (' "7" ', 10), ("8", 30)]
)
def test_frame_takes_an_id_as_the_panel_shows_it_or_bare(window, typed, x):
    world = world_of(*(sphere(key, (10 * n, 0, 0)) for n, key in enumerate((7, "7", 'a"b', "8"))))
    viewer = Viewer(window, world, "w")
    viewer._framing.wanted = typed
    viewer.refresh()
    assert viewer._tools.stage.centre.tolist() == [x, 0, 0]


def test_a_model_under_the_same_ids_is_framed_but_one_that_moves_is_not(window):
    world = world_of(sphere("part"))
    viewer = Viewer(window, world, "w")
    viewer.refresh()
    viewer._pointer.click(CLICK)
    world.update(patch=[{"id": "part", "position": [50, 0, 0]}])
    catch_up(viewer)
    assert drawn(window).max() > 50
    assert '"part"' in text(viewer._pointer._readout)
    world.update(upsert=[box("part", (900, 0, 0))])
    catch_up(viewer)
    assert abs(drawn(window)).max() < 5
    assert text(viewer._pointer._readout) == "Click on something."
