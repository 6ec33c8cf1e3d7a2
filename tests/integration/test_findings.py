"""The findings and the default text of `summary`, on training loops with one planted fault each."""

import json
import random

import pytest
from harness import SOURCE

from support.rocpd import CPU, GPU0, Run

T, US, MS = 5_000_000_000, 1000, 1_000_000
STEPS = 12


class Loop:
    """A thread that launches kernels, each of which starts when it is launched."""

    def __init__(self, run):
        self.run, self.now = run, T

    def kernel(self, name, ns):
        self.run.call("hipLaunchKernel", self.now, self.now + US)
        self.run.kernel(name, self.now, self.now + ns)
        self.now += ns

    def call(self, name, ns):
        self.run.call(name, self.now, self.now + ns)
        self.now += ns

    def marker(self, name, ns):
        self.run.marker(name, self.now, self.now + ns)
        self.now += ns

    def tiny(self, count):
        for _ in range(count):
            self.kernel("add", 2 * US)
            self.now += 20 * US

    def copy(self, ns):
        self.run.call("hipMemcpy", self.now, self.now + ns)
        self.run.copy(self.now, self.now + ns, CPU, GPU0, 1 << 20)
        self.now += ns

    def eviction(self, start, ns):
        event = self.run.event("KFD_QUEUE", extdata=json.dumps({"kfd": {"agent": GPU0}}))
        name = self.run.string("KFD_QUEUE_EVICT_USERPTR")
        self.run._span("region", start, start + ns, event, {"name_id": name})

    def evicted_before_kernel(self, ns):
        self.eviction(self.now + US, ns)
        self.run.call("hipLaunchKernel", self.now, self.now + US)
        self.run.kernel("late", self.now + US + ns, self.now + 2 * US + ns)
        self.now += 2 * US + ns


def write_loop(path, *faults, host="node", rank=None, start_up=5000 * MS):
    """A step is 8 ms of compute and its faults, after a start-up that must not count."""
    with Run(path, hostname=host) as run:
        if rank is not None:
            environment = json.dumps({"RANK": str(rank)})
            run.db.execute(f"UPDATE {run.table('info_process')} SET environment = ?", [environment])
        loop = Loop(run)
        loop.kernel("init", US)
        loop.call("hipMalloc", start_up)
        loop.kernel("init", US)
        for step in range(STEPS):
            start = loop.now
            loop.kernel("gemm", 4 * MS)
            for fault in faults:
                fault(loop)
            loop.kernel("gemm", 4 * MS)
            run.marker(f"step {step}", start, loop.now)
    return path


FAULTS = {
    "starved_launch": (lambda loop: loop.marker("load", 2 * MS), 2 * MS, "load"),
    "tiny_kernels": (lambda loop: loop.tiny(120), 2400 * US, "HIP graph"),
    "synchronous_copies": (lambda loop: loop.copy(3 * MS), 3 * MS, "HOST_TO_DEVICE"),
    "allocation_in_steps": (lambda loop: loop.call("hipFree", 4 * MS), 4 * MS, "hipFree"),
    "driver_evictions": (lambda loop: loop.evicted_before_kernel(5 * MS), 5 * MS, "USERPTR"),
    "exposed_communication": (lambda loop: loop.kernel("ncclKernel", 9 * MS), 9 * MS, "Overlap"),
}


def findings_of(program, *arguments):
    return program.report("summary", *arguments, "--section", "findings")["findings"]


def test_a_healthy_run_has_none_whatever_its_start_up(program):
    write_loop(program.work / "run.db", lambda loop: loop.marker("load", 100 * US))
    assert findings_of(program, "run.db") == []
    lines = program.run("summary", "run.db").stdout.splitlines()
    assert "compute 98.8%" in lines[1] and lines[4] == "Findings: none"
    assert lines[2].startswith("Another 5.00 s lie before or after those steps")


def test_idle_time_without_calls_is_not_called_healthy(program):
    with Run(program.work / "run.db") as run:
        for at in range(20):
            run.kernel("gemm", T + at * MS, T + at * MS + 500 * US)
    assert [row["kind"] for row in findings_of(program, "run.db")] == ["unexplained_idle"]


def test_a_pause_of_the_profiler_is_left_out(program):
    with Run(program.work / "run.db") as run:
        loop = Loop(run)
        for at in range(20):
            loop.kernel("gemm", MS)
            if at == 9:
                run.call("roctxProfilerPause", loop.now, loop.now + 1, "MARKER_CONTROL_API")
                loop.now += 990 * MS
                run.call("roctxProfilerResume", loop.now - 1, loop.now, "MARKER_CONTROL_API")
    lines = program.run("summary", "run.db").stdout.splitlines()
    assert "compute 100.0%" in lines[1] and "990.00 ms that the profiler did not record" in lines[2]
    assert findings_of(program, "run.db") == []


