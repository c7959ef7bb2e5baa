"""Twenty mistakes that a compiler could make. Each is one edit to the source of one function."""

import inspect
import sys
import textwrap
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple
from unittest import mock

import puzzlekit
from planted import puzzles
from puzzlekit.jit.driver import program  # noqa: F401 - patches must reach the names that it imports
from puzzlekit.jit.frontend import cost_units
from puzzlekit.jit.layout import packing
from puzzlekit.jit.lowering import byte_scans, integers, iteration, lookup_misses, operators, sequences, sets, ssa
from puzzlekit.jit.prelude import dicts, functions, lists
from puzzlekit.jit.values import domains
from puzzlekit.search.native.spaces import kept_code


class Edit(NamedTuple):
    """In the function `name` of a module or class, the text `old` becomes `new`."""

    owner: Any
    name: str
    old: str
    new: str

    def edited_function(self) -> Any:
        function = inspect.unwrap(getattr(self.owner, self.name))
        source = textwrap.dedent(inspect.getsource(function))
        if source.count(self.old) != 1:
            raise LookupError(f"{function.__qualname__} must contain {self.old!r} once. Update the planted fault.")
        defined: dict[str, Any] = {}
        code = compile(source.replace(self.old, self.new), function.__code__.co_filename, "exec")
        exec(code, function.__globals__, defined)
        return defined[self.name]

    @contextmanager
    def __call__(self) -> Iterator[None]:
        """Patch the function in its owner, and in each module that has imported it."""
        original = getattr(self.owner, self.name)
        edited = self.edited_function()
        modules = [loaded for name, loaded in sys.modules.items() if name.startswith("puzzlekit.")]
        importers = [loaded for loaded in modules if vars(loaded).get(self.name) is original]
        with ExitStack() as patches:
            kept_code.forget()  # code that was compiled before has no fault, and this code must not outlive the patch
            patches.callback(kept_code.forget)
            for holder in {self.owner, *importers}:
                patches.enter_context(mock.patch.object(holder, self.name, edited))
            yield


class Fault(NamedTuple):
    """A mistake, and a puzzle on which it changes the verdict. `with fault.patch():` plants it.

    If `invariant` names a method of the puzzle, the search looks for a state that violates it, and not for a goal.
    """

    name: str
    patch: Edit
    puzzle: puzzlekit.Puzzle
    invariant: str | None = None

    @property
    def is_target(self) -> Callable[[Any], bool]:
        if self.invariant:
            return lambda state: not getattr(self.puzzle, self.invariant)(state)
        return self.puzzle.is_goal

    def verdict(self) -> float | None:
        """The compiled engine's distance to a goal or a violation, or None if it says that there is none."""
        if self.invariant:
            result = puzzlekit.explore(self.puzzle, invariant=self.invariant, engine="compiled")
            answer = result.violation and result.violation["length"]
        else:
            result = puzzlekit.distance(self.puzzle, engine="compiled")
            answer = result.distance
        if result.status == "unknown":
            raise RuntimeError(f"The search for {self.name} hit a limit.")
        return answer


