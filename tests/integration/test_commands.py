"""The command line, the output folder, `info` and `verify`."""

import json
import os
import pty
import re
import resource
import shlex
import shutil
import sqlite3
import subprocess
from contextlib import closing, suppress
from functools import partial

import pytest
from harness import SOURCE

from support import oracle
from support.rocpd import Run


def documented_options(heading):
    manual = "".join("\n" + page.read_text() for page in sorted((SOURCE / "docs").glob("*.md")))
    level, rest = re.search(rf"^(##?) {heading}\n(.*)", manual, re.M | re.S).groups()
    section = re.split(rf"^#{{1,{len(level)}}} ", rest, flags=re.M)[0]
    return set(re.findall(r"^\| `(?:-\w, )?(--[\w-]+)", section, re.M))


def test_help_and_the_manual_list_the_same_options(program):
    commands = re.findall(r"^  (\w+) ", program.run("--help").stdout, re.M)
    assert {"replay", "record", "info", "verify", "channels", "prime"} <= set(commands)
    for command in commands:
        text = program.run(command, "--help").stdout
        assert text.startswith(f"Usage: rocm-lttng {command} ")
        own, shared = (
            set(re.findall(r"^  (?:-\w,|   ) (--[\w-]+)", part, re.M))
            for part in text.partition("\nFilters and inputs")[::2]
        )
        assert own == documented_options(command) - shared | {"--quiet", "--help"}, command
        takes_inputs = command not in ("channels", "prime")
        assert shared == (documented_options("Inputs and filters") if takes_inputs else set())


def test_the_manual_names_every_event_and_field(program, example):
    fields = set(re.findall(r"F\(\w+, (\w+)\)", (SOURCE / "tp/fields.h").read_text())) - {"field"}
    channels = set(re.findall(r"C\(X, (\w+),", (SOURCE / "tp/channels.h").read_text()))
    channels |= set(program.replay(example)[0]["channels"])
    documented = set(re.findall(r"`(\w+)`", (SOURCE / "docs/events.md").read_text()))
    assert len(fields) > 60 and (fields | channels) - documented == set()


@pytest.mark.parametrize(
    "words, cause",
    [
        ("repaly x", "did you mean replay?"),
        ("frobnicate", "see rocm-lttng --help"),
        ("replay", "needs an INPUT"),
        ("prime a b", "one argument too many: b"),
        ("replay a --outptu x", "did you mean --output?"),
        ("replay a -x", "no option -x"),
        ("replay a -o", "--output needs a value"),
        ("replay a --json=1", "--json takes no value"),
        ("replay a --speed 1", "--speed needs --session"),
        ("replay a -s s --speed 0", "a number above 0"),
        ("replay a -s s -o out", "--session does not go with --output"),
        ("replay a -s s --clock then", '"now" or "original"'),
        ("replay a -s s --clock original --speed 1", "does not go with --clock original"),
        ("replay a --shift 1", "--shift needs --align-with"),
        ("replay a --align-with b --shift soon", "whole number of nanoseconds"),
        ("replay a --category kernel", "did you mean kernel_dispatch?"),
        ("replay a --name a,,b", "empty item"),
        ("replay a --pid me", "not a whole number"),
        ("replay a --min-duration 1.5", "such as 1.5ms"),
        ("replay a --begin 101%", "between 0% and 100%"),
        ("replay a --end 300000000h", "more than 292 years"),
        ("replay a --split 2 --split-every 1s", "does not go with"),
        ("replay a --split-every 0", "above 0"),
        ("replay a --share 2/2", "RANK/COUNT"),
        ("replay a --jobs 0", "above 0"),
        ("record -o out --tid x true", "not a whole number"),
        ("record true", "needs --output"),
        ("record -o out", "needs a PROGRAM"),
        ("verify a", "needs a TRACE"),
        ("verify a b --show many", "whole number"),
    ],
)
def test_wrong_usage(program, words, cause):
    message = program.refuses(*words.split(), status=2)
    assert cause in message and "hint: " in message


