"""Decides how each call is compiled: by a table lookup, by inlining the callee, or by inlining the prelude's model."""

import inspect
import operator
from collections import deque
from collections.abc import Callable, Hashable, Iterator
from functools import cache, partial
from itertools import islice
from math import prod
from types import BuiltinMethodType, FunctionType, GeneratorType, MethodType
from typing import Any, TypeAlias

from puzzlekit.frontends import bytecode
from puzzlekit.frontends.purity.watch import MUTATING_METHODS, is_pure_function, is_pure_library_function
from puzzlekit.frontends.records import HOOKS, class_member, fields_of, has_parts, is_compound_number, is_generated
from puzzlekit.frontends.traits import holds_mutable
from puzzlekit.jit.frontend import outer_data
from puzzlekit.jit.lowering import attributes, errors, instances, integers, operators, python_calls, sequences, ssa
from puzzlekit.jit.lowering.builder import Builder, CannotCompile, CodePath
from puzzlekit.jit.lowering.lookup_misses import FEW_ROWS, cardinality
from puzzlekit.jit.lowering.lookups import apply, depends_on_order
from puzzlekit.jit.lowering.numbers import is_in_registers
from puzzlekit.jit.lowering.primitives import Primitive, python_kind
from puzzlekit.jit.own_source import is_compilers_own
from puzzlekit.jit.prelude import dicts, finite, functions, heaps, iterators, lists, numbers, sets
from puzzlekit.jit.prelude.models import MODELS
from puzzlekit.jit.runtime.mutation_guard import Snapshot, Unmodelled
from puzzlekit.jit.values.abstract import (
    FRESH,
    NO_ORIGINS,
    NONE,
    Atom,
    BoundMethod,
    CaughtError,
    Closure,
    Const,
    Generator,
    Ignored,
    Int,
    Lazy,
    ModelObject,
    Origins,
    Tup,
    Value,
    examples_of,
    ignored_among,
    is_small,
    kind_of,
    leaves_of,
    origins_of,
    successful,
    tuple_of,
)
from puzzlekit.jit.values.objects import is_ordinary_class
from puzzlekit.support.libraries import OWN_FOLDER

Outcomes: TypeAlias = list[tuple[CodePath, Value]]

_METHODS: dict[Any, type] = {
    tuple: lists.SequenceMethods,
    list: lists.ListMethods,
    deque: lists.DequeMethods,
    str: lists.StringMethods,
    frozenset: sets.FrozenSetMethods,
    set: sets.SetMethods,
    int: numbers.IntegerMethods,
    complex: numbers.ComplexMethods,
    GeneratorType: lists.GeneratorMethods,
}
_ORDERLESS = (len, bool, isinstance, type, frozenset, set)  # their results do not depend on the order of a set
_CONTAINERS = (list, set, dict, deque)
_STRUCTURAL = (len, bool, isinstance, type, tuple, list, reversed, enumerate, zip, iter)  # they look into no item
_CHANGING = {setattr, object.__setattr__, *heaps.CHANGING}  # they change their first argument
_DEEPEST = 40  # nested inlined calls
_DEEPEST_RECURSION = 12  # nested calls of one function, if a constant argument may end the recursion


class _Drained(tuple[Any, ...]):
    """All the items of an iterator. A table can hold these, but not the iterator itself."""


class _Partial(ModelObject):
    """A `functools.partial` that was made during the call."""

    fields = ("<function>", "<arguments>", "<names>", "<keyword arguments>")
    imitates = partial


def _holds_iterator(value: Any) -> bool:
    return any(map(_holds_iterator, value)) if isinstance(value, tuple | list) else isinstance(value, Iterator)


@cache
def _invoker(keywords: tuple[str, ...], method: str | None = None) -> Callable[..., Any]:
    """Return a function that calls its first argument, or that object's `method`, with the other arguments.

    The last arguments are passed under the names in `keywords`. Calls of one form share a function, and so a table.
    """

    def invoke(target: Any, *values: Any) -> Any:
        count = len(values) - len(keywords)
        function = getattr(target, method) if method else target
        # A frozen record can still be changed, by `object.__setattr__`.
        records = [value for value in (target, *values) if not isinstance(value, tuple) and has_parts(type(value))]
        snapshot = Snapshot(records, is_deep=False)
        try:
            result = function(*values[:count], **dict(zip(keywords, values[count:], strict=True)))
            if isinstance(result, Iterator):
                result = _Drained(islice(result, FEW_ROWS))
                if len(result) == FEW_ROWS:
                    raise Unmodelled(f"calls a function that runs in Python and yields over {FEW_ROWS:,} items")
        finally:
            snapshot.require_unchanged()
        if _holds_iterator(result):
            # A table entry is read many times.
            raise Unmodelled("calls a function that runs in Python and returns a container of iterators")
        return result

    vars(invoke)["method"] = method  # for messages
    return invoke


