"""The text logs of rtg_tracer and HCC_PROFILE=2."""

import json
import random
import resource

import pytest

from support import oracle

TID = 140302773952640
OTHER = "pid:77 tid:140302700000000"
OWN = f"pid:77 tid:{TID}"
NO_DEPS = "dep1:0 dep2:0 dep3:0 dep4:0 dep5:0"
GEMM = "queue:3 agent:9400 signal:81 name:'void gemm<'a'>(int) [clone]'"
RTG = f"""\
HSA: {OWN} hsa_agent_get_info (agent_9400, 17, 0x7ffd) ret=0 @1000 +152
HSA: {OWN} hsa_amd_memory_pool_free (0x7f00) ret=void @1200 +10
HIP: {OWN} hipFree  ret=0 @1300 +34
HSA: {OWN} dispatch {GEMM} tick:2050 id:0 workgroup:{{64,2,1}} grid:{{256,4,1}}
HIP: {OWN} hipLaunchKernel(f=0x1, args=(1, 2)) [gemm(int) [clone]] ret=-1 @2000 +100
HSA: {OWN} barrier queue:3 agent:9400 signal:82 dep1:81 dep2:0 dep3:0 dep4:0 dep5:0 tick:2200 id:1
HSA: {OTHER} dispatch {GEMM} start:2500 stop:2900 id:0
HSA: {OTHER} barrier queue:3 agent:9400 signal:82 start:2900 stop:2950 {NO_DEPS} id:1
HSA: {OTHER} copy agent:9100 signal:83 start:3000 stop:3400 {NO_DEPS}
HSA: {OTHER} dispatch queue:4 agent:9100 signal:84 name:'lone' start:3500 stop:3600 id:2
"""
# Only later versions of the tracer write these.
LATER = f"""\
RTX: {OWN} saved @2 of 3 @1500
HSA: {OWN} vendor queue:3 agent:9400 signal:85 dep:81 tick:1600 id:3
HSA: {OTHER} vendor queue:3 agent:9400 signal:85 start:1700 stop:1750 dep:0 id:3
RTX: {OWN} step: load (a) ret=0 @1400 +500
RTX: {OWN} empty @2000 +0
"""
HCC = """\
profile: barrier;\t  depcnt=1,acq=none,rel=sys;\t   0.5 us;\t9000;\t9480;\t#0.1.10; deps=#0.1.9
profile:  kernel;\t       fill; with us;\t  11.2 us;\t10000;\t21200;\t#1.0.2;
profile:  kernel;  Im2Col;   17.8 us; 29000; 30000; 47760; #0.3.1;
profile:    copy;\tHostToDevice_async;\t 1.0 us;\t50000;\t51000;\t#1.2.9;\t4004 bytes;\t0.0 MB;\t3.8 GB/s;
profile: copyslo;\tDeviceToHost_sync;\t 0.0 us;\t52000;\t52000;\t8 bytes;\t0.0 MB;\tinf GB/s;
"""  # noqa: E501


def save(program, content, name="log"):
    path = program.work / name
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def fields(events, *names):
    return [tuple(event[name] for name in names) for event in events]


def rejections(report):
    return {r["reason"]: (r["rows"], r["example_id"]) for r in report["rejected"]}


def outline(trace):
    return [
        (event.name.partition(":")[2], event["name"], event.time, event.fields.get("duration"))
        for event in trace.timed()
        if not event.name.endswith("_end")
    ]


