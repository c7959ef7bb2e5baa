"""Finds the symmetries of a rule set: renamings of variables and values that map its rules onto its rules.

The method is that of graph-automorphism programs such as nauty. The rules become a graph that has a node for each
*fact*, which is a variable having a value. *Colour refinement* gives different colours to nodes whose surroundings
differ. A *cell* is the facts of one colour. While some cell has several facts, one of them is *individualised*, which
gives it a new colour, and the colours are refined again. Two colourings in which all facts differ give a candidate map.

Colours are hashes, so every candidate is checked against the rules themselves. The search is bounded and may miss a
symmetry, which only costs speed.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np

from puzzlekit.rules.reachable_values import possible_values
from puzzlekit.rules.rule_set import CONSTANT, Code, Effect, Guard, Rule, RuleSet, allowed, mask_of, members

MOST_SYMMETRIES = 120
_MOST_EDGES = 200_000
_MOST_WORK = 20_000_000  # edges that one graph may follow in all
_LEAST_ROUND = 5000  # the overhead of one round of refinement, counted in edges

# The kinds of edge. An edge that is followed backwards has _REVERSED added to its kind.
_HAS_FACT, _ALLOWS, _TESTS, _SETS, _COPIES_FOR, _COPIES_FROM, _COPIES_TO, _REVERSED = range(1, 9)


class Symmetry(NamedTuple):
    """Variable v with value x becomes variable `variables[v]` with value `values[v][x]`."""

    variables: tuple[int, ...]
    values: tuple[tuple[int, ...], ...]

    @classmethod
    def from_json(cls, saved: Any) -> "Symmetry":
        """Returns the symmetry that `json` wrote as these nested lists."""
        variables, values = saved
        return cls(tuple(variables), tuple(map(tuple, values)))

    def __call__(self, code: Code) -> Code:
        image = [0] * len(code)
        for variable, values, value in zip(self.variables, self.values, code, strict=True):
            image[variable] = values[value]
        return tuple(image)

    def then(self, second: "Symmetry") -> "Symmetry":
        """Returns the composition that applies this symmetry first."""
        values = (tuple(second.values[v][x] for x in old) for v, old in zip(self.variables, self.values, strict=True))
        return Symmetry(tuple(second.variables[variable] for variable in self.variables), tuple(values))

    def guard(self, guard: Guard) -> Guard:
        """Returns the image of a guard."""
        return {self.variables[v]: mask_of(self.values[v][x] for x in members(mask)) for v, mask in guard.items()}

    def rule(self, rule: Rule, sizes: Sequence[int]) -> Rule:
        """Returns the image of a rule."""
        effects = []
        for target, source, table in rule.effects:
            outcomes = [self.values[target][value] for value in table]
            if source != CONSTANT:
                outcomes = [outcome for _, outcome in sorted(zip(self.values[source], outcomes, strict=True))]
                source = self.variables[source]
            effects.append(Effect(self.variables[target], source, tuple(outcomes)))
        return rule.rewritten(self.guard(rule.guard), effects, sizes)


def identity(sizes: Sequence[int]) -> Symmetry:
    return Symmetry(tuple(range(len(sizes))), tuple(tuple(range(size)) for size in sizes))


def stabiliser(
    rules: RuleSet, code: Code, tick: Callable[[], None], most: int = MOST_SYMMETRIES, *, reachable_only: bool = True
) -> list[Symmetry]:
    """Returns a group of up to `most` symmetries that preserve the rules and this state. The identity comes first.

    With `reachable_only`, it skips symmetries that rename only facts which are constant in all reachable states.
    """
    return _group(rules, code, None, tick, most, reachable_only=reachable_only)


def symmetries_within(
    rules: RuleSet, start: Code, is_reachable: Callable[[Code], bool], tick: Callable[[], None]
) -> list[Symmetry]:
    """Returns a group of symmetries that preserve the rules, and the set of states that the start can reach.

    Only the start's image is tested. If it is in the set, the set's image is a subset of equal size, so the set itself.
    """
    return _group(rules, start, is_reachable, tick, MOST_SYMMETRIES, reachable_only=True)


def _group(
    rules: RuleSet,
    code: Code,
    is_allowed_image: Callable[[Code], bool] | None,
    tick: Callable[[], None],
    most: int,
    *,
    reachable_only: bool,
) -> list[Symmetry]:
    """Returns a group whose generators map `code` to an allowed image, or to itself if there is no such test."""
    group = [identity(rules.sizes)]
    if not (graph := _RuleGraph.of(rules, tick)):
        return group
    # Renaming only facts that are always true, or never, would merge no states that can be reached.
    varying = graph.varying(possible_values(rules, code, tick)) if reachable_only else None
    # Each level is the colouring before it, with one more fact individualised.
    levels = [graph.initial_colours(None if is_allowed_image else code)]
    is_allowed = is_allowed_image or code.__eq__
    while len(cell := graph.shared_cell(levels[-1], varying)) and graph.work_left > 0:
        levels.append(graph.individualised(levels[-1], cell[0]))

    # From the deepest level up, each new generator fixes all the facts that were individualised before its own level.
    generators: list[Symmetry] = []
    for colours, next_colours in reversed(list(pairwise(levels))):
        first_fact, *other_facts = graph.shared_cell(colours, varying)
        for fact in other_facts:
            if graph.work_left <= 0 or any(graph.image(symmetry, first_fact) == fact for symmetry in group):
                continue
            candidates = _isomorphisms(graph, next_colours, graph, graph.individualised(colours, fact))
            generator = next((symmetry for symmetry in candidates if is_allowed(symmetry(code))), None)
            if generator is None:
                continue
            generators.append(generator)
            larger_group = _closure(generators, group[0], most)
            if len(larger_group) > most:
                return group
            group = larger_group
    return group


def mirror(rules: RuleSet, start: Code, goal: Code, tick: Callable[[], None]) -> Symmetry | None:
    """Returns a map that takes the goal to the start and reverses every move, or None if none is found.

    A state is then as far from the goal as its image is from the start.
    """
    if rules.reversed is None or not (forward := _RuleGraph.of(rules, tick)):
        return None
    backward = forward if rules.reversible else _RuleGraph.of(rules.reversed, tick)
    if not backward:
        return None
    found = _isomorphisms(backward, backward.initial_colours(goal), forward, forward.initial_colours(start))
    return next((symmetry for symmetry in found if symmetry(goal) == start), None)


def _closure(generators: list[Symmetry], unit: Symmetry, most: int) -> list[Symmetry]:
    """Returns the group that these symmetries generate, but stops once it has more than `most` elements."""
    group, seen = [unit], {unit}
    for element in group:
        for generator in generators:
            product = element.then(generator)
            if product not in seen:
                seen.add(product)
                group.append(product)
        if len(group) > most:
            break
    return group


def _isomorphisms(source: "_RuleGraph", colours: Any, target: "_RuleGraph", target_colours: Any) -> Iterator[Symmetry]:
    """Yields maps from the source's rules onto the target's that respect the colours, by depth-first search."""
    pending = [(colours, target_colours, None)]
    while pending and source.work_left > 0:
        colours, target_colours, choice = pending.pop()
        if choice is not None:
            target_colours = target.individualised(target_colours, choice)
        if not np.array_equal(np.sort(colours), np.sort(target_colours)):
            continue
        if len(cell := source.shared_cell(colours)):
            narrowed = source.individualised(colours, cell[0])
            choices = np.flatnonzero(target_colours[: target.facts] == colours[cell[0]])
            pending += [(narrowed, target_colours, fact) for fact in choices[::-1]]
        elif symmetry := source.matching(colours, target, target_colours):
            yield symmetry


def _mixed(numbers: Any) -> Any:
    """Hashes each word of an array."""
    numbers = (numbers ^ numbers >> np.uint64(31)) * np.uint64(0x9E3779B97F4A7C15)
    return (numbers ^ numbers >> np.uint64(29)) * np.uint64(0xD6E8FEB86659FD93)


class _RuleGraph:
    """A rule set as a graph with coloured edges.

    The first nodes are the facts. The others stand for variables, for rules, for a guard's test of one variable, and
    for an effect's copying of one value. A colouring is an array with a hash for each node.
    """

    @classmethod
    def of(cls, rules: RuleSet, tick: Callable[[], None]) -> "_RuleGraph | None":
        """Returns the graph, or None if it would be empty or too large."""
        edges = sum(len(rule.guard) + sum(3 * len(e.table) for e in rule.effects) for rule in rules.rules)
        return cls(rules, tick) if rules.sizes and edges + sum(rules.sizes) <= _MOST_EDGES else None

    def __init__(self, rules: RuleSet, tick: Callable[[], None]) -> None:
        self.rules = rules
        self.tick = tick
        self.work_left = _MOST_WORK
        sizes = rules.sizes
        *self.firsts, self.facts = accumulate(sizes, initial=0)  # each variable's first fact, and the number of facts
        self.owners = [variable for variable, size in enumerate(sizes) for _ in range(size)]
        nodes: dict[Any, int] = {}
        edges: list[tuple[int, int, int]] = []

        def node(*key: Any) -> int:
            return nodes.setdefault(key, self.facts + len(nodes))

        edges += [(node("variable", variable), fact, _HAS_FACT) for fact, variable in enumerate(self.owners)]
        self.keys = {rule.key(): rule for rule in rules.rules}  # the distinct rules
        for number, (guard, effects, *_) in enumerate(self.keys.values()):
            rule = node("rule", number)
            for variable, mask in guard.items():
                is_new = ("test", variable, mask) not in nodes
                test = node("test", variable, mask)
                if is_new:
                    edges += [(test, self.firsts[variable] + value, _ALLOWS) for value in members(mask)]
                edges.append((rule, test, _TESTS))
            for target, source, table in effects:
                if source == CONSTANT:
                    edges.append((rule, self.firsts[target] + table[0], _SETS))
                    continue
                for value in members(allowed(guard, source, sizes)):
                    old_fact, new_fact = self.firsts[source] + value, self.firsts[target] + table[value]
                    copy = node("copy", number, old_fact, new_fact)
                    edges += [(copy, rule, _COPIES_FOR), (copy, old_fact, _COPIES_FROM), (copy, new_fact, _COPIES_TO)]
        self.nodes = self.facts + len(nodes)
        tails, heads, kinds = np.array(edges).T
        self.tails, self.heads = np.concatenate([tails, heads]), np.concatenate([heads, tails])
        self.kinds = _mixed(np.concatenate([kinds, kinds + _REVERSED]).astype(np.uint64))

    def initial_colours(self, code: Code | None) -> Any:
        """Returns the refined colouring in which the facts of this state, if one is given, stand apart."""
        colours = np.ones(self.nodes, np.uint64)
        if code is not None:
            colours[np.add(self.firsts, code)] = 2
        return self._refined(colours)

    def individualised(self, colours: Any, fact: int) -> Any:
        colours = colours.copy()
        colours[fact] ^= np.uint64(0x243F6A8885A308D3)
        return self._refined(colours)

    def _refined(self, colours: Any) -> Any:
        """Mixes each node's colour with its neighbours' colours, until the number of colours stops growing."""
        previous_count = 0
        while self.work_left > 0:
            count = int(np.count_nonzero(np.diff(np.sort(colours)))) + 1
            if count <= previous_count:
                break
            previous_count = count
            self.tick()
            self.work_left -= len(self.tails) + _LEAST_ROUND
            new_colours = _mixed(colours)
            np.add.at(new_colours, self.heads, _mixed(colours[self.tails] + self.kinds))
            colours = new_colours
        return colours

    def shared_cell(self, colours: Any, among: Any = None) -> Any:
        """Returns the facts of one colour that several share, or no facts if all colours differ."""
        facts = np.arange(self.facts) if among is None else among
        ordered = np.sort(colours[facts])
        shared = ordered[1:][ordered[1:] == ordered[:-1]]
        return facts[colours[facts] == shared[0]] if len(shared) else ()

    def varying(self, possible: Sequence[int]) -> Any:
        """Returns the facts that may be true in some reachable states and false in others."""
        masks = zip(self.firsts, possible, strict=True)
        return np.array([first + x for first, mask in masks if mask.bit_count() > 1 for x in members(mask)], int)

    def image(self, symmetry: Symmetry, fact: int) -> int:
        variable = self.owners[fact]
        return self.firsts[symmetry.variables[variable]] + symmetry.values[variable][fact - self.firsts[variable]]

    def matching(self, colours: Any, target: "_RuleGraph", target_colours: Any) -> Symmetry | None:
        """Returns the map that pairs facts of equal colour, if it really takes these rules onto the target's."""
        sizes = self.rules.sizes
        images = np.empty(self.facts, int)
        images[np.argsort(colours[: self.facts])] = np.argsort(target_colours[: self.facts])
        variables = tuple(target.owners[images[first]] for first in self.firsts)
        values = tuple(
            tuple((images[first : first + size] - target.firsts[variable]).tolist())
            for first, size, variable in zip(self.firsts, sizes, variables, strict=True)
        )
        if any(sorted(new) != [*range(sizes[variable])] for variable, new in zip(variables, values, strict=True)):
            return None
        symmetry = Symmetry(variables, values)
        self.work_left -= 100 * len(self.tails) // 8  # mapping the rules in Python is much slower than refining
        preserves_rules = {symmetry.rule(rule, sizes).key() for rule in self.keys.values()} == target.keys.keys()
        return symmetry if preserves_rules else None
