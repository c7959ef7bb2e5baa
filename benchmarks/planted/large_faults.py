"""Ten more mistakes that a compiler could make, on puzzles of 300,000 to 600,000 states."""

from planted import large_puzzles
from planted.faults import Edit, Fault
from puzzlekit.jit.frontend import entry_points
from puzzlekit.jit.layout import packing
from puzzlekit.jit.lowering import integers, iteration, lookups, sequences, sets
from puzzlekit.jit.prelude import functions, lists

LARGE_FAULTS: list[Fault] = [
    Fault(
        "unsigned-remainder",  # only the divisor's sign is looked at before dividing without signs
        Edit(integers, "arithmetic", "min(bounds(x)[0], bounds(y)[0]) >= 0", "bounds(y)[0] >= 0"),
        large_puzzles.Globe(),
    ),
    Fault(
        "reused-read",  # a second read of a table gives the first one's result, whatever its keys
        Edit(
            lookups,
            "force",
            "lookup, *(register for key in keys for register in memory.registers(key, key))",
            "(lookup,)",
        ),
        large_puzzles.Terraces(),
        invariant="is_safe",
    ),
    Fault(
        "inclusive-countdown",  # a loop that counts down also takes its stop
        Edit(iteration, "_index_step", "'sgt'", "'sge'"),
        large_puzzles.Hedge(),
    ),
    Fault(
        "goal-equals-true",  # the goal test's result is compared with True, so a count of 3 is not a goal
        Edit(
            entry_points.CompiledFunction,
            "_compile",
            "operators.condition(b, b.call(self._method, state))",
            'integers.compare(b, "eq", b.call(self._method, state), Const(True))',
        ),
        large_puzzles.Treasure(),
    ),
    Fault(
        "cost-after-move",  # a move is priced in the state that it leads to
        Edit(entry_points, "_steps", "cost(state, move)", "cost(after, move)"),
        large_puzzles.Springboards(),
    ),
    Fault(
        "short-range",  # the length of a range with a step is rounded down
        Edit(
            functions.RangeModel,
            "__len__",
            "-((self.start - self.stop) // self.step)",
            "(self.stop - self.start) // self.step",
        ),
        large_puzzles.Orchard(),
    ),
    Fault(
        "first-place-unsearched",  # `rfind` stops before the start of the string
        Edit(lists.StringMethods, "rfind", "len(part), -1, -1)", "len(part), 0, -1)"),
        large_puzzles.Seal(),
    ),
    Fault(
        "aliased-tuple",  # a tuple shares the memory of the list that it was made from
        Edit(sequences, "frozen", "isinstance(b.resolved(source), MemoryList) or ", ""),
        large_puzzles.Dials(),
    ),
    Fault(
        "toggled-difference",  # a difference flips bits, which is right only for a subset
        Edit(sets, "combine", "_bits(b, name, ", '_bits(b, "xor" if name == "sub" else name, '),
        large_puzzles.Customs(),
    ),
    Fault(
        "dropped-members",  # a set that is packed as a few codes loses the members that have no room
        Edit(
            packing.StatePacker,
            "_write_codes",
            'b.require(b.emit(f"icmp eq {kind} {rest}, 0"), LAYOUT_OVERFLOW)',
            "pass",
        ),
        large_puzzles.Colony(),
    ),
]
