"""A search over a puzzle's own code, as a checkpoint holds it: the layout with its domains, then the packed states.

The layout is saved as plain tuples, each a kind of field and its attributes, so that it outlasts the planner.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import chain
from typing import Any, Self

import attrs

from puzzlekit.compiler.native.context import Context
from puzzlekit.compiler.native.domains import Domain, Misfit
from puzzlekit.compiler.native.layout import Coded, Field, Members, Number, Record, Runs
from puzzlekit.engines.checkpoint import OWN_CODE as FORM
from puzzlekit.engines.checkpoint import Checkpoint, Fill
from puzzlekit.engines.compiled.own_code.program import Program
from puzzlekit.engines.compiled.own_code.sampling import Sample
from puzzlekit.engines.compiled.sparse.search import SparseSearch
from puzzlekit.engines.python.saving import dump_states, load_states

__all__ = ["FORM", "SavedLayout", "SavedSearch", "adopt_codes", "dump_layout"]


def _describe(field: Field, domains: list[Domain]) -> tuple[Any, ...]:
    match field:
        case Number():
            return "number", field.place, field.bits, field.examples[:64], field.low, field.kind
        case Coded():
            if field.domain not in domains:
                domains.append(field.domain)
            return "coded", field.place, field.bits, field.examples[:64], domains.index(field.domain)
        case Members():
            return "members", field.place, field.bits, field.examples[:64], field.first, field.most
        case Record():
            return "record", field.place, field.kind, [_describe(part, domains) for part in field.parts]
    assert isinstance(field, Runs)
    lengths, item = [_describe(length, domains) for length in field.lengths], _describe(field.item, domains)
    return "runs", field.place, field.kind, lengths, item, field.most, field.is_nested


def _revive(description: Sequence[Any], domains: list[Domain], context: Context) -> Any:
    match description:
        case "number", *given:
            return Number(*given)
        case "coded", place, bits, examples, domain:
            return Coded(place, bits, examples, domains[domain])
        case "members", place, bits, examples, first, most:
            return Members(place, bits, examples, context, first, most)
        case "record", place, kind, parts:
            return Record(place, kind, [_revive(part, domains, context) for part in parts])
    _, place, kind, lengths, item, most, is_nested = description
    lengths = [_revive(length, domains, context) for length in lengths]
    return Runs(place, kind, lengths, _revive(item, domains, context), most, is_nested)


def _fields_in(description: Sequence[Any]) -> Iterator[Sequence[Any]]:
    yield description
    match description:
        case "record", _, _, parts:
            for part in parts:
                yield from _fields_in(part)
        case "runs", _, _, _, item, _, _:
            yield from _fields_in(item)


def _described(program: Program) -> tuple[tuple[Any, ...], list[Domain]]:
    domains = [program.context.pool, program.context.letters]
    return _describe(program.plan.layout, domains), domains


def dump_layout(program: Program) -> bytes:
    description, domains = _described(program)
    saved = [(one.capacity, [*one.values, *chain.from_iterable(one.twins.values())]) for one in domains]
    return dump_states((description, saved))


def adopt_codes(program: Program, data: bytes) -> bool:
    """From another program with this layout. False if its packed states could mean something else here."""
    pairs = zip(_described(program)[1], load_states(data)[1], strict=True)
    try:
        return all(domain.adopt(values) for domain, (_, values) in pairs)
    except Misfit:
        return False


@attrs.define
class SavedLayout:
    """Call it with a new context, to fill that with the saved domains."""

    _data: bytes
    _most_successors: int = 0  # and the units in a cost of 1, that the search had found it needed
    _scale: int = 0
    layout: Field | None = None

    @classmethod
    def of(cls, checkpoint: Checkpoint) -> Self | None:
        return (
            cls(checkpoint.first_bytes(checkpoint.header["facts"]["layout_bytes"])) if checkpoint.form == FORM else None
        )

    def longest_rows(self) -> list[int]:
        """How many cells each sequence has room for, of those whose cells fit a byte."""
        runs = [field for field in _fields_in(load_states(self._data)[0]) if field[0] == "runs"]
        return [most for *_, item, most, _ in runs if item[0] in ("number", "coded") and item[2] <= 8]

    def record_classes(self) -> list[type]:
        return [field[2] for field in _fields_in(load_states(self._data)[0]) if field[0] == "record"]

    def __call__(self, context: Context, sample: Sample) -> Any:
        sample.most_successors = max(sample.most_successors, self._most_successors)
        sample.costs += [Fraction(1, self._scale)] if self._scale else []
        description, saved = load_states(self._data)
        context.widen_pool(saved[0][0])
        domains = [context.pool, context.letters, *(context.new_domain(capacity) for capacity, _ in saved[2:])]
        for domain, (_, values) in zip(domains, saved, strict=True):
            domain.adopt(values)
        self.layout = _revive(description, domains, context)
        return self.layout


class SavedSearch:
    def __init__(self, search: SparseSearch, program: Program) -> None:
        self._search, self._program, self.statistics, self.run = search, program, search.statistics, search.run

    @property
    def exhausted(self) -> bool:
        return self._search.exhausted

    def snapshot(self) -> tuple[dict[str, Any], list[memoryview | bytes]]:
        self._program.confirm_purity()
        data, (facts, parts) = dump_layout(self._program), self._search.snapshot()
        return facts | {"layout_bytes": len(data)}, [data, *parts]

    def restore(self, facts: dict[str, Any], fill: Fill) -> None:
        fill(memoryview(bytearray(facts["layout_bytes"])))
        self._search.restore(facts, fill)
