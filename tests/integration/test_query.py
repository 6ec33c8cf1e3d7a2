"""query, against the databases' own views and plain SQL."""

import csv
import fcntl
import io
import json
import os
import pty
import random
import re
import resource
import signal
import sqlite3
import statistics
import struct
import subprocess
import sys
import termios
from contextlib import closing

import pytest
from harness import SOURCE, open_files, wait_for

from support.rocpd import CPU, GPU0, GPU1, PID, SECRET, Run
from support.rpd import Rpd
from support.training import CALL_NS, MS, Training

SAMPLES = SOURCE.parent / "shared"
REAL = sorted([*SAMPLES.glob("db/rocprof*.db"), *SAMPLES.glob("cases/all-categories.db")])
T = 5_000_000_000
ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)"
AWKWARD = ["=1+1", "-2", ' @x,"y";', "a\nb\x1b[2J\x9b", "", "界界", "007"]


def ask(program, sql, *inputs, **options):
    return [tuple(row.values()) for row in program.report("query", sql, *inputs, **options)["rows"]]


def plain(database, sql):
    """{table} stands for a table of the file's one run."""
    with closing(sqlite3.connect(f"file:{database}?immutable=1", uri=True)) as db:
        (name,) = db.execute(
            "SELECT name FROM sqlite_master WHERE type = 'table' AND name LIKE 'rocpd_region%'"
        ).fetchone()
        return db.execute(re.sub(r"{(\w+)}", rf"rocpd_\1{name[12:]}", sql)).fetchall()


def write_rank(path, rank, hostname="gpu-node"):
    with Run(path, guid=f"{rank:08x}-0000-7000-8000-000000000001", hostname=hostname) as run:
        run.call("hipLaunchKernel", T, T + 10)
        run.kernel("gemm", T + 100, T + 200 + rank)
        run.call("hipMemcpy", T + 20, T + 30)
        run.copy(T + 300, T + 400, CPU, GPU1, 64)
    return path


def test_views_equal_plain_sql(program, example):
    pairs = {
        "SELECT id, name, tid, start, end, duration, grid_x, lds_size, agent_type_index, queue,"
        " stack_id FROM kernels": "SELECT id, name, tid, start, end, end - start, grid_size_x,"
        " group_segment_size, agent_id - 1, 'Queue ' || queue_id, stack_id FROM kernels",
        "SELECT id, name, category, start, end FROM regions WHERE channel != 'marker'": "SELECT"
        " id, name, category, start, end FROM regions WHERE name NOT LIKE 'roctx%'",
        "SELECT r.id, name, json_extract(extdata, '$.message') FROM regions r"
        " WHERE channel = 'marker'": "SELECT r.id, e.extdata ->> 'message', e.extdata ->> 'message'"
        " FROM {region} r JOIN {event} e ON e.id = event_id WHERE e.extdata != '{}'",
        "SELECT id, size, dst_agent_type_index, src_device, queue_id FROM memory_copies": "SELECT"
        " id, size, dst_agent_id - 1, 'cpu', queue_id FROM {memory_copy}",
        "SELECT id, type, address, size FROM memory_allocations": "SELECT id, type, address, size"
        " FROM {memory_allocate}",
        "SELECT id, value FROM counters": "SELECT id, value FROM {pmc_event}",
        "SELECT id, start, counter_value FROM pmc_events": "SELECT p.id, start, value"
        " FROM {pmc_event} p JOIN {kernel_dispatch} USING (event_id)",
        "SELECT start, end FROM regions_and_samples": "SELECT start, end FROM {region}"
        " UNION ALL SELECT timestamp, timestamp FROM {sample}",
        "SELECT pid, tid, ppid, hostname FROM threads": "SELECT pid, tid, 1, 'gpu-node'"
        " FROM {info_thread}",
        "SELECT name, total_calls, total_duration FROM top_kernels": "SELECT name, count(*),"
        " sum(end - start) / 1000.0 FROM kernels GROUP BY name",
    }
    for ours, theirs in pairs.items():
        assert sorted(ask(program, ours, example)) == sorted(plain(example, theirs)) != [], ours


def documented_differences():
    """The columns that the manual says are absent, for each view."""
    text = (SOURCE / "docs/query.md").read_text().partition("### Absent columns")[2]
    rows = re.findall(r"^\| (`.*?`) \| (.*) \|$", text, re.M)
    return {
        view: set(re.findall(r"`(\w+)`", columns))
        for views, columns in rows
        for view in re.findall(r"`(\w+)`", views)
    }


