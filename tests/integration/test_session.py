"""`replay --session`, and the recipes in session-scripts/, as installed."""

import json
import statistics
import subprocess
import time

import pytest
from harness import AS_USER

from support import brackets, oracle, trace
from support.rocpd import Run

DAEMON = "lttng-sessiond --daemonize --no-kernel\n"
RELAY = "ip link set lo up; lttng-relayd --daemonize --output=$PWD/relayed\n"
CREATE = "create-session.sh s $PWD/out"
PROFILE = "rocprofv3 --runtime-trace -o run -- workload"
ORIGINAL = '"$RL" replay run_results.db --session s --clock original'
REPLAY = '"$RL" replay "$DB" --session s --json > report'


@pytest.fixture
def shell(program, installed, example, root):
    def run(script, **options):
        return program.isolated(DAEMON + script, installed, **{"DB": example} | options)

    return run


def report(program):
    return json.loads((program.work / "report").read_text())


def check_by_db_time(database, folder):
    """Returns the trace, after checking it as if its events were stamped with `db_time`."""
    found = trace.read(folder)
    stamped = [
        trace.Event(e.name, e.channel, e.fields["db_time"], dict(e.fields)) for e in found.events
    ]
    oracle.check_rows(database, trace.Trace(stamped, "", 0, "", {}))
    assert len(found.named("_end")) == len(found.named("_start"))
    return found


@pytest.mark.parametrize("wrapper", ["", "unshare -Tf --boottime 1000"])
def test_10000_original_times_between_their_brackets(program, shell, wrapper):
    rule = "lttng enable-event -u -c userspace -a -x 'rocm_*'"
    shell(
        f"{CREATE} 'app:*'; {rule}; {wrapper} sh -ec '{PROFILE} 5000; {ORIGINAL}'; lttng destroy s"
    )
    assert (
        brackets.count(brackets.USERSPACE, program.work / "out", shown_order=True) == (10_000,) * 2
    )
    shift = -1000 * 10**9 if wrapper else 0
    program.run("verify", "run_results.db", "out", f"--shift={shift}")


def test_original_times_as_an_ordinary_user(program, installed, root):
    script = f"{DAEMON} {CREATE} 'lttng_ust_tracef:*'; {PROFILE} 9; {ORIGINAL}; lttng destroy s"
    program.isolated(f'{AS_USER} --clear-groups sh -ec "$SCRIPT"', installed, SCRIPT=script)
    assert brackets.count(brackets.USERSPACE, program.work / "out") == (18, 18)


BY_HAND = """lttng create s -o out; lttng enable-channel -u {} info
    lttng enable-event -u -c info 'rocm_info:*'; lttng start"""
BLOCKING = "--blocking-timeout=inf"
RUN = f"{PROFILE} 2"
OBSTACLES = {
    "younger than the run": f"{RUN}; {CREATE}",
    "had a replay already": f"{CREATE}; {RUN}; {ORIGINAL}",
    "had a replay": f'{CREATE}; {RUN}; "$RL" replay "$DB" --session s --speed max',
    "has been flushed": f"{CREATE}; {RUN}; lttng stop; lttng start",
    "has been rotated": f"{CREATE}; {RUN}; lttng rotate",
    "stop or clear": f"{CREATE}; {RUN}; lttng clear",
    "rotation schedule": f"{CREATE}; lttng enable-rotation --timer=1h; {RUN}",
    "switch timer": f"{BY_HAND.format(f'{BLOCKING} --switch-timer=1s')}; {RUN}",
    "does not block": f"{BY_HAND.format('')}; {RUN}",
    "not made by create-session.sh": f"{BY_HAND.format(BLOCKING)}; {RUN}",
    "other programs can write": f"{CREATE}; lttng enable-event -u -c marker 'app:*'; {RUN}",
    "userspace would catch": f"{CREATE} 'a:*'; lttng enable-event -u -c userspace -a; {RUN}",
    "snapshot session": f"snapshot-session.sh s out; {RUN}",
    "local folder": f"{RELAY} relay-session.sh s 127.0.0.1; {RUN}",
    "another session": f"""{CREATE}; {RUN}
        lttng create other -o other; lttng enable-event -u 'rocm_api:mpi*'; lttng start""",
    "or a trigger": f"""{CREATE}; {RUN}; lttng add-trigger --action rotate-session s \\
        --condition event-rule-matches --type=user --name='rocm_api:*'""",
    "this host and boot": f'{CREATE}; cp "$DB" run_results.db',
}


