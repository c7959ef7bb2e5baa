"""Builds a projection's graph, finds its distances under given costs, and finds out why its routes fail.

Layout. A *pattern* is a list of variables, and an *abstract state* gives each of them a value. Its number has a digit
for each variable, of which the first varies fastest. Rules that act alike on the pattern are of one *kind*. The graph
lists the moves into each abstract state, without those that change nothing or that involve an impossible pair of facts.
"""

from typing import Any, NamedTuple

from puzzlekit.search.native.facts.kernels import RuleRows, count_values, has
from puzzlekit.search.native.runtime.intrinsics import half_at, high_product, int_at, put, put_half, word_at
from puzzlekit.search.native.runtime.native import Bytes, Halves, I, Ints, U, Words, inlined, kernel

UNREACHED = (1 << 32) - 1  # the distance of a dead end
KINDS, MOST_MOVES = range(2)  # indices into `Scratch.counts`
_LOW_HALF = (1 << 32) - 1
_UNCHANGED, _SET = -1, -2  # how a rule treats a variable, unless its effect reads a variable of the pattern
_FAR_TOO_MANY = 1 << 40
_MOST_RULES_TRIED, _MOST_GOALS_TRIED = 768, 48  # among which the best match for a route is sought


class Changers(NamedTuple):
    """The rules that change each variable, in compressed sparse row form."""

    starts: Ints
    rules: Ints


class Scratch(NamedTuple):
    """Memory for building one graph. `place_of` is all -1 between calls, and `is_listed` is all 0."""

    counts: Ints
    place_of: Ints  # for each variable, its place in the pattern
    effect_types: Ints  # for each place: _UNCHANGED, _SET, or the effect that reads another place or the same one
    is_listed: Bytes  # for each rule
    listed: Ints  # the rules that change the pattern
    kind_of: Ints  # parallel to `listed`
    examples: Ints  # a rule of each kind
    signatures: Words  # of each kind
    slots: Ints  # a hash table of the kinds
    options: Words  # for one digit
    moves: Words  # each has its source in the low half and its target in the high half, kind after kind
    move_ends: Ints  # for each kind
    flags: Bytes  # for each abstract state, whether it is possible; and then a second, temporary flag for each


class Graph(NamedTuple):
    kind_starts: Ints  # where each kind's rules begin, and then where the last kind's end
    rules: Ints
    starts: Halves  # where the moves into each abstract state begin, and then where the last one's end
    moves: Words  # each has its source in the low half and its kind in the high half
    is_goal: Bytes


class Distances(NamedTuple):
    """The result of one search of a graph."""

    kind_costs: Ints  # the least cost among each kind's rules
    values: Halves  # for each abstract state
    next_moves: Words  # for each, a move towards a goal: its target in the low half, and its kind in the high half


@inlined
def _bits(rows: Words, at: int, first: int, count: int) -> Any:
    """Return up to 64 bits of a row."""
    shift = first & 63
    bits = word_at(rows, at + (first >> 6)) >> U(shift)
    if shift + count > 64:
        bits |= word_at(rows, at + (first >> 6) + 1) << U(64 - shift)
    return bits & ~U(0) >> U(64 - count)


@inlined
def _find_effect_types(rules: RuleRows, rule: int, places: int, scratch: Scratch) -> None:
    for place in range(places):
        put(scratch.effect_types, place, _UNCHANGED)
    for item in range(int_at(rules.effect_starts, rule), int_at(rules.effect_starts, rule + 1)):
        effect = int_at(rules.effects, item)
        place, source = (
            int_at(scratch.place_of, int_at(rules.details, 3 * effect)),
            int_at(rules.details, 3 * effect + 1),
        )
        if place >= 0:
            put(scratch.effect_types, place, effect if source >= 0 and int_at(scratch.place_of, source) >= 0 else _SET)


