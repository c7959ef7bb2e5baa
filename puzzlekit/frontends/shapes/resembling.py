"""Gives each size of a family a shape that is built like the shape of one other size.

A small size says too little about its own shape: one disk is in any order, and three bits look like a counter. A proof
needs the variables of all sizes to mean the same.
"""

from collections import Counter
from contextlib import suppress
from typing import Any, NamedTuple

from puzzlekit.frontends.shapes.domains import Domain, Misfit
from puzzlekit.frontends.shapes.inference import column_of, common_kind, items_of, towers_for
from puzzlekit.frontends.shapes.layout import Layout
from puzzlekit.frontends.shapes.sampling import Sample
from puzzlekit.frontends.shapes.shape import Flags, Leaf, Part, Row, Shape
from puzzlekit.frontends.shapes.stacks import Only, Slots, Towers
from puzzlekit.model.task import Task
from puzzlekit.support.errors import Untraceable


class ModelShape(NamedTuple):
    """The closed shape of one size of a family, which the shapes of its other sizes are to resemble."""

    shape: Shape
    size: int
    wanted_size: int
    is_closed: bool = False  # whether the new shape is to have all the model's values, as it will not be traced


def layout_like(task: Task, model: ModelShape) -> Layout:
    """A layout that holds the start and the goal, and is built like the model's. Raises ValueError if there is none."""
    try:
        shape = resembling(model, Sample([task.start], []))
        shape.include(task.start)
        if task.has_goal_state:
            with suppress(Misfit):
                shape.include(task.goal)
        return Layout(shape)
    except Untraceable as obstacle:
        raise ValueError(str(obstacle)) from None


def resembling(model: ModelShape, sample: Sample) -> Shape:
    """A shape for the sample that is built as the model's is. Raises Misfit."""
    return _Resembler(model).shape(model.shape, sample)


class _Resembler:
    def __init__(self, model: ModelShape) -> None:
        self._model = model
        self._uses = Counter(id(shape.domain) for shape in model.shape.walk() if type(shape) is Leaf)
        self._domains: dict[int, Domain] = {}

    def _domain(self, like: Domain) -> Domain:
        """A shared domain is an alphabet, which must be the same at every size even if a small one uses less of it."""
        if self._uses[id(like)] == 1:
            return Domain(like.known if self._model.is_closed else ())
        is_alphabet = len(like.known) < self._model.size
        return self._domains.setdefault(id(like), Domain(like.known if is_alphabet else ()))

    def shape(self, like: Shape, sample: Sample) -> Shape:
        match like:
            case Leaf():
                return Leaf(self._domain(like.domain))
            case Flags():
                return Flags(like.kind, Domain(self._members(like.universe.values)))
            case Only():
                return Only(self.shape(like.stacks, column_of(sample, lambda value: (value,))))
            case Slots():
                return Slots(like.kind, len(sample.states[0]), is_top_first=like.is_top_first)
            case Towers():
                if towers := towers_for(sample, like.kind, [like.size_of], [like.descends]):
                    towers.spread(like)
                    return towers
            case Row() if common_kind(sample) is like.kind and len(set(map(len, map(items_of, sample.states)))) == 1:
                return self._row(like, sample)
        raise Misfit("its states have another shape at another size")

    def _members(self, members: list[Any]) -> range:
        """If the members are the integers up to about the model's size, those up to about the wanted size."""
        size, wanted_size = self._model.size, self._model.wanted_size
        if abs(len(members) - size) > 1 or set(map(type, members)) != {int} or members[-1] - members[0] >= len(members):
            return range(0)
        return range(members[0], members[-1] + 1 + wanted_size - size)

    def _row(self, like: Row, sample: Sample) -> Row:
        length = len(items_of(sample.states[0]))
        parts = like.parts
        if length != like.length:
            if not isinstance(parts[0].places, int):
                parts = [Part(tuple(range(length)), parts[0].shape)]
            else:  # the places at the ends may be special, so those in the middle are repeated or left out
                middle = like.length // 2
                ends = min(length // 2, middle - 1)
                chosen = [*parts[:ends], *[parts[middle]] * (length - 2 * ends), *parts[like.length - ends :]]
                parts = [Part(place, part.shape) for place, part in enumerate(chosen)]
        return Row(like.kind, length, [self._part(part, sample) for part in parts])

    def _part(self, like: Part, sample: Sample) -> Part:
        column = column_of(sample, lambda value: like.taken_from(items_of(value)))
        return Part(like.places, self.shape(like.shape, column))
