"""`idle` on databases alone."""

import csv
import io
import json
import random
import subprocess

import pytest

from harness import SOURCE
from support import idle_oracle
from support.rocpd import CPU, GPU0, GPU1, PID, SECRET, Run

SAMPLES = SOURCE.parent / "shared"
WITH_GPU_WORK = ("db/rocprofsys-*.db", "db/*.rpd", "cases/[aepu]*.db")
OTHER_GUID = "0000002b-0000-7000-8000-000000000002"


def causes(entry):
    return dict(idle_oracle.reported(entry["causes"]))


@pytest.fixture
def story(work):
    """One gap from 2000 to 3000 with every cause, and a short one that ends with `relu`."""
    with Run(work / "story.db") as run:
        run.call("hipLaunchKernel", 900, 950)
        run.kernel("first", 1000, 1900)
        run.kernel("overlapping", 1500, 2000)
        run.marker("step", 1800, 2900)
        run.marker("load", 2100, 2300)
        run.call("hipMalloc", 2300, 2400)
        run.call("hsa_amd_memory_pool_allocate", 2310, 2390, "HSA_AMD_EXT_API")
        run.call("hipFree", 2000, 3000, tid=PID + 1)
        run.call("hipMemcpyAsync", 2400, 2420)
        run.copy(2450, 2700, CPU, GPU0, 64)
        run.call("hipLaunchKernel", 2900, 2960)
        run.kernel("gemm", 3000, 4000)
        run.call("hipLaunchKernel", 3010, 3020, tid=PID + 1)
        run.kernel("relu", 4100, 5000, tid=PID + 1)
    return work / "story.db"


FIRST_GAP = {
    ("own_code", None, "step"): 300,
    ("own_code", None, "load"): 200,
    ("call", "hipMalloc", "step"): 100,
    ("call", "hipMemcpyAsync", "step"): 20,
    ("queued", None, None): 70,
    ("copy", "MEMORY_COPY_HOST_TO_DEVICE", None): 250,
    ("call", "hipLaunchKernel", None): 60,
}


def test_a_gap_is_divided_among_its_causes(program, story):
    report = program.report("idle", story)
    (gpu,) = report["gpus"]
    assert (gpu["agent"], gpu["begin_ns"], gpu["end_ns"]) == (0, 1000, 5000)
    assert (gpu["busy_ns"], gpu["idle_ns"], gpu["gap_count"]) == (2900, 1100, 2)
    assert gpu["totals_ns"] == {
        **{"own_code": 500, "call": 180, "queued": 170},
        **{"copy": 250, "unknown": 0, "filtered": 0},
        **{"driver": 0, "not_recorded": 0},
    }
    first, second = report["gaps"]
    assert causes(first) == FIRST_GAP
    assert (first["ended_by"], first["launched_by"]) == ("gemm", "hipLaunchKernel")
    assert (first["pid"], first["tid"], second["tid"]) == (PID, PID, PID + 1)
    assert causes(second) == {("queued", None, None): 100}
    assert report["filtered_rows"] == 0


def test_the_text_tells_the_same(program, story):
    lines = program.run("idle", story, "--top", "1").stdout.splitlines()
    assert lines[0] == "GPU 0 (gfx942) was idle for 1.10 us of 4.00 us (27.5%), in 2 gaps."
    words = [" ".join(line.split()) for line in lines]
    for line in (
        "500 ns 45.5% the thread was in its own code",
        '200 ns 18.2% within "load"',
        "100 ns 9.1% hipMalloc",
        "170 ns 15.5% launched, but not yet started",
        "1. 1.00 us on GPU 0, until gemm",
        "250 ns 25.0% waiting on a copy: MEMORY_COPY_HOST_TO_DEVICE",
    ):
        assert line in words
    assert not [line for line in lines if line.startswith("2.")]
    assert "--system" in lines[-1] and "--system" not in program.run("idle", story, "-q").stdout


def test_csv_has_the_rows_of_the_json(program, story):
    report = program.report("idle", story)
    rows = list(csv.DictReader(io.StringIO(program.run("idle", story, "--format=csv").stdout)))
    for gap, entry in zip(("", "1", "2"), report["gpus"] + report["gaps"], strict=True):
        found = [row for row in rows if row["gap"] == gap]
        assert {int(row["begin_ns"]) for row in found} == {entry["begin_ns"]}
        assert [{key: row[key] for key in entry["causes"][0]} for row in found] == [
            {key: "" if value is None else str(value) for key, value in cause.items()}
            for cause in entry["causes"]
        ]


