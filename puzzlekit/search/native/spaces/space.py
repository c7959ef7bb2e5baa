"""What an algorithm in machine code may ask of a puzzle.

States are *codes* here: tuples of integers that only the space can turn into the puzzle's own objects. Costs are whole
numbers of *units*. Where moves have no costs, a unit is one move. Only *real* costs, such as square roots, also have a
fraction of a unit.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from math import ceil, inf
from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol, TypeAlias, TypeVar

import attrs

from puzzlekit.model.costs import below_float_error, bound_from, units
from puzzlekit.model.puzzle import State
from puzzlekit.rules.problem import Problem
from puzzlekit.rules.rule_set import Code
from puzzlekit.rules.symmetry import Symmetry
from puzzlekit.search.method import Attempt
from puzzlekit.search.native.packed.kernels import HOPELESS, Guards, Sums, Workspace
from puzzlekit.search.native.packed.rule_costs import FRACTION_BITS
from puzzlekit.search.native.packed.transitions import Transitions
from puzzlekit.search.native.stores.layered_search import Hit, LayeredSearch
from puzzlekit.search.native.stores.paths import FoundSolution
from puzzlekit.search.native.stores.sparse.state_store import StateStore
from puzzlekit.search.route import Route
from puzzlekit.support.arrays import Array

if TYPE_CHECKING:  # only a search over compiled code needs the import
    from puzzlekit.search.native.heuristic.hint_checks import CodeEstimateChecks

Answer = TypeVar("Answer")

# What a breadth-first search must be able to give afterwards: nothing but its counts, one path, the depth of any
# state, or whether it met a state.
Keeps: TypeAlias = Literal["nothing", "a path", "depths", "states"]


@attrs.frozen(kw_only=True)
class Needs:
    """What an algorithm uses besides successors. A space that cannot give it declines.

    Attributes:
        real_costs: whether it adds the fractions of real costs. If not, it gets no space that has them.
        merges_duplicates: whether it stores its states, and so gains from symmetries that are found while it runs.
        starts_small: whether its estimates must be cheap at first, as the search may be a short one.
        kernels: the families of kernels that it runs on packed states.
    """

    goal_test: bool = False
    predecessors: bool = False
    costs: bool = False
    real_costs: bool = False
    estimates: bool = False
    merges_duplicates: bool = False
    starts_small: bool = False
    kernels: tuple[str, ...] = ("sparse",)


class SearchProgress(NamedTuple):
    """What a `Refiner` is told about a search.

    Attributes:
        bound: the lower bound that it has reached.
        estimated: how many estimates it has computed.
        stored: if it stores its states, those and their costs, as in `kernels.Side`.
    """

    bound: int
    estimated: int
    stored: tuple[StateStore, Array] | None = None


class Refiner(Protocol):
    """Improves a guide's estimates, and adds symmetries, while a search runs."""

    quota: int  # the successors that the search should generate before it calls `refine_if_due`

    def refine_if_due(self, progress: SearchProgress) -> bool:
        """Returns whether the heuristic has changed."""


class Guide(NamedTuple):
    """What A* and IDA* search.

    Attributes:
        transitions: with the goal test, and with the heuristic if the algorithm asked for estimates.
        estimate: of the start.
        split_depth: a depth with enough states to share among threads.
        most_cost: no solution that repeats no state costs more.
        checks: gather evidence against the heuristic, if it is the puzzle's own.
    """

    transitions: Transitions
    estimate: int
    split_depth: int = 0
    most_cost: float = inf
    checks: "CodeEstimateChecks | None" = None
    refiner: Refiner | None = None


class Codec(Protocol):
    """Translates between the puzzle's states and packed words. It stays valid after its space is closed."""

    def pack(self, state: State) -> Array | Sequence[int] | None:
        """The state's words, or None if no state of the search can equal it."""

    def unpack(self, words: Array) -> State: ...

    def unpack_rows(self, rows: Array) -> Iterable[State]:
        """Many states at once, from a row of words for each."""


class Stores(ABC):
    """Opens the breadth-first searches of one algorithm, each in the store that suits the space best."""

    def __init__(self, keeps: Keeps) -> None:
        self._keeps = keeps

    @property
    def keeps_path(self) -> bool:
        return self._keeps == "a path"

    @abstractmethod
    def in_best_store(self, work: Callable[[], Answer]) -> Answer:
        """Call `work`, which opens its searches here. It is called again if they outgrow their kind of store."""

    @abstractmethod
    def forward(self, *, stops_at_goals: bool, room: int | None = None) -> LayeredSearch:
        """A search from the start. It also stops where the puzzle's code raises. `room` is its limit in bytes."""

    @abstractmethod
    def backward(self, goals: Sequence[Code], room: int | None = None) -> LayeredSearch:
        """A search from these states, over the reversed moves."""

    @abstractmethod
    def path_from_start(self, search: LayeredSearch, code: Code, depth: int) -> list[Code]:
        """The states from the start to one that a forward search found at this depth."""

    @abstractmethod
    def path_to_goal(self, search: LayeredSearch, code: Code, depth: int, mirror: Symmetry | None) -> list[Code]:
        """The states from one that is so far from a goal to that goal. `search` went back from the goals."""

    @abstractmethod
    def run_with_checkpoint(self, search: LayeredSearch, horizon: int) -> Hit | None:
        """Like `search.run`, but it resumes from the question's checkpoint, and saves to it."""

    def mirror(self) -> Symmetry | None:
        """A symmetry that swaps the start and the goal, so that a forward search can serve as the backward one too."""
        return None

    @property
    def path_takes_memory(self) -> bool:
        """Whether the last search would get much further if it kept no path."""
        return False