@inlined
def _write_signature(rules: RuleRows, rule: int, pattern: Ints, scratch: Scratch, to: int) -> Any:
    """Write all that tells the rule's kind from others. Returns its length, which depends only on the pattern."""
    _find_effect_types(rules, rule, len(pattern), scratch)
    length = 0
    for place in range(len(pattern)):
        put(scratch.signatures, to + length, int_at(scratch.effect_types, place))
        length += 1
        end = int_at(rules.firsts, int_at(pattern, place) + 1)
        for first in range(int_at(rules.firsts, int_at(pattern, place)), end, 64):
            count = min(end - first, 64)
            put(scratch.signatures, to + length, _bits(rules.before, rule * rules.words, first, count))
            put(scratch.signatures, to + length + 1, _bits(rules.after, rule * rules.words, first, count))
            length += 2
    return length


@inlined
def _kind_of(scratch: Scratch, kinds: int, length: int, slots: int) -> Any:
    """Look up the signature that follows those of the known kinds. If it is new, it is entered as the next kind."""
    mixed = U(0)
    for word in range(length):
        mixed = (mixed ^ word_at(scratch.signatures, kinds * length + word)) * U(0x9E3779B97F4A7C15)
        mixed ^= mixed >> U(29)
    slot = I(high_product(mixed * U(0xD6E8FEB86659FD93), slots))
    while int_at(scratch.slots, slot) >= 0:
        kind, difference = int_at(scratch.slots, slot), U(0)
        for word in range(length):
            known = word_at(scratch.signatures, kind * length + word)
            difference |= known ^ word_at(scratch.signatures, kinds * length + word)
        if not difference:
            return kind
        slot = slot + 1 if slot + 1 < slots else 0
    put(scratch.slots, slot, kinds)
    return kinds


@inlined
def _set_places(pattern: Ints, scratch: Scratch, is_in_use: bool) -> None:
    for place in range(len(pattern)):
        scratch.place_of[pattern[place]] = place if is_in_use else -1


@kernel
def find_kinds(rules: RuleRows, changers: Changers, pattern: Ints, scratch: Scratch) -> int:
    """Sort the rules that change the pattern into kinds, and bound their moves. Returns the number of those rules."""
    _set_places(pattern, scratch, True)
    count = kinds = most_moves = 0
    for place in range(len(pattern)):
        for item in range(changers.starts[pattern[place]], changers.starts[pattern[place] + 1]):
            rule = int_at(changers.rules, item)
            if not scratch.is_listed[rule]:
                scratch.is_listed[rule] = 1
                put(scratch.listed, count, rule)
                count += 1
    for slot in range(2 * count):
        put(scratch.slots, slot, -1)
    length = 0
    for item in range(count):
        rule = int_at(scratch.listed, item)
        scratch.is_listed[rule] = 0
        length = _write_signature(rules, rule, pattern, scratch, kinds * length)
        kind = _kind_of(scratch, kinds, length, 2 * count)
        put(scratch.kind_of, item, kind)
        if kind == kinds:
            put(scratch.examples, kind, rule)
            kinds += 1
            moves = 1
            for place in range(len(pattern)):
                moves *= count_values(rules, rules.before, rule * rules.words, pattern[place])
                if scratch.effect_types[place] == _SET:
                    moves *= count_values(rules, rules.after, rule * rules.words, pattern[place])
                moves = min(moves, _FAR_TOO_MANY >> 16)
            most_moves += moves if moves < _FAR_TOO_MANY >> 16 else _FAR_TOO_MANY
    _set_places(pattern, scratch, False)
    scratch.counts[KINDS], scratch.counts[MOST_MOVES] = kinds, most_moves
    return count


@inlined
def _flag_members(rules: RuleRows, rows: Words, at: int, pattern: Ints, places: int, flags: Bytes, to: int) -> None:
    """Write a flag for each combination of values of the first so many variables: whether the row has them all."""
    flags[to] = 1
    count = 1
    for place in range(places):
        first, size = rules.firsts[pattern[place]], rules.firsts[pattern[place] + 1] - rules.firsts[pattern[place]]
        for value in range(size - 1, -1, -1):
            is_member = has(rows, at, first + value)
            for earlier in range(count):
                flags[U(to + value * count + earlier)] = flags[U(to + earlier)] & is_member
        count *= size


