"""`record` says what a system trace lacks, and gives the program each signal once."""

import os
import re
import signal
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
from harness import AS_USER

from support import brackets

RECORD = """"$RL" record -o out --linux off --userspace 'lttng_ust_tracef:*' """
FIRE = "STANDIN_DATABASE=:memory: workload"
NOTHING_LEFT = "! grep -h -e lttng -e supervisor /proc/[0-9]*/comm || exit 9"
KILL = "kill -{} $(grep -l {} /proc/[0-9]*/comm | cut -d/ -f3)"


def live_events(folder):
    """It also shows that Babeltrace can read the whole folder."""
    text = subprocess.run(
        ["babeltrace2", folder], check=True, capture_output=True, text=True
    ).stdout
    return text.count("lttng_ust_tracef:")


def test_a_disk_that_is_full_for_a_while(program, installed, root):
    """The second burst is more than a sub-buffer, so LTTng has to write while the disk is full."""
    (program.work / "app").write_text(
        f"""{FIRE} 6000; sleep 0.2; cat /dev/zero > fill 2> /dev/null
        {FIRE} 6000; sleep 0.5; rm fill; workload 5"""
    )
    script = f"""mkdir small; mount -t tmpfs -o size=8m none small; cd small
        {RECORD} -- taskset -c "$CPU" sh ../app || echo $?; cp -r out ..; {NOTHING_LEFT}"""
    result = program.isolated(script, installed, CPU=min(os.sched_getaffinity(0)))
    assert result.stdout == "3\n" and "events lost: 0" not in result.stderr
    assert "the userspace trace is incomplete: it lacks events of 1 of" in result.stderr
    assert "No space left on device" in result.stderr and "with parts missing" in result.stderr
    assert 0 < live_events(program.work / "out") < 4 * 12_005

    # The range that is called missing holds the last events, which the trace lacks.
    (ranges,) = program.work.glob("out/system/ust/uid/*/*/.missing-ranges")
    begin, end = map(int, ranges.read_text().split()[:2])
    with closing(sqlite3.connect(*program.work.glob("out/profile/*.db"))) as db:
        (table,) = db.execute("SELECT name FROM sqlite_master WHERE name LIKE 'rocpd_region%'")
        first, last = db.execute(f"SELECT min(start), max(end) FROM {table[0]}").fetchone()
    assert begin < first < last < end


SESSION = "$(lttng --mi xml list | grep -o 'rocm-record-[0-9a-f]*' | head -n 1)"
MISHAPS = {
    "a killed consumer": (KILL.format("KILL", "lttng-consumerd"), ""),
    "a killed daemon": (KILL.format("KILL", "lttng-sessiond"), "lttng-sessiond ended"),
    "a signalled daemon": (KILL.format("TERM", "lttng-sessiond"), ""),
    "a stop": (f"lttng -q stop {SESSION}", "the session was stopped while"),
    "a pause": (
        f"lttng -q stop {SESSION}; {FIRE} 1; lttng -q start {SESSION}",
        "for a while",
    ),
    "a clear": (f"lttng -q clear {SESSION}", "cleared or rotated"),
    "a destroy": (f"lttng -q destroy {SESSION}", "the session was destroyed"),
}


@pytest.mark.parametrize("mishap", MISHAPS)
def test_a_session_that_is_disturbed(program, installed, root, mishap):
    command, reason = MISHAPS[mishap]
    (program.work / "app").write_text(f"{FIRE} 2; {command}; sleep 0.2; workload 3")
    result = program.isolated(f"{RECORD} -- sh app || echo $?; {NOTHING_LEFT}", installed)
    assert result.stdout == "3\n"
    assert "the userspace trace is incomplete" in result.stderr and reason in result.stderr
    assert live_events(program.work / "out") < 24
    program.run("verify", *program.work.glob("out/profile/*.db"), "out/gpu")


