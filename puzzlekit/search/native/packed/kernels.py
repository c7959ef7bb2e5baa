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

from puzzlekit.search.native.runtime.intrinsics import (
    add_shorts,
    address_of,
    broadcast,
    byte_at,
    call_code,
    greatest_short,
    half_at,
    int_at,
    last_short,
    load,
    lowest_bit,
    plus,
    put,
    rotate,
    store,
    word_at,
)
from puzzlekit.search.native.runtime.native import Bytes, Halves, I, Ints, U, Words, inlined

BATCH = 256  # states that are looked up together, so that their cache misses overlap
DEAD = 255  # in a pattern database: no goal can be reached
HOPELESS = 1 << 60  # the estimate of such a state
PARTITIONS = 15  # the most that an estimate takes the greatest of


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


class PartitionedTables(NamedTuple):
    """The tables of several cost partitions, interleaved so that one lookup serves all the partitions.

    An entry is a vector of 16 shorts: a distance for each partition, and then a flag that is 1 for a dead end.
    """

    places: Ints  # 3 numbers for each variable that a table reads: word, shift and mask
    lookups: Halves  # for each table: its first entry, its number of variables, and for each its place and stride
    entries: Words
    unit: int  # what a distance of 1 stands for


class Renamings(NamedTuple):
    """Symmetries that are applied to a state for as long as one of them lowers it.

    A *fact* is a variable's having a value, and its *rank* is its number here. Of two states, the lower has the fact of
    the lowest rank that they do not share. The states of one orbit need not all end at the same state.
    """

    places: Ints  # 4 numbers for each variable: word, shift, mask, and where its values begin in `ranks`
    ranks: Halves
    facts: Halves  # for each rank: the variable and the value
    images: Halves  # for each symmetry, the image of each rank
    starts: Ints  # for each symmetry, its first step; and then the end of the last
    steps: Halves  # for each variable that a symmetry changes: it, its source, and its lowest moved rank, ascending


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
def _read_ranks(renamings: Renamings, ranks: Ints, states: Words, at: int) -> None:
    places = renamings.places
    for variable in range(len(places) >> 2):
        packed = word_at(states, at + int_at(places, 4 * variable))
        value = I(packed >> U(int_at(places, 4 * variable + 1))) & int_at(places, 4 * variable + 2)
        put(ranks, variable, half_at(renamings.ranks, int_at(places, 4 * variable + 3) + value))


@inlined
def _change_by(renamings: Renamings, symmetry: int, ranks: Ints) -> Any:
    """Return a number that is negative if the symmetry lowers the state with these ranks, and 0 if it fixes it."""
    steps, images = renamings.steps, symmetry * len(renamings.ranks)
    lowest_gained = lowest_lost = len(renamings.ranks)
    for step in range(int_at(renamings.starts, symmetry), int_at(renamings.starts, symmetry + 1)):
        if half_at(steps, 3 * step + 2) > min(lowest_gained, lowest_lost):
            break
        old = int_at(ranks, half_at(steps, 3 * step))
        new = half_at(renamings.images, images + int_at(ranks, half_at(steps, 3 * step + 1)))
        if old != new:
            lowest_gained, lowest_lost = min(lowest_gained, new), min(lowest_lost, old)
    return lowest_gained - lowest_lost


@inlined
def _apply(renamings: Renamings, symmetry: int, ranks: Ints, states: Words, at: int) -> None:
    """Replace the state, both packed and as ranks, by its image. The second half of `ranks` is scratch space."""
    steps, places, images = renamings.steps, renamings.places, symmetry * len(renamings.ranks)
    first, end, spare = int_at(renamings.starts, symmetry), int_at(renamings.starts, symmetry + 1), len(places) >> 2
    for step in range(first, end):
        new = half_at(renamings.images, images + int_at(ranks, half_at(steps, 3 * step + 1)))
        put(ranks, spare + step - first, new)
    for step in range(first, end):
        variable, new = half_at(steps, 3 * step), int_at(ranks, spare + step - first)
        difference = half_at(renamings.facts, 2 * new + 1) ^ half_at(renamings.facts, 2 * int_at(ranks, variable) + 1)
        word = at + int_at(places, 4 * variable)
        put(states, word, word_at(states, word) ^ U(difference) << U(int_at(places, 4 * variable + 1)))
        put(ranks, variable, new)


@inlined
def rename(renamings: Renamings, workspace: Workspace, states: Words, at: int, traced: Halves) -> None:
    """Lower a state in place, until no symmetry can. The ranks in `traced` are renamed along with it.

    After a success it tries the symmetry before. So the swaps of neighbouring objects act as an insertion sort.
    """
    _read_ranks(renamings, workspace.rows, states, at)
    count = len(renamings.starts) - 1
    symmetry = failures = 0
    while failures < count:
        if _change_by(renamings, symmetry, workspace.rows) < 0:
            _apply(renamings, symmetry, workspace.rows, states, at)
            for item in range(len(traced)):
                traced[item] = renamings.images[symmetry * len(renamings.ranks) + I(traced[item])]
            symmetry, failures = max(symmetry - 1, 0), 0
        else:
            symmetry, failures = symmetry + 1 if symmetry + 1 < count else 0, failures + 1


@inlined
def mark_fixing(renamings: Renamings, workspace: Workspace, states: Words, at: int, marks: Bytes, to: int) -> None:
    """Write a flag for each symmetry, which says whether it leaves the state as it is."""
    _read_ranks(renamings, workspace.rows, states, at)
    for symmetry in range(len(renamings.starts) - 1):
        marks[to + symmetry] = _change_by(renamings, symmetry, workspace.rows) == 0


@inlined
def _partitioned_estimate(tables: PartitionedTables, values: Ints, states: Words, at: int) -> Any:
    places, lookups = tables.places, tables.lookups
    for place in range(len(places) // 3):
        packed = word_at(states, at + int_at(places, 3 * place))
        put(values, place, I(packed >> U(int_at(places, 3 * place + 1))) & int_at(places, 3 * place + 2))
    totals, cursor = broadcast(0), 0
    while cursor < len(lookups):
        entry, end = half_at(lookups, cursor), cursor + 2 + 2 * half_at(lookups, cursor + 1)
        cursor += 2
        while cursor < end:
            entry += int_at(values, half_at(lookups, cursor)) * half_at(lookups, cursor + 1)
            cursor += 2
        totals = add_shorts(totals, load(tables.entries, 4 * entry))
    return HOPELESS if last_short(totals) else greatest_short(totals) * tables.unit


@inlined
def estimate(heuristic: Heuristic, workspace: Workspace, states: Words, at: int) -> Any:
    """Return the state's estimate, HOPELESS for a dead end, or a negative number for a fallback."""
    if heuristic.function:
        return call_code(heuristic.function, address_of(states, at), 0, workspace.scratch)
    if len(heuristic.partitioned.lookups):
        return _partitioned_estimate(heuristic.partitioned, workspace.rows, states, at)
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
