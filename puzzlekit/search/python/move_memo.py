"""Spares most calls of a `FinitePuzzle`'s `apply`, by remembering its results under the variables that it read.

Most moves look at only a few variables, and `apply` is pure, so a move does the same in all states that agree on those.
Unlike tracing, this needs no preparation, and so it suits spaces that are searched sooner than they are traced.

`apply` gets a *recorder* in place of the state, which allows only `state[index]` and `len(state)`. Anything else makes
the puzzle `Unsuitable`, and so does an error, or a difference from `successors` in one of the states that are compared.
"""

from collections.abc import Callable, Sequence
from operator import getitem, itemgetter
from typing import Any, NoReturn

from puzzlekit.model.finite_task import FiniteTask
from puzzlekit.model.puzzle import Move, State
from puzzlekit.model.task import Step
from puzzlekit.rules.rule_set import Code
from puzzlekit.support.errors import LimitReached

Changes = list[tuple[int, int]]  # variables, each with the index of its new value

_STATES_BEFORE_REVIEW = 256  # after which at least half of the look-ups must be hits


class Unsuitable(Exception):
    """The memo cannot serve this puzzle, or does not pay."""


class _Recorder:
    __slots__ = ("__reads__", "__state__")  # names that no tuple has and no puzzle would ask for

    def __init__(self, state: State, reads: list[Any]) -> None:
        self.__state__ = state
        self.__reads__ = reads

    def __getitem__(self, index: Any) -> Any:
        self.__reads__.append(index)
        return self.__state__[index]

    def __len__(self) -> int:
        return len(self.__state__)

    def __refuse__(self, *_: object) -> NoReturn:
        self.__reads__.append([])  # no set can hold this, so the refusal stands even if `apply` catches the error
        raise Unsuitable

    __iter__ = __reversed__ = __contains__ = __getattr__ = __hash__ = __repr__ = __format__ = __refuse__
    __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = __refuse__
    __add__ = __radd__ = __mul__ = __rmul__ = __reduce_ex__ = __refuse__
    __class__ = property(__refuse__)  # `isinstance` reads it


Sequence.register(_Recorder)  # or a `match` would pass it over in silence


class _Case:
    """Some moves, in the states where one variable has one value.

    Attributes:
        moves: those that this value does not rule out by itself.
        variables: all that the moves have read in these states. `key` gets their values from a code.
        known: the changes of the legal moves, by that key.
    """

    __slots__ = ("key", "known", "moves", "variables")

    def __init__(self, variable: int, moves: list[Move]) -> None:
        self.moves = moves
        self.variables = {variable}
        self.key: Callable[[Code], Any] = itemgetter(variable)
        self.known: dict[Any, list[Changes]] = {}


class MoveMemo:
    """Gives the successors of codes, which hold the index of each variable's value. Any call may raise Unsuitable."""

    def __init__(self, task: FiniteTask, start: State) -> None:
        self._task = task
        self.encode = task.code_of
        self._values = [list(domain) for domain in task.domains]
        self._expanded = self._misses = self._next_comparison = 0
        # Moves that first read the same variable are looked up together. A case is made when its value first occurs.
        self._moves: dict[int, list[Move]] = {}
        for move in task.moves:
            reads: list[Any] = []
            try:
                task.puzzle.apply(_Recorder(start, reads), move)
                variable = range(len(start))[reads[0] if reads else 0]
                self._moves.setdefault(int(variable), []).append(move)
            except (LimitReached, MemoryError):
                raise
            except Exception:
                raise Unsuitable from None
        self._cases: list[tuple[int, dict[int, _Case]]] = [(variable, {}) for variable in self._moves]

    def decode(self, code: Code) -> State:
        return tuple(map(getitem, self._values, code))

    def steps(self, code: Code) -> list[Step]:
        """As `Task.steps`, in another order, and with None for each move."""
        steps = []
        recorder = None
        for variable, cases in self._cases:
            try:
                case = cases[code[variable]]
            except KeyError:
                case = cases[code[variable]] = _Case(variable, self._moves[variable])
            legal = case.known.get(case.key(code))
            if legal is None:
                if recorder is None:
                    recorder = _Recorder(self.decode(code), [])
                legal = self._learn(case, variable, code, recorder)
            for changes in legal:
                after = list(code)
                for target, value in changes:
                    after[target] = value
                steps.append((None, tuple(after), 1))
        self._expanded += 1
        if self._expanded > self._next_comparison:
            self._review(code, steps)
        return steps

    def _learn(self, case: _Case, variable: int, code: Code, recorder: _Recorder) -> list[Changes]:
        """Apply the case's moves, and remember what they do."""
        self._misses += 1
        apply, domains, reads = self._task.puzzle.apply, self._task.domains, recorder.__reads__
        legal = []
        try:
            if not case.known:
                case.moves = [move for move in case.moves if self._is_possible(move, variable, recorder)]
            reads.clear()
            for move in case.moves:
                changes = apply(recorder, move)
                if changes is None:
                    continue
                if type(changes) is not dict or (changes and min(changes) < 0):
                    raise Unsuitable
                legal.append([(target, domains[target][value][0]) for target, value in changes.items()])
            if not case.variables.issuperset(reads):
                case.variables.update(reads)
                case.key = itemgetter(*case.variables)
                case.known.clear()
            case.known[case.key(code)] = legal
        except (LimitReached, MemoryError):
            raise
        except Exception:
            raise Unsuitable from None
        return legal

    def _is_possible(self, move: Move, variable: int, recorder: _Recorder) -> bool:
        """Whether anything but this variable's value has a say in ruling the move out."""
        recorder.__reads__.clear()
        return self._task.puzzle.apply(recorder, move) is not None or not {variable}.issuperset(recorder.__reads__)

    def _review(self, code: Code, steps: list[Step]) -> None:
        """Compare a state's successors with the puzzle's own, and see whether the memo pays. The gaps between grow."""
        self._next_comparison = self._expanded + self._expanded // 2
        own = {after for _, after in self._task.successors(self.decode(code))}
        if own != {self.decode(after) for _, after, _ in steps}:
            raise Unsuitable
        if self._expanded > _STATES_BEFORE_REVIEW and 2 * self._misses > self._expanded * len(self._cases):
            raise Unsuitable
