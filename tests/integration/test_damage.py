"""Files that are cut short, corrupt, unfinished or hostile give all that can still be read."""

import json
import os
import random
import resource
import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest
from harness import TIMEOUT_S

from support import oracle, pages, schema4
from support.rocpd import PID, Run
from support.schema4 import name

T = 5_000_000_000
CALLS = 2000
ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) FROM n"


def add_calls(run, first, count):
    for i in range(first, first + count):
        run.call(f"call {i % 500}", T + 10 * i, T + 10 * i + 5)


@pytest.fixture(scope="module")
def sound(public):
    with Run(public / "calls.db") as run:
        add_calls(run, 1, CALLS)
    return run.path


@pytest.fixture
def path(sound, work):
    return shutil.copyfile(sound, work / "run.db")


def change(path, script):
    with closing(sqlite3.connect(path)) as db:
        db.executescript(script)


def read_calls(program, path, status=3):
    """The report, and the ids of the calls, each of which must have its own times."""
    found = program.report("query", "SELECT id, start, end FROM regions", path, status=status)
    assert all(
        (r["start"], r["end"]) == (T + 10 * r["id"], T + 10 * r["id"] + 5) for r in found["rows"]
    )
    return found, sorted(row["id"] for row in found["rows"])


def all_but(*leaves):
    return sorted(set(range(1, CALLS + 1)).difference(*(leaf.ids for leaf in leaves)))


def unreadable(report):
    return {e["table"]: e["rows"] for e in report["rejected"] if e["reason"] == "unreadable"}


def rows_in(report, channel):
    return sum(entry["rows"] for entry in report["categories"] if entry["channel"] == channel)


def faults(report):
    return json.dumps(report["faults"])


@pytest.mark.parametrize("fill", [b"\0", b"\xa5"])
def test_every_page_between_bad_ones_is_read(program, path, fill):
    leaves = pages.leaves(path, name("region"))
    lost = leaves[1:-1:2]
    for leaf in lost:
        pages.write(path, leaf.number, fill * pages.SIZE)
    report, ids = read_calls(program, path)
    assert ids == all_but(*lost)
    assert unreadable(report) == {"region": CALLS - len(ids)} and report["faults"] == []
    assert "in a damaged part" in program.refuses("info", path, "--strict")


def test_lost_ends_cannot_be_counted(program, path):
    first, *_, before_last, last = pages.leaves(path, name("region"))
    for leaf in (first, last):
        pages.write(path, leaf.number)
    report, ids = read_calls(program, path)
    assert ids == all_but(first, last) and unreadable(report) == {}
    assert f"rows before {first.ids[-1] + 1} cannot be counted" in faults(report)
    assert f"rows after {before_last.ids[-1]} cannot be counted" in faults(report)


