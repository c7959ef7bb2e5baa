"""Finds the domains of a layout, and copies a layout so that packing with the copy leaves them as they are."""

from copy import copy
from itertools import chain
from typing import Any

import attrs

from puzzlekit.frontends.records import has_parts
from puzzlekit.jit.layout.fields import CodedField, FieldPath, LayoutField
from puzzlekit.jit.runtime.context import Context
from puzzlekit.jit.values.domains import Domain


def _parts(field: LayoutField) -> dict[str, Any]:
    return {part.name: getattr(field, part.name) for part in attrs.fields(type(field)) if part.name != "examples"}


def domains_of(field: LayoutField) -> list[Domain]:
    """Return the domains whose codes the field stores."""
    domains = []
    for part in _parts(field).values():
        if isinstance(part, Domain | Context):
            domains.append(part.pool if isinstance(part, Context) else part)
    return list(dict.fromkeys(chain(domains, *map(domains_of, field.inner()))))


def crowded_places(field: LayoutField, most: int) -> list[FieldPath]:
    """Return the places of tuples and records that are coded whole, and have taken more values than this."""
    if isinstance(field, CodedField):
        is_crowded = len(field.domain.values) > most and all(has_parts(type(value)) for value in field.examples)
        return [field.place] if is_crowded else []
    return [place for inner in field.inner() for place in crowded_places(inner, most)]


def values_of(domain: Domain) -> list[Any]:
    """Return the domain's values in the order of their codes, and then their twins, as `Domain.adopt` takes them."""
    return [*domain.values, *chain.from_iterable(list(domain.twins.values()))]


def detached(layout: LayoutField) -> LayoutField:
    """Return a layout that packs as this one does now, and has domains of its own."""
    copies = {}
    for domain in domains_of(layout):
        copies[domain] = Domain(domain.capacity)
        copies[domain].adopt(values_of(domain))

    def copied(part: Any) -> Any:
        if isinstance(part, Domain):
            return copies[part]
        if isinstance(part, Context):
            context = copy(part)
            context.pool = copies[part.pool]
            return context
        if isinstance(part, LayoutField):
            return attrs.evolve(part, **{name: copied(inner) for name, inner in _parts(part).items()})
        return list(map(copied, part)) if type(part) is list else part

    result: LayoutField = copied(layout)
    return result
