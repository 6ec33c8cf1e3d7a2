"""Reads a trace through Babeltrace's own Python bindings."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import bt2


@dataclass
class Event:
    name: str
    channel: str
    time: int
    fields: dict[str, Any]

    def __getitem__(self, field: str) -> Any:
        return self.fields[field]


@dataclass
class Trace:
    events: list[Event]
    hostname: str
    offset_ns: int
    clock_uuid: str
    log_levels: dict[str, int]

    def named(self, ending: str) -> list[Event]:
        return [event for event in self.events if event.name.endswith(ending)]

    def timed(self) -> list[Event]:
        return [event for event in self.events if not event.name.startswith("rocm_info:")]

    def by_channel(self) -> list[Event]:
        """For comparing traces: Babeltrace keeps no order between channels at equal times."""
        return sorted(self.events, key=lambda event: event.channel)


def _identity(clock: Any) -> str:
    """Babeltrace 2.1 calls a clock's UUID its UID."""
    return str(clock.uid if hasattr(clock, "uid") else clock.uuid)


def read(path: Path, limit: int | None = None) -> Trace:
    trace = Trace([], "", 0, "", {})
    for message in bt2.TraceCollectionMessageIterator(str(path)):
        if len(trace.events) == limit:
            break
        if isinstance(message, bt2._DiscardedEventsMessageConst):
            raise AssertionError("the tracer discarded events")
        if not isinstance(message, bt2._EventMessageConst):
            continue
        event, snapshot = message.event, message.default_clock_snapshot
        if not trace.events:
            trace.hostname = str(event.stream.trace.environment["hostname"])
            trace.offset_ns = snapshot.ns_from_origin - snapshot.value
            trace.clock_uuid = _identity(snapshot.clock_class)
        if event.name not in trace.log_levels:
            trace.log_levels[event.name] = event.cls.log_level
        fields = {key: getattr(value, "_value", None) for key, value in event.payload_field.items()}
        channel = Path(event.stream.name).name.rpartition("_")[0]
        trace.events.append(Event(event.name, channel, snapshot.value, fields))
    return trace
