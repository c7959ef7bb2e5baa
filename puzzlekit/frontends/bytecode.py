"""Translates CPython's bytecode, which changes with every version, into one small instruction set.

An instruction of that set is a *step*: a name and one argument. A jump's argument is the index of another step. The
tracer and the compiler each have one method for each name.
"""

import dis
import inspect
import opcode
import operator
import sys
from collections.abc import Sequence
from functools import lru_cache
from types import CodeType
from typing import Any, NamedTuple

# An opcode can change its meaning and keep its name, so only versions that the tests have run on are read.
SUPPORTED = sys.implementation.name == "cpython" and (3, 11) <= sys.version_info[:2] <= (3, 15)
_VERSION = sys.version_info[:2]

Step = tuple[str, Any]

# The flags of the steps `make_function` and `set_function_attribute`
HAS_DEFAULTS, HAS_KEYWORD_DEFAULTS, HAS_ANNOTATIONS, HAS_CLOSURE = 1, 2, 4, 8
FUNCTION_FLAGS = (HAS_CLOSURE, HAS_ANNOTATIONS, HAS_KEYWORD_DEFAULTS, HAS_DEFAULTS)  # from the top of the stack down

_ARITHMETIC = {
    "+": "add",
    "-": "sub",
    "*": "mul",
    "/": "truediv",
    "//": "floordiv",
    "%": "mod",
    "**": "pow",
    "<<": "lshift",
    ">>": "rshift",
    "&": "and",
    "|": "or",
    "^": "xor",
    "@": "matmul",
}
_COMPARISONS = {"<": "lt", "<=": "le", "==": "eq", "!=": "ne", ">": "gt", ">=": "ge"}
_IDLE = {"NOP", "RESUME", "PRECALL", "EXTENDED_ARG", "COPY_FREE_VARS", "NOT_TAKEN"}  # these become no step
_WITH_ARGUMENT = {  # these become the named step, with the instruction's resolved argument
    **dict.fromkeys(("LOAD_CONST", "LOAD_SMALL_INT"), "constant"),
    **dict.fromkeys(("LOAD_FAST", "LOAD_FAST_CHECK", "LOAD_FAST_BORROW", "LOAD_CLOSURE"), "load"),
    "JUMP_FORWARD": "jump",
    **dict.fromkeys(("JUMP_BACKWARD", "JUMP_BACKWARD_NO_INTERRUPT"), "loop"),
    "STORE_FAST": "store",
    "DELETE_FAST": "delete",
    "LOAD_FAST_AND_CLEAR": "load_and_clear",
    "MAKE_CELL": "make_cell",
    "LOAD_DEREF": "load_cell",
    "STORE_DEREF": "store_cell",
    "STORE_ATTR": "store_attribute",
    "STORE_GLOBAL": "store_global",
    "IMPORT_NAME": "import_module",
    "IMPORT_FROM": "import_member",
    "JUMP_IF_TRUE_OR_POP": "jump_or_pop_if_true",
    "JUMP_IF_FALSE_OR_POP": "jump_or_pop_if_false",
}
_WITH_COUNT = {  # these keep their name, in lower case, and their numeric argument
    *("COPY", "SWAP", "BUILD_TUPLE", "BUILD_LIST", "BUILD_SET", "BUILD_MAP", "BUILD_CONST_KEY_MAP", "BUILD_SLICE"),
    *("BUILD_STRING", "LIST_APPEND", "LIST_EXTEND", "SET_ADD", "SET_UPDATE", "MAP_ADD", "DICT_UPDATE", "DICT_MERGE"),
    *("UNPACK_SEQUENCE", "UNPACK_EX", "IS_OP", "CONTAINS_OP", "CALL", "CALL_KW", "MATCH_CLASS", "RAISE_VARARGS"),
    *("POP_TOP", "PUSH_NULL", "TO_BOOL", "UNARY_NOT", "GET_LEN", "MATCH_SEQUENCE", "LIST_TO_TUPLE"),
    *("BINARY_SUBSCR", "STORE_SUBSCR", "DELETE_SUBSCR", "RETURN_VALUE", "YIELD_VALUE", "SET_FUNCTION_ATTRIBUTE"),
    *("PUSH_EXC_INFO", "CHECK_EXC_MATCH", "RERAISE"),
}


def _null_if(condition: object) -> list[tuple[str, Any]]:
    return [("push_null", None)] if condition else []


