"""Describes a puzzle in words, for a view's title and the player's rules.

The words come from docstrings and fields, and for rods from calling the hooks. A docstring is used only if nothing that
it could describe has been overridden since it was written.
"""

import inspect
import re
from enum import Enum
from functools import cached_property
from typing import NamedTuple

import attrs

from puzzlekit.model.adopted.puzzle import Adopted
from puzzlekit.model.other_ends.changing import ends_given
from puzzlekit.model.other_ends.introspection import functions_of
from puzzlekit.model.pddl.formulas import formula_text
from puzzlekit.model.pddl.puzzle import PlanningTask
from puzzlekit.model.puzzle import Puzzle
from puzzlekit.model.rods.task import RodsTask
from puzzlekit.model.task import Task
from puzzlekit.support.errors import wrong_guess_suppressed
from puzzlekit.support.text import plain, printable, shorten
from puzzlekit.views.description.docstrings import Docstring, Passage, own_docstring, parsed, sentences, without_symbols
from puzzlekit.views.description.item_words import listed
from puzzlekit.views.description.lineage import (
    DRAWING_HOOKS,
    MOVE_HOOKS,
    ROD_HOOKS,
    SIZES,
    Lineage,
    fields_of,
    is_catalogue,
)
from puzzlekit.views.description.rod_rules import RodRules

_LONGEST_VALUE = 40  # letters
_LONGEST_RULE = 2000  # letters
_LONGEST_MAIN_RULE = 140  # letters
_RULE_HOOKS = (*MOVE_HOOKS, "is_goal")
_ABOUT_COSTS = re.compile(r"\b(?:cost|count|price|toll|pay|cheap|(?:one|two|single) moves?\b)", re.IGNORECASE)
_ABOUT_MOVES = re.compile(
    r"\b(?:may|can|cannot|must|never|only|except|unless"
    r"|(?:mov|slid|toggl|rotat|tak|plac|doubl|revers|exchang|remov)(?:e|es|ing)"
    r"|(?:jump|push|pull|swap|flip|turn|pour|press|shift|step|hop|add|walk|cross|roll|put|go)(?:s|es|p?ing)?)\b",
    re.IGNORECASE,
)
_ABOUT_MODELLING = re.compile(r"\b(?:variable|heuristic|tracer|tuple|cost|number of moves)", re.IGNORECASE)
_CONDITION = re.compile(r"(?:If|When|While|Unless|Except|On|In|For|With|Only|Never|Not?|Do|You|Forbidden|Illegal)\b")
_ABOUT_RESULTS = re.compile(r"(?:Yield|Return|Generate)s?\b")  # how a docstring for programmers begins


class Setting(NamedTuple):
    name: str
    value: str
    chosen: bool  # whether the value differs from the field's default

    def __str__(self) -> str:
        return f"{self.name} = {self.value}"


def settings(puzzle: Puzzle) -> list[Setting]:
    """The fields of an attrs class or a dataclass whose values are short, except the start and the goal."""
    found = []
    for field in fields_of(type(puzzle)):
        if not field.init or field.name in ("start", "goal") or field.name.startswith("_"):
            continue
        text = _text(getattr(puzzle, field.name, None))
        if 0 < len(text) <= _LONGEST_VALUE:
            # A default of None means that the class works the value out, so the value is not the user's choice.
            found.append(Setting(field.name, text, chosen=field.default is not None and text != _text(field.default)))
    return found


def _text(value: object) -> str:
    """The value as it is written on the command line, or the empty string if it has no simple spelling there."""
    if isinstance(value, Enum):
        return value.name
    if isinstance(value, tuple | list | set | frozenset):
        parts = [_text(part) if not isinstance(part, tuple | list) else "" for part in value]
        if isinstance(value, set | frozenset):
            parts.sort(key=lambda part: (len(part), part))
        return "+".join(parts) if all(parts) else ""
    if isinstance(value, bool):
        return str(value).lower()
    return str(printable(value)) if isinstance(value, int | float | str) else ""


def rules_in_words(task: Task) -> list[str]:
    """The rules, for a person who is to play the puzzle. An entry of several lines needs a font of fixed width."""
    return [_cleaned(rule) for rule in dict.fromkeys(_Description(task).rules())]


