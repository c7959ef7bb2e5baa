"""Every example in the manual and in examples/ runs, and prints what it says.

In a page, a block with a `title` is saved as that file, `python` is run, and `pycon` and `console` are run and
compared with their output. `sh` blocks are for installing and for long work, and are left alone.
"""

import doctest
import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from helpers import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
PAGES_WITH_PROOFS = ("README.md", "tutorial.md", "proofs.md")  # which are slow
BLOCK = re.compile(r'^```(\w+)(?: title="(.+?)")?\n(.*?)^```$', re.MULTILINE | re.DOTALL)
LOOSELY = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def output_of(line, cli):
    if line.startswith("puzzlekit ") and not re.search(r" [|>] ", line):
        outcome = cli("", *shlex.split(line)[1:])
        return outcome.out + outcome.err
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(
        line, shell=True, capture_output=True, text=True, timeout=120, env=os.environ | {"PATH": path}
    )
    return done.stdout + done.stderr


@pytest.mark.parametrize(
    "page",
    [pytest.param(page, marks=pytest.mark.long) if page.name in PAGES_WITH_PROOFS else page for page in PAGES],
    ids=lambda page: page.name,
)
def test_a_page_shows_what_really_happens(page, cli, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)  # one of a page's files may import another
    text, names = page.read_text(encoding="utf-8"), {"__name__": "manual"}
    for language, title, body in BLOCK.findall(text):
        if title:
            Path(title).write_text(body, encoding="utf-8")
        if language == "python":
            exec(compile(body, title or page.name, "exec"), names)
        elif language == "pycon":
            session = doctest.DocTestParser().get_doctest(body, names, page.name, None, 0)
            assert not doctest.DocTestRunner(optionflags=LOOSELY).run(session, clear_globs=False).failed
            names = session.globs
        elif language == "console":
            for command in re.split(r"^\$ ", body, flags=re.MULTILINE)[1:]:
                line, _, expected = command.partition("\n")
                actual = re.sub(r"^Compiling .*\n", "", output_of(line, cli), flags=re.MULTILINE)
                assert doctest.OutputChecker().check_output(expected, actual, LOOSELY), f"{line}\n{actual}"
    for target in re.findall(r"\]\((?!https?:)([^)#]+)", text):
        assert (page.parent / target).exists(), target


@pytest.mark.long
@pytest.mark.parametrize("script", sorted((ROOT / "examples").glob("*.py")), ids=lambda script: script.name)
def test_an_example_prints_what_its_docstring_says(script, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", [str(script)])
    _, marker, expected = runpy.run_path(str(script), run_name="__main__")["__doc__"].partition("It prints:\n")
    actual = capsys.readouterr().out
    assert marker
    assert doctest.OutputChecker().check_output(expected.strip(), actual.strip(), LOOSELY), actual
