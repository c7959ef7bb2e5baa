"""Whole replies, of the kinds that language models write. All are made up, and their verdicts are model-labelled."""

# ruff: noqa: RUF001

import json
import re

import attrs
import pytest
from hypothesis import given
from hypothesis import strategies as st

import puzzlekit as pk
from puzzlekit import puzzles as p
from puzzlekit.authoring import as_state

from helpers import SMALL, small

HANOI = p.Hanoi(2)
TWO = p.Blocks(table=True, start="green white", goal="green on white")
THREE = p.Blocks(table=True, start="pink/gray/teal", goal="pink on gray+teal on pink")
BOARD = p.Sliding(start="1 2 3/4 5 6/_ 7 8")
PLAN = ["Unstack white from green", "Put down white", "Pick up green", "Stack green on white"]
WORDED = ["Move disk 1 from A to B", "Move disk 2 from A to C", "Move disk 1 from B to C"]


class Door(pk.Puzzle):
    start, goal = 0, 2

    def successors(self, state):
        yield from [[("take key", 1)], [("open door", 2)], []][state]


class Crate(pk.Puzzle):
    """A man and a crate on a line. A capital letter is a move that pushes the crate."""

    start = 2, 3

    def is_goal(self, state):
        return state == (0, 5)

    def successors(self, state):
        man, crate = state
        if man > 0:
            yield "l", (man - 1, crate)
        if man + 1 < crate:
            yield "r", (man + 1, crate)
        elif crate < 6:
            yield "R", (man + 1, crate + 1)


@attrs.frozen
class Tubes(pk.Puzzle):
    start, goal = (2, 0, 0), (0, 1, 1)

    def successors(self, state):
        for a in range(3):
            for b in range(3):
                if a != b and state[a]:
                    yield (a, b), tuple(held - (at == a) + (at == b) for at, held in enumerate(state))


def numbered(lines, first=1):
    return "".join(f"{k}. {line}\n" for k, line in enumerate(lines, first))


def bullets(lines):
    return "".join(f"- {line}\n" for line in lines)


def outcome(puzzle, text, **wording):
    result = pk.verify(puzzle, text, **wording)
    return result.verdict, result.first_error or result.length