def alike(value):
    """What the manual allows: no value for an empty text, and 0 for a missing size."""
    if isinstance(value, float):
        return float(f"{value:.12g}")
    return None if value in ("", "{}", "[]", 0) else value


@pytest.mark.parametrize("database", REAL, ids=lambda path: path.name)
def test_views_equal_those_of_real_files(program, database):
    absent = documented_differences()
    has_markers = plain(database, "SELECT 1 FROM regions WHERE extdata LIKE '%message%' LIMIT 1")
    columns = ask(
        program, "SELECT v.name, c.name FROM views v, pragma_table_info(v.name) c", database
    )
    compared = 0
    for (view,) in plain(database, "SELECT name FROM sqlite_master WHERE type = 'view'"):
        if view.startswith("rocpd_") or view in ("region_args", "events_args", "stream_args"):
            continue
        theirs = {row[1].lower() for row in plain(database, f"PRAGMA table_info({view})")}
        ours = {column.lower() for owner, column in columns if owner == view}
        assert theirs - ours <= absent[view] | {"corr_id", "correlation_id", "event_id"}, view
        assert not ours & absent[view], view
        shared = (theirs & ours) - {"nid", "guid", "agent_id", "extdata"}
        if view == "memory_allocations":
            shared = {column for column in shared if not column.startswith("agent")}
        if view == "kernel_symbols":
            shared -= {"kernel_id"}
        rest = ""
        if has_markers and "category" in shared:
            rest = "WHERE category NOT LIKE '%marker%'"
        elif has_markers and view == "top":
            shared -= {"percentage"}
            rest = "WHERE name LIKE 'h%'"
        sql = f"SELECT {', '.join(f'[{column}]' for column in sorted(shared))} FROM {view} {rest}"
        expected = {tuple(map(alike, row)) for row in plain(database, sql)}
        if not expected:
            continue
        found = {tuple(map(alike, row)) for row in ask(program, sql, database)}
        # The file's own joins hide rows that refer to something that is missing.
        assert (
            found >= expected if "sample" in view or view == "pmc_info" else found == expected
        ), view
        compared += len(expected)
    assert compared > 1000


