"""Large inputs in the shapes of other writers than support.workload's, made by SQL."""

from pathlib import Path

from support.rocpd import GPU0, PID, Run
from support.rpd import Rpd

T = 86_400 * 10**9
NAMES = 20_000


def _numbers(count: int) -> str:
    return f"""CREATE TEMP TABLE N AS WITH RECURSIVE R(n) AS
        (SELECT 1 UNION ALL SELECT n + 1 FROM R LIMIT {count}) SELECT n FROM R;"""


def like_rocprofv3(path: Path, launches: int) -> Path:
    """Each launch gives 6 events: a call with six arguments, a marker of its own name, a kernel.

    The profiler writes one kind of record after another, and a region's id is its correlation id.
    So its regions are not in the order of their events.
    """
    with Run(path) as run:
        kinds = ("HIP_RUNTIME_API_EXT", "MARKER_CORE_RANGE_API", "KERNEL_DISPATCH")
        hip, marker, kernel = map(run.string, kinds)
        launch, push = run.string("hipLaunchKernel"), run.string("roctxThreadRangeA")
        start, event = f"{T} + 20000 * n", run.table("event")
        span = 'id, nid, pid, tid, start, "end", event_id'
        owner = f"70349413, {PID}, {PID}"
        run.db.executescript(
            f"""{_numbers(launches)}
            INSERT INTO {run.table("info_kernel_symbol")} (id, pid, display_name, kernel_name)
                SELECT n, {PID}, printf('void fused<float, %d, %.150c>(float*, int)', n, 'T'),
                printf('_Z5fused%d.kd', n) FROM N LIMIT {NAMES};
            INSERT INTO {event} (id, category_id, stack_id, parent_stack_id, correlation_id)
                SELECT n, {hip}, 2 * n + 1, 2 * n, 0 FROM N;
            INSERT INTO {run.table("arg")} (event_id, position, type, name, value)
                SELECT N.n, P.n - 1, 'const void*', 'argument' || P.n,
                printf('0x7f%010x', N.n * 4096 + P.n) FROM N CROSS JOIN (SELECT n FROM N LIMIT 6) P;
            INSERT INTO {event} (id, category_id, stack_id, parent_stack_id, extdata)
                SELECT {launches} + n, {marker}, 2 * n, 0,
                json_object('message', printf('layer_%x_forward', n % {NAMES})) FROM N;
            INSERT INTO {event} (id, category_id, stack_id, parent_stack_id)
                SELECT {2 * launches} + n, {kernel}, 2 * n + 1, 2 * n + 1 FROM N;
            INSERT INTO {run.table("region")} ({span}, name_id)
                SELECT 2 * n + 1, {owner}, {start} + 900, {start} + 7000, n, {launch} FROM N
                UNION ALL SELECT 2 * n, {owner}, {start}, {start} + 8000, {launches} + n, {push}
                FROM N ORDER BY 1;
            INSERT INTO {run.table("kernel_dispatch")} ({span}, agent_id, kernel_id, dispatch_id,
                    queue_id, stream_id, grid_size_x, workgroup_size_x)
                SELECT n, {owner}, {start} + 9000, {start} + 25000, {2 * launches} + n, {GPU0},
                1 + n * 7919 % {min(NAMES, launches)}, n, {GPU0}, {GPU0}, 65536, 256 FROM N"""
        )
    return path


def like_rpd(path: Path, launches: int) -> Path:
    """Each launch gives 4 events: a call with its sizes, and a kernel."""
    with Rpd(path, 2) as rpd:
        call, kernel = rpd.string("hipLaunchKernel"), rpd.string("KernelExecution")
        names, empty = [rpd.string(f"gemm_{i}") for i in range(100)], rpd.string("")
        start = f"{T} + 20000 * n"
        rpd.db.executescript(
            f"""{_numbers(launches)}
            INSERT INTO rocpd_api SELECT n, {PID}, {PID}, {start}, {start} + 7000, {call}, {empty}
                FROM N;
            INSERT INTO rocpd_kernelapi (api_ptr_id, stream, gridX, workgroupX)
                SELECT n, '0x7f10', 256, 256 FROM N;
            INSERT INTO rocpd_op SELECT n, 0, 0, 0, {start} + 9000, {start} + 25000,
                {names[0]} + n % 100, {kernel} FROM N;
            INSERT INTO rocpd_api_ops (api_id, op_id) SELECT n, n FROM N"""
        )
    return path
