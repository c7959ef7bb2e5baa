"""A planning task in PDDL. This class only reads the two files: `model/pddl/` gives them their meaning.

The texts are kept as fields, so the puzzle's identity covers them, and a worker needs no access to the files.
"""

import os
import re

import attrs

from puzzlekit.authoring import UsageError, brief
from puzzlekit.model.pddl.definition import Definition
from puzzlekit.model.pddl.puzzle import PlanningPuzzle
from puzzlekit.model.pddl.reader import read_definition
from puzzlekit.model.pddl.syntax import Source
from puzzlekit.notation.encoding import read_text
from puzzlekit.puzzles.parameters import as_given


def _names_file(value: object) -> bool:
    return not (isinstance(value, str) and re.search(r"\(\s*define\s*[(;]", value, re.IGNORECASE))


@attrs.frozen
class Pddl(PlanningPuzzle):
    """A classical planning task, from a domain and a problem in PDDL.

    Args:
        domain, problem: each is the name of a file, or the PDDL text itself.
    """

    domain: "str | os.PathLike[str]" = attrs.field(converter=as_given, repr=brief, metadata={"names_file": _names_file})
    problem: "str | os.PathLike[str]" = attrs.field(
        converter=as_given, repr=brief, metadata={"names_file": _names_file}
    )
    __puzzlekit_sources__: tuple[Source, Source] = attrs.field(init=False, repr=False)

    def __attrs_post_init__(self) -> None:
        sources = _source("domain", self.domain), _source("problem", self.problem)
        read_definition(*sources)
        object.__setattr__(self, "__puzzlekit_sources__", sources)

    @property
    def definition(self) -> Definition:
        return read_definition(*self.__puzzlekit_sources__)


def _source(role: str, value: "str | os.PathLike[str]") -> Source:
    if not _names_file(value):
        return Source(f"The {role}", re.sub("\r\n?", "\n", str(value)))
    if not isinstance(value, str | os.PathLike) or not os.fspath(value) or "\0" in os.fspath(value):
        raise UsageError(f"{role} must be the name of a PDDL file, not {brief(value)}.")
    return Source(os.fspath(value), read_text(value))