FAULTS = [
    Fault(
        "negative-multiple",  # a quotient is rounded down whenever the signs differ, even if it is exact
        Edit(
            integers, "_divide", "and i1 {signs_differ}, {is_inexact}", "icmp slt i64 {b.emit(f'xor i64 {x}, {y}')}, 0"
        ),
        puzzles.Ferries(),
    ),
    Fault(
        "unchecked-overflow",
        Edit(integers, "arithmetic", "low < limit.low or high > limit.high", "False"),
        puzzles.Scrambler(),
    ),
    Fault(
        "folded-comparison",  # ranges that share an end are taken to be disjoint
        Edit(integers, "compare", "if x_high < y_low or", "if x_high <= y_low or"),
        puzzles.Checksum(),
        invariant="is_never_full",
    ),
    Fault(
        "unsigned-comparison",
        Edit(integers, "compare", "{COMPARISONS[name]}", "{COMPARISONS[name].replace('slt', 'ult')}"),
        puzzles.Valley(),
    ),
    Fault(
        "inclusive-range",
        Edit(operators, "contains", '"lt", item, stop', '"le", item, stop'),
        puzzles.Tank(),
        invariant="has_room",
    ),
    Fault(
        "unsigned-key",  # a table's negative key reaches Python as a large number
        Edit(lookup_misses, "_reader", "(joined(words) ^ sign) - sign", "joined(words)"),
        puzzles.Ladders(),
    ),
    Fault(
        "joined-by-hash",  # constants are compared by hash where paths join, and -1 and -2 have the same hash
        Edit(
            ssa, "same", "exact_key(first.value) == exact_key(second.value)", "hash(first.value) == hash(second.value)"
        ),
        puzzles.Slope(),
    ),
    Fault(
        "unrolled-growing-list",  # a loop is unrolled although its body appends to the list
        Edit(iteration, "_unrolled", "if has_changed or (", "if ("),
        puzzles.Lifts(),
    ),
    Fault(
        "last-of-a-tie",  # `max` with a key gives the last of the best items
        Edit(
            functions,
            "_best",
            "beats(item_rank := item if key is None else key(item), rank)",
            "not beats(rank, item_rank := item if key is None else key(item))",
        ),
        puzzles.Jars(),
    ),
    Fault(
        "truncated-cost",  # a cost that is finer than those sampled is rounded down
        Edit(cost_units, "in_units", "exact.denominator > 1", "False"),
        puzzles.Bridges(),
    ),
    Fault(
        "equal-prefix",  # sequences are compared without their lengths
        Edit(
            byte_scans,
            "same_bytes",
            "{operand(x.length)}, {operand(y.length)}",
            "{operand(x.length)}, {operand(x.length)}",
        ),
        puzzles.Taboo(),
    ),
    Fault(
        "last-place-unscanned",  # a substring is missed at the very end
        Edit(byte_scans, "matches", "Const(len(pattern) - 1)", "Const(len(pattern))"),
        puzzles.Censor(),
        invariant="is_polite",
    ),
    Fault(
        "prefix-order",  # a sequence comes before its own prefix
        Edit(lists.SequenceMethods, "__compare__", "test(len(self), len(other))", "test(len(other), len(self))"),
        puzzles.Dictionary(),
    ),
    Fault(
        "overlapping-count",
        Edit(lists.StringMethods, "count", "index + len(part)", "index + 1"),
        puzzles.Stutter(),
    ),
    Fault(
        "zero-count-kept",  # a difference of counters keeps the keys whose count is 0
        Edit(dicts.CounterModel, "_where_positive", "count > 0", "count >= 0"),
        puzzles.Recipe(),
    ),
    Fault(
        "slice-end-zero",  # a slice's end of 0 counts from the back
        Edit(sequences, "_clipped", '"lt", end, Const(0)', '"le", end, Const(0)'),
        puzzles.Shorthand(),
    ),
    Fault(
        "unchecked-plane",  # the check that an item fits its planes skips the first bit above them
        Edit(packing, "_planes_function", "256 - (1 << size)", "256 - (2 << size)"),
        puzzles.Piles(),
    ),
    Fault(
        "last-bit-unread",  # unpacking stops one bit short of the end of the last plane
        Edit(
            packing.StatePacker,
            "_read_planes",
            "+ first, count, ",
            "+ first, min(count, (field.item.width - plane) * field.most - first - 1), ",
        ),
        puzzles.Corner(),
    ),
    Fault(
        "improper-subset",
        Edit(sets, "compare", 'if name in ("le", "ge"):', 'if name in ("le", "ge", "lt"):'),
        puzzles.Lamps(),
        invariant="one_is_dark",
    ),
    Fault(
        "stale-absence",  # a table still says that no set holds a value, after the value got a code
        Edit(domains.Domain, "_add", "forget()", "pass"),
        puzzles.Vault(),
    ),
]
