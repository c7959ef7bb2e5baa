"""The results that the verbs, such as `solve` and `verify`, return. Each is a frozen record that prints as a report."""

from collections.abc import Iterable
from fractions import Fraction
from typing import Any, Literal, TypeAlias

import attrs

from puzzlekit.model.solver import Moves, States
from puzzlekit.support.html import table_html, text_html
from puzzlekit.support.text import counted, plain, printable, table_text

Status: TypeAlias = Literal["solved", "unsolvable", "unknown"]
Verdict: TypeAlias = Literal[
    "optimal", "suboptimal", "legal", "incomplete", "illegal", "malformed", "unknown", "rightly_unsolvable"
]


def trusting(members: tuple[str, ...]) -> str:
    """Return the remark that names the hints which an answer relies on. It is empty if there are none."""
    return f" (by the puzzle's own {' and '.join(members)})" if members else ""


def sizes_text(sizes: tuple[int, ...]) -> str:
    """Format ascending sizes as a text such as "n = 1 to 16, 33, 64"."""
    runs: list[list[int]] = []
    for n in sizes:
        if runs and runs[-1][-1] == n - 1:
            runs[-1].append(n)
        else:
            runs.append([n])
    return "n = " + ", ".join(f"{run[0]} to {run[-1]}" if len(run) > 2 else ", ".join(map(str, run)) for run in runs)


@attrs.frozen(kw_only=True)
class Result:
    """What every result reports about the work behind it."""

    engine: str | None = None
    """The engine that gave the answer, or None if there was no search."""
    algorithm: str | None = None
    """How it searched, such as "bidirectional"."""
    limit: str | None = None
    """The limit that was hit, "seconds", "memory", "disk" or "depth"."""
    states: int = attrs.field(default=0, converter=printable)
    """How many states the search reached."""
    expanded: int = 0
    """How many states it generated the successors of. Symmetric states count once; the symbolic engine expands none."""
    generated: int | None = 0
    """How many successors those states had, with duplicates. None for a search in bitmaps, on disk or for a table."""
    reopened: int = 0
    """How often A* found a cheaper path to a state that it had expanded, and so queued the state again."""
    seconds: float = 0.0
    memory: int = 0
    """The most bytes that the call added to the process, as sampled."""
    notes: tuple[str, ...] = ()
    """Things to know, such as why a slower engine ran."""
    explanation: tuple[str, ...] = attrs.field(default=(), repr=False)
    """Which methods were tried, and why. `--explain` prints these lines."""

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        """Show the report in IPython. An inherited `_repr_pretty_` would lose to the `__repr__` that attrs writes."""
        return {"text/plain": str(self)}

    def _repr_html_(self) -> str | None:
        return text_html(str(self))

    def _stopped(self) -> str:
        if self.limit == "disk":
            return f"the disk was full after {counted(self.states, 'state')}"
        return f"the search hit its limit on {self.limit} after {counted(self.states, 'state')}"


@attrs.frozen(kw_only=True)
class Distance(Result):
    """The minimum: a number of moves, or a total cost where moves have costs."""

    status: Status
    distance: Any = attrs.field(default=None, converter=printable)
    lower_bound: Any = attrs.field(default=None, converter=printable)
    upper_bound: Any = attrs.field(default=None, converter=printable)
    reason: str | None = None
    """Why there is no solution; or why your own algorithm, or a hint that failed, leaves the minimum unknown."""
    rests_on: tuple[str, ...] = ()
    """The puzzle's hints, such as "heuristic", that the answer relies on. They passed their checks."""
    metric: str = "moves"
    """What the distance counts."""
    certified: bool | None = None
    """Whether a certificate was written; None if none was asked for."""
    weight: float | None = None
    """For weighted A*: the solution that it found, of `upper_bound`, costs at most this many times the minimum."""

    def __str__(self) -> str:
        if self.status == "solved":
            unit = "" if self.metric in ("moves", "cost") else f" {self.metric}"
            return plain(f"{self.distance}{unit}{trusting(self.rests_on)}")
        if self.status == "unsolvable":
            return plain(f"unsolvable{trusting(self.rests_on)}: {self.reason}")
        at_most = "" if self.upper_bound is None else f" and at most {self.upper_bound}"
        cause = self.reason or self._stopped()
        return plain(f"unknown: {cause}; the minimum is at least {self.lower_bound}{at_most}{trusting(self.rests_on)}")


