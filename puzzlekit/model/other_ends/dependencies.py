"""Finds the attributes that a puzzle's class computes from its start or goal, and the attributes that its rules read.

An attribute of both kinds would be stale in a copy of the puzzle that has another start or goal.

An *end* is the start or the goal. An *alias* of an end is a variable that holds the same value under another name, such
as the parameter `target` in `self.goal = target`. A *size* is an integer attribute that an integer end was copied from,
as in `self.goal = self.size = size`. A size describes the rules, so it is an alias only if the new end lies outside it.

The answers come from names and from a `VariableGraph`, whose docstring defines its edges. They are approximate.
"""

import inspect
import re
from collections.abc import Collection, Iterable, Sized
from functools import cached_property
from numbers import Real
from typing import Any

from puzzlekit.model.members import ENDS
from puzzlekit.model.other_ends.variable_graph import Variable, VariableGraph, reachable
from puzzlekit.model.puzzle import Puzzle, State
from puzzlekit.support.data_flow import CHAINED, parameters_of, root_of
from puzzlekit.support.errors import wrong_guess_suppressed

_NAMES_OF_ENDS = {
    "start": re.compile(r"start|initial|origin|source|begin", re.IGNORECASE),
    "goal": re.compile(r"goal|target|dest|final|finish|wanted|(^|_)end($|_)", re.IGNORECASE),
}


def _is_named_like(end: str, name: str) -> bool:
    return bool(_NAMES_OF_ENDS[end].search(name))


def _have_equal_lengths(old: Any, new: Any) -> bool:
    """Whether two states have the same length, and so do their corresponding rows."""
    if not (isinstance(old, Sized) and isinstance(new, Sized) and len(old) == len(new)):
        return False
    if not (isinstance(old, tuple) and isinstance(new, tuple)):
        return True
    rows = zip(old, new, strict=True)
    return all(_have_equal_lengths(old_row, new_row) for old_row, new_row in rows if isinstance(old_row, Sized))


def _attribute_names(variables: Iterable[Variable]) -> set[str]:
    return {variable.name for variable in variables if variable.code is None}  # only a local variable has code


