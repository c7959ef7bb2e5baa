"""Reads from bytecode how each name is used, to find the side effects that cannot influence a puzzle's moves.

There are two kinds. An *unread* variable or container is only ever added to, as a counter or a log is. A *memo* is a
dict that is only read by key, and in which a function stores what it did not find there, computed from the key alone.

A name is that of a global, a closure's variable or an attribute of any object, so unrelated uses of one name count
together. A value whose use cannot be followed counts as read.
"""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator
from itertools import pairwise
from types import CodeType
from typing import Any

import attrs

from puzzlekit.frontends import bytecode
from puzzlekit.frontends.records import HOOKS

ADDING_METHODS = ("append", "appendleft", "add", "extend", "update")
_LOADS = ("attribute", "load_global", "load_cell")
_STORES = ("store_attribute", "store_global", "store_cell")
_OPERANDS = {
    **dict.fromkeys(("constant", "push_null", "load", "load_cell", "load_global"), 0),
    **dict.fromkeys(("attribute", "unary", "to_bool", "unary_not"), 1),
    **dict.fromkeys(("arithmetic", "compare", "is_op", "contains_op", "binary_subscr", "format"), 2),
}
_STATEMENT_OPERANDS = {
    **dict.fromkeys(("store", "store_cell", "store_global", "pop_top", "jump_if_true", "jump_if_false"), 1),
    "store_attribute": 2,
    "store_subscr": 3,
}
_BUILDERS = ("build_tuple", "build_list", "build_set", "build_string", "build_slice")
_KEY_MAKERS = {"tuple", "map", "str", "repr", "frozenset"}  # with which people make a key of a list, a board or a set
_BY_COMPUTED_NAME = {"__dict__", "vars", "globals", "getmembers"}


class LooseMemo(Exception):
    """A dict is used like a memo, but the function of this name may compute an entry from more than its key."""


@attrs.define(eq=False)
class _Step:
    """A step, with the steps that gave it its operands and those that take its result."""

    name: str
    argument: Any = None
    operands: list["_Step"] = attrs.Factory(list)
    users: list["_Step"] = attrs.Factory(list)
    code: CodeType | None = None
    position: int = 0
    skipped: list["_Step"] = attrs.Factory(list)  # for a branch, the steps that it jumps over

    def expression(self) -> Hashable:
        """Return a key that is equal for the same source text."""
        if self.name == "unknown":
            return self
        return self.name, repr(self.argument), *(operand.expression() for operand in self.operands)

    def call(self) -> "_Step | None":
        """Return the step that calls this step's result, if that is its only use."""
        is_callee = len(self.users) == 1 and self.users[0].name == "call" and self in self.users[0].operands[:2]
        return self.users[0] if is_callee else None


def _linked(code: CodeType, steps: list[bytecode.Step]) -> list[_Step]:
    """Link each step with its operands. What is on the stack at a jump, or at any rarer step, has an unknown use."""
    targets = {argument for name, argument in steps if name.startswith(bytecode.JUMPS)}
    linked = [_Step(*step, code=code, position=position) for position, step in enumerate(steps)]
    stack: list[_Step] = []

    def take(count: int) -> list[_Step]:
        stack[:0] = [_Step("unknown") for _ in range(count - len(stack))]
        taken = stack[len(stack) - count :]
        del stack[len(stack) - count :]
        return taken

    def forget() -> None:
        for step in take(len(stack)):
            step.users.append(_Step("unknown"))

    for position, step in enumerate(linked):
        name, argument = step.name, step.argument
        if position in targets:
            forget()
        counts = {"call": argument + 2} if name == "call" else dict.fromkeys(_BUILDERS, argument)
        count = (counts | _OPERANDS | _STATEMENT_OPERANDS).get(name)
        if name in ("copy", "swap"):
            top = take(argument)
            stack += [*top, top[0]] if name == "copy" else [top[-1], *top[1:-1], top[0]]
        elif count is not None:
            step.operands = take(count)
            for operand in step.operands:
                operand.users.append(step)
            if name not in _STATEMENT_OPERANDS:
                stack.append(step)
        if name.startswith("jump_if"):
            step.skipped = linked[position + 1 : argument]
        if name.startswith("jump_if") or (count is None and name not in ("copy", "swap", "keywords")):
            forget()
    return linked


def _flows_only_to(step: _Step, stores: Collection[_Step]) -> bool:
    """Whether the step's result serves only to compute what one of these stores assigns, as in `count += 1`."""
    for user in step.users:
        callees = [(operand.name, operand.argument) for operand in user.operands[:2]] if user.name == "call" else []
        if user.name == "arithmetic" or ("load_global", "max") in callees or ("load_global", "min") in callees:
            if not _flows_only_to(user, stores):
                return False
        elif user not in stores or step in user.operands[1:]:
            return False
    return True