def test_a_printed_range_selects_its_gap(program, story):
    text = program.run("idle", story).stdout
    flags = next(line for line in text.splitlines() if "--begin" in line).split()[:4]
    (gpu,) = (report := program.report("idle", story, *flags))["gpus"]
    assert (gpu["busy_ns"], gpu["idle_ns"]) == (0, 1000)
    assert [causes(gap) for gap in report["gaps"]] == [FIRST_GAP]


def test_a_window_keeps_the_launch_and_the_work_that_lie_outside_it(program, story):
    (gap,) = program.report("idle", story, "--begin", "4010", "--end", "4050")["gaps"]
    assert (gap["ended_by"], causes(gap)) == ("relu", {("queued", None, None): 40})
    (gap,) = program.report("idle", story, "--begin", "load", "--end", "load")["gaps"]
    assert (gap["ended_by"], causes(gap)) == ("gemm", {("own_code", None, "load"): 200})


@pytest.mark.parametrize(
    "flags",
    [
        ("--name", "gemm"),
        ("--exclude-name", "relu"),
        ("--tid", str(PID)),
        ("--min-duration", "101ns"),
        ("--name", "gemm", "--category", "kernel_dispatch"),
    ],
)
def test_filters_choose_gaps_and_change_no_cause(program, story, flags):
    report = program.report("idle", story, *flags)
    assert [causes(gap) for gap in report["gaps"]] == [FIRST_GAP]
    (gpu,) = report["gpus"]
    assert (gpu["busy_ns"], gpu["idle_ns"], gpu["totals_ns"]["filtered"]) == (2900, 1100, 100)
    assert sum(gpu["totals_ns"].values()) == 1100


def test_filters_that_leave_no_gap_say_so(program, story):
    assert (
        "the filters leave out every gap" in program.run("idle", story, "--category", "hip").stderr
    )
    assert "the filters leave out every gap" in program.refuses(
        "idle", story, "--name", "hipMalloc"
    )
    assert "within the filters" in program.refuses("idle", story, "--agent", "1")
    assert "within the filters" in program.refuses("idle", story, "--begin", "6000")


def test_without_the_launching_call_the_cause_is_unknown(program, work):
    with Run(work / "run.db") as run:
        run.marker("a marker launches nothing", 50, 150)
        run.kernel("first", 100, 200)
        run.kernel("second", 300, 400)
    (gap,) = program.report("idle", "run.db")["gaps"]
    assert (gap["launched_by"], causes(gap)) == (None, {("unknown", None, None): 100})


def test_processes_share_a_gpu_whatever_they_call_it(program, work):
    """The second sees only the first one's GPU 1, and a third only its GPU 0."""
    runs = [("a", {GPU0: 2, GPU1: 3}, GPU1), ("b", {GPU0: 3}, GPU0), ("c", {GPU0: 2}, GPU0)]
    for number, (name, indexes, gpu) in enumerate(runs):
        with Run(work / f"{name}.db", OTHER_GUID[:-1] + str(number)) as run:
            for key, index in indexes.items():
                sql = f"UPDATE {run.table('info_agent')} SET absolute_index = ? WHERE id = ?"
                run.db.execute(sql, (index, key))
            run.call(f"launch_{name}", 1000 * number + 10, 1000 * number + 110)
            run.kernel(name, 1000 * number + 100, 1000 * number + 200, gpu)
    report = program.report("idle", "a.db", "b.db", "c.db")
    found = [(gpu["agent"], gpu["absolute_index"], gpu["busy_ns"]) for gpu in report["gpus"]]
    assert found == [(0, 2, 100), (1, 3, 200)]
    (gap,) = report["gaps"]
    assert causes(gap) == {("own_code", None, None): 810, ("call", "launch_b", None): 90}


