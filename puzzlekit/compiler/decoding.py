"""Makes many states, from a numpy array with a row of values for each.

They are made as they are asked for: a list of them would keep the garbage collector busier than the work itself.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any


def tuples(domains: Sequence[Sequence[Any]], rows: Any) -> Iterable[tuple[Any, ...]]:
    import numpy as np

    columns = (np.fromiter(domain, object)[column].tolist() for domain, column in zip(domains, rows.T, strict=True))
    return zip(*columns, strict=True) if domains else [()] * len(rows)


def shared(rows: Any, make: Callable[[list[int]], Any]) -> list[Any]:
    """What `make` gives for each row. Equal rows share one object, as the stacks of many states do."""
    import numpy as np

    keys, base, most = np.zeros(len(rows), np.int64), int(rows.max(initial=0)) + 1, 1
    for column in rows.T:
        if most * base >= 1 << 63:
            keys, most = np.unique(keys, return_inverse=True)[1], len(rows)
        keys, most = keys * base + column, most * base
    if most > 4 * len(rows):  # too many for a table
        keys, most = np.unique(keys, return_inverse=True)[1], len(rows)
    examples, made = np.full(most, -1), np.empty(most, object)
    examples[keys] = np.arange(len(rows))
    met = np.flatnonzero(examples >= 0)
    made[met] = np.fromiter(map(make, rows[examples[met]].tolist()), object)
    return made[keys].tolist()  # type: ignore[no-any-return]
