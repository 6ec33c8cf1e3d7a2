"""Finding steps and dividing their time, against planted truths."""

import pytest

from support.rocpd import GPU0, GPU1, PID, Run
from support.training import CALL_NS, MS, START_NS, Training

KEYS = ("compute_ns", "communication_ns", "copy_ns", "nothing_ns")
T = START_NS


def steps_of(program, path, *arguments):
    report = program.report("summary", path, "--section", "steps", *arguments)
    for row in report["steps"]:
        assert (
            sum(row[key] for key in KEYS) == row["duration_ns"] == row["end_ns"] - row["begin_ns"]
        )
    return report


def column(report, key):
    return [row[key] for row in report["steps"]]


def write_kernels(path, names):
    """Each kernel takes 100 ns and is followed by 20 ns of nothing."""
    with Run(path) as run:
        for i, name in enumerate(names):
            run.kernel(name, T + 120 * i, T + 120 * i + 100)
    return path


def test_steps_from_a_range(program):
    report = steps_of(program, Training(steps=5, ranks=2).write(program.work / "job"))
    assert report["step_summary"]["range"] == "step N"
    assert [(row["rank"], row["number"]) for row in report["steps"]] == [
        (rank, number) for rank in (0, 1) for number in range(1, 6)
    ]
    assert {tuple(row[key] for key in KEYS) for row in report["steps"]} == {
        (8 * MS, MS // 2, MS // 2, MS + CALL_NS)
    }


def test_a_step_follows_its_work_when_the_host_runs_ahead(program):
    report = steps_of(program, Training(steps=6, waits=False).write(program.work / "job"))
    assert column(report, "kernels") == [5] * 6
    assert column(report, "duration_ns")[1:] == [8 * MS + MS // 2] * 5


def test_the_outermost_repeating_range_wins_unless_one_is_named(program):
    with Run(program.work / "run.db") as run:
        run.marker("main", T, T + 100_000)
        for shard in range(9):
            run.marker("load", T + 1000 * shard, T + 1000 * shard + 999)
        for layer in range(12):
            at = T + 10_000 + 1000 * layer
            if layer % 3 == 0:
                run.marker(f"iteration {layer}", at, at + 2900)
            run.marker("layer", at + 10, at + 800)
            run.call("hipLaunchKernel", at + 20, at + 30)
            run.kernel("gemm", at + 100, at + 600)
    assert column(steps_of(program, run.path), "compute_ns") == [1500] * 4
    assert column(steps_of(program, run.path, "--step", "layer"), "compute_ns") == [500] * 12
    assert len(steps_of(program, run.path, "--step", "iteration 3")["steps"]) == 4
    text = program.run("summary", run.path, "--section", "steps", "--step", "epoch").stdout
    assert 'Steps: none, as no process with GPU work has a range "epoch"' in text


def test_ranges_that_take_turns_make_one_step(program):
    with Run(program.work / "run.db") as run:
        for turn in range(12):
            at = T + 1000 * turn
            run.marker(("forward", "backward", "update")[turn % 3], at, at + 1000)
            for i in range(1 + (turn % 3 == 1)):
                run.call("hipLaunchKernel", at + 10 * i, at + 10 * i + 5)
                run.kernel("k", at + 100 + 200 * i, at + 200 + 200 * i)
    report = steps_of(program, run.path)
    assert column(report, "begin_ns") == [T + 3000 * i for i in range(4)]
    assert column(report, "duration_ns") == [3000] * 4 and column(report, "kernels") == [4] * 4


def test_each_gpu_has_the_steps_of_its_own_thread(program):
    with Run(program.work / "run.db") as run:
        for gpu, tid, period in ((GPU0, PID, 1000), (GPU1, PID + 1, 1500)):
            for i in range(4):
                at = T + period * i
                run.marker("step", at, at + period, tid=tid)
                run.call("hipLaunchKernel", at + 1, at + 5, tid=tid)
                run.kernel("k", at + 10, at + 500, gpu, tid=tid)
    rows = steps_of(program, run.path)["steps"]
    assert (
        sorted((row["agent"], row["duration_ns"]) for row in rows)
        == [(0, 1000)] * 4 + [(1, 1500)] * 4
    )


@pytest.mark.parametrize(
    "start_up, loop",
    [("", "a"), ("", "abc"), ("xyyz", "ebbbbo"), ("xy", "aabb"), ("x", "e" + "qkv" * 5 + "s")],
)
def test_steps_from_the_sequence_of_kernels(program, start_up, loop):
    report = steps_of(program, write_kernels(program.work / "run.db", start_up + loop * 7 + "w"))
    assert report["step_summary"]["source"] == "kernels"
    assert column(report, "kernels") == [len(loop)] * 7
    assert column(report, "begin_ns")[0] == T + 120 * len(start_up)
    assert column(report, "duration_ns")[1:] == [120 * len(loop)] * 6


@pytest.mark.parametrize("launches, expected", [(1, []), (4, [10] * 4)])
def test_the_layers_within_a_graph_are_not_steps(program, launches, expected):
    with Run(program.work / "run.db") as run:
        for i, name in enumerate("ab" * 5 * launches):
            if i % 10 == 0:
                run.call("hipGraphLaunch", T + 120 * i - 9, T + 120 * i - 1)
            run.kernel(name, T + 120 * i, T + 120 * i + 100)
    assert column(steps_of(program, run.path), "kernels") == expected


def test_no_steps(program):
    path = write_kernels(program.work / "run.db", "abcdefgabhijk")
    assert steps_of(program, path)["steps"] == []
    text = program.run("summary", path, "--section", "steps").stdout
    assert "Steps: none, as no range and no sequence of kernels repeats" in text


@pytest.mark.unsanitized
def test_very_many_repetitions_are_grouped(program):
    path = write_kernels(program.work / "run.db", "a" * 20_002)
    assert column(steps_of(program, path), "kernels") == [2] * 10_001
    assert "2 repetitions to a step" in program.run("summary", path).stdout


def test_kinds_of_step(program):
    with Run(program.work / "run.db") as run:
        at = T
        for step in range(9):
            length, grid = (50_000, 4096) if step in (0, 5) else (1000, 64)
            run.marker("execute", at, at + 3 * length)
            for i, name in enumerate("abc"):
                run.kernel(name, at + i * length, at + (i + 1) * length, grid_size_x=grid)
            at += 3 * length
    report = steps_of(program, run.path)
    assert [(kind["numbers"], kind["median_ns"]) for kind in report["step_kinds"]] == [
        ("2-5, 7-9", 3000),
        ("1, 6", 150_000),
    ]
    assert report["slow_steps"] == []


def test_warm_up_and_outliers_are_explained(program):
    plan = {(0, 1, "gemm"): 9 * MS, (2, 7, "dataloader"): 20 * MS, (1, 11, "attention"): 5 * MS}
    job = Training(ranks=3, extra=lambda *key: plan.get(key, 0)).write(program.work / "job")
    report = steps_of(program, job)
    assert [
        (slow["number"], slow["is_warm_up"], slow["late_rank"], *slow["more_of"][0].values())
        for slow in report["slow_steps"]
    ] == [
        (1, True, 0, "kernel", "gemm", 18 * MS),
        (7, False, 2, "idle", "dataloader", 20 * MS),
        (11, False, 1, "kernel", "attention", 5 * MS),
    ]
    assert report["step_kinds"][0]["numbers"] == "2-16"
    text = program.run("summary", job, "--section", "steps").stdout
    assert "The others waited for rank 2" in text and 'idle within "dataloader"' in text


def test_filters_choose_steps_and_keep_their_numbers(program):
    job = Training(steps=6, ranks=2).write(program.work / "job")
    rows = steps_of(program, job, "--steps", "3-4", "--rank", "1")["steps"]
    assert [(row["rank"], row["number"]) for row in rows] == [(1, 3), (1, 4)]
