"""Compiles the steps of `bytecode`. Each step has a method of the same name."""

import builtins
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, TypeAlias

import attrs

from puzzlekit.frontends import bytecode
from puzzlekit.jit.frontend import calls, outer_data
from puzzlekit.jit.lowering import attributes, constants, errors, instances, operators, python_calls, sequences, ssa
from puzzlekit.jit.lowering.builder import Builder, CannotCompile, CodePath
from puzzlekit.jit.lowering.iteration import LoopBody, compile_for_loop
from puzzlekit.jit.lowering.lookups import apply, depends_on_order
from puzzlekit.jit.lowering.shapes import SET_ORDER, fixed_length, parts
from puzzlekit.jit.prelude import dicts, functions
from puzzlekit.jit.prelude.models import MODELS
from puzzlekit.jit.runtime.mutation_guard import Unmodelled
from puzzlekit.jit.values.abstract import (
    NONE,
    NULL,
    UNSET,
    Atom,
    Bool,
    BoundMethod,
    CellRef,
    Closure,
    Const,
    Ignored,
    Lazy,
    MaybeUnset,
    Slice,
    StaticList,
    Tup,
    Unusable,
    Value,
    Vec,
    ignored_among,
    is_small,
    kind_of,
    tuple_of,
)

Jumps: TypeAlias = list[tuple[int, CodePath]]  # paths, each with the step at which it goes on
Values: TypeAlias = list[Value]

RETURN = 1 << 30  # the target of a return, which lies past every real step
_UNKNOWN = {
    "DELETE_ATTR": "deletes an attribute",
    "DELETE_GLOBAL": "deletes a global",
    **dict.fromkeys(("BEFORE_WITH", "LOAD_SPECIAL"), "uses `with`"),
}


def _take(stack: Values, count: int) -> Values:
    taken = stack[len(stack) - count :]
    del stack[len(stack) - count :]
    return taken


def _set_of(*members: Any) -> set[Any]:
    return set(members)


def _joined(*texts: str) -> str:
    return "".join(texts)


def _unpacked(items: Any, count: int) -> tuple[Any, ...]:
    if isinstance(items, Iterator):
        raise Unmodelled("unpacks an iterator that outlives the call")
    unpacked = tuple(islice(items, count + 1))
    if len(unpacked) != count:
        raise ValueError("wrong number of values to unpack")
    return unpacked


