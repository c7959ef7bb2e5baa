"""Machine code does exactly what Python does, or leaves the state to Python.

Here, a fault that an audit catches fails.
"""

import platform
from collections import deque
from contextlib import suppress
from itertools import count, cycle
from random import Random
from unittest.mock import patch

import pytest
from hypothesis import settings
from llvmlite import binding

import puzzlekit as pk
from puzzlekit.cli.loading import load_puzzle
from puzzlekit.frontends.purity.watch import PurityWatch
from puzzlekit.jit.driver import assemble
from puzzlekit.jit.driver.comparison import Miscompiled
from puzzlekit.support.line_limit import LineLimitExceeded, within_lines

from constructs import TOPICS, generated_subject
from everyday import FUNCTIONS
from helpers import ROOT, made
from programs import compared
from subjects import Subject, as_plain_puzzle


def count_compiled(subjects):
    """Compare each subject with Python, and count the subjects for which machine code handled at least one state."""
    compiled = 0
    for subject in subjects:
        try:
            compiled += bool(compared(as_plain_puzzle(subject))[None])
        except (AssertionError, Miscompiled) as fault:
            pytest.fail(f"{fault}, for {subject!r}")
        except pk.EngineDeclined:
            continue
    return compiled


@pytest.mark.long
@pytest.mark.parametrize("part", range(3))
def test_everyday_functions_compile_exactly(part, in_process):
    functions = FUNCTIONS[part::3]
    assert count_compiled(map(Subject, functions)) >= 0.8 * len(functions)


