"""The size of the player's page, and the time to make it. Run: python benchmarks/player.py"""

import tempfile
from pathlib import Path

from measure import MIB, main, ours, row

MOST_BYTES = 2_000_000
PUZZLES = [
    "sliding start=8,6,7/2,5,4/3,_,1",
    "sliding start=5,1,7,3/9,2,11,4/13,6,15,8/_,10,14,12",
    "cube n=2 scramble=RUF'R2UF2R'U",
    "cube scramble=RUF'D2LB",
    "lightsout n=5",
    "hanoi n=10",
    "hanoi n=16",
]


def pages() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for puzzle in PUZZLES:
            made = ours(f"show {puzzle} -o {folder}/x.html", {"outcome": "solved"})
            if made.json["notes"][1:]:
                raise SystemExit(f"{puzzle} cannot be played in all states: {made.json['notes'][1]}")
            size = Path(folder, "x.html").stat().st_size
            measured = f"{size / 1e6:.2f} MB; made in {made.seconds:.1f} s, {made.peak // MIB} MiB"
            row(f"`show {puzzle}`", measured, "2 MB", size < MOST_BYTES)


if __name__ == "__main__":
    main([pages])
