"""Makes many states at once, from a numpy array with a row of values for each."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any


def tuples(domains: Sequence[Sequence[Any]], rows: Any) -> list[tuple[Any, ...]]:
    import numpy as np

    columns = (np.fromiter(domain, object)[column].tolist() for domain, column in zip(domains, rows.T, strict=True))
    return list(zip(*columns, strict=True)) if domains else [()] * len(rows)


def shared(rows: Any, make: Callable[[list[int]], Any]) -> Iterator[Any]:
    """What `make` gives for each row. Equal rows share one object, as the stacks of many states do."""
    import numpy as np

    if not rows.shape[1]:
        return iter([make([])] * len(rows))
    keys = np.ascontiguousarray(rows).view(f"V{rows.shape[1] * rows.itemsize}").ravel().tolist()
    return map(cache(lambda key: make(np.frombuffer(key, rows.dtype).tolist())), keys)
