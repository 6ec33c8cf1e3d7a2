"""Who can replay, where, and that nobody else's tracing notices."""

import os
import subprocess
import time

import pytest
from harness import AS_USER, USER

from support import oracle, trace
from support.rocpd import Run
from test_rows import CATEGORIES

PLAIN_USER = f"{AS_USER} --clear-groups"

# Prints "bystander" events of its own before and after the replay, from a real application.
BYSTANDER = """
printf "%s:x:4242:member\\n" tracing _tracing > group; mount -n --bind group /etc/group
printf "%s::/:/bin/sh\\n" root:x:0:0 member:x:54321:54321 > passwd
mount -n --bind passwd /etc/passwd
$OWNER lttng-sessiond --daemonize --no-kernel
$OWNER lttng create watching -o "$PWD/bystander"
$OWNER lttng enable-event -u -a
$OWNER lttng start
$WHO env LD_PRELOAD=liblttng-ust.so.1 true
before=$(cat /dev/shm/* | cksum; ls /dev/shm)
$WHO "$RL" replay "$DB" -o trace
test "$before" = "$(cat /dev/shm/* | cksum; ls /dev/shm)"
$WHO env LD_PRELOAD=liblttng-ust.so.1 true
$OWNER lttng --mi xml list > sessions
# A member of the group does reach the root daemon, the only one here.
case $WHO in *4242) $WHO lttng list-triggers ;; esac
$OWNER lttng destroy watching
"""


@pytest.mark.parametrize(
    "owner, who",
    [("root", "root"), ("root", "user"), ("root", "tracing group"), ("user", "user")],
)
def test_a_bystander_gets_none_of_our_events(program, installed, example, root, owner, who):
    people = {"root": "", "user": PLAIN_USER}
    people["tracing group"] = f"{AS_USER} --groups 4242"
    program.isolated(BYSTANDER, installed, DB=example, OWNER=people[owner], WHO=people[who])
    oracle.check(example, trace.read(program.work / "trace"))
    watched = trace.read(program.work / "bystander")
    assert len(watched.named("lttng_ust_statedump:end")) == 2
    assert {event["procname"] for event in watched.named(":procname")} == {"true"}
    assert not [event for event in watched.events if event.name.startswith("rocm_")]
    assert (program.work / "sessions").read_text().count("<session>") == 1


def test_an_ordinary_user_with_no_home(program, installed, example, root):
    script = f'umask 027; {PLAIN_USER} env -u HOME "$RL" replay "$DB" -o trace; ls -A /run /dev/shm'
    assert program.isolated(script, installed, DB=example).stdout.endswith("/dev/shm:\n\n/run:\n")
    oracle.check(example, trace.read(program.work / "trace"))
    states = [path.stat() for path in (program.work / "trace").rglob("*")]
    assert {(state.st_uid, state.st_mode & 0o777) for state in states} == {
        (USER, 0o750),
        (USER, 0o640),
    }


@pytest.mark.parametrize(
    "wrapper",
    ["", "setpriv --bounding-set -all", f"{PLAIN_USER} unshare -Ur"],
    ids=["root", "root with no capability", "root of a rootless container"],
)
def test_root_into_a_private_folder(program, installed, example, root, wrapper):
    script = """$WHO sh -c 'mkdir -m 700 own && "$RL" replay "$DB" -o own/trace'
        ls -A /run /dev/shm"""
    result = program.isolated(script, installed, DB=example, WHO=wrapper)
    assert result.stdout.endswith("/dev/shm:\n\n/run:\n")
    assert (program.work / "own").stat().st_mode & 0o777 == 0o700
    oracle.check(example, trace.read(program.work / "own/trace"))


def test_256_cpus_and_a_full_dev_shm(program, installed, root):
    with Run(program.work / "run.db") as run:
        for categories in CATEGORIES.values():
            run.call("f", 1000, 2000, categories.split()[0])
    script = """echo 0-255 > possible; mount --bind possible /sys/devices/system/cpu/possible
        fallocate -l 64M /dev/shm/full; "$RL" replay run.db -o trace"""
    program.isolated(script, installed)
    assert len(trace.read(program.work / "trace").named("_start")) == len(CATEGORIES)
    assert len(list((program.work / "trace").rglob("*_[0-9]*.idx"))) == len(CATEGORIES) + 1


def test_babeltrace_prints_every_replay_alike(program, example):
    """Left alone, LTTng numbers the channels by the second in which its daemon starts."""
    first = program.replay(example, "--jobs", "1", "--begin", "25%")[1]
    time.sleep(1)
    assert program.replay(example, "--jobs", "4", "--begin", "25%")[1].events == first.events
    if b" 2.13." in subprocess.check_output(["lttng", "--version"]):
        infos = len(first.events) - len(first.timed())
        assert {event.channel for event in first.events[:infos]} == {"info"}


def test_two_replays_at_once(program, large, example):
    slow = program.start("replay", large, "-o", "slow")
    quick = [program.start("replay", example, "-o", f"quick{i}") for i in range(3)]
    for process in (*quick, slow):
        program.finish(process)
    for i in range(3):
        oracle.check(example, trace.read(program.work / f"quick{i}"))
    program.run("verify", large, "slow")


def test_the_users_lttng_settings_do_not_matter(program, example):
    deep = program.work / ("long " * 40)
    deep.mkdir()
    settings = {"LTTNG_HOME": "/absent", "LTTNG_UST_REGISTER_TIMEOUT": "0", "TMPDIR": str(deep)}
    settings |= {"LTTNG_UST_CLOCK_PLUGIN": "/absent.so", "LTTNG_UST_DEBUG": "1"}
    oracle.check(example, program.replay(example, environment=settings)[1])
    assert os.listdir(deep) == []


def test_the_trace_does_not_depend_on_the_cores(program, large):
    one_core = {min(os.sched_getaffinity(0))}
    program.run("replay", large, "-o", "one", preexec_fn=lambda: os.sched_setaffinity(0, one_core))
    assert program.report("verify", large, "one")["status"] == "same"
