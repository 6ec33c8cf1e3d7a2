"""Measures `idle --system` against babeltrace2's counting pass and `summary`, in one run."""

import json
from collections.abc import Iterator
from pathlib import Path

from timing import Bench, Job, Target, main, make_parser, output_of, seconds_of

from support import kernel_trace, oracle
from support.kernel_trace import PERIOD_NS, Value
from support.rocpd import Run

CPUS = 8
KERNEL_EVENTS = 5_000_000
HELPER = 4_000_000
# Here most of the work is the 330 kB of metadata that lttng-modules writes.
RECORDED = Path(__file__).resolve().parents[1] / "data/idle/trainer"
RECORDED_REPEATS = 10
COUNTER = ("--component=sink.utils.counter", "--params=step=+0")

Event = tuple[int, str, dict[str, Value]]


def cycle(cpu: int, tid: int, length: int) -> Iterator[Event]:
    """Mostly system calls, with an interrupt, and a short sleep that a helper ends."""
    helper, tick = HELPER + cpu, max(1, length // 400)

    def switch(before: int, after: int, state: int) -> dict[str, Value]:
        names: dict[str, Value] = {"prev_comm": f"task {before}", "next_comm": f"task {after}"}
        return names | {"prev_tid": before, "next_tid": after, "prev_state": state}

    for call in range(6):
        yield (10 + 50 * call) * tick, "syscall_entry_ioctl", {}
        yield (20 + 50 * call) * tick, "syscall_exit_ioctl", {}
    yield 330 * tick, "irq_softirq_entry", {"vec": 1}
    yield 332 * tick, "irq_softirq_exit", {"vec": 1}
    yield 360 * tick, "syscall_entry_futex", {}
    yield 362 * tick, "sched_switch", switch(tid, helper, 1)
    for at, name in ((372, "sched_waking"), (373, "sched_wakeup")):
        yield at * tick, name, {"comm": "task", "tid": tid, "target_cpu": cpu}
    yield 375 * tick, "sched_switch", switch(helper, tid, 0)
    yield 377 * tick, "syscall_exit_futex", {}


def write_trace(folder: Path, database: Path) -> None:
    """Covers the run. Each launching thread has a CPU, and other tasks have the rest."""
    work = f'SELECT {oracle.OWNER}, min(start) AS first, max("end") AS last'
    rows = oracle.query(database, f"{work} FROM {{kernel_dispatch}} R GROUP BY R.pid, R.tid")
    tids = [row["tid"] for row in rows]
    tids += range(2 * HELPER, 2 * HELPER + CPUS - len(tids))
    first, last = min(row["first"] for row in rows), max(row["last"] for row in rows)
    periods = range(first // PERIOD_NS, last // PERIOD_NS + 1)
    cycles = max(1, KERNEL_EVENTS // (len(periods) * len(tids) * len(list(cycle(0, 1, 400)))))
    length = PERIOD_NS // cycles
    host = oracle.query(database, "SELECT hostname FROM {info_node}")[0]["hostname"]
    kernel_trace.write_metadata(folder, host)
    for cpu, tid in enumerate(tids):
        body = b"".join(
            kernel_trace.encode(name, start + time + cpu, fields, is_compact=True)
            for start in range(0, cycles * length, length)
            for time, name, fields in cycle(cpu, tid, length)
        )
        with (folder / f"kernel_{cpu}").open("wb") as stream:
            for number, period in enumerate(periods):
                begin = period * PERIOD_NS
                stream.write(kernel_trace.packet(cpu, begin, begin + PERIOD_NS - 1, body, number))


def write_gaps(path: Path, count: int) -> Path:
    with Run(path) as run:
        for step in range(1, count + 2):
            run.call("hipLaunchKernel", 1000 * step - 20, 1000 * step - 10)
            run.kernel("kernel", 1000 * step, 1000 * step + 1 + step % 500)
    return path


def repeated(*command: str | Path) -> Job:
    return lambda: sum(seconds_of(*command) for _ in range(RECORDED_REPEATS))


def measure(bench: Bench) -> list[Target]:
    database, trace = bench.database(), bench.work / "kernel"
    write_trace(trace, database)
    alone = (bench.program, "idle", database)
    idle = (*alone, "--system", trace)
    count = ("babeltrace2", trace, *COUNTER)
    print(output_of(*count).split()[0], "kernel events")

    text, peak = bench.peak_mib(*idle, "--json")
    states = {cause["state"] for gpu in json.loads(text)["gpus"] for cause in gpu["causes"]}
    if not {"running", "blocked", "preempted"} <= states or "unknown" in states:
        raise SystemExit(f"the threads were not followed: their states are {states}")

    small = f"{RECORDED_REPEATS} times on a small real trace"
    ours, _, counting, summary, small_ours, small_counting, small_summary = bench.medians(
        {
            "idle --system": lambda: seconds_of(*idle),
            "idle": lambda: seconds_of(*alone),
            "babeltrace2 counts": lambda: seconds_of(*count),
            "summary": lambda: seconds_of(bench.program, "summary", database),
            f"idle --system, {small}": repeated(bench.program, "idle", RECORDED),
            f"babeltrace2 counts, {small}": repeated("babeltrace2", RECORDED / "system", *COUNTER),
            f"summary, {small}": repeated(bench.program, "summary", RECORDED),
        }
    )
    gaps = write_gaps(bench.work / "gaps.db", 300_000)
    _, gaps_peak = bench.peak_mib(bench.program, "idle", gaps, "--top", "0", "--json")
    allowed = 1.5 * counting + summary
    return [
        ("idle --system / (1.5 babeltrace2 + summary)", ours / allowed, 1.0),
        (
            "the same on a small real trace",
            small_ours / (1.5 * small_counting + small_summary),
            1.0,
        ),
        ("peak MiB", peak, 128),
        ("peak MiB with --top 0 on 300,000 gaps", gaps_peak, 128),
    ]


if __name__ == "__main__":
    parser = make_parser(__doc__)
    parser.set_defaults(rounds=3)
    main(parser, measure)
