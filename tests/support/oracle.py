"""What a trace must hold, by plain SQL, and the rules that every trace must keep."""

import sqlite3
from collections import Counter, defaultdict
from contextlib import closing
from pathlib import Path
from typing import Any

from support.trace import Event, Trace

Row = dict[str, Any]

# {x} is the run's table rocpd_x. Every query gives `event` and `time`; the rest are fields.
OWNER = """coalesce((SELECT pid FROM {info_process} WHERE id = R.pid), -1) AS pid,
    coalesce((SELECT tid FROM {info_thread} WHERE id = R.tid), -1) AS tid"""
CAUSE = """coalesce(C.string, '') AS category, coalesce(E.stack_id, 0) AS correlation_id,
    coalesce(E.parent_stack_id, 0) AS parent_id"""
SPAN = f"""R.id, R.start AS time, R."end" - R.start AS duration, {OWNER}, {CAUSE}"""
DEVICE = "coalesce(R.queue_id, -1) AS queue_id, coalesce(R.stream_id, -1) AS stream_id"
EVENT = "LEFT JOIN {event} E ON E.id = R.event_id LEFT JOIN {string} C ON C.id = E.category_id"
SOUND = 'R.start > 0 AND R."end" >= R.start'
CHANNEL = """CASE WHEN C.string LIKE 'HIP_RUNTIME_API%' OR C.string = 'rocm_hip_api'
    THEN 'hip_runtime'
    WHEN C.string LIKE 'HIP_COMPILER_API%' THEN 'hip_compiler'
    WHEN C.string = 'HSA_CORE_API' THEN 'hsa_core'
    WHEN C.string = 'HSA_AMD_EXT_API' THEN 'hsa_amd_ext' WHEN C.string = 'RCCL_API' THEN 'rccl'
    WHEN C.string LIKE 'MARKER%' THEN 'marker' WHEN C.string LIKE 'KFD%' THEN 'kfd' END"""
NAME = """coalesce(CASE WHEN C.string LIKE 'MARKER%' AND json_valid(E.extdata)
    THEN json_extract(E.extdata, '$.message') END,
    (SELECT string FROM {string} WHERE id = R.name_id), '') AS name"""
QUERIES = (
    f"""WITH args AS MATERIALIZED (SELECT event_id, group_concat(text, ', ') AS text
        FROM (SELECT event_id, name || '=' || coalesce(value, '') AS text
              FROM {{arg}} ORDER BY event_id, position) GROUP BY event_id)
    SELECT 'rocm_api:' || coalesce({CHANNEL}, 'region') || '_start' AS event, {SPAN}, {NAME},
        coalesce(args.text, '') AS args
    FROM {{region}} R {EVENT} LEFT JOIN args ON args.event_id = R.event_id WHERE {SOUND}""",
    f"""SELECT 'rocm_gpu:kernel_dispatch_start' AS event, {SPAN}, {DEVICE}, K.display_name AS name,
        A.type_index AS agent, dispatch_id, kernel_id, grid_size_x, grid_size_y, grid_size_z,
        workgroup_size_x, workgroup_size_y, workgroup_size_z,
        coalesce(R.private_segment_size, 0) AS private_segment_size,
        coalesce(R.group_segment_size, 0) AS group_segment_size
    FROM {{kernel_dispatch}} R {EVENT} JOIN {{info_kernel_symbol}} K ON K.id = R.kernel_id
        JOIN {{info_agent}} A ON A.id = R.agent_id WHERE {SOUND}""",
    f"""SELECT 'rocm_gpu:memory_copy_start' AS event, {SPAN}, {DEVICE}, {NAME}, size,
        S.type_index AS src_agent, S.type AS src_agent_type, src_address,
        D.type_index AS dst_agent, D.type AS dst_agent_type, dst_address
    FROM {{memory_copy}} R {EVENT} JOIN {{info_agent}} S ON S.id = R.src_agent_id
        JOIN {{info_agent}} D ON D.id = R.dst_agent_id WHERE {SOUND}""",
    f"""SELECT 'rocm_memory:' || iif(level = 'SCRATCH', 'scratch_memory', 'memory_allocation')
        || '_start' AS event, {SPAN}, {DEVICE}, R.type AS operation, level, size,
        coalesce(address, 0) AS address
    FROM {{memory_allocate}} R {EVENT} WHERE {SOUND}""",
    f"""SELECT coalesce('rocm_api:' || {CHANNEL} || '_instant', 'rocm_metric:sample') AS event,
        R.id, R.timestamp AS time, {OWNER}, {CAUSE}, {NAME}
    FROM (SELECT S.*, T.pid, T.tid, T.name_id FROM {{sample}} S
          LEFT JOIN {{track}} T ON T.id = S.track_id) R {EVENT} WHERE R.timestamp > 0""",
    f"""WITH owner AS MATERIALIZED (SELECT event_id, min(time) AS time, max(dispatch) AS dispatch
        FROM (SELECT event_id, timestamp AS time, -1 AS dispatch FROM {{sample}} WHERE time > 0
              UNION ALL SELECT event_id, start, -1 FROM {{region}} R WHERE {SOUND}
              UNION ALL SELECT event_id, start, dispatch_id FROM {{kernel_dispatch}} R
              WHERE {SOUND}) GROUP BY event_id)
    SELECT 'rocm_metric:counter' AS event, V.id, time, P.name, V.value, V.pmc_id AS counter_id,
        dispatch AS dispatch_id
    FROM {{pmc_event}} V JOIN owner USING (event_id) JOIN {{info_pmc}} P ON P.id = V.pmc_id""",
)


