"""Loads the puzzles and functions that a command line names, from the catalogue or from the user's own files."""

import importlib.util
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

from puzzlekit.cli.user_puzzles import family_in
from puzzlekit.model.puzzle import Puzzle
from puzzlekit.puzzles import registry
from puzzlekit.support.errors import UsageError, suggestion

# The user's files that this command has run. Functions come from here, as a second run would define other classes.
_imported: dict[Path, ModuleType] = {}


def load_puzzle(name: str, settings: Sequence[str]) -> Puzzle:
    return registry.build(load_class(name), split_settings(settings))


def load_family(name: str, settings: Sequence[str]) -> Callable[[int], Puzzle]:
    """A function that makes the puzzle at size n."""
    family, fixed = load_class(name), split_settings(settings)
    if "n" in fixed:
        raise UsageError("A theorem covers every n. Leave n out.")
    return lambda n: registry.build(family, fixed | {"n": n})


def split_settings(settings: Sequence[str]) -> dict[str, str]:
    """The `key=value` words as a dict."""
    found: dict[str, str] = {}
    for setting in settings:
        key, equals, value = setting.partition("=")
        if not equals or not key:
            raise UsageError(f"{setting!r} is not a parameter. Write key=value, such as n=3.")
        if key in found:
            raise UsageError(f"The parameter {key!r} is given twice.")
        found[key] = value
    return found


def names_a_file(name: str) -> bool:
    """Whether a puzzle's name is like file.py or file.py:name, and so is not from the catalogue."""
    return name.endswith(".py") or ":" in name[1:]


def load_class(name: str) -> Any:
    """The class that the name stands for, or a function that makes puzzles. A file with one puzzle needs no name."""
    if not names_a_file(name):
        return registry.find(name)
    if name.endswith(".py"):
        path, wanted = name, ""
    else:
        path, _, wanted = name.rpartition(":")
    return family_in(_import(Path(path)), Path(path), wanted)


def function_or_name(text: str) -> Any:
    """The function that a text like file.py:name stands for. Any other text is returned unchanged."""
    path, _, wanted = text.strip().rpartition(":")
    if text.strip().endswith(".py"):
        raise UsageError(f"Name the function, as in {text}:name.")
    if not path.endswith(".py"):
        return text
    members = vars(_imported.get(Path(path).resolve()) or _import(Path(path)))
    if not callable(members.get(wanted)):
        functions = [key for key, value in members.items() if isinstance(value, FunctionType)]
        raise UsageError(f"{path} has no function {wanted!r}. {suggestion(wanted, functions)}")
    return members[wanted]


def functions_or_names(text: str) -> Any:
    """Like `function_or_name`, for items between commas. Several give a list, unless all are plain names."""
    listed = list(map(function_or_name, text.split(",")))
    if all(isinstance(item, str) for item in listed):
        return text
    return listed if len(listed) > 1 else listed[0]


def forget_files() -> None:
    """Called before each command, because the user's files may have changed since the last command in this process."""
    _imported.clear()


def _import(path: Path) -> ModuleType:
    spec = importlib.util.spec_from_file_location(f"puzzlekit_user_{path.stem}", path)
    if not path.is_file() or spec is None:
        raise UsageError(f"There is no Python file {path}.")
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    sys.path.append(str(path.resolve().parent))  # for its own imports; last, so that it shadows no other module
    try:
        # Not through the bytecode cache, which misses an edit made within a second.
        code = compile(path.read_bytes(), str(path), "exec", dont_inherit=True)
    except (SyntaxError, ValueError) as error:
        raise UsageError(f"{path} is not valid Python: {error}.") from None
    exec(code, vars(module))
    _imported[path.resolve()] = module
    return module