def main_rule(task: Task) -> str | None:
    """A short sentence or two on how moves are made, or None if no trustworthy text says that."""
    description = _Description(task)
    for paragraph in description.texts_on_moves():
        parts = sentences(_without_title(paragraph))
        on_moves = [part for part in parts if _ABOUT_MOVES.search(part) and not _ABOUT_MODELLING.search(part)]
        for chosen in on_moves, on_moves[:2], on_moves[:1]:
            rule = " ".join(chosen)
            if values := description.values_named_in(rule):
                rule += f" Here {listed(values, 'and')}."
            rule = _cleaned(rule)
            if chosen and len(rule) <= _LONGEST_MAIN_RULE:
                return rule
    return None


def _without_title(paragraph: str) -> str:
    """Turns "Pancake sorting: a move turns..." into "A move turns...". A condition before the colon is kept."""
    title = re.match(r"(?:[^\s:]+ ){0,4}[^\s:]+: (?=[a-z]{2}|a )", paragraph)
    if not title or _CONDITION.match(paragraph):
        return paragraph
    rest = paragraph[title.end() :]
    return rest[0].upper() + rest[1:]


def _cleaned(rule: str) -> str:
    if "\n" not in rule:
        rule = re.sub(r"`+([^`]+)`+", r"\1", rule)
    return "\n".join(map(plain, shorten(rule, _LONGEST_RULE).split("\n")))


