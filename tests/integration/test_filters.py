"""Filters and time slices, against the rows that plain SQL gives."""

import shutil
import subprocess

import pytest
from harness import SOURCE, cannot_run

from support import oracle, trace, workload
from support.rocpd import PID, Run


def end_of(row):
    return row["time"] + row.get("duration", 0)


def meets(row, begin, end):
    return row["time"] <= end and end_of(row) >= begin


def channel_of(row):
    return row["event"].partition(":")[2].removesuffix("_start")


@pytest.fixture(scope="module")
def rows(example):
    """With what the oracle leaves to other tests: the thread and the GPU of every row."""
    rows = oracle.expected_rows(example)
    kernels = {row["dispatch_id"]: row for row in rows if "kernel_id" in row}
    for row in rows:
        if "counter_id" in row:
            kernel = kernels.get(row["dispatch_id"], {"tid": PID, "agent": 0})
            row |= {"tid": kernel["tid"], "agent": kernel["agent"]}
        elif "operation" in row:
            row |= {"agent": row["tid"] - PID, "name": row["operation"]}
        elif "dst_agent" in row:
            row["agent"] = row["dst_agent"]
    return rows


def check_kept(found, wanted):
    oracle.check_rules(found)
    events = [event for event in found.timed() if not event.name.endswith("_end")]
    assert sorted((event.name, event["id"], event.time) for event in events) == sorted(
        (row["event"], row["id"], row["time"]) for row in wanted
    )


def check_filter(program, example, rows, words, keeps):
    report, found = program.replay(example, *words)
    wanted = [row for row in rows if keeps(row)]
    assert 0 < len(wanted) < len(rows)
    check_kept(found, wanted)
    assert (report["filtered_rows"], report["rejected_rows"]) == (len(rows) - len(wanted), 0)
    assert program.report("info", example, *words)["events"] == len(found.events)
    return found


FILTERS = {
    "--category gpu,marker": lambda r: r["event"].startswith(("rocm_gpu", "rocm_api:marker")),
    "--category counter --category core": lambda r: channel_of(r) in ("counter", "hsa_core"),
    "--category all --exclude-category hip,hsa,memory": lambda r: channel_of(r)
    in ("marker", "kernel_dispatch", "sample", "counter"),
    r"--name Memcpy,float\,": lambda r: "Memcpy" in r["name"] or "float," in r["name"],
    "--exclude-name hip,gemm": lambda r: "hip" not in r["name"] and "gemm" not in r["name"],
    "--name hip --exclude-name Free": lambda r: "hip" in r["name"] and r["name"] != "hipFree",
    f"--pid {PID} --tid {PID + 1}": lambda r: r["tid"] == PID + 1,
    "--agent 1": lambda r: r.get("agent", 1) == 1,
    "--queue 2": lambda r: r.get("queue_id", 2) == 2,
    "--stream 1": lambda r: r.get("stream_id", 1) == 1,
    "--min-duration 0.1ms": lambda r: r.get("duration", 100_000) >= 100_000,
}


@pytest.mark.parametrize("words", FILTERS)
def test_a_filter(program, example, rows, words):
    check_filter(program, example, rows, words.split(), FILTERS[words])


