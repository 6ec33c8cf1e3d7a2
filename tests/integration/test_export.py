"""export, against plain SQL and the rules by which viewers read Trace Event JSON."""

import csv
import gzip
import json
import os
import random
import resource
import signal
import sqlite3
from collections import Counter, defaultdict
from contextlib import closing

import pytest
from harness import SOURCE, open_files, wait_for

from support import cluster, oracle
from support.rocpd import CPU, GPU0, GPU1, PID, SECRET, Run
from support.rpd import Rpd

SAMPLES = SOURCE.parent / "shared"
REAL = sorted([*SAMPLES.glob("db/rocprof*.db"), *SAMPLES.glob("cases/all-categories.db")])
T = 5_000_000_000


def nanoseconds(microseconds):
    """As Perfetto reads them, and as a viewer that rounds does."""
    assert int(microseconds * 1000) == round(microseconds * 1000)
    return int(microseconds * 1000)


class View:
    """What a viewer makes of a file. It fails on what a viewer would drop or draw wrongly."""

    def __init__(self, text, shows_diagnoses=False):
        document = json.loads(text)
        self.clocks = document["otherData"]["clocks"]
        entries = defaultdict(list)
        for entry in document["traceEvents"]:
            if shows_diagnoses or entry.get("cat") != "analysis":
                entries["X" if entry["ph"] == "i" else entry["ph"]].append(entry)
        names = {(e["name"], e["pid"], e.get("tid")): e["args"] for e in entries["M"]}
        assert len(names) == len(entries["M"])
        self.slices, self.lanes = entries["X"], defaultdict(list)
        for entry in self.slices + entries["C"]:
            entry["group"] = names["process_name", entry["pid"], None]["name"]
            entry["start"] = nanoseconds(entry["ts"])
        for entry in self.slices:
            entry["lane"] = names["thread_name", entry["pid"], entry["tid"]]["name"]
            entry["end"] = entry["start"] + nanoseconds(entry.get("dur", 0))
            self.lanes[entry["tid"]].append(entry)
        for slices in self.lanes.values():
            self.check_lane(slices)
        self.values = [(e["name"], e["start"], e["args"]["value"]) for e in entries["C"]]
        tails = {entry["id"]: self.slice_at(entry) for entry in entries["s"]}
        assert len(tails) == len(entries["s"]) == len(entries["f"])
        self.arrows = [(tails[entry["id"]], self.slice_at(entry)) for entry in entries["f"]]

    @staticmethod
    def check_lane(slices):
        assert len({entry["pid"] for entry in slices}) == 1
        ends = []
        for entry in sorted(slices, key=lambda entry: entry["start"]):
            ends = [end for end in ends if end > entry["start"]]
            is_work = entry["cat"] in ("kernel_dispatch", "memory_copy")
            assert not ends or (entry["end"] <= ends[-1] and not is_work), entry
            ends.append(entry["end"])

    def slice_at(self, point):
        time = nanoseconds(point["ts"])
        return [s for s in self.lanes[point["tid"]] if s["start"] <= time <= s["end"]][-1]

    def places(self):
        return {entry["name"]: (entry["group"], entry["lane"]) for entry in self.slices}

    def arrow_names(self):
        return sorted((tail["name"], head["name"]) for tail, head in self.arrows)


def export(program, *arguments, **options):
    return View(program.run("export", "-o", "-", *arguments, **options).stdout)


def check_against_sql(view, database):
    zero = int(view.clocks[0]["zero_ns"])
    found = Counter(
        (f"{entry['cat']}_start", entry["start"] + zero, entry["end"] - entry["start"])
        for entry in view.slices
        if entry["ph"] == "X"
    )
    rows = [row for sql in oracle.QUERIES[:4] for row in oracle.query(database, sql)]
    assert rows and found == Counter(
        (row["event"].partition(":")[2], row["time"], row["duration"]) for row in rows
    )
    calls = {row["correlation_id"]: row for row in rows if row["event"].startswith("rocm_api:h")}
    assert sorted(
        (a["start"] + zero, a["name"], b["start"] + zero) for a, b in view.arrows
    ) == sorted(
        (call["time"], call["name"], row["time"])
        for row in rows
        if row["event"].startswith("rocm_gpu") and (call := calls.get(row["correlation_id"]))
    )


