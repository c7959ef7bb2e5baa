"""Which attributes of a puzzle its class works out from the start or the goal, and which attributes the rules read.

The code of the class becomes a graph of variables, with an edge from each variable to those that are computed from it.
Globals and the constants of the class are part of the rules, unless a method assigns to them.
"""

import inspect
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sized
from contextlib import suppress
from functools import cached_property, partial
from itertools import accumulate
from numbers import Number, Real
from types import CodeType, FunctionType, MemberDescriptorType
from typing import Any, NamedTuple, TypeAlias

import attrs

from puzzlekit.model.data_flow import (
    ATTRIBUTES,
    CHAINED,
    CLASS,
    GLOBAL,
    ITEM,
    LENGTH,
    Call,
    Flow,
    Value,
    blocks_of,
    flow_of,
    parameters_of,
    root_of,
)
from puzzlekit.model.errors import wrong_guess_suppressed
from puzzlekit.model.libraries import is_pure_library
from puzzlekit.model.puzzle import Puzzle, State

_NAMES_OF_ENDS = {
    "start": re.compile(r"start|initial|origin|source|begin", re.IGNORECASE),
    "goal": re.compile(r"goal|target|dest|final|finish|wanted|(^|_)end($|_)", re.IGNORECASE),
}
_ANY_ITEM = re.compile(r"\.\[-?\d*\]")


class Variable(NamedTuple):
    """A variable of some function; or, with no code, an attribute or a method of the puzzle."""

    name: str
    code: CodeType | None = None


Edges: TypeAlias = defaultdict[Variable, set[Variable]]


class _Scope(NamedTuple):
    function: Any
    puzzle: str  # the parameter that holds the puzzle


def is_cached_property(family: type, name: str) -> bool:
    """Of any library: a descriptor that is no method, and that the instance's own value then hides."""
    member = inspect.getattr_static(family, name, None)
    is_method = callable(member) or isinstance(member, classmethod)
    return hasattr(type(member), "__get__") and not (is_method or inspect.isdatadescriptor(member))


def attributes_of(puzzle: Puzzle) -> dict[str, Any]:
    """Those of the instance, in its dict or its slots, without the values of cached properties."""
    family = type(puzzle)
    found = {name: value for name, value in vars(puzzle).items() if not is_cached_property(family, name)}
    for cls in family.__mro__:
        for name, slot in vars(cls).items():
            is_cache = "__attrs_attrs__" in vars(cls) and name not in attrs.fields_dict(cls)  # attrs gives it a slot
            if type(slot) is MemberDescriptorType and not is_cache:
                with suppress(AttributeError):  # it is empty
                    found[name] = slot.__get__(puzzle)
    return found


def _closure(
    first: Iterable[Variable], edges: Mapping[Variable, set[Variable]], stops: Collection[str] = ()
) -> set[Variable]:
    """All that the edges lead to, without passing through the attributes that are `stops`."""
    reached = set(first)
    pending = list(reached)
    while pending:
        fresh = edges.get(pending.pop(), set()) - reached
        reached |= fresh
        pending += [variable for variable in fresh if variable.code or variable.name not in stops]
    return reached


def _have_equal_lengths(old: Any, new: Any) -> bool:
    """Whether two states do, and so do their rows."""
    if not (isinstance(old, Sized) and isinstance(new, Sized) and len(old) == len(new)):
        return False
    rows = zip(old, new, strict=True) if isinstance(old, tuple) and isinstance(new, tuple) else ()
    return all(_have_equal_lengths(one, other) for one, other in rows if isinstance(one, Sized))


def _paths_to(name: str) -> list[str]:
    """For `level.goal.row`, that and `level.goal`."""
    return list(accumulate(name.split("."), "{}.{}".format))[1:]


def _variadic_parameters_of(code: CodeType) -> list[str]:
    signature = inspect.getargs(code)
    return [name for name in (signature.varargs, signature.varkw) if name]


def _all_arguments(call: Call) -> Value:
    return Value(reads=call.result.reads - {call.callee.name})


def _attribute_names(variables: Iterable[Variable]) -> set[str]:
    return {variable.name for variable in variables if variable.code is None}


