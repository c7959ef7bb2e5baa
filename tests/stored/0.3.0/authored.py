"""The puzzles of the files beside this one, which release 0.3.0 wrote. They hold a hash of this code."""

import puzzlekit
from puzzlekit import authoring, testing
from puzzlekit.puzzles import Hanoi

LIBRARY = """
    Cache Check Derivation Distance Distances EngineDeclined Exploration Export FinitePuzzle Form Grader Grading
    LimitReached Puzzle PuzzleError PuzzlekitError Rods Sample Shape Solution Solver SolverCheck Stack Sweep Theorem
    UsageError Verification View cache check derive distance distances explore export grade graph plot prove sample
    show solve sweep table verify
"""
AUTHORING = "END NUMBER Idle RodMove as_state brief rod_names sized_disk suggestion with_ends"
TESTING = "check_heuristic check_puzzle reachable_states walks"


class Namer(puzzlekit.Puzzle):
    """Reaches all the public members of that release, and has a `Stack` and a `RodMove` in each state."""

    members = (
        *(getattr(puzzlekit, name) for name in LIBRARY.split()),
        *(getattr(authoring, name) for name in AUTHORING.split()),
        *(getattr(testing, name) for name in TESTING.split()),
        puzzlekit.Solver(len),
    )
    start = (puzzlekit.Stack(), authoring.RodMove(0, "A", "B"))
    goal = (puzzlekit.Stack((1,) * 6), start[1])

    def successors(self, state):
        stack, move = state
        for item in range(2 if len(stack) < 6 else 0):
            yield item, (stack.push(item), move)


class Tolls(Hanoi):
    def cost(self, state, move):
        return 2
