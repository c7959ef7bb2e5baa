"""One path through the code: the guard that it has assumed so far, and the stand-ins for values that are not yet known.

A variable's values are numbered by *index*. The *guard* maps a variable to a bit mask of the indices that it may still
have on this path. A *fork* narrows one mask.

A value is *open* if it is a stand-in (an `Internal`), or a container that may have stand-ins in it.
"""

import operator
from collections.abc import Callable, Iterator, Sequence
from enum import Enum
from typing import Any

from puzzlekit.frontends.tracer.snapshots import is_unchanged, snapshot
from puzzlekit.rules.rule_set import Guard
from puzzlekit.support.errors import Untraceable

IMMUTABLE = frozenset({bool, int, float, str, bytes, type(None), tuple, frozenset, range})
_INERT = IMMUTABLE | {list, dict, set}  # reading these has no side effect
_MOST_LOOPS = 300_000  # backward jumps on one path, after which a loop is taken to be endless

Choice = tuple[int, int]  # a variable, and the mask of the values that a fork narrowed it to


class Diverged(BaseException):
    """A rerun with the same choices came to a different fork, so the code is not deterministic."""


class Internal:
    """A stand-in for a value. Only the interpreter may touch it."""

    __slots__ = ()


class Unknown(Internal):
    """A value that depends on one variable. `values` maps each index that the variable may have to the value there."""

    __slots__ = ("values", "variable")

    def __init__(self, variable: int, values: dict[int, Any]) -> None:
        self.variable = variable
        self.values = values


class Deferred(Internal):
    """A value that depends on many variables, and is worked out only if it must be."""

    __slots__ = ()

    def settled(self) -> Any:
        """The real value. The path forks on the variables that it depends on."""
        raise NotImplementedError

    def items(self) -> Iterator[Any]:
        """An iterator over the value. It may yield unknown values."""
        items: Iterator[Any] = iter(self.settled())
        return items


class OpenIterator(Internal):
    """An iterator that may yield unknown values."""

    __slots__ = ("items",)

    def __init__(self, items: Iterator[Any]) -> None:
        self.items = items


def inert(value: Any) -> bool:
    """Whether the value is of a built-in type or an enum, so that an operator on it has no side effect."""
    return type(value) in _INERT or isinstance(value, Enum)


def _snapshot_if_needed(operands: list[Any], compares: bool) -> list[Any]:
    """A snapshot by which to notice that an operation changed its operands. It is empty if no user's code can run."""
    return snapshot(operands) if compares or not _INERT.issuperset(map(type, operands)) else []


def is_or_equals(left: Any, right: Any) -> Any:
    """Equality as Python's containers test it on their items."""
    return left is right or left == right


def _part(position: int) -> Callable[[Any], Any]:
    return lambda whole: tuple.__getitem__(whole, position)


