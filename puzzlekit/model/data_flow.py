"""Reads from a function's bytecode what it assigns, changes and calls, and which names each value depends on.

This is one pass over the instructions, with a stack of descriptions in place of values. It needs no source file. It is
approximate, so it may decide that work is repeated or refused, and never that a move is legal.

A name is a dotted path, such as `bag` or `self.table`. A global begins with `@`, an item of `bag` is `bag.[]`, and its
length is `bag.__len__`. An item with a constant key is `bag.[0]` or `bag.key`. A value that was computed with a new
container, such as `[a, b]`, reads the name `[]`. The value of `a = b = 10` has a name that begins with `=`.
"""

import dis
from collections.abc import Iterable, Iterator
from functools import lru_cache
from types import CodeType
from typing import Any, NamedTuple

GLOBAL, ITEM, LENGTH = "@", ".[]", ".__len__"
CLASS, CHAINED = ".__class__", "="
ATTRIBUTES = ".__dict__"  # stands for any attribute, where its name is computed
CHANGING_METHODS = {
    *("add", "append", "appendleft", "clear", "difference_update", "discard", "extend", "extendleft", "insert"),
    *("intersection_update", "move_to_end", "pop", "popitem", "popleft", "remove", "reverse", "rotate", "setdefault"),
    *("sort", "subtract", "symmetric_difference_update", "update", "__setitem__", "__delitem__", "__iadd__"),
}
CHANGING_FUNCTIONS = {  # of the standard library. Each changes its first argument.
    *("delitem", "heapify", "heappop", "heappush", "heappushpop", "heapreplace", "iadd", "iconcat", "imul"),
    *("insort", "insort_left", "insort_right", "ior", "setitem", "shuffle"),
}
_CONVERSIONS = ("@tuple", "@frozenset", "@int")
_IGNORED = ("PRECALL", "NOP", "NOT_TAKEN", "RESUME", "EXTENDED_ARG", "MAKE_CELL", "COPY_FREE_VARS", "DELETE_FAST")
_CONSUMING = ("POP_", "STORE_", "DELETE_", "RETURN_", "RAISE_", "RERAISE", "END_FOR", "JUMP")
_COLLECTING = ("LIST_APPEND", "LIST_EXTEND", "SET_ADD", "SET_UPDATE", "MAP_ADD", "DICT_UPDATE", "DICT_MERGE")
_GOTO = ("JUMP_FORWARD", "JUMP_BACKWARD", "JUMP_BACKWARD_NO_INTERRUPT")
_RETURN = ("RETURN_VALUE", "RETURN_CONST")
_CLOSURE_FLAG = 8


class Value(NamedTuple):
    name: str = ""  # if it is just what that name holds
    reads: frozenset[str] = frozenset()  # including the tests that decide whether it is computed
    constant: Any = None


_NEW_CONTAINER = Value(reads=frozenset(["[]"]))


class Assignment(NamedTuple):
    target: str
    value: Value
    is_in_loop: bool


class Change(NamedTuple):
    """Of the object that a name holds, in place."""

    target: str
    value: Value


class Call(NamedTuple):
    callee: Value
    positional: list[Value]
    keywords: dict[str, Value]
    result: Value
    unpacked: Value | None = None  # with * or **: all the arguments, any of which may reach any parameter


def root_of(name: str) -> str:
    return name.partition(".")[0]


def blocks_of(code: CodeType) -> Iterator[CodeType]:
    """The code, and that of its lambdas, comprehensions and inner functions."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from blocks_of(constant)


def parameters_of(code: CodeType) -> tuple[str, ...]:
    return code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]


def _joined(values: Iterable[Value]) -> Value:
    return Value(reads=frozenset().union(*(value.reads for value in values)))


def _part(owner: Value, suffix: str) -> Value:
    if not owner.name:
        return Value(suffix, owner.reads)
    return Value(owner.name + suffix, owner.reads - {owner.name} | {owner.name + suffix})


def _is_field(key: Value) -> bool:
    """As in `settings["goal"]`."""
    return isinstance(key.constant, str) and key.constant.isidentifier()


def _item(owner: Value, key: Value) -> Value:
    suffix = ITEM
    if _is_field(key):
        suffix = f".{key.constant}"
    elif type(key.constant) is int:
        suffix = f".[{key.constant}]"
    item = _part(owner, suffix)
    return item._replace(reads=item.reads | key.reads)


def _either(one: Value, other: Value) -> Value:
    """Where two paths join. Of `goal or DEFAULT`, the variable's name is kept."""
    names = [value.name for value in (one, other) if value.name.isidentifier() or one.name == other.name]
    return _joined([one, other])._replace(name=names[0] if names else "")