def test_rtg_tracer(program):
    _, trace = program.replay(save(program, RTG))
    oracle.check_rules(trace)
    assert outline(trace) == [
        ("hsa_core_start", "hsa_agent_get_info", 1000, 152),
        ("hsa_amd_ext_start", "hsa_amd_memory_pool_free", 1200, 10),
        ("hip_runtime_start", "hipFree", 1300, 34),
        ("hip_runtime_start", "hipLaunchKernel", 2000, 100),
        ("hsa_core_instant", "dispatch", 2050, None),
        ("hsa_core_instant", "barrier", 2200, None),
        ("kernel_dispatch_start", "void gemm<'a'>(int) [clone]", 2500, 400),
        ("region_start", "barrier", 2900, 50),
        ("memory_copy_start", "copy", 3000, 400),
        ("kernel_dispatch_start", "lone", 3500, 100),
    ]
    assert fields(trace.named("hip_runtime_start"), "pid", "tid", "args") == [
        (77, TID, "ret=0"),
        (77, TID, "f=0x1, args=(1, 2), kernel=gemm(int) [clone], ret=-1"),
    ]
    dispatch, barrier = trace.named("_instant")
    assert barrier["args"] == "agent=0, queue_id=3, agent_handle=9400, signal=82, dep1=81"
    kernels = trace.named("kernel_dispatch_start")
    assert fields(kernels, "tid", "agent", "queue_id", "grid_size_x", "workgroup_size_y") == [
        (TID, 0, 3, 256, 2),
        (-1, 1, 4, 0, 0),
    ]
    assert kernels[0]["correlation_id"] == dispatch["correlation_id"] != 0
    assert trace.named("region_start")[0]["correlation_id"] == barrier["correlation_id"]
    assert fields(trace.named(":run"), "writer") == [("rtg_tracer",)]
    assert fields(trace.named(":thread"), "pid", "tid") == [(77, TID)]
    assert fields(trace.named(":agent"), "agent") == [(0,), (1,)]


def test_markers_and_vendor_packets(program):
    _, trace = program.replay(save(program, LATER))
    oracle.check_rules(trace)
    assert outline(trace) == [
        ("marker_start", "step: load (a) ret=0", 1400, 500),
        ("marker_instant", "saved @2 of 3", 1500, None),
        ("hsa_core_instant", "vendor", 1600, None),
        ("region_start", "vendor", 1700, 50),
        ("marker_start", "empty", 2000, 0),
    ]
    assert fields(trace.named("marker_instant"), "pid", "tid", "category") == [(77, TID, "roctx")]
    (enqueue,), (packet,) = trace.named("hsa_core_instant"), trace.named("region_start")
    assert enqueue["args"] == "agent=0, queue_id=3, agent_handle=9400, signal=85, dep=81"
    assert packet["args"] == "agent=0, queue_id=3, agent_handle=9400, signal=85"
    assert packet["correlation_id"] == enqueue["correlation_id"] == 4


def test_hcc(program):
    _, trace = program.replay(save(program, HCC))
    oracle.check_rules(trace)
    assert outline(trace) == [
        ("region_start", "barrier", 9000, 480),
        ("kernel_dispatch_start", "fill; with us", 10000, 11200),
        ("kernel_dispatch_start", "Im2Col", 30000, 17760),
        ("memory_copy_start", "HostToDevice_async", 50000, 1000),
        ("memory_copy_start", "DeviceToHost_sync", 52000, 0),
    ]
    assert trace.named("region_start")[0]["args"] == (
        "agent=0, queue_id=1, depcnt=1,acq=none,rel=sys, sequence=10, deps=#0.1.9"
    )
    kernels, copies = trace.named("kernel_dispatch_start"), trace.named("memory_copy_start")
    assert fields(kernels, "pid", "agent", "queue_id", "dispatch_id") == [
        (-1, 1, 0, 2),
        (-1, 0, 3, 1),
    ]
    assert fields(copies, "size", "agent", "src_agent_type", "dst_agent") == [
        (4004, 1, "CPU", 1),
        (8, -1, "GPU", -1),
    ]


@pytest.mark.parametrize("clean", [RTG + LATER, HCC], ids=["rtg", "hcc"])
def test_noise_changes_nothing(program, clean):
    """Runs count as one only if every field of every event is equal."""
    chatter = "HIP: using device 0\nprofile: done; 3 us;\n[INFO] {loss: 0.5}\n"
    forms = [
        clean.replace("\n", "\r\n"),
        clean.replace("\n", "\r"),
        clean.replace("\n", " \t\n\n"),
        clean.encode("utf-8-sig"),
        clean.replace("\n", "\r\n").encode("utf-16"),
        chatter + clean.replace("\n", "\n" + chatter),
        clean.replace("\n", "\n\x1b[2K 40%|██ |\repoch 3: "),
        clean.encode().replace(b"\n", b"\n\xff\xfe" + bytes(5000)),
        "x: " * 3_000_000 + clean,
    ]
    paths = [save(program, form, f"form{at}") for at, form in enumerate([clean, *forms])]
    other = save(program, clean.replace("lone", "Lone").replace("Im2Col", "Im2col"))
    report = program.report("info", *paths, other)
    assert [entry["input"] for entry in report["duplicates"]] == [str(p) for p in paths[1:]]
    assert len(report["inputs"]) == 2


