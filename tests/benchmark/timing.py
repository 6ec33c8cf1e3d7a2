"""What the benchmarks share: options, inputs, timing, and the tables that they print."""

import argparse
import os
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

Job = Callable[[], float]
Target = tuple[str, float, float]


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def seconds_of(*command: str | Path) -> float:
    began = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - began


class Bench:
    def __init__(self, options: argparse.Namespace, work: Path) -> None:
        self.options, self.work = options, work
        self.build: Path = options.build.resolve()
        self.program = self.build / "rocm-lttng"

    def generate(self, name: str, events: int) -> Path:
        print(f"generating {events:,} events", file=sys.stderr)
        return workload.write(self.work / name, -(-events // workload.EVENTS_PER_STEP))

    def database(self) -> Path:
        given: Path | None = self.options.database
        return given or self.generate("run.db", EVENTS)

    def peak_mib(self, *command: str | Path) -> tuple[str, float]:
        """A command's output, and the peak resident memory of its largest process."""
        peak = self.work / "peak"
        output = output_of("/usr/bin/time", "-f", "%M", "-o", peak, *command)
        return output, int(peak.read_text()) / 1024

    def medians(self, jobs: dict[str, Job]) -> list[float]:
        """Jobs take turns, so that a slow spell hits them all. Each is timed on its second go."""
        found: dict[str, list[float]] = {name: [] for name in jobs}
        os.sync()
        for number in range(self.options.rounds):
            print(f"round {number + 1} of {self.options.rounds}", file=sys.stderr)
            for name, job in jobs.items():
                job()
                found[name].append(job())
        print("| Work | Median | Range |\n| --- | --- | --- |")
        for name, runs in found.items():
            middle = statistics.median(runs)
            print(f"| {name} | {middle:.2f} s | {min(runs):.2f}-{max(runs):.2f} s |")
        return [statistics.median(runs) for runs in found.values()]


def make_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--build", type=Path, default=Path("build"), help="default: build")
    parser.add_argument("--database", type=Path, help="default: a generated one")
    parser.add_argument("--work", type=Path, help="a folder for large files; default: the build's")
    parser.add_argument("--rounds", type=int, default=5)
    return parser


def main(parser: argparse.ArgumentParser, measure: Callable[[Bench], list[Target]]) -> None:
    """`measure` gives (name, result, upper limit). Exits with 1 if a limit is missed."""
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=options.work or options.build) as work:
        targets = measure(Bench(options, Path(work).resolve()))
    print("\n| Measure | Result | Limit |\n| --- | --- | --- |")
    for name, result, limit in targets:
        print(f"| {name} | {result:.2f} | {limit}{'' if result <= limit else ', MISSED'} |")
    sys.exit(any(result > limit for _, result, limit in targets))
