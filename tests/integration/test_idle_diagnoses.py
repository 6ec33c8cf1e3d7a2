"""Runs that invite a wrong diagnosis, and data that contradicts itself."""

import json
import random
from collections import Counter

import pytest

from support import idle_oracle
from support.rocpd import CPU, GPU0, GPU1, PID, Run

MS = 1_000_000
START = 5000 * MS
GUID = "0000002b-0000-7000-8000-00000000000"


def launch(run, at, name="gemm", call="hipLaunchKernel", length=MS - 10_000, **row):
    """The call takes 4 us, and its kernel starts 10 us after it began."""
    run.call(call, at, at + 4000)
    run.kernel(name, at + 10_000, at + 10_000 + length, **row)


def control(run, what, at):
    run.call(f"roctxProfiler{what}", at, at + 2000, "MARKER_CONTROL_API")


def evict(run, start, end, gpu=GPU0, name="KFD_QUEUE_EVICT_USERPTR"):
    event = run.event("KFD_QUEUE", extdata=json.dumps({"kfd": {"agent": gpu}}))
    times = {"start": start, "end": end}
    run.add("region", pid=PID, tid=PID, event_id=event, name_id=run.string(name), **times)


def causes(entry):
    return dict(idle_oracle.reported(entry["causes"]))


def not_recorded(gpu):
    found = [cause for cause in gpu["causes"] if cause["cause"] == "not_recorded"]
    return {cause["reason"]: cause["time_ns"] for cause in found}


def warnings(report):
    return {warning["kind"]: warning["message"] for warning in report["warnings"]}


@pytest.mark.parametrize("resumes", [True, False])
def test_a_pause_is_not_recorded_and_stays_out_of_the_headline(program, work, resumes):
    with Run(work / "run.db") as run:
        launch(run, START)
        control(run, "Pause", START + 2 * MS)
        if resumes:
            control(run, "Resume", START + 992 * MS - 2000)
        launch(run, START + 992 * MS)
    (gpu,) = program.report("idle", "run.db")["gpus"]
    assert not_recorded(gpu) == {"paused": 990 * MS}
    assert (gpu["idle_ns"], gpu["totals_ns"]["own_code"]) == (991 * MS + 10_000, MS)
    headline, note = program.run("idle", "run.db").stdout.splitlines()[:2]
    assert "was idle for 1.01 ms of 2.99 ms" in headline
    assert note == "That leaves out 990.00 ms that was not recorded: the profiler was paused."


@pytest.mark.parametrize("start_up", [None, 30 * MS])
def test_the_time_between_runs_is_not_recorded(program, work, start_up):
    for number in range(3):
        with Run(work / f"pass{number}.db", GUID + str(number)) as run:
            at = START + 1000 * MS * number
            if start_up:
                run.db.execute(f"UPDATE {run.table('info_process')} SET start = {at - start_up}")
            launch(run, at)
    report = program.report("idle", ".")
    own = start_up or MS
    assert not_recorded(report["gpus"][0]) == {"not_started": 2 * (999 * MS - own)}
    assert report["gpus"][0]["totals_ns"]["own_code"] == 2 * own
    assert "3 runs that followed each other" in warnings(report)["successive_runs"]
    assert "3 runs that followed each other" in program.run("summary", ".").stderr


def test_ranks_that_overlap_are_one_job(program, work):
    for number in range(2):
        with Run(work / f"rank{number}.db", GUID + str(number)) as run:
            launch(run, START + number * 1000)
    assert program.report("idle", ".")["warnings"] == []


def write_graph_loop(path, recorded, before=None):
    with Run(path) as run:
        for step in range(32):
            at = START + step * MS
            if before and step in before:
                run.call(before[step], at - 2000, at - 1000)
            run.call("hipGraphLaunch", at, at + 20_000)
            if step in recorded:
                run.kernel("decode", at + 30_000, at + 500_000)
                run.kernel("sample", at + 600_000, at + 970_000)
            run.call("hipStreamSynchronize", at + 25_000, at + 980_000)


def test_launches_that_lost_their_work(program, work):
    write_graph_loop(work / "run.db", (0, 31))
    report = program.report("idle", "run.db")
    (gpu,) = report["gpus"]
    assert not_recorded(gpu) == {"lost_records": 30 * MS + 10_000}
    assert gpu["totals_ns"]["queued"] == 200_000
    assert "30 of 32 graph launches have no GPU work" in warnings(report)["lost_records"]
    for command in (
        ["summary"],
        ["report", "-o", "run.html"],
        ["query", "SELECT * FROM busy"],
        ["export", "-o", "run.json"],
        ["replay", "--explain"],
    ):
        assert program.run(*command, "run.db").stderr.count("30 of 32 graph launches") == 1


