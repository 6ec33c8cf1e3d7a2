"""The JSON traces of PyTorch's profiler."""

import gzip
import json
import random

import pytest

from harness import SOURCE
from support.kineto import (
    BASE_NS,
    GPU,
    PID,
    document,
    dumps,
    microseconds,
    span,
    step,
    work,
)

# So late that a double cannot hold the nanoseconds of a time in microseconds.
T = 7_800_000_000_000_001
COLLECTIVE = {
    **{
        "Collective_name": "send",
        "In_msg_nelems": 100,
        "Out_msg_nelems": 0,
        "dtype": "BFloat16",
    },
    **{
        "Group_size": 4,
        "Process_Group_Name": "3",
        "Process_Group_Ranks": "[0, 1, 2, 8]",
    },
    **{"Seq": 12, "Dst_Rank": 8},
}


def memory(time, size):
    args = {"Bytes": size, "Addr": 4096, "Device Id": 0, "Device Type": 1}
    row = {
        "ph": "i",
        "cat": "cpu_instant_event",
        "name": "[memory]",
        "pid": PID,
        "tid": PID,
    }
    return row | {"ts": microseconds(time), "args": args}


ELEMENTS = [
    *step(T, 7),
    span("user_annotation", "ProfilerStep#1", T - 5, T + 500_000),
    work("gpu_user_annotation", "ProfilerStep#1", T + 30_002, T + 900_000),
    span(
        "cuda_runtime",
        "cudaMemcpyAsync",
        T + 60_000,
        T + 61_000,
        600,
        correlation=8,
        size="64",
    ),
    work(
        "gpu_memcpy",
        "Memcpy HtoD (Host -> Device)",
        T + 100_000,
        T + 100_500,
        correlation=8,
    ),
    work(
        "gpu_memset",
        "Memset (Device)",
        T + 101_000,
        T + 101_100,
        correlation=1,
        bytes=16,
    ),
    span(
        "cuda_runtime",
        "hipExtModuleLaunchKernel",
        T + 70_000,
        T + 71_000,
        correlation=9,
    ),
    work(
        "kernel",
        "Cijk",
        T + 200_000,
        T + 200_001,
        correlation=9,
        grid=[512, 1],
        block=[256, 1],
    ),
    work("kernel", "ncclDevKernel_Generic", T + 300_000, T + 400_000, 4, **COLLECTIVE),
    memory(T + 2, 512),
    memory(T + 3, -512),
    {
        "ph": "M",
        "name": "process_name",
        "pid": PID,
        "tid": 0,
        "args": {"name": "python3"},
    },
]
HEADER = {"distributedInfo": {"rank": 5, "world_size": 8}, "host_name": "node7"}
TEXT = dumps(document(ELEMENTS, **HEADER))


def save(program, content, name="trace.json"):
    path = program.work / name
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def fields(events, *names):
    return [tuple(event[name] for name in names) for event in events]


def kernel_times(program, path, **options):
    report = program.report("query", 'SELECT start, "end" FROM kernels', path, **options)
    return report, sorted((row["start"], row["end"]) for row in report["rows"])


