"""Writes rocpd (schema 3) databases, with the columns that the profilers write."""

import json
import sqlite3
from pathlib import Path
from types import TracebackType

Value = int | float | str | bytes | None

GUID = "0000002a-0000-7000-8000-000000000001"
SPAN = "nid pid tid start end event_id extdata"
TABLES = {
    "metadata": "tag value",
    "string": "string",
    "info_node": "machine_id system_name hostname release version hardware_name",
    "info_process": "nid ppid pid init fini start end command environment extdata",
    "info_thread": "nid ppid pid tid name start end extdata",
    "info_agent": "nid pid type absolute_index logical_index type_index name vendor_name"
    " product_name extdata",
    "info_queue": "nid pid name extdata",
    "info_stream": "nid pid name extdata",
    "info_pmc": "nid pid agent_id name symbol description units extdata",
    "info_code_object": "nid pid agent_id uri load_base load_size extdata",
    "info_kernel_symbol": "nid pid code_object_id kernel_name display_name group_segment_size"
    " private_segment_size sgpr_count arch_vgpr_count accum_vgpr_count extdata",
    "track": "nid pid tid name_id extdata",
    "event": "category_id stack_id parent_stack_id correlation_id call_stack line_info extdata",
    "arg": "event_id position type name value extdata",
    "pmc_event": "event_id pmc_id value extdata",
    "sample": "track_id timestamp event_id extdata",
    "region": f"{SPAN} name_id",
    "kernel_dispatch": f"{SPAN} agent_id kernel_id dispatch_id queue_id stream_id"
    " private_segment_size group_segment_size workgroup_size_x workgroup_size_y workgroup_size_z"
    " grid_size_x grid_size_y grid_size_z region_name_id",
    "memory_copy": f"{SPAN} name_id dst_agent_id dst_address src_agent_id src_address size"
    " queue_id stream_id region_name_id",
    "memory_allocate": f"{SPAN} agent_id type level address size queue_id stream_id",
}
JSON_COLUMNS = ("extdata", "call_stack", "line_info", "environment")
SECRET = "a-secret-of-the-environment"

# Keys of the info rows that every run gets. The GPUs' numbers are 0 and 1.
PID = 4100
CPU, GPU0, GPU1 = 0, 1, 2