@pytest.mark.parametrize("grouping", [[], ["-p"]])
def test_example(program, example, work, grouping):
    report = program.report("export", example, "-o", "run.json", *grouping)
    text = (work / "run.json").read_text()
    view = View(text)
    check_against_sql(view, example)
    (node,) = report["nodes"]
    assert node["slices"] + node["instants"] == len(view.slices)
    assert node["arrows"] == len(view.arrows) == 80
    assert node["zero_ns"] == int(view.clocks[0]["zero_ns"])
    with closing(sqlite3.connect(example)) as db:
        (table,) = db.execute("SELECT name FROM sqlite_master WHERE name LIKE 'rocpd_pmc_event%'")
        values = [value for (value,) in db.execute(f"SELECT value FROM {table[0]}")]
    assert sorted(v for name, _, v in view.values if "bytes" not in name) == sorted(values)
    assert SECRET not in text


@pytest.mark.parametrize("database", REAL, ids=lambda path: path.name)
def test_real_files(program, database):
    check_against_sql(export(program, database), database)


def test_random_overlaps_are_exact_at_unix_times(program, work):
    dice = random.Random(6)
    with Run(work / "run.db") as run:
        for _ in range(300):
            start = 1_700_000_000 * 10**9 + dice.choice([0, 20 * 86_400 * 10**9])
            start += dice.randrange(3000)
            end = start + dice.choice([0, 1, dice.randrange(1100)])
            run.call("call", start, end, "HSA_CORE_API")
            run.marker("range", start, end + dice.randrange(5))
            run.kernel("kernel", start, end, event_id=run.event("KERNEL_DISPATCH"))
    view = export(program, "run.db")
    check_against_sql(view, work / "run.db")
    assert len(view.lanes) > 10


def test_grouping(program, work):
    with Run(work / "run.db") as run:
        run.marker("step", T, T + 50)
        run.marker("inner", T + 5, T + 10)
        run.marker("crossing", T + 40, T + 60)
        run.call("hipFree", T + 1, T + 2, tid=PID + 1)
        run.kernel("first", T + 10, T + 20, GPU1)
        run.kernel("touching", T + 20, T + 30, GPU1)
        run.kernel("within", T + 22, T + 25, GPU1)
        run.copy(T + 10, T + 20, CPU, GPU0, 64)
    assert export(program, "run.db").places() == {
        "step": ("Markers", "Thread 4100 (pid 4100)"),
        "inner": ("Markers", "Thread 4100 (pid 4100)"),
        "crossing": ("Markers", "Thread 4100 (pid 4100, lane 2)"),
        "hipFree": ("HIP", "Thread 4101 (pid 4100)"),
        "first": ("GPU activity", "GPU 1 kernels (queue 2, pid 4100)"),
        "touching": ("GPU activity", "GPU 1 kernels (queue 2, pid 4100)"),
        "within": ("GPU activity", "GPU 1 kernels (queue 2, pid 4100, lane 2)"),
        "MEMORY_COPY_HOST_TO_DEVICE": ("GPU activity", "GPU 0 copies (pid 4100)"),
    }
    view = export(program, "run.db", "-p")
    assert {(entry["pid"], entry["group"]) for entry in view.slices} == {
        (PID, "Process 4100: ./trainer")
    }
    assert [view.lanes[tid][0]["lane"] for tid in sorted(view.lanes)] == [
        "GPU 0 copies",
        "GPU 1 kernels (queue 2)",
        "GPU 1 kernels (queue 2, lane 2)",
        "Thread 4100 Markers",
        "Thread 4100 Markers (lane 2)",
        "Thread 4101 HIP",
    ]


