"""Tells the compiler's own Python code, such as the prelude, from a puzzle's.

This module must lie directly in the compiler's top folder.
"""

import os
from types import CodeType

_FOLDER = os.path.dirname(__file__) + os.sep


def is_compilers_own(code: CodeType) -> bool:
    return code.co_filename.startswith(_FOLDER)
