"""All commands take the same flags, and meet the same mistakes in the same way."""

import csv
import json
import os
import re
import signal

import pytest

from support import oracle

# What each command needs before its input.
READERS = {
    "replay": ["-o", "trace"],
    "idle": [],
    "summary": [],
    "diff": ["run.db"],
    "report": ["-o", "run.html"],
    "query": ["SELECT * FROM kernels"],
    "export": ["-o", "run.json"],
    "info": [],
    "verify": [],
}
WRITERS = ("replay", "report", "export")
each_reader = pytest.mark.parametrize("command", READERS)


@pytest.fixture
def words(program, example, command):
    """A command line that works, on run.db."""
    (program.work / "run.db").symlink_to(example)
    if command == "verify":
        program.run("replay", "run.db", "-o", "trace")
    return [command, *READERS[command], "run.db", *["trace"] * (command == "verify")]


def rows(result):
    return list(csv.DictReader(result.stdout.splitlines()))


def test_help_is_alike(program):
    commands = re.findall(r"^  (\w+) ", program.run("--help").stdout, re.M)
    assert set(commands) == set(READERS) | {"ranks", "view", "record", "channels", "prime"}
    for command in commands:
        text = program.run(command, "--help").stdout
        assert text == program.run("help", command).stdout
        assert max(map(len, text.splitlines())) <= 100, command
        if command in (*READERS, "ranks", "view"):
            assert re.findall(r"^  (\d)  ", text, re.M) == list(
                "01234" if command == "diff" else "0123"
            )
            assert "\nExample" in text and "The same as --format json." in text, command
            may_write = command in (*WRITERS, "query", "diff", "view")
            assert ("-o, --output" in text) == ("-f, --force" in text) == may_write


@each_reader
def test_formats_and_quiet(program, command, words):
    words += ["--force"] * (command in WRITERS)
    document = json.loads(program.run(*words, "--format", "json").stdout)
    assert {"status", "input", "inputs", "faults", "rejected_rows"} <= set(
        document.get("new", document)
    )
    table = list(csv.reader(program.run(*words, "--format", "csv").stdout.splitlines()))
    assert len({len(row) for row in table}) == 1 and len(table[0]) > 1
    quiet = program.run(*words, "--quiet")
    assert (quiet.stdout == "", quiet.stderr) == (command in WRITERS, "")
    assert "did you mean json?" in program.refuses(*words, "--format", "jsno", status=2)
    assert "did you mean --format csv?" in program.refuses(*words, "--csv", status=2)


@each_reader
def test_failures(program, command, words):
    message = program.refuses(*words, "--name", "gemn")
    assert '--name "gemn" matches nothing; near names: "gemm' in message and "hint: " in message
    words[words.index("run.db")] = "rnu.db"
    document = program.report(*words, status=1)
    assert (document["status"], document["error"]["hint"]) == ("failed", "did you mean run.db?")


@each_reader
def test_output_that_cannot_be_written(program, command, words):
    words += {"replay": ["--force"], "report": ["-o", "-"], "export": ["-o", "-"]}.get(command, [])
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "w") as pipe:
        assert program.run(*words, stdout=pipe, status=-signal.SIGPIPE).stderr == ""
    with open("/dev/full", "w") as full:
        message = program.run(*words, stdout=full, status=1).stderr
    assert "cannot write to standard output: No space left" in message


