"""Thousands of crossing ranges on one thread. tests/benchmark/crossing.py measures their cost."""

import json
from collections import Counter

import pytest

from support import crossing

COUNT = 3000


@pytest.fixture(scope="module")
def database(public):
    return crossing.write(public / "crossing.db", COUNT)


def innermost_ns():
    """Each range is innermost until the next one starts, and the last one until it ends."""
    times = Counter()
    for i in range(COUNT):
        times[f"range {i % 7}"] += crossing.STEP_NS * (COUNT if i == COUNT - 1 else 1)
    return times


def test_each_range_has_a_lane_of_its_own(program, database):
    _, trace = program.replay(database)
    lanes = [event["lane"] for event in trace.named("marker_start")]
    assert lanes == list(range(COUNT))
    entries = json.loads(program.run("export", database, "-o", "-").stdout)["traceEvents"]
    assert len({entry["tid"] for entry in entries if entry.get("cat") == "marker"}) == COUNT


def test_time_belongs_to_the_range_that_started_last(program, database):
    rows = program.report("summary", database)["profile"]
    assert {r["name"]: r["self_ns"] for r in rows if r["category"] == "marker"} == innermost_ns()
    (gpu,) = program.report("idle", database)["gpus"]
    found = {cause["marker"]: cause["time_ns"] for cause in gpu["causes"] if cause["marker"]}
    assert found == innermost_ns()
