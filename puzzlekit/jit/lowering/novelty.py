"""Makes a compiled function stop whenever it does something for the first time, so that Python audits that state.

A call's *features* are bits: the branches that it took, its result and its costs modulo 64, the bits in which its state
differs from the start, and the bits that its moves changed. A fault that affects few states often comes with a rare
feature. A new value in a lookup table counts too, but is noticed when Python fills the table.
"""

from collections.abc import Sequence

from puzzlekit.jit.lowering import memory
from puzzlekit.jit.lowering.builder import KEYS_OFFSET, Builder
from puzzlekit.jit.runtime.tables import Memory


class Novelty:
    """The failure that reports a new feature. The function leaves the words of all its features in scratch memory."""

    def __init__(self, words: int) -> None:
        self.words = words
        self._unseen = Memory(8 * words)
        self.address = self._unseen.address
        self.forget()

    def forget(self) -> None:
        """Make every feature new again."""
        self._unseen.bytes[:] = b"\xff" * 8 * self.words

    def mark_seen(self, features: Sequence[int]) -> None:
        unseen = memoryview(self._unseen.bytes).cast("Q")
        for index, word in enumerate(features):
            unseen[index] &= ~word


def note_cost(b: Builder, units: str) -> None:
    with b.uncounted():
        b.accumulate("costs", _remainder_bit(b, units))


def _remainder_bit(b: Builder, number: str) -> str:
    remainder = b.emit(f"and i64 {number}, 63")
    return b.emit(f"shl i64 1, {remainder}")


def _words(b: Builder, address: str, count: int) -> list[str]:
    return [b.emit(f"load i64, ptr {b.offset(address, 8 * index)}") for index in range(count)]


def stop_if_new(b: Builder, result: str, start: Sequence[str], *, has_successors: bool) -> None:
    """Emit the test for new features, at the end of a function. `start` has the packed start state, in registers."""
    state = _words(b, "%state", len(start))
    if has_successors:
        with b.counting(result) as index:
            successor = b.offset("%out", b.emit(f"mul i64 {index}, {8 * len(start)}"))
            for position, word in enumerate(_words(b, successor, len(start))):
                b.accumulate(f"changed{position}", b.emit(f"xor i64 {word}, {state[position]}"))
    features = [_remainder_bit(b, result)]
    features += [b.emit(f"xor i64 {word}, {first}") for word, first in zip(state, start, strict=True)]
    features += [b.emit(f"load i64, ptr %{name}") for name in b.accumulators]
    novelty = Novelty(len(features))
    new = "0"
    for position, word in enumerate(features):
        unseen = b.emit(f"load i64, ptr {b.offset(memory.pointer(novelty.address), 8 * position)}{memory.TABLE}")
        new_in_word = b.emit(f"and i64 {word}, {unseen}")
        new = b.emit(f"or i64 {new}, {new_in_word}")
    stop = b.new_block()
    b.continue_if(b.emit(f"icmp eq i64 {new}, 0"), stop.label)
    onward = b.path.block
    b.path.block = stop
    for position, word in enumerate(features):
        b.write(f"store i64 {word}, ptr {b.offset('%scratch', KEYS_OFFSET + 8 * position)}")
    b.write(f"ret i64 -{b.context.number(novelty)}")
    b.path.block = onward
