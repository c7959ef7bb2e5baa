"""Pickles a puzzle's states for a saved search, and reads them back without running arbitrary code.

A pickle names each class by its module. So `model/rods/stacks.py` may not move, nor the module of any other class of
puzzlekit's that a state can hold, such as `RodMove`.
"""

import pickle
import sys
from collections import Counter, OrderedDict, defaultdict, deque
from enum import Enum
from io import BytesIO
from typing import Any

from puzzlekit.model.keyed import Keyed
from puzzlekit.model.rods.stacks import stacks
from puzzlekit.support.errors import UsageError
from puzzlekit.support.libraries import is_users

_PROTOCOL = 5
_CONTAINERS = (list, dict, set, bytearray, deque, Counter, OrderedDict, defaultdict)


def _loaded(module: str, name: str) -> Any:
    found: Any = sys.modules.get(module)
    for part in name.split("."):
        found = getattr(found, part, None)
    return found


def _is_plain_class(kind: Any) -> bool:
    is_built_on_object = getattr(kind, "__new__", None) is object.__new__
    return isinstance(kind, type) and is_built_on_object and is_users(kind.__module__)


# Files name the next two functions.


def blank_instance(module: str, name: str) -> Any:
    """Make an instance of one of the user's classes, without running its constructor."""
    kind = _loaded(module, name)
    if not _is_plain_class(kind):
        raise pickle.UnpicklingError(f"{module}.{name} is not a class of states")
    return object.__new__(kind)


def numpy_value(dtype: str, shape: tuple[int, ...], data: bytes) -> Any:
    """Make an array, or a scalar if the shape is empty. numpy refuses to read objects from bytes."""
    import numpy as np

    return np.frombuffer(data, dtype).reshape(shape).copy()[()]


class _StateWriter(pickle.Pickler):
    """Once it has met a state with a key, it also writes arrays, and objects that do not compare by value."""

    has_keys = False

    def reducer_override(self, value: Any) -> Any:
        kind = type(value)
        if kind is Keyed:
            self.has_keys = True
        elif self.has_keys:
            if kind.__module__ == "numpy" and hasattr(value, "tobytes") and value.dtype.kind not in "OV":
                return numpy_value, (value.dtype.str, value.shape, value.tobytes())
            if _is_plain_class(kind):
                return blank_instance, (kind.__module__, kind.__qualname__), value.__getstate__()
        return NotImplemented


class _StateReader(pickle.Unpickler):
    """Makes only instances of loaded classes that compare by value, so that a file cannot name a function to call."""

    def find_class(self, module: str, name: str) -> Any:
        found = _loaded(module, name)
        by_value = isinstance(found, type) and (issubclass(found, Enum) or found.__eq__ is not object.__eq__)
        is_harmless = any(found is allowed for allowed in (stacks, blank_instance, numpy_value, *_CONTAINERS))
        if is_harmless or (by_value and found.__hash__):
            return found
        raise pickle.UnpicklingError(f"{module}.{name} is not a class of states")


def dump_states(states: Any, sample: Any = None) -> bytes:
    """The pickled states. Raises UsageError unless the sample, or by default all of them, can be read back."""
    try:
        data, has_keys = _written(states)
        read_back = _StateReader(BytesIO(data if sample is None else _written(sample)[0])).load()
        if has_keys and sample is not None and read_back != sample:
            raise pickle.PicklingError("their keys hold objects that are compared by address")
        return data
    except (pickle.PickleError, TypeError, AttributeError, RecursionError) as error:
        raise UsageError(
            f"These states cannot be saved: {error}. Build them from tuples and top-level classes."
        ) from None


def _written(value: Any) -> tuple[bytes, bool]:
    """The pickle, and whether it holds states with keys."""
    out = BytesIO()
    writer = _StateWriter(out, _PROTOCOL)
    writer.dump(value)
    return out.getvalue(), writer.has_keys


def load_states(data: bytes | bytearray) -> Any:
    try:
        return _StateReader(BytesIO(data)).load()
    except pickle.UnpicklingError as error:
        raise UsageError(f"The checkpoint cannot be read: {error}.") from None
