"""A graph of what the code of a puzzle's class computes from what.

A node is a `Variable`: a local variable of one function, or an attribute or a method of the puzzle. The edges come from
the summaries of bytecode in `data_flow`, for each method of the class and each helper that is given the puzzle.
Globals and constants of the class count as part of the rules, unless a method assigns to them.
"""

import inspect
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import accumulate
from numbers import Number
from types import CodeType, FunctionType
from typing import Any, NamedTuple, TypeAlias

from puzzlekit.model.members import ENDS
from puzzlekit.model.other_ends.introspection import attributes_of, functions_of, members_of, names_read_by
from puzzlekit.model.puzzle import Puzzle
from puzzlekit.support.data_flow import (
    ATTRIBUTES,
    CLASS,
    GLOBAL,
    ITEM,
    LENGTH,
    AbstractValue,
    CallSite,
    Flow,
    blocks_of,
    flow_of,
    parameters_of,
    root_of,
)

_ANY_ITEM = re.compile(r"\.\[-?\d*\]")


class Variable(NamedTuple):
    """A local variable of the function with this `code`; or, with no code, an attribute or a method of the puzzle."""

    name: str
    code: CodeType | None = None


Edges: TypeAlias = defaultdict[Variable, set[Variable]]


class _Scope(NamedTuple):
    """A function that is given the puzzle."""

    function: Any
    puzzle: str  # the name of the parameter that holds the puzzle


def reachable(
    first: Iterable[Variable], edges: Mapping[Variable, set[Variable]], stops: Collection[str] = ()
) -> set[Variable]:
    """Return the variables that the edges lead to, `first` included. Paths end at the attributes named in `stops`."""
    reached = set(first)
    pending = list(reached)
    while pending:
        fresh = edges.get(pending.pop(), set()) - reached
        reached |= fresh
        pending += [variable for variable in fresh if variable.code or variable.name not in stops]
    return reached


def _paths_to(name: str) -> list[str]:
    """Return the dotted prefixes of a name: `level.goal` and `level.goal.row` for `level.goal.row`."""
    return list(accumulate(name.split("."), "{}.{}".format))[1:]


def _variadic_parameters_of(code: CodeType) -> list[str]:
    signature = inspect.getargs(code)
    return [name for name in (signature.varargs, signature.varkw) if name]


def _all_arguments(call: CallSite) -> AbstractValue:
    return AbstractValue(reads=call.result.reads - {call.callee.name})


