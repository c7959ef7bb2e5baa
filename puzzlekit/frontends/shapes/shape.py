"""What every shape can do, and the shapes of single values, of rows of cells, and of sets."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import compress, tee
from operator import itemgetter
from typing import Any, NamedTuple

from puzzlekit.frontends import decoding
from puzzlekit.frontends.joining.bits import Bits
from puzzlekit.frontends.joining.cases import values_of
from puzzlekit.frontends.joining.conditions import ALWAYS, NEVER, Condition
from puzzlekit.frontends.joining.equality import is_plain_tuple_class
from puzzlekit.frontends.joining.path import JoiningPath
from puzzlekit.frontends.joining.record import Record
from puzzlekit.frontends.joining.sequences import Items, certain, characters_of, contents_of, sequence_of
from puzzlekit.frontends.joining.sets import Members
from puzzlekit.frontends.joining.stand_in import Entry, StandIn, current
from puzzlekit.frontends.records import make, parts_of
from puzzlekit.frontends.shapes.domains import Domain, Misfit, order_key
from puzzlekit.frontends.tracer.path import Unknown
from puzzlekit.rules.rule_set import CONSTANT, Code, Effect
from puzzlekit.support.text import brief

_NEGATIVE_BITS = "an integer that it uses as a set of bits becomes negative"


class Variable(NamedTuple):
    """`names` has a text for each value. `weights` has a number for each, if moves might conserve their sum."""

    names: Sequence[str]
    weights: Sequence[int] | None = None
    is_slot: bool = False


class Writer:
    """Collects the effects that turn the state into one successor.

    Attributes:
        widenings: what the shape needs before it can hold that successor. The effects are then incomplete.
        overflowing: the variables that get a value which they lack.
    """

    def __init__(self, path: JoiningPath) -> None:
        self.path = path
        self.effects: list[Effect] = []
        self.widenings: list[Callable[[], object]] = []
        self.overflowing: list[int] = []

    def set_value(self, variable: int, domain: Domain, value: Any) -> None:
        value = self.path.joined(value)
        if type(value) is not Unknown:
            value = self.path.real(value)
        for option in values_of(self.path, value):
            domain.note(option)
        if not self.set_if_known(variable, domain.index, value):
            self.widenings.append(partial(domain.add, self.path.real(value)))
            self.overflowing.append(variable)

    def set_if_known(self, variable: int, indices: Mapping[Any, int], value: Any) -> bool:
        """Set the variable, and return True, on the paths where the traced value is among its values."""
        path = self.path
        value = path.joined(value)
        if type(value) is Unknown:
            options = path.possible(value)
            fitting = sum([1 << index for index, option in options.items() if option in indices])
            if path.holds(path.decided(path.conditions.test(value.variable, fitting))):
                table = [0] * path.conditions.sizes[value.variable]
                for index, option in options.items():
                    table[index] = indices.get(option, 0)
                self.effects.append(Effect(variable, value.variable, tuple(table)))
                return True
        value = path.real(value)
        if value in indices:
            self.effects.append(Effect(variable, CONSTANT, (indices[value],)))
        return value in indices

    def set_flag(self, variable: int, condition: Condition) -> None:
        conditions = self.path.conditions
        source, mask = conditions.as_test(condition) or (variable, self.path.as_mask(condition, variable))
        self.effects.append(Effect(variable, source, tuple(mask >> k & 1 for k in range(conditions.sizes[source]))))


class Shape(ABC):
    """The shape of a state, or of one part of it.

    Attributes:
        blank: if one cell of every state has a certain value and no other cell does, a tuple of that value.
    """

    blank: tuple[Any] | None = None

    @abstractmethod
    def include(self, value: Any) -> bool:
        """Widen the shape so that it holds this real value, and return whether it has changed. Raises Misfit."""

    @abstractmethod
    def number(self, variables: list[Variable]) -> None:
        """Append the shape's variables. The methods below use those numbers, and ignore later widenings."""

    @abstractmethod
    def encode(self, value: Any, code: list[int]) -> None:
        """Set the shape's variables. Raises Misfit."""

    @abstractmethod
    def decode(self, code: Code) -> Any: ...

    @abstractmethod
    def decode_rows(self, rows: Any) -> Iterable[Any]:
        """Decode a numpy array with a code in each row. It is several times as fast as `decode` on each."""

    @abstractmethod
    def stand_in(self, path: JoiningPath) -> Any:
        """What the traced code gets for every value of this shape."""

    @abstractmethod
    def write(self, writer: Writer, value: Any) -> None:
        """Give the writer the effects by which the shape's variables come to hold a traced value. Raises Misfit."""

    @abstractmethod
    def outline(self) -> Any:
        """A value that is equal for shapes which divide a state in the same way."""

    def domains_in_use(self) -> Sequence[Domain]:
        """Those of this shape itself, and not of its parts."""
        return ()

    def walk(self) -> Iterator["Shape"]:
        yield self


def require_kind(value: Any, kind: type) -> None:
    found = value.kind if isinstance(value, StandIn) else type(value)
    if found is not kind:
        raise Misfit(f"a part of its states is sometimes a {kind.__name__}, and sometimes a {found.__name__}")