@pytest.mark.parametrize("part_of_a_page", [0, 3000])
def test_a_file_that_is_cut_short(program, path, part_of_a_page):
    leaves = pages.leaves(path, name("region"))
    kept = leaves[len(leaves) // 2].number - 1
    os.truncate(path, kept * pages.SIZE + part_of_a_page)
    report, ids = read_calls(program, path)
    assert ids == all_but(*(leaf for leaf in leaves if leaf.number > kept)) != []
    assert unreadable(report)["region"] == CALLS - len(ids) - len(leaves[-1].ids)
    assert f"cut short: it has {kept} of its" in faults(report)
    assert len(program.replay(path, status=3)[1].named("_start")) == len(ids)


@pytest.mark.parametrize("rowid", [b"\x80\x01", b"\x8e\x00", b"\xff\x7f"])
def test_a_wrong_rowid_hides_no_later_page(program, path, rowid):
    leaf = pages.leaves(path, name("region"))[5]
    pages.write(path, leaf.number, rowid, pages.cell_at(pages.read(path, leaf.number), 3) + 1)
    report, ids = read_calls(program, path)
    assert set(all_but(leaf)) < set(ids) and leaf.ids[3] not in ids
    assert unreadable(report) == {"region": CALLS - len(ids)}


def test_a_page_in_the_place_of_another(program, path):
    leaves = pages.leaves(path, name("region"))
    pages.write(path, leaves[2].number, pages.read(path, leaves[9].number))
    pages.write(path, leaves[12].number, pages.read(path, leaves[4].number))
    report, ids = read_calls(program, path)
    assert ids == all_but(leaves[2], leaves[12])
    assert unreadable(report) == {"region": CALLS - len(ids)}


def test_a_value_beyond_the_limit_costs_one_row(program, path):
    change(path, f"UPDATE {name('event')} SET extdata = zeroblob(17 << 20) WHERE id = 7")
    report, ids = read_calls(program, path)
    assert ids == all_but() and unreadable(report) == {"event": 1}


@pytest.mark.parametrize("table", ["string", "event", "info_thread", "info_process", "metadata"])
def test_other_tables_cost_no_timed_row(program, path, table):
    leaves = pages.leaves(path, name(table))
    pages.write(path, leaves[len(leaves) // 2].number)
    report, ids = read_calls(program, path)
    assert ids == all_but()
    assert f"its {table} table" in faults(report) or table in unreadable(report)
    owners = program.report("query", "SELECT DISTINCT pid, tid FROM regions", path, status=3)
    assert owners["rows"] == [{"pid": PID, "tid": PID}]


def test_a_damaged_list_of_tables(program, path):
    change(
        path,
        "PRAGMA writable_schema = ON;"
        f" UPDATE sqlite_master SET sql = 'CREATE TABLE (' WHERE name = '{name('arg')}'",
    )
    report, ids = read_calls(program, path)
    assert ids == all_but() and "list of tables is damaged" in faults(report)


def test_the_result_does_not_depend_on_the_cores(program, large):
    path = shutil.copyfile(large, program.work / "run.db")
    with closing(sqlite3.connect(path)) as db:
        (count,) = db.execute(f"SELECT count(*) FROM {name('region')}").fetchone()
    inner = pages.of_type(path, name("region"), "internal")
    for number, _ in inner[2:-1:2]:
        pages.write(path, number)
    one, many = (
        program.report("info", path, "--no-args", "--jobs", jobs, status=3) for jobs in ("1", "5")
    )
    assert one == many
    calls = sum(rows_in(one, channel) for channel in ("hip_runtime", "hsa_core", "marker"))
    assert 0 < unreadable(one)["region"] == count - calls


def strict_refusal(program, path):
    one, many = (program.refuses("info", path, "--strict", "--jobs", jobs) for jobs in ("1", "5"))
    assert one == many
    return one


def test_strict_names_the_first_fault_whatever_the_cores(program, large):
    path = shutil.copyfile(large, program.work / "run.db")
    sql = "SELECT id FROM {arg} WHERE event_id > 30000 ORDER BY event_id, position LIMIT 1"
    (orphan,) = oracle.query(path, sql)
    change(path, f"DELETE FROM {name('region')} WHERE event_id > 30000")
    assert f"row {orphan['id']} of arg is not sound" in strict_refusal(program, path)

    shutil.copyfile(large, path)
    change(
        path,
        f"""UPDATE {name("region")} SET start = 0 WHERE id > 60000;
        UPDATE {name("region")} SET "end" = 1 WHERE id = 60000""",
    )
    assert "row 60000 of region is not sound: it ends before" in strict_refusal(program, path)


def test_strict_reads_no_further(program, large):
    """To go on, it would need room to sort in."""
    path = shutil.copyfile(large, program.work / "run.db")
    change(path, f"UPDATE {name('kernel_dispatch')} SET start = 0 WHERE id = 5")
    words = ("info", path, "--jobs", "1")
    full = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))}
    sorts_all = {"ROCM_LTTNG_FORCE_SQLITE": "1"}
    assert "File too large" in program.refuses(*words, environment=sorts_all, **full)
    assert "row 5 of kernel_dispatch is not sound" in program.refuses(*words, "--strict", **full)


@pytest.mark.parametrize("shape", ["cycle", "maze", "keyless maze", "maze of tables"])
def test_pages_that_lead_to_one_another(program, path, shape):
    table = name("region")
    if shape == "keyless maze":
        change(path, f"ALTER TABLE {table} ADD _rowid_")
    if shape == "maze of tables":
        change(path, "".join(f"CREATE VIEW v{i} AS SELECT '{'x' * 3000}';" for i in range(30)))
    root, leaves = pages.root(path, table), pages.leaves(path, table)
    if shape == "maze of tables":
        last = pages.of_type(path, "sqlite_schema", "leaf")[-1][0]
        pages.maze(path, [1, *(leaf.number for leaf in leaves[:12]), last])
        assert "corrupt" in program.refuses("info", path)
    elif shape == "cycle":
        pages.redirect(path, root, root)
        assert read_calls(program, path)[1] == []
    else:
        pages.maze(path, [root, *(leaf.number for leaf in leaves[12::-1])])
        assert read_calls(program, path)[1] == ([] if "keyless" in shape else leaves[0].ids)


