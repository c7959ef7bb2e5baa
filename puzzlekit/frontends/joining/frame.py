"""The instructions of the joining tracer, where they differ from those in `tracer/frame.py`."""

from collections.abc import Callable, Hashable, Iterator
from functools import lru_cache
from types import CodeType
from typing import Any, Protocol

from puzzlekit.frontends.bytecode import TranslatedCode
from puzzlekit.frontends.joining import operations, prelude
from puzzlekit.frontends.joining.attributes import attribute_of
from puzzlekit.frontends.joining.cases import boolean, is_symbolic, mapped, truth_of
from puzzlekit.frontends.joining.code import PreparedCode, prepared
from puzzlekit.frontends.joining.conditions import ALWAYS
from puzzlekit.frontends.joining.mappings import Pairs
from puzzlekit.frontends.joining.path import JoiningPath, NoState
from puzzlekit.frontends.joining.sequences import Items, certain, contents_of, sequence_of
from puzzlekit.frontends.joining.sets import Members
from puzzlekit.frontends.joining.snapshot import is_iterator
from puzzlekit.frontends.joining.stand_in import Contents, Entry, StandIn, current, opened, refuse_set_order
from puzzlekit.frontends.joining.texts import LazyText, is_text, text_entries
from puzzlekit.frontends.joining.turns import Link, Loop, LoopIterator, Turn
from puzzlekit.frontends.joining.variables import Unjoinable, Unmerged
from puzzlekit.frontends.purity.watch import PurityWatch
from puzzlekit.frontends.tracer.containers import iterate
from puzzlekit.frontends.tracer.frame import NULL, Caller, InterpretedFunction, TracerFrame
from puzzlekit.frontends.tracer.path import Unknown
from puzzlekit.support.errors import LimitReached, Untraceable

_Steps = list[tuple[Callable[..., int | None], Any]]


class JoiningCaller(Caller, Protocol):
    """The interpreter, as a frame sees it."""

    watch: PurityWatch
    turns: list[Turn]
    running: "list[JoiningFrame]"
    unjoinable: set[Hashable]
    last_user_frame: "JoiningFrame | None"

    def note_failure(self, error: BaseException) -> None: ...
    def before_writing_to(self, container: Any) -> None: ...
    def check_outer_data(self) -> None: ...
    def extend(self, target: Any, items: Any) -> None: ...


@lru_cache(maxsize=1024)
def _linked(code: CodeType, _filename: str) -> tuple[PreparedCode, _Steps]:
    found = prepared(code)
    assert isinstance(found, PreparedCode)
    return found, [(getattr(JoiningFrame, name), argument) for name, argument in found.program.steps]


def iterator_over(path: JoiningPath, contents: Contents, entries: Iterator[Entry] | None = None) -> LoopIterator:
    """`entries` takes the place of a plain loop over those of the contents."""
    entries = entries or iter(contents.entries)

    def items() -> Iterator[Any]:
        contents.require_order()
        yield from (item for presence, item in entries if path.holds(presence))

    iterator = LoopIterator(items(), entries)
    iterator.is_unordered = contents.is_unordered and len(contents.entries) > 1
    return iterator


