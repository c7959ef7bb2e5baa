"""Move lists as programs, people and language models write them."""

# ruff: noqa: RUF001

import json
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

import puzzlekit as pk
from puzzlekit import puzzles as p
from puzzlekit.notation.encoding import open_text

from helpers import SMALL, Arcs, finite, small

HANOI = p.Hanoi(3)
SEVEN = [(m.disk, "ABC".index(m.source), "ABC".index(m.target)) for m in HANOI.solvers["recursive"]]
FORMS = [
    "Move disk {d} from {A} to {B}",
    "Move {A} to {B}",
    "move disk {d} {A}->{B}",
    "{k}.Move {d} from {A} to {B}",
    "Move disk {d} from Peg {i} to Peg {j}",
    "Move the top disk from rod {A} to rod {B}",
    "Move disk {d} to {B}",
    "Move {d} to {B}",
    "Disk {d}: {A} \u2013> {B}",
    "[{d}, {x}, {y}],",
    "[ {d},{x} , {y} ],  # from {x} to {y} [",
    "{i} {j}",
    "{d} {i} {j}",
    "{d} : {i} -> {j}",
    "{k}: {i} -> {j}",
    *("{A} -> {B}", "{A} --> {B}", "{A} => {B}", "{A}>{B}", "{A}→{B}", "{A} \u2014 {B}", "{A}{B}", "{A},{B}"),
    "${A} \\rightarrow {B}$",
    "[{A} {B}]",
    '("{A}","{B}")',
    "(\u201c{A}\u201d, \u201c{B}\u201d)",
    "#{d}: {A}->{B}",
    "第{d}个盘从 {A} -> {B}",
    "第 {d} 个盘从 {A} 到 {B}。",
    "第{k}步：把{d}号盘从{A}移动到{B}；",
    "**Step {k}:** Move **disk {d}** from `{A}` to `{B}` (the top one)",
    "Move {k}: {A} → {B}",
    "Move disk {d} from {A} to {B} ({A} → {B})",
    "Then, move disk {d} from {A} to {B}. Good so far.",
    '{{"disk": {d}, "from": "{A}", "to": "{B}"}},',
    "| {k} | {A} → {B} |",
]
LAYOUTS = {
    "plain": "\n".join,
    "upper": lambda lines: "\n".join(lines).upper(),
    "lower": lambda lines: "\n".join(lines).lower(),
    "numbered": lambda lines: "\n".join(f"{k}. {line}" for k, line in enumerate(lines, 1)),
    "bracketed numbers": lambda lines: "\n".join(f"({k}) {line}" for k, line in enumerate(lines, 1)),
    "bullets": lambda lines: "\n".join(f"  - {line}" for line in lines),
    "fenced": lambda lines: "Here you are:\n```text\n" + "\n".join(lines) + "\n```\nThat takes 7 moves.",
    "titled": lambda lines: "My solution\n\n" + "\n\n".join(lines) + "\n\n",
    "headed": lambda lines: "# Solution for 3 disks (A → C)\n" + "\n".join(lines),
    "crlf": "\r\n".join,
    "tagged": lambda lines: "<think>A>B\nflip 2</think>\n<answer>\n" + "\n".join(lines) + "\n</answer>",
}


def written(form, moves=SEVEN):
    return [
        form.format(k=k, d=d, A="ABC"[x], B="ABC"[y], x=x, y=y, i=x + 1, j=y + 1)
        for k, (d, x, y) in enumerate(moves, 1)
    ]


def outcome(result):
    return result.verdict, result.length, result.first_error


@pytest.mark.long
@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_verdict_in_every_layout(form):
    broken = [*SEVEN[:2], SEVEN[3], *SEVEN[3:]]
    for name, layout in LAYOUTS.items():
        assert outcome(pk.verify(HANOI, layout(written(form)))) == ("optimal", 7, None), name
        assert outcome(pk.verify(HANOI, layout(written(form, broken)))) == ("illegal", 7, 3), name


