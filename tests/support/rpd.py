"""Writes legacy RPD databases, and says by plain SQL what a trace of one must hold."""

import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

from support import oracle
from support.oracle import Row
from support.trace import Trace

PID = 4100
SESSION = 1 << 32
REGION_OPERATION = 1 << 62

SIZES = "gridX gridY gridZ workgroupX workgroupY workgroupZ"
COLUMNS = {
    "metadata": "id tag value",
    "string": "id string",
    "api": "id pid tid start end apiName_id args_id",
    "op": "id gpuId queueId sequenceId start end description_id opType_id",
    "api_ops": "id api_id op_id",
    "kernelapi": f"api_ptr_id stream {SIZES} groupSegmentSize privateSegmentSize kernelName_id",
    "copyapi": "api_ptr_id stream size width height kind dst src dstDevice srcDevice sync pinned",
    "monitor": "id deviceType deviceId monitorType start end value",
}
FIRST_COLUMNS = {
    "kernelop": f"op_ptr_id {SIZES} groupSegementSize privateSegementSize kernelName_id",
    "copyop": "op_ptr_id size src dst sync pinned",
}
THIRD_COLUMNS = {
    "ustring": "id string",
    "api": "id pid tid start end apiName_id category_id domain_id args_id",
    "counter": "id value op_id name_id",
    "stackframe": "id api_ptr_id depth name_id",
}
TEXTS = {"tag", "value", "string", "stream", "src", "dst", "deviceType", "monitorType"}


class Rpd:
    """As a context manager, it commits and closes. Columns that are not given hold ''."""

    def __init__(self, path: Path, version: int = 3) -> None:
        self.path, self.version = path, version
        self.db = sqlite3.connect(path)
        self.strings: dict[str, int] = {}
        self.last_ids: dict[str, int] = {}
        self.offset, self.pid = 0, PID
        more = {1: FIRST_COLUMNS, 3: THIRD_COLUMNS}.get(version, {})
        self.columns = {table: names.split() for table, names in (COLUMNS | more).items()}
        for table, (key, *others) in self.columns.items():
            key_type = "bigint" if version == 3 and key != "id" else "integer"
            types = [
                f'"{name}" {"varchar" if name in TEXTS and table != "counter" else "integer"}'
                for name in others
            ]
            self.db.execute(
                f"CREATE TABLE rocpd_{table} ({key} {key_type} PRIMARY KEY, {', '.join(types)})"
            )
        self.add("metadata", tag="schema_version", value=str(version))

    def __enter__(self) -> "Rpd":
        return self

    def __exit__(self, *_: object) -> None:
        self.db.commit()
        self.db.close()

    def next_process(self) -> None:
        self.offset += SESSION
        self.pid += 1
        self.strings, self.last_ids = {}, {}

    def add(self, table: str, **values: Any) -> int:
        self.last_ids[table] = self.last_ids.get(table, self.offset) + 1
        values = {"id": self.last_ids[table]} | values
        row = [values.get(name, "") for name in self.columns[table]]
        self.db.execute(f"INSERT INTO rocpd_{table} VALUES ({','.join('?' * len(row))})", row)
        return int(values["id"])

    def string(self, text: str) -> int:
        if text not in self.strings:
            self.strings[text] = self.add("string", string=text)
        return self.strings[text]

    def call(
        self, name: str, start: Any, end: Any, args: str = "", domain: str = "", **values: Any
    ) -> int:
        row = {"pid": self.pid, "tid": self.pid, "start": start, "end": end}
        row["apiName_id"], row["domain_id"] = self.string(name), self.string(domain)
        row["args_id"] = (
            self.add("ustring", string=args) if self.version == 3 else self.string(args)
        )
        return self.add("api", **(row | {"category_id": self.string("")} | values))

    def operation(
        self, call: int | None, kind: str, start: Any, end: Any, name: str = "", **values: Any
    ) -> int:
        row = {"gpuId": 2, "queueId": 1, "start": start, "end": end}
        row["opType_id"], row["description_id"] = self.string(kind), self.string(name)
        operation = self.add("op", **(row | values))
        if call is not None:
            self.add("api_ops", api_id=call, op_id=operation)
        return operation

    def launch(self, function: str, start: int, name: str = "gemm") -> int:
        """A call, and its kernel of 4 x 2 x 1 in the call's own unit. Returns the kernel."""
        call = self.call(function, start, start + 50)
        sizes = dict(zip(SIZES.split(), (4, 2, 1, 64, 2, 1))) | {"kernelName_id": self.string(name)}
        kernel = self.operation(call, "KernelExecution", start + 100, start + 400, name)
        if self.version == 1:
            self.add("kernelop", op_ptr_id=kernel, groupSegementSize=512, **sizes)
        else:
            self.add("kernelapi", api_ptr_id=call, stream="0x5a0", groupSegmentSize=512, **sizes)
        return kernel

    def copy(self, start: int, size: int) -> int:
        call = self.call("hipMemcpyAsync", start, start + 50)
        copy = self.operation(call, "CopyHostToDevice", start + 100, start + 300)
        if self.version == 1:
            self.add("copyop", op_ptr_id=copy, size=size)
        else:
            places = {"stream": "(nil)", "src": "0x7f10", "dst": "0x7e20"}
            self.add("copyapi", api_ptr_id=call, size=size, kind=1, **places)
        return copy


def _string(column: str, table: str = "string") -> str:
    return f"ifnull((SELECT string FROM rocpd_{table} WHERE id = {column}), '')"