def test_a_record_that_is_cut_short_is_malformed(program):
    """Each record is cut at every length, and the next one follows on the same line."""
    whole = "HIP: pid:1 tid:1 hipFree ret=0 @5 +5\n"
    records = (RTG + LATER).splitlines() + HCC.splitlines()[1:4]
    cuts = [record[:size] for record in records for size in range(18, len(record))]
    path = save(program, "banner\n" + whole + "".join(cut + whole for cut in cuts))
    report = program.report("info", path, status=3)
    assert rejections(report) == {"malformed": (len(cuts), 3)}
    assert [entry["rows"] for entry in report["categories"]] == [len(cuts) + 1]


@pytest.mark.parametrize("tail", ["HIP: pid:1 tid:1 hipFree ret=0 @5 +5", "HSA: p", "profile:  ke"])
def test_a_last_line_that_may_be_cut(program, tail):
    report = program.report("info", save(program, RTG + tail), status=3)
    assert rejections(report) == {"malformed": (1, 11)}


def test_times_that_are_not_sound(program):
    lines = [
        "profile:  kernel; no times; 1.0 us; #0.0.1;",
        "profile:  kernel; backwards; 18446744073709548.0 us; 5000; 4000; #0.0.1;",
        "profile:  kernel; endless; 1.0 us; 5000; 0; #0.0.1;",
        "profile:  kernel; other unit; 909.2 us; 3102; 4012; #0.0.1;",
        "HIP: pid:1 tid:1 hipFree ret=0 @9223372036854775807 +1",
        "HIP: pid:1 tid:1 hipFree ret=0 @9223372036854775806 +1",
    ]
    report = program.report("info", save(program, "\n".join(lines) + "\n" + HCC), status=3)
    assert rejections(report) == {
        "no_start": (2, 1),
        "ends_before_start": (1, 2),
        "no_end": (1, 3),
        "malformed": (2, 4),
    }
    path = save(program, "\n".join(lines[1:]) + "\n" + HCC)
    assert "row 1 of log" in program.refuses("info", path, "--strict")


def test_long_records(program):
    kernel = b"profile:  kernel; %b; 1.0 us; 1000; 2000; #0.0.1;\n"
    content = kernel % (b"\xff" + b"k" * 1_000_000) + kernel % (b"k" * 5_000_000) + kernel % b"k"
    report, trace = program.replay(save(program, content), status=3)
    assert rejections(report) == {"malformed": (1, 2)}
    assert report["remarks"] == {"text_escaped": 1, "text_cut": 1}
    assert [event["name"][:5] for event in trace.named("_start")] == ["\\xffk", "k"]


def test_only_a_named_file_is_searched_to_its_end(program):
    save(program, "warming up\n" * 90_000 + HCC, "job/early.out")
    late = save(program, "warming up\n" * 100_000 + RTG, "job/late.out")
    report = program.report("info", "job")
    assert ([e["input"] for e in report["inputs"]], report["other_files"]) == (["job/early.out"], 1)
    assert program.report("info", late)["runs"][0]["writer"] == "rtg_tracer"


def test_other_files_are_not_taken_for_logs(program):
    log = save(program, RTG + HCC)
    program.run("replay", log, "-o", "trace")
    strangers = [
        save(program, json.dumps({"output": RTG + HCC}), "string.json"),
        save(program, json.dumps((RTG + HCC).splitlines(), indent=1).replace("\\t", " "), "l.json"),
        save(program, random.Random(1).randbytes(5000) + log.read_bytes(), "core"),
        save(
            program, next(program.work.rglob("region_0")).read_bytes() + log.read_bytes(), "stream"
        ),
    ]
    for path in strangers:
        assert "cannot read" in program.refuses("info", path)
    assert [entry["input"] for entry in program.report("info", ".")["inputs"]] == ["./log"]


@pytest.mark.unsanitized
def test_a_line_of_any_length_takes_little_memory(program):
    with open(program.work / "log", "w") as log:
        log.write(RTG + "HIP: pid:1 tid:1 ")
        for _ in range(64):
            log.write("x" * (1 << 20))
    process = program.start("info", "log", "--json", "-j", "1", preexec_fn=limit_memory)
    assert rejections(json.loads(program.finish(process, 3).stdout)) == {"malformed": (1, 11)}


def limit_memory():
    resource.setrlimit(resource.RLIMIT_DATA, (60 << 20, 60 << 20))
