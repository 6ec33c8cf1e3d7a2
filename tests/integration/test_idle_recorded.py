"""`idle` on real kernel traces with planted causes. tests/kernel/run runs this on fresh ones."""

import os
import re
import shutil
import subprocess
import tarfile
from collections import Counter
from pathlib import Path

import pytest

from harness import SOURCE
from support import idle_oracle, oracle

DATA = SOURCE / "tests/data/idle"
SAMPLES = SOURCE.parent / "shared"
MS = 1_000_000

# By the kernel that follows the scene: what was planted, and for how long at least.
SCENES = {
    "embedding": ({"state": "blocked", "syscall": "clock_nanosleep"}, "poll for work", 60),
    "conv2d_forward": ({"state": "blocked", "syscall": "read", "by": "loader"}, "load batch", 120),
    "batch_norm": ({"state": "preempted", "by": "backup"}, "augment", 80),
    "gemm": ({"state": "running"}, "collate", 50),
}
COARSE = {"running": "on_cpu", "interrupted": "on_cpu", "blocked": "asleep"}
COARSE |= {"preempted": "waiting", "runnable": "waiting"}


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    if "ROCM_LTTNG_KERNEL_RESULTS" in os.environ:
        return Path(os.environ["ROCM_LTTNG_KERNEL_RESULTS"]) / "idle"
    folder = tmp_path_factory.mktemp("idle")
    with tarfile.open(DATA / "others.tar.xz") as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(folder)
    (folder / "trainer").symlink_to(DATA / "trainer")
    return folder


def time_in(entry, **wanted):
    return sum(cause["time_ns"] for cause in entry["causes"] if wanted.items() <= cause.items())


def check_scenes(report, kernels):
    gaps = [gap for gap in report["gaps"] if gap["ended_by"] in SCENES]
    assert sorted(gap["ended_by"] for gap in gaps) == sorted(kernels)
    for gap in gaps:
        planted, marker, planted_ms = SCENES[gap["ended_by"]]
        top = gap["causes"][0]
        assert (planted | {"cause": "own_code", "marker": marker}).items() <= top.items(), gap
        assert top["time_ns"] >= 0.9 * planted_ms * MS, gap
    for gpu in report["gpus"]:
        assert time_in(gpu, state="unknown") == 0


def babeltrace2(trace):
    command = ["babeltrace2", "--clock-cycles", "--no-delta", trace]
    return subprocess.run(command, text=True, capture_output=True, check=True, env={"TZ": "UTC"})


def states_by_text(lines, tid, begin, end):
    """The time on a CPU, asleep and waiting for a CPU, from babeltrace2's own output."""
    times, state, since = Counter(), None, 0
    for line in lines:
        if left := re.search(rf"sched_switch:.* prev_tid = {tid},.* prev_state = (\d+)", line):
            new = "asleep" if int(left[1]) % 256 else "waiting"
        elif re.search(rf"sched_switch:.* next_tid = {tid},", line):
            new = "on_cpu"
        elif state == "asleep" and re.search(rf"sched_wak(ing|eup):.* tid = {tid},", line):
            new = "waiting"
        else:
            continue
        time = min(max(int(line[1:21]), begin), end)
        times[state] += time - since if state else 0
        state, since = new, time
    times[state] += end - since
    return +times


def test_a_folder_from_record_needs_no_option(program, recorded):
    report = program.report("idle", recorded / "trainer", "--top", "0")
    check_scenes(report, [*SCENES, "conv2d_forward"])
    assert report["nodes"][0]["shift_basis"] == "recorded"
    idle_oracle.check(report, *(recorded / "trainer/profile").glob("*.db"))
    # The call spins by the clock, and an emulated timer interrupt takes a fair part of that.
    on_cpu = [
        time_in(report["gpus"][0], name="hipMalloc", state=s) for s in ("running", "interrupted")
    ]
    assert sum(on_cpu) >= 0.9 * 12 * MS and on_cpu[0] > on_cpu[1]
    assert time_in(report["gpus"][0], cause="copy") == 18 * MS


def test_states_agree_with_babeltrace2_to_the_nanosecond(program, recorded):
    folder = recorded / "trainer"
    (database,) = (folder / "profile").glob("*.db")
    sql = """SELECT start, "end", R.tid, json_extract(extdata, '$.message') AS marker
        FROM {region} R JOIN {event} E ON E.id = R.event_id WHERE marker != 'upload'"""
    report = program.report("idle", folder, "--top", "0")
    shift = report["nodes"][0]["shift_ns"]
    lines = babeltrace2(folder / "system").stdout.splitlines()
    lines = [line for line in lines if "sched_" in line]
    scenes = oracle.query(database, sql)
    assert len(scenes) == 6
    for row in scenes:
        (gap,) = [gap for gap in report["gaps"] if gap["begin_ns"] < row["end"] < gap["end_ns"]]
        ours = Counter()
        for cause in gap["causes"]:
            if cause["marker"] == row["marker"]:
                ours[COARSE[cause["state"]]] += cause["time_ns"]
        assert ours == states_by_text(lines, row["tid"], row["start"] + shift, row["end"] + shift)


def test_the_times_of_day_are_those_that_viewers_show(program, recorded):
    text = program.run("idle", recorded / "trainer", environment={"TZ": "UTC"}).stdout
    begin, end = re.search(r"\(([\d:.]+) to ([\d:.]+)\)", text).groups()
    command = ["babeltrace2", recorded / "trainer/gpu", "--begin", begin, "--end", end]
    shown = subprocess.check_output(command, text=True, env={"TZ": "UTC"}).splitlines()
    kernels = [line for line in shown if "kernel_dispatch_" in line]
    assert [line[1:19] for line in kernels] == [begin, end]