class Space(ABC):
    """A puzzle's successors and goal test, with the structure that is known about them.

    Attributes:
        goals: the goal states. It is set only for an algorithm that needs predecessors.
        problem: the rules with their symmetries and conserved tokens, if the space has such structure.
        branching: about how many successors a state has, or more.
        scale: the number of units in a cost of 1.
        has_whole_costs: whether a total in units is just the number that the puzzle's own costs add up to.
        has_rounded_costs: whether the puzzle's own costs are floats that only approximate their units.
        has_real_costs: whether each move's cost also has a fraction, at `most_successors` further on in a workspace.
        usual_costs: the least and the greatest positive cost that are known, in units. Others may occur.
        needs_path: whether a route must be traced even if nobody wants its moves, so that it can be checked.
    """

    start: Code
    branching: float
    goals: Sequence[Code] = ()
    problem: Problem | None = None
    scale = 1
    has_whole_costs = True
    has_rounded_costs = False
    has_real_costs = False
    usual_costs = 1, 1
    needs_path = False

    def __init__(self, attempt: Attempt) -> None:
        self.attempt = attempt

    # Searching

    @abstractmethod
    def stores(self, keeps: Keeps, *, symmetric: bool = False) -> Stores:
        """For breadth-first searches. If `symmetric`, they may store one state for each set of symmetric ones."""

    @abstractmethod
    def guide(self) -> Guide:
        """For a heuristic search."""

    @abstractmethod
    def transitions(self) -> Transitions:
        """For a search of all reachable states. They stop it only where the puzzle's code raises."""

    @abstractmethod
    def goal_test(self) -> Guards:
        """For the states that `transitions` packs. Ask again before each kernel call, as code may be recompiled."""

    def symmetries_within(self, store: StateStore) -> tuple[Sums, Workspace] | None:
        """For a store of all reachable states: the symmetries that keep that set, and a worker that can apply them."""
        return None

    # Reading the results

    @abstractmethod
    def codec(self) -> Codec: ...

    @abstractmethod
    def route(self, found: FoundSolution | None, searches: Sequence[LayeredSearch] = ()) -> Route | None:
        """Turn a search's result into the puzzle's own moves, and finish the checks of any hint that it used.

        `searches` are the two sides of a bidirectional search, among whose states `predecessors` is checked.
        """

    def confirm_stop(self, code: Code, group: Sequence[Symmetry], *, at_goals: bool) -> Code:
        """Find out why a search stopped at a state. Returns the goal, or raises the puzzle's own error.

        The search knows the state only up to the symmetries in `group`.
        """
        return code

    # Costs and progress

    def in_units(self, cost: float) -> int:
        """The fewest units that are no less than the cost."""
        if cost == inf:
            return HOPELESS
        exact = Fraction(units(cost)) / units(1) * self.scale  # from the units of `model.costs` to this space's
        # A total of floats is only nearly the sum of the fractions that its terms stand for.
        is_nearly_whole = abs(exact - round(exact)) < exact / (1 << 44)
        return min(round(exact) if is_nearly_whole else ceil(exact), HOPELESS)

    def with_fraction(self, cost: float) -> tuple[int, int]:
        """The least units and fraction that are no less than the cost."""
        if cost == inf or not self.has_real_costs:
            return self.in_units(cost), 0
        exact = Fraction(units(cost)) / units(1) * self.scale
        return divmod(min(ceil(exact * (1 << FRACTION_BITS)), HOPELESS << FRACTION_BITS), 1 << FRACTION_BITS)

    def lower_bound(self, total: int) -> float:
        """A number that no solution of so many units costs less than."""
        exact = Fraction(units(total), self.scale)
        return bound_from(below_float_error(exact) if self.has_rounded_costs else exact)

    def prove(self, total: int) -> None:
        """Record that no solution costs fewer units."""
        statistics = self.attempt.statistics
        statistics.bound = max(statistics.bound, self.lower_bound(total))

    def count(self, states: int, expanded: int, generated: int) -> None:
        """Add to the attempt's counts."""
        statistics, budget = self.attempt.statistics, self.attempt.budget
        statistics.states += states
        statistics.expanded += expanded
        statistics.add_generated(generated)
        budget.states, budget.depth = statistics.states, int(statistics.bound)
