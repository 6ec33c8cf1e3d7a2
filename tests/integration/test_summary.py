"""`summary` against plain SQL, against a count of each nanosecond, and with planted anomalies."""

import csv
import io
import json
import random
import sqlite3
import statistics
import subprocess
from collections import Counter, defaultdict
from contextlib import closing

import pytest
from harness import SOURCE

from support import oracle
from support.rocpd import CPU, GPU0, GPU1, PID, SECRET, Run
from support.rpd import Rpd

SAMPLES = SOURCE.parent / "shared"
ROCPD = sorted([*SAMPLES.glob("db/rocprof*.db"), *SAMPLES.glob("cases/*.db")])
RPD = sorted(SAMPLES.glob("db/*.rpd"))
KERNEL_STATS = sorted(SAMPLES.glob("samples/*/*_kernel_stats.csv"))
T, US, MS = 5_000_000_000, 1000, 1_000_000
SECTIONS = (
    "gpu_time engines activity categories profile workgroups memory slow_calls first_calls lagging"
)
MANGLED = "_ZN2at6native4fillIfLi4EEEvPT_i.kd"


def summary(program, *arguments, **options):
    return program.report("summary", *arguments, **options)


def cut(name):
    """Both sides of a comparison lose the end of a name that the reader may have cut."""
    return (name or "-").encode()[:990]


def sql_durations(database):
    found = defaultdict(list)
    for row in (row for sql in oracle.QUERIES[:4] for row in oracle.query(database, sql)):
        category = row["event"].partition(":")[2].removesuffix("_start")
        if category == "region" and row["category"]:
            category = f"region:{row['category']}"
        found[category, row.get("operation") or row["name"]].append(row)
    return found


def check_against_sql(program, database, status=0):
    result = summary(program, database, "--top", "0", status=status)
    wanted = sql_durations(database)
    totals = Counter()
    for (category, _), rows in wanted.items():
        totals[category] += sum(row["duration"] for row in rows)
    assert {row["category"]: row["total_ns"] for row in result["categories"]} == totals

    lines = defaultdict(list)
    for line in result["profile"]:
        lines[line["category"], cut(line["name"])].append(line)
    assert len(result["profile"]) == len(wanted) > 0
    for (category, name), rows in wanted.items():
        line = lines[category, cut(name)].pop()
        times = [row["duration"] for row in rows]
        exact = (line["calls"], line["total_ns"], line["min_ns"], line["max_ns"])
        assert exact == (len(times), sum(times), min(times), max(times)), line
        assert line["mean_ns"] == pytest.approx(sum(times) / len(times), abs=0.5)
        assert line["stddev_ns"] == pytest.approx(
            statistics.stdev(times * (1 + (len(times) < 2))), abs=0.51
        )
        assert line["percent"] == pytest.approx(100 * sum(times) / totals[category])
        if category == "memory_copy":
            assert line["bytes"] == sum(row["size"] for row in rows)
            assert line["bytes_per_second"] == pytest.approx(1e9 * line["bytes"] / sum(times))
    return result


def test_example(program, example):
    result = check_against_sql(program, example)
    assert result["status"] == "complete"
    assert SECRET not in json.dumps(result)
    assert result["slow_calls"] == result["first_calls"] == result["lagging"] == []


# These files are not part of the project, so their absence is no failure.
@pytest.mark.parametrize("database", ROCPD, ids=[path.stem for path in ROCPD])
def test_sample_databases(program, database):
    unsound = oracle.query(database, "SELECT 1 FROM {region} R WHERE NOT (%s)" % oracle.SOUND)
    result = check_against_sql(program, database, status=3 if unsound else 0)
    assert "canary" not in json.dumps(result)
    # The view also counts unsound rows.
    if unsound or not oracle.query(
        database, "SELECT 1 FROM sqlite_master WHERE name = 'top_kernels'"
    ):
        return
    kernels = {
        row["name"]: row for row in result["profile"] if row["category"] == "kernel_dispatch"
    }
    view = oracle.query(database, "SELECT * FROM top_kernels")
    assert len(view) == len(kernels)
    for row in view:
        line = kernels[row["name"]]
        assert (line["calls"], line["total_ns"] / 1000) == (
            row["total_calls"],
            row["total_duration"],
        )
        assert line["percent"] == pytest.approx(row["percentage"])


