"""Measures `replay` on a whole job, and how its cost follows its input. See docs/performance.md."""

import json
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

from run import new_trace, replay_peak, replay_seconds
from timing import Bench, Target, main, make_parser, seconds_of

TIMED = ("region", "kernel_dispatch", "memory_copy", "memory_allocate", "sample")
BYTES_PER_FILE = 10**9


def tables(db: sqlite3.Connection, *bases: str) -> list[str]:
    names = db.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
    return [name for (name,) in names if name.startswith(tuple(f"rocpd_{b}" for b in bases))]


def edit(source: Path, target: Path) -> sqlite3.Connection:
    db = sqlite3.connect(shutil.copyfile(source, target), isolation_level=None)
    db.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")
    return db


def shuffle(source: Path, target: Path) -> Path:
    """A copy whose timed rows, arguments and counter values are stored in random order."""
    with closing(edit(source, target)) as db:
        for table in tables(db, *TIMED, "arg", "pmc_event"):
            columns = [f'"{row[1]}"' for row in db.execute(f"PRAGMA table_info({table})")][1:]
            listed = ", ".join(columns)
            db.executescript(
                f"""CREATE TEMP TABLE mixed AS SELECT {listed} FROM {table} ORDER BY random();
                DELETE FROM {table}; INSERT INTO {table} ({listed}) SELECT * FROM mixed;
                DROP TABLE mixed"""
            )
    return target


def make_job(bench: Bench, model: Path) -> Path:
    """Copies of one run, as different processes on the nodes."""
    job = bench.work / "job"
    job.mkdir()
    for number in range(bench.options.files):
        with closing(edit(model, job / f"{number}.db")) as db:
            (nodes,), (processes,) = tables(db, "info_node"), tables(db, "info_process")
            db.execute(f"UPDATE {nodes} SET hostname = 'node-{number % bench.options.nodes}'")
            db.execute(f"UPDATE {processes} SET pid = pid + {number}")
    return job


def memory_mib(mark: bytes) -> float:
    """All that the marked processes hold, with each shared page and trace buffer counted once."""
    total = 0
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError, IndexError):
            if mark in (process / "environ").read_bytes():
                total += int((process / "smaps_rollup").read_text().split("Pss:")[1].split()[0])
    return total / 1024


def replay_job(bench: Bench, job: Path) -> tuple[int, float, float]:
    """The events, the peak in MiB, and the seconds."""
    mark = f"BENCHMARK={bench.work}"
    with open(bench.work / "report", "w+") as report:
        command: list[str | Path] = [bench.program, "replay", job, "-o", new_trace(bench), "--json"]
        process = subprocess.Popen(["env", mark, *command], stdout=report)
        peak = 0.0
        while process.poll() is None:
            peak = max(peak, memory_mib(mark.encode()))
            time.sleep(0.1)
        if process.returncode != 0:
            sys.exit("the replay of the job was not complete")
        report.seek(0)
        result = json.load(report)
    size = sum(path.stat().st_size for path in job.iterdir())
    print(
        f"\n{len(result['inputs'])} databases, {size / 1e9:.1f} GB, on {len(result['traces'])}"
        f" nodes: {result['events']:,} events in {result['elapsed_ns'] / 1e9:.0f} s"
    )
    return result["events"], peak, result["elapsed_ns"] / 1e9


def rewrite_seconds(bench: Bench) -> float:
    """Replaces the trace with as many bytes, which are written as plainly as can be."""
    size = sum(path.stat().st_size for path in (bench.work / "trace").rglob("*"))
    return seconds_of(
        "dd",
        "if=/dev/zero",
        f"of={new_trace(bench)}.bytes",
        "bs=1M",
        f"count={size >> 20}",
        "status=none",
    )


def one_of_ten_seconds(bench: Bench, database: Path) -> float:
    """The mean of ten replays whose traces stay, and so need as much room as one of ten times."""
    traces = new_trace(bench)
    replay: list[str | Path] = [bench.program, "replay", database, "-o"]
    return sum(seconds_of(*replay, traces / str(number)) for number in range(10)) / 10


def measure(bench: Bench) -> list[Target]:
    database = bench.database()
    events, _ = replay_peak(bench, database)
    tenfold: Path = bench.options.tenfold or bench.generate("tenfold.db", 10 * events)
    whole, window, longer, one_of_ten = bench.medians(
        {
            "replay": lambda: replay_seconds(bench, database),
            "--begin 50% --end 51%": lambda: replay_seconds(
                bench, database, "--begin", "50%", "--end", "51%"
            ),
            "ten times the rows": lambda: replay_seconds(bench, tenfold),
            "one of ten replays, all kept": lambda: one_of_ten_seconds(bench, database),
        }
    )
    (bench.work / "tenfold.db").unlink(missing_ok=True)
    mixed_events, mixed_peak = replay_peak(bench, shuffle(database, bench.work / "shuffled.db"))

    targets: list[Target] = [
        ("a 1% window / the whole replay", window / whole, 0.25),
        ("ten times the rows / the replay", longer / whole, 11),
        ("the same / one of ten replays", longer / one_of_ten, 11),
        ("peak MiB with rows in random order", mixed_peak, 128),
        ("events lost with rows in random order", abs(events - mixed_events), 0),
    ]
    if not bench.options.files:
        return targets

    scale = 1.05 * BYTES_PER_FILE / database.stat().st_size
    model: Path = bench.options.model or bench.generate("model.db", int(events * scale))
    each, _ = replay_peak(bench, model)
    job_events, job_peak, seconds = replay_job(bench, make_job(bench, model))
    slowdown, disk_share = seconds / job_events / (whole / events), seconds / rewrite_seconds(bench)
    print(f"per event: {slowdown:.2f} times one file's; in all: {disk_share:.2f} times the writing")
    return targets + [
        ("the job's time / its limit, the kinder of two", min(slowdown / 1.3, disk_share / 1.2), 1),
        ("peak MiB of all processes for the job", job_peak, 512),
        ("events lost from the job", abs(bench.options.files * each - job_events), 0),
    ]


if __name__ == "__main__":
    parser = make_parser(__doc__)
    parser.add_argument("--tenfold", type=Path, help="one with ten times the rows")
    parser.add_argument("--model", type=Path, help="one of at least 1 GB, to copy for the job")
    parser.add_argument("--files", type=int, default=16, help="of the job; 0 leaves it out")
    parser.add_argument("--nodes", type=int, default=2)
    main(parser, measure)
