"""Emits the code that unpacks a state into values, and packs values into a state, according to a layout."""

from collections.abc import Sequence

import attrs

from puzzlekit.jit.layout.fields import CodedField, LayoutField, NumberField, RecordField, SequenceField, SetField
from puzzlekit.jit.layout.form_code import frozen_state, thawed_state
from puzzlekit.jit.layout.forms import ConvertedField, plain_layout
from puzzlekit.jit.lowering import byte_scans, integers, memory, sequences, ssa
from puzzlekit.jit.lowering.builder import Builder, CannotCompile
from puzzlekit.jit.lowering.lookups import check_pending
from puzzlekit.jit.lowering.shapes import allocate_items, chunk_width, convert, item_shape, operand, parts
from puzzlekit.jit.values.abstract import (
    Atom,
    BitSet,
    Bool,
    Const,
    Int,
    Tup,
    Value,
    Vec,
    is_byte,
    kind_of,
    pick_examples,
)

LAYOUT_OVERFLOW = "makes a state that is larger than any that were sampled"
_CHUNK = 32  # bytes in an AVX2 vector. With wider vectors, LLVM 22 miscompiles the expansion of 128 bits into bytes.


class StatePacker:
    """Treats a packed state as one LLVM integer of whole words. Every `offset` counts bits in that integer."""

    def __init__(self, b: Builder, root: LayoutField) -> None:
        self._b = b
        self._form = root.form if isinstance(root, ConvertedField) else None
        self._root = plain_layout(root)
        self.words = root.words
        self._type = f"i{64 * self.words}"

    def _shape(self, field: LayoutField) -> Value:
        if isinstance(field, NumberField):
            high = field.low + (1 << field.bits) - 1
            return Bool("") if field.kind is bool else Int("", field.low, high, pick_examples(field.examples))
        if isinstance(field, CodedField):
            twins = [twin for group in field.domain.twins.values() for twin in group]
            return Atom("", field.domain, pick_examples([*field.examples, *twins]))
        if isinstance(field, SetField):
            return BitSet("", pick_examples(field.examples))
        if isinstance(field, RecordField):
            return Tup(tuple(map(self._shape, field.parts)), field.kind)
        assert isinstance(field, SequenceField)
        runs = [
            Vec("", self._length_shape(field, length), self._item_shape(field), field.kind) for length in field.lengths
        ]
        return Tup(tuple(runs)) if field.is_nested else runs[0]

    def _length_shape(self, field: SequenceField, length: NumberField) -> Value:
        return Int("", 0, field.most, pick_examples(length.examples)) if length.bits else Const(length.low)

    def _item_shape(self, field: SequenceField) -> Value:
        shape = self._shape(field.item)
        return shape if is_byte(shape) else item_shape(self._b, [shape])

    # Unpacking

    def unpack(self, address: str) -> Value:
        self._state = self._b.emit(f"load {self._type}, ptr {address}, align 8")
        plain = self._read(self._root, 0)
        return thawed_state(self._b, self._form, plain) if self._form else plain

    def _bits(self, offset: int, count: int, kind: str = "i64") -> str:
        b = self._b
        if not count:
            return "0"
        shifted = b.emit(f"lshr {self._type} {self._state}, {offset}") if offset else self._state
        return b.resize(b.resize(shifted, self._type, f"i{count}"), f"i{count}", kind)

    def _read(self, field: LayoutField, offset: int) -> Value:
        b = self._b
        shape = self._shape(field)
        if isinstance(field, RecordField):
            items = []
            for part in field.parts:
                items.append(self._read(part, offset))
                offset += part.width
            return Tup(tuple(items), field.kind)
        if isinstance(field, SequenceField):
            return self._read_runs(field, offset)
        (kind,) = memory.types(b.context, shape)
        if not isinstance(field, SetField):
            register = self._bits(offset, field.width, kind)
            if isinstance(field, NumberField) and field.low:
                register = b.emit(f"add {kind} {register}, {field.low}")
        elif field.most:
            register = "0"
            for code_offset in range(offset, offset + field.width, field.bits):
                stored = self._bits(code_offset, field.bits, kind)  # a member's code plus 1, or 0
                code = b.emit(f"add {kind} {stored}, -1")
                bit = b.emit(f"shl {kind} 1, {code}")
                is_member = b.emit(f"icmp ne {kind} {stored}, 0")
                bit = b.emit(f"select i1 {is_member}, {kind} {bit}, {kind} 0")
                register = b.emit(f"or {kind} {register}, {bit}")
        else:
            register = b.emit(f"shl {kind} {self._bits(offset, field.bits, kind)}, {field.first}")
        return memory.from_registers(b, shape, iter([register]))

    def _read_runs(self, field: SequenceField, offset: int) -> Value:
        b = self._b
        item = self._item_shape(field)
        lengths = []
        for length in field.lengths:
            shape = self._length_shape(field, length)
            lengths.append(memory.from_registers(b, shape, iter([self._bits(offset, length.bits)])))
            offset += length.bits
        data = allocate_items(b, Const(field.most), item)
        if field.has_planes:
            for first in range(0, field.most, _CHUNK):
                self._read_planes(field, offset, first, b.offset(data, first))
        else:
            for index in range(field.most):
                value = self._read(field.item, offset + index * field.item.width)
                memory.store_item(b, data, index, convert(b, value, item), item)
        runs: list[Value] = []
        for count in lengths:
            runs.append(Vec(data, count, item, field.kind))
            data = memory.item_address(b, data, operand(count), item)
        return Tup(tuple(runs)) if field.is_nested else runs[0]

    def _read_planes(self, field: SequenceField, offset: int, first: int, target: str) -> None:
        """Unpack one chunk of items, from index `first` on, and store them as bytes at `target`."""
        b = self._b
        count = min(field.most - first, _CHUNK)
        width = chunk_width(count)
        items = "zeroinitializer"
        kind = f"<{width} x i8>"
        for plane in range(field.item.width):
            bits = self._bits(offset + plane * field.most + first, count, f"i{width}")
            flags = b.emit(f"bitcast i{width} {bits} to <{width} x i1>")
            value = f"{kind} splat (i8 {_signed(1 << plane)})"
            chosen = b.emit(f"select <{width} x i1> {flags}, {value}, {kind} zeroinitializer")
            items = b.emit(f"or {kind} {items}, {chosen}")
        b.write(f"store {kind} {items}, ptr {target}, align 1{memory.ITEM}")

    # Packing

    def pack(self, value: Value, address: str) -> None:
        if self._form:
            value = frozen_state(self._b, self._form, value)
        self._b.write(f"store {self._type} {self._write(self._root, value, 0, '0')}, ptr {address}, align 8")

    def _put(self, packed: str, register: str, kind: str, offset: int) -> str:
        b = self._b
        placed = b.resize(register, kind, self._type)
        if offset:
            placed = b.emit(f"shl {self._type} {placed}, {offset}")
        return b.emit(f"or {self._type} {packed}, {placed}")

    def _within(self, register: str, kind: str, bits: int) -> None:
        if bits < int(kind[1:]):
            self._b.require(self._b.emit(f"icmp ult {kind} {register}, {1 << bits}"), LAYOUT_OVERFLOW)

    def _write(self, field: LayoutField, value: Value, offset: int, packed: str) -> str:
        """Return the operand for `packed` with the value's bits added at the offset."""
        b = self._b
        if isinstance(field, RecordField):
            for part, item in zip(field.parts, parts(b, value, field.kind, len(field.parts)), strict=True):
                packed = self._write(part, item, offset, packed)
                offset += part.width
            return packed
        if isinstance(field, SequenceField):
            return self._write_runs(field, value, offset, packed)
        if isinstance(field, SetField) and kind_of(value) is set:  # a state that holds a `set` cannot be hashed
            raise CannotCompile("raises TypeError")
        shape = self._shape(field)
        converted = convert(b, value, shape)
        (kind,) = memory.types(b.context, shape)
        (register,) = memory.registers(converted, shape)
        if isinstance(field, NumberField):
            register = b.emit(f"sub {kind} {register}, {field.low}") if field.low else register
        elif isinstance(field, CodedField):
            self._within(register, kind, field.bits)
        elif isinstance(field, SetField) and field.most:
            return self._write_codes(field, register, offset, packed)
        elif isinstance(field, SetField):
            outside = b.emit(f"and {kind} {register}, {~((1 << field.bits) - 1 << field.first)}")
            b.require(b.emit(f"icmp eq {kind} {outside}, 0"), LAYOUT_OVERFLOW)
            register = b.emit(f"lshr {kind} {register}, {field.first}")
        return self._put(packed, register, kind, offset)

    def _write_codes(self, field: SetField, rest: str, offset: int, packed: str) -> str:
        """Pack a set as a list of codes. `rest` holds the members that have not been written yet."""
        b = self._b
        kind = memory.set_type(b.context)
        for code_offset in range(offset, offset + field.width, field.bits):
            lowest = b.resize(b.intrinsic(f"cttz.{kind}", kind, (kind, rest), ("i1", "false")), kind, "i64")
            has_member = b.emit(f"icmp ne {kind} {rest}, 0")
            stored = b.emit(f"add i64 {lowest}, 1")
            stored = b.emit(f"select i1 {has_member}, i64 {stored}, i64 0")
            self._within(stored, "i64", field.bits)
            packed = self._put(packed, stored, "i64", code_offset)
            below = b.emit(f"add {kind} {rest}, -1")
            rest = b.emit(f"and {kind} {rest}, {below}")
        b.require(b.emit(f"icmp eq {kind} {rest}, 0"), LAYOUT_OVERFLOW)
        return packed

    def _write_runs(self, field: SequenceField, value: Value, offset: int, packed: str) -> str:
        b = self._b
        item = self._item_shape(field)
        if isinstance(item, Int) and field.has_planes:
            item = attrs.evolve(item, high=255)  # the function that makes the planes checks the range more quickly
        runs: list[Vec] = []
        values = parts(b, value, tuple, len(field.lengths)) if field.is_nested else [value]
        for length, run in zip(field.lengths, values, strict=True):
            vector = convert(b, run, Vec("", self._length_shape(field, length), item, field.kind))
            assert isinstance(vector, Vec)
            packed = self._put(packed, operand(vector.length), "i64", offset) if length.bits else packed
            runs.append(vector)
            offset += length.bits
        if field.has_planes:
            return self._write_planes(field, runs, offset, packed)
        whole = sequences.view(b, sequences.concatenate(b, runs, field.kind)) if runs[1:] else runs[0]
        integers.require(b, integers.compare(b, "le", whole.length, Const(field.most)), LAYOUT_OVERFLOW)
        for index in range(field.most):
            packed = self._write_if_present(field, whole, index, offset + index * field.item.width, packed)
        return packed

    def _write_if_present(self, field: SequenceField, whole: Vec, index: int, offset: int, packed: str) -> str:
        b = self._b
        is_present = integers.compare(b, "gt", whole.length, Const(index))
        if isinstance(is_present, Const) and not is_present.value:
            return packed
        b.path, absent = ssa.fork(b, is_present.register if isinstance(is_present, Bool) else "true")
        more = self._write(field.item, memory.load_item(b, whole.data, index, whole.item), offset, packed)
        check_pending(b)
        present = b.path.block
        onward = b.new_block()
        b.jump(onward)
        b.path = absent
        skipping = absent.block
        b.jump(onward)
        return b.emit(f"phi {self._type} [{more}, %{present.label}], [{packed}, %{skipping.label}]")

    def _write_planes(self, field: SequenceField, runs: Sequence[Vec], offset: int, packed: str) -> str:
        b = self._b
        arguments = []
        total: Value = Const(0)
        for run in runs:
            arguments.append(f"ptr {run.data}, i64 {operand(run.length)}, i64 {operand(total)}")
            total = integers.within(b, integers.arithmetic(b, "add", total, run.length), 0, field.most, LAYOUT_OVERFLOW)
        name, result, text = _planes_function(b, field)
        b.declarations[text] = None
        pair = b.emit(f"call {{{result}, i1}} @{name}({', '.join(arguments)})")
        b.require(b.emit(f"extractvalue {{{result}, i1}} {pair}, 1"), LAYOUT_OVERFLOW)
        return self._put(packed, b.emit(f"extractvalue {{{result}, i1}} {pair}, 0"), result, offset)


