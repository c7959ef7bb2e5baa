"""Which function of the prelude stands for which of Python's."""

from collections.abc import Callable
from typing import Any

MODELS: dict[Any, Any] = {}
NOT_GIVEN = object()


def stands_for(*originals: Any) -> Callable[[Any], Any]:
    def register(model: Any) -> Any:
        MODELS.update(dict.fromkeys(originals, model))
        return model

    return register