@pytest.mark.parametrize("name", ["container", "contexts"])
def test_a_thread_in_a_pid_namespace_is_found(program, recorded, name):
    """By its fork, or by the contexts of its events. Its id is another task's in the kernel."""
    report = program.report("idle", recorded / name)
    check_scenes(report, SCENES)
    assert {(gap["pid"], gap["tid"] < 10) for gap in report["gaps"]} == {(1, True)}


def test_two_namespaces_with_the_same_ids_stay_apart(program, recorded):
    report = program.report("idle", recorded / "twins")
    assert {(gap["pid"], gap["tid"]) for gap in report["gaps"]} == {(1, 1)}
    check_scenes(report, 2 * ["embedding", "gemm"])


def test_a_container_of_another_name_needs_a_word(program, recorded):
    arguments = ("idle", recorded / "container/profile", "--system")
    system = recorded / "container/system"
    assert "--allow-mismatch" in program.refuses(*arguments, system)
    check_scenes(program.report(*arguments, system, "--allow-mismatch"), SCENES)
    check_scenes(program.report(*arguments, f"box={system}"), SCENES)


def test_interrupts_are_named(program, recorded):
    gaps = {gap["ended_by"]: gap for gap in program.report("idle", recorded / "interrupts")["gaps"]}
    assert gaps["embedding"]["causes"][0]["by"] == "a timer"
    assert time_in(gaps["gemm"], state="interrupted", by="a timer") > 0
    text = babeltrace2(recorded / "interrupts/system").stdout
    edges = re.findall(r"\[(\d+)\].* irq_softirq_(?:entry|exit):.*vec = 3 ", text)
    received_ns = sum(map(int, edges[1::2])) - sum(map(int, edges[::2]))
    found_ns = time_in(gaps["softmax"], state="interrupted", by="softirq NET_RX")
    # The timer interrupts a soft interrupt too.
    nested_ns = time_in(gaps["softmax"], state="interrupted") - found_ns
    assert len(edges) == 80 and received_ns - nested_ns <= found_ns <= received_ns


def test_a_rotated_session_is_one_trace(program, recorded):
    folder = recorded / "rotated"
    report = program.report("idle", folder / "profile", "--system", folder / "system")
    check_scenes(report, ["conv2d_forward", "batch_norm"])


@pytest.mark.parametrize("damage", ["none", "absent", "behind", "unclosed"])
def test_a_trace_has_the_range_of_its_packets_whatever_its_indexes(program, recorded, damage):
    system = shutil.copytree(recorded / "rotated/system", program.work / "system")
    indexes = sorted(system.rglob("*.idx"))
    for index in indexes[-2:] if damage != "none" else ():
        data = index.read_bytes()
        size = int.from_bytes(data[12:16], "big")
        index.unlink()
        if damage == "behind":
            index.write_bytes(data[:-size])
        elif damage == "unclosed":
            index.write_bytes(data[: 32 - size] + bytes(8) + data[40 - size :])
    # An entry's fourth and fifth numbers are the packet's times.
    sound = [path.read_bytes() for path in (recorded / "rotated/system").rglob("*.idx")]
    first = min(int.from_bytes(data[40:48], "big") for data in sound)
    last = max(int.from_bytes(data[-40:-32], "big") for data in sound)
    arguments = ("idle", recorded / "rotated/profile", "--system", system, "--shift", "1000s")
    assert f"from {first / 1e9:.6f} s to {last / 1e9:.6f} s" in program.refuses(*arguments)


def test_time_with_lost_events_is_unknown(program, recorded):
    report = program.report("idle", recorded / "lost", "--top", "0")
    (flood,) = [gap for gap in report["gaps"] if gap["ended_by"] == "reduce"]
    assert "Tracer discarded" in babeltrace2(recorded / "lost/system").stderr
    # The scene sleeps for this long while the tracer's buffers are full.
    assert time_in(flood, marker="flood", state="unknown", reason="lost_events") >= 60 * MS
    assert time_in(flood, marker="flood", state="blocked") == 0
    sleeps = [gap for gap in report["gaps"] if time_in(gap, syscall="clock_nanosleep") > 54 * MS]
    assert {gap["begin_ns"] > flood["begin_ns"] for gap in sleeps} == {False, True}


def test_a_wrong_shift_gives_no_cause(program, recorded):
    (gpu,) = program.report("idle", recorded / "container", "--shift", "-15ms")["gpus"]
    assert {cause["state"] for cause in gpu["causes"]} == {None, "unknown"}
    assert gpu["causes"][0]["reason"] == "thread_mismatch"


@pytest.mark.parametrize(
    "database", [*SAMPLES.glob("cases/planted.db")], ids=lambda path: path.name
)
def test_the_planted_sample(program, database):
    report = program.report("idle", database, "--system", SAMPLES / "traces/planted")
    planted = [
        {"state": "blocked", "syscall": "clock_nanosleep"},
        {"state": "blocked", "syscall": "read", "by": "loader"},
        {"state": "preempted", "by": "hog"},
        {"state": "running"},
    ]
    gaps = sorted(report["gaps"], key=lambda gap: gap["begin_ns"])
    for gap, cause in zip(gaps, planted, strict=True):
        assert cause.items() <= gap["causes"][0].items()
        assert gap["causes"][0]["time_ns"] >= 0.9 * max(50 * MS, gap["idle_ns"])
