"""A made-up training run, of any length: python3 -m support.workload OUT.db [STEPS]"""

import random
import sys
from pathlib import Path

from support.rocpd import CPU, GPU0, GPU1, PID, Run

BOOTED_NS = 86_400 * 10**9
STEP_NS = 2_000_000
BATCH_BYTES = 4 << 20
KERNELS = ("gemm<float, 128>(float const*, float*, int)", "layer_norm(float*, int)", "relu(float*)")

# Steps beyond this many are copies, made by SQL.
BLOCK_STEPS = 100
EVENTS_PER_STEP = 69


def _drive_gpu(run: Run, dice: random.Random, step: int, gpu: int) -> None:
    tid = PID + gpu - GPU0
    begin = now = BOOTED_NS + step * STEP_NS + dice.randrange(50_000)
    address = 0x7F0000000000 + gpu * BATCH_BYTES

    def call(name: str, length: int, **args: int | str) -> int:
        nonlocal now
        start = now + dice.randrange(500, 3000)
        now = start + length + dice.randrange(2000)
        run.call(name, start, now, args={key: str(value) for key, value in args.items()}, tid=tid)
        return start

    start = call("hipMalloc", 30_000, ptr="0x7ffd5e10", size=BATCH_BYTES)
    run.memory(
        "ALLOC", start + 900, now - 900, agent_id=gpu, address=address, size=BATCH_BYTES, tid=tid
    )
    call("hipMemcpyAsync", 8000, dst=hex(address), sizeBytes=BATCH_BYTES, kind="HostToDevice")
    gpu_free = now + 90_000
    run.copy(now + 4000, gpu_free, CPU, gpu, BATCH_BYTES, tid=tid)
    for name in KERNELS:
        start = call("hipLaunchKernel", 6000, numBlocks="{256, 1, 1}", stream=gpu)
        end = gpu_free + dice.randrange(40_000, 200_000)
        run.counter("SQ_WAVES", 1024.0, run.kernel(name, gpu_free, end, gpu, tid=tid))
        gpu_free = end
    start = call("hipStreamSynchronize", gpu_free - now, stream=gpu)
    run.call("hsa_signal_wait_scacquire", start + 300, now - 300, "HSA_CORE_API", tid=tid)
    start = call("hipFree", 9000, ptr=hex(address))
    run.memory("FREE", start + 900, now - 900, address=address, tid=tid)
    run.marker(f"step {step}", begin, now + 1000, tid=tid)


def _repeat(run: Run, times: int) -> None:
    """Appends the rows so far `times` - 1 times, later each time."""

    def top(table: str, column: str) -> int:
        return int(run.db.execute(f"SELECT max({column}) FROM {run.table(table)}").fetchone()[0])

    events, stacks, period = top("event", "id"), top("event", "stack_id"), BLOCK_STEPS * STEP_NS
    strides = {"event_id": events, "dispatch_id": events, "stack_id": stacks}
    strides |= {"parent_stack_id": stacks, "start": period, "end": period, "timestamp": period}
    timed = ("region", "kernel_dispatch", "memory_copy", "memory_allocate", "sample")
    for table in ("event", "arg", "pmc_event", *timed):
        name = run.table(table)
        stride = strides | {"id": top(table, "id")}
        values = [
            f'"{column}" + ("{column}" > 0) * :n * {stride[column]}'
            if column in stride
            else f'"{column}"'
            for _, column, *_ in run.db.execute(f"PRAGMA table_info({name})")
        ]
        run.db.executemany(
            f"INSERT INTO {name} SELECT {', '.join(values)} FROM {name} WHERE id <= {stride['id']}",
            ({"n": n} for n in range(1, times)),
        )


def _add_views(run: Run) -> None:
    """The joins that a user of the sqlite3 shell would go through."""
    event, string, thread = run.table("event"), run.table("string"), run.table("info_thread")
    for view, table, name, key in (
        ("regions", "region", f"{string} N", "name_id"),
        ("kernels", "kernel_dispatch", f"{run.table('info_kernel_symbol')} N", "kernel_id"),
    ):
        label = "N.string" if view == "regions" else "N.display_name"
        run.db.execute(
            f"CREATE VIEW {view} AS SELECT R.*, {label} AS name, C.string AS category,"
            " T.tid AS os_tid, E.stack_id, E.parent_stack_id, E.call_stack, E.line_info"
            f" FROM {run.table(table)} R JOIN {event} E ON E.id = R.event_id"
            f" JOIN {string} C ON C.id = E.category_id JOIN {name} ON N.id = R.{key}"
            f" JOIN {thread} T ON T.id = R.tid"
        )


def write(path: Path, steps: int, hostname: str = "gpu-node") -> Path:
    """Beyond BLOCK_STEPS, `steps` is rounded up to a multiple of it."""
    dice = random.Random(1)
    path.unlink(missing_ok=True)
    with Run(path, hostname=hostname) as run:
        for step in range(min(steps, BLOCK_STEPS)):
            for gpu in (GPU0, GPU1):
                _drive_gpu(run, dice, step, gpu)
            reading = run.sample("device_power", BOOTED_NS + step * STEP_NS, run.event("amd_smi"))
            run.counter("device_power", float(dice.randrange(150, 400)), reading)
            run.counter("device_temp", float(dice.randrange(50, 70)), reading)
        if steps > BLOCK_STEPS:
            _repeat(run, -(-steps // BLOCK_STEPS))
        _add_views(run)
    return path


if __name__ == "__main__":
    write(Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 20)
