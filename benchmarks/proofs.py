"""The symbolic engine, certificates and theorems. Run: python benchmarks/proofs.py [SECTION...]"""

import tempfile
from itertools import combinations, permutations
from pathlib import Path
from random import Random

from measure import GIB, HERE, MIB, main, ours, row, within

CYCLE = "hanoi pegs=4 routes=cyclic target=C"
RICHER = Path(HERE).parent / "tests/richer_families.py"


def symbolic() -> None:
    within("distance hanoi n=64 --engine symbolic", {"distance": 2**64 - 1}, 1)
    within("distance hanoi n=64 routes=cyclic --engine symbolic", {"distance": 9281930384193481307156643839}, 2)
    within("distance rings n=64 --engine symbolic", {"distance": 12297829382473034410}, 1)
    within("distance hanoi n=500 --engine symbolic", {"distance": 2**500 - 1}, 10)
    within("distance USER:MyHanoi n=64 --engine symbolic", {"distance": 2**64 - 1}, 5)
    within("distance USER:MyHanoi n=64 cyclic=true --engine symbolic", {"distance": 9281930384193481307156643839}, 5)
    within("distance USER:MyRings n=64 --engine symbolic", {"distance": 12297829382473034410}, 5)
    long, short = (ours(f"verify hanoi n={n} --solver recursive", {"verdict": "optimal"}) for n in (22, 16))
    measured = f"{long.seconds:.1f} s, {long.peak // MIB} MiB; n=16: {short.peak // MIB} MiB"
    row("`verify hanoi n=22 --solver recursive`", measured, "flat memory", long.peak < 1.2 * short.peak)


def cycle() -> None:
    within(f"distance {CYCLE} n=18", {"distance": 72444}, 20, 2 * GIB)
    for n, published in (21, {"distance": 353210}), (22, {}):
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "certificate.json")
            found = ours(f"distance {CYCLE} n={n} --certificate {file}", published, memory=6 * GIB)
            checked = ours(f"check {file} {CYCLE} n={n}", {"valid": True}, memory=6 * GIB)
            measured = (
                f"{found.json['distance']}: {found.seconds:.0f} s, {found.peak // MIB} MiB with its certificate "
                f"({file.stat().st_size // MIB} MiB, checked again in {checked.seconds:.0f} s)"
            )
        row(f"`distance {CYCLE} n={n}`", measured, "600 s, 6 GiB", found.seconds <= 600)


def theorems() -> None:
    arcs, seconds = ["".join(arc) for arc in permutations("ABC", 2)], []
    for routes in (set(routes) for size in range(3, 7) for routes in combinations(arcs, size)):
        if all(a + b in routes or {a + c, c + b} <= routes for a, b, c in permutations("ABC")):
            for source, target in permutations("ABC", 2):
                line = f"prove hanoi routes={'+'.join(routes)} source={source} target={target}"
                seconds.append(ours(line, {"status": "proved"}).seconds)
    work = f"`prove hanoi`, {len(seconds)} cases: each strongly connected graph and pair of pegs"
    row(work, f"slowest {max(seconds):.1f} s", "10 s", max(seconds) <= 10)
    within("prove rings double=true", {"status": "proved"}, 10)
    within("prove USER:MyHanoi", {"status": "proved"}, 10)
    refused = ours("prove hanoi pegs=4", {"status": "unknown"}, status=3)
    row("`prove hanoi pegs=4`", f"unknown, {refused.seconds:.0f} s", "60 s", refused.seconds <= 60)


def families() -> None:
    invented = ["Rainbow", "FourColours", "SkipThree", "Snug", "RainbowRound", "OddOnB", "EvenGoRound", "Turning"]
    invented += ["Magnets", "PaintedBases", "OneWayMagnets", "Coins", "NoThreeAlike", "Doubles"]
    zoo = ["zoo/switching_tower.py:Switching", "zoo/ziggurat.py:Ziggu"]
    files = [f"{HERE}/{name}" for name in (*zoo, *(f"variants.py:{name}" for name in invented))]
    for family in "hanoi", "rings", "rings double=true", "magnetic", *files:
        with tempfile.TemporaryDirectory() as folder:
            proof = ours(f"prove {family} --certificate {folder}/proof.json", {"status": "proved"})
            ours(f"check {folder}/proof.json", {"valid": True})
        procedures = ours(f"derive {family}", {"status": "proved"}).json["procedures"]
        values = ", ".join("-" if value is None else str(value) for value in proof.json["values"][:7])
        measured = f"{values}; `{proof.json['formula']}`; growth {proof.json['growth']}; {len(procedures)} procedures"
        row(f"`{family.rpartition(':')[2]}`", f"{measured}; {proof.seconds:.1f} s", "20 s", proof.seconds <= 20)


def solvers() -> None:
    for line in "hanoi", "hanoi routes=cyclic", "hanoi routes=linear", "rings":
        within(f"prove {line} --solver recursive", {"status": "proved"}, 20)
    for name in "Weighted", "Heavy", "Shortcut", "Sierpinski":
        for verb in "prove", "derive":
            within(f"{verb} {RICHER}:{name}", {"status": "proved"}, 20)


def two_states() -> None:
    random = Random(0)
    start, goal = ("".join(random.choices("ABC", k=200)) for _ in range(2))
    for family in "hanoi routes=AB+AC+BA+BC+CB", "hanoi routes=cyclic", f"{RICHER}:Heavy":
        found = ours(f"distance {family} n=200 start={start} goal={goal}", {"status": "solved"})
        work = f"`distance {family.rpartition(':')[2]} n=200`, between random states"
        row(work, f"{found.seconds:.1f} s", "5 s", found.seconds <= 5)
    within("distance magnetic n=200", {"status": "solved"}, 5)


if __name__ == "__main__":
    main([symbolic, cycle, theorems, families, solvers, two_states])
