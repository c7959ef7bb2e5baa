"""Guards the data that a solver's code can reach without arguments, such as globals and attributes.

Any change to it is noticed. It is also undone, since a reading skips calls and may stop halfway. That could leave the
data as no real run would, and make a later run fail.
"""

from collections import deque
from collections.abc import Callable, MutableMapping
from contextlib import suppress
from copy import copy
from functools import partial
from inspect import getattr_static
from types import CellType, FunctionType, ModuleType
from typing import Any, NamedTuple, Self

from puzzlekit.model.code_digest import Opaque, attributes_of, reached_values, source_digest
from puzzlekit.proofs.user_solvers.reading import HAS_EFFECTS, Unreadable
from puzzlekit.support.libraries import is_library, package_of


class _Place(NamedTuple):
    """A container or a namespace."""

    read: Callable[[], Any]
    write: Callable[[Any], None]


class SharedData:
    """A context manager for one run of a solver. It raises Unreadable if the data changes, or cannot be seen.

    A digest covers all the data, but is slow. So each container and namespace is also copied, for quick comparisons.
    """

    def __init__(self, solver: Any, family: type) -> None:
        self._solver = solver
        self._family = family
        self._digest = self._current_digest()
        self._places: dict[int, _Place] = {}  # by the id of what holds the data
        for value in reached_values(solver, family):
            self._add(value)
        self._copy_places()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_class: type[BaseException] | None, *_: object) -> None:
        if self._current_digest() != self._digest:
            for place, contents in zip(self._places.values(), self._copies, strict=True):
                place.write(contents)
            if error_class is None:
                raise Unreadable(HAS_EFFECTS)

    def check(self) -> None:
        """Take the digest only if a copy differs. The cause may be harmless, such as a `cached_property`."""
        with suppress(ValueError):  # as from comparing numpy's arrays
            if [place.read() for place in self._places.values()] == self._copies:
                return
        if self._current_digest() != self._digest:
            raise Unreadable(HAS_EFFECTS)
        self._copy_places()

    def _current_digest(self) -> str:
        try:
            return source_digest(self._solver, self._family)
        except Opaque as unseen:
            raise Unreadable(f"it uses {unseen}, which could change unseen") from None

    def _copy_places(self) -> None:
        self._copies = [copy(place.read()) for place in self._places.values()]

    def _add_container(self, container: Any) -> None:
        self._places[id(container)] = _Place(lambda: container, partial(_refill, container))

    def _add(self, value: Any) -> None:
        if isinstance(value, list | dict | set | deque | bytearray):
            self._add_container(value)
            return
        owner = value if isinstance(value, type | FunctionType) else type(value)
        module = value.__name__ if isinstance(value, ModuleType) else owner.__module__ or ""
        if is_library(module) or package_of(module) == "puzzlekit":
            return
        if isinstance(value, type):
            self._places[id(value)] = _Place(lambda: dict(vars(value)), partial(_set_attributes, value, setattr))
        elif type(getattr(value, "__dict__", None)) is dict:
            self._add_container(vars(value))
        elif attributes_of(value):  # it has slots
            write = partial(_set_attributes, value, object.__setattr__)
            self._places[id(value)] = _Place(lambda: dict(attributes_of(value)), write)
        if isinstance(value, FunctionType):
            self._add_container(value.__globals__)
            for cell in value.__closure__ or ():
                with suppress(ValueError):  # an empty cell
                    _ = cell.cell_contents
                    self._places[id(cell)] = _Place(
                        partial(_contents_of, cell), partial(_set_attributes, cell, setattr)
                    )


def _contents_of(cell: CellType) -> dict[str, Any]:
    return {"cell_contents": cell.cell_contents}


def _set_attributes(holder: Any, assign: Callable[[Any, str, Any], None], attributes: dict[str, Any]) -> None:
    for name, value in attributes.items():
        if getattr_static(holder, name, None) is not value:
            assign(holder, name, value)


def _refill(container: Any, contents: Any) -> None:
    if isinstance(container, MutableMapping):  # it may be a module's globals, which must never be empty
        for key, value in contents.items():
            container[key] = value
        for key in container.keys() - contents.keys():
            del container[key]
        return
    container.clear()
    if isinstance(container, set):
        container.update(contents)
    else:
        container.extend(contents)