@attrs.frozen
class _Access:
    """One use of a container: "store", "add", "read", "test", "default" (`get` or `setdefault`) or "other"."""

    action: str
    step: _Step
    container: _Step | None = None
    key_step: _Step | None = None

    @property
    def key(self) -> Hashable:
        return self.key_step and self.key_step.expression()


def local_name(code: CodeType, name: str) -> Hashable:
    """Return the name under which a function's own variable is known here."""
    return name if name in code.co_cellvars else (id(code), name)


class NameUses:
    """The uses of names in some code. Containers are given by all the names through which code can reach them."""

    def __init__(self, codes: Iterable[CodeType]) -> None:
        self._loads: dict[Hashable, list[_Step]] = defaultdict(list)
        self._stores: dict[Hashable, list[_Step]] = defaultdict(list)
        self._texts: set[str] = set()  # `getattr` might be given any of these
        self._steps: dict[CodeType, list[_Step]] = {}
        self._is_complete = True
        for code in codes:
            listed = bytecode.listing(code)
            if isinstance(listed, str) or _BY_COMPUTED_NAME.intersection(code.co_names):
                self._is_complete = False
                continue
            self._texts.update(constant for constant in code.co_consts if isinstance(constant, str))
            self._steps[code] = _linked(code, listed.steps)
            for step in self._steps[code]:
                if step.name in (*_LOADS, "import_member"):
                    self._loads[step.argument].append(step)
                elif step.name in _STORES:
                    self._stores[step.argument].append(step)
                elif step.name == "load":
                    self._loads[id(code), step.argument].append(step)

    def unread_variables(self) -> set[str]:
        """Return the names that are assigned, and that are read only to compute the next values of such names."""
        unread = {name for name in self._stores if isinstance(name, str) and self._is_complete} - self._texts
        while True:
            stores = {store for name in unread for store in self._stores[name]}
            read = {name for name in unread if not all(_flows_only_to(load, stores) for load in self._loads[name])}
            if not read:
                return unread
            unread -= read

    def reassigned_attributes(self) -> set[str]:
        """Return the attributes that some code other than a constructor assigns."""
        return {
            step.argument
            for stores in self._stores.values()
            for step in stores
            if step.name == "store_attribute" and step.code and step.code.co_name not in ("__init__", *HOOKS)
        }

    def _accesses(self, names: Iterable[Hashable]) -> list[_Access]:
        pending = list(names)
        found = []
        for name in pending:
            if name is None or name in self._texts or not self._is_complete:
                found.append(_Access("other", _Step("unknown")))
            for load in self._loads.get(name, ()):
                for user in load.users:
                    if user.name != "store":
                        found.append(_access(load, user))
                    elif (alias := (id(user.code), user.argument)) not in pending:
                        pending.append(alias)
        return found

    def is_unread(self, names: Iterable[Hashable]) -> bool:
        """Whether the container is added to, and what it holds has no effect on anything but such containers."""
        accesses = self._accesses(names)
        stores = [access.step for access in accesses if access.action == "store"]
        for access in accesses:
            is_update = access.action == "read" and _flows_only_to(access.step, stores)
            if not (access.action in ("store", "add") or is_update or self._only_guards_additions(access, stores)):
                return False
        return any(access.action in ("store", "add") for access in accesses)

    def _only_guards_additions(self, test: _Access, stores: list[_Step]) -> bool:
        """Whether the access is the test in `if key not in seen: seen[key] = True; log.append(key)`."""
        if test.action != "test" or [user.name[:7] for user in test.step.users] != ["jump_if"]:
            return False
        guarded = test.step.users[0].skipped
        for step in guarded:
            if step.name == "call":
                owners = [method.operands[0] for method in step.operands[:2] if method.name == "attribute"]
                names = [owner.argument for owner in owners if owner.name in _LOADS]
                others = [access for access in self._accesses(names) if access.step is not test.step]
                if not names or any(access.action not in ("store", "add") for access in others):
                    return False
            elif not (step in stores or step.name in (*_LOADS, "load", "constant", "push_null", "pop_top")):
                return False
        return bool(guarded)

    def memo_codes(self, names: Iterable[Hashable], *, fills_itself: bool) -> set[CodeType] | None:
        """Return the code that stores into a dict, if that is a memo. Otherwise return None.

        A dict `fills_itself` if reading an absent key stores a value. Raises LooseMemo.
        """
        by_code: dict[Any, list[_Access]] = defaultdict(list)
        for access in self._accesses(names):
            by_code[access.step.code].append(access)
        storing = set()
        for code, accesses in by_code.items():
            actions = {access.action for access in accesses}
            if fills_itself and actions == {"read"}:
                continue
            is_missing = fills_itself and code is not None and code.co_name == "__missing__"
            has_store = "store" in actions or any(map(_is_setdefault, accesses))
            has_read = is_missing or bool(actions & {"read", "default"})
            has_one_key = len({access.key for access in accesses}) == 1
            is_updated = any(
                access.action in ("read", "default") and _is_stored_back(access.step) for access in accesses
            )
            if not (has_store and has_read and has_one_key) or is_updated or actions & {"add", "other"}:
                return None
            if not _depends_only_on_key(self._steps[code], accesses):
                raise LooseMemo(code.co_name)
            storing.add(code)
        return storing if storing or (fills_itself and by_code) else None


