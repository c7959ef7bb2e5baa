"""The results of `prove`, `derive` and `check`."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any, Literal

import attrs

from puzzlekit.api.results import Result, sizes_text
from puzzlekit.model.measures import MEASURES
from puzzlekit.support.text import plain

_MOST_PATTERN_LINES = 30
_FEWEST_OMITTED_LINES = 6  # it is not worth abridging a pattern to save fewer
_VALUES_SHOWN = 12
_MOVES_SHOWN = 20


def matched_text(sizes: tuple[int, ...]) -> str:
    return f"The puzzle's rules were matched with the pattern at {sizes_text(sizes)}."


def _solver_matched_text(sizes: tuple[int, ...]) -> str:
    return f"The solver was matched with the proof's procedures at {sizes_text(sizes)}."


def _abridged(pattern: tuple[str, ...]) -> tuple[str, ...]:
    more = len(pattern) - _MOST_PATTERN_LINES
    if more < _FEWEST_OMITTED_LINES:
        return pattern
    return (*pattern[:_MOST_PATTERN_LINES], f"  ... and {more} more lines, which --json has")


@attrs.frozen(kw_only=True)
class Theorem(Result):
    """The minimum, or another measure, as a function of the size n."""

    status: Literal["proved", "conjectured", "refuted", "checked", "unknown"]
    """Only a solver can be "refuted" or "checked"."""
    formula: str | None = None
    """A closed form in Python's syntax, or the recurrence where there is no readable one."""
    holds_from: int | None = None
    """The least n for the formula."""
    recurrence: str | None = None
    values: list[Any] = attrs.field(factory=list, repr=False)
    """The values for n = 1 to 64; if the status is `unknown`, as many as search found. A value is None where there is
    no solution, or no puzzle of that size."""
    exact_values: list[Fraction | None] | None = attrs.field(default=None, repr=False)
    """The same values, if some are fractions. JSON has those as floats in `values`, and as texts such as "2/3" here."""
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
    """The factor by which the value grows with each size, for large n. It is 1 for a polynomial."""
    has_costs: bool = False
    """Whether the values are about the moves' costs, and not their number."""
    fitted_on: int | None = None
    """For a conjecture, how many terms determine it."""
    confirmed_by: int | None = None
    """How many further terms agree with it."""

    def __str__(self) -> str:
        lines = [f"{self.status}: {self.reason or self._subject + ' a(n) of the pattern below is'}"]
        lines += self._formula_lines()
        if self.matched:
            lines += ["", *_abridged(self.pattern), "", matched_text(self.matched)]
        return "\n".join(map(plain, lines))

    @property
    def _subject(self) -> str:
        return "the minimum cost" if self.has_costs and self.measure == "distance" else MEASURES[self.measure]

    def _formula_lines(self) -> Iterator[str]:
        if self.formula != self.recurrence:
            yield f"  a(n) = {self.formula} for n >= {self.holds_from}"
        if self.recurrence:
            yield f"  {self.recurrence}"
        yield "  " + ", ".join("-" if value is None else str(value) for value in self.values[:_VALUES_SHOWN]) + ", ..."
        if self.growth and self.growth > 1 and not self.growth.is_integer():
            yield f"  which grows like {self.growth:.6g}**n"


