"""Checks the collector's recordings, which tests/kernel/run brings out of the virtual machine."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

RESULTS = Path(os.environ["ROCM_LTTNG_KERNEL_RESULTS"]) / "collector"
PROGRAM = Path(__file__).resolve().parents[2] / "build/rocm-lttng"


def explain(folder, source, *arguments):
    command = [PROGRAM, "idle", folder, "--top", "0", "--json", *arguments]
    report = json.loads(subprocess.check_output(command))
    assert report["nodes"][0]["source"] == source
    return {gap["ended_by"]: gap for gap in report["gaps"]}


def time_in(gap, key, *values):
    return sum(cause["time_ns"] for cause in gap["causes"] if cause[key] in values)


def wake_up_latencies(trace, tid):
    """The times from each wake-up of the thread until it gets a CPU, as babeltrace2 shows them."""
    woken = None
    for line in subprocess.check_output(["babeltrace2", "--clock-cycles", trace]).splitlines():
        if re.search(rb"sched_waking: .* tid = %d," % tid, line):
            woken = int(line[1:21])
        elif woken and re.search(rb"sched_switch: .* next_tid = %d," % tid, line):
            yield woken, int(line[1:21])
            woken = None


def test_switches_agree_with_lttng_modules():
    folder = RESULTS / "both"
    ours = explain(folder, "switches", "--system", folder / "system/linux")
    theirs = explain(folder, "lttng")
    assert len(ours) == 5 and ours.keys() == theirs.keys()
    latencies = list(wake_up_latencies(folder / "system/kernel", ours["after_nap"]["tid"]))
    for kernel, gap in ours.items():
        other = theirs[kernel]
        # Switch records count the time from a wake-up until the thread gets a CPU as blocked.
        latency = sum(max(min(b, gap["end_ns"]) - max(a, gap["begin_ns"]), 0) for a, b in latencies)
        expected = {
            "running": time_in(other, "state", "running", "interrupted"),
            "blocked": time_in(other, "state", "blocked") + latency,
            "preempted": time_in(other, "state", "preempted", "runnable") - latency,
        }
        for state, ns in expected.items():
            difference = (time_in(gap, "state", state) - ns) / gap["idle_ns"]
            print(f"{kernel} {state}: {difference:+.2%}")
            assert abs(difference) <= 0.02, (gap, other)


@pytest.mark.parametrize("name", ["tracepoints", "switches", "proc", "inside"])
def test_throttling_is_named(name):
    gap = explain(RESULTS / name, "switches" if name == "inside" else name)["after_busy"]
    off_cpu = gap["idle_ns"] - time_in(gap, "state", "running", "interrupted")
    throttled = time_in(gap, "detail", "throttled")
    print(name, f"{throttled / 1e6:.1f} of {off_cpu / 1e6:.1f} ms")
    assert gap["causes"][0]["detail"] == "throttled", gap
    assert throttled >= (0.8 if name == "proc" else 0.9) * off_cpu, gap
