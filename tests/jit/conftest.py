from unittest.mock import patch

import pytest

from puzzlekit.jit.driver import assemble
from puzzlekit.jit.driver.assembler import Assembler


@pytest.fixture
def in_process():
    """Run LLVM in this process, which saves starting another for each of many small programs."""
    with (
        patch.multiple(Assembler, __enter__=lambda self: self, __exit__=lambda *_: None),
        patch.object(Assembler, "object_code", lambda self, text, budget: assemble.object_code(text)),
    ):
        yield
