"""Templates: the wording that the lines of a list share, with a slot for each field of a move."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import permutations

import attrs

from puzzlekit.model.errors import UsageError
from puzzlekit.model.forms import END, Form
from puzzlekit.model.text import brief, folded
from puzzlekit.notation.dialects import MoveScanner
from puzzlekit.notation.fields import PLACES, MoveField, MoveFields, words_of

_SLOT = re.compile(r"\{(\w*)\}")
_IGNORED = {"step": r"\d+", "_": r".*?"}
_LONGEST_LINE, _MOST_SLOTS = 120, 6
_NEGATION = re.compile(r"\b(?:not|never|cannot|undo|nicht|pas)\b|n't", re.IGNORECASE)


def form_for(template: str, scanner: MoveScanner) -> Form:
    """Slots are named for a field, or by any word for it. Others, such as `{}`, take the fields in their order."""
    parts = _SLOT.split(template)
    names = [name for name in parts[1::2] if name not in _IGNORED]
    choices = [*filter(None, [scanner.fields]), *(MoveFields.of(form) for form in scanner.forms if not form.half)]
    for fields in choices:
        if (matched := _matched(names, fields, by_order=fields is choices[0])) is not None:
            break
    else:
        slots = " ".join(f"{{{field.name}}}" for field in choices[0].all) if choices else ""
        remedy = f"Its slots are {slots}." if slots else "Its moves have no fields in common; give it `forms`."
        raise UsageError(f"The template {brief(template)} does not fit {scanner.task.name}. {remedy}")
    remaining, pattern = iter(matched), ""
    for at, part in enumerate(parts):
        if at % 2 == 0:
            text = folded(f"x{part}x" if at else f"{part}x".lstrip())[at > 0 : -1]
            pattern += re.escape(text.rstrip(" .,;") if at == len(parts) - 1 else text).replace(r"\ ", " ?")
        elif part in _IGNORED:
            pattern += _IGNORED[part] + "$" * (part == "_" and at == len(parts) - 2 and not parts[-1])
        else:
            field = next(remaining)
            pattern += f"(?P<{field.name}>{field.value})"
    return attrs.evolve(fields.form, pattern=pattern + END, fields={}, reading=None)


def _matched(names: Sequence[str], fields: MoveFields, *, by_order: bool) -> list[MoveField] | None:
    called = [fields.called(name) if name else None for name in names]
    rest = [field for field in fields.all if field not in called]
    while len(rest) > called.count(None) and (spare := [field for field in rest if not field.required]):
        rest.remove(spare[0])
    is_named = any(name and not field and not name.isdecimal() for name, field in zip(names, called, strict=True))
    if len(rest) != called.count(None) or (rest and not by_order) or (is_named and fields.form.fields):
        return None
    found = [field or rest.pop(0) for field in called]
    return found if len(set(found)) == len(found) and fields.are_sufficient(field.name for field in found) else None


def inferred(lines: Iterable[str], fields: MoveFields) -> str | None:
    """The template of the most lines, if two or more share one. Their words are not understood, only their values."""
    values = "|".join(dict.fromkeys(field.value for field in fields.all))
    value = re.compile(rf"(?<![^\W\u2e80-\U0002ffff])(?:{values})(?![^\W\u2e80-\U0002ffff])", re.IGNORECASE)
    shared: dict[tuple[str, ...], list[list[str]]] = defaultdict(list)
    for line in _with_a_twin(lines, value):
        text = folded(line).strip("| .,;")
        if 0 < len(found := value.findall(text)) <= _MOST_SLOTS:
            shared[tuple(value.split(text))].append(found)
    for words, rows in sorted(shared.items(), key=lambda pair: -len(pair[1])):
        if any(row != rows[0] for row in rows) and (template := _template(list(words), rows, fields)):
            return template
    return None


def _with_a_twin(lines: Iterable[str], value: re.Pattern[str]) -> list[str]:
    """Short lines that have the same plain words as another. That rules out most prose, and is quick."""
    is_telling = cache(lambda word: len(word) > 2 and word.isalpha() and word[1:].islower() and not value.match(word))
    twins: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for line in lines:
        if len(line) <= _LONGEST_LINE and "{" not in line:
            twins[tuple(filter(is_telling, line.rstrip(".,;").split()))].append(line)
    return [line for group in twins.values() if len(group) > 1 for line in group]


def _template(words: list[str], rows: list[list[str]], fields: MoveFields) -> str | None:
    """`words` lie before, between and after the values of each row."""
    columns = list(zip(*rows, strict=True))
    slots = dict.fromkeys(range(len(columns)), "")
    has_capitals = not all(text == text.lower() for row in rows for text in row)
    has_letters = any(len(set(column)) > 1 and not column[0].isdecimal() for column in columns)
    for at, column in enumerate(columns):
        if len(set(column)) == 1 and column[0].islower() and (has_capitals or not has_letters):
            slots[at] = column[0]  # a word, as "a" is in Spanish
    if _counts_steps(columns[0], words, fields):
        slots[0] = "{step}"
    free = [at for at, text in slots.items() if not text]
    for at in [at for at in reversed(free) if len(set(columns[at])) == 1 and not columns[at][0].isdecimal()]:
        if len(free) > len(fields.all):
            slots[at] = columns[at][0]
            free.remove(at)

    def before(at: int) -> list[str]:
        lead = words[at] if at == 0 or at - 1 in free else f"{slots[at - 1]}{words[at]}"
        return words_of(lead)[-3:]

    def fit(order: Sequence[MoveField]) -> int | None:
        """How many fields have one of their own words before them."""
        places = {columns[at][0].isdecimal() for at, field in zip(free, order, strict=True) if field.name in PLACES}
        hinted = 0
        for at, field in zip(free, order, strict=True):
            following = "".join(words_of(words[at + 1])[:1])
            is_plural = len(following) > 3 and field.is_called(following[:-1]) and not field.is_called(following)
            if is_plural and field.name not in PLACES:  # "2 disks" counts them
                return None
            if not all(re.fullmatch(field.value, text, re.IGNORECASE) for text in set(columns[at])):
                return None
            hinted += any(map(field.is_called, before(at)))
        return hinted if len(places) < 2 else None

    chosen = list(fields.all)
    while len(chosen) > len(free) and not chosen[0].required and chosen[0].name not in PLACES:
        del chosen[0]
    if len(chosen) != len(free) or _NEGATION.search(" ".join(words)):
        return None
    scores = {order: score for order in permutations(chosen) if (score := fit(order)) is not None}
    if not scores:
        return None
    slots |= {at: f"{{{field.name}}}" for at, field in zip(free, max(scores, key=scores.__getitem__), strict=True)}
    return "".join(word + slots.get(at, "") for at, word in enumerate(words))


def _counts_steps(column: Sequence[str], words: list[str], fields: MoveFields) -> bool:
    if not all(text.isdecimal() and int(text) == int(column[0]) + at for at, text in enumerate(column)):
        return False
    is_named = any(field.is_called(word) for word in words_of(words[0])[-1:] for field in fields.all)
    return not is_named and words[1].lstrip()[:1] in tuple(":.)|,-")