def test_arrows_and_kernel_names(program, work):
    with Run(work / "run.db") as run:
        run.call("hipLaunchKernel", T, T + 10)
        run.kernel("gemm", T + 100, T + 200)
        repeat = run.event("rocm_kernel_dispatch", run.last_call)
        run.call("repeat", T + 100, T + 200, event_id=repeat)
        run.call("hipGraphLaunch", T + 10, T + 20)
        run.kernel("one", T + 200, T + 300)
        run.kernel("two", T + 300, T + 400)
        run.call("hipMemcpy", T + 20, T + 30)
        run.copy(T + 40, T + 50, CPU, GPU0, 64)
        run.call("hipModuleLaunchKernel", T + 500, T + 510)
        run.kernel("early", T + 490, T + 600)
    others = [
        ("hipGraphLaunch", "one"),
        ("hipGraphLaunch", "two"),
        ("hipMemcpy", "MEMORY_COPY_HOST_TO_DEVICE"),
    ]
    assert export(program, "run.db").arrow_names() == sorted([("hipLaunchKernel", "gemm"), *others])
    result = program.run("export", "run.db", "-k", "-o", "-")
    view = View(result.stdout)
    assert view.arrow_names() == [("gemm", "gemm"), *others]
    assert {e["name"]: e["args"]["call"] for e in view.slices if "call" in e["args"]} == {
        "gemm": "hipLaunchKernel",
        "early": "hipModuleLaunchKernel",
    }
    assert "have no arrow: 1" in result.stderr
    view = export(program, "run.db", "--exclude-category", "hip")
    assert view.arrows == [] and "gemm" in view.places()


@pytest.mark.parametrize("options", [[], ["--exclude-category", "hsa"], ["--category", "hip,gpu"]])
def test_the_launch_is_the_hip_call_around_the_hsa_call(program, work, options):
    with Run(work / "run.db") as run:
        run.call("hipGraphLaunch", T, T + 900)
        for i, name in enumerate(["first", "second"]):
            run.call("hsa_signal_store", T + 100 + 100 * i, T + 150 + 100 * i, "HSA_CORE_API")
            run.kernel(name, T + 1000 + 100 * i, T + 1100 + 100 * i)
        run.call("hsa_queue_store", T + 2000, T + 2100, "HSA_CORE_API")
        run.kernel("bare", T + 3000, T + 3100)
    expected = [("hipGraphLaunch", "first"), ("hipGraphLaunch", "second")]
    expected += [] if options else [("hsa_queue_store", "bare")]
    assert export(program, "run.db", *options).arrow_names() == expected


def test_a_marker_keeps_its_name(program, work):
    with Run(work / "run.db") as run:
        run.marker("load batch", T, T + 900)
        run.kernel("gemm", T + 500, T + 800)
    assert export(program, "run.db", "-k").arrow_names() == [("load batch", "gemm")]


@pytest.mark.parametrize("grouping", [[], ["-p"]])
def test_runs_with_the_same_ids_and_nodes_stay_apart(program, work, grouping):
    for rank, (host, start) in enumerate([("a", T), ("a", T + 5), ("b", 7 * T)]):
        with Run(work / f"{rank}.db", f"{rank:08x}-0000-7000-8000-000000000001", host) as run:
            run.call(f"launch{rank}", start, start + 10)
            run.kernel(f"kernel{rank}", start + 20, start + 30)
    result = program.run("export", "0.db", "1.db", "2.db", "-o", "-", *grouping)
    view = View(result.stdout)
    assert view.arrow_names() == [(f"launch{rank}", f"kernel{rank}") for rank in range(3)]
    assert len(view.lanes) == len(set(view.places().values())) == 6
    assert sorted((tail["group"][:13], tail["start"]) for tail, _ in view.arrows) == [
        ("a (own clock)", 0),
        ("a (own clock)", 5),
        ("b (own clock)", 0),
    ]
    assert [(c["node"], int(c["zero_ns"])) for c in view.clocks] == [("a", T), ("b", 7 * T)]
    assert "share no clock" in result.stderr


