"""What `hitgrid collide` has found, for people and for programs."""

import math
from typing import Any, NamedTuple, cast

from rich.cells import cell_len

import hitgrid
from hitgrid.cli.terminal import counted, shown
from hitgrid.schema.replies import Clashes

_WIDEST_COLUMN = 60


class Report(NamedTuple):
    """The same rows twice: as cells of text, and as data."""

    total: str
    header: list[str]
    rows: list[list[str]]
    data: dict[str, Any]  # for JSON

    def table(self) -> list[str]:
        """A line a row, however long: a name that is wrapped or cut cannot be searched for."""
        rows = [self.header, *(list(map(shown, row)) for row in self.rows)]
        widths = [
            min(max(map(cell_len, cells)), _WIDEST_COLUMN) for cells in zip(*rows, strict=True)
        ]
        return ["  ".join(map(_padded, row, widths)).rstrip() for row in rows]


def pair_report(
    world: "hitgrid.World", names: dict[str, str], margin: float, *, with_gaps: bool
) -> Report:
    """The parts that are within `margin` of each other, in the order of their ids."""
    found = world.collisions(margin=margin, contacts=with_gaps)
    pairs = [[names[first], names[second]] for first, second in found.pairs.tolist()]
    header, rows = ["part", "touches"], pairs
    if found.contacts:
        gaps = (f"{max(0.0, -depth):.6g}" for depth in found.contacts.depths.tolist())
        header = ["part", "is near", "gap"]
        rows = [[*pair, gap] for pair, gap in zip(pairs, gaps, strict=True)]
    return Report(counted(len(pairs), "pair"), header, rows, {"pairs": pairs})


def clash_report(world: "hitgrid.World", names: dict[str, str], tolerance: float) -> Report:
    """The deepest first, and last those of two open parts, which have no depth."""
    found = world.collisions(tolerance=tolerance)
    clashes = cast("Clashes", found.clashes)
    order = (-clashes.depths).argsort(kind="stable")
    pairs = [[names[first], names[second]] for first, second in found.pairs[order].tolist()]
    depths = [None if math.isnan(depth) else depth for depth in clashes.depths[order].tolist()]
    points = clashes.points[order].tolist()
    decimals = 1 - math.floor(math.log10(tolerance))  # enough to find the place, however far away
    rows = [
        [
            *pair,
            "-" if depth is None else f"{depth:.3g}",
            *(f"{value:z.{max(decimals, 0)}f}" for value in point),
        ]
        for pair, depth, point in zip(pairs, depths, points, strict=True)
    ]
    return Report(
        "1 clash" if len(pairs) == 1 else f"{len(pairs):,} clashes",
        ["part", "clashes with", "depth", "x", "y", "z"],
        rows,
        {"pairs": pairs, "clashes": {"depths": depths, "points": points}},
    )


def _padded(cell: str, width: int) -> str:
    return cell + " " * (width - cell_len(cell))
