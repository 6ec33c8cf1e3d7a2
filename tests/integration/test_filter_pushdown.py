"""Rows that a filter drops are passed over early, and that changes no event and no count."""

import random
import shutil

import pytest

from support import oracle, pages, workload
from support.rocpd import GPU0, PID, Run
from support.schema4 import name

T = 5_000_000_000
MIDDLE = workload.BOOTED_NS + 350 * workload.STEP_NS
WINDOW = ("--begin", str(MIDDLE), "--end", str(MIDDLE + 3 * workload.STEP_NS))


@pytest.fixture(scope="module")
def long(public):
    """Its large tables are read in several blocks."""
    return workload.write(public / "pushdown.db", 700)


def starts(trace):
    return [event for event in trace.timed() if not event.name.endswith("_end")]


def meets(time, duration, begin, end):
    return time <= end and time + duration >= begin


def test_a_narrow_window(program, long):
    rows = oracle.expected_rows(long)
    first = min(row["time"] for row in rows)
    last = max(row["time"] + row.get("duration", 0) for row in rows)
    begin, end = (first + (last - first) * share // 100 for share in (50, 51))
    wanted = {
        (row.pop("event"), row["id"]): row
        for row in rows
        if meets(row["time"], row.get("duration", 0), begin, end)
    }
    report, trace = program.replay(long, "--begin", "50%", "--end", "51%")
    assert (report["filtered_rows"], report["remarks"]) == (len(rows) - len(wanted), {})
    assert len(starts(trace)) == len(wanted) > 0
    for event in starts(trace):
        row = wanted[event.name, event["id"]]
        assert event.time == row.pop("time")
        assert {key: event[key] for key in row} == {
            k: v if v != "" else "-" for k, v in row.items()
        }


@pytest.mark.parametrize("table, words", [("event", WINDOW), ("arg", ("--no-args",))])
def test_what_is_not_needed_is_not_read(program, long, table, words):
    path = shutil.copyfile(long, program.work / "run.db")
    pages.write(path, pages.leaves(path, name(table))[3].number)
    assert program.report("info", path, status=3)["rejected_rows"] > 0
    report, sound = (program.report("info", each, *words) for each in (path, long))
    assert (report["events"], report["filtered_rows"]) == (sound["events"], sound["filtered_rows"])


def test_damage_that_the_pushdown_meets_is_counted_once(program, long):
    path = shutil.copyfile(long, program.work / "run.db")
    pages.write(path, pages.leaves(path, name("region"))[3].number)
    whole, cut = (program.report("info", path, *words, status=3) for words in ((), WINDOW))
    assert cut["rejected"] == whole["rejected"]
    assert cut["events"] == program.report("info", long, *WINDOW)["events"]


def fill_with_oddities(run, dice):
    """Shared, missing and dangling events, unsound rows, and numbers that are stored as text."""
    run.db.execute(f"ALTER TABLE {run.table('pmc_event')} ADD sample_id")
    events = []
    for _ in range(150):
        start = T + dice.randrange(10_000)
        end = dice.choice([start + dice.randrange(600)] * 12 + [0, start - 1, str(start + 9)])
        row = {"tid": dice.choice((PID, PID + 1, 7))}
        if events and dice.random() < 0.15:
            row["event_id"] = dice.choice((None, 10**12, -4, *events[-3:]))
        kind = dice.randrange(6)
        if kind == 0:
            event = run.kernel("k", start, end, **row)
        elif kind == 1:
            block = {"agent_id": GPU0, "address": dice.randrange(1, 4), "size": start - T}
            event = run.memory(dice.choice(("ALLOC", "FREE")), start, end, **block, **row)
        elif kind == 2:
            shared = dice.choice(events[-2:] + [run.event("smi")])
            event = run.sample("power", dice.choice([start] * 9 + [0]), shared)
        else:
            category = ("HIP_RUNTIME_API", "HSA_CORE_API", "host")[kind - 3]
            event = run.call("f", start, end, category, {"n": start}, **row)
        events.append(event)
        if dice.random() < 0.4:
            value = dice.choice((1.5, 2, 3, 4, "many"))
            owner, sample = dice.choice([event] * 9 + [None]), dice.choice([None] * 9 + [1])
            run.counter("waves", value, owner, sample_id=sample)


def in_window(event):
    return meets(event.time, event.fields.get("duration", 0), T + 4000, T + 6000)


FILTERS = {
    f"--begin {T + 4000} --end {T + 6000}": in_window,
    f"--tid {PID + 1},-1": lambda event: event["tid"] != PID,
    "--category counter,hsa": lambda event: event.channel in ("counter", "hsa_core"),
    "--exclude-category hip,counter": lambda event: event.channel not in ("hip_runtime", "counter"),
    "--min-duration 300ns": lambda event: event.fields.get("duration", 300) >= 300,
}


@pytest.mark.parametrize("seed", range(2))
def test_odd_rows_fare_as_without_a_filter(program, seed):
    with Run(program.work / "run.db") as run:
        fill_with_oddities(run, random.Random(seed))

    def plain(events):
        events = sorted(events, key=lambda event: event.channel)
        return [(event.name, event.time, event.fields | {"lane": 0}) for event in events]

    whole, everything = program.replay(run.path, status=3)
    for words, keeps in FILTERS.items():
        report, trace = program.replay(run.path, *words.split(), status=3)
        wanted = list(filter(keeps, starts(everything)))
        assert plain(starts(trace)) == plain(wanted) != [], words
        assert report["filtered_rows"] == len(starts(everything)) - len(wanted) > 0, words
        assert report["rejected"] == whole["rejected"], words
        assert all(count <= whole["remarks"][key] for key, count in report["remarks"].items())


def test_no_args_keeps_a_marker_its_name(program):
    with Run(program.work / "run.db") as run:
        event = run.event("MARKER_CORE_RANGE_API", extdata='{"message": "step", "more": 1}')
        run.call("roctxThreadRangeA", T, T + 9, event_id=event)
    (start,) = program.replay(run.path, "--no-args")[1].named("_start")
    assert (start["name"], start["extdata"]) == ("step", "-")