class Instructions:
    """Each method takes the operand stack and the step's argument.

    It returns None to go on with the next step on the current path, or else the `Jumps` that follow.
    """

    position: int
    begins_at: int  # in a generator, the step at which Python creates the generator object
    leave: Callable[[Sequence[Value], int], tuple[int, CodePath]]

    def __init__(self, b: Builder, function: Closure, consume: LoopBody | None) -> None:
        code = function.code
        self.b = b
        self.function = function
        self._consume = consume
        self.id = next(b.serial)
        self.names = {*code.co_varnames, *code.co_cellvars, *code.co_freevars}
        self._keywords: tuple[str, ...] = ()

    def _onward(self, stack: Values, results: list[tuple[CodePath, Value]]) -> Jumps | None:
        """Push a call's result. A call that returns on several paths, or on none, ends the basic block."""
        if len(results) == 1:
            self.b.path = results[0][0]
            stack.append(results[0][1])
            return None
        return self._leave_on_each(stack, results, self.position + 1)

    def _leave_on_each(self, stack: Values, results: Iterable[tuple[CodePath, Value]], target: int) -> Jumps:
        """Go on at the target along each path, with that path's value pushed on the stack."""
        jumps = []
        for path, value in results:
            self.b.path = path
            jumps.append(self.leave([*stack, value], target))
        return jumps

    def _method(self, owner: Value, name: str, *args: Value) -> Value:
        return self.b.call(BoundMethod(owner, name), *args)

    def unknown(self, stack: Values, name: str) -> None:
        raise CannotCompile(_UNKNOWN.get(name, f"uses the bytecode instruction {name}, which does not compile"))

    # Exceptions

    def raise_varargs(self, stack: Values, count: int) -> Jumps:
        if count != 1:
            raise CannotCompile("raises an exception")
        return self.reraise(stack, 0)

    def reraise(self, stack: Values, _: int) -> Jumps:
        errors.throw(self.b, stack.pop())
        return []

    def push_exc_info(self, stack: Values, _: None) -> None:
        stack.insert(-1, NONE)  # in place of the exception that was being handled before

    def check_exc_match(self, stack: Values, _: None) -> None:
        wanted = stack.pop()
        stack.append(errors.matches(self.b, stack[-1], wanted))

    # The stack and variables

    def constant(self, stack: Values, value: Any) -> None:
        stack.append(Const(value))

    def push_null(self, stack: Values, _: None) -> None:
        stack.append(NULL)

    def pop_top(self, stack: Values, _: None) -> None:
        stack.pop()

    def copy(self, stack: Values, depth: int) -> None:
        stack.append(stack[-depth])

    def swap(self, stack: Values, depth: int) -> None:
        stack[-1], stack[-depth] = stack[-depth], stack[-1]

    def _read(self, key: Any) -> Value:
        value = self.b.path.slots.get(key, UNSET)
        if value is UNSET:
            raise CannotCompile("raises UnboundLocalError")
        if isinstance(value, Tup) and value.kind is MaybeUnset:
            is_set, value = value.items
            self.b.require(is_set.register if isinstance(is_set, Bool) else "true", "raises UnboundLocalError")
        return value

    def load(self, stack: Values, name: str) -> None:
        stack.append(self._read((self.id, name)))

    def load_and_clear(self, stack: Values, name: str) -> None:
        stack.append(self.b.path.slots.pop((self.id, name), UNSET))

    def store(self, stack: Values, name: str) -> None:
        self.b.path.slots[self.id, name] = errors.as_variable(stack.pop())
        if self.b.path.slots[self.id, name] is UNSET:
            del self.b.path.slots[self.id, name]

    def delete(self, stack: Values, name: str) -> None:
        self._read((self.id, name))
        del self.b.path.slots[self.id, name]

    def make_cell(self, stack: Values, name: str) -> None:
        self.b.path.slots[self.id, name] = self.b.new_cell(self.b.path.slots.get((self.id, name), UNSET))

    def _is_unread(self, name: str) -> bool:
        return self.b.context.side_effects.is_unread(name, self.b.site)

    def load_cell(self, stack: Values, name: str) -> None:
        cell = self._read((self.id, name))
        if isinstance(cell, CellRef):
            stack.append(self._read(cell.key))
        elif self._is_unread(name):
            stack.append(Ignored())
        else:  # a real cell, of a function that existed before the call
            stack.append(apply(self.b, getattr, cell, Const("cell_contents"), only_reads=True))

    def store_cell(self, stack: Values, name: str) -> None:
        cell = self._read((self.id, name))
        if isinstance(cell, CellRef):
            self.b.path.slots[cell.key] = errors.as_variable(stack.pop())
        else:
            self.store_global(stack, name)

    def store_global(self, stack: Values, name: str) -> None:
        if not self._is_unread(name):
            raise CannotCompile(f"changes the outer variable `{name}`, which the puzzle's code also reads")
        stack.pop()

    def load_global(self, stack: Values, name: str) -> None:
        scope = self.function.scope if name in self.function.scope else vars(builtins)
        if name not in scope:
            raise CannotCompile("raises NameError")
        self.b.context.global_names[id(scope[name])] = name
        stack.append(Ignored() if self._is_unread(name) else Const(scope[name]))

    def import_module(self, stack: Values, name: str) -> None:
        level, members = _take(stack, 2)
        stack.append(apply(self.b, __import__, Const(name), Const(self.function.scope), NONE, members, level))

    def import_member(self, stack: Values, name: str) -> None:
        stack.append(attributes.attribute(self.b, stack[-1], name))

    def attribute(self, stack: Values, name: str) -> None:
        stack[-1] = attributes.attribute(self.b, stack[-1], name)

    def store_attribute(self, stack: Values, name: str) -> None:
        value, owner = _take(stack, 2)
        attributes.assign(self.b, owner, name, value)

    # Operators

    def unary(self, stack: Values, function: Callable[[Any], Any]) -> None:
        if function in (str, repr, ascii):
            stack[-1] = self._text(function, stack[-1])
        else:
            stack[-1] = operators.unary(self.b, function, stack[-1])

    def to_bool(self, stack: Values, _: None) -> None:
        stack[-1] = operators.truth(self.b, stack[-1])

    def unary_not(self, stack: Values, _: None) -> None:
        stack[-1] = operators.negation(self.b, stack[-1])

    def arithmetic(self, stack: Values, operation: tuple[str, Callable[[Any, Any], Any]]) -> None:
        stack.append(operators.binary(self.b, operation[1], *_take(stack, 2)))

    def compare(self, stack: Values, function: Callable[[Any, Any], Any]) -> None:
        stack.append(operators.compare(self.b, function.__name__, *_take(stack, 2)))

    def is_op(self, stack: Values, negate: int) -> None:
        result = operators.identical(self.b, *_take(stack, 2))
        stack.append(operators.negation(self.b, result) if negate else result)

    def contains_op(self, stack: Values, negate: int) -> None:
        item, container = _take(stack, 2)
        result = outer_data.contains(self.b, container, item) or operators.contains(self.b, container, item)
        stack.append(operators.negation(self.b, result) if negate else result)

    def binary_subscr(self, stack: Values, _: None) -> Jumps | None:
        b = self.b
        container, key = _take(stack, 2)
        if outer_data.is_unread(b, container):
            stack.append(Ignored())
        elif call := outer_data.item_call(b, container, key):
            return self._onward(stack, calls.outcomes(b, *call, {}))
        else:
            stack.append(constants.item_of(b, container, key) or operators.get_item(b, container, key))
        return None

    def store_subscr(self, stack: Values, _: None) -> None:
        value, container, key = _take(stack, 3)
        if isinstance(container, Ignored) or outer_data.is_unread(self.b, container):
            return
        if needed := ignored_among([value, key]):
            raise needed.as_error()
        if outer_data.is_memo(self.b, container):
            container = outer_data.stored_in(self.b, container)
        operators.require_mutable(self.b, container)
        if isinstance(container, Tup):
            self._method(container, "__setitem__", key, value)
        elif ends := operators.slice_ends(key):
            self._method(container, "__set_slice__", *ends, value)
        else:
            sequences.set_item(self.b, container, key, value)

    def delete_subscr(self, stack: Values, _: None) -> None:
        container, key = _take(stack, 2)
        operators.require_mutable(self.b, container)
        if not isinstance(container, Tup) and (ends := operators.slice_ends(key)):
            self._method(container, "__set_slice__", *ends, Const(()))
        else:
            self._method(container, "__delitem__", key)

    def _text(self, function: Callable[..., str], value: Value, *spec: Value) -> Value:
        """Format a value. The text is usually a move's name, which machine code never needs, so it is left lazy."""
        is_plain = all(isinstance(part, Const) and part.value == "" for part in spec)
        if is_plain and function in (str, format) and isinstance(value, Vec) and value.kind is str:
            return value
        if ignored := instances.ignored_in(self.b, value):
            return ignored
        try:
            value = python_calls.immutable_copy(self.b, value)
            if depends_on_order(value):
                return Unusable(SET_ORDER)
            return apply(self.b, function, value, *spec, is_total=is_plain)
        except CannotCompile as refusal:
            if not is_plain:
                raise
            return Unusable(str(refusal))

    def format(self, stack: Values, convert: Callable[[Any], str] | None) -> None:
        value, spec = _take(stack, 2)
        stack.append(self._text(format, self._text(convert, value) if convert else value, spec))

    # Building and unpacking

    def build_tuple(self, stack: Values, count: int) -> None:
        stack.append(tuple_of(_take(stack, count)))

    def build_list(self, stack: Values, count: int) -> None:
        stack.append(sequences.from_items(self.b, _take(stack, count), list))

    def build_set(self, stack: Values, count: int) -> None:
        members = _take(stack, count)
        if members and operators.prefers_lookup(self.b, *members):
            stack.append(apply(self.b, _set_of, *members))
        else:
            stack.append(self.b.call(MODELS[set], Tup(tuple(members))))

    def _new_dict(self, keys: Sequence[Value], values: Sequence[Value]) -> Value:
        if (
            keys
            and all(isinstance(part, Const) for part in (*keys, *values))
            and self.b.site not in self.b.feedback.native
        ):
            return apply(self.b, dict, tuple_of(map(tuple_of, zip(keys, values, strict=True))))
        return self.b.call(dicts.new_dict, Tup(tuple(map(tuple_of, zip(keys, values, strict=True)))))

    def build_map(self, stack: Values, count: int) -> None:
        items = _take(stack, 2 * count)
        stack.append(self._new_dict(items[::2], items[1::2]))

    def build_const_key_map(self, stack: Values, count: int) -> None:
        keys = sequences.static_items(self.b, stack.pop()) or ()
        stack.append(self._new_dict(keys, _take(stack, count)))

    def build_slice(self, stack: Values, count: int) -> None:
        stack.append(Tup((*_take(stack, count), NONE)[:3], Slice))

    def build_string(self, stack: Values, count: int) -> None:
        texts = _take(stack, count)
        if unusable := [text for text in texts if isinstance(text, Unusable)]:
            stack.append(unusable[0])
        elif all(map(is_small, texts)) and self.b.site not in self.b.feedback.native:
            stack.append(apply(self.b, _joined, *texts, is_total=True))
        else:
            stack.append(sequences.concatenate(self.b, texts, str))

    def list_to_tuple(self, stack: Values, _: None) -> None:
        stack[-1] = sequences.frozen(self.b, stack[-1])

    def list_append(self, stack: Values, depth: int) -> None:
        item = stack.pop()
        sequences.extend(self.b, stack[-depth], Tup((item,)))

    def list_extend(self, stack: Values, depth: int) -> None:
        items = stack.pop()
        self._method(stack[-depth], "extend", items)

    def set_add(self, stack: Values, depth: int) -> None:
        item = stack.pop()
        self._method(stack[-depth], "add", item)

    def set_update(self, stack: Values, depth: int) -> None:
        items = stack.pop()
        self._method(stack[-depth], "update", items)

    dict_update = dict_merge = set_update

    def map_add(self, stack: Values, depth: int) -> None:
        key, value = _take(stack, 2)
        target = stack[-depth]
        operators.require_mutable(self.b, target)
        assert isinstance(target, Tup)
        keys = self.b.resolved(target.items[0])
        constants = [part.value for part in (key, *getattr(keys, "items", [None])) if isinstance(part, Const)]
        if isinstance(keys, StaticList) and len(constants) > len(keys.items) and constants[0] not in constants[1:]:
            # All keys are constants and this one is new, so the prelude's search for it need not be inlined.
            for listed, item in zip(target.items, (key, value), strict=False):
                sequences.extend(self.b, listed, Tup((item,)))
        else:
            self._method(target, "__setitem__", key, value)

    def _items(self, whole: Value, count: int) -> Sequence[Value]:
        """Return the items of an iterable that must have exactly `count` of them."""
        b = self.b
        if isinstance(whole, Const | Atom | Lazy) and (
            kind_of(whole) in (tuple, list, str) or not depends_on_order(whole)
        ):
            if not (kind_of(whole) is tuple and fixed_length(whole) == count):
                whole = apply(b, _unpacked, whole, Const(count))
        elif (
            not isinstance(b.resolved(whole), StaticList)
            and sequences.base_kind(b, whole)
            and not isinstance(whole, Tup)
        ):
            whole = sequences.view(b, whole)
        elif not sequences.base_kind(b, whole):
            whole = b.call(tuple, whole)
        content = b.resolved(whole)
        return parts(b, content, content.kind if isinstance(content, Tup | StaticList | Vec) else tuple, count)

    def unpack_sequence(self, stack: Values, count: int) -> None:
        stack += reversed(self._items(stack.pop(), count))

    def unpack_ex(self, stack: Values, counts: int) -> None:
        before, after = counts & 0xFF, counts >> 8
        stack.append(self.b.call(functions.unpack, stack.pop(), Const(before), Const(after)))
        self.unpack_sequence(stack, before + after + 1)

    # Control

    def jump(self, stack: Values, target: int) -> Jumps:
        return [self.leave(stack, target)]

    loop = jump

    def _branch(self, test: Value, yes: tuple[Values, int], no: tuple[Values, int]) -> Jumps:
        condition = operators.condition(self.b, test)
        if not isinstance(condition, Bool):
            return [self.leave(*(yes if isinstance(condition, Const) and condition.value else no))]
        jumps = []
        for path, (stack, target) in zip(ssa.fork(self.b, condition.register), (yes, no), strict=True):
            self.b.path = path
            jumps.append(self.leave(stack, target))
        return jumps

    def jump_if_true(self, stack: Values, target: int) -> Jumps:
        return self._branch(stack.pop(), (stack, target), (stack, self.position + 1))

    def jump_if_false(self, stack: Values, target: int) -> Jumps:
        return self._branch(stack.pop(), (stack, self.position + 1), (stack, target))

    def jump_or_pop_if_true(self, stack: Values, target: int) -> Jumps:
        return self._branch(stack[-1], (stack, target), (stack[:-1], self.position + 1))

    def jump_or_pop_if_false(self, stack: Values, target: int) -> Jumps:
        return self._branch(stack[-1], (stack[:-1], self.position + 1), (stack, target))

    def get_iter(self, stack: Values, _: None) -> None:
        """Leave the iterable on the stack. The loop is compiled from the iterable itself, not from an iterator."""

    def return_value(self, stack: Values, _: None) -> Jumps:
        return [self.leave(stack[-1:], RETURN)]

    def yield_value(self, stack: Values, _: None) -> Jumps | None:
        if self.position == self.begins_at:
            return None
        assert self._consume
        item = stack.pop()
        target = self.position + 1
        return self._leave_on_each(stack, [(path, NONE) for path in self._consume(item)], target)

    def delegate(self, stack: Values, target: int) -> Jumps:
        source = _take(stack, 3 if stack[-2] is NULL else 2)[0]
        assert self._consume
        result = Unusable("uses the value of `yield from`")
        finished = compile_for_loop(self.b, source, self._consume)
        return self._leave_on_each(stack, [(path, result) for path in finished], target)

    # Pattern matching

    def get_len(self, stack: Values, _: None) -> None:
        stack.append(self.b.call(len, stack[-1]))

    def match_sequence(self, stack: Values, _: None) -> None:
        stack.append(self.b.call(functions.is_sequence_pattern, stack[-1]))

    def match_class(self, stack: Values, count: int) -> Jumps | None:
        subject, kind, keywords = _take(stack, 3)
        positional = getattr(getattr(kind, "value", None), "__match_args__", ())
        if count > len(positional) or not isinstance(keywords, Const):
            raise CannotCompile("matches a class without __match_args__")
        names = Const((*positional[:count], *keywords.value))
        return self._onward(stack, calls.outcomes(self.b, Const(functions.match_class), [subject, kind, names], {}))

    # Calls

    def make_function(self, stack: Values, flags: int) -> None:
        stack[-1] = Closure(stack[-1].value, self.function.scope)  # type: ignore[attr-defined]
        for flag in bytecode.FUNCTION_FLAGS:
            if flags & flag:
                self.set_function_attribute(stack, flag)

    def set_function_attribute(self, stack: Values, flag: int) -> None:
        value, function = stack.pop(-2), stack[-1]
        assert isinstance(function, Closure)
        if flag == bytecode.HAS_KEYWORD_DEFAULTS:
            stack[-1] = attrs.evolve(function, keyword_defaults=self._keyword_arguments(value))
        elif flag == bytecode.HAS_DEFAULTS:
            stack[-1] = attrs.evolve(function, defaults=tuple(sequences.static_items(self.b, value) or ()))
        elif flag == bytecode.HAS_CLOSURE:
            stack[-1] = attrs.evolve(function, cells=tuple(sequences.static_items(self.b, value) or ()))

    def _keyword_arguments(self, mapping: Value) -> dict[str, Value]:
        if isinstance(mapping, Const):
            return {name: Const(value, mapping.origins) for name, value in mapping.value.items()}
        keys, values = (sequences.static_items(self.b, part) for part in getattr(mapping, "items", [NULL] * 2)[:2])
        if keys is None or values is None or not all(isinstance(key, Const) for key in keys):
            raise CannotCompile("passes keyword arguments whose names vary")
        return {key.value: value for key, value in zip(keys, values, strict=True)}  # type: ignore[attr-defined]

    def keywords(self, stack: Values, names: tuple[str, ...]) -> None:
        self._keywords = names

    def call_kw(self, stack: Values, count: int) -> Jumps | None:
        self._keywords = stack.pop().value  # type: ignore[attr-defined]
        return self.call(stack, count)

    def call(self, stack: Values, count: int) -> Jumps | None:
        names = self._keywords
        self._keywords = ()
        kwargs = dict(zip(names, _take(stack, len(names)), strict=True))
        return self._call(stack, _take(stack, count - len(names)), kwargs)

    def call_unpacking(self, stack: Values, _: None) -> Jumps | None:
        b = self.b
        starred, keywords = _take(stack, 2)
        kwargs = {} if keywords is NULL else self._keyword_arguments(keywords)
        starred = starred if sequences.base_kind(b, starred) else b.call(tuple, starred)
        args = sequences.static_items(b, starred)
        if args is None and (count := fixed_length(starred)) is not None:
            args = self._items(starred, count)
        if args is not None:
            return self._call(stack, list(args), kwargs)
        function, *first = (value for value in _take(stack, 2) if value is not NULL)
        if first or kwargs:
            raise CannotCompile("passes a varying number of arguments")
        return self._onward(stack, calls.call_with_starred(b, function, starred))

    def _call(self, stack: Values, args: Values, kwargs: dict[str, Value]) -> Jumps | None:
        # Below the arguments lie the function and either its first argument or a null, on one side or the other.
        function, *first = (value for value in _take(stack, 2) if value is not NULL)
        if isinstance(function, Const) and function.value is super and not args:
            self.load_cell(args, "__class__")
            name = self.function.code.co_varnames[0]
            (self.load_cell if name in self.function.code.co_cellvars else self.load)(args, name)
        return self._onward(stack, calls.outcomes(self.b, function, first + args, kwargs))

    def super_object(self, stack: Values, _: None) -> None:
        stack.append(self.b.call(*_take(stack, 3)))