@pytest.mark.parametrize(
    "text",
    [
        f"My steps:\n{numbered(PLAN)}\nIn the requested layout:\n[PLAN]\n{numbered(PLAN)}[PLAN END]",
        f"{numbered(PLAN)}\n{numbered(PLAN)}",
        f"{numbered(PLAN)}\nOr briefly\n{bullets(PLAN)}",
        f"{bullets(PLAN)}\nIn other words:\n{bullets(PLAN)}",
        "\n".join([*PLAN, "", "Once more:", *PLAN]),
        f"{numbered(PLAN)}\n**Why it works:**\n- Finally, pick up green and stack it on white, which is the goal.",
        f"{numbered(PLAN)}\nFinally, pick up green and stack it on white, which is the goal.",
        f"{numbered(PLAN)}\n### Explanation\n1. Put down white\n2. Pick up green",
        f"{numbered(PLAN)}\nRecap of the last two:\n```\nPick up green\nStack green on white\n```",
        f"{numbered(PLAN)}\nErklärung:\n- Unstack white from green, since it is in the way.\n- Dann ist es leicht.",
        f"Initial conditions:\n- The white block is on top of the green block.\n\nPlan:\n{numbered(PLAN)}"
        "\nFinal state:\n- The green block is on top of the white block.",
        numbered(f"**{step}.**\n   - Nothing covers it, so you can unstack it from the green block." for step in PLAN),
        numbered(f"{step}\n\n   *Reason:* We must put down the white block first.\n" for step in PLAN),
        numbered(f"{step}\n- Preconditions: clear\n- Effects: pick up is possible\n" for step in PLAN),
        numbered(f"**{step}**: this works, so you can stack it later." for step in PLAN),
        numbered(f"{step} (this is possible because the hand is empty)" for step in PLAN),
        numbered(f"{step} to make room for the next step." for step in PLAN),
        numbered(f"{step}\n   - *Action:* `{step.upper()}`" for step in PLAN),
        numbered(f"{step}\n```\n{step.lower()}\n```" for step in PLAN),
        numbered(f"**Go on:** {step}." for step in PLAN),
        "".join(
            f"### Step {k}: {step}\nThe hand allows it, so we stack it soon.\n\n" for k, step in enumerate(PLAN, 1)
        ),
        "".join(f"**Step {k}:**\n- Action: {step}\n- Result: fine\n\n" for k, step in enumerate(PLAN, 1)),
        f"1. Free the green block:\n   - {PLAN[0]}\n   - {PLAN[1]}\n2. Build:\n   - {PLAN[2]}\n   - {PLAN[3]}",
        f"{numbered(PLAN[:2])}\nNow both blocks are on the table.\n\n{numbered(PLAN[2:], 3)}",
        f"**Phase 1**\n{numbered(PLAN[:2])}\n**Phase 2**\n{numbered(PLAN[2:])}",
        f"Phase 1:\n```\n{numbered(PLAN[:2])}```\nPhase 2:\n```\n{numbered(PLAN[2:])}```",
        f"{numbered(PLAN[2:])}\nThat fails. A better plan:\n{numbered(PLAN)}",
        f"End it with [PLAN END], as asked.\n[PLAN]\n{numbered(PLAN)}[PLAN END]\n[PLAN]\npick up green",
        numbered([*PLAN, "Done!"]),
        f"{numbered(PLAN)}\nThis plan keeps the rules:\n1. Put down white\n2. Place green on white",
        f"{numbered(PLAN)}\nIt uses only these:\n- Pick up a block\n- Stack a block on top of another block",
        f"{numbered(PLAN)}\nIt gets there by:\n1. Removing white\n2. Pick up green and stack it on white, as required.",
        numbered(
            ["Unstack the white block", "Put it down", "Since it is clear, pick up green", "You stack it on white"]
        ),
        numbered([f"{PLAN[0]}\n   - Next, we put down white.", *PLAN[1:]]),
        "unstack(white, green)\nputdown(white)\npickup(green)\nstack(green, white)",
        "- **Action 1:** Unstack(White, Green)\n- **Action 2:** put_down(White)\n"
        "- **Action 3:** pick-up(Green)\n- **Action 4:** Stack(Green, White)",
        "Unstack the white block from on top of the green block and put it down. "
        "Pick up the green block from the table and stack it on top of the white block.",
        "Move white from green to the table\nMove the green block onto the white block",
        "step    0: UNSTACK WHITE GREEN\n        1: PUT-DOWN WHITE\n"
        "        2: PICK-UP GREEN\n        3: STACK GREEN WHITE",
        "| # | Action | Why |\n|---|---|---|\n" + "".join(f"| {k} | {s} | so, yes |\n" for k, s in enumerate(PLAN, 1)),
    ],
)
def test_a_plan_is_played_once_whatever_surrounds_it(text):
    assert outcome(TWO, text) == ("optimal", 2)


