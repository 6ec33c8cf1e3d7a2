"""`idle --system` on made-up kernel traces, in which every nanosecond is known."""

import random
from collections import Counter, defaultdict

import pytest

from support import kernel_trace
from support.rocpd import GPU0, GPU1, PID, Run

HOG, LOADER = 70, 80
NAMES = {0: "swapper", PID: "trainer", HOG: "hog", LOADER: "loader"}
RUNNING = ("running", None, None)
ASLEEP, PREEMPTED = 1, 256


class System:
    """Two CPUs from 100 to 9000. By default the thread starts to run on the first at 200."""

    def __init__(self, folder, starts=True, **metadata):
        self.folder, self.metadata = folder, metadata
        self.events, self.losses, self.ends = defaultdict(list), {}, {0: 9000, 1: 9000}
        self.switch(110, 1, 0, 0)
        self.switch(8900, 1, 0, 0)
        if starts:
            self.switch(200, 0, 0, PID)

    def add(self, time, cpu, event, **fields):
        self.events[cpu].append((time, event, fields))

    def switch(self, time, cpu, before, after, state=0):
        names = {"prev_comm": NAMES.get(before, "task"), "next_comm": NAMES.get(after, "task")}
        self.add(time, cpu, "sched_switch", prev_tid=before, next_tid=after, prev_state=state)
        self.events[cpu][-1][2].update(names)

    def wake(self, time, cpu, target=0, event="sched_waking"):
        self.add(time, cpu, event, tid=PID, target_cpu=target)

    def sleep(self, time, syscall="read"):
        self.add(time - 1, 0, f"syscall_entry_{syscall}")
        self.switch(time, 0, PID, 0, ASLEEP)

    def write(self):
        kernel_trace.write_metadata(self.folder, **self.metadata)
        for cpu, last in self.ends.items():
            edges = [100, *self.losses.get(cpu, ()), last]
            data = b""
            for number, (begin, end) in enumerate(zip(edges, edges[1:])):
                events = sorted(self.events[cpu], key=lambda event: event[0])
                body = b"".join(
                    kernel_trace.encode(event, time, fields)
                    for time, event, fields in events
                    if begin <= time < end
                )
                data += kernel_trace.packet(cpu, begin, end, body, number, lost=number > 0)
            (self.folder / f"kernel_{cpu}").write_bytes(data)
        return self.folder


def write_run(path, start=0, **options):
    """The thread is in its own code from 1000 to 5000, and launches at 500 and at 5000."""
    with Run(path, **options) as run:
        run.call("hipLaunchKernel", start + 500, start + 600)
        run.kernel("first", start + 700, start + 1000)
        run.call("hipLaunchKernel", start + 5000, start + 5100)
        run.kernel("second", start + 5000, start + 6000)
    return path


@pytest.fixture
def system(work):
    write_run(work / "run.db")
    return System(work / "kernel")


def states_of(entry):
    found = Counter()
    for cause in entry["causes"]:
        found[cause["state"], cause["syscall"], cause["by"] or cause["reason"]] += cause["time_ns"]
    return found


def states(program, system, *flags):
    (gpu,) = program.report("idle", "run.db", "--system", system.write(), *flags)["gpus"]
    return states_of(gpu)


def unknown(reason):
    return "unknown", None, reason


def test_a_sleep_ends_with_its_waker_and_then_waits_for_a_cpu(program, system):
    system.sleep(1500)
    system.switch(1600, 1, 0, LOADER)
    system.wake(3000, 1)
    system.wake(3050, 0, event="sched_wakeup")
    system.switch(3100, 0, 0, PID)
    system.switch(3200, 1, LOADER, 0, ASLEEP)
    assert states(program, system) == {
        RUNNING: 2400,
        ("blocked", "read", "loader"): 1500,
        ("runnable", None, None): 100,
    }


