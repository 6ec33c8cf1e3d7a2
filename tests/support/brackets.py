"""Counts replayed events that lie, by raw clock value, between the live events around them."""

import re
import subprocess
from pathlib import Path

USERSPACE = ('msg = "before"', 'msg = "after"')
KERNEL = ("syscall_exit_getppid:", "syscall_entry_getuid:")


def count(marks: tuple[str, str], *traces: Path, shown_order: bool = False) -> tuple[int, int]:
    """How many replayed events are alone between the two marks, and how many there are.

    With `shown_order`, by the order in which babeltrace2 prints them, which depends on offsets too.
    """
    text = subprocess.check_output(["babeltrace2", "--clock-cycles", *traces], text=True)
    timeline = []
    for line in text.splitlines():
        if marks[0] in line or marks[1] in line:
            timeline.append((int(line[1:21]), "<" if marks[0] in line else ">"))
        elif re.search(r" rocm_(api|gpu):", line):
            timeline.append((int(line[1:21]), "="))
    # "<", "=" and ">" sort in that order, which settles equal times.
    letters = "".join(letter for _, letter in (timeline if shown_order else sorted(timeline)))
    return letters.count("<=>"), letters.count("=")
