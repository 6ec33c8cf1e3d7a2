"""The trace's clock: raw values are the database's, and the offset is the one reported."""

import os
import socket
import subprocess
import time
from pathlib import Path

import pytest

from support import kernel_trace, kineto
from support.rocpd import Run

S = 10**9
T = 5000 * S + 17
MARCH_2026 = 1772375400 * S


def write(program, start=T, hostname="gpu-node", modified=None, **changes):
    (program.work / "run.db").unlink(missing_ok=True)
    with Run(program.work / "run.db", hostname=hostname) as run:
        run.call("f", start, start + 1000)
        for table, assignment in changes.items():
            run.db.execute(f"UPDATE {run.table(table)} SET {assignment}")
    if modified is not None:
        os.utime(run.path, ns=(modified, modified))
    return run.path


def anchored(program, database, *arguments, **options):
    report, trace = program.replay(database, *arguments, **options)
    assert (trace.offset_ns, trace.clock_uuid) == tuple(
        report["clock"][key] for key in ("offset_ns", "uuid")
    )
    return report["clock"]["basis"], trace


@pytest.mark.parametrize(
    "text, fraction",
    [
        ("2026-03-01T14:30:00.123456789Z", 123456789),
        ("2026-03-01T15:30:00.5+01:00", 500000000),
        ("2026-03-01 09:30:00", 0),
        ("@1772375400.000000001", 1),
    ],
)
def test_start_time_to_the_nanosecond(program, text, fraction):
    basis, trace = anchored(
        program, write(program), "--start-time", text, environment={"TZ": "EST5"}
    )
    assert (basis, trace.offset_ns) == ("start_time", MARCH_2026 + fraction - T)
    shown = subprocess.check_output(["babeltrace2", "--clock-cycles", "trace"], cwd=program.work)
    assert {int(line[1:21]) for line in shown.splitlines()} == {T, T + 1000}


@pytest.mark.parametrize(
    "text", ["noon", "2026-03-01", "01/03/2026 14:30", "@1.2.3", "@1.0123456789", "@99999999999"]
)
def test_a_start_time_that_is_no_time(program, text):
    assert text in program.refuses("replay", write(program), "--start-time", text, status=2)


def test_a_start_time_that_needs_a_negative_offset(program):
    assert "too early" in program.refuses("replay", write(program), "--start-time", "@100")


def test_the_file_time_dates_the_end_of_the_run(program):
    basis, trace = anchored(program, write(program, modified=MARCH_2026))
    assert (basis, trace.offset_ns) == ("file_time", MARCH_2026 - T - 1000)
    later = write(program, modified=MARCH_2026, info_process=f"fini = {T + S}")
    _, other = anchored(program, later)
    assert other.offset_ns == MARCH_2026 - T - S
    assert other.clock_uuid != trace.clock_uuid


def test_a_recorded_creation_time_beats_the_file_time(program):
    tag = "tag = 'schema_creation_time', value = '2026-03-01 14:30:00' WHERE id = 1"
    basis, trace = anchored(program, write(program, metadata=tag), environment={"TZ": "EST5"})
    assert (basis, trace.offset_ns) == ("creation_time", MARCH_2026 - T - 1000)


@pytest.mark.parametrize("start, wanted", [(T, "none"), (MARCH_2026, "unix_time")])
def test_no_offset(program, start, wanted):
    basis, trace = anchored(program, write(program, start, modified=0))
    assert (basis, trace.offset_ns) == (wanted, 0)


def boot_clock():
    return time.clock_gettime_ns(time.CLOCK_BOOTTIME)


def test_a_run_of_this_boot_gets_this_machines_clock(program):
    before, start, after = time.time_ns(), boot_clock(), time.time_ns()
    basis, trace = anchored(program, write(program, start, socket.gethostname()))
    assert basis == "this_boot"
    assert before - 100_000 <= trace.offset_ns + start <= after + 100_000
    has_slept = boot_clock() - time.monotonic_ns() > 1_000_000
    boot_id = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    assert (trace.clock_uuid == boot_id) != has_slept


