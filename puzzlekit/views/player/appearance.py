"""Learns how the codes of a puzzle's rules look: which sprites are in the picture, and what each move is called.

Both come from Python code, which the page cannot run. So they are learned from one sample of codes, and are accepted
only if they are right on all of another. A sample that finds a mistake is learned from, and the check is repeated.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

from puzzlekit.model.task import Task
from puzzlekit.rules.rule_set import Code, Guard, Rule, RuleSet, holds
from puzzlekit.support.errors import EngineDeclined
from puzzlekit.views.frames import Frames, Scene
from puzzlekit.views.player.code_samples import CodeSampler
from puzzlekit.views.player.conditions import Cases, Examples, Key, keys_that_apply
from puzzlekit.views.player.options import MoveLabels, options_in

_CHECKS = 5
_MOST_SPRITES = 20_000
_NO_PICTURE = "its picture could not be learned from its variables"
_NO_LABELS = "the names of its moves could not be learned from its variables"


class Appearance(NamedTuple):
    sprites: Cases[int]  # on the features of a code
    drawable: Guard  # the features whose values were all seen
    labels: list[Cases[str]]  # for each rule


class _Example(NamedTuple):
    scene: Scene
    labels: dict[int, set[str]]  # for each enabled rule, the labels of the moves that have its result


class AppearanceLearner:
    def __init__(
        self,
        task: Task,
        rules: RuleSet,
        frames: Frames,
        labels: MoveLabels,
        sampler: CodeSampler,
        tick: Callable[[], None],
    ) -> None:
        self._task = task
        self._rules = rules
        self._frames = frames
        self._labels = labels
        self._sampler = sampler
        self._tick = tick
        self._stated_labels = list(map(self._labels_stated_by, rules.rules))

    def learn(self) -> Appearance:
        """Raises EngineDeclined, with the reason, if no appearance passes its check."""
        examples = self._fresh_examples()
        for _ in range(_CHECKS):
            appearance = self._fitted_to(examples)
            fresh = self._fresh_examples()
            mistakes = [mistake for pair in fresh.items() if (mistake := self._mistake(appearance, *pair))]
            if not mistakes:
                return appearance
            if len(mistakes) > len(fresh) / 2:  # more examples would not help
                break
            examples |= fresh
        raise EngineDeclined(mistakes[0])

    def _labels_stated_by(self, rule: Rule) -> Cases[str] | None:
        """The labels that the front end knows. A plain puzzle's move may depend on the state, and is then learned."""
        self._tick()
        if self._rules.moves_of is None:
            return None if rule.label is None else {self._labels.of(rule.label): [{}]}
        cases: Cases[str] = {}
        for guard, move in self._rules.moves_of(rule):
            cases.setdefault(self._labels.of(move), []).append(dict(guard.items() - rule.guard.items()))
        return cases

    def _fresh_examples(self) -> dict[Code, _Example]:
        examples = {code: _Example(self._scene(code), {}) for code in self._sampler.made_up()}
        for code in self._sampler.reachable():
            examples[code] = _Example(self._scene(code), self._own_labels(code))
        return examples

    def _scene(self, code: Code) -> Scene:
        self._tick()
        if len(self._frames.sprites) > _MOST_SPRITES:
            raise EngineDeclined(f"its pictures have over {_MOST_SPRITES:,} different shapes")
        return self._frames.scene(self._rules.decode(code))

    def _own_labels(self, code: Code) -> dict[int, set[str]]:
        rules = self._rules
        by_result = defaultdict[Code, set[str]](set)
        for option in options_in(self._task, self._labels, rules.decode(code)):
            by_result[rules.encode(option.after)].add(option.label)
        results = {number: rules.rules[number].fire(code) for number in rules.enabled(code)}
        if set(results.values()) - {code} != by_result.keys() - {code}:
            raise EngineDeclined("its rules and its code give different moves")
        return {number: by_result[result] for number, result in results.items()}

    def _fitted_to(self, examples: dict[Code, _Example]) -> Appearance:
        features = Examples(list(map(self._sampler.features, examples)))
        sprites = self._cases(features, enumerate(example.scene for example in examples.values()), _NO_PICTURE)
        codes = Examples(list(examples))
        uses = defaultdict[int, list[tuple[int, set[str]]]](list)  # for each rule, its examples and their labels
        for index, example in enumerate(examples.values()):
            for number, labels in example.labels.items():
                uses[number].append((index, labels))
        all_labels = [
            self._cases(codes, uses[number], _NO_LABELS) if stated is None else stated
            for number, stated in enumerate(self._stated_labels)
        ]
        return Appearance(sprites, features.seen_values(), all_labels)

    def _cases(self, examples: Examples, keys_of: Iterable[tuple[int, Iterable[Key]]], failure: str) -> Cases[Key]:
        cases = examples.cases_for(keys_of, self._tick)
        if cases is None:
            raise EngineDeclined(failure)
        return cases

    def _mistake(self, appearance: Appearance, code: Code, example: _Example) -> str | None:
        """An unseen value is no mistake, as the page stops before it. Nor is a move that it calls "another move"."""
        self._tick()
        features = self._sampler.features(code)
        if not holds(appearance.drawable, features):
            return None
        if keys_that_apply(appearance.sprites, features) != example.scene:
            return _NO_PICTURE
        if any(not keys_that_apply(appearance.labels[number], code) <= own for number, own in example.labels.items()):
            return _NO_LABELS
        return None
