"""Lets a checkpoint save and restore a search over a puzzle's own compiled code.

The file holds the *layout*, which says how a state is packed into bits, and then the packed states. The layout comes
with its *domains*: the lists of values for which small codes stand. It is saved as plain tuples, each with the kind of
a field and its attributes, so a saved search does not depend on how a later release would lay out the same states.
"""

from collections.abc import Sequence
from fractions import Fraction
from itertools import chain
from typing import Any, Self

import attrs

from puzzlekit.jit.driver.program import JitProgram
from puzzlekit.jit.driver.sampling import StateSample
from puzzlekit.jit.layout.fields import CodedField, LayoutField, NumberField, RecordField, SequenceField, SetField
from puzzlekit.jit.runtime.context import Context
from puzzlekit.jit.values.domains import Domain, Misfit
from puzzlekit.search.native.stores.sparse.search import SparseSearch
from puzzlekit.storage.checkpoint import Checkpoint, Fill
from puzzlekit.storage.states import dump_states, load_states

_MOST_EXAMPLES = 64  # of a field's values, from which the compiler guesses types


def _describe(field: LayoutField, domains: list[Domain]) -> tuple[Any, ...]:
    """The field as plain tuples. They name a domain by its index in `domains`, to which new domains are added."""
    match field:
        case NumberField():
            return "number", field.place, field.bits, field.examples[:_MOST_EXAMPLES], field.low, field.kind
        case CodedField():
            if field.domain not in domains:
                domains.append(field.domain)
            return "coded", field.place, field.bits, field.examples[:_MOST_EXAMPLES], domains.index(field.domain)
        case SetField():
            return "members", field.place, field.bits, field.examples[:_MOST_EXAMPLES], field.first, field.most
        case RecordField():
            return "record", field.place, field.kind, [_describe(part, domains) for part in field.parts]
    assert isinstance(field, SequenceField)
    lengths = [_describe(length, domains) for length in field.lengths]
    item = _describe(field.item, domains)
    return "runs", field.place, field.kind, lengths, item, field.most, field.is_nested


def _revive(description: Sequence[Any], domains: list[Domain], context: Context) -> Any:
    """The field that `_describe` described."""
    match description:
        case "number", *attributes:
            return NumberField(*attributes)
        case "coded", place, bits, examples, domain:
            return CodedField(place, bits, examples, domains[domain])
        case "members", place, bits, examples, first, most:
            return SetField(place, bits, examples, context, first, most)
        case "record", place, kind, parts:
            return RecordField(place, kind, [_revive(part, domains, context) for part in parts])
    _, place, kind, lengths, item, most, is_nested = description
    lengths = [_revive(length, domains, context) for length in lengths]
    return SequenceField(place, kind, lengths, _revive(item, domains, context), most, is_nested)


def _described(program: JitProgram) -> tuple[tuple[Any, ...], list[Domain]]:
    domains = [program.context.pool, program.context.letters]
    return _describe(program.plan.layout, domains), domains


def dump_layout(program: JitProgram) -> bytes:
    """The program's layout, with the capacity and the values of each domain."""
    description, domains = _described(program)
    saved = [(domain.capacity, [*domain.values, *chain.from_iterable(domain.twins.values())]) for domain in domains]
    return dump_states((description, saved))


def adopt_codes(program: JitProgram, data: bytes) -> bool:
    """Give values the codes that they have in the dumped layout of another process. False if the codes conflict."""
    _, domains = _described(program)
    _, saved = load_states(data)
    pairs = zip(domains, saved, strict=True)
    try:
        return all(domain.adopt(values) for domain, (_, values) in pairs)
    except Misfit:
        return False


@attrs.define
class SavedLayout:
    """A dumped layout. Called with a new context, it fills that with the saved domains, and returns the layout."""

    _data: bytes
    _most_successors: int = 0  # of any state that the saved search met
    _scale: int = 0  # the units in a cost of 1, if moves have costs
    layout: LayoutField | None = None  # that the last call returned

    @classmethod
    def of(cls, checkpoint: Checkpoint) -> Self | None:
        """None unless the checkpoint holds a search over compiled code."""
        data = checkpoint.layout_bytes()
        return None if data is None else cls(data)

    def __call__(self, context: Context, sample: StateSample) -> Any:
        sample.most_successors = max(sample.most_successors, self._most_successors)
        if self._scale:
            sample.costs.append(Fraction(1, self._scale))
        description, saved = load_states(self._data)
        pool_capacity, _, *other_capacities = (capacity for capacity, _ in saved)
        context.widen_pool(pool_capacity)
        domains = [context.pool, context.letters, *map(context.new_domain, other_capacities)]
        for domain, (_, values) in zip(domains, saved, strict=True):
            domain.adopt(values)
        self.layout = _revive(description, domains, context)
        return self.layout


class ResumableCodeSearch:
    """The search as a `checkpoint.Resumable`."""

    def __init__(self, search: SparseSearch, program: JitProgram) -> None:
        self._search = search
        self._program = program
        self.statistics = search.statistics
        self.run = search.run

    @property
    def exhausted(self) -> bool:
        return self._search.exhausted

    def snapshot(self) -> tuple[dict[str, Any], list[memoryview | bytes]]:
        self._program.confirm_purity()
        data = dump_layout(self._program)
        facts, parts = self._search.snapshot()
        return facts | {"layout_bytes": len(data)}, [data, *parts]

    def restore(self, facts: dict[str, Any], fill: Fill) -> None:
        fill(memoryview(bytearray(facts["layout_bytes"])))  # skip the layout, which the program already has
        self._search.restore(facts, fill)