def test_nothing_of_the_file_is_run(program, path):
    """Each expression fails, or never ends."""
    region = name("region")
    change(
        path,
        f"""CREATE TRIGGER t AFTER UPDATE ON {region} BEGIN {ENDLESS}; END;
        CREATE VIRTUAL TABLE {name("fts")} USING fts5(start, "end");
        CREATE VIEW {name("poser")} AS SELECT ({ENDLESS}) AS timestamp;
        ALTER TABLE {name("event")} DROP stack_id;
        PRAGMA writable_schema = ON;
        UPDATE sqlite_master SET type = 'table', rootpage = 2 WHERE name = '{name("poser")}';
        UPDATE sqlite_master SET sql = rtrim(sql, ')') || ', stack_id AS (abs(id * 0 - 1 << 63)))'
            WHERE name = '{name("event")}';
        UPDATE sqlite_master SET sql = rtrim(sql, ')') || ', _rowid_ AS (abs(id * 0 - 1 << 63)))'
            WHERE name = '{region}'""",
    )
    assert read_calls(program, path)[1] == all_but()


LIMITS = {
    "more than 50000 tables": (50_001, "'v' || i, 0, 'CREATE VIEW v' || i || ' AS SELECT 1'"),
    "schema is larger than 64 MiB": (65, "'v' || i, 0, zeroblob(1 << 20)"),
    "more than 4096 runs": (
        4096,
        "'rocpd_string_' || i, 2, 'CREATE TABLE rocpd_string_' || i || '(id)'",
    ),
    "more than 64 timed tables": (
        65,
        f"'rocpd_t' || i || '{schema4.SUFFIX}', 2,"
        f" 'CREATE TABLE rocpd_t' || i || '{schema4.SUFFIX}(timestamp)'",
    ),
}


@pytest.mark.parametrize("cause", LIMITS)
def test_limits_of_a_schema(program, path, cause):
    count, entry = LIMITS[cause]
    change(
        path,
        f"""PRAGMA writable_schema = ON;
        WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {count})
        INSERT INTO sqlite_master (type, name, rootpage, sql) SELECT 'table', {entry} FROM n""",
    )
    assert cause in program.refuses("info", path)


def test_names_that_no_key_leads_to(program, path):
    strings = name("string")
    change(
        path,
        f"""CREATE TABLE copy (string PRIMARY KEY, id) WITHOUT ROWID;
        WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 30000)
        INSERT INTO copy SELECT i, -i FROM n UNION ALL SELECT string, id FROM {strings};
        DROP TABLE {strings}; ALTER TABLE copy RENAME TO {strings}""",
    )
    rows = program.report("query", "SELECT id, name FROM regions ORDER BY id", path)["rows"]
    assert rows == [{"id": i, "name": f"call {i % 500}"} for i in all_but()]


def begin_writing(folder, mode):
    """A run of 300 calls whose writer is still there. Its cache is small, so its pages spill."""
    run = Run(folder / "live.db")
    add_calls(run, 1, 100)
    run.db.commit()
    run.db.executescript(
        f"PRAGMA journal_mode = {mode}; PRAGMA synchronous = NORMAL; PRAGMA cache_size = 5"
    )
    for first in (101, 201):
        add_calls(run, first, 100)
        run.db.commit()
    return run


def leave_unfinished(run):
    run.db.execute(f"UPDATE {name('region')} SET start = 1")
    add_calls(run, 301, 1000)


def as_if_killed(run, *suffixes):
    """The copy is made by another process, since to close the file would drop our locks on it."""
    folder = run.path.parent / "left"
    folder.mkdir()
    subprocess.run(["cp", *(f"{run.path}{end}" for end in ("", *suffixes)), folder], check=True)
    run.db.close()
    return folder / run.path.name


def state_of(folder):
    files = {path.name: (path.read_bytes(), path.stat().st_ctime_ns) for path in folder.iterdir()}
    return files, folder.stat().st_mtime_ns


