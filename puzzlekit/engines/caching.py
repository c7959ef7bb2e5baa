"""A `cached_property` for work that may be paused in `Budget.tick`, or that takes long."""

import functools
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    cached_property = functools.cached_property
else:

    class cached_property(functools.cached_property):
        """It takes no lock. Python 3.11's has one for all instances, on which threads with paused searches deadlock."""

        def __get__(self, instance: Any, owner: type | None = None) -> Any:
            if instance is None:
                return self
            value = instance.__dict__[self.attrname] = self.func(instance)
            return value
