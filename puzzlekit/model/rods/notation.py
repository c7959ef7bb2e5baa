"""The ways in which people, programs and planners write a move between rods."""

import re
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from puzzlekit.model.forms import END, NUMBER, Form
from puzzlekit.model.puzzle import Move, State
from puzzlekit.model.rods.stacks import rod_names
from puzzlekit.model.text import folded

if TYPE_CHECKING:
    from puzzlekit.model.rods.task import RodsTask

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
# Words that leave no doubt of which rod they mean: by its place in the row, or by its part in the task.
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth")
_SIDES = ("left(?:most)?", "middle|cent(?:er|re|ral)", "right(?:most)?")
_PARTS = (
    "source|src|start(?:ing)?|origin",
    "aux(?:iliary)?|spare|helper|temp(?:orary)?",
    "target|dest(?:ination)?|goal",
)
_SIZES = ("small(?:est)?", "medium|middle", "large(?:st)?|big(?:gest)?")
_MOST_NAMED = 2000


def _any_of(texts: Iterable[str]) -> list[str]:
    return [re.escape(text) for text in sorted(set(map(folded, texts)) - {""}, key=len, reverse=True)]


def rod_forms(task: "RodsTask") -> list[Form]:
    puzzle, names, kinds = task.puzzle, task.names, task.kinds
    lettered = all(re.fullmatch(r"[A-Z]|R\d+", name) for name in names)
    rod_name = "|".join(_any_of(names) + ["[A-Z]"] * lettered + [r"\d{1,3}"])
    item_name = "|".join([*_any_of(str(kind) for kind in kinds[:_MOST_NAMED] if type(kind) is not int), r"\d{1,9}"])

    reader = _Reader(task)

    def rod(group: str, name: str = rod_name) -> str:
        word = f"{_ROD}|{re.escape(puzzle.rod_word)}"
        return rf"(?:the )?(?:(?:{word})[ _]?#?)?['\"]?(?P<{group}>{name}){END}['\"]?(?: ?(?:{word}){END})?"

    def places(first: int) -> tuple[str, int, int] | None:
        return None if any(name.isdecimal() for name in names) else (puzzle.rod_word, len(names), first)

    source, target = rod("source"), rod("target")
    from_rod, to_rod = (rod(group, "|".join([*reader.rod_words, rod_name])) for group in ("source", "target"))
    bare_item = rf"['\"]?(?P<item>{item_name}){END}['\"]?"
    item = rf"(?:the )?(?:(?:{_ITEM}|d) ?(?:#|no\.? |number |of size )?)?{bare_item}(?: (?:{_ITEM}))?"
    sizes = "|".join(reader.item_words) or "(?!)"
    sized = rf"(?:the )?(?P<size>{sizes}) (?:{_ITEM})(?: \(?(?:(?:{_ITEM}) )?(?P<item3>{item_name}){END}\)?)?"
    top = rf"(?:the |a |one )?(?:top(?:most)? )?(?:{_ITEM})"
    aside = r"(?: \([^()\d]{1,30}\))?"  # as in "disk 1 (the smallest) from peg A (the source)"
    one = "|".join(_any_of(name for name in names if len(name) == 1 and name.isalpha())) or "(?!)"
    from_one = [
        rf"move (?P<item>{NUMBER}) (?:to|onto) (?=[a-z]{END}){target}",
        rf"(?:move )?(?:from )?{source}{_TO}{target} ?[(\[](?P<label_guess>{NUMBER})[)\]]",
        rf"(?:#(?P<label>{NUMBER}) ?:?|(?P<label2>{NUMBER}) ?:) ?{source}{_TO}{target}",
        rf"(?:{_VERB}:? )?(?:(?:{item}|{sized}){aside} ?[:,]? (?:{_MOVED} )?|{top} (?=from))?"
        rf"(?:from )?{from_rod}{aside}{_TO}{to_rod}",
        rf"(?:{_VERB} (?:{item}|{sized})|(?:{_ITEM}) ?(?P<item2>{item_name})(?: {_MOVED})?)"
        rf"(?:{_TO}| on ){to_rod}(?: from {from_rod})?",
        rf"(?:[把将]|移动)? ?(?:第|圆?盘子?)? ?{bare_item} ?[个号]? ?(?:圆?盘子?)?"
        rf" ?[:,]? ?[从由] ?{source}{_TO}{target}",
        rf"(?:move(?:_?(?:{_ITEM}))? ?)?\( ?(?:{item} ?, ?|(?P<item2>{item_name}) )?{source}(?: ?, ?| ){target} ?\)",
        rf"(?<![\[(])(?<![\[(] )(?:move )?(?:{bare_item} )?{source} {target}(?= ?(?:[,;.#]|$))",
        rf"^(?:{bare_item} ?[,;] ?)?{source} ?[,;] ?{target}$",
        rf"(?P<source>{one})(?P<target>{one}){END}",
    ]
    key = r"['\"]?(?:{})[ _]?(?:id|peg|rod|stack)?['\"]? ?: ?"
    item_key, source_key, target_key = map(key.format, (_ITEM, "from|source|src", "to|target|dst|destination"))
    from_zero = [
        rf"\[ ?(?:{item} ?, ?|(?P<item2>{item_name}) )?{source}(?: ?, ?| ){target} ?,? ?\]",
        rf"\{{ ?(?:{item_key}{bare_item} ?, ?)?{source_key}{source} ?, ?{target_key}{target} ?\}}",
    ]

    def support(rod_group: str, item_group: str) -> str:
        return rf"(?:(?:{_ROD}|p)[-_]?(?P<{rod_group}>{rod_name})|(?:d|dis[ck])[-_]?(?P<{item_group}>{item_name}))"

    operands = (rf"(?:d|dis[ck])[-_]?{bare_item}", support("source", "under"), support("target", "onto"))
    planned = rf"(?:\( ?move |move ?\(? ?){'(?:, ?| )'.join(operands)}{END}(?: ?\))?"
    # Its groups give tables and templates their values.
    whole = rf"move (?P<item>{item_name}|{sizes}) {from_rod} {to_rod}"
    return [
        Form(planned, reader.planned, places=places(1)),
        *(Form(pattern, reader.move, places=places(0)) for pattern in from_zero),
        *(Form(pattern, reader.move, places=places(1)) for pattern in from_one),
        Form(whole, reader.move, places=places(1), fields=_FIELDS),
    ]