@pytest.mark.parametrize(
    "mode, suffixes, is_finished",
    [
        ("WAL", ["-wal"], True),
        ("WAL", ["-wal", "-shm"], True),
        ("WAL", ["-wal"], False),
        ("DELETE", ["-journal"], False),
        ("PERSIST", ["-journal"], True),
    ],
)
def test_a_killed_writer_leaves_its_last_commit(program, mode, suffixes, is_finished):
    run = begin_writing(program.work, mode)
    if not is_finished:
        leave_unfinished(run)
    path = as_if_killed(run, *suffixes)
    if mode == "WAL":
        assert len(oracle.query(path, "SELECT id FROM {region}")) == 100
    if mode == "DELETE":
        assert path.with_name("live.db-journal").read_bytes().startswith(b"\xd9\xd5"), "not hot"
    before = state_of(path.parent)
    report, ids = read_calls(program, path, status=0 if is_finished else 3)
    assert ids == list(range(1, 301))
    assert is_finished or f"{suffixes[0]} file holds an unfinished" in faults(report)
    assert state_of(path.parent) == before


def test_a_log_that_is_cut_short(program):
    path = as_if_killed(begin_writing(program.work, "WAL"), "-wal")
    os.truncate(f"{path}-wal", os.path.getsize(f"{path}-wal") - 100)
    assert read_calls(program, path)[1] == list(range(1, 201))


def test_a_log_of_another_database(program, path):
    change(program.work / "other.db", "PRAGMA page_size = 1024; CREATE TABLE t (a)")
    with closing(sqlite3.connect(program.work / "other.db", isolation_level=None)) as db:
        db.executescript("PRAGMA journal_mode = WAL; INSERT INTO t VALUES (1)")
        shutil.copyfile(program.work / "other.db-wal", f"{path}-wal")
    report, ids = read_calls(program, path)
    assert ids == all_but() and "-wal file has pages of another size" in faults(report)


def test_a_journal_that_states_no_page_size(program):
    run = begin_writing(program.work, "DELETE")
    leave_unfinished(run)
    path = as_if_killed(run, "-journal")
    pages.write(path.with_name("live.db-journal"), 1, bytes(4), 24)
    assert read_calls(program, path)[1] == list(range(1, 301))


def test_a_log_that_was_reused(program):
    run = begin_writing(program.work, "WAL")
    run.db.execute("PRAGMA wal_checkpoint(RESTART)")
    add_calls(run, 301, 1)
    run.db.commit()
    assert read_calls(program, as_if_killed(run, "-wal"), status=0)[1] == list(range(1, 302))


def test_a_killed_writer_that_kept_no_journal(program):
    run = begin_writing(program.work, "OFF")
    add_calls(run, 301, 1000)
    report, ids = read_calls(program, as_if_killed(run))
    assert ids[:250] == list(range(1, 251)) and "its writer was killed" in faults(report)


def test_a_log_in_a_read_only_folder(program, installed, root):
    path = as_if_killed(begin_writing(program.work, "WAL"), "-wal")
    path.parent.chmod(0o555)
    for each in path.parent.iterdir():
        each.chmod(0o444)
    command = '$AS_USER --clear-groups "$RL" info --json left/live.db'
    report = json.loads(program.isolated(command, installed).stdout)
    assert rows_in(report, "hip_runtime") == 300
    os.chmod(f"{path}-wal", 0o400)
    assert "-wal" in program.isolated(command, installed, status=1).stdout


def test_a_writer_that_holds_the_lock(program):
    with begin_writing(program.work, "DELETE") as run:
        leave_unfinished(run)
        report, ids = read_calls(program, run.path)
    assert ids == list(range(1, 301)) and "still writing" in faults(report)
    assert len(oracle.query(run.path, "SELECT id FROM {region}")) == 1300


def test_a_pipe_in_the_place_of_a_journal(program, path):
    os.mkfifo(f"{path}-journal")
    assert read_calls(program, path, status=0)[1] == all_but()


def test_the_largest_times_and_ids(program):
    top = 2**62
    with Run(program.work / "run.db") as run:
        run.call("first", 1, top - 1, id=1 - 2**63)
        run.call("last", top - 2, top - 1, id=2**63 - 1)
        run.call("backwards", top - 1, -top, id=0)
    report, trace = program.replay(run.path, status=3)
    assert [event.time for event in trace.timed()] == [1, top - 2, top - 1, top - 1]
    assert [entry["reason"] for entry in report["rejected"]] == ["ends_before_start"]
    report = program.report("info", run.path, "--begin", "50%", "--end", "51%", status=3)
    assert (rows_in(report, "hip_runtime"), report["filtered_rows"]) == (1, 1)


