"""`record` and `idle` with the collector, on this machine's own kernel and with planted causes."""

import ctypes
import errno
import fcntl
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import AS_USER, BUILD, TIMEOUT_S, cannot_run, played_again_if_disturbed

MS = 1_000_000
PLANTED_NS = 50 * MS
SHARES = {"tracepoints": 0.9, "switches": 0.9, "proc": 0.8}
SOURCES = list(SHARES)
USER = f"{AS_USER} --clear-groups"
RECORD = '"$RL" record -o run --no-replay'
# It competes for the trainer's CPU from when the file `up` exists until the file `done` does.
SPIN = "taskset -c 1 sh -c ': >up; while [ ! -e done ]; do :; done'"
AWAIT_SPIN = "while [ ! -e up ]; do sleep 0.01; done"


def refuse_perf_events(how):
    """Returns a function that installs a seccomp filter, as a container's runtime does."""

    class Comparison(ctypes.Structure):
        _fields_ = [("argument", ctypes.c_uint), ("test", ctypes.c_int), ("b", ctypes.c_uint64 * 2)]

    seccomp = ctypes.CDLL("libseccomp.so.2")
    seccomp.seccomp_init.restype = ctypes.c_void_p
    rules = ctypes.c_void_p(seccomp.seccomp_init(0x7FFF0000))
    call = seccomp.seccomp_syscall_resolve_name(b"perf_event_open")
    pid_is_minus_one = ctypes.byref(Comparison(1, 7, (0xFFFFFFFF, 0xFFFFFFFF)))
    action = 0x80000000 if how == "kill" else 0x00050000 | errno.EPERM
    added = seccomp.seccomp_rule_add_array(rules, action, call, how == "node", pid_is_minus_one)
    assert added == 0
    return lambda: seccomp.seccomp_load(rules)


@pytest.fixture
def shell(program, installed, root):
    """
    Runs a script in the work folder. The planted times hold only if the trainer and the collector
    get their CPUs, so the script has the highest priority, and only one such runs at a time.
    """
    if not {0, 1} <= os.sched_getaffinity(0):
        cannot_run("it needs the CPUs 0 and 1")
    if int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) > 2:
        cannot_run("it needs kernel.perf_event_paranoid at 2 or less")
    os.chmod(shutil.copy(BUILD / "tests/trainer", program.work), 0o755)
    environment = program.environment | {"RL": str(installed), "HOME": str(program.work)}

    def run(script, status=0, before_exec=None):
        boost = "[ ! -e /proc/self/autogroup ] || echo -20 >/proc/self/autogroup\n"
        boost += "ulimit -l 16384 2>/dev/null || :\n"
        with open(BUILD / "tests/trainer") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            process = subprocess.Popen(
                ["nice", "-n", "-20", "sh", "-euc", boost + script],
                cwd=program.work,
                env=environment,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                text=True,
                start_new_session=True,
                preexec_fn=before_exec,
            )
            return program.finish(process, status)

    return run


@pytest.fixture
def perf():
    if not shutil.which("perf"):
        cannot_run("it needs perf")


def gap_after(report, scene):
    (gap,) = [gap for gap in report["gaps"] if gap["ended_by"] == f"after_{scene}"]
    return gap


def time_in(gap, **wanted):
    return sum(cause["time_ns"] for cause in gap["causes"] if wanted.items() <= cause.items())


def top_cause(report, scene, **wanted):
    """Checks that the planted cause is the gap's first, and has enough of the planted time."""
    gap = gap_after(report, scene)
    top = gap["causes"][0]
    shown = str([{key: value for key, value in cause.items() if value} for cause in gap["causes"]])
    assert {key: top[key] for key in wanted} == wanted, shown
    share = SHARES.get(report["nodes"][0]["source"], 0.9)
    assert time_in(gap, **wanted) >= share * PLANTED_NS, shown
    return top


def explain(program, *arguments):
    return program.report("idle", "run", "--top", "0", *arguments)


def check_planted(report, source):
    assert [node["source"] for node in report["nodes"]] == [source]
    is_exact, has_wakers = source != "proc", source == "tracepoints"
    nap = top_cause(report, "nap", state="blocked", syscall="clock_nanosleep", file=None)
    assert nap["by"] == ("a timer" if has_wakers else None)
    assert (nap["sample_period_ns"] is None) == is_exact

    fetch = top_cause(report, "fetch", state="blocked", syscall="read", peer="reader")
    assert fetch["file"].startswith("pipe:[")
    assert fetch["by"] == ("reader" if has_wakers else None)
    assert (fetch["waker_state"], fetch["waker_syscall"]) == ("blocked", "read")
    assert fetch["waker_file"].endswith("/shard-17.tar")

    busy = top_cause(
        report, "busy", state="running", function="busy_function" if is_exact else None
    )
    assert busy["library"].endswith("/trainer") if is_exact else busy["library"] is None

    join = top_cause(report, "join", state="blocked", syscall="futex")
    expected = ("prefetch", "clock_nanosleep") if has_wakers else (None, None)
    assert (join["by"], join["waker_syscall"]) == expected

    rival = "rival" if is_exact else None
    top_cause(report, "contend", state="preempted", by=rival, detail="too_few_cpus", cpus="1")
    assert [(gpu["cpus"], gpu["numa_nodes"] is None) for gpu in report["gpus"]] == [("1", False)]


