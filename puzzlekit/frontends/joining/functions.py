"""The joining tracer's versions of built-in and library functions. Each may return NOT_HANDLED."""

import copy
import dataclasses
import itertools
import operator
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, Protocol

import attrs

from puzzlekit.frontends.joining import operations, prelude
from puzzlekit.frontends.joining.attributes import attribute_of, kind_of
from puzzlekit.frontends.joining.bits import BinaryText, Bits
from puzzlekit.frontends.joining.cases import (
    Cases,
    boolean,
    combined,
    count_of,
    has_types,
    is_simple,
    is_symbolic,
    mapped,
    merged,
    truth_of,
)
from puzzlekit.frontends.joining.conditions import ALWAYS, NEVER, Condition
from puzzlekit.frontends.joining.frame import iterator_over
from puzzlekit.frontends.joining.mappings import Pairs
from puzzlekit.frontends.joining.path import JoiningPath
from puzzlekit.frontends.joining.record import Record, is_plain_record
from puzzlekit.frontends.joining.sequences import Items, certain, sequence_of
from puzzlekit.frontends.joining.sets import Members, presence_in
from puzzlekit.frontends.joining.stand_in import Contents, Entry, StandIn, current
from puzzlekit.frontends.joining.texts import is_text
from puzzlekit.frontends.records import parts_of
from puzzlekit.frontends.tracer.builtin_models import NOT_HANDLED
from puzzlekit.frontends.tracer.frame import NULL, Caller
from puzzlekit.frontends.tracer.path import OpenIterator, Unknown
from puzzlekit.frontends.traits import is_totally_ordered
from puzzlekit.support.errors import LimitReached, Untraceable

_MOST_COMBINATIONS = 20_000


class Runner(Caller, Protocol):
    """The interpreter, as these functions see it."""

    @property
    def path(self) -> JoiningPath: ...
    def contents(self, iterable: Any) -> Contents: ...
    def contents_ahead(self, iterable: Any) -> Contents | None: ...


BuiltinModel = Callable[..., Any]  # takes the interpreter, and then the function's own arguments

# Containers


def sequence_from(kind: type, runner: Runner, iterable: Any = ()) -> Any:
    entries, is_unordered = runner.contents(iterable)
    return sequence_of(runner.path, kind, entries, is_unordered=is_unordered)


def _set(kind: type, runner: Runner, iterable: Any = NULL) -> Any:
    path = runner.path
    if iterable is NULL:
        return Members(path, kind, {}) if kind is set else NOT_HANDLED
    if not path.is_open(iterable):
        return NOT_HANDLED
    iterable = current(iterable)
    if type(iterable) is Members:
        iterable.reads += 1
        return Members(path, kind, iterable.presence)
    entries, is_unordered = runner.contents(iterable)
    if not is_unordered and all(presence == ALWAYS and not path.is_open(item) for presence, item in entries):
        return kind([item for _, item in entries])
    return Members(path, kind, presence_in(path, Contents(entries)))


def _dict(runner: Runner, source: Any = NULL) -> Any:
    source = current(source)
    if source is not NULL and type(source) is not Pairs:
        return NOT_HANDLED
    pairs = Pairs(runner.path)
    if type(source) is Pairs:
        source.reads += 1
        pairs.restore(source.saved())
    return pairs


def _copy(runner: Runner, value: Any) -> Any:
    value = current(value)
    if type(value) is Pairs:
        return _dict(runner, value)
    if isinstance(value, Items | Members) and value.is_mutable:
        return value.call("copy", [])
    return value if operations.is_immutable(runner.path, value) else NOT_HANDLED