@pytest.mark.parametrize("database", RPD, ids=[path.stem for path in RPD])
def test_legacy_sample_databases(program, database):
    profile = summary(program, database, "--top", "0")["profile"]
    sums = """count(*), sum("end" - start) FROM {} GROUP BY 1"""
    with closing(sqlite3.connect(f"{database.as_uri()}?immutable=1", uri=True)) as db:
        work = db.execute("SELECT iif(description = '', opType, description), " + sums.format("op"))
        wanted = {True: sorted((cut(name), *rest) for name, *rest in work)}
        calls = db.execute(
            "SELECT iif(apiName = 'UserMarker', args, apiName), "
            + sums.format("""api WHERE "end" > start OR apiName != 'UserMarker'""")
        )
        wanted[False] = sorted((cut(name), *rest) for name, *rest in calls)
    for on_gpu, rows in wanted.items():
        assert rows == sorted(
            (cut(line["name"]), line["calls"], line["total_ns"])
            for line in profile
            if (line["category"] in ("kernel_dispatch", "memory_copy")) == on_gpu
        )


@pytest.mark.parametrize("stats", KERNEL_STATS, ids=[path.stem for path in KERNEL_STATS])
def test_the_profile_equals_the_statistics_of_rocprofv3(program, stats):
    lines = {cut(line["name"]): line for line in summary(program, stats.parent)["profile"]}
    rows = list(csv.DictReader(io.StringIO(stats.read_text())))
    assert len(rows) == len(lines)
    keys = "calls total_ns mean_ns percent min_ns max_ns stddev_ns".split()
    for name, *figures in (row.values() for row in rows):
        ours = [lines[cut(name)][key] for key in keys]
        assert ours == pytest.approx([float(figure) for figure in figures], abs=0.51), name


@pytest.mark.parametrize("seed", range(4))
def test_self_time_and_busy_time_by_counting_each_nanosecond(program, seed):
    dice = random.Random(seed)
    calls, kernels = [], []
    with Run(program.work / "run.db") as run:
        for number in range(150):
            start = T + dice.randrange(600)
            end = start + dice.choice((0, 1, 3, dice.randrange(50)))
            if number % 2:
                calls.append((start, -end, number, PID + dice.randrange(2), f"f{number % 9}"))
                category = dice.choice(("HIP_RUNTIME_API", "HSA_CORE_API", "MARKER_CORE_API"))
                run.call(calls[-1][4], start, end, category, tid=calls[-1][3])
            else:
                kernels.append((start, end, dice.choice((GPU0, GPU1))))
                run.kernel(f"k{number % 5}", *kernels[-1], queue_id=dice.randrange(3))
    result = summary(program, "run.db")

    owners = {}
    for start, end, _, tid, name in sorted(calls):
        owners |= {(tid, moment): name for moment in range(start, -end)}
    found = Counter()
    for line in result["profile"]:
        found[line["name"]] += line["self_ns"] * (line["category"] != "kernel_dispatch")
    assert +found == Counter(owners.values())

    span = max(end for _, end, _ in kernels) - min(kernels)[0]
    assert [engine["agent"] for engine in result["engines"]] == [0, 1]
    for engine in result["engines"]:
        mine = [range(start, end) for start, end, gpu in kernels if gpu - GPU0 == engine["agent"]]
        busy = len(set().union(*mine))
        assert (engine["busy_ns"], engine["span_ns"], engine["calls"]) == (busy, span, len(mine))
        rows = [row for row in result["activity"] if row["agent"] == engine["agent"]]
        assert sum(row["total_ns"] for row in rows if row["kind"] == "work") == busy
        assert sum(row["total_ns"] for row in rows) == span


