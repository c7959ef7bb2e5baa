"""Samples the codes of a puzzle's rules, so that each value of each variable occurs several times."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import product
from random import Random

from puzzlekit.frontends.rods import by_item_without_moves
from puzzlekit.model.rods.stacks import stacks
from puzzlekit.model.rods.task import RodsTask
from puzzlekit.model.task import Task
from puzzlekit.rules.rule_set import Code, RuleSet

_WALKS = 500
_WALK_LENGTH = 30
_KEPT_SHARE = 0.04  # of the codes on the walks that have no rare value
_ENOUGH = 6  # codes with one value
_MOST_ORIGINS = 100
_MOST_UNIFORM_VALUES = 6


class CodeSampler:
    """Gives fresh samples, and the *features* of a code: the values on which a picture's sprites may depend.

    Where each variable is an item's rod, an item's height depends on all larger items. So an item's feature is its rod
    and its height, as one value. In any other puzzle, the features are the code.
    """

    def __init__(self, task: Task, rules: RuleSet, origins: Sequence[Code], tick: Callable[[], None]) -> None:
        self._rules = rules
        self._origins = origins
        self._tick = tick
        self._random = Random(0)
        self._rods = task if isinstance(task, RodsTask) and task.lists_moves else None
        self.has_heights = self._rods is not None and by_item_without_moves(self._rods, tick) is not None

    def features(self, code: Code) -> Code:
        if not self.has_heights:
            return code
        heights = Counter[int]()
        values = []
        for rod in reversed(code):
            values.append(rod * len(code) + heights[rod])
            heights[rod] += 1
        return tuple(values[::-1])

    def reachable(self) -> list[Code]:
        """Codes from random walks. A code with a rare value is kept, and later walks may begin there."""
        random, rules = self._random, self._rules
        counts = Counter[tuple[int, int]]()
        kept: dict[Code, None] = {}
        origins: list[Code] = []
        changes_seen: set[tuple[int, int, int]] = set()  # rules, each with a variable and its old value

        def visit(code: Code, chance: float) -> None:
            is_rare = code not in kept and any(counts[fact] < _ENOUGH for fact in enumerate(code))
            if is_rare:
                counts.update(enumerate(code))
                origins.append(code)
            if is_rare or random.random() < chance:
                kept[code] = None

        for code in self._origins:
            self._tick()
            visit(code, _MOST_ORIGINS / len(self._origins))
        # A picture may treat a goal specially, so both ends and their neighbours are always examples.
        for end in self._origins[0], self._origins[-1]:
            kept |= dict.fromkeys([end, *rules.successors(end)])
        for _ in range(_WALKS):
            self._tick()
            code = random.choice(random.choice([self._origins, origins or self._origins, origins[-20:] or origins]))
            for _ in range(_WALK_LENGTH):
                enabled = list(rules.enabled(code))
                if not enabled:
                    break
                number = random.choice(enabled)
                rule = rules.rules[number]
                if rule.label is None:  # the move's name may be a value that it changes, such as a tile's number
                    changes = {(number, effect.target, code[effect.target]) for effect in rule.effects}
                    if not changes <= changes_seen:
                        changes_seen |= changes
                        kept[code] = None
                code = rule.fire(code)
                visit(code, _KEPT_SHARE)
        return list(dict.fromkeys([*kept, *self._most_uniform()]))

    def _most_uniform(self) -> Iterator[Code]:
        """Codes in which as many variables as possible have one value. A picture may treat "all lit" specially."""
        for value in range(min(max(self._rules.sizes, default=0), _MOST_UNIFORM_VALUES)):
            code = self._random.choice(self._origins)
            for _ in self._rules.sizes:
                self._tick()
                best = max(self._rules.successors(code), key=lambda after: after.count(value), default=code)
                if best.count(value) <= code.count(value):
                    break
                code = best
            yield code

    def made_up(self) -> list[Code]:
        """For rods, codes that put each item at each height of each rod. They need not be reachable."""
        if self._rods is None:
            return []
        counts = Counter[tuple[int, int]]()
        kept = []
        for _ in range(2):
            for code in self._by_item() if self.has_heights else self._by_slot(self._rods):
                self._tick()
                facts = list(enumerate(self.features(code)))
                if any(counts[fact] < _ENOUGH for fact in facts):
                    counts.update(facts)
                    kept.append(code)
        return kept

    def _by_item(self) -> Iterator[Code]:
        count, random = len(self._rules.sizes), self._random
        for item, size in enumerate(self._rules.sizes):
            for rod, height in product(range(size), range(count - item)):
                others = [other for other in range(size) if other != rod] or [rod]
                larger = [rod] * height + random.choices(others, k=count - item - 1 - height)
                random.shuffle(larger)
                yield (*random.choices(range(size), k=item), rod, *larger)

    def _by_slot(self, task: RodsTask) -> Iterator[Code]:
        random = self._random
        rooms = [int(min(room, sum(map(len, task.start)))) for room in task.room]
        for rod, room in enumerate(rooms):
            for height, kind in product(range(room), task.kinds):
                piles = [random.choices(task.kinds, k=random.randint(0, most)) for most in rooms]
                piles[rod] = [*random.choices(task.kinds, k=height), kind]
                yield self._rules.encode(stacks(task.names, piles))
