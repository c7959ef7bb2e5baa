"""Traced rules equal Python on everyday and generated functions, without the help of the tracer's own audit."""

import enum
import functools
import operator
import sys
from contextlib import suppress
from itertools import islice, product
from random import Random

import pytest
from hypothesis import settings

from puzzlekit.frontends.tracer import finite
from puzzlekit.frontends.tracer.tracer import Tracer
from puzzlekit.support.errors import Untraceable

from constructs import TOPICS, generated_subject
from everyday import FUNCTIONS, Keys, Seat, digest
from helpers import assert_rules_agree
from programs import _python_steps, puzzle_from, source_of
from subjects import Subject, as_finite_puzzle


@pytest.fixture(autouse=True)
def without_audit(monkeypatch):
    monkeypatch.setattr(Tracer, "samples", lambda self, guard: ())


@pytest.fixture(params=["path by path", "joining"])
def each_tracer(request, monkeypatch):
    """Every call is then traced by the one tracer, which gets no help from the other."""
    if request.param == "joining":
        monkeypatch.setattr(finite, "_codes_to_compare", lambda tracer, guards: [])
        monkeypatch.setattr(finite._TwoTracers, "result", lambda self, _, by_joining: by_joining(self._make_joined()))
    else:
        monkeypatch.setattr(finite._TwoTracers, "result", lambda self, by_paths, _: by_paths())
    return request.param


def check_rules(subject, tracer="path by path"):
    """Compares every choice of the arguments. Raises Untraceable if the tracer declines."""
    try:
        rules = assert_rules_agree(as_finite_puzzle(subject), product(*subject.domains, [0]))
    except AssertionError as state:
        pytest.fail(f"The rules are wrong in {state} for {subject!r}")
    if tracer == "joining" and rules.goals is None:
        raise Untraceable(rules.why_no_goals)
    assert rules.goals is not None, subject


def count_traced(subjects, tracer):
    traced = 0
    for subject in subjects:
        with suppress(Untraceable):
            check_rules(subject, tracer)
            traced += 1
    return traced


@pytest.mark.long
def test_everyday_functions_trace_exactly(each_tracer):
    assert count_traced(map(Subject, FUNCTIONS), each_tracer) >= (160 if each_tracer == "joining" else 170)


@pytest.mark.long
@pytest.mark.parametrize("topic", TOPICS)
def test_generated_functions_trace_exactly(topic, each_tracer):
    count = settings.default.max_examples
    share = 0.75 if each_tracer == "joining" else 0.9
    subjects = (generated_subject(Random(seed), topic) for seed in range(count))
    assert count_traced(subjects, each_tracer) >= share * count


def successors_as_a_function(source):
    """Of a program for the compiler, which uses more of the built-in types. Raises TimeoutError if it does not end."""
    puzzle = puzzle_from(source)
    _, _, members, word, point = puzzle.start

    def state(a, b, c):
        return a, (b, c, a), members, word[:c], point

    def checksum(a, b, c):
        steps = list(islice(puzzle.successors(state(a, b, c)), 50))
        return int.from_bytes(repr(steps).encode(), "little")

    domains = (range(3),) * 3
    for values in product(*domains):
        _python_steps(puzzle, state(*values))
    return Subject(checksum, domains, source)


@pytest.mark.long
def test_generated_successors_trace_exactly(each_tracer):
    count = settings.default.max_examples
    subjects = []
    for seed in range(count):
        with suppress(TimeoutError):
            subjects.append(successors_as_a_function(source_of(Random(seed))))
    assert count_traced(subjects, each_tracer) >= (0.5 if each_tracer == "joining" else 0.8) * count


# The functions below aim at the places where the tracer does not simply let Python do the work.

SEATINGS = {(Seat(0, 1), 0), (Seat(1, 1), 2), (Seat(2, 0), 1)}
PAIRS = ((0, 0), (1, 1), (2, 2), (2, 0))
CLASSES = (int, str, bool, Keys)
TENTHS = (0.1, 1e16, -1e16, 0.7)


class Record:
    """Its comparisons remember what they were asked."""

    def __init__(self):
        self.asked = []

    def __lt__(self, value):
        self.asked.append(value)
        return value > 1

    def __eq__(self, value):
        self.asked.append(value)
        return value == 1

    def __bool__(self):
        self.asked.append(5)
        return True

    def __call__(self, row):
        return digest(row)


class Touchy:
    def __eq__(self, other):
        return other.missing

    def __call__(self, value):
        return value + 1


class Tool(enum.Enum):
    PICK = 1
    SPADE = 2

    def __lshift__(self, row):
        row.append(self.value)
        return len(row)

    def __eq__(self, row):
        return self is row or (isinstance(row, list) and row.pop() == self.value)

    def __hash__(self):
        return self.value


TOOLS = (Tool.PICK, Tool.SPADE, Tool.SPADE, Tool.PICK)


class Options:
    def keys(self):
        return ["start"]

    def __getitem__(self, key):
        return {"start": 3}[key]


class Tile:
    def __init__(self, number):
        self.number = number

    @functools.cached_property
    def rank(self):
        return self.number % 3

    def __lt__(self, other):
        return self.rank < other.rank


TILES = tuple(map(Tile, range(4)))


def comparison_fills_a_cache(a, b, c):
    return int(TILES[a] < TILES[1]) + b + c


def set_needs_equal_hashes(a, b, c):
    return int((PAIRS[a], b) in SEATINGS) + c


