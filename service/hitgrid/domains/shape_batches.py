"""Overlaps and sweeps of one shape in many poses.

A kernel stops at the first row that it has no room for, and returns how many it has answered.
"""

import math
from typing import NamedTuple

from hitgrid.arrays import Doubles, Integers, Quaternions, Slots, Vectors
from hitgrid.domains.filters import is_in_group
from hitgrid.domains.gathering import FEW, gather, sort_distinct
from hitgrid.domains.joins import FULL
from hitgrid.domains.outlooks import (
    UNSEEN,
    Outlook,
    Questions,
    outlook_of,
    put_all_on_stage,
    row_in,
    sight_of,
    workspace_at,
)
from hitgrid.domains.scene import is_plain, locate, scene_at
from hitgrid.geometry.bodies import Bodies
from hitgrid.geometry.queries.intersection import keep_touched
from hitgrid.geometry.queries.probe import place
from hitgrid.geometry.queries.shape_cast import Stop, first_stop
from hitgrid.geometry.rotations import load_quaternion
from hitgrid.geometry.vectors import ZERO, Vec, load, splat, store
from hitgrid.jit import inline, kernel, metered, spend


class Probes(NamedTuple):
    """A shape, as in a table's columns, and its poses."""

    shape: int
    size: Vec
    model: int
    solid: bool
    positions: Vectors
    rotations: Quaternions  # one or each
    scales: Vectors  # likewise


class Stops(NamedTuple):
    slots: Slots
    times: Doubles
    points: Vectors
    normals: Vectors
    depths: Doubles
    triangles: Integers


@inline
def _place_row(probe: Bodies, probes: Probes, row: int) -> float:
    shape = probes.shape, probes.size, probes.model, probes.solid
    rotation = load_quaternion(probes.rotations, row_in(probes.rotations, row))
    scale = load(probes.scales, row_in(probes.scales, row))
    return place(probe, (shape, load(probes.positions, row), rotation, scale, False))


@kernel
def farthest_reach(probe: Bodies, probes: Probes) -> tuple[float, int]:
    """How far the shape reaches at most, and in which row."""
    most, work = (0.0, 0), 0
    for row in range(min(max(len(probes.rotations), len(probes.scales)), len(probes.positions))):
        reach, work = _place_row(probe, probes, row), metered(work, 100)
        most = (reach, row) if reach > most[0] else most
    return most


@inline
def _near(outlook: Outlook, probe: Bodies, margin: float, travel: Vec, out_slots: Slots) -> int:
    """As `gather`, but any number are distinct and in order."""
    spend(500)
    count = gather(outlook.scene, outlook.query_filter, probe, margin, travel, out_slots)
    return sort_distinct(out_slots[:count], outlook.scene.keys) if count > FEW else count


@kernel
def overlap_rows(
    questions: Questions,
    probe: Bodies,
    probes: Probes,
    margin: float,
    rows: Integers,
    out_rows: Integers,
    out_slots: Slots,
) -> tuple[int, int]:
    """Also returns how many finds it has listed."""
    slots, count, work = workspace_at(questions.workspace).slots, 0, 0
    for done, row in enumerate(rows):
        outlook = outlook_of(questions, row)
        _place_row(probe, probes, row)
        near = _near(outlook, probe, margin, ZERO, slots)
        if near == FULL or count + near > len(out_slots):
            return done, count
        for at in range(near):
            out_rows[count], out_slots[count], work = row, slots[at], metered(work, 100)
            bodies, slots[at] = sight_of(outlook, slots[at])
            if slots[at] != UNSEEN:
                count += keep_touched(probe, bodies, slots[at : at + 1], margin)
    return len(rows), count


@kernel
def sweep_rows(
    questions: Questions,
    probe: Bodies,
    probes: Probes,
    travels: Vectors,
    rows: Integers,
    out_stops: Stops,
) -> int:
    scene, workspace = scene_at(questions.scene), workspace_at(questions.workspace)
    for done, row in enumerate(rows):
        outlook, travel = outlook_of(questions, row), load(travels, row)
        _place_row(probe, probes, row)
        near = _near(outlook, probe, 0.0, travel, workspace.slots)
        if near == FULL:
            return done
        slots = workspace.slots[: _keep_outside_group(outlook, workspace.slots[:near])]
        if is_plain(scene):
            stop = first_stop(probe, scene.bodies, slots, travel)
            out_stops.slots[row] = stop.slot
        else:
            put_all_on_stage(scene, slots, outlook.fraction, outlook.stage)
            stop = first_stop(probe, outlook.stage, workspace.stage_rows[: len(slots)], travel)
            out_stops.slots[row] = stop.slot if stop.slot < 0 else slots[stop.slot]
        _put_stop(out_stops, row, stop)
    return len(rows)


@inline
def _keep_outside_group(outlook: Outlook, slots: Slots) -> int:
    count = 0
    for slot in slots:
        bodies, row = locate(outlook.scene, slot)
        slots[count] = slot
        count += not is_in_group(bodies, row, outlook.group)
    return count


@inline
def _put_stop(stops: Stops, row: int, stop: Stop) -> None:
    time, (point, normal, depth) = stop.time, stop.contact
    if stop.slot < 0:
        time, point, normal, depth = math.nan, splat(math.nan), splat(math.nan), math.nan
    stops.times[row], stops.depths[row], stops.triangles[row] = time, depth, stop.triangle
    store(stops.points, row, point)
    store(stops.normals, row, normal)