@attrs.frozen(kw_only=True)
class Solution(Distance):
    """Moves that reach the goal. There are none unless the status is `solved`."""

    moves: Moves = attrs.field(factory=lambda: Moves(tuple, 0), eq=False)
    _path: States = attrs.field(factory=lambda: States(tuple), eq=False, repr=False)
    optimal: bool | None = None
    """True where a search or a theorem proved it; None where that is not known."""
    solver: str | None = None
    """The closed form that gave the moves."""
    optimality: str | None = None
    """For the derived solver only: whether it is proved optimal for every n, or up to which size search agrees."""
    matched: tuple[int, ...] = ()
    """For the derived solver only: the sizes at which the puzzle's rules were matched with the solver's pattern."""

    @property
    def path(self) -> Iterable[Any]:
        """The start, and the state after each move. They are produced as they are read, and can be read again."""
        return self._path

    @property
    def length(self) -> int | None:
        return self.moves.length if self.status == "solved" else None

    def __str__(self) -> str:
        if self.status != "solved":
            return super().__str__()
        if self.optimality:
            matched = sizes_text(self.matched)
            source = f"from the derived solver, which is {self.optimality} (rules matched at {matched})"
        elif self.optimal:
            source = f"optimal by {self.engine} search"
        elif self.lower_bound is not None:
            claim = f"at most {self.weight:g} times the minimum" if self.weight else "perhaps not optimal"
            source = f"{claim}: the minimum is from {self.lower_bound} to {self.upper_bound}"
        else:
            source = f"from the solver {self.solver}, not searched"
        return plain(f"{counted(self.moves.length, 'move')}, {source}{trusting(self.rests_on)}")


class Interrupted(KeyboardInterrupt):
    """Ctrl-C has ended a quick search. `solution` is the best that it had found."""

    def __init__(self, solution: Solution) -> None:
        super().__init__()
        self.solution = solution


