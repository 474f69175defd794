"""`hitgrid view`."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Annotated, Literal

import typer

import hitgrid
from hitgrid.cli.model_files import Radius, naming, read_model
from hitgrid.cli.terminal import progress_bars, shown
from hitgrid.client import Client
from hitgrid.client.endpoint import DEFAULT_URL
from hitgrid.errors import AccessError, HitgridError, InvalidInputError
from hitgrid.limits import MAX_LENGTH, MIN_LENGTH, Limits
from hitgrid.schema.fields import NAME_PATTERN
from hitgrid.schema.methods import Methods
from hitgrid.server.escaping import escaped
from hitgrid.server.settings import load_limits
from hitgrid.viewer import DRAWN_OBJECTS, PAGE_PORT

PagePort = Annotated[int, typer.Option(min=0, max=65535, help="The page's port, or the next free.")]
_GLTF = (".gltf", ".glb")
_MODELS = (*_GLTF, ".obj", ".stl", ".ply")
_PREFIX_CHARACTERS = 60
_ASKING_SECONDS = 3


def view(
    names: Annotated[
        list[str],
        typer.Argument(
            metavar="WORLD | FILE...",
            help="A world of a running server; or glTF, GLB, OBJ, STL or PLY files.",
        ),
    ],
    *,
    url: Annotated[str, typer.Option(help="The server.")] = DEFAULT_URL,
    key: Annotated[
        str | None, typer.Option(envvar="HITGRID_API_KEY", help="The server's full key.")
    ] = None,
    port: PagePort = PAGE_PORT,
    limit: Annotated[int, typer.Option(min=1, help="The most objects to draw.")] = DRAWN_OBJECTS,
    up: Annotated[
        Literal["y", "z"] | None,
        typer.Option(help="The upward axis. A world's is y; that of files is guessed."),
    ] = None,
    tolerance: Annotated[
        float | None,
        typer.Option(
            metavar="DEPTH", help="List the parts that reach deeper than this into others."
        ),
    ] = None,
    weld: Annotated[
        bool | None,
        typer.Option(
            "--weld/--no-weld",
            help="Close the files' hairline cracks, so that parts are solid. On by default.",
            show_default=False,
        ),
    ] = None,
    radius: Radius = None,
) -> None:
    """Look at a world or at model files in the browser: cut, measure, and step through clashes.

    Files need no server. Nothing in a world is changed.
    """
    for option, value, least in (("--tolerance", tolerance, MIN_LENGTH), ("--radius", radius, 0)):
        if value is not None and not least <= value <= MAX_LENGTH:
            raise InvalidInputError.at(option, f"must be from {least:g} to {MAX_LENGTH:g}")
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        world: Methods
        is_world = weld is None and radius is None and _is_world(names, url, key)
        if is_world:
            world = stack.enter_context(Client(url, key=key, retries=1)).world(title := names[0])
            _check_answers(world, title)
        else:
            files = list(map(Path, names))
            world = _world_of(files, weld=weld is not False, radius=radius)
            title, up = ", ".join(escaped(path.name) for path in files), up or _upward(world, files)

        from hitgrid.viewer.studio import watch  # noqa: PLC0415 - other commands need no viser

        watch(
            world,
            title,
            port,
            lambda page: typer.echo(f"Viewer: {page}"),
            limit=limit,
            up=up or "y",
            review=not is_world or tolerance is not None,
            tolerance=tolerance,
        )


def _is_world(names: Sequence[str], url: str, key: str | None) -> bool:
    """`house.obj` can name a world too. If the server has one of that name, it is meant."""
    name = names[0]
    if len(names) > 1 or not re.fullmatch(NAME_PATTERN, name):
        return False
    if not name.lower().endswith(_MODELS):
        return True
    is_file = Path(name).exists()
    try:
        with Client(url, key=key, retries=0, timeout=_ASKING_SECONDS if is_file else 30) as client:
            _check_answers(client.world(name), name)
    except HitgridError as error:
        if is_file:
            return False
        raise InvalidInputError.at(name, f"no such file; and as a world: {error.detail}") from None
    if is_file:
        typer.echo(shown(f"Showing the server's world {name}. For the file, write ./{name}"))
    return True


def _check_answers(world: Methods, name: str) -> None:
    """A wrong address, key or name is an error now; later, it is waited out."""
    try:
        world.info()
    except AccessError as error:
        raise AccessError(f"{error.detail}; set HITGRID_API_KEY or --key") from None
    except HitgridError as error:
        if Path(name).is_file():
            raise HitgridError(f"{error.detail}; for the file, write ./{name}") from None
        raise


def _world_of(files: Sequence[Path], *, weld: bool, radius: float | None) -> "hitgrid.World":
    """With several files, each id starts with its file's name. One named twice is read once."""
    for path in files:
        with naming(path):
            path.stat()  # a mistyped name is told before any is read
    distinct = {path.resolve(): path for path in files}.values()
    world = hitgrid.World(limits=load_limits(Limits))
    seen: Counter[str] = Counter()
    with progress_bars() as progress:
        task = progress.add_task("Starting", total=None)
        for path in distinct:
            progress.update(task, description=f"Reading {escaped(path.name)}", refresh=True)
            seen[name := escaped(path.name)[-_PREFIX_CHARACTERS:]] += 1
            prefix = f"{name}:" if seen[name] == 1 else f"{name}#{seen[name]}:"
            with naming(path):
                world.import_file(
                    read_model(path), prefix=prefix * (len(distinct) > 1), weld=weld, radius=radius
                )
    return world


def _upward(world: Methods, files: Sequence[Path]) -> Literal["y", "z"]:
    """Only glTF says. Other models tend to stand on zero, and to be wider than they are tall."""
    volumes = world.poses(volumes=True).volumes
    if any(path.suffix.lower() in _GLTF for path in files) or not (volumes and len(volumes.radii)):
        return "y"
    low = (volumes.centres - volumes.half_extents).min(axis=0).tolist()
    high = (volumes.centres + volumes.half_extents).max(axis=0).tolist()

    def unlikeliness(axis: int) -> tuple[float, float]:
        size = high[axis] - low[axis]
        return round(abs(low[axis]) / (size or 1), 1), size

    return "z" if unlikeliness(2) < unlikeliness(1) else "y"