@pytest.mark.parametrize("seed", range(3))
def test_gpu_time_by_counting_each_nanosecond(program, seed):
    dice = random.Random(seed)
    kinds = {"gemm": 0, "x_ncclKernel": 1, "halo_x": 1, "__amd_rocclr_copyBuffer": 2, None: 2}
    owners = {GPU0: {}, GPU1: {}}
    with Run(program.work / "run.db") as run:
        for _ in range(120):
            start, gpu = T + dice.randrange(2000), dice.choice((GPU0, GPU1))
            end, name = start + dice.randrange(1, 60), dice.choice(list(kinds))
            run.kernel(name, start, end, gpu) if name else run.copy(start, end, CPU, gpu, 8)
            for moment in range(start, end):
                owners[gpu][moment] = min(kinds[name], owners[gpu].get(moment, 3))
    rows = summary(program, "run.db", "--collective", "halo")["gpu_time"]
    assert [(row["node"], row["agent"], row["rank"]) for row in rows] == [
        ("gpu-node", agent, None) for agent in (0, 1)
    ]
    for row, moments in zip(rows, owners.values()):
        wanted = Counter(moments.get(at, 3) for at in range(min(moments), max(moments) + 1))
        keys = ("compute_ns", "communication_ns", "copy_ns", "nothing_ns")
        assert [row[key] for key in keys] == [wanted[kind] for kind in range(4)]


@pytest.mark.parametrize(
    "gpus, copies", [([GPU1], {1: 50}), ([GPU0, GPU1], {0: 0, 1: 0, None: 50})]
)
def test_a_copy_that_names_no_gpu_belongs_to_the_only_one_in_use(program, gpus, copies):
    """One such copy comes before any kernel, and one after the first."""
    with Run(program.work / "run.db") as run:
        run.copy(T, T + 20, CPU, CPU, 8)
        run.copy(T + 120, T + 150, CPU, CPU, 8)
        for at, gpu in enumerate(gpus, 1):
            run.kernel("k", T + 100 * at, T + 100 * at + 10, gpu)
    assert {
        row["agent"]: row["copy_ns"] for row in summary(program, "run.db")["gpu_time"]
    } == copies


def test_an_overlapped_kernel_keeps_its_real_duration(program):
    with Run(program.work / "run.db") as run:
        run.kernel("outer", T, T + 100)
        run.kernel("inner", T + 10, T + 30, queue_id=7)
        run.kernel("inner", T + 90, T + 130, queue_id=7)
    keys = ("name", "total_ns", "mean_ns", "min_ns", "max_ns")
    assert [[row[key] for key in keys] for row in summary(program, "run.db")["activity"]] == [
        ["outer", 100, 100, 100, 100],
        ["inner", 30, 30, 20, 40],
    ]


def test_copies_of_unknown_size_are_in_neither_sum_of_the_bandwidth(program):
    with Run(program.work / "run.db") as run:
        run.copy(T, T + US, GPU0, GPU1, 4000)
        run.copy(T + MS, T + 2 * MS, GPU0, GPU1, None)
        run.copy(T, T + US, CPU, GPU0, None)
    rows = summary(program, "run.db")["profile"]
    assert [(row["bytes"], row["bytes_per_second"]) for row in rows] == [(4000, 4e9), (None, None)]
    assert " 0 B" not in program.run("summary", "run.db", "--section", "all").stdout