def test_launches_that_need_no_work_lost_none(program, work):
    write_graph_loop(work / "edges.db", range(5, 20))
    capture = {1: "hipStreamBeginCapture", 31: "hipStreamEndCapture"}
    write_graph_loop(work / "capture.db", (0, 31), capture)
    for path in ("edges.db", "capture.db"):
        report = program.report("idle", path)
        assert (report["warnings"], not_recorded(report["gpus"][0])) == ([], {})
    with Run(work / "two.db") as run:
        for step in range(4):
            launch(run, START + step * MS, gpu=(GPU0, GPU1)[step % 2])
    assert program.report("idle", "two.db", "--agent=0")["warnings"] == []


def test_an_overlong_kernel_keeps_its_times_and_gets_a_warning(program, work):
    with Run(work / "run.db") as run:
        for step in range(100):
            launch(run, START + step * MS, length=80 * MS if step == 10 else 100_000)
    report = program.report("idle", "run.db")
    assert report["gpus"][0]["busy_ns"] == 80 * MS + 20 * 100_000
    assert "covers 79 later kernels of its own stream" in warnings(report)["overlong_kernel"]
    busy = ["query", "SELECT * FROM busy"]
    for command in (["summary"], ["info"], busy, ["export", "-o", "run.json"]):
        assert program.run(*command, "run.db").stderr.count("covers 79 later kernels") == 1


def test_a_kernel_before_its_launch_gets_a_warning(program, work):
    with Run(work / "run.db") as run:
        launch(run, START)
        run.call("hipLaunchKernel", START + 3 * MS, START + 4 * MS)
        run.kernel("early", START + 2 * MS, START + 5 * MS)
    message = warnings(program.report("idle", "run.db"))["kernel_before_launch"]
    assert "by at least 1.00 ms: 1 kernel started before" in message


@pytest.mark.parametrize("frees", [True, False])
def test_missing_frees_get_a_warning(program, work, frees):
    with Run(work / "run.db") as run:
        for at in range(START, START + 5 * MS, MS):
            run.memory("ALLOC", at, at + 10, address=4096, size=1 << 30, agent_id=GPU0)
            if frees:
                run.memory("FREE", at + 20, at + 30, address=4096, size=0)
    found = warnings(program.report("summary", "run.db"))
    assert found == {} if frees else "4 allocations returned" in found["missing_frees"]
    assert not warnings(program.report("info", "run.db", "--exclude-name", "FREE"))


def test_the_driver_explains_queued_work_on_its_own_gpu(program, work):
    with Run(work / "run.db") as run:
        for gpu in (GPU0, GPU1):
            launch(run, START + 5000 * gpu, gpu=gpu, length=MS)
            run.call("hipLaunchKernel", START + 20_000 * gpu, START + 20_000 * gpu + 4000)
            run.kernel("after", START + 90 * MS, START + 100 * MS, gpu)
        evict(run, START + 2 * MS, START + 82 * MS)
        evict(run, START + 83 * MS, START + 84 * MS, name="KFD_PAGE_FAULT_READ")
        evict(run, START + 95 * MS, START + 97 * MS)
    first, second = program.report("idle", "run.db")["gpus"]
    assert causes(first) == {
        ("driver", "KFD_QUEUE_EVICT_USERPTR", None): 80 * MS,
        ("driver", "KFD_PAGE_FAULT_READ", None): MS,
        ("queued", None, None): 8 * MS - 15_000,
    }
    assert (first["evicted_busy_ns"], second["evicted_busy_ns"]) == (2 * MS, 0)
    assert second["totals_ns"]["queued"] == second["idle_ns"]
    assert "evicted its queues for 2.00 ms during kernels" in program.run("idle", "run.db").stdout


@pytest.mark.parametrize("flags", [(), ("--exclude-category", "hsa")])
def test_the_launch_is_the_outermost_launching_call(program, work, flags):
    with Run(work / "run.db") as run:
        for at in range(START, START + 90 * MS, 30 * MS):
            run.call("hipLaunchKernel", at, at + 5000)
            outer = run.last_call
            inner = run.call("hsa_signal_store_screlease", at + 3000, at + 3500, "HSA_CORE_API")
            sql = f"UPDATE {run.table('event')} SET parent_stack_id = ? WHERE id = ?"
            run.db.execute(sql, (outer, inner))
            run.kernel("gemm", at + 9000, at + MS)
    report = program.report("idle", "run.db", *flags)
    assert [gap["launched_by"] for gap in report["gaps"]] == ["hipLaunchKernel"] * 2
    assert (report["gpus"][0]["totals_ns"]["queued"], report["warnings"]) == (8000, [])