def test_the_next_command_works(program, example):
    result = program.run("replay", example, "--output=-it's $(touch x)/a b")
    assert result.stderr == ""
    command = result.stdout.splitlines()[-1].removeprefix("Next: ")
    assert shlex.split(command)[0] == "babeltrace2"
    shown = subprocess.check_output(command, shell=True, cwd=program.work, text=True)
    assert f": {len(shown.splitlines())} events in " in result.stdout


def test_an_earlier_trace_is_replaced_only_with_force(program, example):
    with Run(program.work / "other.db") as run:
        run.call("f", 5, 6, "mpi")
    program.run("replay", run.path, "-o", "trace")
    assert "--force" in program.refuses("replay", example, "-o", "trace")
    program.run("verify", run.path, "trace")
    (program.work / "trace/notes.txt").write_text("mine")
    oracle.check(example, program.replay(example)[1])
    assert (program.work / "trace/notes.txt").read_text() == "mine"


@pytest.mark.parametrize("place", ["ust/notes", "ust/uid/*/*/notes", "ust/uid/*/*/index/notes"])
def test_force_removes_nothing_that_we_did_not_write(program, example, place):
    program.run("replay", example, "-o", "trace")
    (folder,) = (program.work / "trace").glob(os.path.dirname(place))
    (folder / "notes").write_text("mine")
    assert "did not write" in program.refuses("replay", example, "-o", "trace", "--force")
    assert (folder / "notes").read_text() == "mine"


def test_other_things_in_the_outputs_place(program, example):
    shutil.copy(example, program.work / "run.db")
    assert "is not a folder" in program.refuses("replay", "run.db", "-o", "run.db", "--force")
    assert "Not a directory" in program.refuses("replay", "run.db", "-o", "run.db/trace")
    assert "is not empty" in program.refuses("replay", "run.db", "-o", ".")
    assert (program.work / "run.db").read_bytes() == example.read_bytes()
    (program.work / "run-trace").mkdir()
    program.run("replay", "run.db")
    program.run("verify", "run.db", "run-trace")


def test_a_terminal_gets_a_progress_bar(program, large):
    ours, theirs = pty.openpty()
    process = program.start("replay", large, stderr=theirs, environment={"TERM": "xterm"})
    os.close(theirs)
    shown = b""
    with suppress(OSError), open(ours, "rb", 0) as terminal:
        while chunk := terminal.read(4096):
            shown += chunk
    program.finish(process)
    assert re.search(rb"\r\w+ +\[#+\.*\] +\d+%", shown)
    assert shown.endswith(b"\r\x1b[K")


def test_text_from_a_database_cannot_drive_the_terminal(program):
    evil = "\x1b]0;title\x07\r\n\x9b\u202e%n"
    with Run(program.work / "run.db", hostname=evil) as run:
        run.call("f", 5, 6, evil)
    assert "\\x1b]0;title" in (shown := program.run("info", run.path).stdout)
    assert not set(shown) & set("\x1b\x07\r\x9b\u202e")
    assert program.report("info", run.path)["nodes"][0]["hostname"] == evil


def test_a_report_that_cannot_be_written(program, example):
    with open("/dev/full", "w") as full:
        assert "No space left" in program.run("info", example, stdout=full, status=1).stderr


def test_info(program, example):
    report = program.report("info", example)
    assert (report["runs"][0]["writer"], report["runs"][0]["schema_version"]) == ("rocprofv3", "3")
    assert [node["hostname"] for node in report["nodes"]] == ["gpu-node"]
    assert [process["command"] for process in report["processes"]] == ["./trainer"]
    assert [a["agent"] for a in report["agents"] if a["agent_type"] == "GPU"] == [0, 1]
    for table, part, key in (
        ("region", "threads", "tid"),
        ("memory_copy", "streams", "stream_id"),
        ("kernel_dispatch", "threads", "tid"),
        ("kernel_dispatch", "queues", "queue_id"),
        ("kernel_dispatch", "streams", "stream_id"),
    ):
        wanted = oracle.query(
            example,
            f"""SELECT C.string AS category, R.{key}, count(*) AS rows, min(start) AS first_ns,
                max("end") AS last_ns FROM {{{table}}} R {oracle.EVENT} GROUP BY 1, 2""",
        )
        found = [
            {name: (category | entry)[name] for name in wanted[0]}
            for category in report["categories"]
            for entry in category[part]
            if category["category"] in {row["category"] for row in wanted}
        ]
        assert sorted(found, key=str) == sorted(wanted, key=str)
    text = program.run("info", example).stdout
    assert re.search(r"pid 4100, GPU 1, queue 2 +30 +\d+ +\d+", text)