def functions_of(member: Any) -> list[FunctionType]:
    """Of a function, a property or a `partial`, without its decorators."""
    if isinstance(member, property):
        return functions_of(member.fget) + functions_of(member.fset)
    if isinstance(member, cached_property | partial):
        return functions_of(member.func)
    if callable(member) and not isinstance(member, staticmethod | type):
        member = inspect.unwrap(member)
    return [member] if isinstance(member, FunctionType) else []


def _names_in(first: Any) -> set[str]:
    """The attributes that a function, a class or an object could read, if it is given the whole puzzle."""
    names: set[str] = set()
    seen: set[FunctionType] = set()
    helpers = [first]
    while helpers:
        helper = helpers.pop()
        kind = helper if isinstance(helper, type) else type(helper)
        members = [helper] if issubclass(kind, Puzzle) else [helper, *_members_of(kind)]
        for function in {one for member in members for one in functions_of(member)} - seen:
            seen.add(function)
            if _is_followed(function):
                own = {name for block in blocks_of(function.__code__) for name in block.co_names}
                helpers += [function.__globals__[name] for name in own & function.__globals__.keys()]
                names |= own
    return names


def _members_of(kind: type) -> list[Any]:
    return [member for cls in kind.__mro__ if _is_followed(cls) for member in vars(cls).values()]


def _is_followed(code: type | FunctionType) -> bool:
    module = code.__module__ or ""
    return module.startswith("puzzlekit.puzzles.") or not is_pure_library(module)