def _deepcopy(runner: Runner, value: Any) -> Any:
    path = runner.path
    copies: dict[int, Any] = {}  # so that a list which occurs twice is copied once

    def copied(part: Any) -> Any:
        part = current(part)
        if operations.is_immutable(path, part):
            return part
        if id(part) in copies:
            return copies[id(part)]
        if type(part) is tuple:
            return path.hold(tuple(map(copied, part)))
        if type(part) not in (Items, Members, Pairs):
            raise Untraceable(f"it makes a deep copy of a {kind_of(part).__name__}")
        twin = copies[id(part)] = _copy(runner, part)
        if type(twin) is Items:
            twin.entries[:] = [(presence, copied(item)) for presence, item in twin.entries]
        elif type(twin) is Pairs:
            twin.entries = {key: (presence, copied(item)) for key, (presence, item) in twin.entries.items()}
        return twin

    return copied(value) if isinstance(current(value), StandIn | tuple) else NOT_HANDLED


def replaced(runner: Runner, record: Any, /, **changes: Any) -> Any:
    """A copy of a record with other values in some fields."""
    kind: Any = type(record)
    if is_plain_record(kind):
        record = Record(runner.path, kind, list(parts_of(record)))
    return record.replaced(changes) if type(record) is Record else NOT_HANDLED


# Questions about one value


def _len(runner: Runner, value: Any) -> Any:
    value = current(value)
    if id(value) in runner.path.held:
        return len(value)
    contents = value.contents() if isinstance(value, StandIn) else None
    return NOT_HANDLED if contents is None else count_of(runner.path, [presence for presence, _ in contents.entries])


def _bool(runner: Runner, value: Any) -> Any:
    return NOT_HANDLED if is_symbolic(value) else boolean(runner.path, truth_of(runner.path, value))


def _int(runner: Runner, value: Any) -> Any:
    if is_text(value) and len(value.entries) == 1 and value.entries[0][0] == ALWAYS:
        return mapped(runner.path, int, value.entries[0][1])
    return value if type(value) is Bits else NOT_HANDLED


def _str(runner: Runner, value: Any) -> Any:
    return operations.unary(runner.path, str, value)


def _bin(runner: Runner, value: Any) -> Any:
    return BinaryText(value) if type(value) is Bits else NOT_HANDLED


def _type(runner: Runner, value: Any) -> Any:
    return kind_of(value) if isinstance(value, StandIn) else NOT_HANDLED


def _isinstance(runner: Runner, value: Any, classes: Any) -> Any:
    if runner.path.is_open(classes):
        return NOT_HANDLED
    if isinstance(value, OpenIterator):
        return False if classes in (dict, list, tuple, set, str) else NOT_HANDLED
    if type(value) is Cases:
        return mapped(runner.path, lambda item: isinstance(item, classes), value)
    is_container = isinstance(value, StandIn) or id(value) in runner.path.held
    return issubclass(kind_of(value), classes) if is_container else NOT_HANDLED


def _getattr(runner: Runner, owner: Any, name: Any) -> Any:
    return attribute_of(runner, runner.path, owner, runner.path.real(name))


def _divmod(runner: Runner, value: Any, divisor: Any) -> Any:
    if type(value) is not Bits:
        return NOT_HANDLED
    path = runner.path
    quotient = operations.arithmetic(path, "//", operator.floordiv, value, divisor)
    return path.hold((quotient, operations.arithmetic(path, "%", operator.mod, value, divisor)))


# Iterators


def _reversed(runner: Runner, sequence: Any) -> Any:
    sequence = current(sequence)
    if type(sequence) is not Items:
        return NOT_HANDLED
    return iterator_over(runner.path, sequence.contents(), sequence.looped_backwards())


def _iter(runner: Runner, iterable: Any) -> Any:
    return OpenIterator(iterable.items()) if isinstance(iterable, StandIn) else NOT_HANDLED


def _optional_contents(iterable: Any) -> Contents | None:
    """The contents of a stand-in, if it would take forks or a set's order to list them."""
    iterable = current(iterable)
    contents = iterable.contents() if isinstance(iterable, StandIn) else None
    is_plain = contents is None or not (contents.is_unordered or any(entry[0] != ALWAYS for entry in contents.entries))
    return None if is_plain else contents


