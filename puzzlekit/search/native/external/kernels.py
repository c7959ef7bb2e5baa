"""Gathers the kernels of the search on disk in one module, for its drivers to call."""

from puzzlekit.search.native.external.block_kernels import (
    count_block_states,
    expand_blocks,
    first_stop_bit,
    project_blocks,
)
from puzzlekit.search.native.external.codec_kernels import decode, encode
from puzzlekit.search.native.external.record_kernels import sort, subtract, unite
from puzzlekit.search.native.external.state_kernels import (
    expand_states,
    first_parent,
    first_stop_state,
    project_states,
    sum_orbit_sizes,
)

__all__ = [
    "count_block_states",
    "decode",
    "encode",
    "expand_blocks",
    "expand_states",
    "first_parent",
    "first_stop_bit",
    "first_stop_state",
    "project_blocks",
    "project_states",
    "sort",
    "subtract",
    "sum_orbit_sizes",
    "unite",
]
