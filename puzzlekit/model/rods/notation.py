"""The ways in which people, programs and planners write a move between rods.

`rod_forms` builds one `Form` for each way, from regular expressions for the puzzle's own rods and items.
`_MoveResolver` turns the groups of a match into a move, using the state for whatever the text leaves out.
"""

import re
from collections.abc import Callable, Iterable
from typing import Any

from puzzlekit.model.forms import END, NUMBER, Form
from puzzlekit.model.puzzle import Move, State
from puzzlekit.model.rods.stacks import rod_names
from puzzlekit.model.rods.task import RodsTask
from puzzlekit.support.text import folded

_ROD = "peg|rod|tower|pole|post|stack|tube|column|pillar|柱子?"
_ITEM = "dis[ck]|ring|ball|block|plate|item|piece"
_VERB = r"(?:mov(?:e|es|ed|ing)|transfer(?:s|red)?|shift(?:s|ed)?|take|put|place|carry|bring|slide|lift)"
_MOVED = r"(?:is |was )?(?:then |now |finally )?(?:moved|transferred|shifted|placed|moves|goes)"
_SET_DOWN = r"(?:and|then) (?:put|place|move|set) it (?:on|to|onto)"
_TO = rf"(?: ?(?:->|>|-|移?动?[到至]) ?|,? (?:{_SET_DOWN}|to|onto|on to|over to) )"
_FIELDS = {
    "item": f"{_ITEM}|object|size|d|scheibe|disco|disque|dischi|schijf|диск|[圆圓]?[盘盤]子?",
    "source": "from|source|src|origin|start|<-|von|vom|de|du|desde|depuis|da|dal|van|из|[с从從由]|起点",
    "target": "to|onto|target|dst|dest|destination|end|->|nach|auf|zu|a|à|al|vers|sur|hacia|para|naar|на|[到至]|目标",
}
# Words that identify a rod by its place in the row, or by its role in the task.
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth")
_SIDES = ("left(?:most)?", "middle|cent(?:er|re|ral)", "right(?:most)?")
_ROLES = (
    "source|src|start(?:ing)?|origin",
    "aux(?:iliary)?|spare|helper|temp(?:orary)?",
    "target|dest(?:ination)?|goal",
)
_SIZES = ("small(?:est)?", "medium|middle", "large(?:st)?|big(?:gest)?")
_MOST_NAMED_KINDS = 2000  # so that the patterns stay small enough to compile quickly
_NEVER = "(?!)"  # a pattern that matches nothing


def _any_of(texts: Iterable[str]) -> list[str]:
    """Return a pattern for each text, longest first, so that no alternative is hidden by its own prefix."""
    return [re.escape(text) for text in sorted(set(map(folded, texts)) - {""}, key=len, reverse=True)]


