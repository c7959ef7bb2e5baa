"""Checks that an optional library is installed."""

from importlib import import_module

from puzzlekit.support.errors import UsageError


def require(module: str, purpose: str, extra: str) -> None:
    """Import a module, or raise a UsageError that says what needs it and which extra of the package installs it."""
    try:
        import_module(module)
    except ImportError:
        raise UsageError(
            f"{purpose} needs {module}. Run: pip install {module} (or, in puzzlekit's clone: pip install '.[{extra}]')"
        ) from None
