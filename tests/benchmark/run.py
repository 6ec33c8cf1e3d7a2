"""Measures `replay` against its floors, in one run. See docs/performance.md."""

import json
import shutil
from pathlib import Path

from timing import Bench, Target, main, make_parser, output_of, seconds_of

from support import workload

SMALL_BYTES = 2_000_000
VIEWS = "SELECT * FROM regions ORDER BY start; SELECT * FROM kernels ORDER BY start"


def new_trace(bench: Bench) -> Path:
    shutil.rmtree(bench.work / "trace", ignore_errors=True)
    return bench.work / "trace"


def small_database(bench: Bench) -> Path:
    steps = workload.BLOCK_STEPS
    while (path := workload.write(bench.work / "small.db", steps)).stat().st_size < SMALL_BYTES:
        steps += workload.BLOCK_STEPS
    return path


def replay_seconds(bench: Bench, *arguments: str | Path) -> float:
    return seconds_of(bench.program, "replay", *arguments, "-o", new_trace(bench))


def replay_peak(bench: Bench, database: Path) -> tuple[int, float]:
    """The events, and the peak in MiB."""
    report, peak = bench.peak_mib(
        bench.program, "replay", database, "-o", new_trace(bench), "--json"
    )
    return json.loads(report)["events"], peak


def measure(bench: Bench) -> list[Target]:
    def floor(*arguments: str | Path) -> float:
        return float(output_of(bench.build / "tests/floor", *arguments).split()[0])

    database = bench.database()
    small: Path = bench.options.small or small_database(bench)
    events, peak = replay_peak(bench, database)
    print(f"{events:,} events from {database.stat().st_size / 1e6:.0f} MB\n")
    replay, fire, read, step, views, quick = bench.medians(
        {
            "replay": lambda: replay_seconds(bench, database),
            "floor (a): bare tracepoint loop": lambda: floor("fire", database, new_trace(bench)),
            "floor (b): SQLite yields the columns": lambda: floor("read", database),
            "SQLite steps, and no value is taken": lambda: floor("step", database),
            "sqlite3 prints two views": lambda: seconds_of("sqlite3", "-readonly", database, VIEWS),
            f"replay of {small.stat().st_size / 1e6:.1f} MB": lambda: replay_seconds(bench, small),
        }
    )
    print(f"\nreplay / the slower floor, if (b) takes no value: {replay / max(fire, step):.2f}")
    more_events, more_peak = replay_peak(
        bench, bench.options.tenfold or bench.generate("tenfold.db", 10 * events)
    )
    return [
        ("replay / the slower floor", replay / max(fire, read), 1.5),
        ("replay / sqlite3", replay / views, 1.0),
        ("seconds for the small database", quick, 0.75),
        ("peak MiB", peak, 128),
        (f"peak MiB at {more_events:,} events", more_peak, round(min(128, 1.1 * peak), 1)),
    ]


if __name__ == "__main__":
    parser = make_parser(__doc__)
    parser.add_argument("--tenfold", type=Path, help="one with ten times the rows")
    parser.add_argument("--small", type=Path, help="one of about 2 MB")
    main(parser, measure)
