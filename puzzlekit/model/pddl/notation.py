"""The ways in which people and language models write the actions of a planning task."""

import re
from collections.abc import Iterable

from puzzlekit.model.forms import Form
from puzzlekit.model.pddl.definition import Definition
from puzzlekit.model.pddl.formulas import Atom
from puzzlekit.model.puzzle import State

_NAME = r"[\w-]++"
_WORD_END = r"(?![\w-])"
_QUOTE = "['\"]?"


def _any_of(names: Iterable[str]) -> str:
    return f"(?:{'|'.join(map(re.escape, sorted(names))) or '(?!)'}){_WORD_END}"


def _move(state: State, action: str, arguments: str = "") -> Atom:
    return (action.lower(), *re.findall(_NAME, arguments.lower()))


def action_forms(definition: Definition) -> list[Form]:
    """The forms also match steps with a wrong name or wrong arguments, so that a replay can say what is wrong."""
    action = f"(?P<action>{_any_of(definition.actions)})"
    no_fact = f"(?P<action>(?!{_any_of([*definition.predicates, 'and', 'not'])})[a-z]{_NAME})"
    objects = f"(?P<arguments>(?:,? {_any_of(definition.objects)})++)"
    words = f"(?P<arguments>(?:[ ,]*+{_QUOTE}{_NAME}{_QUOTE})*+)"
    clause_end = r"(?= ?(?:[,.;:#\]'\"(]|- |->|$))"
    patterns = [
        rf"\( ?:?{_QUOTE}{action}{_QUOTE}{words} ?\)(?:\\$)?",  # (stack a b), perhaps with Markdown's line break
        rf"\[ ?{_QUOTE}{action}{_QUOTE}{words} ?\]",  # ["stack", "a", "b"]
        rf"{action} ?\({words} ?\)",  # stack(a, b)
        rf"{action}{objects}{clause_end}",  # STACK A B
        rf"{action}(?= ?(?:[,.;\]'\"]|$))",  # wait
        rf"\( ?{no_fact}{objects} ?\)",  # (fly a b)
        rf"^\( ?{no_fact}{words} ?\)(?= ?(?:[\[\\.,:]|- |$))",  # (fly here there), at the start of a line
        rf"^{no_fact}\({words} ?\)$",  # fly(a, b), alone on its line
    ]
    return [Form(pattern, _move) for pattern in patterns]