def test_aggregates_cover_more_than_ten_files(program, work):
    ranks = range(1, 15)
    files = [write_rank(work / f"{rank}.db", rank, f"node{rank % 2}") for rank in ranks]
    total = sum(100 + rank for rank in ranks)
    assert ask(program, "SELECT * FROM top_kernels", *files) == [
        ("gemm", 14, total / 1000, total // 14 / 1000, 100.0)
    ]
    times = [100 + rank for rank in ranks]
    spread = (statistics.variance(times), statistics.stdev(times))
    (row,) = ask(program, "SELECT * FROM kernel_summary", *files)
    assert row[:4] == ("gemm", 14, total, sum(time * time for time in times))
    assert row[4:] == pytest.approx((total / 14, 100, min(times), max(times), *spread))
    sql = (
        "SELECT input, k.host, r.name, k.duration FROM kernels k"
        " JOIN regions r USING (run, stack_id) JOIN runs USING (run) ORDER BY k.duration"
    )
    assert ask(program, sql, *files) == [
        (str(path), f"node{rank % 2}", "hipLaunchKernel", 100 + rank)
        for rank, path in zip(ranks, files)
    ]


def test_the_columns_that_are_left_unloaded_do_not_show(program, work):
    files = [write_rank(work / f"{rank}.db", rank) for rank in (1, 2)]
    answers = {
        "SELECT count(*) FROM kernels": [(2,)],
        "SELECT rowid, name FROM kernels": [(1, "gemm"), (2, "gemm")],
        "SELECT DISTINCT c.type FROM kernels, pragma_table_info('kernels') c": [
            ("INTEGER",),
            ("TEXT",),
        ],
        "SELECT count(*) FROM kernels WHERE duration = '101'": [(1,)],
        "SELECT r.name, sum(k.duration) FROM regions r LEFT JOIN kernels k USING (run, stack_id)"
        " GROUP BY 1": [("hipLaunchKernel", 203), ("hipMemcpy", None)],
    }
    for sql, rows in answers.items():
        assert ask(program, sql, *files) == rows, sql


def test_busy_never_spans_two_clocks(program, work):
    write_rank(work / "a.db", 1, "a")
    with Run(work / "b.db", hostname="b") as run:
        run.kernel("late", 9 * T, 9 * T + 50)
    sql = "SELECT host, agent_type_index, GpuTime, WallTime FROM busy"
    assert ask(program, sql, "a.db", "b.db") == [
        ("a", 0, 101, 300),
        ("a", 1, 100, 300),
        ("b", 0, 50, 50),
    ]


def test_other_formats(program, work):
    with Rpd(work / "old.rpd") as rpd:
        rpd.launch("hipLaunchKernel", T)
    (work / "log.txt").write_text("HIP: pid:1 tid:1 hipFree ret=0 @5000 +7\n")
    assert ask(program, "SELECT name, total_duration FROM top", "old.rpd", "log.txt") == [
        ("gemm", 0.3),
        ("hipLaunchKernel", 0.05),
        ("hipFree", 0.007),
    ]
    with Rpd(work / "fill.rpd") as rpd:
        rpd.launch("hipLaunchKernel", T)
        rpd.operation(rpd.call("hipMemset", T, T + 1), "FillBuffer", T + 500, T + 520)
    sql = "SELECT agent_id, type, agent_type_index, GpuTime FROM busy"
    assert ask(program, sql, "fill.rpd") == [(None, "GPU", 2, 320)]


def test_filters(program, example):
    (expected,) = plain(example, f"SELECT count(*) FROM kernels WHERE agent_id = {GPU1}")
    sql = "SELECT count(*) AS n FROM kernels"
    report = program.report("query", sql, example, "--agent", "1")
    assert report["rows"] == [{"n": expected[0]}] and report["filtered_rows"] > 0
    assert program.report("query", sql, example)["filtered_rows"] == 0
    assert "match none" in program.refuses("query", sql, example, "--pid", "7")
    assert ask(program, "SELECT count(*) FROM scratch_memory", example) == [(0,)]
    sql = "SELECT count(args) FROM regions"
    assert ask(program, sql, example) == plain(
        example, "SELECT count(DISTINCT event_id) FROM {arg}"
    )
    assert ask(program, sql, example, "--no-args") == [(0,)]


def test_names_are_whole_and_instances_are_summed(program, work):
    names = ["k" * 40_000 + end for end in "ab"]
    with Run(work / "run.db") as run:
        for name in names:
            event = run.kernel(name, T, T + 5, GPU0)
            for value in (1.5, 2.0):
                run.counter("SQ_WAVES", value, event)
    sql = "SELECT kernel_name, value FROM counters_collection ORDER BY 1"
    assert ask(program, sql, "run.db") == [(name, 3.5) for name in names]
    sql = "SELECT display_name FROM kernel_symbols ORDER BY 1"
    assert ask(program, sql, "run.db") == [(name,) for name in names]
    assert names[1] in program.run("query", "SELECT name FROM kernels", "run.db").stdout


def test_no_view_of_a_file_runs_and_rejections_are_told(program, work):
    with Run(work / "run.db") as run:
        run.kernel("gemm", T, T + 5)
        run.kernel("gemm", T + 9, T + 8)
        run.db.execute(f"CREATE VIEW kernels AS {ENDLESS} SELECT i AS duration FROM n")
    sql = "SELECT sum(duration) AS ns FROM kernels"
    result = program.run("query", sql, "run.db", status=3)
    assert result.stdout.split() == ["ns", "5"] and "ends before it starts" in result.stderr
    report = program.report("query", sql, "run.db", status=3)
    assert (report["status"], report["rejected_rows"]) == ("partial", 1)


def test_every_view_is_listed_and_keeps_secrets(program, example):
    listed = set(re.findall(r"\w+", program.run("query", "--help").stdout))
    manual = (SOURCE / "docs/query.md").read_text()
    views = [name for name, _ in ask(program, "SELECT * FROM views", example)]
    assert "kernels" in views
    for view in views:
        assert view in listed and f"`{view}`" in manual
        assert SECRET not in program.run("query", f"SELECT * FROM {view}", example).stdout


def test_the_examples_of_the_manual_give_rows(program, example):
    statements = re.findall(r"rocm-lttng query '([^']+)'", (SOURCE / "docs/query.md").read_text())
    assert len(statements) > 3
    for sql in statements[1:]:
        assert ask(program, sql, example), sql


@pytest.mark.parametrize(
    "sql, words",
    [
        ("ATTACH 'new.db' AS other", "only read"),
        ("VACUUM INTO 'new.db'", "only read"),
        ("DELETE FROM kernels", "only read"),
        ("INSERT INTO top (name) VALUES ('x')", "only read"),
        ("CREATE TEMP TABLE t (a)", "only read"),
        ("DROP VIEW top", "only read"),
        ("PRAGMA query_only = OFF", "only read"),
        ("SELECT load_extension('new')", "only read"),
        ("SELECT 1; DELETE FROM kernels", "more than one"),
        ("/* nothing */", "empty"),
        ("SELECT ?", "parameter"),
        ("SELEC 1", "syntax error"),
        ("SELECT * FROM kernel", "did you mean kernels?"),
        ("SELECT * FROM rocpd_string", "own tables"),
        ("SELECT k.duraton FROM kernels k", "did you mean duration?"),
        ('SELECT "duraton" FROM kernels', "did you mean duration?"),
        ('SELECT 1 FROM top WHERE name = "gemm"', "single quotes"),
        ("SELECT zzzzzz FROM top", "name, total_calls, total_duration"),
        ("SELECT corr_id FROM kernels", "stack_id"),
    ],
)
def test_refusals_come_before_any_reading(program, work, sql, words):
    assert words in program.refuses("query", sql, "absent.db", status=2)
    assert not (work / "new.db").exists()


def test_a_failure_among_the_rows_leaves_valid_json(program, example):
    sql = f"{ENDLESS} SELECT i, CASE WHEN i = 3 THEN json('{{') END FROM n"
    report = program.report("query", sql, example, status=1)
    assert (report["status"], len(report["rows"])) == ("failed", 2)
    assert report["error"]["causes"] == ["malformed JSON"]


def test_values_in_each_format(program, example):
    sql = "SELECT 9007199254740993 a, 0.1 + 0.2 a, NULL b, x'00ff' c, 1e999 d, 'x' || char(0) e;"
    report = program.report("query", sql, example)
    assert report["columns"] == ["a", "a:1", "b", "c", "d", "e"]
    assert list(report["rows"][0].values()) == [
        2**53 + 1,
        0.1 + 0.2,
        None,
        "00FF",
        None,
        "x\\x00",
    ]
    assert program.run("query", sql, example, "--format", "csv").stdout == (
        "a,a,b,c,d,e\n9007199254740993,0.30000000000000004,,00FF,inf,x\\x00\n"
    )
    assert program.run("query", sql, example).stdout.splitlines() == [
        "               a      a  b     c    d  e",
        "9007199254740993  0.300  -  00FF  inf  x\\x00",
    ]


def test_text_stays_text(program, example):
    sql = f"SELECT value, -key AS n FROM json_each('{json.dumps(AWKWARD)}')"
    outputs = {
        format: program.run("query", sql, example, "--format", format).stdout
        for format in ("text", "csv", "json")
    }
    assert not re.search("[\x1b\x9b]", "".join(outputs.values()))
    assert [row["value"] for row in json.loads(outputs["json"])["rows"]] == AWKWARD
    safe = ["'=1+1", "'-2", '\' @x,"y";', r"a\x0ab\x1b[2J\xc2\x9b", "", "界界", "007"]
    rows = list(csv.reader(io.StringIO(outputs["csv"])))[1:]
    assert rows == [[text, str(-index)] for index, text in enumerate(safe)]
    assert len({len(line) + line.count("界") for line in outputs["text"].splitlines()}) == 1


def test_a_terminal_gets_lines_that_fit(program, example):
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, 50, 0, 0))
    sql = f"SELECT 'head{'x' * 200}tail' AS name, {PID} AS pid"
    program.run("query", sql, example, stdout=theirs)
    os.close(theirs)
    with open(ours) as terminal:
        lines = [terminal.readline().rstrip() for _ in range(2)]
    assert re.fullmatch(rf"headx+\.\.\.x+tail  {PID}", lines[1]) and len(lines[1]) == 50


