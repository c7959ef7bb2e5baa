"""Swaps instrumented code into a puzzle's functions while its sizes are probed, and swaps their own code back.

The files to instrument are discovered as the probes run, from the functions that they call.
"""

import gc
import linecache
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import _lru_cache_wrapper, partial
from inspect import getattr_static
from itertools import chain, compress, repeat
from operator import call, is_
from threading import RLock, Thread
from types import CodeType, FrameType, FunctionType
from typing import Any, Self

from puzzlekit.proofs.thresholds.gaps import numbers
from puzzlekit.proofs.thresholds.rewriting import Preparation, rewritten
from puzzlekit.proofs.thresholds.sites import ACTIVE_LOG, Log, Site
from puzzlekit.support.data_flow import blocks_of
from puzzlekit.support.libraries import is_pure_library, is_users, package_of

_LOCK = RLock()


@contextmanager
def exclusive(tick: Callable[[], None]) -> Iterator[None]:
    """Hold the lock on the puzzles' code, so that no thread traces a function while another has instrumented it."""
    while not _LOCK.acquire(timeout=0.05):
        tick()
    try:
        yield
    finally:
        _LOCK.release()


def _is_generated(code: CodeType, module: str) -> bool:
    """The methods that attrs, dataclasses and namedtuple write only store and compare fields."""
    return (
        code.co_filename.startswith("<attrs generated")
        or code.co_qualname.startswith("__create_fn__")
        or module.startswith("namedtuple_")
    )


def _live_objects(kind: type) -> list[Any]:
    """List the objects of exactly this type.

    CPython raises SystemError in a thread that is building a tuple, if anything else refers to that tuple. A listing
    of all objects does. So it is made, filtered and emptied with no bytecode in between, at which threads could switch.
    """
    listing: list[object] = []
    found: list[Any] = []
    all_objects = chain.from_iterable(map(call, [gc.get_objects]))
    is_of_kind = map(is_, map(type, listing), repeat(kind))
    steps: list[Callable[[], None]] = [
        partial(listing.extend, all_objects),
        partial(found.extend, compress(listing, is_of_kind)),
        listing.clear,
    ]
    list(map(call, steps))
    return found


