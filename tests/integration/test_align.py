"""`replay --align-with`."""

import json
import shutil
import socket
import time

import pytest
from harness import SOURCE

from support import brackets, trace
from support.rocpd import Run

SAMPLES = SOURCE.parent / "shared"
KERNEL_RUN = SOURCE / "tests/data/kernel-run"
AHEAD_NS = 1000 * 10**9

RECORD = """
lttng-sessiond --daemonize --no-kernel
lttng -q create --output=system; lttng -q enable-event -u 'lttng_ust_tracef:*'; lttng -q start
$DURING rocprofv3 --runtime-trace -o run -- workload 5000
lttng -q destroy
"""
IN_NAMESPACE = "unshare -Tf --boottime 1000"


def clock_of(folder):
    return trace.read(folder, limit=1)


@pytest.mark.parametrize("wrapper, shift", [("", 0), (IN_NAMESPACE, -AHEAD_NS)])
def test_10000_events_between_their_brackets(program, installed, root, wrapper, shift):
    script = f"""{RECORD} find system -type f | xargs cksum > before
        $DURING "$RL" replay run_results.db --align-with system -o gpu --json
        find system -type f | xargs cksum | cmp before"""
    report = json.loads(program.isolated(script, installed, DURING=wrapper).stdout)
    assert (report["clock"]["shift_ns"], report["clock"]["shift_basis"]) == (shift, "this_boot")
    assert report["next_command"] == "babeltrace2 system gpu"
    both = program.work / "system", program.work / "gpu"
    assert brackets.count(brackets.USERSPACE, *both) == (10_000, 10_000)
    assert brackets.count(brackets.USERSPACE, *both, shown_order=True) == (10_000, 10_000)
    theirs, ours = map(clock_of, both)
    assert (ours.offset_ns, ours.clock_uuid) == (theirs.offset_ns, theirs.clock_uuid)
    program.run("verify", "run_results.db", "gpu", f"--shift={shift}")


def test_a_difference_that_cannot_be_known_is_given_by_hand(program, installed, root):
    program.isolated(RECORD, installed, DURING=IN_NAMESPACE)
    replay = ("replay", "run_results.db", "--align-with", "system", "-o", "gpu")
    message = program.refuses(*replay)
    assert "do not overlap: the run is from" in message and ", and system from" in message
    assert "--shift" in message
    program.run(*replay, "--shift", str(-AHEAD_NS))
    assert brackets.count(brackets.USERSPACE, program.work) == (10_000, 10_000)


def test_this_machines_difference_is_not_applied_to_another_boot(program, installed, root):
    """The run is made to look like this host's, just now; only the trace shows the other boot."""
    with Run(program.work / "run.db", hostname=socket.gethostname()) as run:
        now = time.clock_gettime_ns(time.CLOCK_BOOTTIME) + AHEAD_NS
        run.call("f", now, now + 1)
    script = f'{IN_NAMESPACE} "$RL" replay run.db --align-with "$SYSTEM" --allow-mismatch --json'
    clock = json.loads(program.isolated(script, installed, SYSTEM=KERNEL_RUN).stdout)["clock"]
    assert (clock["shift_ns"], clock["shift_basis"]) == (0, "assumed")


def test_a_kernel_trace_that_record_stored(program):
    (database,) = KERNEL_RUN.glob("profile/*.db")
    report, ours = program.replay(database, "--align-with", KERNEL_RUN)
    assert report["clock"]["shift_basis"] == "recorded"
    both = KERNEL_RUN / "system", program.work / "trace"
    assert brackets.count(brackets.KERNEL, *both, shown_order=True) == (20, 20)
    theirs = clock_of(both[0])
    assert (ours.offset_ns, ours.clock_uuid) == (theirs.offset_ns, theirs.clock_uuid)


@pytest.mark.parametrize("system", list(SAMPLES.glob("traces/planted")))
def test_the_kernels_clock_is_taken_where_there_are_several(program, system):
    ours = program.replay(SAMPLES / "cases/planted.db", "--align-with", system)[1]
    for marks in (brackets.KERNEL, brackets.USERSPACE):
        assert brackets.count(marks, system, program.work / "trace") == (20, 20)
    assert ours.offset_ns == clock_of(system / "kernel").offset_ns
    assert ours.offset_ns != clock_of(system / "ust").offset_ns


def test_rocprofiler_systems_own_rows_do_not_move_after_a_suspend(program):
    facts = json.loads((KERNEL_RUN / "profile/rocm-lttng-clock.json").read_text())
    (program.work / "rocm-lttng-clock.json").write_text(
        json.dumps(facts | {"suspended_ns": AHEAD_NS})
    )
    start = clock_of(KERNEL_RUN / "system").events[0].time
    with Run(program.work / "run.db", guid="0123456789abcdef" * 2) as run:
        run.call("main", start, start + 90, "host")
        run.call("hipMalloc", AHEAD_NS + start + 10, AHEAD_NS + start + 20, "rocm_hip_api")
        run.counter("power", 1, run.sample("power", start + 30, run.event("amd_smi")))
        run.kernel("k", AHEAD_NS + start + 40, AHEAD_NS + start + 50)
    events = program.replay(run.path, "--align-with", KERNEL_RUN)[1].timed()
    assert [event.time - start for event in events] == [0, 10, 20, 30, 30, 40, 50, 90]
    program.run("verify", run.path, "trace", f"--shift={-AHEAD_NS}")
    program.run("verify", run.path, "trace", f"--shift={1 - AHEAD_NS}", status=1)


def test_traces_that_cannot_belong_together(program, example):
    with Run(program.work / "other.db", hostname="elsewhere") as run:
        run.call("f", 5, 6)
    message = program.refuses("replay", run.path, "--align-with", KERNEL_RUN)
    assert "from the host elsewhere" in message and "is from gpu-node" in message
    assert "do not overlap" in program.refuses("replay", example, "--align-with", KERNEL_RUN)
    assert "no CTF trace" in program.refuses("replay", example, "--align-with", "tmp")
    too_far = ("--align-with", KERNEL_RUN, "--shift", str(-(10**18)))
    assert "off the clock" in program.refuses("replay", example, *too_far)
    shutil.copy(example, program.work)
    (program.work / "rocm-lttng-clock.json").write_text('{"format": 1')
    assert "is damaged" in program.refuses("replay", "example.db", "--align-with", KERNEL_RUN)
    assert not list(program.work.glob("*-trace"))


def test_a_trace_that_an_earlier_release_stored(program):
    program.run("verify", *KERNEL_RUN.glob("profile/*.db"), KERNEL_RUN)
