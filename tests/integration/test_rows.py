"""Every sound row is in the trace, with the database's own values."""

import json
import random
import sqlite3
import subprocess
from contextlib import closing

import pytest
from bt2 import EventClassLogLevel as Level
from harness import SOURCE

from support import oracle, workload
from support.rocpd import CPU, GPU0, GPU1, PID, SECRET, Run

SAMPLES = SOURCE.parent / "shared"
REAL = sorted([*SAMPLES.glob("db/rocprof*.db"), *SAMPLES.glob("cases/*.db")])
T = 5_000_000_000


def test_example(program, example):
    report, trace = program.replay(example)
    oracle.check(example, trace)
    assert len(trace.timed()) == 10 * workload.EVENTS_PER_STEP
    assert report["channels"] == oracle.channel_counts(trace)
    assert (report["status"], report["events"]) == ("complete", len(trace.events))
    assert (report["rejected"], report["remarks"], report["discarded_events"]) == ([], {}, 0)
    streams = {path.name for path in (program.work / "trace").rglob("*_0")}
    assert streams == {f"{channel}_0" for channel in report["channels"]}
    assert trace.log_levels["rocm_api:hip_runtime_start"] == Level.DEBUG_PROGRAM
    assert trace.log_levels["rocm_gpu:kernel_dispatch_start"] == Level.INFO


# These files are not part of the project, so their absence is no failure.
@pytest.mark.parametrize("database", REAL, ids=[path.stem for path in REAL])
def test_sample_databases(program, database):
    unsound = oracle.query(database, "SELECT 1 FROM {region} R WHERE NOT (%s)" % oracle.SOUND)
    report, trace = program.replay(database, status=3 if unsound else 0)
    oracle.check(database, trace)
    assert report["channels"] == oracle.channel_counts(trace)
    assert "canary" not in str(trace.events)
    program.run("verify", database, "trace")


@pytest.mark.parametrize("seed", range(4))
def test_random_rows_in_random_order(program, seed):
    """Times are few, so that ties, crossings and empty intervals are many."""
    dice = random.Random(seed)
    with Run(program.work / "run.db") as run:
        arguments = []
        for number in dice.sample(range(1, 10**12), 400):
            start = T + dice.randrange(60)
            end = start + dice.choice((0, 1, 2, 5, dice.randrange(40)))
            row = {"id": number, "tid": PID + dice.randrange(2)}
            kind = dice.randrange(6)
            if kind < 2:
                category = ("HIP_RUNTIME_API", "HSA_CORE_API")[kind]
                event = run.call(f"f{number % 7}", start, end, category, **row)
                arguments += [(event, position) for position in range(dice.randrange(4))]
            elif kind == 2:
                run.marker(f"range {number}", start, end, **row)
            elif kind == 3:
                event = run.kernel("k", start, end, dice.choice((GPU0, GPU1)), **row)
                run.counter("waves", dice.random(), event)
            elif kind == 4:
                run.copy(start, end, *dice.sample((CPU, GPU0, GPU1), 2), number, **row)
            else:
                run.counter("power", dice.random(), run.sample("power", start, run.event("smi")))
        dice.shuffle(arguments)
        for event, position in arguments:
            run.add("arg", event_id=event, position=position, name=f"a{position}", value=event)
    oracle.check(run.path, program.replay(run.path)[1])


def test_order_of_ties(program):
    with Run(program.work / "run.db") as run:
        run.call("empty", T + 10, T + 10)
        run.call("second", T + 10, T + 20)
        run.call("inner", T, T + 10, id=90)
        run.call("innermost", T, T + 10, id=80)
        run.call("outer", T, T + 20, id=95)
    events = program.replay(run.path)[1].timed()
    assert [(e.time - T, e.name.rpartition("_")[2], e["name"], e["lane"]) for e in events] == [
        (0, "start", "outer", 0),
        (0, "start", "inner", 1),
        (0, "start", "innermost", 2),
        (10, "end", "innermost", 2),
        (10, "end", "inner", 1),
        (10, "start", "second", 1),
        (10, "start", "empty", 3),
        (10, "end", "empty", 3),
        (20, "end", "second", 1),
        (20, "end", "outer", 0),
    ]


def test_lanes_are_reused_by_a_chain_of_crossing_ranges(program):
    with Run(program.work / "run.db") as run:
        for i in range(50):
            run.marker("request", T + 10 * i, T + 10 * i + 15)
    assert {event["lane"] for event in program.replay(run.path)[1].timed()} == {0, 1}


def test_gaps_that_overflow_short_timestamps(program):
    with Run(program.work / "run.db") as run:
        now = 1
        for gap in (
            0,
            2**27 - 1,
            2**27,
            2**27 + 1,
            2**32 - 1,
            2**32,
            2**33 + 1,
            86_400 * 10**9,
        ):
            now += gap
            run.call("f", now, now)
    oracle.check(run.path, program.replay(run.path)[1])


