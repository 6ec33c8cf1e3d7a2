"""The Babeltrace 2 plugin, loaded by the real babeltrace2 and by Python's bt2."""

import copy
import json
import os
import re
import shlex
import shutil
import signal
import sqlite3
import subprocess
import sys
from collections import defaultdict

import pytest
from harness import BUILD, SOURCE, TIMEOUT_S, open_files, wait_for

from support import oracle, trace, workload
from support.rocpd import GPU0, GPU1, PID, Run

PLUGIN = BUILD / "plugin/babeltrace-plugin-rocm.so"
CLASS = "source.rocm.RocmSource"
KERNEL_RUN = SOURCE / "tests/data/kernel-run"
(KERNEL_RUN_DB,) = KERNEL_RUN.glob("profile/*.db")
ALIGNED = {"align-with": KERNEL_RUN / "system"}
SAMPLES = [
    path
    for pattern in ("db/*.db", "db/*.rpd", "cases/*.db")
    for path in sorted((SOURCE.parent / "shared").glob(pattern))
    if not path.name.startswith("other-")
]
TEXT = ("--clock-seconds", "--no-delta", "--fields=loglevel,trace:hostname")
LIBRARIES = subprocess.run(["ldd", PLUGIN], capture_output=True, text=True).stdout


def host_of_plugin(program, path, checks_leaks):
    host = copy.copy(program)
    host.path = path
    host.environment = program.environment | {"BABELTRACE_PLUGIN_PATH": str(PLUGIN.parent)}
    host.environment["LIBBABELTRACE2_DISABLE_PYTHON_PLUGINS"] = "1"
    # The sanitizer must come first in a process, and these programs were built without it.
    for runtime in re.findall(r"libasan\S* => (\S+)", LIBRARIES):
        options = f"{os.environ.get('ASAN_OPTIONS', '')}:detect_leaks={int(checks_leaks)}"
        host.environment |= {"LD_PRELOAD": runtime, "ASAN_OPTIONS": options}
    return host


@pytest.fixture
def babeltrace(program):
    return host_of_plugin(program, "babeltrace2", checks_leaks=True)


@pytest.fixture
def python(program):
    host = host_of_plugin(program, sys.executable, checks_leaks=False)
    host.environment["PYTHONPATH"] = str(SOURCE / "tests")
    return host


def lines(babeltrace, *arguments):
    """Only the LTTng route has a cpu_id."""
    text = babeltrace.run(*TEXT, *arguments).stdout
    return [line.replace("{ cpu_id = 0 }, ", "", 1) for line in text.split("\n")[:-1]]


def by_channel(events):
    """No order is kept between channels at equal times, nor between hosts."""
    assert events
    channels = defaultdict(list)
    for line in events:
        host, provider, name = re.match(r"\S+ (\S+?)[ :].*?(rocm_\w+):(\w+): ", line).groups()
        channel = "info" if provider == "rocm_info" else re.sub("_(start|end|instant)$", "", name)
        channels[host, channel].append(line)
    return dict(channels)


def time_of(line):
    return int(line[1 : line.index("]")].replace(".", ""))


def seconds(ns):
    return f"{ns // 10**9}.{ns % 10**9:09}"


def source(parameters):
    return "-c", CLASS, "-p", parameters


def refusal(babeltrace, parameters):
    """The plugin's own causes, without Babeltrace's line breaks."""
    result = babeltrace.run(*source(parameters), status=1)
    assert result.stdout == ""
    causes = " ".join(result.stderr.split()).split("CAUSED BY ")
    return " ".join(cause for cause in causes if re.match(rf"\[[^]]*'{CLASS}'\]", cause))


def replay(program, *arguments):
    process = program.start("replay", *arguments, "-o", "trace", "--force")
    program.finish(process, 3 if process.wait() == 3 else 0)
    return program.work / "trace"


def two_calls(path, hostname, start=1000):
    with Run(path, hostname=hostname) as run:
        run.call("first", start, start + 10)
        run.call("second", start + 20, start + 30)
    return path


