"""The registry of models. A *model* is a function of the prelude that is compiled in place of one of Python's."""

from collections.abc import Callable
from types import CodeType
from typing import Any, TypeVar

from puzzlekit.support.data_flow import blocks_of

MODELS: dict[Any, Any] = {}
RAISING_AS_PYTHON: set[CodeType] = set()
Model = TypeVar("Model", bound=Callable[..., Any])
NOT_GIVEN = object()


def raises_as_python(model: Model) -> Model:
    """Mark a model that raises exactly where Python does, and leaves containers as Python would leave them.

    An error may pass through such a model to a handler in the user's code. In any other model it is a trap.
    """
    RAISING_AS_PYTHON.update(blocks_of(model.__code__))
    return model


def stands_for(*originals: Any) -> Callable[[Any], Any]:
    """Return a decorator that registers its function as the model of these functions."""

    def register(model: Any) -> Any:
        MODELS.update(dict.fromkeys(originals, model))
        return model

    return register
