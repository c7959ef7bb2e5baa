"""Pickles a puzzle's class for a process that cannot import it, as when it comes from a file or a notebook."""

import functools
import sys
from io import BytesIO
from types import CodeType
from typing import Any

import cloudpickle

from puzzlekit.support.errors import UsageError
from puzzlekit.support.libraries import is_users
from puzzlekit.support.text import shorten

_LRU_CACHE = type(functools.cache(len))


def _with_cache(function: Any, parameters: dict[str, Any]) -> Any:
    return functools.lru_cache(**parameters)(function)


def _code_with_filename(make: Any, arguments: tuple[Any, ...], filename: str) -> Any:
    return make(*arguments).replace(co_filename=filename)


class _ByValuePickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Mends three faults of cloudpickle.

    It sends a cached function by name, and it fails on a cached property's lock. It also drops the names of source
    files, by which a fingerprint tells generated methods from a user's.
    """

    def reducer_override(self, value: Any) -> Any:
        if type(value) is _LRU_CACHE and is_users(value.__module__):
            return _with_cache, (value.__wrapped__, value.cache_parameters())
        if type(value) is functools.cached_property:
            return functools.cached_property, (value.func,), {"attrname": value.attrname}
        if type(value) is CodeType:
            return _code_with_filename, (*self.dispatch_table[CodeType](value), value.co_filename)
        return super().reducer_override(value)


def packed(value: Any) -> bytes:
    """The pickled value. It carries the code of the user's own modules, but only the names of installed modules."""
    registered = cloudpickle.list_registry_pickle_by_value()
    modules = [
        module
        for name, module in list(sys.modules.items())
        if getattr(module, "__name__", None) == name and name not in registered and is_users(name)
        if str(getattr(module, "__file__", "")).endswith(".py")
    ]
    out = BytesIO()
    try:
        for module in modules:
            cloudpickle.register_pickle_by_value(module)
        _ByValuePickler(out).dump(value)
    except Exception as error:
        raise UsageError(
            f"The puzzle cannot be sent to a worker: {shorten(str(error), 200)}. "
            "Keep open files, locks and generators out of its class and of the globals that it uses."
        ) from None
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)
    return out.getvalue()
