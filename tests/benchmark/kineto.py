"""Measures `summary` on a Kineto trace against Python's json.load, in one run."""

import gzip
import json
import shutil
import sys
from pathlib import Path

from timing import Bench, Target, main, make_parser, seconds_of

START_NS = 3_743_411_222_000_000
KERNEL = "void at::native::vectorized_elementwise_kernel<%d, " + "at::native::Functor<float>, " * 9
LAUNCH = '"correlation": %d, "grid": [1, 40, 1], "block": [256, 1, 1]'
SHAPES = '"Input type": ["float", "Scalar"], "Input Dims": [[64, 256, 56, 56], []]'


def element(category: str, name: str, pid: int, start: int, length: int, args: str) -> str:
    ts, dur = (f"{ns // 1000}.{ns % 1000:03}" for ns in (start, length))
    return (
        f'  {{\n    "ph": "X", "cat": "{category}", "name": "{name}",'
        f' "pid": {pid}, "tid": {pid},\n    "ts": {ts}, "dur": {dur},\n'
        f'    "args": {{\n      {args}\n    }}\n  }},\n'
    )


def write_trace(path: Path, size: int) -> int:
    """A ResNet run's mix: 12 frames and 3 operators to a kernel. Returns the count of kernels."""
    print(f"generating {size // 10**6:,} MB", file=sys.stderr)
    with path.open("w") as file:
        file.write('{\n  "schemaVersion": 1, "deviceProperties": [],\n  "traceEvents": [\n')
        count = written = 0
        while written < size:
            count += 1
            at, name = START_NS + count * 30_011, KERNEL % (count % 50) + ">(int)"
            frame = f'"Python parent id": {count}, "Python id": {count}, "Ev Idx": {count}'
            operator = f'"External id": {count}, {SHAPES}, "Ev Idx": {count}'
            launch = f'"External id": {count}, {LAUNCH % count}'
            rows = [
                element(
                    "python_function", f"module.py({count % 40 + n}): f", 9, at + n, 9000, frame
                )
                for n in range(12)
            ]
            rows += [
                element(
                    "cpu_op", f"aten::op{count % 30 + n}", 9, at + 20 + n, 8000 - 2 * n, operator
                )
                for n in range(3)
            ]
            rows += [
                element(
                    "cuda_runtime",
                    "hipLaunchKernel",
                    9,
                    at + 99,
                    5000,
                    f'"kernel": "{name}", {launch}',
                ),
                element(
                    "kernel", name, 2, at + 9000, 20_000, f'"device": 2, "stream": 0, {launch}'
                ),
            ]
            written += file.write("".join(rows))
        file.write('  {"ph": "M"}\n  ],\n  "baseTimeNanoseconds": 1767189312000000000\n}\n')
    return count


def peak_of_summary(bench: Bench, path: Path, size: int) -> float:
    kernels = write_trace(path, size)
    text, peak = bench.peak_mib(bench.program, "summary", path, "--json")
    found = sum(row["calls"] for row in json.loads(text)["engines"])
    if found != kernels:
        raise SystemExit(f"summary counts {found} kernels of {kernels}")
    return peak


def measure(bench: Bench) -> list[Target]:
    size, path, packed = (
        bench.options.megabytes * 10**6,
        bench.work / "a.json",
        bench.work / "a.json.gz",
    )
    peak = peak_of_summary(bench, path, size)
    with path.open("rb") as plain, gzip.open(packed, "wb", 6) as compressed:
        shutil.copyfileobj(plain, compressed)
    # Python leaves without freeing what it has built, so that only the parsing counts.
    script = "import json, os, sys; trace = json.load(open(sys.argv[1])); os._exit(0)"
    ours, _, python = bench.medians(
        {
            "summary": lambda: seconds_of(bench.program, "summary", path),
            "summary of the gzipped file": lambda: seconds_of(bench.program, "summary", packed),
            "json.load": lambda: seconds_of(sys.executable, "-c", script, path),
        }
    )
    return [
        ("summary / json.load", ours / python, 1.0),
        ("peak memory, MiB", peak, 128),
        ("peak memory at ten times the size, MiB", peak_of_summary(bench, path, 10 * size), 128),
    ]


if __name__ == "__main__":
    parser = make_parser(__doc__)
    parser.add_argument("--megabytes", type=int, default=150)
    main(parser, measure)