@pytest.mark.parametrize("database", [None, *SAMPLES], ids=lambda path: path and path.name)
def test_both_routes_give_the_same_events(program, babeltrace, example, database):
    database = database or example
    ours = lines(babeltrace, *source(f'db-path="{database}"'))
    assert by_channel(ours) == by_channel(lines(babeltrace, replay(program, database)))


def test_both_routes_read_logs_as_one_host(program, babeltrace):
    (program.work / "logs").mkdir()
    (program.work / "logs/rtg").write_text("HIP: pid:77 tid:78 hipFree  ret=0 @1300 +34\n")
    (program.work / "logs/hcc").write_text(
        "profile: kernel;\tfill;\t1.0 us;\t900;\t1900;\t#1.0.2;\n"
    )
    ours = by_channel(lines(babeltrace, "logs", "-p", "host=one"))
    assert ours == by_channel(lines(babeltrace, replay(program, "logs", "--host", "one")))
    assert len(ours["one", "hip_runtime"]) == len(ours["one", "kernel_dispatch"]) == 2


def test_both_routes_declare_the_same_fields_and_clock(program, babeltrace, example):
    def declarations(path):
        text = babeltrace.run(path, "-c", "sink.text.details", "-p", "with-data=no").stdout
        events = re.findall(r"Event class `(\S+)` \(ID \d+\):\n((?: {6}.*\n)+)", text)
        clock = re.findall(r"^ +(Frequency.*|Offset.*|Origin.*|UU?ID: .*)$", text, re.M)
        return dict(events), set(clock)

    (ours, our_clock), (theirs, their_clock) = map(
        declarations, (example, replay(program, example))
    )
    assert len(theirs) > 20 and ours == theirs
    assert len(our_clock) >= 5 and our_clock <= their_clock


def test_the_ctf_sink_writes_the_databases_rows(babeltrace, example):
    babeltrace.run(*source(f'db-path="{example}"'), "-c", "sink.ctf.fs", "-p", 'path="out"')
    oracle.check_rows(example, trace.read(babeltrace.work / "out"))


def test_verify_reads_what_the_ctf_sink_wrote(program, babeltrace):
    def write(name, *threads):
        with Run(program.work / name) as run:
            for tid in threads:
                run.call("hipMalloc", 5000, 6000, tid=tid)
            run.kernel("gemm", 7000, 8000)
        return run.path

    # The streams' names are in the opposite order to their rows, which tie.
    both = write("both.db", PID + 1, PID)
    sink = 'path="out"' + ',ctf-version="1"' * ("2.0." not in babeltrace.run("--version").stdout)
    babeltrace.run(*source(f'db-path="{both}"'), "-c", "sink.ctf.fs", "-p", sink)
    report = program.report("verify", both, "out")
    assert report["matched"] == len(trace.read(program.work / "out").events)
    report = program.report("verify", write("one.db", PID + 1), "out", status=1)
    assert (report["missing"], report["extra"]) == (0, 2)


@pytest.mark.parametrize(
    "parameters, options",
    [
        ('category=[gpu, "marker"], agent=1', "--category gpu,marker --agent 1"),
        ('tid=[4101], exclude-category="hsa,sample"', "--tid 4101 --exclude-category hsa,sample"),
        ('name=["float, 128", relu], queue=+2', r"--name 'float\, 128,relu' --queue 2"),
        ('begin="step 2", end="50%"', "--begin 'step 2' --end 50%"),
        ("min-duration=9000, no-args=no, jobs=1", "--min-duration 9us"),
        ("no-args=yes, exclude-name=hip, stream=1", "--no-args --exclude-name hip --stream 1"),
    ],
)
def test_filters_are_the_command_lines(program, babeltrace, example, parameters, options):
    theirs = lines(babeltrace, replay(program, example, *shlex.split(options)))
    ours = lines(babeltrace, example, "-p", parameters)
    assert by_channel(ours) == by_channel(theirs)
    assert len(ours) < len(lines(babeltrace, example))