@pytest.mark.parametrize(
    "text",
    [
        "I used this:\n```python\ndef shift(k, source, target, spare):\n    pass\n```\n```\nmoves = [\n[1, 0, 1],\n"
        "[2, 0, 2],\n[1, 1, 2]\n]\n```",
        "<think>\ndisk,from,to\n1,0,2\nno\n</think>\ndisk,from,to\n1,0,1\n2,0,2\n1,1,2",
        "step,from_peg,to_peg,peg0,peg1,peg2\n1,0,1,2,1,\n2,0,2,,1,2,,\n3,1,2,,,2 1",
        "move_id,from_peg,to_peg\n1,0,1\n2,0,2\n3,1,2\nThat, then, is all.",
        "trial,rt_ms,from,to\n1,812,A,B\n1,530,A,C\n1,377,B,C",
        "no,from,to,A,B\n1,A,B,2,1\n# halfway, or nearly\n2,A,C,,1\n3,B,C,,",
        "A -> B (1)\nA -> C (2)\nB -> C (3)",
        "".join(f"\x1b[32m{line}\x1b[0m\n" for line in numbered(WORDED).splitlines()),
        "<b>A -> B</b> ✅\nA -> C ✓\nB -> C",
        json.dumps([{"disk": float(d), "from": a, "to": b} for d, a, b in ("1AB", "2AC", "1BC")], indent=1),
        "delay,from,to\n812,A,B\n530,A,C\n377,B,C",
        "Step  Disk  From  To\n1     1     A     B\n2     2     A     C\n3     1     B     C",
        "| Move | Disk | Source peg | Target peg | Peg A |\n|-|-|-|-|-|\n| 0 | - | - | - | 2 1 |\n"
        "| 1 | Disk 1 | Peg A | Peg B | 2 |\n| 2 | Disk 2 | Peg A | Peg C | |\n| 3 | Disk 1 | Peg B | Peg C | |",
        json.dumps([{"step": k, "to": b, "from": a, "disk": d} for k, d, a, b in ("11AB", "22AC", "31BC")], indent=1),
        "```json\n" + json.dumps({"solution": [{"move": move} for move in ("A->B", "A->C", "B->C")]}) + "\n```",
        "```json\n" + json.dumps(WORDED, indent=2) + "\n```",
        "Disk 1 moved from A to B\nDisk 2 goes from A to C\nTransfer disk 1 from B to C",
        "Take disk 1 from A and put it on B\nPut the large disk on C\nPlace the smallest disk onto peg C",
        "Move disk 1 (the smallest) from peg A (source) to peg B\nMove disk 2 to C from A\nmove_disk(1, B, C)",
        "Move disk 1 from left to middle\nMove disk 2 from left to right\n"
        "Move disk 1 from the middle peg to the right peg",
        "Move disk 1 from Source to Auxiliary\nMove disk 2 from Source to Destination\nMove disk 1 from Aux to Target",
        "A -> B (disk 1), A -> C (disk 2), B -> C (disk 1)",
        "A -> B (now disk 2 is free)\nA -> C (CA)\nB -> C",
        numbered(
            f"{step}\n   - State: [[2], [1], []]\n   - Move: {m}"
            for step, m in zip(WORDED, ["[1, 0, 1]", "[2, 0, 2]", "[1, 1, 2]"], strict=True)
        ),
        "1. Move disk 1 from 0 to 1. `[1, 0, 1]`\n2. Move disk 2 from 0 to 2. `[2, 0, 2]`\n3. Move disk 1 from 1 to 2.",
        f"**Step 1: Move 1 disks aside**\n1. {WORDED[0]}\n\n**Step 2: The largest**\n1. {WORDED[1]}\n\n"
        f"**Step 3: Move 1 disks on top**\n1. {WORDED[2]}",
        f"1. Move n-1 disks from A to B\n2. Move disk 2 from A to C\n3. Move n-1 disks on\n\nSo:\n{numbered(WORDED)}",
        f"{numbered(WORDED)}\nThe idea is this:\n1. Move n-1 disks aside\n2. Move disk 2 from A to C\n3. Move them on",
        f"{numbered(WORDED)}\nNo solution is shorter: it is impossible in fewer moves.",
        f"At first it seems that there is no solution.\n{numbered(WORDED)}",
        "ff: parsing domain file\nCueing down from goal distance:    2 into depth [1]\n\nff: found legal plan"
        "\n\nstep    0: MOVE D1 D2 PEG2\n"
        "        1: MOVE D2 PEG1 PEG3\n"
        "        2: MOVE D1 PEG2 D2\n     \n\n"
        "time spent:    0.00 seconds instantiating 12 easy, 0 hard action templates\n    0.00 seconds total time",
        "[t=0.002s, 10 KB] Solution found!\n[t=0.002s, 10 KB] Actual search time: 0.0001s\nmove d1 d2 peg2 (1)\n"
        "move d2 peg1 peg3 (1)\nmove d1 peg2 d2 (1)\n[t=0.002s, 10 KB] Plan length: 3 step(s).\nSolution found.",
        "0.000: (move d1 d2 peg2) [1.000]\n1.001: (move d2 peg1 peg3) [1.000]\n2.002: (move d1 peg2 d2) [1.000]",
    ],
)
def test_a_tower_is_moved_in_any_layout(text):
    assert outcome(HANOI, text) == ("optimal", 3)


