"""What `hitgrid view` makes of its arguments. No window is opened."""

import pytest
import trimesh
from typer.testing import CliRunner

import hitgrid
from hitgrid.cli import app
from hitgrid.viewer import studio

HOUSE = trimesh.creation.box(bounds=[[0, -20, 0], [9, 4, 6]])


@pytest.fixture
def view(tmp_path, monkeypatch):
    """Gives the world that would be shown, and how. Its server has the `view.worlds`."""
    monkeypatch.chdir(tmp_path)
    watched = []
    monkeypatch.setattr(studio, "watch", lambda world, *_, **how: watched.append((world, how)))

    def info(world):
        if view.worlds is None:
            raise hitgrid.UnavailableError("cannot connect")
        if world._path.rpartition("/")[2] not in view.worlds:
            raise hitgrid.NotFoundError("there is no world of that name")

    monkeypatch.setattr(hitgrid.RemoteWorld, "info", info)

    def view(*arguments):
        view.output = CliRunner().invoke(app, ["view", *arguments], catch_exceptions=False).output
        return watched.pop()

    view.worlds = None
    HOUSE.export("house.obj")
    return view


def test_a_world_is_meant_even_if_a_file_has_its_name(view, tmp_path):
    (tmp_path / "sea").write_text(HOUSE.export(file_type="obj"))
    view.worlds = {"sea", "house.obj"}
    for name in view.worlds:
        world, how = view(name)
        assert isinstance(world, hitgrid.RemoteWorld)
        assert (how["up"], how["review"]) == ("y", False)
        assert isinstance(view(f"./{name}")[0], hitgrid.World)
    view.worlds = set()
    assert isinstance(view("house.obj")[0], hitgrid.World)
    with pytest.raises(hitgrid.HitgridError, match=r"no world.*write \./sea"):
        view("sea")


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["huose.obj"], "huose.obj: no such file"),
        (["plans/house.obj"], "house.obj: No such file"),
        (["house.obj", "pipes"], "pipes: No such file"),
        (["house.obj", "--tolerance", "0"], "--tolerance: must be from"),
        (["house.obj", "--radius", "nan"], "--radius: must be from"),
    ],
)
def test_mistakes_are_named(view, arguments, complaint):
    with pytest.raises(hitgrid.InvalidInputError, match=complaint):
        view(*arguments)


def test_files_of_one_name_keep_their_parts_apart(view, tmp_path):
    (tmp_path / "old").mkdir()
    HOUSE.export("old/house.obj")
    world, how = view("house.obj", "old/house.obj", "./house.obj")
    assert sorted(key.split(":")[0] for key in world.poses().ids) == ["house.obj", "house.obj#2"]
    assert how["review"]


def test_the_upward_axis_is_guessed(view):
    HOUSE.export("house.glb")
    trimesh.creation.box(bounds=[[-1, 0, -0.2], [1, 2, 0.2]]).export("figure.obj")
    ups = [view(name)[1]["up"] for name in ("house.obj", "house.glb", "figure.obj")]
    assert ups == ["z", "y", "y"]
    assert view("house.obj", "--up", "y")[1]["up"] == "y"


def test_cracks_are_welded_and_points_are_read(view):
    cracked = HOUSE.copy()
    cracked.unmerge_vertices()
    cracked.vertices[0] += 1e-6
    cracked.export("cracked.obj")
    flags = ([], ["--no-weld"])
    assert [view("cracked.obj", *f)[0].meshes().meshes[0].closed for f in flags] == [True, False]
    trimesh.PointCloud(HOUSE.vertices).export("scan.ply")
    assert view("scan.ply", "--radius", "0.5")[0].meshes().meshes[0].radius == 0.5
    with pytest.raises(hitgrid.InvalidInputError, match=r"scan\.ply: .*radius"):
        view("scan.ply")