SCENES = "./trainer nap fetch busy join contend"


@pytest.mark.parametrize(
    "user, option, seccomp, source",
    [
        ("", "", None, "tracepoints"),
        ("", "--linux switches", None, "switches"),
        ("", "", "node", "switches"),
        ("", "", "all", "proc"),
        (USER, "", None, "switches"),
        (USER, "--linux proc", None, "proc"),
        (USER, "", "all", "proc"),
        (USER, "", "kill", "proc"),
    ],
    ids=lambda value: "user" if value == USER else value or "",
)
@played_again_if_disturbed
def test_each_planted_cause_leads_its_gap(program, shell, user, option, seccomp, source):
    install = seccomp and refuse_perf_events(seccomp)
    result = shell(f"{user} {RECORD} {option} -- {SCENES}", before_exec=install)
    assert source in result.stderr
    check_planted(explain(program), source)


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize(
    "outside, inside",
    [
        ("unshare -pf --mount-proc -T --monotonic 500 --boottime 1000", ""),
        ("unshare -pf", ""),
        ("", "unshare -pfu -T --boottime 1000 sh -c 'hostname box; exec \"$@\"' sh"),
    ],
    ids=["around record", "with the outer proc", "around the program"],
)
@played_again_if_disturbed
def test_namespaces(program, shell, source, outside, inside):
    shell(f"{outside} {RECORD} --linux {source} -- {inside} ./trainer nap fetch")
    report = explain(program)
    top_cause(report, "nap", state="blocked", syscall="clock_nanosleep")
    top_cause(report, "fetch", state="blocked", syscall="read", peer="reader")


@pytest.mark.parametrize("source", SOURCES)
@played_again_if_disturbed
def test_an_orphan_with_thousands_of_short_threads(program, shell, source):
    shell(f"{RECORD} --linux {source} -- sh -c '(./trainer thread churn nap &) | cat'")
    report = explain(program)
    top_cause(report, "nap", state="blocked", syscall="clock_nanosleep")
    churn = gap_after(report, "churn")
    assert time_in(churn, state="unknown") < 0.05 * churn["idle_ns"], churn["causes"]


@pytest.mark.parametrize(
    "source, by", [("tracepoints", "sh"), ("switches", "a task outside the job")]
)
@played_again_if_disturbed
def test_a_competitor_outside_the_job(program, shell, source, by):
    shell(f"{SPIN} & {AWAIT_SPIN}; {RECORD} --linux {source} -- sh -c './trainer yield; : >done'")
    top_cause(explain(program), "yield", state="preempted", by=by, detail=None)


@pytest.mark.parametrize("source", SOURCES)
@played_again_if_disturbed
def test_ranks_that_are_bound_to_one_cpu(program, shell, source):
    (program.work / "0").write_text(f"{AWAIT_SPIN}; ./trainer yield; : >done")
    (program.work / "1").write_text(f"{SPIN}; ./trainer gpu=1")
    launcher = "mpirun --allow-run-as-root --oversubscribe --bind-to none -n 2"
    shell(f"{launcher} {RECORD} --linux {source} -- sh -c 'sh $OMPI_COMM_WORLD_RANK'")
    by = None if source == "proc" else "sh"
    top_cause(explain(program), "yield", state="preempted", by=by, detail="too_few_cpus")
    assert "bound to too few CPUs" in program.run("idle", "run").stdout


@pytest.mark.parametrize("source", SOURCES[:2])
@played_again_if_disturbed
def test_major_faults_and_generated_code(program, shell, source):
    if subprocess.check_output(["stat", "-fc", "%T", program.work], text=True) == "tmpfs\n":
        cannot_run("it needs /tmp on a disk")
    shell(f"{RECORD} --linux {source} -- ./trainer fault jit")
    report = explain(program)
    os.remove(f"/tmp/perf-{report['gaps'][0]['pid']}.map")
    top_cause(report, "jit", state="running", function="py::collate:/train.py")
    fault = gap_after(report, "fault")
    outside_calls = time_in(fault, state="blocked", syscall=None)
    assert time_in(fault, detail="major_fault") > outside_calls / 2, fault


