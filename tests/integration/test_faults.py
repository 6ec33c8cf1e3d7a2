"""Whatever goes wrong: one clear message, no hang, no half trace, and nothing left behind."""

import os
import signal
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
from harness import AS_USER, wait_for

from support import trace, workload


def database_with(*tables):
    def make(path, _):
        with closing(sqlite3.connect(path)) as db:
            db.executescript("".join(f"CREATE TABLE {table} (id);" for table in tables))

    return make


BAD_FILES = {
    "No such file or directory": lambda path, _: None,
    "the file is empty": lambda path, _: path.touch(),
    "no profiler's output in": lambda path, _: path.mkdir(),
    "not a regular file": lambda path, _: os.mkfifo(path),
    "not a SQLite database": lambda path, _: path.write_text("Name,Calls\n"),
    "Git LFS pointer": lambda path, _: path.write_text("version https://git-lfs.github.com/spec/"),
    "no rocpd table": database_with("customers"),
    "corrupt or cut short": lambda path, sound: path.write_bytes(sound[:100] + b"\xa5" * 8000),
}


@pytest.mark.parametrize("cause", BAD_FILES)
def test_bad_files(program, example, cause):
    BAD_FILES[cause](program.work / "bad.db", example.read_bytes())
    for command in (["replay", "bad.db", "-o", "deep/trace"], ["info", "bad.db"]):
        message = program.refuses(*command)
        assert "bad.db" in message and cause in message
    assert not (program.work / "deep").exists()


def test_a_failure_as_json(program):
    report = program.report("replay", "absent.db", status=1)
    assert report["status"] == "failed"
    assert report["error"]["message"] == "cannot read absent.db"
    assert "No such file" in report["error"]["causes"][0]


def test_no_session_daemon(program, example):
    message = program.refuses("replay", example, environment={"PATH": "/absent"})
    assert "lttng-sessiond is not on the PATH" in message and "install lttng-tools" in message
    assert program.run("info", example, environment={"PATH": "/absent"}).stderr == ""


def test_a_session_daemon_that_fails(program, example):
    broken = program.work / "sessiond"
    broken.write_text("#!/bin/sh\necho 'Error: out of order' >&2; exit 1\n")
    broken.chmod(0o755)
    message = program.refuses("replay", example, environment={"LTTNG_SESSIOND_PATH": str(broken)})
    assert "did not start" in message and "out of order" in message


def test_a_consumer_that_cannot_start(program, example):
    message = program.refuses(
        "replay", example, environment={"LTTNG_CONSUMERD64_BIN": "/bin/false"}
    )
    assert "lttng-consumerd could not start" in message


@pytest.mark.unsanitized
@pytest.mark.parametrize(
    "limit, hint",
    [
        *((f"--nproc={count}", "ulimit -u") for count in (10, 24, 30)),
        *((f"--nofile={count}", "ulimit -n") for count in (20, 80)),
    ],
)
def test_a_limit_is_named(program, installed, example, root, limit, hint):
    """The user is one whose processes no other test adds to. A hang would outlast the timeout."""
    user = 60000 + os.getpid() % 5000
    script = f"""timeout 50 setpriv --reuid {user} --regid {user} --clear-groups \\
        prlimit {limit} "$RL" replay "$DB" -o trace"""
    assert hint in program.isolated(script, installed, status=1, DB=example).stderr


def test_a_low_soft_limit_on_descriptors_is_enough(program, example):
    command = ["--nofile=80:1024", program.path, "replay", example]
    program.finish(program.start(*command, executable="/usr/bin/prlimit"))


def test_no_inodes_left(program, installed, example, root):
    script = """mkdir small; mount -t tmpfs -o nr_inodes=12 none small
        "$RL" replay "$DB" -o small/trace"""
    assert "too few free inodes" in program.isolated(script, installed, 1, DB=example).stderr


def test_an_old_tracer_on_many_cpus(program, installed, example, root):
    """Before 2.13.4, LTTng-UST counts CPUs with sysconf(). So does one that cannot find /sys."""
    folder = subprocess.check_output(["pkg-config", "--variable=libdir", "lttng-ust"], text=True)
    for library in Path(folder.strip()).glob("liblttng-ust*.so.?"):
        patched = library.read_bytes().replace(
            b"/sys/devices/system/cpu", b"/xxx/devices/system/cpu"
        )
        (program.work / library.name).write_bytes(patched)
    script = """echo 0-31 > possible; mount -n --bind possible /sys/devices/system/cpu/possible
        getconf _NPROCESSORS_CONF; LD_LIBRARY_PATH=$PWD "$RL" replay -q "$DB" -o trace"""
    assert program.isolated(script, installed, DB=example).stdout == "32\n"
    assert len(list(program.work.glob("trace/ust/uid/*/*/info_*"))) == 1