def _planes_function(outer: Builder, field: SequenceField) -> tuple[str, str, str]:
    """Return the name, result type and IR of a function that packs the field's sequences into bit planes.

    It also returns whether every item fits in its bits. It is not inlined, because a copy for each move would take long
    to compile.
    """
    b = Builder(outer.context, outer.tick)
    size = field.item.width
    width = chunk_width(field.most)
    kind = f"i{max(width, 64)}"
    result = f"i{max(size * field.most, 1)}"
    planes = ["0"] * size
    excess = "0"  # a bit for each item that is too large
    parameters = []
    chunk = min(width, _CHUNK)
    for k in range(len(field.lengths)):
        parameters.append(f"ptr %data{k}, i64 %length{k}, i64 %start{k}")
        chunks = [
            byte_scans.load_bytes(b, b.offset(f"%data{k}", first), chunk) for first in range(0, field.most, chunk)
        ]
        present = byte_scans.low_bits(b, Int(f"%length{k}", 0, field.most, ()), kind)

        def flags(mask: int, chunks: Sequence[str] = chunks, present: str = present) -> str:
            """Return a bit for each item that has any of the mask's bits."""
            vector = f"<{chunk} x i8>"
            found = "0"
            for number, items in enumerate(chunks):
                masked = b.emit(f"and {vector} {items}, splat (i8 {_signed(mask)})")
                is_set = b.emit(f"icmp ne {vector} {masked}, zeroinitializer")
                bits = b.resize(b.emit(f"bitcast <{chunk} x i1> {is_set} to i{chunk}"), f"i{chunk}", kind)
                found = b.emit(f"or {kind} {found}, " + b.emit(f"shl {kind} {bits}, {number * chunk}"))
            return b.emit(f"and {kind} {found}, {present}")

        shift = b.resize(b.emit(f"and i64 %start{k}, {int(kind[1:]) - 1}"), "i64", kind)
        for bit in range(size):
            planes[bit] = b.emit(f"or {kind} {planes[bit]}, " + b.emit(f"shl {kind} {flags(1 << bit)}, {shift}"))
        if size < 8:
            excess = b.emit(f"or {kind} {excess}, {flags(256 - (1 << size))}")
    whole = "0"
    for bit, plane in enumerate(planes):
        placed = b.emit(f"shl {result} {b.resize(plane, kind, result)}, {bit * field.most}")
        whole = b.emit(f"or {result} {whole}, {placed}")
    pair = b.emit(f"insertvalue {{{result}, i1}} zeroinitializer, {result} {whole}, 0")
    pair = b.emit(f"insertvalue {{{result}, i1}} {pair}, i1 {b.emit(f'icmp eq {kind} {excess}, 0')}, 1")
    name = f"planes_{len(field.lengths)}_{field.most}_{size}"
    head = f"define internal {{{result}, i1}} @{name}({', '.join(parameters)}) noinline {{"
    return name, result, "\n".join([head, *b.path.block.lines, f"ret {{{result}, i1}} {pair}", "}"])


def _signed(byte: int) -> int:
    return byte - 256 if byte > 127 else byte
