"""Tells whether the compiler of the releases before 0.3 may have got a puzzle's code wrong.

A search that those releases saved over such code must not go on. The test errs on the side of starting again: it looks
at all the code and data that the class reaches, and asks whether a construct is there, not whether it ran.
"""

import dis
import itertools
from collections import Counter, deque
from collections.abc import Iterator, Mapping, Sequence
from enum import Enum
from functools import cmp_to_key, reduce
from math import isnan
from operator import methodcaller
from types import CodeType, FunctionType, GetSetDescriptorType, MemberDescriptorType
from typing import Any, NamedTuple

from puzzlekit.frontends.records import HOOKS, has_parts, is_generated, parts_of
from puzzlekit.model.code_digest import hashed_form, reached_values
from puzzlekit.model.other_ends.introspection import functions_of
from puzzlekit.model.puzzle import Puzzle
from puzzlekit.model.task import Task
from puzzlekit.storage.states import load_states
from puzzlekit.support.data_flow import (
    CHANGING_FUNCTIONS,
    CHANGING_METHODS,
    GLOBAL,
    CallSite,
    blocks_of,
    flow_of,
    root_of,
)
from puzzlekit.support.libraries import is_pure_library, library_folders

_FAULTY_ROWS = range(65, 129)  # the lengths of the rows of small cells that LLVM unpacked wrongly
_STATES_SAMPLED = 5000
_ROOM_TO_GROW = 2  # a layout gave a row of varying length up to this many times the cells that it needed
_NEVER_COMPILED = {  # members of a puzzle that no saved search compiled
    *("__post_init__", "__attrs_post_init__", "describe", "draw", "draw_item", "format_move"),
    *("format_state", "forms", "heuristic", "parse_move", "parse_state", "solvers", "why_illegal", "why_unsolvable"),
}
_FOLDED = {"__init__", "start", "goal"}  # members that Python ran, even where compiled code named them
_HARMLESS_SPECIAL_METHODS = {*HOOKS, "__init__", "__hash__", "__repr__", "__str__", "__format__", "__annotate_func__"}
_READING_AHEAD = itertools.pairwise, itertools.accumulate, itertools.groupby, reduce
_TUPLE_METHODS = "_replace", "compare", "equals", "stepped"  # which the compiler replaced by its own, on a tuple
_LOADS_BY_NAME = "LOAD_GLOBAL", "LOAD_ATTR", "LOAD_METHOD"


class _Example(NamedTuple):
    field: int


_PLAIN_MEMBERS = FunctionType, property, staticmethod, classmethod, MemberDescriptorType, GetSetDescriptorType
_NAMED_TUPLE_FIELD = type(vars(_Example)["field"])


def faulty_construct(task: Task, layouts: Sequence[bytes]) -> str | None:
    """A noun phrase for a construct in the puzzle that could be miscompiled, or None. Its code must not be opaque.

    `layouts` are the pickled layouts that were saved. A finished checkpoint has none.
    """
    fields = [field for layout in layouts for field in _fields_in(load_states(layout)[0])]
    rows = _saved_rows(fields) if layouts else _possible_rows(_deep_sample(task))
    if any(length in _FAULTY_ROWS for length in rows):
        return "a row of 65 to 128 small cells"
    for kind, _, cls, *_ in fields:
        if kind == "record" and not has_parts(cls):  # it was taken apart as a plain record, which it is not
            return f"the class {cls.__name__}"
    return next(_ReachedCode(task.puzzle, task.start).faulty_constructs(), None)


def _fields_in(description: Sequence[Any]) -> Iterator[Sequence[Any]]:
    """A field of a saved layout, and all the fields within it."""
    yield description
    match description:
        case "record", _, _, parts:
            for part in parts:
                yield from _fields_in(part)
        case "runs", _, _, _, item, _, _:
            yield from _fields_in(item)


def _saved_rows(fields: list[Sequence[Any]]) -> Iterator[int]:
    """For each sequence whose cells fit in a byte, the number of cells that it has room for."""
    for field in fields:
        match field:
            case "runs", _, _, _, ("number" | "coded", _, bits, *_), most, _ if bits <= 8:
                yield most


