"""`hitgrid collide`."""

import json
from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import Annotated, get_args

import typer
from rich.progress import Progress

import hitgrid
from hitgrid.cli.model_files import Radius, naming, read_model
from hitgrid.cli.reports import clash_report, pair_report
from hitgrid.cli.terminal import counted, progress_bars
from hitgrid.errors import InvalidInputError
from hitgrid.limits import MAX_LENGTH, MIN_LENGTH, Limits
from hitgrid.schema.shapes import Volume
from hitgrid.server.escaping import escaped
from hitgrid.server.settings import load_limits

PAIRS_FOUND = 3  # 1 is an error or a crash, and 2 a misspelt command line
_VolumeChoice = StrEnum("_VolumeChoice", get_args(Volume))  # type: ignore[misc]


def collide(
    files: Annotated[
        list[Path],
        typer.Argument(metavar="FILE", help="glTF, GLB, OBJ, STL or PLY.", readable=False),
    ],
    *,
    margin: Annotated[
        float,
        typer.Option(metavar="GAP", help="Also report parts this close, in the files' own units."),
    ] = 0,
    tolerance: Annotated[
        float | None,
        typer.Option(
            metavar="DEPTH",
            help="List only clashes: parts that reach deeper than this into others.",
        ),
    ] = None,
    weld: Annotated[
        bool | None,
        typer.Option(
            "--weld/--no-weld",
            help="Close hairline cracks, so that parts are solid. The default with --tolerance.",
            show_default=False,
        ),
    ] = None,
    radius: Radius = None,
    volume: Annotated[
        _VolumeChoice,
        typer.Option(
            metavar="KIND", help=f"What stands for each part: {', '.join(_VolumeChoice)}."
        ),
    ] = _VolumeChoice("exact"),  # noqa: B008 - a constant
    between_files: Annotated[
        bool, typer.Option("--between-files", help="Leave out pairs within one file.")
    ] = False,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print the pairs as JSON, not as a table.")
    ] = False,
    check: Annotated[
        bool, typer.Option("--check", help=f"Exit with {PAIRS_FOUND} if there is any pair.")
    ] = False,
) -> None:
    """List the parts of models that touch, overlap or lie inside each other. Needs no server.

    A part is a glTF node, an OBJ object or group, an STL solid, or a whole PLY file.

    A .gltf may keep its .bin files in or below its own folder.
    """
    _check_options(files, margin, tolerance, between_files=between_files)
    weld = tolerance is not None if weld is None else weld
    with progress_bars() as progress:
        world, names = _world_of(
            files, volume.value, progress, grouped=between_files, weld=weld, radius=radius
        )
        progress.add_task(f"Colliding {counted(len(names), 'part')}", total=None)
        if tolerance is None:
            report = pair_report(world, names, margin, with_gaps=margin > 0 and not as_json)
        else:
            report = clash_report(world, names, tolerance)
    if as_json:
        typer.echo(json.dumps(report.data))
    else:
        among = f"{report.total} among {counted(len(names), 'part')}"
        typer.echo("\n".join([*report.table(), "", among]) if report.rows else among)
    if check and report.rows:
        raise typer.Exit(PAIRS_FOUND)


def _check_options(
    files: Sequence[Path], margin: float, tolerance: float | None, *, between_files: bool
) -> None:
    if not 0 <= margin <= MAX_LENGTH:
        raise InvalidInputError.at("--margin", f"must be from 0 to {MAX_LENGTH:g}")
    if tolerance is not None and not MIN_LENGTH <= tolerance <= MAX_LENGTH:
        raise InvalidInputError.at("--tolerance", f"must be from {MIN_LENGTH:g} to {MAX_LENGTH:g}")
    if tolerance is not None and margin:
        raise InvalidInputError.at("--tolerance", "cannot be combined with --margin")
    if between_files and len(files) < 2:
        raise InvalidInputError.at("--between-files", "needs at least two files")
    seen = set()
    for path in files:
        with naming(path):
            status = path.stat()
        identity = (status.st_dev, status.st_ino) if status.st_ino else path
        if identity in seen:
            raise InvalidInputError.at(str(path), "is named twice, and would collide with itself")
        seen.add(identity)


def _world_of(
    files: Sequence[Path],
    volume: str,
    progress: Progress,
    *,
    grouped: bool,
    weld: bool,
    radius: float | None,
) -> tuple["hitgrid.World", dict[str, str]]:
    """A world of the files' parts, and the name to show for each id."""
    task = progress.add_task("Starting", total=len(files) if len(files) > 1 else None)
    world = hitgrid.World(limits=load_limits(Limits))
    names: dict[str, str] = {}
    for number, path in enumerate(files):
        progress.update(
            task, description=f"Reading {escaped(path.name)}", completed=number, refresh=True
        )
        # A path may be too long for a prefix. These sort as the files were given.
        prefix, label = (f"{number:06}:", f"{path}:") if len(files) > 1 else ("", "")
        with naming(path):
            ids = world.import_file(
                read_model(path), prefix=prefix, weld=weld, radius=radius
            ).ids.tolist()
        if grouped or volume != "exact":
            traits = {"volume": volume, "group": number if grouped else None}
            world.update(patch=[{"id": key} | traits for key in ids])
        names |= {key: label + key.removeprefix(prefix) for key in ids}
    progress.remove_task(task)
    return world, names
