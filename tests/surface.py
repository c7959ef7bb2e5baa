"""The public surface of the puzzlekit that is imported. Run it on a release to write tests/stored/surface.json."""

import contextlib
import inspect
import io
import json
import re
import tempfile
from importlib import import_module

import attrs

from puzzlekit.analysis.options import Options
from puzzlekit.cli import main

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
]


def parameters(function):
    """Each as its name, how it is passed, and its default if that is a plain value."""

    def default(value):
        if value is inspect.Parameter.empty:
            return "required"
        return repr(value) if isinstance(value, int | float | str | tuple | None) else "optional"

    return [[p.name, p.kind.name, default(p.default)] for p in inspect.signature(function).parameters.values()]


def names():
    found = {"Options": [[name, "KEYWORD_ONLY", "optional"] for name in Options.__annotations__]}
    for module in map(import_module, ("puzzlekit", "puzzlekit.puzzles", "puzzlekit.testing")):
        for name in module.__all__:
            thing, path = getattr(module, name), f"{module.__name__}.{name}"
            is_made_by_us = name in ("Distances", "Stack") or (inspect.isclass(thing) and issubclass(thing, Exception))
            found[path] = [] if is_made_by_us else parameters(thing)
            fields = (
                [field.name for field in attrs.fields(thing)] if inspect.isclass(thing) and attrs.has(thing) else []
            )
            for member in {*dir(thing), *fields} - set(dir(tuple) + dir(Exception)) if inspect.isclass(thing) else ():
                if not member.startswith("_"):
                    value = getattr(thing, member, None)
                    found[f"{path}.{member}"] = parameters(value) if inspect.isfunction(value) else []
    return found


def printed(*words):
    with contextlib.redirect_stdout(out := io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        try:
            return main(words), out.getvalue()
        except SystemExit:
            return None, out.getvalue()


def flags():
    commands = {line.split()[0] for line in RUNS}
    return {name: sorted(set(re.findall(r"(?<![\w-])--?[a-z][\w-]*", printed(name, "--help")[1]))) for name in commands}


def keys(value, path=""):
    if isinstance(value, list):
        return {key for item in value for key in keys(item, path)}
    if not isinstance(value, dict):
        return set()
    return {found for key, item in value.items() for found in (f"{path}{key}", *keys(item, f"{path}{key}."))}


def outputs():
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        with open("answers.jsonl", "w") as answers:
            answers.write('{"puzzle": "hanoi", "params": "n=1", "answer": "A>C"}')
        runs = {line: printed(*line.split(), "--json") for line in RUNS}
    return {line: {"status": status, "keys": sorted(keys(json.loads(text)))} for line, (status, text) in runs.items()}


if __name__ == "__main__":
    parts = {"names": names(), "flags": flags(), "outputs": outputs()}
    entries = (
        f"{json.dumps(part)}: {{\n"
        + ",\n".join(f"{json.dumps(k)}: {json.dumps(v)}" for k, v in sorted(found.items()))
        + "\n}"
        for part, found in parts.items()
    )
    print("{\n" + ",\n".join(entries) + "\n}")
