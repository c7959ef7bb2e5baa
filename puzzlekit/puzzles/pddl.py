"""A planning task in PDDL. This class only reads the two files: `model/pddl/` gives them their meaning.

The texts are kept in a field, so the puzzle's identity covers them, and a copy in another process needs no files.
"""

import attrs

from puzzlekit.model.pddl.definition import Definition
from puzzlekit.model.pddl.puzzle import PlanningPuzzle
from puzzlekit.model.pddl.reader import read_definition
from puzzlekit.model.pddl.syntax import Source
from puzzlekit.notation.pddl_sources import as_text, names_file, source_of
from puzzlekit.support.text import brief


@attrs.frozen
class Pddl(PlanningPuzzle):
    """A classical planning task, from a domain and a problem in PDDL.

    Args:
        domain, problem: each is the path of a file, or the PDDL text itself.
    """

    domain: str = attrs.field(converter=as_text, repr=brief, metadata={"names_file": names_file})
    problem: str = attrs.field(converter=as_text, repr=brief, metadata={"names_file": names_file})
    __puzzlekit_sources__: tuple[Source, Source] = attrs.field(init=False, repr=False)

    def __attrs_post_init__(self) -> None:
        sources = source_of("domain", self.domain), source_of("problem", self.problem)
        read_definition(*sources)  # so that a mistake is reported now
        object.__setattr__(self, "__puzzlekit_sources__", sources)

    @property
    def definition(self) -> Definition:
        return read_definition(*self.__puzzlekit_sources__)