@pytest.mark.parametrize(
    "line, status, hint",
    [
        ("--json info run.db", 2, "the command comes first"),
        ("--verison", 2, "did you mean --version?"),
        ("run.db", 2, "put a command before that file"),
        ("query run.db", 2, "STATEMENT INPUT..."),
        ("query run.db SELECT", 2, "the statement comes first"),
        ("query .tables run.db", 2, "SELECT * FROM views"),
        ("idle run.db -top 3", 2, "did you mean --top?"),
        ("replay run.db -force", 2, "did you mean --force?"),
        ("info run.db -quiet", 2, "did you mean --quiet?"),
        ("summary run.db --f", 2, "--full-names or --format"),
        ("summary run.db -o x", 2, "add > FILE"),
        ("summary run.db --no-color", 2, "nothing is ever in colour"),
        ("summary run.db --section engine", 2, "did you mean engines?"),
        ("idle run.db --align-with old", 2, "did you mean --system?"),
        ("replay run.db --system old", 2, "did you mean --align-with?"),
        ("verify run.db old --top 3", 2, "did you mean --show?"),
        ("info run.db --gpu 0", 2, "did you mean --agent?"),
        ("export run.db out.json", 2, "did you mean -o out.json?"),
        ("report run.db", 2, "add -o run.html"),
        ("report run.db -o - --format csv", 2, "name a file with -o"),
        ("report run.db -o no/run.html", 1, "choose another file"),
        ("replay run.db -o run.db", 1, "choose another folder"),
        ("replay run.db --align-with odl", 1, "did you mean old?"),
        ("idle run.db --system odl", 1, "did you mean old?"),
        ("idle run.db --system run.db", 1, "the folder that an LTTng session wrote"),
        ("verify old run.db", 1, "the inputs come first"),
        ("verify run.db odl", 1, "did you mean old?"),
        ("info old", 1, "old is an LTTng trace"),
        ("info -", 1, "standard input cannot be read"),
        ("info /no/such.db", 1, "check the path"),
        ("info run.db --temp-dir no", 1, "a folder that exists"),
    ],
)
def test_a_mistake_gets_a_suggestion(program, example, line, status, hint):
    (program.work / "run.db").write_bytes(example.read_bytes())
    (program.work / "old/ust/uid").mkdir(parents=True)
    assert hint in program.refuses(*line.split(), status=status).partition("\n  hint: ")[2]


@pytest.mark.parametrize(
    "line, status, warning",
    [
        ("replay run.db out", 3, "to name the output, write -o out"),
        ("replay run.db -o -", 0, "a folder named -"),
        ("idle run.db old", 0, "counts only after --system"),
        ("export run.db -o x.csv --format csv", 0, "x.csv gets the Trace Event JSON"),
        ("report run.db -o x.pdf", 0, "x.pdf gets the HTML page"),
    ],
)
def test_a_likely_mistake_gets_a_warning(program, example, line, status, warning):
    (program.work / "run.db").symlink_to(example)
    (program.work / "old/ust/uid").mkdir(parents=True)
    assert warning in program.run(*line.split(), "--quiet", status=status).stderr


def test_abbreviations_outlast_options_that_start_alike(program, example):
    line = "--o trace --f --for --st @1772375400 --t tmp --j"
    report = json.loads(program.run("replay", example, *line.split()).stdout)
    assert report["output"] == "trace" and report["clock"]["start_time"].startswith("2026-03-01")
    for brief, name in (("--sp", "--speed"), ("--sh", "--shift"), ("--c", "--clock")):
        assert f"{name} needs a value" in program.refuses("replay", example, brief, status=2)
    assert program.run("info", "--h").stdout.startswith("Usage: ")


def test_a_value_may_look_like_an_option(program, example):
    program.run("report", example, "--title", "-force", "-qo", "run.html")
    assert "-force" in (program.work / "run.html").read_text()


def test_csv_of_info_replay_and_verify(program, example):
    found = rows(program.run("info", example, "--category=kernel_dispatch", "--format=csv"))
    wanted = oracle.query(
        example,
        """SELECT queue_id, count(*) AS rows, min(start) AS first_ns, max("end") AS last_ns
        FROM {kernel_dispatch} GROUP BY 1""",
    )
    assert [{key: int(row[key]) for key in wanted[0]} for row in found if row["queue_id"]] == wanted

    first, second = rows(program.run("replay", example, "-o", "out", "--split=2", "--format=csv"))
    window = ("--begin", second["begin_ns"], "--end", second["end_ns"])
    report = program.report("verify", example, second["output"], *window)
    assert report["matched"] == int(second["events"])
    wrong = program.run("verify", example, first["output"], *window, "--format=csv", status=1)
    assert len(rows(wrong)) == 10 and {row["kind"] for row in rows(wrong)} <= {"missing", "extra"}
    assert "one at a time" in program.run("verify", example, "out", status=1).stderr
