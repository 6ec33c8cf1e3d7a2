"""`record`, with the stand-in profiler. The kernel's part is in tests/kernel."""

import json
import shutil
import socket
import subprocess

import pytest
from harness import AS_USER, BUILD, SOURCE
from test_rocprofv3_text import results, write_json

from support import brackets, kineto, trace

RECORD = """"$RL" record -o out --linux proc --userspace 'lttng_ust_tracef:*' """
NO_DAEMON_LEFT = "! grep -h lttng /proc/[0-9]*/comm || exit 9"
USER = f"{AS_USER} --clear-groups"


def bracketed(program):
    return brackets.count(brackets.USERSPACE, program.work / "out", shown_order=True)


@pytest.mark.parametrize("who", ["", USER, "unshare -Tf --boottime 1000"])
def test_10000_events_between_their_brackets(program, installed, root, who):
    script = f"$WHO {RECORD} -- workload 5000; {NO_DAEMON_LEFT}"
    result = program.isolated(script, installed, WHO=who)
    assert result.stdout == "" and "Userspace events lost: 0" in result.stderr
    assert bracketed(program) == (10_000, 10_000)

    # The folder has all that another replay needs, wherever it is and whatever the clocks say.
    moved = shutil.copytree(program.work / "out", program.work / "moved", copy_function=shutil.copy)
    shutil.rmtree(moved / "gpu")
    (database,) = moved.glob("profile/*.db")
    report = program.report("replay", database, "--align-with", moved, "-o", "again")
    assert report["clock"]["shift_basis"] == "recorded"
    assert brackets.count(brackets.USERSPACE, moved, program.work / "again") == (10_000, 10_000)


def test_every_process_is_replayed_and_a_running_daemon_is_left_as_it_was(program, installed, root):
    script = f"""lttng-sessiond --daemonize --no-kernel; lttng -q create theirs --no-output
        {RECORD} -- sh -c 'workload 3; workload 4'; lttng --mi xml list"""
    assert program.isolated(script, installed).stdout.count("<session>") == 1
    assert len(list(program.work.glob("out/gpu/*/ust"))) == 2
    assert bracketed(program) == (14, 14)


def test_the_program_keeps_its_streams_and_status(program):
    (program.work / "input").write_text("typed\n")
    with open(program.work / "input") as typed:
        shell = ("sh", "-c", "cat; workload 2 exit 2")
        result = program.run("record", "-o", "out", *shell, stdin=typed, status=2)
    assert result.stdout == "typed\n" and "hint" not in result.stderr
    program.run("verify", *program.work.glob("out/profile/*.db"), "out")


def test_the_program_keeps_the_terminal_and_ctrl_c(program, installed, root):
    (program.work / "drive.py").write_text(
        """import os, pty, sys
pid, terminal = pty.fork()
if pid == 0:
    os.execvp(sys.argv[1], sys.argv[1:])
seen = b""
while b"waiting" not in seen:
    seen += os.read(terminal, 100)
os.write(terminal, b"\\x03")
print(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))"""
    )
    command = "sh -c 'test -t 0 && test -t 1 && exec workload 5 wait'"
    script = f"/usr/bin/python3 drive.py {RECORD} -- {command}; {NO_DAEMON_LEFT}"
    assert program.isolated(script, installed).stdout == "-2\n"
    assert bracketed(program) == (10, 10)


@pytest.mark.parametrize("name, status, events", [("TERM", 143, 10), ("KILL", 137, 0)])
def test_a_signal_to_record_alone(program, installed, root, name, status, events):
    script = f"""mkfifo pipe; {RECORD} -- workload 5 wait > pipe &
        exec 3< pipe; read -r line <&3; kill -{name} $!; wait $! || echo $?
        while grep -qs -e lttng -e supervisor /proc/[0-9]*/comm; do sleep 0.05 & wait; done"""
    assert program.isolated(script, installed).stdout == f"{status}\n"
    assert bracketed(program) == (events, events)
    assert list(program.work.glob("out/system/ust/uid/*/*/metadata"))


def test_a_crash_keeps_what_was_recorded(program, installed, root):
    script = f"{RECORD} -- sh -c 'workload 2; exec workload 3 crash' || echo $?"
    assert program.isolated(script, installed).stdout == "137\n"
    assert bracketed(program) == (4, 4)


def test_a_program_that_leaves_no_database(program):
    assert "wrote no database" in program.run("record", "-o", "out", "true", status=1).stderr


