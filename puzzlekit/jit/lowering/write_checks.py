"""Lets a loop over a set overwrite the items of a list, with a check at run time that the order cannot matter.

It cannot if each iteration puts back what it changed, or if the loop reads nothing and writes each item at most once.
"""

from puzzlekit.jit.lowering import memory
from puzzlekit.jit.lowering.builder import Builder, CannotCompile
from puzzlekit.jit.lowering.memory import ITEM
from puzzlekit.jit.lowering.shapes import SET_ORDER
from puzzlekit.jit.values.abstract import Origins, Value

_MOST_WRITES = 32  # words, in one iteration
_ROW = "[3 x i64]"  # of the log: an address, its old content, and its content at the iteration's end


class WriteCheck:
    """The check of one loop, for the lists that were created at `sites`."""

    def __init__(self, b: Builder, sites: Origins) -> None:
        self._b = b
        self.sites = sites

    def before_write(self, address: str, item: Value, shape: Value) -> None:
        raise NotImplementedError

    def after_iteration(self) -> None:
        return


class Painting(WriteCheck):
    """Every write must replace one and the same background value with another value. So no item is written twice."""

    def __init__(self, b: Builder, sites: Origins) -> None:
        super().__init__(b, sites)
        self._background = b.allocate(2 * 8)  # whether it is known, and its code
        b.write(f"store i128 0, ptr {self._background}, align 8")

    def before_write(self, address: str, item: Value, shape: Value) -> None:
        b = self._b
        if memory.types(b.context, shape) != ["i64"]:
            raise CannotCompile(SET_ORDER)
        (old,) = memory.registers(memory.load_item(b, address, 0, shape), shape)
        (new,) = memory.registers(item, shape)
        code = b.offset(self._background, 8)
        is_known = b.emit(f"icmp ne i64 {b.emit(f'load i64, ptr {self._background}')}, 0")
        background = b.emit(f"select i1 {is_known}, i64 {b.emit(f'load i64, ptr {code}')}, i64 {old}")
        b.require(b.emit(f"icmp eq i64 {old}, {background}"), SET_ORDER)
        b.require(b.emit(f"icmp ne i64 {new}, {background}"), SET_ORDER)
        b.write(f"store i64 1, ptr {self._background}")
        b.write(f"store i64 {background}, ptr {code}")


class UndoLog(WriteCheck):
    """Logs the old content of each word that an iteration overwrites. Undoing that at its end must change nothing."""

    def __init__(self, b: Builder, sites: Origins) -> None:
        super().__init__(b, sites)
        self._count = b.allocate(8)
        self._rows = b.allocate(_MOST_WRITES * 3 * 8)
        b.write(f"store i64 0, ptr {self._count}")

    def _cell(self, row: str, column: int) -> str:
        return self._b.emit(f"getelementptr {_ROW}, ptr {self._rows}, i64 {row}, i64 {column}")

    def _content(self, row: str) -> str:
        """Return the present content of the word that this row is about."""
        address = self._b.emit(f"load ptr, ptr {self._cell(row, 0)}")
        return self._b.emit("freeze i64 " + self._b.emit(f"load i64, ptr {address}, align 1{ITEM}"))

    def before_write(self, address: str, item: Value, shape: Value) -> None:
        b = self._b
        for offset in range(0, memory.item_bytes(b.context, shape), 8):
            row = b.emit(f"load i64, ptr {self._count}")
            b.require(b.emit(f"icmp ult i64 {row}, {_MOST_WRITES}"), SET_ORDER)
            b.write(f"store i64 {b.emit(f'add i64 {row}, 1')}, ptr {self._count}")
            b.write(f"store ptr {b.offset(address, offset)}, ptr {self._cell(row, 0)}")
            old = self._content(row)
            # Bytes past a list's end may be undefined, and would then differ from themselves.
            b.write(f"store i64 {old}, ptr {b.offset(address, offset)}, align 1{ITEM}")
            b.write(f"store i64 {old}, ptr {self._cell(row, 1)}")

    def after_iteration(self) -> None:
        b = self._b
        count = b.emit(f"load i64, ptr {self._count}")
        with b.counting(count) as row:
            b.write(f"store i64 {self._content(row)}, ptr {self._cell(row, 2)}")
        with b.counting(count) as index:
            row = b.emit(f"sub i64 {b.emit(f'add i64 {count}, -1')}, {index}")
            old = b.emit(f"load i64, ptr {self._cell(row, 1)}")
            b.write(f"store i64 {old}, ptr {b.emit(f'load ptr, ptr {self._cell(row, 0)}')}, align 1{ITEM}")
        with b.counting(count) as row:
            final = b.emit(f"load i64, ptr {self._cell(row, 2)}")
            b.require(b.emit(f"icmp eq i64 {self._content(row)}, {final}"), SET_ORDER)
        b.write(f"store i64 0, ptr {self._count}")