@attrs.frozen(kw_only=True)
class SolverTheorem(Theorem):
    """Whether a solver is legal and optimal at every size.

    The `formula` and the fields that go with it are those of the minimum, if that is proved. Otherwise `values` has the
    minima that search found.
    """

    solver: str
    legal_for_every_n: bool = False
    """Whether it is proved that the solver's moves are legal, and reach a goal, at every size."""
    legal_sizes: tuple[int, ...] = ()
    """The sizes at which its moves were followed, and found to be so."""
    solver_matched: tuple[int, ...] = ()
    """The sizes at which the solver was matched with the procedures that the proof is about."""
    checked_to: int | None = None
    """Unless it is `proved`, it is optimal at all sizes up to this one."""
    solver_formula: str | None = None
    """The solver's own number of moves, or cost. It is proved if the solver is legal for every n, and else a guess."""
    solver_holds_from: int | None = None
    counterexample: dict[str, Any] | None = None
    """The least `n` at which it fails, with the `verdict`, `code`, `reason`, `first_error`, `length`, `cost` and
    `minimum`, as from `verify`. `move` is the text of an illegal move. `shorter` lists the moves of an optimal
    solution, if the solver misses the minimum and that solution has at most 1,000 moves."""

    def __str__(self) -> str:
        lines = [self._headline()]
        if self.counterexample:
            lines += [f"  {self.counterexample['reason']}", *self._shorter_lines(self.counterexample["shorter"])]
        elif self.reason and self.status != "unknown":
            lines.append(f"  {self.reason}")
        if self.solver_formula and self.status != "proved":
            lines += self._solver_lines(self.solver_formula)
        if self.formula:
            lines += [f"{self._subject.capitalize()} a(n) is", *self._formula_lines()]
        if self.status == "proved":
            lines += ["", *_abridged(self.pattern), ""]
        if self.matched and (self.formula or self.legal_for_every_n):
            lines.append(matched_text(self.matched))
        if self.solver_matched:
            lines.append(_solver_matched_text(self.solver_matched))
        return "\n".join(map(plain, lines))

    def _headline(self) -> str:
        solver = f"the solver {self.solver!r}"
        if self.status == "proved":
            return f"proved: {solver} is legal and optimal for every n"
        if self.counterexample:
            failure = "misses the minimum" if self.counterexample["verdict"] == "suboptimal" else "fails"
            return f"refuted: {solver} first {failure} at n = {self.counterexample['n']}"
        if self.status == "unknown":
            return f"unknown: {self.reason}"
        legal = "for every n" if self.legal_for_every_n else f"at {sizes_text(self.legal_sizes)}"
        return f"checked: {solver} is legal {legal}, and optimal up to n = {self.checked_to}"

    def _shorter_lines(self, moves: list[str] | None) -> list[str]:
        if not moves:
            return []
        more = ["... (--json has them all)"] if len(moves) > _MOVES_SHOWN else []
        return [f"  An optimal solution: {'; '.join([*moves[:_MOVES_SHOWN], *more])}"]

    def _solver_lines(self, formula: str) -> list[str]:
        length = "cost" if self.has_costs else "number of moves"
        if not self.legal_for_every_n:
            introduction = f"The solver's {length} seems to be"
        elif self.status == "refuted":
            introduction = f"The solver is legal for every n, and its {length} is"
        else:
            introduction = f"The solver's {length} is"
        is_recurrence = "a(" in formula
        stated = formula if is_recurrence else f"a(n) = {formula} for n >= {self.solver_holds_from}"
        return [introduction, f"  {stated}"]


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
    """The solver as the source of a Python module."""
    file: str | None = None
    formula: str | None = None
    """The number of moves, or their cost, as from `prove`."""
    matched: tuple[int, ...] = ()
    """The sizes at which the solver's pattern was matched against the puzzle's own rules."""
    checked_to: int | None = None
    reason: str | None = None
    """Why there is no solver, or why a `checked` one is not proved."""

    def __str__(self) -> str:
        if self.status == "unknown":
            return plain(f"unknown: {self.reason}")
        lines = [*self._headline(), *self._procedure_lines(), "", *self._solution_lines()]
        if self.procedures:
            lines.append("At n = 0 a procedure does nothing.")
        lines.append(matched_text(self.matched))
        if self.file:
            lines.append(f"Written to {self.file}.")
        return "\n".join(map(plain, lines))

    def _headline(self) -> Iterator[str]:
        if self.status == "proved":
            yield "proved: this solver is optimal for every n"
            is_recurrence = "a(" in str(self.formula)
            yield f"  {self.formula}" if is_recurrence else f"  a(n) = {self.formula}"
        else:
            yield f"checked: this solver is optimal up to n = {self.checked_to}, by search; beyond, that is not proved"
        if self.reason:
            yield f"  {self.reason}"

    def _procedure_lines(self) -> Iterator[str]:
        for procedure in self.procedures:
            yield ""
            yield f"{procedure['name']}({', '.join(procedure['parameters'])}):"
            for n, steps in procedure["cases"].items():
                yield f"  if n == {n}, only: {'; '.join(steps) or 'nothing'}"
            for step in procedure["steps"]:
                yield f"  {step}"

    def _solution_lines(self) -> Iterator[str]:
        for solution in self.solutions:
            when = ""
            if solution["condition"]:
                when = f" if {solution['condition']}"
            elif len(self.solutions) > 1:
                when = " otherwise"
            steps = "there is no solution" if solution["steps"] is None else "; ".join(solution["steps"]) or "nothing"
            yield f"To solve size n{when}: {steps}"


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
    solver: str | None = None
    """The name of the solver that the certificate shows to be legal and optimal, if it has one."""
    solver_matched: tuple[int, ...] = ()
    """The sizes at which that puzzle's solver was matched with the certificate's."""

    def __str__(self) -> str:
        if not self.valid:
            return f"invalid: {self.reason} The claim was: {self.claim}"
        subject = "this puzzle" if self.confirmed else "the rules in the file"
        lines = [f"valid, for {subject}: {self.claim}"]
        if self.solver is not None:
            which = f"The solver {self.solver!r}" if self.confirmed else f"The file's solver, named {self.solver!r},"
            lines.append(plain(f"{which} is legal and optimal for every n."))
        lines += _abridged(self.pattern)
        if self.matched:
            lines.append(matched_text(self.matched))
        if self.solver_matched:
            lines.append(_solver_matched_text(self.solver_matched))
        return "\n".join(lines)
