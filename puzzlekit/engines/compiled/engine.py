"""Chooses the algorithm, and turns what it finds into moves."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache, cached_property
from itertools import chain
from math import inf
from time import perf_counter
from typing import TYPE_CHECKING, ClassVar, Literal

from puzzlekit.engines import kernel_cache
from puzzlekit.engines.base import WEIGHTS, Engine, Route, Table, Tally, moves_along
from puzzlekit.engines.budget import CLOCK
from puzzlekit.engines.compiled.blind import Blind
from puzzlekit.engines.compiled.forms import Forms
from puzzlekit.engines.compiled.paths import Found
from puzzlekit.engines.compiled.search import FAR, Outgrown, Search
from puzzlekit.engines.compiled.table import CompiledTable
from puzzlekit.engines.faults import raise_fault
from puzzlekit.engines.structure.problem import Problem
from puzzlekit.model.errors import EngineDeclined, LimitReached
from puzzlekit.model.puzzle import State
from puzzlekit.model.rules import Code, RuleSet, codes_of, count_codes, holds

if TYPE_CHECKING:
    from puzzlekit.engines.compiled.databases import Databases
    from puzzlekit.engines.compiled.informed import Informed

_MOST_GOALS = 1_000_000
_VAST = 10**10  # states, from which pattern databases can pay for themselves
_BYTES_BEFORE_DATABASES, _SECONDS_BEFORE_DATABASES = 1 << 22, 2.0


class CompiledEngine(Engine):
    title = "compiled"
    algorithms = ("bfs", "bidirectional", "astar", "idastar", "bfhs")
    form: ClassVar[Literal["dense", "sparse", "ranked"] | None] = None  # pinned by tests

    @cached_property
    def rules(self) -> RuleSet:
        rules = self.job.rules_for(self.title)
        with CLOCK.stopped():
            kernel_cache.object_code(self.budget.say)
        self.budget.remeasure()
        return rules

    def _problem(self, start: State) -> Problem:
        self.tally = Tally()
        return Problem(self.rules, self.rules.encode(start), self.budget.tick)

    def _easiest_form(self, start: State) -> Problem:
        problem = self._problem(start)
        if problem.tokens and not problem.tokens.one_at_a_time:
            from puzzlekit.engines.structure.inverse import inverted

            rules = inverted(problem.rules, problem.tokens)
            other = rules and Problem(rules, rules.encode(start), self.budget.tick)
            if other and other.tokens and other.tokens.one_at_a_time:
                self.job.explain("States are turned round, to say which token is in each place.")
                return other
        return problem

    def _declining(self, what: str, obstacle: str | None) -> None:
        if obstacle:
            raise EngineDeclined(f"The compiled engine cannot run {what} on {self.task.name}: {obstacle}.")

    def _note_unused_heuristic(self) -> None:
        note = (
            f"The compiled engine takes its estimates from pattern databases, not from {self.task.name}.heuristic. "
            "The python engine uses that."
        )
        if self.task.has_heuristic and note not in self.notes:
            self.notes.append(note)
            self.budget.say(note)

    def shortest(self, start: State, *, with_moves: bool, known: float = inf) -> Route | None:
        algorithm, problem = self.asked_algorithm(), self._easiest_form(start)
        if algorithm == "auto":
            found = self._chosen(problem, with_moves, known)
        elif algorithm in ("bfs", "bidirectional"):
            self._declining(algorithm, problem.obstacle_to_reversing if algorithm == "bidirectional" else None)
            found = self._blind(algorithm, problem, with_moves, known)
        else:
            self._declining(algorithm, problem.obstacle_to_shortcuts)
            self._note_unused_heuristic()
            found = self._guided(algorithm, self._informed(problem), with_moves, known)
        return self._route(problem, found, with_moves) if found else self.none_shorter(known)

    def _route(self, problem: Problem, found: Found, with_moves: bool) -> Route:
        codes = cache(found.codes)
        moves = (lambda: moves_along(self.task, map(problem.rules.decode, codes()))) if with_moves else None
        return Route(found.distance, found.distance, moves)

    def _chosen(self, problem: Problem, with_moves: bool, known: float) -> Found | None:
        explain, obstacle = self.job.explain, problem.obstacle_to_reversing
        if problem.rules.goals == [] and not problem.rules.faults:
            self.tally.argument = "No state that moves can make is a goal."
            return None
        blind = "bfs" if obstacle else "bidirectional"
        if problem.size > _VAST and problem.slides and not problem.obstacle_to_shortcuts:
            return self._sliding(problem, blind, with_moves, known)
        explain(f"It searches from the start alone, as {obstacle}." if obstacle else "It searches from both ends.")
        try:
            return self._blind(blind, problem, with_moves, known)
        except LimitReached as stop:
            cheaper_next = self.job.moves_optional and self.spares_memory_without_moves
            if stop.limit != "memory" or problem.obstacle_to_shortcuts or cheaper_next:
                raise
        informed = self._informed(problem)
        if 4 * informed.estimate < 3 * self.tally.bound:
            explain("That ran out of memory, and the estimates are too weak to help.")
            raise LimitReached("memory")
        explain("That ran out of memory, so estimates prune a breadth-first search.")
        return self._guided("bfhs", informed, with_moves, known)

    def _sliding(self, problem: Problem, blind: str, with_moves: bool, known: float) -> Found | None:
        """Large tables take a while to build, so cheaper ways get a short try unless they are on the disk."""
        thorough = self._databases(problem, "thorough")
        if not thorough.seem_stored:
            with suppress(Outgrown):
                return self._blind(blind, problem, with_moves, known, _BYTES_BEFORE_DATABASES)
        self.job.explain("Each move shifts one token and few states recur, which suits IDA* with additive estimates.")
        if not thorough.seem_stored:
            with suppress(LimitReached), self.budget.at_most(_SECONDS_BEFORE_DATABASES):
                return self._guided("idastar", self._informed(problem, "slight"), with_moves, known)
        return self._guided("idastar", self._informed(problem, thorough), with_moves, known)

    def _blind(
        self, algorithm: str, problem: Problem, with_moves: bool, known: float, most_bytes: float = inf
    ) -> Found | None:
        rules, self.tally.algorithm = problem.rules, algorithm
        test = None if rules.goals is not None else lambda code: self.task.is_goal(rules.decode(code))
        forms = Forms(self.job, problem, "path" if with_moves else "nothing", self.form, test)
        blind = Blind(self.job, problem, forms, self.tally)
        try:
            return forms.attempt(lambda: (blind.bfs if algorithm == "bfs" else blind.bidirectional)(known), most_bytes)
        finally:
            self.spares_memory_without_moves = with_moves and (forms.dense or rules.reversible)

    def _databases(self, problem: Problem, effort: str) -> "Databases":
        from puzzlekit.engines.compiled.databases import EFFORTS, Databases

        return Databases(problem, self.budget, EFFORTS[effort])

    def _informed(self, problem: Problem, tables: "Databases | str" = "thorough") -> "Informed":
        from puzzlekit.engines.compiled.informed import Informed

        databases = self._databases(problem, tables) if isinstance(tables, str) else tables
        informed = Informed(problem, databases, self.budget, self.tally)
        self.job.explain(f"Estimates come from {databases.description}.")
        return informed

    def _guided(self, algorithm: str, informed: "Informed", with_moves: bool, known: float) -> Found | None:
        self.tally.algorithm = algorithm
        self.tally.argument = "Every state that can be reached was either searched or shown to lead to no goal."
        if algorithm == "bfhs":
            return informed.bfhs(known, forgets=not with_moves)
        return informed.astar(known) if algorithm == "astar" else informed.idastar(known)

    def improving(self, start: State, known: float) -> Iterator[Route]:
        problem = self._easiest_form(start)
        self._declining("a quick search", problem.obstacle_to_shortcuts)
        self._note_unused_heuristic()
        thorough, self.tally.algorithm = self._databases(problem, "thorough"), "weighted astar"
        informed = self._informed(problem, thorough if thorough.seem_stored else "hasty")
        for weight in WEIGHTS:
            if (found := informed.astar(known, weight)) is None:
                self.tally.bound = known
                return
            yield self._route(problem, found, with_moves=True)
            known = found.distance

    def explore(self) -> None:
        from puzzlekit.engines.compiled import ranked

        problem, checkpoint = self._problem(self.task.start), self.job.checkpoint
        counts, size, began = problem.tokens and problem.tokens.counts, problem.size // 4, perf_counter()
        rankable = counts and ranked.can_rank(counts) and size < self.budget.room() and not problem.rules.faults
        if checkpoint and checkpoint.form == "ranked" and not rankable:
            self.tally = checkpoint.tally
            raise LimitReached("memory")
        try:
            with suppress(Outgrown):
                if not (rankable and "ranked" in (self.form, checkpoint and checkpoint.form)):
                    self._reach(problem, "nothing", max(size // 8, 1 << 20) if rankable and not self.form else inf)
                    return
            self.job.explain("The states are many arrangements of the same tokens, so each gets a rank and two bits.")
            self.tally = (search := ranked.RankedSearch(problem.rules, counts or (), problem.start, self.budget)).tally
            checkpoint.drive(search, "ranked", self.title) if checkpoint else search.run()
        finally:
            self.tally.seconds = perf_counter() - began

    def _reach(self, problem: Problem, keeps: str, most_bytes: float = inf) -> Search:
        rules = problem.rules
        search, hit = self._run(problem, keeps, rules, [problem.start], FAR, most_bytes)
        for image in (symmetry(hit) for symmetry in search.group) if hit is not None else ():
            if any(holds(guard, image) for guard in rules.faults):
                raise_fault(self.puzzle, rules, image)
        return search

    def _run(
        self, problem: Problem, keeps: str, rules: RuleSet, seeds: list[Code], horizon: int, most_bytes: float = inf
    ) -> tuple[Search, Code | None]:
        checkpoint = self.job.checkpoint
        forms = Forms(self.job, problem, keeps, self.form)

        def work() -> tuple[Search, Code | None]:
            search = forms.open(rules, seeds, rules.faults, self.budget.room())
            self.tally, search.tally.algorithm = search.tally, "bfs"
            try:
                form = "dense" if forms.dense else "sparse"
                hit = checkpoint.drive(search, form, self.title) if checkpoint else search.run(horizon)
            finally:
                self.budget.used()
            return search, hit and hit[0]

        return forms.attempt(work, most_bytes)

    def table(self, horizon: int | None = None) -> Table:
        rules, name = self.rules, self.task.name
        if rules.goals is None or sum(count_codes(guard, rules.sizes) for guard in rules.goals) > _MOST_GOALS:
            raise EngineDeclined(f"The compiled engine searches back from the goals, and cannot list those of {name}.")
        if rules.reversed is None:
            raise EngineDeclined(f"The compiled engine searches back from the goals, and cannot reverse {name}.")
        problem = self._problem(self.task.start)
        if problem.rules.faults:
            self._reach(problem, "nothing")
        # A table answers for states with other tokens too, so it takes the rules as they were traced.
        goals = list(dict.fromkeys(chain.from_iterable(codes_of(guard, rules.sizes) for guard in rules.goals)))
        whole = Problem(rules, problem.start, self.budget.tick, simplified=False)
        backward, _ = self._run(whole, "depths", rules.reversed, goals, FAR if horizon is None else horizon)
        return CompiledTable(self.job, rules, backward, lambda: self._reach(problem, "reached"))
