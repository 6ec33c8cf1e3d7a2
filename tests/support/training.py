"""Simulates the steps of a training job, with planted changes, as rocpd databases."""

import random
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from support.rocpd import CPU, GPU0, Run

START_NS = 5_000_000_000
MS = 1_000_000
CALL_NS = 4_000
ALL_REDUCE = "ncclDevKernel_Generic"
STEP = {
    "dataloader": 1 * MS,
    "copy": MS // 2,
    "embed": MS // 2,
    "gemm": 2 * MS,
    "attention": 3 * MS,
    "adam": MS // 2,
    ALL_REDUCE: MS // 2,
}
KERNELS = ("embed", "gemm", "attention", "gemm", "adam")
STEP_NS = sum(STEP.values()) + STEP["gemm"]


@dataclass
class Training:
    """Each step loads data, copies it, runs KERNELS and, with several ranks, an all-reduce."""

    steps: int = 16
    ranks: int = 1
    noise: float = 0.0  # The relative standard deviation of each duration.
    seed: int = 0
    range_name: str | None = "step {}"
    rounds_per_range: int = 1  # As when gradients are accumulated. It divides `steps`.
    waits: bool = True  # Whether the host waits for the GPU at the end of each step.
    # The nanoseconds to add, given the rank, the step's number from 1, and a key of STEP.
    extra: Callable[[int, int, str], int] = lambda rank, step, name: 0
    kernel_columns: dict[str, dict[str, int]] = field(default_factory=dict)
    kernels: tuple[str, ...] = KERNELS

    def write(self, folder: Path) -> Path:
        """Writes trace_RANK.db for each rank, and returns the folder."""
        folder.mkdir()
        dice = random.Random(self.seed)
        guid = "{:08x}-0000-7000-8000-000000000001"
        runs = [
            Run(folder / f"trace_{rank}.db", guid.format(rank + 1), hostname=f"node{rank}")
            for rank in range(self.ranks)
        ]
        host = [START_NS] * self.ranks
        gpu = [START_NS] * self.ranks

        def length(rank: int, name: str) -> int:
            usual = STEP.get(name, MS) + self.extra(rank, step, name)
            return max(1, round(usual * dice.gauss(1, self.noise)))

        def launch(rank: int, call: str) -> int:
            runs[rank].call(call, host[rank], host[rank] + CALL_NS)
            host[rank] += CALL_NS
            return max(host[rank], gpu[rank])

        for step in range(1, self.steps + 1):
            begins = list(host)
            if (step - 1) % self.rounds_per_range == 0:
                range_begins = begins
            for rank, run in enumerate(runs):
                host[rank] += length(rank, "dataloader")
                run.marker("dataloader", begins[rank] + 1, host[rank])
                start = launch(rank, "hipMemcpyAsync")
                gpu[rank] = start + length(rank, "copy")
                run.copy(start, gpu[rank], CPU, GPU0, 1 << 20)
                for name in self.kernels:
                    start = launch(rank, "hipLaunchKernel")
                    gpu[rank] = start + length(rank, name)
                    run.kernel(name, start, gpu[rank], **self.kernel_columns.get(name, {}))
            end = max(gpu) + length(0, ALL_REDUCE)
            for rank, run in enumerate(runs):
                if self.ranks > 1:
                    run.kernel(ALL_REDUCE, launch(rank, "hipLaunchKernel"), end)
                    gpu[rank] = end
                if self.waits:
                    run.call("hipDeviceSynchronize", host[rank], gpu[rank])
                    host[rank] = gpu[rank]
                if self.range_name and step % self.rounds_per_range == 0:
                    run.marker(self.range_name.format(step), range_begins[rank], host[rank])
        for run in runs:
            run.__exit__(None, None, None)
        return folder


def planted(name: str, ns: int) -> Callable[[int, int, str], int]:
    """An `extra` that adds this to one thing, on every rank and in every step."""
    return lambda rank, step, thing: ns * (thing == name)