class VariableGraph:
    """The graph of one puzzle.

    Attributes:
        attributes: the values of the instance's attributes, by name.
        methods: for each name in the class or its bases, the functions behind it.
        users: edges from a variable to the variables that are computed from it.
        length_users: edges from a variable to the variables that are computed from its length alone.
        origins: edges from a variable to the variables that it is a plain copy of.
        inputs: edges from a variable to the variables that it is computed from, outside loops.
        reads: edges from a method to the attributes and methods that it reads.
        writes: edges from a method to the attributes that it writes.
        shared: the globals and the class attributes that methods assign to. All instances share them.
        changed: the variables whose values are changed in place.
    """

    def __init__(self, puzzle: Puzzle) -> None:
        self.attributes = attributes_of(puzzle)
        self.methods = defaultdict[str, list[FunctionType]](list)
        self.users: Edges = defaultdict(set)
        self.length_users: Edges = defaultdict(set)
        self.origins: Edges = defaultdict(set)
        self.inputs: Edges = defaultdict(set)
        self.reads: Edges = defaultdict(set)
        self.writes: Edges = defaultdict(set)
        self.shared: set[str] = set()
        self.changed: set[Variable] = set()
        self._puzzle = puzzle
        self._names_by_helper: dict[int, set[str]] = {}  # by a helper's id, the members of the puzzle that it names
        self._scopes: set[tuple[_Scope, Variable]] = set()

        members = members_of(type(puzzle))
        for name, member in members:
            self.methods[name] += [function for function in functions_of(member) if function.__code__.co_argcount]
        for name, functions in list(self.methods.items()):
            for function in functions:
                self._add(_Scope(function, function.__code__.co_varnames[0]), Variable(name))
        for name, member in members:
            if isinstance(member, classmethod | staticmethod):
                self._add_factory(name, member.__func__)

    def _add(self, scope: _Scope, method: Variable) -> None:
        """Add the edges of one function. `method` is the puzzle's method that runs it, directly or through helpers."""
        if (scope, method) in self._scopes:
            return
        self._scopes.add((scope, method))
        code = scope.function.__code__
        for block in blocks_of(code):
            self._add_block(scope, flow_of(block), method)
        for value in flow_of(code).returns:
            self._add_copy(scope, method, value)

    def _add_factory(self, name: str, function: Any) -> None:
        """Add a class method or a static method. The puzzle is whichever variable is given a start or a goal."""
        if not isinstance(function, FunctionType):
            return
        for assignment in flow_of(function.__code__).assignments:
            holder, _, attribute = assignment.target.partition(".")
            if attribute in ENDS:
                self._add(_Scope(function, holder), Variable(name))

    def _add_block(self, scope: _Scope, flow: Flow, method: Variable) -> None:
        reads = AbstractValue(reads=frozenset(flow.reads - {scope.puzzle}))
        calls_given_the_puzzle = [call.result for call in flow.calls if scope.puzzle in call.result.reads]
        for value in reads, *calls_given_the_puzzle:
            for source, edges in self._sources(scope, value):
                if source.code is None:
                    self.reads[method].add(source)
                    edges[source].add(method)
                elif source.name.startswith(f"{scope.puzzle}."):  # a part of an attribute
                    self.reads[method].add(Variable(source.name.partition(".")[2]))
        for target, value, is_in_loop in flow.assignments:
            self._write(scope, target, value, method)
            variable = self._variable(scope, target)
            if variable and self._is_shared(scope, target):
                self.shared.add(variable.name)
            if variable and not is_in_loop and self._is_whole(scope, target):
                self._add_copy(scope, variable, value)
        for target, value in flow.changes:
            # After `table = self.table`, a change to `table` is a change to the attribute too.
            aliases = [assigned.value.name for assigned in flow.assignments if assigned.target == root_of(target)]
            for name in target, *aliases:
                self._change(scope, name, value, method)
        for call in flow.calls:
            self._add_call(scope, call, method)

    def _change(self, scope: _Scope, target: str, value: AbstractValue, method: Variable) -> None:
        """Record that the object named `target` is changed in place, in a way that depends on `value`."""
        if target.startswith(GLOBAL):  # such as a logger
            return
        is_immutable = isinstance(self._value(scope, target), Number | str | frozenset | tuple)
        if not is_immutable:
            self._write(scope, target, value, method)
            self.changed.update(self._variables(scope, target))

    def _write(self, scope: _Scope, target: str, value: AbstractValue, method: Variable) -> None:
        """Record that `target` depends on all that the value reads, other than the target's own methods and parts."""
        inputs = frozenset(name for name in value.reads if not name.startswith(f"{target}."))
        for variable in self._variables(scope, target):
            for source, edges in self._sources(scope, value._replace(reads=inputs)):
                edges[source].add(variable)
            if variable.code is None:
                self.writes[method].add(variable)

    def _add_copy(self, scope: _Scope, variable: Variable, value: AbstractValue) -> None:
        """Record the inputs of a variable that is set to this value, and its origin if the value is a plain name."""
        self.inputs[variable] |= {source for source, _ in self._sources(scope, value)}
        if self._is_whole(scope, value.name) and (origin := self._variable(scope, value.name)):
            self.origins[variable].add(origin)
        elif "." in value.name and ITEM not in value.name and not value.name.startswith("."):
            self.origins[variable].add(Variable(value.name, scope.function.__code__))  # such as pair[1]

    def _add_call(self, scope: _Scope, call: CallSite, method: Variable) -> None:
        """Connect a call's arguments to the callee's parameters, and add the callee if it is given the puzzle."""
        for function, bound in self._callees(scope, call.callee.name):
            code = function.__code__
            arguments = dict(zip(code.co_varnames[bound : code.co_argcount], call.positional, strict=False))
            arguments |= call.keywords
            if call.unpacked:
                arguments = dict.fromkeys(parameters_of(code)[bound:], call.unpacked)
            if bound:
                arguments |= dict.fromkeys(_variadic_parameters_of(code), _all_arguments(call))
            holders = [name for name, argument in arguments.items() if argument.name == scope.puzzle]
            for holder in holders:
                self._add(_Scope(function, holder), method)
            for name, argument in arguments.items():
                if name in flow_of(code).changed_parameters():
                    self._change(scope, argument.name, call.result, method)
                if (bound or holders) and name not in holders:
                    self._add_copy(scope, Variable(name, code), argument)
                    for source, edges in self._sources(scope, argument):
                        edges[source].add(Variable(name, code))

    def _callees(self, scope: _Scope, name: str) -> list[tuple[FunctionType, int]]:
        """Return the functions that a name may call, each with the number of its parameters that are already bound."""
        owner, _, member = name.rpartition(".")
        if owner == scope.puzzle:
            return [(function, 1) for function in self.methods.get(member, ()) if function is not scope.function]
        callee = self._value(scope, name)
        if isinstance(callee, type):
            callee = inspect.getattr_static(callee, member, None)
        return [(callee, 0)] if isinstance(callee, FunctionType) else []

    def _value(self, scope: _Scope, name: str) -> Any:
        """Return the current value of the global, attribute or closure variable that a name begins with, or None."""
        root = root_of(name)
        function = scope.function
        if root.startswith(GLOBAL):
            value = function.__globals__.get(root.removeprefix(GLOBAL))
            return vars(value).get(name.split(".")[1]) if inspect.ismodule(value) and "." in name else value
        if root == scope.puzzle and "." in name:
            return self.attributes.get(name.split(".")[1])
        cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
        with suppress(KeyError, ValueError):
            return cells[root].cell_contents
        return None

    def _is_whole(self, scope: _Scope, name: str) -> bool:
        """Whether a name is a whole variable or attribute, and not a part of one."""
        return "." not in name.removeprefix(f"{scope.puzzle}.")

    def _is_class(self, scope: _Scope, name: str) -> bool:
        """Whether a name stands for the puzzle's class or one of its bases."""
        if name == scope.puzzle + CLASS:
            return True
        return "." not in name and any(self._value(scope, name) is cls for cls in type(self._puzzle).__mro__)

    def _is_shared(self, scope: _Scope, target: str) -> bool:
        """Whether an assignment to the target changes the other puzzles of the class too."""
        owner, _, member = target.rpartition(".")
        return self._is_class(scope, owner) if owner else member.startswith(GLOBAL)

    def _variable(self, scope: _Scope, name: str) -> Variable | None:
        """Return the node that a name belongs to: for `self.table.[0]`, the attribute `table`."""
        root, *parts = name.split(".")
        if parts[1:] and self._is_class(scope, f"{root}.{parts[0]}"):
            return Variable(parts[1])
        if parts and self._is_class(scope, root):
            return Variable(parts[0])
        if root.startswith(GLOBAL):
            return Variable(root)
        if root == scope.puzzle:
            return Variable(parts[0]) if parts and f".{parts[0]}" != ITEM else None
        return Variable(root, scope.function.__code__) if root else None

    def _variables(self, scope: _Scope, name: str) -> list[Variable]:
        """Return all the nodes that a name may stand for. An attribute whose name is computed may be any attribute."""
        if name.startswith(scope.puzzle + ATTRIBUTES):
            return [Variable(attribute) for attribute in self.attributes]
        variable = self._variable(scope, name)
        return [variable] if variable else []

    def _sources(self, scope: _Scope, value: AbstractValue) -> Iterator[tuple[Variable, Edges]]:
        """Yield each variable that a value depends on, with the map for that edge: `users` or `length_users`."""
        for name in value.reads:
            whole = name.removesuffix(LENGTH)
            edges = self.length_users if name != whole else self.users
            for variable in self._variables(scope, name):
                yield variable, edges if self._is_whole(scope, _ANY_ITEM.sub("", whole)) else self.users
            if not (self._is_whole(scope, whole) or name.startswith(GLOBAL)):  # such as level.goal, a possible alias
                yield from ((Variable(path, scope.function.__code__), edges) for path in _paths_to(whole))
        if scope.puzzle in value.reads:
            for helper in (self._value(scope, name) for name in value.reads):
                if id(helper) not in self._names_by_helper:
                    self._names_by_helper[id(helper)] = names_read_by(helper) & {*self.attributes, *self.methods, *ENDS}
                yield from ((Variable(name), self.users) for name in self._names_by_helper[id(helper)])
