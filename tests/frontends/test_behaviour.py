"""Each case makes two puzzles that look alike and move differently. The second must not get the rules of the first."""

import abc
import copy
import dataclasses
import decimal
import logging
import sys
from functools import cached_property, partial, partialmethod, wraps
from types import ModuleType
from typing import Protocol, runtime_checkable

import pytest

import puzzlekit as pk
from puzzlekit.frontends.behaviour import behaviour_of


class Dial(pk.FinitePuzzle):
    domains = (range(7),)
    start = (0,)
    goal = (3,)

    def __init__(self, setting=None):
        self.setting = setting

    def moves(self):
        return ["turn"]

    def apply(self, state, move):
        return {0: (state[0] + self.step()) % 7}

    def step(self):
        return self.setting()


def renamed(puzzle):
    for puzzle.name in "12":
        yield puzzle


def name_of_the_class(_):
    class One(Dial):
        @classmethod
        def step(cls):
            return len(cls.__name__)

    class Other(One):
        pass

    yield from (One(), Other())


def constructor_called_by_a_class_method(_):
    class Built(Dial):
        def __init__(self):
            self.size = size

        @classmethod
        def step(cls):
            return cls().size

    size = 1
    puzzle = Built()
    yield puzzle
    size = 2
    yield puzzle


def generated_helper_class(_):
    helper = dataclasses.make_dataclass("Helper", [], namespace={"size": 1, "__call__": lambda self: self.size})
    yield Dial(helper())
    helper.size = 2
    yield Dial(helper())


def whole_puzzle_in_a_wrapper(_):
    def measured(method):
        @wraps(method)
        def wrapper(self):
            return method(self) + int(str(self))

        return wrapper

    class Wrapped(Dial):
        step = measured(lambda self: 1)

        def __str__(self):
            return self.name

    return renamed(Wrapped())


def whole_puzzle_in_a_partial_method(_):
    class Printed(Dial):
        step = partialmethod(lambda self, extra: int(repr(self)) + extra, 1)

        def __repr__(self):
            return self.name

    return renamed(Printed())


def special_method_called_by_name(_):
    class Printed(Dial):
        def step(self):
            return int(self.__str__())

        def __str__(self):
            return self.name

    return renamed(Printed())


def scratch_list_under_two_names(_):
    class Writing(Dial):
        def step(self):
            self.setting[0] = 2
            return self.other[0]

    row = [1]
    for setting in [1], row:
        puzzle = Writing(setting)
        puzzle.other = row
        yield puzzle


def file_read_late(folder):
    class Loaded(Dial):
        @cached_property
        def size(self):
            return int(self.setting.read_text())

        def step(self):
            return self.size

    for text in "12":
        (folder / "size").write_text(text)
        yield Loaded(folder / "size")


def identity_of_a_list(_):
    easy = [[1]]

    class Levels(Dial):
        def step(self):
            return 1 if self.setting is easy[0] else 2

    yield from (Levels(easy[0]), Levels([1]))


def list_shared_by_two_attributes(_):
    class Copying(Dial):
        def step(self):
            first, second = copy.deepcopy((self.setting, self.other))
            first[0] = 2
            return second[0]

    row = [1]
    for other in [1], row:
        puzzle = Copying(row)
        puzzle.other = other
        yield puzzle


def attribute_hook_of_a_module(_):
    module = ModuleType("settings")
    for size in 1, 2:
        module.__getattr__ = lambda name, size=size: size
        yield Dial(lambda: module.anything)


def getattr_in_a_partial(_):
    class Options:
        pass

    options = Options()
    for options.size in 1, 2:
        yield Dial(partial(getattr, options, "size"))


def runtime_protocol(_):
    @runtime_checkable
    class Fast(Protocol):
        speed: int

    class Options:
        pass

    options = Options()
    puzzle = Dial(lambda: 2 if isinstance(options, Fast) else 1)
    yield puzzle
    options.speed = 1
    yield puzzle


def table_by_address(_):
    class Listed(Dial):
        def step(self):
            return steps[id(self)]

    puzzles = Listed(), Listed()
    steps = {id(puzzle): step for step, puzzle in enumerate(puzzles)}
    yield from puzzles


def name_of_a_function(_):
    class Named(Dial):
        def step(self):
            return len(self.setting.__name__)

    for name in "a", "bb":

        def function():
            pass

        function.__name__ = name
        yield Named(function)


def property_of_the_metaclass(_):
    sizes = [1]

    class Sized(type(Dial)):
        size = property(lambda cls: sizes[0])

    class Typed(Dial, metaclass=Sized):
        def step(self):
            return type(self).size

    for sizes[0] in 1, 2:
        yield Typed()


def decimal_rounding(_):
    puzzle = Dial(lambda: int(decimal.Decimal("1.5").to_integral_value()))
    for rounding in decimal.ROUND_DOWN, decimal.ROUND_UP:
        with decimal.localcontext(rounding=rounding):
            yield puzzle


def class_registered_late(_):
    class Fast(abc.ABC):  # noqa: B024
        pass

    puzzle = Dial(lambda: 2 if issubclass(range, Fast) else 1)
    yield puzzle
    Fast.register(range)
    yield puzzle


def level_of_a_logger(_):
    logger = logging.getLogger("dial")
    for level in logging.DEBUG, logging.NOTSET:
        logger.setLevel(level)
        yield Dial(lambda: logger.level)


def type_hint(_):
    for kind in int, bool:

        def function():
            pass

        function.__annotations__ = {"return": kind}
        yield Dial(lambda function=function: len(function.__annotations__["return"].__name__))


def relative_import(folder):
    (folder / "dial_package").mkdir()
    (folder / "dial_package/types.py").write_text("SIZE = 1")
    (folder / "dial_package/__init__.py").write_text("def step():\n    from .types import SIZE\n    return SIZE")
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        puzzle = Dial(__import__("dial_package").step)
        yield puzzle
        sys.modules["dial_package.types"].SIZE = 2
        yield puzzle
    del sys.modules["dial_package"], sys.modules["dial_package.types"]


CASES = [
    name_of_the_class,
    constructor_called_by_a_class_method,
    generated_helper_class,
    whole_puzzle_in_a_wrapper,
    whole_puzzle_in_a_partial_method,
    special_method_called_by_name,
    scratch_list_under_two_names,
    file_read_late,
    identity_of_a_list,
    list_shared_by_two_attributes,
    attribute_hook_of_a_module,
    getattr_in_a_partial,
    runtime_protocol,
    table_by_address,
    name_of_a_function,
    property_of_the_metaclass,
    decimal_rounding,
    class_registered_late,
    level_of_a_logger,
    type_hint,
    relative_import,
]


@pytest.mark.parametrize("case", CASES)
def test_puzzles_that_move_differently_are_not_described_alike(case, tmp_path):
    (first, first_step), (second, second_step) = (
        (behaviour_of(puzzle, ("domains", "moves", "apply"), {}), puzzle.step()) for puzzle in case(tmp_path)
    )
    assert first_step != second_step
    assert not (first and second and second.is_like(first))