class JoiningFrame(TracerFrame):
    """One call in progress.

    Attributes:
        consumer: while a generator makes an item for an interpreted loop, that loop.
        is_raising: whether the result of the call that it is making will be raised at once.
        origin: for a function of the prelude, what tells this use of it from others.
    """

    caller: JoiningCaller
    path: JoiningPath

    def __init__(self, caller: JoiningCaller, function: InterpretedFunction, variables: dict[str, Any]) -> None:
        super().__init__(caller, function, variables)
        self.consumer: Link | None = None
        self.is_generator = False
        self.is_raising = False
        self.is_prelude = function.scope is vars(prelude)
        self.origin: Hashable = None

    def link(self) -> tuple[TranslatedCode, _Steps]:
        code = self.function.code
        found, steps = _linked(code, code.co_filename)
        self.read_once = found.read_once
        return found.program, steps

    def run(self) -> Any:
        caller = self.caller
        caller.running.append(self)
        if not self.is_prelude:
            caller.last_user_frame = self
        try:
            while True:
                try:
                    return self._finish(super().run())
                except (MemoryError, RecursionError, LimitReached):
                    raise
                except (Exception, SystemExit) as error:
                    if not self._ends_path(error):
                        raise
        finally:
            caller.running.pop()

    def _finish(self, result: Any) -> Any:
        running = self.caller.running
        if len(running) > 1 and not running[-2].is_prelude:
            self.caller.last_user_frame = running[-2]
        return result

    def _ends_path(self, error: BaseException) -> bool:
        """Make an exception that nothing can catch end only the current path through the innermost turn."""
        caller = self.caller
        while caller.turns and any(link.frame is self for link in caller.turns[-1].chain):
            if isinstance(error, StopIteration) or any(frame.program.handlers for frame in caller.running[:-1]):
                caller.turns.pop().leave()
                continue
            caller.note_failure(error)
            caller.turns[-1].return_to_heads()
            return True
        return False

    def refuse(self, stack: list[Any], obstacle: str) -> None:
        raise Untraceable(f"it has {obstacle}")

    # Loops

    def get_iter(self, stack: list[Any], _: None) -> None:
        value = current(stack[-1])
        if type(value) is LoopIterator:
            return
        contents = value.contents() if isinstance(value, StandIn) else None
        if contents is None and type(value) is Unknown and (parts := self.path.parts(value)):
            contents = Contents(certain(parts))
        if contents is None:
            iterator = LoopIterator(iterate(self.path, value))
        else:
            entries = value.looped(contents) if isinstance(value, StandIn) else None
            iterator = iterator_over(self.path, contents, entries)
        iterator.is_private = not is_iterator(value)
        iterator.container, iterator.source = (value, None) if iterator.is_private else (None, value)
        stack[-1] = iterator

    def for_iter(self, stack: list[Any], loop: Loop) -> int | None:  # type: ignore[override]
        if self._has_next_item(stack, stack[-1], loop):
            return None
        stack.pop()
        return loop.end

    def for_iter_keeping(self, stack: list[Any], loop: Loop) -> int | None:  # type: ignore[override]
        if self._has_next_item(stack, stack[-2] if stack[-1] is NULL else stack[-1], loop):
            return None
        stack.append(NULL)
        return loop.end

    def delegate(self, stack: list[Any], loop: Loop) -> int | None:
        """`yield from`. The value that was sent in lies on top, unless an exception has just ended a path."""
        if stack[-1] is None:
            stack.pop()
        if stack[-1] is not NULL:
            self.get_iter(stack, None)
        depth = 2 if stack[-1] is NULL else 1
        iterator = stack[-depth]
        if self._has_next_item(stack, iterator, loop):
            return None
        stack[-depth:] = [iterator.result]
        return loop.end

    def _has_next_item(self, stack: list[Any], iterator: LoopIterator, loop: Loop) -> bool:
        """Push the item for the next path through the loop's body, if there is one."""
        turns = self.caller.turns
        link = Link(self, loop, iterator)
        while True:
            if turns and turns[-1].chain[0] == link:
                if not self._has_next_path(link):
                    continue
                presence, item = turns[-1].entry
            else:
                entry = self._next_entry(link)
                if entry is None:
                    return False
                self._begin_turn(link, entry)
                presence, item = entry
            if self.path.holds(presence):
                stack.append(item)
                return True

    def _has_next_path(self, link: Link) -> bool:
        turn = self.caller.turns[-1]
        if turn.needs_joining:
            self.caller.check_outer_data()
            if self._chain(link) != turn.chain:
                raise Unjoinable(turn.site)
        if turn.end_path():
            return True
        self.caller.turns.pop()
        if not turn.has_survivor:
            raise NoState
        return False

    def _next_entry(self, link: Link) -> Entry | None:
        iterator = link.iterator
        if iterator.entries is not None:
            return next(iterator.entries, None)
        generator = iterator.generator
        if generator is None:
            item = next(iterator.items, NULL)
        else:
            generator.consumer = link
            try:
                item = next(iterator.items, NULL)
            finally:
                generator.consumer = None
        return None if item is NULL else (ALWAYS, item)

    def _chain(self, link: Link) -> list[Link] | None:
        """None if the items of some generator go to code that is not interpreted."""
        chain = [link]
        frame: Any = self
        while frame.is_generator:
            if frame.consumer is None:
                return None
            chain.append(frame.consumer)
            frame = frame.consumer.frame
        return chain

    def _begin_turn(self, link: Link, entry: Entry) -> None:
        site = self.function.code, link.loop.head, self.origin
        chain = None if site in self.caller.unjoinable else self._chain(link)
        if chain:
            self.caller.turns.append(Turn(self.path, self.caller.watch, site, chain, entry))
        elif link.iterator.is_unordered:
            refuse_set_order()

    def _leave_loops(self, has_ended: Callable[[Link], bool]) -> None:
        turns = self.caller.turns
        while turns and any(link.frame is self and has_ended(link) for link in turns[-1].chain):
            turns.pop().leave()

    def pop_top(self, stack: list[Any], _: None) -> None:
        value = stack.pop()
        if type(value) is LoopIterator:
            self._leave_loops(lambda link: link.iterator is value)

    def push_exc_info(self, stack: list[Any], _: None) -> None:
        self._leave_loops(lambda link: not any(value is link.iterator for value in stack))
        super().push_exc_info(stack, None)

    # Variables and attributes

    def load(self, stack: list[Any], name: str) -> None:
        value = self.variables.get(name, NULL)
        if type(value) is Unmerged:
            value = self.variables[name] = value.value(self.path)
        elif value is NULL:
            raise UnboundLocalError(name)
        stack.append(value)

    def load_cell(self, stack: list[Any], name: str) -> None:
        super().load_cell(stack, name)
        if type(stack[-1]) is Unmerged:
            stack[-1] = stack[-1].value(self.path)

    def attribute(self, stack: list[Any], name: str) -> None:
        stack[-1] = attribute_of(self.caller, self.path, stack[-1], name)

    # Operators

    def unary(self, stack: list[Any], function: Callable[[Any], Any]) -> None:
        stack[-1] = operations.unary(self.path, function, stack[-1])

    def to_bool(self, stack: list[Any], _: None) -> None:
        if type(stack[-1]) is Unknown:
            super().to_bool(stack, None)
        else:
            stack[-1] = boolean(self.path, truth_of(self.path, stack[-1]))

    def unary_not(self, stack: list[Any], _: None) -> None:
        stack[-1] = operations.negation(self.path, stack[-1])

    def arithmetic(self, stack: list[Any], operation: tuple[str, Callable[[Any, Any], Any]]) -> None:
        right, left = stack.pop(), stack[-1]
        symbol, function = operation
        is_list = type(left) is Items and left.is_mutable
        if type(right) is type(left) is int:
            stack[-1] = function(left, right)
        elif symbol == "+=" and is_list and not operations.has_own_operator(symbol, left, right):
            self.caller.extend(left, right)
        else:
            if symbol.endswith("="):
                self.caller.before_writing_to(left)
            stack[-1] = operations.arithmetic(self.path, symbol, function, left, right)

    def compare(self, stack: list[Any], function: Callable[[Any, Any], Any]) -> None:
        right, left = stack.pop(), stack[-1]
        are_numbers = type(left) is type(right) is int
        stack[-1] = function(left, right) if are_numbers else operations.compare(self.path, function, left, right)

    def is_op(self, stack: list[Any], negate: int) -> None:
        right = stack.pop()
        stack[-1] = operations.identical(self.path, stack[-1], right)
        if negate:
            self.unary_not(stack, None)

    def decline_inlining(self, stack: list[Any], _: None) -> None:
        stack[-2:] = [False]

    def contains_op(self, stack: list[Any], negate: int) -> None:
        container = stack.pop()
        stack[-1] = operations.contains(self.path, container, stack[-1])
        if negate:
            self.unary_not(stack, None)

    def binary_subscr(self, stack: list[Any], _: None) -> None:
        key = stack.pop()
        stack[-1] = operations.get_item(self.path, stack[-1], key)

    def store_subscr(self, stack: list[Any], _: None) -> None:
        value, container, key = self._take(stack, 3)
        self.caller.before_writing_to(container)
        operations.set_item(self.path, container, key, value)

    def delete_subscr(self, stack: list[Any], _: None) -> None:
        container, key = self._take(stack, 2)
        self.caller.before_writing_to(container)
        operations.delete_item(self.path, container, key)

    def format(self, stack: list[Any], convert: Callable[[Any], str] | None) -> None:
        path = self.path
        spec = path.real(stack.pop())
        value = current(stack[-1])

        def text_of(real: Any) -> str:
            return format(convert(real) if convert else real, spec)

        if is_text(value) and not spec and convert in (None, str):
            stack[-1] = value
        elif is_symbolic(value) and operations.is_inert(path, value):
            stack[-1] = mapped(path, text_of, value)
        elif path.is_open(value) and not spec and operations.is_immutable(path, value):
            stack[-1] = LazyText(lambda: text_of(path.real(value)))
        else:
            stack[-1] = text_of(path.real(value))

    def build_string(self, stack: list[Any], count: int) -> None:
        path, parts = self.path, self._take(stack, count)
        pieces = [text_entries(path, part) for part in parts] if any(map(is_text, parts)) else [None]
        if None not in pieces:
            stack.append(sequence_of(path, str, [entry for piece in pieces for entry in piece or ()]))
        elif any(map(path.is_open, parts)):
            stack.append(LazyText(lambda: "".join(map(path.real, parts))))
        else:
            stack.append("".join(parts))

    # Building and unpacking

    def build_list(self, stack: list[Any], count: int) -> None:
        stack.append(Items(self.path, list, certain(self._take(stack, count))))

    def list_append(self, stack: list[Any], depth: int) -> None:
        item = stack.pop()
        stack[-depth].entries.append((ALWAYS, item))

    def list_extend(self, stack: list[Any], depth: int) -> None:
        items = stack.pop()
        self.caller.extend(stack[-depth], items)

    def list_to_tuple(self, stack: list[Any], _: None) -> None:
        stack[-1] = sequence_of(self.path, tuple, stack[-1].entries, is_unordered=stack[-1].is_unordered)

    def build_set(self, stack: list[Any], count: int) -> None:
        if count:
            super().build_set(stack, count)
        else:
            stack.append(Members(self.path, set, {}))

    def set_add(self, stack: list[Any], depth: int) -> None:
        item = stack.pop()
        self.caller.call(attribute_of(self.caller, self.path, stack[-depth], "add"), [item], {})

    def set_update(self, stack: list[Any], depth: int) -> None:
        items, target = stack[-1], stack[-depth - 1]
        if not self.path.is_open(items) and type(target) is Members and not target.presence:
            stack[-depth - 1] = target = set()  # a display of constants, whose order only Python can tell
        if type(target) is set and not self.path.is_open(items):
            target.update(stack.pop())
            return
        if type(target) is set:
            stack[-depth - 1] = target = Members(self.path, set, dict.fromkeys(target, ALWAYS))
        self.caller.call(attribute_of(self.caller, self.path, target, "update"), [stack.pop()], {})

    def build_map(self, stack: list[Any], count: int) -> None:
        if count:
            super().build_map(stack, count)
        else:
            stack.append(Pairs(self.path))

    def map_add(self, stack: list[Any], depth: int) -> None:
        key, value = self._take(stack, 2)
        operations.set_item(self.path, stack[-depth], key, value)

    def dict_update(self, stack: list[Any], depth: int) -> None:
        stack[-1], stack[-depth - 1] = opened(stack[-1]), opened(stack[-depth - 1])
        super().dict_update(stack, depth)

    def dict_merge(self, stack: list[Any], depth: int) -> None:
        stack[-1], stack[-depth - 1] = opened(stack[-1]), opened(stack[-depth - 1])
        super().dict_merge(stack, depth)

    def call_to_raise(self, stack: list[Any], argument: Any) -> None:
        self.is_raising = True
        try:
            self.call(stack, argument)
        finally:
            self.is_raising = False

    def call_unpacking(self, stack: list[Any], _: None) -> None:
        stack[-1] = opened(stack[-1])
        super().call_unpacking(stack, None)

    def unpack_sequence(self, stack: list[Any], count: int) -> None:
        if is_symbolic(stack[-1]) and type(stack[-1]) is not Unknown:
            stack[-1] = self.path.real(stack[-1])
        super().unpack_sequence(stack, count)

    def unpack_ex(self, stack: list[Any], counts: int) -> None:
        contents = contents_of(self.path, stack.pop())
        rest = Items(self.path, list, list(contents.in_order()))
        after, before = divmod(counts, 256)  # the numbers of targets on each side of the starred one
        try:
            first = [rest.pop(0) for _ in range(before)]
            last = [rest.pop(-1) for _ in range(after)]
        except IndexError:
            raise ValueError("not enough values to unpack") from None
        stack += [*last, rest, *reversed(first)]
