"""What is compiled in place of reading a large constant dict, or of using a memo.

Machine code cannot add to a memo. It reads the `entries` that the memo had at compile time, and keeps what one call of
a function `stored` in a dict of that call's own. That is exact, as a pure method may be called with any history.
"""

from typing import Any

from puzzlekit.jit.lowering import primitives as p
from puzzlekit.jit.prelude.models import raises_as_python


@raises_as_python
def item(entries: Any, stored: Any, key: Any, missing: Any) -> Any:
    if stored is not None and key in stored:
        return stored[key]
    position = p.position_of(entries, key)
    if position >= 0:
        return p.value_at(entries, position)
    p.require(missing is not None, KeyError)
    return missing(key)


def contains(entries: Any, stored: Any, key: Any) -> Any:
    return (stored is not None and key in stored) or p.position_of(entries, key) >= 0


def get(entries: Any, stored: Any, key: Any, default: Any = None) -> Any:
    return item(entries, stored, key, lambda _: default)


def setdefault(entries: Any, stored: Any, key: Any, default: Any = None) -> Any:
    return item(entries, stored, key, lambda _: stored.setdefault(key, default))