@pytest.mark.parametrize("cause", OBSTACLES)
def test_original_times_are_refused_before_the_first_event(program, shell, cause):
    script = f"{OBSTACLES[cause]}\n{ORIGINAL} 2> refusal || echo $? > status; lttng destroy -a"
    shell(script)
    message = (program.work / "refusal").read_text()
    assert cause in message and "--align-with" in message
    assert (program.work / "status").read_text() == "1\n"
    if list(program.work.rglob("metadata")):
        shown = subprocess.check_output(["babeltrace2", program.work], text=True)
        assert shown.count("rocm_info:run") == ("had a replay" in cause)


def test_original_times_need_the_daemons_clock(shell):
    script = f"{CREATE}; {RUN}; unshare -Tf --monotonic 1000 {ORIGINAL}"
    assert "moves CLOCK_MONOTONIC" in shell(script, status=1).stderr


def test_a_session_of_roots_that_a_user_cannot_list_is_noticed(program, shell):
    theirs = "lttng create other -o other; lttng enable-event -u -a; lttng start"
    ours = f"{DAEMON} {CREATE}; {RUN}; {ORIGINAL}"
    result = shell(
        f'{theirs}; rm .lttngrc; {AS_USER} --clear-groups sh -ec "$OURS"', OURS=ours, status=1
    )
    assert "another session" in result.stderr


@pytest.mark.parametrize("speed", [1, 0.1])
def test_paced_by_the_clock(program, shell, example, speed):
    before = time.monotonic_ns()
    shell(f"{CREATE}; {REPLAY} --speed {speed}; lttng destroy s")
    events = check_by_db_time(example, program.work / "out").timed()
    assert before < events[0].time
    # An event can be late by any amount on a busy machine, but none may be early.
    lateness = [
        e.time - events[0].time - (e["db_time"] - events[0]["db_time"]) / speed for e in events
    ]
    error = report(program)["pacing_error"]
    assert error["median_ns"] <= error["p99_ns"] <= error["worst_ns"]
    assert statistics.median(lateness) - min(lateness) < error["median_ns"] + 2_000_000
    assert events[-1].time - before > (events[-1]["db_time"] - events[0]["db_time"]) / speed


def test_max_speed_does_not_wait(program, shell):
    with Run(program.work / "run.db") as run:
        run.call("a day", 1000, 86_400 * 10**9)
    shell(f"{CREATE}; {REPLAY} --speed max; lttng destroy s", DB=run.path)
    check_by_db_time(run.path, program.work / "out")
    assert "pacing_error" not in report(program)


KINDS = {
    "snapshot": "snapshot-session.sh s $PWD/out; {}; lttng snapshot record",
    "rotating": f"{CREATE}; lttng enable-rotation --timer=50ms; {{}} --speed 0.05",
    "relayed": f"{RELAY} relay-session.sh s 127.0.0.1; {{}}",
    "loaded": """lttng load -i "$SCRIPTS/rocm.lttng" --override-name s \\
            --override-url "file://$PWD/out" rocm
        lttng start s; {}""",
    "one channel": "lttng create s -o out; lttng enable-event -u 'rocm_*'; lttng start; {}",
}


@pytest.mark.parametrize("kind", KINDS)
def test_kinds_of_session(program, shell, example, kind):
    shell(f"{KINDS[kind].format(REPLAY)}; lttng destroy s")
    found = check_by_db_time(example, program.work / ("relayed" if kind == "relayed" else "out"))
    assert report(program)["events"] == len(found.events)
    assert kind != "rotating" or len(list(program.work.glob("out/archives/*"))) > 1


def test_a_live_session_with_its_viewer(program, shell):
    shell(
        f"""{RELAY} live-session.sh s > shown &
        until grep -q 'Tracing started' shown; do sleep 0.05; done
        until ss -Htn dport 5344 | grep -q .; do sleep 0.05; done
        {REPLAY}; lttng destroy s; wait $!"""
    )
    assert (program.work / "shown").read_text().count(" rocm_") == report(program)["events"]


def test_a_filter_keeps_both_ends(program, shell, example):
    rule = """lttng enable-event -u 'rocm_api:*' --filter 'name == "hipMemcpy*"'"""
    shell(f"lttng create s -o out; {rule}; lttng start; {REPLAY}; lttng destroy s")
    sql = "SELECT 1 FROM {region} JOIN {string} S ON S.id = name_id WHERE string LIKE 'hipMemcpy%'"
    names = [event["name"] for event in trace.read(program.work / "out").events]
    assert names == ["hipMemcpyAsync"] * 2 * len(oracle.query(example, sql))
    assert report(program)["not_enabled_events"] > 0 == report(program)["discarded_events"]