def _number(column: str) -> str:
    return f"iif(typeof({column}) = 'integer', {column}, 0)"


def _queries(tables: set[str]) -> list[str]:
    """For versions 2 and 3, as roctracer fills them."""
    args = _string("args_id", "ustring" if "rocpd_ustring" in tables else "string")
    sound = "R.start > 0 AND R.end >= R.start"
    operations = f"""WITH O AS (SELECT R.*, {_string('opType_id')} AS type,
        {_string('description_id')} AS description, {_string('apiName_id')} AS function,
        ifnull(L.api_id, 0) AS api_id, ifnull(A.pid, -1) AS pid, ifnull(A.tid, -1) AS tid
        FROM rocpd_op R LEFT JOIN rocpd_api_ops L ON L.op_id = R.id
        LEFT JOIN rocpd_api A ON A.id = L.api_id WHERE {sound})"""
    span = """start AS time, end - start AS duration, pid, type AS category,
        api_id AS correlation_id, api_id AS parent_id,
        iif(description = '', type, description) AS name"""
    device = (
        f"O.id, {span}, tid, gpuId AS agent, queueId AS queue_id, pointer(stream, -1) stream_id"
    )
    is_kernel = "type IN ('KernelExecution', 'Task')"
    is_copy = "(type LIKE 'Copy%' OR type = 'FillBuffer')"
    sizes = ", ".join(
        f"""{_number(f'workgroup{axis}')} AS workgroup_size_{axis}, {_number(f'grid{axis}')}
        * iif(function = 'hipExtModuleLaunchKernel', 1, {_number(f'workgroup{axis}')})
        AS grid_size_{axis}"""
        for axis in "xyz"
    )
    queries = [
        f"""SELECT id, id AS correlation_id, pid, tid, start AS time,
        iif(start = end AND function = 'UserMarker', NULL, end - start) AS duration,
        iif(function = 'UserMarker', text, function) AS name,
        iif(function = 'UserMarker' OR id IN (SELECT api_ptr_id FROM rocpd_kernelapi UNION
            SELECT api_ptr_id FROM rocpd_copyapi), NULL, text) AS args,
        'rocm_api:' || CASE WHEN function GLOB 'hip[A-Z]*' THEN 'hip_runtime_start'
            WHEN function != 'UserMarker' THEN 'region_start'
            WHEN start = end THEN 'marker_instant' ELSE 'marker_start' END AS event
        FROM (SELECT *, {_string('apiName_id')} AS function, {args} AS text FROM rocpd_api) R
        WHERE {sound}""",
        f"""{operations} SELECT 'rocm_gpu:kernel_dispatch_start' AS event, {device}, {sizes},
        {_number('groupSegmentSize')} AS group_segment_size, O.id AS dispatch_id
        FROM O LEFT JOIN rocpd_kernelapi ON api_ptr_id = api_id WHERE {is_kernel}""",
        f"""{operations} SELECT 'rocm_gpu:memory_copy_start' AS event, {device},
        {_number('size')} AS size, pointer(src, 0) AS src_address, pointer(dst, 0) AS dst_address,
        iif(type LIKE '%DeviceTo%', gpuId, -1) AS src_agent,
        iif(type LIKE '%ToDevice', gpuId, -1) AS dst_agent
        FROM O LEFT JOIN rocpd_copyapi ON api_ptr_id = api_id WHERE {is_copy}""",
        f"""{operations} SELECT 'rocm_api:region_start' AS event, id + {REGION_OPERATION} AS id,
        {span}, -1 AS tid FROM O WHERE NOT {is_kernel} AND NOT {is_copy}""",
        """SELECT 'rocm_metric:counter' AS event, id, start AS time, value + 0.0 AS value,
        deviceType || deviceId || '.' || monitorType AS name, -1 AS agent FROM rocpd_monitor""",
    ]
    if "rocpd_counter" in tables:
        queries.append(
            f"""{operations} SELECT 'rocm_metric:counter' AS event, C.id, start AS time, value,
            {_string('name_id')} AS name, gpuId AS agent, op_id AS dispatch_id, pid, tid
            FROM rocpd_counter C JOIN O ON O.id = op_id"""
        )
    return queries


def _pointer(text: str | None, fallback: int) -> int:
    return int(text.replace("(nil)", "0"), 16) if text else fallback


def expected_rows(path: Path) -> list[Row]:
    """A field that is NULL is not to be compared."""
    with closing(sqlite3.connect(f"{path.absolute().as_uri()}?immutable=1", uri=True)) as db:
        db.row_factory = sqlite3.Row
        db.create_function("pointer", 2, _pointer)
        tables = {row["name"] for row in db.execute("SELECT name FROM sqlite_master")}
        return [
            {field: value for field, value in dict(row).items() if value is not None}
            for sql in _queries(tables)
            for row in db.execute(sql)
        ]


def check_rows(rows: list[Row], trace: Trace) -> None:
    """The trace has each row once, with its values, and nothing else."""
    events = [event for event in trace.timed() if not event.name.endswith("_end")]
    found = {(event.name, event.time, event["id"]): event for event in events}
    assert len(found) == len(events) == len(rows)
    for row in rows:
        event = found.pop((row["event"], row["time"], row["id"]))
        for field in row.keys() - {"event", "time"}:
            assert oracle._same(field, row[field], event[field]), (field, row[field], event)
    oracle.check_rules(trace)