class Dependencies:
    def __init__(self, puzzle: Puzzle) -> None:
        self._puzzle = puzzle
        self._attributes = attributes_of(puzzle)
        self._users: Edges = defaultdict(set)  # from a variable to those that are computed from it
        self._length_users: Edges = defaultdict(set)  # ...and to those that are computed from its length
        self._origins: Edges = defaultdict(set)  # from a variable to those that it is a plain copy of
        self._inputs: Edges = defaultdict(set)  # from a variable to all that it is computed from, outside loops
        self._reads: Edges = defaultdict(set)  # from a method to the attributes and methods that it reads
        self._writes: Edges = defaultdict(set)  # from a method to the attributes that it writes
        self._methods = defaultdict[str, list[FunctionType]](list)
        self._named: dict[int, set[str]] = {}  # by the id of a helper, the puzzle's attributes that it names
        self.shared: set[str] = set()  # the globals and the attributes of the class that methods assign to
        self._changed: set[Variable] = set()  # in place
        self._scopes: set[tuple[_Scope, Variable]] = set()
        members = [item for cls in type(puzzle).__mro__ if _is_followed(cls) for item in vars(cls).items()]
        for name, member in members:
            self._methods[name] += [one for one in functions_of(member) if one.__code__.co_argcount]
        for name, functions in list(self._methods.items()):
            for function in functions:
                self._add(_Scope(function, function.__code__.co_varnames[0]), Variable(name))
        for name, member in members:
            if isinstance(member, classmethod | staticmethod):
                self._add_factory(name, member.__func__)

    def read_by(self, members: Iterable[str]) -> set[str]:
        return _attribute_names(_closure(map(Variable, members), self._reads))

    def written_by(self, members: Iterable[str]) -> set[str]:
        return {written.name for name in self.read_by(members) for written in self._writes[Variable(name)]}

    def changed_in_place(self) -> set[str]:
        """The attributes, such as a list that the constructor appends to under any name."""
        names = self._attributes.keys() - _NAMES_OF_ENDS.keys()
        return {name for name in names if _closure([Variable(name)], self._origins) & self._changed}

    def rebuilt_collections(self) -> set[str]:
        """The attributes that are computed from their namesake, as in `self.walls = set(walls) - {goal}`."""
        rebuilt = set()
        for name, value in self._attributes.items():
            attribute = [Variable(name)]
            inputs = _closure(attribute, self._inputs) - _closure(attribute, self._origins)
            is_from_namesake = any(one.code and one.name == name.lstrip("_") for one in inputs)
            if is_from_namesake and isinstance(value, Collection) and name not in _NAMES_OF_ENDS:
                rebuilt.add(name)
        return rebuilt

    def parts_holding(self, end: str, state: State) -> set[str]:
        """The parts of attributes that hold the end, such as `level.goal` after `self.goal = self.level.goal`."""
        parts = set()
        for name, code in self._aliases(end, state):
            root, _, path = name.partition(".")
            if path and code:
                holders = [one for one in self._attributes if Variable(root, code) in self._origins[Variable(one)]]
                parts |= {path} if root in code.co_varnames[:1] else {f"{holder}.{path}" for holder in holders}
        if self._is_number(end) and isinstance(state, int) and 0 <= state <= self._old(end):
            parts = set(filter(_NAMES_OF_ENDS[end].search, parts))  # any other is a size
        return {part for part in parts if root_of(part) not in _NAMES_OF_ENDS}

    def derived(self, end: str, state: State, *, fixed: Collection[str] = ()) -> set[str]:
        """The attributes that could change if an end were this state, other than through the `fixed` attributes."""
        aliases = self._aliases(end, state)
        return self._derived(end, state, aliases, fixed) | self._outgrown_bounds(end, state, aliases)

    def derived_from_aliases(self, end: str, state: State) -> set[str]:
        """Those that depend on the end without reading it from the puzzle, as from a local variable."""
        aliases = self._aliases(end, state) - {Variable(end)}
        return self._derived(end, state, aliases, _NAMES_OF_ENDS) | self._outgrown_bounds(end, state, aliases)

    def parameter_for(self, end: str) -> str | None:
        """The parameter of `__init__` that is this end under another name."""
        constructor = next(iter(self._methods["__init__"]), None)
        if constructor is None:
            return None
        code, aliases = constructor.__code__, self._aliases(end, None)
        names = [name for name in parameters_of(code) if Variable(name, code) in aliases]
        names = [name for name in names if _NAMES_OF_ENDS[end].search(name) or not self._is_number(end)]
        return names[0] if len(names) == 1 else None

    def _derived(self, end: str, state: State, aliases: set[Variable], fixed: Collection[str]) -> set[str]:
        keeps_lengths = _have_equal_lengths(self._old(end), state)
        edges = dict(self._users)
        for variable, users in self._length_users.items():
            if not (keeps_lengths and variable in aliases):
                edges[variable] = edges.get(variable, set()) | users
        reached = _attribute_names(_closure(aliases, edges, fixed))
        sizes = {variable.name for variable in aliases if self._is_size(variable.name, end)}
        sizes -= self.read_by(self._properties_in_use(end))  # a property works its value out from the size
        return (reached & {*self._attributes, *self.shared}) - sizes - {end}

    def _properties_in_use(self, end: str) -> list[str]:
        names, family = {end, *_attribute_names(set().union(*self._reads.values()))}, type(self._puzzle)
        return [
            one for one in names if isinstance(inspect.getattr_static(family, one, None), property | cached_property)
        ]

    def _outgrown_bounds(self, end: str, state: State, aliases: set[Variable]) -> set[str]:
        """The numbers that lie between the old goal and the new, and were computed from an input of the old goal.

        Such an input may describe the rules too, as the text of a maze does, so it is not an alias.
        """
        if not (end == "goal" and self._is_number(end) and isinstance(state, int)):
            return set()
        inputs = _closure(self._aliases(end, state), self._inputs)
        reached = _closure(aliases | (inputs - {Variable(end)}), self._users, _NAMES_OF_ENDS)
        related = _attribute_names(reached - inputs) - _NAMES_OF_ENDS.keys()
        computed = {name for name in related if not self._origins[Variable(name)] & inputs}
        numbers: dict[str, Any] = {name: self._attributes.get(name) for name in computed}
        return {name for name, bound in numbers.items() if isinstance(bound, Real) and state > bound >= self._old(end)}

    @cached_property
    def _tested_goals(self) -> dict[str, State]:
        """The attributes that `is_goal` reads and that are goals themselves, whatever their names."""
        kind = type(getattr(self._puzzle, "start", None))
        goals = {}
        for name in sorted(self.read_by(["is_goal"]) & (self._attributes.keys() - {"start"})):
            with wrong_guess_suppressed():
                if type(self._attributes[name]) is kind and self._puzzle.is_goal(self._attributes[name]):
                    goals[name] = self._attributes[name]
        return goals

    def _old(self, end: str) -> Any:
        if end == "goal" and not hasattr(self._puzzle, end):
            return next(iter(self._tested_goals.values()), None)
        return getattr(self._puzzle, end, None)

    def _is_number(self, end: str) -> bool:
        return type(self._old(end)) is int

    def _pairs_of_ends(self) -> set[Variable]:
        """Each `pair` of `self.start, self.goal = pair`."""
        items = _closure(map(Variable, _NAMES_OF_ENDS), self._origins)
        pairs = {Variable(name.removesuffix(".[0]"), code) for name, code in items if name.endswith(".[0]")}
        return {
            pair
            for pair in pairs
            if Variable(f"{pair.name}.[1]", pair.code) in items
            and Variable(f"{pair.name}.[2]", pair.code) not in self._users
        }

    def _aliases(self, end: str, state: State) -> set[Variable]:
        """The end, and the variables that hold it under other names."""
        is_named = _NAMES_OF_ENDS[end].search
        aliases = {Variable(end), *self._pairs_of_ends()}
        if end == "goal":
            aliases |= {
                Variable(name) for name in self.read_by(["is_goal"]) & self._attributes.keys() if is_named(name)
            }
            aliases |= {one for one in map(Variable, self._tested_goals) if self._can_be_alias(one, end, state)}
        pending = list(aliases)
        while pending:
            variable = pending.pop()
            named = {one for one in self._inputs[variable] if is_named(one.name)}
            fresh = {one for one in self._origins[variable] | named if self._can_be_alias(one, end, state)} - aliases
            aliases |= fresh
            pending += fresh
        return aliases

    def _is_size(self, name: str, end: str) -> bool:
        """In `self.goal = self.size = size`, the goal follows from the size. It is not the other way round."""
        if name.startswith(CHAINED):
            copies = [one for one, origins in self._origins.items() if name in {origin.name for origin in origins}]
            return any(self._is_size(one.name, end) for one in copies if one.name not in _NAMES_OF_ENDS)
        is_kept = name == "n" or name in self._attributes
        names = [name, *(origin.name for origin in self._origins[Variable(name)])]
        return is_kept and self._is_number(end) and not any(map(_NAMES_OF_ENDS[end].search, names))

    def _can_be_alias(self, variable: Variable, end: str, state: State) -> bool:
        if variable.code is None and variable.name not in self._attributes:
            return False
        if self._is_size(variable.name, end):  # what was worked out from a size was not meant for an end beyond it
            return isinstance(state, int) and not 0 <= state <= self._old(end)
        return variable.name == end or variable.name not in _NAMES_OF_ENDS

    # Building the graph

    def _add(self, scope: _Scope, method: Variable) -> None:
        """`method` is the one that runs this code."""
        if (scope, method) in self._scopes:
            return
        self._scopes.add((scope, method))
        code = scope.function.__code__
        for block in blocks_of(code):
            self._add_block(scope, flow_of(block), method)
        for value in flow_of(code).returns:
            self._add_copy(scope, method, value)

    def _add_factory(self, name: str, function: Any) -> None:
        """A method such as `__new__`, where the puzzle is whichever variable gets a start or a goal."""
        for assignment in flow_of(function.__code__).assignments if isinstance(function, FunctionType) else ():
            holder, _, attribute = assignment.target.partition(".")
            if attribute in _NAMES_OF_ENDS:
                self._add(_Scope(function, holder), Variable(name))

    def _add_block(self, scope: _Scope, flow: Flow, method: Variable) -> None:
        reads = Value(reads=frozenset(flow.reads - {scope.puzzle}))
        for value in reads, *(call.result for call in flow.calls if scope.puzzle in call.result.reads):
            for source, edges in self._sources(scope, value):
                if source.code is None:
                    self._reads[method].add(source)
                    edges[source].add(method)
                elif source.name.startswith(f"{scope.puzzle}."):  # a part of an attribute
                    self._reads[method].add(Variable(source.name.partition(".")[2]))
        for target, value, is_in_loop in flow.assignments:
            self._write(scope, target, value, method)
            variable = self._variable(scope, target)
            if variable and self._is_shared(scope, target):
                self.shared.add(variable.name)
            if variable and not is_in_loop and self._is_whole(scope, target):
                self._add_copy(scope, variable, value)
        for target, value in flow.changes:
            shared = [one.value.name for one in flow.assignments if one.target == root_of(target)]
            for name in target, *shared:
                self._change(scope, name, value, method)
        for call in flow.calls:
            self._add_call(scope, call, method)

    def _change(self, scope: _Scope, target: str, value: Value, method: Variable) -> None:
        if target.startswith(GLOBAL):  # such as a logger
            return
        if not isinstance(self._value(scope, target), Number | str | frozenset | tuple):  # which `+=` only replaces
            self._write(scope, target, value, method)
            self._changed.update(self._variables(scope, target))

    def _write(self, scope: _Scope, target: str, value: Value, method: Variable) -> None:
        inputs = frozenset(name for name in value.reads if not name.startswith(f"{target}."))  # not its own methods
        for variable in self._variables(scope, target):
            for source, edges in self._sources(scope, value._replace(reads=inputs)):
                edges[source].add(variable)
            if variable.code is None:
                self._writes[method].add(variable)

    def _add_copy(self, scope: _Scope, variable: Variable, value: Value) -> None:
        self._inputs[variable] |= {source for source, _ in self._sources(scope, value)}
        if self._is_whole(scope, value.name) and (origin := self._variable(scope, value.name)):
            self._origins[variable].add(origin)
        elif "." in value.name and ITEM not in value.name and not value.name.startswith("."):
            self._origins[variable].add(Variable(value.name, scope.function.__code__))  # such as pair[1]

    def _add_call(self, scope: _Scope, call: Call, method: Variable) -> None:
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
        """Each with the number of its parameters that are bound already."""
        owner, _, member = name.rpartition(".")
        if owner == scope.puzzle:
            return [(function, 1) for function in self._methods.get(member, ()) if function is not scope.function]
        callee = self._value(scope, name)
        if isinstance(callee, type):
            callee = inspect.getattr_static(callee, member, None)
        return [(callee, 0)] if isinstance(callee, FunctionType) else []

    def _value(self, scope: _Scope, name: str) -> Any:
        """Of the global, the attribute or the enclosing variable with which a name begins."""
        root, function = root_of(name), scope.function
        if root.startswith(GLOBAL):
            value = function.__globals__.get(root.removeprefix(GLOBAL))
            return vars(value).get(name.split(".")[1]) if inspect.ismodule(value) and "." in name else value
        if root == scope.puzzle and "." in name:
            return self._attributes.get(name.split(".")[1])
        cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
        with suppress(KeyError, ValueError):
            return cells[root].cell_contents
        return None

    def _is_whole(self, scope: _Scope, name: str) -> bool:
        return "." not in name.removeprefix(f"{scope.puzzle}.")

    def _is_class(self, scope: _Scope, name: str) -> bool:
        if name == scope.puzzle + CLASS:
            return True
        return "." not in name and any(self._value(scope, name) is cls for cls in type(self._puzzle).__mro__)

    def _is_shared(self, scope: _Scope, target: str) -> bool:
        """Whether an assignment to it changes the other puzzles of the class too."""
        owner, _, member = target.rpartition(".")
        return self._is_class(scope, owner) if owner else member.startswith(GLOBAL)

    def _variable(self, scope: _Scope, name: str) -> Variable | None:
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
        """All that a name may stand for."""
        if name.startswith(scope.puzzle + ATTRIBUTES):
            return [Variable(attribute) for attribute in self._attributes]
        variable = self._variable(scope, name)
        return [variable] if variable else []

    def _sources(self, scope: _Scope, value: Value) -> Iterator[tuple[Variable, Edges]]:
        """The variables that a value depends on, each with the edges that this dependence belongs in."""
        for name in value.reads:
            whole = name.removesuffix(LENGTH)
            edges = self._length_users if name != whole else self._users
            for variable in self._variables(scope, name):
                yield variable, edges if self._is_whole(scope, _ANY_ITEM.sub("", whole)) else self._users
            if not (self._is_whole(scope, whole) or name.startswith(GLOBAL)):  # such as level.goal, a possible alias
                yield from ((Variable(path, scope.function.__code__), edges) for path in _paths_to(whole))
        if scope.puzzle in value.reads:
            for helper in (self._value(scope, name) for name in value.reads):
                if id(helper) not in self._named:
                    self._named[id(helper)] = _names_in(helper) & {*self._attributes, *self._methods, *_NAMES_OF_ENDS}
                yield from ((Variable(name), self._users) for name in self._named[id(helper)])