def test_a_wrong_clock_is_noticed(program, example):
    """A daemon without the clock plugin makes a trace that LTTng itself is content with."""
    wrapper = program.work / "sessiond"
    wrapper.write_text('#!/bin/sh\nunset LTTNG_UST_CLOCK_PLUGIN; exec lttng-sessiond "$@"\n')
    wrapper.chmod(0o755)
    message = program.refuses("replay", example, environment={"LTTNG_SESSIOND_PATH": str(wrapper)})
    assert "the trace is not sound" in message
    assert not (program.work / "example-trace").exists()


@pytest.mark.parametrize("option", ["-o", "--temp-dir"])
def test_an_unwritable_folder(program, installed, example, root, option):
    script = f'mkdir closed; {AS_USER} --clear-groups "$RL" replay "$DB" {option} closed'
    message = program.isolated(script, installed, status=1, DB=example).stderr
    assert "cannot write in" in message and "closed: Permission denied" in message


@pytest.mark.parametrize(
    "size, input, options",
    [("20m", "large", "--temp-dir ."), ("5m", "large", ""), ("64k", "example", "")],
    ids=["while tracing", "while sorting", "at the last flush"],
)
def test_a_full_disk(program, installed, root, request, size, input, options):
    script = f"""mkdir small; mount -t tmpfs -o size={size} none small
        ! "$RL" replay "$DB" -o small/trace {options}; ls -A small"""
    result = program.isolated(script, installed, DB=request.getfixturevalue(input))
    assert "No space left on device" in result.stderr
    assert result.stdout == ""


def catch_in_the_middle(program, large, *options):
    """Returns a replay that cannot finish, since its consumer is stopped."""
    process = program.start(
        "replay", large, "-o", "trace", "--force", *options, start_new_session=True
    )

    def is_writing():
        """Unlike a glob, a walk passes over folders that are renamed under it."""
        walk = os.walk(program.work)
        return any("/.rocm-lttng" in path and "hip_runtime_0" in files for path, _, files in walk)

    wait_for(is_writing)
    pids = dict(program.processes())
    os.kill(pids["lttng-consumerd"], signal.SIGSTOP)
    return process, pids


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_a_signal_keeps_the_earlier_trace(program, large, example, number):
    before = program.replay(example)[1]
    process, _ = catch_in_the_middle(program, large)
    os.killpg(process.pid, number)
    program.finish(process, -number)
    wait_for(lambda: not program.processes())
    assert trace.read(program.work / "trace") == before


@pytest.mark.parametrize("victim", ["SIGTERM", "SIGKILL", "lttng-consumerd"])
def test_no_slice_appears_unless_all_do(program, large, victim):
    process, pids = catch_in_the_middle(program, large, "--split", "2", "--jobs", "1")
    number = getattr(signal, victim, signal.SIGKILL)
    os.kill(pids.get(victim, process.pid), number)
    program.finish(process, 1 if victim in pids else -number)
    wait_for(lambda: not program.processes())
    assert not (program.work / "trace").exists()


def test_ctrl_c_while_reading(program, large):
    process = program.start("replay", large, "-o", "trace")
    wait_for(lambda: list(program.temp.iterdir()))
    process.send_signal(signal.SIGINT)
    assert "interrupted" in program.finish(process, -signal.SIGINT).stderr
    assert not (program.work / "trace").exists()


def test_several_threads_fire_the_same_streams(program, large):
    """A packet holds its trace's UUID, so the packet indexes are compared."""
    for jobs in ("1", "8"):
        program.run("replay", large, "-o", jobs, "--jobs", jobs, "--end", "20%")
    program.run("verify", large, "8", "--end", "20%")
    one, several = (sorted(program.work.glob(f"{jobs}/**/*.idx")) for jobs in "18")
    assert [path.read_bytes() for path in one] == [path.read_bytes() for path in several] != []


@pytest.mark.parametrize("victim, jobs", [("lttng-consumerd", "8"), ("lttng-sessiond", "2")])
def test_a_killed_daemon(program, large, victim, jobs):
    process, pids = catch_in_the_middle(program, large, "--jobs", jobs)
    os.kill(pids[victim], signal.SIGKILL)
    assert "cannot replay" in program.finish(process, 1).stderr
    assert not (program.work / "trace").exists()


@pytest.mark.unsanitized
def test_memory_does_not_grow_with_the_rows(program, large):
    def peak_kib(database):
        timed = [
            "-f",
            "%M",
            "-o",
            "peak",
            program.path,
            "replay",
            database,
            "-f",
            "-o",
            "trace",
        ]
        program.finish(program.start(*timed, executable="/usr/bin/time"))
        return int((program.work / "peak").read_text())

    longer = workload.write(program.work / "longer.db", 60_000)
    assert peak_kib(longer) < min(peak_kib(large) * 1.25, 128 << 10)
