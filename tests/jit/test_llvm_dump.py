"""PUZZLEKIT_DUMP_LLVM writes the LLVM IR of a puzzle's class to a folder."""

import os

from llvmlite import binding

import puzzlekit as pk

from helpers import ROOT


class Staircase(pk.Puzzle):
    start = 0
    goal = 40

    def successors(self, state):
        if state < 40:
            yield "up", state + 1


class Ladder(Staircase):
    pass


def test_each_module_is_written_as_generated_and_as_optimised_in_the_order_of_compiling(tmp_path, monkeypatch):
    folder = tmp_path / "new" / "dumps"
    monkeypatch.setenv("PUZZLEKIT_DUMP_LLVM", str(folder))
    for puzzle in Staircase(), Ladder():
        assert pk.distance(puzzle, engine="compiled", algorithm="bfs").distance == 40
    names = sorted(os.listdir(folder))
    assert names[:2] == ["001-Staircase.generated.ll", "001-Staircase.optimised.ll"]
    assert names[-2:] == [f"{len(names) // 2:03}-Ladder.{stage}.ll" for stage in ("generated", "optimised")]
    generated, optimised = ((folder / name).read_text(encoding="utf-8") for name in names[:2])
    for text in generated, optimised:
        assert not binding.parse_assembly(text).get_function("successors").is_declaration
    assert optimised.count("alloca") < generated.count("alloca")


def test_a_folder_that_cannot_be_written_to_gives_a_short_error(cli, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("PUZZLEKIT_DUMP_LLVM", str(tmp_path / "file"))
    outcome = cli("distance --engine compiled", f"{ROOT}/benchmarks/zoo/hanoi_stacks.py:Stacks", "n=3")
    assert outcome.status == 2
    assert f"Cannot write to {tmp_path / 'file'}" in outcome.err
    assert "Set PUZZLEKIT_DUMP_LLVM" in outcome.err