@attrs.frozen(kw_only=True)
class Exploration(Result):
    """The states that the start can reach. If the status is `unknown`, it covers only the layers that were finished.

    Here `seconds` covers allocation and search alone, not start-up, tracing or compiling.
    """

    status: Literal["complete", "unknown", "violated"]
    radius: int = attrs.field(default=0, converter=printable)
    layers: list[int] | None = attrs.field(default=None, repr=False)
    """The number of states at each depth; None past a million layers."""
    diameter: int | None = None
    """The greatest distance between two states. The fields from here to `eccentricities` need `all_pairs`."""
    mean_distance: float | None = None
    """The mean over the ordered pairs of different states that have a solution."""
    exact_mean_distance: Fraction | None = None
    total_distance: int | None = None
    """The sum over those pairs. Where every move can be undone, that is twice the graph's Wiener index."""
    exact_mean_eccentricity: Fraction | None = None
    total_eccentricity: int | None = None
    unsolvable_pairs: int | None = None
    problems: list[dict[str, int]] | None = attrs.field(default=None, repr=False)
    """The `count` of start-goal problems for each `distance` and number of `optimal_solutions`. None past 5,000
    states."""
    pairs: list[dict[str, Any]] | None = attrs.field(default=None, repr=False)
    """Each solvable problem: `start`, `goal`, `distance` and `optimal_solutions`. None past 300 states."""
    eccentricities: list[dict[str, Any]] | None = attrs.field(default=None, repr=False)
    """Each `state` with its `eccentricity`: the greatest distance to a state that it can reach."""
    invariant_holds: bool | None = None
    """Whether the `invariant` holds in every reachable state. None if there is none, or if a limit left that open."""
    violation: dict[str, Any] | None = None
    """A nearest `state` that breaks the invariant, the `moves` that lead there, and their `length`. Past 100,000 moves,
    only the length is given."""

    def __str__(self) -> str:
        if violation := self.violation:
            where = f", in the state {violation['state']}" if violation["state"] else ""
            first = f"violated: the invariant first fails after {counted(violation['length'], 'move')}{where}"
            return "\n".join(map(plain, [first, *(violation["moves"] or ())]))
        return self._summary() + ("\nThe invariant holds in every reachable state." if self.invariant_holds else "")

    def _summary(self) -> str:
        if self.status == "unknown":
            last = f", where there are {printable(self.layers[-1])}" if self.limit == "depth" and self.layers else ""
            return f"unknown: {self._stopped()}; the radius is at least {self.radius}{last}"
        widest = f", widest layer {printable(max(self.layers))}" if self.layers else ""
        lines = [f"{counted(self.states, 'state')}, radius {self.radius}{widest}"]
        if self.eccentricities and self.mean_distance:
            lines += [f"diameter {self.diameter}, mean distance {self.mean_distance:.4f}"]
            if self.unsolvable_pairs:
                lines[-1] += f", {counted(self.unsolvable_pairs, 'unsolvable pair')}"
            lines += [f"total distance {self.total_distance}, so the mean is exactly {self.exact_mean_distance}"]
            values = [record["eccentricity"] for record in self.eccentricities]
            lines += [f"eccentricities from {min(values)} to {max(values)}, mean {sum(values) / len(values):.4f}"]
        if self.problems:
            lines += ["moves  optimal solutions  problems"]
            lines += [f"{row['distance']:5}  {row['optimal_solutions']:17}  {row['count']:8}" for row in self.problems]
        return "\n".join(lines)


@attrs.frozen(kw_only=True)
class Verification(Result):
    """The verdict on a list of moves. Moves are counted from 1."""

    verdict: Verdict
    code: str
    """A stable word for the cause."""
    reason: str
    length: int | None = attrs.field(default=None, converter=printable)
    cost: Any = attrs.field(default=None, converter=printable)
    """The total cost of the moves that were played."""
    minimum: Any = attrs.field(default=None, converter=printable)
    lower_bound: Any = attrs.field(default=None, converter=printable)
    first_error: int | None = None
    first_wasted: int | None = None
    """The first move after which the goal can no longer be reached in the minimum."""
    excess: Any = attrs.field(default=None, converter=printable)
    """By how much a solution exceeds the minimum."""
    distance_left: Any = attrs.field(default=None, converter=printable)
    """The distance to a goal after the last legal move. None if no goal can be reached, or if that is unknown."""
    unsolvable: bool | None = None
    """Whether the puzzle has no solution at all; None if that is unknown."""
    metric: str = "moves"
    rests_on: tuple[str, ...] = ()
    reading: tuple[str, ...] = ()
    """The conventions by which a text was read, such as "from-1"; and its template, if it has one."""
    candidates: int | None = None
    """How many lists of moves the text held."""

    @property
    def score(self) -> float:
        """A score from 0 to 1. A solution scores 0.5 + 0.5 * minimum / cost, and a failed attempt scores 0.

        A correct claim that there is no solution scores 1, and so does a solution whose minimum was not looked for.
        If a limit kept the search from finding the minimum, the lower bound is used in its place.
        """
        if self.verdict in ("optimal", "rightly_unsolvable") or self.code == "minimum_skipped":
            return 1.0
        return 0.5 + 0.5 * float(self.lower_bound / self.cost) if self.verdict in ("suboptimal", "legal") else 0.0

    def __str__(self) -> str:
        return "\n".join(map(plain, [f"{self.verdict}: {self.reason}", *self.notes]))


