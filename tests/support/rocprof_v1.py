"""What a trace of a rocprof v1 results.db must hold, by plain SQL."""

import sqlite3
from contextlib import closing
from pathlib import Path

CALL = "BeginNs EndNs pid tid Name args Index Data __section __lane DurationNs"
OPERATION = "BeginNs EndNs dev-id queue-id Name pid tid roctx-range stream-id Index Data DurationNs"
KERNEL = (
    "Index KernelName gpu-id queue-id queue-index pid tid grd wgr lds scr arch_vgpr sig obj"
    " DispatchNs BeginNs EndNs CompleteNs DurationNs"
)
TEXTS = ("Name", "args", "Data", "roctx-range", "KernelName")

Value = int | float | str | None


def add(path: Path, table: str, columns: str, *rows: dict[str, Value]) -> None:
    """Creates a table as the profiler does. A row spells a hyphen as an underscore."""
    names = columns.split()
    declared = ", ".join(f'"{n}" {"TEXT" if n in TEXTS else "INTEGER"}' for n in names)
    with closing(sqlite3.connect(path)) as db, db:
        db.execute(f"CREATE TABLE {table} ({declared})")
        db.executemany(
            f"INSERT INTO {table} VALUES ({', '.join('?' * len(names))})",
            ([row.get(name.replace("-", "_")) for name in names] for row in rows),
        )


def expected_starts(path: Path) -> list[tuple[str, int, int, str, int]]:
    """The channel's first word, the start, the end, the name and the pid of each interval."""
    channels = {"HIP": "hip", "HSA": "hsa", "OPS": "kernel", "KERN": "kernel", "COPY": "memory"}
    found = []
    with closing(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)) as db:
        for (table,) in db.execute("SELECT name FROM sqlite_master").fetchall():
            name = "trim(KernelName, '\"')" if table == "KERN" else "Name"
            if db.execute(f"SELECT count(*) FROM {table}").fetchone()[0]:
                found += db.execute(
                    f"SELECT '{channels[table]}', BeginNs, EndNs, {name}, pid FROM {table}"
                ).fetchall()
    return sorted(found)
