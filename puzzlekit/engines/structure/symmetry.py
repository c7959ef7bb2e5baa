"""Renamings of variables and values that map rules to rules.

Candidates come from colour refinement on a graph of the rules, which compares hashes. So each is checked against the
rules themselves before it is used. The search is bounded, and may miss a symmetry; that only costs speed.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np

from puzzlekit.engines.structure.reachable import possible_values
from puzzlekit.model.rules import CONSTANT, Code, Effect, Guard, Rule, RuleSet, allowed, mask_of, members, simplified

MOST_SYMMETRIES = 120
_MOST_EDGES = 200_000
_MOST_WORK = 20_000_000  # edges followed
_LEAST_ROUND = 5000  # what a round costs however few its edges


class Symmetry(NamedTuple):
    """Variable v with value x becomes variable `variables[v]` with value `values[v][x]`."""

    variables: tuple[int, ...]
    values: tuple[tuple[int, ...], ...]

    def __call__(self, code: Code) -> Code:
        image = [0] * len(code)
        for variable, values, value in zip(self.variables, self.values, code, strict=True):
            image[variable] = values[value]
        return tuple(image)

    def then(self, other: "Symmetry") -> "Symmetry":
        values = (tuple(other.values[v][x] for x in old) for v, old in zip(self.variables, self.values, strict=True))
        return Symmetry(tuple(other.variables[variable] for variable in self.variables), tuple(values))

    def guard(self, guard: Guard) -> Guard:
        return {self.variables[v]: mask_of(self.values[v][x] for x in members(mask)) for v, mask in guard.items()}

    def rule(self, rule: Rule, sizes: Sequence[int]) -> Rule:
        effects = []
        for target, source, table in rule.effects:
            outcomes = [self.values[target][value] for value in table]
            if source != CONSTANT:
                outcomes = [outcome for _, outcome in sorted(zip(self.values[source], outcomes, strict=True))]
                source = self.variables[source]
            effects.append(Effect(self.variables[target], source, tuple(outcomes)))
        return simplified(self.guard(rule.guard), effects, sizes)


def identity(sizes: Sequence[int]) -> Symmetry:
    return Symmetry(tuple(range(len(sizes))), tuple(tuple(range(size)) for size in sizes))


def stabiliser(
    rules: RuleSet, code: Code, tick: Callable[[], None], most: int = MOST_SYMMETRIES, *, reachable_only: bool = True
) -> list[Symmetry]:
    """A group of symmetries that keep the rules and this state. The identity comes first."""
    return _group(rules, code, None, tick, most, reachable_only=reachable_only)


def symmetries_within(
    rules: RuleSet, start: Code, is_reachable: Callable[[Code], bool], tick: Callable[[], None]
) -> list[Symmetry]:
    """A group that keeps the rules, and the set of states that the start can reach.

    A symmetry that takes the start into that set maps it into itself, and so onto itself.
    """
    return _group(rules, start, is_reachable, tick, MOST_SYMMETRIES, reachable_only=True)


def _group(
    rules: RuleSet,
    code: Code,
    may_become: Callable[[Code], bool] | None,
    tick: Callable[[], None],
    most: int,
    *,
    reachable_only: bool,
) -> list[Symmetry]:
    group, generators = [identity(rules.sizes)], list[Symmetry]()
    if not (graph := _Graph.of(rules, tick)):
        return group
    # Renaming only facts that are always true, or never, would merge no states that can be reached.
    varying = graph.varying(possible_values(rules, code, tick)) if reachable_only else None
    levels, fits = [graph.start_at(None if may_become else code)], may_become or code.__eq__
    while len(cell := graph.open_cell(levels[-1], varying)) and graph.work > 0:
        levels.append(graph.single_out(levels[-1], cell[0]))
    # From the deepest level up, each new generator keeps all the facts that were singled out before its own.
    for colours, fixed in reversed(list(pairwise(levels))):
        first, *others = graph.open_cell(colours, varying)
        for other in others:
            if graph.work <= 0 or any(graph.image(symmetry, first) == other for symmetry in group):
                continue
            found = _isomorphisms(graph, fixed, graph, graph.single_out(colours, other))
            if (new := next((s for s in found if fits(s(code))), None)) is not None:
                if len(larger := _closure([*generators, new], group[0], most)) > most:
                    return group
                group, generators = larger, [*generators, new]
    return group


def mirror(rules: RuleSet, start: Code, goal: Code, tick: Callable[[], None]) -> Symmetry | None:
    """A map that takes the goal to the start and reverses every move.

    A state is then as far from the goal as its image is from the start.
    """
    if rules.reversed is None or not (forward := _Graph.of(rules, tick)):
        return None
    if not (backward := forward if rules.reversible else _Graph.of(rules.reversed, tick)):
        return None
    found = _isomorphisms(backward, backward.start_at(goal), forward, forward.start_at(start))
    return next((symmetry for symmetry in found if symmetry(goal) == start), None)


def _closure(generators: list[Symmetry], unit: Symmetry, most: int) -> list[Symmetry]:
    group, seen = [unit], {unit}
    for element in group:
        group += (fresh := {product: None for g in generators if (product := element.then(g)) not in seen})
        seen.update(fresh)
        if len(group) > most:
            break
    return group


def _isomorphisms(one: "_Graph", colours: Any, other: "_Graph", theirs: Any) -> Iterator[Symmetry]:
    pending = [(colours, theirs, None)]
    while pending and one.work > 0:
        colours, theirs, choice = pending.pop()
        if choice is not None:
            theirs = other.single_out(theirs, choice)
        if not np.array_equal(np.sort(colours), np.sort(theirs)):
            continue
        if len(cell := one.open_cell(colours)):
            narrowed = one.single_out(colours, cell[0])
            choices = np.flatnonzero(theirs[: other.facts] == colours[cell[0]])
            pending += [(narrowed, theirs, fact) for fact in choices[::-1]]
        elif symmetry := one.matching(colours, other, theirs):
            yield symmetry


def _mixed(numbers: Any) -> Any:
    numbers = (numbers ^ numbers >> np.uint64(31)) * np.uint64(0x9E3779B97F4A7C15)
    return (numbers ^ numbers >> np.uint64(29)) * np.uint64(0xD6E8FEB86659FD93)


class _Graph:
    """Its first nodes are the facts: a variable having a value. Others stand for variables, tests, rules and copies."""

    @classmethod
    def of(cls, rules: RuleSet, tick: Callable[[], None]) -> "_Graph | None":
        edges = sum(len(rule.guard) + sum(3 * len(e.table) for e in rule.effects) for rule in rules.rules)
        return cls(rules, tick) if rules.sizes and edges + sum(rules.sizes) <= _MOST_EDGES else None

    def __init__(self, rules: RuleSet, tick: Callable[[], None]) -> None:
        self.rules, self.tick, self.work, sizes = rules, tick, _MOST_WORK, rules.sizes
        *self.firsts, self.facts = accumulate(sizes, initial=0)
        self.owners = [variable for variable, size in enumerate(sizes) for _ in range(size)]
        nodes: dict[Any, int] = {}
        edges: list[tuple[int, int, int]] = []

        def node(*key: Any) -> int:
            return nodes.setdefault(key, self.facts + len(nodes))

        edges += [(node("variable", variable), fact, 1) for fact, variable in enumerate(self.owners)]
        self.keys = {rule.key(): rule for rule in rules.rules}
        for number, (guard, effects) in enumerate(self.keys.values()):
            rule = node("rule", number)
            for variable, mask in guard.items():
                if ("test", variable, mask) not in nodes:
                    edges += [(node("test", variable, mask), self.firsts[variable] + x, 2) for x in members(mask)]
                edges.append((rule, node("test", variable, mask), 3))
            for target, source, table in effects:
                if source == CONSTANT:
                    edges.append((rule, self.firsts[target] + table[0], 4))
                    continue
                for value in members(allowed(guard, source, sizes)):
                    ends = self.firsts[source] + value, self.firsts[target] + table[value]
                    edges += [(copy := node("copy", number, *ends), rule, 5), (copy, ends[0], 6), (copy, ends[1], 7)]
        self.nodes, (tails, heads, kinds) = self.facts + len(nodes), np.array(edges).T
        self.tails, self.heads = np.concatenate([tails, heads]), np.concatenate([heads, tails])
        self.kinds = _mixed(np.concatenate([kinds, kinds + 8]).astype(np.uint64))

    def start_at(self, code: Code | None) -> Any:
        colours = np.ones(self.nodes, np.uint64)
        if code is not None:
            colours[np.add(self.firsts, code)] = 2
        return self._refined(colours)

    def single_out(self, colours: Any, fact: int) -> Any:
        colours = colours.copy()
        colours[fact] ^= np.uint64(0x243F6A8885A308D3)
        return self._refined(colours)

    def _refined(self, colours: Any) -> Any:
        classes = 0
        while classes < (classes := int(np.count_nonzero(np.diff(np.sort(colours)))) + 1) and self.work > 0:
            self.tick()
            self.work -= len(self.tails) + _LEAST_ROUND
            heard = _mixed(colours)
            np.add.at(heard, self.heads, _mixed(colours[self.tails] + self.kinds))
            colours = heard
        return colours

    def open_cell(self, colours: Any, among: Any = None) -> Any:
        """The facts of one colour that several share; none if all differ."""
        facts = np.arange(self.facts) if among is None else among
        ordered = np.sort(colours[facts])
        shared = ordered[1:][ordered[1:] == ordered[:-1]]
        return facts[colours[facts] == shared[0]] if len(shared) else ()

    def varying(self, possible: Sequence[int]) -> Any:
        """The facts that may be true in some states and false in others."""
        masks = zip(self.firsts, possible, strict=True)
        return np.array([first + x for first, mask in masks if mask.bit_count() > 1 for x in members(mask)], int)

    def image(self, symmetry: Symmetry, fact: int) -> int:
        variable = self.owners[fact]
        return self.firsts[symmetry.variables[variable]] + symmetry.values[variable][fact - self.firsts[variable]]

    def matching(self, colours: Any, other: "_Graph", theirs: Any) -> Symmetry | None:
        """The map that pairs facts of equal colour, if it really takes these rules onto the other's."""
        images, sizes = np.empty(self.facts, int), self.rules.sizes
        images[np.argsort(colours[: self.facts])] = np.argsort(theirs[: self.facts])
        variables = tuple(other.owners[images[first]] for first in self.firsts)
        values = tuple(
            tuple((images[first : first + size] - other.firsts[variable]).tolist())
            for first, size, variable in zip(self.firsts, sizes, variables, strict=True)
        )
        if any(sorted(new) != [*range(sizes[variable])] for variable, new in zip(variables, values, strict=True)):
            return None
        symmetry = Symmetry(variables, values)
        self.work -= 100 * len(self.tails) // 8
        kept = {symmetry.rule(rule, sizes).key() for rule in self.keys.values()} == other.keys.keys()
        return symmetry if kept else None
