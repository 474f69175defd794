"""An entry: one box in one domain, as a single integer.

It holds the box's row, and the part of the box that is in the domain, to a thirtieth of its
side. So neighbours are compared by one subtraction, without a visit to memory for their boxes.

Six fields of five bits, each under a spare bit, hold the low corner and the complement of the high
one. A field is zero where the box goes on into the next domain.
"""

import math

from hitgrid.jit import Lanes, inline

STEPS = 30
ROW_SHIFT = 36
_FIELD = 6
_HALF = 3 * _FIELD
_ONES = 1 | 1 << _FIELD | 1 << 2 * _FIELD
_LOW_FIELDS, _LOW_SPARES = 31 * _ONES, 32 * _ONES
_FIELDS = _LOW_FIELDS | _LOW_FIELDS << _HALF
_SPARES = _LOW_SPARES | _LOW_SPARES << _HALF
STARTS_HERE = _LOW_FIELDS
"""To `first_meet_here`, a box that first meets every other in this domain."""


@inline
def locate(coordinate: float, scale: float) -> tuple[int, int]:
    """The domain that a coordinate is in, and its step there, from 1. `scale` is 1 / the side."""
    whole = math.floor(coordinate * scale)
    return whole, min(int((coordinate * scale - whole) * STEPS), STEPS - 1) + 1


@inline
def fields(axis: int, low: int, high: int) -> int:
    """One axis of an entry. Step 0 is before the domain, and step 31 after it."""
    return (low | (31 - high) << _HALF) << axis * _FIELD


@inline
def probe_for(entry: int) -> int:
    """What `meets` compares other entries with."""
    return ((entry >> _HALF & _LOW_FIELDS | (entry & _LOW_FIELDS) << _HALF) ^ _FIELDS) | _SPARES


@inline
def meets(probe: int, entry: Lanes) -> Lanes:
    """Whether two boxes overlap in this domain: no field has to borrow from its spare bit."""
    return (probe - (entry & _FIELDS)) & _SPARES == _SPARES


@inline
def first_meet_here(a: int, b: Lanes) -> Lanes:
    """Whether, on every axis, one of two boxes starts in this domain. That holds in only one."""
    return (((a | b) & _LOW_FIELDS) + _LOW_FIELDS) & _LOW_SPARES == _LOW_SPARES