@pytest.mark.parametrize("late", [2**62, 2**63 - 1])
def test_a_time_that_cannot_be_stamped_costs_one_row(program, late):
    with Run(program.work / "run.db") as run:
        run.call("sound", T, T + 100)
        run.call("endless", T, late, args={"a": "1"})
        run.kernel("late", late, late)
        run.sample("late", late, run.event("smi"))
        run.db.execute(f"UPDATE {name('info_process')} SET fini = {late}")
    report, trace = program.replay(run.path, "--begin", "50%", status=3)
    assert [(e["name"], e.time) for e in trace.timed()] == [("sound", T), ("sound", T + 100)]
    assert {e["table"]: e["reason"] for e in report["rejected"]} == {
        "region": "no_end",
        "arg": "no_owner",
        "kernel_dispatch": "no_start",
        "sample": "no_start",
    }
    change(run.path, f"DELETE FROM {name('region')}")
    assert max(e.time for e in program.replay(run.path, status=3)[1].events) < T


def test_a_kernel_name_of_a_megabyte(program):
    with Run(program.work / "run.db") as run:
        run.kernel("k" * 2**20, T, T + 9)
    trace = program.replay(run.path)[1]
    oracle.check(run.path, trace)
    assert (
        "".join(e["display_name"] for e in trace.named(":kernel_symbol")).rstrip("-")
        == "k" * 2**20
    )


def repeat(table, columns, values, count=20000):
    return f"""WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {count})
        INSERT INTO {name(table)} ({columns}) SELECT {values} FROM n;"""


def test_a_long_name_is_read_once_however_many_others_there_are(program):
    with Run(program.work / "run.db") as run:
        for i in range(4200):
            run.call(f"{i:01020}", T, T + 1)
        long = run.string("x" * 2**22)
    change(run.path, repeat("region", 'start, "end", name_id', f"{T} + i, {T} + i, {long}"))
    sql = "SELECT count(*) AS calls FROM regions WHERE name LIKE 'xxx%[cut %' GROUP BY name"
    assert program.report("query", sql, run.path)["rows"] == [{"calls": 20000}]


SHARED = {
    "frames": f"INSERT INTO {name('info_pc')} (id, function) VALUES (1, zeroblob(1 << 22));"
    + repeat("call_stack", "event_id, pc_id", "1, i % 2"),
    "a column before the time": f"UPDATE {name('timestamp')} SET guid = zeroblob(1 << 22);"
    + repeat("region", "start_id, end_id", "1 + i % 2, 2 - i % 2"),
    "a default": repeat("arg", "event_id", "1")
    + f"ALTER TABLE {name('arg')} DROP value;"
    + f"ALTER TABLE {name('arg')} ADD value DEFAULT '{'x' * 900_000}'",
}


@pytest.mark.parametrize("way", SHARED)
def test_long_values_that_many_rows_share(program, way):
    with Run(program.work / "old.db") as run:
        add_calls(run, 1, 1)
    path = schema4.convert(run.path, program.work / "new.db")
    change(path, SHARED[way])
    assert "its rows repeat long values" in program.refuses("info", path)


def test_frames_may_repeat_a_real_name_without_limit(program):
    with Run(program.work / "old.db") as run:
        add_calls(run, 1, 1)
    path = schema4.convert(run.path, program.work / "new.db")
    change(
        path,
        f"INSERT INTO {name('info_pc')} (id, function) VALUES (1, hex(zeroblob(5000)));"
        + repeat("call_stack", "event_id, pc_id", "1, 1", 30000),
    )
    assert read_calls(program, path, status=0)[1] == [1]


@pytest.mark.parametrize("schema", [3, 4])
def test_random_damage(program, example, schema):
    """DAMAGE_ROUNDS=10000 makes it a long search."""
    source = example if schema == 3 else schema4.convert(example, program.work / "new.db")
    sound, statuses = source.read_bytes(), set()
    for seed in range(int(os.environ.get("DAMAGE_ROUNDS", 30))):
        (program.work / "bad.db").write_bytes(pages.mangle(sound, random.Random(seed)))
        words = ((), ("--begin", "40%", "--end", "60%"), ("--category", "hsa,counter"))[seed % 3]
        process = program.start("info", "bad.db", *words, errors="replace")
        try:
            errors = process.communicate(timeout=TIMEOUT_S)[1]
        finally:
            process.kill()
        assert process.returncode in (0, 1, 3), (seed, errors)
        assert "Sanitizer" not in errors and "runtime error" not in errors, (seed, errors)
        statuses.add(process.returncode)
    assert 3 in statuses
