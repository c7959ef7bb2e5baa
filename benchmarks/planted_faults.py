"""Counts the faults planted in the compiler that reach a verdict. Run: python benchmarks/planted_faults.py [FAULT...]

A fault qualifies if it affects under 1% of its puzzle's states, and gives a wrong verdict with the defences off. The
faults were written without reading the defences. Do not adjust a fault according to whether it is caught.
"""

import heapq
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from itertools import count
from typing import Any
from unittest import mock

from planted.faults import FAULTS, Fault
from planted.large_faults import LARGE_FAULTS

from puzzlekit import EngineDeclined
from puzzlekit.jit.driver.audit import Auditor
from puzzlekit.jit.driver.fallback import PythonFallback
from puzzlekit.jit.driver.program import JitProgram
from puzzlekit.jit.driver.repetition import Repetition
from puzzlekit.jit.layout.fields import LayoutOverflow
from puzzlekit.jit.runtime.context import Trap
from puzzlekit.search.native.spaces import code as code_space

DEFENCES = {
    "operands": [(Auditor, "check_operands")],
    "new states": [(Auditor, "_check_new")],
    "packing": [(Auditor, "check_packing")],
    "repetition": [(Repetition, "_repeat"), (Repetition, "_repeat_goal_tests"), (Repetition, "finish")],
    "path": [(Auditor, "_check_path")],
}


@contextmanager
def defences_off(but: str | None = None) -> Iterator[None]:
    with ExitStack() as patches:
        for defence in DEFENCES.keys() - {but}:
            for owner, method in DEFENCES[defence]:
                patches.enter_context(mock.patch.object(owner, method, lambda *args, **kwargs: None))
        yield


def textbook_distances(fault: Fault) -> dict[Any, float]:
    """Dijkstra's algorithm, over every reachable state."""
    puzzle = fault.puzzle
    distances: dict[Any, float] = {}
    serial = count()
    queue = [(0.0, next(serial), puzzle.start)]
    while queue:
        distance, _, state = heapq.heappop(queue)
        if state not in distances:
            distances[state] = distance
            for move, after in puzzle.successors(state):
                if after not in distances:
                    heapq.heappush(queue, (distance + puzzle.cost(state, move), next(serial), after))
    return distances


def right_verdict(fault: Fault, distances: dict[Any, float]) -> float | None:
    return min((distance for state, distance in distances.items() if fault.is_target(state)), default=None)


def is_touched(
    fault: Fault, program: JitProgram, helper: PythonFallback, unpack: Callable[[int], Any], state: Any
) -> bool:
    """Whether machine code differs from Python on the state. A state that traps is left to Python, and so does not."""
    layout, puzzle = program.plan.layout, fault.puzzle
    try:
        code = program.words_of(layout.pack(state))
    except LayoutOverflow:
        return False
    is_goal = helper.run_machine_code("is_goal", code)
    if not isinstance(is_goal, Trap) and bool(is_goal) != fault.is_target(state):
        return True
    made = helper.run_machine_code("successors", code)
    if isinstance(made, Trap):
        return False
    scale = program.plan.scale
    found = {(unpack(packed), cost / scale if scale else 1) for packed, cost in helper.last_successors(made)}
    return found != {(after, puzzle.cost(state, move)) for move, after in puzzle.successors(state)}


def undefended(fault: Fault, states: list[Any]) -> tuple[float | None, list[Any]]:
    """The verdict with the defences off, and the states on which that search's machine code is wrong."""
    with fault.patch(), defences_off(), mock.patch.object(code_space, "prepared", wraps=code_space.prepared) as ready:
        verdict = fault.verdict()
        programs = [call.args[0] for call in ready.call_args_list]
        program = next(program for program in programs if "is_goal" in program.methods)
        helper = PythonFallback(program)
        unpack = cache(program.plan.layout.unpack)
        return verdict, [state for state in states if is_touched(fault, program, helper, unpack, state)]


def shown(verdict: float | None) -> str:
    return "none" if verdict is None else f"{verdict:g}"


def escapes(fault: Fault) -> bool:
    """Print the fault's row. Returns whether a wrong verdict got past the defences."""
    distances = textbook_distances(fault)
    right = right_verdict(fault, distances)
    assert fault.verdict() == right, f"{fault.name}: the verdict is wrong with no fault planted"
    wrong, touched = undefended(fault, list(distances))
    assert wrong != right, f"{fault.name}: the fault does not change the verdict"
    assert 0 < len(touched) < len(distances) / 100, f"{fault.name}: {len(touched)} of {len(distances)} are touched"
    try:
        with fault.patch():
            defended = fault.verdict()
        outcome = "right verdict" if defended == right else f"**wrong verdict: {shown(defended)}**"
    except EngineDeclined as refusal:
        defended = right
        outcome = "caught: " + " ".join(str(refusal).split())
    cells = [fault.name, f"{len(touched):,} of {len(distances):,}", shown(right), shown(wrong), outcome]
    print(f"| {' | '.join(cells)} |", flush=True)
    return defended != right


def main(names: list[str]) -> None:
    faults = [*FAULTS, *LARGE_FAULTS]
    known = [fault.name for fault in faults]
    if unknown := [name for name in names if name not in known]:
        sys.exit(f"No fault is named {unknown[0]}. Choose from: {', '.join(known)}.")
    chosen = [fault for fault in faults if not names or fault.name in names]
    print("| fault | states touched | right verdict | defences off | defences on |\n|---|---|---|---|---|", flush=True)
    escaped = sum(escapes(fault) for fault in chosen)
    print(f"\n{escaped} of {len(chosen)} faults reached a verdict.")


if __name__ == "__main__":
    main(sys.argv[1:])
