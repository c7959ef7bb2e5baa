"""Pickles a puzzle's states for a saved search, and reads them back without running arbitrary code.

A pickle names each class by its module. So `model/rods/stacks.py` may not move, nor the module of any other class of
puzzlekit's that a state can hold, such as `RodMove`.
"""

import pickle
import sys
from enum import Enum
from io import BytesIO
from typing import Any

from puzzlekit.model.rods.stacks import stacks
from puzzlekit.support.errors import UsageError

_PROTOCOL = 5


class _StateReader(pickle.Unpickler):
    """Makes only instances of loaded classes that compare by value, so that a file cannot name a function to call."""

    def find_class(self, module: str, name: str) -> Any:
        found: Any = sys.modules.get(module)
        for part in name.split("."):
            found = getattr(found, part, None)
        by_value = isinstance(found, type) and (issubclass(found, Enum) or found.__eq__ is not object.__eq__)
        if found is stacks or (by_value and found.__hash__):
            return found
        raise pickle.UnpicklingError(f"{module}.{name} is not a class of states")


def dump_states(states: Any, sample: Any = None) -> bytes:
    """The pickled states. Raises UsageError unless the sample, or by default all of them, can be read back."""
    try:
        _StateReader(BytesIO(pickle.dumps(states if sample is None else sample, _PROTOCOL))).load()
        return pickle.dumps(states, _PROTOCOL)
    except (pickle.PickleError, TypeError, AttributeError) as error:
        raise UsageError(
            f"These states cannot be saved: {error}. Build them from tuples and top-level classes."
        ) from None


def load_states(data: bytes | bytearray) -> Any:
    try:
        return _StateReader(BytesIO(data)).load()
    except pickle.UnpicklingError as error:
        raise UsageError(f"The checkpoint cannot be read: {error}.") from None