def class_in_a_pattern_depends_on_the_state(a, b, c):
    kind = CLASSES[a]
    match (b, "b", b > 1, None)[c]:
        case kind():
            return 1
    return 0


def generator_returns_a_value(a, b, c):
    def walk():
        yield a
        return b + 1

    steps = walk()
    try:
        return next(steps) + next(steps)
    except StopIteration as stop:
        return (stop.value or 9) + c


def update_reads_its_own_dict(a, b, c):
    table = {a: 0}
    table.update(map(lambda key: (key, len(table)), (b, c, 5)))  # noqa: C417
    return digest(table.values())


def one_tuple_passed_twice(a, b, c):
    pair = (a, b)
    return int(operator.is_(pair, pair)) + c


def one_sum_is_itself(a, b, c):
    total = sum([a, b, 1000])
    return int(total is total) + c


def sum_of_floats(a, b, c):
    return int(sum([c, TENTHS[a], TENTHS[b], TENTHS[2], 0.1, 0.1, 0.1]) * 2**55)


def keywords_from_a_mapping_without_iteration(a, b, c):
    return sum([a, b, c], **Options())


def keywords_must_be_strings(a, b, c):
    def count(**named):
        return len(named)

    return count(**{("x", 1)[a % 2]: b}) + c


def cause_of_an_exception(a, b, c):
    try:
        raise ValueError from KeyError(a)
    except ValueError as error:
        return (error.__cause__ or KeyError(9)).args[0] + b + c


def callable_with_its_own_equality(a, b, c):
    return Touchy()(a) + b + c


def calling_compares_nothing(a, b, c):
    record = Record()
    return record([a, b]) + len(record.asked) + c


def set_is_no_key_of_a_dict(a, b, c):
    table = {a: b}
    return int(({1}, 1)[c % 2] in table)


def inner_function_stored_by_keyword(a, b, c):
    return dict(key=lambda value: value + a)["key"](value=b) + c  # noqa: C408


def comparison_changes_its_operand(a, b, c):
    record = Record()
    return int(record < a) + digest(record.asked) + b + c


def membership_changes_a_member(a, b, c):
    record = Record()
    return int(a in (record, 2)) + digest(record.asked) + b + c


def nested_comparison_changes_a_member(a, b, c):
    record = Record()
    return int(PAIRS[a] == (record, 1)) + digest(record.asked) + b + c


def truth_changes_a_chosen_object(a, b, c):
    records = (Record(), Record())
    return (not records[a % 2]) + digest(records[0].asked) + b + c


def operator_of_an_enum_changes_a_list(a, b, c):
    row = [b]
    return (TOOLS[a] << row) + digest(row) + c


def equality_of_an_enum_changes_a_list(a, b, c):
    row = [b, c, 1, 2, 1]
    return int(TOOLS[a] == row) + digest(row)


def slice_is_fixed_before_its_items_are_read(a, b, c):
    row = [a, b, c, 4]
    row[-2:] = (row.pop(0) for _ in range(1))
    return digest(row)


def context_of_an_exception(a, b, c):
    try:
        try:
            return 6 // a
        except ZeroDivisionError:
            raise ValueError  # noqa: B904
    except ValueError as error:
        return int(error.__context__ is None) + b + c


def exception_in_hand(a, b, c):
    try:
        return 6 // a
    except ZeroDivisionError:
        return int(sys.exc_info()[0] is None) + b + c


def generator_comes_back_from_max(a, b, c):
    def echo():
        yield (yield a)

    chosen = max(echo(), echo(), key=bool)
    next(chosen)
    return (chosen.send(b) or 9) + c


def generator_comes_back_from_reduce(a, b, c):
    items = (value for value in (a, b))
    return int(functools.reduce(max, (), items) is items) + c


FOLLOWED = [
    comparison_fills_a_cache,
    set_needs_equal_hashes,
    class_in_a_pattern_depends_on_the_state,
    generator_returns_a_value,
    update_reads_its_own_dict,
    one_tuple_passed_twice,
    one_sum_is_itself,
    sum_of_floats,
    keywords_from_a_mapping_without_iteration,
    keywords_must_be_strings,
    cause_of_an_exception,
    callable_with_its_own_equality,
    calling_compares_nothing,
    set_is_no_key_of_a_dict,
]
DECLINED = {
    equality_of_an_enum_changes_a_list: "changes its operand",
    operator_of_an_enum_changes_a_list: "changes its operand",
    truth_changes_a_chosen_object: "changes its operand",
    nested_comparison_changes_a_member: "changes its operand",
    membership_changes_a_member: "changes its operand",
    comparison_changes_its_operand: "changes its operand",
    inner_function_stored_by_keyword: "inner function",
    generator_comes_back_from_max: "generator",
    generator_comes_back_from_reduce: "generator",
    slice_is_fixed_before_its_items_are_read: "changes its length",
    context_of_an_exception: "__context__",
    exception_in_hand: "exc_info",
}


@pytest.mark.parametrize("function", FOLLOWED)
def test_a_corner_of_python_traces_exactly(function, each_tracer):
    check_rules(Subject(function))


@pytest.mark.parametrize(("function", "reason"), DECLINED.items())
def test_a_corner_that_is_not_modelled_is_declined(function, reason):
    with pytest.raises(Untraceable, match=reason):
        check_rules(Subject(function))


def test_each_tracer_is_exact_or_declines_in_those_corners(each_tracer):
    assert count_traced(map(Subject, DECLINED), each_tracer) < len(DECLINED) / 2