class _TableNames(dict[str, str]):
    def __init__(self, suffix: str) -> None:
        super().__init__()
        self.suffix = suffix

    def __missing__(self, base: str) -> str:
        return f"rocpd_{base}{self.suffix}"


def _escaped(raw: bytes) -> str:
    return raw.decode(errors="backslashreplace").replace("\0", "\\x00")


def query(path: Path, sql: str) -> list[Row]:
    """The rows of `sql` for each run in the database, with the run's number added."""
    with closing(sqlite3.connect(f"{path.absolute().as_uri()}?immutable=1", uri=True)) as db:
        db.row_factory, db.text_factory = sqlite3.Row, _escaped
        suffixes = db.execute(
            "SELECT substr(name, 13) FROM sqlite_master"
            " WHERE type = 'table' AND name GLOB 'rocpd_string*' ORDER BY 1"
        ).fetchall()
        return [
            {"run": run, **row}
            for run, (suffix,) in enumerate(suffixes)
            for row in db.execute(sql.format_map(_TableNames(suffix)))
        ]


def expected_rows(path: Path) -> list[Row]:
    return [row for sql in QUERIES for row in query(path, sql)]


def _same(field: str, wanted: Any, found: Any) -> bool:
    limit = 1024 if field == "name" else 16384
    if not isinstance(wanted, str) or len(wanted.encode()) <= limit:
        return bool(found == ("-" if wanted == "" else wanted))
    kept, mark, _ = found.rpartition("...[cut ")
    return bool(mark) and wanted.startswith(kept) and limit - 24 < len(found.encode()) <= limit


def check_rows(path: Path, trace: Trace) -> None:
    """The trace has each sound row once, with the database's values, and nothing else."""
    events = [event for event in trace.timed() if not event.name.endswith("_end")]
    found = {(event.name, event["run"], event["id"]): event for event in events}
    rows = expected_rows(path)
    assert len(found) == len(events) == len(rows)
    for row in rows:
        event = found.pop((row.pop("event"), row["run"], row["id"]))
        assert event.time == row.pop("time"), event
        for field, value in row.items():
            assert _same(field, value, event[field]), (field, value, event)


def _intervals(trace: Trace) -> list[Event]:
    """The starts, after checking that each has one end that agrees with it."""
    opened: dict[tuple[Any, ...], Event] = {}
    last_start: dict[str, Event] = {}
    for event in trace.timed():
        assert event.name.partition(":")[2].startswith(event.channel), event
        key = (event.channel, event["run"], event["pid"], event["id"])
        before = last_start.get(event.channel)
        is_tie = before is not None and before.time == event.time
        if event.name.endswith("_start"):
            assert key not in opened, event
            assert not (before and is_tie and before["duration"] < event["duration"]), event
            opened[key] = last_start[event.channel] = event
        elif event.name.endswith("_end"):
            start = opened.pop(key)
            assert event.time == start.time + start["duration"], event
            assert event.fields.items() <= start.fields.items(), event
            assert not (is_tie and start.time < event.time), event
    assert not opened
    return trace.named("_start")


def check_rules(trace: Trace) -> None:
    """No empty text, pairs, the order of ties, and lanes."""
    assert not [event for event in trace.events if "" in event.fields.values()]
    running: dict[tuple[Any, ...], list[Event]] = defaultdict(list)
    for start in _intervals(trace):
        on_gpu = start.name.startswith("rocm_gpu:")
        place = (start.channel, start["agent"], start["queue_id"]) if on_gpu else (start["tid"],)
        running[start["run"], start["pid"], on_gpu, *place].append(start)
    for (_, _, on_gpu, *_), starts in running.items():
        active: list[Event] = []
        for start in sorted(starts, key=lambda e: (e.time, -e["duration"], e["lane"])):
            active = [other for other in active if other.time + other["duration"] > start.time]
            for other in active:
                assert other["lane"] != start["lane"], (other, start)
                encloses = other.time + other["duration"] >= start.time + start["duration"]
                assert on_gpu or not encloses or other["lane"] < start["lane"], (other, start)
            active.append(start)


def check(path: Path, trace: Trace) -> None:
    check_rows(path, trace)
    check_rules(trace)


def channel_counts(trace: Trace) -> dict[str, int]:
    return dict(Counter(event.channel for event in trace.events))
