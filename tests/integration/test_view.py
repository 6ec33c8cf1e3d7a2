"""`view`, with a stand-in for Trace Compass that notes how it was started."""

import os
import shutil
import subprocess
from xml.etree import ElementTree

import pytest
from harness import SOURCE

from support import trace
from support.training import MS, Training

DESKTOP = {"DISPLAY": ":99"}
NO_DESKTOP = {"DISPLAY": "", "WAYLAND_DISPLAY": ""}
PLUGINS = ".metadata/.plugins"


@pytest.fixture
def viewer(work):
    path = work / "trace compass"
    path.write_text(f'#!/bin/sh\necho noise\nprintf "%s\\n" "$@" >"{work}/started"\nexit $FAILS\n')
    path.chmod(0o755)
    return path


def started(work):
    """The workspace and the traces that the stand-in was given."""
    words = (work / "started").read_text().splitlines()
    assert words[0:3:2] == ["-data", "--cli"] and set(words[3::2]) == {"--open"}
    return words[1], words[4::2]


def names(folder, event_name):
    return [event.fields["name"] for event in trace.read(folder).events if event.name == event_name]


def test_a_database_is_replayed_with_its_diagnoses(program, work, viewer):
    Training(steps=6).write(work / "job")
    report = program.report("view", "job/trace_0.db", "--with", viewer, environment=DESKTOP)
    workspace = work / "trace_0-view"
    assert started(work) == (str(workspace), [str(workspace / "traces/gpu")])
    assert report["traces"] == [{"name": "gpu", "is_opened": True}]
    assert report["not_started_because"] is None
    assert len(names(workspace / "traces/gpu", "rocm_analysis:step_start")) == 6
    assert sorted(os.listdir(workspace)) == [".metadata", "open.sh", "traces"]

    (analyses,) = workspace.glob(f"{PLUGINS}/*.xml.core/xml_files/rocm-lttng.xml")
    assert analyses.read_bytes() == (SOURCE / "trace-compass/rocm-lttng.xml").read_bytes()
    window = ElementTree.parse(workspace / PLUGINS / "org.eclipse.e4.workbench/workbench.xmi")
    (chart,) = {part.get("elementId", "").partition(":")[2] for part in window.iter()} - {""}
    assert ElementTree.parse(analyses).find(f"callstack[@id='{chart}']") is not None


def test_several_nodes_make_an_experiment(program, work, viewer):
    Training(ranks=2, extra=lambda rank, step, name: rank * MS).write(work / "job")
    result = program.run("view", "job", "--sync", "--with", viewer, environment=DESKTOP)
    nodes = ["gpu-node0", "gpu-node1"]
    assert [os.path.basename(path) for path in started(work)[1]] == nodes
    assert sorted(os.listdir(work / "job-view/Tracing/Experiments/all")) == nodes
    assert 'double-click "all"' in result.stdout and "noise" not in result.stdout
    assert "rank 1" in names(work / "job-view/traces/gpu-node0", "rocm_analysis:wait_start")[0]


def test_a_trace_is_linked_to_and_a_copy_of_the_workspace_stands_alone(
    program, work, example, viewer
):
    _, replayed = program.replay(example)
    text = program.run("view", "trace", "-o", "it's mine", environment=NO_DESKTOP).stdout
    assert "there is no display" in text and not (work / "started").exists()

    (work / "laptop").mkdir()
    shutil.copytree(work / "it's mine", work / "laptop/it's mine")
    shutil.rmtree(work / "trace")
    (command,) = [line for line in text.splitlines() if "open.sh" in line]
    command = command.replace("PATH/TO/tracecompass", f"'{viewer}'")
    subprocess.run(["sh", "-c", command], cwd=work / "laptop", check=True, capture_output=True)
    (opened,) = started(work)[1]
    assert opened == str(work / "laptop/it's mine/traces/trace")
    assert len(trace.read(opened).events) == len(replayed.events)


def test_a_released_recording_gets_its_linux_states(program, work):
    recording = SOURCE / "tests/data/idle/trainer"
    report = program.report("view", recording, "--no-start")
    assert [(row["name"], row["is_opened"]) for row in report["traces"]] == [
        ("gpu", True),
        ("system-kernel", False),
    ]
    states = names(work / "trainer-view/traces/gpu", "rocm_analysis:thread_state_start")
    assert [state for state in states if state.startswith("blocked in read")]
    assert program.report("view", "trainer-view", "--no-start")["traces"] == report["traces"]
    report = program.report("view", recording, "--no-start", "--force", "--open-system")
    assert all(row["is_opened"] for row in report["traces"])


def test_a_new_recording_is_not_replayed_again(program, work):
    program.run("record", "-o", "run", "--linux", "off", "--", "sh", "-c", "exec workload 3")
    Training(steps=4).write(work / "job")
    shutil.rmtree(work / "run/gpu")
    (database,) = (work / "run/profile").glob("*.db")
    shutil.copyfile(work / "job/trace_0.db", database)
    program.run("replay", database, "--explain", "-o", "run/gpu/results")
    program.run("view", "run", "--no-start")
    assert (work / "run-view/traces/gpu/metadata").is_symlink()
    program.run("view", "run", "--no-start", "--force", "--steps", "2")
    assert not (work / "run-view/traces/gpu/metadata").is_symlink()


def test_a_profilers_files_come_before_a_trace_beside_them(program, work):
    Training(steps=4, ranks=2).write(work / "job")
    program.run("replay", "job/trace_0.db", "-o", "job/old")
    report = program.report("view", "job", "--no-start")
    assert [row["name"] for row in report["traces"]] == ["gpu-node0", "gpu-node1"]


def test_only_our_own_workspace_is_replaced(program, work, example):
    (work / "mine/.metadata").mkdir(parents=True)
    assert "choose a new folder" in program.refuses("view", example, "-o", "mine", "--force")
    assert os.listdir(work / "mine") == [".metadata"]
    program.run("view", example, "--no-start")
    assert "--force" in program.refuses("view", example)
    assert "typo.db" in program.refuses("view", "typo.db", "-o", "example-view", "--force")
    inner = "example-view/traces/gpu"
    assert "holds the input" in program.refuses("view", inner, "-o", "example-view", "--force")
    assert (work / inner / "metadata").exists()


def test_failures(program, work, example, viewer):
    (work / "bad.db").write_text("no database")
    assert "bad.db" in program.refuses("view", "bad.db")
    assert "not a program" in program.refuses("view", example, "--with", "absent")
    assert not list(work.glob("*-view"))
    program.replay(example)
    assert "is a trace" in program.refuses("view", "trace", example, status=2)
    assert "is a trace" in program.refuses("view", "trace", "--steps", "1", status=2)
    result = program.run(
        "view", "trace", "--with", viewer, environment=DESKTOP | {"FAILS": "13"}, status=1
    )
    assert ".metadata/.log" in result.stderr