def call(b: Builder, function: Any, /, *args: Value, **kwargs: Value) -> Value:
    """Compile a call, join the paths on which it returns, and return its result."""
    callee = function if isinstance(function, Value) else Const(function)
    return ssa.merge_results(b, outcomes(b, callee, list(args), kwargs))


def outcomes(b: Builder, function: Value, args: list[Value], kwargs: dict[str, Value]) -> Outcomes:
    """Compile a call, and return the paths on which it returns, each with its result."""
    ignored = ignored_among([function, *args, *kwargs.values()])
    if ignored and not _passes_on_ignored(function):
        if isinstance(function, BoundMethod) and not outer_data.is_unread(b, function.owner):
            raise ignored.as_error()
        if not isinstance(function, Ignored) and any(python_calls.holds_own_container(b, arg) for arg in args):
            raise ignored.as_error()
        if (b.handler and ignored.sources) or any(isinstance(arg, Generator | Closure) for arg in args):
            raise ignored.as_error()
        return [(b.path, ignored)]
    if isinstance(function, BoundMethod):
        return _call_method(b, function.owner, function.name, args, kwargs)
    if isinstance(function, Closure):
        return _enter(b, function, args, kwargs)
    if instances.is_instance(function):
        return _call_method(b, function, "__call__", args, kwargs)
    if isinstance(function, Tup) and function.kind is _Partial:
        return _call_partial(b, function, args, kwargs)
    if not isinstance(function, Const):
        if ignored:
            raise ignored.as_error()
        b.unknown_calls += cardinality(Tup((*args, *kwargs.values()))) > FEW_ROWS
        return _in_python(b, function, args, kwargs)
    target = function.value
    if isinstance(target, Primitive):
        result = target.compile(b, *args, **kwargs)
        return [(b.path, NONE if result is None else result)]
    if isinstance(target, MethodType):
        return outcomes(b, Const(target.__func__), [_part(function, target.__self__), *args], kwargs)
    if isinstance(target, BuiltinMethodType) and isinstance(target.__self__, dict) and not function.origins:
        if target.__name__ == "__getitem__" and class_member(type(target.__self__), "__getitem__") is dict.__getitem__:
            return _inline(b, MODELS[operator.getitem], [Const(target.__self__), *args], kwargs)
        if target.__name__ == "get" and class_member(type(target.__self__), "get") is dict.get:
            return _call_method(b, Const(target.__self__), "get", args, kwargs)
    if target is partial and args:
        bound = Tup(tuple(args[1:])), Const(tuple(kwargs)), Tup(tuple(kwargs.values()))
        return [(b.path, Tup((args[0], *bound), _Partial))]
    if type(target) is partial:
        first = [_part(function, value) for value in target.args]
        fixed: dict[str, Value] = {name: _part(function, value) for name, value in target.keywords.items()}
        return outcomes(b, _part(function, target.func), [*first, *args], fixed | kwargs)
    if isinstance(target, operator.itemgetter):
        return _inline(b, functions.get_items, [Const(target.__reduce__()[1]), *args], kwargs)
    model = MODELS.get(target) if isinstance(target, Hashable) else None
    if model is not None:
        return _call_modelled(b, target, model, args, kwargs)
    if errors.is_plain_error(target) and not kwargs:
        return [(b.path, Tup((function,), CaughtError))]
    if isinstance(target, type) and has_parts(target) and not is_compound_number(target):
        return _construct(b, target, args, kwargs)
    if isinstance(target, type) and is_ordinary_class(target):
        return _instantiate(b, target, args, kwargs)
    made = args[0].value if target is object.__new__ and len(args) == 1 and isinstance(args[0], Const) else None
    if isinstance(made, type) and is_ordinary_class(made) and not kwargs:
        return [(b.path, instances.new_instance(b, made))]
    if target is super and len(args) == 2 and isinstance(args[0], Const) and instances.is_instance(args[1]):
        return [(b.path, Tup(tuple(args), instances.Super))]
    if inspect.ismethoddescriptor(target) and getattr(target, "__objclass__", None) in (*_METHODS, dict) and args:
        kind = python_kind(b, args[0])
        if kind and class_member(kind, target.__name__) is target:
            return _call_method(b, python_calls.with_type_guard(b, args[0]), target.__name__, args[1:], kwargs)
    inner = target.__wrapped__ if hasattr(target, "cache_info") else target
    if isinstance(inner, FunctionType) and is_generated(inner) and any(map(instances.is_instance, args)):
        return _inline(b, inner, args, kwargs)
    if isinstance(inner, FunctionType) and not is_generated(inner) and not is_pure_library_function(inner):
        if function.origins and inner is target:  # it was created during this call, so its cells may change
            return _enter(b, _closure(inner, function.origins), args, kwargs)
        results = _call_python(b, inner, args, kwargs, target)
        if inner is not target:
            for path, result in results:
                b.path = path
                sequences.keep_in_cache(b, result)
        return results
    if not is_pure_function(target):
        raise CannotCompile(f"calls {getattr(target, '__name__', type(target).__name__)}, which does not compile")
    return _in_python(b, function, args, kwargs)


