#!/usr/bin/python3
"""When did each GPU go longest without a kernel? Usage: longest_gaps.py TRACE_OR_DATABASE..."""

import sys

import bt2

Gpu = tuple[str, int]

latest: dict[Gpu, tuple[int, str]] = {}  # The end and name of the kernel that ends last so far.
longest: dict[Gpu, tuple[int, str, str]] = {}

for message in bt2.TraceCollectionMessageIterator(sys.argv[1:]):
    if not isinstance(message, bt2._EventMessageConst):
        continue
    event = message.event
    if event.name != "rocm_gpu:kernel_dispatch_start":
        continue
    gpu = str(event.stream.trace.environment["hostname"]), int(event["agent"])
    start, name = message.default_clock_snapshot.ns_from_origin, str(event["name"])
    busy_until, before = latest.get(gpu, (start, name))
    if start > busy_until:
        longest[gpu] = max(longest.get(gpu, (0, "", "")), (start - busy_until, before, name))
    # Kernels overlap, so the last to start need not be the last to end.
    latest[gpu] = max((busy_until, before), (start + int(event["duration"]), name))

for (host, agent), (gap, before, after) in sorted(longest.items()):
    print(f"{host} GPU {agent}: {gap} ns between {before!r} and {after!r}")
