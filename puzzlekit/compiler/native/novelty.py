"""Makes a compiled function stop at each state in which it does something for the first time, for Python to audit.

A call's *features* are bits: the branches that it took, its result modulo 64, the ones and the zeros of its state, and
the bits of the state that its moves changed. A fault that touches few states usually comes with a rare feature.
"""

from collections.abc import Sequence

from puzzlekit.compiler.native import memory
from puzzlekit.compiler.native.builder import KEYS, Builder
from puzzlekit.compiler.native.tables import Memory


class Novelty:
    """The failure that stands for a new feature. The function leaves all its features in the scratch memory."""

    def __init__(self, words: int) -> None:
        self.words = words
        self._unseen = Memory(8 * words)
        self._unseen.bytes[:] = b"\xff" * 8 * words
        self.address = self._unseen.address

    def mark_seen(self, features: Sequence[int]) -> None:
        unseen = memoryview(self._unseen.bytes).cast("Q")
        for at, word in enumerate(features):
            unseen[at] &= ~word


class Features:
    """Collects them while one function is written."""

    def __init__(self, b: Builder, state_words: int) -> None:
        self._b = b
        self._state = [b.emit(f"load i64, ptr {b.offset('%state', 8 * at)}") for at in range(state_words)]

    def note_successor(self, packed: str) -> None:
        """`packed` is an integer of as many words as a state has."""
        b, kind = self._b, f"i{64 * len(self._state)}"
        with b.uncounted():
            for at, before in enumerate(self._state):
                shifted = b.emit(f"lshr {kind} {packed}, {64 * at}") if at else packed
                b.accumulate(f"changed{at}", b.emit(f"xor i64 {before}, {b.resize(shifted, kind, 'i64')}"))

    def stop_if_new(self, result: str) -> None:
        b = self._b
        features = [b.emit("shl i64 1, " + b.emit(f"and i64 {result}, 63"))]
        features += self._state
        features += [b.emit(f"xor i64 {word}, -1") for word in self._state]
        features += [b.emit(f"load i64, ptr %{name}") for name in b.accumulators]
        novelty, new = Novelty(len(features)), "0"
        for at, word in enumerate(features):
            unseen = b.emit(f"load i64, ptr {memory.pointer(novelty.address + 8 * at)}{memory.TABLE}")
            new = b.emit(f"or i64 {new}, " + b.emit(f"and i64 {word}, {unseen}"))
        stop = b.new_block()
        b.unless(b.emit(f"icmp eq i64 {new}, 0"), stop.label)
        onward, b.path.block = b.path.block, stop
        for at, word in enumerate(features):
            b.do(f"store i64 {word}, ptr {b.offset('%scratch', KEYS + 8 * at)}")
        b.do(f"ret i64 -{b.context.number(novelty)}")
        b.path.block = onward