def test_events_that_find_their_buffer_full(program, installed, root):
    stop, resume = (KILL.format(name, "lttng-consumerd") for name in ("STOP", "CONT"))
    (program.work / "app").write_text(f"""workload 1; {stop}; {FIRE} 20000; {resume}; workload 1""")
    script = f"""mount -o remount,size={2 * os.cpu_count()}m /dev/shm
        {RECORD} --no-replay -- sh app || echo $?"""
    result = program.isolated(script, installed)
    lost = re.search(r"Userspace events lost: ([\d,]+), which came faster", result.stderr)[1]
    assert result.stdout == "3\n" and "incomplete" not in result.stderr
    assert int(lost.replace(",", "")) + live_events(program.work / "out") == 4 * 20_002


@pytest.mark.parametrize("daemon", ["", "lttng-sessiond --daemonize --no-kernel"])
def test_no_room_for_the_buffers(program, installed, root, daemon):
    fill = "cat /dev/zero > /dev/shm/fill; truncate -s -100k /dev/shm/fill"
    script = f"{daemon}\n{RECORD} -- sh -c '{fill}; workload 3' || echo $?"
    result = program.isolated(script, installed)
    assert result.stdout == "3\n" and "it lacks all its events" in result.stderr


@pytest.mark.parametrize("daemon", ["", "lttng-sessiond --daemonize --no-kernel"])
def test_a_consumer_that_cannot_start(program, installed, root, daemon):
    script = f"export LTTNG_CONSUMERD64_BIN=/bin/false; {daemon}\n{RECORD} -- touch ran"
    assert "lttng-consumerd could not start" in program.isolated(script, installed, 1).stderr
    assert not (program.work / "ran").exists() and not (program.work / "out").exists()


@pytest.mark.parametrize("user", ["", f"{AS_USER} --clear-groups"])
@pytest.mark.parametrize("home", ["-u HOME", "HOME=/proc"])
def test_without_a_home(program, installed, root, user, home):
    program.isolated(f"{user} env {home} {RECORD} -- workload 4; {NOTHING_LEFT}", installed)
    assert brackets.count(brackets.USERSPACE, program.work / "out") == (8, 8)


def test_nothing_is_called_recorded_above_an_error(program):
    result = program.run("record", "-o", "out", "--linux", "off", "true", status=1)
    assert "wrote no database" in result.stderr and "Recorded" not in result.stderr


def descendants(pid):
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    children = [int(child) for path in lists for child in path.read_text().split()]
    return children + [below for child in children for below in descendants(child)]


def to_every_process(pid, number):
    """As Slurm does at the end of a job's time."""
    for each in [pid, *descendants(pid)]:
        os.kill(each, number)


# How the signal is sent, and what the program is wrapped in.
SENDERS = [
    (os.kill, ()),
    (os.killpg, ()),
    (to_every_process, ()),
    (os.killpg, ("setsid",)),
    (to_every_process, ("setsid",)),
]


def test_100_of_100_databases_survive_a_signal(program):
    """The stand-in's handler works once, as rocprofv3's does."""
    kept = 0
    for batch in range(4):
        started = []
        for i in range(25):
            send, wrapper = SENDERS[i % len(SENDERS)]
            number = (signal.SIGTERM, signal.SIGINT)[batch % 2]
            options = ("-o", f"out/{batch}-{i}", "--linux", "off", "--no-replay")
            command = (*wrapper, "workload", "1", "wait")
            started.append((program.start("record", *options, *command, process_group=0), send))
        for process, send in started:
            assert process.stdout.readline() == "waiting\n"
        for process, send in started:
            send(process.pid, number)
        for process, _ in started:
            program.finish(process, -number)
        kept += len(list(program.work.glob(f"out/{batch}-*/profile/*.db")))
    assert kept == 100


def test_metadata_that_is_cut_inside_a_packet(program, example):
    """Babeltrace 2.0 would never return from opening it."""
    program.run("replay", example, "-o", "trace")
    os.truncate(*program.work.glob("trace/**/metadata"), 100)
    assert "its metadata is cut short" in program.refuses("verify", example, "trace")