@pytest.mark.parametrize("source", SOURCES[:2])
@played_again_if_disturbed
def test_lost_records_are_counted_and_their_time_is_unknown(program, shell, source):
    # Without a limit of its own on locked memory, the collector takes its smallest buffers.
    script = f"ulimit -l 0; {RECORD} --linux {source} -- ./trainer nap overrun"
    assert "lost" in shell(script, status=3).stderr
    report = explain(program)
    top_cause(report, "nap", state="blocked", syscall="clock_nanosleep")
    top_cause(report, "overrun", state="unknown", reason="lost_events")


def test_eight_ranks_share_one_allowance_of_locked_memory(shell):
    all_up = ": >up$0; until [ $(ls up? | wc -l) = 8 ]; do sleep 0.05; done; exec ./trainer"
    user = "setpriv --reuid 54329 --regid 54329 --clear-groups"
    rank = f"{user} \"$RL\" record -o run$rank --no-replay -- sh -c '{all_up}' $rank"
    result = shell(f"ulimit -l 0; for rank in 0 1 2 3 4 5 6 7; do {rank} & done; wait")
    assert result.stderr.count("Linux source: switches") == 8, result.stderr


def test_a_collector_that_fails_does_not_harm_the_program(program, shell, perf):
    """Its events outgrow their memory while the temporary folder is full."""
    storm = "perf bench sched pipe -l 40000 >/dev/null"
    script = f"TMPDIR=$PWD/full {RECORD} -- taskset -c 1 sh -c '{storm}; ./trainer nap'"
    (program.work / "inner").write_text(
        f"mkdir full; mount -t tmpfs -o size=4k none full; {script}"
    )
    result = shell("unshare -m sh inner")
    assert "warning" in result.stderr and "No space left" in result.stderr
    assert gap_after(explain(program), "nap")["causes"][0]["state"] is None


# Babeltrace's parser leaks memory when it refuses metadata.
@pytest.mark.unsanitized
def test_a_damaged_trace_is_left_out_with_a_warning(program, shell):
    shell(f"{RECORD} --linux proc -- ./trainer nap")
    (metadata,) = (program.work / "run/system").rglob("metadata")
    metadata.write_text("/* CTF 1.8 */ trace {")
    assert "is left out" in program.run("idle", "run").stderr


def test_a_source_that_is_not_allowed_is_refused_with_what_it_needs(program, shell):
    result = shell(f"{USER} {RECORD} --linux tracepoints -- touch ran", status=1)
    assert "CAP_PERFMON" in result.stderr
    assert not (program.work / "ran").exists()


@played_again_if_disturbed
def test_the_trace_is_on_the_gpus_clock_and_can_be_moved(program, shell):
    shell(f'SECRET=hunter2 {USER} "$RL" record -o first -- ./trainer nap hunter3')
    (program.work / "first").rename(program.work / "run")
    top_cause(explain(program), "nap", state="blocked", syscall="clock_nanosleep")
    lines = subprocess.check_output(["babeltrace2", program.work / "run"], text=True).splitlines()
    first, last = [i for i, line in enumerate(lines) if "rocm_api:marker_" in line]
    within = "\n".join(lines[first:last])
    assert within.count('syscall = "clock_nanosleep"') == 1
    assert within.index('state = "blocked"') < within.rindex('state = "running"')
    assert not [line for line in lines if "rocm_linux:" in line and "hunter" in line]


@played_again_if_disturbed
def test_perfs_own_trace(program, shell, perf):
    events = "sched:sched_switch,sched:sched_wak*,sched:sched_migrate_task,sched:sched_process_fork"
    only_ours = """--filter 'COMM == "trainer" || COMM == "reader"'"""
    shell(
        f"""unshare -m perf record -o perf.data -qaBN -k CLOCK_MONOTONIC -m 8M -e {events} \
            -e raw_syscalls:sys_enter {only_ours} -e raw_syscalls:sys_exit {only_ours} \
            -- rocprofv3 --runtime-trace -d run -- {SCENES}"""
    )
    refusal = program.refuses("idle", "run", "--system", "perf.data")
    command = refusal[refusal.index("perf data convert") :]
    subprocess.run(command, shell=True, cwd=program.work, check=True, timeout=TIMEOUT_S)
    report = explain(program, "--system", "perf-ctf")
    assert report["nodes"][0]["source"] == "perf"
    top_cause(report, "nap", state="blocked", syscall="clock_nanosleep")
    top_cause(report, "fetch", state="blocked", syscall="read", by="reader", waker_syscall="read")
    top_cause(report, "busy", state="running")
    top_cause(report, "contend", state="preempted", by="rival")
