"""Models of the functions that copy objects of any class, hash them, write them as text, or use their attributes."""

import collections
import copy
import sys
from typing import Any

import numpy as np

from puzzlekit.jit.lowering import primitives as p
from puzzlekit.jit.lowering.lookups import OTHER_SHAPE
from puzzlekit.jit.prelude.dicts import new_dict
from puzzlekit.jit.prelude.models import MODELS, NOT_GIVEN, stands_for
from puzzlekit.jit.prelude.numbers import DIGITS

_DEFAULT_STR: Any = object.__str__
_DEFAULT_HASH: Any = object.__hash__
_TUPLE_HASH: Any = tuple.__hash__
_DICTS = (dict, collections.defaultdict, collections.Counter)
_FLAT = (np.ndarray, bytearray)
_COPIED_BY_METHOD = (list, set, collections.deque, *_DICTS, *_FLAT)
_MODULUS = sys.hash_info.modulus
# CPython hashes a tuple by xxHash, with these three of its primes.
_PRIME_1, _PRIME_2, _PRIME_5 = 11400714785074694791, 14029467366897019727, 2870177450012600261
_EMPTY_TUPLE_SALT = 3527539
_IN_PLACE_OF_MINUS_ONE = 1546275796


@stands_for(copy.copy)
def _copy(value: Any) -> Any:
    if hasattr(type(value), "__copy__") and p.is_ordinary(value):
        return value.__copy__()
    if p.is_ordinary(value):
        return p.copied(value, lambda part: part)
    if type(value) in _COPIED_BY_METHOD:
        return value.copy()
    is_kept = type(value) in (tuple, frozenset) or p.is_immutable(value)
    return value if is_kept else p.in_python(copy.copy, value)


@stands_for(copy.deepcopy)
def _deepcopy(value: Any) -> Any:
    return _deep(value, None if p.is_of_state(value) else [])


def claim(claimed: Any, container: Any) -> None:
    """Trap if the container has been claimed before. `claimed` has the addresses of those that are in memory."""
    address = p.address_unless_claimed(claimed, container)
    if address is not None:
        p.require(address not in claimed, p.SHARED_CONTAINER)
        claimed.append(address)


def _deep(value: Any, claimed: Any) -> Any:
    """A container that occurs twice is a trap, because the copy would have to share it too. No state has one."""
    if p.is_immutable(value):
        return value
    kind = type(value)
    if kind is tuple:
        return tuple([_deep(item, claimed) for item in value])
    if not (p.is_ordinary(value) or kind in _COPIED_BY_METHOD) or (kind in _FLAT and p.is_small(value)):
        return p.in_python(copy.deepcopy, value)
    if claimed is not None:
        claim(claimed, value)
    if kind is list or kind is collections.deque:
        items = [_deep(item, claimed) for item in value]
        return items if kind is list else collections.deque(items)
    if kind in _FLAT:
        return value.copy()
    if kind is set:
        are_values = all(p.is_immutable(member) or p.in_python(_equals_its_copy, member) for member in value)
        p.require(are_values, "makes a deep copy of a set of objects that are compared by identity")
        return set(value)
    if kind in _DICTS:
        p.require(all(p.is_immutable(key) for key in value), "makes a deep copy of a dict with mutable keys")
        if all(p.is_immutable(item) for item in value.values()):
            return value.copy()
        source = value
        if p.is_small(value):
            p.require(kind is dict, "makes a deep copy of a defaultdict of containers that outlives the call")
            source = new_dict(value)
        values = [_deep(item, claimed) for item in source.listed_values]
        return p.instance(p.model_of(source), list(source.listed_keys), values, source.default_factory)
    p.require(not hasattr(kind, "__deepcopy__"), "makes a deep copy of an object that has its own __deepcopy__")
    return p.copied(value, lambda part: _deep(part, claimed))


def _equals_its_copy(member: Any) -> bool:
    """Then the member serves as its own copy, since machine code cannot change an object that is in a set."""
    return bool(copy.deepcopy(member) == member)


def mapped(function: Any, items: Any) -> Any:
    return [function(item) for item in items]


@stands_for(hash)
def _hash(value: Any) -> Any:
    """It gives exactly CPython's numbers, as some code takes a state's hash for its identity."""
    if p.is_exactly_int(value):
        number = p.as_int(value)
        number = number % _MODULUS if number >= 0 else -(-number % _MODULUS)
        return -2 if number == -1 else number
    if p.is_small(value):
        return p.in_python(hash, value)
    if p.is_ordinary(value):
        p.require(type(value).__hash__ is not _DEFAULT_HASH, "hashes an object that is compared by identity")
        result = p.as_int(value.__hash__())
        p.require(-(1 << 63) <= result < 1 << 63, "hashes a very large integer")
        return -2 if result == -1 else result
    if type(value).__hash__ is not _TUPLE_HASH:
        return p.in_python(hash, value)
    total = _PRIME_5
    for item in value:
        total = p.wrapping("add", total, p.wrapping("mul", _hash(item), _PRIME_2))
        total = p.wrapping("or", p.wrapping("shl", total, 31), p.wrapping("lshr", total, 33))
        total = p.wrapping("mul", total, _PRIME_1)
    total = p.wrapping("add", total, len(value) ^ _PRIME_5 ^ _EMPTY_TUPLE_SALT)
    return _IN_PLACE_OF_MINUS_ONE if total == -1 else total


@stands_for(repr)
def _repr(value: Any) -> Any:
    if p.is_small(value) or type(value) not in (list, tuple):
        return value.__repr__() if p.is_ordinary(value) else p.in_python(repr, value)
    items = ", ".join([_repr(item) for item in value])
    if type(value) is list:
        return p.concatenate("[", items, "]")
    return p.concatenate("(", items, ",)" if len(value) == 1 else ")")


@stands_for(str)
def _str(value: Any) -> Any:
    if p.is_exactly_int(value) and p.takes_many_values(value):
        p.require(type(value) is int, OTHER_SHAPE)
        return _decimal(p.as_int(value))
    if p.is_small(value):
        return p.in_python(str, value)
    if p.is_ordinary(value):
        return value.__repr__() if type(value).__str__ is _DEFAULT_STR else value.__str__()
    if type(value) is str:
        return value
    return _repr(value) if type(value) in (list, tuple) else p.in_python(str, value)


def _decimal(number: int) -> str:
    letters, rest = [], abs(number)
    while rest >= 10:
        letters.append(DIGITS[rest % 10])
        rest //= 10
    letters.append(DIGITS[rest % 10])
    if number < 0:
        letters.append("-")
    return "".join(letters[::-1])


@stands_for(getattr)
def _getattr(owner: Any, name: Any, default: Any = NOT_GIVEN) -> Any:
    if default is NOT_GIVEN:
        return p.get_attribute(owner, name)
    return p.get_attribute(owner, name) if hasattr(owner, name) else default


MODELS |= {hasattr: p.has_attribute, setattr: p.assign_attribute, object.__setattr__: p.store_attribute}
