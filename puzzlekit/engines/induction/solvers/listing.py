"""Writes a program down: as a textbook would, and as Python."""

from collections.abc import Callable, Iterator
from string import ascii_lowercase
from typing import Any

from puzzlekit.engines.induction.solvers.program import Body, Play, Program
from puzzlekit.engines.induction.solvers.renaming import instances_of, numbers_in
from puzzlekit.engines.induction.solvers.templates import ITSELF, Naming, Number, Text

Names = dict[Any, str]  # of the constants that are parameters

_HEIGHT = "size"  # the level of the whole puzzle


class Listing:
    def __init__(self, program: Program, naming: Naming, tick: Callable[[], None], *, rods: bool) -> None:
        self._program, self._naming, self._instances = program, naming, instances_of(program, tick)
        self._parameters: dict[int, Names] = {}
        for model in dict.fromkeys(instance.model for instance in self._instances.values()):
            renamings = [renaming for other, renaming in self._instances.values() if other == model]
            varying = [name for name in renamings[0] if any(renaming[name] != name for renaming in renamings)]
            self._parameters[model] = _named(varying, program.procedures[model].usual if rods else None)
        stem, numbers = "transfer" if rods else "procedure", range(1, len(self._parameters) + 1)
        self._titles = {m: stem + str(k) * (len(numbers) > 1) for m, k in zip(self._parameters, numbers, strict=True)}
        bodies = [body for one in program.procedures.values() for _, body in one.bodies] + list(program.cases.values())
        plays = (step for body in bodies for step in body or () if isinstance(step, Play))
        self._levels = ["n", *[_HEIGHT] * any(number.per_height for play in plays for number in numbers_in(play.move))]

    def procedures(self) -> list[dict[str, Any]]:
        return [
            {"name": self._titles[model], "parameters": [*self._levels, *names.values()]}
            | {"steps": self._steps(self._program.procedures[model].usual, names, self._in_words)}
            | {
                "cases": {
                    k: self._steps(body, names, self._in_words)
                    for k, body in sorted(self._program.procedures[model].cases.items())
                }
            }
            for model, names in self._parameters.items()
        ]

    def solutions(self) -> list[dict[str, Any]]:
        """For each kind of size: its `condition`, which is None for all others, and its `steps`, or None."""
        return [
            {
                "condition": condition,
                "steps": None if body is None else self._steps(body, {}, self._in_words, outermost=True),
            }
            for condition, body in self._branches()
        ]

    def _branches(self) -> Iterator[tuple[str | None, Body | None]]:
        program, loop = self._program, len(self._program.usual)
        yield from ((f"n == {level - program.offset}", body) for level, body in sorted(program.cases.items()))
        calls = [body and self._steps(body, {}, self._in_words) for body in program.usual]
        for remainder, body in enumerate(program.usual[:-1]):
            if calls[remainder] != calls[-1]:
                yield f"n % {loop} == {(remainder - program.offset) % loop}", body
        yield None, program.usual[-1]

    def _steps(
        self,
        body: Body,
        names: Names,
        spell: Callable[[Any, Names], str],
        *,
        outermost: bool = False,
        code: bool = False,
    ) -> list[str]:
        shift = self._program.offset * outermost
        steps = []
        for step in body:
            if isinstance(step, Play):
                move = spell(_shifted(step.move, shift) if outermost else step.move, names)
                steps.append(f"yield {move}" if code else move)
                continue
            model, renaming = self._instances[step.procedure]
            constants = (renaming[constant] for constant in self._parameters[model])
            levels = [_sum([(1, "n")], shift - step.drop), _sum([(1, "n")], shift) if outermost else _HEIGHT]
            arguments = [
                *levels[: len(self._levels)],
                *(names.get(c) or (_literal(c) if code else str(c)) for c in constants),
            ]
            steps.append("yield from " * code + f"{self._titles[model]}({', '.join(arguments)})")
        return steps

    @staticmethod
    def _in_words(template: Any, names: Names) -> str:
        spelt = {str(constant): name for constant, name in names.items()}
        pieces = template.text.pieces
        text = "".join(
            _number(piece) if isinstance(piece, Number) else spelt.get(str(piece), str(piece)) for piece in pieces
        )
        return text if type(pieces[0]) is str and len(pieces[0]) > 1 and pieces[0] not in spelt else f"play {text}"

    @staticmethod
    def _in_python(template: Any, names: Names) -> str:
        code = _expression(template.value, names)
        return code[1:-1] if type(template.value) is tuple and len(template.value) > 1 else code

    def python(self, header: str) -> str:
        parts = [f'"""{header}\n\n{_USE}"""']
        for model, names in self._parameters.items():
            lines = [f"def {self._titles[model]}({', '.join([*self._levels, *names.values()])}):"]
            bodies = self._program.procedures[model].bodies
            branches = [("n > 0" if case is None else f"n == {case}", body) for case, body in bodies if body or case]
            parts.append("\n".join(lines + self._chain(branches, names)))
        parts.append("\n".join(["def moves(n):", *self._chain(list(self._branches()), {}, outermost=True)]))
        parts.append(_AS_THEY_ARE if self._naming is ITSELF else _LOOKED_UP.format(part=self._naming.code))
        return "\n\n\n".join(parts) + "\n"

    def _chain(self, branches: list[tuple[Any, Any]], names: Names, *, outermost: bool = False) -> list[str]:
        lines = []
        for at, (condition, body) in enumerate(branches):
            steps = ['raise ValueError(f"There is no solution for n = {n}.")']
            if body is not None:
                steps = self._steps(body, names, self._in_python, outermost=outermost, code=True) or ["yield from ()"]
            head = [f"{'elif' if at else 'if'} {condition}:"] if condition else ["else:"] * bool(at)
            lines += [*head, *("    " * len(head) + step for step in steps)]
        return [f"    {line}" for line in lines]


