"""The section `ranges` of `summary`, against plain SQL and against brute force."""

import random
import sqlite3
from collections import Counter, defaultdict
from contextlib import closing

import pytest
from harness import SOURCE

from support.rocpd import CPU, GPU0, PID, Run

PYTORCH = [*(SOURCE.parent / "shared").glob("db/*pytorch.rpd")]
T, US, MS = 5_000_000_000, 1000, 1_000_000


def ranges_of(program, *arguments):
    rows = program.report("summary", *arguments, "--section", "ranges")["ranges"]
    return {row["name"]: row for row in rows}


def launch(run, at, name, start, duration, **row):
    run.call("hipLaunchKernel", at, at + 1, **row)
    run.kernel(name, start, start + duration, **row)


@pytest.mark.parametrize("seed", range(4))
def test_nested_and_crossing_ranges_against_brute_force(program, seed):
    """The kernels run long after their launches, so only the launch can place them."""
    dice = random.Random(seed)
    ranges, launches = [], []
    with Run(program.work / "run.db") as run:
        for start in dice.sample(range(T, T + 4000, 2), 120):
            end = start + 2 * dice.choice((1, 10, 40, 200))
            ranges.append((start, end, PID + dice.randrange(2), dice.choice("abcdefg")))
            run.marker(ranges[-1][3], start, end, tid=ranges[-1][2])
        for number, at in enumerate(dice.sample(range(T + 1, T + 4000, 2), 300)):
            tid, name = PID + dice.randrange(2), dice.choice(("gemm", "relu", None))
            launches.append((at, tid, name, dice.randrange(1, 900)))
            start = T + MS + number * US
            run.call("hipLaunchKernel" if name else "hipMemcpyAsync", at, at, tid=tid)
            if name:
                run.kernel(name, start, start + launches[-1][3], tid=tid)
            else:
                run.copy(start, start + launches[-1][3], CPU, GPU0, 8, tid=tid)

    wanted = defaultdict(Counter)
    for at, tid, kernel, ns in launches:
        names = [
            name for start, end, own, name in sorted(ranges) if own == tid and start < at < end
        ]
        for name in set(names):
            wanted[name].update({"gpu_ns": ns, kernel: ns} if kernel else {"copy_ns": ns})
        if names and kernel:
            wanted[names[-1]]["self_gpu_ns"] += ns
    for *_, name in ranges:
        wanted[name]["calls"] += 1
    found = {
        name: +Counter(
            {key: row[key] for key in ("calls", "gpu_ns", "self_gpu_ns", "copy_ns")}
            | {kernel["name"]: kernel["gpu_ns"] for kernel in row["kernels"]}
        )
        for name, row in ranges_of(program, "run.db").items()
    }
    assert found == wanted


def write_steps(path):
    """Each step loads for 3 ms while the GPU is idle, and then runs two operators."""
    with Run(path) as run:
        launch(run, T - MS, "init", T - MS, MS)
        for step in range(3):
            now = T + step * 10 * MS
            run.marker(f"step {step + 9}", now, now + 4 * MS)
            run.marker("load", now, now + 3 * MS)
            for at, size in ((3 * MS, 64), (3 * MS + 10 * US, 128)):
                run.marker(f"aten::mm, seq = 1, sizes = [[{size}, 8]]", now + at, now + at + US)
            launch(run, now + 3 * MS, "gemm", now + 3 * MS, 2 * MS)
            launch(run, now + 3 * MS + 10 * US, "gemm_large", now + 5 * MS, 5 * MS)
    return path


def test_numbers_idle_time_and_the_tree(program):
    write_steps(program.work / "run.db")
    rows = ranges_of(program, "run.db")
    keys = ("calls", "gpu_ns", "self_gpu_ns", "idle_ns")
    assert {name: [row[key] for key in keys] for name, row in rows.items()} == {
        "step N": [3, 21 * MS, 0, 0],
        "aten::mm, seq = 1": [6, 21 * MS, 21 * MS, 0],
        "load": [3, 0, 0, 9 * MS],
    }
    assert rows["step N"]["kernels"] == [
        {"name": "gemm_large", "calls": 3, "gpu_ns": 15 * MS},
        {"name": "gemm", "calls": 3, "gpu_ns": 6 * MS},
    ]
    lines = program.run("summary", "run.db", "--section", "ranges").stdout.splitlines()
    column = lines[3].index("Range")
    assert [line[column:] for line in lines[4:7]] == ["step N", "  aten::mm, seq = 1", "  load"]
    assert lines[7].startswith("1.00 ms of kernels (4.5%) had no recorded launch inside")


