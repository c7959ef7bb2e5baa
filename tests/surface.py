"""Works out the public surface: everything that the code offers and the manual shows.

The manual is README.md and the pages under docs/ except architecture.md, with the reference that mkdocstrings renders
from api.md. The surface has four parts. Each part is a set of facts, and a fact is a pair such as
("puzzlekit.Distances", "histogram") or ("solve", "--quick").

tests/stored/surface.json records the facts, so that a name cannot leave the code and the manual together unnoticed.
Run this file to add new facts to the record. It never drops a fact: to break one on purpose, delete it by hand and say
so in CHANGELOG.md.
"""

import ast
import contextlib
import inspect
import io
import json
import os
import pkgutil
import re
import sys
import tempfile
import textwrap
import typing
from collections import defaultdict
from functools import cache
from itertools import pairwise
from pathlib import Path
from unittest import mock

import attrs

import puzzlekit
from puzzlekit.cli import main
from puzzlekit.experiments import measures
from puzzlekit.model.measures import MEASURES
from puzzlekit.puzzles import Hanoi
from puzzlekit.search.native.runtime import kernel_cache
from puzzlekit.search.portfolio import registry
from puzzlekit.views import tables

from helpers import ROOT

RECORD = ROOT / "tests" / "stored" / "surface.json"
EXISTS = ""  # the fact (subject, EXISTS) says only that there is such a subject

# The manual shows these by example, as in `len(table)`, or in words. No search for a name can find them.
SHOWN_WITHOUT_A_NAME = {
    ("puzzlekit.Distances", "__getitem__"),
    ("puzzlekit.Distances", "__len__"),
    ("puzzlekit.Solver", "__call__"),
}

# The manual has these words, but uses them for something else.
HOMONYMS = {
    ("puzzlekit.Check", "pattern"),
    ("puzzlekit.Sweep", "puzzle"),
    ("puzzlekit.Theorem", "measure"),
    ("puzzlekit.authoring.Idle", "move"),
    ("puzzlekit.puzzles.Jugs", "size"),
    ("puzzlekit.puzzles.Sliding", "size"),
    ("check", "pattern"),
    ("prove", "measure"),
    ("sweep", "puzzle"),
    ("conjectures", "holds_from"),
    ("conjectures", "kind"),
    ("puzzles", "name"),
    ("puzzles", "summary"),
}

# These keys hold the user's own names, so the keys inside them are not ours.
USER_KEYS = ("params", "parameters")