def test_the_work_of_the_profiler_is_overhead(program):
    with Rpd(program.work / "run.rpd") as rpd:
        rpd.launch("hipLaunchKernel", T)
        rpd.call("rpdflush", T + MS, T + 9 * MS)
        rpd.call("OpTable::writeRows", T + 2 * MS, T + 5 * MS)
    rows = summary(program, "run.rpd")["profile"]
    overhead = [row["name"] for row in rows if row["category"] == "profiler_overhead"]
    assert overhead == ["rpdflush", "OpTable::writeRows"]
    text = program.run("summary", "run.rpd").stdout
    assert "Profiler overhead: 8.00 ms" in text and "rpdflush" not in text
    assert "rpdflush" not in program.run("report", "run.rpd", "-o", "-").stdout


def test_a_wait_on_the_gpu_takes_no_time_from_a_thread(program):
    with Rpd(program.work / "run.rpd") as rpd:
        call = rpd.call("hipDeviceSynchronize", T, T + 50 * MS)
        rpd.operation(call, "Barrier", T + MS, T + 40 * MS)
        rpd.operation(call, "Marker", T + 2 * MS, T + 30 * MS)
    rows = summary(program, "run.rpd")["profile"]
    assert len(rows) == 3 and all(row["self_ns"] == row["total_ns"] for row in rows)


def test_gaps_fall_into_bins_at_their_edges(program):
    edges = [10, 20, 50, 100, 1000, 10_000, 100_000]
    with Run(program.work / "run.db") as run:
        now = T
        for gap in [0, 0, 1] + [edge * US - less for edge in edges for less in (1, 0)]:
            run.kernel("k", now + gap, now := now + gap + 7 * US)
    rows = summary(program, "run.db", "--top", "1")["activity"]
    assert [row["total_ns"] for row in rows] == sorted((r["total_ns"] for r in rows), reverse=True)
    assert {row["name"]: (row["min_ns"], row["max_ns"]) for row in rows} == {
        "k": (7000, 7000),
        "gap <10 us": (1, 9999),
        "gap 10-20 us": (10_000, 19_999),
        "gap 20-50 us": (20_000, 49_999),
        "gap 50-100 us": (50_000, 99_999),
        "gap 100-1,000 us": (100_000, MS - 1),
        "gap 1,000-10,000 us": (MS, 10 * MS - 1),
        "gap 10,000-100,000 us": (10 * MS, 100 * MS - 1),
        "gap >=100,000 us": (100 * MS, 100 * MS),
    }


def test_copy_engines_and_a_window(program):
    with Run(program.work / "run.db") as run:
        run.kernel("k", T, T + 1000)
        run.copy(T + 100, T + 300, CPU, GPU0, 64)
        run.copy(T + 200, T + 400, CPU, GPU0, 128)
        run.copy(T + 100, T + 150, GPU0, CPU, 64)
        run.copy(T + 500, T + 600, GPU0, GPU1, 64)

    def busy(*arguments):
        engines = summary(program, "run.db", *arguments)["engines"]
        return {(row["agent"], row["engine"]): row["busy_percent"] for row in engines}

    assert busy() == {
        (0, "kernels"): 100,
        (0, "host_to_device"): 30,
        (0, "device_to_host"): 5,
        (1, "device_to_device"): 10,
    }
    window = ("--begin", str(T + 350), "--end", str(T + 450))
    assert busy(*window) == {(0, "kernels"): 100, (0, "host_to_device"): 50}


def test_two_gpus_that_both_processes_call_0_stay_apart(program):
    for rank in (1, 2):
        with Run(program.work / f"{rank}.db") as run:
            run.db.execute(f"UPDATE {run.table('info_agent')} SET absolute_index = id * {rank + 2}")
            run.kernel("k", T, T + 100 * rank)
    engines = summary(program, "1.db", "2.db")["engines"]
    assert [(row["absolute_index"], row["busy_ns"]) for row in engines] == [(3, 100), (4, 200)]
    text = program.run("summary", "1.db", "2.db", "--section", "all").stdout
    assert "GPU 0 (agent 4): 100.0% busy" in text


