"""Legacy RPD databases."""

import json
import shutil
import sqlite3
from collections import Counter
from contextlib import closing

import pytest

from harness import SOURCE
from support import rpd
from support.rpd import PID, Rpd

REAL = sorted((SOURCE.parent / "shared").glob("db/*.rpd"))
T = 5_000_000_000


def write(path, version=3):
    """Two processes, whose rows are not in time order."""
    with Rpd(path, version) as db:
        for start in (T + 5000, T):
            kernel = db.launch("hipLaunchKernel", start + 1000)
            db.launch("hipExtModuleLaunchKernel", start, "tensile")
            db.copy(start + 2000, 4096)
            graph = db.call("hipGraphLaunch", start + 3000, start + 3100, "graphExec = 0x1")
            db.operation(graph, "Task", start + 3200, start + 3300, "node")
            db.operation(graph, "CopyDeviceToDevice", start + 3300, start + 3400)
            db.operation(graph, "Barrier", start + 3400, start + 3500)
            db.operation(graph, "FillBuffer", start + 3500, start + 3600)
            db.call("UserMarker", start - 10, start + 4000, "step", id=db.offset + (1 << 31))
            db.call("UserMarker", start + 5, start + 5, "mark")
            db.call("OpTable::writeRows", start, start + 9, "count=7", tid=db.pid + 50)
            monitor = {"deviceType": "gpu", "deviceId": 0, "monitorType": "sclk", "value": "1700"}
            db.add("monitor", start=start, end=start + 900, **monitor)
            if version == 3:
                db.add("counter", op_id=kernel, value=2.5, name_id=db.string("SQ_WAVES"))
            db.next_process()
    return path


def change(path, sql):
    with closing(sqlite3.connect(path)) as db:
        db.executescript(f"PRAGMA synchronous = OFF; {sql}")
    return path


def rejections(report):
    return {(r["table"], r["reason"]): (r["rows"], r["example_id"]) for r in report["rejected"]}


def fields(events, *names):
    return [tuple(event[name] for name in names) for event in events]


@pytest.mark.parametrize("version", [2, 3])
def test_every_row(program, version):
    path = write(program.work / "trace.anything", version)
    report, trace = program.replay(path)
    rpd.check_rows(rpd.expected_rows(path), trace)
    assert (report["status"], report["remarks"]) == ("complete", {})
    assert fields(trace.named(":run"), "writer", "schema_version") == [
        ("rocmProfileData", str(version))
    ]
    assert fields(trace.named(":process"), "pid") == [(PID,), (PID + 1,)]
    assert fields(trace.named(":agent"), "pid", "agent") == [(PID, 2), (PID + 1, 2)]
    assert fields(trace.named(":queue"), "pid", "queue_id") == [(PID, 1), (PID + 1, 1)]
    assert [e["tid"] - PID for e in trace.named(":thread")] == [0, 50, 1, 51]
    assert {e["args"] for e in trace.named("_start") if e["name"] == "hipMemcpyAsync"} == {
        "size=4096, kind=1, src=0x7f10, dst=0x7e20, stream=(nil)"
    }


@pytest.mark.parametrize("path", REAL, ids=lambda path: path.name)
def test_real_files(program, path):
    """Babeltrace's bindings are slow, so a large file is counted whole and compared in part."""
    rows = rpd.expected_rows(path)
    report = program.report("info", path)
    assert (report["status"], report["rejected_rows"]) == ("complete", 0)
    begin = sorted(row["time"] for row in rows)[-1500:][0]
    kept = [row for row in rows if row["time"] + row.get("duration", 0) >= begin]
    report, trace = program.replay(path, "--begin", str(begin))
    assert report["filtered_rows"] == len(rows) - len(kept)
    rpd.check_rows(kept, trace)


def test_first_schema_keeps_sizes_with_the_operation(program):
    _, trace = program.replay(write(program.work / "old.rpd", 1))
    kernels = trace.named("kernel_dispatch_start")[:3]
    assert fields(kernels, "name", "grid_size_x", "workgroup_size_x", "group_segment_size") == [
        ("tensile", 4, 64, 512),
        ("gemm", 4, 64, 512),
        ("node", 0, 0, 0),
    ]
    assert fields(trace.named("memory_copy_start")[:3], "size") == [(4096,), (0,), (0,)]


