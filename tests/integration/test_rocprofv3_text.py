"""The CSV and JSON that rocprofv3 writes, and one run in several of its forms."""

import csv
import gzip
import io
import json

import pytest

from support.rocpd import GPU1, PID, Run

T = 3_271_053_148_839
GEMM = "void gemm<4, 2>(int, float)"
SIZES = "Workgroup_Size_X,Workgroup_Size_Y,Workgroup_Size_Z,Grid_Size_X,Grid_Size_Y,Grid_Size_Z"
TIMES = "Correlation_Id,Start_Timestamp,End_Timestamp"
CALL = f"Domain,Function,Process_Id,Thread_Id,{TIMES}"
SHAPE = [64, 1, 1, 1024, 2, 1]


def tables(version):
    """The same run in the columns of ROCm 6.2 or 7.0: a header and rows for each file."""
    cpu, gpu = (0, 2) if version == "6.2" else ("Agent 0", "Agent 2")
    times = [2, T + 300, T + 400]
    if version == "6.2":
        kernels = [
            f"Kind,Agent_Id,Queue_Id,Kernel_Id,Kernel_Name,{TIMES},Private_Segment_Size,"
            f"Group_Segment_Size,{SIZES}",
            ["KERNEL_DISPATCH", gpu, 1, 9, GEMM, *times, 16, 512, *SHAPE],
        ]
    else:
        kernels = [
            f"Kind,Agent_Id,Queue_Id,Stream_Id,Thread_Id,Dispatch_Id,Kernel_Id,Kernel_Name,{TIMES},"
            f"LDS_Block_Size,Scratch_Size,VGPR_Count,Accum_VGPR_Count,SGPR_Count,{SIZES}",
            [
                "KERNEL_DISPATCH",
                gpu,
                1,
                0,
                PID + 1,
                1,
                9,
                GEMM,
                *times,
                512,
                16,
                8,
                0,
                32,
                *SHAPE,
            ],
        ]
    counter_times = [] if version == "6.2" else times[1:]
    return {
        "agent_info": [
            "Node_Id,Logical_Node_Id,Agent_Type,Name,Product_Name",
            [0, 0, "CPU", "EPYC", "EPYC"],
            *([node, node, "GPU", "gfx942", "MI300X"] for node in (1, 2)),
        ],
        "hip_api_trace": [
            CALL,
            ["HIP_RUNTIME_API", "hipMemcpy", PID, PID, 1, T, T + 100],
            ["HIP_RUNTIME_API", "hipLaunchKernel", PID, PID + 1, 2, T + 200, T + 250],
        ],
        "marker_api_trace": [
            CALL,
            ["MARKER_CORE_API", "step; one", PID, PID, 3, T - 5, T + 500],
            ["MARKER_CORE_API", "mark", PID, PID, 4, T + 7, T + 7],
        ],
        "kernel_trace": kernels,
        "memory_copy_trace": [
            f"Kind,Direction,Source_Agent_Id,Destination_Agent_Id,{TIMES}",
            ["MEMORY_COPY", "MEMORY_COPY_DEVICE_TO_HOST", gpu, cpu, 1, T + 10, T + 90],
        ],
        "memory_allocation_trace": [
            f"Kind,Operation,Agent_Id,Allocation_Size,Address,{TIMES}",
            [
                "MEMORY_ALLOCATION",
                "MEMORY_ALLOCATION_ALLOCATE",
                gpu,
                4096,
                "0x7f00",
                1,
                T,
                T + 2,
            ],
            [
                "MEMORY_ALLOCATION",
                "MEMORY_ALLOCATION_FREE",
                0,
                0,
                "0x7f00",
                1,
                T + 3,
                T + 4,
            ],
        ],
        "counter_collection": [
            "Correlation_Id,Dispatch_Id,Agent_Id,Queue_Id,Process_Id,Thread_Id,Grid_Size,"
            "Kernel_Name,Workgroup_Size,Counter_Name,Counter_Value"
            + ",Start_Timestamp,End_Timestamp" * bool(counter_times),
            [
                2,
                1,
                gpu,
                1,
                PID,
                PID + 1,
                2048,
                GEMM,
                64,
                "SQ_WAVES",
                2.5,
                *counter_times,
            ],
            [2, 1, gpu, 1, PID, PID + 1, 2048, GEMM, 64, "SQ_BUSY", 4, *counter_times],
        ],
        "kernel_stats": ["Name,Calls,TotalDurationNs", [GEMM, 1, 100]],
    }