def test_regions_that_repeat_kernels_are_neither_gpu_time_nor_children(program):
    with Run(program.work / "run.db") as run:
        run.call("hipDeviceSynchronize", T, T + 1000, "rocm_hip_api")
        run.call("main", T + 1, T + 999, "timer_sampling")
        run.kernel("k", T + 100, T + 300)
        run.call("k", T + 100, T + 300, "rocm_kernel_dispatch")
    result = summary(program, "run.db")
    assert [row["busy_ns"] for row in result["engines"]] == [200]
    assert {row["category"]: row["self_ns"] for row in result["categories"]} == {
        "kernel_dispatch": 200,
        "hip_runtime": 1000,
        "region:rocm_kernel_dispatch": 200,
        "region:timer_sampling": 998,
    }
    assert "is not GPU time" in program.run("summary", "run.db").stdout


def test_memory(program):
    with Run(program.work / "run.db") as run:
        for at, (address, size) in enumerate(((1, 100), (2, 50), (1, 0), (3, 20), (0, 999))):
            gain = {"size": size, "agent_id": GPU0} if size else {}
            run.memory("ALLOC" if size else "FREE", T + at, T + at + 1, address=address, **gain)
        run.memory("ALLOC", T + 9, T + 10, address=9, size=7, agent_id=CPU)
    keys = "agent_type allocations frees allocated_bytes peak_bytes unfreed_bytes".split()
    assert [[row[key] for key in keys] for row in summary(program, "run.db")["memory"]] == [
        ["GPU", 4, 1, 170, 150, 70],
        ["CPU", 1, 0, 7, 7, 7],
    ]


@pytest.mark.parametrize(
    "steps, peak, unfreed",
    [
        ("A9 A9 A9 A9", 9, 9),
        ("A9 A5 F", 9, 0),
        ("A5 A9 F A7 A2", 9, 2),
        # The free starts while the second allocation runs, so it is that of the first.
        ("A5 A9 f", 9, 9),
    ],
)
def test_one_address_is_never_live_twice(program, steps, peak, unfreed):
    with Run(program.work / "run.db") as run:
        for at, step in enumerate(steps.split()):
            start = T + 100 * at - 90 * (step == "f")
            gain = {"size": int(step[1:]), "agent_id": GPU0} if step[1:] else {}
            run.memory("ALLOC" if gain else "FREE", start, start + 50, address=64, **gain)
    (row,) = summary(program, "run.db")["memory"]
    assert (row["peak_bytes"], row["unfreed_bytes"]) == (peak, unfreed)


def test_workgroups_top_and_processes(program):
    for rank in (1, 2):
        with Run(program.work / f"{rank}.db") as run:
            for at, (name, size) in enumerate((("a", 64), ("a", 128), ("b", 64), ("c", 64))):
                run.kernel(
                    name, T + 100 * at, T + 100 * at + rank * (9 - at), workgroup_size_x=size
                )
    inputs = ("1.db", "2.db")
    result = summary(program, *inputs, "--workgroups", "--top", "2")
    keys = ("name", "workgroup_size_x", "rows", "calls", "total_ns")
    assert [[row[key] for key in keys] for row in result["workgroups"]] == [
        ["a", 64, 1, 2, 27],
        ["a", 128, 1, 2, 24],
        [None, None, 2, 4, 39],
    ]
    result = summary(program, *inputs, "--per-process", "--top", "1")
    assert "workgroups" not in result
    assert [(row["run"], row["name"], row["total_ns"]) for row in result["profile"]] == [
        (0, "a", 17),
        (0, None, 13),
        (1, "a", 34),
        (1, None, 26),
    ]


