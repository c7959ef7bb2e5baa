"""Results in a real Jupyter kernel."""

import pytest
from jupyter_client.manager import run_kernel

SETUP = """
import puzzlekit as pk
from puzzlekit.puzzles import Hanoi

class Marked(pk.Puzzle):
    start, goal = "<script>", None
    def successors(self, state):
        return []
"""


@pytest.fixture(scope="module")
def shown(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("IPYTHONDIR", str(tmp_path_factory.mktemp("ipython")))
        with run_kernel() as kernel:

            def run(code):
                messages = []
                assert (
                    kernel.execute_interactive(code, output_hook=messages.append, timeout=60)["content"]["status"]
                    == "ok"
                )
                return next((m["content"]["data"] for m in messages if m["msg_type"] == "execute_result"), None)

            run(SETUP)
            yield run


def test_each_result_has_a_text_and_an_html_form(shown):
    for code, text, html in [
        ("pk.distance(Hanoi(3))", "7", ">7</pre>"),
        ("pk.solve(Hanoi(3))", "7 moves, optimal", "7 moves, optimal"),
        ("pk.explore(Hanoi(3))", "27 states", "27 states"),
        ("pk.verify(Marked(), [])", "incomplete: After 0 legal moves the state is <script>", "is &lt;script&gt;,"),
        ("pk.sample(Hanoi(1), distance=0)", "start", "<td>C</td>"),
        ("pk.grade([dict(puzzle='rings', params='n=1', answer='down 1')])", "puzzle", "<td>rings</td>"),
        ("pk.sweep('hanoi', n=[3, 4])", "n  distance\n3  7\n4  15", "<tr><td>4</td><td>15</td></tr>"),
        ("pk.show(Hanoi(1))", "<a html view", "<iframe"),
    ]:
        forms = shown(code)
        assert forms["text/plain"].startswith(text), code
        assert html in forms["text/html"], code


def test_a_limit_ends_a_puzzles_endless_loop_in_a_kernel(shown):
    code = (
        "class Hangs(Marked):\n def successors(self, state):\n  while True: pass\npk.distance(Hangs(), max_seconds=0)"
    )
    assert shown(code)["text/plain"].startswith("unknown")
