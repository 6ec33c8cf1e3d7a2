"""`report`: the page's figures against planted ones, its size, and how Chromium lays it out."""

import html
import json
import os
import re
import shutil
import subprocess
from collections import defaultdict
from html.parser import HTMLParser

import pytest
from harness import SOURCE, TIMEOUT_S, cannot_run

from support import oracle
from support.rocpd import CPU, GPU0, GPU1, PID, SECRET, Run
from support.training import Training

SAMPLES = SOURCE.parent / "shared"
REAL = sorted([*SAMPLES.glob("db/rocprof*.db"), *SAMPLES.glob("db/*.rpd")])
T, US, MS = 5_000_000_000, 1000, 1_000_000
HOSTILE = "</code></title><script>alert(1)</script>\"'><img src=x onerror=alert(1)>&amp;\u202e\x1b"
TAGS = set(
    "html head meta title style body h1 h2 h3 p div span small b i code svg path footer"
    " table thead tbody tr th td".split()
)
ATTRIBUTES = set(
    "lang charset http-equiv content name class id style title role aria-label viewbox d"
    " preserveaspectratio".split()
)


class Page(HTMLParser):
    """Refuses a page that is not well nested, or that could run or load anything."""

    def __init__(self, source):
        super().__init__()
        self.open, self.texts, self.tables = [], {}, {}
        self.layers, self.boxes = defaultdict(list), defaultdict(list)
        self.feed(source)
        self.strips = self.layers["div", "compute"]
        assert self.open == [] and source.endswith("</html>\n")
        assert not re.search("url\\(|@import|[\0-\t\v-\x1f\u202e]|\\bnan\\b|\\binf\\b", source)

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        assert tag in TAGS and attributes.keys() <= ATTRIBUTES, (tag, attributes)
        if tag != "meta":
            self.open.append((tag, attributes.get("id", tag)))
        if tag == "table":
            self.rows = self.tables[attributes["id"]] = []
        elif tag == "tr" and self.open[-2][0] == "tbody":
            self.rows.append([])
        elif tag == "td":
            self.rows[-1].append("")
        elif tag == "path":
            heights = [100 - int(y) for y in re.findall(r"V(-?\d+)h", attributes["d"])]
            # A chart with no id is a part of GPU use over time.
            chart = self.open[-4][1]
            self.layers[chart, attributes.get("class")].append(heights)
        elif tag in ("i", "div") and "title" in attributes:
            self.boxes[self.open[-3][1]].append((attributes["title"], attributes["style"]))

    def handle_endtag(self, tag):
        assert self.open.pop()[0] == tag

    def handle_data(self, text):
        for tag, name in self.open:
            self.texts[name] = self.texts.get(name, "") + text
            if tag == "td":
                self.rows[-1][-1] += text


def page_of(program, *arguments, **options):
    return Page(program.run("report", *arguments, "-o", "-", **options).stdout)


def write_planted(path):
    """GPU 0 works for 60 ms, waits for 30 ms of `load` and 10 ms of hipMalloc, and works for 20."""
    with Run(path) as run:
        for step in range(60):
            run.call("hipLaunchKernel", T + step * MS, T + step * MS + US)
            run.kernel("void ns::gemm<4>(float*)", T + step * MS, T + (step + 1) * MS)
        run.marker("load", T + 60 * MS, T + 90 * MS)
        run.call("hipMalloc", T + 90 * MS, T + 100 * MS)
        run.call("hipLaunchKernel", T + 100 * MS, T + 100 * MS + US)
        run.kernel("void ns::gemm<4>(float*)", T + 100 * MS, T + 120 * MS)
        run.copy(T, T + MS, CPU, GPU0, 1 << 20)
    return path


def write_hostile(path, host, processes, gpus=(GPU0, GPU1), filler='"'):
    """Every name is as long as can be, and every table of the page is full."""

    def name(*parts):
        return f"{parts}{HOSTILE}".ljust(1020, filler)

    with Run(path, hostname=host) as run:
        for pid in range(PID + 10, PID + 10 + processes):
            run.add("info_process", id=pid, pid=pid, command=name())
            run.add("info_thread", id=pid, pid=pid, tid=pid)
            own = {"pid": pid, "tid": pid}
            for step in range(13 if processes < 5 else 2):
                start = T + (pid - PID) * 100 * MS + step * 7 * MS
                length = MS if step in (0, 5) else US
                run.marker(name(host, pid, step), start - 5 * MS, start, **own)
                run.call(name(host, pid), start, start + length, **own)
                run.kernel(
                    name(pid), start, start + length * (1 + pid % 2), gpus[pid % len(gpus)], **own
                )
            run.copy(start, start + 9, CPU, GPU0, 8, name_id=run.string(name(host, pid)), **own)
    return path