def write_unique(path, count):
    """Each marker has its own name and each kernel its own shape; one name comes again."""
    with Run(path) as run:
        run.marker("again", T - 9, T - 2)
        run.kernel("k", T - 9, T - 2)
        run.marker("again", 2 * T, 2 * T + MS)
        each = f"WITH N(n) AS (VALUES (10) UNION ALL SELECT n + 1 FROM N LIMIT {count}) INSERT INTO"
        span = f"{PID}, {PID}, {T} + 10 * n, {T} + 10 * n + n % 7"
        run.db.executescript(
            f"""{each} {run.table("event")} (id, category_id, extdata)
                SELECT n, {run.string("MARKER_CORE_RANGE_API")},
                json_object('message', 'm' || n) FROM N;
            {each} {run.table("region")} (pid, tid, start, "end", event_id) SELECT {span}, n FROM N;
            {each} {run.table("kernel_dispatch")} (pid, tid, start, "end", kernel_id, agent_id,
                workgroup_size_x) SELECT {span}, 1, {GPU0}, n FROM N"""
        )
    return sum(n % 7 for n in range(10, 10 + count))


def test_more_names_and_shapes_than_memory_holds(program):
    count = 60_000
    total = write_unique(program.work / "run.db", count)
    result = summary(program, "run.db", "--workgroups", "--top", "3")
    markers = [row for row in result["profile"] if row["category"] == "marker"]
    assert [(row["name"], row["calls"]) for row in markers[:2]] == [("again", 2), ("m1000", 1)]
    assert (markers[3]["name"], markers[3]["rows"]) == (None, count - 2)
    assert sum(row["total_ns"] for row in markers) == total + 7 + MS
    assert sum(row["rows"] for row in result["workgroups"]) == count + 1
    assert sum(row["total_ns"] for row in result["workgroups"]) == total + 7


@pytest.mark.unsanitized
def test_listing_every_name_takes_fixed_memory(program):
    count = 100_000
    total = write_unique(program.work / "run.db", count)
    command = ["/usr/bin/time", "-f", "%M", program.path, "summary", "run.db", "--top=0", "--json"]
    done = subprocess.run(command, cwd=program.work, capture_output=True, check=True)
    assert int(done.stderr) < 96 * 1024
    rows = [row for row in json.loads(done.stdout)["profile"] if row["category"] == "marker"]
    order = [(-row["total_ns"], row["name"]) for row in rows]
    assert order == sorted(order) and len(rows) == count + 1
    assert sum(row["total_ns"] for row in rows) == total + 7 + MS


def write_calls(path, durations, shapes=None):
    with Run(path) as run:
        for at, duration in enumerate(durations):
            start = T + at * 100 * MS
            run.call("hipFree", start, start + duration)
            run.kernel("k", start, start + duration, grid_size_x=shapes[at] if shapes else 64)


def noisy(seed, count=200):
    dice = random.Random(seed)
    return [int(100 * US * dice.lognormvariate(0, 0.4)) for _ in range(count)]


@pytest.mark.parametrize("seed", range(3))
def test_noise_is_no_anomaly(program, seed):
    write_calls(program.work / "run.db", noisy(seed))
    result = summary(program, "run.db")
    assert result["slow_calls"] == result["first_calls"] == []
    assert "Slow calls: none" in program.run("summary", "run.db").stdout


def test_planted_outliers_and_a_slow_first_call(program):
    durations = noisy(0)
    planted = {17: 5 * MS, 18: 4 * MS, 90: 30 * MS, 120: 3 * MS, 199: 2 * MS}
    for at, duration in (planted | {0: 50 * MS}).items():
        durations[at] = duration
    write_calls(program.work / "run.db", durations)
    result = summary(program, "run.db")
    assert (result["slow_call_count"], result["first_call_count"]) == (10, 2)
    for name in ("hipFree", "k"):
        rows = [row for row in result["slow_calls"] if row["name"] == name]
        assert [(row["start_ns"], row["duration_ns"]) for row in rows] == [
            (T + at * 100 * MS, planted[at]) for at in (90, 17, 18, 120, 199)
        ]
        assert {row["median_ns"] for row in rows} == {statistics.median_low(durations[1:])}
    assert {(row["start_ns"], row["duration_ns"]) for row in result["first_calls"]} == {
        (T, 50 * MS)
    }
    text = program.run("summary", "run.db", "--section", "slow_calls").stdout
    assert "Slow calls: 10" in text and text.count("hipFree") == 3 and "30.00 ms" in text


