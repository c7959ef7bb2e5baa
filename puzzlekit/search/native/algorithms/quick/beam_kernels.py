"""Beam search on packed states, and the search for the conflicts that its scores count.

Layout. A *layer* holds the states that were kept at one depth, best first. Their successors are the *candidates*, of
which the best that were not seen before make the next layer. A state's *source* is its parent's position in the layer
before, times the number of rules, plus its own position among that parent's successors. `trail` has the sources of all
layers, end to end. `seen` remembers states by 32 bits of their hashes, and forgets a state whose slot is taken.

Invariant. A state's score is the sum of the terms of its facts and of the penalties of its pairs of facts. A
successor's score is computed from its parent's, by changing one variable at a time.
"""

from typing import Any, NamedTuple

from puzzlekit.search.native.heuristic.queue_kernels import FINISHED, FOUND, PAUSED
from puzzlekit.search.native.packed.kernels import Guards, PackedMoves, Workspace, copy, meets, successors
from puzzlekit.search.native.runtime.intrinsics import (
    byte_at,
    half_at,
    high_product,
    int_at,
    lowest_bit,
    prefetch,
    put,
    put_byte,
    put_half,
    word_at,
)
from puzzlekit.search.native.runtime.native import Bytes, Halves, I, Ints, U, Words, inlined, kernel
from puzzlekit.search.native.stores.sparse.kernels import hash_words

BUCKETS = 2048  # candidates are sorted by how far their scores exceed the lowest, up to this
NO_CUTOFF = 1 << 62
_AHEAD = 16  # candidates to prefetch

# Indices into Beam.control. The caller sets the first four, and may change BEAM_WIDTH between calls.
BEAM_WIDTH = 0  # the most states in a layer
LAST_DEPTH = 1
PATIENCE = 2  # how many layers may pass without a new lowest score
GOAL_SCORE = 3  # only a state with at most this score is tested for being a goal
DEPTH, SIZE, CURSOR = 4, 5, 6  # of the layer. The cursor is at the next state to expand, or at the goal.
CANDIDATES, CUTOFF = 7, 8  # their number, and the score from which no more are taken
LOWEST, LOWEST_DEPTH = 9, 10  # the lowest score so far, and where it was first met
EXPANDED, GENERATED = 11, 12


class Scores(NamedTuple):
    places: Ints  # 4 numbers for each variable: word, shift, mask, and its first fact
    variable_at: Ints  # for each bit of a packed state
    terms: Ints  # for each fact
    rival_starts: Ints  # for each fact, where its rows in `rivals` begin
    rivals: Ints  # 4 numbers for each variable that may conflict with a fact: word, shift, mask, offset in `penalties`
    penalties: Bytes  # for each value of such a variable


class States(NamedTuple):
    words: Words
    scores: Ints


class Beam(NamedTuple):
    layer: States
    candidates: States
    hashes: Words  # of the candidates
    sources: Halves  # of the candidates
    order: Halves  # the candidates' positions, by ascending score
    buckets: Ints
    seen: Halves
    trail: Halves
    layer_starts: Ints  # in `trail`, for each depth
    control: Ints
    width: int  # words in a state
    rule_count: int


@inlined
def _value(row: Ints, at: int, states: Words, state_at: int) -> Any:
    """Read the variable whose word, shift and mask are at `row[at]`."""
    return I(word_at(states, state_at + int_at(row, at)) >> U(int_at(row, at + 1))) & int_at(row, at + 2)


@inlined
def _share(scores: Scores, fact: int, state: Words) -> Any:
    """Return what a fact adds to the score, beside the state's other variables."""
    share = int_at(scores.terms, fact)
    for rival in range(int_at(scores.rival_starts, fact), int_at(scores.rival_starts, fact + 1)):
        value = _value(scores.rivals, 4 * rival, state, 0)
        share += byte_at(scores.penalties, int_at(scores.rivals, 4 * rival + 3) + value)
    return share