@pytest.mark.parametrize(
    "setup, who, cause",
    [
        ("", USER, "needs root or the tracing group"),
        ("", f"{AS_USER} --groups 4242", "no root session daemon is running"),
        ("lttng-sessiond --daemonize --no-kernel", "", "lttng-modules is not loaded"),
    ],
)
def test_what_is_missing_for_the_kernel(program, installed, root, setup, who, cause):
    script = f"""printf "%s:x:4242:\\n" tracing _tracing > group; mount -n --bind group /etc/group
        {setup}
        {who} "$RL" record -o out --kernel -- touch ran"""
    assert cause in program.isolated(script, installed, status=1).stderr
    assert not (program.work / "ran").exists() and not (program.work / "out").exists()


def test_refusals_before_the_program_runs(program):
    assert "the program absent" in program.refuses("record", "-o", "out", "absent")
    assert "the profiler absent" in program.refuses(
        "record", "-o", "out", "--profiler=absent", "ls"
    )
    assert "is not empty" in program.refuses("record", "-o", ".", "true")
    assert not (program.work / "out").exists()


def test_the_profilers_command_line(program):
    options = ("--profiler", "env 'STANDIN_LOG=the log' rocprofv3", "--profiler-arg=--hip-trace")
    program.run(
        "record", "-o", "out", *options, "--profiler-arg", "--kernel-trace", "workload", "1"
    )
    assert (program.work / "the log").read_text().splitlines() == [
        *("--output-format", "rocpd", "-d", str(program.work / "out/profile")),
        *("-o", "%hostname%_%pid%"),
        *("--hip-trace", "--kernel-trace", "--", "workload", "1"),
    ]
    facts = json.loads((program.work / "out/profile/rocm-lttng-clock.json").read_text())
    assert facts["format"] == 1


def test_rocprofiler_systems_is_told_through_its_environment(program):
    standin = program.work / "rocprof-sys-run"
    standin.write_text(
        """#!/bin/sh -e
        test "$1 $ROCPROFSYS_USE_ROCPD" = "-- ON"; shift; mkdir "$ROCPROFSYS_OUTPUT_PATH/date"
        STANDIN_DATABASE=$ROCPROFSYS_OUTPUT_PATH/date/rocpd-1.db exec "$@" """
    )
    standin.chmod(0o755)
    program.run("record", "-o", "out", "--profiler", "./rocprof-sys-run", "workload", "1")
    program.run("verify", "out/profile/date/rocpd-1.db", "out/gpu/date/rocpd-1")


def test_filters_reach_the_replays(program):
    program.run("record", "-o", "run", "--linux=off", "--end", "0%", "--", "workload", "3")
    assert len(trace.read(program.work / "run").named("_start")) == 1
    result = program.run("record", "-o", "none", "-q", "--category", "kfd", "--", "workload", "3")
    assert result.stderr.startswith("rocm-lttng: warning: the filters match none of the ")
    assert result.stderr.count("\n") == 1


def profiler_arguments(program, *options, status=0, **variables):
    environment = {"STANDIN_LOG": "log"} | variables
    command = ("record", "-o", "out", "--linux", "off", *options, "workload", "1")
    program.run(*command, environment=environment, status=status)
    return (program.work / "log").read_text().splitlines()


@pytest.mark.parametrize(
    "option, is_enough",
    [
        ("--kfd-trace", False),
        ("--hip-trace", False),
        ("--sys-trace=false", False),
        ("--sys-trace", True),
        ("--kernel-trace=true", True),
    ],
)
def test_kernels_are_always_traced(program, option, is_enough):
    arguments = profiler_arguments(program, "--no-replay", f"--profiler-arg={option}")
    assert ("--runtime-trace" not in arguments) == is_enough
    assert not (program.work / "out/gpu").exists()


@pytest.mark.parametrize("release", ["6.2", "6.4"])
def test_rocm_6_is_asked_for_json(program, release):
    process = results()
    del process["metadata"]["node"]
    source = write_json(program.work / "source.json", [process])
    arguments = profiler_arguments(program, STANDIN_ROCM=release, STANDIN_JSON=str(source))
    assert {"--runtime-trace", "--kernel-trace"} & set(arguments)
    (written,) = program.work.glob(f"out/profile/{socket.gethostname()}_*_results.json")
    program.run("verify", written, f"out/gpu/{written.stem}")
    assert trace.read(program.work / "out/gpu").hostname == socket.gethostname()