def rod_forms(task: RodsTask) -> list[Form]:
    puzzle, names = task.puzzle, task.names
    rod_patterns = _any_of(names)
    if all(re.fullmatch(r"[A-Z]|R\d+", name) for name in names):
        rod_patterns.append("[A-Z]")  # a move to a rod that does not exist is then illegal, not unreadable
    rod_name = "|".join([*rod_patterns, r"\d{1,3}"])
    item_texts = [str(kind) for kind in task.kinds[:_MOST_NAMED_KINDS] if type(kind) is not int]
    item_name = "|".join([*_any_of(item_texts), r"\d{1,9}"])

    resolver = _MoveResolver(task)

    def rod(group: str, name: str = rod_name) -> str:
        word = f"{_ROD}|{re.escape(puzzle.rod_word)}"
        return rf"(?:the )?(?:(?:{word})[ _]?#?)?['\"]?(?P<{group}>{name}){END}['\"]?(?: ?(?:{word}){END})?"

    def places(first: int) -> tuple[str, int, int] | None:
        return None if any(name.isdecimal() for name in names) else (puzzle.rod_word, len(names), first)

    source, target = rod("source"), rod("target")
    from_rod, to_rod = (rod(group, "|".join([*resolver.rod_words, rod_name])) for group in ("source", "target"))
    bare_item = rf"['\"]?(?P<item>{item_name}){END}['\"]?"
    item = rf"(?:the )?(?:(?:{_ITEM}|d) ?(?:#|no\.? |number |of size )?)?{bare_item}(?: (?:{_ITEM}))?"
    sizes = "|".join(resolver.item_words) or _NEVER
    sized = rf"(?:the )?(?P<size>{sizes}) (?:{_ITEM})(?: \(?(?:(?:{_ITEM}) )?(?P<item3>{item_name}){END}\)?)?"
    top = rf"(?:the |a |one )?(?:top(?:most)? )?(?:{_ITEM})"
    aside = r"(?: \([^()\d]{1,30}\))?"  # as in "disk 1 (the smallest) from peg A (the source)"
    letter = "|".join(_any_of(name for name in names if len(name) == 1 and name.isalpha())) or _NEVER
    # In these forms, people usually count rods from 1.
    from_one = [
        # move 2 to C
        rf"move (?P<item>{NUMBER}) (?:to|onto) (?=[a-z]{END}){target}",
        # A -> C (2)
        rf"(?:move )?(?:from )?{source}{_TO}{target} ?[(\[](?P<label_guess>{NUMBER})[)\]]",
        # 2: A -> C
        rf"(?:#(?P<label>{NUMBER}) ?:?|(?P<label2>{NUMBER}) ?:) ?{source}{_TO}{target}",
        # move disk 2 from peg A to peg C
        rf"(?:{_VERB}:? )?(?:(?:{item}|{sized}){aside} ?[:,]? (?:{_MOVED} )?|{top} (?=from))?"
        rf"(?:from )?{from_rod}{aside}{_TO}{to_rod}",
        # move disk 2 to peg C from peg A
        rf"(?:{_VERB} (?:{item}|{sized})|(?:{_ITEM}) ?(?P<item2>{item_name})(?: {_MOVED})?)"
        rf"(?:{_TO}| on ){to_rod}(?: from {from_rod})?",
        # "move disk 2 from A to C" in Chinese
        rf"(?:[把将]|移动)? ?(?:第|圆?盘子?)? ?{bare_item} ?[个号]? ?(?:圆?盘子?)?"
        rf" ?[:,]? ?[从由] ?{source}{_TO}{target}",
        # move(2, A, C)
        rf"(?:move(?:_?(?:{_ITEM}))? ?)?\( ?(?:{item} ?, ?|(?P<item2>{item_name}) )?{source}(?: ?, ?| ){target} ?\)",
        # 2 A C
        rf"(?<![\[(])(?<![\[(] )(?:move )?(?:{bare_item} )?{source} {target}(?= ?(?:[,;.#]|$))",
        # 2, A, C
        rf"^(?:{bare_item} ?[,;] ?)?{source} ?[,;] ?{target}$",
        # AC
        rf"(?P<source>{letter})(?P<target>{letter}){END}",
    ]
    key = r"['\"]?(?:{})[ _]?(?:id|peg|rod|stack)?['\"]? ?: ?"
    item_key, source_key, target_key = map(key.format, (_ITEM, "from|source|src", "to|target|dst|destination"))
    # Programs usually count rods from 0: [2, 0, 2], or {"disk": 2, "from": 0, "to": 2}.
    from_zero = [
        rf"\[ ?(?:{item} ?, ?|(?P<item2>{item_name}) )?{source}(?: ?, ?| ){target} ?,? ?\]",
        rf"\{{ ?(?:{item_key}{bare_item} ?, ?)?{source_key}{source} ?, ?{target_key}{target} ?\}}",
    ]

    def support(rod_group: str, item_group: str) -> str:
        return rf"(?:(?:{_ROD}|p)[-_]?(?P<{rod_group}>{rod_name})|(?:d|dis[ck])[-_]?(?P<{item_group}>{item_name}))"

    # A planner's action names what the item rests on before and after: (move d1 d2 peg3).
    operands = (rf"(?:d|dis[ck])[-_]?{bare_item}", support("source", "under"), support("target", "onto"))
    planned = rf"(?:\( ?move |move ?\(? ?){'(?:, ?| )'.join(operands)}{END}(?: ?\))?"
    # The cells of a table and the blanks of a template are read through the groups of this form.
    whole = rf"move (?P<item>{item_name}|{sizes}) {from_rod} {to_rod}"
    return [
        Form(planned, resolver.planned, places=places(1)),
        *(Form(pattern, resolver.move, places=places(0)) for pattern in from_zero),
        *(Form(pattern, resolver.move, places=places(1)) for pattern in from_one),
        Form(whole, resolver.move, places=places(1), fields=_FIELDS),
    ]


def _matching(text: str, options: Iterable[Any], name: Callable[[Any], str] = str) -> list[Any]:
    """Return the options with this name. Letter case counts only where it tells two options apart."""
    alike = [option for option in options if folded(name(option)).lower() == text.lower()]
    return [option for option in alike if folded(name(option)) == text] or alike


def _meant(text: str, words: dict[str, Any]) -> list[Any]:
    return [thing for pattern, thing in words.items() if re.fullmatch(pattern, text, re.IGNORECASE)]


