"""Checks what tests/kernel/run has brought out of the virtual machine."""

import os
import subprocess
from pathlib import Path

import pytest

from support import brackets

RESULTS = Path(os.environ["ROCM_LTTNG_KERNEL_RESULTS"])


@pytest.mark.parametrize("way", ["after", "record", "original"])
def test_every_event_lies_between_its_system_calls(way):
    assert brackets.count(brackets.KERNEL, RESULTS / way) == (10_000, 10_000)


@pytest.mark.parametrize("way", ["after", "record"])
def test_babeltrace2_shows_them_there_too(way):
    assert brackets.count(brackets.KERNEL, RESULTS / way, shown_order=True) == (10_000, 10_000)


def test_record_has_userspace_and_what_the_kernel_analyses_need():
    assert brackets.count(brackets.USERSPACE, RESULTS / "record") == (10_000, 10_000)
    assert "Kernel events lost: 0" in (RESULTS / "record.log").read_text()
    text = subprocess.check_output(["babeltrace2", RESULTS / "record"], text=True)
    for event in ("sched_switch", "sched_waking", "irq_softirq_entry", "statedump_process_state"):
        assert f"{event}:" in text
