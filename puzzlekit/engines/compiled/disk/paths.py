"""Reads the solution off a finished search on disk."""

from puzzlekit.engines.compiled.disk import tasks
from puzzlekit.engines.compiled.disk.runs import Span
from puzzlekit.engines.compiled.disk.search import DiskSearch
from puzzlekit.engines.compiled.paths import descend
from puzzlekit.engines.structure.symmetry import Symmetry
from puzzlekit.model.errors import InternalError
from puzzlekit.model.rules import Code


class _Side:
    def __init__(self, search: DiskSearch, number: int) -> None:
        self._search, self._number, self._layers = search, number, search.sides[number].layers

    def lies_at(self, code: Code, depth: int) -> bool:
        shape, record = self._search.files.shape, self._search.model.forms[self._number].record(code)
        span = Span(key := shape.key(record, 0), key + 1)
        slices = self._search.files.slices(span, [self._layers[depth].runs], 1)
        return any(len(shape.intersection(record, parts)) for (parts,) in slices)

    def to_seed(self, code: Code, depth: int) -> list[Code]:
        """With no reversed rules, each layer is expanded once more, until a parent turns up."""
        if (rules := self._search.model.rules) and (steps := rules if self._number else rules.reversed):
            return descend(self, steps, code, depth)
        codes, layers = [code], self._layers
        for earlier in reversed(range(depth)):
            details = codes[-1], layers[depth].cost - layers[earlier].cost
            parent = self._search.round(tasks.find_parent, self._number, [layers[earlier].runs], *details).hit
            if parent is not None:
                codes.append(parent)
                depth = earlier
        if depth:
            raise InternalError(f"The search lost its way back at depth {depth}.")
        return codes


def distance_of(search: DiskSearch) -> int:
    """In moves, for a search with no costs that met a goal or the other end."""
    ledger = search.ledger
    if ledger.ending == "goal":
        return len(ledger.sides[0].layers) - 1
    number, depth = ledger.ends
    return len(ledger.sides[number].layers) - 1 + depth


def path_of(search: DiskSearch, code: Code) -> list[Code]:
    """From the start to a goal. `code` is the goal, or the state where the ends met."""
    ledger, model = search.ledger, search.model
    if ledger.ending == "goal":
        return _Side(search, 0).to_seed(code, len(ledger.sides[0].layers) - 1)[::-1]
    number, far = ledger.ends
    side, near, mirror = _Side(search, number), len(ledger.sides[number].layers) - 1, model.mirror
    # The other end stored one of several mirror images, and this side may have reached another.
    images = [symmetry(code) for symmetry in model.groups[number - 1]] or [code]
    middle = next(one for one in (_before(mirror, image) for image in images) if side.lies_at(one, near))
    if mirror and model.rules:
        return side.to_seed(middle, near)[:0:-1] + descend(side, model.rules, middle, far, mirror)
    depths = (far, near) if number else (near, far)
    return _Side(search, 0).to_seed(middle, depths[0])[:0:-1] + _Side(search, 1).to_seed(middle, depths[1])


def _before(mirror: Symmetry | None, image: Code) -> Code:
    if mirror is None:
        return image
    return tuple(values.index(image[variable]) for variable, values in zip(*mirror, strict=True))