def test_planted_figures(program):
    write_planted(program.work / "run.db")
    result = program.run("report", "run.db", "-o", "run.html")
    assert result.stdout.startswith("Wrote run.html") and result.stderr == ""
    source = (program.work / "run.html").read_text()
    assert SECRET not in source and str(program.work) not in source
    page = Page(source)
    assert page.texts["h1"] == "run.db" and "caveats" not in page.texts
    assert page.texts["figures"].split("\n")[1:5] == [
        "Duration120.00 ms",
        "GPU busy66.7%",
        "Idle40.00 ms",
        "Slow calls1",
    ]
    (strip,) = page.strips
    assert (set(strip[:119]), set(strip[121:199]), set(strip[201:])) == ({100}, {0}, {100})
    assert page.tables["causes"] == [
        ['own code, within "load"', "75.0%", "30.00 ms"],
        ["in hipMalloc", "25.0%", "10.00 ms"],
    ]
    assert re.match('For 75.0% .* own code.*"load", with 30.00 ms', page.texts["verdict"])
    assert not {"idle-states", "uncounted"} & page.texts.keys()
    assert f"--begin {T + 60 * MS} --end {T + 100 * MS}" in page.tables["gaps"][0][0]
    assert page.tables["kernels"] == [
        ["gemm<4>", "100.0%", "80.00 ms", "61", "1.31 ms", "20.00 ms"]
    ]
    assert [row[0] for row in page.tables["calls"]] == ["hipMalloc", "hipLaunchKernel"]
    assert page.tables["copies"][0][3:5] == ["1.00 MiB", "1.05 GB/s"]
    assert page.tables["slow-calls"][0][1:] == ["20.00 ms", "1.00 ms", "61", str(T + 100 * MS)]


def test_time_outside_the_gpu_work_is_stated(program):
    """Else a run that spends most of its time starting up would read as 100% busy."""
    for host, start in (("a", 900 * MS), ("b", 600 * MS)):
        with Run(program.work / f"{host}.db", hostname=host) as run:
            run.call("hipInit", T, T + 1000 * MS)
            run.kernel("k", T + start, T + start + US)
    page = page_of(program, "a.db")
    assert "GPU busy100.0%" in page.texts["figures"]
    assert re.search(": 900.00 ms before .* 100.00 ms after", page.texts["uncounted"])
    assert sorted(set(page.strips[0])) == [0, 5], "a little work is drawn high enough to see"
    text = page_of(program, "a.db", "b.db").texts["uncounted"]
    assert re.search("mean.*: 750.00 ms before .* 250.00 ms after", text)


def test_filters_are_stated_and_do_not_change_causes(program):
    write_planted(program.work / "run.db")
    page = page_of(program, "run.db", "--category", "gpu", "--begin", "80ms", "--title", "<A>")
    assert page.texts["h1"] == "<A>" and "calls" not in page.tables
    assert "--category gpu --begin 80ms" in page.texts["caveats"]
    assert sorted(page.tables["causes"]) == [
        ["in hipMalloc", "50.0%", "10.00 ms"],
        ['own code, within "load"', "50.0%", "10.00 ms"],
    ]


@pytest.mark.parametrize("filters", [(), ("--category", "gpu")])
def test_a_kernel_trace_adds_what_linux_did(program, filters):
    """The recorded thread gets a kernel after each of its calls."""
    recorded = SOURCE / "tests/data/kernel-run"
    calls = oracle.query(
        recorded / "profile/205_results.db",
        f"SELECT {oracle.SPAN} FROM {{region}} R {oracle.EVENT}",
    )
    pid, tid = calls[0]["pid"], calls[0]["tid"]
    with Run(program.work / "run.db", hostname="elsewhere") as run:
        run.add("info_process", id=1, pid=pid)
        run.add("info_thread", id=1, pid=1, tid=tid)
        for call in (call for call in calls if call["tid"] == tid):
            end = call["time"] + call["duration"]
            run.call("hipLaunchKernel", call["time"], end, pid=1, tid=1)
            run.kernel("k", end, end + 1, pid=1, tid=1)
    arguments = ("run.db", "--system", recorded / "system", "--shift", "0", *filters)
    assert "--allow-mismatch" in program.refuses("report", *arguments, "-o", "run.html")
    page = page_of(program, *arguments, "--allow-mismatch")
    assert "running" in page.texts["idle-states"] and "unknown" not in page.texts["idle-states"]
    assert any(row[0].startswith("in hipLaunchKernel, ") for row in page.tables["causes"])
    assert any(title.startswith("running") for title, _ in page.boxes["worst-step"])