def _deep_sample(task: Task) -> list[Any]:
    """Some states, found depth first, because rows that grow are longest far from the start."""
    seen = {task.start}
    pending = [task.start]
    while pending and len(seen) < _STATES_SAMPLED:
        fresh = [after for _, after in task.successors(pending.pop()) if after not in seen]
        seen.update(fresh)
        pending += fresh
    return list(seen)


def _possible_rows(values: list[Any]) -> Iterator[int]:
    """The lengths that a layout could have given to the rows in these states, or in one part of them."""
    sequences = [parts_of(value) for value in values if has_parts(type(value))]
    sequences += [value for value in values if isinstance(value, str)]
    flattened = [sum(len(part) for part in parts if isinstance(part, tuple | str)) for parts in sequences]
    for lengths in set(map(len, sequences)), set(flattened):
        if len(lengths) > 1:
            yield from range(max(lengths), _ROOM_TO_GROW * max(lengths) + 1)
        else:
            yield from lengths
    for column in itertools.zip_longest(*(parts for parts in sequences if not isinstance(parts, str))):
        yield from _possible_rows(list(set(column)))


def _is_library(function: FunctionType) -> bool:
    """Whether a library, or the catalogue, wrote the function."""
    is_installed = function.__code__.co_filename.startswith((*library_folders(), "<frozen"))
    return is_generated(function) or (is_installed and is_pure_library(function.__globals__.get("__name__", "")))


def _is_users_class(value: Any) -> bool:
    return isinstance(value, type) and not is_pure_library(value.__module__)