CATEGORIES = {
    "hip_runtime": "HIP_RUNTIME_API HIP_RUNTIME_API_EXT rocm_hip_api",
    "hip_compiler": "HIP_COMPILER_API HIP_COMPILER_API_EXT",
    "hsa_core": "HSA_CORE_API rocm_hsa_api",
    "hsa_amd_ext": "HSA_AMD_EXT_API",
    "hsa_image_ext": "HSA_IMAGE_EXT_API",
    "hsa_finalize_ext": "HSA_FINALIZE_EXT_API",
    "marker": "MARKER_CORE_RANGE_API MARKER_CORE_API MARKER_CONTROL_API rocm_marker_api",
    "rccl": "RCCL_API rocm_rccl_api",
    "ompt": "OMPT ompt",
    "mpi": "mpi",
    "rocdecode": "ROCDECODE_API_EXT rocm_rocdecode_api",
    "rocjpeg": "ROCJPEG_API rocm_rocjpeg_api",
    "kfd": "KFD_PAGE_FAULT KFD_EVENT_QUEUE",
    "region": "HIP_STREAM host rocm_kernel_dispatch rocm_memory_copy mpiio NEVER_SEEN",
}


def test_every_category_has_its_channel(program):
    wanted = {name: channel for channel, names in CATEGORIES.items() for name in names.split()}
    with Run(program.work / "run.db") as run:
        for category in wanted:
            run.call("f", T, T + 1, category)
            run.sample(category, T, run.event(category))
    trace = program.replay(run.path)[1]
    for ending in ("_start", "_instant"):
        assert {event["category"]: event.channel for event in trace.named(ending)} == wanted


def test_keys_are_resolved_to_the_ids_that_users_know(program):
    """rocprofiler-systems numbers its threads and agents from 1."""
    with Run(program.work / "run.db", guid="0123456789abcdef" * 2) as run:
        run.add("info_thread", id=1, pid=PID, tid=777)
        run.add("info_agent", id=9, pid=PID, type="GPU", type_index=5)
        run.counter("waves", 2.5, run.kernel("k", T, T + 5, agent_id=9, tid=1))
        run.copy(T, T + 5, 9, CPU, 64, tid=1)
    trace = program.replay(run.path)[1]
    assert {(event["tid"], event["agent"]) for event in trace.timed()} == {(777, 5)}
    assert trace.named(":run")[0]["writer"] == "rocprofiler-systems"


def test_live_bytes(program):
    rows = [
        ("ALLOC", {"agent_id": GPU0, "address": 1, "size": 100}, (0, "GPU", 100, 100)),
        ("ALLOC", {"agent_id": CPU, "address": 2, "size": 7}, (0, "CPU", 7, 7)),
        ("ALLOC", {"agent_id": GPU0, "address": 3, "size": 50}, (0, "GPU", 50, 150)),
        ("ALLOC", {"agent_id": GPU0, "address": 0, "size": 2**50}, (0, "GPU", 0, 150)),
        ("FREE", {"address": 1}, (0, "GPU", -100, 50)),
        ("FREE", {"address": 1}, (-1, "-", 0, 0)),
        ("REALLOC", {"address": 3, "size": 80}, (0, "GPU", 30, 80)),
        ("ALLOC", {"agent_id": GPU0, "address": 3, "size": 5}, (0, "GPU", 5, 85)),
        ("FREE", {"address": 3}, (0, "GPU", -80, 5)),
        ("ALLOC", {"agent_id": GPU1, "level": "SCRATCH", "size": 9}, (1, "GPU", 9, 9)),
        ("ALLOC", {"agent_id": GPU1, "level": "SCRATCH", "size": 20}, (1, "GPU", 11, 20)),
        ("RECLAIM", {"level": "SCRATCH"}, (1, "GPU", -20, 0)),
    ]
    with Run(program.work / "run.db") as run:
        for i, (kind, row, _) in enumerate(rows):
            run.memory(kind, T + 10 * i, T + 10 * i + 5, **row)
    trace = program.replay(run.path)[1]
    oracle.check(run.path, trace)
    fields = ("agent", "agent_type", "change_bytes", "total_bytes")
    found = [tuple(event[field] for field in fields) for event in trace.named("_start")]
    assert found == [wanted for _, _, wanted in rows]


def test_info_tables_come_first_and_the_environment_stays_out(program, example):
    trace = program.replay(example)[1]
    info = [event for event in trace.events if event.channel == "info"]
    assert {event.time for event in info} == {trace.timed()[0].time}
    for event, field, sql in (
        ("node", "hostname", "SELECT hostname AS v FROM {info_node}"),
        ("process", "command", "SELECT command AS v FROM {info_process}"),
        ("thread", "tid", "SELECT tid AS v FROM {info_thread}"),
        ("agent", "agent", "SELECT type_index AS v FROM {info_agent}"),
        ("queue", "name", "SELECT name AS v FROM {info_queue}"),
        ("stream", "stream_id", "SELECT id AS v FROM {info_stream}"),
        ("kernel_symbol", "kernel_name", "SELECT kernel_name AS v FROM {info_kernel_symbol}"),
        ("counter", "symbol", "SELECT symbol AS v FROM {info_pmc}"),
    ):
        wanted = [row["v"] for row in oracle.query(example, sql)]
        assert wanted and [e[field] for e in trace.named(f"rocm_info:{event}")] == wanted
    assert SECRET not in str(trace.events)