def test_a_trigger_takes_a_snapshot(program, shell):
    # liblttng-ust never frees what it allocates for triggers.
    leaks = program.work / "leaks"
    leaks.write_text("leak:liblttng-ust.so\n")
    program.environment["LSAN_OPTIONS"] = f"suppressions={leaks}:print_suppressions=0"
    shell(
        f"""snapshot-session.sh s $PWD/out
        lttng add-trigger --condition event-rule-matches --type=user --name=rocm_api:marker_end \\
            --filter='name == "step 9" && tid == 4100' --action snapshot-session s
        {REPLAY}; until test -d out/snapshot*; do sleep 0.05; done; lttng destroy s"""
    )
    assert "step 9" in {e["name"] for e in trace.read(program.work / "out").named("marker_end")}


def test_a_new_session_in_an_earlier_ones_folder(program, shell):
    once = f"{CREATE}; {PROFILE} 3; {ORIGINAL}; lttng destroy s"
    shell(f"{once}; rm -r out/ust run_results.db; {once}")
    program.run("verify", "run_results.db", "out")


def test_a_finite_blocking_timeout_is_not_cut_short(program, shell):
    """The consumer stands still for far longer than a shortened timeout, and less than the real."""
    shell(
        f"""lttng create s -o out
        lttng enable-channel -u --subbuf-size=4k --num-subbuf=2 --blocking-timeout=20s c
        lttng enable-event -u -c c 'rocm_*'; lttng start
        consumers=$(grep -lx lttng-consumerd /proc/[0-9]*/comm | cut -d/ -f3)
        {REPLAY} --speed 0.02 & until test -d out/ust/uid/0; do sleep 0.01; done
        sleep 0.3; kill -STOP $consumers; sleep 0.7; kill -CONT $consumers
        wait $!; lttng destroy s"""
    )
    assert report(program)["events"] == len(trace.read(program.work / "out").events)


def test_discarded_events_are_counted_exactly(program, shell, large):
    shell(
        f"""lttng create s -o out; lttng enable-channel -u --subbuf-size=4k --num-subbuf=2 c
        lttng enable-event -u -c c 'rocm_gpu:*'; lttng start
        {REPLAY} --speed max || echo $? > status; lttng destroy s""",
        DB=large,
    )
    shown = subprocess.run(["babeltrace2", program.work / "out"], capture_output=True, check=True)
    result = report(program)
    assert result["discarded_events"] == result["events"] - shown.stdout.count(b"\n") > 0
    assert (result["status"], (program.work / "status").read_text()) == ("failed", "1\n")


@pytest.mark.parametrize(
    "setup, advice",
    [
        ("", "there is no session s"),
        (f"{CREATE}; lttng stop", "lttng start 's'"),
        (
            "lttng create s -o out; lttng enable-event -u 'app:*'; lttng start",
            "lttng enable-event --userspace --session 's' 'rocm_*'",
        ),
        (f"{CREATE}; lttng untrack -u --all --vpid", "takes no event from this process"),
    ],
)
def test_a_session_that_would_record_nothing(shell, setup, advice):
    assert advice in shell(f"{setup}\n{REPLAY}", status=1).stderr


@pytest.mark.parametrize(
    "act, cause", [("lttng stop s", "not recording"), ("kill $!", "interrupted")]
)
def test_a_slow_replay_can_be_ended(shell, act, cause):
    script = f"""{CREATE}; {REPLAY} --speed 0.00001 &
        until test -e out/.rocm-lttng-ticket-spent; do sleep 0.05; done; {act}; ! wait $!"""
    assert cause in shell(script).stderr


def test_the_session_file_loads_as_it_is(shell):
    listing = shell('lttng load -i "$SCRIPTS/rocm.lttng"; lttng list rocm').stdout
    assert "/tmp/rocm-trace" in listing and "kernel_dispatch" in listing


def test_the_next_command_after_a_snapshot_session(program, shell):
    command = "lttng snapshot record --session s"
    shell(f"snapshot-session.sh s $PWD/out; {REPLAY}; {command}")
    assert report(program)["next_command"] == command
    assert trace.read(program.work / "out").events


def test_a_hand_made_session_is_pointed_to_the_recipe(shell):
    session = "lttng create s -o out; lttng enable-event -u 'rocm_*'; lttng start"
    assert "create-session.sh" in shell(f"{session}; {PROFILE} 1; ! {ORIGINAL}").stderr


def test_another_release_of_lttng_is_refused(shell):
    script = f"""printf '#!/bin/sh\\necho 2.12.14\\n' > old; chmod +x old; {CREATE}
        ! LTTNG_SESSIOND_PATH=$PWD/old {REPLAY}"""
    assert "this host has LTTng 2.12.14" in shell(script).stderr


def test_the_kernel_recipe_cleans_up_without_a_kernel_tracer(shell):
    result = shell("! create-kernel-session.sh s out; lttng --mi xml list")
    assert "needs lttng-modules" in result.stderr and "<session>" not in result.stdout
