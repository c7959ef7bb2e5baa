"""Saves and restores a search over a puzzle's own compiled code.

Packed states can be read only with their *layout*, which says how a state is packed into bits, and with the layout's
*domains*. A domain is a list of Python values, and a packed state holds a value's index in that list: its *code*. So a
checkpoint holds the layout and the domains, and then the packed states. A search on disk saves its layout the same way.

The layout is saved as plain tuples, each with a tag for the kind of field, and then the field's attributes. A resumed
search uses that layout, even if this release would infer another. The tags and the order of the attributes are a stored
format, and must not change.
"""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any, Self

import attrs

from puzzlekit.jit.driver.layout_domains import values_of
from puzzlekit.jit.driver.program import JitProgram
from puzzlekit.jit.driver.sampling import StateSample
from puzzlekit.jit.layout.fields import CodedField, LayoutField, NumberField, RecordField, SequenceField, SetField
from puzzlekit.jit.layout.form_saving import FormReader, describe_form
from puzzlekit.jit.layout.forms import ConvertedField
from puzzlekit.jit.runtime.context import Context
from puzzlekit.jit.values.domains import Domain, Misfit
from puzzlekit.search.native.stores.sparse.search import SparseSearch
from puzzlekit.storage.checkpoint import Checkpoint, Fill
from puzzlekit.storage.states import dump_states, load_states

_MOST_EXAMPLES = 64  # saved for each field; the compiler guesses types from these values
# Under the tag "runs", a sequence of more items is packed item by item. Under "long runs", it is in bit planes.
_MOST_PLANE_ITEMS_IN_RUNS = 128


def _describe(field: LayoutField, domains: list[Domain]) -> tuple[Any, ...]:
    """Return the field as plain tuples, which name a domain by its index in `domains`. New domains are appended."""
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
        case ConvertedField():
            return "converted", describe_form(field.form), _describe(field.plain, domains), field.key_words
    assert isinstance(field, SequenceField)
    lengths = [_describe(length, domains) for length in field.lengths]
    item = _describe(field.item, domains)
    tag = "long runs" if field.has_planes and field.most > _MOST_PLANE_ITEMS_IN_RUNS else "runs"
    return tag, field.place, field.kind, lengths, item, field.most, field.is_nested


def _rebuild(description: Sequence[Any], domains: list[Domain], context: Context) -> Any:
    """Return the field for a description. This is the inverse of `_describe`."""
    match description:
        case "number", *attributes:
            return NumberField(*attributes)
        case "coded", place, bits, examples, domain:
            return CodedField(place, bits, examples, domains[domain])
        case "members", place, bits, examples, first, most:
            return SetField(place, bits, examples, context, first, most)
        case "record", place, kind, parts:
            return RecordField(place, kind, [_rebuild(part, domains, context) for part in parts])
    tag, place, kind, lengths, item, most, is_nested = description
    allows_planes = tag == "long runs" or most <= _MOST_PLANE_ITEMS_IN_RUNS
    lengths = [_rebuild(length, domains, context) for length in lengths]
    return SequenceField(place, kind, lengths, _rebuild(item, domains, context), most, is_nested, allows_planes)


def _describe_layout(program: JitProgram) -> tuple[tuple[Any, ...], list[Domain]]:
    """Return the layout's description and its domains. The two domains that every context has come first."""
    domains = [program.context.pool, program.context.letters]
    return _describe(program.plan.layout, domains), domains


def dump_layout(program: JitProgram) -> bytes:
    """Serialise the program's layout, with the capacity and the values of each domain."""
    description, domains = _describe_layout(program)
    saved = [(domain.capacity, values_of(domain)) for domain in domains]
    return dump_states((description, saved))


def adopt_codes(program: JitProgram, data: bytes) -> bool:
    """Give values the codes that they have in another process's `dump_layout`. Return False if the codes conflict."""
    _, domains = _describe_layout(program)
    _, saved = load_states(data)
    pairs = zip(domains, saved, strict=True)
    try:
        return all(domain.adopt(values) for domain, (_, values) in pairs)
    except Misfit:
        return False


@attrs.define
class SavedLayout:
    """The result of `dump_layout`, as the function that `JitProgram.prepare` calls in place of inferring a layout."""

    _data: bytes
    _most_successors: int = 0  # the plan must have room for a state with this many successors
    _scale: int = 0  # the number of units in a cost of 1, or 0 if none was saved
    layout: LayoutField | None = None  # the result of the last call

    @classmethod
    def of(cls, checkpoint: Checkpoint) -> Self | None:
        """Return the checkpoint's layout, or None if the checkpoint holds no search over compiled code."""
        data = checkpoint.layout_bytes()
        return None if data is None else cls(data)

    def __call__(self, context: Context, sample: StateSample) -> Any:
        """Fill a new context with the saved domains, and return the saved layout."""
        # The rest of the plan is inferred from the sample, so the sample must show what the saved search needed.
        sample.most_successors = max(sample.most_successors, self._most_successors)
        if self._scale:
            sample.costs.append(Fraction(1, self._scale))
        description, saved = load_states(self._data)
        pool_capacity, _letters_capacity, *other_capacities = (capacity for capacity, _ in saved)
        context.widen_pool(pool_capacity)
        domains = [context.pool, context.letters, *map(context.new_domain, other_capacities)]
        for domain, (_, values) in zip(domains, saved, strict=True):
            domain.adopt(values)
        if description[0] == "converted":
            _, form, plain, key_words = description
            form = FormReader(sample.states).state_form(form)
            self.layout = ConvertedField((), form, _rebuild(plain, domains, context), key_words)
        else:
            self.layout = _rebuild(description, domains, context)
        return self.layout


class ResumableCodeSearch:
    """Wraps a sparse search as a `checkpoint.Resumable` whose snapshots begin with the program's layout."""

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
