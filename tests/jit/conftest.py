from unittest.mock import patch

import pytest

from puzzlekit.jit.driver import assemble
from puzzlekit.jit.driver.assembler import Assembler


@pytest.fixture(autouse=True)
def only_own_code(without_lifting):
    """Rules would otherwise answer for many of these classes."""


@pytest.fixture
def in_process():
    """Run LLVM in this process, which saves starting another for each of many small programs."""

    def compile_here(self, text, budget, is_draft):
        return assemble.object_code(text)

    with (
        patch.multiple(Assembler, __enter__=lambda self: self, __exit__=lambda *_: None),
        patch.multiple(Assembler, object_code=compile_here, is_slow_on=lambda self, text: False),
    ):
        yield
