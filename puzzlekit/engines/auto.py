"""The default: start cheap, and move on only when a puzzle proves too big."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from math import inf, prod
from typing import TypeVar

from puzzlekit.engines import open_engine
from puzzlekit.engines.base import Engine, Job, Route, Table, Tally
from puzzlekit.model.errors import EngineDeclined, LimitReached
from puzzlekit.model.puzzle import State
from puzzlekit.model.rules import RuleSet

Answer = TypeVar("Answer")

QUICK_SECONDS = 0.05  # well under what loading the kernels takes
_PATIENCE = 20  # times as long, where the kernels would first have to be compiled
_SECONDS_WITHOUT_TRUST = 3.0  # for a compiled search, before the puzzle's own heuristic gets its turn
_OPERATIONS_A_SECOND = 1e5  # of the symbolic engine
_STATES_A_SECOND = 5e8  # of the dense search
_MOST_OPERATIONS = 2e8


def _worth_of_diagrams(rules: RuleSet, room: int) -> float:
    """The symbolic operations that take as long as loading the kernels and sweeping the whole space."""
    states = prod(rules.sizes)
    return _MOST_OPERATIONS if states > 4 * room else (0.2 + states / _STATES_A_SECOND) * _OPERATIONS_A_SECOND


class AutoEngine(Engine):
    title = "auto"

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self._engines: dict[str, Engine] = {}
        self._small = True  # until Python has once run out of its share
        self._compact = job.algorithm == "auto"  # until decision diagrams have once grown too fast
        self._traces = self.task.traces and not self.task.has_costs

    def shortest(self, start: State, *, with_moves: bool, known: float = inf) -> Route | None:
        def question(engine: Engine) -> Route | None:
            return engine.shortest(start, with_moves=with_moves, known=known)

        self.tally, algorithm, guided = Tally(), self.job.algorithm, self.task.has_heuristic
        if algorithm == "dijkstra" or (algorithm in ("astar", "idastar") and guided):
            return self._try("python", question)
        if algorithm == "bfhs":
            return self._try("compiled", question)
        self._small &= algorithm not in ("astar", "idastar")  # Python would have no estimates
        if algorithm != "auto" or not (guided or self.task.overrides("predecessors")):
            return self._ask(question)
        if guided or not self._traces:
            with suppress(LimitReached), self.budget.at_most(_SECONDS_WITHOUT_TRUST):
                return self._ask(question, last_resort=False)
            self.budget.tick()
            self.job.explain("The rules alone did not settle it soon, so the puzzle's own hints are trusted.")
            try:
                return self._try("python", question)
            except LimitReached as stop:
                if stop.limit != "memory" or not self._traces:
                    raise
        return self._ask(question, last_resort=not guided)

    def improving(self, start: State, known: float) -> Iterator[Route]:
        name = "compiled" if self._traces and not self.task.has_heuristic else "python"
        engine = self._engine(name)
        try:
            yield from engine.improving(start, known)
        finally:
            self.name, self.tally = name, engine.tally

    def explore(self) -> None:
        self.tally = Tally()
        if checkpoint := self.job.checkpoint:
            self._small = False
            if checkpoint.form:
                return self._try(checkpoint.header["engine"], lambda engine: engine.explore())
        return self._ask(lambda engine: engine.explore())

    def table(self, horizon: int | None = None) -> Table:
        self._compact &= horizon is None
        self.tally = Tally()
        return self._ask(lambda engine: engine.table(horizon))

    def _ask(self, question: Callable[[Engine], Answer], *, last_resort: bool = True) -> Answer:
        """Without a last resort, Python trusts no hints and has only its usual share of time."""
        if not self._traces and last_resort:
            cause = "its moves have costs" if self.task.has_costs else "it is not a FinitePuzzle or Rods"
            self.job.explain(f"The puzzle runs in Python, as {cause}.")
            return self._try("python", question)
        if self._small:
            from puzzlekit.engines import kernel_cache

            share = QUICK_SECONDS * (1 if self._traces and kernel_cache.seems_ready() else _PATIENCE)
            with suppress(LimitReached), self.budget.at_most(share):
                answer = self._try("python", question, trusting=False)
                self.job.explain("Python finished before a faster engine could have loaded.")
                return answer
            self._small = False
            self.budget.tick()
            self.job.explain(f"Python did not finish in {share:g} s.")
        try:
            if self._traces:
                return self._by_rules(question)
        except EngineDeclined as refusal:
            if (note := f"{refusal} It runs on the slower python engine.") not in self.notes:
                self.notes.append(note)
                self.budget.say(note)
        if not last_resort:
            raise LimitReached("memory")
        return self._try("python", question)

    def _by_rules(self, question: Callable[[Engine], Answer]) -> Answer:
        from puzzlekit.engines.structure.tokens import conserved

        rules = self.job.rules_for("compiled")
        if self._compact and conserved(rules, rules.encode(self.task.start))[1] is None:
            with suppress(EngineDeclined, LimitReached):
                answer = self._try("symbolic", question, worth=_worth_of_diagrams(rules, self.budget.room()))
                self.job.explain("The distances fit in a small decision diagram.")
                return answer
            del self._engines["symbolic"]
            self.budget.tick()
            self.job.explain("Decision diagrams were tried, and promised more work than a compiled search.")
        self._compact = False
        return self._try("compiled", question)

    @property
    def answering(self) -> Engine:
        return self._engines.get(self.name, self)

    def _engine(self, name: str) -> Engine:
        if name not in self._engines:
            self._engines[name] = open_engine(name, self.job)
        return self._engines[name]

    def _try(
        self, name: str, question: Callable[[Engine], Answer], worth: float = inf, *, trusting: bool = True
    ) -> Answer:
        engine = self._engine(name)
        engine.worth, engine.trusting = worth, trusting
        if name != "symbolic":  # which keeps its function, and the tally of it
            engine.tally = Tally()
        try:
            answer = question(engine)
        except EngineDeclined:
            raise
        except BaseException:  # a limit, perhaps by the watchdog's interruption
            self.spares_memory_without_moves = engine.spares_memory_without_moves
            if engine.tally.bound >= self.tally.bound:  # else an earlier try got further
                self.name, self.tally = name, engine.tally
            raise
        self.name, self.tally = name, engine.tally
        self.notes += [note for note in engine.notes if note not in self.notes]
        return answer