def test_every_kind_of_element(program):
    path = save(program, TEXT)
    report, trace = program.replay(path)
    assert (report["rejected_rows"], report["remarks"]) == (0, {"viewer_row": 2})
    assert (trace.hostname, trace.offset_ns) == ("node7", 0)
    assert fields(trace.named("info:run"), "writer", "rank") == [("Kineto", 5)]
    assert fields(trace.named("info:process"), "pid", "command") == [(PID, "python3")]
    assert fields(trace.named("info:agent"), "agent", "product_name") == [
        (GPU, "AMD Instinct MI300X")
    ]

    kernels = trace.named("kernel_dispatch_start")
    assert [event.time - BASE_NS - T for event in kernels] == [30_003, 200_000, 300_000]
    assert fields(kernels, "short_name", "duration", "pid", "tid", "stream_id", "grid_size_x") == [
        ("gemm<4>", 60_004, PID, PID, 0, 256),
        ("Cijk", 1, PID, PID, 0, 512),
        ("ncclDevKernel_Generic", 100_000, PID, -1, 4, 0),
    ]
    assert [event["collective"] for event in kernels[1:]] == [
        "-",
        "operation=send, group=3, group_size=4, sequence=12, bytes=200, peer=8, members=[0-2,8]",
    ]
    assert fields(trace.named("copy_start"), "size", "tid", "src_agent_type", "dst_agent") == [
        (64, 600, "CPU", GPU),
        (16, -1, "-", -1),
    ]
    assert fields(trace.named("marker_start"), "name", "category", "args") == [
        ("ProfilerStep#1", "user_annotation", "-"),
        ("aten::mm", "cpu_op", "Input Dims=[[8,4],[4,2]]"),
    ]
    assert fields(trace.named("python_start"), "name") == [("train.py(7): step",)]
    assert fields(trace.named("hip_runtime_start"), "correlation_id") == [
        (7,),
        (8,),
        (9,),
    ]
    assert fields(trace.named("region_start"), "category", "tid") == [("gpu_user_annotation", -1)]
    assert fields(trace.named("allocation_start"), "operation", "level", "total_bytes") == [
        ("ALLOC", "FRAMEWORK", 512),
        ("FREE", "FRAMEWORK", 0),
    ]
    program.run("verify", path, "trace")

    # The annotation on the GPU covers the gaps, and must not fill them.
    (engine,) = [e for e in program.report("summary", path)["engines"] if e["engine"] == "kernels"]
    assert engine["busy_ns"] == 60_004 + 1 + 100_000


def shuffled(value, chance):
    if isinstance(value, dict):
        keys = chance.sample(list(value), len(value))
        return {key: shuffled(value[key], chance) for key in keys}
    return [shuffled(item, chance) for item in value] if isinstance(value, list) else value


def test_any_saving_of_a_trace_reads_the_same(program):
    _, expected = kernel_times(program, save(program, TEXT))
    assert expected[0] == (BASE_NS + T + 30_003, BASE_NS + T + 90_007)
    whole = document(ELEMENTS[::-1], **HEADER)
    savings = [dumps(shuffled(whole, random.Random(seed))) for seed in range(6)]
    savings += ["\ufeff" + TEXT.replace("\n", "\r\n"), TEXT.replace("\n", "")]
    savings += [gzip.compress(savings[0].encode()), gzip.compress(savings[1].encode())]
    for saving in savings:
        report, times = kernel_times(program, save(program, saving))
        assert (times, report["inputs"][0]["hostname"]) == (expected, "node7")


def test_old_traces_have_whole_unix_microseconds(program):
    kernel = work("Kernel", "k", 0, 0, correlation=1) | {"tid": "stream 7", "dur": 3}
    path = save(program, dumps({"traceEvents": [kernel | {"ts": 1_620_000_000_000_001}]}))
    _, trace = program.replay(path)
    assert trace.offset_ns == 0
    assert [event.time for event in trace.timed()] == [
        1620000000000001000,
        1620000000000004000,
    ]


