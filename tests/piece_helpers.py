"""What the tests of pieces share."""

from contextlib import contextmanager
from unittest.mock import patch

from puzzlekit.api.session import Session
from puzzlekit.cli.loading import load_puzzle
from puzzlekit.search.analyses import pieces_for
from puzzlekit.search.native.algorithms.piece_idastar import cost_iterations, guidance, iterations, layout
from puzzlekit.search.native.pattern_databases import collection, piece_generator

from helpers import ROOT


def no_tick():
    pass


def zoo(line):
    name, *settings = line.split()
    return load_puzzle(f"{ROOT}/benchmarks/zoo/{name}", settings)


def pieces_of(puzzle):
    return pieces_for(Session(puzzle).job, puzzle.start)


@contextmanager
def eager(batch):
    """Lowers the thresholds, so that small puzzles also get growing databases, threads, pauses and deeper trees."""
    guidance.forget()
    with (
        patch.multiple(collection, LEAST_WORK=0, FREE_ENTRIES=8),
        patch.multiple(guidance, _FIRST_SEQUENCES=20, _SEQUENCE_COST=0.5),
        patch.multiple(piece_generator, FREE_ENTRIES=8, _DATABASE_COST=50, _SHAPE_GRAPH_COST=0.1),
        patch.multiple(iterations, _PARALLEL_FROM=0, _SUBTREES_A_THREAD=3, _QUOTA=300),
        patch.multiple(cost_iterations, _FIRST_DEPTH=2, _GROWTH=20),
        patch.object(layout, "_BATCH", batch),
        patch("puzzlekit.rules.pieces.gaps._LEAST_USEFUL_ESTIMATE", 2),
    ):
        yield
    guidance.forget()