@pytest.mark.parametrize(
    "later, evidence",
    [
        (0, {"hostname": "elsewhere"}),
        (0, {"info_node": "release = '2.6.32'"}),
        (0, {"modified": MARCH_2026 - 10**8 * S}),
        (0, {"modified": time.time_ns() + 86_400 * S}),
        (3600 * S, {}),
    ],
    ids=["other host", "other kernel", "older file", "copied later", "not yet over"],
)
def test_evidence_against_this_boot(program, later, evidence):
    database = write(program, boot_clock() + later, **{"hostname": socket.gethostname()} | evidence)
    assert anchored(program, database)[0] == "file_time"


def test_a_boot_clock_that_is_not_lttngs_does_not_take_its_identity(program, installed, root):
    database = write(program, boot_clock() + 1000 * S, socket.gethostname())
    script = 'unshare -Tf --boottime 1000 "$RL" replay "$DB" --json'
    report = program.isolated(script, installed, DB=database).stdout
    assert '"this_boot"' in report
    assert Path("/proc/sys/kernel/random/boot_id").read_text().strip() not in report


def test_the_trace_names_the_profiled_host(program):
    assert program.replay(write(program))[1].hostname == "gpu-node"
    odd = 'a"; b\\\n' + "c" * 100
    trace = program.replay(write(program, hostname=odd))[1]
    assert trace.hostname == "a___b__" + "c" * 56
    assert trace.named(":node")[0]["hostname"] == odd


def test_a_date_that_babeltrace_cannot_read(program):
    with Run(program.work / "run.db") as run:
        run.call("sound", 5, 6)
        run.call("damaged", 7, 2**62 - 1)
    late = ("--offset", f"{2**62 + 1}ns")
    assert "after the year 2262" in program.refuses("replay", run.path, *late)
    assert len(program.replay(run.path, "--exclude-name", "damaged", *late)[1].timed()) == 2


def test_wall_clock_times_are_converted_through_the_offset_of_a_trace(program, work):
    """The thread is blocked for 7 ms of the gap between two kernels."""
    elements = kineto.step(S, 1) + kineto.step(S + 10_000_000, 2)
    (work / "run.json").write_text(kineto.dumps(kineto.document(elements)))
    report, result = program.replay("run.json")
    assert report["clock"]["basis"] == "unix_time"
    assert result.offset_ns + result.timed()[0].time == kineto.BASE_NS + S

    first = kineto.BASE_NS + S - kernel_trace.OFFSET_NS
    events = [
        ("sched_switch", -1000, {"next_tid": kineto.PID}),
        ("sched_switch", 1_000_000, {"prev_tid": kineto.PID, "prev_state": 1}),
        ("sched_waking", 8_000_000, {"tid": kineto.PID}),
        ("sched_switch", 8_005_000, {"next_tid": kineto.PID}),
    ]
    body = b"".join(kernel_trace.encode(name, first + at, fields) for name, at, fields in events)
    kernel_trace.write_metadata(work / "system")
    packet = kernel_trace.packet(0, first - S, first + S, body, 0)
    (work / "system/channel0_0").write_bytes(packet)

    report, result = program.replay("run.json", "--align-with", "system")
    shift = (report["clock"]["shift_basis"], report["clock"]["shift_ns"])
    assert shift == ("wall_clock", -kernel_trace.OFFSET_NS)
    assert (result.offset_ns, result.timed()[0].time) == (kernel_trace.OFFSET_NS, first)
    (gpu,) = program.report("idle", "run.json", "--system", "system")["gpus"]
    assert sum(c["time_ns"] for c in gpu["causes"] if c["state"] == "blocked") == 7_000_000
    assert "good to some microseconds" in program.run("idle", "run.json", "--system=system").stdout
