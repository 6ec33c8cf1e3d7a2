"""Traces in CTF 2: read by a build against Babeltrace 2.1, and refused with advice by another."""

import json
import subprocess
import tarfile

import bt2

from harness import SOURCE
from support import trace

DATA = SOURCE / "tests/data/idle"
TRAINER = DATA / "trainer"
READS_CTF_2 = bt2.get_maximal_mip_version() > 0
# Babeltrace can describe a blob only in version 1 of its message protocol.
BLOB = {"name": "bytes", "field-class": {"type": "static-length-blob", "length": 4}}
BLOB_EVENT = {"type": "event-record-class", "id": 60_000, "name": "with_blob"}
BLOB_EVENT |= {"payload-field-class": {"type": "structure", "member-classes": [BLOB]}}


def convert(source, target):
    """Under Babeltrace 2.0, only the beginning of such a trace."""
    if READS_CTF_2:
        sink = ("-c", "sink.ctf.fs", "-p", f'path="{target}",assume-single-trace=yes')
        subprocess.run(["babeltrace2", source, *sink], check=True, capture_output=True)
    else:
        target.mkdir()
        (target / "metadata").write_text('\x1e{"type": "preamble", "version": 2}')
    # Babeltrace 2.1.2 repeats the clock for each channel, and then refuses its own trace.
    fragments = (target / "metadata").read_text().split("\x1e") + [json.dumps(BLOB_EVENT)]
    (target / "metadata").write_text("\x1e".join(dict.fromkeys(fragments)))
    return target


def is_refused(program, *arguments):
    if not READS_CTF_2:
        message = program.refuses(*arguments)
        assert "it is CTF 2" in message and "Babeltrace 2.1" in message
        assert "--trace-format=ctf-1.8" in message
    return not READS_CTF_2


def findings(program, profile, system):
    report = program.report("idle", profile, "--system", system, "--top", "0")
    return report["nodes"][0]["shift_basis"], report["gpus"], report["gaps"]


def test_a_kernel_trace(program, work):
    system = convert(TRAINER / "system", work / "system")
    profile = TRAINER / "profile"
    if not is_refused(program, "idle", profile, "--system", system):
        assert findings(program, profile, system) == findings(program, profile, TRAINER / "system")


def test_a_rotated_kernel_trace(program, work):
    with tarfile.open(DATA / "others.tar.xz") as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(work, [entry for entry in archive if "rotated" in entry.name])
    profile, system = work / "rotated/profile", work / "rotated/system"
    (work / "new").mkdir()
    for number, metadata in enumerate(sorted(system.rglob("metadata"))):
        convert(metadata.parent, work / "new" / str(number))
    if not is_refused(program, "idle", profile, "--system", "new"):
        assert findings(program, profile, "new") == findings(program, profile, system)


def test_a_reference(program, work):
    system = convert(TRAINER / "system", work / "system")
    replay = ("replay", TRAINER / "profile", "--align-with", system, "-o", "gpu")
    if not is_refused(program, *replay):
        assert program.report(*replay)["clock"]["shift_basis"] == "recorded"
        theirs, ours = (trace.read(path, limit=1) for path in (TRAINER / "system", work / "gpu"))
        assert (ours.offset_ns, ours.clock_uuid) == (theirs.offset_ns, theirs.clock_uuid)


def test_a_replay(program, work):
    verify = ("verify", TRAINER / "profile", convert(TRAINER / "gpu", work / "gpu"))
    if not is_refused(program, *verify):
        assert program.report(*verify)["matched"] == len(trace.read(TRAINER / "gpu").events)
