"""The costs of the moves of pieces, which may depend on the state.

A move has a list of *cases*, each a guard with a cost. In a state, the move costs as much as the cheapest case whose
guard holds. If none holds, the move cannot be made. Where pieces turn, the guards test the variables of the rules.
Where they slide, the only variable is MOVED_PIECE.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from fractions import Fraction
from math import gcd, lcm
from typing import NamedTuple, TypeAlias

from puzzlekit.rules.rule_set import Cost, Guard

MOVED_PIECE = 0  # the variable whose value is the number of the piece that slides
ILLEGAL = 1 << 61  # the units of a move that cannot be made
UNKNOWN = 0  # a diagram reads each value plus 1, or this if the value is not known

_MOST_UNITS = 1 << 40  # in one move, so that the sums along any path fit in a word
_MOST_DIAGRAM_WORK = 20_000_000  # tests of a case against a value


class CostCase(NamedTuple):
    guard: Guard
    cost: Cost


Cases: TypeAlias = tuple[CostCase, ...]  # the cheapest comes first


def sorted_cases(cases: Iterable[CostCase]) -> Cases:
    """Sorts the cases by cost, and drops those that come after one which always holds."""
    kept = []
    for case in sorted(cases, key=lambda case: (case.cost, sorted(case.guard.items()))):
        kept.append(case)
        if not case.guard:
            break
    return tuple(kept)


def least_cost(cases: Cases, known: Mapping[int, int]) -> Cost | None:
    """Returns the least that a move can cost where some variables have these values, or None if it cannot be made."""
    for guard, cost in cases:
        if all(guard.get(variable, -1) >> value & 1 for variable, value in known.items()):
            return cost
    return None


def unit_for(costs: Collection[Cost]) -> Fraction:
    """Returns the amount in which a search counts these costs.

    That is their greatest common divisor, unless it is too fine for a machine word, as with square roots. The costs
    must then be rounded down to whole units.
    """
    if not any(costs):
        return Fraction(1)
    divisor = Fraction(gcd(*(cost.numerator for cost in costs)), lcm(*(cost.denominator for cost in costs)))
    return max(divisor, Fraction(max(costs), _MOST_UNITS))


class CostDiagram(NamedTuple):
    """A decision diagram that gives each move's cost in units.

    A *reference* is a cost if it is not negative, and otherwise the complement of an offset in `nodes`. A node is a
    variable, then the reference for UNKNOWN, and then a reference for each value.
    """

    roots: list[int]  # a reference for each move
    nodes: list[int]


# What is left of a guard: its first variable, that variable's mask, and the number of the remainder. 0 is no guard.
_Remainder: TypeAlias = tuple[int, int, int]
_Alive: TypeAlias = frozenset[tuple[int, int]]  # the cases that may still hold, each as a remainder's number and a cost


class _DiagramBuilder:
    def __init__(self, sizes: Sequence[int], hidden: Guard, tick: Callable[[], None]) -> None:
        self.nodes: list[int] = []
        self._sizes = sizes
        self._hidden = hidden
        self._tick = tick
        self._remainders: list[_Remainder] = [(len(sizes), 0, 0)]
        self._numbers: dict[_Remainder, int] = {}
        self._offsets: dict[tuple[int, ...], int] = {}
        self._references: dict[_Alive, int] = {}
        self._work = 0

    def root(self, cases: Cases, unit: Fraction) -> int | None:
        """Returns the reference for a move, or None if its diagram is too large."""
        first = self._cheapest((self._number(guard), cost // unit) for guard, cost in cases)
        pending = [first]
        branches: dict[_Alive, tuple[int, list[_Alive]]] = {}
        while pending:
            self._tick()
            alive = pending[-1]
            if alive in self._references:
                pending.pop()
            elif self._work > _MOST_DIAGRAM_WORK:
                return None
            elif not any(number for number, _ in alive):
                self._references[alive] = min((cost for _, cost in alive), default=ILLEGAL)
            elif alive in branches:
                variable, children = branches.pop(alive)
                self._references[alive] = self._node(variable, [self._references[child] for child in children])
            else:
                branches[alive] = self._branch(alive)
                pending += set(branches[alive][1])
        return self._references[first]

    def _number(self, guard: Guard) -> int:
        number = 0
        for variable, mask in sorted(guard.items(), reverse=True):
            remainder = variable, mask, number
            if remainder not in self._numbers:
                self._numbers[remainder] = len(self._remainders)
                self._remainders.append(remainder)
            number = self._numbers[remainder]
        return number

    @staticmethod
    def _cheapest(cases: Iterable[tuple[int, int]]) -> _Alive:
        """Keeps the cheapest case with each remainder, unless one that is sure to hold is as cheap."""
        least: dict[int, int] = {}
        for number, cost in cases:
            if cost < least.get(number, ILLEGAL):
                least[number] = cost
        sure = least.get(0, ILLEGAL)
        return frozenset((number, cost) for number, cost in least.items() if cost < sure or not number)

    def _branch(self, alive: _Alive) -> tuple[int, list[_Alive]]:
        """Returns the first variable that the cases test, and the cases that are left after each outcome."""
        variable = min(self._remainders[number][0] for number, _ in alive)
        tests = []
        for number, cost in alive:
            tested, mask, rest = self._remainders[number]
            tests.append((mask, rest, cost) if tested == variable else (-1, number, cost))
        outcomes = [self._hidden.get(variable, 0), *(1 << value for value in range(self._sizes[variable]))]
        self._work += len(outcomes) * len(tests)
        return variable, [
            self._cheapest((rest, cost) for mask, rest, cost in tests if mask & values) for values in outcomes
        ]

    def _node(self, variable: int, references: list[int]) -> int:
        if len(set(references)) == 1:
            return references[0]
        node = (variable, *references)
        if node not in self._offsets:
            self._offsets[node] = len(self.nodes)
            self.nodes += node
        return ~self._offsets[node]


def cost_diagram(
    moves: Iterable[Cases], sizes: Sequence[int], unit: Fraction, hidden: Guard, tick: Callable[[], None]
) -> CostDiagram | None:
    """Returns the diagram of these moves, with their costs rounded down to units, or None if it is too large.

    `hidden` has the values that each variable may have while it is UNKNOWN. The cheapest of them counts.
    """
    builder = _DiagramBuilder(sizes, hidden, tick)
    roots = []
    for cases in moves:
        if (root := builder.root(cases, unit)) is None:
            return None
        roots.append(root)
    return CostDiagram(roots, builder.nodes)