FILES = {
    "answers.jsonl": '{"puzzle": "hanoi", "params": "n=1", "answer": "A>C"}',
    "wrong.jsonl": '{"puzzle": "hanoi", "params": "n=2", "answer": "A>C A>C", "model": "one"}',
    "illegal.txt": "A>C A>C",
    "wasteful.txt": "A>B B>C",
    "never.py": "def holds(*_):\n    return False",
    "starts.py": "import puzzlekit\npuzzle = puzzlekit.from_functions(0, lambda n: [n + 1], 3, other_starts=[2])",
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
    "prove rings --solver recursive",
    "sample hanoi n=2 --distance 1",
    "grade answers.jsonl",
    "sweep hanoi n=1..6 --measure distance,states,radius,optimal_solutions --solver recursive",
    "show hanoi n=1 -o page.html",
    "export hanoi n=1 -o task.pddl",
    "distance hanoi n=30 pegs=4 --engine python --max-seconds 0",
    "distance nothing",
    "list",
    "solve hanoi n=2 --quick",
    "solve starts.py",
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


# What the manual shows


@cache
def pages():
    """The text of the manual's pages."""
    paths = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
    return "\n".join(
        path.read_text(encoding="utf-8") for path in paths if path.name not in ("architecture.md", "api.md")
    )


@cache
def reference():
    """The modules, classes and functions that api.md renders, by the names under which it shows them."""
    rendered = {}
    text = (ROOT / "docs" / "api.md").read_text(encoding="utf-8")
    for path, options in re.findall(r"^::: (\S+)\n((?: .*\n)*)", text, re.MULTILINE):
        target = pkgutil.resolve_name(path)
        if not inspect.ismodule(target):
            rendered[target.__name__] = target  # its heading leaves out the module, which is internal
            continue
        listed = re.search(r"members: \[(.*)\]", options)
        names = listed[1].split(", ") if listed else target.__all__
        rendered[path] = target
        rendered |= {f"{path}.{name}": getattr(target, name) for name in names}
    return rendered


@cache
def documented_members(cls):
    """The docstring of each public member that has one in the class's own body. mkdocstrings renders only these."""
    (definition,) = ast.parse(textwrap.dedent(inspect.getsource(cls))).body
    docstrings = {}
    for statement, following in pairwise([*definition.body, None]):
        match statement, following:
            case ast.FunctionDef(name=name), _:
                docstrings[name] = ast.get_docstring(statement)
            case ast.AnnAssign(target=ast.Name(name)) | ast.Assign([ast.Name(name)]), ast.Expr(ast.Constant(str(text))):
                docstrings[name] = text
    return {name: text for name, text in docstrings.items() if text and not name.startswith("_")}


def rendered_text(thing):
    """All the docstrings that the reference shows under one heading."""
    members = documented_members(thing).values() if inspect.isclass(thing) else ()
    return "\n".join([inspect.cleandoc(thing.__doc__ or ""), *members])


def words_in_code(text):
    """The names, flags and values that a text sets as code, or lists under a heading such as `Args:`."""
    fenced = r"^```.*?^```"
    prose = re.sub(fenced, "", text, flags=re.MULTILINE | re.DOTALL)
    code = [
        *re.findall(fenced, text, re.MULTILINE | re.DOTALL),
        *re.findall(r"`([^`]+)`", prose),
        *re.findall(r"^ *(?:>>>|\.\.\.) (.*)", prose, re.MULTILINE),
        *re.findall(r"^    (\w+(?:, \w+)*): ", prose, re.MULTILINE),
    ]
    return {word for piece in code for word in re.findall(r"-*\w+(?:-\w+)*", piece)}


@cache
def manual_words():
    texts = [pages(), *map(rendered_text, reference().values())]
    members = [name for thing in reference().values() if inspect.isclass(thing) for name in documented_members(thing)]
    return set(members).union(*map(words_in_code, texts))


def is_named(subject, word):
    return word in manual_words() and (subject, word) not in HOMONYMS


# What the code offers. Each part maps every fact that holds to whether the manual shows it.


def signature_facts(subject, function):
    """A fact for each parameter, with its position and its default where those are part of a call."""
    for position, parameter in enumerate(inspect.signature(function).parameters.values()):
        if typing.get_origin(parameter.annotation) is typing.Unpack:
            (options,) = typing.get_args(parameter.annotation)
            yield from ((name, (f"{subject}()", f"{name}: keyword, optional")) for name in options.__annotations__)
        elif parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            yield parameter.name, (f"{subject}()", "*" if parameter.kind is parameter.VAR_POSITIONAL else "**")
        elif parameter.name != "self":
            place = "keyword" if parameter.kind is parameter.KEYWORD_ONLY else f"position {position}"
            yield parameter.name, (f"{subject}()", f"{parameter.name}: {place}, {default_text(parameter.default)}")


def default_text(default):
    if default is inspect.Parameter.empty:
        return "required"
    return f"default {default!r}" if isinstance(default, int | float | str | tuple | None) else "optional"


def member_names(cls):
    """The members that our own classes give `cls`. An example instance shows those that `__init__` sets."""
    names = set(getattr(example_of(cls), "__dict__", ()))
    for base in cls.__mro__:
        if base.__module__.startswith("puzzlekit"):
            names.update(vars(base), inspect.get_annotations(base))
    if attrs.has(cls):
        names.update(attrs.fields_dict(cls))
    return names


def member_facts(subject, cls):
    """An inherited member counts as shown only for the base class, if the reference has that class."""
    bases = {name: base for name, base in reference().items() if base in cls.__mro__[1:]}
    inherited = set().union(*(member_names(base) for base in bases.values()))
    documented = documented_members(cls)
    builtin_bases = [base.__name__ for base in cls.__bases__ if base in (Exception, ValueError)]
    facts = {(subject, f"derives from {name}"): True for name in [*bases, *builtin_bases]}
    for name in member_names(cls):
        is_mentioned = name not in inherited and not name.startswith("_") and is_named(subject, name)
        facts[subject, name] = name in documented or is_mentioned or (subject, name) in SHOWN_WITHOUT_A_NAME
        if inspect.isfunction(method := getattr(cls, name, None)):
            facts |= {fact: name in documented for _, fact in signature_facts(f"{subject}.{name}", method)}
    return facts


def constructor_facts(subject, cls):
    """The reference has no signature for a class, so a parameter is shown only where the manual names it."""
    is_made_by_users = issubclass(cls, puzzlekit.Puzzle | tuple) or "Args:" in (cls.__doc__ or "")
    if not is_made_by_users or typing.is_typeddict(cls):
        return {}
    return {fact: is_named(subject, name) for name, fact in signature_facts(subject, cls)}


@cache
def example_of(cls):
    examples = {
        puzzlekit.Distances: lambda: puzzlekit.distances(Hanoi(1)),
        puzzlekit.Grader: lambda: puzzlekit.Grader("hanoi"),
        puzzlekit.LimitReached: lambda: puzzlekit.LimitReached("seconds"),
        puzzlekit.Solver: lambda: puzzlekit.Solver(list),
    }
    return examples[cls]() if cls in examples else None


def names():
    """Modules, classes, functions, members and parameters."""
    facts = {}
    for subject, thing in reference().items():
        facts[subject, EXISTS] = True
        if inspect.ismodule(thing):
            facts |= {(f"{subject}.{name}", EXISTS): True for name in thing.__all__}
        elif inspect.isclass(thing):
            facts |= member_facts(subject, thing) | constructor_facts(subject, thing)
        else:
            facts |= {fact: True for _, fact in signature_facts(subject, thing)}
    return facts | returned_value_facts()


def returned_value_facts():
    """The manual uses these members of values whose classes it does not render."""
    moves = puzzlekit.solve(Hanoi(1)).moves
    used = {
        "catalogue entry": (puzzlekit.catalogue("hanoi")[0], ["parameters", "solvers"]),
        "moves of a solution": (moves, ["__iter__"]),
        "move of Hanoi": (next(iter(moves)), ["disk", "source", "target"]),
    }
    return {(subject, name): True for subject, (value, names) in used.items() for name in names if hasattr(value, name)}


def choices():
    """The names that a user gives as values."""
    offered = {
        "engines": registry.engines(),
        "algorithms": registry.algorithms(),
        "measures of sweep": measures.MEASURES,
        "measures of prove": MEASURES,
        "formats of sweep": tables.FORMATS,
        "environment variables": environment_variables(),
        "catalogue": [entry.name for entry in puzzlekit.catalogue()],
    }
    offered |= {f"solvers of {entry.name}": entry.solvers for entry in puzzlekit.catalogue()}
    return {(subject, word): is_named(subject, word) for subject, words in offered.items() for word in words}


def environment_variables():
    """The environment variables that the package's source names."""
    sources = (path.read_text(encoding="utf-8") for path in Path(puzzlekit.__file__).parent.rglob("*.py"))
    return {name for source in sources for name in re.findall(r'"((?:PUZZLEKIT|NUMBA)_[A-Z_]+)"', source)}


def run(*words):
    """The exit status and the standard output of a command."""
    with contextlib.redirect_stdout(out := io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        try:
            return main(words), out.getvalue()
        except SystemExit as stop:
            return stop.code, out.getvalue()


def flags():
    """The commands and their flags, from --help. A flag that some help text merely mentions does not count."""
    facts = {}
    for command in re.findall(r"^    (\w+)", run("--help")[1], re.MULTILINE):
        facts[command, EXISTS] = command in manual_words()
        for entry in re.findall(r"^  (-\S+(?: \S+)*)", run(command, "--help")[1], re.MULTILINE):
            for spelling in entry.split(", "):
                flag = spelling.split()[0]
                facts[command, flag] = is_named(command, flag)
    return facts


def key_paths(value, path=()):
    """The keys of a JSON value at every depth, each with the keys that lead to it."""
    if isinstance(value, list):
        for item in value:
            yield from key_paths(item, path)
    elif isinstance(value, dict):
        for key, item in value.items():
            yield (*path, key)
            if key not in USER_KEYS:
                yield from key_paths(item, (*path, key))


def outputs():
    """The exit status and the JSON keys of each of the RUNS."""
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for name, text in FILES.items():
            Path(name).write_text(text)
        own_cache = {"PUZZLEKIT_CACHE": folder, "NUMBA_CACHE_DIR": str(kernel_cache.folder())}
        with mock.patch.dict(os.environ, own_cache):
            runs = {line: run(*line.split(), "--json") for line in RUNS}
    facts = {}
    for line, (status, text) in runs.items():
        facts[line, f"exit status {status}"] = True
        for path in key_paths(json.loads(text)):
            parents = (line.split()[0], *path[:-1])
            facts[line, ".".join(path)] = all(map(is_named, parents, path))
    return facts


PARTS = {"names": names, "choices": choices, "flags": flags, "outputs": outputs}


# The record


def recorded(part):
    return {(subject, item) for subject, items in json.loads(RECORD.read_text())[part].items() for item in items}


def shown(offered):
    return {fact for fact, is_shown in offered.items() if is_shown}


def breaks(promised, offered):
    """The promised facts that do not hold, and any required parameter that a promised call would lack."""
    subjects = {subject for subject, _ in promised}
    required = {(subject, item) for subject, item in offered if subject in subjects and item.endswith(", required")}
    return sorted((promised - offered.keys()) | (required - promised))


def as_json(facts):
    """One line for each subject, so that a change reads well as a diff."""
    by_subject = defaultdict(list)
    for subject, item in sorted(facts):
        by_subject[subject].append(item)
    lines = [f"{json.dumps(subject)}: {json.dumps(items)}" for subject, items in by_subject.items()]
    return "{\n" + ",\n".join(lines) + "\n}"


def update_record():
    parts = []
    for part, measure in PARTS.items():
        offered = measure()
        if broken := breaks(recorded(part), offered):
            sys.exit("\n".join(["Nothing was written, since these would break users' programs:", *map(str, broken)]))
        parts.append(f"{json.dumps(part)}: {as_json(recorded(part) | shown(offered))}")
    RECORD.write_text("{\n" + ",\n".join(parts) + "\n}\n")


if __name__ == "__main__":
    update_record()