def test_a_slow_event_is_listed_once_at_its_innermost_level(program):
    """The ranges around a slow copy are slow with it. One range is slow by itself."""
    with Run(program.work / "run.db") as run:
        for at in range(40):
            start = T + at * 100 * MS
            wait = {0: 7 * MS, 9: 8 * MS}.get(at, US)
            run.marker("to", start, start + wait + {20: 9 * MS}.get(at, 4))
            run.marker("copy_", start + 1, start + wait + 3)
            run.call("hipMemcpy", start + 2, start + 2 + wait)
    result = summary(program, "run.db")
    assert [(row["name"], row["start_ns"]) for row in result["slow_calls"]] == [
        ("to", T + 2000 * MS),
        ("hipMemcpy", T + 900 * MS + 2),
    ]
    assert [row["name"] for row in result["first_calls"]] == ["hipMemcpy"]
    assert (result["slow_call_count"], result["first_call_count"]) == (2, 1)


def test_the_limit_is_exact_among_thousands_of_short_calls(program):
    dice = random.Random(1)
    later = [dice.randrange(2 * US, 30 * US) for _ in range(2999)] + [MS] * 2
    median, high = (sorted(later)[at] for at in (1500, 2700))
    limit = median + 10 * (high - median)
    write_calls(program.work / "run.db", [MS, *later[:-2], limit, limit + 1])
    result = summary(program, "run.db", "--section", "slow_calls,first_calls")
    rows = result["slow_calls"] + result["first_calls"]
    assert [(row["duration_ns"], row["median_ns"]) for row in rows] == [
        (ns, median) for ns in (limit + 1, limit + 1, MS, MS)
    ]


def test_a_larger_shape_is_no_anomaly(program):
    shapes = [4096 if at % 20 == 5 else 64 for at in range(240)]
    write_calls(program.work / "run.db", [shape * US for shape in shapes], shapes)
    assert {row["name"] for row in summary(program, "run.db")["slow_calls"]} == {"hipFree"}


@pytest.mark.parametrize("median, limit", [(US, 51 * US), (MS, 3 * MS)])
def test_the_limit_is_as_the_manual_says(program, median, limit):
    write_calls(program.work / "run.db", [median] * 30 + [limit, limit + 1])
    assert [row["duration_ns"] for row in summary(program, "run.db")["slow_calls"]] == [
        limit + 1
    ] * 2


def write_rank(path, host, begin=T, kernel=400 * US, wait=300 * US, pause=0):
    dice = random.Random(path.name)
    with Run(path, hostname=host) as run:
        for step in range(20):
            start = begin + step * (MS + pause) + dice.randrange(9000)
            run.kernel("gemm", start, start + kernel + dice.randrange(9000))
            run.kernel("ncclDevKernel_Generic", start + 700 * US, start + 700 * US + wait)


@pytest.mark.parametrize(
    "fault, signs",
    [
        ({}, []),
        ({"kernel": 600 * US}, ["slow_kernels"]),
        ({"wait": 20 * US}, ["waits_least"]),
        ({"pause": 500 * US}, ["takes_longer"]),
        ({"begin": T + 8 * MS}, ["starts_late"]),
        ({"begin": T + 80 * MS}, []),
        ({"begin": T + 8 * MS, "host": "other"}, []),
    ],
)
def test_ranks_that_lag(program, fault, signs):
    """Two of the ranks are on a node that was booted a little earlier."""
    for rank in range(5):
        usual = {"host": "b", "begin": T + 9 * MS} if rank > 2 else {"host": "a"}
        write_rank(program.work / f"{rank}.db", **usual | (fault if rank == 1 else {}))
    lagging = summary(program, *(f"{rank}.db" for rank in range(5)))["lagging"]
    lagging = [row for row in lagging if row["sign"] != "arrives_late"]
    assert [(row["run"], row["sign"]) for row in lagging] == [(1, sign) for sign in signs]