def test_counters(program, work):
    with Run(work / "run.db") as run:
        run.memory("ALLOC", T, T + 1, agent_id=GPU0, address=4096, size=100)
        for gpu in (GPU0, GPU1):
            event = run.kernel("gemm", T + 10, T + 20, gpu)
            run.counter("SQ_WAVES", 0.5, event)
            run.counter("SQ_WAVES", gpu, event)
        run.counter("power", float("inf"), run.sample("smi", T + 30, run.event("amd_smi")))
        run.memory("FREE", T + 40, T + 41, address=4096)
    assert export(program, "run.db", "-p").values == [
        ("GPU 0 allocated bytes", 0, 100),
        ("GPU 0 SQ_WAVES", 10, 1.5),
        ("GPU 1 SQ_WAVES", 10, 2.5),
        ("GPU 0 power", 30, 1.7976931348623157e308),
        ("GPU 0 allocated bytes", 40, 0),
    ]


def test_text_and_large_numbers_survive(program, work):
    name = 'a"b\\c\n\x1b\x7f\x9b界'
    with Run(work / "run.db") as run:
        run.call(name, T, T + 1, id=2**53 + 1, args={"text": "\x01" * 20_000})
        run.call(b"bad\xff", T + 1, T + 2)
        run.call("endless", T + 2, None)
    result = program.run("export", "run.db", "-o", "-", status=3)
    first, second = View(result.stdout).slices
    assert (first["name"], first["args"]["id"]) == (name, str(2**53 + 1))
    assert second["name"] == "bad\\xff" and "it never ends" in result.stderr
    assert not set(result.stdout) & set("\x1b\x7f\x9b")


def test_legacy_rpd_and_a_run_with_no_rows(program, work):
    with Rpd(work / "old.rpd") as rpd:
        rpd.launch("hipLaunchKernel", T)
    assert export(program, "old.rpd").arrow_names() == [("hipLaunchKernel", "gemm")]
    with Run(work / "empty.db"):
        pass
    assert export(program, "empty.db").slices == []


def test_a_filter_moves_no_time(program, example):
    def kernels(*filters):
        slices = export(program, example, *filters).slices
        return {(e["name"], e["start"]) for e in slices if e["cat"] == "kernel_dispatch"}

    assert set() < kernels("--begin", "50%", "--category", "gpu") < kernels()


def test_a_name_that_ends_in_gz_is_compressed(program, example, work):
    plain = program.run("export", example, "-o", "-").stdout
    assert program.run("export", example, "-o", "run.json.gz").stderr == ""
    assert gzip.decompress((work / "run.json.gz").read_bytes()).decode() == plain
    (work / "full.gz").symlink_to("/dev/full")
    assert "No space left" in program.refuses("export", example, "-o", "full.gz")


@pytest.mark.unsanitized
def test_a_file_too_large_for_a_browser_gets_a_warning(program, work):
    with Run(work / "run.db") as run:
        event = run.call("hipMalloc", T, T + 1, args={"text": "\1" * 16000})
        name = run.string("hipMalloc")
        for i in range(1, 6000):
            row = {"pid": PID, "tid": PID, "start": T + i, "end": T + i + 1}
            run.add("region", event_id=event, name_id=name, **row)
    assert "--steps 3-5" in program.run("export", "run.db", "-o", "/dev/null").stderr


def test_ranks_are_shown_by_number(program, work):
    cluster.train(cluster.Job(4, 4), 2).write_rocpd(work / "job")
    entries = json.loads(program.run("export", "job", "-p", "-o", "-").stdout)["traceEvents"]
    groups = sorted((e["pid"], e["args"]["name"]) for e in entries if e["name"] == "process_name")
    assert [name.partition(",")[0] for _, name in groups] == [f"Rank {i}" for i in range(4)]
    assert export(program, "job").places()["adam"][1].startswith("GPU 0 kernels (queue 1, rank ")


