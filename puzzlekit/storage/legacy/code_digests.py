"""The digests of code as the releases from 0.2 to 0.3.0 took them."""

from contextlib import suppress
from types import FunctionType
from typing import Any

from puzzlekit.model.code_digest import CodeHasher, Opaque
from puzzlekit.storage.legacy.older_attrs import HasherWithOlderAttrs
from puzzlekit.storage.legacy.other_ends import as_released

# Those releases hashed a function or class of puzzlekit's together with the name of its module. Here is all that a
# puzzle can reach, by the module that it was in. Do not update this table when a module moves.
_MEMBERS = {
    "analysis.cache": "cache",
    "analysis.check": "check",
    "analysis.derive": "derive",
    "analysis.distances": "Distances distances",
    "analysis.explore": "explore graph",
    "analysis.prove": "prove",
    "analysis.solve": "distance solve",
    "analysis.verify": "verify",
    "authoring": "as_state",
    "experiments.grade": "grade",
    "experiments.grader": "Grader",
    "experiments.sample": "sample",
    "experiments.sweep": "sweep",
    "experiments.sweep_result": "Sweep",
    "model.errors": "EngineDeclined LimitReached PuzzleError PuzzlekitError UsageError suggestion",
    "model.finite": "FinitePuzzle",
    "model.forms": "Form Idle",
    "model.puzzle": "Puzzle",
    "model.reposing": "with_ends",
    "model.results": (
        "Cache Check Derivation Distance Exploration Grading Sample Solution SolverCheck Theorem Verification"
    ),
    "model.rods.drawing": "sized_disk",
    "model.rods.puzzle": "RodMove Rods",
    "model.rods.stacks": "Stack Stacks rod_names stacks",
    "model.rods.task": "RodsTask",
    "model.scenes": "Shape",
    "model.solver": "Moves Solver",
    "model.text": "brief",
    "testing": "check_heuristic check_puzzle reachable_states walks",
    "views.export": "Export export",
    "views.pictures": "View",
    "views.plot": "plot",
    "views.show": "show",
    "views.tables": "table",
}
_OLD_MODULES = {name: f"puzzlekit.{module}" for module, names in _MEMBERS.items() for name in names.split()}


class _HasherWithModules(CodeHasher):
    def _text(self, value: Any, names: frozenset[str] = frozenset()) -> str:
        return super()._text(as_released(value), names)

    def module_name(self, module: str, member: str = "") -> str:
        if not module.startswith("puzzlekit."):
            return module
        return _OLD_MODULES.get(member.partition(".")[0], module)


class _HasherBefore03(_HasherWithModules):
    """Had no special case for `attrs.evolve`, which makes a difference from Python 3.13 on."""

    def function_text(self, function: FunctionType) -> str:
        return self.label_or_name(function)


class _WithModulesAndOlderAttrs(HasherWithOlderAttrs, _HasherWithModules):
    pass


class _Before03WithOlderAttrs(HasherWithOlderAttrs, _HasherBefore03):
    pass


def old_digests(value: Any, family: Any) -> list[str]:
    """What `source_digest` gave in release 0.3.0, and what it gave before. A digest that was opaque is left out."""
    digests = []
    for hasher in _HasherWithModules, _HasherBefore03, _WithModulesAndOlderAttrs, _Before03WithOlderAttrs:
        with suppress(Opaque):
            digests.append(hasher(family).digest(value))
    return list(dict.fromkeys(digests))
