"""The registry of models. A *model* is a function of the prelude that is compiled in place of one of Python's."""

from collections.abc import Callable
from typing import Any

MODELS: dict[Any, Any] = {}
NOT_GIVEN = object()


def stands_for(*originals: Any) -> Callable[[Any], Any]:
    """Return a decorator that registers its function as the model of these functions."""

    def register(model: Any) -> Any:
        MODELS.update(dict.fromkeys(originals, model))
        return model

    return register