class Run:
    """One profiled process, with two threads and two GPUs. Use it in a `with` statement."""

    def __init__(self, path: Path, guid: str = GUID, hostname: str = "gpu-node") -> None:
        self.path = path
        self.suffix = "_" + guid.replace("-", "_") if guid else ""
        self.db = sqlite3.connect(path)
        self.db.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")
        self._ids: dict[tuple[str, Value], int] = {}
        self._last_stack_id = 0
        for table, columns in TABLES.items():
            declared = [
                f"{column} DEFAULT '{{}}'" if column in JSON_COLUMNS else f'"{column}"'
                for column in columns.split()
            ]
            self.db.execute(
                f"CREATE TABLE {self.table(table)}"
                f" (id INTEGER PRIMARY KEY, guid DEFAULT '{guid}', {', '.join(declared)})"
            )
        self._describe(guid, hostname)

    def __enter__(self) -> "Run":
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self.db.commit()
        self.db.close()

    def _describe(self, guid: str, hostname: str) -> None:
        self.add("metadata", tag="schema_version", value="3")
        self.add("metadata", tag="guid", value=guid or GUID)
        self.add("info_node", hostname=hostname, system_name="Linux")
        secrets = json.dumps({"TOKEN": SECRET})
        self.add("info_process", id=PID, pid=PID, ppid=1, command="./trainer", environment=secrets)
        for tid in (PID, PID + 1):
            self.add("info_thread", id=tid, pid=PID, tid=tid)
        self.add("info_agent", id=CPU, pid=PID, type="CPU", type_index=0, name="cpu")
        for key in (GPU0, GPU1):
            self.add("info_agent", id=key, pid=PID, type="GPU", type_index=key - 1, name="gfx942")
            self.add("info_queue", id=key, pid=PID, name=f"Queue {key}")
            self.add("info_stream", id=key, pid=PID, name=f"Stream {key}")

    def table(self, base: str) -> str:
        return f"rocpd_{base}{self.suffix}"

    def add(self, table: str, **values: Value) -> int:
        """Inserts a row and returns its id. Bytes are stored as text, valid or not."""
        columns = ", ".join(f'"{column}"' for column in values)
        marks = ", ".join(
            "CAST(? AS TEXT)" if isinstance(value, bytes) else "?" for value in values.values()
        )
        sql = f"INSERT INTO {self.table(table)} ({columns}) VALUES ({marks})"
        return self.db.execute(sql, list(values.values())).lastrowid or 0

    def _once(self, table: str, key: Value, **values: Value) -> int:
        if (table, key) not in self._ids:
            self._ids[table, key] = self.add(table, **values)
        return self._ids[table, key]

    def string(self, text: str | bytes) -> int:
        return self._once("string", text, string=text)

    def event(self, category: str, cause: int | None = None, **values: Value) -> int:
        """Work that a call launched has that call's stack id, `cause`. A call gets a new one."""
        self._last_stack_id += cause is None
        ids = {"stack_id": cause or self._last_stack_id, "parent_stack_id": cause or 0}
        return self.add("event", category_id=self.string(category), **(ids | values))

    @property
    def last_call(self) -> int:
        """The stack id of the latest call."""
        return self._last_stack_id

    def _span(self, table: str, start: Value, end: Value, event: int, row: dict[str, Value]) -> int:
        common = {"pid": PID, "tid": PID, "start": start, "end": end, "event_id": event}
        self.add(table, **(common | row))
        return event

    # Each of the following returns the id of the row's event.

    def call(
        self,
        name: str | bytes,
        start: Value,
        end: Value,
        category: str = "HIP_RUNTIME_API_EXT",
        args: dict[str, Value] | None = None,
        **row: Value,
    ) -> int:
        event = self.event(category)
        for position, (key, value) in enumerate((args or {}).items()):
            self.add("arg", event_id=event, position=position, type="int", name=key, value=value)
        return self._span("region", start, end, event, {"name_id": self.string(name), **row})

    def marker(self, message: str, start: int, end: int, **row: Value) -> int:
        event = self.event("MARKER_CORE_RANGE_API", extdata=json.dumps({"message": message}))
        name_id = self.string("roctxThreadRangeA")
        return self._span("region", start, end, event, {"name_id": name_id, **row})

    def kernel(self, name: str, start: int, end: int, gpu: int = GPU0, **row: Value) -> int:
        symbol = self._once(
            "info_kernel_symbol", name, pid=PID, display_name=name, kernel_name=f"_Z{name}.kd"
        )
        event = self.event("KERNEL_DISPATCH", self.last_call)
        shape: dict[str, Value] = {
            **{"agent_id": gpu, "queue_id": gpu, "stream_id": gpu},
            **{"kernel_id": symbol, "dispatch_id": event},
            **{"grid_size_x": 65536, "grid_size_y": 2, "grid_size_z": 3},
            **{"workgroup_size_x": 256, "workgroup_size_y": 4, "workgroup_size_z": 1},
            **{"private_segment_size": 16, "group_segment_size": 4096},
        }
        return self._span("kernel_dispatch", start, end, event, shape | row)

    def copy(self, start: int, end: int, source: int, target: int, size: int, **row: Value) -> int:
        ends = ["HOST" if agent == CPU else "DEVICE" for agent in (source, target)]
        shape: dict[str, Value] = {
            "name_id": self.string("MEMORY_COPY_{}_TO_{}".format(*ends)),
            **{"src_agent_id": source, "src_address": 0x1000, "size": size},
            **{"dst_agent_id": target, "dst_address": 0x7F0000000000},
            "stream_id": max(source, target),
        }
        event = self.event("MEMORY_COPY", self.last_call)
        return self._span("memory_copy", start, end, event, shape | row)

    def memory(self, kind: str, start: int, end: int, **row: Value) -> int:
        event = self.event("MEMORY_ALLOCATION", parent_stack_id=self.last_call)
        shape: dict[str, Value] = {"type": kind, "level": "REAL", "size": 0}
        return self._span("memory_allocate", start, end, event, shape | row)

    def sample(self, track: str, time: Value, event: int) -> int:
        key = self._once("track", track, pid=PID, tid=PID, name_id=self.string(track))
        self.add("sample", track_id=key, timestamp=time, event_id=event)
        return event

    def counter(self, name: str, value: Value, event: int | None, **row: Value) -> None:
        key = self._once("info_pmc", name, pid=PID, agent_id=GPU0, name=name, symbol=name)
        self.add("pmc_event", event_id=event, pmc_id=key, value=value, **row)
