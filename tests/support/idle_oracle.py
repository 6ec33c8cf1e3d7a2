"""The causes of idle time by plain SQL and brute force: cut at every edge, judge each piece."""

import sqlite3
from collections import Counter, defaultdict
from contextlib import closing
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from support import oracle

# The kind, the name of a call or copy, and the marker.
Cause = tuple[str, str | None, str | None]

KIND = """CASE WHEN C.string LIKE '%MARKER%' THEN 'marker'
    WHEN C.string LIKE 'HIP%API%' OR C.string LIKE 'HSA%API' OR C.string LIKE '%RCCL_API'
        OR C.string IN ('rocm_hip_api', 'rocm_hsa_api') THEN 'call' END"""
SPAN = f'R.start, R."end", {oracle.OWNER}, coalesce(E.stack_id, 0) AS link'
WORK = f"{oracle.EVENT} JOIN {{info_agent}} A ON A.type = 'GPU' AND A.id"
ROCPD = f"""SELECT {KIND} AS kind, {SPAN}, {oracle.NAME}, NULL AS gpu
        FROM {{region}} R {oracle.EVENT} WHERE {oracle.SOUND}
    UNION ALL SELECT 'kernel', {SPAN}, '', A.type_index
        FROM {{kernel_dispatch}} R {WORK} = R.agent_id WHERE {oracle.SOUND}
    UNION ALL SELECT 'copy', {SPAN}, {oracle.NAME}, A.type_index
        FROM {{memory_copy}} R {WORK} IN (R.src_agent_id, R.dst_agent_id,
            (SELECT min(id) FROM {{info_agent}} WHERE type = 'GPU' GROUP BY type
             HAVING count(*) = 1 AND R.src_agent_id = R.dst_agent_id
                AND R.name_id IN (SELECT id FROM {{string}} WHERE string LIKE '%DEVICE_TO_HOST')))
        WHERE {oracle.SOUND}"""
RPD = """SELECT CASE WHEN apiName = 'UserMarker' THEN 'marker' WHEN apiName LIKE 'hip%'
        THEN 'call' END AS kind, start, "end", pid, tid, id AS link,
        iif(apiName = 'UserMarker', args, apiName) AS name, NULL AS gpu, 0 AS run
        FROM api
    UNION ALL SELECT iif(opType LIKE 'Copy%' OR opType LIKE 'Fill%', 'copy', 'kernel'),
        O.start, O."end", A.pid, A.tid, coalesce(A.id, 0), opType, gpuId, 0
        FROM op O LEFT JOIN rocpd_api_ops L ON L.op_id = O.id
        LEFT JOIN rocpd_api A ON A.id = L.api_id"""


class Row(NamedTuple):
    kind: str | None
    start: int
    end: int
    pid: int
    tid: int
    link: int
    name: str
    gpu: int | None
    run: Any


@dataclass
class Gap:
    begin: int
    end: int
    causes: Counter[Cause] = field(default_factory=Counter)


@dataclass
class Gpu:
    busy: int = 0
    gaps: list[Gap] = field(default_factory=list)

    def totals(self) -> Counter[Cause]:
        """Over a whole run, a call has no marker."""
        totals: Counter[Cause] = Counter()
        for gap in self.gaps:
            for (kind, name, marker), ns in gap.causes.items():
                totals[kind, name, None if kind == "call" else marker] += ns
        return totals


def _read(path: Path) -> list[Row]:
    if path.suffix == ".rpd":
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?immutable=1", uri=True)) as db:
            return [Row(*row) for row in db.execute(RPD)]
    return [Row(**row)._replace(run=(path, row["run"])) for row in oracle.query(path, ROCPD)]