class Leaf(Shape):
    """One variable, which holds the whole value."""

    def __init__(self, domain: Domain) -> None:
        self.domain = domain
        self.variable = 0
        self._unknown = Unknown(0, {})

    def include(self, value: Any) -> bool:
        return self.domain.add(value)

    def number(self, variables: list[Variable]) -> None:
        self.domain.settle()
        values = self.domain.values
        self.variable = len(variables)
        self._unknown = Unknown(self.variable, dict(enumerate(values)))
        variables.append(Variable(list(map(str, values)), values if set(map(type, values)) == {int} else None))

    def encode(self, value: Any, code: list[int]) -> None:
        code[self.variable] = self.domain.index_of(value)

    def decode(self, code: Code) -> Any:
        return self.domain.values[code[self.variable]]

    def decode_rows(self, rows: Any) -> Iterable[Any]:
        return map(self.domain.values.__getitem__, rows[:, self.variable].tolist())

    def stand_in(self, path: JoiningPath) -> Unknown:
        return self._unknown

    def write(self, writer: Writer, value: Any) -> None:
        if value is not self._unknown:
            writer.set_value(self.variable, self.domain, value)

    def domains_in_use(self) -> Sequence[Domain]:
        return [self.domain]

    def outline(self) -> Any:
        return Leaf, frozenset(self.domain.known)


class Part(NamedTuple):
    """The shape of one place in a row, or of the tuple of what is at several places."""

    places: int | tuple[int, ...]
    shape: Shape

    def taken_from(self, items: Sequence[Any]) -> Any:
        return items[self.places] if isinstance(self.places, int) else tuple([items[place] for place in self.places])


class Row(Shape):
    """A tuple, string or record of a fixed length."""

    def __init__(self, kind: type, length: int, parts: list[Part]) -> None:
        self.kind = kind
        self.length = length
        self.parts = parts
        self._is_tuple = is_plain_tuple_class(kind)

    def _checked(self, items: Sequence[Any]) -> Sequence[Any]:
        if len(items) != self.length:
            raise Misfit(f"a {self.kind.__name__} in its states changes its length")
        return items

    def _items(self, value: Any) -> Sequence[Any]:
        require_kind(value, self.kind)
        return self._checked(value if self.kind is str else parts_of(value))

    def _placed(self, value_of: Callable[[Shape], Any]) -> list[Any]:
        items = [None] * self.length
        for places, shape in self.parts:
            if isinstance(places, int):
                items[places] = value_of(shape)
            else:
                for place, item in zip(places, value_of(shape), strict=True):
                    items[place] = item
        return items

    def include(self, value: Any) -> bool:
        items = self._items(value)
        changes = [part.shape.include(part.taken_from(items)) for part in self.parts]
        return any(changes)

    def number(self, variables: list[Variable]) -> None:
        for part in self.parts:
            part.shape.number(variables)

    def encode(self, value: Any, code: list[int]) -> None:
        items = self._items(value)
        for part in self.parts:
            part.shape.encode(part.taken_from(items), code)

    def decode(self, code: Code) -> Any:
        return self._from_items(self._placed(lambda shape: shape.decode(code)))

    def decode_rows(self, rows: Any) -> Iterable[Any]:
        columns: list[Iterable[Any]] = [()] * self.length
        for places, shape in self.parts:
            values = shape.decode_rows(rows)
            if isinstance(places, int):
                columns[places] = values
            else:
                for index, copy in enumerate(tee(values, len(places))):
                    columns[places[index]] = map(itemgetter(index), copy)
        items = zip(*columns, strict=True) if columns else [()] * len(rows)
        return map(self._from_items, items)

    @property
    def _from_items(self) -> Callable[[Sequence[Any]], Any]:
        if self.kind is str:
            return "".join
        return self.kind if self._is_tuple else lambda items: make(self.kind, *items)

    def stand_in(self, path: JoiningPath) -> Any:
        items = self._placed(lambda shape: shape.stand_in(path))
        if self.kind is str or self._is_tuple:
            return sequence_of(path, self.kind, certain(items))
        return Record(path, self.kind, items)

    def write(self, writer: Writer, value: Any) -> None:
        items = self._traced_items(writer.path, current(value))
        for part in self.parts:
            part.shape.write(writer, part.taken_from(items))

    def _traced_items(self, path: JoiningPath, value: Any) -> Sequence[Any]:
        if self.kind is str and (characters := characters_of(path, value)) is not None:
            return self._checked(characters)
        if type(value) not in (Items, Record) and id(value) not in path.held:
            return self._items(path.real(value))
        require_kind(value, self.kind)
        if type(value) is Record:
            return value.fields
        return self._checked(value.present() if type(value) is Items else value)

    def outline(self) -> Any:
        return Row, tuple((places, shape.outline()) for places, shape in self.parts)

    def walk(self) -> Iterator[Shape]:
        yield self
        for part in self.parts:
            yield from part.shape.walk()


