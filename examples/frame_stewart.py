"""Is Frame and Stewart's method optimal? And from which size is some state farther from the start than the goal is?

With `--full` it goes as far as the manual's table, in a few minutes. It prints:
4 pegs: Frame-Stewart is optimal for n = 1..6: 1, 3, 5, 9, 13, 17
5 pegs: Frame-Stewart is optimal for n = 1..5: 1, 3, 5, 7, 11
6 pegs: Frame-Stewart is optimal for n = 1..4: 1, 3, 5, 7
4 pegs: the radius equals the distance for n = 1..6
5 pegs: the radius equals the distance for n = 1..5
6 pegs: the radius equals the distance for n = 1..4
"""

import sys

import puzzlekit

FULL = "--full" in sys.argv
SEARCHED = {4: 21, 5: 18, 6: 16} if FULL else {4: 6, 5: 5, 6: 4}  # the most disks, by the number of pegs
EXPLORED = {4: 17, 5: 15, 6: 14} if FULL else SEARCHED
LIMITS = {"max_seconds": 600, "max_memory": "8G", "workers": 1, "store": "frame_stewart.db", "guess": False}

for pegs, most in SEARCHED.items():
    rows = puzzlekit.sweep("hanoi", n=range(1, most + 1), pegs=pegs, solver="frame-stewart", **LIMITS).rows
    doubtful = next((row for row in rows if not row["solver_optimal"]), None)
    if doubtful:
        print(f"{pegs} pegs: at n = {doubtful['params']['n']} it is {doubtful['status']}: {doubtful['distance']}")
        rows = rows[: rows.index(doubtful)]
    minima = ", ".join(str(row["distance"]) for row in rows)
    print(f"{pegs} pegs: Frame-Stewart is optimal for n = 1..{len(rows)}: {minima}")

for pegs, most in EXPLORED.items():
    swept = puzzlekit.sweep("hanoi", n=range(1, most + 1), pegs=pegs, measure="distance,radius", **LIMITS)
    rows = [row for row in swept.rows if row["status"] == "solved"]
    exceeding = [row for row in rows if row["radius"] > row["distance"]]
    if exceeding:
        row = exceeding[0]
        found = f"n = {row['params']['n']}, with {row['radius']} against {row['distance']}"
        print(f"{pegs} pegs: the radius first exceeds the distance at {found}")
    else:
        print(f"{pegs} pegs: the radius equals the distance for n = 1..{len(rows)}")
