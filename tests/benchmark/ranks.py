"""Measures `ranks` against `idle`, and its memory and growth up to 512 ranks on 64 nodes."""

import json
import random
import sqlite3
from contextlib import closing
from functools import partial
from pathlib import Path

from timing import Bench, Target, main, make_parser, seconds_of

from support.cluster import GENERIC, Job, T
from support.rocpd import GPU0, PID

PER_STEP = 10
LATE_RANK = 5


def write_schedule(path: Path, collectives: int) -> None:
    """When each collective ends, and the one before it. All ranks share these times."""
    generator, now, rows = random.Random(1), T, []
    for number in range(collectives):
        previous, now = now, now + generator.randrange(480_000, 520_000)
        rows.append((number, previous, now))
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("CREATE TABLE schedule (number INTEGER PRIMARY KEY, previous, done)")
        db.executemany("INSERT INTO schedule VALUES (?, ?, ?)", rows)


def write_job(folder: Path, ranks: int, collectives: int) -> Path:
    """Each step is one graph of ten collectives, after a GEMM in which one rank is slow."""
    job, schedule = Job(ranks, per_node=8), folder.with_suffix(".schedule")
    write_schedule(schedule, collectives)
    for rank in job.ranks:
        node = rank // job.per_node
        clock = f"({{0}}) + {job.offsets[node]} + CAST(({{0}} - {T}) * {job.drifts[node]} AS INT)"
        jitter = f"(number * 7919 + {rank * rank * 104729}) * {2 * rank + 31} % 40000"
        first = f"number % {PER_STEP} = 0"
        late = 300_000 if rank == LATE_RANK else 0
        ready = f"previous + 50000 + {jitter} + ({first}) * {late}"
        with job.open_rocpd(folder, rank) as run:
            run.db.commit()
            run.db.execute("ATTACH ? AS shared", [str(schedule)])
            ids = f"1 + number / {PER_STEP} * 2"
            for category, offset in (("HIP_RUNTIME_API_EXT", 0), ("KERNEL_DISPATCH", 1)):
                run.db.execute(
                    f"INSERT INTO {run.table('event')} (id, category_id, stack_id)"
                    f" SELECT {ids} + {offset}, ?, {ids} FROM schedule WHERE {first}",
                    [run.string(category)],
                )
            run.db.execute(
                f"INSERT INTO {run.table('region')} (pid, tid, start, end, event_id, name_id)"
                f" SELECT {PID}, {PID}, {clock.format('previous')},"
                f" {clock.format('previous + 4000')}, {ids}, ? FROM schedule WHERE {first}",
                [run.string("hipGraphLaunch")],
            )
            kernels = [
                ("gemm", "previous + 9000", ready, first),
                (GENERIC, ready, f"done + ({jitter}) % 1500", "1"),
            ]
            for name, start, end, condition in kernels:
                symbol = run.add("info_kernel_symbol", pid=PID, display_name=name)
                run.db.execute(
                    f"INSERT INTO {run.table('kernel_dispatch')} (pid, tid, start, end, event_id,"
                    " agent_id, queue_id, stream_id, kernel_id)"
                    f" SELECT {PID}, {PID}, {clock.format(start)}, {clock.format(end)}, {ids} + 1,"
                    f" {GPU0}, {GPU0}, {GPU0}, {symbol} FROM schedule WHERE {condition}"
                )
    return folder


def measure(bench: Bench) -> list[Target]:
    ranks, collectives = bench.options.ranks, bench.options.collectives
    whole = write_job(bench.work / "whole", ranks, collectives)
    short = write_job(bench.work / "short", ranks, collectives // 4)
    narrow = sorted(whole.glob("node*.db"), key=lambda path: -int(path.name.split("_")[1]))
    command = (bench.program, "ranks")

    text, peak = bench.peak_mib(*command, whole, "--json")
    report = json.loads(text)
    accused = [rank["rank"] for rank in report["ranks"] if rank["is_straggler"]]
    if (report["matched_collectives"], accused) != (collectives, [LATE_RANK]):
        raise SystemExit(f"{report['matched_collectives']} collectives: {report['finding']}")

    ours, idle, shorter, narrower = bench.medians(
        {
            "ranks": partial(seconds_of, *command, whole),
            "idle": partial(seconds_of, bench.program, "idle", whole),
            "ranks, a quarter of the collectives": partial(seconds_of, *command, short),
            "ranks, a quarter of the ranks": partial(seconds_of, *command, *narrow[: ranks // 4]),
        }
    )
    return [
        ("ranks / idle", ours / idle, 2),
        ("peak MiB", peak, 256),
        ("four times the collectives / the time", ours / shorter, 4.8),
        ("four times the ranks / the time", ours / narrower, 4.8),
    ]


if __name__ == "__main__":
    parser = make_parser(__doc__)
    parser.add_argument("--ranks", type=int, default=512)
    parser.add_argument("--collectives", type=int, default=20_000)
    parser.set_defaults(rounds=1)
    main(parser, measure)