@pytest.mark.parametrize(
    "change, counts, shown",
    [
        ("UPDATE {arg} SET value = 'x' WHERE id = 1", (0, 0, 1), 'args is "ptr=x, size='),
        ("UPDATE {kernel_dispatch} SET grid_size_y = 9 WHERE id = 2", (0, 0, 1), "is 9 in the d"),
        ("UPDATE {pmc_event} SET value = value + 1e-9 WHERE id = 1", (0, 0, 1), "value is 1024.0"),
        ('UPDATE {memory_copy} SET "end" = "end" + 1 WHERE id = 1', (1, 1, 1), "memory_copy_end"),
        ("DELETE FROM {memory_copy} WHERE id = 20", (0, 2, 0), "extra "),
        ("INSERT INTO {region} (start, end) VALUES (1e14 | 0, 1e14 | 1)", (2, 0, 0), "missing "),
    ],
)
def test_verify_finds_a_difference(program, example, change, counts, shown):
    events = program.report("replay", example, "-o", "trace")["events"]
    assert program.report("verify", example, "trace")["matched"] == events
    (program.work / "changed.db").write_bytes(example.read_bytes())
    with closing(sqlite3.connect(program.work / "changed.db")) as db:
        (name,) = db.execute("SELECT name FROM sqlite_master WHERE name GLOB 'rocpd_string*'")
        db.executescript(re.sub(r"{(\w+)}", rf"rocpd_\1{name[0][12:]}", change))
    report = program.report("verify", "changed.db", "trace", status=1)
    assert (report["missing"], report["extra"], report["changed"]) == counts
    assert shown in program.run("verify", "changed.db", "trace", status=1).stdout


def test_verify_a_damaged_trace(program, example):
    assert "does not exist" in program.refuses("verify", example, "trace")
    assert "no CTF trace" in program.refuses("verify", example, "tmp")
    channels = program.report("replay", example, "-o", "trace")["channels"]
    next((program.work / "trace").rglob("marker_0")).unlink()
    report = program.report("verify", example, "trace", "--show", "3", status=1)
    assert (report["missing"], len(report["differences"])) == (channels["marker"], 3)
    os.truncate(next((program.work / "trace").rglob("hip_runtime_0")), 5000)
    assert "Babeltrace says" in program.refuses("verify", example, "trace")


@pytest.mark.unsanitized
@pytest.mark.parametrize("command", [["query", "SELECT * FROM top"], ["export", "-o", "x"]])
def test_running_out_of_memory_is_a_plain_failure(program, large, command):
    """The limit rises from where the loader gives up, until the command succeeds."""
    messages = set()
    for mib in range(16, 1024, 12):
        limit = partial(resource.setrlimit, resource.RLIMIT_AS, (mib << 20,) * 2)
        process = program.start(*command, large, "--json", preexec_fn=limit)
        out, errors = process.communicate()
        if process.returncode == 0:
            break
        if process.returncode != 127:
            assert (
                process.returncode == 1 and "ulimit -v" in errors and "GLib" not in errors
            ), errors
            assert out == "" or json.loads(out)["status"] == "failed"
            messages.add(errors.splitlines()[0])
        assert os.listdir(program.work) == ["tmp"]
    assert process.returncode == 0 and "rocm-lttng: error: out of memory" in messages
