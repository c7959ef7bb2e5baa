"""A compact table of the exact distances of the codes that are nearest to the goals.

The table is the tree of a search backward from the goals. It lists the goals' codes, and then for each further code
only its parent, which is one move nearer, and the reversed rule that leads from the parent to it. The page rebuilds the
codes and adds up the costs. Such a tree compresses to a few bits for each code, however many variables there are.
"""

from collections.abc import Callable
from heapq import heappop, heappush
from math import inf
from typing import NamedTuple

from puzzlekit.rules.rule_set import Code, Rule, RuleSet, codes_of, count_codes

_MOST_CODES = 300_000  # a phone rebuilds as many in about a second
_MOST_VALUES = 12_000_000  # over all codes, which bounds the memory
_MOST_MOVES = 2_000_000  # tried in the search, which bounds its time


class DistanceTree(NamedTuple):
    goals: list[Code]
    steps: list[Rule]  # the reversed rules
    parents: list[int]  # for each code after the goals, the index of its parent
    step_numbers: list[int]  # and the index of its rule in `steps`
    is_complete: bool  # whether it has every code from which a goal can be reached


def distance_tree(rules: RuleSet, tick: Callable[[], None]) -> DistanceTree:
    """The tree is empty if the goals alone are too many, or if the rules cannot be reversed."""
    most = min(_MOST_CODES, _MOST_VALUES // max(len(rules.sizes), 1))
    guards = rules.goals or ()
    backward = rules.find_reversed(tick) if sum(count_codes(guard, rules.sizes) for guard in guards) <= most else None
    if backward is None:
        return DistanceTree([], [], [], [], is_complete=False)
    goals = list(dict.fromkeys(code for guard in guards for code in codes_of(guard, rules.sizes)))
    costs = [int(rule.cost * rules.cost_scale) for rule in backward.rules]
    least_cost = min(costs, default=0)

    # Dijkstra's algorithm. Codes are numbered as they are found. Among equal distances, the fewest moves come first.
    codes = list(goals)
    numbers = {code: number for number, code in enumerate(codes)}
    entries = [(0, 0, -1, -1)] * len(codes)  # each code's distance, moves, parent and reversed rule
    queue = [(0, 0, number) for number in range(len(codes))]
    tried = 0
    while queue and len(codes) < most and tried < _MOST_MOVES:
        distance, moves, number = heappop(queue)
        if (distance, moves) != entries[number][:2]:
            continue
        tick()
        code = codes[number]
        for step in backward.enabled(code):
            tried += 1
            before = backward.rules[step].fire(code)
            entry = distance + costs[step], moves + 1, number, step
            known = numbers.setdefault(before, len(codes))
            if known == len(codes):
                codes.append(before)
                entries.append(entry)
            elif entry[:2] < entries[known][:2]:
                entries[known] = entry
            else:
                continue
            heappush(queue, (entry[0], entry[1], known))

    # A route that the search has not seen passes a code in the queue, and then takes one more move.
    farthest_exact = queue[0][0] + least_cost if queue else inf
    exact = [number for number, entry in enumerate(entries) if entry[0] <= farthest_exact]
    exact.sort(key=lambda number: entries[number][:2])  # so each parent comes before its children
    places = {number: place for place, number in enumerate(exact)}
    others = [entries[number] for number in exact[len(goals) :]]
    parents = [places[parent] for _, _, parent, _ in others]
    return DistanceTree(goals, list(backward.rules), parents, [step for *_, step in others], is_complete=not queue)