class Dependencies:
    """The dependencies of one puzzle. Throughout, `end` is "start" or "goal", and `state` is its new value."""

    def __init__(self, puzzle: Puzzle) -> None:
        self._puzzle = puzzle
        self._graph = VariableGraph(puzzle)
        self._attributes = self._graph.attributes

    @property
    def shared(self) -> set[str]:
        """The globals and the class attributes that methods assign to."""
        return self._graph.shared

    def read_by(self, members: Iterable[str]) -> set[str]:
        """Return these members, and the attributes and methods that they read, directly or not."""
        return _attribute_names(reachable(map(Variable, members), self._graph.reads))

    def computed_from(self, names: Iterable[str]) -> set[str]:
        """Return the attributes that are computed from these, or from the variables that these are copies of."""
        sources = reachable(map(Variable, names), self._graph.origins)
        return _attribute_names(reachable(sources, self._graph.users)) & self._attributes.keys()

    def written_by(self, members: Iterable[str]) -> set[str]:
        """Return the attributes that these members write, directly or not."""
        return {written.name for name in self.read_by(members) for written in self._graph.writes[Variable(name)]}

    def changed_in_place(self) -> set[str]:
        """Return the attributes that the class mutates under any name, such as a list that `__init__` appends to."""
        names = self._attributes.keys() - ENDS
        return {name for name in names if reachable([Variable(name)], self._graph.origins) & self._graph.changed}

    def rebuilt_collections(self) -> set[str]:
        """Return the collections computed from a variable of the same name: `self.walls = set(walls) - {goal}`."""
        rebuilt = set()
        for name, value in self._attributes.items():
            attribute = [Variable(name)]
            inputs = reachable(attribute, self._graph.inputs) - reachable(attribute, self._graph.origins)
            is_from_namesake = any(variable.code and variable.name == name.lstrip("_") for variable in inputs)
            if is_from_namesake and isinstance(value, Collection) and name not in ENDS:
                rebuilt.add(name)
        return rebuilt

    def parts_holding(self, end: str, state: State) -> set[str]:
        """Return the parts of attributes that hold the end: `level.goal` after `self.goal = self.level.goal`."""
        parts = set()
        for name, code in self._aliases(end, state):
            root, _, path = name.partition(".")
            if not (path and code):
                continue
            if root in code.co_varnames[:1]:  # the root is `self`
                parts.add(path)
                continue
            for attribute in self._attributes:
                if Variable(root, code) in self._graph.origins[Variable(attribute)]:
                    parts.add(f"{attribute}.{path}")
        if self._is_integer(end) and isinstance(state, int) and 0 <= state <= self._old_value(end):
            parts = {part for part in parts if _is_named_like(end, part)}  # any other part is a size
        return {part for part in parts if root_of(part) not in ENDS}

    def derived(self, end: str, state: State, *, fixed: Collection[str] = ()) -> set[str]:
        """Return the attributes that could change if the end were this state, other than through `fixed` ones."""
        aliases = self._aliases(end, state)
        return self._derived(end, state, aliases, fixed) | self._outgrown_bounds(end, state, aliases)

    def derived_from_aliases(self, end: str, state: State) -> set[str]:
        """Return the attributes that depend on the end through an alias, not through `self.start` or `self.goal`."""
        aliases = self._aliases(end, state) - {Variable(end)}
        return self._derived(end, state, aliases, ENDS) | self._outgrown_bounds(end, state, aliases)

    def parameter_for(self, end: str) -> str | None:
        """Return the parameter of `__init__` that is an alias of this end, if there is exactly one."""
        constructor = next(iter(self._graph.methods["__init__"]), None)
        if constructor is None:
            return None
        code = constructor.__code__
        aliases = self._aliases(end, None)  # with no new value, no size is an alias
        names = [name for name in parameters_of(code) if Variable(name, code) in aliases]
        if self._is_integer(end):  # a parameter with any other name may be a size
            names = [name for name in names if _is_named_like(end, name)]
        return names[0] if len(names) == 1 else None

    def _derived(self, end: str, state: State, aliases: set[Variable], fixed: Collection[str]) -> set[str]:
        keeps_lengths = _have_equal_lengths(self._old_value(end), state)
        edges = dict(self._graph.users)
        for variable, users in self._graph.length_users.items():
            if not (keeps_lengths and variable in aliases):
                edges[variable] = edges.get(variable, set()) | users
        reached = _attribute_names(reachable(aliases, edges, fixed))
        sizes = {variable.name for variable in aliases if self._is_size(variable.name, end)}
        sizes -= self.read_by(self._properties_in_use(end))  # what a property computes from a size goes stale with it
        return (reached & {*self._attributes, *self.shared}) - sizes - {end}

    def _properties_in_use(self, end: str) -> list[str]:
        """Return the properties that some method reads, and the end itself if it is a property."""
        names = {end, *_attribute_names(set().union(*self._graph.reads.values()))}
        family = type(self._puzzle)
        return [
            name for name in names if isinstance(inspect.getattr_static(family, name, None), property | cached_property)
        ]

    def _outgrown_bounds(self, end: str, state: State, aliases: set[Variable]) -> set[str]:
        """Return the numeric attributes that lie between the old goal and the new, and share an input with the old.

        An example is `ceiling` in `self.goal, self.ceiling = 2 * half, 4 * half`. The shared input, `half`, is no
        alias, because an input may describe the rules too, as the text of a maze does.
        """
        if not (end == "goal" and self._is_integer(end) and isinstance(state, int)):
            return set()
        inputs = reachable(self._aliases(end, state), self._graph.inputs)
        reached = reachable(aliases | (inputs - {Variable(end)}), self._graph.users, ENDS)
        sharing_an_input = _attribute_names(reached - inputs).difference(ENDS)
        not_copied = {name for name in sharing_an_input if not self._graph.origins[Variable(name)] & inputs}
        values: dict[str, Any] = {name: self._attributes.get(name) for name in not_copied}
        old_goal = self._old_value(end)
        return {name for name, bound in values.items() if isinstance(bound, Real) and state > bound >= old_goal}

    @cached_property
    def _tested_goals(self) -> dict[str, State]:
        """The attributes that `is_goal` reads and that are goal states themselves, whatever their names."""
        kind = type(getattr(self._puzzle, "start", None))
        goals = {}
        for name in sorted(self.read_by(["is_goal"]) & (self._attributes.keys() - {"start"})):
            with wrong_guess_suppressed():
                if type(self._attributes[name]) is kind and self._puzzle.is_goal(self._attributes[name]):
                    goals[name] = self._attributes[name]
        return goals

    def _old_value(self, end: str) -> Any:
        if end == "goal" and not hasattr(self._puzzle, end):
            return next(iter(self._tested_goals.values()), None)
        return getattr(self._puzzle, end, None)

    def _is_integer(self, end: str) -> bool:
        return type(self._old_value(end)) is int

    def _pairs_of_ends(self) -> set[Variable]:
        """Return each variable that holds both ends and nothing else, as `pair` in `self.start, self.goal = pair`."""
        items = reachable(map(Variable, ENDS), self._graph.origins)  # the graph spells `pair[0]` as "pair.[0]"
        pairs = {Variable(name.removesuffix(".[0]"), code) for name, code in items if name.endswith(".[0]")}
        return {
            pair
            for pair in pairs
            if Variable(f"{pair.name}.[1]", pair.code) in items
            and Variable(f"{pair.name}.[2]", pair.code) not in self._graph.users
        }

    def _aliases(self, end: str, state: State) -> set[Variable]:
        """Return the end and its aliases: the variables that it was copied from, and inputs named like an end."""
        aliases = {Variable(end), *self._pairs_of_ends()}
        if end == "goal":
            tested = self.read_by(["is_goal"]) & self._attributes.keys()
            aliases |= {Variable(name) for name in tested if _is_named_like(end, name)}
            aliases |= {goal for goal in map(Variable, self._tested_goals) if self._can_be_alias(goal, end, state)}
        pending = list(aliases)
        while pending:
            variable = pending.pop()
            named_inputs = {source for source in self._graph.inputs[variable] if _is_named_like(end, source.name)}
            sources = self._graph.origins[variable] | named_inputs
            fresh = {source for source in sources if self._can_be_alias(source, end, state)} - aliases
            aliases |= fresh
            pending += fresh
        return aliases

    def _is_size(self, name: str, end: str) -> bool:
        """Whether an integer end follows from this variable, as in `self.goal = self.size = size`."""
        origins = self._graph.origins
        if name.startswith(CHAINED):  # the unnamed value in `a = b = x + 1`
            copies = [copy for copy, sources in origins.items() if name in {source.name for source in sources}]
            return any(self._is_size(copy.name, end) for copy in copies if copy.name not in ENDS)
        may_be_size = name == "n" or name in self._attributes
        names = [name, *(source.name for source in origins[Variable(name)])]
        return may_be_size and self._is_integer(end) and not any(_is_named_like(end, alias) for alias in names)

    def _can_be_alias(self, variable: Variable, end: str, state: State) -> bool:
        if variable.code is None and variable.name not in self._attributes:
            return False
        if self._is_size(variable.name, end):
            # What was computed from a size is valid only for ends within that size.
            return isinstance(state, int) and not 0 <= state <= self._old_value(end)
        return variable.name == end or variable.name not in ENDS
