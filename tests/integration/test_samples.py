"""Real files of the text formats, if ../shared/samples has them, against Python's parsers."""

import csv
import gzip
import json
from decimal import Decimal

import pytest

from harness import SOURCE

SAMPLES = SOURCE.parent / "shared/samples"
KEYS = {"calls": "Calls", "total_ns": "TotalDurationNs", "min_ns": "MinNs", "max_ns": "MaxNs"}


def kineto_work(path):
    top = json.load(gzip.open(path), parse_float=Decimal)
    for row in top["traceEvents"]:
        if row.get("cat") in ("kernel", "gpu_memcpy", "gpu_memset"):
            yield top["baseTimeNanoseconds"] + int(row["ts"] * 1000), int(row["dur"] * 1000)


def json_work(path):
    records = json.load(gzip.open(path))["rocprofiler-sdk-tool"][0]["buffer_records"]
    for row in records["kernel_dispatch"] + records["memory_copy"]:
        yield row["start_timestamp"], row["end_timestamp"] - row["start_timestamp"]


def csv_work(folder):
    for path in [*folder.glob("*kernel_trace.csv"), *folder.glob("*copy_trace.csv")]:
        for row in csv.DictReader(path.read_text().splitlines()):
            start = int(row["Start_Timestamp"])
            yield start, int(row["End_Timestamp"]) - start


def test_gpu_work_is_exact_and_replays(program):
    statement = " UNION ALL ".join(
        f"SELECT start, duration FROM {table}" for table in ("kernels", "memory_copies")
    )
    patterns = {
        "kineto/*": kineto_work,
        "rocprofv3-json/*": json_work,
        "csv-*": csv_work,
    }
    samples = [(path, read) for pattern, read in patterns.items() for path in SAMPLES.glob(pattern)]
    if not samples:
        pytest.skip("NOT TESTED: there are no real files in ../shared/samples")
    for path, read in samples:
        rows = program.report("query", statement, path)["rows"]
        assert sorted((row["start"], row["duration"]) for row in rows) == sorted(read(path))
        program.run("replay", path, "-o", "trace", "--force")
        program.run("verify", path, "trace")


def test_the_first_rocprof_replays(program):
    paths = [*SAMPLES.glob("rocprof-v1/*.db"), *SAMPLES.glob("../db/*rocprofv1*.db")]
    if not paths:
        pytest.skip("NOT TESTED: there are no real files in ../shared/samples")
    for path in paths:
        program.run("replay", path, "-o", "trace", "--force")
        program.run("verify", path, "trace")


def test_summary_equals_the_profilers_own_statistics(program):
    paths = list(SAMPLES.glob("csv-*/*kernel_stats.csv"))
    if not paths:
        pytest.skip("NOT TESTED: there are no real files in ../shared/samples")
    for path in paths:
        ours = program.report("summary", path.parent, "--top", "0")["profile"]
        theirs = csv.DictReader(path.read_text().splitlines())
        # A name is cut at 1,024 bytes.
        assert sorted((r["name"][:1000], *(r[key] for key in KEYS)) for r in ours) == sorted(
            (row["Name"][:1000], *(int(row[key]) for key in KEYS.values())) for row in theirs
        )
