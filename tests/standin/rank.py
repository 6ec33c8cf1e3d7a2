"""
rank.py LATE_RANK [COMPUTE_MS [hang]]

Stands in for one rank of a training job under mpirun and the stand-in profiler. Each step loads
data, sleeps while a pretended GEMM runs, and enters its collective, which is a real MPI_Barrier.
The late rank's data loader blocks in a real read of the FIFO shard-17.tar in the current folder,
which another thread fills after a while. With "hang" the profile lacks what had not finished during
the last of those reads, as if the job had been killed then.
"""

import ctypes
import json
import os
import socket
import sys
import threading
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from support.rocpd import Run  # noqa: E402

STEPS = 10
DELAY_S = 0.12


def now() -> int:
    return time.clock_gettime_ns(time.CLOCK_BOOTTIME)


def open_profile(rank: int) -> Run:
    host, pid = socket.gethostname(), os.getpid()
    path = os.environ["STANDIN_DATABASE"].replace("%hostname%", host).replace("%pid%", str(pid))
    run = Run(Path(path), f"{rank:08x}-0000-7000-8000-000000000001", host)
    environment = json.dumps({"OMPI_COMM_WORLD_RANK": str(rank)})
    run.db.execute(
        f"UPDATE {run.table('info_process')} SET pid = ?, environment = ?", [pid, environment]
    )
    run.db.execute(f"UPDATE {run.table('info_thread')} SET tid = ? WHERE id = pid", [pid])
    run.db.execute(f"UPDATE {run.table('info_agent')} SET absolute_index = {2 + rank} WHERE id = 1")
    return run


def load(delay_s: float) -> None:
    os.mkfifo("shard-17.tar")
    shard = os.open("shard-17.tar", os.O_RDWR)
    threading.Timer(delay_s, os.write, [shard, b"x"]).start()
    os.read(shard, 1)
    os.close(shard)
    os.unlink("shard-17.tar")


def main(late_rank: int, compute_ms: float, hangs: bool) -> None:
    rank = int(os.environ["OMPI_COMM_WORLD_RANK"])
    mpi = ctypes.CDLL("libmpi.so.40", ctypes.RTLD_GLOBAL)
    world = ctypes.byref(ctypes.c_char.in_dll(mpi, "ompi_mpi_comm_world"))
    mpi.MPI_Init(None, None)
    steps = []
    for step in range(STEPS):
        begin = now()
        if rank == late_rank:
            load(DELAY_S * (10 if hangs and step == STEPS - 1 else 1))
        loaded = now()
        time.sleep(max(compute_ms, 0.01) / 1000)
        entered = now()
        mpi.MPI_Barrier(world)
        steps.append((begin, loaded, entered, now()))
    mpi.MPI_Finalize()

    with open_profile(rank) as run:
        if hangs and rank != late_rank:
            run.call("ncclAllReduce", steps[-1][1], steps[-1][1] + 2000, "RCCL_API")
        for number, (begin, loaded, entered, left) in enumerate(steps[: STEPS - hangs], 1):
            run.marker(f"step {number}", begin, left)
            run.marker("dataloader", begin, loaded)
            run.call("hipLaunchKernel", loaded, loaded + 1000)
            run.kernel("gemm", loaded + 3000, entered)
            run.call("ncclAllReduce", loaded + 1000, loaded + 2000, "RCCL_API")
            run.kernel("ncclDevKernel_Generic", entered, left)
            run.call("hipStreamSynchronize", loaded + 2000, left)


main(int(sys.argv[1]), float(sys.argv[2]) if len(sys.argv) > 2 else 5, "hang" in sys.argv)
