"""Guesses the shape of a puzzle's states from a sample. A wrong guess costs time, and never a wrong rule."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, pairwise
from typing import Any, NamedTuple

from puzzlekit.frontends.joining.equality import is_plain_tuple_class
from puzzlekit.frontends.joining.record import is_plain_record
from puzzlekit.frontends.records import is_only_fields, parts_of
from puzzlekit.frontends.shapes.domains import Domain, Misfit, order_key
from puzzlekit.frontends.shapes.sampling import Sample
from puzzlekit.frontends.shapes.shape import Flags, Leaf, Part, Row, Shape, members_of
from puzzlekit.frontends.shapes.stacks import Only, Slots, Towers

_LARGEST_COUNTER = 63  # a greater integer is taken for a set of bits, if the code has operators on bits
_WELL_SAMPLED = 20  # changes of a cell, after which the sample is taken to show all its values
_SHORT = 3  # items of a sorted tuple, which get a variable each


class Preferences(NamedTuple):
    """What is guessed where the sample allows several shapes. The defaults suit most puzzles."""

    least_bit_set: int | None = _LARGEST_COUNTER + 1  # None if no integer is a set of bits
    has_ordered_stacks: bool = True
    shares_domains: bool = True
    splits_pairs: bool = False  # whether a pair such as (row, column) is two variables, and not one


def column_of(sample: Sample, take: Callable[[Any], Any]) -> Sample:
    return Sample(list(map(take, sample.states)), [(take(before), take(after)) for before, after in sample.moves])


def common_kind(sample: Sample) -> Any:
    kinds = set(map(type, sample.states))
    return kinds.pop() if len(kinds) == 1 else None


def _is_sequence(kind: Any) -> bool:
    return kind is str or (kind is not None and is_plain_tuple_class(kind))


def _are_records(kind: Any, values: Sequence[Any]) -> bool:
    return kind is not None and is_plain_record(kind) and all(map(is_only_fields, values))


def items_of(value: Any) -> Sequence[Any]:
    return value if type(value) is str else parts_of(value)


def _is_sorted_set(sample: Sample) -> bool:
    if common_kind(sample) is not tuple or max(map(len, sample.states)) < 2 or len(set(sample.states)) < 2:
        return False
    return all(first < second for value in sample.states for first, second in pairwise(map(order_key, value)))


def _number_in(item: str) -> int:
    (digits,) = re.findall(r"\d+", item)
    return int(digits)


def _field(place: int) -> Callable[[Any], Any]:
    return lambda item: parts_of(item)[place]


# The ways in which an item may show its size, as 3, (3, "red"), -3 and "disk 3" do
_MEASURES: list[Callable[[Any], Any]] = [lambda item: item, _field(0), _field(1), _field(2), abs, _number_in, str.lower]


class Guesser:
    def __init__(self, preferences: Preferences) -> None:
        self._preferences = preferences

    def shape(self, sample: Sample, *, is_state: bool = True) -> Shape:
        """The shape of the whole state, or of one part of it. It has yet to include the sample."""
        kind, values = common_kind(sample), sample.states
        if kind is frozenset or self._is_bit_set(sample):
            return Flags(kind, Domain())
        if _is_sequence(kind) and not self._is_word(sample, is_state=is_state):
            lengths = set(map(len, values))
            if _is_sorted_set(sample) and (len(lengths) > 1 or max(lengths) > _SHORT):
                return Flags(kind, Domain())
            if len(lengths) > 1:
                return Only(_slots(column_of(sample, lambda value: (value,)), kind))
            if is_state or not self._is_point(values):
                return self._row(kind, sample)
        elif _are_records(kind, values) and (is_state or not self._is_point(values)):
            return self._row(kind, sample)
        return Leaf(Domain())

    def _is_bit_set(self, sample: Sample) -> bool:
        least = self._preferences.least_bit_set
        return (
            common_kind(sample) is int and least is not None and min(sample.states) >= 0 and max(sample.states) >= least
        )

    def _is_word(self, sample: Sample, *, is_state: bool) -> bool:
        """Whether these are strings such as "left" and "right", which are used whole."""
        if is_state or common_kind(sample) is not str:
            return False
        words = set(sample.states)
        return set(map(len, words)) == {1} or (len(words) <= 4 and all(len(set(word)) > 2 for word in words))

    def _is_point(self, values: Sequence[Any]) -> bool:
        is_pair = type(values[0]) is not str and len(parts_of(values[0])) == 2
        are_atoms = is_pair and all(type(part) in (int, str, bool) for value in values for part in parts_of(value))
        return are_atoms and not self._preferences.splits_pairs

    def _row(self, kind: type, sample: Sample) -> Row:
        length = len(items_of(sample.states[0]))
        if kind is str:
            row = Row(kind, length, [Part(place, Leaf(Domain())) for place in range(length)])
        else:
            columns = _columns(sample)
            parts = list(self._stacks(sample, columns))
            taken = {place for part in parts for place in part.places}  # type: ignore[union-attr]
            rest = [place for place in range(length) if place not in taken]
            parts += [Part(place, self.shape(columns[place], is_state=False)) for place in rest]
            row = Row(kind, length, parts)
        if self._preferences.shares_domains and _is_sequence(kind):
            _share_domains(row, sample)
        return row

    def _stacks(self, sample: Sample, columns: list[Sample]) -> Iterator[Part]:
        """The groups of places in a row that hold stacks or sets, between which items move."""
        kinds = list(map(common_kind, columns))
        for kind in dict.fromkeys(kinds):
            places = tuple(place for place, other in enumerate(kinds) if other is kind)
            if _is_sequence(kind):
                places = self._stack_places(places, columns)
            elif not (kind is frozenset or any(self._is_bit_set(columns[place]) for place in places)):
                continue
            if len(places) < 2:
                continue
            stacks = column_of(sample, lambda value, places=places: tuple([items_of(value)[place] for place in places]))  # type: ignore[misc]
            if self._preferences.has_ordered_stacks and (towers := towers_for(stacks, kind, _MEASURES, (True, False))):
                yield Part(places, towers)
            elif _is_sequence(kind):
                yield Part(places, _slots(stacks, kind))

    def _stack_places(self, places: tuple[int, ...], columns: list[Sample]) -> tuple[int, ...]:
        lengths = {place: set(map(len, columns[place].states)) for place in places}
        varying = [place for place in places if len(lengths[place]) > 1]
        if all(self._is_word(columns[place], is_state=False) for place in varying):
            return ()
        if len(places) == len(columns):
            return places
        return tuple(place for place in places if place in varying or lengths[place] == {0})


def _columns(sample: Sample) -> list[Sample]:
    states = zip(*map(items_of, sample.states), strict=True)
    befores = zip(*(items_of(before) for before, _ in sample.moves), strict=True)
    afters = zip(*(items_of(after) for _, after in sample.moves), strict=True)
    return [
        Sample(list(values), list(zip(next(befores, ()), next(afters, ()), strict=True))) for values in list(states)
    ]


def _slots(stacks: Sample, kind: type) -> Slots:
    changes = [pair for before, after in stacks.moves for pair in zip(before, after, strict=True) if all(pair)]
    same_first = sum(before[0] == after[0] for before, after in changes)
    same_last = sum(before[-1] == after[-1] for before, after in changes)
    return Slots(kind, len(stacks.states[0]), is_top_first=same_last > same_first)


def towers_for(
    stacks: Sample, kind: type, measures: Sequence[Callable[[Any], Any]], directions: Sequence[bool]
) -> Towers | None:
    """Towers, if under some measure of size the stacks always hold the same sizes, and hold them in order."""
    for size_of in measures:
        with suppress(Exception, Misfit):
            first, *others = (
                Counter(map(size_of, chain.from_iterable(members_of(kind, stack) for stack in state)))
                for state in stacks.states
            )
            is_no_measure = len(first) == 1 and first.total() > _SHORT  # it gives many items one size
            if is_no_measure or any(counts.items() != first.items() for counts in others):
                continue
            for descends in directions:
                with suppress(Misfit):
                    towers = Towers(
                        kind, len(stacks.states[0]), size_of, sorted(first, key=order_key), descends=descends
                    )
                    for state in stacks.states:
                        towers.include(state)
                    towers.spread(towers)
                    return towers
    return None


def _cells(shape: Shape, sample: Sample) -> Iterator[tuple[Leaf, Sample]]:
    """The leaves of a tuple or string, and of those nested in it."""
    if type(shape) is Leaf:
        yield shape, sample
    elif type(shape) is Row and _is_sequence(shape.kind):
        columns = _columns(sample)
        for places, part in shape.parts:
            if isinstance(places, int):
                yield from _cells(part, columns[places])


def _share_domains(row: Row, sample: Sample) -> None:
    """Give one domain to the cells between which values may travel. Symmetries and pieces are found only then."""
    if len({type(part.shape) for part in row.parts}) > 1:
        columns = _columns(sample)
        cells = [(shape, columns[places]) for places, shape in row.parts if type(shape) is Leaf]  # type: ignore[index]
    else:
        cells = list(_cells(row, sample))
    contents = [Counter(values) for values in zip(*(column.states for _, column in cells), strict=True)]
    are_tokens = all(counts.items() == contents[0].items() for counts in contents)
    all_values = set[Any]().union(*(column.states for _, column in cells))
    texts = [part for part in row.walk() if type(part) is Row and part.kind is str]
    characters = {id(cell.shape) for text in texts for cell in text.parts}
    groups: dict[Any, Domain] = {}
    for leaf, column in cells:
        kinds = frozenset(map(type, column.states)) - {type(None)}
        is_well_sampled = sum(before != after for before, after in column.moves) >= _WELL_SAMPLED
        values = set(column.states)
        alike = {value for value in all_values if type(value) in kinds}
        # A cell that takes at most about half of its kind's values, such as a side beside counters, keeps to those.
        is_narrow = is_well_sampled and len(alike) > 1 and 2 * len(values) <= len(alike) + 1
        key = None if are_tokens else frozenset(values) if is_narrow else kinds
        leaf.domain = groups.setdefault((key, id(leaf) in characters), Domain())