@inlined
def _score_change(scores: Scores, state: Words, changed: Words, at: int, width: int) -> Any:
    """Overwrite `state` with the state in `changed`, and return by how much that raises the score."""
    change = 0
    for word in range(width):
        difference = word_at(state, word) ^ word_at(changed, at + word)
        while difference:
            place = 4 * int_at(scores.variable_at, 64 * word + lowest_bit(difference))
            first_fact = int_at(scores.places, place + 3)
            change -= _share(scores, first_fact + _value(scores.places, place, state, 0), state)
            change += _share(scores, first_fact + _value(scores.places, place, changed, at), state)
            bits = difference & U(int_at(scores.places, place + 2)) << U(int_at(scores.places, place + 1))
            put(state, word, word_at(state, word) ^ bits)
            difference ^= bits
    return change


@inlined
def _sort_candidates(beam: Beam) -> None:
    count, scores, buckets = beam.control[CANDIDATES], beam.candidates.scores, beam.buckets
    lowest, highest = NO_CUTOFF, 0
    for item in range(count):
        lowest, highest = min(lowest, int_at(scores, item)), max(highest, int_at(scores, item))
    last = min(highest - lowest, BUCKETS - 1)
    for bucket in range(last + 2):
        put(buckets, bucket, 0)
    for item in range(count):
        bucket = min(int_at(scores, item) - lowest, last) + 1
        put(buckets, bucket, int_at(buckets, bucket) + 1)
    for bucket in range(last):
        put(buckets, bucket + 1, int_at(buckets, bucket + 1) + int_at(buckets, bucket))
    for item in range(count):
        bucket = min(int_at(scores, item) - lowest, last)
        put_half(beam.order, int_at(buckets, bucket), item)
        put(buckets, bucket, int_at(buckets, bucket) + 1)