@pytest.mark.parametrize(
    "text",
    [
        *(f"{head},from_peg,to_peg\n2,0,1\n1,0,2\n2,1,2" for head in ("disk_id", "Disk #", "size", "which", "id")),
        "from,to,diskMoved\nA,B,2\nA,C,1\nB,C,2",
        "| Step | Disk | Move |\n|-|-|-|\n| 1 | 2 | A -> B |\n| 2 | 1 | A -> C |\n| 3 | 2 | B -> C |",
        '[{"from": "A", "to": "B", "disk": 2}, {"from": "A", "to": "C"}, {"from": "B", "to": "C"}]',
        *(
            f"A -> B{named}\nA -> C\nB -> C"
            for named in (" (disk 2)", " [disk 2]", ": disk 2", ", disk 2", "  # disk 2")
        ),
        *(f"A -> B{named}\nA -> C\nB -> C" for named in (" (moving disk 2)", " - disk 2", " (disk 2 moves first)")),
        "A -> B (2)\nA -> C (1)\nB -> C (2)",
        "1. A -> B\n   - Disk: 2\n2. A -> C\n3. B -> C",
        "Move disk 1 from A to B (A -> C)\nA -> C\nB -> C",
        "Move disk 1 from A to B (disk 2)\nA -> C\nB -> C",
        "1. Move disk 1 from A to B\n   - Move: [2, 0, 1]\n2. A -> C\n3. B -> C",
        "Move the largest disk from A to B\nA -> C\nB -> C",
    ],
)
def test_all_that_a_step_names_is_checked(text):
    assert outcome(HANOI, text) == ("illegal", 1)


@pytest.mark.parametrize("at", range(4))
@pytest.mark.parametrize("step", ["Move 2 disks from A to C", "Move all the disks to C", "Think it over", "Swap them"])
@pytest.mark.parametrize("layout", [numbered, bullets, lambda lines: numbered(lines).replace(".", ":")])
def test_a_step_of_the_list_is_never_passed_over(layout, step, at):
    result = pk.verify(HANOI, f"Here it is:\n{layout([*WORDED[:at], step, *WORDED[at:]])}\nThat is all.")
    assert (result.verdict, result.first_error) == ("malformed", at + 1)
    assert all(step in quoted for quoted in re.findall("'(.*)'", result.reason))


@pytest.mark.parametrize(
    "text",
    [
        "\n".join([WORDED[0], "Move 2 disks from A to C", *WORDED[1:]]),
        "\n".join([WORDED[0], "Swap the two disks", *WORDED[1:]]),
        f"{WORDED[0]}, then move 2 disks from A to C\n{WORDED[1]}\n{WORDED[2]}",
        f"{WORDED[0]}. Move 2 disks from A to C.\n{WORDED[1]}\n{WORDED[2]}",
        f"{WORDED[0]} (then move disk 1 from B to C)\n{WORDED[1]}\n{WORDED[2]}",
        "1. A>B. 2. Think it over. 3. A>C 4. B>C",
        "a) A>B\nb) Think it over\nc) A>C\nd) B>C",
        "disk,from,to\n1,A,B\nboth,A,C\n2,A,C\n1,B,C",
        "[[1, 0, 1], [?], [2, 0, 2], [1, 1, 2]]",
        "(move d1 d2 peg2) (mvoe d1 peg2 peg3) (move d2 peg1 peg3) (move d1 peg2 d2)",
    ],
)
def test_a_step_without_a_number_is_never_passed_over(text):
    assert outcome(HANOI, text) == ("malformed", 2)


@pytest.mark.parametrize("layout", [numbered, bullets, "\n".join])
@pytest.mark.parametrize("at", range(3))
def test_an_unknown_step_is_illegal_where_any_text_may_be_a_move(layout, at):
    steps = ["take key", "open door"]
    assert outcome(Door(), "My solution\n" + layout([f"{steps[0]} (it is shiny)", steps[1]])) == ("optimal", 2)
    assert outcome(Door(), layout([*steps[:at], "climb the wall", *steps[at:]])) == ("illegal", at + 1)


@pytest.mark.parametrize("gap", ["...", "…", "... (5 more moves)", "[...]"])
@pytest.mark.parametrize(
    "text", ["moves = [\n[1, 0, 2],\n[2, 0, 1],\n{}\n[1, 0, 2]\n]", "A>C, A>B, {}, A>C", "1. A>C\n2. A>B\n{}\n7. A>C"]
)
def test_a_list_with_a_gap_is_incomplete(text, gap):
    result = pk.verify(p.Hanoi(3), text.format(gap))
    assert (result.verdict, result.code, result.length) == ("incomplete", "cut_off", 2)


