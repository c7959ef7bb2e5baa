"""A function that unpacks a state and packs it again. It tests LLVM's output on the machine that will run it."""

from collections.abc import Callable
from random import Random

from puzzlekit.jit.layout.fields import CodedField, LayoutField, NumberField, RecordField, SequenceField, SetField
from puzzlekit.jit.layout.forms import ConvertedField, plain_layout
from puzzlekit.jit.layout.packing import StatePacker
from puzzlekit.jit.lowering import memory
from puzzlekit.jit.lowering.builder import Builder
from puzzlekit.jit.lowering.lookups import check_pending
from puzzlekit.jit.runtime.context import Context

ROUND_TRIP = "round_trip"
# LLVM cannot see what this function does to the memory, so it cannot cancel the packing against the unpacking.
_BARRIER = "define internal void @barrier(ptr %memory) noinline optnone {\nret void\n}"


class RoundTrip:
    """The function `@round_trip`.

    It has the signature of an entry point, and returns the state as its only successor.
    """

    def __init__(self, context: Context, layout: LayoutField, tick: Callable[[], None]) -> None:
        b = Builder(context, tick)

        def write() -> list[None]:
            packer = StatePacker(b, plain_layout(layout))
            state = packer.unpack("%state")
            kept = b.allocate(memory.item_bytes(context, state))
            memory.store_item(b, kept, 0, state, state)
            b.write(f"call void @barrier(ptr {kept})")
            packer.pack(memory.load_item(b, kept, 0, state), "%out")
            check_pending(b)
            b.write("ret i64 1")
            return []

        b.follow(b.path, write)
        self.declarations = [*b.declarations, _BARRIER]
        self.text = b.text(ROUND_TRIP, linkage="external")


def random_bits(field: LayoutField, chance: Random) -> int:
    """Return the bits of a random value that the field can hold. It need not occur in any state of the puzzle."""
    match field:
        case ConvertedField():
            return random_bits(field.plain, chance)
        case NumberField():
            return chance.getrandbits(field.bits)
        case CodedField():
            return chance.randrange(min(len(field.domain.values), 1 << field.bits))
        case SetField() if field.most:
            codes = range(min(len(field.context.pool.values), (1 << field.bits) - 1))
            chosen = sorted(chance.sample(codes, chance.randint(0, min(field.most, len(codes)))))
            return sum(code + 1 << index * field.bits for index, code in enumerate(chosen))
        case SetField():
            return chance.getrandbits(min(field.bits, field.context.pool.capacity - field.first))
        case RecordField():
            packed = 0
            for part in reversed(field.parts):
                packed = packed << part.width | random_bits(part, chance)
            return packed
    assert isinstance(field, SequenceField)
    lengths = _random_lengths(field, chance)
    return field.pack_codes(lengths, [random_bits(field.item, chance) for _ in range(sum(lengths))])


def _random_lengths(field: SequenceField, chance: Random) -> list[int]:
    """Return random lengths for the field's sequences. Half of the time, they fill the field."""
    if not any(length.bits for length in field.lengths):
        return [length.low for length in field.lengths]
    total = chance.choice([field.most, chance.randint(0, field.most)])
    ends = [*sorted(chance.randint(0, total) for _ in field.lengths[1:]), total]
    return [end - start for start, end in zip([0, *ends], ends, strict=False)]