@pytest.mark.parametrize("kind", FAULTS)
def test_each_fault_is_found_with_its_cost(program, kind):
    fault, ns, word = FAULTS[kind]
    write_loop(program.work / "run.db", fault)
    (finding,) = findings_of(program, "run.db")
    assert finding["kind"] == kind and word in finding["evidence"] + finding["advice"]
    assert 0.99 * STEPS * ns <= finding["cost_ns"] <= STEPS * ns
    assert finding["percent"] == pytest.approx(100 * ns / (ns + 8 * MS), abs=1)
    assert program.run(*finding["command"].split()[1:]).stdout


def test_the_next_command_runs_when_the_input_starts_with_a_dash(program):
    write_loop(program.work / "-run.db", lambda loop: loop.marker("load", 4 * MS))
    report = json.loads(program.run("summary", "--json", "--", "-run.db").stdout)
    (finding,) = report["findings"]
    assert program.run(*finding["command"].split()[1:]).stdout


def test_an_eviction_during_a_kernel_is_found(program):
    write_loop(program.work / "run.db", lambda loop: loop.eviction(loop.now + MS, 2 * MS))
    (finding,) = findings_of(program, "run.db")
    assert (finding["kind"], finding["cost_ns"]) == ("driver_evictions", STEPS * 2 * MS)
    assert "during kernels" in finding["evidence"] and "USERPTR" in finding["evidence"]


def test_a_trace_of_linux_tells_a_preempted_thread_from_a_blocked_one(program):
    starved, no_cpu = findings_of(program, SOURCE / "tests/data/idle/trainer")
    assert starved["kind"] == "starved_launch" and "blocked in read" in starved["evidence"]
    assert no_cpu["kind"] == "no_cpu" and "preempted by backup" in no_cpu["evidence"]


def test_a_kernel_that_starts_long_after_its_launch(program):
    def late(loop):
        loop.call("hipLaunchKernel", US)
        loop.run.kernel("late", loop.now + MS, loop.now + MS + US)
        loop.now += MS + US

    (finding,) = findings_of(program, write_loop(program.work / "run.db", late))
    assert finding["kind"] == "queued"
    assert finding["cost_ns"] == pytest.approx(STEPS * MS, rel=0.01)


def test_the_five_costliest_come_in_order(program):
    write_loop(program.work / "run.db", *(fault for fault, _, _ in FAULTS.values()))
    found = findings_of(program, "run.db")
    assert [finding["kind"] for finding in found] == list(FAULTS)[:0:-1]
    assert sum(finding["percent"] for finding in found) < 100


def write_job(folder, ranks, late=None):
    """Each rank is a node of its own. The late one loads for 3 ms, which the others wait for."""
    folder.mkdir()
    for rank in range(ranks):
        dice = random.Random(rank)

        def exchange(loop):
            delay = 3 * MS if rank == late else dice.randrange(5 * US)
            loop.marker("load", delay)
            loop.kernel("ncclKernel", (10 * US if late is None else 3 * MS) + 500 * US - delay)

        write_loop(folder / f"{ranks - rank}.db", exchange, host=f"n{rank}", rank=rank, start_up=0)


@pytest.mark.parametrize("ranks", [2, 40])
def test_a_straggler_leads_and_the_text_stays_short(program, ranks):
    write_job(program.work / "job", ranks, late=1)
    result = program.report("summary", "job")
    (finding,) = result["findings"]
    assert finding["kind"] == "straggler" and "rank 1 " in finding["finding"]
    assert "load" in finding["evidence"]
    assert finding["cost_ns"] == pytest.approx(STEPS * 3 * MS, rel=0.01)
    assert {row["rank"] for row in result["lagging"]} == {1}
    assert "arrives_late" in {row["sign"] for row in result["lagging"]}
    assert [row["rank"] for row in result["gpu_time"]] == list(range(ranks))
    assert len(result["steps"]) == ranks * STEPS
    text = program.run("summary", "job").stdout
    assert len(text.splitlines()) < 70 and "gfx942" in text
    assert "rank 1 " in text.splitlines()[4] and "\n   1  n1 " in text


def test_a_healthy_job_accuses_nobody(program):
    write_job(program.work / "job", 4)
    result = program.report("summary", "job")
    assert result["findings"] == result["lagging"] == []


def test_one_chosen_rank_still_waits_for_the_others(program):
    write_job(program.work / "job", 4, late=1)
    (finding,) = findings_of(program, "job", "--rank", "0")
    assert finding["kind"] == "straggler" and "rank 1 " in finding["finding"]
    assert "load" in finding["evidence"]
    assert findings_of(program, "job", "--name", "gemm") == []
    text = program.run("summary", "job", "--name", "gemm").stdout
    assert "Work that the filters drop counts as nothing" in text and "not looked for" in text