_FIXED: dict[str, list[Step]] = {  # these become the same steps whatever their argument
    "RETURN_GENERATOR": [("constant", None), ("yield_value", None)],
    "GET_ITER": [("get_iter", None), *_null_if(_VERSION >= (3, 15))],
    "END_FOR": [("pop_top", None)] * (2 if _VERSION == (3, 12) else 1),
    "POP_ITER": [("pop_top", None)] * (2 if _VERSION >= (3, 15) else 1),
    "POP_EXCEPT": [("pop_top", None)],
    "BINARY_SLICE": [("build_slice", 2), ("binary_subscr", None)],
    "STORE_SLICE": [("build_slice", 2), ("store_subscr", None)],
    "UNARY_NEGATIVE": [("unary", operator.neg)],
    "UNARY_POSITIVE": [("unary", operator.pos)],
    "UNARY_INVERT": [("unary", operator.invert)],
    "LOAD_ASSERTION_ERROR": [("constant", AssertionError)],
    "FORMAT_SIMPLE": [("constant", ""), ("format", None)],
    "FORMAT_WITH_SPEC": [("format", None)],
}
_INTRINSICS: dict[str, list[Step]] = {
    "INTRINSIC_LIST_TO_TUPLE": [("list_to_tuple", None)],
    "INTRINSIC_UNARY_POSITIVE": [("unary", operator.pos)],
    "INTRINSIC_STOPITERATION_ERROR": [],  # the interpreter runs inside a real generator, which does this itself
}
_CONVERSIONS = (None, str, repr, ascii)
_COMMON_CONSTANTS: list[Any] = getattr(opcode, "_common_constants", [])
_UNTRACEABLE = {
    "delegate": "yield from",
    "store_attribute": "an assignment to an attribute",
    "store_global": "an assignment to a global",
}
JUMPS = ("jump", "loop", "for_iter", "delegate")  # the prefixes of the names of steps that have a target


class Handler(NamedTuple):
    """An exception that is raised from step `start` to just before `end` jumps to `target`.

    The stack is first cut to `depth`. If `wants_position`, the failing step's position is pushed before the exception.
    """

    start: int
    end: int
    target: int
    depth: int
    wants_position: bool


class TranslatedCode(NamedTuple):
    """A function's steps, the source line of each step, and its exception handlers."""

    steps: list[Step]
    lines: list[int]
    handlers: list[Handler]


def _translate(op: dis.Instruction, code: CodeType) -> list[Step]:
    name, count, value = op.opname, op.arg or 0, op.argval
    if name in _IDLE:
        return []
    if name in _FIXED:
        return _FIXED[name]
    if name in _WITH_ARGUMENT:
        return [(_WITH_ARGUMENT[name], value)]
    if name in _WITH_COUNT:
        return [(name.lower(), count)]
    if name.startswith("POP_JUMP_"):
        test = name.partition("_IF_")[2]
        steps: list[Step] = [("constant", None), ("is_op", 0)] if "NONE" in test else []
        return [*steps, ("jump_if_true" if test in ("TRUE", "NONE") else "jump_if_false", value)]
    match name:
        case "LOAD_FAST_LOAD_FAST" | "LOAD_FAST_BORROW_LOAD_FAST_BORROW":
            return [("load", value[0]), ("load", value[1])]
        case "STORE_FAST_LOAD_FAST":
            return [("store", value[0]), ("load", value[1])]
        case "STORE_FAST_STORE_FAST":
            return [("store", value[0]), ("store", value[1])]
        case "RETURN_CONST":
            return [("constant", value), ("return_value", None)]
        case "LOAD_COMMON_CONSTANT":
            return [("constant", _COMMON_CONSTANTS[count])]
        case "KW_NAMES":
            return [("keywords", code.co_consts[count])]
        case "FOR_ITER":
            return [("for_iter" if _VERSION == (3, 11) else "for_iter_keeping", value)]
        case "LOAD_GLOBAL":
            steps = [*_null_if(count & 1), ("load_global", value)]
            return steps if _VERSION < (3, 13) else steps[::-1]
        case "LOAD_METHOD" | "LOAD_ATTR":
            to_call = name == "LOAD_METHOD" or (_VERSION > (3, 11) and count & 1)
            return [("attribute", value), *_null_if(to_call)]
        case "LOAD_SUPER_ATTR":
            return [("super_object", None), ("attribute", value), *_null_if(count & 1)]
        case "BINARY_OP" if op.argrepr == "[]":
            return [("binary_subscr", None)]
        case "BINARY_OP":
            operation = _ARITHMETIC[op.argrepr.removesuffix("=")]
            method = f"i{operation}" if op.argrepr.endswith("=") else operation
            return [("arithmetic", (op.argrepr, getattr(operator, f"__{method}__")))]
        case "COMPARE_OP":
            steps = [("compare", getattr(operator, _COMPARISONS[value]))]
            return [*steps, ("to_bool", None)] if op.argrepr.startswith("bool") else steps
        case "CALL_FUNCTION_EX":
            return [*_null_if(_VERSION < (3, 14) and not count & 1), ("call_unpacking", None)]
        case "MAKE_FUNCTION":
            return [("make_function", count)]
        case "CONVERT_VALUE":
            return [("unary", _CONVERSIONS[count])]
        case "FORMAT_VALUE":
            has_spec = count & 4
            steps = [] if has_spec else [("constant", "")]
            return [*steps, ("format", _CONVERSIONS[count & 3])]
        case "CALL_INTRINSIC_1" if op.argrepr in _INTRINSICS:
            return _INTRINSICS[op.argrepr]
        case "SEND":
            return [("delegate", value)]
        case "GET_YIELD_FROM_ITER" | "END_SEND":
            return []
    return [("unknown", name)]