def test_waiting_is_put_down_to_whoever_has_the_cpu(program, system):
    system.add(300, 1, "lttng_statedump_process_state", tid=HOG, pid=69, name="hog")
    system.switch(2000, 0, PID, HOG, PREEMPTED)
    system.switch(2500, 0, HOG, 90)
    system.switch(2600, 1, 0, LOADER)
    system.add(2700, 1, "sched_migrate_task", tid=PID, dest_cpu=1)
    system.switch(3000, 1, LOADER, PID)
    system.switch(7000, 1, PID, 0, ASLEEP)
    (gpu,) = program.report("idle", "run.db", "--system", system.write())["gpus"]
    found = [(cause["by"], cause["by_pid"], cause["time_ns"]) for cause in gpu["causes"]]
    assert found == [
        (None, None, 3000),
        ("hog", 69, 500),
        ("loader", None, 300),
        ("task", None, 200),
    ]


def test_interrupts_nest_and_wake(program, system):
    system.add(1100, 0, "irq_softirq_entry", vec=3)
    system.add(1200, 0, "irq_handler_entry", irq=9, name="amdgpu")
    system.add(1230, 0, "irq_handler_exit")
    system.add(1300, 0, "irq_softirq_exit")
    system.sleep(2000, "ioctl")
    system.switch(2100, 1, 0, HOG)
    system.add(2900, 1, "irq_handler_entry", irq=9, name="amdgpu")
    system.wake(3000, 1)
    system.add(3001, 1, "irq_handler_exit")
    system.switch(3001, 0, 0, PID)
    system.switch(8000, 1, HOG, 0)
    assert states(program, system) == {
        RUNNING: 2799,
        ("interrupted", None, "softirq NET_RX"): 170,
        ("interrupted", None, "IRQ amdgpu"): 30,
        ("blocked", "ioctl", "IRQ amdgpu"): 1000,
        ("runnable", None, None): 1,
    }


@pytest.mark.parametrize("has_timers", [False, True])
def test_a_timer_is_not_taken_for_the_task_that_it_interrupts(program, system, has_timers):
    system.metadata = {} if has_timers else {"without": ["timer_"]}
    system.sleep(2000, "nanosleep")
    system.switch(2100, 1, 0, HOG)
    if has_timers:
        system.add(2990, 1, "timer_hrtimer_expire_entry")
        system.add(3010, 1, "timer_hrtimer_expire_exit")
    system.wake(3000, 1)
    system.switch(3020, 0, 0, PID)
    assert (
        states(program, system)["blocked", "nanosleep", "a timer" if has_timers else None] == 1000
    )


def test_a_wake_up_may_begin_before_the_thread_has_left_its_cpu(program, system):
    system.switch(1600, 1, 0, LOADER)
    system.wake(1990, 1)
    system.sleep(2000, "futex")
    system.wake(2010, 1, event="sched_wakeup")
    system.switch(2030, 0, 0, PID)
    expected = {RUNNING: 3970, ("blocked", "futex", "loader"): 10, ("runnable", None, None): 20}
    assert states(program, system) == expected


def test_a_wake_up_that_moves_the_thread_does_not_blame_its_old_cpu(program, system):
    system.add(1499, 0, "syscall_entry_read")
    system.switch(1500, 0, PID, HOG, ASLEEP)
    system.wake(3000, 0)
    system.add(3200, 0, "sched_migrate_task", tid=PID, dest_cpu=1)
    system.wake(3250, 1, target=1, event="sched_wakeup")
    system.switch(3300, 1, 0, PID)
    system.switch(7000, 1, PID, 0, ASLEEP)
    expected = {RUNNING: 2200, ("blocked", "read", "hog"): 1500, ("runnable", None, None): 300}
    assert states(program, system) == expected


def test_a_missing_switch_hides_who_kept_the_thread_waiting(program, system):
    system.switch(2000, 0, PID, HOG, PREEMPTED)
    system.switch(3000, 0, LOADER, PID)
    assert states(program, system) == {RUNNING: 3000, unknown("missing_events"): 1000}


def test_a_thread_that_ran_before_the_trace_began_is_known_by_its_first_switch(program, system):
    system = System(system.folder, starts=False)
    system.add(1100, 0, "irq_softirq_entry", vec=1)
    system.add(1300, 0, "irq_softirq_exit")
    system.switch(8000, 0, PID, 0, ASLEEP)
    assert states(program, system) == {RUNNING: 3800, ("interrupted", None, "softirq TIMER"): 200}