@pytest.mark.parametrize("line", SMALL)
def test_what_solve_prints_reads_back_in_every_layout(line):
    puzzle = small(line)
    lines = list(map(puzzle.format_move, pk.solve(puzzle).moves))
    layouts = LAYOUTS | {"stops": lambda lines: ".\n".join(lines) + ".", "one line": "; ".join, "json": json.dumps}
    for name, layout in layouts.items():
        if not line.startswith(("river n=3", "cube")) or name not in ("upper", "lower"):  # where case has a meaning
            assert outcome(pk.verify(puzzle, layout(lines))) == ("optimal", len(lines), None), name


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_users_own_notation_reads_in_every_layout(layout):
    steps = finite([range(4)], ["Go far", "Go near"], lambda s, move: {0: min(3, s[0] + 1 + (move == "Go far"))})
    assert outcome(pk.verify(steps, LAYOUTS[layout](["Go far", "Go near"]))) == ("optimal", 2, None)
    assert outcome(pk.verify(Arcs((("S", "A"), ("A", "G"))), LAYOUTS[layout](["S>A", "A>G"]))) == ("optimal", 2, None)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "gbk"])
@pytest.mark.parametrize("form", ["第 {d} 个盘从 {A} 到 {B}。", "{A}→{B}", "{i} {j}"])
def test_files_are_read_however_they_were_saved(tmp_path, encoding, form):
    (tmp_path / "moves").write_bytes("\r\n".join(written(form)).encode(encoding))
    assert pk.verify(HANOI, tmp_path / "moves").verdict == "optimal"


TRIPLES = json.dumps(SEVEN)
ARROWS = written("{A}>{B}")
PLAN = """(move d1 d2 peg3)\n(move d2 d3 peg2)\n(move d1 peg3 d2)\n(move d3 peg1 peg3)\n(move d1 d2 peg1)
(move d2 peg2 d3)\n(move d1 peg1 d2)\n; cost = 7 (unit cost)"""


@pytest.mark.parametrize(
    "text",
    [
        PLAN,
        f"moves = {TRIPLES}",
        json.dumps({"moves": SEVEN}, indent=2),
        json.dumps([{"disk": d, "from": x, "to": y} for d, x, y in SEVEN], indent=2),
        "7\n" + "\n".join(written("{i} {j}")),
        " ".join(ARROWS),
        "The moves are: " + ", then ".join(ARROWS) + ". That is all.",
        "1. A>C 2. A>B 3. C>B 4. A>C 5. B>A 6. B>C 7. A>C",
        "\\boxed{" + ", ".join(written("\\text{{{A}}} \\to \\text{{{B}}}")) + "}\nSo it takes \\boxed{7} moves.",
        "| Step | Disk | From | To |\n|---|:-:|---|---|\n" + "\n".join(written("| {k} | {d} | {A} | {B} |")),
        "step;disk;from;to\n" + "\n".join(written("{k};{d};{i};{j}")),
        f"Format: moves = [[disk id, from peg, to peg], ...]\nStart: [[3, 2, 1], [], []]\nmoves = {TRIPLES}\n"
        "```\n[[], [], [3, 2, 1]]\n```",
        "\n[[3, 2], [], [1]]\n".join(written("[{d}, {x}, {y}]")),
        "First we move 2 disks from A to B.\n" + "\n".join([*ARROWS[:3], "Now for the big one", *ARROWS[3:], "Done!"]),
        "A>B, hmm\nA>B\n</think>\n" + "\n".join(ARROWS),
    ],
)
def test_whole_replies_are_read(text):
    assert outcome(pk.verify(HANOI, text)) == ("optimal", 7, None)


PLANBENCH = """[PLAN]
unstack the red block from on top of the blue block
put down the red block
pick up the blue block
stack the blue block on top of the red block
[PLAN END]
pick up the red block"""