def late_loader(rank, step, name):
    """Rank 2 always loads for 4 ms longer, and in step 7 for 20."""
    return (20 if step == 7 else 4) * MS * (rank == 2 and name == "dataloader")


def test_a_job_with_a_straggler(program):
    Training(ranks=4, extra=late_loader).write(program.work / "job")
    page = page_of(program, "job")
    assert re.search('for rank 2 .*"dataloader"', page.texts["findings"])
    assert page.texts["body"].index("for rank 2") < page.texts["body"].index("GPU use over time")
    assert "GPU busy" not in page.texts["figures"] and "exposed comm" in page.texts["findings"]
    assert len(page.strips) == 4 and len(page.layers["div", "waiting"]) == 3
    waited = "80.00 ms"
    assert page.tables["waits"] == [[waited], [waited], [""], [waited]]

    bars = page.boxes["div"][:16]
    assert [title.partition(":")[0] for title, _ in bars] == [f"Step {n}" for n in range(1, 17)]
    assert [style for _, style in bars].index("height:100.0%") == 6
    assert "The worst: step 7 of rank 2" in page.texts["body"]
    assert "dataloader: 5.00 ms" in dict(page.boxes["median-step"])
    assert "dataloader: 21.00 ms" in dict(page.boxes["worst-step"])
    assert [row[0] for row in page.tables["ranges"]] == ["step N", "dataloader"]


def test_the_map_of_many_ranks_keeps_the_culprit_apart(program):
    Training(steps=8, ranks=64, extra=late_loader).write(program.work / "job")
    page = page_of(program, "job")
    assert [row[0] for row in page.tables["waits"]] == ["36.00 ms"] + ["48.00 ms"] * 15
    assert page.texts["waits"].startswith("rank2") and "60–63" in page.texts["waits"]
    assert len(page.strips) == 16


def test_sensors(program):
    with Run(program.work / "run.db") as run:
        run.kernel("k", T, T + 100 * MS)
        for at in range(100):
            event = run.sample("gpu", T + at * MS, run.event("amd_smi"))
            run.counter("device_power", 300 + at, event)
            run.counter("device_temp", 55, event)
            run.counter("SQ_WAVES", 9, event)
    text = page_of(program, "run.db").texts["sensors"]
    assert re.search("Power1 sensor399 from 300\\sTemperature1 sensor55 from 55", text)
    assert "sensors" not in page_of(program, write_planted(program.work / "plain.db")).texts


def test_data_that_contradicts_itself_is_on_the_page(program):
    with Run(program.work / "run.db") as run:
        for at in range(3):
            run.memory("ALLOC", T + at * MS, T + at * MS + US, address=64, size=9, agent_id=GPU0)
    assert "frees were not recorded" in page_of(program, "run.db").texts["caveats"]


def test_losses_are_on_the_page(program):
    with Run(program.work / "run.db") as run:
        run.call("unsound", T, T - 1)
    (program.work / "<b>.db").write_text("no database")
    page = page_of(program, "run.db", "<b>.db", status=3)
    assert "in no figure: 1." in page.texts["caveats"] and "<b>.db" in page.texts["caveats"]
    assert "No kernel was recorded" in page.texts["body"]


@pytest.mark.parametrize("end", [1, 2, 2**62 - 1])
def test_the_shortest_and_longest_runs(program, end):
    with Run(program.work / "run.db") as run:
        run.kernel("k", 1, end)
    (strip,) = page_of(program, "run.db").strips
    assert set(strip) == ({100} if end > 1 else set())


# These files are not part of the project, so their absence is no failure.
@pytest.mark.parametrize("database", REAL, ids=[path.stem for path in REAL])
def test_sample_databases(program, database):
    page = page_of(program, database)
    assert page.tables["calls"] and "canary" not in page.texts["html"]


def test_a_cluster_with_long_names_stays_small(program):
    (program.work / "job").mkdir()
    for node in range(100):
        write_hostile(
            program.work / f"job/{node}.db", f"{node}{HOSTILE}" * 9, 10 if node > 3 else 4
        )
    program.run("report", "job", "-o", "job.html")
    source = (program.work / "job.html").read_bytes()
    assert len(source) < 1_000_000
    page = Page(source.decode())
    assert "100 nodes, 1,076 processes, 200 GPUs" in page.texts["scope"]
    assert len(page.strips) == 16 and "Of 100 nodes" in page.texts["body"]
    assert {len(page.tables[name]) for name in ("calls", "markers", "copies")} == {11}
    assert len(page.tables["slow-calls"]) == len(page.tables["first-calls"]) == 10


