"""Databases of other shapes than the usual one, and rows that are not sound."""

import os

import pytest

from support import oracle, schema4
from support.rocpd import PID, TABLES, Run

T = 5_000_000_000


def fill(run):
    run.call("hipMalloc", T, T + 9, args={"size": "8"})
    run.counter("waves", 1.5, run.kernel("k", T + 10, T + 20))


def rejections(report):
    return {(entry["table"], entry["reason"]): entry["rows"] for entry in report["rejected"]}


def test_unsuffixed_tables(program):
    with Run(program.work / "run.db", guid="") as run:
        fill(run)
    oracle.check(run.path, program.replay(run.path)[1])


@pytest.mark.parametrize(
    "copy", ["CREATE TABLE copy AS SELECT * FROM {} ORDER BY id DESC", "WITHOUT ROWID"]
)
def test_tables_without_their_usual_key(program, copy):
    with Run(program.work / "run.db") as run:
        fill(run)
        run.marker("m", T, T + 30)
        for base, columns in TABLES.items():
            table = run.table(base)
            if copy == "WITHOUT ROWID":
                names = ", ".join(f'"{name}"' for name in columns.split())
                run.db.execute(f"CREATE TABLE copy (id PRIMARY KEY, guid, {names}) {copy}")
                run.db.execute(f"INSERT INTO copy SELECT * FROM {table}")
            else:
                run.db.execute(copy.format(table))
            run.db.executescript(f"DROP TABLE {table}; ALTER TABLE copy RENAME TO {table}")
    oracle.check(run.path, program.replay(run.path)[1])


@pytest.mark.parametrize("missing", sorted(set(TABLES) - {"region", "kernel_dispatch"}))
def test_any_other_table_may_be_missing(program, missing):
    with Run(program.work / "run.db") as run:
        fill(run)
        run.db.execute(f"DROP TABLE {run.table(missing)}")
    starts = program.replay(run.path)[1].named("_start")
    assert [(event.time, event["duration"], event["tid"]) for event in starts] == [
        (T, 9, PID),
        (T + 10, 10, PID),
    ]


def test_only_the_times_are_needed(program):
    with Run(program.work / "run.db") as run:
        run.call("f", T, T + 9)
        run.kernel("k", T + 10, T + 20)
        for base, columns in TABLES.items():
            for column in set(columns.split()) - {"start", "end"}:
                run.db.execute(f"ALTER TABLE {run.table(base)} DROP COLUMN {column}")
    events = program.replay(run.path)[1].timed()
    assert [(e.channel, e.time - T, e["tid"], e["name"]) for e in events] == [
        ("region", 0, -1, "-"),
        ("region", 9, -1, "-"),
        ("kernel_dispatch", 10, -1, "-"),
        ("kernel_dispatch", 20, -1, "-"),
    ]


def test_tables_and_columns_of_newer_schemas(program):
    with Run(program.work / "run.db") as run:
        run.call("f", T, T + 50, "host")
        run.db.executescript(
            f"""CREATE TABLE {run.table("graph_update")} (id INTEGER PRIMARY KEY, pid, tid, start,
                "end", event_id, graph_exec_id, "odd ""name");
            CREATE TABLE {run.table("gpu_pc_sample")} (id INTEGER PRIMARY KEY, timestamp, pc);
            CREATE TABLE viewer_bookmarks (start, "end");
            INSERT INTO viewer_bookmarks VALUES (1, 2);
            ALTER TABLE {run.table("kernel_dispatch")} ADD graph_node_id;
            ALTER TABLE {run.table("pmc_event")} ADD sample_id;
            ALTER TABLE {run.table("pmc_event")} ADD xcc"""
        )
        row = {"pid": PID, "tid": PID, "start": T + 1, "end": T + 9, "graph_exec_id": 7}
        run.add("graph_update", event_id=run.event("HIP_GRAPH"), **row)
        run.db.execute(f'UPDATE {run.table("graph_update")} SET "odd ""name" = 1')
        run.add("gpu_pc_sample", timestamp=T + 2, pc=64)
        event = run.kernel("k", T + 3, T + 30, graph_node_id=4)
        for sample in (1, 2):
            run.sample("spm", T + 10 * sample, event)
            run.counter("waves", sample, event, sample_id=sample, xcc=sample + 4)
    trace = program.replay(run.path)[1]
    oracle.check_rules(trace)
    assert [
        (e.name, e.time - T, e["name"], e["args"])
        for e in trace.timed()
        if "=" in e.fields.get("args", "")
    ] == [
        ("rocm_api:region_start", 1, "graph_update", 'graph_exec_id=7, odd "name=1'),
        ("rocm_api:region_instant", 2, "gpu_pc_sample", "pc=64"),
        ("rocm_gpu:kernel_dispatch_start", 3, "k", "graph_node_id=4"),
        ("rocm_metric:counter", 10, "waves", "xcc=5"),
        ("rocm_metric:counter", 20, "waves", "xcc=6"),
    ]
    assert len({event["id"] for event in trace.timed() if event.channel == "region"}) == 3


