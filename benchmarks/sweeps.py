"""What a sweep adds to each cell. Run: python benchmarks/sweeps.py [SECTION...]"""

import tempfile

from measure import main, ours, row

GRID = "sweep jugs capacities=2+3,3+4,2+5,3+5,4+5,3+7,2+7,4+7,5+6,5+7 amount=0..99 --no-guess"


def timed(where: str, flags: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        found = ours(f"{GRID} --store {folder}/runs.db {flags}", {"unsaved": 0})
    rows = found.json["rows"]
    assert {one["status"] for one in rows} == {"solved", "unsolvable"}
    each, inside = 1000 * found.seconds / len(rows), 1000 * sum(one["seconds"] for one in rows) / len(rows)
    measured = f"{each:.1f} ms a cell in all; each keeps one of two workers busy for {inside:.1f} ms"
    row(f"{len(rows):,} tiny cells with a store, {where}", measured, "20 ms", each <= 20)


def overhead() -> None:
    from distributed import LocalCluster

    timed("local", "")
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster:
        timed("on Dask", f"--cluster {cluster.scheduler_address}")


if __name__ == "__main__":
    main([overhead])