@attrs.frozen(kw_only=True)
class SolverCheck(Verification):
    """The verdict on a solver from every start: "optimal", that of its first failure, or "unknown"."""

    starts: int
    """How many starts were tested: the reachable states that can reach a goal."""
    failures: int
    first_failure: dict[str, Any] | None
    """The failure nearest to a goal: its `start`, `minimum`, `verdict`, `code` and `reason`."""

    @property
    def score(self) -> float:
        """1 if it is optimal from every start, and else 0."""
        return float(self.verdict == "optimal")


@attrs.frozen(kw_only=True)
class Grading(Result):
    """Verdicts on many answers. The lists are records that `pandas.DataFrame` takes as they are."""

    results: list[dict[str, Any]] = attrs.field(repr=False)
    """One for each row, in order: its own columns, then those of a `Verification`, and `error`. Empty where they
    went to an `output` or to `on_result`."""
    summary: list[dict[str, Any]]
    """One for each puzzle and size, or each group of `by`. Rates leave out errors and unsolvable instances."""
    by_size: list[dict[str, Any]] = attrs.field(factory=list, repr=False)
    """Like `summary`, with each group divided by puzzle and size. `plot` charts it."""

    def __str__(self) -> str:
        return "\n".join([table_text(self._shown()), *map(plain, self.notes)])

    def _repr_html_(self) -> str:
        return table_html(self._shown()) + "".join(map(text_html, self.notes))

    def _shown(self) -> list[dict[str, Any]]:
        """Return the summary for display: rounded, with the confidence interval in one column, and fewer columns."""
        hidden = {"wrong_rate", "unreadable_rate", "mean_first_error", "optimal_low", "optimal_high"}
        if not any(row.get("unsolvable") for row in self.summary):
            hidden |= {"rightly_unsolvable", "rightly_unsolvable_rate"}
        shown = []
        for row in self.summary:
            cells = {key: value for key, value in row.items() if key not in hidden}
            cells |= {key: round(value, 4) for key, value in cells.items() if isinstance(value, float)}
            low, high = cells.pop("success_low", None), cells.pop("success_high", None)
            shown.append(cells | {"success_95%": None if low is None else f"{low:.2f} to {high:.2f}"})
        return shown


@attrs.frozen(kw_only=True)
class Sample(Result):
    """Starts that were drawn at random."""

    instances: list[dict[str, Any]]
    """Each has `puzzle`, `params`, `start`, `distance` and `optimal_solutions`. Add `answer`, and `grade` reads it.
    The last two are None where the space was too large to find them."""
    population: int | None = attrs.field(converter=printable)
    """How many states they were drawn from; None if those were not counted."""

    def __str__(self) -> str:
        return table_text(self._brief())

    def _repr_html_(self) -> str:
        return table_html(self._brief())

    def _brief(self) -> list[dict[str, Any]]:
        return [{key: row[key] for key in ("start", "distance", "optimal_solutions")} for row in self.instances]


@attrs.frozen(kw_only=True)
class Cache(Result):
    """The stored pattern databases and machine code."""

    folder: str
    files: list[dict[str, Any]]
    """Each has a `name`, its `bytes`, and when it was last `used`. The most recent come first."""
    deleted: list[dict[str, Any]]
    size_limit: int
    built: str | None = None
    """The tables that are now ready."""

    def __str__(self) -> str:
        def total(files: list[dict[str, Any]]) -> str:
            return f"{counted(len(files), 'file')}, {sum(file['bytes'] for file in files) / 2**20:,.1f} MiB"

        lines = [f"{file['used']}  {file['bytes'] / 2**20:9,.1f} MiB  {file['name']}" for file in self.files]
        lines.append(f"{total(self.files)} in {self.folder}. The limit is {self.size_limit / 2**20:,.0f} MiB.")
        if self.deleted:
            lines.append(f"Deleted {total(self.deleted)}.")
        if self.built:
            lines.append(f"Ready: {self.built}.")
        return "\n".join(map(plain, lines))
