"""Runs a function again and again under the tracer's interpreter, until every path through it has been taken."""

from collections.abc import Callable, Iterator, Sequence
from math import inf
from random import Random
from typing import Any, NamedTuple, TypeAlias

from puzzlekit.frontends.tracer.calls import Interpreter
from puzzlekit.frontends.tracer.path import Choice, Diverged, TracePath, Unknown
from puzzlekit.rules.rule_set import Code, Guard, Rule, members, merged
from puzzlekit.support.errors import Untraceable

MOST_PATHS = 20_000  # for one move, or one goal test
MOST_STEPS = 60_000_000  # for a whole puzzle. Steps are counted so that a busy machine gives the same answer.
_STEPS_PER_PATH = 100  # charged for setting a path up and checking it, besides one step for each variable
_BACKGROUNDS = 16  # random states, from which a sample takes the variables that its guard leaves free
FAULT = object()  # the outcome where the code raises


class SlowCall(Untraceable):
    """One call has taken more steps than `Tracer.most_call_steps`."""


class Branch(NamedTuple):
    """The states that take one path, and the function's outcome in them."""

    guard: Guard
    outcome: Any


class Tracer:
    """Traces functions of a state, whose variables range over `domains`. `tick` is called before each path."""

    def __init__(self, domains: Sequence[Sequence[Any]], tick: Callable[[], None]) -> None:
        self.domains = domains
        self.sizes = tuple(map(len, domains))
        self._unknowns = [Unknown(variable, dict(enumerate(domain))) for variable, domain in enumerate(domains)]
        self._tick = tick
        self.most_call_steps = inf
        self.steps = 0
        self._random = Random(0)
        self._backgrounds = [[self._random.randrange(size) for size in self.sizes] for _ in range(_BACKGROUNDS)]

    def interpreter_for(self, choices: Sequence[Choice]) -> Interpreter:
        """A new interpreter, on the path that begins with these choices."""
        return Interpreter(TracePath(choices))

    def branches(
        self,
        function: Callable[..., Any],
        arguments: Callable[[TracePath, list[Unknown]], list[Any]],
        read: Callable[[TracePath, Any], Any],
    ) -> Iterator[Branch]:
        """Yield a branch for each path through the function. Their guards are disjoint, and cover all states.

        Args:
            arguments: makes the function's arguments from the unknown variables.
            read: turns what the function returned into the branch's outcome. If either raises, the outcome is FAULT.
        """

        def run(choices: Sequence[Choice]) -> tuple[Interpreter, Any]:
            interpreter = self.interpreter_for(choices)
            path = interpreter.path
            try:
                return interpreter, read(path, interpreter.call(function, arguments(path, self._unknowns), {}))
            except Untraceable as obstacle:
                raise Untraceable(f"{obstacle}{_where(interpreter)}") from None
            except MemoryError:
                raise
            except Exception:
                return interpreter, FAULT

        pending: list[tuple[Choice, ...]] = [()]
        steps_before = self.steps
        for _ in range(MOST_PATHS):
            self._tick()
            choices = pending.pop()
            interpreter, outcome = run(choices)
            if interpreter.path.changed_an_operand:  # perhaps it only filled a cache, so try once more
                interpreter, outcome = run(choices)
            path = interpreter.path
            if path.changed_an_operand:
                raise Untraceable(f"a comparison or an operator changes its operand{_where(interpreter)}")
            if not path.finished_choices:
                raise Diverged
            yield Branch(path.guard, outcome)
            pending += path.untried
            if not pending:
                return
            self.steps += path.steps + len(self.sizes) + _STEPS_PER_PATH
            if self.steps > MOST_STEPS:
                raise Untraceable(f"tracing reached its limit of {MOST_STEPS:,} steps{_where(interpreter)}")
            if self.steps - steps_before > self.most_call_steps:
                raise SlowCall
        cause = f", because {interpreter.opaque} and so needs all its arguments read" if interpreter.opaque else ""
        raise Untraceable(f"one call has over {MOST_PATHS} branches{_where(interpreter)}{cause}")

    def samples(self, guard: Guard) -> Iterator[Code]:
        """Two codes where the guard holds, on which to compare a branch with plain execution."""
        for pick_highest in False, True:
            code = list(self._random.choice(self._backgrounds))
            for variable, mask in guard.items():
                if pick_highest:
                    code[variable] = mask.bit_length() - 1
                elif not mask >> code[variable] & 1:
                    code[variable] = next(members(mask))
            yield tuple(code)

    def decode(self, code: Code) -> tuple[Any, ...]:
        return tuple([domain[index] for domain, index in zip(self.domains, code, strict=True)])

    def label(self, variable: int, value: int) -> str:
        return str(self.domains[variable][value])

    def where_true(
        self, function: Callable[..., Any], arguments: Callable[[TracePath, Any], list[Any]]
    ) -> tuple[list[Guard], list[Guard]]:
        """The guards under which a test is true, and the guards under which it raises.

        Raises Diverged if plain execution disagrees with a branch on its samples.
        """

        def plain_test(state: tuple[Any, ...]) -> Any:
            return function(*arguments(TracePath(()), state))

        found: dict[Any, list[Rule]] = {True: [], False: [], FAULT: []}
        for guard, outcome in self.branches(function, arguments, TracePath.truth):
            for code in self.samples(guard):
                if truth_in_python(plain_test, self.decode(code)) is not outcome:
                    raise Diverged
            found[outcome].append(Rule(guard, ()))
        true, faults = ([rule.guard for rule in merged(found[key], self.sizes)] for key in (True, FAULT))
        return true, faults


TracerFactory: TypeAlias = Callable[[Sequence[Sequence[Any]], Callable[[], None]], Tracer]


def truth_in_python(test: Callable[[Any], Any], state: tuple[Any, ...]) -> object:
    """True, False or FAULT, by an ordinary call."""
    try:
        return bool(test(state))
    except Exception:
        return FAULT


def _where(interpreter: Interpreter) -> str:
    return f", in {interpreter.frame.place}" if interpreter.frame else ""
