"""What the verbs return."""

from typing import Any, Literal, TypeAlias

import attrs

from puzzlekit.model.html import table_html, text_html
from puzzlekit.model.solver import Moves
from puzzlekit.model.text import counted, plain, printable, table_text

Status: TypeAlias = Literal["solved", "unsolvable", "unknown"]
Verdict: TypeAlias = Literal[
    "optimal", "suboptimal", "legal", "incomplete", "illegal", "malformed", "unknown", "rightly_unsolvable"
]
_MOST_PATTERN_LINES = 30
MEASURES = {
    "distance": "the minimum number of moves",
    "optimal_solutions": "the number of shortest solutions",
    "states": "the number of reachable states",
    "radius": "the greatest distance from the start",
}


def trusting(members: tuple[str, ...]) -> str:
    return f" (by the puzzle's own {' and '.join(members)})" if members else ""


def sizes_text(sizes: tuple[int, ...]) -> str:
    """Such as "n = 1 to 16, 33, 64"."""
    runs: list[list[int]] = []
    for n in sizes:
        if runs and runs[-1][-1] == n - 1:
            runs[-1].append(n)
        else:
            runs.append([n])
    return "n = " + ", ".join(f"{run[0]} to {run[-1]}" if len(run) > 2 else ", ".join(map(str, run)) for run in runs)


def matched_text(sizes: tuple[int, ...]) -> str:
    return f"The puzzle's rules were matched with the pattern at {sizes_text(sizes)}."


def _abridged(pattern: tuple[str, ...]) -> tuple[str, ...]:
    more = len(pattern) - _MOST_PATTERN_LINES
    return (*pattern[:_MOST_PATTERN_LINES], f"  ... and {more} more lines, which --json has") if more > 5 else pattern


@attrs.frozen
class Progress:
    """Passed to a `progress` callback while a search runs. A `message` is news that the user should see."""

    states: int
    depth: int
    seconds: float
    message: str | None = None
    done: int = 0
    """How many of the `total` parts of a sweep or a grading are finished."""
    total: int = 0
    compiling: bool = False
    """Whether the message announces a wait for the compiler, which counts against no limit."""
    disk: int | None = None
    """The bytes in the folder of a search on disk."""
    rate: float | None = None
    """The states that such a search has found a second, in this call."""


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
    """How many states the search met."""
    expanded: int = 0
    """How many it made successors of. Mirror images count once; the symbolic engine expands none."""
    seconds: float = 0.0
    memory: int = 0
    """The most bytes that the call added to the process, as sampled."""
    notes: tuple[str, ...] = ()
    """Things to know, such as why a slower engine ran."""
    explanation: tuple[str, ...] = attrs.field(default=(), repr=False)
    """What was chosen, and why."""

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        """For IPython, which would pass over a `_repr_pretty_` that is inherited beside attrs' `__repr__`."""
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
    """The puzzle's own members, beyond its rules, that the answer takes on trust. They passed their checks."""
    metric: str = "moves"
    """What the distance counts."""
    certified: bool | None = None
    """Whether a certificate was written; None if none was asked for."""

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
    optimal: bool | None = None
    """True where a search or a theorem proved it; None where that is not known."""
    solver: str | None = None
    """The closed form that gave the moves."""
    optimality: str | None = None
    """Of the derived solver: whether it is proved optimal for every n, or up to which size search agrees."""
    matched: tuple[int, ...] = ()
    """Of the derived solver: the sizes at which the puzzle's rules were matched with the pattern that it solves."""

    @property
    def length(self) -> int | None:
        return self.moves.length if self.status == "solved" else None

    def __str__(self) -> str:
        if self.status != "solved":
            return super().__str__()
        source = f"optimal by {self.engine} search" if self.optimal else f"from the solver {self.solver}, not searched"
        if self.optimality:
            source = (
                f"from the derived solver, which is {self.optimality} (rules matched at {sizes_text(self.matched)})"
            )
        elif not self.optimal and self.lower_bound is not None:
            source = f"perhaps not optimal: the minimum is from {self.lower_bound} to {self.upper_bound}"
        return plain(f"{counted(self.moves.length, 'move')}, {source}{trusting(self.rests_on)}")


