"""Creates many states at once from a numpy array that has one row of codes for each state.

Where possible they are created lazily. A long list of them would cost more in garbage collection than the work itself.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any


def tuples(domains: Sequence[Sequence[Any]], rows: Any) -> Iterable[tuple[Any, ...]]:
    """Return a tuple for each row, in which column i holds an index into `domains[i]`."""
    import numpy as np

    columns = (np.fromiter(domain, object)[column].tolist() for domain, column in zip(domains, rows.T, strict=True))
    return zip(*columns, strict=True) if domains else [()] * len(rows)


def shared(rows: Any, make: Callable[[list[int]], Any]) -> list[Any]:
    """Return `make(row)` for each row. It is called once for each distinct row, and equal rows share the result."""
    import numpy as np

    # Read each row as a number in this base. All keys stay below `most`, and are renumbered before they overflow.
    base = int(rows.max(initial=0)) + 1
    keys = np.zeros(len(rows), np.int64)
    most = 1
    for column in rows.T:
        if most * base >= 1 << 63:
            keys, most = np.unique(keys, return_inverse=True)[1], len(rows)
        keys, most = keys * base + column, most * base
    if most > 4 * len(rows):  # the keys are too sparse to index an array
        keys, most = np.unique(keys, return_inverse=True)[1], len(rows)
    examples = np.full(most, -1)  # for each key, the index of one row that has it
    made = np.empty(most, object)
    examples[keys] = np.arange(len(rows))
    used_keys = np.flatnonzero(examples >= 0)
    made[used_keys] = np.fromiter(map(make, rows[examples[used_keys]].tolist()), object)
    return made[keys].tolist()  # type: ignore[no-any-return]