@inlined
def _flag_possible(rules: RuleRows, pairs: Words, pattern: Ints, flags: Bytes, states: int) -> None:
    """Flag the abstract states in which every pair of facts is possible."""
    flags[0] = 1
    count = 1
    for place in range(len(pattern)):
        first, size = rules.firsts[pattern[place]], rules.firsts[pattern[place] + 1] - rules.firsts[pattern[place]]
        for value in range(size - 1, -1, -1):
            partners = (first + value) * rules.words
            _flag_members(rules, pairs, partners, pattern, place, flags, states)
            is_possible = has(pairs, partners, first + value)
            for earlier in range(count):
                flags[U(value * count + earlier)] = flags[U(earlier)] & flags[U(states + earlier)] & is_possible
        count *= size


@inlined
def _multiply(scratch: Scratch, first: int, count: int, options: int) -> int:
    """Replace a list of so many moves by their sums with each of the options. Returns the new length."""
    for option in range(options - 1, -1, -1):
        term, to = word_at(scratch.options, option), first + option * count
        for move in range(count):
            put(scratch.moves, to + move, word_at(scratch.moves, first + move) + term)
    return count * options


@inlined
def _write_moves(rules: RuleRows, rule: int, pattern: Ints, strides: Ints, scratch: Scratch, first: int) -> int:
    """List all the rule's moves between abstract states, digit by digit. Returns their number."""
    _find_effect_types(rules, rule, len(pattern), scratch)
    put(scratch.moves, first, 0)
    count, at = 1, rule * rules.words
    for place in range(len(pattern)):
        variable, effect_type, stride = pattern[place], scratch.effect_types[place], strides[place]
        first_fact, size = rules.firsts[variable], rules.firsts[variable + 1] - rules.firsts[variable]
        options = 0
        for value in range(size):
            if has(rules.before, at, first_fact + value):
                target = value * stride if effect_type == _UNCHANGED else 0
                for other in range(len(pattern)):  # a digit that is computed from this one is added here
                    effect = int_at(scratch.effect_types, other)
                    if effect >= 0 and rules.details[3 * effect + 1] == variable:
                        target += rules.tables[rules.details[3 * effect + 2] + value] * strides[other]
                put(scratch.options, options, target << 32 | value * stride)
                options += 1
        count = _multiply(scratch, first, count, options)
        if effect_type == _SET:
            options = 0
            for value in range(size):
                if has(rules.after, at, first_fact + value):
                    put(scratch.options, options, value * stride << 32)
                    options += 1
            count = _multiply(scratch, first, count, options)
    return count


@kernel
def list_moves(rules: RuleRows, pairs: Words, pattern: Ints, strides: Ints, scratch: Scratch, states: int) -> int:
    """After `find_kinds`: list the moves of each kind between possible abstract states. Returns their number."""
    _flag_possible(rules, pairs, pattern, scratch.flags, states)
    _set_places(pattern, scratch, True)
    kept = 0
    for kind in range(scratch.counts[KINDS]):
        first = kept
        for item in range(first, first + _write_moves(rules, scratch.examples[kind], pattern, strides, scratch, first)):
            move = word_at(scratch.moves, item)
            source, target = move & U(_LOW_HALF), move >> U(32)
            put(scratch.moves, kept, move)
            kept += I(scratch.flags[source] & scratch.flags[target]) & I(source != target)  # a branch would be slower
        scratch.move_ends[kind] = kept
    _set_places(pattern, scratch, False)
    return kept


