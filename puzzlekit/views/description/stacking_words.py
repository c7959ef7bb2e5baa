"""Finds short sentences that say exactly which items may go on which."""

import operator
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from itertools import combinations
from numbers import Real
from typing import Any, NamedTuple

from puzzlekit.views.description.item_words import ItemWords, Pair, listed, parts_of, with_article

_MOST_CONDITIONS = 3  # in one sentence


class _Condition(NamedTuple):
    """Something that the lower item must have, such as "a higher number"."""

    words: str
    values: Mapping[Any, Any]  # what is compared, for each item
    test: Callable[[Any, Any], bool]  # of the upper item's value and the lower item's

    def holds(self, pair: Pair) -> bool:
        return self.test(self.values[pair[0]], self.values[pair[1]])


def stacking_sentences(allowed: Mapping[Pair, bool], words: ItemWords, preposition: str) -> list[str]:
    """`allowed` has each pair of items that could meet. `preposition` is "on" or "anywhere above"."""
    noun = words.noun
    if all(allowed.values()):
        return [f"Any {noun} may go on any other."] if allowed else []
    if not any(allowed.values()):
        return [f"No {noun} may go on another."]
    opening = f"{with_article(noun).capitalize()} may go {preposition} another {noun} only if that {noun}"
    if all(is_legal == (upper == lower) for (upper, lower), is_legal in allowed.items()):
        return [f"{opening} is of the same kind."]
    if conditions := _exact_conditions(allowed, words):
        return [f"{opening} has {listed([condition.words for condition in conditions], 'and')}."]
    if order := _exact_order(allowed, words):
        return [f"{opening} comes later in this list: {', '.join(map(words.name, order))}."]
    return _item_by_item(allowed, words, preposition)


def _exact_conditions(allowed: Mapping[Pair, bool], words: ItemWords) -> tuple[_Condition, ...]:
    """The fewest conditions that together hold for just the legal pairs. It is empty if there are none."""
    legal = [pair for pair, is_legal in allowed.items() if is_legal]
    illegal = [pair for pair, is_legal in allowed.items() if not is_legal]
    necessary = [condition for condition in _conditions(words, legal) if all(map(condition.holds, legal))]
    for count in range(1, _MOST_CONDITIONS + 1):
        for chosen in combinations(necessary, count):
            if not any(all(condition.holds(pair) for condition in chosen) for pair in illegal):
                return chosen
    return ()


def _conditions(words: ItemWords, legal: list[Pair]) -> Iterator[_Condition]:
    """The conditions that are worth trying, simplest first."""
    if words.are_numbered:
        numbers = {item: item for item in words.items}
        yield from _comparisons("number", numbers, legal, more="higher", less="lower")
        parities = {item: item % 2 for item in words.items}
        yield _Condition("the opposite parity (odd on even, even on odd)", parities, operator.ne)
        yield _Condition("the same parity (odd on odd, even on even)", parities, operator.eq)
    for name, values in parts_of(words.items).items():
        if all(isinstance(value, Real) and not isinstance(value, bool) for value in values.values()):
            yield from _comparisons(name, values, legal, more="greater", less="smaller")
            continue
        yield _Condition(f'the same "{name}"', values, operator.eq)
        yield _Condition(f'a different "{name}"', values, operator.ne)


def _comparisons(name: str, values: Mapping[Any, Any], legal: list[Pair], more: str, less: str) -> Iterator[_Condition]:
    for text, test in (
        (f"a {more} {name}", operator.lt),
        (f"a {less} {name}", operator.gt),
        (f"the same or a {more} {name}", operator.le),
        (f"the same or a {less} {name}", operator.ge),
        (f"the same {name}", operator.eq),
        (f"a different {name}", operator.ne),
    ):
        yield _Condition(text, values, test)
    gaps = [values[lower] - values[upper] for upper, lower in legal]
    least, most = min(gaps), max(gaps)
    if least < 0 < most:
        is_whole = all(isinstance(value, int) for value in values.values())
        amount = "just 1" if is_whole and least == -1 else f"at most {-least}"
        usual = f"the same or a {more} {name}" if 0 in gaps else f"a {more} {name}"
        text = f"{usual} (or one that is {less} by {amount})"
        yield _Condition(text, values, lambda upper, lower: lower - upper >= least and (0 in gaps or lower != upper))
    if least > 0:
        text = f"{with_article(name)} that is {more} by at least {least}"
        yield _Condition(text, values, lambda upper, lower: lower - upper >= least)
        amount = f"exactly {most}" if least == most else f"{least} to {most}"
        text = f"{with_article(name)} that is {more} by {amount}"
        yield _Condition(text, values, lambda upper, lower: least <= lower - upper <= most)


def _exact_order(allowed: Mapping[Pair, bool], words: ItemWords) -> list[Any]:
    """The items in an order in which each may go on just the later ones. It is empty if there is none."""
    order = sorted(words.items, key=lambda item: sum(allowed.get((upper, item), False) for upper in words.items))
    rank = {item: number for number, item in enumerate(order)}
    is_exact = all(is_legal == (rank[upper] < rank[lower]) for (upper, lower), is_legal in allowed.items())
    return order if is_exact else []


def _item_by_item(allowed: Mapping[Pair, bool], words: ItemWords, preposition: str) -> list[str]:
    """A sentence for each group of items that have the same restriction."""
    groups = defaultdict(list)
    has_free_items = False
    for upper in words.items:
        legal = [lower for lower in words.items if allowed.get((upper, lower)) is True]
        illegal = [lower for lower in words.items if allowed.get((upper, lower)) is False]
        if not illegal:
            has_free_items = True
        elif not legal:
            groups[f"may not go on another {words.noun}"].append(upper)
        elif len(legal) < len(illegal):
            groups[f"may go {preposition} no {words.noun} except {words.group(legal, 'or')}"].append(upper)
        else:
            groups[f"may not go {preposition} {words.group(illegal, 'or')}"].append(upper)
    found = [f"{words.group(items, 'and')} {restriction}." for restriction, items in groups.items()]
    if has_free_items and preposition == "on":
        found.append(f"Every other {words.noun} may go on any {words.noun}.")
    return found
