"""ranks, against simulated jobs whose true waits are known, and against a real one."""

import csv
import json
import random
import shutil
import sqlite3
import sys
from contextlib import closing

import pytest
from harness import SOURCE, cannot_run, played_again_if_disturbed

from support import cluster, trace
from support.cluster import GENERIC, MS, Job, train

SHARED = SOURCE.parent / "shared"
JOBS = sorted(SHARED.glob("jobs/*.json"))
MIXTRAL = sorted(SHARED.glob("samples/mixtral-8rank"))


def late_rank(chosen, ns=6 * MS):
    return lambda rank, step: ns * (rank == chosen)


def column(report, key):
    return [rank[key] for rank in report["ranks"]]


def stragglers(report):
    return [rank["rank"] for rank in report["ranks"] if rank["is_straggler"]]


def main_cause(report, number):
    (rank,) = [rank for rank in report["ranks"] if rank["rank"] == number]
    cause = rank["causes"][0]
    return cause["cause"], cause["marker"] or cause["name"], cause["origin_rank"]


def check_waits(report, truth, keys=("wait_ns", "caused_ns", "collectives"), slack=200_000):
    for key in keys:
        expected = [truth[key][number] for number in column(report, "rank")]
        # Of two ranks that start within the clocks' error, either may count as the last.
        limits = {"wait_ns": {"rel": 0.02, "abs": slack}, "caused_ns": {"rel": 0.1, "abs": MS}}
        assert column(report, key) == pytest.approx(expected, **limits.get(key, {"abs": 0})), key
    for rank in report["ranks"]:
        times = [cause["time_ns"] for cause in rank["causes"]]
        assert sum(times) == rank["caused_ns"] and times == sorted(times, reverse=True)


def check_clocks(report, job, at=cluster.T):
    """The offset at `at`, a time near the first collective, is within the bound of the truth."""
    assert len(report["clocks"]) == len(job.offsets) and report["out_of_order_collectives"] == 0
    nodes = {rank["node"]: rank["rank"] for rank in report["ranks"]}
    for clock in report["clocks"]:
        error = abs(clock["offset_ns"] - (job.clock(nodes[clock["node"]], at) - at))
        assert error <= min(clock["bound_ns"], 4000) and clock["bound_ns"] < 250_000, clock


def first_collective(job, step=0):
    return min(max(k.start for k in kernels) for at, kernels in job.collectives if at == step)


@pytest.mark.parametrize("as_graph", [False, True])
def test_a_late_data_loader(program, work, as_graph):
    job = train(Job(), late=late_rank(6))
    report = program.report("ranks", job.write_rocpd(work / "job", as_graph=as_graph))
    check_waits(report, job.truth())
    check_clocks(report, job, first_collective(job))
    assert report["clocks"][1]["drift_ppm"] == pytest.approx(job.drifts[1] * 1e6, abs=8)
    assert (report["matched_collectives"], report["unmatched_kernels"]) == (24, 0)
    assert column(report, "exposed_wait_ns") == column(report, "wait_ns")
    assert stragglers(report) == [6] and main_cause(report, 6) == ("own_code", "dataloader", 6)
    assert report["ranks"][6]["causes"][1]["name"] == "before the first kernel"
    assert report["hang"] is None
    first, second = program.run("ranks", "job").stdout.splitlines()[:2]
    assert first.startswith("Each other GPU waited 7") and "for rank 6 (node1, GPU 0)" in first
    assert second == 'It was late because its GPU was idle within "dataloader".'


def test_a_healthy_job_and_one_where_the_ranks_take_turns(program, work):
    report = program.report("ranks", train(Job()).write_rocpd(work / "healthy"))
    assert not stragglers(report) and report["finding"].startswith("No rank stands out")
    assert "\n" not in report["finding"]
    job = train(Job(), 16, lambda rank, step: 6 * MS * (rank == step % 8), tensor_parallel=2)
    report = program.report("ranks", job.write_rocpd(work / "turns"))
    check_waits(report, job.truth(), ["wait_ns", "collectives"])
    assert not stragglers(report) and '"dataloader"' in report["finding"]


