"""A solution between any two positions on any number of pegs, in the manner of Frame and Stewart.

The small disks gather as a tower on a peg that the large ones do not need. The large disks then go to their goal
without that peg, and the small ones scatter to theirs. Where large disks lie on every peg, one peg is cleared first.
Each part is a smaller problem of the same kind, down to whole towers and to three pegs, for which `solvers.py` has
closed forms.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from puzzlekit.authoring import Solver, rod_names
from puzzlekit.puzzles.hanoi import solvers
from puzzlekit.puzzles.hanoi.solvers import DiskMove

# How many more disks than Frame and Stewart's number count as small. The shortest of these plans is taken.
_SHIFTS = (0, -1, -2, -3, 1)


class _Transfer(NamedTuple):
    """Some disks, smallest first, with each one's peg before and after, and the pegs that they may use."""

    disks: Sequence[int]
    before: tuple[str, ...]
    after: tuple[str, ...]
    pegs: tuple[str, ...]

    def backwards(self) -> "_Transfer":
        return self._replace(before=self.after, after=self.before)

    def smallest(self, count: int) -> "_Transfer":
        return _Transfer(self.disks[:count], self.before[:count], self.after[:count], self.pegs)

    @property
    def is_tower(self) -> bool:
        return len(set(self.before)) == len(set(self.after)) == 1

    def on_three_pegs(self) -> tuple[list[str], list[str]]:
        """The two positions, with the pegs renamed to A, B and C."""
        names = dict(zip(self.pegs, "ABC", strict=True))
        return [names[peg] for peg in self.before], [names[peg] for peg in self.after]


def _without(pegs: tuple[str, ...], unwanted: str) -> tuple[str, ...]:
    return tuple(peg for peg in pegs if peg != unwanted)


def _parking(transfer: _Transfer, small: int, park: str) -> tuple[list[_Transfer], tuple[str, ...]]:
    """The steps that leave only the small disks on `park`, and the pegs of the large disks after those steps.

    If large disks lie on `park`, the small ones gather on `first_park` while those large ones move to `side_peg`.
    """
    disks, position, _, pegs = transfer
    large = list(position[small:])

    def gathering(before: tuple[str, ...], peg: str) -> _Transfer:
        return _Transfer(disks[:small], before, (peg,) * small, pegs)

    if park not in large:
        return [gathering(position[:small], park)], tuple(large)
    first_park = next(peg for peg in (*reversed(position[:small]), *pegs) if peg != park)
    deepest = max(index for index, peg in enumerate(large) if peg == park)
    cleared = [index for index in range(deepest + 1) if large[index] != first_park]
    side_peg = next(peg for peg in (*reversed(large[:deepest]), *pegs) if peg not in (park, first_park))
    clearing = _Transfer(
        disks=[disks[small + index] for index in cleared],
        before=tuple(large[index] for index in cleared),
        after=(side_peg,) * len(cleared),
        pegs=_without(pegs, first_park),
    )
    for index in cleared:
        large[index] = side_peg
    return [gathering(position[:small], first_park), clearing, gathering((first_park,) * small, park)], tuple(large)


def _parts(transfer: _Transfer, shift: int) -> list[_Transfer]:
    count = len(transfer.disks)
    small = min(max(solvers._parked(count, len(transfer.pegs)) + shift, 1), count - 1)
    effort = dict.fromkeys(transfer.pegs, 0)  # of clearing each peg, roughly
    for position in transfer.before, transfer.after:
        for peg, depth in {peg: depth for depth, peg in enumerate(position[small:])}.items():
            effort[peg] += count + depth
    park = min(effort, key=effort.__getitem__)
    parking, before = _parking(transfer, small, park)
    unparking, after = _parking(transfer.backwards(), small, park)
    large = _Transfer(transfer.disks[small:], before, after, _without(transfer.pegs, park))
    return [*parking, large, *(step.backwards() for step in reversed(unparking))]


def _plan(whole: _Transfer, shift: int) -> Iterator[_Transfer]:
    """Yield transfers of whole towers, and transfers on three pegs."""
    pending = [whole]
    while pending:
        transfer = pending.pop()
        count = len(transfer.disks)
        while count and transfer.before[count - 1] == transfer.after[count - 1]:
            count -= 1
        transfer = transfer.smallest(count)
        if transfer.is_tower or (count and len(transfer.pegs) == 3):
            yield transfer
        elif count:
            pending += reversed(_parts(transfer, shift))


def _length(transfer: _Transfer) -> int:
    if transfer.is_tower:
        return solvers.frame_stewart_length(len(transfer.disks), len(transfer.pegs))
    return solvers.between_length(*transfer.on_three_pegs())


def _moves(transfer: _Transfer) -> Iterator[DiskMove]:
    disks, before, after, pegs = transfer
    if transfer.is_tower:
        spares = _without(_without(pegs, before[0]), after[0])
        moves = solvers.frame_stewart(len(disks), before[0], after[0], spares)
        names = dict(zip(pegs, pegs, strict=True))
    else:
        moves, names = solvers.between(*transfer.on_three_pegs()), dict(zip("ABC", pegs, strict=True))
    return (DiskMove(disks[disk - 1], names[source], names[target]) for disk, source, target in moves)


def _solver(first: tuple[str, ...], last: tuple[str, ...], pegs: int) -> Solver:
    whole = _Transfer(range(1, len(first) + 1), first, last, tuple(rod_names(pegs)))

    @cache
    def best() -> tuple[int, int]:
        return min((sum(map(_length, _plan(whole, shift))), shift) for shift in _SHIFTS)

    return Solver(lambda: (move for step in _plan(whole, best()[1]) for move in _moves(step)), lambda: best()[0])


class _Solvers(property):
    """`Hanoi.solvers`. Saved searches hold a digest of the class, which covers only `__puzzlekit_hashed_as__`."""

    __puzzlekit_hashed_as__: property


def with_any_ends(closed_forms: Callable[[Any], Mapping[str, Solver]]) -> Any:
    """Make a property of `Hanoi.solvers`, which also has "frame-stewart" where the ends are not both towers."""

    def all_solvers(self: Any) -> Mapping[str, Solver]:
        found = closed_forms(self)
        first, last, arcs = self.__puzzlekit_setup__
        if "frame-stewart" in found or self.pegs < 3 or len(arcs) < self.pegs * (self.pegs - 1):
            return found
        return {**found, "frame-stewart": _solver(first, last, self.pegs)}

    extended = _Solvers(all_solvers, doc=closed_forms.__doc__)
    extended.__puzzlekit_hashed_as__ = property(closed_forms)
    return extended
