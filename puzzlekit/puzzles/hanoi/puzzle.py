"""The Tower of Hanoi (Lucas, 1883): its rules and notation.

The rules: disks of different sizes lie on pegs. A move takes the top disk of one peg to another, along an allowed
route, and never onto a smaller disk. `can_stack` and `can_move` say just that, and `Rods` does the rest.

A disk is its size, from 1. A position is a tuple with each disk's peg, smallest disk first. It is a compact form of the
state, which has a stack for each peg. An arc is an ordered pair of pegs between which a disk may move.
"""

import re
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import permutations
from typing import Any, ClassVar, NamedTuple

import attrs

from puzzlekit.authoring import Rods, Shape, Solver, UsageError, as_state, brief, rod_names, sized_disk
from puzzlekit.puzzles.hanoi import solvers
from puzzlekit.puzzles.hanoi.any_ends import with_any_ends
from puzzlekit.puzzles.hanoi.pegs import with_letters
from puzzlekit.puzzles.hanoi.routes import PEG, Arc, joins_three_pegs, parse_routes
from puzzlekit.puzzles.hanoi.solvers import DiskMove
from puzzlekit.puzzles.parameters import as_given, given_ends, overrides, settle, size, whole
from puzzlekit.puzzles.texts import piles

MOST_DISKS, MOST_PEGS = 100_000, 100


class _Setup(NamedTuple):
    first: tuple[str, ...]  # each disk's peg at the start
    last: tuple[str, ...]  # each disk's peg in the goal
    arcs: frozenset[Arc]


@attrs.frozen
class Hanoi(Rods):
    """The Tower of Hanoi: move disks one at a time, never a larger onto a smaller.

    Args:
        n: disks, numbered from the smallest, 1.
        pegs: how many; they are named A, B, C...
        routes: "any", "cyclic", "linear", "star" (with centre B), or arcs such as "AB+BC+CA".
        source, target: where the tower starts and ends; the first and the last peg by default.
        start, goal: in place of those, a state or its text: one peg letter a disk, smallest first.

    Pegs may be numbers too: from 1, unless one of them is 0. A variant overrides
    `can_move(disk, source, target)`, or any other hook of `Rods`.
    """

    n: int = None  # type: ignore[assignment]
    pegs: int = 3
    routes: Any = attrs.field(default="any", converter=as_given, eq=False)
    source: str = "A"
    target: str = None  # type: ignore[assignment]
    __puzzlekit_start__: Any = attrs.field(default=None, converter=as_given, alias="start", repr=False, eq=False)
    __puzzlekit_goal__: Any = attrs.field(default=None, converter=as_given, alias="goal", repr=False, eq=False)
    __puzzlekit_setup__: _Setup = attrs.field(init=False, repr=False)

    move_class: ClassVar = DiskMove
    rod_word: ClassVar = "peg"
    solver_names: ClassVar = ("recursive", "iterative", "cyclic", "linear", "frame-stewart")

    def __attrs_post_init__(self) -> None:
        names = rod_names(whole("pegs", self.pegs, 1, MOST_PEGS))
        given = [self.source, names[-1] if self.target is None else self.target, self.routes, *given_ends(self)]
        source, target, routes, *ends = with_letters(given, names)
        source, target = str(source).upper(), str(target).upper()
        for role, peg in ("source", source), ("target", target):
            if peg not in names:
                raise UsageError(f"{role} must be a peg from A to {names[-1]}, not {brief(peg)}.")
        first, last = (None if state is None else _position(state, names) for state in ends)
        n = size(self.n, MOST_DISKS, first, last)
        for role, position in ("start", first), ("goal", last):
            if position is not None and len(position) != n:
                raise UsageError(f"{role} places {len(position)} disks, but n is {n}. Give one peg letter a disk.")
        setup = _Setup(first or (source,) * n, last or (target,) * n, parse_routes(routes, names))
        settle(self, n=n, source=source, target=target, start=first, goal=last, setup=setup)

    @property
    def start(self) -> Any:
        return _stacked(self, self.__puzzlekit_setup__.first)

    @property
    def goal(self) -> Any:
        return _stacked(self, self.__puzzlekit_setup__.last)

    def can_stack(self, upper: int, lower: int) -> bool:
        return upper < lower

    def can_move(self, item: int, source: str, target: str) -> bool:
        return (source, target) in self.__puzzlekit_setup__.arcs

    def format_state(self, state: Any) -> str:
        pegs = {disk: name for name, stack in zip(rod_names(self.pegs), state, strict=True) for disk in stack}
        if any(list(stack) != sorted(stack, reverse=True) for stack in state):  # a variant's looser stacking
            return super().format_state(state)
        return "".join(pegs[disk] for disk in sorted(pegs))

    def parse_state(self, text: str) -> Any:
        if "/" in text:
            return super().parse_state(text)
        return as_state(self, _stacked(self, _position(text, rod_names(self.pegs))))

    def parse_move(self, text: str) -> Any:
        # A variant with moves of its own has them matched against their printed text instead.
        if overrides(self, Hanoi, "format_move", "move_class", "successors", "on_move"):
            return super().parse_move(text)
        if not (found := re.fullmatch(rf"MOVE\s+DISK\s+(\d{{1,9}})\s+FROM\s+({PEG})\s+TO\s+({PEG})\.?", text.upper())):
            raise UsageError("Moves look like 'Move disk 1 from A to C'.")
        return DiskMove(int(found[1]), found[2], found[3])

    def draw_item(self, item: int) -> Shape:
        return super().draw_item(item) if overrides(self, Hanoi, "on_move") else sized_disk(item, self.n)

    def describe(self, item: int) -> str:
        return f"disk {item}"

    def why_illegal(self, state: Any, move: Any) -> str | None:
        reason = super().why_illegal(state, move)
        if reason and (clash := re.fullmatch(r"disk (\d+) cannot go on disk (\d+) \(.*", reason)):
            return reason.replace(" on ", " on the smaller ") if int(clash[1]) > int(clash[2]) else reason
        return reason

    @with_any_ends
    def solvers(self) -> Mapping[str, Solver]:
        """Those that fit these pegs, routes and ends. A subclass inherits them as claims, no longer as proved."""
        n, (first, last, arcs), found = self.n, self.__puzzlekit_setup__, {}
        solver = partial(Solver, proved=type(self) is Hanoi)
        # `three` makes a solver that is proved optimal only on three pegs. `free` says that every route is allowed.
        three = partial(solver, proved=type(self) is Hanoi and self.pegs == 3)
        free = len(arcs) == self.pegs * (self.pegs - 1)
        if not (tower := _tower(self)):
            between = three(partial(solvers.between, first, last), partial(solvers.between_length, first, last))
            return {"recursive": between} if free and self.pegs == 3 else {}
        source, target, spares = tower
        height = n if source != target else 0
        if free:
            classic = height, source, target, spares[0]
            found["recursive"] = three(partial(solvers.recursive, *classic, arcs), 2**height - 1)
            found["iterative"] = three(partial(solvers.iterative, *classic), 2**height - 1)
            found["frame-stewart"] = solver(
                partial(solvers.frame_stewart, height, source, target, spares),
                partial(solvers.frame_stewart_length, height, self.pegs),
                proved=type(self) is Hanoi and self.pegs <= 4,  # four pegs: Bousch, 2014
            )
        elif self.pegs == 3 and joins_three_pegs(arcs):
            found["recursive"] = three(
                partial(solvers.recursive, height, source, target, spares[0], arcs),
                partial(solvers.recursive_length, height, source, target, arcs) if height else 0,
            )
            # Three arcs that connect three pegs form a cycle. Two-way arcs, with one pair left out, form a line.
            if len(arcs) == 3:
                found["cyclic"] = found["recursive"]
            elif all(arc[::-1] in arcs for arc in arcs):
                found["linear"] = found["recursive"]
        return found

    def move_at(self, k: int) -> DiskMove:
        """The k-th move, from 1, of the classic solution, in O(n).

        >>> print(Hanoi(64).move_at(2**63))
        Move disk 64 from A to C
        """
        return solvers.move_at(*_classic(self, k, 1))

    def state_after(self, k: int) -> Any:
        """The state after k moves of the classic solution, in O(n)."""
        return as_state(self, _stacked(self, solvers.position_after(*_classic(self, k, 0))))