def _call_partial(b: Builder, made: Tup, args: list[Value], kwargs: dict[str, Value]) -> Outcomes:
    function, first, names, values = made.items
    if not (isinstance(first, Tup) and isinstance(names, Const) and isinstance(values, Tup)):
        raise CannotCompile("calls one of several partial functions, whose arguments differ")
    return outcomes(b, function, [*first.items, *args], dict(zip(names.value, values.items, strict=True)) | kwargs)


def _passes_on_ignored(function: Value) -> bool:
    """Whether the callee is inlined, so that its own steps deal with an ignored argument."""
    if isinstance(function, BoundMethod):
        return instances.is_instance(function.owner) or kind_of(function.owner) is instances.Super
    if not isinstance(function, Const):
        return not isinstance(function, Ignored)
    target = function.value
    if isinstance(target, type):
        return is_ordinary_class(target)
    if isinstance(target, Primitive | MethodType | partial) or target is setattr or target is object.__setattr__:
        return True
    return isinstance(inspect.unwrap(target), FunctionType) and not is_pure_library_function(inspect.unwrap(target))


def _part(whole: Const, value: Any) -> Const:
    return Const(value, whole.origins if holds_mutable(value) else NO_ORIGINS)


def call_with_starred(b: Builder, function: Value, args: Value) -> Outcomes:
    """Compile `function(*args)` for a sequence of unknown length. Only a model that takes `*args` is inlined."""
    if isinstance(function, BoundMethod) and kind_of(b.resolved(function.owner)) in (set, frozenset):
        target = getattr(sets.FrozenSetMethods, function.name, None)
        first = [python_calls.with_type_guard(b, function.owner)]
    else:
        target = MODELS.get(getattr(function, "value", None))
        first = []
    if target is MODELS[zip]:
        return _inline(b, iterators.columns, [args], {})
    if not isinstance(target, FunctionType) or not target.__code__.co_flags & inspect.CO_VARARGS:
        b.note_call_in_python()
        return [(b.path, python_calls.in_python(b, _starred, function, args, is_orderless=False))]
    variables, starred = bytecode.bind(target.__code__, (), _closure(target).keyword_defaults, first, {})
    return b.run(_closure(target), variables | dict.fromkeys(starred, args), b.site, None)


def _starred(function: Any, args: Any) -> Any:
    if not is_pure_function(function) or isinstance(result := function(*args), Iterator):
        raise Unmodelled("passes a varying number of arguments to a function that does not compile")
    return result


def _finished(b: Builder, result: Value) -> Outcomes:
    """Return the outcome of a call that was looked up. A drained iterator becomes an iterator again."""
    if kind_of(result) is _Drained:
        return _inline(b, iterators.iterate, [apply(b, tuple, python_calls.with_type_guard(b, result))], {})
    if isinstance(result, Lazy) and any(isinstance(example, _Drained) for example in result.examples):
        raise CannotCompile("calls a function that returns an iterator in some states and not in others")
    return [(b.path, result)]


def _in_python(
    b: Builder,
    target: Value,
    args: list[Value],
    kwargs: dict[str, Value],
    method: str | None = None,
    *,
    is_orderless: bool = False,
) -> Outcomes:
    if ignored := ignored_among(instances.ignored_in(b, value) or value for value in (target, *args, *kwargs.values())):
        raise ignored.as_error()
    b.note_call_in_python()
    invoke = _invoker(tuple(kwargs), method)
    result = python_calls.in_python(b, invoke, target, *args, *kwargs.values(), is_orderless=is_orderless)
    operands = [target, *args, *kwargs.values()]
    if kind_of(result) is _Drained and any(python_calls.holds_own_container(b, value) for value in operands):
        raise CannotCompile("reads a list through an iterator that does not compile")
    return _finished(b, result)