def test_diagnoses_have_rows_of_their_own(program, work):
    job = cluster.train(cluster.Job(2, 2), 6, lambda rank, step: 6 * cluster.MS * rank)
    report = program.report("export", job.write_rocpd(work / "job"), "-p", "-o", "job.json")
    view = View((work / "job.json").read_text(), shows_diagnoses=True)
    rows = defaultdict(Counter)
    for entry in view.slices:
        rows[entry["group"][:6], entry["lane"]][entry["name"]] += entry["end"] - entry["start"]
    assert rows["Rank 0", "GPU 0 waits for"] == {"rank 1": job.truth()["wait_ns"][0]}
    loading = sum(step.loaded - step.begin for step in job.steps[1][1:])
    assert rows["Rank 1", "GPU 0 idle"]["dataloader: own code"] == loading
    assert list(rows["Rank 1", "GPU 0 steps"]) == [f"step {i}" for i in range(1, 7)]
    diagnoses = [entry for entry in view.slices if entry["cat"] == "analysis"]
    assert report["nodes"][0]["diagnoses"] == len(diagnoses)
    plain = program.run("export", "job", "--exclude-category", "analysis", "-o", "-").stdout
    assert len(View(plain, shows_diagnoses=True).slices) == len(view.slices) - len(diagnoses)


def test_reports(program, example):
    text = program.run("export", example, "-o", "a.json").stdout.splitlines()
    assert text[0].startswith("Wrote a.json") and len(text[1]) == len(text[2])
    lines = program.run("export", example, "-o", "b.json", "--format", "csv").stdout.splitlines()
    assert next(csv.DictReader(lines))["arrows"] == text[2].split()[4] == "80"
    assert program.run("export", example, "-o", "/dev/null", "--quiet").stdout == ""
    assert "needs --output" in program.refuses("export", example, status=2)
    assert "both" in program.refuses("export", example, "-o", "-", "--json", status=2)


def test_what_is_not_overwritten(program, example, work):
    (work / "job").mkdir()
    log = work / "job/log.txt"
    log.write_text("HIP: pid:1 tid:1 hipFree ret=0 @5000 +7\n")
    (work / "link").symlink_to(log)
    (work / "other.db").write_bytes(example.read_bytes())
    (work / "old.json").write_text("old")
    before = {path: path.read_bytes() for path in work.rglob("*") if path.is_file()}
    assert "--force" in program.refuses("export", example, "-o", "old.json")
    assert "overwrite the input" in program.refuses("export", log, "-fo", "link")
    assert "overwrite the input" in program.refuses("export", "job", "-fo", log)
    assert "overwrite the database" in program.refuses("export", example, "-fo", "other.db")
    assert "Is a directory" in program.refuses("export", example, "-fo", "job")
    assert "No such file" in program.refuses("export", example, "-o", "absent/run.json")
    assert "absent.db" in program.refuses("export", "absent.db", "-fo", "old.json")
    assert before == {path: path.read_bytes() for path in work.rglob("*") if path.is_file()}

    (work / "old.json").chmod(0o600)
    program.run("export", example, "-fo", "old.json")
    assert View((work / "old.json").read_text()).slices
    assert (work / "old.json").stat().st_mode & 0o777 == 0o600


def test_a_failed_write_leaves_nothing(program, example, work):
    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    message = program.refuses("export", example, "-o", "run.json", preexec_fn=limit_files)
    assert "cannot write run.json: File too large" in message
    assert os.listdir(work) == ["tmp"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_signal_leaves_nothing(program, large, work, number):
    process = program.start("export", large, "-o", "run.json")
    wait_for(lambda: any(file.parent == work for file in open_files(process)))
    process.send_signal(number)
    program.finish(process, -number)
    assert os.listdir(work) == ["tmp"]