@kernel
def build_graph(rules: RuleRows, goal_rows: Words, pattern: Ints, scratch: Scratch, graph: Graph) -> int:
    """After `list_moves`: fill a graph whose arrays are zeros of the right lengths, by two counting sorts."""
    states, kinds = len(graph.is_goal), len(graph.kind_starts) - 1
    for at in range(0, len(goal_rows), rules.words):
        _flag_members(rules, goal_rows, at, pattern, len(pattern), scratch.flags, states)
        for state in range(states):
            graph.is_goal[U(state)] |= scratch.flags[U(state)] & scratch.flags[U(states + state)]

    for item in range(len(graph.rules)):
        graph.kind_starts[scratch.kind_of[item]] += 1
    for kind in range(kinds):
        graph.kind_starts[kind + 1] += graph.kind_starts[kind]
    for item in range(len(graph.rules)):
        graph.kind_starts[scratch.kind_of[item]] -= 1
        graph.rules[graph.kind_starts[scratch.kind_of[item]]] = scratch.listed[item]

    for item in range(len(graph.moves)):
        target = I(word_at(scratch.moves, item) >> U(32))
        put_half(graph.starts, target, half_at(graph.starts, target) + 1)
    for state in range(states):
        put_half(graph.starts, state + 1, half_at(graph.starts, state + 1) + half_at(graph.starts, state))
    for kind in range(kinds):
        for item in range(scratch.move_ends[kind - 1] if kind else 0, scratch.move_ends[kind]):
            move = word_at(scratch.moves, item)
            to = half_at(graph.starts, I(move >> U(32))) - 1
            put_half(graph.starts, I(move >> U(32)), to)
            put(graph.moves, to, U(kind) << U(32) | move & U(_LOW_HALF))
    return 0


@inlined
def _heap_push(heap: Words, size: int, entry: Any) -> None:
    at = size
    while at and word_at(heap, at - 1 >> 1) > entry:
        put(heap, at, word_at(heap, at - 1 >> 1))
        at = at - 1 >> 1
    put(heap, at, entry)


@inlined
def _heap_pop(heap: Words, size: int) -> Any:
    """Remove the least entry of a heap, after which it has this size."""
    least, last, at = word_at(heap, 0), word_at(heap, size), 0
    while 2 * at + 1 < size:
        child = 2 * at + 1 + I(2 * at + 2 < size and word_at(heap, 2 * at + 2) < word_at(heap, 2 * at + 1))
        if word_at(heap, child) >= last:
            break
        put(heap, at, word_at(heap, child))
        at = child
    put(heap, at, last)
    return least


@kernel
def find_distances(graph: Graph, costs: Ints, distances: Distances, heap: Words, queue: Words, stack: Words) -> int:
    """Run Dijkstra's algorithm back from the goals. The last three arrays have room for all the moves and states.

    An entry has a distance in its high half and a state in its low half. Most entries avoid the heap: they go on the
    stack if the move was free, or in the queue if that stays sorted.
    """
    values, kind_costs = distances.values, distances.kind_costs
    for kind in range(len(kind_costs)):
        least = UNREACHED
        for item in range(graph.kind_starts[kind], graph.kind_starts[kind + 1]):
            least = min(least, int_at(costs, int_at(graph.rules, item)))
        put(kind_costs, kind, least)
    heaped = head = tail = stacked = 0
    for state in range(len(values)):
        put_half(values, state, 0 if graph.is_goal[U(state)] else UNREACHED)
        if graph.is_goal[U(state)]:
            put(queue, tail, state)
            tail += 1
    while stacked or heaped or head < tail:
        if stacked:
            stacked -= 1
            entry = word_at(stack, stacked)
        elif head < tail and (not heaped or word_at(queue, head) >> U(32) <= word_at(heap, 0) >> U(32)):
            entry = word_at(queue, head)
            head += 1
        else:
            heaped -= 1
            entry = _heap_pop(heap, heaped)
        state, distance = I(entry & U(_LOW_HALF)), I(entry >> U(32))
        if distance > half_at(values, state):
            continue
        for item in range(half_at(graph.starts, state), half_at(graph.starts, state + 1)):
            move = I(word_at(graph.moves, item))
            source, total = move & _LOW_HALF, min(distance + int_at(kind_costs, move >> 32), UNREACHED - 1)
            if total < half_at(values, source):
                put_half(values, source, total)
                put(distances.next_moves, source, move - source + state)
                entry = U(total) << U(32) | U(source)
                if total == distance:
                    put(stack, stacked, entry)
                    stacked += 1
                elif head == tail or I(word_at(queue, tail - 1) >> U(32)) <= total:
                    put(queue, tail, entry)
                    tail += 1
                else:
                    _heap_push(heap, heaped, entry)
                    heaped += 1
    return 0


