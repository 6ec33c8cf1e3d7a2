"""The diagnoses of --explain as events, read through the Babeltrace plugin."""

import re
from collections import Counter

import pytest

from harness import SOURCE
from support import idle_oracle
from support.rocpd import Run
from test_plugin import host_of_plugin

MS = 1_000_000
TRAINER = SOURCE / "tests/data/idle/trainer"
FIELD = re.compile(r'(\w+) = ("(?:[^"\\]|\\.)*"|-?\d+)')


def diagnoses(program, path, more=""):
    """The starts of each kind of interval, with their fields and their `time`."""
    babeltrace = host_of_plugin(program, "babeltrace2", checks_leaks=True)
    source = ("--component=source.rocm.RocmSource", f'--params=db-path="{path}",explain=true{more}')
    found, ends = {}, Counter()
    for line in babeltrace.run(*source, "--clock-cycles", "--no-delta").stdout.splitlines():
        if match := re.match(r"\[(\d+)\].* rocm_analysis:(\w+)_(start|end): ", line):
            fields = FIELD.findall(line[match.end() :])
            event = {key: text[1:-1] if text[0] == '"' else int(text) for key, text in fields}
            ends[match[2]] += match[3] == "end"
            if match[3] == "start":
                found.setdefault(match[2], []).append(event | {"time": int(match[1])})
    assert ends == {kind: len(starts) for kind, starts in found.items()}
    return found


@pytest.fixture
def job(work):
    """Two ranks take eight steps. Rank 1 loads for 3 ms longer, so rank 0 waits for it."""
    for rank in range(2):
        with Run(work / f"{rank}.db", f"0000002b-0000-7000-8000-00000000000{rank}") as run:
            sql = f"UPDATE {run.table('info_process')} SET environment = ?"
            run.db.execute(sql, (f'{{"RANK": "{rank}"}}',))
            for step in range(1, 9):
                at, ready = step * 10 * MS, step * 10 * MS + (1 + 3 * rank) * MS
                run.marker(f"iteration {step}", at, at + 9 * MS)
                run.marker("load", at + 1, ready)
                run.call("hipLaunchKernel", ready, ready + 1000)
                run.kernel("gemm", ready + 2000, ready + 2 * MS, 1 + rank)
                run.call("hipLaunchKernel", ready + 3000, ready + 4000)
                run.kernel("ncclDevKernel_Generic", ready + 2 * MS, at + 8 * MS, 1 + rank)
    return work


def test_idle_causes_waits_and_steps(program, job):
    found = diagnoses(program, job)
    for agent, gpu in idle_oracle.examine(job / "0.db", job / "1.db").items():
        expected, ours = Counter(), Counter()
        for (kind, _, _), ns in gpu.totals().items():
            expected[kind] += ns
        for event in found["idle"]:
            ours[event["category"]] += event["duration"] * (event["agent"] == agent)
        assert ours == expected
    assert "load: own code" in {event["name"] for event in found["idle"]}
    assert [(e["time"], e["duration"], e["name"], e["agent"]) for e in found["wait"]] == [
        (step * 10 * MS + 3 * MS, 3 * MS, "rank 1", 0) for step in range(1, 9)
    ]
    assert Counter(e["name"] for e in found["step"]) == {f"step {n}": 2 for n in range(1, 9)}
    assert "thread_state" not in found


def test_a_filter_chooses_diagnoses_and_changes_none(program, job):
    whole, part = diagnoses(program, job), diagnoses(program, job, ",rank=0")
    assert part == {kind: [e for e in events if e["run"] == 0] for kind, events in whole.items()}


def test_thread_states_of_a_recording(program):
    found = diagnoses(program, TRAINER)
    states = found["thread_state"]
    assert all(a["time"] + a["duration"] <= b["time"] for a, b in zip(states, states[1:]))
    preempted = sum(e["duration"] for e in states if e["name"].startswith("preempted by backup"))
    idle = sum(e["duration"] for e in found["idle"] if "preempted by backup" in e["name"])
    assert preempted >= idle > 80 * MS
    assert any(e["category"] == "blocked" and "syscall=read" in e["args"] for e in states)