def test_a_trace_that_is_cut_short_gives_its_whole_events(program):
    elements = [
        element for number in range(9) for element in step(T + number * 10**5, number + 1)
    ]
    text = dumps({"baseTimeNanoseconds": BASE_NS, **document(elements)})
    for cut in random.Random(1).sample(range(len(text) // 4, len(text) - 9), 6):
        report, times = kernel_times(program, save(program, text[:cut]), status=3)
        whole = [part for part in text[:cut].split('"cat": "kernel"')[1:] if "\n  }" in part]
        assert times == [
            (BASE_NS + T + n * 10**5 + 30_003, BASE_NS + T + n * 10**5 + 90_007)
            for n in range(len(whole))
        ]
        assert report["status"] == "partial" and "cut short" in report["faults"][0]["message"]
    assert "cut short" in program.refuses("info", "trace.json", "--strict")


def test_a_bad_element_costs_only_itself(program):
    bad = [
        span("user_annotation", "QUOTED", T, T + 1),
        span("cpu_op", "no time", 0, 5),
        span("cpu_op", "backwards", T, T - 1),
        span("cpu_op", "endless", T, T) | {"dur": None},
        {"ph": "B", "name": "begin"},
    ]
    text = dumps(document(bad + step(T, 1))).replace("QUOTED", 'say "hi"')
    report, times = kernel_times(program, save(program, text), status=3)
    assert times == [(BASE_NS + T + 30_003, BASE_NS + T + 90_007)]
    assert {row["reason"]: row["rows"] for row in report["rejected"]} == dict.fromkeys(
        ["bad_json", "no_start", "ends_before_start", "no_end", "unknown_kind"], 1
    )


@pytest.mark.parametrize(
    "value",
    ['"' + "x" * (5 << 20) + '"', "[" * 5000 + "]" * 5000, "[" + "1," * 200_000 + "1]"],
    ids=["long", "deep", "wide"],
)
def test_an_element_past_the_limits_is_rejected(program, value):
    text = dumps(document([span("cpu_op", "huge", T, T + 1, x="HUGE"), *step(T, 1)]))
    report, times = kernel_times(program, save(program, text.replace('"HUGE"', value)), status=3)
    assert (len(times), [row["reason"] for row in report["rejected"]]) == (
        1,
        ["bad_json"],
    )


def test_linux_explains_the_gaps_of_a_trace_in_wall_clock_time(program):
    """A recorded database, written again as PyTorch would have, must give the same diagnosis."""
    recording = SOURCE / "tests/data/idle/trainer"
    _, trace = program.replay(recording / "profile", "--align-with", recording / "system/kernel")
    categories = {
        "hip_runtime": "cuda_runtime",
        "marker": "user_annotation",
        "kernel_dispatch": "kernel",
        "memory_copy": "gpu_memcpy",
    }
    elements = []
    for event in trace.named("_start"):
        start = event.time + trace.offset_ns - BASE_NS // 2
        row = span(
            categories[event.channel],
            event["name"],
            start,
            start + event["duration"],
            event["tid"],
            correlation=event["correlation_id"],
            device=0,
        )
        elements.append(row | {"pid": event["pid"]})
    path = save(program, dumps(document(elements) | {"baseTimeNanoseconds": BASE_NS // 2}))

    def causes(*inputs):
        report = program.report("idle", *inputs, "--system", recording / "system/kernel")
        return report["gpus"][0]["totals_ns"], [
            row for row in report["gaps"][0]["causes"] if row["cause"] != "copy"
        ]

    assert causes(path) == causes(recording / "profile")
    assert "read" in str(causes(path))


def test_files_that_name_no_host_get_a_hint(program):
    for rank in range(2):
        save(program, dumps(document(step(T + rank, 1))), f"job/rank{rank}.json")
    assert "--host" in program.run("summary", "job").stderr
    assert "--host" not in program.run("summary", "job", "--host", "node").stderr
    _, trace = program.replay("job", "--host", "node")
    assert fields(trace.named("info:run"), "run", "rank") == [(0, 0), (1, 1)]


def test_a_recording_knows_the_host_of_each_rank(program):
    for rank, host in enumerate(["a", "b", "b"]):
        (folder := program.work / f"run/profile/rank-{rank}").mkdir(parents=True)
        (folder / ".record-host").write_text(f"{host}\n")
        trace = document(step(T + rank, 1), distributedInfo={"rank": rank})
        save(program, dumps(trace), f"run/logs/worker{rank}.json")
    assert [run["hostname"] for run in program.report("info", "run")["inputs"]] == [
        "a",
        "b",
        "b",
    ]

    # One `record` on each node ran eight ranks, so part 1 says nothing of rank 1.
    trace = document(step(T, 1), distributedInfo={"rank": 1, "world_size": 24})
    path = save(program, dumps(trace), "run/logs/nested.json")
    assert program.report("info", path)["inputs"][0]["hostname"] == ""


def test_other_json_in_a_folder_is_passed_over(program):
    path = save(program, TEXT, "job/trace.json")
    program.run("export", path, "-o", "job/timeline.json")
    save(program, program.run("summary", path, "--json").stdout, "job/summary.json")
    save(
        program,
        '{"traceEvents": [{"ph": "X", "cat": "kernel", "ts": 1}]}',
        "job/other.json",
    )
    save(program, '{"loss": 0.1', "job/all_results.json")
    result = program.run("info", "job", "--json")
    assert (json.loads(result.stdout)["other_files"], result.stderr) == (4, "")
    assert "not from PyTorch's profiler" in program.refuses("info", "job/timeline.json")