@pytest.mark.parametrize(
    "plant, expected",
    [
        (lambda job: job.compute("attention", 7 * MS, [3]), ("slower_kernel", "attention", 3)),
        (lambda job: job.compute("attention", 8 * MS, [3], 131072), ("more_work", "attention", 3)),
        (
            lambda job: [job.compute(name, 4 * MS, [3]) for name in ("attention", "evaluate")],
            ("more_work", "evaluate", 3),
        ),
        (
            lambda job: [job.compute("attention", 4 * MS, [3]) for _ in range(2)],
            ("more_work", "attention", 3),
        ),
        # An autotuner has chosen four times the grid for the same work.
        (
            lambda job: job.compute("attention", 5 * MS, [3], 262144),
            ("slower_kernel", "attention", 3),
        ),
    ],
)
def test_slower_kernels_and_more_work(program, work, plant, expected):
    job = Job(4, 4)
    for _ in range(6):
        job.load()
        job.compute("attention", 4 * MS, range(3))
        plant(job)
        job.collective(job.ranks, MS)
    report = program.report("ranks", job.write_rocpd(work / "job"))
    assert column(report, "wait_ns") == job.truth()["wait_ns"]
    assert stragglers(report) == [3] and main_cause(report, 3) == expected


@pytest.mark.parametrize("style", ["custom", "stream", "shared", "grid"])
@pytest.mark.parametrize("size, per_node", [(2, 4), (4, 2)])
def test_subgroups(program, work, style, size, per_node):
    job = train(Job(per_node=per_node), late=late_rank(5), tensor_parallel=size, style=style)
    report = program.report("ranks", job.write_rocpd(work / "job"))
    is_exact = style in ("custom", "stream")
    if is_exact:
        check_waits(report, job.truth(), ["wait_ns", "collectives"])
        assert report["matched_collectives"] == len(job.collectives)
    else:
        # Groups that share a stream count as one whenever they happen to end together.
        check_waits(report, job.truth(), ["wait_ns"], slack=MS)
    check_clocks(report, job, first_collective(job))
    # Its partners are late in turn, and the blame goes back to it.
    assert "for rank 5 " in report["finding"].splitlines()[0]
    for number in stragglers(report):
        assert main_cause(report, number) == ("own_code", "dataloader", 5)


@pytest.mark.parametrize("form", ["rocpd", "kineto", "kineto without sequence numbers"])
def test_recordings_that_begin_and_end_at_different_steps(program, work, form):
    job = Job(per_node=4 if form == "rocpd" else 1)
    train(job, 20, late_rank(2), tensor_parallel=2, style="stream")
    recorded = {rank: slice(3, None) for rank in (4, 5, 6, 7)} | {0: slice(17), 1: slice(17)}
    if form == "rocpd":
        job.write_rocpd(work / "job", recorded)
    else:
        job.write_kineto(work / "job", recorded, has_sequence=form == "kineto")
    report = program.report("ranks", "job")
    # A collective counts if all its members were being recorded.
    job.collectives = [
        (step, kernels)
        for step, kernels in job.collectives
        if all(step in range(20)[recorded.get(k.rank, slice(None))] for k in kernels)
    ]
    check_waits(report, job.truth(), ["wait_ns", "collectives"])
    check_clocks(report, job, first_collective(job))
    assert report["unmatched_kernels"] == report["unmatched_reasons"]["not_recorded"] == 60
    assert "for rank 2 " in report["finding"].splitlines()[0] and report["hang"] is None