@pytest.mark.parametrize(
    ("puzzle", "text", "length"),
    [
        (p.Rings(3), "下第1环，下第3环\n上第1环\n下第2环\n下第1环", 5),
        (p.Rings(3), "1 3 1 2 1", 5),
        (p.Rings(3), "5\ndown 1\ndown 3\nup 1\ndown 2\ndown 1", 5),
        (p.Rings(3), "1 down 1\n2 down 3\n3 up 1\n4 down 2\n5 down 1", 5),
        (p.Rings(2, double=True), "DOWN 1 2.", 1),
        (p.Checkers(1), "moves = [['R', 0, 1], ['B', 2, 0], ['R', 1, 2]]\n['B', '_', 'R']", 3),
        (p.River(2), '[["A2", "a2"], ["A2"], ["A1", "A2"], ["A1"], ["A1", "a1"]]', 5),
        (p.River(1, kind="missionaries"), "1M 1C", 1),
        (p.Blocks(start="AB/C/-", goal="A/B/C"), 'moves = [["C", 1, 2], ["B", 0, 1]]', 2),
        (p.Blocks(start="blue red", goal="blue on red", table=True), PLANBENCH, 2),
        (p.Blocks(start="BA", goal="AB", table=True), "(unstack a b)\n(put-down a)\n(pick-up b)\n(stack b a)", 2),
        *[(p.Sliding(start="_ 1 2/4 5 3"), text, 3) for text in ("rrd", "RIGHT, RIGHT, DOWN", "R2D", "1 2 3")],
        (p.Rushhour(start="..B.....B...AAB" + "." * 21), "b+3, A+4", 2),
        (p.Lightsout(3, start="010/111/010"), "(2, 2)\n".replace("2", "1"), 1),
        (p.Pancake(start="3 1 2"), "[3, 2]", 2),
        (p.Hanoi(0), "", 0),
    ],
)
def test_each_familys_own_forms_are_read(puzzle, text, length):
    assert outcome(pk.verify(puzzle, text)) == ("optimal", length, None)


@pytest.mark.parametrize(
    ("puzzle", "text", "rule"),
    [
        (HANOI, "[2, 0, 2]", "the top of peg A is disk 1, not disk 2"),
        (HANOI, "#2: A->C", "not disk 2"),
        (HANOI, "[1, 0, 3]", "no peg 3"),
        (HANOI, "(move d1 d3 peg2)", "does not rest directly on disk 3"),
        (HANOI, "(move d1 d2 peg2) (move d2 d3 peg2)", "peg B is not clear"),
        (p.River(2), '["A1", "a2"]', "in the boat, a2 is with A1"),
        (p.River(2), '[["a1", "a2"], []]', "not 0"),
        (p.Checkers(2), "['R', 0, 2]", "other colour"),
        (p.Sliding(), "down", "cannot go down"),
        (p.Rushhour(), "A+1", "blocked by L"),
        (p.Blocks(start="blue red", table=True), "pick up the red block\nput down the red block", "not on the table"),
    ],
)
def test_a_move_that_reads_but_breaks_a_rule_is_illegal(puzzle, text, rule):
    result = pk.verify(puzzle, text)
    assert (result.verdict, rule in result.reason) == ("illegal", True), result


@pytest.mark.parametrize("form", ["Move disk {d} from {A} to {B}", "[{d}, {x}, {y}],", "{i} {j}", "{k}. {A} -> {B}"])
@pytest.mark.parametrize(
    "junk", ["Mvoe disk 1 form A to C", "Move disk one from A", "[1, ?, 2]", "A -> ?", "1 2 3 4 5", "xyzzy"]
)
def test_a_garbled_line_is_an_error_with_its_number(form, junk):
    lines = written(form)
    result = pk.verify(HANOI, "\n".join([*lines[:3], junk, *lines[3:]]))
    assert (result.verdict, result.first_error, "Line 4" in result.reason) == ("malformed", 4, True), result


def test_a_garbled_move_is_not_skipped_at_either_end_or_within_a_line():
    lines = written(FORMS[0])
    for text in ["Move disk 1 frm A to B", *lines], [*lines, "Move disk 1 frm C to B"], ["A>C, A>?, C>B"]:
        assert pk.verify(HANOI, "\n".join(text)).verdict == "malformed"
    assert pk.verify(HANOI, [*lines, "That is all"]).verdict == "malformed"


