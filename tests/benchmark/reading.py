"""Measures each command against one bare SQLite scan, on three shapes of input, and predicts the
speed-up of `replay` on more cores. See docs/performance.md."""

from pathlib import Path

from run import new_trace, replay_peak, replay_seconds
from timing import EVENTS, Bench, Target, main, make_parser, output_of, seconds_of

from support import shapes

TOP_KERNELS = "SELECT * FROM top_kernels"
# Only a profiler's own file has that view, so the shell runs what the view stands for.
SHELL_SQL = """SELECT S.display_name, count(*), sum(K."end" - K.start), avg(K."end" - K.start)
    FROM {} K JOIN {} S ON S.id = K.kernel_id GROUP BY 1 ORDER BY 3 DESC"""


def floor(bench: Bench, *arguments: str | Path) -> list[float]:
    return [float(word) for word in output_of(bench.build / "tests/floor", *arguments).split()]


def shell_statement(database: Path) -> str:
    names = output_of("sqlite3", "-readonly", database, "SELECT name FROM sqlite_master").split()
    if "top_kernels" in names:
        return TOP_KERNELS
    bases = ("rocpd_kernel_dispatch_", "rocpd_info_kernel_symbol_")
    return SHELL_SQL.format(*(next(n for n in names if n.startswith(base)) for base in bases))


def measure_shape(bench: Bench, shape: str, database: Path) -> list[Target]:
    events, peak = replay_peak(bench, database)
    print(f"\n{shape}: {events:,} events from {database.stat().st_size / 1e6:.0f} MB\n")
    jobs = {
        "SQLite steps, and no value is taken": lambda: floor(bench, "step", database)[0],
        "replay": lambda: replay_seconds(bench, database),
        "summary": lambda: seconds_of(bench.program, "summary", database),
        "idle": lambda: seconds_of(bench.program, "idle", database),
        "info": lambda: seconds_of(bench.program, "info", database),
    }
    scan, replay, summary, idle, info = bench.medians(jobs)
    return [
        (f"{shape}: replay / the bare scan", replay / scan, 1.0),
        (f"{shape}: summary / the bare scan", summary / scan, 0.5),
        (f"{shape}: idle / the bare scan", idle / scan, 0.3),
        (f"{shape}: info / the bare scan", info / scan, 0.3),
        (f"{shape}: peak MiB of replay", peak, 128),
    ]


def predict(bench: Bench, database: Path, fire: float) -> None:
    """The load comes first. Then each group of channels has a timeline and a firing thread."""
    load, serial_load, *groups = floor(bench, "phases", database)
    timelines, counts = groups[::2], groups[1::2]
    firings = [fire * count / sum(counts) for count in counts]

    def busiest(cores: int) -> float:
        """With enough cores, a timeline runs beside the thread that fires its events."""
        reads_ahead = cores > 2 * len(counts)
        return max(max(pair) if reads_ahead else sum(pair) for pair in zip(timelines, firings))

    def seconds(cores: int) -> float:
        firing = max(busiest(cores), (sum(timelines) + fire) / cores)
        return serial_load + (load - serial_load) / cores + firing

    print(
        f"\nCPU seconds: the load {load:.2f}, of which {serial_load:.2f} is serial; the timelines"
        f" {sum(timelines):.2f}; firing {fire:.2f}, of which the busiest group has"
        f" {max(firings):.2f}"
        f"\nSerial fraction: {(serial_load + busiest(64)) / seconds(1):.2f}"
    )
    for cores in (2, 16, 64):
        print(f"Predicted speed-up on {cores} cores: {seconds(1) / seconds(cores):.1f}")


def measure(bench: Bench) -> list[Target]:
    database = bench.database()
    targets = measure_shape(bench, "rocprofiler-systems", database)
    statement = shell_statement(database)
    print()
    whole, window, fire, query, shell = bench.medians(
        {
            "replay": lambda: replay_seconds(bench, database),
            "--begin 50% --end 51%": lambda: replay_seconds(
                bench, database, "--begin", "50%", "--end", "51%"
            ),
            "bare tracepoint loop": lambda: floor(bench, "fire", database, new_trace(bench))[0],
            "query top_kernels": lambda: seconds_of(bench.program, "query", TOP_KERNELS, database),
            "the sqlite3 shell": lambda: seconds_of("sqlite3", "-readonly", database, statement),
        }
    )
    predict(bench, database, fire)
    targets += [
        ("replay / the bare tracepoint loop", whole / fire, 1.2),
        ("a 1% window / the whole replay", window / whole, 0.25),
        ("query of top_kernels / the sqlite3 shell", query / shell, 1.0),
        (
            "peak MiB of replay with 64 readers",
            bench.peak_mib(bench.program, "replay", database, "-j64", "-o", new_trace(bench))[1],
            128,
        ),
    ]
    events: int = bench.options.events
    for shape, write, each in (
        ("rocprofv3", shapes.like_rocprofv3, 6),
        ("RPD", shapes.like_rpd, 4),
    ):
        path = write(bench.work / "shape.db", events // each)
        targets += measure_shape(bench, shape, path)
        path.unlink()
    return targets


if __name__ == "__main__":
    parser = make_parser(__doc__)
    parser.add_argument("--events", type=int, default=EVENTS // 2, help="of the two other shapes")
    main(parser, measure)