@pytest.mark.parametrize("seed", range(3))
def test_only_large_collectives_whose_members_end_far_apart(program, work, seed):
    job = Job(seed=seed)
    job.noise_share = 0.04
    train(job, late=late_rank(6), tensor_parallel=2, style="stream", has_small=False)
    result = program.run("ranks", job.write_rocpd(work / "job"), "--json")
    report, at = json.loads(result.stdout), first_collective(job)
    check_waits(report, job.truth(), ["wait_ns", "collectives"], slack=MS)
    clock = report["clocks"][1]
    assert abs(clock["offset_ns"] - (job.clock(4, at) - at)) < min(150_000, clock["bound_ns"])
    assert result.stderr == ""
    # Such ends cannot prove which step is which.
    job.write_rocpd(work / "late", {rank: slice(2, None) for rank in range(4)})
    assert "which step is which" in program.run("ranks", "late").stderr


def test_a_missing_rank(program, work):
    job = train(Job(), late=late_rank(6), tensor_parallel=2)
    result = program.run("ranks", job.write_rocpd(work / "job", {3: slice(0)}), "--json")
    report = json.loads(result.stdout)
    check_waits(report, job.truth(missing=[3]), ["wait_ns", "collectives"])
    assert report["unmatched_kernels"] == report["unmatched_reasons"]["no_peer"] == 24
    assert "only 7 of the job's 8 ranks; the first that is missing is rank 3" in result.stderr
    assert report["finding"].endswith("Rank 3 has no file, so any wait for it is not counted here.")


def test_a_lost_kernel_and_one_against_causality_are_not_forced(program, work):
    job = train(Job(4, 4), late=late_rank(1))
    job.steps[2][4].kernels.pop()
    early = job.steps[0][7].kernels[-3]
    early.end = early.start + 1000
    report = program.report("ranks", job.write_rocpd(work / "job"))
    del job.collectives[14], job.collectives[9]
    assert column(report, "wait_ns") == job.truth()["wait_ns"]
    assert report["unmatched_kernels"] == report["unmatched_reasons"]["no_overlap"] == 7


def test_a_broadcast_is_no_barrier(program, work):
    job = Job(4, 2)
    for _ in range(10):
        job.load(lambda rank: 3 * MS * (rank == 3))
        for rank in job.ranks:
            start = job.now[rank]
            job.run(cluster.Kernel(rank, GENERIC, start, start + 30_000, 2, "ncclBroadcast"))
        job.collective(job.ranks, 20_000)
    report = program.report("ranks", job.write_rocpd(work / "job"))
    check_waits(report, job.truth())
    assert report["unmatched_kernels"] == report["unmatched_reasons"]["not_barrier"] == 40
    assert "leaves out any waits in 40 of the 80 collective kernels" in report["finding"]


def test_a_late_stage_of_a_pipeline(program, work):
    job = cluster.pipeline(Job(4, 1), slow_stage=2)
    report = program.report("ranks", job.write_kineto(work / "job"))
    check_waits(report, job.truth())
    check_clocks(report, job, first_collective(job))
    assert "for rank 2 " in report["finding"].splitlines()[0]
    assert main_cause(report, 2) == ("slower_kernel", "layers", 2)


def test_bus_bandwidth(program, work):
    job = Job(4, 1, noise=0)
    for _ in range(10):
        job.load()
        job.collective(job.ranks, MS)
    (row,) = program.report("ranks", job.write_kineto(work / "job"))["bandwidth"]
    transfer = sum(ks[0].end - max(k.start for k in ks) for _, ks in job.collectives)
    assert (row["operation"], row["members"], row["mean_bytes"]) == ("all_reduce", 4, 4 << 20)
    expected = 10 * (4 << 20) * 1.5 / (transfer / 1e9)
    assert row["bus_bytes_per_second"] == pytest.approx(expected, rel=0.001)


