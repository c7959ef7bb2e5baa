"""Puts the rules of a rod puzzle in words. They are worked out by calling the hooks on every item and rod."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import chain, permutations
from math import inf
from typing import Any, TypeAlias

from puzzlekit.model.rods.stacks import Stack
from puzzlekit.model.rods.task import MOST_KINDS, RodsTask
from puzzlekit.support.errors import wrong_guess_suppressed
from puzzlekit.views.description.item_words import ItemWords, Pair, listed, parts_of, with_article
from puzzlekit.views.description.stacking_words import stacking_sentences

_MOST_CALLS = 100_000  # of one hook
_MOST_COMPARED = 100  # kinds of item, of which every pair is tried
_MOST_SENTENCES = 8  # on one hook
_LONGEST_SENTENCE = 400  # letters

Route: TypeAlias = tuple[str, str]


class RodRules:
    """Sentences on each hook of one puzzle."""

    def __init__(self, task: RodsTask) -> None:
        self._task = task
        self._puzzle = task.puzzle
        self._kinds = task.kinds
        self._counts = Counter(chain.from_iterable(task.start))
        self._words = ItemWords(task.puzzle, task.kinds)

    @property
    def basic_move(self) -> str:
        rod = self._puzzle.rod_word
        return f"A move takes the top {self._words.noun} of one {rod} to another {rod}."

    def sentences(self, hook: str) -> list[str] | None:
        """What a hook does, which is nothing if it forbids nothing. None means that there is no short way to say it."""
        describers: dict[str, Callable[[], list[str] | None]] = {
            "can_move": self._routes,
            "can_stack": self._stacking,
            "can_place": self._stacking,
            "can_rest": self._bases,
            "on_move": self._changes,
            "capacities": self._capacities,
        }
        if not self._kinds:
            return []
        if len(self._kinds) > MOST_KINDS and hook != "capacities":
            return None  # the list of kinds may be incomplete
        found = None
        with wrong_guess_suppressed():  # a hook need not expect arguments that no game gives it
            found = describers[hook]()
        if found is None or len(found) > _MOST_SENTENCES or any(len(text) > _LONGEST_SENTENCE for text in found):
            return None
        return [text[0].upper() + text[1:] if text.startswith(self._words.noun) else text for text in found]

    def _routes(self) -> list[str] | None:
        routes = list(permutations(self._task.names, 2))
        if len(routes) * len(self._kinds) > _MOST_CALLS:
            return None
        groups = self._grouped(lambda item: [route for route in routes if self._puzzle.can_move(item, *route)])
        used = [route for route in routes if any(route in allowed for allowed in groups)]
        unused = [route for route in routes if route not in used]
        found = []
        if unused and not used:
            found.append(f"No {self._words.noun} may move.")
        elif len(unused) >= len(used) > 0:
            found.append(f"Moves go only {self._route_words(used, 'and')}.")
        elif unused:
            found.append(f"No {self._words.noun} may move {self._route_words(unused, 'or')}.")
        for allowed, items in groups.items():
            barred = [route for route in used if route not in allowed]
            if not barred:
                continue
            subject = self._words.group(items, "and")
            if not allowed:
                found.append(f"{subject} may not move at all.")
            elif len(allowed) < len(barred) and not self._routes_at_one_rod(barred):
                found.append(f"{subject} may move only {self._route_words(allowed, 'and')}.")
            else:
                found.append(f"{subject} may not move {self._route_words(barred, 'or')}.")
        return found

    def _route_words(self, routes: Sequence[Route], conjunction: str) -> str:
        if whole_rod := self._routes_at_one_rod(routes):
            return whole_rod
        parts = []
        for number, (source, target) in enumerate(routes):
            if (target, source) not in routes:
                parts.append(f"from {source} to {target}")
            elif (target, source) not in routes[:number]:
                parts.append(f"between {source} and {target}")
        return listed(parts, conjunction)

    def _routes_at_one_rod(self, routes: Collection[Route]) -> str | None:
        """Words such as "to B", if these are just the routes that end or begin at one rod."""
        if len(self._task.names) < 3:
            return None
        for rod in self._task.names:
            inward = {(other, rod) for other in self._task.names if other != rod}
            outward = {(rod, other) for other, _ in inward}
            for words, chosen in ("to", inward), ("away from", outward), ("to or from", inward | outward):
                if chosen == set(routes):
                    return f"{words} {rod}"
        return None

    def _bases(self) -> list[str]:
        names, rod = self._task.names, self._puzzle.rod_word

        def bases(item: Any) -> list[str]:
            fits_on_nothing = self._puzzle.can_place(item, Stack())
            return [name for name in names if fits_on_nothing and self._puzzle.can_rest(item, name)]

        found = []
        for allowed, items in self._grouped(bases).items():
            barred = [name for name in names if name not in allowed]
            is_everything = len(items) == len(self._kinds)
            subject = f"No {self._words.noun} may" if is_everything else f"{self._words.group(items, 'and')} may not"
            if not allowed:
                found.append(f"{subject} go on an empty {rod}.")
            elif len(barred) > 2 * len(allowed):
                found.append(f"{subject} go on an empty {rod}, except {listed(allowed, 'or')}.")
            elif barred:
                found.append(f"{subject} go on {rod} {listed(barred, 'or')} when it is empty.")
        return found

    def _changes(self) -> list[str]:
        after = {item: self._puzzle.on_move(item) for item in self._kinds}
        changed = {item: landed for item, landed in after.items() if landed != item}
        if not changed:
            return []
        opening = f"As {with_article(self._words.noun)} moves"
        parts = parts_of(self._kinds)
        altered = [name for name, values in parts.items() if any(values[item] != values[after[item]] for item in after)]
        if len(altered) == 1:
            values = parts[altered[0]]
            steps = dict.fromkeys((values[item], values[landed]) for item, landed in after.items())
            if len(dict(list(steps))) == len(steps):  # the old value alone decides the new one
                texts = [f"from {old} to {new}" for old, new in steps if old != new]
                return [f'{opening}, its "{altered[0]}" changes {listed(texts, "or")}.']
        texts = [f"{self._words.name(item)} becomes {self._words.name(landed)}" for item, landed in changed.items()]
        return [f"{opening}, it may change: {listed(texts, 'and')}."]

    def _capacities(self) -> list[str]:
        limits = {name: room for name, room in zip(self._task.names, self._task.room, strict=True) if room < inf}
        if len(limits) == len(self._task.names) > 1 and len(set(limits.values())) == 1:
            return [f"Each {self._puzzle.rod_word} holds at most {self._task.room[0]}."]
        if not limits:
            return []
        return [f"At most, {', '.join(f'{name} holds {room}' for name, room in limits.items())}."]

    def _stacking(self) -> list[str] | None:
        if len(self._kinds) > _MOST_COMPARED:
            return None
        allowed = {
            (upper, lower): bool(self._puzzle.can_place(upper, Stack([lower])))
            for upper in self._kinds
            for lower in self._kinds
            if self._can_meet([upper, lower])
        }
        preposition = self._preposition(allowed) if self._task.overrides("can_place") else "on"
        return stacking_sentences(allowed, self._words, preposition) if preposition else None

    def _preposition(self, allowed: dict[Pair, bool]) -> str | None:
        """Whether `can_place` tests an item against a stack's top item ("on"), or against each ("anywhere above").

        It tries every stack that moves could build. None means that neither fits, or that there are too many stacks.
        """
        fitting = {"on", "anywhere above"}
        at_start = [Stack(stack[:height]) for stack in self._task.start for height in range(1, len(stack) + 1)]
        stacks = list(dict.fromkeys([*at_start, *(Stack([item]) for item in self._kinds)]))
        known = set(stacks)
        for stack in stacks:
            if not fitting or len(stacks) * len(self._kinds) > _MOST_CALLS:
                return None
            for item in self._kinds:
                higher = stack.push(item)
                if not self._can_meet(higher):
                    continue
                is_legal = bool(self._puzzle.can_place(item, stack))
                if is_legal != allowed[item, stack[-1]]:
                    fitting.discard("on")
                if is_legal != all(allowed[item, lower] for lower in stack):
                    fitting.discard("anywhere above")
                if is_legal and higher not in known:
                    known.add(higher)
                    stacks.append(higher)
        return "on" if "on" in fitting else next(iter(fitting), None)  # "on" is simpler, if both fit

    def _can_meet(self, items: Sequence[Any]) -> bool:
        """Whether the puzzle has enough items for all of these to exist at once."""
        if self._task.overrides("on_move"):
            return len(items) <= self._counts.total()
        return all(items.count(item) <= self._counts[item] for item in items)

    def _grouped(self, options: Callable[[Any], Iterable[Any]]) -> dict[tuple[Any, ...], list[Any]]:
        """The items, grouped by what they are allowed."""
        groups = defaultdict(list)
        for item in self._words.items:
            groups[tuple(options(item))].append(item)
        return groups