def test_the_output_replaces_nothing_unasked(program):
    database = write_planted(program.work / "run.db").read_bytes()
    page = program.work / "run.html"
    page.write_text("mine")
    assert "--force" in program.refuses("report", "run.db", "-o", page)
    program.refuses("report", "missing.db", "-o", page, "--force")
    assert page.read_text() == "mine"
    assert program.report("report", "run.db", "-o", page, "--force")["output"] == str(page)
    assert Page(page.read_text()).tables["kernels"]
    program.refuses("report", ".", "-o", "run.db", "--force")
    assert (program.work / "run.db").read_bytes() == database
    assert "no/page.html" in program.refuses("report", "run.db", "-o", "no/page.html")
    assert "add -o run.html" in program.refuses("report", "run.db", status=2)
    program.refuses("report", "run.db", "-o", "-", "--json", status=2)
    assert sorted(path.name for path in program.work.iterdir()) == ["run.db", "run.html", "tmp"]


MEASURE = """onload = () => {
    const found = [...document.querySelectorAll("iframe")].map(frame => {
        const page = frame.contentDocument;
        const all = selector => [...page.querySelectorAll(selector)];
        const boxes = selector => all(selector).map(each => each.getBoundingClientRect());
        return {
            width: +frame.width,
            reach: page.documentElement.scrollWidth,
            spilling: all("td, .tile, .strips > b")
                .filter(each => each.scrollWidth > each.clientWidth + 1).length,
            broken: all(".tile b").filter(each => each.offsetHeight > 40).length,
            label: Math.max(...boxes("#idle-gpus > span").map(box => box.height)),
            active: all("script, img, a, link").length,
            headings: all("h2").map(each => each.innerText),
            drawn: boxes("path, .stack i").filter(box => box.width > 0 && box.height > 0).length,
            columns: boxes("#kernels th").filter(box => box.width > 0).length,
            kernel: page.querySelector("#kernels code").innerText,
        };
    });
    document.body.innerHTML = "<pre></pre>";
    document.body.firstChild.textContent = JSON.stringify(found);
};"""


def test_in_chromium(program):
    browser = shutil.which("chromium") or cannot_run("it needs chromium")
    inputs = [
        write_planted(program.work / "run.db"),
        write_hostile(program.work / "hostile.db", HOSTILE, 4, filler="W"),
    ]
    with Run(program.work / "day.db", hostname="node00007.cluster.example") as run:
        run.kernel("k", T, T + MS)
        run.kernel("k", T + 86_400_000 * MS, T + 86_400_001 * MS)
    pages = [
        program.run("report", *given, "-o", "-").stdout
        for given in (inputs[:1], inputs, ["run.db", "day.db"])
    ]
    frames = "".join(
        f'<iframe width="{width}" srcdoc="{html.escape(page)}"></iframe>'
        for page in pages
        for width in (360, 500, 720, 1200)
    )
    outer = program.work / "outer.html"
    outer.write_text(f'<!DOCTYPE html><meta charset="utf-8">{frames}<script>{MEASURE}</script>')
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking"
    flags += " disable-component-update disable-sync dump-dom" + " no-sandbox" * (os.geteuid() == 0)
    profile = program.work / "profile"
    dom = subprocess.run(
        [
            browser,
            *(f"--{flag}" for flag in flags.split()),
            f"--user-data-dir={profile}",
            outer.as_uri(),
        ],
        env=os.environ | {"HOME": str(profile)},
        capture_output=True,
        text=True,
        check=True,
        timeout=TIMEOUT_S,
    ).stdout
    found = json.loads(html.unescape(re.search("<pre>(.*)</pre>", dom)[1]))
    assert len(found) == 12
    assert found[-1]["label"] < 30, "a host's full name fits on one line"
    for frame in found:
        assert frame["reach"] <= frame["width"] and frame["spilling"] == frame["active"] == 0, frame
        assert frame["broken"] == 0, frame
        assert frame["headings"][:6] == [
            "GPU use over time",
            "Steps",
            "Idle time by cause",
            "GPU time by range and operator",
            "Top kernels",
            "Top calls",
        ]
        assert frame["drawn"] >= 3 and frame["kernel"] == "gemm<4>"
        assert frame["columns"] == (3 if frame["width"] <= 500 else 6)