@pytest.mark.parametrize("closes_kernels", [False, True])
def test_a_job_that_hung(program, work, closes_kernels):
    job = train(Job(), 6)
    for rank in job.ranks:
        with job.open_rocpd(work / "job", rank) as run:
            # One rank's recording stopped early, which is no hang.
            for step in job.steps[rank][: 4 if rank == 1 else None]:
                job.write_step(run, rank, step)
            now = job.clock(rank, job.now[rank]) + MS
            if rank == 5:
                run.marker("save checkpoint", now, now + 30_000 * MS)
            elif rank != 1 and closes_kernels:
                run.call("ncclAllReduce", now, now + 900, "RCCL_API")
                run.kernel(GENERIC, now + 5000, now + 30_000 * MS, stream_id=2, queue_id=2)
            elif rank != 1:
                run.call("ncclAllReduce", now, now + 900, "RCCL_API")
    report = program.report("ranks", "job")
    hang = report["hang"]
    assert (hang["collective"], hang["waiting_ranks"]) == ("ncclAllReduce", 6)
    assert [(a["rank"], a["last_marker"]) for a in hang["absent"]] == [(5, "save checkpoint")]
    assert program.run("ranks", "job").stdout.splitlines()[:2] == [
        "The recording ends with 6 ranks in ncclAllReduce,"
        " which rank 5 (node1, GPU 0) never called.",
        'It was last seen within "save checkpoint", until 30.00 s after the others\' call.',
    ]


def test_a_job_that_hung_for_a_rank_with_no_file(program, work):
    job = train(Job(4, 4), 4)
    for rank in (0, 1, 3):
        with job.open_rocpd(work / "job", rank) as run:
            for step in job.steps[rank]:
                job.write_step(run, rank, step)
            run.call("ncclAllGather", job.now[rank] + MS, job.now[rank] + 2 * MS, "RCCL_API")
    assert program.report("ranks", "job")["finding"].splitlines() == [
        "The recording ends with all 3 ranks of the inputs in ncclAllGather.",
        "They may have waited for rank 2, whose file is missing.",
    ]


def test_unrelated_nodes_get_no_common_clock(program, work):
    train(Job(2, 2)).write_rocpd(work / "job")
    other = Job(4, 2, seed=2)
    for step in range(12):
        other.load(lambda rank: step % 5 * 7 * MS)
        other.collective([2, 3], 20_000)
    other.write_rocpd(work / "job", {0: slice(0), 1: slice(0)})
    report = program.report("ranks", "job")
    assert [clock["offset_ns"] for clock in report["clocks"]] == [0, None]
    assert column(report, "collectives") == [24, 24, 12, 12]
    assert "no collective that connects node0" in program.refuses("export", "job", "--sync", "-o-")


def test_filters_and_formats(program, work):
    job = train(Job(4, 4), late=lambda rank, step: 6 * MS * (rank == 1 and step == 7))
    report = program.report("ranks", job.write_rocpd(work / "job"))
    worst = report["collectives"][0]
    kernels = job.collectives[14][1]
    window = (min(k.start for k in kernels), kernels[1].end)
    assert (worst["late_rank"], worst["begin_ns"], worst["end_ns"]) == (1, *window)
    part = program.report("ranks", "job", "--begin", str(window[0]), "--end", str(window[1]))
    assert part["matched_collectives"] == 1 and sum(column(part, "wait_ns")) == worst["caused_ns"]
    assert program.report("ranks", "job", "--rank", "1")["ranks"] == report["ranks"][1:2]
    assert program.report("ranks", "job", "--steps", "3-5")["matched_collectives"] == 6
    assert program.report("ranks", "job", "--min-duration", "1ms")["matched_collectives"] == 12
    assert "keep none" in program.report("ranks", "job", "--name", "gemm")["finding"]
    rows = list(csv.DictReader(program.run("ranks", "job", "--format", "csv").stdout.splitlines()))
    assert [int(row["wait_ns"]) for row in rows] == column(report, "wait_ns")


def test_what_is_refused(program, work, example):
    assert "there is no collective kernel" in program.refuses("ranks", example)
    train(Job(1, 1)).write_rocpd(work / "job")
    assert "only one rank" in program.refuses("ranks", "job")


