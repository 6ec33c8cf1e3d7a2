"""Checks the kernel trace that tests/kernel/run recorded on a disk that was full for a while."""

import json
import os
import subprocess
from pathlib import Path

RESULTS = Path(os.environ["ROCM_LTTNG_KERNEL_RESULTS"])
PROGRAM = Path(__file__).resolve().parents[2] / "build/rocm-lttng"


def test_record_says_that_the_trace_is_incomplete():
    log = (RESULTS / "full.log").read_text()
    assert "kernel trace is incomplete" in log and "status 3" in log, log
    subprocess.run(["babeltrace2", "-o", "dummy", RESULTS / "full/system"], check=True)


def test_idle_does_not_know_the_missing_time():
    output = subprocess.check_output([PROGRAM, "idle", RESULTS / "full", "--json"])
    gaps = {gap["ended_by"]: gap["causes"] for gap in json.loads(output)["gaps"]}
    assert sum(c["time_ns"] for c in gaps["after_resume"] if c["reason"] == "lost_events") > 1e9
    # The nap came before the disk was full, but its events may still have been in LTTng's buffers.
    nap = gaps["after_nap"][0]
    assert nap["syscall"] == "clock_nanosleep" or nap["reason"] == "lost_events", nap