def as_rocprofv3(rows):
    """It quotes every text, and escapes nothing."""
    cells = [[f'"{cell}"' if isinstance(cell, str) else str(cell) for cell in row] for row in rows]
    return "".join(",".join(row) + "\n" for row in cells)


def as_spreadsheet(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def write_csv(folder, files, saving=as_rocprofv3, prefix=PID):
    folder.mkdir(exist_ok=True)
    for domain, (header, *rows) in files.items():
        text = saving([header.split(","), *rows])
        (folder / f"{prefix}_{domain}.csv").write_bytes(text.encode())
    return folder


def results():
    """The same run as JSON. The numbers of kinds and operations are made up."""
    kinds = {
        "NONE": [],
        "MARKER_CORE_API": ["roctxMarkA", "roctxRangePushA"],
        "HIP_RUNTIME_API_EXT": ["hipLaunchKernel", "hipMemcpy"],
        "MEMORY_COPY": ["MEMORY_COPY_DEVICE_TO_HOST"],
        "KERNEL_DISPATCH": ["KERNEL_DISPATCH_COMPLETE"],
        "MEMORY_ALLOCATION": ["MEMORY_ALLOCATION_ALLOCATE", "MEMORY_ALLOCATION_FREE"],
        "SCRATCH_MEMORY": ["SCRATCH_MEMORY_ALLOC"],
        "RCCL_API": ["ncclAllReduce"],
        "KFD_QUEUE": ["ROCPROFILER_KFD_QUEUE_EVICT_SVM"],
    }

    def record(name, correlation, start, end, tid=PID, **more):
        kind, names = next((i, names) for i, names in enumerate(kinds.values()) if name in names)
        return {
            **{
                "size": 8,
                "kind": kind,
                "operation": names.index(name),
                "thread_id": tid,
            },
            "correlation_id": {"internal": correlation, "external": 0},
            **{"start_timestamp": T + start, "end_timestamp": T + end, **more},
        }

    cpu, gpu = {"handle": 70}, {"handle": 72}
    dispatch = {
        **{
            "agent_id": gpu,
            "queue_id": {"handle": 1},
            "kernel_id": 9,
            "dispatch_id": 1,
        },
        **{"private_segment_size": 16, "group_segment_size": 512},
        **{
            "workgroup_size": dict(zip("xyz", SHAPE)),
            "grid_size": dict(zip("xyz", SHAPE[3:])),
        },
    }
    kernel = record("KERNEL_DISPATCH_COMPLETE", 2, 300, 400, PID + 1, dispatch_info=dispatch)
    values = [{"counter_id": {"handle": n}, "value": value} for n, value in ((5, 2.5), (6, 4.0))]
    block = {"address": "0x7f00", "agent_id": gpu, "allocation_size": 4096}
    return {
        "metadata": {
            "pid": PID,
            "node": {"hostname": "gpu-node"},
            "command": ["./app", "-n"],
        },
        "agents": [
            {
                "id": {"handle": 70 + n},
                "type": 1 + (n > 0),
                "node_id": n,
                "product_name": "MI300X",
            }
            for n in range(3)
        ],
        "counters": [
            {"id": {"handle": n}, "name": f"SQ_{s}"} for n, s in ((5, "WAVES"), (6, "BUSY"))
        ],
        "strings": {
            "buffer_records": [{"kind": kind, "operations": kinds[kind]} for kind in kinds],
            "marker_api": [
                {"key": 3, "value": "step; one"},
                {"key": 4, "value": "mark"},
            ],
            "pc_sample_instructions": ["s_waitcnt"],
        },
        "kernel_symbols": [
            {"kernel_id": 9, "kernel_name": "_Z4.kd", "formatted_kernel_name": GEMM}
        ],
        "callback_records": {
            "counter_collection": [{"thread_id": PID, "dispatch_data": kernel, "records": values}]
        },
        "buffer_records": {
            "kernel_dispatch": [kernel],
            "hip_api": [
                record("hipMemcpy", 1, 0, 100, args=[{"name": "sizeBytes", "value": "64"}]),
                record("hipLaunchKernel", 2, 200, 250, PID + 1),
            ],
            "marker_api": [
                record("roctxRangePushA", 3, -5, 500),
                record("roctxMarkA", 4, 7, 7),
            ],
            "rccl_api": [record("ncclAllReduce", 5, 600, 700)],
            "kfd": [record("ROCPROFILER_KFD_QUEUE_EVICT_SVM", 0, 800, 900, agent_id=gpu)],
            "memory_copy": [
                record(
                    "MEMORY_COPY_DEVICE_TO_HOST",
                    1,
                    10,
                    90,
                    src_agent_id=gpu,
                    dst_agent_id=cpu,
                )
                | {"bytes": 64}
            ],
            "memory_allocation": [
                record("MEMORY_ALLOCATION_ALLOCATE", 1, 0, 2, **block),
                record("MEMORY_ALLOCATION_FREE", 1, 3, 4, address="0x7f00"),
            ],
            "scratch_memory": [record("SCRATCH_MEMORY_ALLOC", 2, 290, 295, agent_id=gpu)],
            "pc_sample_host_trap": [{"record": {"timestamp": T + 350}, "inst_index": 0}],
        },
    }


def write_json(path, processes, **options):
    path.write_text(json.dumps({"rocprofiler-sdk-tool": processes}, **options))
    return path


def fields(events, *names):
    return [(event.time - T, *(event[name] for name in names)) for event in events]


def assert_is_the_run(report, trace):
    assert (report["rejected_rows"], report["remarks"], len(report["inputs"])) == (
        0,
        {},
        1,
    )
    assert fields(trace.named("hip_runtime_start"), "name", "pid", "tid", "duration") == [
        (0, "hipMemcpy", PID, PID, 100),
        (200, "hipLaunchKernel", PID, PID + 1, 50),
    ]
    assert fields(trace.named("marker_start"), "name") == [(-5, "step; one")]
    assert fields(trace.named("marker_instant"), "name") == [(7, "mark")]
    wanted = "name pid tid agent duration grid_size_y private_segment_size group_segment_size"
    assert fields(trace.named("dispatch_start"), *wanted.split()) == [
        (300, GEMM, PID, PID + 1, 1, 100, 2, 16, 512)
    ]
    assert fields(trace.named("copy_start"), "tid", "agent", "dst_agent_type") == [
        (10, PID, 1, "CPU")
    ]
    assert fields(trace.named("allocation_start"), "operation", "agent", "total_bytes") == [
        (0, "ALLOC", 1, 4096),
        (3, "FREE", 1, 0),
    ]
    assert fields(trace.named("metric:counter"), "name", "value", "agent") == [
        (300, "SQ_WAVES", 2.5, 1),
        (300, "SQ_BUSY", 4, 1),
    ]
    (gpu,) = trace.named("info:agent")
    assert (gpu["agent"], gpu["absolute_index"], gpu["product_name"]) == (
        1,
        2,
        "MI300X",
    )


@pytest.mark.parametrize("version", ["6.2", "7.0"])
def test_csv(program, version):
    folder = write_csv(program.work / "job", tables(version))
    assert_is_the_run(*program.replay(folder))
    program.run("verify", folder / f"{PID}_hip_api_trace.csv", "trace")
    program.run("verify", folder / f"{PID}_kernel_stats.csv", "trace")
    program.run("verify", *sorted(folder.iterdir()), "trace")


def test_json(program):
    path = write_json(program.work / "results.json", [results()])
    report, trace = program.replay(path)
    assert_is_the_run(report, trace)
    assert trace.hostname == "gpu-node"
    assert trace.named("info:process")[0]["command"] == "./app -n"
    assert trace.named("hip_runtime_start")[0]["args"] == "sizeBytes=64"
    assert fields(trace.named("copy_start"), "size") == [(10, 64)]
    assert fields(trace.named("rccl_start"), "name") == [(600, "ncclAllReduce")]
    assert fields(trace.named("kfd_start"), "name", "tid", "args") == [
        (800, "KFD_QUEUE_EVICT_SVM", -1, "agent=1")
    ]
    assert fields(trace.named("scratch_memory_start"), "agent") == [(290, 1)]
    assert fields(trace.named("metric:sample"), "name") == [(350, "s_waitcnt")]
    assert_is_the_run(*program.replay(write_json(path, [results()], sort_keys=True, indent=2)))


def test_json_of_rocm_6_in_a_recording_has_its_host_in_its_name(program):
    process = results()
    del process["metadata"]["node"]
    path = write_json(program.work / f"node-7_{PID}_results.json", [process])
    assert program.report("info", path)["inputs"][0]["hostname"] == ""
    (program.work / "rocm-lttng-clock.json").write_text("{}")
    assert program.report("info", path)["inputs"][0]["hostname"] == "node-7"


def kernels_of(program, *inputs, **options):
    report = program.report("query", "SELECT pid, name, start FROM kernels", *inputs, **options)
    return report, [tuple(row.values()) for row in report["rows"]]


def test_json_that_is_cut_short_or_joined(program):
    path = write_json(program.work / "results.json", [results()])
    text = path.read_text()
    path.write_text(text[: text.index('"thread_id"', text.index('"hip_api"'))])
    report, kernels = kernels_of(program, path, status=3)
    assert kernels == [(PID, GEMM, T + 300)]
    assert [(row["table"], row["rows"]) for row in report["rejected"]] == [("hip_api", 1)]

    other = results()
    other["metadata"]["pid"] = 7
    other["kernel_symbols"][0]["formatted_kernel_name"] = "other"
    _, kernels = kernels_of(program, write_json(path, [results(), other]))
    assert sorted(kernels) == [(7, "other", T + 300), (PID, GEMM, T + 300)]


def german(cell):
    return cell if isinstance(cell, str) else f"{cell:,}".translate(str.maketrans(",.", ".,"))


SAVINGS = {
    "excel": lambda rows: "\ufeff" + as_spreadsheet(rows),
    "german": lambda rows: as_spreadsheet([map(german, row) for row in rows], delimiter=";"),
    "tabs": lambda rows: as_spreadsheet(rows, delimiter="\t", lineterminator="\r"),
    "quoted": lambda rows: as_spreadsheet(rows, quoting=csv.QUOTE_ALL).rstrip(),
    "empty rows": lambda rows: "sep=,\nMy run\n\n"
    + as_spreadsheet(rows, lineterminator=",\n,,,\n"),
    "columns": lambda rows: as_spreadsheet([[c.lower() for c in rows[0]][::-1]])
    + as_spreadsheet(row[::-1] for row in rows[1:]),
}


@pytest.mark.parametrize("saving", SAVINGS)
def test_csv_that_went_through_a_spreadsheet(program, saving):
    folder = write_csv(program.work / "job", tables("7.0"), SAVINGS[saving])
    assert_is_the_run(*program.replay(folder))


def test_rounded_timestamps_are_refused(program):
    folder = write_csv(program.work / "job", tables("7.0"))
    path = folder / f"{PID}_kernel_trace.csv"
    path.write_text(path.read_text().replace(str(T + 400), "3.27105E+12"))
    message = program.refuses("summary", folder)
    assert "rounded" in message and "3.27105E+12" in message and path.name in message


def test_a_row_of_sums_is_no_event(program):
    calls = [*tables("7.0")["hip_api_trace"], ["Total", "", 2 * PID, 2 * PID, 3, 2 * T, 2 * T + 9]]
    report = program.report(
        "info", write_csv(program.work / "a", {"hip_api_trace": calls}), status=3
    )
    assert [(row["reason"], row["example_id"]) for row in report["rejected"]] == [("malformed", 4)]


def test_quotes_that_rocprofv3_does_not_escape(program):
    names = ['say "hi" now', 'ends in "hi"', '{"a": 1, "b": "c"}', "two\nlines", "last"]
    rows = [["MARKER_CORE_API", name, PID, PID, 0, T + n, T + 9] for n, name in enumerate(names)]
    folder = write_csv(program.work / "job", {"marker_api_trace": [CALL, *rows]})
    with (folder / f"{PID}_marker_api_trace.csv").open("a") as file:
        file.write('"MARKER_CORE_API","cut sh')
    report, trace = program.replay(folder, status=3)
    assert [event["name"] for event in trace.named("marker_start")] == names
    assert [(row["reason"], row["example_id"]) for row in report["rejected"]] == [("malformed", 8)]


def test_counters_alone_give_their_kernels(program):
    files = {"counter_collection": tables("7.0")["counter_collection"]}
    assert kernels_of(program, write_csv(program.work / "a", files))[1] == [(PID, GEMM, T + 300)]


def test_rocpd_convert_puts_several_runs_in_one_file(program):
    files = {
        domain.replace("hip_api", "regions"): [
            "Guid," + header.title(),
            *(
                [guid, *(n if cell == PID else cell for cell in row)]
                for guid, n in (("a", 1), ("b", 2))
                for row in rows
            ),
        ]
        for domain, (header, *rows) in tables("7.0").items()
    }
    report, kernels = kernels_of(program, write_csv(program.work / "job", files, prefix="out"))
    assert sorted(kernels) == [(1, GEMM, T + 300), (2, GEMM, T + 300)]
    assert len(report["inputs"]) == 2


def test_statistics_alone_are_refused_by_name(program):
    folder = write_csv(program.work / "job", {"kernel_stats": tables("7.0")["kernel_stats"]})
    assert "statistics" in program.refuses("summary", *folder.iterdir())


def test_one_run_in_several_forms_counts_once(program):
    folder = write_csv(program.work / "job", tables("7.0"))
    for path in folder.glob("*hip_api*"):
        path.with_suffix(".csv.gz").write_bytes(gzip.compress(path.read_bytes()))
        path.unlink()
    as_json = write_json(folder / f"{PID}_results.json", [results()])

    def used(**options):
        report, kernels = kernels_of(program, folder, **options)
        assert len(kernels) == len(report["inputs"])
        assert {row["original"] for row in report["duplicates"]} <= {
            r["input"] for r in report["inputs"]
        }
        return [run["input"].rpartition("_")[2] for run in report["inputs"]]

    assert used() == ["results.json"]
    text = as_json.read_text()
    as_json.write_text(text[: text.index('"hip_api"')])
    assert used() == ["trace.csv"]
    as_json.write_text(text)
    with Run(database := folder / f"{PID}_results.db") as run:
        run.kernel(GEMM, T + 300, T + 400, GPU1, tid=PID + 1)
    assert used() == ["results.db"]

    # A later run has reused the name.
    database.unlink()
    with Run(database) as run:
        run.kernel(GEMM, T + 900, T + 1000, GPU1, tid=PID + 1)
    assert used() == ["results.db", "results.json"]
