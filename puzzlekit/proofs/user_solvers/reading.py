"""Reads a solver's generators as a graph of calls. Their code must have been rewritten as `delegation.py` does.

The reader takes a generator's moves one by one. When the generator passes on the moves of another, the reader reads
that one in turn, unless it has read one with the same code and arguments. Skipping a call is sound only if calls have
no effects, so a solver that changes anything is refused.
"""

import ast
import dis
import inspect
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from types import CodeType, FrameType
from typing import Any

from puzzlekit.proofs.solvers.printing import SOLVE_BY_LOOKUP, STEP_TARGETS
from puzzlekit.proofs.solvers.templates import BY_RODS, BY_TEXT, MoveNaming, NamedMove
from puzzlekit.proofs.user_solvers.calls import Call, CallTable, Raised, Translation
from puzzlekit.proofs.user_solvers.delegation import ACTIVE_READER, Loop
from puzzlekit.proofs.user_solvers.snapshots import NoSnapshot, Snapshots, is_fresh
from puzzlekit.support.errors import LimitReached

# A solver may take so many steps for each unit of the size, and of `_FREE_SIZE` more.
_STEPS_IN_ALL, _STEPS_IN_ONE_CALL = 1000, 20
_FREE_SIZE = 20

HAS_EFFECTS = "it changes a variable or an object as it runs. Pass all that a call needs in its arguments"
_RAISES_IN_LOOP = "it raises an exception inside a loop"
_TOO_MANY_CALLS = "too few of its calls have the same arguments"


class Unreadable(Exception):
    """The solver cannot be read as a graph of calls. The message is a clause that says why."""


class TooManyMoves(Unreadable):
    """One call yields very many moves by itself. `code` is that of its generator, if it has one."""

    def __init__(self, code: CodeType | None) -> None:
        super().__init__("its moves do not come from recursive generators, joined by `yield from`")
        self.code = code


class _Body:
    """The steps so far of a call that is being read."""

    def __init__(self, frame: FrameType | None) -> None:
        self.frame = frame
        self.steps: list[Any] = []
        self.is_translating = False


