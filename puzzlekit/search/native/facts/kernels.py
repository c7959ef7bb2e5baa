"""Finds the pairs of facts that can hold together. This is the h^2 analysis of planning, forwards and backwards.

Layout. A *pair table* has a row for each fact, which holds the facts that may be true with it, and one more row of all
the facts that may be true at all. Each rule has a row of the facts that may hold before it, and one of those after it.

Invariant. A pair is left out only if no state on a path from the start to a goal has it. Likewise, a rule's rows hold
every state in which the rule is used on such a path.
"""

from typing import Any, NamedTuple

from puzzlekit.search.native.runtime.intrinsics import bit_count, int_at, lowest_bit, put, word_at
from puzzlekit.search.native.runtime.native import Bytes, I, Ints, U, Words, inlined, kernel

_FEW_VALUES = 4  # a condition that allows more values than this seldom excludes another fact, and is slow to use


class RuleRows(NamedTuple):
    """A list of rules. A goal is written as a rule without effects."""

    firsts: Ints  # each variable's first fact, and then the number of facts
    words: int  # in a row
    facts_of: Words  # a row for each variable
    before: Words
    after: Words
    is_usable: Bytes
    involved_starts: Ints  # where each rule's variables begin in `involved`, and then where the last rule's end
    involved: Ints  # the variables that a rule tests or changes
    effect_starts: Ints  # likewise, for `effects`
    effects: Ints  # the index of each effect in `details`
    details: Ints  # 3 numbers for each distinct effect: its target, its source, and where its table is in `tables`
    tables: Ints


class Fixpoint(NamedTuple):
    """One direction's search for pairs. A *time* is the number of visits to rules so far."""

    reached: Words  # a pair table
    grown_at: Ints  # the time at which each fact's row last grew, and then the time at which any row did
    visited_at: Ints  # for each rule
    clock: Ints  # the time


@inlined
def has(rows: Words, at: int, fact: int) -> Any:
    """Return whether the row that begins at `at` has the fact."""
    return word_at(rows, at + (fact >> 6)) >> U(fact & 63) & U(1)


@inlined
def _add(rows: Words, at: int, fact: int) -> None:
    put(rows, at + (fact >> 6), word_at(rows, at + (fact >> 6)) | U(1) << U(fact & 63))


@inlined
def count_values(rules: RuleRows, rows: Words, at: int, variable: int) -> Any:
    """Return how many facts of the variable the row has."""
    count = 0
    for word in range(int_at(rules.firsts, variable) >> 6, int_at(rules.firsts, variable + 1) + 63 >> 6):
        count += bit_count(word_at(rows, at + word) & word_at(rules.facts_of, variable * rules.words + word))
    return count


@inlined
def _list_few(rules: RuleRows, rows: Words, at: int, variable: int, facts: Words, to: int) -> Any:
    """Write the row's facts of this variable to `facts`. Returns their number, or -1 if they are not few."""
    count = 0
    for word in range(int_at(rules.firsts, variable) >> 6, int_at(rules.firsts, variable + 1) + 63 >> 6):
        bits = word_at(rows, at + word) & word_at(rules.facts_of, variable * rules.words + word)
        while bits:
            if count == _FEW_VALUES:
                return -1
            put(facts, to + count, 64 * word + lowest_bit(bits))
            count += 1
            bits &= bits - U(1)
    return count


@inlined
def _narrow(rules: RuleRows, rule: int, pairs: Words, rows: Words, at: int, scratch: Words) -> None:
    """Drop from a row each fact that pairs with none of the row's values for some variable of the rule."""
    words, listed = rules.words, 2 * rules.words
    singles = int_at(rules.firsts, len(rules.firsts) - 1) * words
    for word in range(words):
        put(rows, at + word, word_at(rows, at + word) & word_at(pairs, singles + word))
    for item in range(int_at(rules.involved_starts, rule), int_at(rules.involved_starts, rule + 1)):
        count = _list_few(rules, rows, at, int_at(rules.involved, item), scratch, listed)
        if count == 1:
            partners = I(word_at(scratch, listed)) * words
            for word in range(words):
                put(rows, at + word, word_at(rows, at + word) & word_at(pairs, partners + word))
        elif count >= 0:
            for word in range(words):
                either = U(0)
                for value in range(count):
                    either |= word_at(pairs, I(word_at(scratch, listed + value)) * words + word)
                put(rows, at + word, word_at(rows, at + word) & either)
            if not count:
                return


@inlined
def _allows_involved(rules: RuleRows, rule: int, rows: Words, at: int) -> bool:
    """Return whether the row has a value for each variable of the rule."""
    for item in range(int_at(rules.involved_starts, rule), int_at(rules.involved_starts, rule + 1)):
        if not count_values(rules, rows, at, int_at(rules.involved, item)):
            return False
    return True


@inlined
def _write_changed(rules: RuleRows, rule: int, scratch: Words) -> None:
    """Write all the facts of the rule's targets to the first row of `scratch`."""
    for word in range(rules.words):
        put(scratch, word, 0)
    for item in range(int_at(rules.effect_starts, rule), int_at(rules.effect_starts, rule + 1)):
        target = int_at(rules.details, 3 * int_at(rules.effects, item))
        for word in range(int_at(rules.firsts, target) >> 6, int_at(rules.firsts, target + 1) + 63 >> 6):
            put(scratch, word, word_at(scratch, word) | word_at(rules.facts_of, target * rules.words + word))