def test_a_block_that_is_put_back_is_a_wasted_move():
    solution = "pick up pink\nstack pink on gray\npick up teal from the table\nstack teal on pink"
    result = pk.verify(THREE, f"pick up teal\nput down teal\n{solution}")
    assert (result.verdict, result.length, result.first_wasted) == ("suboptimal", 3, 1)
    assert outcome(TWO, "\n".join([PLAN[0], "Stack white on green", *PLAN])) == ("suboptimal", 3)
    assert outcome(TWO, "\n".join(["Pick up green", "Put down green", *PLAN])) == ("illegal", 1)
    assert outcome(THREE, solution.replace("pick up pink", "unstack pink from the table")) == ("illegal", 1)
    assert pk.show(THREE, moves=f"pick up teal\nput down teal\n{solution}").outcome == "suboptimal"


@pytest.mark.parametrize(
    "template",
    [
        "Lege Scheibe {item} von {source} nach {target}",
        "Pasa el disco {item} de {source} a {target}",
        "Déplacer le disque {item} depuis {source} vers {target}",
        "把圓盤{item}從{source}移到{target}",
        "円盤{item}を{source}から{target}へ移動",
        "Переместить диск {item} с {source} на {target}",
        "Siirrä kiekko {item} tangosta {source} tankoon {target}",
        "Von {source} nach {target} kommt Scheibe {item}",
        "Auf {target} kommt Scheibe {item} von {source}",
        "Zug {step}: {source} nach {target}",
        "{target} <- {source}",
    ],
)
@pytest.mark.parametrize("pegs", ["ABC", "123", "abc"])
def test_lines_that_share_a_skeleton_give_their_template(template, pegs):
    def written(moves):
        rows = [(k, d, pegs["ABC".index(a)], pegs["ABC".index(b)]) for k, (d, a, b) in enumerate(moves, 1)]
        return [template.format(step=k, item=d, source=a, target=b) for k, d, a, b in rows]

    right = written(["1AB", "2AC", "1BC"])
    result = pk.verify(HANOI, "Lösung:\n" + "\n".join(right))
    assert (result.verdict, result.reading[-1]) == ("optimal", template)
    assert outcome(HANOI, numbered(right), reading=result.reading) == ("optimal", 3)
    assert outcome(HANOI, numbered(written(["1AB", "2AB", "1BC"]))) == ("illegal", 2)
    assert outcome(HANOI, numbered([*right[:2], "Dreh alles um", right[2]])) == ("malformed", 3)


@pytest.mark.parametrize(
    "text",
    [
        "Disk 1 is on peg A\nDisk 2 is on peg A",
        "Move 1 disks from A to B\nMove 2 disks from A to C\nMove 1 disks from B to C",
        "Do not send disk 1 from A to B\nDo not send disk 2 from A to C\nDo not send disk 1 from B to C",
        "Move disk 1 from oak to elm\nMove disk 2 from oak to ash\nMove disk 1 from elm to ash",
        "Start: [[2, 1], [], []]\nGoal: [[], [], [2, 1]]",
    ],
)
def test_no_template_is_guessed_for_unclear_lines(text):
    assert pk.verify(HANOI, text).verdict == "malformed"


def test_names_and_a_template_pin_the_words(cli, tmp_path):
    trees = "Move disk 1 from oak to elm\nMove disk 2 from oak to ash\nMove disk 1 from elm to ash"
    assert "--names" in pk.verify(HANOI, trees).reason
    assert outcome(HANOI, trees, names="oak,elm,ash") == ("optimal", 3)
    assert outcome(HANOI, trees, names=["oak", "ash", "elm"]) == ("incomplete", 3)
    assert outcome(HANOI, "\n".join(WORDED), names="C,B,A") == ("illegal", 1)
    assert outcome(HANOI, "XY XZ YZ", names="X,Y,Z") == ("optimal", 3)
    (moves := tmp_path / "moves").write_text(
        "mitte bekommt 1 (links)\nrechts bekommt 2 (links)\nrechts bekommt 1 (mitte)"
    )
    words = "--names", "links,mitte,rechts", "--template", "{to} bekommt {disk} ({from})"
    assert cli("verify hanoi n=2 --moves", moves, *words).status == 0
    assert cli("show hanoi n=2 --moves", moves, *words, "-o", tmp_path / "page.html").status == 0
    assert outcome(HANOI, "\n".join(WORDED), template="{} nach {}") == ("malformed", 1)
    assert outcome(Tubes(), "Gieße 0 in 1\nGieße 0 in 2") == ("optimal", 2)
    assert outcome(Tubes(), "1 erhält von 0\n2 erhält von 0", template="{part2} erhält von {part1}") == ("optimal", 2)


