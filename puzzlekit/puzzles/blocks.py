"""The blocks world of classical planning, with the notations of "The Illusion of Thinking" and PlanBench.

The rules: a move takes a block with nothing on it, and puts it on top of another stack or on a free place. The goal is
an arrangement of all the blocks, or a list of which blocks must lie on which.

Each place is a rod. Without `table`, the rods are the stacks s0, s1 and so on. With `table`, there is a rod for each
block, such as "place-A", and only that block may lie at its base. An arrangement then has exactly one state, wherever
on the table its stacks stand.

Most of this module reads moves as planners write them. They use a hand, so one move takes two steps: "unstack A from
B" or "pick up A", and then "stack A on C" or "put down A".
"""

import re
from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from string import ascii_uppercase
from typing import Any, ClassVar

import attrs

from puzzlekit.authoring import Form, Idle, RodMove, Rods, Shape, UsageError, as_state, brief
from puzzlekit.puzzles.colours import colour_of
from puzzlekit.puzzles.parameters import Ends, check_ends, given_goal, given_start, settle, whole
from puzzlekit.puzzles.texts import piles, piles_text


@attrs.frozen
class Blocks(Ends, Rods):
    """The blocks world: move one clear block at a time, onto another or onto a free place.

    Args:
        n: blocks A, B, C..., for a start of two stacks that are to be interleaved.
        table: the table has room for every block, and places on it do not matter. Otherwise the stacks s0, s1... are
            the only places.
        start, goal: stacks apart by `/`, bottom first: "AB/C/-", or "red blue/orange" for longer names.
            A goal may instead list what must hold: "red on blue+blue on orange".
    """

    n: int = None  # type: ignore[assignment]
    table: bool = False
    # The pairs (upper, lower) that must touch, where the goal is given so.
    __puzzlekit_setup__: tuple[tuple[str, ...], ...] = attrs.field(default=(), init=False, repr=False)

    rod_word: ClassVar = "stack"

    def __attrs_post_init__(self) -> None:
        if given_start(self) is None:
            letters = ascii_uppercase[: whole("n", self.n, 1, 26)]
            first: Any = piles([letters[: (self.n + 1) // 2], letters[(self.n + 1) // 2 :], ""])
        else:
            first = _piles(given_start(self))
        names, last = sum(first, ()), given_goal(self)
        if len(set(names)) < len(names) or not names or self.n not in (None, len(names)):
            raise UsageError(f"The start {brief(piles_text(first))} must name each of its n blocks once.")
        settle(self, n=len(names), start=first)
        if isinstance(last, str) and " on " in last:
            relations = tuple(tuple(map(str.strip, part.split(" on "))) for part in re.split(r"[+,]", last))
            if any(len(pair) != 2 or not set(pair) <= set(names) for pair in relations):
                raise UsageError(f"The goal {brief(last)} must be like 'A on B+B on C', with the start's blocks.")
            settle(self, setup=relations)
        else:
            # The default goal is one stack. It is built from the start's top level down, and within a level from the
            # last stack to the first.
            levels = sorted((-level, -at, name) for at, pile in enumerate(first) for level, name in enumerate(pile))
            interleaved = (tuple(name for *_, name in levels), *[()] * (len(first) - 1))
            settle(self, goal=interleaved if last is None else _piles(last))
        check_ends(self)

    @property
    def start(self) -> Any:
        return _placed(self, given_start(self))

    @property
    def goal(self) -> Any:
        return None if self.__puzzlekit_setup__ else _placed(self, given_goal(self))

    def can_rest(self, item: str, rod: str) -> bool:
        return not self.table or rod == f"place-{item}"

    def is_goal(self, state: Any) -> bool:
        if not self.__puzzlekit_setup__:
            return bool(state == tuple(_placed(self, given_goal(self)).values()))
        # Each pair is a block and the block directly on it.
        touching = [pair for stack in state for pair in pairwise(stack)]
        return all(any(pair == (lower, upper) for pair in touching) for upper, lower in self.__puzzlekit_setup__)

    def format_state(self, state: Any) -> str:
        return piles_text([stack for stack in state if stack or not self.table])

    def parse_state(self, text: str) -> Any:
        return as_state(self, _placed(self, _piles(text)))

    def describe(self, item: str) -> str:
        return f"block {item}"

    def draw_item(self, item: str) -> Shape:
        longest = max(len(name) for stack in given_start(self) for name in stack)
        return Shape(item, 0, 0, max(1.2, 0.4 + 0.43 * longest), 1.2, "box", colour_of(item, initials=False), item)

    def draw(self, state: Any) -> Iterator[Shape]:
        # The names of the places on a table mean nothing, so they are not drawn.
        return (shape for shape in super().draw(state) if not (self.table and shape.kind == "text"))

    @property
    def forms(self) -> list[Form]:
        # The pattern for a block's name, with words such as "the" and "block" around it.
        def block(group: str) -> str:
            named = rf"(?!(?:table|the|block|a block|another|any|is|down|up)\b)(?P<{group}>\w+)"
            return rf"(?:the )?(?:(?:clear|held) )?(?:block[ _]?)?['\"]?{named}['\"]?(?: block)?"

        # The pattern for a step that is written like a call: "unstack(A, B)".
        def call(verb: str, *groups: str) -> str:
            return rf"{verb} ?\( ?{' ?, ?'.join(map(block, groups))} ?\)"

        pick_up, put_down, table = "pick[ _-]?up", "put[ _-]?down", r"(?:the )?(?P<{}>table)\b"
        on, off = (
            r"(?:(?: back| directly| somewhere)?(?: on(?: ?to)?(?: (?:the )?top of)?| atop))",
            r"(?: from| off(?: of)?)",
        )
        # The groups: `item` is picked up from `under`, and `held` is put on `onto`. `unstacked_from` and `stacked_on`
        # match the table where only a block is allowed, and `from_any` marks an "unstack" that names nothing below.
        under = rf"{off}?(?:{on}| (?:the )?top of)? (?:{table.format('unstacked_from')}|{block('under')})"
        # A remark between the block and its destination, which is skipped.
        load = r"(?: \([^()]*\)| with (?:\w+ ){1,3}on top(?= on))?"
        # The first half of a move takes a block into the hand, and the second half puts it down.
        firsts = [
            call("unstack", "item", "under"),
            call(pick_up, "item"),
            rf"unstack {block('item')}{under}",
            rf"unstack {block('item')} \(from{on}? {block('under')}\)",
            rf"unstack {block('item')}(?P<from_any>)(?= ?(?:[.,;:]|$))",
            rf"(?:remove|take|lift|{pick_up}) {block('item')}{off}{on}? (?:(?:the )?table\b|{block('under')})",
            rf"{pick_up} {block('item')}(?: again)?(?:{off} (?:the )?table\b)?",
            rf"pick {block('item')} up(?:{off} (?:the )?table\b)?",
        ]
        seconds = [
            call("stack", "held", "onto"),
            call(put_down, "held"),
            rf"stack {block('held')}{load}{on}? (?:{table.format('stacked_on')}|{block('onto')})",
            rf"(?:{put_down}|put|place|set) {block('held')}(?: down)?{on} (?:(?:the )?table\b|{block('onto')})",
            rf"{put_down} {block('held')}",
            rf"(?:put|set) {block('held')}(?: back)? down",
        ]
        # A whole move in one step: "move A from B to C".
        source = rf"(?:{off}(?:{on})? (?:(?:the )?(?P<lifted>table)\b|{block('under')}))?"
        whole = rf"move {block('item')}{source}(?:{on}| to(?: (?:the )?top of)?) (?:(?:the )?table\b|{block('onto')})"
        return [
            *(Form(pattern, partial(_carried, self), half="first") for pattern in firsts),
            *(Form(pattern, partial(_carried, self), half="second") for pattern in seconds),
            *super().forms,
            Form(whole, partial(_moved, self)),
        ]


def _piles(state: Any) -> tuple[tuple[str, ...], ...]:
    """Lower-case runs are words, so that "red/blue" is two blocks."""
    return piles(state, words=isinstance(state, str) and bool(re.search(r"[a-z]{3}|[A-Za-z]\d", state)))


def _placed(puzzle: Blocks, stacks: Any) -> dict[str, Any]:
    """On a table, each block has a place of its own, so that no two states differ in places alone."""
    if not puzzle.table:
        return {f"s{at}": stack for at, stack in enumerate(stacks)}
    bases = {stack[0]: stack for stack in stacks if stack}
    return {f"place-{name}": bases.get(name, ()) for name in sorted({*sum(given_start(puzzle), ()), *bases})}


# The rod that has the named block on top. Its name may be in another letter case.
def _rod_under(state: Any, name: str) -> str:
    tops = {stack[-1]: rod for rod, stack in zip(state.names, state, strict=True) if stack}
    if not (rod := tops.get(name) or next((tops[top] for top in tops if top.lower() == name.lower()), None)):
        raise ValueError(f"there is no clear block {name}")
    return str(rod)


def _moved(puzzle: Blocks, state: Any, item: str, under: str = "", lifted: str = "", onto: str = "") -> RodMove | Idle:
    """A whole move need not say what the block lay on."""
    below = state[_rod_under(state, item)][-2:-1]
    return _carried(puzzle, state, item, item, under or ("" if lifted else "".join(below)), onto)


# The move that a pair of steps stands for. Raises ValueError if they do not fit the state. An empty `under` or `onto`
# means the table.
def _carried(
    puzzle: Blocks, state: Any, item: str, held: str, under: str = "", onto: str = "", **said: str
) -> RodMove | Idle:
    stack = state[source := _rod_under(state, item)]
    below = [name.lower() for name in stack[-2:-1]]
    under = "".join(below) if "from_any" in said else under
    if "unstacked_from" in said or ("from_any" in said and not below):
        raise ValueError("a block is unstacked from another block, and picked up from the table")
    if held.lower() not in (item.lower(), "it"):
        raise ValueError(f"the hand holds block {item}, not {held}")
    if below != ([under.lower()] if under else []):
        raise ValueError(f"block {item} is not on {f'block {under}' if under else 'the table'}")
    if "stacked_on" in said:
        raise ValueError("a block is stacked on another block, and put down on the table")
    # The block is put back where it was.
    if below == ([onto.lower()] if onto else []):
        return Idle(RodMove(stack[-1], source, source))
    if onto:
        return RodMove(stack[-1], source, _rod_under(state, onto))
    if not (free := [rod for rod in state.names if not state[rod] and puzzle.can_rest(stack[-1], rod)]):
        raise ValueError("no place is free on the table")
    return RodMove(stack[-1], source, free[0])