class _Judge:
    def __init__(self, rows: list[Row]) -> None:
        self.launches: dict[tuple[Any, int, int], Row] = {}
        self.ranges: dict[tuple[Any, int, int], Row] = {}
        self.threads = defaultdict(list)
        for row in rows:
            if row.kind == "call" and row.link:
                self.launches.setdefault((row.run, row.pid, row.link), row)
            if row.kind == "marker" and row.link:
                self.ranges.setdefault((row.run, row.pid, row.link), row)
            if row.kind in ("call", "marker"):
                self.threads[row.run, row.pid, row.tid].append(row)

    def divide(self, begin: int, end: int, work: Row) -> Counter[Cause]:
        """Nothing runs from `begin` to `end`, and `work` is the next to start."""
        key = work.run, work.pid, work.link
        launch = self.launches.get(key) or self.ranges.get(key)
        if launch is None:
            return Counter({("unknown", None, None): end - begin})
        causes: Counter[Cause] = Counter()
        launched = min(max(launch.end, begin), end)
        is_known = launch.kind == "call"
        causes["queued" if is_known else "unknown", None, None] = end - launched
        if launched == begin:
            return causes
        thread = self.threads[launch.run, launch.pid, launch.tid]
        near = [row for row in thread if row.start < launched and row.end > begin]
        edges = {time for row in near for time in (row.start, row.end) if begin < time < launched}
        for first, last in pairwise(sorted({begin, launched, *edges})):
            open_rows = [row for row in near if row.start <= first < row.end]
            calls = [row.name for row in open_rows if row.kind == "call"]
            markers = [row.name for row in open_rows if row.kind == "marker"]
            kind, name = ("call", calls[0]) if calls else ("own_code", None)
            if not is_known:
                kind, name = "unknown", None
            causes[kind, name, markers[-1] if markers else None] += last - first
        return causes


def _examine(works: list[Row], judge: _Judge, window: tuple[int, int]) -> Gpu:
    gpu, gap = Gpu(), None
    running: list[Row] = []
    started = 0
    for first, last in pairwise(sorted({time for row in works for time in (row.start, row.end)})):
        while started < len(works) and works[started].start <= first:
            running.append(works[started])
            gap = None if works[started].kind == "kernel" else gap
            started += 1
        running = [row for row in running if row.end > first]
        begin, end = max(first, window[0]), min(last, window[1])
        if begin >= end:
            continue
        if any(row.kind == "kernel" for row in running):
            gpu.busy += end - begin
            continue
        if gap is None:
            gap = Gap(begin, end)
            gpu.gaps.append(gap)
        gap.end = end
        if running:
            gap.causes["copy", running[0].name, None] += end - begin
        else:
            gap.causes += judge.divide(begin, end, works[started])
    return gpu


def examine(*paths: Path, window: tuple[int, int] = (0, 1 << 63)) -> dict[int, Gpu]:
    """By the number of the GPU, for runs of one node."""
    rows = [row for path in paths for row in _read(path)]
    rows.sort(key=lambda row: (row.start, -row.end, row.link))
    judge = _Judge(rows)
    return {
        number: _examine([row for row in rows if row.gpu == number], judge, window)
        for number in {row.gpu for row in rows if row.gpu is not None}
    }


def reported(causes: list[dict[str, Any]]) -> Counter[Cause]:
    """The causes of a report, without what a kernel trace adds."""
    found: Counter[Cause] = Counter()
    for cause in causes:
        found[cause["cause"], cause["name"], cause["marker"]] += cause["time_ns"]
    return found


def check(report: dict[str, Any], *paths: Path, window: tuple[int, int] = (0, 1 << 63)) -> None:
    """The report, made with --top 0, has every gap and every cause to the nanosecond."""
    gpus = examine(*paths, window=window)
    listed = {gpu["agent"]: gpu for gpu in report["gpus"]}
    assert {number for number, gpu in gpus.items() if gpu.busy or gpu.gaps} <= set(listed)
    for number, found in listed.items():
        gpu = gpus[number]
        totals = gpu.totals()
        ours = reported(found["causes"])
        assert ours == totals, (ours - totals, totals - ours)
        assert (found["busy_ns"], found["gap_count"]) == (gpu.busy, len(gpu.gaps))
        assert found["idle_ns"] == totals.total() == sum(found["totals_ns"].values())
        assert found["end_ns"] - found["begin_ns"] == gpu.busy + totals.total()
        gaps = [gap for gap in report["gaps"] if gap["agent"] == number]
        assert [
            Gap(gap["begin_ns"], gap["end_ns"], reported(gap["causes"])) for gap in gaps
        ] == sorted(gpu.gaps, key=lambda gap: (gap.begin - gap.end, gap.begin))
