"""What rocpd's schemas 3.0.2 to 3.0.5 and newer profilers add."""

import json

import pytest

from support import oracle
from support.rocpd import CPU, GPU0, GPU1, PID, SECRET, Run

T = 5_000_000_000
PLACE = 'id INTEGER PRIMARY KEY, nid, pid, tid, start, "end", event_id, agent_id, queue_id'


def fields(events, *names):
    return [tuple(event[name] for name in names) for event in events]


@pytest.fixture
def barrier(program):
    """A graph launch, and a wait on the GPU that lasts as long as a call of the same thread."""
    with Run(program.work / "run.db") as run:
        run.db.executescript(
            f"""CREATE TABLE {run.table("hip_event")}
                ({PLACE}, name_id, stream_id, source_queue_id);
            CREATE TABLE {run.table("graph_launch")}
                ({PLACE}, graph_exec_id, kernel_dispatch_count)"""
        )
        where = {"pid": PID, "tid": PID + 1, "agent_id": GPU1, "queue_id": 2}
        run.call("hipGraphLaunch", T, T + 20, tid=PID + 1)
        launch = {"start": T + 1, "end": T + 19, "graph_exec_id": 7, "kernel_dispatch_count": 3}
        run.add("graph_launch", event_id=run.event("HIP_GRAPH", run.last_call), **where, **launch)
        run.call("hipStreamWaitEvent", T + 30, T + 35, tid=PID + 1)
        wait = {"start": T + 50, "end": T + 990, "stream_id": 2, "source_queue_id": 1}
        wait |= {"name_id": run.string("HIP_EVENT_WAIT")}
        run.add("hip_event", event_id=run.event("HIP_EVENT", run.last_call), **where, **wait)
        run.call("hipDeviceSynchronize", T + 40, T + 1000, tid=PID + 1)
    return run.path


def test_waits_on_the_gpu_and_graph_launches_take_no_time_of_a_thread(program, barrier):
    trace = program.replay(barrier)[1]
    oracle.check_rules(trace)
    assert fields(trace.named("region_start"), "name", "tid", "correlation_id") == [
        ("graph_launch", -1, 1),
        ("HIP_EVENT_WAIT", -1, 2),
    ]
    assert [event["args"] for event in trace.named("region_start")] == [
        f"agent=1, queue_id=2, tid={PID + 1}, graph_exec_id=7, kernel_dispatch_count=3",
        f"agent=1, queue_id=2, stream_id=2, tid={PID + 1}, source_queue_id=1",
    ]
    kept = program.replay(barrier, "--tid", "-1")[1]
    assert fields(kept.named("_start"), "name") == [("graph_launch",), ("HIP_EVENT_WAIT",)]


def test_the_driver_s_records_name_their_gpu(program):
    migration = {"src_agent_id": GPU0, "dst_agent_id": CPU, "start_address": 4096}
    records = [
        ({"kfd": {"agent_id": str(GPU1)}}, f"agent=1, agent_id={GPU1}"),
        (
            {"kfd": {"record": {"index": 6, "data": migration}}},
            f"agent=0, src_agent_id={GPU0}, dst_agent_id={CPU}, start_address=4096",
        ),
        ({"kfd": {"count": 5, "agent_id": None}}, "count=5"),
        ([1], "-"),
    ]
    with Run(program.work / "run.db") as run:
        for at, (record, _) in enumerate(records):
            event = run.event("KFD_QUEUE", extdata=json.dumps(record))
            run.call("KFD_QUEUE_EVICT_USERPTR", T + at, T + 100, event_id=event)
    wanted = [(PID, -1, args) for _, args in records]
    for words in ((), ("--tid", "-1")):
        starts = program.replay(run.path, *words)[1].named("kfd_start")
        assert fields(starts, "pid", "tid", "args") == wanted
    brief = program.replay(run.path, "--no-args")[1].named("kfd_start")
    assert [event["args"] for event in brief] == ["agent=1", "agent=0", "-", "-"]


def test_a_counter_names_its_pass_and_its_part_of_the_gpu(program):
    with Run(program.work / "run.db") as run:
        event = run.kernel("k", T, T + 9)
        for extdata in ('{"replay_pass": 0}', '{"replay_pass": 1}', "{}", '{"replay_pass": "x"}'):
            run.counter("waves", 100, event, extdata=extdata)
        for column in ("xcc DEFAULT 1", "shader_engine DEFAULT 0", "shader_array", "instance"):
            run.db.execute(f"ALTER TABLE {run.table('info_pmc')} ADD {column}")
    place = "xcc=1, shader_engine=0"
    for words, wanted in {
        (): [f"replay_pass=0, {place}", f"replay_pass=1, {place}", place, place],
        ("--no-args",): ["replay_pass=0", "replay_pass=1", "-", "-"],
    }.items():
        counters = program.replay(run.path, *words)[1].named("metric:counter")
        assert [event["args"] for event in counters] == wanted


def test_the_rank_is_all_that_is_kept_of_the_environment(program):
    with Run(program.work / "run.db") as run:
        run.call("f", T, T + 9)
        environment = json.dumps({"TOKEN": SECRET, "SLURM_PROCID": "1", "RANK": "5"})
        run.db.execute(f"UPDATE {run.table('info_process')} SET environment = ?", [environment])
    trace = program.replay(run.path)[1]
    assert fields(trace.named(":run"), "rank") == [(5,)]
    assert SECRET not in str([event.fields for event in trace.events])