class _Description:
    """The sources of one puzzle's rules."""

    def __init__(self, task: Task) -> None:
        self._task = task
        self._puzzle = task.puzzle
        self._lineage = Lineage(task)
        self._rods = RodRules(task) if isinstance(task, RodsTask) and not task.has_own_moves else None

    def rules(self) -> list[str]:
        task = self._task
        if isinstance(self._puzzle, Adopted):
            return self._passages + self._goal_note()
        if isinstance(task, PlanningTask):
            return self._planning_rules(task)
        written = [*self._passages, *self._method_texts.values()]
        rules = [*written, *self._parameters(" ".join(written)), *self._goal_note()]
        unexplained = [name for name in self._changes if not self._is_documented(name)]
        if self._rods:
            if not self._passages or self._outdated:
                rules.append(self._rods.basic_move)
            derived = self._rod_sentences(self._rods)
            for hook, found in derived.items():
                rules += found or ()
                if found is None and hook not in unexplained and not self._is_documented(hook):
                    rules.append(f"There is a further rule, in {hook}, that is too long to list.")
            unexplained = [name for name in unexplained if not self._is_explained(name, derived)]
        if unexplained:
            rules.append(self._admission(unexplained))
        # A legend explains the picture, so it outlives a change of the rules.
        rules += [passage.text for cls in self._outdated for passage in self._passages_of(cls) if passage.is_legend]
        return rules

    def texts_on_moves(self) -> list[str]:
        """The paragraphs that may say how moves are made, the likeliest first."""
        if isinstance(self._task, PlanningTask):
            return ["A move is an action of the planning domain, and may be taken only if its precondition holds."]
        if isinstance(self._puzzle, Adopted):
            return [text for text in self._passages if "\n" not in text]
        methods = [text for name, text in self._method_texts.items() if name not in ("is_goal", "cost")]
        texts = [text for text in methods if not _ABOUT_RESULTS.match(text) and not text.startswith("Whether ")]
        # Of the docstrings that still hold, the oldest was written with the rules. Later ones are about other things.
        for cls in reversed(self._trusted):
            texts += [passage.text for passage in self._passages_of(cls) if not passage.is_legend]
        if self._rods:
            texts.append(self._rods.basic_move)
        return [text for text in texts if "\n" not in text]

    def _planning_rules(self, task: PlanningTask) -> list[str]:
        if changes := [name for cls in self._outdated for name in self._lineage.changes(cls, MOVE_HOOKS)]:
            return [*self._passages, self._admission(changes)]
        rules = ["Each move is an action of the planning domain. The picture lists the facts that hold."]
        if not task.is_replaced("is_goal"):
            rules.append(f"The goal is {formula_text(task.definition.goal, {})}.")
        return rules

    # Docstrings

    @cached_property
    def _docstrings(self) -> dict[type, Docstring]:
        return {cls: parsed(own_docstring(cls)) for cls in self._lineage.authored if own_docstring(cls)}

    @cached_property
    def _trusted(self) -> list[type]:
        """The classes whose docstrings still hold, most derived first."""
        return [cls for cls in self._docstrings if not self._lineage.changes(cls, _RULE_HOOKS)]

    @cached_property
    def _outdated(self) -> list[type]:
        return [cls for cls in self._docstrings if cls not in self._trusted]

    def _passages_of(self, cls: type) -> list[Passage]:
        """The passages of a docstring, without what another drawing or other costs have made false."""
        passages = self._docstrings[cls].passages
        if self._lineage.changes(cls, DRAWING_HOOKS):
            passages = list(map(without_symbols, passages))
        if self._lineage.changes(cls, ["cost"]):
            passages = [passage for passage in passages if not _ABOUT_COSTS.search(passage.text)]
        return [passage for passage in passages if passage.text]

    @cached_property
    def _passages(self) -> list[str]:
        """The text of all trusted docstrings. A sentence that a subclass repeats is given once."""
        if isinstance(self._puzzle, Adopted):
            return [passage.text for passage in parsed(inspect.cleandoc(self._puzzle.adoption.rules)).passages]
        found = []
        seen: set[str] = set()
        for cls in self._trusted:
            for passage in self._passages_of(cls):
                parts = [passage.text] if passage.is_block else sentences(passage.text)
                if new := [part for part in parts if part not in seen]:
                    found.append(" ".join(new))
                seen.update(parts)
        return found

    @cached_property
    def _method_texts(self) -> dict[str, str]:
        """The first paragraph of the docstring of each rule's method that the user wrote, if it still holds."""
        found = {}
        hooks = (*_RULE_HOOKS, "cost")
        for name in dict.fromkeys([*hooks, *self._changes]):
            owner = self._lineage.owner(name)
            if owner not in self._lineage.authored or is_catalogue(owner) or name not in self._lineage.rule_members:
                continue
            # Other rod hooks do not affect a rod hook, except that `can_place` replaces `can_stack`.
            related = [name, "successors", "can_place"] if name in ROD_HOOKS else [name, *MOVE_HOOKS]
            functions = functions_of(getattr(owner, name))
            passages = parsed(own_docstring(functions[0])).passages if functions else []
            if not passages or self._lineage.changes(owner, related):
                continue
            if not (_ABOUT_RESULTS.match(passages[0].text) and self._passages):
                found[name] = passages[0].text
        return found

    # Parameters

    def _parameters(self, text: str) -> list[str]:
        """The fields that have a description, followed by the values that `text` needs or that nothing describes."""
        rules = []
        values = self.values_named_in(text)
        for setting in settings(self._puzzle):
            if self._rods and setting.name == "capacities":
                continue  # they have a sentence of their own
            source = next((cls for cls, doc in self._docstrings.items() if setting.name in doc.arguments), None)
            if setting.name in SIZES or (source and source not in self._trusted):
                continue
            if source is None:
                values.append(str(setting))
                continue
            meaning = self._docstrings[source].arguments[setting.name]
            if self._lineage.changes(source, ["cost"]) and _ABOUT_COSTS.search(meaning):
                continue
            if meaning and (rule := _rule(setting, meaning)):
                rules.append(rule)
        values = [value for value in dict.fromkeys(values) if not any(rule.startswith(value) for rule in rules)]
        return [f"Here {listed(values, 'and')}.", *rules] if values else rules

    def values_named_in(self, text: str) -> list[str]:
        """Such as "k = 4", for each field and each constant number that the text mentions."""
        fields = {setting.name: setting for setting in settings(self._puzzle)}
        found = []
        for word in dict.fromkeys(re.findall(r"(?<![\w'])[^\W\d]\w*", text)):
            constant = inspect.getattr_static(self._puzzle, word, None)
            if word in fields:
                if len(word) == 1 or "_" in word or f"`{word}`" in text:  # any other name may be an ordinary word
                    found.append(str(fields[word]))
            elif type(constant) in (int, float) and word not in ("start", "goal"):
                found.append(f"{word} = {_text(constant)}")
        return found

    # The goal

    def _goal_note(self) -> list[str]:
        if self._passages and self._has_other_goal():
            return ["The goal has been set separately. It replaces any goal that is described above."]
        return []

    def _has_other_goal(self) -> bool:
        puzzle = self._puzzle
        if "goal" in ends_given(puzzle):
            return True
        if any(self._lineage.changes(cls, ["goal"]) for cls in self._trusted):
            return True
        for field in fields_of(type(puzzle)):
            if getattr(field, "alias", None) == "goal" and field.default is None:  # the class has a usual goal
                with wrong_guess_suppressed():
                    return bool(attrs.evolve(puzzle, goal=None).goal != puzzle.goal)  # type: ignore[misc]
        return False

    # Rods

    def _rod_sentences(self, rods: RodRules) -> dict[str, list[str] | None]:
        """What each overridden hook does, or None for a hook that cannot be put in words."""
        found: dict[str, list[str] | None] = {}
        for hook in filter(self._task.overrides, ROD_HOOKS):
            if hook == "can_stack" and self._task.overrides("can_place"):
                continue
            owner = self._lineage.owner(hook)
            if owner in self._trusted and is_catalogue(owner) and self._is_in_docstring(hook):
                continue
            found[hook] = rods.sentences(hook)
        if "can_place" in found and not self._task.overrides("can_rest"):
            found["can_rest"] = rods.sentences("can_rest") or []  # `can_place` is asked about empty rods too
        return found

    def _is_in_docstring(self, hook: str) -> bool:
        """Whether the docstring of a class of the catalogue states the rule of one of its hooks.

        Some variants of Hanoi leave the stacking rule unsaid. Those that state it use the word "smaller" or "onto".
        """
        if hook in ("can_stack", "can_place"):
            return any(re.search("smaller|onto", text) for text in self._passages)
        return hook in ("can_rest", "on_move")

    def _is_explained(self, name: str, derived: dict[str, list[str] | None]) -> bool:
        """Whether a changed member acts only through rod hooks that have been put in words."""
        if name in self._lineage.used_by(["is_goal", "cost"]):
            return False
        return all(found is not None for hook, found in derived.items() if name in self._lineage.used_by([hook]))

    # What cannot be put in words

    @cached_property
    def _changes(self) -> list[str]:
        """The members that have changed the rules or the costs since a docstring was written."""
        hooks = (*_RULE_HOOKS, "cost")
        return list(dict.fromkeys(name for cls in self._docstrings for name in self._lineage.changes(cls, hooks)))

    def _is_documented(self, name: str) -> bool:
        """Whether a member has a docstring that is shown, or one was written for a class that already had it."""
        owner = self._lineage.owner(name)
        return name in self._method_texts or any(owner is None or owner in cls.__mro__ for cls in self._trusted)

    def _admission(self, members: list[str]) -> str:
        name = self._task.name
        bases = [cls.__name__ for cls in self._docstrings if cls.__name__ != name] or ["its base class"]
        where = listed(members, "and")
        what = {"cost": "costs", "is_goal": "goal"}.get(where, "rules")
        return f"{name} changes the {what} of {bases[0]} (in {where}), and has no description."


def _rule(setting: Setting, meaning: str) -> str | None:
    """The part of a field's description that applies to its value, or None if no part does."""
    if setting.value in ("true", "false"):
        if_true, *if_false = re.split(r"(?<=\.) (?:Otherwise|Without it),? ", meaning, maxsplit=1)
        if setting.value == "true":
            return f"{setting}: {if_true}"
        if if_false:
            return f"{setting}: {if_false[0]}"
        return f"{setting}, so this does not hold: {if_true}" if setting.chosen else None
    value = re.escape(setting.value)
    if for_this_value := re.search(rf'"{value}": (.*?)(?= ?"[^"]*": |\Z)', meaning):
        return f"{setting}: {for_this_value[1]}"
    if re.match(r'"[^"]*", "', meaning):  # it only lists the choices
        return None
    if meaning.startswith('"') and (for_this_value := re.search(rf'"{value}" ([^",.]+)(?:, or "|\.$)', meaning)):
        return f"{setting}: {setting.value} {for_this_value[1]}."
    # The value is known, so the default and the examples would only mislead.
    return f"{setting}: " + re.sub(r'(?:; by default [^.]*|, like "[^"]*")(?=\.$)', "", meaning)