def _variable(step: _Step) -> str | None:
    """Return the name of the function's own variable that the step loads, if it loads one."""
    is_own_cell = step.name == "load_cell" and step.code is not None and step.argument in step.code.co_cellvars
    return step.argument if step.name == "load" or is_own_cell else None


def _determined_by(key: _Step, assignments: dict[str, list[_Step]]) -> set[str]:
    """Return the variables whose values can be told from the key, as `x` and `y` from `(x, tuple(y))`."""
    if name := _variable(key):
        stores = assignments.get(name, [])
        return {name} | (_determined_by(stores[0].operands[0], assignments | {name: []}) if len(stores) == 1 else set())
    callees = {operand.argument for operand in key.operands[:2] if operand.name == "load_global"}
    if key.name == "build_tuple" or (key.name == "call" and callees & _KEY_MAKERS):
        return set[str]().union(*(_determined_by(operand, assignments) for operand in key.operands))
    return set()


def _depends_only_on_key(steps: list[_Step], accesses: list[_Access]) -> bool:
    """Whether the code from a memo's first use to its last store reads no variable but those of the key.

    Otherwise an entry would depend on which call came first. The object that holds the memo may be read too.
    """
    assignments: dict[str, list[_Step]] = defaultdict(list)
    for step in steps:
        if step.name in ("store", "store_cell"):
            assignments[step.argument].append(step)
    allowed = set()
    for access in accesses:
        assert access.key_step and access.container
        allowed |= _determined_by(access.key_step, assignments)
        allowed.update(filter(None, map(_variable, [access.container, *access.container.operands])))
    storing = [
        access.step.call() or access.step for access in accesses if access.action == "store" or _is_setdefault(access)
    ]
    last = max(step.position for step in storing)
    is_missing = steps[0].code is not None and steps[0].code.co_name == "__missing__"
    first = 0 if is_missing else min(access.container.position for access in accesses if access.container)
    for before, step in pairwise(steps[:first]):  # such as `x, y = key`
        if step.name == "unpack_sequence" and _variable(before) in allowed:
            targets = steps[step.position + 1 : step.position + 1 + step.argument]
            allowed.update(target.argument for target in targets if assignments.get(target.argument) == [target])
    code = steps[0].code
    assert code
    parameters = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    for name, stores in assignments.items():
        if name not in parameters and all(store.position >= first for store in stores):
            allowed.add(name)
    values = [operand for step in storing for operand in _tree(step)]
    return all(_variable(step) in (None, *allowed) for step in [*steps[first:last], *values])


def _tree(step: _Step) -> Iterator[_Step]:
    yield step
    for operand in step.operands:
        yield from _tree(operand)


def _is_setdefault(access: _Access) -> bool:
    return access.action == "default" and access.step.argument == "setdefault"


def _is_stored_back(step: _Step) -> bool:
    return any(user.name == "store_subscr" for user in _dependents(step))


def _dependents(step: _Step) -> Iterator[_Step]:
    for user in step.users:
        yield user
        yield from _dependents(user)


def _access(container: _Step, user: _Step) -> _Access:
    roles = [index for index, operand in enumerate(user.operands) if operand is container]
    match user.name, roles:
        case "store_subscr", [1]:
            return _Access("store", user, container, user.operands[2])
        case "binary_subscr", [0]:
            return _Access("read", user, container, user.operands[1])
        case "contains_op", [1]:
            return _Access("test", user, container, user.operands[0])
        case "attribute", [0] if call := user.call():
            if user.argument in ("get", "setdefault") and len(call.operands) > 2:
                return _Access("default", user, container, call.operands[2])
            if user.argument in ADDING_METHODS and [step.name for step in call.users] == ["pop_top"]:
                return _Access("add", user)
    return _Access("other", user)