class _ReachedCode:
    """The user's functions and values that a puzzle reaches, less the methods that were never compiled."""

    def __init__(self, puzzle: Puzzle, start: Any) -> None:
        reached = reached_values((puzzle, start), type(puzzle))
        self._start = start
        self._mentions = Counter(map(id, reached))
        self._values = list({id(value): value for value in reached}.values())
        members = [item for cls in type(puzzle).__mro__ for item in vars(cls).items()]
        self._methods = {function: name for name, member in members for function in functions_of(hashed_form(member))}
        functions = [value for value in self._values if isinstance(value, FunctionType) and not _is_library(value)]
        named = {name for function in functions for block in blocks_of(function.__code__) for name in block.co_names}
        unused = (_NEVER_COMPILED - named) | _FOLDED
        self._functions = [function for function in functions if self._methods.get(function) not in unused]
        self._blocks = [block for function in self._functions for block in blocks_of(function.__code__)]
        self._steps = [step for block in self._blocks for step in dis.get_instructions(block)]
        self._calls = [call for block in self._blocks for call in flow_of(block).calls]
        self._loads = Counter(step.argval for step in self._steps if step.opname in _LOADS_BY_NAME)

    def faulty_constructs(self) -> Iterator[str]:
        for cls in filter(_is_users_class, self._values):
            yield from _faulty_members(cls)
        for name in self._indirect_changers():
            yield f"a list or dict that {name} changes"
        for function in _READING_AHEAD:
            if self._uses(function) and any(flow_of(block).changes for block in self._blocks):
                yield f"{function.__name__} over a list that changes"
        yield from (f"the object that {block.co_qualname} changes" for block in self._blocks if _changes_objects(block))
        yield from (name for name in ("Random", "UserList") if name in self._loads)
        if self._compares_identities():
            yield "`is` between two variables"
        if any(map(_sorts_by_itself, self._calls)):
            yield "a sort whose key reads the list"
        if self._has_nan():
            yield "NaN"
        if self._uses(cmp_to_key) or (self._has_sets() and self._may_sort_sets()):
            yield "sorting by a partial order"
        if self._has_other_mappings():
            yield "a mapping that is no dict"
        if self._has_bounded_deques():
            yield "a deque with a maxlen"

    def _uses(self, value: Any) -> bool:
        return value.__name__ in self._loads or id(value) in self._mentions

    def _compares_identities(self) -> bool:
        """Whether `is` has a variable on its right. `is None` and `is Colour.RED` do not count."""
        return any(
            step.opname == "IS_OP" and before.opname not in ("LOAD_CONST", *_LOADS_BY_NAME)
            for before, step in itertools.pairwise(self._steps)
        )

    def _words(self) -> Iterator[str]:
        """The texts in the code, with the names of keyword arguments."""
        for constant in (constant for block in self._blocks for constant in block.co_consts):
            parts = constant if type(constant) is tuple else [constant]
            yield from (part for part in parts if type(part) is str)

    def _has_nan(self) -> bool:
        is_named = "nan" in self._loads or any(word.lower().strip("+- ") == "nan" for word in self._words())
        return is_named or any(isinstance(value, float) and isnan(value) for value in self._values)

    def _may_sort_sets(self) -> bool:
        """Whether the code sorts anything but the members of the state's only set, which is common and harmless."""
        sorts = self._loads["sort"] + self._loads["sorted"]
        if _count_sets(self._start) == 1:
            searched = [method for method in self._functions if self._methods.get(method) in ("successors", "is_goal")]
            sorts -= sum(_sorts_of_the_state(method.__code__) for method in searched)
        return sorts > 0

    def _has_sets(self) -> bool:
        is_built = any(step.opname == "BUILD_SET" for step in self._steps) or {"set", "frozenset"} & self._loads.keys()
        return bool(is_built) or any(isinstance(value, set | frozenset) for value in self._values)

    def _has_other_mappings(self) -> bool:
        kinds = [value for value in self._values if isinstance(value, type) and value.__name__ != "mappingproxy"]
        kinds += [type(value) for value in self._values if isinstance(value, Mapping) and value]
        is_named = {"MappingProxyType", "ChainMap", "UserDict"} & self._loads.keys()
        return bool(is_named) or any(issubclass(kind, Mapping) and not issubclass(kind, dict) for kind in kinds)

    def _has_bounded_deques(self) -> bool:
        is_made = any(len(call.positional) > 1 and call.callee.name.endswith("deque") for call in self._calls)
        is_held = any(isinstance(value, deque) and value.maxlen is not None for value in self._values)
        return is_made or is_held or "maxlen" in self._words()

    def _indirect_changers(self) -> Iterator[str]:
        """Functions that change an argument, and may be chosen at run time. The compiler gave them a copy."""
        changing = CHANGING_METHODS | CHANGING_FUNCTIONS
        yield from (name for name in sorted(changing) if self._loads[name] > self._calls_of(name))
        if self._uses(methodcaller) or any(map(_is_dynamic_getattr, self._calls)):
            yield "a method chosen by name"
        for value in self._values:
            name = getattr(value, "__name__", None) if callable(value) else None
            is_builtin = name in changing and not isinstance(value, FunctionType)
            if is_builtin and self._mentions[id(value)] > self._calls_of(f"{GLOBAL}{name}"):
                yield str(name)
        changers = self._changers()
        for function in self._functions:
            outer, *inner = blocks_of(function.__code__)
            yield from (block.co_name for block in inner if block in changers)
            if outer in changers and not self._is_only_called_by_name(function):
                yield function.__qualname__

    def _changers(self) -> set[CodeType]:
        """The code objects that change an argument or a closure's value, or that pass one on to such code."""
        changers = set()
        for block in self._blocks:
            flow = flow_of(block)
            changes_closure = any(root_of(change.target) in block.co_freevars for change in flow.changes)
            if changes_closure or flow.changed_parameters():
                changers.add(block)
        while True:
            names = {block.co_name for block in changers}
            passing = {block for block in self._blocks if _passes_a_parameter(block, names)}
            if passing <= changers:
                return changers
            changers |= passing

    def _calls_of(self, name: str) -> int:
        callees = (call.callee.name for call in self._calls)
        return sum(callee in (name, GLOBAL + name) or callee.endswith(f".{name}") for callee in callees)

    def _is_only_called_by_name(self, function: FunctionType) -> bool:
        """Whether the function is a global or a method of the puzzle, and no table or variable ever holds it."""
        name, mentions = function.__name__, self._mentions[id(function)]
        if function in self._methods:
            return mentions == 1 and self._loads[name] == self._calls_of(name)
        return mentions == self._calls_of(GLOBAL + name)


