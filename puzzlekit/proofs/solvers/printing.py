"""Prints a solver's program in two forms: as steps in words, as a textbook would, and as a Python module.

Of the procedures that differ only in constants, only one is printed: their *model*, whose parameters replace those
constants. A procedure's first parameter `n` is its level. In the outermost body, `n` is the size of the puzzle.
"""

from collections.abc import Callable, Iterator
from itertools import count
from typing import Any, TypeAlias

from puzzlekit.proofs.solvers.program import Body, CallStep, MoveStep, SolverProgram
from puzzlekit.proofs.solvers.renaming import models_of
from puzzlekit.proofs.solvers.templates import ITSELF, AffineNumber, MoveNaming, MoveTemplate, TextTemplate

Parameters: TypeAlias = dict[Any, str]  # from a model's constant to the name of the parameter that replaces it
Branch: TypeAlias = tuple[str | None, Body | None]  # a condition on n, or None for "otherwise", and its body

_HEIGHT = "size"  # the printed name of the *height*, the whole puzzle's level; passed only if some move needs it
_PARAMETER_LETTERS = "abcdefghijkl"  # stops short of n

_HOW_TO_ATTACH = """To attach it to the puzzle's class:

    @property
    def solvers(self):
        return {"mine": lambda: solve(self)}
"""
_SOLVE_DIRECTLY = """def solve(puzzle):
    return moves(puzzle.n)"""
# `prove --solver` knows this function by its text, so a change to it must still recognise the files that users have.
STEP_TARGETS = {False: "move, after", True: "move, after, _"}  # by whether `successors` yields costs
SOLVE_BY_LOOKUP = '''def solve(puzzle):
    """The puzzle's own moves, for which those above stand."""
    state = puzzle.start
    for wanted in moves(puzzle.n):
        for {step} in puzzle.successors(state):
            if {name} == wanted:
                break
        else:
            raise ValueError(f"The move {{wanted}} cannot be played.")
        yield move
        state = after'''