@lru_cache(maxsize=1024)
def _assemble(code: CodeType, _filename: str) -> TranslatedCode:
    """The file's name is part of the cache's key, because code objects from different files can be equal."""
    bytecode = dis.Bytecode(code)
    steps: list[Step] = []
    lines: list[int] = []
    starts = {}
    for op in bytecode:
        starts[op.offset] = len(steps)
        steps += _translate(op, code)
        lines += [(op.positions and op.positions.lineno) or code.co_firstlineno] * (len(steps) - len(lines))
    catches = any(name == "push_exc_info" for name, _ in steps)
    handlers = [
        Handler(starts[entry.start], starts.get(entry.end, len(steps)), starts[entry.target], entry.depth, entry.lasti)
        for entry in (bytecode.exception_entries if catches else ())  # type: ignore[attr-defined]
    ]
    return TranslatedCode(
        [(name, starts[arg] if name.startswith(JUMPS) else arg) for name, arg in steps], lines, handlers
    )


def listing(code: CodeType) -> TranslatedCode | str:
    """Translate the code, or return a phrase that names the obstacle. The result may contain "unknown" steps."""
    if not SUPPORTED:
        return "bytecode of a Python version that puzzlekit does not know"
    if code.co_flags & (inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR):
        return "async"
    return _assemble(code, code.co_filename)


@lru_cache(maxsize=1024)
def _obstacle_to_tracing(code: CodeType) -> str | None:
    if isinstance(listed := listing(code), str):
        return listed
    for name, argument in listed.steps:
        if name == "unknown":
            return f"the instruction {argument}"
        if name in _UNTRACEABLE:
            return _UNTRACEABLE[name]
    for inner in code.co_consts:
        if isinstance(inner, CodeType) and (obstacle := _obstacle_to_tracing(inner)):
            return obstacle
    return "try in a generator" if listed.handlers and code.co_flags & inspect.CO_GENERATOR else None


def program(code: CodeType) -> TranslatedCode | str:
    """Translate the code if the tracer can run all of it, or else return a phrase that names the obstacle."""
    return _obstacle_to_tracing(code) or listing(code)


def bind(
    code: CodeType, defaults: Sequence[Any], keyword_defaults: dict[str, Any], args: list[Any], kwargs: dict[str, Any]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Match a call's arguments with the code's parameters. Raises TypeError where Python would.

    Return two dicts by parameter name: the ordinary parameters, and `*args` and `**kwargs` as a tuple and a dict.
    """
    count, names = code.co_argcount, code.co_varnames
    bound = dict(zip(names[:count], args, strict=False))
    extras = code.co_flags & (inspect.CO_VARARGS | inspect.CO_VARKEYWORDS)
    if len(args) == count and not (kwargs or extras or code.co_kwonlyargcount):
        return bound, {}
    named = count + code.co_kwonlyargcount
    by_keyword = names[code.co_posonlyargcount : named]
    starred_names = iter(names[named:])
    unmatched = {name: value for name, value in kwargs.items() if name not in by_keyword}
    matched = {name: value for name, value in kwargs.items() if name in by_keyword}
    repeated = matched.keys() & bound.keys()
    bound = dict(zip(reversed(names[:count]), reversed(defaults), strict=False)) | keyword_defaults | bound | matched
    surplus = len(args) > count and not extras & inspect.CO_VARARGS
    if repeated or surplus or len(bound) < named or (unmatched and not extras & inspect.CO_VARKEYWORDS):
        raise TypeError(f"wrong arguments for {code.co_qualname}()")
    starred: dict[str, Any] = {}
    if extras & inspect.CO_VARARGS:
        starred[next(starred_names)] = tuple(args[count:])
    if extras & inspect.CO_VARKEYWORDS:
        starred[next(starred_names)] = unmatched
    return bound, starred
