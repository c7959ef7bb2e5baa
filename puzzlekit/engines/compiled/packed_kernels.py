"""The parts of kernels that work on one packed state: its moves, its mirror images and its estimate.

Each comes from a rule set's tables or, given a `function`, from the puzzle's own compiled code. That gives a negative
number when it needs Python's help.
"""

from typing import Any, NamedTuple

from puzzlekit.engines.compiled.runtime.intrinsics import (
    address_of,
    broadcast,
    byte_at,
    call_code,
    int_at,
    load,
    lowest_bit,
    plus,
    put,
    rotate,
    store,
    word_at,
)
from puzzlekit.engines.compiled.runtime.native import Bytes, I, Ints, U, Words, inlined

BATCH = 256  # states whose cache misses overlap
DEAD = 255  # in a pattern database: no goal can be reached
HOPELESS = 1 << 60  # the estimate of such a state


class Guards(NamedTuple):
    fields: Ints  # 4 numbers each: word, shift, mask, offset in `allows`
    allows: Words  # for each field's value, the set of guards
    words: int  # in such a set
    function: int = 0


class Effects(NamedTuple):
    masks: Words  # for each rule and word: bits kept, bits set
    spans: Ints  # for each rule and word: where its copies start in `steps`, where its look-ups start
    steps: Words  # 4 words each: source word, rotation, mask, and for a look-up its offset in `tables`
    tables: Words


class Sums(NamedTuple):
    """Several numbers, each the sum of one term for every variable's value."""

    fields: Ints  # as in Guards
    terms: Words  # for each field's value, a term of each sum, padded to whole vectors
    lanes: int


class Heuristic(NamedTuple):
    """The greatest of several totals of table entries. With no lanes, it is 0."""

    entries: Sums
    ends: Ints  # of each total's run of lanes
    table: Bytes
    function: int = 0


class PackedMoves(NamedTuple):
    guards: Guards
    effects: Effects
    images: Sums  # under a group of symmetries, of which only the least is stored; no lanes for none
    heuristic: Heuristic
    function: int = 0
    has_costs: int = 0


class Worker(NamedTuple):
    batch: Words
    hashes: Words
    rows: Ints
    sums: Words
    control: Ints
    sources: Ints  # the state that each in the batch came from
    costs: Ints  # of the last state's moves
    scratch: Words


@inlined
def find_rows(guards: Guards, worker: Worker, states: Words, at: int) -> None:
    for field in range(len(guards.fields) >> 2):
        packed = word_at(states, at + int_at(guards.fields, 4 * field))
        value = I(packed >> U(int_at(guards.fields, 4 * field + 1))) & int_at(guards.fields, 4 * field + 2)
        put(worker.rows, field, int_at(guards.fields, 4 * field + 3) + value * guards.words)


@inlined
def enabled_in(guards: Guards, worker: Worker, word: int) -> Any:
    enabled = word_at(guards.allows, int_at(worker.rows, 0) + word)
    for field in range(1, len(guards.fields) >> 2):
        enabled &= word_at(guards.allows, int_at(worker.rows, field) + word)
    return enabled


@inlined
def fire(effects: Effects, rule: int, states: Words, at: int, batch: Words, to: int, width: int) -> None:
    masks, steps = effects.masks, effects.steps
    for word in range(width):
        row = rule * width + word
        after = word_at(states, at + word) & word_at(masks, 2 * row) | word_at(masks, 2 * row + 1)
        look_ups = int_at(effects.spans, 2 * row + 1)
        for step in range(int_at(effects.spans, 2 * row), look_ups):
            source = word_at(states, at + I(word_at(steps, 4 * step)) * I(width > 1))
            after |= rotate(source, word_at(steps, 4 * step + 1)) & word_at(steps, 4 * step + 2)
        for step in range(look_ups, int_at(effects.spans, 2 * row + 2)):
            source = word_at(states, at + I(word_at(steps, 4 * step)) * I(width > 1))
            value = rotate(source, word_at(steps, 4 * step + 1)) & word_at(steps, 4 * step + 2)
            after |= word_at(effects.tables, I(word_at(steps, 4 * step + 3) + value))
        put(batch, to + word, after)