def test_nodes_stay_apart(program, work):
    for host, start in (("north", 300), ("south", 700)):
        with Run(work / f"{host}.db", OTHER_GUID[:-1] + str(start // 100), host) as run:
            run.kernel("first", 100, 200)
            run.kernel("second", start, 800)
    report = program.report("idle", "north.db", "south.db")
    found = [(gpu["node"], gpu["idle_ns"]) for gpu in report["gpus"]]
    assert found == [("north", 100), ("south", 500)]
    assert "\nNode south\n" in program.run("idle", "north.db", "south.db").stdout


def test_the_text_of_many_gpus_leads_with_the_most_idle(program, work):
    for number in range(20):
        with Run(work / f"{number}.db", f"{OTHER_GUID[:-2]}{number:02}", f"n{number}") as run:
            run.kernel("first", 1000, 100_000)
            run.kernel("second", 150_000 if number == 13 else 100_001 + number, 201_000)
    lines = program.run("idle", ".").stdout.splitlines()
    assert lines[1].split() == ["n13", "GPU", "0", "50.00", "us", "25.0%"]
    assert lines[17] == "4 GPUs that were idle for less are not listed."
    assert [line for line in lines[1:] if line.startswith("Node")] == ["Node n13"]
    assert program.run("idle", ".", "--top=0").stdout.count(") was idle for") == 20


def write_random(path, guid, dice):
    """Times are few, so that ties, overlaps, zero lengths and crossings are the rule."""

    def span(longest):
        start = dice.randrange(1, 3000)
        return start, start + dice.randrange(longest)

    with Run(path, guid) as run:
        for number in range(150):
            tid = PID + dice.randrange(2)
            start, end = span(60)
            if dice.random() < 0.2:
                run.marker(f"range {number}", *span(400), tid=tid)
            else:
                run.call(f"call {number % 7}", start, end, tid=tid)
            for _ in range(dice.choice((0, 1, 1, 2))):
                start = max(1, end + dice.randrange(-20, dice.choice((20, 500))))
                end = start + dice.randrange(25)
                if dice.random() < 0.3:
                    run.copy(start, end, *dice.sample((CPU, GPU0, GPU1), 2), 64, tid=tid)
                else:
                    run.kernel("kernel", start, end, dice.choice((GPU0, GPU1)), tid=tid)
    return path


@pytest.mark.parametrize("seed", range(6))
def test_random_runs_agree_with_brute_force(program, work, seed):
    dice = random.Random(seed)
    paths = [write_random(work / f"{n}.db", OTHER_GUID[:-1] + str(n), dice) for n in range(2)]
    idle_oracle.check(program.report("idle", *paths, "--top", "0"), *paths)
    window = dice.randrange(200, 1400), dice.randrange(1600, 2800)
    flags = ("--begin", str(window[0]), "--end", str(window[1]))
    report = program.report("idle", *paths, "--top", "0", *flags)
    idle_oracle.check(report, *paths, window=window)
    assert program.report("idle", *paths, "--top", "7", *flags)["gaps"] == report["gaps"][:7]


def test_the_example_agrees_with_brute_force(program, example):
    idle_oracle.check(program.report("idle", example, "--top", "0"), example)
    assert [gpu["agent"] for gpu in program.report("idle", example, "--agent=1")["gpus"]] == [1]
    assert SECRET not in program.run("idle", example).stdout


@pytest.mark.parametrize(
    "path",
    [path for pattern in WITH_GPU_WORK for path in sorted(SAMPLES.glob(pattern))],
    ids=lambda path: path.name,
)
def test_samples_agree_with_brute_force(program, path):
    report = program.report("idle", path, "--top", "0", status=3 if path.stem == "edges" else 0)
    idle_oracle.check(report, path)


@pytest.mark.unsanitized
def test_listing_every_gap_takes_fixed_memory(program, work):
    count = 40_000
    with Run(work / "run.db") as run:
        for step in range(1, count + 2):
            run.call("hipLaunchKernel", 1000 * step - 20, 1000 * step - 10)
            run.kernel("kernel", 1000 * step, 1000 * step + 1 + step % 500)
    command = ["/usr/bin/time", "-f", "%M", program.path, "idle", "run.db", "--top=0", "--json"]
    done = subprocess.run(command, cwd=work, capture_output=True, check=True)
    assert int(done.stderr) < 96 * 1024
    gaps = json.loads(done.stdout)["gaps"]
    order = [(-gap["idle_ns"], gap["begin_ns"]) for gap in gaps]
    assert order == sorted(order) and len(gaps) == count
    assert all(sum(causes(gap).values()) == gap["idle_ns"] for gap in gaps)


def test_names_stay_text(program, work):
    hostile = '=1+1,"\x1b[2J\n'
    with Run(work / "run.db") as run:
        run.kernel("first", 100, 200)
        run.marker(hostile, 200, 300)
        run.call(hostile, 250, 300)
        run.kernel(hostile, 300, 400)
    assert program.report("idle", "run.db")["gaps"][0]["launched_by"] == hostile
    for form in ("text", "csv"):
        out = program.run("idle", "run.db", "--format", form).stdout
        assert "\x1b" not in out and "[2J" in out
    assert not [cell for row in csv.reader(io.StringIO(out)) for cell in row if cell[:1] == "="]


def test_refusals(program, work, story):
    with Run(work / "calls.db") as run:
        run.call("hipInit", 100, 200)
    assert "there is no kernel or copy in calls.db" in program.refuses("idle", "calls.db")
    with Run(work / "host.db") as run:
        run.call("main", 100, 200, "host")
    assert "there is no kernel or copy in host.db" in program.refuses("idle", "host.db")
    assert program.report("idle", "calls.db", status=1)["status"] == "failed"
    for flags in (("--top", "x"), ("--format", "xml"), ("--shift", "soon")):
        assert flags[0] in program.refuses("idle", story, *flags, status=2)