def test_a_loss_hides_a_sleeping_thread_until_it_is_seen_again(program, system):
    system.sleep(1500)
    system.losses[1] = (2000, 3000)
    system.wake(3500, 0)
    system.switch(3600, 0, 0, PID)
    assert states(program, system) == {
        RUNNING: 1900,
        ("blocked", "read", None): 500,
        unknown("lost_events"): 1500,
        ("runnable", None, None): 100,
    }


def test_a_loss_hides_a_running_thread_only_on_its_own_cpu(program, system):
    system.losses = {1: (1200, 1800), 0: (2000, 3000)}
    system.switch(2500, 0, PID, HOG)
    system.switch(7000, 0, PID, 0, ASLEEP)
    assert states(program, system) == {RUNNING: 3000, unknown("lost_events"): 1000}


def test_ranges_that_record_found_missing_are_unknown(program, system):
    system.add(4000, 0, "syscall_entry_read")
    system.switch(7000, 0, PID, 0, ASLEEP)
    ranges = system.write() / ".missing-ranges"
    ranges.write_text("2000 3000 the disk was full\n9500 9223372036854775807 likewise\n")
    (gpu,) = program.report("idle", "run.db", "--system", system.folder)["gpus"]
    assert states_of(gpu) == {RUNNING: 3000, unknown("lost_events"): 1000}


def test_a_missing_wake_up_or_switch_is_not_made_up(program, system):
    system.sleep(1500)
    system.switch(2000, 0, 0, PID)
    system.switch(3000, 0, HOG, PID)
    assert states(program, system) == {RUNNING: 2500, unknown("missing_events"): 1500}


def test_time_after_the_last_event_is_not_covered(program, system):
    system.events[1].pop()
    system.add(3000, 0, "syscall_entry_read")
    assert states(program, system) == {RUNNING: 2000, unknown("not_covered"): 2000}


def test_a_thread_that_the_trace_lacks_is_unknown(program, system):
    system = System(system.folder, starts=False)
    assert states(program, system) == {unknown("thread_not_found"): 4000}


def test_a_thread_that_the_trace_lacks_may_have_been_lost(program, system):
    system = System(system.folder, starts=False)
    system.losses[1] = (150, 6000)
    assert states(program, system) == {unknown("lost_events"): 4000}


def test_the_kernels_task_of_the_same_number_is_not_the_thread(program, system):
    system = System(system.folder, starts=False)
    system.add(150, 0, "lttng_statedump_process_state", tid=PID, pid=PID, status=5)
    assert states(program, system) == {unknown("thread_mismatch"): 4000}


@pytest.mark.parametrize("rival_sleeps", [False, True])
def test_of_two_tasks_with_its_ids_the_thread_is_the_one_that_ran(program, system, rival_sleeps):
    system.add(120, 1, "sched_process_fork", child_tid=HOG, child_pid=HOG, vtids=[HOG, PID])
    system.switch(130, 1, 0, HOG)
    system.switch(4000 if rival_sleeps else 8000, 1, HOG, 0, ASLEEP)
    expected = {RUNNING if rival_sleeps else unknown("thread_ambiguous"): 4000}
    assert states(program, system) == expected


def test_a_number_that_is_used_again_is_another_task(program, system):
    system.switch(6000, 0, PID, 0, ASLEEP)
    system.add(6100, 0, "sched_process_free", tid=PID)
    system.add(6200, 0, "sched_process_fork", child_tid=PID, child_pid=PID, vtids=[PID])
    system.switch(6300, 0, 0, PID)
    assert states(program, system) == {RUNNING: 4000}


def test_one_thread_can_keep_two_gpus_waiting(program, work):
    with Run(work / "run.db") as run:
        run.kernel("first", 700, 1000, GPU0)
        run.kernel("first", 700, 2500, GPU1)
        for start, gpu in ((4000, GPU0), (5000, GPU1)):
            run.call("hipLaunchKernel", start, start + 100)
            run.kernel("second", start, 6000, gpu)
    system = System(work / "kernel")
    system.switch(2000, 0, PID, HOG)
    system.switch(3000, 0, HOG, PID)
    first, second = program.report("idle", "run.db", "--system", system.write())["gpus"]
    assert states_of(first) == {RUNNING: 2000, ("preempted", None, "hog"): 1000}
    assert states_of(second) == {RUNNING: 2000, ("preempted", None, "hog"): 500}


