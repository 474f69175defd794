"""The only door to Numba: compiling, caching and threading of kernels.

Compiled code never allocates. That lets it run without reference counts, which would otherwise
cost more than the arithmetic. Callers pass in the arrays to fill; small scratch is on the stack.
With `NUMBA_DISABLE_JIT=1` everything runs as plain Python.
"""

from hitgrid.jit.budget import (
    Budget,
    CancelledError,
    OutOfTimeError,
    StoppedError,
    checkpoint,
    metered,
    refuse_if_brief,
    spend,
    uncounted,
    wait_until_free,
)
from hitgrid.jit.bulk import (
    RUN,
    chosen,
    copy_into,
    count_raised,
    list_chosen,
    list_raised,
    raise_flags,
    raised,
)
from hitgrid.jit.cache import is_warm, mark_warm
from hitgrid.jit.compilers import compile_in_children, serve_tasks
from hitgrid.jit.decorators import inline, kernel, routine, unsigned, wide
from hitgrid.jit.lanes import (
    WIDTH,
    Lanes,
    bits_of,
    count_bits,
    flagged_first,
    highest,
    lane_numbers,
    lanes_at,
    put_lanes,
    put_vectors,
    ranked,
    singles_at,
    square_roots,
    vectors_at,
    where,
)
from hitgrid.jit.linking import LINKERS, linked
from hitgrid.jit.memory import (
    as_integers,
    dereferencer,
    move_rows,
    prefetch,
    scratch,
    span_of,
    viewer,
)
from hitgrid.jit.pages import resized, zeros
from hitgrid.jit.passes import (
    MOST_CHUNKS,
    Chunk,
    chunk_count,
    parallel,
    parallel_listing,
    parallel_max,
)
from hitgrid.jit.structs import Struct, struct_finder
from hitgrid.jit.team import load_team
from hitgrid.jit.threads import hand_over, in_chunks, set_threads

__all__ = [
    "LINKERS",
    "MOST_CHUNKS",
    "RUN",
    "WIDTH",
    "Budget",
    "CancelledError",
    "Chunk",
    "Lanes",
    "OutOfTimeError",
    "StoppedError",
    "Struct",
    "as_integers",
    "bits_of",
    "checkpoint",
    "chosen",
    "chunk_count",
    "compile_in_children",
    "copy_into",
    "count_bits",
    "count_raised",
    "dereferencer",
    "flagged_first",
    "hand_over",
    "highest",
    "in_chunks",
    "inline",
    "is_warm",
    "kernel",
    "lane_numbers",
    "lanes_at",
    "linked",
    "list_chosen",
    "list_raised",
    "load_team",
    "mark_warm",
    "metered",
    "move_rows",
    "parallel",
    "parallel_listing",
    "parallel_max",
    "prefetch",
    "put_lanes",
    "put_vectors",
    "raise_flags",
    "raised",
    "ranked",
    "refuse_if_brief",
    "resized",
    "routine",
    "scratch",
    "serve_tasks",
    "set_threads",
    "singles_at",
    "span_of",
    "spend",
    "square_roots",
    "struct_finder",
    "uncounted",
    "unsigned",
    "vectors_at",
    "viewer",
    "wait_until_free",
    "where",
    "wide",
    "zeros",
]