def test_text_that_is_long_or_not_text(program):
    names = ["é" * 600_000 + "a", "é" * 600_000 + "b", "x" * 1024, "x" * 1025]
    with Run(program.work / "run.db") as run:
        for name in names:
            run.kernel(name, T, T + 1)
        run.call(b"bad\xff\xc3", T, T + 1, args={"a": b"nul\0here", "b": "{}", "c": None})
        run.marker("m" * 2000, T, T + 1)
        run.marker('"100%s" \\ \n\x1b[2J', T, T + 1)
        huge = {column: "j" * 10**6 for column in ("call_stack", "line_info", "extdata")}
        event = run.event("HSA_CORE_API", **huge)
        run.add("arg", event_id=event, position=0, name="blob", value="v" * 10**6)
        run.add("region", start=T, end=T + 1, event_id=event, name_id=run.string("n" * 5000))
    report, trace = program.replay(run.path)
    oracle.check(run.path, trace)
    assert len({event["name"] for event in trace.named("kernel_dispatch_start")}) == len(names)
    wholes = {}
    for piece in trace.named(":kernel_symbol"):
        wholes.setdefault(piece["kernel_id"], []).append(piece["display_name"])
        assert piece["piece"] == len(wholes[piece["kernel_id"]]) <= piece["pieces"]
    assert ["".join(pieces) for pieces in wholes.values()] == names
    assert json.loads(trace.named("marker_start")[0]["extdata"]) == {"message": "m" * 2000}
    assert report["remarks"] == {"text_cut": 9, "text_escaped": 2}


def test_call_stacks_and_other_json_are_kept(program):
    kept = {"call_stack": '[{"pc": 1}]', "line_info": '{"line": 7}', "extdata": '{"page": 3}'}
    with Run(program.work / "run.db") as run:
        run.add("region", start=T, end=T + 1, event_id=run.event("KFD_PAGE_FAULT", **kept))
        run.sample("stack", T, run.event("timer_sampling", **kept))
    trace = program.replay(run.path)[1]
    for ending in ("kfd_start", ":sample"):
        assert kept.items() <= trace.named(ending)[0].fields.items()


@pytest.mark.parametrize("gpus, agent", [(1, 1), (2, -1)])
def test_a_copy_to_the_host_whose_source_is_lost(program, gpus, agent):
    with Run(program.work / "run.db") as run:
        run.copy(T, T + 1, GPU1, CPU, 8, src_agent_id=CPU)
        run.copy(T + 2, T + 3, CPU, CPU, 8)
        if gpus == 1:
            run.db.execute(f"DELETE FROM {run.table('info_agent')} WHERE id = {GPU0}")
    trace = program.replay(run.path)[1]
    oracle.check(run.path, trace)
    assert [event["agent"] for event in trace.named("memory_copy_start")] == [agent, -1]


def test_a_trace_that_leaves_that_source_unknown_verifies(program):
    with Run(program.work / "run.db") as run:
        run.copy(T, T + 1, GPU1, CPU, 8, src_agent_id=CPU)
    assert program.replay(run.path)[1].named("memory_copy_end")[0]["agent"] == -1
    with closing(sqlite3.connect(run.path)) as db:
        db.executescript(f"DELETE FROM {run.table('info_agent')} WHERE id = {GPU0}")
    report = program.report("verify", run.path, "trace", status=1)
    assert report["differences"] and all("rocm_info:" in d["event"] for d in report["differences"])


def test_more_names_than_fit_in_memory(program):
    with Run(program.work / "run.db") as run:
        for i in range(6000):
            run.call(f"{i:01000}", T + i, T + i + 3)
    oracle.check(run.path, program.replay(run.path)[1])


def test_large_shuffled_run(program, large):
    """It spills, and its arguments are stored in no order at all."""
    shuffled = program.work / "shuffled.db"
    shuffled.write_bytes(large.read_bytes())
    with closing(sqlite3.connect(shuffled)) as db:
        (table,) = db.execute("SELECT name FROM sqlite_master WHERE name GLOB 'rocpd_arg*'")
        db.executescript(f"UPDATE {table[0]} SET id = 10000000 + id * 2654435761 % 4294967296")
    report = program.report("replay", shuffled, "-o", "trace")
    assert report["events"] - report["channels"]["info"] == 20_000 * workload.EVENTS_PER_STEP
    assert program.report("verify", large, "trace")["matched"] == report["events"]

    (stream,) = (program.work / "trace").rglob("kernel_dispatch_0")
    for other in stream.parent.glob("*_0"):
        if other != stream:
            other.unlink()
    text = subprocess.check_output(["babeltrace2", "--clock-cycles", "trace"], cwd=program.work)
    sql = 'SELECT start AS t FROM {kernel_dispatch} UNION ALL SELECT "end" FROM {kernel_dispatch}'
    wanted = sorted(row["t"] for row in oracle.query(large, sql))
    assert [int(line[1:21]) for line in text.splitlines()] == wanted