@pytest.mark.long
@pytest.mark.parametrize("topic", TOPICS)
def test_generated_functions_compile_exactly(topic, in_process):
    seeds = range(settings.default.max_examples // 3)
    assert count_compiled(generated_subject(Random(seed), topic) for seed in seeds) >= 0.7 * len(seeds)


class Tally:
    def __init__(self):
        self.total = 0

    def add_one(self):
        self.total += 1


def new_counter():
    total = 0

    def step():
        nonlocal total
        total += 1
        return total

    return step


class Small(type):
    def __instancecheck__(cls, value):
        return value < 2


class SmallNumber(metaclass=Small):
    pass


def method_of_a_new_object(a, b, c):
    tally = Tally()
    if a > b:
        tally.add_one()
    return tally.total + c


def closure_with_a_counter(a, b, c):
    step = new_counter()
    return (step() if a > b else 0) + 3 * step() + c


def own_random_generator(a, b, c):
    chance = Random(a)
    return chance.randrange(50) + 50 * chance.randrange(9) + b * c


def key_sees_an_empty_list(a, b, c):
    row = [a, b, a, c]
    row.sort(key=lambda item: row.count(item))
    return row[0] + 5 * row[-1]


def new_object_as_a_key(a, b, c):
    tallies = [Tally() for _ in range(a + 1)]
    return {tally: at for at, tally in enumerate(tallies)}[tallies[b % len(tallies)]] + c


def instance_check_of_its_own(a, b, c):
    return isinstance(a + b, SmallNumber) + c


@pytest.mark.parametrize(
    "function",
    [
        method_of_a_new_object,
        closure_with_a_counter,
        own_random_generator,
        key_sees_an_empty_list,
        new_object_as_a_key,
        instance_check_of_its_own,
    ],
)
def test_auto_finds_the_same_layers_as_python_for_code_with_side_effects(function, in_process):
    count_compiled([Subject(function)])
    puzzle = as_plain_puzzle(Subject(function))
    assert pk.explore(puzzle).layers == pk.explore(puzzle, engine="graph").layers


@pytest.mark.long
@pytest.mark.parametrize(
    ("name", "minimum"),
    [
        ("long_board:Panel", 49),
        ("cached_property:Measure", 35),
        ("dispatch:Cave", 177),
        ("post_init:Halves", 799),
        ("vector_add:Door", 1169),
        ("namedtuple_lt:Race", 1100),
        ("changed_list:Differences", 150),
    ],
)
def test_machine_code_finds_the_one_rare_state(name, minimum):
    puzzle = load_puzzle(str(ROOT / "tests/exact" / name.replace(":", ".py:")), [])
    assert pk.distance(puzzle, engine="compiled").distance == minimum


# Every width of state

IS_THOROUGH = settings.default.max_examples > 100


def row_puzzle(cells, values, kind):
    """Its moves rotate, mirror and change a row of random cells, so that every bit of the state is read and written."""
    chance = Random(cells)
    alphabet = [chr(48 + value) for value in range(values)] if kind is str else list(range(values))
    join = "".join if kind is str else tuple
    following = dict(zip(alphabet, [*alphabet[1:], alphabet[0]], strict=True))

    def successors(row):
        yield 1, row[1:] + row[:1]
        yield 2, row[::-1]
        yield 3, row[:-1] + join([following[row[cells // 2]]])

    return made(join(chance.choices(alphabet, k=cells)), successors, cost=lambda _, move: move)


@pytest.fixture(params=["", "x86-64-v3", "x86-64"], ids=["this processor", "AVX2", "SSE2"])
def processor(request, in_process):
    """LLVM's faults depend on the widest vectors that it may use."""
    if not request.param:
        yield
        return
    if platform.machine() not in ("x86_64", "AMD64") or not binding.get_host_cpu_features().get("avx2"):
        pytest.skip("This processor cannot run that code.")
    assemble.host()
    target = binding.Target.from_triple(binding.get_process_triple())
    with patch.object(assemble, "host", lambda: target.create_target_machine(request.param, "", opt=3, jit=True)):
        yield


def test_a_board_of_81_cells_is_packed_rightly(processor):
    assert list(compared(row_puzzle(81, 9, tuple), most=20)) == [None]


@pytest.mark.long
def test_rows_of_any_length_are_packed_rightly(processor):
    usual = (5, 9, 31, 32, 33, 64, 65, 97, 128, 129, 256, 401, 1024)
    lengths = (*range(2, 131), *range(131, 1025, 19), 1024, 1025) if IS_THOROUGH else usual
    for cells, values in zip(lengths, cycle((2, 3, 7, 16, 33, 70, 200))):
        kind = str if cells % 2 else tuple
        puzzle = row_puzzle(cells, values if cells < 400 else min(values, 7), kind)  # a state has at most 4096 bits
        assert list(compared(puzzle, most=20)) == [None], (cells, values)


@pytest.mark.long
@pytest.mark.parametrize(("cells", "kind"), [(65, str), (128, tuple), (200, str), (200, tuple)])
def test_long_rows_are_searched_rightly(cells, kind, in_process):
    blank, mark, absent = "ab?" if kind is str else (0, 1, 2)
    join = "".join if kind is str else tuple

    def successors(row):
        yield 1 + row.index(mark) + 1000 * row.count(blank), row[1:] + row[:1]
        yield 1 + (absent in row) + 2 * (mark in row[70:]) + 4 * row[3:].count(mark), row[7:] + row[:7]
        if kind is str:
            yield 2 + row.find("bb") + 1000 * row.find("ab", 63) + 1000, row[-1:] + row[:-1]

    puzzle = made(join([mark] * 2 + [blank] * (cells - 2)), successors, cost=lambda _, move: move)
    assert list(compared(puzzle, most=cells)) == [None]


@pytest.mark.long
def test_states_of_any_number_of_words_are_packed_rightly(in_process):
    def successors(state):
        yield 1, state[1:] + state[:1]
        yield 2, (state[0] ^ state[-1], *state[1:])

    for words in range(1, 65) if IS_THOROUGH else (1, 2, 3, 4, 5, 8, 9, 17, 33, 64):
        chance = Random(words)
        start = tuple(chance.getrandbits(31) | 1 << 31 for _ in range(2 * words - 1)) + (0,)  # noqa: RUF005
        assert compared(made(start, successors, cost=lambda _, move: move), most=3 * words)[None], words


# A busy machine


def test_a_slow_clock_changes_nothing_that_is_compiled(in_process):
    def is_prime(n):
        return n > 1 and all(n % divisor for divisor in range(2, n))

    puzzle = as_plain_puzzle(Subject(lambda a, b, c: is_prime(a + 90) + b * c))
    with patch("time.perf_counter", side_effect=count()), patch("time.monotonic", side_effect=count()):
        assert list(compared(puzzle)) == [None]


def test_code_that_does_not_end_is_stopped_even_if_it_catches_everything(capsys):
    def endless():
        with suppress(BaseException):
            while any(number for number in (1, 2)):
                pass
        return "caught"

    for most in range(20, 40):
        with pytest.raises(LineLimitExceeded):
            within_lines(most, endless)
    assert capsys.readouterr().err == ""


x = [deque([number]) for number in range(1000)]


def test_a_global_that_only_shares_an_attributes_name_is_not_watched():
    ticks = count()
    watch = PurityWatch([lambda point: point.x], ticks.__next__)
    assert next(ticks) < len(x)
    reads_it = PurityWatch([lambda: x], ticks.__next__)
    assert next(ticks) > len(x)
    with patch.dict(globals(), x=[]):
        assert (watch.changed(), reads_it.changed()) == (None, "x")