def test_channels_by_domain_or_name(program):
    calls = [
        ("hipMalloc", "", "hip_runtime", "hip"),
        ("__hipPushCallConfiguration", "hip", "hip_compiler", "hip"),
        ("hipblasSgemm", "", "region", "-"),
        ("hsa_init", "", "hsa_core", "hsa"),
        ("hsa_amd_memory_pool_free", "", "hsa_amd_ext", "hsa"),
        ("ncclAllReduce", "", "rccl", "rccl"),
        ("cudaMalloc", "cuda", "region", "cuda"),
        ("hipLike", "python", "region", "python"),
        ("odd", "hip", "hip_runtime", "hip"),
    ]
    with Rpd(program.work / "a.rpd") as db:
        for at, (name, domain, *_) in enumerate(calls):
            db.call(name, T + 10 * at, T + 10 * at + 5, domain=domain)
    _, trace = program.replay(db.path)
    assert [(e["name"], e.channel, e["category"]) for e in trace.named("_start")] == [
        (name, channel, category) for name, _, channel, category in calls
    ]


def test_rows_of_the_sdk_source(program):
    """Its grids count work-items, and its `kind` is a string's id."""
    with Rpd(program.work / "a.rpd") as db:
        db.launch("hipLaunchKernel", T)
        call = db.call("hipMemcpy2D", T + 500, T + 900)
        db.add("copyapi", api_ptr_id=call, size=0, width=16, height=4, kind=1)
        for start in (T + 600, T + 700):
            db.operation(call, "MEMORY_COPY_DEVICE_TO_HOST", start, start + 50)
        db.call("RocprofDataSource::buffer_callback", T + 1000, T + 1100)
    _, trace = program.replay(db.path)
    assert fields(trace.named("kernel_dispatch_start"), "grid_size_x", "grid_size_y") == [(4, 2)]
    copies = trace.named("memory_copy_start")
    assert fields(copies, "size", "dst_agent_type") == [(64, "CPU"), (0, "CPU")]


def test_stacks_and_long_markers(program):
    message = 'a "long" one ' * 100
    with Rpd(program.work / "a.rpd") as db:
        call = db.call("hipFree", T, T + 10)
        for depth in (1, 0):
            db.add("stackframe", api_ptr_id=call, depth=depth, name_id=db.string(f'#{depth} "f"'))
        db.call("UserMarker", T + 20, T + 30, message)
    _, trace = program.replay(db.path)
    call, marker = trace.named("_start")
    assert json.loads(call["call_stack"]) == ['#0 "f"', '#1 "f"']
    assert json.loads(marker["extdata"]) == {"message": message}


def test_every_bad_row_is_counted(program):
    with Rpd(program.work / "a.rpd") as db:
        db.call("hipFree", 0, T)
        db.call("hipFree", "soon", T)
        endless = db.call("hipLaunchKernel", T, "")
        db.call("hipFree", T, T - 1)
        db.add("kernelapi", api_ptr_id=endless, gridX=3, workgroupX=2)
        db.operation(endless, "KernelExecution", T + 1, T + 2, "of a rejected call")
        db.operation(None, "KernelExecution", T + 3, T + 4, "unlinked")
        db.operation(999, "KernelExecution", T + 5, T + 6, description_id=888, gpuId=b"\1")
        backwards = db.operation(None, "KernelExecution", T, 5)
        db.add("api_ops", api_id=1, op_id=777)
        db.add("api_ops", api_id=1, op_id=None)
        db.add("copyapi", api_ptr_id=555)
        db.add("stackframe", api_ptr_id=None)
        db.add("counter", op_id=backwards, value=1)
        db.add("counter", op_id=1, value="high")
        db.add("monitor", start=T, value="n/a")
        db.add("monitor", start=None, value="1")
    report, trace = program.replay(db.path, status=3)
    assert rejections(report) == {
        ("api", "no_start"): (2, 1),
        ("api", "no_end"): (1, 3),
        ("api", "ends_before_start"): (1, 4),
        ("op", "ends_before_start"): (1, 4),
        ("api_ops", "no_owner"): (2, 3),
        ("kernelapi", "no_owner"): (1, 3),
        ("copyapi", "no_owner"): (1, 555),
        ("stackframe", "no_owner"): (1, 1),
        ("counter", "no_owner"): (1, 1),
        ("counter", "no_value"): (1, 2),
        ("monitor", "no_value"): (1, 1),
        ("monitor", "no_start"): (1, 2),
    }
    assert fields(trace.named("_start"), "name", "pid", "agent", "grid_size_x") == [
        ("of a rejected call", PID, 2, 6),
        ("unlinked", -1, 2, 0),
        ("KernelExecution", -1, -1, 0),
    ]
    remarks = {"unknown_process": 2, "unknown_agent": 1, "unknown_name": 1, "not_a_number": 2}
    assert report["remarks"] == remarks