def test_a_shift_moves_the_trace_and_not_the_printed_times(program, system, work):
    (work / "run.db").unlink()
    write_run(work / "run.db", 10**6)
    system.switch(2000, 0, PID, HOG)
    system.switch(3000, 0, HOG, PID)
    arguments = ("idle", "run.db", "--system", system.write())
    assert "do not overlap" in program.refuses(*arguments)
    (gap,) = program.report(*arguments, "--allow-mismatch")["gaps"]
    assert states_of(gap) == {unknown("not_covered"): 4000}
    (gap,) = program.report(*arguments, "--shift", "gpu-node=-1ms")["gaps"]
    assert states_of(gap) == {RUNNING: 3000, ("preempted", None, "hog"): 1000}
    assert (gap["begin_ns"], gap["begin_unix_ns"]) == (
        10**6 + 1000,
        kernel_trace.OFFSET_NS + 1000,
    )


def test_each_node_gets_the_trace_of_its_host(program, work):
    arguments = ["idle"]
    for number, host in enumerate(("east", "north", "south")):
        guid = f"0000002b-0000-7000-8000-00000000000{number}"
        arguments.append(write_run(work / f"{host}.db", guid=guid, hostname=host))
    for host, back in (("south", 2300), ("north", 2100)):
        system = System(work / host, hostname=host)
        system.switch(2000, 0, PID, HOG)
        system.switch(back, 0, HOG, PID)
        arguments += ["--system", system.write()]
    gpus = program.report(*arguments)["gpus"]
    assert [states_of(gpu)["preempted", None, "hog"] for gpu in gpus] == [0, 100, 300]
    assert "no kernel trace is from east" in program.run(*arguments).stderr


@pytest.mark.parametrize("seed", range(4))
def test_nonsense_in_a_trace_loses_no_time(program, system, seed):
    dice = random.Random(seed)
    for _ in range(1500):
        event = dice.choice([*kernel_trace.CLASSES, *5 * ["sched_switch"]])
        fields = {
            field: dice.choice((-1, 0, 0, 1, 1, 5, HOG, PID, PID, PID))
            for field in kernel_trace.CLASSES[event].split()
            if not field.endswith(("comm", "name"))
        }
        if "vtids" in fields:
            fields["vtids"] = dice.randrange(3) * [fields["vtids"]]
        system.add(dice.randrange(100, 9000), dice.randrange(2), event, **fields)
    system.losses[seed % 2] = sorted(dice.sample(range(200, 8000), 2))
    assert states(program, system).total() == 4000


def test_traces_of_no_use_are_refused(program, system, work):
    def refusal(trace):
        return program.refuses("idle", "run.db", "--system", trace)

    assert "nowhere does not exist" in refusal("nowhere")
    metadata = system.write() / "metadata"
    sound = metadata.read_text()
    metadata.write_text(sound.replace('domain = "kernel"', 'domain = "ust"'))
    assert "there is no kernel trace in" in refusal(system.folder)
    metadata.write_text(sound.replace("sched_switch", "sched_other"))
    assert "without the event sched_switch" in refusal(system.folder)
    metadata.write_text(sound)
    stream = system.folder / "kernel_1"
    stream.write_bytes(stream.read_bytes().replace(b"\xff\xff\0\0\0\0", b"\xff\xff\xee\0\0\0"))
    assert f"cannot use the trace {system.folder}" in refusal(system.folder)


def test_two_nodes_can_read_one_trace(program, system):
    write_run(program.work / "other.db", hostname="other-node")
    system.sleep(2000)
    system.wake(3000, 1)
    system.switch(3100, 0, 0, PID)
    options = ("--system", system.write(), "--allow-mismatch", "--format", "csv")
    rows = program.run("idle", "run.db", "other.db", *options).stdout.splitlines()[1:]
    first, second = (
        [row.replace(node, "") for row in rows if node in row]
        for node in ("gpu-node", "other-node")
    )
    assert first == second and any("read" in row for row in first)
