"""Simulates a job on several ranks, and knows its true waits. Times are nanoseconds."""

import json
import random
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from . import kineto
from .rocpd import GPU0, Run

T = 3_000_000_000_000
MS = 1_000_000
GENERIC = "ncclDevKernel_Generic(ncclDevKernelArgsStorage<4096ul>)"
CUSTOM = "void vllm::cross_device_reduce_1stage<half, 2>(vllm::RankData*)"
PYTORCH_NAMES = {"ncclAllReduce": "allreduce", "ncclSend": "send", "ncclRecv": "recv"}


@dataclass
class Kernel:
    rank: int
    name: str
    start: int
    end: int
    stream: int = 1
    call: str | None = None
    group: Sequence[int] = ()
    sequence: int = 0
    grid: int = 65536


@dataclass
class Step:
    """One rank's step: the data loader, and then the kernels that it launches."""

    begin: int
    loaded: int
    kernels: list[Kernel] = field(default_factory=list)


class Job:
    """Call load(), compute() and collective() for each step, and then write the files."""

    def __init__(self, ranks: int = 8, per_node: int = 4, seed: int = 1, noise: int = 1500) -> None:
        self.ranks, self.per_node, self.noise = range(ranks), per_node, noise
        # The members of a collective end up to `noise` apart, plus this share of its transfer.
        self.noise_share = 0.0
        self.random = random.Random(seed)
        self.now = [T + self.random.randrange(200_000) for _ in self.ranks]
        self.steps: list[list[Step]] = [[] for _ in self.ranks]
        self.collectives: list[tuple[int, list[Kernel]]] = []
        self.sequences: dict[tuple[int, ...], int] = {}
        nodes = range(-(-ranks // per_node))
        self.offsets = [self.random.randrange(10**13) if node else 0 for node in nodes]
        self.drifts = [self.random.uniform(-50e-6, 50e-6) if node else 0 for node in nodes]

    def jitter(self, ns: float) -> int:
        return int(ns * self.random.gauss(1, 0.01))

    def load(self, extra: Callable[[int], float] = lambda rank: 0) -> None:
        for rank in self.ranks:
            loaded = self.now[rank] + 5000 + self.jitter(MS / 2 + extra(rank))
            self.steps[rank].append(Step(self.now[rank] + 5000, loaded))
            self.now[rank] = loaded + 20_000

    def run(self, kernel: Kernel) -> Kernel:
        self.steps[kernel.rank][-1].kernels.append(kernel)
        self.now[kernel.rank] = kernel.end + 1000
        return kernel

    def compute(self, name: str, ns: float, ranks: Iterable[int], grid: int = 65536) -> None:
        for rank in ranks:
            self.run(
                Kernel(rank, name, self.now[rank], self.now[rank] + self.jitter(ns), grid=grid)
            )

    def collective(
        self,
        group: Sequence[int],
        transfer: int,
        name: str = GENERIC,
        stream: int = 2,
        calls: Sequence[str | None] = ("ncclAllReduce",),
    ) -> None:
        """The members take the names in `calls` in turn."""
        end = max(self.now[rank] for rank in group) + self.jitter(transfer)
        noise = self.noise + int(self.noise_share * transfer)
        sequence = self.sequences[tuple(group)] = self.sequences.get(tuple(group), 0) + 1
        members = []
        for i, rank in enumerate(group):
            own_end = end + self.random.randrange(noise + 1)
            call = calls[i % len(calls)]
            kernel = Kernel(rank, name, self.now[rank], own_end, stream, call, group, sequence)
            members.append(self.run(kernel))
        self.collectives.append((len(self.steps[0]) - 1, members))

    def truth(
        self, steps: Iterable[int] | None = None, missing: Sequence[int] = ()
    ) -> dict[str, list[int]]:
        """Each rank's `wait_ns`, `caused_ns` and `collectives`, by the definitions."""
        chosen = set(range(len(self.steps[0])) if steps is None else steps)
        sums = {key: [0] * len(self.ranks) for key in ("wait_ns", "caused_ns", "collectives")}
        for step, kernels in self.collectives:
            members = [kernel for kernel in kernels if kernel.rank not in missing]
            latest = max(members, key=lambda kernel: kernel.start, default=None)
            for kernel in members if step in chosen and len(members) > 1 else ():
                assert latest
                sums["wait_ns"][kernel.rank] += latest.start - kernel.start
                sums["caused_ns"][latest.rank] += latest.start - kernel.start
                sums["collectives"][kernel.rank] += 1
        return sums

    def clock(self, rank: int, time: int) -> int:
        """What the rank's node reads at a true time."""
        node = rank // self.per_node
        return time + self.offsets[node] + round((time - T) * self.drifts[node])

    def open_rocpd(self, folder: Path, rank: int) -> Run:
        folder.mkdir(exist_ok=True)
        host, guid = (f"node{rank // self.per_node}", f"{rank:08x}-0000-7000-8000-000000000001")
        run = Run(folder / f"{host}_{9000 - rank}_results.db", guid, host)
        environment = json.dumps({"RANK": str(rank), "WORLD_SIZE": str(len(self.ranks))})
        run.db.execute(f"UPDATE {run.table('info_process')} SET environment = ?", [environment])
        index = 2 + rank % self.per_node
        run.db.execute(
            f"UPDATE {run.table('info_agent')} SET absolute_index = {index} WHERE id = 1"
        )
        return run

    def write_step(self, run: Run, rank: int, step: Step, as_graph: bool = False) -> None:
        at = self.clock(rank, step.loaded)
        run.marker("dataloader", self.clock(rank, step.begin), at)
        if as_graph:
            run.call("hipGraphLaunch", at, at + 5000)
        for kernel in step.kernels:
            if kernel.call and not as_graph:
                run.call(kernel.call, at, at + 900, "RCCL_API")
            if not as_graph:
                run.call("hipLaunchKernel", at + 100, at + 800)
            times = (self.clock(rank, kernel.start), self.clock(rank, kernel.end))
            where = {"stream_id": kernel.stream, "queue_id": kernel.stream}
            run.kernel(kernel.name, *times, GPU0, grid_size_x=kernel.grid, **where)
            at += 1000
        if step.kernels:
            run.call(
                "hipStreamSynchronize", at + 5000, self.clock(rank, step.kernels[-1].end + 2000)
            )

    def write_rocpd(
        self, folder: Path, recorded: dict[int, slice] | None = None, as_graph: bool = False
    ) -> Path:
        """`recorded` gives some ranks fewer steps. A rank with none has no file."""
        for rank in self.ranks:
            steps = self.steps[rank][(recorded or {}).get(rank, slice(None))]
            if steps:
                with self.open_rocpd(folder, rank) as run:
                    for step in steps:
                        self.write_step(run, rank, step, as_graph)
        return folder

    @staticmethod
    def pytorch_args(kernel: Kernel, has_sequence: bool) -> dict[str, Any]:
        if not kernel.call:
            return {}
        args: dict[str, Any] = {
            "Collective_name": PYTORCH_NAMES.get(kernel.call, "broadcast"),
            **{"In_msg_nelems": 1 << 20, "Out_msg_nelems": 1 << 20, "dtype": "Float"},
        }
        if kernel.call in ("ncclSend", "ncclRecv"):
            (peer,) = set(kernel.group) - {kernel.rank}
            role = "Dst_Rank" if kernel.call == "ncclSend" else "Src_Rank"
            return args | {"Process_Group_Name": "0", role: peer}
        args |= {"Process_Group_Name": f"{kernel.group[0]}x{len(kernel.group)}"}
        args |= {"Group_size": len(kernel.group), "Process_Group_Ranks": str(list(kernel.group))}
        return args | ({"Seq": kernel.sequence} if has_sequence else {})

    def write_kineto(
        self, folder: Path, recorded: dict[int, slice] | None = None, has_sequence: bool = True
    ) -> Path:
        """The files name no host, so give the job one rank for each node."""
        folder.mkdir(exist_ok=True)
        for rank in self.ranks:
            elements = []
            for step in self.steps[rank][(recorded or {}).get(rank, slice(None))]:
                at = self.clock(rank, step.loaded)
                begin = self.clock(rank, step.begin)
                elements.append(kineto.span("user_annotation", "dataloader", begin, at))
                for kernel in step.kernels:
                    at += 1000
                    launch: dict[str, Any] = {"correlation": len(elements)}
                    call = ("cuda_runtime", "hipLaunchKernel", at, at + 500, kineto.PID)
                    times = (self.clock(rank, kernel.start), self.clock(rank, kernel.end))
                    args = self.pytorch_args(kernel, has_sequence) | launch
                    elements.append(kineto.span(*call, **launch))
                    elements.append(
                        kineto.work("kernel", kernel.name, *times, kernel.stream, **args)
                    )
            info = {"rank": rank, "world_size": len(self.ranks)}
            text = kineto.dumps(kineto.document(elements, distributedInfo=info))
            (folder / f"{9000 - rank}.pt.trace.json").write_text(text)
        return folder


def train(
    job: Job,
    steps: int = 12,
    late: Callable[[int, int], float] = lambda rank, step: 0,
    tensor_parallel: int = 1,
    style: str = "custom",
    has_small: bool = True,
) -> Job:
    """
    Data-parallel training. `late` adds to a rank's data loader. The tensor-parallel groups use a
    "custom" kernel, RCCL on a "stream" of their own, or RCCL on a stream "shared" with the others.
    With "grid" the data-parallel groups are across those groups, and all use one stream too.
    """
    ranks = list(job.ranks)
    inner = [ranks[i : i + tensor_parallel] for i in range(0, len(ranks), tensor_parallel)]
    outer = [ranks[i::tensor_parallel] for i in range(tensor_parallel)]
    for step in range(steps):
        job.load(lambda rank: late(rank, step))
        for name in ("gemm_forward", "gemm_backward"):
            job.compute(name, 5 * MS, ranks)
            for group in inner if tensor_parallel > 1 else ():
                if style == "custom":
                    job.collective(group, 200_000, CUSTOM, 1, [None])
                else:
                    job.collective(group, 200_000, stream=3 if style == "stream" else 2)
        job.compute("gemm_backward", 5 * MS, ranks)
        for group in outer if style == "grid" else [ranks]:
            job.collective(group, 4 * MS)
        job.compute("adam", MS, ranks)
        if has_small:
            job.collective(ranks, 15_000)
    return job


def pipeline(job: Job, slow_stage: int, steps: int = 4, batches: int = 8) -> Job:
    """Each rank is a stage. The batches go forward through all of them, and then back."""
    for _ in range(steps):
        job.load()
        for stages in (list(job.ranks), list(reversed(job.ranks))):
            for _ in range(batches):
                for i, stage in enumerate(stages):
                    if i > 0:
                        job.collective(
                            stages[i - 1 : i + 1], 50_000, calls=["ncclSend", "ncclRecv"]
                        )
                    job.compute("layers", (4 if stage == slow_stage else 2) * MS, [stage])
    return job