def test_any_table_or_column_may_be_missing(program):
    """Every call and operation is still emitted or counted."""
    whole = write(program.work / "whole.rpd")
    with closing(sqlite3.connect(whole)) as db:
        tables = [name for (name,) in db.execute("SELECT name FROM sqlite_master WHERE sql > ''")]
        columns = [
            (table, row[1])
            for table in tables
            for row in db.execute(f"PRAGMA table_info({table})")
            if row[1] != "id" or table in ("rocpd_api", "rocpd_string")
        ]
        counts = {
            t: db.execute(f"SELECT count(*) FROM rocpd_{t}").fetchone()[0] for t in ("api", "op")
        }
    damages = [f"DROP TABLE {table}" for table in tables]
    damages += [f'ALTER TABLE {table} RENAME "{column}" TO gone' for table, column in columns]
    for at, damage in enumerate(damages):
        # Each gets times of its own, so that none is taken for a copy of another.
        moves = "".join(f"UPDATE rocpd_{t} SET end = end + {at};" for t in counts)
        moves += f"UPDATE rocpd_monitor SET start = start + {at};"
        change(shutil.copy(whole, program.work / f"{at}.rpd"), moves + damage)
    paths = [f"{at}.rpd" for at in range(len(damages))]
    report = program.report("info", *paths, "--exclude-category", "counter", status=3)
    assert (report["faults"], report["duplicates"]) == ([], [])
    found = Counter()
    for thread in (thread for entry in report["categories"] for thread in entry["threads"]):
        found[paths[thread["run"]]] += thread["rows"]
    for rejection in report["rejected"]:
        found[rejection["input"]] += rejection["rows"] if rejection["table"] in counts else 0
    for path, damage in zip(paths, damages):
        wanted = sum(rows for t, rows in counts.items() if damage != f"DROP TABLE rocpd_{t}")
        assert found[path] == wanted, damage


def test_tables_need_no_keys_and_views_are_never_run(program):
    path = write(program.work / "a.rpd")
    rows = rpd.expected_rows(path)
    for table in ("api", "op", "api_ops", "string", "ustring", "kernelapi"):
        change(
            path,
            f"""CREATE TABLE plain AS SELECT * FROM rocpd_{table} ORDER BY 1 DESC;
            DROP TABLE rocpd_{table}; ALTER TABLE plain RENAME TO rocpd_{table}""",
        )
    change(
        path,
        """CREATE TABLE plain (api_ptr_id PRIMARY KEY, stream, size, width, height, kind, dst, src,
            dstDevice, srcDevice, sync, pinned) WITHOUT ROWID;
        INSERT INTO plain SELECT * FROM rocpd_copyapi;
        DROP TABLE rocpd_copyapi; ALTER TABLE plain RENAME TO ROCPD_COPYAPI;
        DROP TABLE rocpd_stackframe; CREATE VIEW rocpd_stackframe AS
        WITH RECURSIVE R(id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM R) SELECT id FROM R""",
    )
    _, trace = program.replay(path)
    rpd.check_rows(rows, trace)


