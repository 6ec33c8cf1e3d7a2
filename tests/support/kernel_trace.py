"""Writes kernel traces in the layout of lttng-modules, with whatever events a test needs."""

import struct
import uuid
from collections.abc import Iterable
from pathlib import Path

Value = int | str | list[int]

OFFSET_NS = 1_700_000_000 * 10**9
# An event's header has only the low bits of its time, unless that is not enough.
PERIOD_NS = 1 << 32
TASK = "comm tid prio"
CLASSES = {
    "sched_switch": "prev_comm prev_tid prev_prio prev_state next_comm next_tid next_prio",
    "sched_waking": f"{TASK} target_cpu",
    "sched_wakeup": f"{TASK} target_cpu",
    "sched_migrate_task": f"{TASK} orig_cpu dest_cpu",
    "sched_process_fork": "parent_comm parent_tid child_comm child_tid vtids child_pid",
    "sched_process_free": TASK,
    "lttng_statedump_process_state": "tid pid name status",
    "lttng_statedump_process_pid_ns": "tid vtid vpid ns_level",
    "irq_handler_entry": "irq name",
    "irq_handler_exit": "irq ret",
    "irq_softirq_entry": "vec",
    "irq_softirq_exit": "vec",
    "timer_hrtimer_expire_entry": "hrtimer",
    "timer_hrtimer_expire_exit": "hrtimer",
    **{f"syscall_entry_{name}": "fd count" for name in ("read", "futex", "ioctl", "nanosleep")},
    **{f"syscall_exit_{name}": "ret" for name in ("read", "futex", "ioctl", "nanosleep")},
}
IDS = {name: number for number, name in enumerate(CLASSES)}
METADATA = """/* CTF 1.8 */
typealias integer {{ size = 8; align = 8; }} := u8;
typealias integer {{ size = 16; align = 8; }} := u16;
typealias integer {{ size = 32; align = 8; }} := u32;
typealias integer {{ size = 64; align = 8; }} := u64;
typealias integer {{ size = 32; align = 8; signed = true; }} := s32;
typealias integer {{ size = 8; align = 8; encoding = UTF8; }} := letter;
trace {{ major = 1; minor = 8; byte_order = le; uuid = "{uuid}";
    packet.header := struct {{ u32 magic; u32 stream_id; u64 stream_instance_id; }}; }};
env {{ hostname = "{hostname}"; domain = "kernel"; tracer_name = "lttng-modules";
    tracer_major = 2; tracer_minor = 13; tracer_patchlevel = 9; }};
clock {{ name = "monotonic"; uuid = "{boot}"; freq = 1000000000; offset = {offset}; }};
typealias integer {{ size = 32; align = 8; map = clock.monotonic.value; }} := time32;
typealias integer {{ size = 64; align = 8; map = clock.monotonic.value; }} := time64;
stream {{ id = 0;
    event.header := struct {{
        enum : u16 {{ compact = 0 ... 65534, extended = 65535 }} id;
        variant <id> {{
            struct {{ time32 timestamp; }} compact;
            struct {{ u32 id; time64 timestamp; }} extended;
        }} v;
    }};
    packet.context := struct {{ time64 timestamp_begin; time64 timestamp_end; u64 content_size;
        u64 packet_size; u64 packet_seq_num; u64 events_discarded; u32 cpu_id; }};
}};
"""
PACKET = struct.Struct("<IIQQQQQQQI")


def _declare(field: str) -> str:
    if field == "vtids":
        return "u8 __vtids_length; s32 _vtids[__vtids_length];"
    return f"letter _{field}[16];" if field.endswith(("comm", "name")) else f"s32 _{field};"


def encode(name: str, time: int, fields: dict[str, Value], is_compact: bool = False) -> bytes:
    """A field that is not given is 0 or empty. A compact one repeats with each PERIOD_NS."""
    if is_compact:
        data = struct.pack("<HI", IDS[name], time % PERIOD_NS)
    else:
        data = struct.pack("<HIQ", 65535, IDS[name], time)
    assert set(fields) <= set(CLASSES[name].split()), (name, fields)
    for field in CLASSES[name].split():
        value = fields.get(field, "" if field.endswith(("comm", "name")) else 0)
        if isinstance(value, list):
            data += struct.pack(f"<B{len(value)}i", len(value), *value)
        else:
            data += struct.pack("16s", value.encode()) if isinstance(value, str) else _s32(value)
    return data


def _s32(value: int) -> bytes:
    return struct.pack("<i", value)


def packet(cpu: int, begin: int, end: int, body: bytes, number: int, lost: int = 0) -> bytes:
    """`lost` counts the events that the CPU has lost since the trace began."""
    bits = 8 * (PACKET.size + len(body))
    return PACKET.pack(0xC1FC1FC1, 0, cpu, begin, end, bits, bits, number, lost, cpu) + body


def write_metadata(folder: Path, hostname: str = "gpu-node", without: Iterable[str] = ()) -> None:
    folder.mkdir(parents=True)
    text = METADATA.format(
        uuid=uuid.uuid5(uuid.NAMESPACE_URL, str(folder)),
        boot=uuid.uuid5(uuid.NAMESPACE_DNS, hostname),
        hostname=hostname,
        offset=OFFSET_NS,
    )
    for name, fields in CLASSES.items():
        if not name.startswith(tuple(without)):
            declared = " ".join(_declare(field) for field in fields.split())
            text += f'event {{ name = "{name}"; id = {IDS[name]}; stream_id = 0;'
            text += f" fields := struct {{ {declared} }}; }};\n"
    (folder / "metadata").write_text(text)
