"""Finds the symmetries of a rule set: renamings of variables and values that map its rules onto its rules.

The method is that of graph-automorphism programs such as nauty. The rules become a graph that has a node for each
*fact*, which is a variable having a value. *Colour refinement* gives different colours to nodes whose surroundings
differ. A *cell* is the facts of one colour. While some cell has several facts, one of them is *individualised*, which
gives it a new colour, and the colours are refined again. Two colourings in which all facts differ give a candidate map.

Colours are hashes, so every candidate is checked against the rules themselves. The search is bounded and may miss a
symmetry, which only costs speed.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, chain, pairwise
from typing import Any, NamedTuple

import numpy as np

from puzzlekit.rules.reachable_values import possible_values
from puzzlekit.rules.rule_set import CONSTANT, Code, Effect, Guard, Rule, RuleSet, allowed, constant, mask_of, members
from puzzlekit.support.numbering import numbered

MOST_SYMMETRIES = 120
_MOST_EDGES = 200_000
_MOST_WORK = 20_000_000  # edges that one graph may follow in all
_LEAST_ROUND = 5000  # the overhead of one round of refinement, counted in edges
_RULE_WORK = 150  # likewise, for mapping one rule in Python
_RULES_A_TICK = 256
_GOAL = -2  # the cost by which a goal, written as a rule, differs from every real rule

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
    if not (graph := RuleGraph.of(rules, tick)):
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
            candidates = isomorphisms(graph, next_colours, graph, graph.individualised(colours, fact))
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
    if rules.reversed is None or not (forward := RuleGraph.of(rules, tick)):
        return None
    backward = forward if rules.reversible else RuleGraph.of(rules.reversed, tick)
    if not backward:
        return None
    found = isomorphisms(backward, backward.initial_colours(goal), forward, forward.initial_colours(start))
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


def isomorphisms(source: "RuleGraph", colours: Any, target: "RuleGraph", target_colours: Any) -> Iterator[Symmetry]:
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


def edge_count(rules: RuleSet) -> int:
    """Returns about how many edges the graph of these rules has."""
    edges = sum(len(rule.guard) + sum([3 * len(effect.table) for effect in rule.effects]) for rule in rules.rules)
    return edges + sum(rules.sizes)


def _mixed(numbers: Any) -> Any:
    """Hashes each word of an array."""
    numbers = (numbers ^ numbers >> np.uint64(31)) * np.uint64(0x9E3779B97F4A7C15)
    return (numbers ^ numbers >> np.uint64(29)) * np.uint64(0xD6E8FEB86659FD93)


class RuleGraph:
    """A rule set as a graph with coloured edges.

    The first nodes are the facts. The others stand for variables, for rules, for a guard's test of one variable, and
    for an effect's copying of one value. A colouring is an array with a hash for each node.
    """

    @classmethod
    def of(cls, rules: RuleSet, tick: Callable[[], None]) -> "RuleGraph | None":
        """Returns the graph, or None if it would be empty or too large."""
        return cls(rules, tick) if rules.sizes and edge_count(rules) <= _MOST_EDGES else None

    def __init__(self, rules: RuleSet, tick: Callable[[], None], goals: Sequence[Guard] = ()) -> None:
        """A symmetry must also map the `goals` onto themselves."""
        self.rules = rules
        self.tick = tick
        self.work_left = _MOST_WORK
        sizes = rules.sizes
        *self.firsts, self.facts = accumulate(sizes, initial=0)  # each variable's first fact, and the number of facts
        self.owners = [variable for variable, size in enumerate(sizes) for _ in range(size)]
        self.keys = {rule.key(): rule for rule in chain(rules.rules, (Rule(goal, (), cost=_GOAL) for goal in goals))}
        self._distinct = distinct = list(self.keys.values())
        tick()
        self._tests = tests = numbered([rule.guard.items() for rule in distinct])
        self._effects = effects = numbered([rule.effects for rule in distinct])
        tick()
        self._first_rule = first_rule = self.facts + len(sizes)
        first_test = first_rule + len(distinct)
        self.nodes = first_test + len(tests.distinct)

        edges = [(self.facts + variable, fact, _HAS_FACT) for fact, variable in enumerate(self.owners)]
        for test, (variable, mask) in enumerate(tests.distinct, first_test):
            edges += [(test, self.firsts[variable] + value, _ALLOWS) for value in members(mask)]
        set_facts = [
            self.firsts[target] + table[0] if source == CONSTANT else -1 for target, source, table in effects.distinct
        ]
        heads, owners = np.array(set_facts, int)[effects.numbers], effects.owners
        for number in dict.fromkeys(owners[heads < 0].tolist()):
            tick()
            edges += self._copy_edges(distinct[number], first_rule + number)
        columns: list[Any] = [
            np.array(edges).T,
            [first_rule + tests.owners, first_test + tests.numbers, np.full(len(tests.numbers), _TESTS)],
            np.array([first_rule + owners, heads, np.full(len(heads), _SETS)])[:, heads >= 0],
        ]
        tails, heads, kinds = np.hstack(columns)
        self.tails, self.heads = np.concatenate([tails, heads]), np.concatenate([heads, tails])
        self.kinds = _mixed(np.concatenate([kinds, kinds + _REVERSED]).astype(np.uint64))

    def _copy_edges(self, rule: Rule, rule_node: int) -> list[tuple[int, int, int]]:
        """Makes a node for each value that the rule copies, and returns their edges."""
        edges = []
        for target, source, table in rule.effects:
            if source != CONSTANT:
                for value in members(allowed(rule.guard, source, self.rules.sizes)):
                    old_fact, new_fact = self.firsts[source] + value, self.firsts[target] + table[value]
                    copy = self.nodes
                    edges += [
                        (copy, rule_node, _COPIES_FOR),
                        (copy, old_fact, _COPIES_FROM),
                        (copy, new_fact, _COPIES_TO),
                    ]
                    self.nodes += 1
        return edges

    def initial_colours(self, code: Code | None, fact_colours: Any = 1) -> Any:
        """Returns the refined colouring in which the facts of this state, if one is given, stand apart."""
        colours = np.ones(self.nodes, np.uint64)
        colours[: self.facts] = fact_colours
        cost_hashes = [hash(rule.cost) % (1 << 64) for rule in self._distinct]
        colours[self._first_rule : self._first_rule + len(cost_hashes)] = np.array(cost_hashes, np.uint64)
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

    def matching(self, colours: Any, target: "RuleGraph", target_colours: Any) -> Symmetry | None:
        """Returns the map that pairs facts of equal colour, if it really takes these rules onto the target's.

        Where several facts have one colour, it moves as few of them as it can.
        """
        sizes = self.rules.sizes
        images = np.arange(self.facts)
        moved = np.flatnonzero(colours[: self.facts] != target_colours[: self.facts])
        by_colour = moved[np.argsort(colours[moved], kind="stable")]
        images[by_colour] = moved[np.argsort(target_colours[moved], kind="stable")]
        variables = tuple(target.owners[image] for image in images[self.firsts].tolist())
        values = tuple(
            tuple((images[first : first + size] - target.firsts[variable]).tolist())
            for first, size, variable in zip(self.firsts, sizes, variables, strict=True)
        )
        if any(sorted(new) != [*range(sizes[variable])] for variable, new in zip(variables, values, strict=True)):
            return None
        symmetry = Symmetry(variables, values)
        return symmetry if self._maps_rules(symmetry, target) else None

    def _maps_rules(self, symmetry: Symmetry, target: "RuleGraph") -> bool:
        """Whether the images of the rules are the target's rules. A symmetry is one-to-one, so a subset will do."""
        if len(self.keys) != len(target.keys):
            return False
        tests = {test: next(iter(symmetry.guard(dict([test])).items())) for test in self._tests.distinct}
        constants = {
            effect: constant(symmetry.variables[effect.target], symmetry.values[effect.target][effect.table[0]])
            for effect in self._effects.distinct
            if effect.source == CONSTANT
        }
        is_affected = np.full(len(self._distinct), target is not self)
        changed_tests = np.array([test != image for test, image in tests.items()], bool)
        changed_effects = np.array([constants.get(effect) != effect for effect in self._effects.distinct], bool)
        is_affected[self._tests.owners[changed_tests[self._tests.numbers]]] = True
        is_affected[self._effects.owners[changed_effects[self._effects.numbers]]] = True
        self.work_left -= _LEAST_ROUND + _RULE_WORK * (len(tests) + len(constants) + len(self.tails) // 1000)
        for count, number in enumerate(np.flatnonzero(is_affected).tolist()):
            if count % _RULES_A_TICK == 0:
                self.tick()
            rule = self._distinct[number]
            if all(map(constants.__contains__, rule.effects)):
                guard = frozenset(map(tests.__getitem__, rule.guard.items()))
                key = guard, tuple(sorted(map(constants.__getitem__, rule.effects))), rule.cost
                self.work_left -= _RULE_WORK
            else:
                key = symmetry.rule(rule, self.rules.sizes).key()
                self.work_left -= _RULE_WORK * sum(len(effect.table) for effect in rule.effects) // 2
            if key not in target.keys:
                return False
        return True