@pytest.mark.parametrize("kind", ["absolute", "offset", "share", "marker"])
def test_a_window(program, example, rows, kind):
    first, last = min(row["time"] for row in rows), max(map(end_of, rows))
    kernel = [row for row in rows if "kernel_id" in row][20]
    step = [row for row in rows if row["name"] == "step 3"]
    words, begin, end = {
        "absolute": ((str(end_of(kernel)),) * 2, end_of(kernel), end_of(kernel)),
        "offset": (("2.1ms", "-4200us"), first + 2_100_000, last - 4_200_000),
        "share": (("12.5%", "50%"), first + (last - first) // 8, first + (last - first) // 2),
        "marker": (
            ("step 3", "marker:step 3"),
            min(r["time"] for r in step),
            max(map(end_of, step)),
        ),
    }[kind]
    words = ("--begin", words[0], "--end", words[1])
    found = check_filter(program, example, rows, words, lambda row: meets(row, begin, end))
    assert program.report("verify", example, "trace", *words)["matched"] == len(found.events)


def test_a_filter_changes_no_total_and_no_date(program):
    with Run(program.work / "run.db") as run:
        run.memory("ALLOC", 100, 110, agent_id=2, address=16, size=5, tid=PID + 1)
        run.memory("ALLOC", 200, 210, agent_id=2, address=32, size=7)
        run.memory("FREE", 300, 310, address=16)
        run.call("last", 400, 900)
    whole = program.replay(run.path)[1]
    words = f"--begin 250 --end 350 --agent 1 --tid {PID}".split()
    part = program.replay(run.path, *words)[1]
    (free,) = part.named("_start")
    assert (free["agent"], free["change_bytes"], free["total_bytes"]) == (1, -5, 7)
    assert (part.offset_ns, part.clock_uuid) == (whole.offset_ns, whole.clock_uuid)


def test_no_args(program, example):
    whole, bare = program.replay(example)[1], program.replay(example, "--no-args")[1]
    assert {event["args"] for event in whole.named("_start")} > {"-"}
    for event in whole.events:
        event.fields |= {key: "-" for key in event.fields.keys() & {"args", "extdata"}}
    assert bare.by_channel() == whole.by_channel()


def test_a_filter_that_matches_nothing(program, example):
    message = program.refuses("replay", example, "--name", "hipLuanch")
    assert 'matches nothing; near names: "hipLaunchKernel"' in message
    assert not (program.work / "example-trace").exists()
    warnings = program.run("info", example, "--name", "gemm,LayerNorm", "--agent", "1,7").stderr
    assert 'near names: "layer_norm(' in warnings and '--agent "7" matches nothing' in warnings
    assert len(warnings.splitlines()) == 2
    warning = program.run("info", example, "--category", "gpu,mpi").stderr
    assert warning == 'rocm-lttng: warning: --category "mpi" matches nothing\n'
    assert "match none of" in program.refuses("info", example, "--begin", "1h")
    assert 'near names: "step 3"' in program.refuses("info", example, "--begin", "stpe 3")
    assert "is after --end" in program.refuses("info", example, "--begin", "2ms", "--end", "1ms")


@pytest.mark.parametrize("words, count", [("--split 3 --jobs 1", 3), ("--split-every 4.1ms", 5)])
def test_slices(program, example, rows, words, count):
    report = program.report("replay", example, "-o", "out", *words.split())
    assert sorted(path.name for path in (program.work / "out").iterdir()) == [
        f"slice-{number:04}" for number in range(count)
    ]
    bounds = [(entry["slice"]["begin_ns"], entry["slice"]["end_ns"]) for entry in report["traces"]]
    edges = [min(row["time"] for row in rows), *(end + 1 for _, end in bounds)]
    assert [begin for begin, _ in bounds] == edges[:-1] and edges[-1] == max(map(end_of, rows)) + 1
    lengths = {end + 1 - begin for begin, end in bounds[:-1]}
    assert lengths == {4_100_000} if "every" in words else max(lengths) - min(lengths) <= 1

    slices = [trace.read(program.work / entry["output"]) for entry in report["traces"]]
    for found, (begin, end) in zip(slices, bounds):
        check_kept(found, [row for row in rows if meets(row, begin, end)])
        assert len(found.named("rocm_info:agent")) == 3
    assert len({(found.clock_uuid, found.offset_ns) for found in slices}) == 1
    assert sum(len(found.timed()) for found in slices) > 10 * workload.EVENTS_PER_STEP
    program.run(
        "verify", example, "out/slice-0001", "--begin=%d" % edges[1], "--end=%d" % bounds[1][1]
    )


def test_empty_slices_and_earlier_ones(program):
    with Run(program.work / "run.db") as run:
        run.call("early", 1000, 1999)
        run.call("late", 4000, 4999)

    def names(*words):
        report = program.report("replay", run.path, "-fo", "out", *words)
        return report["empty_slices"], sorted(
            path.name for path in (program.work / "out").iterdir()
        )

    assert names() == (0, ["ust"])
    assert names("--split", "4") == (2, ["slice-0000", "slice-0003"])
    assert names("--split", "2") == (0, ["slice-0000", "slice-0001"])
    assert names() == (0, ["ust"])
    with Run(program.work / "long.db") as run:
        run.call("long", 1, 10**9)
    assert "the limit is 10,000" in program.refuses("replay", run.path, "--split-every", "1us")


@pytest.mark.parametrize("words", ["", "--split 2"], ids=["nodes", "slices"])
def test_ranks_under_mpirun_share_the_work(program, words):
    if not shutil.which("mpirun"):
        cannot_run("it needs Open MPI")
    (program.work / "job").mkdir()
    for host in ("a", "b"):
        workload.write(program.work / f"job/{host}.db", 2, hostname=host)
    (program.work / "job/empty.db").touch()
    alone = program.report("replay", "job", "-o", "alone", *words.split(), status=3)["traces"]

    launcher = "mpirun --allow-run-as-root --oversubscribe --mca plm_rsh_agent false"
    process = subprocess.Popen(
        [SOURCE / "session-scripts/replay-cluster.sh", "3", "shared", "job", *words.split()],
        cwd=program.work,
        env=program.environment | {"ROCM_LTTNG": str(program.path), "LAUNCHER": launcher},
        stderr=subprocess.PIPE,
        text=True,
    )
    assert program.finish(process, 3).stderr.count("empty.db: the file is empty") == 3
    assert len(list((program.work / "shared").rglob("metadata"))) == len(alone) >= 2
    for entry in alone:
        one, twin = (
            trace.read(program.work / entry["output"].replace("alone", name))
            for name in ("alone", "shared")
        )
        assert twin.by_channel() == one.by_channel()
        assert (twin.clock_uuid, twin.offset_ns) == (one.clock_uuid, one.offset_ns)


def test_an_empty_result_can_be_accepted(program, example):
    nothing = ("replay", example, "-o", "out", "--category", "kfd")
    assert "the filters match none" in program.refuses(*nothing)
    report = program.report(*nothing, "--empty-ok")
    assert (report["events"], report["traces"]) == (0, []) and report["filtered_rows"] > 0
    assert not (program.work / "out").exists()