class SolverPrinter:
    """Prints a program whose moves are templates, which yield moves or names of moves as `naming` says.

    `rods` says that each move ends in (from rod, to rod), and selects names such as `transfer`, `source` and `target`.
    """

    def __init__(self, program: SolverProgram, naming: MoveNaming, tick: Callable[[], None], *, rods: bool) -> None:
        self._program = program
        self._naming = naming
        self._renamed = models_of(program, tick)
        models = list(dict.fromkeys(renamed.model for renamed in self._renamed.values()))
        self._parameters = {model: self._parameters_of(model, rods=rods) for model in models}
        self._titles = dict(zip(models, _numbered("transfer" if rods else "procedure", len(models)), strict=True))
        self._needs_height = any(_uses_height(template) for template in _templates_in(program))

    def _parameters_of(self, model: int, *, rods: bool) -> Parameters:
        renamings = [renamed.renaming for renamed in self._renamed.values() if renamed.model == model]
        varying = [constant for constant in renamings[0] if any(names[constant] != constant for names in renamings)]
        moves = [step.move.value for step in self._program.procedures[model].usual if isinstance(step, MoveStep)]
        if rods and moves and all(type(constant) is str for constant in varying):
            return _rod_parameters(varying, source=moves[0][-2], target=moves[-1][-1])
        names = (f"{letter}{suffix or ''}" for suffix in count() for letter in _PARAMETER_LETTERS)
        return dict(zip(varying, names, strict=False))

    def _signature(self, model: int) -> list[str]:
        levels = ["n", _HEIGHT] if self._needs_height else ["n"]
        return [*levels, *self._parameters[model].values()]

    def procedures(self) -> list[dict[str, Any]]:
        """Describe each model in words: its `name`, `parameters`, usual `steps`, and `cases` by level."""
        described = []
        for model, parameters in self._parameters.items():
            procedure = self._program.procedures[model]
            cases = sorted(procedure.cases.items())
            described.append(
                {
                    "name": self._titles[model],
                    "parameters": self._signature(model),
                    "steps": self._steps(procedure.usual, parameters),
                    "cases": {level: self._steps(body, parameters) for level, body in cases},
                }
            )
        return described

    def solutions(self) -> list[dict[str, Any]]:
        """Describe the outermost body in words, as branches that each have a `condition` on n and their `steps`.

        The last condition is None, for all other sizes. The steps are None where there is no solution.
        """
        return [
            {"condition": condition, "steps": None if body is None else self._steps(body, {}, outermost=True)}
            for condition, body in self._outermost_branches()
        ]

    def _outermost_branches(self) -> list[Branch]:
        program = self._program
        loop = len(program.usual)
        branches: list[Branch] = [
            (f"n == {level - program.offset}", body) for level, body in sorted(program.cases.items())
        ]
        printed = [None if body is None else self._steps(body, {}) for body in program.usual]
        for remainder, body in enumerate(program.usual[:-1]):
            if printed[remainder] != printed[-1]:
                branches.append((f"n % {loop} == {(remainder - program.offset) % loop}", body))
        return [*branches, (None, program.usual[-1])]

    def _steps(self, body: Body, parameters: Parameters, *, outermost: bool = False, python: bool = False) -> list[str]:
        """Print each step of a body, in words or as Python."""
        steps = []
        for step in body:
            if isinstance(step, CallStep):
                call = self._call(step, parameters, outermost=outermost, python=python)
                steps.append(f"yield from {call}" if python else call)
                continue
            template = _in_terms_of_size(step.move, self._program.offset) if outermost else step.move
            if python:
                steps.append(f"yield {_move_in_python(template, parameters)}")
            else:
                steps.append(_move_in_words(template, parameters))
        return steps

    def _call(self, step: CallStep, parameters: Parameters, *, outermost: bool, python: bool) -> str:
        model, renaming = self._renamed[step.procedure]
        offset = self._program.offset if outermost else 0
        arguments = [_sum([(1, "n")], offset - step.drop)]
        if self._needs_height:
            arguments.append(_sum([(1, "n")], offset) if outermost else _HEIGHT)
        for model_constant in self._parameters[model]:
            constant = renaming[model_constant]
            if constant in parameters:
                arguments.append(parameters[constant])
            else:
                arguments.append(_literal(constant) if python else str(constant))
        return f"{self._titles[model]}({', '.join(arguments)})"

    def python(self, header: str, *, yields_costs: bool) -> str:
        """Return the source of a module of generators, whose docstring begins with `header`."""
        parts = [f'"""{header}\n\n{_HOW_TO_ATTACH}"""']
        for model, parameters in self._parameters.items():
            branches: list[Branch] = [
                ("n > 0" if case is None else f"n == {case}", body)
                for case, body in self._program.procedures[model].bodies
                if body or case is not None  # an empty usual body needs no branch
            ]
            definition = f"def {self._titles[model]}({', '.join(self._signature(model))}):"
            parts.append("\n".join([definition, *self._if_chain(branches, parameters)]))
        parts.append("\n".join(["def moves(n):", *self._if_chain(self._outermost_branches(), {}, outermost=True)]))
        by_lookup = SOLVE_BY_LOOKUP.format(name=self._naming.code, step=STEP_TARGETS[yields_costs])
        parts.append(_SOLVE_DIRECTLY if self._naming is ITSELF else by_lookup)
        return "\n\n\n".join(parts) + "\n"

    def _if_chain(self, branches: list[Branch], parameters: Parameters, *, outermost: bool = False) -> list[str]:
        """Return the indented lines of a function's body."""
        lines: list[str] = []
        for condition, body in branches:
            if body is None:
                steps = ['raise ValueError(f"There is no solution for n = {n}.")']
            else:
                steps = self._steps(body, parameters, outermost=outermost, python=True) or ["yield from ()"]
            if condition:
                lines += [f"{'elif' if lines else 'if'} {condition}:", *_indented(steps)]
            elif lines:
                lines += ["else:", *_indented(steps)]
            else:
                lines += steps
        return _indented(lines)


def _indented(lines: list[str]) -> list[str]:
    return [f"    {line}" for line in lines]


def _numbered(stem: str, how_many: int) -> list[str]:
    """Return names such as "spare1" and "spare2", or just "spare" if one is enough."""
    if how_many == 1:
        return [stem]
    return [f"{stem}{number}" for number in range(1, how_many + 1)]