@pytest.mark.parametrize(
    "parameters, words",
    [
        ("catgory=gpu", ["there is no parameter `catgory`", "did you mean `category`?"]),
        ("category=gpus", ["cannot use `category`", 'no channel or group "gpus"']),
        ("begin=1.5", ["cannot use `begin`", "needs quotes"]),
        ("end=[1]", ["cannot use `end`"]),
        ("pid=[]", ["the array is empty"]),
        ("strict=maybe", ["true or false"]),
        ("jobs=0", ["above 0"]),
        ("shift=5", ["`shift` needs `align-with`"]),
        ('temp-dir="nowhere"', ["cannot write in `temp-dir` nowhere"]),
        ("name=hipMaloc", ["match none of", '`name` "hipMaloc" matches nothing', "hipMalloc"]),
        ('db-paths="a{1,2}.db"', ["braces are not expanded"]),
        ('db-paths="missing.db", strict=yes', ["cannot read missing.db", "No such file"]),
        (f'align-with="{KERNEL_RUN}"', ["do not overlap", "add `allow-mismatch`"]),
    ],
)
def test_errors_are_babeltraces_causes(babeltrace, example, parameters, words):
    message = refusal(babeltrace, f'db-path="{example}", {parameters}')
    assert [word for word in words if word not in message] == [], message


def test_no_loss_is_silent(babeltrace, python):
    with Run(babeltrace.work / "run.db") as run:
        run.call("sound", 10, 20)
        run.call("backwards", 40, 30)
    shutil.copy(run.path, babeltrace.work / "twin.db")
    (babeltrace.work / "bad\x1b.db").write_text("no database")
    result = babeltrace.run(".", "-p", f"pid=[{PID}, 7]")
    assert result.stdout.count('"sound"') == 2
    fault, twin, miss, rejected = result.stderr.splitlines()
    assert "bad" in fault and "not a SQLite database" in fault and "\x1b" not in fault
    assert "twin.db repeats a run of ./run.db" in twin
    assert "rows rejected: 1 in region of ./run.db" in rejected
    assert miss == f'{CLASS}: warning: `pid` "7" matches nothing'
    assert babeltrace.run(".", "--log-level=ERROR").stderr == ""
    script = "import bt2; list(bt2.TraceCollectionMessageIterator('run.db'))"
    assert "rows rejected: 1" in python.run("-c", script).stderr
    assert "ends before it starts" in refusal(babeltrace, 'db-path="run.db", strict=true')
    assert "give `db-path`" in refusal(babeltrace, "jobs=1")


def test_nodes_keep_their_own_clocks_on_one_port(program, babeltrace):
    """Each file's date puts its calls between those of the others."""
    paths = []
    for number, (host, start) in enumerate(zip("cabde", (9000, 5000, 7000, 100, 3000))):
        paths.append(two_calls(program.work / f"{host}.db", host, start))
        os.utime(paths[-1], ns=(0, 10**18 + number))
    ours = lines(babeltrace, *paths)
    calls = [(time_of(line) - 10**18, line.split()[1][0]) for line in ours if "rocm_api" in line]
    assert calls == [(at + n, host) for at in (-30, -20, -10, 0) for n, host in enumerate("cabde")]
    assert by_channel(ours) == by_channel(lines(babeltrace, replay(program, *paths)))
    names = [path.name for path in paths]
    for given in (json.dumps(names), f'"{", ".join(names)}"'):
        assert lines(babeltrace, *source(f"db-paths={given}")) == ours
    assert lines(babeltrace, *paths, "--stream-intersection") == ours


@pytest.mark.parametrize("options", [{}, ALIGNED, ALIGNED | {"shift": "gpu-node=-1ms"}])
def test_muxing_with_a_kernel_trace(program, babeltrace, options):
    def timeline(*arguments):
        """Without the fields, where Babeltrace 2.0.4 makes up the kernel's empty texts."""
        return [line.partition(": {")[0] for line in lines(babeltrace, *arguments)]

    parameters = [f'--params={key}="{value}"' for key, value in options.items()]
    ours = timeline(KERNEL_RUN / "system", KERNEL_RUN_DB, *parameters)
    gpu = replay(program, KERNEL_RUN_DB, *(f"--{key}={value}" for key, value in options.items()))
    assert sorted(ours) == sorted(timeline(KERNEL_RUN / "system", gpu))
    assert ours == sorted(ours, key=time_of)
    marks = re.findall(r"exit_getppid|entry_getuid|rocm_(?:api|gpu)", "".join(ours))
    bracketed = re.findall("exit_getppid rocm_... entry_getuid", " ".join(marks))
    assert (len(bracketed) == 20) == (options == ALIGNED)


