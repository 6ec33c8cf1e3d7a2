"""The Trace Compass analyses against a real trace. Trace Compass ignores a wrong name silently."""

import re
from xml.etree import ElementTree

import pytest

from harness import SOURCE
from support.rocpd import CPU, GPU0, Run
from support.training import MS, Training

FILE = "trace-compass/rocm-lttng.xml"

# Trace Compass gives every event this field.
BUILT_IN = {"timestamp"}

# The scripts allow for an event that lacks this field, as a copy does.
OPTIONAL = {"short_name"}

PUBLIC_IDS = "timeline threads gpus streams memory counters calls ranges kernels copies".split()


@pytest.fixture
def xml():
    return ElementTree.parse(SOURCE / FILE).getroot()


@pytest.fixture
def events(program, work):
    """The fields of each kind of event in a trace that has all kinds of rows."""
    with Run(work / "run.db") as run:
        run.marker("step", 100, 900)
        for category in ("HIP_RUNTIME_API_EXT", "HSA_CORE_API", "KFD_PAGE_FAULT", "python"):
            run.call("call", 200, 300, category)
        run.counter("SQ_WAVES", 64.0, run.kernel("gemm", 400, 500))
        run.copy(500, 600, CPU, GPU0, 4096)
        for level in ("REAL", "SCRATCH"):
            run.memory("ALLOC", 600, 700, level=level, agent_id=GPU0, address=64, size=4096)
    Training(steps=4, ranks=2, extra=lambda rank, step, name: rank * MS).write(work / "job")
    found = program.replay("run.db")[1].events
    found += program.replay("job", "--explain")[1].events
    found += program.replay(SOURCE / "tests/data/idle/trainer", "--explain")[1].events
    return {event.name: set(event.fields) for event in found}


def analyses(xml):
    return [*xml.iter("stateProvider"), *xml.iter("pattern")]


def fields_read(analysis, element):
    """Those in `element`, and in the locations and actions that it names."""
    fields = set()
    for node in element.iter():
        named = [("action", name) for name in node.get("action", "").split(":") if name]
        if node.get("type") == "location":
            named.append(("location", node.get("value")))
        elif node.get("type") == "eventField":
            fields.add(node.get("value"))
        for tag, name in named:
            (definition,) = analysis.findall(f".//{tag}[@id='{name}']")
            fields |= fields_read(analysis, definition)
    return fields


def rules(analysis):
    """Each pattern of event names, as Trace Compass reads it, with the fields that it needs."""
    for handler in analysis.iter("eventHandler"):
        yield handler.get("eventName"), fields_read(analysis, handler)
    for transition in analysis.iter("transition"):
        for pattern in transition.get("event").split("|"):
            yield pattern, fields_read(analysis, transition)


def matching(pattern, events):
    return {name for name in events if re.fullmatch(pattern.replace("*", ".*"), name)}


def test_each_event_and_field_that_is_named_exists(xml, events):
    assert OPTIONAL <= events["rocm_gpu:kernel_dispatch_start"]
    checked = set()
    for analysis in analyses(xml):
        for pattern, fields in rules(analysis):
            names = matching(pattern, events)
            assert names, (analysis.get("id"), pattern)
            for name in names:
                assert fields - BUILT_IN - OPTIONAL <= events[name], (analysis.get("id"), name)
            checked |= fields
    assert checked == {node.get("value") for node in xml.iterfind(".//*[@type='eventField']")}


def test_each_interval_is_drawn_from_start_to_end(xml, events):
    drawn = set()
    for analysis in xml.iterfind("callstack/stateProvider"):
        for pattern, _ in rules(analysis):
            drawn |= matching(pattern, events)
    assert drawn == matching("*_(start|end)", events) | {"rocm_info:run"}


def test_scripts_are_given_the_fields_that_they_use(xml, events):
    fields = set().union(*events.values())
    scripts = xml.findall(".//stateValue[@type='script']")
    assert scripts
    for script in scripts:
        code = re.sub(r"'[^']*'", "", script.get("value"))
        given = {value.get("id") for value in script}
        assert set(re.findall(r"\w+", code)) & fields == given, script.get("value")


def test_the_ids_stay_and_are_in_the_manual(xml):
    ids = [node.get("id") for node in xml if node.tag != "stateProvider"]
    assert sorted(ids) == sorted(f"rocm_lttng.{name}" for name in PUBLIC_IDS)
    manual = (SOURCE / "docs/trace-compass.md").read_text()
    assert not [name for name in ids if f"`{name}`" not in manual]
    shown = {node.get("id") for node in xml.iterfind("xyView/head/analysis")}
    assert shown == {node.get("id") for node in xml.iterfind("stateProvider")}


def test_the_analyses_are_installed(installed):
    copy = installed.parents[1] / "share/rocm-lttng" / FILE
    assert copy.read_bytes() == (SOURCE / FILE).read_bytes()


def test_short_names_fit_a_table_and_stay_apart(program, work):
    names = [f"void ns::gemm<{'float, ' * 40}{tile}>(int)" for tile in (64, 128)]
    with Run(work / "run.db") as run:
        for start, name in enumerate(names, 1):
            run.kernel(name, start * 100, start * 100 + 50)
    starts = [e for e in program.replay("run.db")[1].events if "short_name" in e.fields]
    short = {event.fields["short_name"] for event in starts}
    assert [event.fields["name"] for event in starts] == names
    assert len(short) == 2 and all(len(s) <= 80 and s.startswith("gemm<float, ") for s in short)
