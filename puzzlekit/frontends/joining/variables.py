"""The value of a variable that the paths through a loop's turn have set differently.

Most such variables are never read again, so their values are merged only when one is.
"""

from collections.abc import Hashable, Sequence
from typing import Any

from puzzlekit.frontends.joining.cases import is_simple, merged
from puzzlekit.frontends.joining.conditions import NEVER
from puzzlekit.frontends.joining.path import JoiningPath
from puzzlekit.frontends.joining.stand_in import Entry
from puzzlekit.frontends.tracer.frame import NULL
from puzzlekit.frontends.tracer.path import Internal


class Unjoinable(BaseException):
    """The trace must begin again, and take the loop at `site` path by path."""

    def __init__(self, site: Hashable) -> None:
        self.site = site


class Unmerged(Internal):
    """Each path's value, with that path's condition. With no `versions`, the value depends on the order of a set."""

    __slots__ = ("_site", "_versions")

    def __init__(self, site: Hashable, versions: Sequence[Entry] = ()) -> None:
        self._site = site
        self._versions = versions

    def value(self, path: JoiningPath) -> Any:
        """The merged value. Raises Unjoinable."""
        distinct: dict[int, Entry] = {}
        for condition, value in self._versions:
            if path.allows(condition):
                distinct[id(value)] = path.conditions.either(distinct.get(id(value), (NEVER,))[0], condition), value
        versions = [(where, v.value(path) if type(v) is Unmerged else v) for where, v in distinct.values()]
        if not versions or any(value is NULL or not is_simple(path, value) for _, value in versions):
            raise Unjoinable(self._site)
        return merged(path, versions)
