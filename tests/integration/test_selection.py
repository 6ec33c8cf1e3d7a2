"""--within, --steps and --rank: the filters that need more than the event itself."""

import json
import random

import pytest

from support.rocpd import PID, Run
from test_plugin import host_of_plugin

MS = 1_000_000
GUID = "0000002b-0000-7000-8000-00000000000"
STEPS = 12


def write_loop(path, rank=None):
    """The GPU runs more than a step behind the host, so no window of time selects a step."""
    with Run(path, GUID + str(rank or 0)) as run:
        if rank is not None:
            sql = f"UPDATE {run.table('info_process')} SET environment = ?"
            run.db.execute(sql, (json.dumps({"RANK": str(rank)}),))
        for step in range(1, STEPS + 1):
            at = step * 10 * MS
            run.marker(f"step {step}", at, at + 9 * MS)
            for offset, part in ((0, "forward"), (5 * MS, "backward")):
                run.marker(part, at + offset, at + offset + 2 * MS)
                run.call("hipLaunchKernel", at + offset + 1000, at + offset + 2000)
                start = at + offset + 13 * MS
                gpu = 1 + (rank or 0) % 2
                event = run.kernel(f"{part}_k", start, start + 4 * MS + step, gpu)
                run.counter("SQ_WAVES", step, event)
    return path


@pytest.fixture
def loop(work):
    return write_loop(work / "run.db")


def column(program, sql, *arguments):
    return [next(iter(row.values())) for row in program.report("query", sql, *arguments)["rows"]]


def steps_of_kernels(program, *arguments):
    return column(program, "SELECT duration % 1000 FROM kernels ORDER BY start", *arguments)


def test_within_keeps_what_a_range_launched(program, loop):
    assert steps_of_kernels(program, loop, "--within", "step 3") == [3, 3]
    assert steps_of_kernels(program, loop, "--within", "step 3,step 5") == [3, 3, 5, 5]
    assert len(steps_of_kernels(program, loop, "--within", "step N")) == 2 * STEPS
    forward = (loop, "--within", "forward")
    assert column(program, "SELECT name FROM kernels", *forward) == ["forward_k"] * STEPS
    assert set(column(program, "SELECT name FROM regions", *forward)) == {
        "forward",
        "hipLaunchKernel",
    }
    counters = "SELECT counter_value FROM pmc_events"
    assert column(program, counters, loop, "--within", "step 3") == [3, 3]


@pytest.mark.parametrize("seed", range(3))
def test_within_agrees_with_brute_force(program, work, seed):
    dice = random.Random(seed)
    ranges, launches = [], []
    with Run(work / "run.db") as run:
        for number in range(300):
            tid, start = PID + dice.randrange(2), 10 * dice.randrange(1, 3000)
            if dice.random() < 0.2:
                name, end = dice.choice(("wanted", "other")), start + dice.randrange(1, 900)
                run.marker(name, start, end, tid=tid)
                ranges += [(tid, start, end)] * (name == "wanted")
            else:
                run.call("hipLaunchKernel", start + 1, start + 5, tid=tid)
                run.kernel(f"k{number}", start + dice.randrange(9, 5000), 40_000, tid=tid)
                launches.append((f"k{number}", tid, start + 1))
    expected = {
        name
        for name, tid, at in launches
        if any(tid == owner and start <= at < end for owner, start, end in ranges)
    }
    found = column(program, "SELECT name FROM kernels", "run.db", "--within", "wanted")
    assert set(found) == expected and 0 < len(expected) < len(launches)


def test_steps_keep_their_own_calls_and_kernels(program, loop):
    assert steps_of_kernels(program, loop, "--steps", "3-4") == [3, 3, 4, 4]
    assert steps_of_kernels(program, loop, "--steps", "11-") == [11, 11, 12, 12]
    assert steps_of_kernels(program, loop, "--steps", "2", "--within", "backward") == [2]
    markers = "SELECT name FROM regions WHERE name LIKE 'step%'"
    assert column(program, markers, loop, "--steps", "3-4") == ["step 3", "step 4"]
    (gpu,) = program.report("idle", loop, "--steps", "3-4")["gpus"]
    assert (gpu["busy_ns"], gpu["totals_ns"]["filtered"]) == (16 * MS + 14, 0)


def test_idle_keeps_the_gap_that_ends_the_last_step(program, work):
    """With steps found from the kernels, a step's last gap ends with a kernel of the next."""
    with Run(work / "run.db") as run:
        for step in range(1, 21):
            for offset, name in enumerate(("embed", "attend", "project")):
                run.kernel(name, (10 * step + 2 * offset) * MS, (10 * step + 2 * offset + 1) * MS)
    (gpu,) = program.report("idle", "run.db", "--steps", "5-6")["gpus"]
    assert (gpu["busy_ns"], gpu["idle_ns"], gpu["totals_ns"]["filtered"]) == (6 * MS, 14 * MS, 0)


def test_ranks_by_number(program, work):
    for rank in (4, 7):
        write_loop(work / f"{rank}.db", rank)
    assert [gpu["rank"] for gpu in program.report("idle", ".")["gpus"]] == [4, 7]
    report = program.report("idle", ".", "--rank", "7")
    assert [(gpu["agent"], gpu["rank"]) for gpu in report["gpus"]] == [(1, 7)]
    assert {gap["rank"] for gap in report["gaps"]} == {7}
    assert "GPU 1 (gfx942) of rank 7 was idle" in program.run("idle", ".").stdout
    assert len(steps_of_kernels(program, ".", "--rank", "4")) == 2 * STEPS
    assert '--rank "5" matches nothing' in program.run("info", ".", "--rank", "4,5").stderr
    assert "no input is from a rank" in program.refuses("info", ".", "--rank", "5")


FLAGS = ("--within", "backward", "--steps", "2-3")


def test_the_other_commands_take_them(program, loop):
    _, trace = program.replay(loop, *FLAGS)
    assert len(trace.named("kernel_dispatch_start")) == 2
    program.run("verify", loop, "trace", *FLAGS)
    program.run("export", loop, "-o", "run.json", *FLAGS)
    events = json.loads((program.work / "run.json").read_text())["traceEvents"]
    assert [event["name"] for event in events if event["ph"] == "X"].count("backward_k") == 2
    profile = program.report("summary", loop, *FLAGS)["profile"]
    assert {row["name"]: row["calls"] for row in profile if row["name"]}["backward_k"] == 2


def test_the_plugin_takes_them(program, loop):
    babeltrace = host_of_plugin(program, "babeltrace2", checks_leaks=True)
    source = f'--params=db-path="{loop}",within="backward",steps="2-3"'
    text = babeltrace.run("--component=source.rocm.RocmSource", source).stdout
    assert text.count("kernel_dispatch_start") == 2


def test_refusals(program, work, loop):
    assert "near names: " in program.refuses("info", loop, "--within", "forw")
    assert "the last step is number 12" in program.refuses("info", loop, "--steps", "13")
    assert "no input says which rank" in program.refuses("info", loop, "--rank", "0")
    for steps in ("0", "5-3", "x", "", "-3"):
        assert "--steps" in program.refuses("info", loop, f"--steps={steps}", status=2)
    with Run(work / "flat.db") as run:
        run.kernel("only", 100, 200)
    assert "no steps were found" in program.refuses("info", "flat.db", "--steps", "1")
