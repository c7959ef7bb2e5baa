"""The building blocks of kernels that work on one packed state: its successors, canonical state and estimate.

Layout. A *packed state* is `width` 64-bit words, in which each variable is a bit field. States lie end to end in flat
arrays. By convention `at` is the index of the first word of a state that is read, and `to` of a state that is written.
A *field* is a run of neighbouring variables, whose joint value indexes a lookup table.

The symmetries of a group map a state to its *images*, which together are its *orbit*. The lexicographically least image
is the *canonical state*, and is the only member of the orbit that a search stores. A group that is too large to list is
applied as `Renamings`.

Successors, goal tests and estimates come either from tables that `packing` makes of a rule set, or from the puzzle's
own compiled code, whose address is then in `function`. Compiled code returns a negative number when it cannot handle a
state. The kernel must then return, so that the search can *fall back to Python* for that state.
"""

from typing import Any, NamedTuple

from puzzlekit.search.native.packed.partition_kernels import PartitionedTables, partitioned_estimate
from puzzlekit.search.native.packed.renaming_kernels import Renamings
from puzzlekit.search.native.runtime.intrinsics import (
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
from puzzlekit.search.native.runtime.native import Bytes, I, Ints, U, Words, inlined

BATCH = 256  # states that are looked up together, so that their cache misses overlap
DEAD = 255  # in a pattern database: no goal can be reached
HOPELESS = 1 << 60  # the estimate of such a state


class Guards(NamedTuple):
    """A list of conditions on a state, as tables. A state meets the guards that all of its fields allow.

    If the guards are many, each bit set is followed by a *summary*, which has a bit for each word that is not 0.
    """

    fields: Ints  # 4 numbers for each field: word, shift, mask, and the offset of its table in `allows`
    allows: Words  # for each value of each field, a bit set of the guards that allow the value
    words: int  # the length of such a bit set
    summary_words: int = 0
    function: int = 0  # the address of a compiled test that replaces the tables, or 0


class Effects(NamedTuple):
    """How each rule computes each word of a successor: by masks, then steps that copy bits, then table lookups."""

    masks: Words  # for each rule and word: the bits to keep, and the bits to set
    spans: Ints  # for each rule and word: the index in `steps` of its first copy, and of its first lookup
    steps: Words  # 4 words for each step: source word, rotation, mask, and for a lookup its offset in `tables`
    tables: Words  # the lookups' results, already shifted into place


class Sums(NamedTuple):
    """Tables that compute several sums at once. Each sum, or *lane*, has one term for each variable's value."""

    fields: Ints  # as in Guards
    terms: Words  # for each value of each field, its term in every lane, padded to a multiple of 4 lanes
    lanes: int


class Heuristic(NamedTuple):
    """Pattern databases: the estimate is the greatest of several totals of entries, or 0 if there are none."""

    entries: Sums  # each lane computes the index of one entry in `table`
    ends: Ints  # for each total, the lane after its last
    table: Bytes  # all the databases, end to end
    partitioned: PartitionedTables  # replaces those databases, if it has any tables
    function: int = 0  # the address of a compiled heuristic that replaces the tables, or 0


class PackedMoves(NamedTuple):
    """All that a kernel needs in order to expand a packed state."""

    guards: Guards  # one for each rule
    effects: Effects
    images: Sums  # a lane for each word of each symmetric image; no lanes if symmetry is not used
    renamings: Renamings
    heuristic: Heuristic
    costs: Ints  # of each rule, if `has_costs`
    fractions: Ints  # of a unit, for each rule, if the costs are real
    function: int = 0  # the address of compiled code that replaces the guards and effects, or 0
    has_costs: int = 0  # 1 if `successors` writes the costs of the moves to the workspace


class Workspace(NamedTuple):
    """The workspace of one thread. Kernels allocate nothing, so all their temporary arrays are here."""

    batch: Words  # packed successors
    hashes: Words  # the hash of each state in the batch
    rows: Ints  # the result of `find_rows`, or a state's values while it is renamed or estimated
    sums: Words  # the result of `add_up`
    control: Ints  # counters that outlive a call; each family of kernels names its own
    sources: Ints  # the number of the parent of each state in the batch
    costs: Ints  # the costs of the moves of the state that was expanded last
    scratch: Words  # memory for the puzzle's compiled code


@inlined
def find_rows(guards: Guards, workspace: Workspace, states: Words, at: int) -> None:
    """Store in the workspace's `rows`, for each field of the state, where its bit set is in `guards.allows`."""
    row_words = guards.words + guards.summary_words
    for field in range(len(guards.fields) >> 2):
        packed = word_at(states, at + int_at(guards.fields, 4 * field))
        value = I(packed >> U(int_at(guards.fields, 4 * field + 1))) & int_at(guards.fields, 4 * field + 2)
        put(workspace.rows, field, int_at(guards.fields, 4 * field + 3) + value * row_words)


@inlined
def enabled_in(guards: Guards, workspace: Workspace, word: int) -> Any:
    """Return one word of the bit set of guards that hold in the state last passed to `find_rows`."""
    enabled = word_at(guards.allows, int_at(workspace.rows, 0) + word)
    for field in range(1, len(guards.fields) >> 2):
        enabled &= word_at(guards.allows, int_at(workspace.rows, field) + word)
    return enabled


@inlined
def fire(effects: Effects, rule: int, states: Words, at: int, batch: Words, to: int, width: int) -> None:
    """Write the successor that a rule makes of a state. The caller has checked the rule's guard."""
    masks, steps = effects.masks, effects.steps
    for word in range(width):
        row = rule * width + word
        after = word_at(states, at + word) & word_at(masks, 2 * row) | word_at(masks, 2 * row + 1)
        first_lookup = int_at(effects.spans, 2 * row + 1)
        for step in range(int_at(effects.spans, 2 * row), first_lookup):
            source = word_at(states, at + I(word_at(steps, 4 * step)) * I(width > 1))
            after |= rotate(source, word_at(steps, 4 * step + 1)) & word_at(steps, 4 * step + 2)
        for step in range(first_lookup, int_at(effects.spans, 2 * row + 2)):
            source = word_at(states, at + I(word_at(steps, 4 * step)) * I(width > 1))
            value = rotate(source, word_at(steps, 4 * step + 1)) & word_at(steps, 4 * step + 2)
            after |= word_at(effects.tables, I(word_at(steps, 4 * step + 3) + value))
        put(batch, to + word, after)


@inlined
def _fire_enabled(
    moves: PackedMoves,
    workspace: Workspace,
    word: int,
    states: Words,
    at: int,
    batch: Words,
    to: int,
    count: int,
    width: int,
) -> int:
    """Add the successors by one word of rules to the `count` that are written already. Returns the new count."""
    enabled = enabled_in(moves.guards, workspace, word)
    while enabled:
        rule = 64 * word + lowest_bit(enabled)
        fire(moves.effects, rule, states, at, batch, to + count * width, width)
        if moves.has_costs:
            put(workspace.costs, count, int_at(moves.costs, rule))
            if len(moves.fractions):
                put(workspace.costs, len(moves.fractions) + count, int_at(moves.fractions, rule))
        enabled &= enabled - U(1)
        count += 1
    return count


@inlined
def successors(
    moves: PackedMoves, workspace: Workspace, states: Words, at: int, batch: Words, to: int, width: int
) -> Any:
    """Write the state's successors to `batch`. Returns their number, which is negative for a fallback."""
    if moves.function:
        return call_code(moves.function, address_of(states, at), address_of(batch, to), workspace.scratch)
    find_rows(moves.guards, workspace, states, at)
    count = 0
    if not moves.guards.summary_words:
        for word in range(moves.guards.words):
            count = _fire_enabled(moves, workspace, word, states, at, batch, to, count, width)
    for part in range(moves.guards.summary_words):
        candidates = enabled_in(moves.guards, workspace, moves.guards.words + part)
        while candidates:
            word = 64 * part + lowest_bit(candidates)
            count = _fire_enabled(moves, workspace, word, states, at, batch, to, count, width)
            candidates &= candidates - U(1)
    return count


@inlined
def cost_of(moves: PackedMoves, workspace: Workspace, item: int) -> Any:
    """Return the cost of the move to successor number `item` of the state that was expanded last."""
    return int_at(workspace.costs, item) if moves.has_costs else 1


@inlined
def meets(guards: Guards, workspace: Workspace, states: Words, at: int) -> Any:
    """Return 1 if the state meets any of the guards, 0 if it meets none, or a negative number for a fallback."""
    if guards.function:
        return call_code(guards.function, address_of(states, at), 0, workspace.scratch)
    find_rows(guards, workspace, states, at)
    found = U(0)
    for word in range(guards.words):
        found |= enabled_in(guards, workspace, word)
    return I(found != 0)


@inlined
def add_up(sums: Sums, workspace: Workspace, states: Words, at: int) -> None:
    """Compute every lane for the state, four at a time, into the workspace's `sums`."""
    for lane in range(0, sums.lanes, 4):
        total = broadcast(0)
        for field in range(len(sums.fields) >> 2):
            packed = word_at(states, at + int_at(sums.fields, 4 * field))
            value = I(packed >> U(int_at(sums.fields, 4 * field + 1))) & int_at(sums.fields, 4 * field + 2)
            total = plus(
                total, load(sums.terms, int_at(sums.fields, 4 * field + 3) + value * (sums.lanes + 3 & -4) + lane)
            )
        store(workspace.sums, lane, total)


@inlined
def lowest_image(images: Sums, workspace: Workspace, states: Words, at: int, to: int, width: int) -> None:
    """Write the state's canonical state to the workspace's batch."""
    add_up(images, workspace, states, at)
    if width == 1:
        least = word_at(workspace.sums, 0)
        for image in range(1, images.lanes):
            least = min(least, word_at(workspace.sums, image))
        put(workspace.batch, to, least)
        return
    best, image = 0, width
    while image < images.lanes:
        word = 0
        while word < width - 1 and word_at(workspace.sums, image + word) == word_at(workspace.sums, best + word):
            word += 1
        if word_at(workspace.sums, image + word) < word_at(workspace.sums, best + word):
            best = image
        image += width
    for word in range(width):
        put(workspace.batch, to + word, word_at(workspace.sums, best + word))


@inlined
def orbit_size(images: Sums, workspace: Workspace, states: Words, at: int, width: int) -> int:
    """Return the size of the state's orbit: the number of symmetries, divided by those that fix the state."""
    add_up(images, workspace, states, at)
    fixing, symmetries = 0, images.lanes // width
    for image in range(symmetries):
        fixing += same(workspace.sums, image * width, states, at, width)
    return symmetries if fixing == 1 else symmetries // fixing


@inlined
def estimate(heuristic: Heuristic, workspace: Workspace, states: Words, at: int) -> Any:
    """Return the state's estimate, HOPELESS for a dead end, or a negative number for a fallback."""
    if heuristic.function:
        return call_code(heuristic.function, address_of(states, at), 0, workspace.scratch)
    if len(heuristic.partitioned.lookups):
        found = partitioned_estimate(heuristic.partitioned, workspace.rows, states, at)
        return HOPELESS if found < 0 else found
    add_up(heuristic.entries, workspace, states, at)
    best, largest_entry, lane = 0, 0, 0
    for total in range(len(heuristic.ends)):
        added = 0
        while lane < int_at(heuristic.ends, total):
            entry = byte_at(heuristic.table, I(word_at(workspace.sums, lane)))
            added, largest_entry, lane = added + entry, max(largest_entry, entry), lane + 1
        best = max(best, added)
    return HOPELESS if largest_entry == DEAD else best


@inlined
def same(left: Words, left_at: int, right: Words, right_at: int, width: int) -> bool:
    """Return whether two packed states are equal."""
    difference = U(0)
    for word in range(width):
        difference |= word_at(left, left_at + word) ^ word_at(right, right_at + word)
    return not difference


@inlined
def copy(source: Words, at: int, target: Words, to: int, width: int) -> None:
    for word in range(width):
        put(target, to + word, word_at(source, at + word))