def _changes_objects(block: CodeType) -> bool:
    """Whether the code sets a `nonlocal` variable, or an attribute of anything that it is not constructing."""
    targets = [assignment.target for assignment in flow_of(block).assignments]
    sets_attributes = any("." in target for target in targets) and block.co_name != "__init__"
    return sets_attributes or any(target in block.co_freevars for target in targets)


def _sorts_by_itself(call: CallSite) -> bool:
    rows, _, method = call.callee.name.rpartition(".")
    key = call.keywords.get("key")
    return method == "sort" and key is not None and root_of(rows) in map(root_of, key.reads)


def _count_sets(value: Any) -> int:
    if isinstance(value, frozenset):
        return 1 + sum(map(_count_sets, value))
    return sum(map(_count_sets, parts_of(value))) if has_parts(type(value)) else 0


def _sorts_of_the_state(method: CodeType) -> int:
    """How many of the method's calls of `sorted` get nothing but parts of states, joined by operators, and no key."""
    flow = flow_of(method)
    puzzle, state = (*method.co_varnames, "", "")[:2]
    unpacked = {assignment.target for assignment in flow.assignments if root_of(assignment.value.name) == state}
    others = {assignment.target for assignment in flow.assignments if root_of(assignment.value.name) != state}
    parts = ({state} | unpacked) - others

    def is_part(name: str) -> bool:
        return root_of(name) in parts or name.split(".")[:2] == [puzzle, "start"]

    return sum(
        all(map(is_part, call.result.reads - {call.callee.name}))
        for call in flow.calls
        if call.callee.name == f"{GLOBAL}sorted" and "key" not in call.keywords
    )


def _passes_a_parameter(block: CodeType, callees: set[str]) -> bool:
    parameters = {*block.co_varnames[: block.co_argcount + block.co_kwonlyargcount], *block.co_freevars}
    return any(
        root_of(argument.name) in parameters
        for call in flow_of(block).calls
        if call.callee.name.removeprefix(GLOBAL).rpartition(".")[2] in callees
        for argument in (*call.positional, *call.keywords.values())
    )


def _is_dynamic_getattr(call: CallSite) -> bool:
    return call.callee.name == f"{GLOBAL}getattr" and not any(name.constant for name in call.positional[1:2])


def _faulty_members(cls: type) -> Iterator[str]:
    if issubclass(cls, Puzzle):  # Python itself looked up the puzzle's own attributes
        return
    for name, member in vars(cls).items():
        label = f"{cls.__name__}.{name}"
        own = [function for function in functions_of(member) if not _is_library(function)]
        is_special = name.startswith("__") and name.endswith("__")
        if name == "__getattr__" or (is_special and own and name not in _HARMLESS_SPECIAL_METHODS):
            yield f"the special method {label}"
        elif issubclass(cls, tuple) and ((own and name in _TUPLE_METHODS) or _hides_a_field(cls, name)):
            yield f"the member {label}"
        elif name in HOOKS and any(map(_sets_attributes, own)):
            yield f"the hook {label}"
        elif _is_other_descriptor(member) and not is_special and (own or not issubclass(cls, Enum)):
            yield f"the {type(member).__name__} {label}"


def _hides_a_field(cls: type, name: str) -> bool:
    return name in getattr(cls, "_fields", ()) and type(vars(cls)[name]) is not _NAMED_TUPLE_FIELD


def _is_other_descriptor(member: Any) -> bool:
    return hasattr(type(member), "__get__") and type(member) not in (*_PLAIN_MEMBERS, _NAMED_TUPLE_FIELD)


def _sets_attributes(hook: FunctionType) -> bool:
    """Whether a hook such as `__post_init__` may set a field. It cannot if it passes its record to nothing."""
    flow = flow_of(hook.__code__)
    record = hook.__code__.co_varnames[0]
    calls_a_method = any(call.callee.name.rpartition(".")[0] == record for call in flow.calls)
    names = set(hook.__code__.co_names)
    return calls_a_method or record in flow.reads or bool(names & {"__setattr__", "setattr", "__dict__"})
