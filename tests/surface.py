"""The public surface of the puzzlekit that is imported.

Run this file to add what is new to tests/stored/surface.json. It refuses to drop anything that is recorded there.
"""

import contextlib
import inspect
import io
import json
import os
import re
import sys
import tempfile
import typing
from importlib import import_module
from pathlib import Path
from unittest import mock

import attrs

import puzzlekit
from puzzlekit.analysis.options import Options
from puzzlekit.cli import main
from puzzlekit.engines import registry
from puzzlekit.engines.compiled.runtime import kernel_cache
from puzzlekit.experiments import measures
from puzzlekit.model.measures import MEASURES
from puzzlekit.model.progress import Progress
from puzzlekit.puzzles import Hanoi

RECORD = Path(__file__).parent / "stored" / "surface.json"
MODULES = ("puzzlekit", "puzzlekit.puzzles", "puzzlekit.authoring", "puzzlekit.testing")
PROTOCOLS = ("__call__", "__contains__", "__getitem__", "__iter__", "__len__", "__bool__")

FILES = {
    "answers.jsonl": '{"puzzle": "hanoi", "params": "n=1", "answer": "A>C"}',
    "wrong.jsonl": '{"puzzle": "hanoi", "params": "n=2", "answer": "A>C A>C", "model": "one"}',
    "illegal.txt": "A>C A>C",
    "wasteful.txt": "A>B B>C",
    "never.py": "def holds(*_):\n    return False",
}

RUNS = [
    "list hanoi",
    "solve hanoi n=2",
    "solve hanoi n=2 pegs=2",
    "distance hanoi n=2 --certificate proof.json",
    "check proof.json",
    "explore hanoi n=1 --all-pairs",
    "verify hanoi n=2 --solver recursive",
    "verify hanoi n=3 pegs=4 --solver recursive",
    "prove rings",
    "sample hanoi n=2 --distance 1",
    "grade answers.jsonl",
    "sweep hanoi n=1..6 --measure distance,states,radius,optimal_solutions --solver recursive",
    "show hanoi n=1 -o page.html",
    "export hanoi n=1 -o task.pddl",
    "distance hanoi n=30 pegs=4 --engine python --max-seconds 0",
    "distance nothing",
    "list",
    "solve hanoi n=2 --quick",
    "explore hanoi n=2 --invariant never.py:holds",
    "explore hanoi n=2 --disk search",
    "verify hanoi n=2 --moves illegal.txt",
    "verify hanoi n=1 --moves wasteful.txt",
    "verify hanoi n=2 pegs=4 --solver recursive --every-start",
    "derive rings",
    "sample hanoi n=2 --distance 1 --prompt",
    "grade wrong.jsonl --by model",
    "cache sliding --build 1M",
    "cache --prune 0",
]


def parameters(function):
    """Each as its name, how it is passed, and its default if that is a plain value."""

    def default(value):
        if value is inspect.Parameter.empty:
            return "required"
        return repr(value) if isinstance(value, int | float | str | tuple | None) else "optional"

    found = []
    for parameter in inspect.signature(function).parameters.values():
        found.append([parameter.name, parameter.kind.name, default(parameter.default)])
        if typing.get_origin(parameter.annotation) is typing.Unpack:
            found += keywords(*typing.get_args(parameter.annotation))
    return found


def keywords(options):
    return [[name, "KEYWORD_ONLY", "optional"] for name in options.__annotations__]


def members(kind, example=None):
    """A class's public attributes, with the parameters of its methods. An example shows what `__init__` sets."""
    own_classes = [base for base in kind.__mro__ if base.__module__.startswith("puzzlekit")]
    names = {name for base in own_classes for name in vars(base)} | set(getattr(example, "__dict__", ()))
    if attrs.has(kind):
        names.update(attrs.fields_dict(kind))
    found = {}
    for name in names:
        if name in PROTOCOLS or not name.startswith("_"):
            value = getattr(kind, name, None)
            found[name] = parameters(value) if inspect.isfunction(value) or inspect.ismethod(value) else []
    return found