@attrs.frozen(kw_only=True)
class Exploration(Result):
    """All that is reachable from the start; or, under `unknown`, the layers that were finished.

    Here `seconds` covers allocation and search alone, not start-up, tracing or compiling.
    """

    status: Literal["complete", "unknown", "violated"]
    radius: int = attrs.field(default=0, converter=printable)
    layers: list[int] | None = attrs.field(default=None, repr=False)
    """The number of states at each depth; None past a million layers."""
    diameter: int | None = None
    """The greatest minimum between two states. This and the rest come with `all_pairs`."""
    mean_distance: float | None = None
    """Over the ordered pairs of different states that have a solution."""
    unsolvable_pairs: int | None = None
    problems: list[dict[str, int]] | None = attrs.field(default=None, repr=False)
    """The `count` of start-goal problems for each `distance` and number of `optimal_solutions`. None past 5,000
    states."""
    pairs: list[dict[str, Any]] | None = attrs.field(default=None, repr=False)
    """Each solvable problem: `start`, `goal`, `distance` and `optimal_solutions`. None past 300 states."""
    eccentricities: list[dict[str, Any]] | None = attrs.field(default=None, repr=False)
    """Each `state` with its `eccentricity`: the greatest distance to a state that it can reach."""
    invariant_holds: bool | None = None
    """In every reachable state. None if there is no `invariant`, or if a limit left that open."""
    violation: dict[str, Any] | None = None
    """A nearest `state` that breaks it, the `moves` that lead there, and their `length`, which alone is given past
    100,000."""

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
            each = [record["eccentricity"] for record in self.eccentricities]
            lines += [f"diameter {self.diameter}, mean distance {self.mean_distance:.4f}"]
            if self.unsolvable_pairs:
                lines[-1] += f", {counted(self.unsolvable_pairs, 'unsolvable pair')}"
            lines += [f"eccentricities from {min(each)} to {max(each)}, mean {sum(each) / len(each):.4f}"]
        if self.problems:
            lines += ["moves  optimal solutions  problems"]
            lines += [f"{p['distance']:5}  {p['optimal_solutions']:17}  {p['count']:8}" for p in self.problems]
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
    """From where the moves stopped or broke. None if no goal can be reached from there, or if that is unknown."""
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
        """From 0 to 1. Any solution gets 1/2, plus half of the minimum over its cost; all else gets 0.

        A right claim that there is no solution gets 1, and so does a solution whose minimum was skipped. Where a limit
        hid the minimum, its lower bound counts.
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
    """How many were tested: the reachable states that can reach a goal."""
    failures: int
    first_failure: dict[str, Any] | None
    """The one nearest to a goal: its `start`, `minimum`, `verdict`, `code` and `reason`."""

    @property
    def score(self) -> float:
        """1 if it is optimal from every start, and else 0."""
        return float(self.verdict == "optimal")


@attrs.frozen(kw_only=True)
class Theorem(Result):
    """The minimum, or another measure, as a function of the size n."""

    status: Literal["proved", "conjectured", "unknown"]
    formula: str | None = None
    """A closed form in Python's syntax, or the recurrence where there is no readable one."""
    holds_from: int | None = None
    """The least n for the formula."""
    recurrence: str | None = None
    values: list[int | None] = attrs.field(factory=list, repr=False)
    """From n = 1 to 64, or as far as search got under `unknown`. None where there is no solution, or no such size."""
    pattern: tuple[str, ...] = attrs.field(default=(), repr=False)
    """The rules that a proof is about, as lines of text."""
    matched: tuple[int, ...] = ()
    """The sizes at which that pattern was matched against the puzzle's own rules."""
    reason: str | None = None
    """Why there is no proof."""
    measure: str = "distance"
    latex: str | None = None
    """The formula or the recurrence, as an equation for a_n."""
    growth: float | None = None
    """The factor for each further size, in the long run. It is 1 for a polynomial."""

    def __str__(self) -> str:
        lines = [f"{self.status}: {self.reason or MEASURES[self.measure] + ' a(n) of the pattern below is'}"]
        if self.formula != self.recurrence:
            lines.append(f"  a(n) = {self.formula} for n >= {self.holds_from}")
        if self.recurrence:
            lines.append(f"  {self.recurrence}")
        lines.append("  " + ", ".join("-" if value is None else str(value) for value in self.values[:12]) + ", ...")
        if self.growth and self.growth > 1 and not self.growth.is_integer():
            lines.append(f"  which grows like {self.growth:.6g}**n")
        if self.matched:
            lines += [
                "",
                *_abridged(self.pattern),
                "",
                matched_text(self.matched),
            ]
        return "\n".join(map(plain, lines))