def test_a_copy_counts_once(program):
    first = write(program.work / "a.rpd")
    copy = change(shutil.copy(first, program.work / "b.rpd"), "VACUUM")
    other = change(shutil.copy(first, program.work / "c.rpd"), "UPDATE rocpd_op SET queueId = 9")
    report = program.report("info", first, copy, other)
    assert [entry["input"] for entry in report["inputs"]] == [str(first), str(other)]


LAUNCHES = 70_000


@pytest.fixture(scope="module")
def many(public):
    """More rows than a slice has. Kernel N has a grid of N, and links are in no order."""
    with Rpd(public / "many.rpd", 2) as db:
        call, kernel = db.string("hipExtModuleLaunchKernel"), db.string("KernelExecution")
        db.db.executescript(
            f"""CREATE TEMP TABLE N AS WITH RECURSIVE R(n) AS
                (SELECT 1 UNION ALL SELECT n + 1 FROM R LIMIT {LAUNCHES})
                SELECT n, n * 7919 % {LAUNCHES} + 1 AS other FROM R;
            INSERT INTO rocpd_api SELECT n, 1, n % 3, {T} + 10 * n, {T} + 10 * n + 5, {call}, NULL
                FROM N;
            INSERT INTO rocpd_kernelapi (api_ptr_id, gridX) SELECT n, n FROM N;
            INSERT INTO rocpd_op SELECT other, 0, 0, 0, {T} + 10 * n, {T} + 10 * n + 5, NULL,
                {kernel} FROM N;
            INSERT INTO rocpd_api_ops (api_id, op_id) SELECT n, other FROM N ORDER BY n % 97"""
        )
    return db.path


@pytest.mark.parametrize("jobs", ["1", "4"])
def test_links_hold_across_slices(program, many, jobs):
    begin, end = T + 10 * 65_400, T + 10 * 65_599
    report, trace = program.replay(many, "-j", jobs, "--begin", str(begin), "--end", str(end))
    assert (report["filtered_rows"], report["remarks"]) == (2 * (LAUNCHES - 200), {})
    assert fields(trace.named("kernel_dispatch_start"), "correlation_id", "grid_size_x", "tid") == [
        (n, n, n % 3) for n in range(65_400, 65_600)
    ]


def test_a_damaged_page_costs_only_its_rows(program):
    with Rpd(program.work / "a.rpd") as db:
        for step in range(400):
            db.call("hipFree", T + 10 * step, T + 10 * step + 5)
        page, lost = db.db.execute(
            "SELECT pageno, ncell FROM dbstat WHERE name = 'rocpd_api' AND path = '/001/'"
        ).fetchone()
    with open(db.path, "r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(bytes(4096))
    report, trace = program.replay(db.path, status=3)
    missing = sorted(set(range(1, 401)) - {event["id"] for event in trace.named("_start")})
    assert rejections(report) == {("api", "unreadable"): (lost, missing[0])}
    assert len(missing) == lost


def test_a_file_that_is_cut_short(program, many):
    (program.work / "cut.rpd").write_bytes(many.read_bytes()[:100_000])
    report = program.report("info", "cut.rpd", status=3)
    assert "it is cut short" in str(report["faults"])
    assert 0 < report["categories"][0]["rows"] < LAUNCHES


def test_a_time_that_cannot_be_stamped_costs_one_row(program):
    with Rpd(program.work / "run.rpd") as db:
        first = db.call("hipFree", T, 2**63 - 1)
        db.call("hipFree", T + 1, T)
        db.call("hipMalloc", T, T + 1)
    report, trace = program.replay(program.work / "run.rpd", status=3)
    assert [event["name"] for event in trace.named("_start")] == ["hipMalloc"]
    assert {entry["reason"] for entry in report["rejected"]} == {"no_end", "ends_before_start"}
    assert f"row {first} of api" in program.refuses("info", "run.rpd", "--strict")


def test_a_long_text_that_many_calls_share(program):
    with Rpd(program.work / "run.rpd", 2) as db:
        long = db.string("x" * 2**22)
        for i in range(200):
            db.call("hipFree", T + i, T + i)
    path = change(program.work / "run.rpd", f"UPDATE rocpd_api SET args_id = {long}")
    assert "its rows repeat long values" in program.refuses("info", path)
