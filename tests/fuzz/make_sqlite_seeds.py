"""Writes the seeds of the targets in sqlite.c: python3 tests/fuzz/make_sqlite_seeds.py"""

import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

SEEDS = Path(__file__).parent / "seeds"
PAGE_SIZE = 512
ROWS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {}) "
TABLES = {
    "deep": "CREATE TABLE t(id INTEGER PRIMARY KEY, i, r REAL, t);"
    + ROWS.format(60)
    + "INSERT INTO t SELECT i * 3, i << i, i / 4.0, 'text ' || i FROM n",
    "overflow": "CREATE TABLE t(t, i); INSERT INTO t VALUES (hex(zeroblob(700)), -5), ('', NULL)",
    "added": "CREATE TABLE t(i, r); INSERT INTO t VALUES (0, 1), ('7', x'41'), (1.5, '2');"
    "ALTER TABLE t ADD t; ALTER TABLE t ADD i2 DEFAULT 4; INSERT INTO t VALUES (1, 2, 3, 4)",
    "keyless": "CREATE TABLE t(t PRIMARY KEY, i) WITHOUT ROWID; INSERT INTO t VALUES ('a', 1)",
    "shrunk": "PRAGMA auto_vacuum = FULL; CREATE TABLE t(t); INSERT INTO t VALUES (zeroblob(900))",
}


def write_seed(target: str, name: str, script: str) -> None:
    """The files are read while the writer is still there, as if it had been killed."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "seed.db"
        with closing(sqlite3.connect(path, isolation_level=None)) as db:
            db.executescript(f"PRAGMA page_size = {PAGE_SIZE}; {script}")
            seed = path.read_bytes()
            if target != "table":
                seed = (
                    bytes([len(seed) // PAGE_SIZE]) + seed + Path(f"{path}-{target}").read_bytes()
                )
    (SEEDS / target).mkdir(exist_ok=True)
    (SEEDS / target / name).write_bytes(seed)


if __name__ == "__main__":
    for seed_name, table in TABLES.items():
        write_seed("table", seed_name, table)
    start = "CREATE TABLE t(i); INSERT INTO t VALUES (1);"
    write_seed(
        "wal",
        "two_commits",
        f"{start} PRAGMA journal_mode = WAL; INSERT INTO t VALUES (2);"
        " INSERT INTO t VALUES (zeroblob(600))",
    )
    write_seed(
        "journal",
        "hot",
        f"{start} {ROWS.format(4)} INSERT INTO t SELECT zeroblob(300) FROM n;"
        " PRAGMA cache_size = 1; BEGIN; UPDATE t SET i = hex(zeroblob(170))",
    )