def _enumerate(runner: Runner, iterable: Any, start: Any = 0) -> Any:
    path, contents = runner.path, _optional_contents(iterable)
    if contents is None:
        return NOT_HANDLED
    contents.require_order()
    first = operator.index(path.real(start))

    def numbered(entries: Iterator[Entry]) -> Iterator[Entry]:
        passed: list[Condition] = []
        for presence, item in entries:
            yield presence, path.hold((mapped(path, first.__add__, count_of(path, passed)), item))
            passed.append(presence)

    return iterator_over(path, contents, numbered(current(iterable).looped(contents)))


def _selections(function: Callable[..., Any], runner: Runner, iterable: Any, r: Any = None) -> Any:
    """`combinations` or `permutations`."""
    path, contents = runner.path, _optional_contents(iterable)
    if contents is None or r is None:
        return NOT_HANDLED
    has_set_order = contents.is_unordered and function is itertools.combinations
    entries: list[Entry] = []
    for chosen in function(contents.entries, path.real(r)):
        if len(entries) > _MOST_COMBINATIONS:
            raise Untraceable(f"it lists over {_MOST_COMBINATIONS:,} {function.__name__}")
        selection = sequence_of(path, tuple, [(ALWAYS, item) for _, item in chosen], is_unordered=has_set_order)
        entries.append((path.conditions.all_of([presence for presence, _ in chosen]), selection))
    return iterator_over(path, Contents(entries, contents.is_unordered))


def _in_prelude(function: Callable[..., Any], runner: Runner, first: Any, items: Any) -> Any:
    return runner.call(function, [first, items], {})


def _chain(runner: Runner, *iterables: Any) -> Any:
    return runner.call(prelude.chained, [runner.path.hold(iterables)], {})


# Reductions


def _any_or_all(function: Callable[..., bool], runner: Runner, iterable: Any) -> Any:
    path, conditions = runner.path, runner.path.conditions
    contents = runner.contents_ahead(iterable)
    if contents is None:
        return NOT_HANDLED
    deciding = conditions.both if function is any else conditions.without
    is_decided = conditions.any_of(
        deciding(presence, path.where_present(presence, partial(truth_of, path, item), NEVER))
        for presence, item in contents.entries
    )
    return boolean(path, is_decided if function is any else conditions.negated(is_decided))


def _sum(runner: Runner, iterable: Any, start: Any = 0) -> Any:
    path, conditions = runner.path, runner.path.conditions
    contents = runner.contents(iterable)
    if not all(has_types(path, item, int, bool) for _, item in [(ALWAYS, start), *contents.entries]):
        items = [item for presence, item in contents.in_order() if path.holds(presence)]
        if type(start) is int and not any(type(item) is Bits for item in items):
            return sum(map(path.real, items), start)
        for item in items:
            start = operations.arithmetic(path, "+", operator.add, start, item)
        return start
    total = combined(path, operator.add, start, 0)
    for presence, item in reversed(contents.entries):  # later items tend to lie lower in the diagrams
        term = item if presence == ALWAYS else merged(path, [(presence, item), (conditions.negated(presence), 0)])
        total = combined(path, operator.add, total, term)
    return total


def _ordered(runner: Runner, contents: Contents, key: Any, reverse: Any, pick: Any = None) -> list[Entry]:
    """The entries in sorted order. The path forks on each key that is unknown, and on whether its item is present.

    `pick` is `min` or `max`, if only the first entry is wanted. They differ from a sort where the order is partial.
    """
    path = runner.path
    keyed = []
    for presence, item in contents.entries:
        if path.is_open(item) and not path.holds(presence):
            continue
        try:
            keyed.append((path.real(item if key is None else runner.call(key, [item], {})), (presence, item)))
        except (MemoryError, LimitReached):
            raise
        except Exception:
            if path.holds(presence):  # or else Python would not have asked for this key
                raise
    keys = [sort_key for sort_key, _ in keyed]
    if not all(map(is_totally_ordered, keys)) or not _are_comparable(keys):
        keyed = [pair for pair in keyed if path.holds(pair[1][0])]
        Contents([entry for _, entry in keyed], contents.is_unordered).require_order()
        if pick and keyed:
            keyed = [pick(keyed, key=operator.itemgetter(0))]
    keyed.sort(key=operator.itemgetter(0), reverse=bool(path.real(reverse)))
    if key is not None and any(first[0] == second[0] for first, second in itertools.pairwise(keyed)):
        contents.require_order()
    return [(presence, sort_key if key is None else item) for sort_key, (presence, item) in keyed]