@pytest.mark.parametrize("format", ["text", "csv", "json"])
def test_rows_are_streamed(program, example, format):
    process = program.start("query", f"{ENDLESS} SELECT i FROM n", example, "--format", format)
    assert "4000" in process.stdout.read(200_000)
    process.send_signal(signal.SIGINT)
    assert "interrupted" in program.finish(process, -signal.SIGINT).stderr


def test_a_sort_spills_to_the_temp_dir_and_can_be_interrupted(program, example):
    sql = f"{ENDLESS} SELECT zeroblob(4000) || i FROM n ORDER BY -i"
    process = program.start("query", sql, example)

    def has_spilled():
        files = open_files(process)
        return any(program.temp in file.parents and "deleted" in file.name for file in files)

    try:
        wait_for(has_spilled)
    finally:
        process.send_signal(signal.SIGINT)
    assert "interrupted" in program.finish(process, -signal.SIGINT).stderr

    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))

    assert "--temp-dir" in program.refuses("query", sql, example, preexec_fn=limit_files)


def test_a_full_output_ends_the_statement(program, example):
    with open("/dev/full", "w") as full:
        result = program.run("query", f"{ENDLESS} SELECT i FROM n", example, stdout=full, status=1)
    assert "No space left" in result.stderr


def test_the_views_of_newer_schemas(program):
    with Run(program.work / "run.db") as run:
        span = 'id INTEGER PRIMARY KEY, pid, tid, start, "end", event_id, agent_id, queue_id'
        run.db.executescript(
            f"""CREATE TABLE {run.table("graph_launch")}
                ({span}, graph_exec_id, kernel_dispatch_count);
            CREATE TABLE {run.table("hip_event")}
                ({span}, name_id, stream_id, hip_event_handle, source_queue_id);
            ALTER TABLE {run.table("pmc_event")} ADD sample_id;
            ALTER TABLE {run.table("pmc_event")} ADD xcc"""
        )
        row = {
            "pid": PID,
            "tid": PID + 1,
            "start": T,
            "end": T + 9,
            "agent_id": GPU1,
            "queue_id": 2,
        }
        graph = {"graph_exec_id": 7, "kernel_dispatch_count": 12}
        run.add("graph_launch", event_id=run.event("HIP_GRAPH"), **row, **graph)
        wait = {"name_id": run.string("HIP_EVENT_WAIT"), "stream_id": 2, "source_queue_id": 1}
        run.add("hip_event", event_id=run.event("HIP_EVENT"), hip_event_handle=99, **row, **wait)
        event = run.kernel("k", T + 3, T + 30)
        for sample in (1, 2):
            run.sample("spm", T + 10 * sample, event)
            run.counter("streamed", sample, event, sample_id=sample, xcc=sample + 4)
        for extdata in ("{}", '{"replay_pass": 1}', '{"replay_pass": 2}'):
            for instance in (40, 60):
                run.counter("SQ_WAVES", instance, event, extdata=extdata)
    place = "tid, duration, agent_type_index, queue_id"
    expected = {
        f"{place}, graph_exec_id, kernel_dispatch_count FROM graph_launches": [
            (PID + 1, 9, 1, 2, 7, 12)
        ],
        f"{place}, name, stream_id, hip_event_handle, source_queue_id FROM hip_events": [
            (PID + 1, 9, 1, 2, "HIP_EVENT_WAIT", 2, 99, 1)
        ],
        "kernel_name, counter_name, value, timestamp, xcc FROM spm_counters ORDER BY 3": [
            ("k", "streamed", sample, T + 10 * sample, sample + 4) for sample in (1, 2)
        ],
        "counter_name, value FROM counters_collection": [("SQ_WAVES", 100)],
        "replay_pass, sum(counter_value) FROM pmc_events GROUP BY 1": [(n, 100) for n in range(3)],
    }
    for sql, rows in expected.items():
        assert ask(program, f"SELECT {sql}", run.path) == rows