def _looked_up(
    b: Builder, target: Value, args: list[Value], kwargs: dict[str, Value], method: str | None = None
) -> Outcomes:
    """Compile the call as a lookup. If it fails on every example, emit nothing and return no outcomes."""
    pending, cache = list(b.path.unchecked), dict(b.path.cache)
    try:
        result = apply(b, _invoker(tuple(kwargs), method), target, *args, *kwargs.values())
        if successful(examples_of(result)):
            b.note_call_in_python()
            return _finished(b, result)
    except CannotCompile:
        pass
    b.path.unchecked, b.path.cache = pending, cache
    return []


def _accepts(model: Any, args: list[Value], kwargs: dict[str, Value]) -> bool:
    """Whether the prelude's model takes these arguments."""
    if not isinstance(model, FunctionType):
        return not kwargs and len(args) == model.compile.__code__.co_argcount - 1
    try:
        bytecode.bind(model.__code__, model.__defaults__ or (), model.__kwdefaults__ or {}, args, kwargs)
    except TypeError:
        return False
    return True


def _needs_model(target: Any, values: list[Value]) -> bool:
    """Whether a lookup would lose what the compiler knows of the values, or be slower than the inlined model."""
    if target is next or MODELS.get(target) is finite.successors or (target in _CONTAINERS and not values):
        return True
    if target in (str, repr, hasattr, getattr):  # their models look up what is small
        return False
    if target in _CHANGING:
        return True
    if target is range:
        return not all(isinstance(value, Const) for value in values)
    if any(map(is_in_registers, values)):
        return True
    return any(isinstance(value, Int) or (isinstance(value, Tup) and target in _STRUCTURAL) for value in values)


def _call_modelled(b: Builder, target: Any, model: Any, args: list[Value], kwargs: dict[str, Value]) -> Outcomes:
    """Compile a call of a builtin or library function that has a model in the prelude."""
    values = [*args, *kwargs.values()]
    is_safe = target in _ORDERLESS or not depends_on_order(*values)
    may_look_up = is_safe and not _needs_model(target, values) and operators.prefers_lookup(b, *values)
    if may_look_up and (found := _looked_up(b, Const(target), args, kwargs)):
        return found
    if not _accepts(model, args, kwargs):
        return _in_python(b, Const(target), args, kwargs)
    return outcomes(b, Const(model), args, kwargs) if isinstance(model, Primitive) else _inline(b, model, args, kwargs)


def _call_python(
    b: Builder, function: FunctionType, args: list[Value], kwargs: dict[str, Value], whole: Any
) -> Outcomes:
    """Compile a call of a user's function. `whole` is that function with any caching wrapper around it.

    A call whose arguments take few values is looked up. Any other call is inlined. If that meets something which does
    not compile, the call is looked up after all, unless its arguments cover the whole state.
    """
    values = [*args, *kwargs.values()]
    leaves = leaves_of(*values)
    can_look_up = all(map(is_small, values)) and not (
        b.site in b.feedback.native
        or (b.feedback.inlines_all and leaves)
        or is_compilers_own(function.__code__)
        or origins_of(*values)
        or depends_on_order(*values)
        or b.state_leaves <= set(leaves)
    )
    is_few = prod(map(cardinality, leaves)) <= FEW_ROWS or list(map(type, leaves)) == [Atom]
    if b.feedback.has_outgrown_sample and len(leaves) > 1 and Int in map(type, leaves):
        is_few = False
    if can_look_up and is_few and (found := _looked_up(b, Const(whole), args, kwargs)):
        return found
    if not can_look_up:
        return _inline(b, function, args, kwargs)
    savepoint = b.savepoint()
    results = b.follow(b.path, lambda: _inline(b, function, args, kwargs))
    if any(not trap.reason.startswith("raises") for trap in b.traps[savepoint.traps :]):
        b.roll_back(savepoint)
        return _in_python(b, Const(whole), args, kwargs)
    return results