@kernel
def write_guards(rules: RuleRows, starts: Ints, tests: Ints, test_rows: Words) -> int:
    """Make each rule's `before` the intersection of the rows of its tests. The last of `test_rows` has all facts."""
    words = rules.words
    for rule in range(len(rules.is_usable)):
        for word in range(words):
            put(rules.before, rule * words + word, word_at(test_rows, len(test_rows) - words + word))
        for item in range(starts[rule], starts[rule + 1]):
            for word in range(words):
                at = rule * words + word
                put(
                    rules.before, at, word_at(rules.before, at) & word_at(test_rows, int_at(tests, item) * words + word)
                )
    return 0


@kernel
def tighten(rules: RuleRows, pairs: Words, scratch: Words, first: int, end: int) -> int:
    """For a range of rules, reduce `before` to what the pair table allows, and work out `after`.

    A rule with no value left for some variable is marked as unusable. `scratch` has room for two rows and some facts.
    """
    words, before, after = rules.words, rules.before, rules.after
    for rule in range(first, end):
        if not rules.is_usable[rule]:
            continue
        at = rule * words
        _narrow(rules, rule, pairs, before, at, scratch)
        _write_changed(rules, rule, scratch)
        for word in range(words):
            put(after, at + word, word_at(before, at + word) & ~word_at(scratch, word))
        for item in range(rules.effect_starts[rule], rules.effect_starts[rule + 1]):
            effect = 3 * rules.effects[item]
            target, source, table = rules.details[effect], rules.details[effect + 1], rules.details[effect + 2]
            if source < 0:
                _add(after, at, rules.firsts[target] + rules.tables[table])
                continue
            for value in range(rules.firsts[source + 1] - rules.firsts[source]):
                if has(before, at, rules.firsts[source] + value):
                    _add(after, at, rules.firsts[target] + rules.tables[table + value])
        _narrow(rules, rule, pairs, after, at, scratch)
        for word in range(words):  # a fact that stays must suit the new facts too
            put(before, at + word, word_at(before, at + word) & (word_at(after, at + word) | word_at(scratch, word)))
        is_usable = _allows_involved(rules, rule, before, at)
        for variable in range(len(rules.firsts) - 1):
            if not is_usable or not count_values(rules, after, at, variable):
                rules.is_usable[rule] = 0
                break
    return 0


@inlined
def _reach(fixpoint: Fixpoint, pairs: Words, rows: Words, at: int, fact: int, words: int) -> None:
    """Record that the fact can hold with each fact of a row, as far as the pair table allows that."""
    reached, now, singles = fixpoint.reached, fixpoint.clock[0], len(fixpoint.grown_at) - 1
    for word in range(words):
        known = word_at(reached, fact * words + word)
        new = word_at(rows, at + word) & word_at(pairs, fact * words + word) & ~known
        if new:
            put(reached, fact * words + word, known | new)
            put(fixpoint.grown_at, fact, now)
            put(fixpoint.grown_at, singles, now)
        while new:
            partner = 64 * word + lowest_bit(new)
            new &= new - U(1)
            if partner == fact:
                _add(reached, singles * words, fact)
            else:
                _add(reached, partner * words, fact)
                put(fixpoint.grown_at, partner, now)


@kernel
def add_first_pairs(rules: RuleRows, fixpoint: Fixpoint, pairs: Words) -> int:
    """Reach the pairs within the `before` of each usable rule. These rules stand for the start, or for the goals."""
    for rule in range(len(rules.is_usable)):
        for fact in range(len(fixpoint.grown_at) - 1 if rules.is_usable[rule] else 0):
            if has(rules.before, rule * rules.words, fact):
                _reach(fixpoint, pairs, rules.before, rule * rules.words, fact, rules.words)
    return 0


@inlined
def _last_input_change(rules: RuleRows, rule: int, fixpoint: Fixpoint, sources: Words, scratch: Words) -> Any:
    """Return the time at which a row last grew that the rule depends on, or -1 if the rule cannot be used yet."""
    singles, listed = len(fixpoint.grown_at) - 1, 2 * rules.words
    latest = 0
    for item in range(int_at(rules.involved_starts, rule), int_at(rules.involved_starts, rule + 1)):
        count = _list_few(rules, sources, rule * rules.words, int_at(rules.involved, item), scratch, listed)
        grown_at = int_at(fixpoint.grown_at, singles) if count < 0 else 0
        for value in range(count):
            grown_at = max(grown_at, int_at(fixpoint.grown_at, I(word_at(scratch, listed + value))))
        if not grown_at:
            return -1
        latest = max(latest, grown_at)
    return latest


@kernel
def spread(
    rules: RuleRows,
    fixpoint: Fixpoint,
    pairs: Words,
    sources: Words,
    results: Words,
    scratch: Words,
    first: int,
    end: int,
) -> int:
    """Apply a range of rules to the reached pairs. They lead from the rows in `sources` to those in `results`."""
    words = rules.words
    for rule in range(first, end):
        fixpoint.clock[0] += 1
        if (
            not rules.is_usable[rule]
            or _last_input_change(rules, rule, fixpoint, sources, scratch) < fixpoint.visited_at[rule]
        ):
            continue
        fixpoint.visited_at[rule] = fixpoint.clock[0]
        at = rule * words
        for word in range(words):
            put(scratch, words + word, word_at(sources, at + word))
        _narrow(rules, rule, fixpoint.reached, scratch, words, scratch)
        if not _allows_involved(rules, rule, scratch, words):
            continue
        _write_changed(rules, rule, scratch)
        for word in range(words):
            changed = word_at(scratch, word)
            put(
                scratch, words + word, word_at(scratch, words + word) & ~changed | word_at(results, at + word) & changed
            )
        for word in range(words):
            new = word_at(scratch, word) & word_at(results, at + word)
            while new:
                _reach(fixpoint, pairs, scratch, words, 64 * word + lowest_bit(new), words)
                new &= new - U(1)
    return 0
