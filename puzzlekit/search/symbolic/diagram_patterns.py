"""Reads the decision diagrams of one puzzle as a rule pattern, which then describes that one size.

A diagram is an automaton without cycles, so all that works on a pattern's automata works on a single puzzle too.
"""

from math import lcm
from typing import Any

from puzzlekit.checks.automata import Automaton
from puzzlekit.checks.move_costs import CostSequence, MoveArc, MoveCosts
from puzzlekit.checks.theorem import RulePattern
from puzzlekit.rules.decision_diagrams import LEAF, Sets
from puzzlekit.rules.rule_set import Cost
from puzzlekit.support.errors import EngineDeclined

COST_OF_LOWER_LETTERS = "the cost of a move depends on the smaller pieces"


def pattern_of_diagrams(sets: Sets, start: int, goals: int, moves: int) -> RulePattern:
    """Return the pattern of these diagrams, with an offset of 0. The moves may be priced. Raises EngineDeclined."""
    costs: dict[MoveArc, Cost] = {}
    start_automaton, goal_automaton, move_automaton = (_automaton(sets, root, costs) for root in (start, goals, moves))
    scale = lcm(*(cost.denominator for cost in costs.values()))
    constant = {arc: CostSequence((int(cost * scale),), (1,)) for arc, cost in costs.items()}
    values = 1 + max((max(letters) for _, letters in move_automaton.arcs), default=0)
    move_costs = MoveCosts(scale, constant) if costs else None
    return RulePattern(values, 0, start_automaton, goal_automaton, move_automaton, move_costs)


def _automaton(sets: Sets, root: int, costs: dict[MoveArc, Cost]) -> Automaton:
    """Number a diagram's nodes from its root, and add the costs of its priced arcs to `costs`."""
    nodes = [root]  # grows while it is walked
    state_of = {root: 0}
    arcs: dict[tuple[int, Any], int] = {}
    for state, node in enumerate(nodes):
        sets.tick()
        for letter, child in sets.arcs[node]:
            if isinstance(letter, tuple) and len(letter) > 2:
                letter, cost = letter[:2], letter[2]
                if costs.setdefault((state, letter), cost) != cost:
                    raise EngineDeclined(COST_OF_LOWER_LETTERS)
            if child not in state_of:
                state_of[child] = len(nodes)
                nodes.append(child)
            arcs[state, letter] = state_of[child]
    return Automaton(arcs, frozenset([state_of[LEAF]] if LEAF in state_of else []))
