"""The changes that a puzzle's code makes to data that outlives a call, and that machine code may leave out.

`name_uses.py` defines the terms, and `watch.py` finds the data.
"""

from collections.abc import Sequence
from types import CodeType

import attrs


@attrs.frozen
class SideEffects:
    """Containers are given by their ids.

    Attributes:
        unread_variables: the names of globals, of closures' variables and of attributes.
        memos: each memo, with the code that stores into it.
        reassigned: the attributes that some code other than a constructor assigns.
        codes: the ids of the code objects from which all this was read.
    """

    unread_variables: frozenset[str] = frozenset()
    unread_containers: frozenset[int] = frozenset()
    memos: dict[int, set[CodeType]] = attrs.Factory(dict)
    reassigned: frozenset[str] = frozenset()
    codes: frozenset[int] = frozenset()

    def is_unread(self, name: str, site: Sequence[tuple[int, int]]) -> bool:
        """Whether the variable is unread, and the code at this site is among the code that was examined for that.

        A site has the id of a code object, and a position in that code, for each call on the stack.
        """
        return name in self.unread_variables and site[-1][0] in self.codes
