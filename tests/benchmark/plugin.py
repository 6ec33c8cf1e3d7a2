"""Measures the Babeltrace plugin against Babeltrace's reading of the same events from CTF."""

import re
from pathlib import Path

from timing import Bench, Target, main, make_parser, output_of, seconds_of

# Reading CTF is slow, and each round does it twice.
EVENTS = 2_000_000


def measure(bench: Bench) -> list[Target]:
    def counter(path: Path) -> tuple[str | Path, ...]:
        plugins = f"--plugin-path={bench.build / 'plugin'}"
        return "babeltrace2", plugins, path, "-c", "sink.utils.counter", "-p", "step=+0"

    def count(path: Path) -> tuple[int, float]:
        """The events, and the peak in MiB."""
        report, peak = bench.peak_mib(*counter(path))
        return int(re.findall(r"(\d+) Event messages", report)[0]), peak

    database: Path = bench.options.database or bench.generate("run.db", EVENTS)
    trace = bench.work / "trace"
    output_of(bench.program, "replay", database, "-o", trace)
    (events, peak), (stored, _) = count(database), count(trace)
    if events != stored:
        raise SystemExit(f"the plugin gave {events:,} events, and the trace {stored:,}")
    print(f"{events:,} events from {database.stat().st_size / 1e6:.0f} MB\n")
    plugin, ctf = bench.medians(
        {
            "source.rocm.RocmSource": lambda: seconds_of(*counter(database)),
            "source.ctf.fs": lambda: seconds_of(*counter(trace)),
        }
    )
    print(f"\nThe plugin gives {events / plugin:,.0f} events a second.")
    # A given database is of another kind than the generated ones, so those are compared.
    _, fewer_peak = count(bench.generate("fewer.db", events // 2))
    more_events, more_peak = count(bench.generate("more.db", 2 * events))
    return [
        ("plugin / CTF", plugin / ctf, 1.0),
        ("peak MiB", peak, 128),
        (f"peak MiB at {more_events:,} events", more_peak, round(min(128, 1.2 * fewer_peak), 1)),
    ]


if __name__ == "__main__":
    parser = make_parser(__doc__)
    parser.set_defaults(rounds=3)
    main(parser, measure)
