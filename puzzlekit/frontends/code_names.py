"""Reads off a function's bytecode the names through which it can reach data."""

import dis
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from types import CodeType
from typing import NamedTuple

from puzzlekit.support.data_flow import blocks_of

_ATTRIBUTE_READS = ("LOAD_ATTR", "LOAD_METHOD", "LOAD_SUPER_ATTR", "IMPORT_FROM")
_GLOBAL_READS = ("LOAD_GLOBAL", "LOAD_NAME", "LOAD_FROM_DICT_OR_GLOBALS")
_VARIABLE_READS = ("LOAD_FAST", "LOAD_DEREF", "STORE_FAST_LOAD_FAST", *_GLOBAL_READS)  # prefixes
_CONSTANT_READS = ("LOAD_CONST", "LOAD_COMMON_CONSTANT", "LOAD_SMALL_INT")
_SKIPPED = ("EXTENDED_ARG", "NOP")
_SHUFFLES = ("COPY", "SWAP")


class CodeNames(NamedTuple):
    """The names in one function and in the functions nested in it. A counter that is only added to is left out.

    Attributes:
        attributes: the attributes that it reads, of any object.
        imports: the modules that it imports. The name in a relative import starts with a dot.
        strings: its string constants.
        handed_on: each variable that is the first argument of a global function, with that function's name.
        escaping: the variables and globals that it uses otherwise than so, or to get at their attributes.
        compares_identities: whether it applies `is` to anything but a constant.
    """

    attributes: frozenset[str]
    globals: tuple[str, ...]
    imports: tuple[str, ...]
    strings: frozenset[str]
    handed_on: frozenset[tuple[str, str]]
    escaping: frozenset[str]
    compares_identities: bool


@lru_cache(maxsize=4096)
def names_in(code: CodeType) -> CodeNames:
    attributes: set[str] = set()
    global_names: set[str] = set()
    imports: set[str] = set()
    strings: set[str] = set()
    handed_on: set[tuple[str, str]] = set()
    escaping: set[str] = set()
    compares_identities = False
    for block in blocks_of(code):
        steps = [step for step in dis.get_instructions(block) if step.opname not in _SKIPPED]
        strings.update(_strings_in(block.co_consts))
        for position, step in enumerate(steps):
            following = [later for later in steps[position + 1 : position + 7] if later.opname not in _SHUFFLES]
            if _is_counted(step, following):
                continue
            if step.opname in _ATTRIBUTE_READS:
                attributes.add(step.argval)
            elif step.opname in _GLOBAL_READS:
                global_names.add(step.argval)
            elif step.opname == "IMPORT_NAME":
                is_relative = steps[position - 2].argval != 0
                imports.add(f".{step.argval}" if is_relative else step.argval)
            elif step.opname == "IS_OP":
                compares_identities |= step.is_jump_target or steps[position - 1].opname not in _CONSTANT_READS
            elif step.opname == "MATCH_CLASS":  # the names of its attributes are constants
                attributes.update(_strings_in(block.co_consts))
            if step.opname.startswith(_VARIABLE_READS) and not _loads_closure(step, block):
                loaded = list(step.argval) if isinstance(step.argval, tuple) else [step.argval]  # may be two at once
                if _takes_attribute(steps[position + 1]) or _is_counted(following[0], following[1:]):
                    loaded.pop()
                if loaded and _is_first_argument(steps, position):
                    handed_on.add((loaded.pop(0), steps[position - 1].argval))
                escaping.update(loaded)
    return CodeNames(
        frozenset(attributes),
        tuple(sorted(global_names)),
        tuple(sorted(imports)),
        frozenset(strings),
        frozenset(handed_on),
        frozenset(escaping),
        compares_identities,
    )


def _strings_in(constants: Sequence[object]) -> Iterator[str]:
    for constant in constants:
        if isinstance(constant, str):
            yield constant
        elif isinstance(constant, tuple):
            yield from _strings_in(constant)


def _is_counted(step: dis.Instruction, following: Sequence[dis.Instruction]) -> bool:
    """Whether the step reads an attribute or a global only to add a whole number to it, as in `self.calls += 1`."""
    if step.opname not in ("LOAD_ATTR", "LOAD_GLOBAL") or len(following) < 3:
        return False
    amount, addition, store = following[:3]
    is_number = amount.opname in ("LOAD_CONST", "LOAD_SMALL_INT") and type(amount.argval) is int
    is_stored_back = store.opname == step.opname.replace("LOAD", "STORE") and store.argval == step.argval
    return is_number and addition.argrepr == "+=" and is_stored_back


def _loads_closure(step: dis.Instruction, block: CodeType) -> bool:
    """Whether the step hands a variable's cell to a nested function, as Python does from 3.13 with `LOAD_FAST`."""
    return step.opname.startswith("LOAD_FAST") and step.argval in (*block.co_cellvars, *block.co_freevars)


def _takes_attribute(step: dis.Instruction) -> bool:
    return step.opname in (*_ATTRIBUTE_READS, "STORE_ATTR") and step.argval != "__class__"


def _is_first_argument(steps: Sequence[dis.Instruction], position: int) -> bool:
    """Whether the value that this step loads first stays on the stack until the global before it is called."""
    load = steps[position]
    if steps[position - 1].opname != "LOAD_GLOBAL" or not load.opname.startswith("LOAD_") or load.is_jump_target:
        return False
    height = dis.stack_effect(load.opcode, load.arg)  # counted from that value
    for before, step in pairwise(steps[position:]):
        if step.opname in ("PRECALL", "CALL") and step.arg == height and before.opname != "PRECALL":
            return True
        height += dis.stack_effect(step.opcode, step.arg)
        if height <= 1 or step.opcode in dis.hasjrel or step.opname in _SHUFFLES:
            return False
    return False
