"""Rewrites a run of schema 3 in the layout of schema 4."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from support.rocpd import GUID

SUFFIX = "_" + GUID.replace("-", "_")
NEW_TABLES = {
    "timestamp": "value, phase, track_id",
    "info_category": "name",
    "info_pc": "function, address_id, file, line",
    "info_source_code": "address_id, file, line_number",
    "call_stack": "event_id, pc_id, depth",
    "line_info": "event_id, source_code_id, pc_id",
}
PLACE = ("pid", "tid", "agent_id", "queue_id", "stream_id")


def name(base: str) -> str:
    return f"rocpd_{base}{SUFFIX}"


def _move_times(db: sqlite3.Connection, table: str, *columns: str) -> None:
    """The ids of the times run against those of the rows, as some do in real files."""
    times = name("timestamp")
    for column in columns:
        (top,) = db.execute(
            f"SELECT 1 + (SELECT ifnull(max(id), 0) FROM {times}) + ifnull(max(id), 0) FROM {table}"
        ).fetchone()
        db.executescript(
            f"""INSERT INTO {times} (id, value) SELECT {top} - id, "{column}" FROM {table};
            ALTER TABLE {table} RENAME "{column}" TO {column}_id;
            UPDATE {table} SET {column}_id = {top} - id"""
        )


def _move_place(db: sqlite3.Connection, table: str) -> None:
    has = [row[1] for row in db.execute(f"PRAGMA table_info({table})") if row[1] in PLACE]
    same = " AND ".join(f"T.{c} IS {f'{table}.{c}' if c in has else 'NULL'}" for c in PLACE)
    columns, tracks = ", ".join(has), name("track")
    db.executescript(
        f"""INSERT INTO {tracks} ({columns}) SELECT DISTINCT {columns} FROM {table};
        ALTER TABLE {table} RENAME nid TO track_id;
        UPDATE {table} SET track_id = (SELECT max(T.id) FROM {tracks} T WHERE {same})"""
    )
    for column in has:
        db.execute(f"ALTER TABLE {table} DROP {column}")


def convert(source: Path, path: Path) -> Path:
    shutil.copyfile(source, path)
    event, sample, track = name("event"), name("sample"), name("track")
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        db.executescript(
            "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;"
            " DROP VIEW IF EXISTS regions; DROP VIEW IF EXISTS kernels"
        )
        for base, columns in NEW_TABLES.items():
            db.execute(f"CREATE TABLE {name(base)} (id INTEGER PRIMARY KEY, guid, {columns})")
        for column in PLACE[2:]:
            db.execute(f"ALTER TABLE {track} ADD {column}")
        for base in ("region", "kernel_dispatch", "memory_copy", "memory_allocate"):
            _move_times(db, name(base), "start", "end")
            _move_place(db, name(base))
        _move_times(db, sample, "timestamp")
        db.executescript(
            f"""UPDATE {name("metadata")} SET value = '4.0.0' WHERE tag = 'schema_version';
            INSERT INTO {name("info_category")} (id, name) SELECT id + 1, string
                FROM {name("string")} WHERE id IN (SELECT category_id FROM {event});
            UPDATE {event} SET category_id = category_id + 1;
            ALTER TABLE {event} DROP call_stack;
            ALTER TABLE {event} DROP line_info;
            ALTER TABLE {sample} ADD name_id;
            UPDATE {sample} SET name_id = (SELECT T.name_id FROM {track} T WHERE T.id = track_id);
            UPDATE {track} SET name_id = NULL;
            ALTER TABLE {name("memory_allocate")} ADD name_id DEFAULT 1;
            ALTER TABLE {name("memory_allocate")} ADD running_total_bytes DEFAULT 7"""
        )
    return path
