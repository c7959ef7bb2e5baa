"""The stand-in for an integer that is used as a set of bits."""

from collections.abc import Callable, Sequence
from itertools import starmap
from typing import Any

from puzzlekit.frontends.joining.cases import count_of, is_symbolic, of_cases
from puzzlekit.frontends.joining.conditions import ALWAYS, NEVER, Condition
from puzzlekit.frontends.joining.path import JoiningPath
from puzzlekit.frontends.joining.stand_in import Entry, StandIn
from puzzlekit.frontends.tracer.builtin_models import NOT_HANDLED

_WIDEST = 4096  # bits, beyond which a shift is left to Python


def integer_of(path: JoiningPath, bits: Sequence[Condition]) -> Any:
    """The integer with these bits, the last of which is the sign. It is real if every bit is known."""
    decided = list(map(path.decided, bits))
    path.steps += len(decided)
    while len(decided) > 1 and decided[-1] == decided[-2]:
        decided.pop()
    return Bits(path, decided) if max(decided) > ALWAYS else _number(decided)


def _number(bits: Sequence[int]) -> int:
    return sum(bit << place for place, bit in enumerate(bits)) - (bits[-1] << len(bits))


def bits_of(path: JoiningPath, value: Any) -> list[Condition] | None:
    """The bits of an integer, with its sign last. None for any other value."""
    if type(value) is Bits:
        return value.bits
    if is_symbolic(value):
        value = path.real(value)
    if type(value) not in (int, bool):
        return None
    return [value >> place & 1 for place in range(value.bit_length() + 1)]


def _aligned(left: list[Condition], right: list[Condition], spare: int = 0) -> list[tuple[Condition, Condition]]:
    width = max(len(left), len(right)) + spare
    return list(zip(*(bits + bits[-1:] * (width - len(bits)) for bits in (left, right)), strict=True))


class Bits(StandIn):
    """An integer in two's complement. `bits` has the condition under which each bit is set, and ends with the sign."""

    __slots__ = ("bits",)

    def __init__(self, path: JoiningPath, bits: list[Condition]) -> None:
        super().__init__(path, int)
        self.bits = bits

    def opened(self) -> int:
        return _number([self.path.holds(bit) for bit in self.bits])

    def truth(self) -> Condition:
        return self.path.conditions.any_of(self.bits)

    def inverted(self) -> Any:
        return integer_of(self.path, list(map(self.path.conditions.negated, self.bits)))

    def equals(self, other: Any) -> Condition | None:
        bits, conditions = bits_of(self.path, other), self.path.conditions
        if bits is None:
            return NEVER if other is None else None
        return conditions.all_of(map(conditions.negated, starmap(conditions.differing, _aligned(self.bits, bits))))

    def is_at_most(self, other: Any, *, strictly: bool, reflected: bool) -> Condition | None:
        bits = bits_of(self.path, other)
        if bits is None:
            return None
        smaller, larger = (bits, self.bits) if reflected else (self.bits, bits)
        if strictly:
            return self._sum(smaller, larger, subtracts=True)[-1]
        return self.path.conditions.negated(self._sum(larger, smaller, subtracts=True)[-1])

    def _sum(self, left: list[Condition], right: list[Condition], *, subtracts: bool) -> list[Condition]:
        conditions = self.path.conditions
        carry = ALWAYS if subtracts else NEVER
        bits = []
        for first, second in _aligned(left, right, spare=1):
            if subtracts:
                second = conditions.negated(second)
            only_one = conditions.differing(first, second)
            bits.append(conditions.differing(only_one, carry))
            carry = conditions.either(conditions.both(first, second), conditions.both(only_one, carry))
        return bits

    def operate(self, symbol: str, other: Any, *, reflected: bool) -> Any:
        path, symbol = self.path, symbol.rstrip("=")
        if symbol in ("<<", ">>", "*", "//", "%"):
            return self._shifted(symbol, other) if not reflected or symbol == "*" else NOT_HANDLED
        conditions = path.conditions
        bitwise: dict[str, Callable[[Condition, Condition], Condition]] = {
            "&": conditions.both,
            "|": conditions.either,
            "^": conditions.differing,
        }
        if symbol not in (*bitwise, "+", "-") or (bits := bits_of(path, other)) is None:
            return NOT_HANDLED
        if symbol in bitwise:
            return integer_of(path, list(starmap(bitwise[symbol], _aligned(self.bits, bits))))
        left, right = (bits, self.bits) if reflected else (self.bits, bits)
        return integer_of(path, self._sum(left, right, subtracts=symbol == "-"))

    def _shifted(self, symbol: str, operand: Any) -> Any:
        places = self.path.real(operand)
        if type(places) is not int or places < 0:
            return NOT_HANDLED
        if symbol in ("*", "//", "%"):
            if places.bit_count() != 1:
                return NOT_HANDLED
            places = places.bit_length() - 1
        if places > _WIDEST:
            return NOT_HANDLED
        if symbol == "%":
            return integer_of(self.path, [*(self.bits + self.bits[-1:] * places)[:places], NEVER])
        if symbol in ("<<", "*"):
            return integer_of(self.path, [NEVER] * places + self.bits)
        return integer_of(self.path, self.bits[places:] or self.bits[-1:])

    def call(self, name: str, args: list[Any]) -> Any:
        if args or name not in ("bit_count", "bit_length") or self.path.holds(self.bits[-1]):
            return NOT_HANDLED
        if name == "bit_count":
            return count_of(self.path, self.bits[:-1])
        conditions = self.path.conditions
        cases: list[Entry] = []
        higher_are_clear = ALWAYS
        for place in reversed(range(len(self.bits) - 1)):
            cases.append((conditions.both(higher_are_clear, self.bits[place]), place + 1))
            higher_are_clear = conditions.without(higher_are_clear, self.bits[place])
        return of_cases(self.path, [*cases, (higher_are_clear, 0)])


class BinaryText(StandIn):
    """`bin(number)`, in which code counts the ones."""

    __slots__ = ("_number",)

    def __init__(self, number: Bits) -> None:
        super().__init__(number.path, str)
        self._number = number

    def opened(self) -> str:
        return bin(self._number.opened())

    def truth(self) -> Condition:
        return ALWAYS

    def call(self, name: str, args: list[Any]) -> Any:
        counts_ones = name == "count" and len(args) == 1 and type(args[0]) is str and args[0] == "1"
        return self._number.call("bit_count", []) if counts_ones else NOT_HANDLED
