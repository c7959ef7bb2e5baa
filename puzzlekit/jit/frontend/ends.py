"""Keeps the start and the goal out of the machine code, so that the same code serves for others.

Machine code reads both from memory, as packed states. The start only guides the audit. The goal serves the default goal
test, which compares words, provided that equal states are sure to have equal words.
"""

import struct
from collections.abc import Sequence
from typing import Any

from puzzlekit.frontends.records import class_member, works_on_fields
from puzzlekit.frontends.traits import has_standard_equality
from puzzlekit.jit.layout.fields import (
    CodedField,
    LayoutField,
    LayoutOverflow,
    NumberField,
    RecordField,
    SequenceField,
    SetField,
)
from puzzlekit.jit.layout.forms import ConvertedField, reason_not_to_count
from puzzlekit.jit.lowering import memory
from puzzlekit.jit.lowering.builder import Builder
from puzzlekit.jit.runtime.tables import Memory


class StoredState:
    """One packed state, in memory that machine code reads."""

    def __init__(self, words: int) -> None:
        self._words = words
        self._memory = Memory(8 * words)

    def set(self, code: Sequence[int]) -> None:
        struct.pack_into(f"<{self._words}Q", self._memory.bytes, 0, *code)

    def load(self, b: Builder) -> list[str]:
        """Return a register for each word."""
        address = memory.pointer(self._memory.address)
        return [b.emit(f"load i64, ptr {b.offset(address, 8 * index)}{memory.TABLE}") for index in range(self._words)]

    def is_argument(self, b: Builder) -> str:
        """Return a register that holds 1 if the function was called on this state, and otherwise 0."""
        difference = "0"
        for index, stored in enumerate(self.load(b)):
            word = b.emit(f"load i64, ptr {b.offset('%state', 8 * index)}")
            difference = b.emit(f"or i64 {difference}, {b.emit(f'xor i64 {word}, {stored}')}")
        return b.resize(b.emit(f"icmp eq i64 {difference}, 0"), "i1", "i64")


def packed_goal(layout: LayoutField, goal: Any) -> int | None:
    """Return the bits of all the states that equal the goal, or None unless they are sure to have the same bits."""
    if not (has_standard_equality(goal) and _packs_equals_alike(layout)):
        return None
    try:
        return layout.pack(goal)
    except LayoutOverflow:  # it may still equal a state, as 2.0 equals 2
        return None


def _packs_equals_alike(field: Any) -> bool:
    if type(field) is ConvertedField:
        return reason_not_to_count(field, compares_keys=False) is None and _packs_equals_alike(field.plain)
    if type(field) is CodedField:
        return field.domain.promise_if_all(has_standard_equality)
    if type(field) in (RecordField, SequenceField):
        is_built_in = class_member(field.kind, "__eq__") in (tuple.__eq__, str.__eq__)
        compares_parts = is_built_in or works_on_fields(field.kind, "__eq__")
        return compares_parts and all(map(_packs_equals_alike, field.inner()))
    return type(field) in (NumberField, SetField)