@lru_cache(maxsize=1024)
def flow_of(code: CodeType) -> "Flow":
    return Flow(code)


class Flow:
    """What one block of code does. Get it by `flow_of`."""

    def __init__(self, code: CodeType) -> None:
        self.assignments: list[Assignment] = []
        self.changes: list[Change] = []
        self.calls: list[Call] = []
        self.returns: list[Value] = []
        self.reads: set[str] = set()
        self._code = code
        self._steps = list(dis.get_instructions(code))
        self._stack: list[Value] = []
        self._keyword_names: tuple[str, ...] = ()
        self._tests: list[tuple[int, Value]] = []  # each with the offset where its influence ends
        self._loops = [(step.argval, step.offset) for step in self._steps if "JUMP_BACKWARD" in step.opname]
        self._waiting: dict[int, list[Value]] = {}  # the stacks at the targets of jumps
        self._exits: dict[int, Value] = {}  # by their offsets, the tests that can end a loop
        self._run()
        if self._exits:  # they also decide how often the code before them runs
            self.assignments, self.changes, self.calls, self.returns = [], [], [], []
            self._stack, self._tests, self._waiting = [], [], {}
            self._run()

    def changed_parameters(self) -> set[str]:
        changed = {root_of(change.target) for change in self.changes}
        for assignment in reversed(self.assignments):
            if assignment.target in changed:
                changed.add(root_of(assignment.value.name))
        return changed.intersection(parameters_of(self._code))

    def _run(self) -> None:
        falls_through = True
        for step, following in zip(self._steps, [*self._steps[1:], self._steps[-1]], strict=True):
            self._tests = [test for test in self._tests if test[0] > step.offset]
            for offset, test in self._exits.items():
                if (step.offset, self._end_of_loop(offset)) in self._loops:
                    self._tests.append((self._end_of_loop(offset), test))
            arriving = self._waiting.pop(step.offset, None)
            if not falls_through:
                self._stack = arriving or []
            elif arriving and len(arriving) == len(self._stack):
                self._stack = list(map(_either, arriving, self._stack))
            if step.opcode in dis.hasjrel:
                self._jump(step)
            elif step.opname not in _IGNORED:
                self._execute(step, following.opname)
            falls_through = step.opname not in (*_GOTO, *_RETURN, "RAISE_VARARGS", "RERAISE")

    def _push(self, *values: Value) -> None:
        tests = _joined(test for _, test in self._tests).reads
        self._stack += [value._replace(reads=value.reads | tests) for value in values]

    def _pop(self, count: int, *, is_used: bool = True) -> list[Value]:
        """An exception handler begins with a stack that is not known."""
        values = [self._stack.pop() if self._stack else Value() for _ in range(count)][::-1]
        if is_used:
            self.reads |= _joined(values).reads
        return values

    def _jump(self, step: dis.Instruction) -> None:
        taken, not_taken = (dis.stack_effect(step.opcode, step.arg, jump=jump) for jump in (True, False))
        self._waiting[step.argval] = self._stack[: len(self._stack) + min(taken, 0)] + [Value()] * taken
        if step.opname in _GOTO:
            return
        (test,) = self._pop(1)
        end = self._end_of_branch(step)
        self._tests.append((end, test))
        if step.opname != "FOR_ITER" and 0 < self._end_of_loop(step.offset) < end:
            self._exits[step.offset] = test
        if not_taken >= 0:
            self._stack.append(test)
        if not_taken > 0:  # a loop's variable. The test covers all that is done with it.
            self._push(Value(ITEM))

    def _end_of_branch(self, branch: dis.Instruction) -> int:
        """With its `else`, and with all that a `return` or `continue` in it skips."""
        end: int = branch.argval
        if end <= branch.offset:
            end = self._end_of_loop(branch.offset)
        for step in self._steps:
            if branch.offset < step.offset < end:
                if step.opname in _RETURN:
                    return len(self._code.co_code)
                if step.opname in _GOTO:
                    end = max(end, step.argval, self._end_of_loop(step.offset) if step.argval < branch.offset else 0)
        return end

    def _end_of_loop(self, offset: int) -> int:
        """Of the innermost loop around an instruction; 0 if there is none."""
        first = max((first for first, last in self._loops if first <= offset <= last), default=None)
        return max((last for other, last in self._loops if other == first), default=0)

    def _execute(self, step: dis.Instruction, following: str) -> None:
        operation, given, count = step.opname, step.argval, step.arg or 0
        effect = dis.stack_effect(step.opcode, step.arg)
        if "_FAST" in operation or operation in ("LOAD_DEREF", "STORE_DEREF"):
            self._access_variables(step)
        elif operation == "LOAD_GLOBAL":
            self._push(*[Value()] * (effect - 1), Value(GLOBAL + given, frozenset([GLOBAL + given])))
        elif operation in ("LOAD_CONST", "LOAD_SMALL_INT"):
            self._push(Value(reads=_outer_reads(given), constant=given))
        elif operation in ("LOAD_ATTR", "LOAD_METHOD"):
            self._push(_part(self._pop(1, is_used=False)[0], f".{given}"), *[Value()] * effect)
        elif operation == "LOAD_SUPER_ATTR":
            self._push(_part(self._pop(3, is_used=False)[2], f".{given}"), *[Value()] * (effect + 2))
        elif operation == "STORE_ATTR":
            value, owner = self._pop(2)
            self._assign(f"{owner.name}.{given}", value, step)
        elif operation in ("STORE_SUBSCR", "STORE_SLICE", "DELETE_SUBSCR"):
            self._store_item(self._pop(-effect), step)
        elif operation == "KW_NAMES":
            self._keyword_names = self._code.co_consts[count]
        elif operation in ("CALL", "CALL_KW"):
            self._call(step, is_statement=following == "POP_TOP")
        elif operation == "CALL_FUNCTION_EX":
            self._call_unpacking(self._pop(1 - effect))
        elif operation == "STORE_GLOBAL":
            self._assign(GLOBAL + given, self._pop(1)[0], step)
        elif operation == "COPY":
            self._copy(step, is_chained=count == 1 and following.startswith(("LOAD_FAST", "LOAD_DEREF", "STORE_")))
        elif operation == "SWAP":
            values = self._pop(count, is_used=False)
            values[0], values[-1] = values[-1], values[0]
            self._stack += values
        elif operation in _COLLECTING:
            self._collect(self._pop(-effect), count)
        else:
            self._compute(step, effect)

    def _copy(self, step: dis.Instruction, *, is_chained: bool) -> None:
        values = self._pop(step.argval, is_used=False)
        if is_chained and not values[0].name:
            name = f"{CHAINED}{self._code.co_firstlineno}:{step.offset}"
            self._assign(name, values[0], step)
            values = [values[0]._replace(name=name, reads=values[0].reads | {name})]
        self._stack += [*values, values[0]]

    def _collect(self, items: list[Value], depth: int) -> None:
        """Into the container of a comprehension, which is also on the stack that waits at the end of the loop."""
        place = len(self._stack) - depth
        for stack in self._stack, *self._waiting.values():
            if 0 <= place < len(stack):
                stack[place] = _joined([stack[place], *items, _NEW_CONTAINER])

    def _compute(self, step: dis.Instruction, effect: int) -> None:
        operation = step.opname
        if operation.startswith(_CONSUMING):
            values = self._pop(-effect)
            if operation == "RETURN_VALUE":
                self.returns += values
        elif operation == "UNPACK_SEQUENCE" and self._stack and self._stack[-1].name not in ("", ITEM):
            (whole,) = self._pop(1)
            self._push(*[_item(whole, Value(constant=index)) for index in reversed(range(effect + 1))])
        elif operation.startswith("UNPACK_"):
            (whole,) = self._pop(1)
            self._push(*[Value(whole.name and whole.name + ITEM, whole.reads)] * (effect + 1))
        elif effect > 0:
            self._push(*[Value()] * effect)
        else:
            operands = self._pop(1 - effect)
            if operation == "SET_FUNCTION_ATTRIBUTE" and step.arg == _CLOSURE_FLAG:
                operands = operands[1:]  # the function's own reads say what it does with these variables
            if operation.startswith(("BUILD_", "MAKE_FUNCTION")):
                operands.append(_NEW_CONTAINER)
            result = _joined(operands)
            if operands[0].name and (operation == "BINARY_SUBSCR" or step.argrepr == "[]"):
                result = _item(*operands)
            if operation == "BINARY_OP" and step.argrepr.endswith("=") and type(operands[1].constant) is not int:
                self.changes.append(Change(operands[0].name, result))  # such as +=, which changes a list
            self._push(result)

    def _access_variables(self, step: dis.Instruction) -> None:
        """One instruction may access two, as STORE_FAST_LOAD_FAST does."""
        names = step.argval if isinstance(step.argval, tuple) else [step.argval]
        actions = [word for word in step.opname.split("_") if word in ("LOAD", "STORE")]
        for action, name in zip(actions, names, strict=True):
            if action == "STORE":
                self._assign(name, self._pop(1)[0], step)
            elif step.opname == "LOAD_FAST_AND_CLEAR":  # it only sets the variable aside during a comprehension
                self._push(Value())
            else:
                self._push(Value(name, frozenset([name])))

    def _assign(self, target: str, value: Value, step: dis.Instruction) -> None:
        self.assignments.append(Assignment(target, value, bool(self._end_of_loop(step.offset))))

    def _store_item(self, operands: list[Value], step: dis.Instruction) -> None:
        container = operands[0 if step.opname == "DELETE_SUBSCR" else 1]
        if step.opname == "STORE_SUBSCR" and container.name.endswith((ATTRIBUTES, "_inst_dict")):
            self._set_attribute(operands[2], operands[0], step)
        else:
            self.changes.append(Change(container.name, _joined(operands)))

    def _set_attribute(self, name: Value, value: Value, step: dis.Instruction) -> None:
        """By its name as a text, as frozen classes do. The owner is taken to be the first parameter."""
        if self._code.co_argcount:
            suffix = f".{name.constant}" if isinstance(name.constant, str) else ATTRIBUTES
            self._assign(self._code.co_varnames[0] + suffix, value, step)

    def _call_unpacking(self, operands: list[Value]) -> None:
        slots = operands[:2]
        callee = next((slot for slot in slots if slot.name), slots[0])
        result = _joined(operands)
        if callee.name.endswith(f"{ATTRIBUTES}.update"):
            self.changes.append(Change(callee.name.rpartition(".")[0], result))
        self.calls.append(Call(callee, [], {}, result, unpacked=_joined(operands[2:])))
        self._push(result)

    def _call(self, step: dis.Instruction, *, is_statement: bool) -> None:
        names = self._pop(1)[0].constant if step.opname == "CALL_KW" else self._keyword_names
        self._keyword_names = ()
        arguments = self._pop(step.argval, is_used=False)
        slots = self._pop(2)
        callee = next((slot for slot in slots if slot.name), slots[0])
        receiver, _, method = callee.name.removeprefix(GLOBAL).rpartition(".")
        result = _joined([*slots, *arguments])
        if callee.name == "@super" and self._code.co_argcount:
            self._push(Value(self._code.co_varnames[0]))
            return
        if len(arguments) == 1 and callee.name == "@len":
            result = _part(arguments[0], LENGTH)._replace(name="")
        elif len(arguments) == 1 and callee.name in _CONVERSIONS:
            result = arguments[0]
        elif len(arguments) == 1 and callee.name == "@vars":
            result = _part(arguments[0], ATTRIBUTES)
        elif len(arguments) == 1 and callee.name == "@type":
            result = _part(arguments[0], CLASS)
        elif receiver and method == "get" and arguments and _is_field(arguments[0]):
            owner = callee.name.rpartition(".")[0]
            result = _item(Value(owner, result.reads - {callee.name}), arguments[0])
        elif names and len(names) == len(arguments) and callee.name.endswith(f"{ATTRIBUTES}.update"):
            for keyword, argument in zip(names, arguments, strict=True):
                self._set_attribute(Value(constant=keyword), argument, step)
        elif len(arguments) > 1 and method in ("getattr", "hasattr"):
            name = arguments[1].constant
            result = _joined([_part(arguments[0], f".{name}" if isinstance(name, str) else ATTRIBUTES), *arguments[1:]])
        elif len(arguments) > 1 and "setattr" in method:
            self._set_attribute(arguments[-2], arguments[-1], step)
            result = Value(reads=arguments[-1].reads)
        elif arguments and method in CHANGING_FUNCTIONS:
            self.changes.append(Change(arguments[0].name, result))
        elif receiver and (is_statement or method in CHANGING_METHODS):
            self.changes.append(Change(callee.name.rpartition(".")[0], result))
        count = len(arguments) - len(names)
        self.calls.append(Call(callee, arguments[:count], dict(zip(names, arguments[count:], strict=True)), result))
        self._push(result)


def _outer_reads(constant: Any) -> frozenset[str]:
    """Of the code of an inner function: the globals that it reads, and the variables of the functions around it."""
    if not isinstance(constant, CodeType):
        return frozenset()
    reads = flow_of(constant).reads
    return frozenset(name for name in reads if name.startswith(GLOBAL) or root_of(name) in constant.co_freevars)