@inlined
def _halve_candidates(beam: Beam) -> None:
    """Keep the better half of the candidates, and take no more that are worse."""
    _sort_candidates(beam)
    count, scores, width = beam.control[CANDIDATES], beam.candidates.scores, beam.width
    cutoff = int_at(scores, half_at(beam.order, count // 2))
    ties = 0
    while ties < count // 2 and int_at(scores, half_at(beam.order, count // 2 - ties - 1)) == cutoff:
        ties += 1
    kept = 0
    for item in range(count):
        score = int_at(scores, item)
        if kept <= count // 2 and (score < cutoff or (score == cutoff and ties > 0)):
            ties -= score == cutoff
            copy(beam.candidates.words, item * width, beam.candidates.words, kept * width, width)
            put(scores, kept, score)
            put(beam.hashes, kept, word_at(beam.hashes, item))
            put_half(beam.sources, kept, half_at(beam.sources, item))
            kept += 1
    beam.control[CANDIDATES], beam.control[CUTOFF] = kept, cutoff


@inlined
def _slot(beam: Beam, item: int) -> Any:
    return I(high_product(word_at(beam.hashes, item), len(beam.seen)))


@inlined
def _next_layer(beam: Beam) -> None:
    _sort_candidates(beam)
    control, width, count = beam.control, beam.width, beam.control[CANDIDATES]
    first, size = int_at(beam.layer_starts, control[DEPTH]) + control[SIZE], 0
    for rank in range(count):
        if rank + 2 * _AHEAD < count:
            prefetch(beam.hashes, half_at(beam.order, rank + 2 * _AHEAD))
            soon = half_at(beam.order, rank + _AHEAD)
            prefetch(beam.seen, _slot(beam, soon))
            prefetch(beam.candidates.words, soon * width)
            prefetch(beam.candidates.scores, soon)
            prefetch(beam.sources, soon)
        item = half_at(beam.order, rank)
        tag = I(word_at(beam.hashes, item) & U(0xFFFFFFFF)) | 1
        if half_at(beam.seen, _slot(beam, item)) == tag:
            continue
        put_half(beam.seen, _slot(beam, item), tag)
        copy(beam.candidates.words, item * width, beam.layer.words, size * width, width)
        put(beam.layer.scores, size, int_at(beam.candidates.scores, item))
        put_half(beam.trail, first + size, half_at(beam.sources, item))
        size += 1
        if size == control[BEAM_WIDTH]:
            break
    control[DEPTH] += 1
    put(beam.layer_starts, control[DEPTH], first)
    control[SIZE], control[CURSOR], control[CANDIDATES], control[CUTOFF] = size, 0, 0, NO_CUTOFF
    if size and int_at(beam.layer.scores, 0) < control[LOWEST]:
        control[LOWEST], control[LOWEST_DEPTH] = int_at(beam.layer.scores, 0), control[DEPTH]


@kernel
def advance_beam(
    moves: PackedMoves, goals: Guards, scores: Scores, beam: Beam, workspace: Workspace, quota: int
) -> int:
    """Continue the search for about `quota` successors. Returns FOUND, FINISHED or PAUSED."""
    control, width = beam.control, beam.width
    while quota > 0:
        if control[CURSOR] == control[SIZE]:
            if control[DEPTH] >= min(control[LAST_DEPTH], control[LOWEST_DEPTH] + control[PATIENCE]):
                return FINISHED
            _next_layer(beam)
            if not control[SIZE]:
                return FINISHED
        parent = control[CURSOR]
        parent_score = int_at(beam.layer.scores, parent)
        if parent_score <= control[GOAL_SCORE] and meets(goals, workspace, beam.layer.words, parent * width):
            return FOUND
        if control[CANDIDATES] + beam.rule_count > len(beam.hashes):
            _halve_candidates(beam)
        children = successors(moves, workspace, beam.layer.words, parent * width, workspace.batch, 0, width)
        count = control[CANDIDATES]
        for child in range(children):
            copy(beam.layer.words, parent * width, workspace.sums, 0, width)
            score = parent_score + _score_change(scores, workspace.sums, workspace.batch, child * width, width)
            if score < control[CUTOFF]:
                copy(workspace.batch, child * width, beam.candidates.words, count * width, width)
                put(beam.candidates.scores, count, score)
                put(beam.hashes, count, hash_words(workspace.batch, child * width, width))
                put_half(beam.sources, count, parent * beam.rule_count + child)
                count += 1
        control[CANDIDATES], control[CURSOR] = count, parent + 1
        control[EXPANDED] += 1
        control[GENERATED] += children
        quota -= 1 + children + moves.guards.words // 8
    return PAUSED


class TokenPaths(NamedTuple):
    """Tokens that each go from variable to variable. Their facts are listed token by token, nearest the goal first."""

    starts: Ints  # for each token, its first position in that list
    variables: Ints  # for each position
    step_starts: Ints  # for each position, where its items in `steps` begin
    steps: Ints  # the positions that are one move nearer the goal


@kernel
def find_conflicts(paths: TokenPaths, token: int, is_clear: Bytes, conflicts: Ints) -> int:
    """List the pairs of positions, of this token and a later one, from which one of the two must make a detour.

    Returns how many numbers it wrote to `conflicts`. `is_clear` has room for all pairs of positions of two tokens.
    """
    starts, steps, step_starts = paths.starts, paths.steps, paths.step_starts
    first, written = starts[token], 0
    for other in range(token + 1, len(starts) - 1):
        other_first, row = starts[other], starts[other + 1] - starts[other]
        for own in range(first, starts[token + 1]):
            for theirs in range(other_first, starts[other + 1]):
                clear = I(own == first and theirs == other_first)
                for step in range(int_at(step_starts, own), int_at(step_starts, own + 1)):
                    clear |= byte_at(is_clear, (int_at(steps, step) - first) * row + theirs - other_first)
                for step in range(int_at(step_starts, theirs), int_at(step_starts, theirs + 1)):
                    clear |= byte_at(is_clear, (own - first) * row + int_at(steps, step) - other_first)
                if int_at(paths.variables, own) == int_at(paths.variables, theirs):
                    clear = 0
                elif not clear:
                    put(conflicts, written, own)
                    put(conflicts, written + 1, theirs)
                    written += 2
                put_byte(is_clear, (own - first) * row + theirs - other_first, clear)
    return written
