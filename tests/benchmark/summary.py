"""Measures `summary` against the sqlite3 shell's GROUP BY queries, in one run."""

import json

from timing import Bench, Target, main, make_parser, output_of, seconds_of

# Only the flat profile of calls and kernels: no self time, engines, memory or anomalies.
GROUPS = """SELECT count(*), sum(ns), avg(ns), min(ns), max(ns), avg(1.0 * ns * ns)
    FROM (SELECT category, name, "end" - start AS ns FROM {}) GROUP BY category, name;"""
QUERIES = GROUPS.format("regions") + GROUPS.format("kernels")
NOT_QUERIED = ("memory_copy", "memory_allocation", "scratch_memory")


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
    return [("summary / sqlite3", whole / queries, 1.0), ("peak MiB", peak, 128)]


if __name__ == "__main__":
    parser = make_parser(__doc__)
    parser.set_defaults(rounds=3)
    main(parser, measure)