@pytest.mark.parametrize(
    ("puzzle", "wording", "remedy"),
    [
        (HANOI, {"names": "a,b"}, "Give 3 names"),
        (HANOI, {"names": "a,b,A"}, "must all differ"),
        (HANOI, {"template": "no slots"}, "has no slot"),
        (HANOI, {"template": "{colour} {to}"}, "{item} {source} {target}"),
        (Door(), {"names": "a,b"}, "no numbered places"),
    ],
)
def test_words_that_do_not_fit_are_refused(puzzle, wording, remedy):
    with pytest.raises(pk.UsageError, match=re.escape(remedy)):
        pk.verify(puzzle, "", **wording)


@pytest.mark.parametrize(
    ("puzzle", "text", "length"),
    [
        (HANOI, "[[2,1],[],[]]\n[[2],[1],[]]\n[[],[1],[2]]\n[[],[],[2,1]]", 3),
        (HANOI, "[[[2],[1],[]], [[],[1],[2]], [[],[],[2,1]]]", 3),
        (HANOI, [[[2, 1], [], []], [[2], [1], []], [[], [1], [2]], [[], [], [2, 1]]], 3),
        (HANOI, "AA\nBA\nBC\nCC", 3),
        (HANOI, "Start: A=[2,1] B=[] C=[]\n1. A=[2] B=[1] C=[]\n2. A=[] B=[1] C=[2]\n3. A=[] B=[] C=[2,1]", 3),
        (BOARD, "1 2 3\n4 5 6\n_ 7 8\n\n1 2 3\n4 5 6\n7 _ 8\n\n1 2 3\n4 5 6\n7 8 _", 2),
        (BOARD, "[[1,2,3],[4,5,6],[7,0,8]]\n[[1,2,3],[4,5,6],[7,8,0]]", 2),
        (p.Jugs(), "(0,0) -> (0,5) -> (3,2) -> (0,2) -> (2,0) -> (2,5) -> (3,4)", 6),
        (p.Pancake(start="3 1 2"), "3 1 2\n2 1 3\n1 2 3", 2),
        (Tubes(), "(2, 0, 0)\n(1, 1, 0)\n(0, 1, 1)", 2),
    ],
)
def test_a_list_of_states_is_a_solution(puzzle, text, length):
    assert outcome(puzzle, text) == ("optimal", length)


@pytest.mark.parametrize("line", [line for line in SMALL if "RR/G/B" not in line])
def test_the_states_of_any_solution_read_back(line):
    puzzle = small(line)
    states = [as_state(puzzle, puzzle.start)]
    for move in pk.solve(puzzle).moves:
        states.append(dict(puzzle.successors(states[-1]))[move])
    texts = list(map(puzzle.format_state, states))
    assert outcome(puzzle, numbered(texts, 0)) == ("optimal", len(states) - 1)
    assert outcome(puzzle, "\n".join([texts[0], *texts[2:]])) == ("illegal", 1)


@pytest.mark.parametrize("second", ["[[], [1], [2]]", "[[1, 2], [], []]", "[[2, 1], [], []]"])
def test_a_state_that_no_move_reaches_is_illegal(second):
    assert outcome(HANOI, f"[[2, 1], [], []]\n{second}\n[[], [], [2, 1]]") == ("illegal", 1)


