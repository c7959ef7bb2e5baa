"""The scores by which a beam ranks states. They only rank, so they may be too high.

A score counts each token's distance from the goal, raised to a power, so that no token is left far behind. It also
counts each *conflict*: two tokens that cannot both take a shortest way, as each variable holds only one of them. For
tiles, those are the linear conflicts of Hansson, Mayer and Yung (1992).
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from puzzlekit.rules.rule_set import Code, Guard
from puzzlekit.search.native.algorithms.quick import beam_kernels
from puzzlekit.search.native.algorithms.quick.beam_kernels import Scores, TokenPaths
from puzzlekit.search.native.algorithms.quick.fact_flow import FactFlow
from puzzlekit.search.native.packed.packing import Packing
from puzzlekit.support.arrays import Array, aligned, zeros

_POWER = 1.75
_MOVE = 16  # the score of one move, which leaves room for fractions
_CONFLICT = 4 * _MOVE  # a detour takes two moves, and counts a little more than a distance of two
_MOST_PAIRS = 1 << 28  # of facts, that are examined for conflicts
_MOST_CONFLICTS_A_FACT = 64  # on average. With more, counting them would slow the search more than it helps.


class Ranking(NamedTuple):
    scores: Scores
    of_start: int
    moves: int  # the sum of the start's distances


def ranking_for(flow: FactFlow, packing: Packing, start: Code, goal: Guard, tick: Callable[[], None]) -> Ranking:
    distances = np.array(flow.distances(goal), np.int64)
    terms = np.rint(_MOVE * distances**_POWER).astype(np.int64)
    first_facts = np.array(flow.first_facts)
    variable_of = np.repeat(np.arange(len(packing.sizes)), packing.sizes)
    places = np.array([(*packing.place(variable), first) for variable, first in enumerate(first_facts[:-1])], np.int64)
    variable_at = np.zeros(64 * packing.width, np.int64)
    for variable, ((word, shift), bits) in enumerate(zip(packing.places, packing.bits, strict=True)):
        variable_at[64 * word + shift : 64 * word + shift + bits] = variable

    pairs = _conflicts(flow, distances, variable_of, tick)
    facts, rivals = np.concatenate([pairs, pairs[:, ::-1]]).T
    rows, row_of_pair = np.unique(facts * len(places) + variable_of[rivals], return_inverse=True)
    row_length = max(packing.sizes)
    penalties = np.zeros((len(rows), row_length), np.uint8)
    penalties[row_of_pair, rivals - first_facts[variable_of[rivals]]] = _CONFLICT
    rival_rows = places[rows % len(places)]
    rival_rows[:, 3] = row_length * np.arange(len(rows))
    scores = Scores(
        places=aligned(places, np.int64),
        variable_at=aligned(variable_at, np.int64),
        terms=aligned(terms, np.int64),
        rival_starts=aligned(np.searchsorted(rows // len(places), np.arange(len(terms) + 1)), np.int64),
        rivals=aligned(rival_rows, np.int64),
        penalties=aligned(penalties, np.uint8),
    )
    start_facts = flow.facts_of(start)
    conflicts = int(np.isin(pairs, start_facts).all(axis=1).sum())
    return Ranking(scores, int(terms[start_facts].sum()) + _CONFLICT * conflicts, int(distances[start_facts].sum()))


def _conflicts(flow: FactFlow, distances: Array, variable_of: Array, tick: Callable[[], None]) -> Array:
    """Return a row for each pair of facts that conflict. There are none unless tokens move one at a time."""
    none = np.zeros((0, 2), np.int64)
    tokens = []
    for token in flow.tokens if flow.moves_one_token else ():
        facts = sorted(token, key=distances.__getitem__)
        has_one_home = distances[facts[1]] > 0
        if has_one_home and flow.is_single(token) and len(set(variable_of[facts])) == len(facts):
            tokens.append(facts)
    facts = [fact for token_facts in tokens for fact in token_facts]
    if len(tokens) < 2 or len(facts) ** 2 > _MOST_PAIRS:
        return none
    positions = {fact: position for position, fact in enumerate(facts)}
    steps: list[list[int]] = [[] for _ in facts]
    for fact, position in positions.items():
        for source in flow.sources[fact]:
            if distances[source] > distances[fact]:
                steps[positions[source]].append(position)
    paths = TokenPaths(
        starts=aligned(np.cumsum([0, *map(len, tokens)]), np.int64),
        variables=aligned(variable_of[facts], np.int64),
        step_starts=aligned(np.cumsum([0, *map(len, steps)]), np.int64),
        steps=aligned([step for row in steps for step in row], np.int64),
    )
    longest = max(map(len, tokens))
    is_clear, found = zeros(longest**2, np.uint8), zeros(2 * longest * len(facts), np.int64)
    parts = []
    for token_number in range(len(tokens)):
        tick()
        parts.append(found[: beam_kernels.find_conflicts(paths, token_number, is_clear, found)].copy())
        if sum(map(len, parts)) > _MOST_CONFLICTS_A_FACT * len(facts):
            return none
    pairs: Array = np.array(facts)[np.concatenate(parts)]
    return pairs.reshape(-1, 2)