def test_the_wide_categories_of_schema_4(program):
    calls = {
        "hip_runtime": ("hip_api", "hipMalloc"),
        "hip_compiler": ("hip_api", "__hipPushCallConfiguration"),
        "hsa_core": ("hsa_api", "hsa_signal_load_relaxed"),
        "hsa_amd_ext": ("hsa_api", "hsa_amd_pointer_info"),
        "hsa_image_ext": ("hsa_api", "hsa_ext_image_clear"),
        "marker": ("marker_api", "hipMalloc"),
        "ompt": ("openmp", "omp_parallel"),
        "kfd": ("kfd_events", "fault"),
        "region": ("none", "hipMalloc"),
    }
    with Run(program.work / "old.db") as run:
        for i, (category, name) in enumerate(calls.values()):
            run.call(name, T + 10 * i, T + 10 * i + 5, category)
        run.sample("hsa_amd_memory_unlock", T, run.event("hsa_api"))
    path = schema4.convert(run.path, program.work / "new.db")
    starts = program.replay(path)[1].named("_start")
    assert [(e.channel, (e["category"], e["name"])) for e in starts] == list(calls.items())
    kept = program.replay(path, "--category", "hsa_amd_ext")[1].timed()
    assert [e.name for e in kept] == [
        f"rocm_api:hsa_amd_ext_{what}" for what in ("instant", "start", "end")
    ]


def test_merged_runs_with_the_same_ids(program):
    for number in (1, 2):
        with Run(
            program.work / "run.db", guid=f"0000002a-0000-7000-8000-00000000000{number}"
        ) as run:
            run.call(f"only_in_{number}", T + number, T + 100)
            fill(run)
    trace = program.replay(run.path)[1]
    oracle.check(run.path, trace)
    assert {event["run"] for event in trace.timed()} == {0, 1}


def test_a_run_with_no_rows(program):
    with Run(program.work / "run.db") as run:
        pass
    report, trace = program.replay(run.path)
    assert list(report["channels"]) == ["info"]
    assert trace.named(":process")[0]["pid"] == PID


def test_unsound_rows_are_counted_by_reason(program):
    with Run(program.work / "run.db") as run:
        fill(run)
        for start in (0, None, -5, "soon", 1.5):
            run.call("no start", start, T)
        run.call("no end", T, 0, args={"a": "1", "b": "2"})
        run.call("no end", T, None)
        run.counter("waves", 1, run.kernel("backwards", T + 1, T))
        run.counter("waves", 1, None)
        run.counter("waves", "many", run.sample("s", T, run.event("smi")))
        run.sample("s", 0, run.event("smi"))
        run.add("arg", event_id=10**9, position=0, name="orphan")
        run.call("dangling", T, T + 1, pid=1, tid=2, name_id=10**9, event_id=10**8)
    report, trace = program.replay(run.path, status=3)
    assert rejections(report) == {
        ("region", "no_start"): 5,
        ("region", "no_end"): 2,
        ("kernel_dispatch", "ends_before_start"): 1,
        ("sample", "no_start"): 1,
        ("arg", "no_owner"): 3,
        ("pmc_event", "no_owner"): 2,
        ("pmc_event", "no_value"): 1,
    }
    assert (report["status"], report["rejected_rows"]) == ("partial", 15)
    assert report["remarks"] == {"not_a_number": 2, "unused_event": 1} | {
        f"unknown_{what}": 1 for what in ("process", "thread", "name", "event")
    }
    assert len(trace.timed()) == 8
    text = program.run("replay", run.path, "-o", "again", status=3).stdout
    assert (
        "Rows rejected: 15" in text
        and f"2 in region of {run.path} (such as id 7): it never ends" in text
    )


def test_views_are_never_run(program):
    with Run(program.work / "run.db") as run:
        fill(run)
        run.db.execute(
            "CREATE VIEW rocpd_region AS WITH RECURSIVE n(start) AS"
            ' (SELECT 1 UNION ALL SELECT start FROM n) SELECT start, start AS "end" FROM n'
        )
    oracle.check(run.path, program.replay(run.path)[1])


def test_the_input_is_never_written(program):
    folder = program.work / "in?put #%41"
    folder.mkdir()
    with Run(folder / "run.db") as run:
        fill(run)
        run.db.commit()
        run.db.execute("PRAGMA journal_mode = WAL")
    before = run.path.read_bytes(), run.path.stat().st_mtime_ns, folder.stat().st_mtime_ns
    oracle.check(run.path, program.replay(run.path)[1])
    assert (run.path.read_bytes(), run.path.stat().st_mtime_ns, folder.stat().st_mtime_ns) == before
    assert os.listdir(folder) == ["run.db"]


def test_rows_that_are_still_in_a_write_ahead_log(program):
    with Run(program.work / "run.db") as run:
        run.db.commit()
        run.db.execute("PRAGMA journal_mode = WAL")
        fill(run)
        run.db.commit()
        trace = program.replay(run.path)[1]
    oracle.check(run.path, trace)
    assert len(trace.timed()) == 5
