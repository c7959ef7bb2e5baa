"""The kernels of a search on disk, gathered as one family."""

from puzzlekit.engines.compiled.disk.block_kernels import (
    expand_blocks,
    first_watched_bit,
    project_blocks,
    weigh_blocks,
)
from puzzlekit.engines.compiled.disk.codec_kernels import decode, encode
from puzzlekit.engines.compiled.disk.record_kernels import sort, subtract, unite
from puzzlekit.engines.compiled.disk.state_kernels import (
    expand_states,
    first_parent,
    first_watched_state,
    project_states,
    weigh_states,
)

__all__ = [
    "decode",
    "encode",
    "expand_blocks",
    "expand_states",
    "first_parent",
    "first_watched_bit",
    "first_watched_state",
    "project_blocks",
    "project_states",
    "sort",
    "subtract",
    "unite",
    "weigh_blocks",
    "weigh_states",
]
