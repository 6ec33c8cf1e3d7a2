"""Measures `summary` against the sqlite3 shell's GROUP BY queries, in one run."""

import json
import resource
from pathlib import Path

from timing import Bench, Target, main, make_parser, output_of, seconds_of

from support.rocpd import PID, Run

# Only the flat profile of calls and kernels: no self time, engines, memory or anomalies.
GROUPS = """SELECT count(*), sum(ns), avg(ns), min(ns), max(ns), avg(1.0 * ns * ns)
    FROM (SELECT category, name, "end" - start AS ns FROM {}) GROUP BY category, name;"""
QUERIES = GROUPS.format("regions") + GROUPS.format("kernels")
NOT_QUERIED = ("memory_copy", "memory_allocation", "scratch_memory")


def write_ranges(path: Path, count: int, length_ns: int) -> Path:
    """Ranges of different names on one thread, which start 10 ns apart."""
    with Run(path) as run:
        run.marker("first", 1, 2)
        each = f"WITH N(n) AS (VALUES (10) UNION ALL SELECT n + 1 FROM N LIMIT {count}) INSERT INTO"
        run.db.executescript(
            f"""{each} {run.table("event")} (id, category_id, extdata)
                SELECT n, {run.string("MARKER_CORE_RANGE_API")},
                json_object('message', printf('%x range', n)) FROM N;
            {each} {run.table("region")} (pid, tid, start, "end", event_id)
                SELECT {PID}, {PID}, 10 * n, 10 * n + {length_ns}, n FROM N"""
        )
    return path


def cpu_of_crossing_ranges(bench: Bench, count: int) -> float:
    database = write_ranges(bench.work / f"crossing-{count}.db", count, 20 * count)
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    for _ in range(5):
        output_of(bench.program, "summary", database)
    return float(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before)


def measure(bench: Bench) -> list[Target]:
    database = bench.database()
    shell = ("sqlite3", "-readonly", database, QUERIES)
    summary = (bench.program, "summary", database)

    text, peak = bench.peak_mib(*summary, "--json")
    rows = [row for row in json.loads(text)["categories"] if row["category"] not in NOT_QUERIED]
    ours = sum(row["total_ns"] for row in rows)
    theirs = sum(int(line.split("|")[1]) for line in output_of(*shell).splitlines())
    if ours != theirs:
        raise SystemExit(f"summary counts {ours} ns, and sqlite3 {theirs} ns")

    whole, _, _, queries = bench.medians(
        {
            "summary": lambda: seconds_of(*summary),
            "summary --section profile": lambda: seconds_of(*summary, "--section", "profile"),
            "report": lambda: seconds_of(bench.program, "report", database, "-o", "-"),
            "sqlite3 groups calls and kernels": lambda: seconds_of(*shell),
        }
    )
    names = write_ranges(bench.work / "names.db", 300_000, 5)
    _, names_peak = bench.peak_mib(bench.program, "summary", names, "--top", "0", "--json")
    crossing = cpu_of_crossing_ranges(bench, 50_000) / cpu_of_crossing_ranges(bench, 5_000)
    return [
        ("summary / sqlite3", whole / queries, 1.0),
        ("peak MiB", peak, 128),
        ("peak MiB with --top 0 on 300,000 names", names_peak, 128),
        ("CPU for 50,000 crossing ranges / for 5,000", crossing, 15),
    ]


if __name__ == "__main__":
    parser = make_parser(__doc__)
    parser.set_defaults(rounds=3)
    main(parser, measure)
