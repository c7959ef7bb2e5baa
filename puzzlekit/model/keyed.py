"""A state that is compared by a key, for states that cannot be hashed or have no usable `__eq__`."""

from typing import Any


class Keyed:
    """Holds the user's state as `value`. Two are the same state if their keys are equal.

    The compiler knows this class, and relies on its having just these two attributes.
    """

    __slots__ = ("key", "value")

    def __init__(self, key: Any, value: Any) -> None:
        self.key = key
        self.value = value

    def __eq__(self, other: object) -> bool:
        return type(other) is Keyed and self.key == other.key

    def __hash__(self) -> int:
        return hash(self.key)

    def __repr__(self) -> str:
        return repr(self.value)
