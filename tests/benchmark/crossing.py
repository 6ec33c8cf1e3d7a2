"""Measures each command's CPU time on 5,000 and on 50,000 crossing ranges of one thread."""

import resource
from functools import partial
from pathlib import Path

from timing import Bench, Target, main, make_parser, seconds_of

from support import crossing


def cpu_seconds(*command: str | Path) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds_of(*command)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def measure(bench: Bench) -> list[Target]:
    inputs = {n: crossing.write(bench.work / f"{n}.db", n) for n in (5000, 50_000)}
    commands: dict[str, tuple[str | Path, ...]] = {
        "replay": ("-f", "-o", bench.work / "trace"),
        "export": ("-o", "-"),
        "report": ("-o", "-"),
        "query": ("SELECT count(*) FROM regions",),
        "summary": (),
        "idle": (),
        "info": (),
    }
    times = bench.medians(
        {
            f"{name}, {count:,} ranges": partial(cpu_seconds, bench.program, name, *options, path)
            for name, options in commands.items()
            for count, path in inputs.items()
        }
    )
    return [
        (f"{name}: CPU for ten times the ranges", many / few, 15)
        for name, few, many in zip(commands, times[::2], times[1::2])
    ]


if __name__ == "__main__":
    parser = make_parser(__doc__)
    parser.set_defaults(rounds=3)
    main(parser, measure)