def members_of(kind: type, value: Any) -> Sequence[Any]:
    """The items of a real tuple, string or frozenset, or the places of the bits that are set in an integer."""
    require_kind(value, kind)
    if kind is not int:
        return value  # type: ignore[no-any-return]
    if value < 0:
        raise Misfit(_NEGATIVE_BITS)
    return [place for place in range(value.bit_length()) if value >> place & 1]


def container_of(kind: Any, members: Sequence[Any]) -> Any:
    """The opposite of `members_of`."""
    if kind is int:
        return sum([1 << place for place in members])
    return "".join(members) if kind is str else kind(members)


def stand_in_of(path: JoiningPath, kind: type, entries: list[Entry]) -> Any:
    """The stand-in for a container with these real members."""
    if kind not in (int, frozenset):
        return Items(path, kind, entries)
    presence: dict[Any, Condition] = {}
    for condition, member in entries:
        presence[member] = path.conditions.either(presence.get(member, NEVER), condition)
    if kind is frozenset:
        return Members(path, kind, presence)
    return Bits(path, [presence.get(place, NEVER) for place in range(max(presence, default=0) + 2)])


def traced_members(path: JoiningPath, kind: type, value: Any) -> Sequence[Entry]:
    """The entries of a traced container, each with a real member. Only a sequence's come in its own order."""
    value = current(value)
    if not isinstance(value, StandIn) and id(value) not in path.held:
        return certain(members_of(kind, path.real(value)))
    require_kind(value, kind)
    if type(value) is Bits:
        *bits, sign = value.bits
        if path.holds(sign):
            raise Misfit(_NEGATIVE_BITS)
        return [(bit, place) for place, bit in enumerate(bits) if bit]
    if type(value) is Members:
        return [(where, member) for member, where in value.presence.items() if where]
    entries = []
    for presence, item in contents_of(path, value).in_order():
        if not path.is_open(item):
            entries.append((presence, item))
        elif path.holds(presence):
            entries.append((ALWAYS, path.real(item)))
    return entries


def require_order(path: JoiningPath, ranked: Sequence[tuple[Any, Condition]], *, strictly: bool) -> None:
    """Raise Misfit if an item may be present together with a later one of a lower rank."""
    highest = None
    for place, (rank, presence) in enumerate(ranked):
        if highest is None or rank > highest:
            highest = rank
            continue
        for earlier_rank, earlier in ranked[:place]:
            is_misplaced = earlier_rank > rank or (strictly and earlier_rank == rank)
            if is_misplaced and path.allows(path.conditions.both(earlier, presence)):
                raise Misfit("a move breaks the order in which the items of its states lie")


class Flags(Shape):
    """A frozenset, a sorted tuple, or an integer as a set of bits. A variable says whether one member is present."""

    def __init__(self, kind: type, universe: Domain) -> None:
        self.kind = kind
        self.universe = universe
        self._first = 0
        self._stand_in: Any = None

    def _members(self, value: Any) -> Sequence[Any]:
        members = members_of(self.kind, value)
        if self.kind is tuple and list(members) != sorted(set(members), key=order_key):
            raise Misfit(f"{brief(value)} is not sorted")
        return members

    def include(self, value: Any) -> bool:
        members = self._members(value)
        if self.kind is frozenset and self.universe.known.keys() >= value:
            return False
        changes = list(map(self.universe.add, members))
        return any(changes)

    def number(self, variables: list[Variable]) -> None:
        self.universe.settle()
        self._first = len(variables)
        self._stand_in = None
        variables += [Variable(("0", "1"))] * len(self.universe.values)

    def encode(self, value: Any, code: list[int]) -> None:
        for member in self._members(value):
            code[self._first + self.universe.index_of(member)] = 1

    def decode(self, code: Code) -> Any:
        return self._container(code[self._first :])

    def decode_rows(self, rows: Any) -> Iterable[Any]:
        return decoding.shared(rows[:, self._first : self._first + len(self.universe.values)], self._container)

    def _container(self, flags: Sequence[int]) -> Any:
        return container_of(self.kind, list(compress(self.universe.values, flags)))

    def stand_in(self, path: JoiningPath) -> Any:
        if self._stand_in is None or self._stand_in.path is not path:
            members = enumerate(self.universe.values, self._first)
            entries = [(path.conditions.test(variable, 0b10), member) for variable, member in members]
            self._stand_in = stand_in_of(path, self.kind, entries)
        return self._stand_in

    def write(self, writer: Writer, value: Any) -> None:
        if value is self._stand_in:
            return
        path = writer.path
        entries = traced_members(path, self.kind, value)
        if self.kind is tuple:
            require_order(path, [(order_key(member), where) for where, member in entries], strictly=True)
        presence = dict.fromkeys(self.universe.values, NEVER)
        for where, member in entries:
            if member in presence:
                self.universe.note(member)
                presence[member] = path.conditions.either(presence[member], where)
            elif path.holds(where):
                writer.widenings.append(partial(self.universe.add, member))
        path.steps += len(presence) // 2
        for variable, where in enumerate(presence.values(), self._first):
            if where != path.conditions.test(variable, 0b10):
                writer.set_flag(variable, where)

    def domains_in_use(self) -> Sequence[Domain]:
        return [self.universe]

    def outline(self) -> Any:
        return Flags, self.kind