def test_shapes_filters_and_limits(program):
    write_steps(program.work / "run.db")
    rows = program.report("summary", "run.db", "--shapes")["ranges"]
    assert {row["shapes"]: row["gpu_ns"] for row in rows if row["shapes"]} == {
        "[[64, 8]]": 6 * MS,
        "[[128, 8]]": 15 * MS,
    }
    row = ranges_of(program, "run.db", "--name", "large")["step N"]
    assert (row["calls"], row["gpu_ns"]) == (3, 15 * MS)
    row = ranges_of(program, "run.db", "--steps", "1-2")["step N"]
    assert (row["calls"], row["gpu_ns"]) == (2, 14 * MS)
    # The window holds a kernel, and not its launch.
    window = ("--begin", str(T + 6 * MS), "--end", str(T + 7 * MS))
    assert ranges_of(program, "run.db", *window)["step N"]["gpu_ns"] == 5 * MS
    result = program.report("summary", "run.db", "--top", "2")
    assert (result["range_count"], len(result["ranges"])) == (3, 2)


def test_without_calls_work_has_the_id_of_its_range(program):
    with Run(program.work / "run.db") as run:
        run.marker("epoch", T, T + 9 * US)
        run.marker("forward", T + US, T + 2 * US)
        run.kernel("gemm", T + MS, T + 2 * MS)
    rows = ranges_of(program, "run.db")
    assert (rows["epoch"]["gpu_ns"], rows["forward"]["self_gpu_ns"]) == (MS, MS)


def test_the_largest_of_many_names_is_kept_although_it_comes_last(program):
    with Run(program.work / "run.db") as run:
        for number in range(12_000):
            now = T + number * 10 * US
            run.marker(f"{number:x}th", now, now + US)
            launch(run, now, "k", now, US)
        run.marker("save", 2 * T, 2 * T + US)
        launch(run, 2 * T, "k", 2 * T, MS)
    result = program.report("summary", "run.db", "--section", "ranges", "--top", "1")
    assert [(row["name"], row["gpu_ns"]) for row in result["ranges"]] == [("save", MS)]


def test_a_very_deep_stack_keeps_both_ends(program):
    with Run(program.work / "run.db") as run:
        for depth in range(300):
            run.marker(f"{depth}th", T + depth, T + MS - depth)
        launch(run, T + US, "k", T + US, US)
    rows = ranges_of(program, "run.db")
    assert (rows["0th"]["gpu_ns"], rows["299th"]["self_gpu_ns"], len(rows)) == (US, US, 300)


# This file is not part of the project, so its absence is no failure.
@pytest.mark.parametrize("database", PYTORCH, ids=[path.stem for path in PYTORCH])
def test_a_pytorch_run_against_sql(program, database):
    with closing(sqlite3.connect(f"{database.as_uri()}?immutable=1", uri=True)) as db:
        db.executescript(
            """CREATE TEMP TABLE ranges AS SELECT args AS name, tid, start, "end" FROM api
                WHERE apiName = 'UserMarker' AND "end" > start;
            CREATE TEMP TABLE launches AS SELECT A.tid, A.start,
                sum(iif(opType LIKE 'Copy%', 0, O."end" - O.start)) AS gpu_ns,
                sum(iif(opType LIKE 'Copy%', O."end" - O.start, 0)) AS copy_ns
                FROM rocpd_api_ops L JOIN rocpd_api A ON A.id = api_id JOIN op O ON O.id = op_id
                GROUP BY A.id;
            CREATE INDEX by_start ON launches (start)"""
        )
        calls = dict(db.execute("SELECT name, count(*) FROM ranges GROUP BY 1"))
        sums = db.execute(
            """SELECT name, sum(gpu_ns), sum(copy_ns) FROM (SELECT DISTINCT name, L.* FROM ranges R
                CROSS JOIN launches L ON L.tid = R.tid AND L.start >= R.start AND L.start < R."end")
                GROUP BY 1"""
        ).fetchall()
    rows = ranges_of(program, database)
    assert {name: row["calls"] for name, row in rows.items()} == calls
    working = [row for row in rows.values() if row["gpu_ns"] + row["copy_ns"]]
    assert sorted((row["name"], row["gpu_ns"], row["copy_ns"]) for row in working) == sorted(sums)
    assert rows["aten::_scaled_mm"]["gpu_ns"] == 205_072_858
