"""Makes the pictures of the README and the manual. Run: python docs/make_pictures.py"""

from pathlib import Path
from runpy import run_path

import puzzlekit
from puzzlekit.puzzles import Hanoi

FOLDER = Path(__file__).with_name("pictures")

FOLDER.mkdir(exist_ok=True)
puzzlekit.show(Hanoi(4), output=FOLDER / "hanoi.gif")
puzzlekit.show(Hanoi(4, routes="cyclic"), graph=True, output=FOLDER / "graph.png")
comparison = run_path(str(FOLDER.parents[1] / "examples" / "compare_algorithms.py"))["comparison"]
puzzlekit.plot(comparison(), output=FOLDER / "expansions.png")
