"""The page decoder and the merge of ordered blocks give what SQLite and a full sort give."""

import hashlib
import os
import random
import resource
import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest

from support import pages, schema4, shapes, workload
from support.rocpd import Run
from support.schema4 import name

T = 5_000_000_000
FORCED = {"ROCM_LTTNG_FORCE_SQLITE": "1"}


def change(path, script):
    with closing(sqlite3.connect(path)) as db:
        db.executescript(f"PRAGMA synchronous = OFF; {script}")


def outcome(program, path, *words, environment=()):
    """`export` writes every event with its arguments, and needs no daemon."""
    process = program.start("export", path, "-o", "-", *words, environment=environment, text=False)
    out, errors = process.communicate()
    assert process.returncode in (0, 1, 3) and b"Sanitizer" not in errors, errors
    return process.returncode, errors, hashlib.sha256(out).digest(), b"later" in out


def assert_same(program, path, *words, status=None):
    decoded = outcome(program, path, *words)
    assert decoded == outcome(program, path, *words, environment=FORCED)
    assert status in (None, decoded[0]), decoded[1]


def odd_value(dice):
    texts = ["", "{}", "12", "x" * dice.randrange(400, 9000), "é" * 40_000, b"\xff\0"]
    return dice.choice([*texts, None, 0, 1, -dice.randrange(2**62), 2.5, dice.randrange(2**20)])


def write_odd_run(path, dice):
    with Run(path) as run:
        for i in range(300):
            args = {f"a{k}": odd_value(dice) for k in range(dice.randrange(3))}
            run.call(dice.choice(["f", "g" * 3000]), T + 10 * i, T + 10 * i + 5, args=args)
            if i % 3 == 0:
                event = run.kernel("k", T + 10 * i, T + 10 * i + 7, grid_size_y=odd_value(dice))
                run.counter("waves", dice.choice([1, 0.5, 2**40, "3", None]), event)
            if i in (100, 200):
                default = dice.choice(["", "DEFAULT 7", "REAL"])
                run.db.execute(f"ALTER TABLE {run.table('kernel_dispatch')} ADD more{i} {default}")
            elif i > 200:
                sql = f"UPDATE {run.table('kernel_dispatch')} SET more100 = ? WHERE id = {i // 3}"
                run.db.execute(sql, [odd_value(dice)])
        run.db.execute(f"DELETE FROM {run.table('arg')} WHERE id % 7 = 0")
    return path


@pytest.mark.parametrize("seed", range(int(os.environ.get("DECODER_SEEDS", 8))))
def test_any_layout_of_the_file(program, seed):
    dice = random.Random(seed)
    path = write_odd_run(program.work / "run.db", dice)
    if seed % 4 == 3:
        path = schema4.convert(path, program.work / "new.db")
    assert_same(program, path, status=3)
    vacuum = dice.choice(["NONE", "FULL"])
    change(path, f"PRAGMA page_size = {512 << seed % 8}; PRAGMA auto_vacuum = {vacuum}; VACUUM")
    assert_same(program, path, status=3)
    with closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA journal_mode = WAL")
        db.execute(f"UPDATE {name('arg')} SET value = value || 'later' WHERE id % 5 = 0")
        db.commit()
        assert outcome(program, path)[3]
        assert_same(program, path, "--begin", "30%", status=3)


def test_pages_that_reserve_bytes_and_texts_in_utf_16(program):
    path = write_odd_run(program.work / "run.db", random.Random(0))
    wanted, written = outcome(program, path), path.stat().st_mtime_ns
    subprocess.run(["sqlite3", path, ".filectrl reserve_bytes 40", "VACUUM"], check=True)
    assert path.read_bytes()[20] == 40
    os.utime(path, ns=(written, written))
    assert outcome(program, path) == wanted

    change(program.work / "wide.db", "PRAGMA encoding = 'UTF-16le'; CREATE TABLE first (id)")
    with Run(program.work / "wide.db") as run:
        run.call("naïve", T, T + 1)
    assert program.report("query", "SELECT name FROM regions", run.path)["rows"] == [
        {"name": "naïve"}
    ]


def test_damage_costs_the_same_rows(program, example):
    sound, statuses = example.read_bytes(), set()
    for seed in range(int(os.environ.get("DAMAGE_ROUNDS", 25))):
        (program.work / "bad.db").write_bytes(pages.mangle(sound, random.Random(seed)))
        decoded = outcome(program, "bad.db")
        assert decoded == outcome(program, "bad.db", environment=FORCED), seed
        statuses.add(decoded[0])
    assert 3 in statuses


@pytest.fixture(scope="module")
def long(public):
    """Its keys are cut into several ranges."""
    return workload.write(public / "ranges.db", 2500)


DISORDER = {
    "none": "",
    "in some blocks": f"UPDATE {name('arg')} SET event_id = event_id - 9000 WHERE id % 9001 = 0;"
    f" UPDATE {name('pmc_event')} SET event_id = 8 WHERE id IN (1, 2, 4095, 4097, 9000, 13000)",
    "between all blocks": f"UPDATE {name('arg')} SET event_id = 1 + (id - 1) % 512 * 70,"
    " id = id * 8 + 4096000",
}


@pytest.mark.parametrize("disorder", DISORDER)
def test_ordered_blocks_merge_with_sorted_ones(program, long, disorder):
    path = shutil.copyfile(long, program.work / "run.db")
    change(path, DISORDER[disorder])
    pages.write(path, pages.leaves(path, name("event"))[-9].number)
    assert_same(program, path, "--jobs", "3", status=3)


HIDDEN_DISORDER = {
    "rocpd": (shapes.like_rocprofv3, f"UPDATE {name('arg')} SET event_id = 7 WHERE id = 10000"),
    "RPD": (
        shapes.like_rpd,
        "UPDATE rocpd_api_ops SET op_id = 20000 - op_id WHERE id IN (6000, 14000)",
    ),
}


@pytest.mark.parametrize("kind", HIDDEN_DISORDER)
def test_disorder_between_the_sampled_rows_of_a_block(program, kind):
    """Only the first block is checked row by row beforehand, so the load has to start again."""
    write, script = HIDDEN_DISORDER[kind]
    path = write(program.work / "run.db", 20_000)
    change(path, script)
    assert_same(program, path, status=0)
    assert program.report("info", path) == program.report("info", path, environment=FORCED)
    with closing(sqlite3.connect(path)) as db:
        tables = (
            ["rocpd_api", "rocpd_op"] if kind == "RPD" else map(name, ("region", "kernel_dispatch"))
        )
        rows = sum(db.execute(f"SELECT count(*) FROM {table}").fetchone()[0] for table in tables)
    channels = program.report("replay", path, "-o", "trace")["channels"]
    assert sum(channels.values()) - channels["info"] == 2 * rows


def test_ordered_tables_need_no_temporary_file(program, large):
    """The filter leaves few events to sort by time, and it is one that cannot skip rows early."""
    words = ("info", large, "--name", "step 77")
    limit = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))}
    program.run(*words, "--exclude-category", "memory", **limit)
    assert "File too large" in program.refuses(
        *words, "--exclude-category", "memory", environment=FORCED, **limit
    )
