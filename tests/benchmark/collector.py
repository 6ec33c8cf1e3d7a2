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
        share = figures(bench, source, 200, 8)["parent_share"]
        targets.append((f"{source}: slowdown at 1,000 switches a second, %", slowdown, 2))
        targets.append((f"{source}: share of a core for 200 threads, %", 100 * share, 3))

    # All sources keep their events alike. Rounds with no work make a long run's switches quickly.
    short, long = (figures(bench, "switches", 1, n, 1)["parent_peak_kib"] for n in (600, 3000))
    targets.append(("MiB more for 3 million switches than for 600,000", (long - short) / 1024, 1))
    return targets


if __name__ == "__main__":
    timing.main(timing.make_parser(__doc__), measure)
