"""Lets `Ignored` values flow through the steps that only compute with them, such as `self.path + [move]`.

The result of such a step is ignored too. Any other use shows that machine code needs the value after all. So
does a step within `try`, as it might raise. Elsewhere, an error that such a step would raise in Python is lost.
"""

from puzzlekit.jit.lowering import operators
from puzzlekit.jit.lowering.builder import Builder
from puzzlekit.jit.values.abstract import Ignored, Value, ignored_among
from puzzlekit.jit.values.beliefs import operand_count

_COMPUTING = {
    **dict.fromkeys(("unary", "to_bool", "unary_not", "attribute", "list_to_tuple"), 1),
    **dict.fromkeys(("arithmetic", "compare", "is_op", "contains_op", "binary_subscr", "format"), 2),
}
_BUILDING = ("build_tuple", "build_list", "build_string", "build_slice")
# These steps only move values, or deal with ignored ones themselves.
_MOVING = (
    *("constant", "push_null", "pop_top", "copy", "swap", "jump", "loop", "keywords", "return_value", "make_cell"),
    *("load", "load_and_clear", "load_cell", "load_global", "store", "store_cell", "store_global", "store_attribute"),
    *("call", "call_kw", "store_subscr"),
)
_MOST_OPERANDS = 4  # of the steps that `operand_count` does not know


def absorbs(b: Builder, stack: list[Value], name: str, argument: object) -> bool:
    """Run the step and return True if it computes with an ignored value. Raises AttributesNeeded if it needs one."""
    if name in _MOVING or Ignored not in map(type, stack):
        return False
    if name in ("list_append", "list_extend") and argument == 1:  # in a display, so the list has no alias yet
        count = 2
    elif name in _COMPUTING or name in _BUILDING:
        count = _COMPUTING.get(name) or int(argument)  # type: ignore[call-overload]
    else:
        if needed := ignored_among(stack[-(operand_count(name, argument) or _MOST_OPERANDS) :]):
            raise needed.as_error()
        return False
    operands = stack[len(stack) - count :]
    result = ignored_among(operands)
    if result is None:
        return False
    if b.handler and result.sources:
        raise result.as_error()
    if name == "arithmetic" and argument[0].endswith("=") and operators.is_mutable(b, operands[0]):  # type: ignore[index]
        raise result.as_error()
    stack[-count:] = [result]
    return True
