"""Writes traces in the form of PyTorch's profiler. Times are nanoseconds after the base."""

import json
from decimal import Decimal
from typing import Any

BASE_NS = 1_767_189_312_000_000_000
PID = 542
GPU = 2

Element = dict[str, Any]


def microseconds(ns: int) -> Decimal:
    return Decimal(ns).scaleb(-3)


def span(category: str, name: str, start: int, end: int, tid: int = PID, **args: Any) -> Element:
    """An underscore in the name of an argument stands for a space."""
    return {
        **{"ph": "X", "cat": category, "name": name, "pid": PID, "tid": tid},
        **{"ts": microseconds(start), "dur": microseconds(end - start)},
        "args": {key.replace("_", " "): value for key, value in args.items()},
    }


def work(category: str, name: str, start: int, end: int, stream: int = 0, **args: Any) -> Element:
    element = span(category, name, start, end, stream, device=GPU, stream=stream, **args)
    return element | {"pid": GPU}


def dumps(value: Any) -> str:
    """As json.dumps, but a Decimal keeps all its digits."""
    text = json.dumps(value, indent=1, default=lambda number: f"<<{number}>>")
    return text.replace('"<<', "").replace('>>"', "")


def document(elements: list[Element], **header: Any) -> dict[str, Any]:
    return {
        "schemaVersion": 1,
        "deviceProperties": [{"id": 0, "name": "AMD Instinct MI300X"}],
        **header,
        "traceEvents": elements,
        "baseTimeNanoseconds": BASE_NS,
    }


def step(start: int, correlation: int) -> list[Element]:
    """A frame and an operator that launch one kernel, all within 100 us."""
    launch = {"correlation": correlation, "grid": [4, 2, 1], "block": [64, 1, 1]}
    return [
        span(
            "python_function",
            "train.py(7): step",
            start,
            start + 50_000,
            Python_id=correlation,
        ),
        span("cpu_op", "aten::mm", start + 1, start + 40_000, Input_Dims=[[8, 4], [4, 2]]),
        span(
            "cuda_runtime",
            "hipLaunchKernel",
            start + 10_001,
            start + 20_002,
            PID,
            **launch,
        ),
        {
            "ph": "s",
            "id": correlation,
            "pid": PID,
            "tid": PID,
            "cat": "ac2g",
            "name": "ac2g",
        },
        work(
            "kernel",
            "void gemm<4>(int)",
            start + 30_003,
            start + 90_007,
            correlation=correlation,
        ),
    ]
