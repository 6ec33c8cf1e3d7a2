"""Many inputs: folders, packages, repeats, nodes, and bad files among good ones."""

import resource
import shutil
import sqlite3
from contextlib import closing

import pytest

from support import oracle, trace
from support.rocpd import PID, Run

T = 5_000_000_000


def guid(number):
    return f"0000002a-0000-7000-8000-{number:012x}"


def rank(path, number, hostname="gpu-node", **options):
    """Ranks share their pids and row ids, and their times interleave."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with Run(path, hostname=hostname, **({"guid": guid(number)} | options)) as run:
        for step in range(3):
            start = T + 1000 * step + number
            run.call("hipLaunchKernel", start, start + 100, args={"rank": str(number)})
            run.kernel("gemm", start + 200, start + 900)
    return path


def change(path, sql):
    with closing(sqlite3.connect(path)) as db:
        (name,) = db.execute("SELECT name FROM sqlite_master WHERE name GLOB 'rocpd_string*'")
        db.executescript(sql.replace("$", name[0][12:]))


def check_runs(found, paths, first=0):
    """The trace holds exactly these databases, as the runs from `first` on."""
    assert {event["run"] for event in found.events} == set(range(first, first + len(paths)))
    oracle.check_rules(found)
    for number, path in enumerate(paths, first):
        own = [event for event in found.events if event["run"] == number]
        own = [trace.Event(e.name, e.channel, e.time, e.fields | {"run": 0}) for e in own]
        oracle.check_rows(path, trace.Trace(own, "", 0, "", {}))


def test_the_processes_of_a_node_share_a_trace(program):
    paths = [rank(program.work / name, i) for i, name in enumerate(["z.db", "job/a/x", "job/b.db"])]
    (program.work / "job/notes.txt").write_text("not for us\n")
    (program.work / "job/a/loop").symlink_to("..")
    report, found = program.replay("z.db", "job")
    check_runs(found, paths)
    assert [entry["input"] for entry in report["inputs"]] == ["z.db", "job/a/x", "job/b.db"]
    assert (report["status"], report["other_files"], report["duplicates"]) == ("complete", 1, [])
    assert program.report("verify", "z.db", "job", "trace")["matched"] == len(found.events)
    assert len(program.report("info", "z.db", "job")["processes"]) == 3


@pytest.mark.parametrize(
    "files, taken",
    [("b.db", "b"), ("[a.db, 'sub/*.db']", "ac"), ("\n      - {}/b.db\n      - a.db", "ba")],
)
def test_a_package(program, files, taken):
    package = program.work / "job[1].rpdb"
    names = {"a": "a.db", "b": "b.db", "c": "sub/c.db"}
    paths = {key: rank(package / name, ord(key)) for key, name in names.items()}
    index = f"rocprofiler-sdk:\n  rocpd:\n    path: .\n    files: {files.format(package)}\n"
    (package / "index.yaml").write_text(index)
    check_runs(program.replay(package.name)[1], [paths[key] for key in taken])
    assert len(program.report("info", package / "index.yaml")["inputs"]) == len(taken)


def test_a_package_that_lacks_a_file_or_its_index(program):
    package = program.work / "job.rpdb"
    rank(package / "a.db", 1)
    assert len(program.report("info", package)["inputs"]) == 1
    (package / "index.yaml").write_text("rocprofiler-sdk: {rocpd: {files: [a.db, gone.db]}}")
    (fault,) = program.report("info", package, status=3)["faults"]
    assert fault["input"].endswith("gone.db") and "No such file" in fault["message"]
    (package / "index.yaml").write_text("rocprofiler-sdk: {rocpd: [")
    assert "not YAML" in program.refuses("info", package)
    (package / "index.yaml").write_text("rocprofiler-sdk: {rocpd: {files: '*/*/*/*.db'}}")
    assert "more than 3 levels" in program.refuses("info", package)


def test_a_run_counts_once(program):
    first, second = rank(program.work / "a.db", 1), rank(program.work / "b.db", 2)
    shutil.copy(first, program.work / "copy.db")
    rank(program.work / "no-guid.db", 2, guid="")
    change(program.work / "no-guid.db", "DELETE FROM rocpd_metadata")
    for number in (1, 2):
        rank(program.work / "merged.db", number)
    repeats = ["a.db", "copy.db", "no-guid.db", "merged.db"]
    report, found = program.replay("a.db", "b.db", *repeats)
    check_runs(found, [first, second])
    assert [(entry["input"], entry["original"]) for entry in report["duplicates"]] == list(
        zip([*repeats, "merged.db"], ["a.db", "a.db", "b.db", "a.db", "b.db"])
    )
    warning = program.run("info", "a.db", "copy.db").stderr
    assert warning.startswith("rocm-lttng: warning: copy.db repeats a run of a.db")


def test_runs_that_differ_in_one_row_are_two_whatever_their_guid(program):
    paths = [rank(program.work / name, 1) for name in ("a.db", "b.db")]
    change(paths[1], 'UPDATE rocpd_kernel_dispatch$ SET "end" = "end" + 1 WHERE id = 2')
    check_runs(program.replay(*paths)[1], paths)


def test_a_thousand_inputs_with_few_descriptors(program):
    model = rank(program.work / "model.db", 0).read_bytes()
    (program.work / "job").mkdir()
    for number in range(1000):
        # The first call starts at T, which SQLite stores in six bytes.
        mine = model.replace(T.to_bytes(6, "big"), (T - 1 - number).to_bytes(6, "big"))
        (program.work / f"job/{number}.db").write_bytes(mine)
    few = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))}
    report = program.report("replay", "job", "-o", "trace", **few)
    assert (len(report["inputs"]), report["channels"]["kernel_dispatch"]) == (1000, 6000)
    for stream in (program.work / "trace").rglob("*_0"):
        if stream.name != "hip_runtime_0":
            stream.unlink()
    first = trace.read(program.work / "trace", limit=1000).events
    assert [event.time for event in first[:50]] == list(range(T - 1000, T - 950))


def test_each_node_has_its_own_trace_and_clock(program):
    hosts = ["node-a", "node-a", "../b"]
    paths = [rank(program.work / f"{i}.db", i, host) for i, host in enumerate(hosts)]
    for number, host in enumerate(hosts):
        rank(program.work / "merged", number, host)
    dates = ["--start-time", "@1000", "--offset", "node-a=-1.5ms"]
    report = program.report("replay", "merged", "-o", "out", *dates)
    assert [entry["output"] for entry in report["traces"]] == ["out/_._b", "out/node-a"]
    b, a = [trace.read(program.work / entry["output"]) for entry in report["traces"]]
    check_runs(a, paths[:2])
    check_runs(b, paths[2:], first=2)
    assert (a.hostname, b.hostname) == ("node-a", ".._b") and a.clock_uuid != b.clock_uuid
    assert (a.offset_ns + T, b.offset_ns + T + 2) == (10**12 - 1_500_000, 10**12)
    assert program.report("verify", "merged", "out")["matched"] == report["events"]
    assert [clock["first_ns"] for clock in program.report("info", "merged")["clocks"]] == [T + 2, T]
    assert "did you mean node-a?" in program.refuses("replay", "merged", "--offset", "node-x=1")
    assert "from 2 nodes" in program.refuses("replay", "merged", "--session", "any")


def test_one_name_does_not_make_one_machine(program):
    for number, host in enumerate(["twin", "twin", "", ""]):
        path = rank(program.work / f"job/{number}.db", number, host)
        change(path, f"UPDATE rocpd_info_node$ SET machine_id = nullif('{host and number}', '')")
    traces = program.report("replay", "job", "--start-time", "@1000")["traces"]
    assert [entry["node"] for entry in traces] == ["twin", "twin-2", "unknown", "unknown-2"]
    assert len({entry["clock"]["uuid"] for entry in traces}) == 4
    clocks = program.report("info", "job", "--host", "mine")["clocks"]
    assert [clock["node"] for clock in clocks] == ["mine", "twin", "twin-2"]


def test_a_namesake_does_not_take_another_hosts_name(program):
    for number, host in enumerate(["twin", "twin", "twin-2"]):
        path = rank(program.work / f"job/{number}.db", number, host)
        change(path, f"UPDATE rocpd_info_node$ SET machine_id = '{number}'")
    clocks = program.report("info", "job")["clocks"]
    starts = {clock["node"]: clock["first_ns"] - T for clock in clocks}
    assert starts == {"twin": 0, "twin-3": 1, "twin-2": 2}


def test_each_node_is_aligned_with_its_own_trace(program):
    for number, host in enumerate("ab"):
        path = rank(program.work / f"job/{host}.db", number, f"node-{host}")
        program.run("replay", path, "-o", f"system-{host}", "--start-time", f"@{1000 + number}")
    align = ["--align-with", "system-b", "--align-with", "system-a"]
    program.run("replay", "job", "-o", "gpu", *align)
    for host in "ab":
        ours, theirs = (trace.read(program.work / f"{at}{host}") for at in ("gpu/node-", "system-"))
        assert (ours.clock_uuid, ours.offset_ns) == (theirs.clock_uuid, theirs.offset_ns)
    assert "from the host node-a" in program.refuses("replay", "job", *align[:2])
    report = program.report("replay", "job", *align[:2], "--align-with", "node-a=system-b")
    assert len({entry["clock"]["uuid"] for entry in report["traces"]}) == 1


def test_links_lead_to_a_trace_once(program):
    path = rank(program.work / "a.db", 1)
    events = program.report("replay", path, "-o", "traces/first")["events"]
    (program.work / "traces/latest").symlink_to("first")
    for name in "abcd":
        (program.work / "traces" / name).symlink_to(".")
    report = program.report("verify", path, "traces")
    assert (report["matched"], report["extra"]) == (events, 0)


def test_a_bad_file_does_not_stop_the_others(program):
    good = rank(program.work / "job/a.db", 1)
    (program.work / "job/empty.db").touch()
    with Run(program.work / "job/unsound.db", guid=guid(2)) as run:
        run.call("f", T, T - 1, pid=PID)
    report, found = program.replay("job", "absent.db", status=3)
    oracle.check_rows(good, found)
    assert [fault["input"] for fault in report["faults"]] == ["absent.db", "job/empty.db"]
    assert [(entry["input"], entry["rows"]) for entry in report["rejected"]] == [
        ("job/unsound.db", 1)
    ]
    result = program.run("replay", "job", "-o", "quiet", "--quiet", status=3)
    assert result.stdout == "" and "job/empty.db: the file is empty" in result.stderr
    assert "1 in region of job/unsound.db" in result.stderr

    assert "job/empty.db" in program.refuses("replay", "job", "--strict")
    message = program.refuses("replay", good, run.path, "--strict")
    assert "unsound.db" in message and "ends before it starts" in message
    assert not list(program.work.glob("*-trace"))
    program.run("replay", good, "--strict")


def test_a_file_that_changes_is_left_out_whole(program, large):
    good = rank(program.work / "a.db", 1)
    busy = shutil.copy(large, program.work / "b.db")
    process = program.start("replay", good, busy, "--category", "gpu", "-o", "trace")
    while process.poll() is None:
        busy.touch()
    assert "b.db: it changed while it was being read" in program.finish(process, 3).stderr
    assert len(trace.read(program.work / "trace").timed()) == 6