_USE = """To attach it to the puzzle's class:

    @property
    def solvers(self):
        return {"mine": lambda: solve(self)}
"""
_AS_THEY_ARE = """def solve(puzzle):
    return moves(puzzle.n)"""
_LOOKED_UP = '''def solve(puzzle):
    """The puzzle's own moves, for which those above stand."""
    state = puzzle.start
    for wanted in moves(puzzle.n):
        for move, after in puzzle.successors(state):
            if {part} == wanted:
                break
        else:
            raise ValueError(f"The move {{wanted}} cannot be played.")
        yield move
        state = after'''


def _named(constants: list[Any], rod_moves: Body | None) -> Names:
    ends = [step.move.value[-2:] for step in rod_moves or () if isinstance(step, Play)]
    if not ends or not set(constants) <= {constant for constant in constants if type(constant) is str}:
        return dict(
            zip(
                constants,
                (f"{letter}{k or ''}" for k in range(len(constants)) for letter in ascii_lowercase[:12]),
                strict=False,
            )
        )
    names = {ends[-1][1]: "target"} | {ends[0][0]: "source"}
    spares = [constant for constant in constants if constant not in names]
    names = {rod: names[rod] for rod in (ends[0][0], ends[-1][1]) if rod in constants}
    return names | {rod: "spare" + str(k) * (len(spares) > 1) for k, rod in enumerate(spares, 1)}


def _shifted(template: Any, shift: int) -> Any:
    """For the outermost body, where the level and the height are both n plus the shift."""
    if isinstance(template, Number):
        slope = template.per_level + template.per_height
        return Number(slope, 0, template.constant + slope * shift)
    if isinstance(template, Text):
        return Text(_shifted(template.pieces, shift))
    if not isinstance(template, tuple):
        return template
    parts = [_shifted(part, shift) for part in template]
    return tuple(parts) if type(template) is tuple else type(template)(*parts)


def _sum(terms: list[tuple[int, str]], constant: int) -> str:
    parts = [(c, f"{abs(c)} * " * (abs(c) != 1) + name) for c, name in sorted(terms, reverse=True)]
    signed = [f"{'-' if c < 0 else '+'} {text}" for c, text in [*parts, (constant, str(abs(constant)))] if c]
    return " ".join(signed).removeprefix("+ ") or "0"


def _number(number: Number) -> str:
    return _sum([(number.per_level, "n"), (number.per_height, _HEIGHT)], number.constant)


def _literal(value: Any) -> str:
    return f'"{value}"' if type(value) is str and value.isalnum() else repr(value)


def _expression(template: Any, names: Names) -> str:
    if isinstance(template, Number):
        return _number(template)
    if type(template) is tuple:
        return f"({', '.join(_expression(part, names) for part in template)}{',' * (len(template) == 1)})"
    if not isinstance(template, Text):
        return names.get(template) or _literal(template) if type(template) in (int, str) else repr(template)
    slots = (
        f"{{{_expression(p, names)}}}"
        if isinstance(p, Number) or p in names
        else str(p).replace("{", "{{").replace("}", "}}")
        for p in template.pieces
    )
    return "f" + repr("".join(slots))