@pytest.mark.parametrize(
    "text",
    [f"moves = {TRIPLES}"[:-1], *("\n".join(written(form)) for form in (FORMS[0], "{d} {i} {j}", "{k}. {A} -> {B}"))],
)
def test_a_list_cut_anywhere_is_incomplete(text):
    for end in range(len(text) // 3, len(text)):
        result = pk.verify(HANOI, text[:end])
        assert result.verdict == "incomplete", (text[:end], result)
    assert (result.code, result.length, result.distance_left) == ("cut_off", 6, 1)


@pytest.mark.parametrize("text", ["", "I cannot solve this.", "moves = []", "<think>A>C", "[[3, 2, 1], [], []]"])
def test_no_moves_at_all_is_malformed(text):
    assert (result := pk.verify(HANOI, text)).verdict == "malformed"
    assert result.code == "no_moves"


@pytest.mark.parametrize(
    "reply", ["```\n{}\n```\nNo:\n```\n{}\n```", "{}\nWait, that is wrong.\n{}", "{}\n<result>{}</result>"]
)
def test_the_last_list_is_judged_whether_or_not_it_is_the_better(reply):
    right, wrong = "\n".join(ARROWS), "A>C\nA>C"
    for texts, verdict in ((wrong, right), "optimal"), ((right, wrong), "illegal"):
        result = pk.verify(HANOI, reply.format(*texts))
        assert (result.verdict, result.candidates) == (verdict, 2)


def test_a_reading_is_never_chosen_because_it_solves():
    result = pk.verify(p.Hanoi(1, source="B"), "1 2")
    assert (result.verdict, result.reading) == ("illegal", ("from-1",))
    assert "With --reading from-0 these moves would solve" in str(result)
    assert "does not show whether pegs are numbered from 0 or from 1" in str(result)
    assert pk.verify(p.Hanoi(1, source="B"), "1 2", reading="from-0").verdict == "optimal"
    board = p.Sliding(start="_ 1 2/4 5 3")
    assert "--reading tile" in str(result := pk.verify(board, "L2U"))
    assert (result.verdict, pk.verify(board, "L2U", reading="tile").verdict) == ("illegal", "optimal")
    with pytest.raises(pk.UsageError, match="Did you mean 'from-0'"):
        pk.verify(board, "L2U", reading="from0")


def test_a_count_that_disagrees_is_reported():
    result = pk.verify(HANOI, "8\n" + "\n".join(written("{i} {j}")))
    assert (result.verdict, result.notes) == ("optimal", ("The text states a count of 8, but the list has 7 moves.",))


@pytest.mark.long
@pytest.mark.parametrize("joint", ["\n", ", "])
def test_memory_does_not_grow_with_the_list(tmp_path, joint):
    peaks = []
    for pairs in 7_000, 15_000:
        (tmp_path / "moves").write_text(f"[1, 0, 1]{joint}[1, 1, 0]{joint}" * pairs + "[1, 0, 2]")
        tracemalloc.start()
        result = pk.verify(p.Hanoi(1), tmp_path / "moves")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        assert (result.verdict, result.length) == ("suboptimal", 2 * pairs + 1)
    assert peaks[1] < 1.3 * peaks[0] + 500_000


def test_a_file_past_the_limit_is_refused(tmp_path):
    with (tmp_path / "moves").open("wb") as file:
        file.truncate((1 << 30) + 1)
    with pytest.raises(pk.UsageError, match="larger than 1 GiB"):
        pk.verify(HANOI, tmp_path / "moves")


PIECES = [*"AB12 0\n[](){},.:#|-'\"", "->", "move ", "```", "<answer>", "\\boxed{", "moves = [", "up", "a1", "R", "²"]


@pytest.mark.long
@pytest.mark.parametrize("line", SMALL[::2])
@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_any_text_gets_a_verdict(line, text):
    row = {"puzzle": line.split()[0], "params": line.partition(" ")[2], "answer": text}
    assert pk.grade([row], max_seconds=0.01).results[0]["verdict"]


def test_float_columns_and_terminal_colours():
    assert pk.verify(p.Hanoi(2), "disk,from,to\n1.0,A,B\n2.0,A,C\n1.0,B,C").verdict == "optimal"
    assert pk.verify(p.Hanoi(1), "\x1b[32mMove disk 1 from A to C\x1b[0m").verdict == "optimal"
    assert pk.verify(p.Hanoi(1), "move 1.5 from A to C").verdict == "malformed"


@pytest.mark.parametrize(("sign", "encoding"), [("\u2013", "cp1252"), ("\u2192", "utf-8"), ("\u5230", "utf-16")])
@pytest.mark.parametrize("sample", [4100, 4104, 1 << 22])
def test_the_encoding_of_a_file_with_no_words_is_told_from_its_start(sign, encoding, sample, tmp_path, monkeypatch):
    monkeypatch.setattr("puzzlekit.notation.encoding._SAMPLE_BYTES", sample)
    for text in f"A{sign}C\n", f"A{sign}C\n" * 3000:
        (tmp_path / "moves").write_bytes(text.encode(encoding))
        with open_text(tmp_path / "moves") as stream:
            assert stream.read() == text
