"""Measures `replay` against its floors, in one run. See docs/performance.md."""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from support import workload  # noqa: E402

EVENTS = 5_200_000
SMALL_BYTES = 2_000_000
VIEWS = "SELECT * FROM regions ORDER BY start; SELECT * FROM kernels ORDER BY start"


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def seconds_of(*command: str | Path) -> float:
    began = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - began


class Bench:
    def __init__(self, build: Path, work: Path) -> None:
        self.program, self.floor = build / "rocm-lttng", build / "tests" / "floor"
        self.work, self.trace = work, work / "trace"

    def generate(self, name: str, events: int) -> Path:
        print(f"generating {events:,} events", file=sys.stderr)
        return workload.write(self.work / name, -(-events // workload.EVENTS_PER_STEP))

    def small_database(self) -> Path:
        steps = workload.BLOCK_STEPS
        while (path := workload.write(self.work / "small.db", steps)).stat().st_size < SMALL_BYTES:
            steps += workload.BLOCK_STEPS
        return path

    def clear(self) -> None:
        shutil.rmtree(self.trace, ignore_errors=True)

    def replay_seconds(self, database: Path) -> float:
        return seconds_of(self.program, "replay", database, "-o", self.trace)

    def floor_seconds(self, *arguments: str | Path) -> float:
        return float(output_of(self.floor, *arguments).split()[0])

    def peak_mib(self, database: Path) -> tuple[int, float]:
        """The events, and the peak resident memory of the largest process."""
        self.clear()
        peak = self.work / "peak"
        replay = (self.program, "replay", database, "-o", self.trace, "--json")
        report = json.loads(output_of("/usr/bin/time", "-f", "%M", "-o", peak, *replay))
        return report["events"], int(peak.read_text()) / 1024

    def times(self, jobs: dict[str, Callable[[], float]], rounds: int) -> dict[str, list[float]]:
        """Jobs take turns, so that a slow spell hits them all. Each is timed on its second go."""
        found: dict[str, list[float]] = {name: [] for name in jobs}
        os.sync()
        for number in range(rounds):
            print(f"round {number + 1} of {rounds}", file=sys.stderr)
            for name, job in jobs.items():
                self.clear()
                job()
                self.clear()
                found[name].append(job())
        return found


def measure(bench: Bench, options: argparse.Namespace) -> bool:
    """Prints the tables. True if every target is met."""
    database: Path = options.database or bench.generate("run.db", EVENTS)
    small: Path = options.small or bench.small_database()
    events, peak = bench.peak_mib(database)
    times = bench.times(
        {
            "replay": lambda: bench.replay_seconds(database),
            "floor (a): bare tracepoint loop": lambda: bench.floor_seconds(
                "fire", database, bench.trace
            ),
            "floor (b): SQLite yields the columns": lambda: bench.floor_seconds("read", database),
            "SQLite steps, and no value is taken": lambda: bench.floor_seconds("step", database),
            "sqlite3 prints two views": lambda: seconds_of("sqlite3", "-readonly", database, VIEWS),
            f"replay of {small.stat().st_size / 1e6:.1f} MB": lambda: bench.replay_seconds(small),
        },
        options.rounds,
    )
    replay, fire, read, step, views, quick = [statistics.median(runs) for runs in times.values()]
    more_events, more_peak = bench.peak_mib(
        options.tenfold or bench.generate("tenfold.db", 10 * events)
    )

    print(f"{events:,} events from {database.stat().st_size / 1e6:.0f} MB\n")
    print("| Work | Median | Range |\n| --- | --- | --- |")
    for name, runs in times.items():
        print(f"| {name} | {statistics.median(runs):.2f} s | {min(runs):.2f}-{max(runs):.2f} s |")
    targets = [
        ("replay / the slower floor", replay / max(fire, read), 1.5),
        ("replay / sqlite3", replay / views, 1.0),
        ("seconds for the small database", quick, 0.75),
        ("peak MiB", peak, 128),
        (f"peak MiB at {more_events:,} events", more_peak, round(min(128, 1.1 * peak), 1)),
    ]
    print("\n| Measure | Result | Limit |\n| --- | --- | --- |")
    for name, result, limit in targets:
        print(f"| {name} | {result:.2f} | {limit}{'' if result <= limit else ', MISSED'} |")
    print(
        f"| replay / the slower floor, if (b) takes no value | {replay / max(fire, step):.2f} | |"
    )
    return all(result <= limit for _, result, limit in targets)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"), help="default: build")
    parser.add_argument("--database", type=Path, help="default: a generated one")
    parser.add_argument("--tenfold", type=Path, help="one with ten times the rows")
    parser.add_argument("--small", type=Path, help="one of about 2 MB")
    parser.add_argument("--work", type=Path, help="a folder with 20 GB free; default: the build's")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=options.work or options.build) as work:
        return 0 if measure(Bench(options.build.resolve(), Path(work)), options) else 1


if __name__ == "__main__":
    sys.exit(main())