def test_text_stays_short_for_many_ranks(program, work):
    job = train(Job(64, 2), 5, late_rank(41))
    lines = program.run("ranks", job.write_rocpd(work / "job")).stdout.splitlines()
    assert "for rank 41 " in lines[0] and len(lines) < 60


def check_causality(job, spans):
    """`spans` has, for each rank, the starts and ends of its collective kernels."""
    assert all(len(kernels) == len(job.collectives) for kernels in spans.values())
    for members in zip(*spans.values(), strict=True):
        starts, ends = zip(*members)
        assert max(starts) < min(ends) and max(ends) - min(ends) < 5000


def test_export_sync(program, work):
    job = train(Job(4, 1), 30, late_rank(1))
    text = program.run("export", job.write_rocpd(work / "job"), "--sync", "-o", "-").stdout
    spans = {}
    for entry in json.loads(text)["traceEvents"]:
        if entry.get("cat") == "kernel_dispatch" and entry["name"] == GENERIC:
            times = (entry["ts"] * 1000, (entry["ts"] + entry["dur"]) * 1000)
            spans.setdefault(entry["pid"], []).append(times)
    assert len(spans) == 4 and "own clock" not in text
    check_causality(job, spans)


def test_replay_sync(program, work):
    job = train(Job(4, 2), 30, late_rank(1))
    report = program.report("replay", job.write_rocpd(work / "job"), "--sync", "-o", "synced")
    assert report["clocks"] == program.report("ranks", "job")["clocks"]
    events, spans, started = trace.read(work / "synced").events, {}, {}
    for event in events:
        if event.name == "rocm_gpu:kernel_dispatch_start" and event["name"] == GENERIC:
            started[event["run"]] = event
        elif event.name == "rocm_gpu:kernel_dispatch_end" and event["name"] == GENERIC:
            start = started[event["run"]]
            assert start["duration"] == event.time - start.time
            spans.setdefault(event["run"], []).append((start.time, event.time))
    assert len(spans) == 4
    check_causality(job, spans)
    first, second = (trace.read(work / "synced" / node) for node in ("node0", "node1"))
    assert first.offset_ns == second.offset_ns and first.clock_uuid != second.clock_uuid
    program.run("verify", "job", "synced", "--sync")
    program.run("verify", "job", "synced", status=1)

    # The reference node's trace stays as it is.
    program.run("replay", "job", "-o", "plain")
    plain = trace.read(work / "plain/node0")
    assert (plain.by_channel(), plain.offset_ns) == (first.by_channel(), first.offset_ns)


@pytest.mark.parametrize("hosts, ending", [(1, "hang"), (2, "")])
@played_again_if_disturbed
def test_recorded_ranks_under_open_mpi(program, installed, root, hosts, ending):
    if not shutil.which("mpirun"):
        cannot_run("Open MPI is not installed")
    # Ranks that yield while they wait would switch so often that the collector lost records.
    program.isolated(
        "ip link set lo up; mpirun --allow-run-as-root --oversubscribe --bind-to none -n 4"
        " --mca mpi_yield_when_idle 0"
        f""" unshare -u sh -c 'hostname node$((OMPI_COMM_WORLD_RANK % {hosts})) && exec "$@"' sh"""
        ' "$RL" record -o run --no-replay -- "$PYTHON" -B "$RANK_SCRIPT" 2 5 ' + ending,
        installed,
        PYTHON=sys.executable,
        RANK_SCRIPT=SOURCE / "tests/standin/rank.py",
    )
    report = program.report("ranks", "run")
    cause = report["ranks"][2]["causes"][0]
    assert 2 in stragglers(report) and "for rank 2 " in report["finding"]
    if ending:
        (absent,) = report["hang"]["absent"]
        assert absent["rank"] == 2 and "it was blocked in read of" in absent["doing"]
    assert (cause["marker"], cause["state"], cause["syscall"]) == ("dataloader", "blocked", "read")
    assert 'idle within "dataloader", blocked in read' in report["finding"]
    assert "shard-17.tar" in report["finding"]
    entries = json.loads(program.run("export", "run", "--sync", "-o", "-").stdout)["traceEvents"]
    assert any("blocked in read of" in e["name"] for e in entries if e.get("cat") == "analysis")
    assert all(0 <= entry.get("ts", 0) < 1e9 for entry in entries)
    # The hosts are one machine.
    assert all(abs(clock["offset_ns"]) <= clock["bound_ns"] for clock in report["clocks"])