def test_begin_and_end(babeltrace):
    """There are enough events for a stream to have several packets."""
    with Run(babeltrace.work / "run.db") as run:
        for number in range(4500):
            run.call("f", 1000 + 10 * number, 1005 + 10 * number)
    whole = lines(babeltrace, run.path)
    first, last = time_of(whole[4000]), time_of(whole[8500])
    part = lines(babeltrace, run.path, "--begin", seconds(first), "--end", seconds(last))
    assert part == whole[4000:8501]
    assert lines(babeltrace, run.path, "--begin", seconds(time_of(whole[-1]) + 1)) == []
    babeltrace.run(run.path, "-o", "ctf", "-w", "out")
    assert lines(babeltrace, "out") == whole


GRAPH = """
import bt2, itertools, json, sys
seen = []

class Sink(bt2._UserSinkComponent):
    def __init__(self, config, params, obj):
        self.port = self._add_input_port("in")

    def _user_consume(self):
        messages, other = (self._create_message_iterator(self.port) for _ in range(2))
        for iterator, limit in ((messages, 100), (other, None), (messages, None), (messages, None)):
            assert iterator.can_seek_beginning()
            iterator.seek_beginning()
            seen.append([describe(each) for each in itertools.islice(iterator, limit)])
        raise bt2.Stop

def describe(message):
    if not isinstance(message, bt2._EventMessageConst):
        return type(message).__name__
    event = message.event
    return event.stream.name, event.name, message.default_clock_snapshot.ns_from_origin

rocm = bt2.find_plugin("rocm").source_component_classes["RocmSource"]
parameters = {"db-path": sys.argv[1], "host": None}
graph = bt2.Graph()
source = graph.add_component(rocm, "source", params=parameters)
graph.connect_ports(source.output_ports["out"], graph.add_component(Sink, "sink").input_ports["in"])
graph.run()
(info,) = bt2.QueryExecutor(rocm, "babeltrace.trace-infos", parameters).query()
(stream,) = info["stream-infos"]
span = [int(stream["range-ns"][edge]) for edge in ("begin", "end")]
print(json.dumps([seen, str(stream["port-name"]), span]))
"""


def test_python_seeks_and_finds_named_streams(python, example):
    (part, whole, *again), port, span = json.loads(python.run("-c", GRAPH, example).stdout)
    assert part == whole[:100] and again == [whole, whole]
    events = [message for message in whole if isinstance(message, list)]
    assert (port, span) == ("out", [events[0][2], events[-1][2]])
    threads = ("hip_runtime", "hsa_core", "marker", "memory_allocation", "counter")
    names = {f"{channel}/thread_{tid}" for channel in threads for tid in (PID, PID + 1)}
    names |= {f"kernel_dispatch/queue_{gpu}" for gpu in (GPU0, GPU1)}
    names |= {f"memory_copy/stream_{gpu}" for gpu in (GPU0, GPU1)}
    assert {event[0] for event in events} == names | {"info", f"sample/thread_{PID}"}
    for kind in ("StreamBeginning", "StreamEnd", "PacketBeginning", "PacketEnd"):
        assert whole.count(f"_{kind}MessageConst") == len(names) + 2


@pytest.mark.parametrize(
    "arguments, status", [([], 2), (["--begin=9000000000"], 2), (["--stream-intersection"], 1)]
)
def test_an_interruption_ends_the_load(babeltrace, large, arguments, status):
    """The warning would follow the load. Babeltrace takes an interrupted query for a failure."""
    process = babeltrace.start(large, "-p", f"jobs=1, pid=[{PID}, 7]", *arguments)
    wait_for(lambda: any(babeltrace.temp in file.parents for file in open_files(process)))
    process.send_signal(signal.SIGINT)
    out, errors = process.communicate(timeout=TIMEOUT_S)
    assert process.returncode == status, errors
    assert out == "" and "matches nothing" not in errors and "AddressSanitizer:" not in errors