def _rod_parameters(rods: list[str], *, source: str, target: str) -> Parameters:
    """`source` is the rod that the procedure's first own move leaves, and `target` is where its last one arrives."""
    parameters = {}
    if source in rods:
        parameters[source] = "source"
    if target in rods and target != source:
        parameters[target] = "target"
    spares = [rod for rod in rods if rod not in parameters]
    return parameters | dict(zip(spares, _numbered("spare", len(spares)), strict=True))


def _templates_in(program: SolverProgram) -> Iterator[MoveTemplate]:
    bodies = [body for procedure in program.procedures.values() for _, body in procedure.bodies]
    bodies += [body for body in program.cases.values() if body]  # the usual outermost bodies hold only calls
    return (step.move for body in bodies for step in body if isinstance(step, MoveStep))


def _uses_height(template: Any) -> bool:
    if isinstance(template, AffineNumber):
        return template.per_height != 0
    if isinstance(template, TextTemplate):
        return _uses_height(template.tokens)
    return isinstance(template, tuple) and any(map(_uses_height, template))


def _in_terms_of_size(template: Any, offset: int) -> Any:
    """Rewrite a template for the outermost body, where both the level and the height are n + offset."""
    if isinstance(template, AffineNumber):
        slope = template.per_level + template.per_height
        return AffineNumber(slope, 0, template.constant + slope * offset)
    if isinstance(template, TextTemplate):
        return TextTemplate(_in_terms_of_size(template.tokens, offset))
    if isinstance(template, MoveTemplate):
        return MoveTemplate(_in_terms_of_size(template.value, offset), _in_terms_of_size(template.text, offset))
    if isinstance(template, tuple):
        return tuple(_in_terms_of_size(part, offset) for part in template)
    return template


def _sum(terms: list[tuple[int, str]], constant: int) -> str:
    """Print (factor, variable) pairs and a constant as a sum, such as "2 * size - n + 1"."""
    parts = []
    for factor, variable in sorted(terms, reverse=True):
        parts.append((factor, variable if abs(factor) == 1 else f"{abs(factor)} * {variable}"))
    parts.append((constant, str(abs(constant))))
    signed = [f"{'-' if factor < 0 else '+'} {text}" for factor, text in parts if factor]
    return " ".join(signed).removeprefix("+ ") or "0"


def _number(number: AffineNumber) -> str:
    return _sum([(number.per_level, "n"), (number.per_height, _HEIGHT)], number.constant)


def _literal(value: Any) -> str:
    return f'"{value}"' if type(value) is str and value.isalnum() else repr(value)


def _move_in_words(template: MoveTemplate, parameters: Parameters) -> str:
    name_of = {str(constant): name for constant, name in parameters.items()}
    tokens = template.text.tokens
    text = "".join(
        _number(token) if isinstance(token, AffineNumber) else name_of.get(str(token), str(token)) for token in tokens
    )
    begins_with_word = type(tokens[0]) is str and len(tokens[0]) > 1 and tokens[0] not in name_of
    return text if begins_with_word else f"play {text}"  # a bare "n - 1" or "A" would not read as a step


def _move_in_python(template: MoveTemplate, parameters: Parameters) -> str:
    code = _expression(template.value, parameters)
    if type(template.value) is tuple and len(template.value) > 1:
        return code[1:-1]  # a yielded tuple needs no parentheses
    return code


def _expression(template: Any, parameters: Parameters) -> str:
    if isinstance(template, AffineNumber):
        return _number(template)
    if isinstance(template, TextTemplate):
        return _f_string(template, parameters)
    if type(template) is tuple:
        parts = ", ".join(_expression(part, parameters) for part in template)
        return f"({parts},)" if len(template) == 1 else f"({parts})"
    if type(template) in (int, str) and template in parameters:
        return parameters[template]
    return _literal(template)


def _f_string(template: TextTemplate, parameters: Parameters) -> str:
    text = ""
    for token in template.tokens:
        if isinstance(token, AffineNumber) or token in parameters:
            text += "{" + _expression(token, parameters) + "}"
        else:
            text += str(token).replace("{", "{{").replace("}", "}}")
    return f"f{text!r}"