def test_median_and_percentile(program, example):
    dice = random.Random(1)
    values = [dice.choice((1, 0.37)) * dice.randint(-999, 999) for _ in range(200)]
    rows = f"(VALUES (NULL), {', '.join(f'({value})' for value in values)})"
    sql = "median(x), percentile(x, 0), percentile(x, 95), percentile(x, 100)"
    (found,) = ask(program, f"SELECT {sql} FROM (SELECT column1 AS x FROM {rows})", example)
    p95 = statistics.quantiles(values, n=20, method="inclusive")[-1]
    assert found == pytest.approx((statistics.median(values), min(values), p95, max(values)))
    assert ask(program, "SELECT median(NULL), median(3)", example) == [(None, 3)]
    # More values than are kept in memory.
    many = f"{ENDLESS} SELECT median(i) FROM (SELECT -i AS i FROM n LIMIT 300000)"
    assert ask(program, many, example) == [(-150_000.5,)]
    assert "0 to 100" in program.refuses("query", "SELECT percentile(1, 101)", example)
    assert "only numbers" in program.refuses("query", "SELECT median('a')", example)


def test_the_tables_of_gaps_steps_and_launches(program):
    job = Training(steps=4).write(program.work / "job")
    assert ask(program, "SELECT number, compute_ns, kernels FROM steps", job) == [
        (number, 8 * MS, 5) for number in range(1, 5)
    ]
    sql = "SELECT idle_ns, ended_by, cause, marker, cause_ns FROM gaps WHERE idle_ns > 1e6"
    gap = (MS + CALL_NS + MS // 2, "embed", "own_code", "dataloader", MS - 1)
    assert ask(program, sql, job) == [gap] * 3
    sql = "SELECT id, name, launched_by, call_begin_ns, delay_ns FROM launches"
    expected = plain(
        job / "trace_0.db",
        "SELECT k.id, s.display_name, 'hipLaunchKernel', r.start, k.start - r.end"
        " FROM {kernel_dispatch} k JOIN {info_kernel_symbol} s ON s.id = k.kernel_id"
        " JOIN {event} e ON e.id = k.event_id JOIN {event} c ON c.stack_id = e.stack_id"
        " JOIN {region} r ON r.event_id = c.id ORDER BY k.id",
    )
    assert len(expected) == 20
    assert ask(program, f"{sql} WHERE channel = 'kernel_dispatch' ORDER BY id", job) == expected
    assert ask(program, f"{sql} ORDER BY id", job, "--name", "adam") == expected[4::5]


def test_the_table_of_collectives(program):
    job = Training(steps=6, ranks=3, extra=lambda *key: 2 * MS * (key == (1, 4, "gemm")))
    sql = "SELECT number, members, rank, wait_ns, caused_ns, is_last FROM collectives"
    rows = ask(program, f"{sql} ORDER BY 1, 3", job.write(program.work / "job"))
    assert len(rows) == 18
    for table in ("collectives", "launches", "gaps", "steps"):
        assert ask(program, f"SELECT DISTINCT rank FROM {table}", "job", "--rank", "2") == [(2,)]
    assert [row[:3] + row[5:] for row in rows[9:12]] == [(4, 3, 0, 0), (4, 3, 1, 1), (4, 3, 2, 0)]
    assert [ns for row in rows[9:12] for ns in row[3:5]] == [4 * MS, 0, 0, 8 * MS, 4 * MS, 0]


def test_output_is_a_plain_database_with_the_same_views(program, example):
    job = Training(ranks=2, extra=lambda *key: 9 * MS * (key == (1, 5, "dataloader")))
    inputs = [job.write(program.work / "job"), example]
    assert "Wrote job.db" in program.run("query", "--output", "job.db", *inputs).stdout
    with closing(sqlite3.connect(program.work / "job.db")) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        for view in ("kernels", "regions", "top", "counters_collection", "gaps", "steps"):
            rows = db.execute(f"SELECT * FROM {view}").fetchall()
            assert rows and rows == ask(program, f"SELECT * FROM {view}", *inputs)
        for (view,) in db.execute("SELECT name FROM views").fetchall():
            db.execute(f"SELECT * FROM {view}").fetchall()
    assert "exists already" in program.refuses("query", "-o", "job.db", *inputs)
    assert "overwrite" in program.refuses("query", "-f", "-o", example, inputs[0])
    assert ask(program, "SELECT count(*) FROM runs", "job", "-f", "-o", "job.db") == [(2,)]

    script = SOURCE / "docs/examples/slowest_steps.py"
    lines = subprocess.check_output([sys.executable, script, program.work / "job.db"], text=True)
    assert re.search(r"^step 5 of .* longest gap 10504000 ns \(dataloader\)$", lines, re.M)
    assert sorted(os.listdir(program.work)) == ["job", "job.db", "tmp"]
    assert os.listdir(program.temp) == []