@kernel
def find_saturated_costs(graph: Graph, values: Halves, needs: Ints) -> int:
    """Find each kind's *saturated cost*: the most by which one of its moves lowers a value. `needs` begins as zeros."""
    for state in range(len(values)):
        value = half_at(values, state)
        for item in range(half_at(graph.starts, state), half_at(graph.starts, state + 1)):
            move = I(word_at(graph.moves, item))
            fall = half_at(values, move & _LOW_HALF) - value
            if fall > int_at(needs, move >> 32):
                put(needs, move >> 32, fall)
    return 0


@inlined
def _violations(rules: RuleRows, rule: int, code: Ints, votes: Ints, weight: int) -> Any:
    """Return how many of the rule's variables have a value that it does not allow. Each gets so many votes."""
    count = 0
    for item in range(int_at(rules.involved_starts, rule), int_at(rules.involved_starts, rule + 1)):
        variable = int_at(rules.involved, item)
        if not has(rules.before, rule * rules.words, int_at(rules.firsts, variable) + int_at(code, variable)):
            put(votes, variable, int_at(votes, variable) + weight)
            count += 1
    return count


@inlined
def _fire(rules: RuleRows, rule: int, code: Ints) -> None:
    """Apply a rule to the first half of `code`. The second half is scratch space."""
    first, end, spare = rules.effect_starts[rule], rules.effect_starts[rule + 1], len(code) >> 1
    for item in range(first, end):
        source, table = rules.details[3 * rules.effects[item] + 1], rules.details[3 * rules.effects[item] + 2]
        code[spare + item - first] = rules.tables[table + (code[source] if source >= 0 else 0)]
    for item in range(first, end):
        code[rules.details[3 * rules.effects[item]]] = code[spare + item - first]


@kernel
def vote_for_flaws(
    rules: RuleRows,
    goals: RuleRows,
    graph: Graph,
    distances: Distances,
    costs: Ints,
    codes: Ints,
    states: Ints,
    code: Ints,
    votes: Ints,
    weights: Ints,
) -> int:
    """Follow the abstract route of each of these codes in the real puzzle, and vote for the variables that forbid it.

    `states` are the codes' abstract states. `weights` are the votes for a route's first flaw, for its later flaws, and
    for each goal that it misses. `code` has room for two codes.
    """
    variables = len(votes)
    for sample in range(len(states)):
        state, weight = states[sample], weights[0]
        if distances.values[state] == UNREACHED:
            continue
        for variable in range(variables):
            code[variable] = codes[sample * variables + variable]
        while not graph.is_goal[state]:
            move = I(distances.next_moves[state])
            kind, state = move >> 32, move & _LOW_HALF
            best, fewest, tried = -1, variables + 1, 0
            for item in range(graph.kind_starts[kind], graph.kind_starts[kind + 1]):
                rule = int_at(graph.rules, item)
                if int_at(costs, rule) == distances.kind_costs[kind]:
                    count = _violations(rules, rule, code, votes, 0)
                    if count < fewest:
                        best, fewest = rule, count
                    tried += 1
                    if not count or tried == _MOST_RULES_TRIED:
                        break
            if best >= 0:
                if _violations(rules, best, code, votes, weight):
                    weight = weights[1]
                _fire(rules, best, code)
        best, fewest = -1, variables + 1
        for goal in range(min(len(goals.is_usable), _MOST_GOALS_TRIED)):
            count = _violations(goals, goal, code, votes, 0)
            if count < fewest:
                best, fewest = goal, count
        if best >= 0:
            _violations(goals, best, code, votes, weights[0] if weight == weights[0] else weights[2])
    return 0