def _closure(function: Any, origins: Origins = NO_ORIGINS) -> Closure:
    cells = tuple(Const(cell, origins) for cell in function.__closure__ or ())
    defaults = tuple(map(Const, function.__defaults__ or ()))
    keyword_defaults: dict[str, Value] = {name: Const(value) for name, value in (function.__kwdefaults__ or {}).items()}
    return Closure(function.__code__, function.__globals__, cells, defaults, keyword_defaults)


def _inline(b: Builder, function: Any, args: list[Value], kwargs: dict[str, Value]) -> Outcomes:
    return _enter(b, _closure(function), args, kwargs)


def _enter(b: Builder, function: Closure, args: list[Value], kwargs: dict[str, Value]) -> Outcomes:
    """Bind the arguments and inline the function. A generator's code is inlined later, where it is consumed."""
    code = function.code
    depth = sum(caller == id(code) for caller, _ in b.site)
    may_recur = code.co_filename.startswith(OWN_FOLDER) or any(type(getattr(arg, "value", None)) is int for arg in args)
    if len(b.site) > _DEEPEST or depth > (_DEEPEST_RECURSION if may_recur else 0):
        raise CannotCompile(f"calls {code.co_name} recursively")
    try:
        variables, starred = bytecode.bind(code, function.defaults, function.keyword_defaults, args, kwargs)
    except TypeError:
        raise CannotCompile("raises TypeError") from None
    for name, values in starred.items():
        if ignored := ignored_among(values.values() if isinstance(values, dict) else values):
            raise ignored.as_error()
        if isinstance(values, dict):
            pairs = tuple_of(tuple_of((Const(key), value)) for key, value in values.items())
            variables[name] = ssa.merge_results(b, _inline(b, dicts.new_dict, [pairs], {}))
        else:
            variables[name] = tuple_of(values)
    if code.co_flags & inspect.CO_GENERATOR:
        return [(b.path, Generator(function, variables, b.new_cell(FRESH), b.site))]
    return b.run(function, variables, b.site, None)


def _construct(b: Builder, kind: type, args: list[Value], kwargs: dict[str, Value]) -> Outcomes:
    """Compile the creation of a record, as a `Tup` of its fields where that is exact."""
    if all(isinstance(value, Const) for value in (*args, *kwargs.values())) and not origins_of(*args, *kwargs.values()):
        return _in_python(b, Const(kind), args, kwargs)
    maker: Any = kind.__new__ if issubclass(kind, tuple) else kind.__init__
    signature = _closure(maker)
    try:
        bound, _ = bytecode.bind(signature.code, signature.defaults, signature.keyword_defaults, [NONE, *args], kwargs)
    except TypeError:
        raise CannotCompile("raises TypeError") from None
    passed = [*args, *kwargs.values()]
    fields = tuple(bound[name] for name in fields_of(kind) or ())
    if any(
        field not in passed and type(getattr(field, "value", None)).__module__ in ("dataclasses", "attr._make")
        for field in fields
    ):
        return _in_python(b, Const(kind), args, kwargs)  # a field's default comes from a factory
    record = Tup(fields, kind)
    hooks = [] if issubclass(kind, tuple) else [getattr(kind, name) for name in HOOKS if hasattr(kind, name)]
    if hooks and (python_calls.holds_own_container(b, record) or origins_of(record)):
        # Creating the record again for a table would run the hook on mutable fields that may have changed since.
        return _in_python(b, Const(kind), args, kwargs)
    for hook in hooks:
        call(b, hook, record)
    return [(b.path, record)]


