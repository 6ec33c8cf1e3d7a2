"""Writes a run in which many ranges are open on one thread at once, and each crosses the others."""

from pathlib import Path

from .rocpd import Run

START_NS = 5_000_000_000
STEP_NS = 1000


def write(path: Path, count: int) -> Path:
    """Range i starts at step i and lasts `count` steps. A kernel runs before and after them all."""
    with Run(path) as run:
        run.call("hipLaunchKernel", START_NS - 300, START_NS - 200)
        run.kernel("first", START_NS - 100, START_NS)
        for i in range(count):
            run.marker(f"range {i % 7}", START_NS + i * STEP_NS, START_NS + (i + count) * STEP_NS)
        end = START_NS + (2 * count - 1) * STEP_NS
        run.call("hipLaunchKernel", end, end + 100)
        run.kernel("last", end + 100, end + 200)
    return path