class Reader:
    """Reads the solver of one size. `at_each_call` runs before and after each call, and may raise Unreadable."""

    def __init__(self, n: int, at_each_call: Callable[[], None]) -> None:
        self._at_each_call = at_each_call
        self._snapshots = Snapshots()
        self._table = CallTable(self._key_of_move)
        self._known: dict[Hashable, Call | None] = {}  # None while the call is being read
        self._translations: dict[Hashable, Translation] = {}  # by loop and inputs
        self._bodies = [_Body(None)]
        self._steps_left = _STEPS_IN_ALL * (n + _FREE_SIZE)
        self._longest_body = _STEPS_IN_ONE_CALL * (n + _FREE_SIZE)

    def read(self, solver: Callable[[], Iterable[Any]]) -> Call:
        """Raises Unreadable."""

        def outermost() -> Iterator[Any]:
            self.add_moves_of(solver())
            yield from ()

        token = ACTIVE_READER.set(self)
        try:
            return self._take(outermost())
        except RecursionError:
            raise Unreadable("it recurses too deeply") from None
        finally:
            ACTIVE_READER.reset(token)

    def is_taking_from(self, frame: FrameType) -> bool:
        return frame is self._bodies[-1].frame

    def add_moves_of(self, moves: Iterable[Any]) -> None:
        self._add_step(self._call_of(moves))

    def feed(self, moves: Iterable[Any], loop: Loop, frame: FrameType) -> Iterator[Any]:
        """Be a loop's iterable. Give it each different move of a call once, and add the call as the loop translates it.

        After each `yield` here, the loop's body runs, and `_take` appends what that yields to the steps.
        """
        source = self._call_of(moves)
        if not source.steps:
            return
        last = source.end_move(0 if loop.is_backwards else -1)
        if source.raises and (loop.is_backwards or type(last) is Raised):
            raise Unreadable(_RAISES_IN_LOOP)
        body = self._bodies[-1]
        body.is_translating = True
        end = len(body.steps)
        call = source
        if loop.is_backwards or not loop.is_unchanged:
            inputs = self._inputs(frame, loop)
            translation = self._translations.setdefault((frame.f_code, loop, inputs), Translation(self._table))
            for move in translation.new_moves(source):
                yield move
                translation.learn(move, body.steps[end:])
                del body.steps[end:]
                self._at_each_call()
                if self._inputs(frame, loop) != inputs:
                    raise Unreadable(HAS_EFFECTS)
            call = translation.of(source, backwards=loop.is_backwards)
        yield last  # so that the loop's variables end as they would have
        body.steps[end:] = [call]
        body.is_translating = False

    def _inputs(self, frame: FrameType, loop: Loop) -> Any:
        """Take a snapshot of the local variables that a loop's translation depends on."""
        variables = frame.f_locals
        try:
            return self._snapshots.of([variables.get(name) for name in loop.inputs])
        except NoSnapshot:
            raise Unreadable(HAS_EFFECTS) from None

    def _key_of_move(self, move: Any) -> Any:
        if type(move) is NamedMove:
            return move.naming, self._key_of_move(move.name)
        try:
            return self._snapshots.of(move)
        except NoSnapshot:
            raise Unreadable(f"its moves, of the type {type(move).__name__}, cannot be compared") from None

    def _add_step(self, step: Any) -> None:
        body = self._bodies[-1]
        body.steps.append(step)
        if body.is_translating:
            return
        self._steps_left -= 1
        if len(body.steps) > self._longest_body:
            raise TooManyMoves(body.frame.f_code if body.frame else None)
        if self._steps_left < 0:
            raise Unreadable(_TOO_MANY_CALLS)

    def _call_of(self, moves: Any) -> Call:
        if not is_fresh(moves):
            return self._take(moves)
        self._at_each_call()
        code = moves.gi_code
        if _rebinds_outer_variables(code):
            raise Unreadable(HAS_EFFECTS)
        if naming := _naming_of_lookup(code):
            return self._looked_up(moves, naming)
        arguments = list(moves.gi_frame.f_locals.values())
        try:
            key = code, self._snapshots.of(arguments)
        except NoSnapshot:  # such as a generator among the arguments, which the call must really use up
            return self._take(moves)
        if key in self._known:
            moves.close()
            return self._known[key] or self._table.call([Raised(RecursionError("it calls itself without end"))])
        self._known[key] = None
        call = self._known[key] = self._take(moves)
        with suppress(NoSnapshot):
            if key == (code, self._snapshots.of(arguments)):
                self._at_each_call()
                return call
        raise Unreadable(HAS_EFFECTS)

    def _looked_up(self, generator: Any, naming: MoveNaming) -> Call:
        """Read the function `solve` of a file from `derive`, which looks each move up by its name."""
        frame = generator.gi_frame
        names = self._call_of(frame.f_globals["moves"](frame.f_locals["puzzle"].n))
        generator.close()
        translation = Translation(self._table)
        for name in translation.new_moves(names):
            translation.learn(name, [NamedMove(naming, name)])
        return translation.of(names)

    def _take(self, moves: Any) -> Call:
        """Run an iterable to its end."""
        body = _Body(getattr(moves, "gi_frame", None))
        self._bodies.append(body)
        try:
            for move in moves:
                self._add_step(move)
        except (Unreadable, LimitReached, MemoryError, RecursionError):
            raise
        except Exception as error:
            if body.is_translating:
                raise Unreadable(_RAISES_IN_LOOP) from None
            body.steps.append(Raised(error))
        finally:
            self._bodies.pop()
        return self._table.call(body.steps)


@lru_cache(256)
def _rebinds_outer_variables(code: CodeType) -> bool:
    return any(
        step.opname == "STORE_GLOBAL" or (step.opname == "STORE_DEREF" and step.argval in code.co_freevars)
        for step in dis.get_instructions(code)
    )


@lru_cache(256)
def _naming_of_lookup(code: CodeType) -> MoveNaming | None:
    """If this is the code of the function `solve` that `derive` writes, return how its moves are named."""
    if code.co_qualname != "solve":
        return None
    try:
        tree = ast.dump(ast.parse(inspect.getsource(code)))
    except (OSError, SyntaxError):
        return None
    for naming in BY_RODS, BY_TEXT:
        versions = (SOLVE_BY_LOOKUP.format(name=naming.code, step=step) for step in STEP_TARGETS.values())
        if any(tree == ast.dump(ast.parse(version)) for version in versions):
            return naming
    return None
