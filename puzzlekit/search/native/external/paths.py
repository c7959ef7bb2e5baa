"""Recovers the solution from the layers of a finished search on disk, which keeps no parents."""

from puzzlekit.rules.rule_set import Code
from puzzlekit.rules.symmetry import Symmetry
from puzzlekit.search.native.external import tasks
from puzzlekit.search.native.external.runs import Span
from puzzlekit.search.native.external.search import DiskSearch
from puzzlekit.search.native.stores.paths import descend
from puzzlekit.support.errors import InternalError


class _SideLayers:
    """The layers of one side: number 0 searched from the start, and number 1 from the goals."""

    def __init__(self, search: DiskSearch, number: int) -> None:
        self._search = search
        self._number = number
        self._layers = search.sides[number].layers

    def lies_at(self, code: Code, depth: int) -> bool:
        shape = self._search.files.shape
        record = self._search.model.forms[self._number].record(code)
        key = shape.key(record, 0)
        slices = self._search.files.slices(Span(key, key + 1), [self._layers[depth].runs], most=1)
        return any(len(shape.intersection(record, parts)) for (parts,) in slices)

    def path_to_seed(self, code: Code, depth: int) -> list[Code]:
        """Return the states from a state at this depth back to where this side began."""
        if rules := self._search.model.rules:
            undoing_rules = rules if self._number else rules.reversed
            if undoing_rules:
                return descend(self, undoing_rules, code, depth)
        # Otherwise each earlier layer is expanded again, until it gives a parent. With costs, a move may skip layers.
        codes = [code]
        for earlier in reversed(range(depth)):
            cost = self._layers[depth].cost - self._layers[earlier].cost
            runs = self._layers[earlier].runs
            parent = self._search.round(tasks.find_parent, self._number, [runs], codes[-1], cost).hit
            if parent is not None:
                codes.append(parent)
                depth = earlier
        if depth:
            raise InternalError(f"The path could not be recovered: a state at depth {depth} has no parent.")
        return codes


def distance_of(search: DiskSearch) -> int:
    """Return the number of moves in the solution, for a search without costs that met a goal or its other side."""
    progress = search.progress
    if progress.ending == "goal":
        return len(progress.sides[0].layers) - 1
    number, depth = progress.ends
    return len(progress.sides[number].layers) - 1 + depth


def path_of(search: DiskSearch, code: Code) -> list[Code]:
    """Return the states from the start to a goal. `code` is the goal, or the state at which the two sides met."""
    progress, model = search.progress, search.model
    if progress.ending == "goal":
        return _SideLayers(search, 0).path_to_seed(code, len(progress.sides[0].layers) - 1)[::-1]
    number, opposite_depth = progress.ends
    side = _SideLayers(search, number)
    depth = len(progress.sides[number].layers) - 1
    # `code` is canonical for the opposite side. The state that this side reached may be any member of its orbit.
    orbit = [symmetry(code) for symmetry in model.groups[number - 1]] or [code]
    candidates = (_preimage(model.mirror, image) for image in orbit)
    middle = next(candidate for candidate in candidates if side.lies_at(candidate, depth))
    if model.mirror and model.rules:
        to_start = side.path_to_seed(middle, depth)
        to_goal = descend(side, model.rules, middle, opposite_depth, model.mirror)
    else:
        forward_depth, backward_depth = (opposite_depth, depth) if number else (depth, opposite_depth)
        to_start = _SideLayers(search, 0).path_to_seed(middle, forward_depth)
        to_goal = _SideLayers(search, 1).path_to_seed(middle, backward_depth)
    return to_start[::-1] + to_goal[1:]


def _preimage(mirror: Symmetry | None, image: Code) -> Code:
    """Return the state that the mirror maps to this image."""
    if mirror is None:
        return image
    return tuple(values.index(image[variable]) for variable, values in zip(*mirror, strict=True))