def test_with_markers_only_the_cause_is_unknown_but_has_its_range(program, work):
    with Run(work / "run.db") as run:
        run.marker("forward", START, START + 2 * MS)
        run.kernel("gemm", START + MS // 2, START + MS)
        run.marker("load batch", START + 2 * MS, START + 60 * MS)
        run.kernel("gemm", START + 59 * MS, START + 60 * MS)
    (gap,) = program.report("idle", "run.db")["gaps"]
    assert gap["launched_by"] is None
    assert causes(gap) == {
        ("unknown", None, "load batch"): 57 * MS,
        ("unknown", None, "forward"): MS,
    }


def test_any_api_category_is_a_call(program, work):
    with Run(work / "run.db") as run:
        launch(run, START)
        run.call("hipFileRead", START + MS, START + 40 * MS, "HIPFILE_API")
        run.call("rocshmem_barrier_all", START + 40 * MS, START + 60 * MS, "ROCSHMEM_API")
        run.call("my_function", START + 60 * MS, START + 63 * MS, "host")
        launch(run, START + 63 * MS)
    found = causes(program.report("idle", "run.db")["gaps"][0])
    assert found["call", "hipFileRead", None] == 39 * MS
    assert found["call", "rocshmem_barrier_all", None] == 20 * MS
    assert found["own_code", None, None] == 3 * MS


def test_openmp_offloading_makes_calls(program, work):
    with Run(work / "run.db") as run:
        for at in (START, START + 30 * MS):
            run.call("omp_target_data_op_emi", at, at + 25 * MS, "OMPT")
            run.call("omp_target_submit_emi", at + 25 * MS, at + 25 * MS + 5000, "OMPT")
            run.kernel("__omp_offloading_main", at + 26 * MS, at + 30 * MS)
    (gap,) = program.report("idle", "run.db")["gaps"]
    assert gap["launched_by"] == "omp_target_submit_emi"
    assert causes(gap)["call", "omp_target_data_op_emi", None] == 25 * MS


def test_a_limit_keeps_the_largest_cause_however_late(program, work):
    with Run(work / "run.db") as run:
        for step in range(9000):
            run.marker(f"step {step}", START + 1000 * step, START + 1000 * step + 900)
            run.call("hipLaunchKernel", START + 1000 * step + 900, START + 1000 * step + 950)
            run.kernel("gemm", START + 1000 * step + 950, START + 1000 * step + 1000)
        run.marker("save checkpoint", START + 9 * MS, START + 69 * MS)
        launch(run, START + 69 * MS)
    (gpu,) = program.report("idle", "run.db")["gpus"]
    largest = gpu["causes"][0]
    assert (largest["marker"], largest["time_ns"]) == ("save checkpoint", 60 * MS)
    assert causes(gpu)["own_code", None, "(others)"] > 0
    assert sum(causes(gpu).values()) == gpu["idle_ns"]


@pytest.mark.parametrize("seed", range(4))
def test_pauses_and_evictions_agree_with_brute_force(program, work, seed):
    """They override some causes of the same run without them, nanosecond by nanosecond."""
    dice = random.Random(seed)
    edges = sorted(dice.sample(range(1, 3000, 4), 12))
    pauses = list(zip(edges[::2], edges[1::2]))
    evictions = [(at, at + dice.randrange(90)) for at in dice.sample(range(1, 3000), 15)]
    launches = [(at, dice.randrange(60)) for at in range(1, 3000, 100)]
    with Run(work / "run.db") as run:
        for at, delay in launches:
            run.call("hipLaunchKernel", at, at + 10)
            run.kernel("gemm", at + 10 + delay, at + 80)
        for start, end in pauses:
            for name, at in (("Pause", start), ("Resume", end - 1)):
                run.call(f"roctxProfiler{name}", at, at + 1, "MARKER_CONTROL_API", tid=PID + 1)
        for start, end in evictions:
            evict(run, start, end)
    expected, evicted_busy = Counter(), 0
    for ns in range(11 + launches[0][1], launches[-1][0] + 80):
        at, delay = launches[(ns - 1) // 100]
        is_evicted = any(start <= ns < end for start, end in evictions)
        if at + 10 + delay <= ns < at + 80:
            evicted_busy += is_evicted
        elif at + 10 <= ns < at + 80:
            expected["driver" if is_evicted else "queued"] += 1
        elif any(start <= ns < end for start, end in pauses):
            expected["not_recorded"] += 1
        else:
            expected["call" if ns < at + 10 else "own_code"] += 1
    report = program.report("idle", "run.db", "--top=0")
    (gpu,) = report["gpus"]
    assert (Counter(gpu["totals_ns"]), gpu["evicted_busy_ns"]) == (expected, evicted_busy)
    assert all(sum(causes(gap).values()) == gap["idle_ns"] for gap in report["gaps"])


def test_exposed_communication_stands_beside_idle_time(program, work):
    with Run(work / "run.db") as run:
        run.kernel("gemm", START, START + 2 * MS)
        run.kernel("ncclDevKernel_Generic", START + MS, START + 6 * MS, stream_id=GPU1)
        run.copy(START + 3 * MS, START + 4 * MS, CPU, GPU0, 64)
        run.kernel("my_exchange", START + 7 * MS, START + 10 * MS)
    (gpu,) = program.report("idle", "run.db")["gpus"]
    assert (gpu["busy_ns"], gpu["communication_ns"]) == (9 * MS, 4 * MS)
    (gpu,) = program.report("idle", "run.db", "--collective", "my_*ge")["gpus"]
    assert gpu["communication_ns"] == 7 * MS
    assert "4.00 ms (40.0%) in exposed communication" in program.run("idle", "run.db").stdout
