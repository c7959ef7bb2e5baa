"""Attributes the growth of the process to the threads that are searching in it, so that each has its own limit.

The operating system measures only the whole process. Growth while one thread runs alone belongs to that thread. Growth
while several run is shared, and counts against none of them. When the shared growth could matter to a limit, the
threads take turns, so that further growth has an owner.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from time import perf_counter, sleep
from typing import NamedTuple

from puzzlekit.support.limits import machine

_TURN_SECONDS = 0.1
_NAP_SECONDS = 0.005


class MemoryReading(NamedTuple):
    """A measurement, in bytes. Only the difference between two readings of the same account has a meaning."""

    resident: int
    by_others: int  # growth while another thread ran alone
    shared: int  # growth while several threads ran


class _Totals:
    def __init__(self) -> None:
        self.lock = threading.RLock()  # the watchdog's signal may arrive while it is held
        self.open: list[Account] = []  # of the threads that are searching
        self.resident = 0  # the size of the process at the latest measurement
        self.attributed = 0  # all growth that has an owner
        self.shared = 0  # all growth that has none

    def settle(self) -> None:
        """Attributes the growth since the last call. It is called before the set of running threads changes."""
        resident = machine.resident_bytes()
        growth = resident - self.resident
        self.resident = resident
        running = [account for account in self.open if not account.is_waiting]
        if len(running) == 1:
            running[0].own += growth
            self.attributed += growth
        elif self.open:
            self.shared += growth


_totals = _Totals()


class Account:
    """The memory account of one searching thread. It also covers any threads that work for that search."""

    def __init__(self) -> None:
        self.own = 0  # the growth while this thread ran alone
        self.is_waiting = False
        self.wants_turns = False

    @property
    def has_company(self) -> bool:
        """Whether another thread is searching too."""
        return any(account is not self for account in _totals.open)

    def read(self) -> MemoryReading:
        with _totals.lock:
            _totals.settle()
            return MemoryReading(_totals.resident, _totals.attributed - self.own, _totals.shared)

    @contextmanager
    def opened(self) -> Iterator[None]:
        """Counts the thread as searching for the duration of the block. Blocks may nest."""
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
            if self.has_company:  # measuring takes time, and is needless if no other thread is searching
                _totals.settle()
            others = [account for account in _totals.open if account is not self]
            _totals.open = [*others, self] if is_open else others
            self.wants_turns = False

    def wait_for_turn(self) -> None:
        """Waits for this thread's turn, if any thread has asked for turns.

        The clock alone decides whose turn it is, so no thread can block another.
        """
        if not self._may_run():
            with self.waiting():
                while not self._may_run():
                    sleep(_NAP_SECONDS)

    @contextmanager
    def waiting(self) -> Iterator[None]:
        """Counts the thread as asleep during the block, so that any growth belongs to other threads."""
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