@pytest.mark.parametrize("truth", JOBS, ids=[path.stem for path in JOBS])
def test_shared_jobs(program, truth):
    result = program.run("ranks", truth.with_suffix(""), "--json")
    report = json.loads(result.stdout)
    check_waits(report, json.loads(truth.read_text()), ["wait_ns", "caused_ns"])
    planted = {
        "late-loader": ("own_code", "dataloader", 6),
        "slow-gpu": ("slower_kernel", "gemm_forward", 1),
    }.get(truth.stem)
    assert [main_cause(report, number) for number in stragglers(report)] == [planted][
        : bool(planted)
    ]
    assert ("dataloader" in report["finding"]) == (truth.stem in ("late-loader", "rotating"))


def mixtral_truth(folder):
    sql = """SELECT start, "end" FROM rocpd_op JOIN rocpd_string s ON s.id = description_id
        WHERE string LIKE '%ShotAllReduce%' ORDER BY start"""
    kernels = []
    for rank in range(8):
        with closing(
            sqlite3.connect(f"file:{folder}/trace_{rank}.rpd?immutable=1", uri=True)
        ) as db:
            kernels.append(db.execute(sql).fetchall())
    truth = {key: [0] * 8 for key in ("wait_ns", "caused_ns", "last_count")}
    for members in zip(*kernels, strict=True):
        latest = max(members)
        waits = [min(latest[0], end) - start for start, end in members]
        truth["wait_ns"] = [sum(pair) for pair in zip(truth["wait_ns"], waits)]
        truth["caused_ns"][members.index(latest)] += sum(waits)
        truth["last_count"][members.index(latest)] += 1
    return truth, max(rank[0][0] for rank in kernels)


@pytest.mark.parametrize("folder", MIXTRAL, ids=["mixtral"] * len(MIXTRAL))
def test_a_real_job(program, work, folder):
    truth, first = mixtral_truth(folder)
    report = program.report("ranks", folder, "--host", "one")
    assert {key: column(report, key) for key in truth} == truth
    assert report["matched_collectives"] == 512 and stragglers(report) == [3]

    generator, times = random.Random(1), ("start", '"end"')
    offsets = [generator.randrange(-(10**13), 10**13) for _ in range(8)]
    (work / "moved").mkdir()
    for rank, offset in enumerate(offsets):
        drift = generator.uniform(-50e-6, 50e-6)
        path = shutil.copyfile(folder / f"trace_{rank}.rpd", work / f"moved/trace_{rank}.rpd")
        moves = [f"{c} = {c} + {offset} + CAST(({c} - {first}) * {drift} AS INT)" for c in times]
        with closing(sqlite3.connect(path)) as db, db:
            for table in ("rocpd_op", "rocpd_api"):
                db.execute(f"UPDATE {table} SET {', '.join(moves)}")
    report = program.report("ranks", "moved")
    assert column(report, "wait_ns") == pytest.approx(truth["wait_ns"], rel=0.03)
    clocks = {clock["node"]: clock for clock in report["clocks"]}
    for rank, offset in zip(report["ranks"], offsets, strict=True):
        clock = clocks[rank["node"]]
        assert abs(clock["offset_ns"] - (offset - offsets[0])) <= min(2000, clock["bound_ns"])