def names():
    examples = [puzzlekit.Grader("hanoi"), puzzlekit.distances(Hanoi(1)), puzzlekit.LimitReached("seconds")]
    things = {"Progress": Progress}
    for module in map(import_module, MODULES):
        things |= {f"{module.__name__}.{name}": getattr(module, name) for name in module.__all__}
    found = {"Options": keywords(Options)}
    for path, thing in things.items():
        is_error = inspect.isclass(thing) and issubclass(thing, Exception)
        is_made_by_us = is_error or path.endswith((".Distances", ".Stack"))
        is_ours = (inspect.isclass(thing) or inspect.isfunction(thing)) and thing.__module__.startswith("puzzlekit")
        found[path] = parameters(thing) if is_ours and not is_made_by_us else []
        if is_ours and inspect.isclass(thing):
            example = next((example for example in examples if isinstance(example, thing)), None)
            found |= {f"{path}.{name}": value for name, value in members(thing, example).items()}
    return found


def choices():
    """The names that are given as values."""
    found = {
        "engines": registry.engines(),
        "algorithms": registry.algorithms(),
        "measures of sweep": measures.MEASURES,
        "measures of prove": MEASURES,
    }
    for puzzle in json.loads(printed("list", "--json")[1])["puzzles"]:
        found[f"solvers of {puzzle['name']}"] = puzzle["solvers"]
    return {subject: sorted(names) for subject, names in found.items()}


def printed(*words):
    with contextlib.redirect_stdout(out := io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        try:
            return main(words), out.getvalue()
        except SystemExit:
            return None, out.getvalue()


def flags():
    """Of each command, with its positional arguments. A flag that some help text merely mentions does not count."""

    def listed(*command):
        entries = re.findall(r"^  (\S+(?: \S+)*)", printed(*command, "--help")[1].partition("examples:")[0], re.M)
        return sorted({spelling.split()[0] for entry in entries for spelling in entry.split(", ")})

    commands = re.findall(r"^    (\w+)", printed("--help")[1], re.M)
    return {"puzzlekit": listed()} | {command: listed(command) for command in commands}


def keys(value, path=""):
    if isinstance(value, list):
        return {key for item in value for key in keys(item, path)}
    if not isinstance(value, dict):
        return set()
    return {found for key, item in value.items() for found in (f"{path}{key}", *keys(item, f"{path}{key}."))}


def outputs():
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for name, text in FILES.items():
            Path(name).write_text(text)
        own_cache = {"PUZZLEKIT_CACHE": folder, "NUMBA_CACHE_DIR": str(kernel_cache.folder())}
        with mock.patch.dict(os.environ, own_cache):
            runs = {line: printed(*line.split(), "--json") for line in RUNS}
    return {line: {"status": status, "keys": sorted(keys(json.loads(text)))} for line, (status, text) in runs.items()}


PARTS = {"names": names, "choices": choices, "flags": flags, "outputs": outputs}


def facts(entries):
    """One line for each thing that a part of the surface promises."""
    found = set()
    for subject, entry in entries.items():
        found.add(subject)
        if isinstance(entry, dict):
            found.add(f"{subject}: exit status {entry['status']}")
        for place, item in enumerate(entry["keys"] if isinstance(entry, dict) else entry):
            if isinstance(item, str):
                found.add(f"{subject}: {item}")
                continue
            name, kind, default = item
            position = f" {place}" if kind.startswith("POSITIONAL") else ""
            found.add(f"{subject}: {name} ({kind}{position}, {default})")
    return found


def breaks(recorded, present):
    """What is gone from a part of the surface, and the parameters that old callers would now lack."""
    old, new = facts(recorded), facts(present)
    demands = [fact for fact in new - old if fact.endswith(", required)") and "(VAR_" not in fact]
    return sorted(old - new) + [fact for fact in demands if fact.partition(": ")[0] in recorded]


if __name__ == "__main__":
    recorded = json.loads(RECORD.read_text())
    parts = {part: measure() for part, measure in PARTS.items()}
    if broken := [fact for part in recorded for fact in breaks(recorded[part], parts[part])]:
        sys.exit("\n".join(["Nothing was written, since these would break released programs:", *broken]))
    entries = (
        f"{json.dumps(part)}: {{\n"
        + ",\n".join(f"{json.dumps(k)}: {json.dumps(v)}" for k, v in sorted(found.items()))
        + "\n}"
        for part, found in parts.items()
    )
    RECORD.write_text("{\n" + ",\n".join(entries) + "\n}\n")