@pytest.mark.parametrize(
    ("puzzle", "text", "expected"),
    [
        *(
            (Crate(), text, ("optimal", 6))
            for text in ("RRllll", "Solution: RR llll", "2R4l", "R2l4", "\\boxed{RRllll}")
        ),
        (Crate(), "rRllll", ("illegal", 1)),
        (BOARD, "7 left\n8 left", ("optimal", 2)),
        (BOARD, "1. Slide tile 7 to the left\n2. Tile 8: L", ("optimal", 2)),
        (BOARD, "1 right\n2 right", ("optimal", 2)),
        (BOARD, "7 right\n8 right", ("illegal", 1)),
        (BOARD, "right (tile 8)\nright", ("illegal", 1)),
        (BOARD, "1. right\n```\n1 2 3\n4 5 6\n7 0 8\n```\n2. right\n```\n1 2 3\n4 5 6\n7 8 0\n```", ("optimal", 2)),
        (p.Jugs(), '["fill B", "pour B->A", "empty A", "pour B->A", "fill B", "pour B->A"]', ("optimal", 6)),
        (
            p.Jugs(amount=2),
            "Fill the 5-liter jug (0, 5)\nPour from the 5L jug into the 3L jug -> (3, 2)",
            ("optimal", 2),
        ),
        (p.Jugs(), "fill the 4-liter jug", ("illegal", 1)),
        (
            p.River(2, kind="missionaries"),
            numbered(
                [
                    "2 cannibals cross",
                    "1 cannibal returns",
                    "Two missionaries go to the right bank",
                    "A missionary comes back",
                    "Send one missionary and one cannibal across",
                ]
            ),
            ("optimal", 5),
        ),
        (p.River(2, kind="missionaries"), "2 cannibals return", ("illegal", 1)),
        (p.River(1), "A1 and a1 cross the river", ("optimal", 1)),
    ],
)
def test_each_family_is_read_in_its_own_words(puzzle, text, expected):
    assert outcome(puzzle, text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "No schedule exists: four pairs cannot cross with two seats.",
        "There is no solution.",
        "<answer>impossible</answer>",
        "**Answer:** Unsolvable",
        "The puzzle with these numbers cannot be solved.",
        "It is impossible.",
        "Let me try:\n1. cross a1 a2\n2. cross a1\nEvery way is stuck, so the puzzle has no solution.",
        "This problem is unsolvable.\n\nWhy:\n1. cross a1 a2\n2. cross a1",
    ],
)
def test_a_claim_that_there_is_no_solution_is_judged(text):
    right, wrong = pk.verify(p.River(4), text), pk.verify(p.River(3), text)
    assert (right.verdict, right.code, right.unsolvable) == ("rightly_unsolvable", "claims_unsolvable", True)
    assert (wrong.verdict, wrong.code, wrong.minimum) == ("incomplete", "claims_unsolvable", 11)


def test_a_claim_is_right_only_when_that_is_proved(cli, tmp_path):
    (claim := tmp_path / "claim").write_text("There is no solution.")
    lines = "river n=4 kind=missionaries", "river n=3", "hanoi n=30 pegs=5 --engine python --max-seconds 0.05"
    assert [cli(f"verify {line} --moves", claim).status for line in lines] == [0, 1, 3]
    for text in "Is there no solution?", "<think>There is no solution.</think>", "If there is no solution, say so.":
        assert pk.verify(p.River(4), text).verdict == "malformed"


MARKERS = st.sampled_from(["{k}. ", "{k}) ", "- ", "Step {k}: ", "**Step {k}:** ", "({k}) ", "### Step {k}: "])
REMARKS = st.sampled_from(
    ["", ".", " (fine)", "\n   - Now we could move disk 2 from A to C.", ": it frees a peg", "\n"]
)
OPENINGS = st.sampled_from(
    ["", "Sure!\n\n", "## Plan\n", "Rules:\n1. One at a time\n2. Never on a smaller\n\nMoves:\n"]
)
ENDINGS = st.sampled_from(["", "\nThat takes 3 moves.", "\nWhy:\n- Move disk 1 from A to B to free disk 2.", "copy"])


@given(
    st.lists(st.sampled_from(["1AB", "2AC", "1BC", "1AC", "1CB"]), min_size=2, max_size=5),
    MARKERS,
    REMARKS,
    OPENINGS,
    ENDINGS,
)
def test_layout_never_changes_a_verdict(moves, marker, remark, opening, ending):
    lines = [f"Move disk {disk} from {source} to {target}" for disk, source, target in moves]
    body = "".join(f"{marker.format(k=k)}{line}{remark}\n" for k, line in enumerate(lines, 1))
    text = opening + body + (f"\nIn short:\n{numbered(lines)}" if ending == "copy" else ending)
    assert outcome(HANOI, text) == outcome(HANOI, list(map(HANOI.parse_move, lines)))


def test_a_long_reply_is_read_like_a_short_one(monkeypatch):
    monkeypatch.setattr("puzzlekit.notation.text_answer.MOST_HELD", 10)
    assert outcome(TWO, f"{numbered(PLAN[2:])}\nA better plan:\n{numbered(PLAN)}\nWhy:\n{bullets(PLAN[:1])}") == (
        "optimal",
        2,
    )
    assert outcome(HANOI, numbered(["Think it over", *WORDED])) == ("malformed", 1)