@attrs.frozen(kw_only=True)
class Derivation(Result):
    """A recursive solver for every size n."""

    status: Literal["proved", "checked", "unknown"]
    """Whether it is proved optimal for every n, or `checked_to` some size by search. `unknown` has no solver."""
    procedures: list[dict[str, Any]] = attrs.field(factory=list)
    """Each has a `name`, `parameters`, `steps`, and `cases` with other steps for small n. At n = 0 it does nothing."""
    solutions: list[dict[str, Any]] = attrs.field(factory=list)
    """The `steps` that solve size n, or None, under the first `condition` that holds or is None."""
    source: str | None = attrs.field(default=None, repr=False)
    """The same, as a Python module."""
    file: str | None = None
    formula: str | None = None
    """The number of moves, as from `prove`."""
    matched: tuple[int, ...] = ()
    """As for a `Theorem`."""
    checked_to: int | None = None
    reason: str | None = None
    """Why there is no solver, or why a `checked` one is not proved."""

    def __str__(self) -> str:
        if self.status == "unknown":
            return plain(f"unknown: {self.reason}")
        lines = [f"checked: this solver is optimal up to n = {self.checked_to}, by search; beyond, that is not proved"]
        if self.status == "proved":
            lines = [
                "proved: this solver is optimal for every n",
                f"  {'' if 'a(' in str(self.formula) else 'a(n) = '}{self.formula}",
            ]
        if self.reason:
            lines.append(f"  {self.reason}")
        for procedure in self.procedures:
            lines += ["", f"{procedure['name']}({', '.join(procedure['parameters'])}):"]
            for n, steps in procedure["cases"].items():
                lines.append(f"  if n == {n}, only: {'; '.join(steps) or 'nothing'}")
            lines += [f"  {step}" for step in procedure["steps"]]
        lines.append("")
        for solution in self.solutions:
            when = f" if {solution['condition']}" if solution["condition"] else " otherwise" * (len(self.solutions) > 1)
            steps = "there is no solution" if solution["steps"] is None else "; ".join(solution["steps"]) or "nothing"
            lines.append(f"To solve size n{when}: {steps}")
        lines += ["At n = 0 a procedure does nothing."] * bool(self.procedures)
        lines.append(matched_text(self.matched))
        return "\n".join(map(plain, lines + [f"Written to {self.file}."] * bool(self.file)))


@attrs.frozen(kw_only=True)
class Check(Result):
    """Whether a certificate proves its claim."""

    valid: bool
    claim: str
    reason: str | None = None
    """What fails."""
    confirmed: bool = False
    """Whether the certificate's rules were also found to be those of a given puzzle."""
    matched: tuple[int, ...] = ()
    """For a theorem, the sizes at which its pattern was matched with that puzzle's rules."""
    pattern: tuple[str, ...] = attrs.field(default=(), repr=False)

    def __str__(self) -> str:
        if not self.valid:
            return f"invalid: {self.reason} The claim was: {self.claim}"
        subject = "this puzzle" if self.confirmed else "the rules in the file"
        lines = [f"valid, for {subject}: {self.claim}", *_abridged(self.pattern)]
        if self.matched:
            lines.append(matched_text(self.matched))
        return "\n".join(lines)


@attrs.frozen(kw_only=True)
class Grading(Result):
    """Verdicts on many answers. The lists are records that `pandas.DataFrame` takes as they are."""

    results: list[dict[str, Any]] = attrs.field(repr=False)
    """One for each row, in order: its own columns, then those of a `Verification`, and `error`. Empty where they
    went to an `output` or to `on_result`."""
    summary: list[dict[str, Any]]
    """One for each puzzle and size, or each group of `by`. Rates leave out errors and unsolvable instances."""
    by_size: list[dict[str, Any]] = attrs.field(factory=list, repr=False)
    """The same, with each group divided by puzzle and size. `plot` charts it."""

    def __str__(self) -> str:
        return "\n".join([table_text(self._shown()), *map(plain, self.notes)])

    def _repr_html_(self) -> str:
        return table_html(self._shown()) + "".join(map(text_html, self.notes))

    def _shown(self) -> list[dict[str, Any]]:
        """Rates and means need only a few places. An interval takes one column, and some are shown only if used."""
        hidden = {"wrong_rate", "unreadable_rate", "mean_first_error", "optimal_low", "optimal_high"}
        if not any(row.get("unsolvable") for row in self.summary):
            hidden |= {"rightly_unsolvable", "rightly_unsolvable_rate"}
        shown = []
        for row in self.summary:
            cells = {key: round(v, 4) if isinstance(v, float) else v for key, v in row.items() if key not in hidden}
            low, high = cells.pop("success_low", None), cells.pop("success_high", None)
            shown.append(cells | {"success_95%": None if low is None else f"{low:.2f} to {high:.2f}"})
        return shown


@attrs.frozen(kw_only=True)
class Sample(Result):
    """Instances at an exact distance."""

    instances: list[dict[str, Any]]
    """Each has `puzzle`, `params`, `start`, `distance` and `optimal_solutions`. Add `answer`, and `grade` reads it."""
    population: int
    """How many states they were drawn from."""

    def __str__(self) -> str:
        return table_text(self._brief())

    def _repr_html_(self) -> str:
        return table_html(self._brief())

    def _brief(self) -> list[dict[str, Any]]:
        return [{key: row[key] for key in ("start", "optimal_solutions")} for row in self.instances]


@attrs.frozen(kw_only=True)
class Cache(Result):
    """The stored pattern databases."""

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