def test_folders_with_traces_show_what_they_did(program, babeltrace, example):
    without = copy.copy(babeltrace)
    without.environment = program.environment
    mine = program.work / "mine"
    (mine / "deep/er").mkdir(parents=True)
    shutil.copy(example, mine / "deep/er")
    assert lines(babeltrace, "mine") == lines(babeltrace, mine / "deep/er/example.db") != []
    program.run("replay", mine, "-o", mine / "trace")
    for inputs in (["mine"], ["mine/"], [KERNEL_RUN], sorted(KERNEL_RUN.iterdir())):
        assert lines(babeltrace, *inputs) == lines(without, *inputs) != []
    twice = lines(babeltrace, "mine", "mine/deep/er/example.db")
    assert sorted(twice) == sorted(2 * lines(without, "mine"))


def test_only_a_profilers_output_is_claimed(babeltrace, example):
    def weight(path, kind="file"):
        parameters = f'input="{path}", type="{kind}"'
        result = babeltrace.run("query", CLASS, "babeltrace.support-info", "-p", parameters)
        assert result.stderr == ""
        return float(re.search(r"weight: (\S+)", result.stdout)[1])

    sqlite3.connect(babeltrace.work / "other.db").executescript("CREATE TABLE t (x)").close()
    (babeltrace.work / "notes.txt").write_text("hipMalloc was slow\n")
    os.mkfifo(babeltrace.work / "pipe.db")
    metadata = next(KERNEL_RUN.rglob("metadata"))
    assert weight(example) > 0
    for path in ("other.db", "notes.txt", "pipe.db", "missing.db", metadata):
        assert weight(path) == 0, path
    assert weight(".", "directory") == weight(metadata.parent, "directory") == 0


def test_once_installed_it_needs_no_option(babeltrace, installed, example):
    """Babeltrace looks in ~/.local/lib as it does in the system's folder."""
    (plugin,) = installed.parents[1].glob("lib*/**/babeltrace2/plugins/*")
    expected = lines(babeltrace, example)
    (babeltrace.work / ".local").mkdir()
    (babeltrace.work / ".local/lib").symlink_to(plugin.parents[2])
    del babeltrace.environment["BABELTRACE_PLUGIN_PATH"]
    babeltrace.environment["HOME"] = str(babeltrace.work)
    assert lines(babeltrace, example) == expected
    assert list(PLUGIN.parent.iterdir()) == [PLUGIN] and "lttng-" not in LIBRARIES
    symbols = subprocess.check_output(["nm", "-Dj", "--defined-only", plugin], text=True).split()
    assert symbols and all(symbol.startswith("__bt_get_") for symbol in symbols)


def test_the_example(program, python):
    workload.write(program.work / "run.db", 3)
    with Run(program.work / "overlap.db", hostname="other") as run:
        for name, start, end in (("long", 10, 900), ("short", 20, 30), ("late", 950, 960)):
            run.kernel(name, start, end)
    gaps = """SELECT A.type_index AS gpu, max(K.start - (SELECT max("end") FROM {kernel_dispatch}
        WHERE agent_id = K.agent_id AND start < K.start)) AS gap
        FROM {kernel_dispatch} K JOIN {info_agent} A ON A.id = K.agent_id GROUP BY 1"""
    rows = oracle.query(program.work / "run.db", gaps)
    script = SOURCE / "docs/examples/longest_gaps.py"
    *ours, other = python.run(script, "run.db", "overlap.db").stdout.splitlines()
    assert [line.partition(" ns")[0] for line in ours] == [
        f"gpu-node GPU {row['gpu']}: {row['gap']}" for row in rows
    ]
    assert other == "other GPU 0: 50 ns between 'long' and 'late'"
    assert python.run(script, replay(program, "run.db")).stdout.splitlines() == ours