@inlined
def successors(moves: PackedMoves, worker: Worker, states: Words, at: int, batch: Words, to: int, width: int) -> Any:
    """Returns how many."""
    if moves.function:
        return call_code(moves.function, address_of(states, at), address_of(batch, to), worker.scratch)
    find_rows(moves.guards, worker, states, at)
    made = 0
    for word in range(moves.guards.words):
        enabled = enabled_in(moves.guards, worker, word)
        while enabled:
            fire(moves.effects, 64 * word + lowest_bit(enabled), states, at, batch, to + made * width, width)
            enabled &= enabled - U(1)
            made += 1
    return made


@inlined
def cost_of(moves: PackedMoves, worker: Worker, item: int) -> Any:
    return int_at(worker.costs, item) if moves.has_costs else 1


@inlined
def meets(guards: Guards, worker: Worker, states: Words, at: int) -> Any:
    if guards.function:
        return call_code(guards.function, address_of(states, at), 0, worker.scratch)
    find_rows(guards, worker, states, at)
    found = U(0)
    for word in range(guards.words):
        found |= enabled_in(guards, worker, word)
    return I(found != 0)


@inlined
def add_up(sums: Sums, worker: Worker, states: Words, at: int) -> None:
    for lane in range(0, sums.lanes, 4):
        total = broadcast(0)
        for field in range(len(sums.fields) >> 2):
            packed = word_at(states, at + int_at(sums.fields, 4 * field))
            value = I(packed >> U(int_at(sums.fields, 4 * field + 1))) & int_at(sums.fields, 4 * field + 2)
            total = plus(
                total, load(sums.terms, int_at(sums.fields, 4 * field + 3) + value * (sums.lanes + 3 & -4) + lane)
            )
        store(worker.sums, lane, total)


@inlined
def lowest_image(images: Sums, worker: Worker, states: Words, at: int, to: int, width: int) -> None:
    """Put the least of a state's images into the batch."""
    add_up(images, worker, states, at)
    if width == 1:
        least = word_at(worker.sums, 0)
        for image in range(1, images.lanes):
            least = min(least, word_at(worker.sums, image))
        put(worker.batch, to, least)
        return
    best, image = 0, width
    while image < images.lanes:
        word = 0
        while word < width - 1 and word_at(worker.sums, image + word) == word_at(worker.sums, best + word):
            word += 1
        if word_at(worker.sums, image + word) < word_at(worker.sums, best + word):
            best = image
        image += width
    for word in range(width):
        put(worker.batch, to + word, word_at(worker.sums, best + word))


@inlined
def orbit_size(images: Sums, worker: Worker, states: Words, at: int, width: int) -> int:
    """How many different images a state has."""
    add_up(images, worker, states, at)
    keeping, symmetries = 0, images.lanes // width
    for image in range(symmetries):
        keeping += same(worker.sums, image * width, states, at, width)
    return symmetries if keeping == 1 else symmetries // keeping


@inlined
def estimate(heuristic: Heuristic, worker: Worker, states: Words, at: int) -> Any:
    if heuristic.function:
        return call_code(heuristic.function, address_of(states, at), 0, worker.scratch)
    add_up(heuristic.entries, worker, states, at)
    best, worst, lane = 0, 0, 0
    for total in range(len(heuristic.ends)):
        added = 0
        while lane < int_at(heuristic.ends, total):
            entry = byte_at(heuristic.table, I(word_at(worker.sums, lane)))
            added, worst, lane = added + entry, max(worst, entry), lane + 1
        best = max(best, added)
    return HOPELESS if worst == DEAD else best


@inlined
def same(one: Words, at: int, other: Words, their_at: int, width: int) -> bool:
    difference = U(0)
    for word in range(width):
        difference |= word_at(one, at + word) ^ word_at(other, their_at + word)
    return not difference


@inlined
def copy(source: Words, at: int, target: Words, to: int, width: int) -> None:
    for word in range(width):
        put(target, to + word, word_at(source, at + word))