def _are_comparable(keys: list[Any]) -> bool:
    try:
        sorted(keys)
    except TypeError:
        return False
    return True


def sorted_list(runner: Runner, iterable: Any, *, key: Any = None, reverse: Any = False) -> Any:
    contents = runner.contents(iterable)
    contents = _as_tokens(runner.path, contents) or contents
    return sequence_of(runner.path, list, _ordered(runner, contents, key, reverse))


def _as_tokens(path: JoiningPath, contents: Contents) -> Contents | None:
    """The conserved tokens in no order, if the items are just the values of all the variables."""
    items = [item for presence, item in contents.entries if presence == ALWAYS and type(item) is Unknown]
    variables = sorted(item.variable for item in items)
    if not path.tokens or len(items) < len(contents.entries) or variables != list(range(len(path.conditions.sizes))):
        return None
    values = items[0].values
    if len(values) < len(path.tokens.counts) or not all(
        item.values.keys() == values.keys() and all(item.values[index] is values[index] for index in values)
        for item in items
    ):
        return None
    path.tokens.were_used = True
    tokens = [values[index] for index, count in enumerate(path.tokens.counts) for _ in range(count)]
    return Contents(certain(tokens), is_unordered=True)


def _extreme(function: Callable[..., Any], runner: Runner, *args: Any, key: Any = None, default: Any = NULL) -> Any:
    """`min` or `max`."""
    path = runner.path
    contents = runner.contents(args[0] if len(args) == 1 else path.hold(args))
    items = [item for _, item in contents.entries]
    are_numbers = key is None and any(map(is_symbolic, items)) and all(has_types(path, x, int) for x in items)
    if are_numbers and all(presence == ALWAYS for presence, _ in contents.entries):
        result = items.pop()
        for item in reversed(items):
            result = combined(path, function, item, result)
        return result
    candidates = _ordered(runner, contents, key, function is max, function)
    if default is not NULL and is_simple(path, default):
        candidates.append((ALWAYS, default))
    ordered = Items(path, list, candidates)
    if path.holds(ordered.truth()):
        return ordered.item(0)
    if default is NULL:
        raise ValueError("the iterable is empty")
    return default


def _operator(function: Callable[[Any, Any], Any]) -> BuiltinModel:
    return lambda runner, left, right: operations.compare(runner.path, function, left, right)


# These are modelled even on real arguments, so that a loop can add to their results.
CONSTRUCTORS: dict[Any, BuiltinModel] = {list: partial(sequence_from, list), set: partial(_set, set), dict: _dict}
MODELS: dict[Any, BuiltinModel] = {
    **CONSTRUCTORS,
    **{function: _operator(function) for function in (operator.eq, operator.ne, operator.lt, operator.gt)},
    **{function: partial(_any_or_all, function) for function in (any, all)},
    **{function: partial(_extreme, function) for function in (min, max)},
    **{function: partial(_selections, function) for function in (itertools.combinations, itertools.permutations)},
    tuple: partial(sequence_from, tuple),
    deque: partial(sequence_from, deque),
    frozenset: partial(_set, frozenset),
    copy.copy: _copy,
    copy.deepcopy: _deepcopy,
    dataclasses.replace: replaced,
    attrs.evolve: replaced,
    len: _len,
    bool: _bool,
    int: _int,
    str: _str,
    bin: _bin,
    type: _type,
    isinstance: _isinstance,
    getattr: _getattr,
    divmod: _divmod,
    reversed: _reversed,
    iter: _iter,
    enumerate: _enumerate,
    map: partial(_in_prelude, prelude.mapped),
    filter: partial(_in_prelude, prelude.filtered),
    itertools.chain: _chain,
    itertools.chain.from_iterable: lambda runner, iterables: runner.call(prelude.chained, [iterables], {}),
    sum: _sum,
    sorted: sorted_list,
}
