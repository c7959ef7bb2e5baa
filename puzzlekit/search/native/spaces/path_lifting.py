"""Turns a path through a reduced space into a path of the problem itself.

The path's states may be symmetric images of the real ones, and their irrelevant variables never change.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

import numpy as np

from puzzlekit.rules.rule_set import Code, Rule
from puzzlekit.search.native.packed.transitions import RuleTransitions
from puzzlekit.search.native.stores.sparse.kernels import list_successors
from puzzlekit.search.native.stores.sparse.renamer import Renamer
from puzzlekit.support.arrays import Array
from puzzlekit.support.errors import InternalError


class PathLifter:
    """`rules` are those of the transitions. The label of each is the problem's own rule."""

    def __init__(self, transitions: RuleTransitions, rules: Sequence[Rule], tick: Callable[[], None]) -> None:
        self._transitions = transitions
        self._rules = rules
        self._tick = tick
        self._worker = transitions.worker()
        # With each rule's number as its cost, the kernel tells which rule made each successor.
        numbers = np.arange(len(rules), dtype=np.int64)
        self._moves = transitions.moves._replace(costs=numbers, fractions=numbers[:0], has_costs=1)

    def lifted(self, path: Sequence[Code], renamer: Renamer | None) -> list[Code]:
        lifted = [path[0]]
        for code, following in pairwise(self._without_renaming(path, renamer) if renamer else path):
            successors, rules = self._successors(code)
            rule = rules[_cheapest(self._equal(successors, following), rules)]
            lifted.append(rule.label.fire(lifted[-1]))
        return lifted

    def _without_renaming(self, path: Sequence[Code], renamer: Renamer) -> Iterator[Code]:
        traced = renamer.new_trace()
        yield path[0]
        for code, following in pairwise(path):
            successors, rules = self._successors(code)
            canonical = renamer.canonicalise(successors.flatten()).reshape(successors.shape)
            is_as_stored = self._equal(successors, following)  # A* stores its first states without renaming them
            item = _cheapest(is_as_stored | self._equal(canonical, following), rules)
            yield renamer.restored(self._transitions.unpack(successors[item])[0], traced)
            if not is_as_stored[item]:
                renamer.canonicalise(successors[item], traced)

    def _successors(self, code: Code) -> tuple[Array, list[Rule]]:
        """A matrix of the packed successors, and the rule that makes each."""
        self._tick()
        width = self._transitions.width
        count = list_successors(self._moves, self._worker, np.array(self._transitions.pack(code), np.uint64))
        successors = self._worker.batch[: count * width].reshape(count, width).copy()
        return successors, [self._rules[number] for number in self._worker.costs[:count].tolist()]

    def _equal(self, states: Array, code: Code) -> Array:
        is_equal: Array = (states == np.array(self._transitions.pack(code), np.uint64)).all(axis=1)
        return is_equal


def _cheapest(is_match: Array, rules: Sequence[Rule]) -> int:
    if not is_match.any():
        raise InternalError("The search made a move that the rules do not have.")
    return min((item for item in range(len(rules)) if is_match[item]), key=lambda item: rules[item].cost)