def test_a_profiler_that_is_too_old(program):
    old = program.work / "rocprof"
    old.write_text("#!/bin/sh\necho 'usage: rocprof [--hip-trace] [--hsa-trace] app'\n")
    old.chmod(0o755)
    assert "too old" in program.refuses("record", "-o", "out", "--profiler", old, "touch", "ran")
    assert not (program.work / "ran").exists() and not (program.work / "out").exists()

    old.write_text("#!/bin/sh\necho 'invalid choice: rocpd' >&2; exit 2\n")
    result = program.run("record", "-o", "out", "--profiler", old, "true", status=2)
    assert "may be too old for rocpd" in result.stderr and "Recorded" not in result.stderr


@pytest.mark.parametrize("place", ["$ROCM_LTTNG_PROFILE_DIR", "out"])
def test_a_program_that_profiles_itself(program, place):
    """Its trace is in wall time. It sleeps between two steps, and Linux's record must say so."""
    (program.work / "train.py").write_text(
        f"""import os, sys, time
sys.path.insert(0, {str(SOURCE / "tests")!r})
from support import kineto
elements = []
for step in (1, 2):
    time.sleep(0.3)
    elements += kineto.step(time.time_ns() - kineto.BASE_NS, step)
for element in elements:
    element.update({{key: os.getpid() for key in ("pid", "tid") if element[key] == kineto.PID}})
time.sleep(0.01)
open(sys.argv[1] + "/trace.json", "w").write(kineto.dumps(kineto.document(elements)))"""
    )
    command = ("sh", "-c", f"exec /usr/bin/python3 -B train.py {place}")
    program.run("record", "-o", "out", "--profiler", "none", "--linux", "proc", *command)
    assert len(trace.read(program.work / "out/gpu/trace").named("kernel_dispatch_start")) == 2
    assert "blocked in clock_nanosleep" in program.run("idle", "out").stdout


def test_an_older_trace_in_the_folder_keeps_its_clock(program):
    (program.work / "old.json").write_text(kineto.dumps(kineto.document(kineto.step(1000, 1))))
    options = ("-o", "out", "--profiler", "none", "--linux", "proc")
    assert "outside this run" in program.run("record", *options, "cp", "old.json", "out").stderr
    program.run("verify", "out/old.json", "out/gpu/old")


def test_diagnoses_are_recorded_and_verified(program, root):
    program.run("record", "-o", "out", "--linux", "proc", BUILD / "tests/trainer", "sleep")
    (database,) = program.work.glob("out/profile/*.db")
    recorded = trace.read(program.work / "out/gpu")
    assert any("clock_nanosleep" in event["name"] for event in recorded.named("idle_start"))
    assert program.report("verify", database, "out/gpu")["matched"] == len(recorded.events)

    # Away from its folder, the database needs the system trace to be named.
    shutil.copy(database, program.work / "run.db")
    program.run("replay", "run.db", "--explain", "--align-with", "out/system", "-o", "again")
    assert "not compared" in program.run("verify", "run.db", "again").stderr
    report = program.report("verify", "run.db", "again", "--system", "out/system")
    assert report["matched"] == len(recorded.events)

    _, plain = program.replay("run.db")
    assert not [event for event in plain.events if event.name.startswith("rocm_analysis:")]
    _, explained = program.replay("run.db", "--explain")
    assert explained.named("idle_start") and not explained.named("thread_state_start")
    assert program.report("verify", "run.db", "trace")["matched"] == len(explained.events)


def test_the_next_command_prints_a_folder_called_run(program):
    result = program.run("record", "-o", "run", "--linux=proc", "workload")
    command = result.stderr.splitlines()[-1].partition(", or ")[2].split()
    printed = subprocess.check_output(command, cwd=program.work, text=True)
    assert "rocm_linux:begin" in printed and "rocm_api:hip_runtime_start" in printed


def test_the_sources_statuses(program):
    """The private daemon that would write the Linux trace is missing."""
    broken = {"environment": {"LTTNG_SESSIOND_PATH": "/absent"}}
    result = program.run("record", "-o", "a", "--no-replay", "workload", "1", **broken)
    assert "warning: what Linux did was not recorded" in result.stderr
    program.run("record", "-o", "b", "--no-replay", "--linux=proc", "workload", status=3, **broken)
    assert (
        "Linux source: proc." in program.run("record", "-o", "c", "--linux=proc", "workload").stderr
    )
    assert 'not "ebpf"' in program.refuses("record", "-o", "d", "--linux=ebpf", "true", status=2)
    program.run("record", "-o", "e", "--linux=off", "workload")
    assert not (program.work / "e/system").exists()
