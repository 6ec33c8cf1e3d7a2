"""What the collector of Linux states costs the program, and what it takes for itself."""

import os
import statistics
import subprocess
from pathlib import Path

import timing

ROUND_US = 2000


def figures(bench: timing.Bench, source: str, *arguments: int) -> dict[str, float]:
    """What the program `switcher` prints about itself and about `record`."""
    output = bench.work / f"run-{len(list(bench.work.iterdir()))}"
    standin = Path(__file__).resolve().parents[1] / "standin/rocprofv3"
    command = [bench.program, "record", "-o", output, "--profiler", standin, "--no-replay"]
    command += ["--linux", source, "--", bench.build / "tests/switcher", *map(str, arguments)]
    # The program writes no profile, which record reports as a failure.
    result = subprocess.run([str(word) for word in command], capture_output=True, text=True)
    assert result.stdout, result.stderr
    return {key: float(value) for key, value in map(str.split, result.stdout.splitlines())}


def measure(bench: timing.Bench) -> list[timing.Target]:
    sources = ["tracepoints", "switches", "proc"][os.geteuid() != 0 :]
    steps = round(1e6 * ROUND_US / figures(bench, "off", 1, 1, 10**6)["round_us"])
    ratios: dict[str, list[float]] = {source: [] for source in sources}
    for _ in range(bench.options.rounds):
        for source in sources:
            without = figures(bench, "off", 1, 1, steps)["round_us"]
            ratios[source].append(figures(bench, source, 1, 1, steps)["round_us"] / without)

    targets: list[timing.Target] = []
    for source in sources:
        slowdown = 100 * (statistics.median(ratios[source]) - 1)
        short, long = (figures(bench, source, 200, seconds) for seconds in (3, 18))
        growth_mib = (long["parent_peak_kib"] - short["parent_peak_kib"]) / 1024
        targets += [
            (f"{source}: slowdown at 1,000 switches a second, %", slowdown, 2),
            (f"{source}: share of a core for 200 threads, %", 100 * long["parent_share"], 3),
            # The first 4 MiB of events stay in memory, and 3 MiB more serve to sort them.
            (f"{source}: MiB of memory that a run six times as long adds", growth_mib, 7),
        ]
    return targets


if __name__ == "__main__":
    timing.main(timing.make_parser(__doc__), measure)
