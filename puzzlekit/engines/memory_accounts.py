"""Attributes the growth of the process to the threads that are searching in it.

The system measures only the whole process. Growth while one thread runs alone is that thread's. Growth while several
run is shared, and is held against none of them. When the shared growth could matter to a limit, the threads take
turns, so that further growth has an owner.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from time import perf_counter, sleep
from typing import NamedTuple

from puzzlekit.engines import machine

_TURN_SECONDS = 0.1
_NAP_SECONDS = 0.005


class MemoryReading(NamedTuple):
    """In bytes. Only the differences between two readings of one account mean anything."""

    resident: int
    by_others: int  # growth while another thread ran alone
    shared: int  # growth while several threads ran


class _Totals:
    def __init__(self) -> None:
        self.lock = threading.RLock()  # the watchdog's signal may arrive while it is held
        self.open: list[Account] = []
        self.resident = 0
        self.attributed = 0
        self.shared = 0

    def settle(self) -> None:
        """Attributes the growth since the last call. It is called before the set of running threads changes."""
        resident = machine.resident_bytes()
        growth, self.resident = resident - self.resident, resident
        running = [account for account in self.open if not account.is_waiting]
        if len(running) == 1:
            running[0].own += growth
            self.attributed += growth
        elif self.open:
            self.shared += growth


_totals = _Totals()


class Account:
    """One thread's, with the helper threads that work for it."""

    def __init__(self) -> None:
        self.own = 0
        self.is_waiting = False
        self.wants_turns = False

    @property
    def has_company(self) -> bool:
        return any(account is not self for account in _totals.open)

    def read(self) -> MemoryReading:
        with _totals.lock:
            _totals.settle()
            return MemoryReading(_totals.resident, _totals.attributed - self.own, _totals.shared)

    @contextmanager
    def opened(self) -> Iterator[None]:
        """Around the thread's work. Blocks may nest."""
        if self in _totals.open:
            yield
            return
        try:
            self._set_open(True)
            yield
        finally:
            self._set_open(False)

    def _set_open(self, is_open: bool) -> None:
        with _totals.lock:
            if self.has_company:  # a lone thread is spared the cost of measuring
                _totals.settle()
            others = [account for account in _totals.open if account is not self]
            _totals.open = [*others, self] if is_open else others
            self.wants_turns = False

    def wait_for_turn(self) -> None:
        """Returns at once, unless some thread wants turns. They go by the clock, so no thread can block another."""
        if not self._may_run():
            with self.waiting():
                while not self._may_run():
                    sleep(_NAP_SECONDS)

    @contextmanager
    def waiting(self) -> Iterator[None]:
        """Around a sleep, during which any growth is another thread's."""
        try:
            self._set_waiting(True)
            yield
        finally:
            self._set_waiting(False)

    def _may_run(self) -> bool:
        accounts = _totals.open
        if self not in accounts or not any(account.wants_turns for account in accounts):
            return True
        return accounts[int(perf_counter() / _TURN_SECONDS) % len(accounts)] is self

    def _set_waiting(self, is_waiting: bool) -> None:
        with _totals.lock:
            _totals.settle()
            self.is_waiting = is_waiting


class _PerThread(threading.local):
    def __init__(self) -> None:
        self.account = Account()


_per_thread = _PerThread()


def of_this_thread() -> Account:
    return _per_thread.account
