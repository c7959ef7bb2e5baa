"""Makes a module of LLVM IR the same in every process, so that its object code can be stored.

The compiler writes the addresses of this process's tables into the IR. Here they become symbols, numbered in the order
in which they appear, and the linker is told their addresses.
"""

import os
import re
from threading import Lock
from typing import Any, NamedTuple

from llvmlite import binding

from puzzlekit.jit.driver import assemble

_ADDRESS = re.compile(r"inttoptr \(i64 ([1-9]\d*) to ptr\)")
_symbols_lock = Lock()  # LLVM has one table of symbols for the whole process
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_symbols_lock.acquire, after_in_parent=_symbols_lock.release, after_in_child=_symbols_lock.release
    )


class PortableModule(NamedTuple):
    text: str
    addresses: dict[str, int]  # of its symbols

    def link(self, object_code: bytes) -> Any:
        """Load this module's object code. Its functions can be called only while the returned linker is alive."""
        with _symbols_lock:
            for symbol, address in self.addresses.items():
                binding.add_symbol(symbol, address)
            return assemble.link(object_code)


def portable(text: str) -> PortableModule:
    symbols: dict[int, str] = {}

    def symbol_for(match: re.Match[str]) -> str:
        return "@" + symbols.setdefault(int(match[1]), f"puzzlekit_table{len(symbols)}")

    body = _ADDRESS.sub(symbol_for, text)
    declarations = [f"@{symbol} = external global [0 x i8]" for symbol in symbols.values()]
    return PortableModule("\n".join([*declarations, body]), {symbol: address for address, symbol in symbols.items()})
