"""Reads from a function's bytecode what it assigns, changes and calls, and which names each value depends on.

This is an abstract interpretation: a pass over the instructions, with a stack of descriptions in place of values. It
needs no source file. It is approximate, so it may be used to decide that work is repeated or refused, but never that a
move is legal.

A name is a dotted path:

    bag, self.table     a local variable, and an attribute
    @TOLL               a global
    bag.[]              any item of `bag`
    bag.[0], bag.key    the item with the constant key 0 or "key"
    bag.__len__         the length of `bag`
    []                  read by any value that was computed with a new container, such as `[a, b]`
    =12:4               the value of a chained assignment such as `a = b = 10`, by first line and offset
"""

import dis
from collections.abc import Iterable, Iterator
from functools import lru_cache
from types import CodeType
from typing import Any, NamedTuple

GLOBAL = "@"
CHAINED = "="
ITEM = ".[]"
LENGTH = ".__len__"
CLASS = ".__class__"
ATTRIBUTES = ".__dict__"  # stands for any attribute, where the attribute's name is computed
CHANGING_METHODS = {
    *("add", "append", "appendleft", "clear", "difference_update", "discard", "extend", "extendleft", "insert"),
    *("intersection_update", "move_to_end", "pop", "popitem", "popleft", "remove", "reverse", "rotate", "setdefault"),
    *("sort", "subtract", "symmetric_difference_update", "update", "__setitem__", "__delitem__", "__iadd__"),
}
CHANGING_FUNCTIONS = {  # functions of the standard library that change their first argument
    *("delitem", "heapify", "heappop", "heappush", "heappushpop", "heapreplace", "iadd", "iconcat", "imul"),
    *("insort", "insort_left", "insort_right", "ior", "setitem", "shuffle"),
}
_CONVERSIONS = ("@tuple", "@frozenset", "@int")  # their result counts as a copy of their argument
_IGNORED = ("PRECALL", "NOP", "NOT_TAKEN", "RESUME", "EXTENDED_ARG", "MAKE_CELL", "COPY_FREE_VARS", "DELETE_FAST")
_CONSUMING = ("POP_", "STORE_", "DELETE_", "RETURN_", "RAISE_", "RERAISE", "END_FOR", "JUMP")
_COLLECTING = ("LIST_APPEND", "LIST_EXTEND", "SET_ADD", "SET_UPDATE", "MAP_ADD", "DICT_UPDATE", "DICT_MERGE")
_GOTO = ("JUMP_FORWARD", "JUMP_BACKWARD", "JUMP_BACKWARD_NO_INTERRUPT")
_RETURN = ("RETURN_VALUE", "RETURN_CONST")
_CLOSURE_FLAG = 8  # the argument with which SET_FUNCTION_ATTRIBUTE sets a closure


class AbstractValue(NamedTuple):
    """The description of one value on the stack."""

    name: str = ""  # set only if the value is exactly what this name holds
    reads: frozenset[str] = frozenset()  # the names that it depends on, also through the tests that lead to it
    constant: Any = None


_NEW_CONTAINER = AbstractValue(reads=frozenset(["[]"]))


class Assignment(NamedTuple):
    target: str
    value: AbstractValue
    is_in_loop: bool


class Mutation(NamedTuple):
    """A change in place to the object that the name `target` holds."""

    target: str
    value: AbstractValue


class CallSite(NamedTuple):
    callee: AbstractValue
    positional: list[AbstractValue]
    keywords: dict[str, AbstractValue]
    result: AbstractValue
    unpacked: AbstractValue | None = None  # with * or **: all the arguments, any of which may reach any parameter


def root_of(name: str) -> str:
    return name.partition(".")[0]