def _call_method(b: Builder, owner: Value, name: str, args: list[Value], kwargs: dict[str, Value]) -> Outcomes:
    """Compile `owner.name(...)`: a user's method, a lookup, the prelude's model, or else a call in Python."""
    if not kwargs and (model := outer_data.method_call(b, owner, name, args)):
        return outcomes(b, *model, {})
    if instances.is_instance(owner) or kind_of(owner) is instances.Super:
        return _call_member(b, *instances.method_of(owner, name), args, kwargs)
    kind = kind_of(b.resolved(owner))
    member = class_member(kind, name) if kind and attributes.has_standard_lookup(kind) else None
    if name == "_replace" and has_parts(kind) and isinstance(member, FunctionType) and is_pure_library_function(member):
        return _call_modelled(b, member, functions.evolve, [owner, *args], kwargs)
    if kind and type(member) in (staticmethod, classmethod) and not isinstance(owner, Const):
        attributes.with_method_guard(b, owner, name)
        return outcomes(b, Const(getattr(kind, name)), args, kwargs)
    if isinstance(member, FunctionType) and not is_generated(member) and not is_pure_library_function(member):
        return outcomes(b, Const(member), [attributes.with_method_guard(b, owner, name), *args], kwargs)
    if kind and issubclass(kind, ModelObject):
        raise CannotCompile(f"calls .{name}(), which does not compile")
    values = [owner, *args, *kwargs.values()]
    if name in MUTATING_METHODS and kind is not str:
        operators.require_mutable(b, owner)
    elif _is_count_of_ones(owner, name, args):
        return [(b.path, integers.count_ones(b, owner.operands[1]))]  # type: ignore[attr-defined]
    elif _method_looks_up(b, kind, name, values) and (found := _looked_up(b, owner, args, kwargs, name)):
        return found
    is_tuple = kind and issubclass(kind, tuple) and has_parts(kind)
    is_inherited = kind and class_member(kind, name) is class_member(tuple, name)
    methods = _METHODS.get(tuple if is_tuple and is_inherited else kind)
    if kind is dict and (name == "__or__" or (name == "copy" and b.site in b.feedback.native)):
        return _call_method(b, ssa.merge_results(b, _inline(b, dicts.new_dict, [owner], {})), name, args, kwargs)
    method = getattr(methods, name, None) if methods and not hasattr(object, name) else None
    is_coded = isinstance(owner, Const | Atom | Lazy) and all(
        isinstance(value, Const | Atom | Lazy | Int) for value in values
    )
    stays_small = is_coded and kind in (str, tuple) and name[0] != "_" and name != "join"
    if method and _accepts(method, [owner, *args], kwargs) and not (stays_small and b.site not in b.feedback.native):
        return outcomes(b, Const(method), [python_calls.with_type_guard(b, owner), *args], kwargs)
    if name in MUTATING_METHODS and kind is not str:
        raise CannotCompile(f"calls .{name}(), which does not compile")
    if kind and kind.__hash__ is None and kind.__module__ not in ("builtins", "collections"):
        raise CannotCompile(f"calls a method of a {kind.__name__}, which might change it")
    is_orderless = kind is dict or (kind is tuple and name in ("index", "count"))
    return _in_python(b, owner, args, kwargs, name, is_orderless=is_orderless)


def _call_member(b: Builder, instance: Tup, member: Any, args: list[Value], kwargs: dict[str, Value]) -> Outcomes:
    """Compile a call of a member of an instance's class."""
    if member is object.__init__ and not args and not kwargs:
        return [(b.path, NONE)]
    if isinstance(member, staticmethod | classmethod):
        return outcomes(b, Const(member.__get__(None, python_kind(b, instance))), args, kwargs)
    if isinstance(member, FunctionType):
        return _inline(b, member, [instance, *args], kwargs)
    if hasattr(member, "cache_info") or member is object.__setattr__:
        return outcomes(b, Const(member), [instance, *args], kwargs)
    raise CannotCompile(f"calls a method of a {instances.class_of(instance).__name__} that is not written in Python")


def _instantiate(b: Builder, kind: type, args: list[Value], kwargs: dict[str, Value]) -> Outcomes:
    """Compile the creation of an instance of an ordinary class.

    Python creates it if it has few possible arguments, until the compiler sees it change or finds its class in states.
    """
    values = [*args, *kwargs.values()]
    is_needed = kind in b.context.state_attributes or b.site in b.feedback.native or origins_of(*values)
    has_few = all(map(is_small, values)) and cardinality(Tup(tuple(values))) <= FEW_ROWS
    if has_few and not is_needed and (found := _looked_up(b, Const(kind), args, kwargs)):
        return found
    instance = instances.new_instance(b, kind)
    return [(path, instance) for path, _ in _call_method(b, instance, "__init__", args, kwargs)]


def _method_looks_up(b: Builder, kind: type | None, name: str, values: list[Value]) -> bool:
    is_real = kind is None or hasattr(kind, name)  # some methods exist only in the prelude
    is_safe = kind in (set, frozenset) or not depends_on_order(*values)
    return is_real and is_safe and not isinstance(values[0], Int) and operators.prefers_lookup(b, *values)


def _is_count_of_ones(owner: Value, name: str, args: list[Value]) -> bool:
    """Whether the call is the idiom `bin(number).count("1")`."""
    if not (isinstance(owner, Lazy) and name == "count" and [getattr(arg, "value", None) for arg in args] == ["1"]):
        return False
    first, *rest = owner.operands
    return owner.function is _invoker((), None) and getattr(first, "value", None) is bin and isinstance(rest[0], Int)
