"""`record` on every rank of a job, under real Open MPI."""

import shutil
import socket

import pytest
from harness import AS_USER, cannot_run

from support import brackets, kineto, trace

MPIRUN = "mpirun --allow-run-as-root --oversubscribe --bind-to none"
RECORD = '"$RL" record -o out --linux proc'
USERSPACE = "--userspace 'lttng_ust_tracef:*'"
# Open MPI runs on this machine alone. Its odd ranks are given a host name of their own.
ON_TWO_HOSTS = """unshare -u sh -c 'hostname node$((OMPI_COMM_WORLD_RANK % 2)) && exec "$@"' sh"""


@pytest.fixture
def shell(program, installed, root):
    if not shutil.which("mpirun"):
        cannot_run("Open MPI is not installed")

    def run(script, **options):
        leftovers = "! grep -h -e lttng -e supervisor /proc/[0-9]*/comm || exit 9"
        return program.isolated(f"ip link set lo up; {script}; {leftovers}", installed, **options)

    return run


def parts(program, pattern):
    return sorted(str(path.relative_to(program.work)) for path in program.work.glob(pattern))


def test_four_ranks_on_two_hosts(program, shell):
    result = shell(f"{MPIRUN} -n 4 {ON_TWO_HOSTS} {RECORD} -- workload 3")
    assert result.stderr.count("Recorded") == 1 and "warning" not in result.stderr
    assert parts(program, "out/system/*/*/linux") == [
        f"out/system/node{rank % 2}/rank-{rank}/linux" for rank in (0, 2, 1, 3)
    ]
    for rank in range(4):
        (database,) = program.work.glob(f"out/profile/rank-{rank}/node{rank % 2}_*_results.db")
        program.run("verify", database, f"out/gpu/rank-{rank}")

    # All the traces of a node have one clock, to the nanosecond.
    for node in (0, 1):
        folders = [f"out/gpu/rank-{rank}" for rank in (node, node + 2)]
        folders += parts(program, f"out/system/node{node}/rank-*")
        assert len({trace.read(program.work / each, 1).offset_ns for each in folders}) == 1
    assert [each["node"] for each in program.report("info", "out")["clocks"]] == ["node0", "node1"]


@pytest.mark.parametrize("who", ["", f"{AS_USER} --clear-groups"])
def test_ranks_share_their_nodes_session(program, shell, who):
    """They take turns, so that their brackets do not mix, and one ends before the next begins."""
    (program.work / "app").write_text(
        """rank=$OMPI_COMM_WORLD_RANK; touch started-$rank
        until test -e started-0 -a -e started-1 -a -e started-2; do sleep 0.02; done
        until test $rank = 0 -o -e done-$((rank - 1)); do sleep 0.02; done
        workload 5; touch done-$rank"""
    )
    result = shell(f"{who} {MPIRUN} -n 3 {RECORD} {USERSPACE} -- sh app")
    assert "warning" not in result.stderr and "lost" not in result.stderr
    assert len(parts(program, "out/system/*/*/ust")) == 1
    assert brackets.count(brackets.USERSPACE, program.work / "out", shown_order=True) == (30, 30)


def test_traces_can_be_made_later(program, shell):
    result = shell(f"{MPIRUN} -n 2 {ON_TWO_HOSTS} {RECORD} --no-replay -- workload 3")
    program.run(*result.stderr.partition(", or rocm-lttng ")[2].split())
    for node in ("node0", "node1"):
        gpu, linux = (trace.read(program.work / "out" / part / node) for part in ("gpu", "system"))
        assert gpu.offset_ns == linux.offset_ns and len(gpu.timed()) == 6
        assert linux.events[0].time < gpu.timed()[0].time < linux.events[-1].time


def test_a_second_job_cannot_mix_in(program, shell):
    job = f"{MPIRUN} -n %d {RECORD} --no-replay -- %s"
    script = f"{job % (2, 'workload')}; find out > before; ! {job % (3, 'touch ran')}"
    result = shell(f"{script}; ! {RECORD} -- touch ran; find out | cmp - before")
    assert "holds the recording of another job" in result.stderr and "not empty" in result.stderr
    assert not (program.work / "ran").exists() and not (program.work / "out/gpu").exists()