class Watcher:
    """A context manager. Inside its block, the user's functions run instrumented code once they are discovered.

    Replacing `__code__` reaches every way to call a function: properties, operators, constructors and callbacks.
    A watcher may be entered again, and then remembers the files that it has discovered.

    Attributes:
        modules: further modules to watch, although they are not the user's.
    """

    def __init__(self, puzzle_class: type, preparation: Preparation | None = None) -> None:
        self.modules: set[str] = set()
        self._preparation = preparation
        self._package = package_of(puzzle_class.__module__)  # a puzzle may be installed like any library
        self._instrumented: dict[str, dict[CodeType, CodeType]] = {}  # for each file, from plain to instrumented code
        self._plain: dict[CodeType, CodeType] = {}  # from instrumented to plain code
        self._sourceless: dict[CodeType, Site] = {}  # code that ran, but could not be instrumented
        self._functions: list[FunctionType] = []  # all functions from the discovered files
        self._caches: list[Any] = []  # the user's functions that have an `lru_cache`

    def __enter__(self) -> Self:
        gc.unfreeze()  # or the collector would not list every function
        gc.collect()  # earlier proofs leave millions of dead objects, which each listing would go through
        caches = _live_objects(_lru_cache_wrapper)
        self._caches = [cache for cache in caches if self._is_watched(getattr(cache, "__module__", None))]
        try:
            self._instrument()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        try:
            self._restore()
        except BaseException:
            # A time limit or Ctrl-C may interrupt this thread again, but not a new one.
            restorer = Thread(target=self._restore)
            restorer.start()
            restorer.join()
            raise

    def _restore(self) -> None:
        # Closures that were made meanwhile are found too.
        for function in self._functions_in_files():
            function.__code__ = self._plain.get(function.__code__, function.__code__)

    def _is_watched(self, module: str | None) -> bool:
        if module is None or module in self.modules:
            return True  # code that `exec` ran with a bare dict has no module
        return is_users(module) or (package_of(module) == self._package and not is_pure_library(module))

    def _functions_in_files(self) -> list[FunctionType]:
        if not self._instrumented:
            return []
        functions = _live_objects(FunctionType)
        return [function for function in functions if function.__code__.co_filename in self._instrumented]

    def run(self, probe: Callable[[Log], None], n: int, *, by_operand: bool = False) -> Log:
        """Run a probe of size n, and return its log."""
        for cache in self._caches:
            cache.cache_clear()  # a remembered result would hide the comparisons behind it
        log = Log(n, by_operand=by_operand)
        token = ACTIVE_LOG.set(log)
        try:
            probe(log)
        finally:
            ACTIVE_LOG.reset(token)
        log.operands.clear()
        return log

    def run_and_discover(self, probe: Callable[[Log], None], n: int, *, by_operand: bool) -> Log:
        """Like `run`, but slower: if the probe calls into new files, instrument those and run it again."""
        called: dict[int, FrameType] = {}

        def on_call(frame: FrameType, *_: object) -> None:
            called.setdefault(id(frame.f_code), frame)

        outer = sys.gettrace()
        sys.settrace(on_call)
        try:
            log = self.run(probe, n, by_operand=by_operand)
        finally:
            sys.settrace(outer)
        frames = [frame for frame in called.values() if self._needs_rewriting(frame)]
        new_files = {frame.f_code.co_filename: frame for frame in frames}
        new_files = {name: frame for name, frame in new_files.items() if name not in self._instrumented}
        if new_files:
            self._rewrite(new_files)
            return self.run_and_discover(probe, n, by_operand=by_operand)
        for code in {frame.f_code for frame in frames} - self._sourceless.keys():
            self._sourceless[code] = Site(f"a number in {code.co_qualname}, whose source was not found")
        return log

    def _needs_rewriting(self, frame: FrameType) -> bool:
        code, module = frame.f_code, frame.f_globals.get("__name__")
        return self._is_watched(module) and code not in self._plain and not _is_generated(code, module or "")

    def _rewrite(self, frames_by_file: dict[str, FrameType]) -> None:
        for filename, frame in frames_by_file.items():
            linecache.checkcache(filename)
            pairs = rewritten(filename, "".join(linecache.getlines(filename, frame.f_globals)), self._preparation)
            self._instrumented[filename] = pairs
            self._plain |= {reporting: plain for plain, reporting in pairs.items()}
        self._instrument()

    def _instrument(self) -> None:
        self._functions = self._functions_in_files()
        for function in self._functions:
            code = function.__code__
            function.__code__ = self._instrumented[code.co_filename].get(code, code)

    def is_sourceless(self, code: CodeType) -> bool:
        return code in self._sourceless

    def add_unseen_comparisons(self, log: Log, puzzle: object) -> None:
        """Code with no source cannot be instrumented. Log each number that it can name as compared with n."""
        for function in self._functions:
            if site := self._sourceless.get(function.__code__):
                for value in _named_values(function, puzzle):
                    for constant in numbers(value).values():
                        log.add_gap(site, constant, log.n - abs(constant))


def _named_values(function: FunctionType, puzzle: object) -> list[Any]:
    """List the constants, defaults, globals, closure cells and attributes that a function's code can refer to."""
    codes = list(blocks_of(function.__code__))
    names = {name for code in codes for name in code.co_names}
    values = [constant for code in codes for constant in code.co_consts if not isinstance(constant, str)]
    values += [*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()]
    values += [function.__globals__[name] for name in names & function.__globals__.keys()]
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # an empty cell
            values.append(cell.cell_contents)
    for owner in [puzzle, *values]:
        for name in names:
            # A property would run code. The default makes a missing attribute count as one too.
            if not isinstance(getattr_static(owner, name, property()), property):
                values.append(getattr(owner, name, None))
    return values
