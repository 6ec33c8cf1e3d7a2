"""Schema 4 gives the events that the same run gives in schema 3."""

import json
import sqlite3
from contextlib import closing

from support import oracle, pages, schema4
from support.rocpd import PID, Run
from support.schema4 import name

T = 5_000_000_000


def change(path, script):
    with closing(sqlite3.connect(path)) as db:
        db.executescript(script)


def rejections(report):
    return {(entry["table"], entry["reason"]): entry["rows"] for entry in report["rejected"]}


def by_channel(trace):
    """Babeltrace has no fixed order for a tie between channels."""
    return sorted(trace.timed(), key=lambda event: event.channel)


def two_calls(program):
    with Run(program.work / "old.db") as run:
        run.call("first", T, T + 9)
        run.call("second", T + 10, T + 19)
    return schema4.convert(run.path, program.work / "new.db")


def test_every_event_and_field(program, example):
    new = schema4.convert(example, program.work / "new.db")
    report, trace = program.replay(new)
    oracle.check(example, trace)
    assert report["remarks"] == {}
    assert trace.named(":run")[0]["schema_version"] == "4.0.0"
    assert by_channel(trace) == by_channel(program.replay(example)[1])


def test_filters(program, example):
    new = schema4.convert(example, program.work / "new.db")
    words = f"--begin 40% --end 60% --tid {PID + 1} --category hsa,gpu,counter".split()
    (report, trace), (old_report, old) = (program.replay(path, *words) for path in (new, example))
    assert by_channel(trace) == by_channel(old) != []
    assert report["filtered_rows"] == old_report["filtered_rows"]


def test_dangling_times_and_tracks(program):
    path = two_calls(program)
    change(
        path,
        f"""UPDATE {name("region")} SET end_id = 999 WHERE id = 1;
        UPDATE {name("region")} SET track_id = 999 WHERE id = 2""",
    )
    report, trace = program.replay(path, status=3)
    assert rejections(report) == {("region", "no_end"): 1}
    assert report["remarks"] == {"unknown_process": 1, "unknown_thread": 1}
    assert [(e["name"], e.time, e["tid"]) for e in trace.named("_start")] == [
        ("second", T + 10, -1)
    ]


def test_call_stacks_and_lines_become_json(program):
    path = two_calls(program)
    change(
        path,
        f"""INSERT INTO {name("info_pc")} (id, function, file, line)
            VALUES (1, 'main', 'src/a.c', 7), (2, 'say "hi"', NULL, NULL);
        INSERT INTO {name("info_source_code")} (id, file, line_number) VALUES (1, 'b.c', 9);
        INSERT INTO {name("call_stack")} (event_id, pc_id, depth)
            VALUES (1, 1, 1), (1, 2, 0), (99, 1, 0);
        INSERT INTO {name("line_info")} (event_id, source_code_id, pc_id) VALUES (1, 1, 1)""",
    )
    report, trace = program.replay(path, status=3)
    first, second = trace.named("_start")
    assert json.loads(first["call_stack"]) == [
        {"function": 'say "hi"'},
        {"function": "main", "file": "src/a.c", "line": 7},
    ]
    assert json.loads(first["line_info"]) == [{"function": "main", "file": "b.c", "line": 9}]
    assert (second["call_stack"], second["line_info"]) == ("-", "-")
    assert rejections(report) == {("call_stack", "no_owner"): 1}


def test_a_damaged_page_of_times_costs_only_its_rows(program):
    with Run(program.work / "old.db") as run:
        for i in range(600):
            run.call("f", T + 10 * i, T + 10 * i + 5)
    path = schema4.convert(run.path, program.work / "new.db")
    leaf = pages.leaves(path, name("timestamp"))[1]
    rows = oracle.query(path, "SELECT * FROM {region}")
    kept = [row["id"] for row in rows if not {row["start_id"], row["end_id"]} & set(leaf.ids)]
    pages.write(path, leaf.number)
    report, trace = program.replay(path, status=3)
    assert [event["id"] for event in trace.named("_start")] == kept
    assert rejections(report) == {("region", "unreadable"): 600 - len(kept)}


def test_times_without_a_key_are_refused(program):
    path, times = two_calls(program), name("timestamp")
    change(
        path,
        f"CREATE TABLE copy AS SELECT * FROM {times}; DROP TABLE {times};"
        f" ALTER TABLE copy RENAME TO {times}",
    )
    assert "PRIMARY KEY of its timestamp table" in program.refuses("info", path)