def _position(state: Any, names: Sequence[str]) -> tuple[str, ...]:
    """Each disk's peg, smallest first, from a text, from such a list, or from stacks of disks."""
    try:
        if isinstance(state, str) and "/" in state:
            state = [list(map(int, pile)) for pile in piles(state)]
        if isinstance(state, str):
            position = re.findall(rf"{PEG}|\S", state.upper())
        elif not isinstance(state, Mapping) and all(isinstance(peg, str) for peg in state):
            position = list(state)
        else:
            stacks = state if isinstance(state, Mapping) else dict(zip(names, state, strict=True))
            pegs = {disk: name for name, stack in stacks.items() for disk in stack}
            if any(list(stack) != sorted(stack, reverse=True) for stack in stacks.values()):
                raise UsageError(f"{brief(state)} has a larger disk on a smaller. List each peg's disks bottom first.")
            # Disks may be numbered from 0 or from 1.
            position = [pegs[disk + (0 not in pegs)] for disk in range(sum(map(len, stacks.values())))]
    except UsageError:
        raise
    except (TypeError, KeyError, ValueError):
        raise UsageError(f"{brief(state)} is not a state. Give one peg letter a disk, smallest first.") from None
    if strays := set(position) - set(names):
        raise UsageError(f"{brief(state)} names the peg {min(strays)!r}, but the pegs are A to {names[-1]}.")
    return tuple(position)


# The stack on each peg, bottom first, for a position.
def _stacked(puzzle: Hanoi, position: Sequence[str]) -> dict[str, list[int]]:
    pegs: dict[str, list[int]] = {name: [] for name in rod_names(puzzle.pegs)}
    for disk in range(len(position), 0, -1):
        pegs[position[disk - 1]].append(disk)
    return pegs


def _tower(puzzle: Hanoi) -> tuple[str, str, list[str]] | None:
    """Source, target and spare pegs, if a whole tower is to move and there is a spare."""
    first, last, _ = puzzle.__puzzlekit_setup__
    sources, targets = set(first) or {puzzle.source}, set(last) or {puzzle.target}
    spares = [peg for peg in rod_names(puzzle.pegs) if peg not in sources | targets]
    return (*sources, *targets, spares) if len(sources) == len(targets) == 1 and puzzle.pegs > 2 else None  # type: ignore[return-value]


# The arguments (n, source, target, spare, k) of the closed forms for the classic puzzle. k must be `least` or more.
def _classic(puzzle: Hanoi, k: int, least: int) -> tuple[int, str, str, str, int]:
    tower = _tower(puzzle)
    if (
        not tower
        or puzzle.__puzzlekit_setup__.arcs != set(permutations("ABC", 2))
        or puzzle.pegs != 3
        or tower[0] == tower[1]
    ):
        raise UsageError("This closed form is for moving a whole tower on three pegs with routes=any.")
    if not isinstance(k, int) or not least <= k < 1 << puzzle.n:
        raise UsageError(f"k must be from {least} to 2**{puzzle.n} - 1, not {brief(k)}.")
    return puzzle.n, tower[0], tower[1], tower[2][0], k