def _rod_words(task: RodsTask) -> dict[str, str]:
    """Map patterns such as "second" and "left" to rods, unless the puzzle has names of its own for its rods."""
    names = task.names
    if names != rod_names(len(names)):
        return {}
    words = dict(zip(_ORDINALS, names, strict=False))
    if len(names) == len(_SIDES):
        words |= dict(zip(_SIDES, names, strict=True))
        goal = task.goal if task.has_goal_state else None
        # "Source", "spare" and "target" apply only if one whole tower moves from one rod to another.
        occupied = [name for state in (task.start, goal) if state for name in names if state[name]]
        if goal and len(occupied) == len(set(occupied)) == 2:
            source, target = occupied
            (spare,) = set(names) - {source, target}
            words |= dict(zip(_ROLES, (source, spare, target), strict=True))
    return words


def _item_words(kinds: list[Any]) -> dict[str, int]:
    """Map patterns such as "smallest" to items, if the items are integers."""
    if not kinds or any(type(kind) is not int for kind in kinds):
        return {}
    small, medium, large = _SIZES
    words = {small: min(kinds), large: max(kinds)}
    if len(kinds) == 3:
        words[medium] = sorted(kinds)[1]
    return words


class _MoveResolver:
    """Its methods `move` and `planned` are the `read` functions of the forms. They raise ValueError with the reason."""

    def __init__(self, task: RodsTask) -> None:
        self.task = task
        self.puzzle = task.puzzle
        self.word = task.puzzle.rod_word
        self.rod_words = _rod_words(task)
        self.item_words = _item_words(task.kinds)
        self._rods: dict[str | int, str] = dict(enumerate(task.names))
        self._items: dict[str, list[Any]] = {}

    def _rod(self, text: str | int) -> str:
        """Return the name of the rod that a text or an index refers to."""
        if text not in self._rods:
            found = _matching(str(text), self.task.names) or _meant(str(text), self.rod_words)
            if not found:
                raise ValueError(f"there is no {self.word} {text}")
            self._rods[text] = found[0]
        return self._rods[text]

    def _named(self, text: str) -> list[Any]:
        """Return the kinds of item that a text may refer to."""
        if text not in self._items:
            kinds = self.task.kinds
            by_size = _matching(text, kinds, lambda kind: str(getattr(kind, "size", kind)))
            found = _matching(text, kinds) or by_size or _meant(text, self.item_words)
            if not found:
                raise ValueError(f"there is no {self.puzzle.describe(text)}")
            self._items[text] = found
        return self._items[text]

    def _under(self, state: State, text: str) -> str:
        """Return the rod that has the named item on top."""
        kinds = self._named(text)
        rods = [name for name, stack in zip(state.names, state, strict=True) if stack and stack[-1] in kinds]
        if len(rods) != 1:
            problem = f"is on top of several {self.word}s: say which" if rods else f"is not on top of a {self.word}"
            raise ValueError(f"{self.puzzle.describe(kinds[0])} {problem}")
        return str(rods[0])

    def move(self, state: State, target: str | int, source: str | int | None = None, **named: str) -> Move:
        """Read a move that names its target, and its source or its item or both. `named` has the item's groups."""
        text = next(reversed(named.values())) if named else None  # in "the largest disk (2)", the number decides
        if source is None and text is None:
            raise ValueError(f"it names neither what moves nor its {self.word}")
        origin = self._under(state, text or "") if source is None else self._rod(source)
        destination, stack = self._rod(target), state[origin]
        if not stack:
            raise ValueError(f"{self.word} {origin} is empty")
        item = stack[-1] if text is None or stack[-1] in self._named(text) else self._named(text)[0]
        return type(self.puzzle).move_class(item, origin, destination)

    def planned(self, state: State, item: str, under: str = "", onto: str = "", **rods: str | int) -> Move:
        """Read a planner's action, which names the item or the rod that the item rests on before and after."""
        describe, origin = self.puzzle.describe, self._under(state, item)
        stack = state[origin]
        if under:
            rests = len(stack) > 1 and stack[-2] in self._named(under)
        else:
            rests = len(stack) == 1 and origin == self._rod(rods["source"])
        if not rests:
            support = describe(self._named(under)[0]) if under else f"{self.word} {self._rod(rods['source'])}"
            raise ValueError(f"{describe(stack[-1])} does not rest directly on {support}")
        destination = self._under(state, onto) if onto else self._rod(rods["target"])
        if not onto and state[destination]:
            raise ValueError(f"{self.word} {destination} is not clear")
        return type(self.puzzle).move_class(stack[-1], origin, destination)