def blocks_of(code: CodeType) -> Iterator[CodeType]:
    """Yield a code object, and the code of its lambdas, comprehensions and inner functions."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from blocks_of(constant)


def parameters_of(code: CodeType) -> tuple[str, ...]:
    return code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]


def _joined(values: Iterable[AbstractValue]) -> AbstractValue:
    """Describe a value that is computed from all of these."""
    return AbstractValue(reads=frozenset().union(*(value.reads for value in values)))


def _part(owner: AbstractValue, suffix: str) -> AbstractValue:
    """Describe an attribute or an item of a value."""
    if not owner.name:
        return AbstractValue(suffix, owner.reads)
    return AbstractValue(owner.name + suffix, owner.reads - {owner.name} | {owner.name + suffix})


def _is_field(key: AbstractValue) -> bool:
    """Whether a key is a constant that could be the name of an attribute, as in `settings["goal"]`."""
    return isinstance(key.constant, str) and key.constant.isidentifier()


def _item(owner: AbstractValue, key: AbstractValue) -> AbstractValue:
    suffix = ITEM
    if _is_field(key):
        suffix = f".{key.constant}"
    elif type(key.constant) is int:
        suffix = f".[{key.constant}]"
    item = _part(owner, suffix)
    return item._replace(reads=item.reads | key.reads)


def _either(first: AbstractValue, second: AbstractValue) -> AbstractValue:
    """Describe the value where two paths join. For `goal or DEFAULT`, it keeps the name of the local variable."""
    names = [value.name for value in (first, second) if value.name.isidentifier() or first.name == second.name]
    return _joined([first, second])._replace(name=names[0] if names else "")


@lru_cache(maxsize=1024)
def flow_of(code: CodeType) -> "Flow":
    return Flow(code)


class Flow:
    """The assignments, mutations, calls, returns and reads of one code object. Get it with `flow_of`."""

    def __init__(self, code: CodeType) -> None:
        self.assignments: list[Assignment] = []
        self.changes: list[Mutation] = []
        self.calls: list[CallSite] = []
        self.returns: list[AbstractValue] = []
        self.reads: set[str] = set()
        self._code = code
        self._steps = list(dis.get_instructions(code))
        self._stack: list[AbstractValue] = []
        self._keyword_names: tuple[str, ...] = ()
        # The tests that decide whether the current instruction runs, each with the offset where its branch ends.
        self._tests: list[tuple[int, AbstractValue]] = []
        # The offsets of the first and the last instruction of each loop.
        self._loops = [(step.argval, step.offset) for step in self._steps if "JUMP_BACKWARD" in step.opname]
        self._waiting: dict[int, list[AbstractValue]] = {}  # the stacks at the targets of jumps
        self._exits: dict[int, AbstractValue] = {}  # by their offsets, the tests that can end a loop
        self._run()
        if self._exits:  # a test that ends a loop also affects the loop's earlier instructions, so run again
            self.assignments, self.changes, self.calls, self.returns = [], [], [], []
            self._stack, self._tests, self._waiting = [], [], {}
            self._run()

    def changed_parameters(self) -> set[str]:
        """Return the parameters whose values the code changes in place, also under another name."""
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

    def _push(self, *values: AbstractValue) -> None:
        tests = _joined(test for _, test in self._tests).reads
        self._stack += [value._replace(reads=value.reads | tests) for value in values]

    def _pop(self, count: int, *, is_used: bool = True) -> list[AbstractValue]:
        """Pop values, and return them deepest first. The stack may run out, as it is not known in an except clause."""
        values = [self._stack.pop() if self._stack else AbstractValue() for _ in range(count)][::-1]
        if is_used:
            self.reads |= _joined(values).reads
        return values

    def _jump(self, step: dis.Instruction) -> None:
        taken, not_taken = (dis.stack_effect(step.opcode, step.arg, jump=jump) for jump in (True, False))
        self._waiting[step.argval] = self._stack[: len(self._stack) + min(taken, 0)] + [AbstractValue()] * taken
        if step.opname in _GOTO:
            return
        (test,) = self._pop(1)
        end = self._end_of_branch(step)
        self._tests.append((end, test))
        if step.opname != "FOR_ITER" and 0 < self._end_of_loop(step.offset) < end:
            self._exits[step.offset] = test
        if not_taken >= 0:
            self._stack.append(test)
        if not_taken > 0:  # the loop variable, which depends on the iterable through the test
            self._push(AbstractValue(ITEM))

    def _end_of_branch(self, branch: dis.Instruction) -> int:
        """Return the offset where a test stops mattering: after its `else`, and all that a jump or `return` skips."""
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
        """Return the last offset of the innermost loop around an instruction, or 0 if there is no such loop."""
        innermost = max((first for first, last in self._loops if first <= offset <= last), default=None)
        return max((last for first, last in self._loops if first == innermost), default=0)

    def _execute(self, step: dis.Instruction, following: str) -> None:
        operation = step.opname
        operand = step.argval
        count = step.arg or 0
        effect = dis.stack_effect(step.opcode, step.arg)
        if "_FAST" in operation or operation in ("LOAD_DEREF", "STORE_DEREF"):
            self._access_variables(step)
        elif operation == "LOAD_GLOBAL":
            self._push(
                *[AbstractValue()] * (effect - 1), AbstractValue(GLOBAL + operand, frozenset([GLOBAL + operand]))
            )
        elif operation in ("LOAD_CONST", "LOAD_SMALL_INT"):
            self._push(AbstractValue(reads=_outer_reads(operand), constant=operand))
        elif operation in ("LOAD_ATTR", "LOAD_METHOD"):
            self._push(_part(self._pop(1, is_used=False)[0], f".{operand}"), *[AbstractValue()] * effect)
        elif operation == "LOAD_SUPER_ATTR":
            self._push(_part(self._pop(3, is_used=False)[2], f".{operand}"), *[AbstractValue()] * (effect + 2))
        elif operation == "STORE_ATTR":
            value, owner = self._pop(2)
            self._assign(f"{owner.name}.{operand}", value, step)
        elif operation in ("STORE_SUBSCR", "STORE_SLICE", "DELETE_SUBSCR"):
            self._store_item(self._pop(-effect), step)
        elif operation == "KW_NAMES":
            self._keyword_names = self._code.co_consts[count]
        elif operation in ("CALL", "CALL_KW"):
            self._call(step, is_statement=following == "POP_TOP")
        elif operation == "CALL_FUNCTION_EX":
            self._call_unpacking(self._pop(1 - effect))
        elif operation == "STORE_GLOBAL":
            self._assign(GLOBAL + operand, self._pop(1)[0], step)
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

    def _collect(self, items: list[AbstractValue], depth: int) -> None:
        """Add items to the container of a comprehension, also on the stack that waits at the end of its loop."""
        place = len(self._stack) - depth
        for stack in self._stack, *self._waiting.values():
            if 0 <= place < len(stack):
                stack[place] = _joined([stack[place], *items, _NEW_CONTAINER])

    def _compute(self, step: dis.Instruction, effect: int) -> None:
        """Interpret any other instruction by its stack effect: the result depends on all the operands."""
        operation = step.opname
        if operation.startswith(_CONSUMING):
            values = self._pop(-effect)
            if operation == "RETURN_VALUE":
                self.returns += values
        elif operation == "UNPACK_SEQUENCE" and self._stack and self._stack[-1].name not in ("", ITEM):
            (whole,) = self._pop(1)
            self._push(*[_item(whole, AbstractValue(constant=index)) for index in reversed(range(effect + 1))])
        elif operation.startswith("UNPACK_"):
            (whole,) = self._pop(1)
            self._push(*[AbstractValue(whole.name and whole.name + ITEM, whole.reads)] * (effect + 1))
        elif effect > 0:
            self._push(*[AbstractValue()] * effect)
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
                self.changes.append(Mutation(operands[0].name, result))  # such as +=, which changes a list
            self._push(result)

    def _access_variables(self, step: dis.Instruction) -> None:
        """Load or store local variables. One instruction may access two, as STORE_FAST_LOAD_FAST does."""
        names = step.argval if isinstance(step.argval, tuple) else [step.argval]
        actions = [word for word in step.opname.split("_") if word in ("LOAD", "STORE")]
        for action, name in zip(actions, names, strict=True):
            if action == "STORE":
                self._assign(name, self._pop(1)[0], step)
            elif step.opname == "LOAD_FAST_AND_CLEAR":  # it only sets the variable aside during a comprehension
                self._push(AbstractValue())
            else:
                self._push(AbstractValue(name, frozenset([name])))

    def _assign(self, target: str, value: AbstractValue, step: dis.Instruction) -> None:
        self.assignments.append(Assignment(target, value, bool(self._end_of_loop(step.offset))))

    def _store_item(self, operands: list[AbstractValue], step: dis.Instruction) -> None:
        container = operands[0 if step.opname == "DELETE_SUBSCR" else 1]
        if step.opname == "STORE_SUBSCR" and container.name.endswith((ATTRIBUTES, "_inst_dict")):
            self._set_attribute(operands[2], operands[0], step)
        else:
            self.changes.append(Mutation(container.name, _joined(operands)))

    def _set_attribute(self, name: AbstractValue, value: AbstractValue, step: dis.Instruction) -> None:
        """Record a `setattr`, as frozen classes use it. The owner is assumed to be the function's first parameter."""
        if self._code.co_argcount:
            suffix = f".{name.constant}" if isinstance(name.constant, str) else ATTRIBUTES
            self._assign(self._code.co_varnames[0] + suffix, value, step)

    def _call_unpacking(self, operands: list[AbstractValue]) -> None:
        slots = operands[:2]
        callee = next((slot for slot in slots if slot.name), slots[0])
        result = _joined(operands)
        if callee.name.endswith(f"{ATTRIBUTES}.update"):
            self.changes.append(Mutation(callee.name.rpartition(".")[0], result))
        self.calls.append(CallSite(callee, [], {}, result, unpacked=_joined(operands[2:])))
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
            self._push(AbstractValue(self._code.co_varnames[0]))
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
            result = _item(AbstractValue(owner, result.reads - {callee.name}), arguments[0])
        elif names and len(names) == len(arguments) and callee.name.endswith(f"{ATTRIBUTES}.update"):
            for keyword, argument in zip(names, arguments, strict=True):
                self._set_attribute(AbstractValue(constant=keyword), argument, step)
        elif len(arguments) > 1 and method in ("getattr", "hasattr"):
            name = arguments[1].constant
            result = _joined([_part(arguments[0], f".{name}" if isinstance(name, str) else ATTRIBUTES), *arguments[1:]])
        elif len(arguments) > 1 and "setattr" in method:
            self._set_attribute(arguments[-2], arguments[-1], step)
            result = AbstractValue(reads=arguments[-1].reads)
        elif arguments and method in CHANGING_FUNCTIONS:
            self.changes.append(Mutation(arguments[0].name, result))
        elif receiver and (is_statement or method in CHANGING_METHODS):
            self.changes.append(Mutation(callee.name.rpartition(".")[0], result))
        count = len(arguments) - len(names)
        self.calls.append(CallSite(callee, arguments[:count], dict(zip(names, arguments[count:], strict=True)), result))
        self._push(result)


def _outer_reads(constant: Any) -> frozenset[str]:
    """If a constant is the code of an inner function, return the globals and closure variables that it reads."""
    if not isinstance(constant, CodeType):
        return frozenset()
    reads = flow_of(constant).reads
    return frozenset(name for name in reads if name.startswith(GLOBAL) or root_of(name) in constant.co_freevars)