def test_a_rank_that_crashes(program, shell):
    """The other rank would wait for ever, and the launcher has to end it."""
    (program.work / "app").write_text(
        """test $OMPI_COMM_WORLD_RANK = 1 || { workload 4; echo > waiting; exec sleep 999; }
        until test -s waiting; do sleep 0.02; done; exec workload 4 crash"""
    )
    shell(
        f"""! {MPIRUN} -n 2 {RECORD} {USERSPACE} --no-replay -- sh app
        while grep -qs -e lttng -e supervisor /proc/[0-9]*/comm; do sleep 0.05 & wait; done"""
    )
    assert [path.parent.name for path in program.work.glob("out/profile/*/*.db")] == ["rank-0"]
    assert program.report("info", "out")["status"] == "complete"


def test_the_launcher_inside_record(program, shell):
    rename = """test $OMPI_COMM_WORLD_RANK = 0 || hostname far; exec workload 3"""
    result = shell(f"{RECORD} -- {MPIRUN} -n 2 unshare -u sh -c '{rename}'")
    assert "put it first: mpirun [OPTION]... rocm-lttng record -o out -- PROGRAM" in result.stderr
    (near,) = program.work.glob(f"out/gpu/{socket.gethostname()}_*")
    (far,) = program.work.glob("out/gpu/far_*")
    linux = trace.read(program.work / "out/system", 1)
    assert trace.read(near, 1).clock_uuid == linux.clock_uuid != trace.read(far, 1).clock_uuid


@pytest.mark.parametrize(
    "variables",
    [
        {"LOCAL_RANK": "0", "RANK": "5", "WORLD_SIZE": "8"},
        {"SLURM_PROCID": "5", "SLURM_STEP_NUM_TASKS": "8"},
        {"PMI_RANK": "5", "PMI_SIZE": "8", "SLURM_PROCID": "0", "SLURM_STEP_NUM_TASKS": "2"},
    ],
)
def test_other_launchers_variables(program, variables):
    command = ("record", "-o", "out", "--linux=off", "--no-replay", "workload")
    program.run(*command, environment=variables)
    assert len(parts(program, "out/profile/rank-5/*.db")) == 1
    assert "another job" in program.refuses(*command, environment=variables)


def test_a_job_that_cannot_start_leaves_nothing(program):
    variables = {"SLURM_PROCID": "1", "SLURM_STEP_NUM_TASKS": "2"}
    (program.work / "broken").write_text("neither a script nor a program")
    (program.work / "broken").chmod(0o755)
    command = ("record", "-o", "out", "--linux=off", "--profiler=none", "./broken")
    assert "cannot run ./broken" in program.refuses(*command, environment=variables)
    assert not (program.work / "out").exists()


def test_a_model_called_flux_is_no_launcher(program):
    command = ("sh", "-c", "workload", "--model", "flux", "models/flux.py")
    assert program.run("record", "-qo", "out", "--linux=off", "--no-replay", *command).stderr == ""


@pytest.mark.parametrize("world_size, is_taken", [(2, True), (16, False)])
def test_a_rank_takes_the_trace_with_its_number(program, world_size, is_taken):
    ranks = {"distributedInfo": {"rank": 1, "world_size": world_size}}
    document = kineto.document(kineto.step(1000, 1), **ranks)
    (program.work / "trace.json").write_text(kineto.dumps(document))
    command = ("record", "-o", "out", "--linux=off", "--profiler=none", "cp", "trace.json", "out")
    result = program.run(*command, environment={"SLURM_PROCID": "1", "SLURM_STEP_NUM_TASKS": "2"})
    assert (program.work / "out/gpu/rank-1/trace").exists() == is_taken
    assert ("$ROCM_LTTNG_PROFILE_DIR" in result.stderr) != is_taken
