"""Reads the thresholds of a family off the logs of its sizes.

A *gap* is the difference between two compared numbers, and it *closes* when it reaches zero. A log has two *ends* for
each gap: the lowest and the highest value that the gap took at that size.

The *scan* probes every size in turn. A size is a threshold if the end of some gap has a sign there, or some test has an
outcome, that it had at no smaller size. A gap that is still closing when the scan ends is extrapolated to the size at
which it would close. So is a gap in a rare branch, which only the full probes of a few sizes reach.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from math import lcm
from typing import Any, NamedTuple, TypeAlias

from puzzlekit.model.puzzle import Puzzle
from puzzlekit.model.validation import task_for
from puzzlekit.proofs.thresholds.probes import HookCall, probe, rare_calls
from puzzlekit.proofs.thresholds.sites import Log, LogKey, Part, Site
from puzzlekit.proofs.thresholds.watching import Watcher, exclusive
from puzzlekit.rules.rule_set import RuleSet
from puzzlekit.support.errors import LimitReached

LARGEST_SCANNED = 260  # a little past 256, which is a likely bound
# The errors by which a constructor refuses a size. A LookupError means that its table of sizes has ended.
REFUSALS = (ValueError, AssertionError, LookupError)
_FAILURE = Site("an error in the class")
_ALWAYS_SCANNED = 64  # the scan goes further only if something happens near this size or beyond it
_SIZES_AFTER_THRESHOLD = 16  # in which the code behind a threshold may show a threshold of its own
_SMALL_SIZES = (5, 7, 9)  # at which rare branches are looked for
_MIDDLE_SIZE = 33  # at which most items are far from both ends
_FULL_PROBES_AFTER_THRESHOLD = len(_SMALL_SIZES)  # `_extrapolated` takes this many logs
_IRREGULAR_UP_TO = 4  # in a tiny puzzle a gap may have any sign

Series: TypeAlias = list[tuple[int, Any]]  # the values of one end of a gap, each with its size
GapEnd: TypeAlias = tuple[LogKey, int]  # a gap, with 0 for its lowest value or 1 for its highest


class Threshold(NamedTuple):
    n: int
    part: Part  # the part of the rules that may change at this size
    place: str  # the cause, for messages, such as "a comparison in line 8 of mine.py"

    @classmethod
    def at(cls, n: int, key: LogKey) -> "Threshold":
        return cls(n, key.part, key.site.place)


def thresholds(
    puzzle_at: Callable[[int], Puzzle], smallest: int, tick: Callable[[], None], model: RuleSet | None = None
) -> list[Threshold]:
    """Return the sizes at which the family's code first does something new, in ascending order.

    A plain class needs a `model`, which is its rules at `MODEL_SIZE`.
    """
    with exclusive(tick):
        rare: dict[int, list[HookCall]] = {}
        for n in _SMALL_SIZES:
            with suppress(ValueError):  # a size that the family refuses
                rare[n] = rare_calls(task_for(puzzle_at(n)), n, tick, model)

        def call_hooks(puzzle: Puzzle, log: Log, is_full: bool) -> None:
            probe(task_for(puzzle), log, model, full=is_full, extra_calls=rare.get(log.n, ()) if is_full else ())

        with Watcher(type(puzzle_at(smallest))) as watcher:
            return Scan(puzzle_at, call_hooks, watcher, tick).thresholds(smallest, list(rare))


class Scan:
    """Probes many sizes under a watcher. `exercise` runs the code of one size, for a light or a full probe."""

    def __init__(
        self,
        puzzle_at: Callable[[int], Puzzle],
        exercise: Callable[[Puzzle, Log, bool], None],
        watcher: Watcher,
        tick: Callable[[], None],
    ) -> None:
        self._exercise = exercise
        self._puzzle_at = puzzle_at
        self._watcher = watcher
        self._tick = tick

    def _probe(self, log: Log, *, full: bool) -> None:
        puzzle = None
        try:
            puzzle = self._puzzle_at(log.n)
            self._exercise(puzzle, log, full)
        except (MemoryError, LimitReached):
            raise
        except Exception as error:
            is_refused = puzzle is None and isinstance(error, REFUSALS)
            if not is_refused:
                log.add_outcome(_FAILURE, type(error).__name__)

    def _light_probe(self, n: int) -> Log:
        self._tick()
        return self._watcher.run(partial(self._probe, full=False), n)

    def _full_probe(self, n: int) -> Log:
        self._tick()
        run = partial(self._probe, full=True)
        log = self._watcher.run_and_discover(run, n, by_operand=n in _SMALL_SIZES)
        log.part = "setup"
        if not any(key.site is _FAILURE for key in log.outcomes):
            with suppress(*REFUSALS):
                self._watcher.add_unseen_comparisons(log, self._puzzle_at(n))
        return log

    def thresholds(self, smallest: int, small_sizes: Sequence[int] = _SMALL_SIZES) -> list[Threshold]:
        """Return the thresholds in ascending order. The small sizes get full probes."""
        return sorted(set(self._thresholds(smallest, small_sizes)))

    def _thresholds(self, smallest: int, small_sizes: Sequence[int]) -> Iterator[Threshold]:
        self._full_probe(smallest)  # discovers most of the puzzle's code at little cost
        small_logs = list(map(self._full_probe, small_sizes))
        logs = list(map(self._light_probe, range(smallest, _ALWAYS_SCANNED + 1)))
        largest_log = self._light_probe(LARGEST_SCANNED)
        if _may_change_late(logs, largest_log):
            logs += map(self._light_probe, range(_ALWAYS_SCANNED + 1, LARGEST_SCANNED + 1))
        found = [*_first_events(logs), *_closing(logs), *_common_period(logs)]
        scanned = _series(logs)
        found += _extrapolated(small_logs, scanned)
        yield from found
        # Code that a threshold guards has not run at the small sizes, so it gets full probes just past the threshold.
        full_logs = [self._full_probe(_MIDDLE_SIZE)]
        probed_to = max(_SMALL_SIZES)
        for n in sorted({threshold.n for threshold in found}):
            if probed_to < n <= LARGEST_SCANNED:
                probed_to = n + _FULL_PROBES_AFTER_THRESHOLD
                later_logs = [self._full_probe(size) for size in range(n + 1, probed_to + 1)]
                yield from _extrapolated(later_logs, scanned)
                full_logs += later_logs
        yield from self._in_rare_branches(full_logs, largest_log)

    def _in_rare_branches(self, full_logs: Sequence[Log], largest_log: Log) -> Iterator[Threshold]:
        """Measure the gaps of rare branches at the largest size too, as `n // 20 - 4` is constant over a few sizes."""
        usual_sites = {key.site for key in largest_log.extremes}
        rare = {gap: series[0] for gap, series in _series(full_logs).items() if gap[0].site not in usual_sites}
        if not rare:
            return
        for (key, end), [(n, last)] in _series([self._full_probe(LARGEST_SCANNED)]).items():
            first_n, first = rare.get((key, end), (n, last))
            has_neared_or_crossed_zero = _sign(first) * last < abs(first)
            if first_n < n and has_neared_or_crossed_zero:
                yield Threshold.at(_closes_at((first_n, first), (n, last)), key)
                if _sign(first) != _sign(last):
                    yield Threshold.at(n, key)


def _sign(value: Any) -> int:
    return int(value > 0) - int(value < 0)


def _may_change_late(logs: Sequence[Log], largest_log: Log) -> bool:
    """Whether the sizes between the last of `logs` and the largest are worth scanning."""
    with_largest = [*logs, largest_log]
    suspected = [*_first_events(with_largest), *_closing(logs), *_closing(with_largest), *_common_period(logs)]
    return any(threshold.n > _ALWAYS_SCANNED - _SIZES_AFTER_THRESHOLD for threshold in suspected)


def _first_events(logs: Sequence[Log]) -> Iterator[Threshold]:
    """Yield each size at which a test first has some outcome, or the end of a gap first has some sign."""
    seen: set[tuple[LogKey, Hashable]] = set()
    for log in logs:
        events: set[tuple[LogKey, Hashable]] = {(key, None) for key in log.outcomes}
        events |= {(key, (end, _sign(ends[end]))) for key, ends in log.extremes.items() for end in (0, 1)}
        yield from (Threshold.at(log.n, key) for key, _ in events - seen)
        seen |= events


def _series(logs: Sequence[Log]) -> dict[GapEnd, Series]:
    series: dict[GapEnd, Series] = defaultdict(list)
    for log in logs:
        if log.n <= _IRREGULAR_UP_TO:
            continue
        for key, ends in log.extremes.items():
            for end, value in enumerate(ends):
                series[key, end].append((log.n, value))
    return series


def _closes_at(earlier: tuple[int, Any], later: tuple[int, Any]) -> int:
    """Return the first size at which the straight line through two (size, gap) points has reached zero."""
    first_n, first = earlier
    last_n, last = later
    return last_n - int(last * (last_n - first_n) // (last - first))


def _closing(logs: Sequence[Log]) -> Iterator[Threshold]:
    """Extrapolate each gap that never changed sign, and was nearest to zero in the last three quarters of the scan."""
    last_n = logs[-1].n
    for (key, _), series in _series(logs).items():
        signs = {_sign(value) for _, value in series}
        distances = [abs(value) for _, value in series]
        nearest = distances.index(min(distances))
        is_recent = series[nearest][0] > last_n // 4 and series[-1][0] > last_n // 2
        # A gap that was widening, and then jumped at a threshold, is not closing.
        was_narrowing = nearest > 0 and distances[nearest - 1] <= distances[0]
        has_changed_sign = {-1, 1} <= signs
        if is_recent and was_narrowing and not has_changed_sign:
            yield Threshold.at(max(_closes_at(series[0], series[nearest]), last_n + 1), key)


def _common_period(logs: Sequence[Log]) -> Iterator[Threshold]:
    """Yield the least common multiple of the constant divisors, if the scan did not go well past it.

    Only by that size have the remainders of n taken all their combinations.
    """
    divisors: dict[Hashable, set[LogKey]] = defaultdict(set)
    for log in logs:
        for key in log.divisors:
            divisors[key.part, key.site].add(key)
    constant = [key for keys in divisors.values() if len(keys) == 1 for key in keys if key.name]
    period = lcm(*(key.name for key in constant))  # type: ignore[arg-type]
    if period > logs[-1].n - _SIZES_AFTER_THRESHOLD:
        yield Threshold.at(period, min(constant, key=lambda key: key.site.place))


def _extrapolated(logs: Sequence[Log], scanned: dict[GapEnd, Series]) -> Iterator[Threshold]:
    """Extrapolate each gap that heads steadily for zero in three logs, unless the scan has seen it cross zero."""
    for (key, end), series in _series(logs).items():
        if len(series) < len(_SMALL_SIZES):
            continue
        sign = _sign(series[0][1])
        first, second, third = (sign * value for _, value in series)
        was_crossed = any(sign * value < 0 for _, value in scanned.get((key, end), ()))
        if first >= second >= third and first > third and not was_crossed:
            n = _closes_at(series[1] if second > third else series[0], series[2])
            yield from (Threshold.at(size, key) for size in (n, n + 1))
