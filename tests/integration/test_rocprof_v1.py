"""The results.db of the first rocprof."""

import pytest

from harness import SOURCE
from support import oracle
from support.rocprof_v1 import CALL, KERNEL, OPERATION, add, expected_starts

SHARED = SOURCE.parent / "shared"
REAL = sorted([*SHARED.glob("samples/rocprof-v1/*.db"), *SHARED.glob("db/*rocprofv1*.db")])
T = 5_000_000_000
LAUNCH = (
    "( kernel(k(int)) numBlocks({z(1) y(2) x(4}) dimBlocks({z(1) y(8) x(64}) sharedMemBytes(9))"
)


def row(name, start, end, index, pid=7, **more):
    times = {"BeginNs": T + start, "EndNs": T + end}
    return times | {"Name": name, "Index": index, "pid": pid, "tid": pid + 1} | more


def kernel(index, start, **more):
    shape = {"gpu_id": 1, "queue_id": 0, "grd": 4096, "wgr": 256, "arch_vgpr": 20, "sig": "0x0"}
    names = {"KernelName": '"k(int)"', "DispatchNs": T + start - 5}
    return row(None, start, start + 10, index) | shape | names | more


def fields(events, *names):
    return [tuple(event[name] for name in names) for event in events]


@pytest.mark.parametrize("path", REAL, ids=lambda path: path.name)
def test_real_files(program, path):
    report, trace = program.replay(path)
    oracle.check_rules(trace)
    assert (report["status"], report["rejected_rows"]) == ("complete", 0)
    found = sorted(
        (e.channel.split("_")[0], e.time, e.time + e["duration"], e["name"], e["pid"])
        for e in trace.named("_start")
    )
    wanted = expected_starts(path)
    assert [f[:3] + f[4:] for f in found] == [w[:3] + w[4:] for w in wanted] != []
    assert all(w[3].startswith(f[3].partition("...[cut ")[0]) for f, w in zip(found, wanted))
    program.run("verify", path, "trace")


def test_work_takes_its_sizes_from_the_call_of_its_own_process(program):
    path = program.work / "results.db"
    module = "( gridDimX(3) gridDimY(1) gridDimZ(1) blockDimX(32) blockDimY(1) blockDimZ(1))"
    add(
        path,
        "HIP",
        CALL,
        row("hipLaunchKernel", 0, 9, 1, args=LAUNCH),
        row("hipModuleLaunchKernel", 1, 9, 1, pid=20, args=module),
        row("hipMemcpy", 30, 60, 2, args="( dst(0x7f10) src(0x20) sizeBytes(24) kind(1))"),
    )
    add(path, "HSA", CALL, row("hsa_amd_memory_async_copy", 31, 33, 1, args="( size(48))"))
    add(path, "rocTX", CALL, row("step", 0, 90, 0), row("mark", 3, 4, 1))
    gpu = {"dev_id": 2, "queue_id": 0, "stream_id": 1}
    add(
        path,
        "OPS",
        OPERATION,
        row("k(int)", 10, 20, 1, roctx_range="step", **gpu),
        row("other", 11, 20, 1, pid=20, roctx_range="other", **gpu),
        row('"<barrier packet>"', 21, 25, 9, **gpu),
    )
    add(
        path,
        "COPY",
        OPERATION,
        row("CopyHostToDevice", 35, 40, 2, **gpu),
        row("async-copy", 41, 45, 1),
    )
    add(path, "KERN", "Index KernelName")
    report, trace = program.replay(path)
    oracle.check_rules(trace)
    assert (report["status"], report["remarks"]) == ("complete", {})
    sizes = ("grid_size_x", "grid_size_y", "workgroup_size_x", "group_segment_size")
    assert fields(trace.named("kernel_dispatch_start"), "region_name", "tid", *sizes) == [
        ("step", 8, 256, 16, 64, 9),
        ("-", 21, 96, 1, 32, 0),
    ]
    copies = trace.named("memory_copy_start")
    assert fields(copies, "agent", "size", "dst_address") == [(2, 24, 0x7F10), (-1, 48, 0)]
    calls = {e["correlation_id"]: e["name"] for e in trace.named("_start") if e.channel[0] == "h"}
    assert [calls[e["correlation_id"]] for e in copies] == [
        "hipMemcpy",
        "hsa_amd_memory_async_copy",
    ]
    assert fields(trace.named("region_start"), "name", "tid") == [("<barrier packet>", -1)]
    assert [(e.name, e["name"]) for e in trace.timed() if e.channel == "marker"][:2] == [
        ("rocm_api:marker_start", "step"),
        ("rocm_api:marker_instant", "mark"),
    ]


def test_kernels_with_their_counters(program):
    path = program.work / "results.db"
    many = {f"TCC_HIT[{i}]": i for i in range(200)}
    add(path, "HSA", CALL, row("hsa_dispatch", 95, 95, 40))
    add(
        path,
        "KERN",
        f"{KERNEL} SQ_WAVES WRITE_SIZE {' '.join(many)}",
        kernel(0, 100, SQ_WAVES=64, WRITE_SIZE=0.25, **many),
        kernel(1, 200, SQ_WAVES="None"),
        kernel(2, 300, EndNs=None),
    )
    report, trace = program.replay(path, status=3)
    assert {(e["table"], e["reason"], e["example_id"]) for e in report["rejected"]} == {
        ("KERN counters", "no_value", 1),
        ("KERN", "no_end", 2),
    }
    (call,) = trace.named("hsa_core_start")
    kernels = trace.named("kernel_dispatch_start")
    assert fields(kernels, "name", "agent", "grid_size_x", "correlation_id") == [
        ("k(int)", 1, 4096, call["correlation_id"]),
        ("k(int)", 1, 4096, 0),
    ]
    assert kernels[0]["args"] == f"DispatchNs={T + 95}, arch_vgpr=20"
    counters = trace.named("metric:counter")
    assert {e["name"]: e["value"] for e in counters} == {"SQ_WAVES": 64, "WRITE_SIZE": 0.25} | many
    assert {(e.time, e["dispatch_id"]) for e in counters} == {(T + 100, 0)}


def test_a_kernel_in_both_tables_counts_once(program):
    path = program.work / "results.db"
    add(path, "OPS", OPERATION, row("k(int)", 100, 110, 1, dev_id=1))
    add(path, "KERN", f"{KERNEL} SQ_WAVES", kernel(0, 100, SQ_WAVES=64))
    trace = program.replay(path)[1]
    assert sorted(e.channel for e in trace.named("_start")) == ["kernel_dispatch", "region"]
    assert fields(trace.named("metric:counter"), "name", "value") == [("SQ_WAVES", 64)]


def test_another_program_s_table_of_that_name(program):
    add(program.work / "results.db", "OPS", "id operator", {"id": 1})
    assert "it is a SQLite database, but" in program.refuses("info", "results.db")