def test_names_for_people_and_for_scripts(program):
    names = {
        MANGLED: "fill<float, 4>",
        "enable_if<((8)>(0)), void>::type ns::(anonymous namespace)::norm<a::B>(int)": "norm<B>",
        "_ZN2ns3actIfTnPFvQ9": "act<...>",
        "plain.kd": "plain",
        "_Z99": "_Z99",
        "\x1b[2J\n": None,
    }
    with Run(program.work / "run.db") as run:
        for at, name in enumerate(names):
            run.kernel(name, T, T + 100 - at)
        run.kernel("x" * 900, T, T + 1)
    assert [row["name"] for row in summary(program, "run.db")["profile"]][:-1] == list(names)
    command = ("summary", "run.db", "--section", "profile")
    text = program.run(*command, environment={"COLUMNS": "100"}).stdout
    assert [line.split("  ")[-1] for line in text.splitlines()[4:9]] == list(names.values())[:5]
    assert "\x1b" not in text and max(map(len, text.splitlines())) == 100
    text = program.run(*command, "--full-names").stdout
    assert "void at::native::fill<float, 4>(float*, int)\n" in text and "x" * 900 in text


def test_a_name_that_demangles_to_gigabytes_is_not_demangled(program):
    digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"
    name = "_Z1f1AIiiE" + "".join(f"S_IS{digit}_S{digit}_E" for digit in digits)
    with Run(program.work / "run.db") as run:
        run.kernel(name, T, T + 1)
    assert name in program.run("summary", "run.db", "--full-names").stdout


def test_each_section_is_the_same_table_in_csv_and_json(program, example):
    write_calls(program.work / "slow.db", [9 * MS] + [US] * 20 + [MS])
    write_rank(program.work / "0.db", "a")
    write_rank(program.work / "1.db", "a", kernel=600 * US)
    inputs = (example, "slow.db", "0.db", "1.db")
    result = summary(program, *inputs, "--workgroups")
    for section in SECTIONS.split():
        choice = () if section == "profile" else ("--section", section)
        text = program.run("summary", *inputs, "--format", "csv", *choice).stdout
        rows = list(csv.DictReader(io.StringIO(text), strict=True))
        assert len(rows) == len(result[section]) > 0, section
        for row, wanted in zip(rows, result[section]):
            assert list(row) == list(wanted)
            assert all(type(value)(row[key]) == value for key, value in wanted.items() if value)


def test_wrong_usage_and_bad_input(program, example):
    for arguments, words in (
        (("--section", "kernels"), 'no section "kernels"'),
        (("--format", "csv", "--section", "profile,memory"), "one table"),
        (("--top", "-1"), "--top"),
        (("--format", "xml"), "text, json or csv"),
    ):
        assert words in program.refuses("summary", example, *arguments, status=2)
    assert "missing.db" in program.refuses("summary", "missing.db")
    assert summary(program, "missing.db", status=1)["status"] == "failed"


def test_no_rows_and_endless_rows(program):
    with Run(program.work / "empty.db"):
        pass
    assert "no kernel or copy" in program.run("summary", "empty.db").stdout
    with Run(program.work / "run.db") as run:
        for start in range(1, 13):
            run.kernel("k", start, 2**62 - 1)
        run.call("unsound", T, T - 1)
    result = summary(program, "run.db", status=3)
    assert result["profile"][0]["total_ns"] == 2**63 - 1
    assert result["engines"][0]["busy_ns"] == 2**62 - 2
    assert "rows rejected: 1" in program.run("summary", "run.db", status=3).stderr