def _matching(text: str, options: Iterable[Any], name: Callable[[Any], str] = str) -> list[Any]:
    """Letter case counts only where it tells two options apart."""
    alike = [option for option in options if folded(name(option)).lower() == text.lower()]
    return [option for option in alike if folded(name(option)) == text] or alike


def _meant(text: str, words: dict[str, Any]) -> list[Any]:
    return [thing for pattern, thing in words.items() if re.fullmatch(pattern, text, re.IGNORECASE)]


def _rod_words(task: "RodsTask") -> dict[str, str]:
    """Where the puzzle has given its rods no names of its own."""
    names = task.names
    if names != rod_names(len(names)):
        return {}
    words = dict(zip(_ORDINALS, names, strict=False))
    if len(names) == len(_SIDES):
        words |= dict(zip(_SIDES, names, strict=True))
        goal = None if task.overrides("is_goal") else task.goal
        ends = [name for state in (task.start, goal) if state for name in names if state[name]]
        if len(ends) == len(set(ends)) == 2 and goal:
            words |= dict(zip(_PARTS, (ends[0], *(set(names) - set(ends)), ends[1]), strict=True))
    return words


def _item_words(kinds: list[Any]) -> dict[str, int]:
    if not kinds or any(type(kind) is not int for kind in kinds):
        return {}
    small, medium, large = _SIZES
    return {small: min(kinds), large: max(kinds)} | ({medium: sorted(kinds)[1]} if len(kinds) == 3 else {})


class _Reader:
    def __init__(self, task: "RodsTask") -> None:
        self.task, self.puzzle, self.word = task, task.puzzle, task.puzzle.rod_word
        self._rods: dict[str | int, str] = dict(enumerate(task.names))
        self._items: dict[str, list[Any]] = {}
        self.rod_words, self.item_words = _rod_words(task), _item_words(task.kinds)

    def _rod(self, text: str | int) -> str:
        if text not in self._rods:
            if not (found := _matching(str(text), self.task.names) or _meant(str(text), self.rod_words)):
                raise ValueError(f"there is no {self.word} {text}")
            self._rods[text] = found[0]
        return self._rods[text]

    def _named(self, text: str) -> list[Any]:
        if text not in self._items:
            kinds = self.task.kinds
            by_size = _matching(text, kinds, lambda kind: str(getattr(kind, "size", kind)))
            if not (found := _matching(text, kinds) or by_size or _meant(text, self.item_words)):
                raise ValueError(f"there is no {self.puzzle.describe(text)}")
            self._items[text] = found
        return self._items[text]

    def _under(self, state: State, text: str) -> str:
        """The rod that has this item on top."""
        kinds = self._named(text)
        rods = [name for name, stack in zip(state.names, state, strict=True) if stack and stack[-1] in kinds]
        if len(rods) != 1:
            problem = f"is on top of several {self.word}s: say which" if rods else f"is not on top of a {self.word}"
            raise ValueError(f"{self.puzzle.describe(kinds[0])} {problem}")
        return str(rods[0])

    def move(self, state: State, target: str | int, source: str | int | None = None, **named: str) -> Move:
        text = next(reversed(named.values())) if named else None  # of "the largest disk (2)", the number
        if source is None and text is None:
            raise ValueError(f"it names neither what moves nor its {self.word}")
        origin = self._under(state, text or "") if source is None else self._rod(source)
        destination, stack = self._rod(target), state[origin]
        if not stack:
            raise ValueError(f"{self.word} {origin} is empty")
        item = stack[-1] if text is None or stack[-1] in self._named(text) else self._named(text)[0]
        return type(self.puzzle).move_class(item, origin, destination)

    def planned(self, state: State, item: str, under: str = "", onto: str = "", **rods: str | int) -> Move:
        """A planner names what the item rests on, before and after."""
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