class TracePath:
    """One run of the code. It replays the given choices, and then takes the first option at each new fork.

    The other options go to `untried`, each as the list of choices that leads to it.

    Unknown values may sit only in *held* containers: tuples, lists and dicts that the interpreter made and that no
    other code has seen. `real` makes their contents real before any other code gets them.
    """

    def __init__(self, choices: Sequence[Choice]) -> None:
        self.guard: Guard = {}
        self.untried: list[tuple[Choice, ...]] = []
        self.held: dict[int, Any] = {}  # by id
        self.steps = 0  # a measure of the work done: instructions run, and possible values looked at
        self.changed_an_operand = False  # in an operation that was applied to every possible value
        self._choices = choices
        self._taken: list[Choice] = []
        self._loops = 0
        self._real_tuples: dict[int, Any] = {}  # by the id of the held tuple, so that one tuple stays one object

    @property
    def finished_choices(self) -> bool:
        """Whether every given choice has been replayed. If a run ends before that, it has diverged."""
        return len(self._taken) >= len(self._choices)

    def count_loop(self) -> None:
        self._loops += 1
        if self._loops > _MOST_LOOPS:
            raise Untraceable("a loop does not end on some state")

    def hold(self, container: Any) -> Any:
        """Mark a new container as held, and return it. A tuple of real values needs no holding."""
        if not isinstance(container, tuple) or any(map(self.is_open, container)):
            self.held[id(container)] = container
        return container

    def is_open(self, value: Any) -> bool:
        return isinstance(value, Internal) or id(value) in self.held

    def _fork(self, variable: int, options: Sequence[int]) -> int:
        """Narrow the variable to one of these disjoint masks, and return that mask."""
        taken = self._taken
        if len(taken) < len(self._choices):
            expected, mask = self._choices[len(taken)]
            if expected != variable or mask not in options:
                raise Diverged
        else:
            mask = options[0]
            self.untried += [(*taken, (variable, option)) for option in options[1:]]
        taken.append((variable, mask))
        self.guard[variable] = mask
        return mask

    def possible(self, unknown: Unknown) -> dict[int, Any]:
        """The unknown's values that the guard still allows, by the variable's index."""
        mask = self.guard.get(unknown.variable)
        if mask and mask.bit_count() == 1 and (index := mask.bit_length() - 1) in unknown.values:
            self.steps += 1
            return {index: unknown.values[index]}
        self.steps += len(unknown.values)
        if mask is None:
            return unknown.values
        return {index: value for index, value in unknown.values.items() if mask >> index & 1}

    def real(self, value: Any) -> Any:
        """The concrete value, which any code may be given. The path forks on each unknown that is still undecided."""
        if type(value) is Unknown:
            mask = self.guard.get(value.variable, 0)
            if mask.bit_count() == 1:  # the commonest case, as code often reads a variable again
                return value.values[mask.bit_length() - 1]
            masks: dict[int, int] = {}
            for index, option in self.possible(value).items():
                masks[id(option)] = masks.get(id(option), 0) | 1 << index
            options = list(masks.values())
            mask = self._fork(value.variable, options) if len(options) > 1 else options[0]
            return value.values[mask.bit_length() - 1]
        if id(value) in self.held:
            if isinstance(value, tuple):
                if id(value) not in self._real_tuples:
                    self._real_tuples[id(value)] = type(value)([self.real(item) for item in value])
                return self._real_tuples[id(value)]
            del self.held[id(value)]
            keys = range(len(value)) if type(value) is list else list(value)
            try:
                for key in keys:
                    value[key] = self.real(value[key])
            except BaseException:
                self.held[id(value)] = value  # the joining tracer may go on after a fork that it had forbidden
                raise
        elif isinstance(value, Deferred):
            return value.settled()
        elif isinstance(value, Internal):
            raise Untraceable("a generator, iterator or inner function is handed to code that cannot be followed")
        return value

    def joined(self, value: Any) -> Any:
        """Turn a tuple whose unknown parts all depend on one variable into one unknown. Other values stay."""
        if id(value) not in self.held or not isinstance(value, tuple):
            return value
        parts = list(map(self.joined, value))
        unknowns = [part for part in parts if self.is_open(part)]
        if any(type(part) is not Unknown or part.variable != unknowns[0].variable for part in unknowns):
            return value
        options = {}
        for index in self.possible(unknowns[0]):
            items = [part.values[index] if type(part) is Unknown else part for part in parts]
            options[index] = tuple.__new__(type(value), items)
        return Unknown(unknowns[0].variable, options)

    def parts(self, value: Any) -> list[Any] | None:
        """Split an unknown tuple into a list of unknowns. None unless all its possible values have one length."""
        if type(value) is not Unknown:
            return None
        options = self.possible(value).values()
        if any(getattr(type(option), "__iter__", None) is not tuple.__iter__ for option in options):
            return None
        lengths = {tuple.__len__(option) for option in options}
        if len(lengths) != 1:
            return None
        return [self.map(_part(position), value) for position in range(lengths.pop())]

    def truth(self, value: Any) -> bool:
        """`bool(value)`. An unknown forks in two at most: into its true values, and its false values."""
        if type(value) is not Unknown:
            return bool(value)
        true = false = 0
        for index, option in self.possible(value).items():
            if option is True:
                true |= 1 << index
            elif option is False:
                false |= 1 << index
            else:
                return bool(self.real(self.map(bool, value)))
        if true and false:
            return self._fork(value.variable, (true, false)) == true
        return bool(true)

    def unknown_matches(self, member: Any, sought: Any) -> bool:
        """Whether a container's member equals the item sought, where at least one of the two is an unknown."""
        if type(member) is type(sought) is Unknown and member.variable != sought.variable:
            sought = self.real(sought)  # after this one fork, each member forks only into equal and unequal
        return self.truth(self.binary(is_or_equals, member, sought, pure=True))

    def map(self, function: Callable[[Any], Any], unknown: Unknown, *others: Any, compares: bool = False) -> Any:
        """Apply a function to every possible value, without forking.

        `others` are the function's other operands. `compares` says that the function compares the items of containers,
        and so may run the user's code even if its operands are built-in.
        """
        options = self.possible(unknown)
        operands = [*options.values(), *others]
        before = _snapshot_if_needed(operands, compares)
        try:
            values = {index: function(value) for index, value in options.items()}
        except Exception:
            values = None
        if before:
            self._note_changes(operands, before)
        if values is None:  # fork, so that the error is raised only on the paths where it occurs
            return function(self.real(unknown))
        return Unknown(unknown.variable, values)

    def map_pair(self, function: Callable[[Any, Any], Any], left: Unknown, right: Unknown, compares: bool) -> Any:
        """Like `map`, for two unknowns of the same variable. Returns None if the function raises for some value."""
        options = self.possible(left)
        operands = [*options.values(), *right.values.values()]
        before = _snapshot_if_needed(operands, compares)
        try:
            results = {index: function(value, right.values[index]) for index, value in options.items()}
            return Unknown(left.variable, results)
        except Exception:
            return None
        finally:
            if before:
                self._note_changes(operands, before)

    def _note_changes(self, operands: list[Any], before: list[Any]) -> None:
        self.steps += len(before)
        self.changed_an_operand |= not is_unchanged(operands, before)

    def unary(self, function: Callable[[Any], Any], value: Any) -> Any:
        if type(value) is Unknown and all(map(inert, value.values.values())):
            return self.map(function, value)
        return function(self.real(value))

    def binary(self, function: Callable[[Any, Any], Any], left: Any, right: Any, *, pure: bool = False) -> Any:
        """Apply an operator, without forking where that is safe.

        It is safe on any operands if the operator is `pure`, as a comparison is, and otherwise on inert operands only.
        """
        compares = pure or function is operator.contains
        share_a_variable = type(left) is type(right) is Unknown and left.variable == right.variable
        if share_a_variable and (pure or all(map(inert, [*left.values.values(), *right.values.values()]))):
            result = self.map_pair(function, left, right, compares)
            if result is not None:
                return result
        if type(left) is Unknown and type(right) is not Unknown:
            right = self.real(right)
            if pure or (inert(right) and all(map(inert, left.values.values()))):
                return self.map(lambda value: function(value, right), left, right, compares=compares)
        left = self.real(left)
        if type(right) is Unknown and (pure or (inert(left) and all(map(inert, right.values.values())))):
            return self.map(lambda value: function(left, value), right, left, compares=compares)
        return function(left, self.real(right))

    def identical(self, left: Any, right: Any) -> Any:
        """`left is right`."""
        if isinstance(left, Unknown | Deferred) or isinstance(right, Unknown | Deferred):
            return self.binary(operator.is_, left, right, pure=True)
        if isinstance(left, tuple) and isinstance(right, tuple) and (self.is_open(left) or self.is_open(right)):
            raise Untraceable("it compares tuples with 'is'")
        return left is right
