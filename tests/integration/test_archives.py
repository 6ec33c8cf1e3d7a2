"""Compressed files, archives, and the files of a folder that are not read."""

import bz2
import gzip
import io
import json
import lzma
import random
import resource
import subprocess
import tarfile
import zipfile

import pytest

from support import kineto
from support.rocpd import Run
from test_plugin import host_of_plugin

LOG = b"profile:  kernel;  Im2Col;   17.8 us; 29000; 30000; 47760; #0.3.1;\n"
TRACE = kineto.dumps(kineto.document(kineto.step(10**15, 1))).encode()
CSV = b"Kind,Agent_Id,Kernel_Name,Start_Timestamp,End_Timestamp\nKERNEL_DISPATCH,1,from csv,5,9\n"
NOISE = random.Random(1).randbytes(100_000)


def zstd(data):
    """A frame of stored blocks, which needs no compressor."""
    blocks = [data[at:][:65536] for at in range(0, len(data), 65536)]
    heads = [len(block) << 3 | (block is blocks[-1]) for block in blocks]
    return b"\x28\xb5\x2f\xfd\x00\x38" + b"".join(
        head.to_bytes(3, "little") + block for head, block in zip(heads, blocks)
    )


COMPRESSORS = {
    "gz": gzip.compress,
    "xz": lzma.compress,
    "bz2": bz2.compress,
    "zst": zstd,
}


def tar(members):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name, content in members.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return packed.getvalue()


def zipped(members):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return packed.getvalue()


def database(program, kernel="from db", start=100):
    with Run(path := program.work / "scratch") as run:
        run.kernel(kernel, start, start + 100)
    content = path.read_bytes()
    path.unlink()
    return content


def save(program, files):
    for name, content in files.items():
        (program.work / name).parent.mkdir(exist_ok=True)
        (program.work / name).write_bytes(content)


def kernels(program, *inputs, **options):
    report = program.report("query", "SELECT name FROM kernels", *inputs, **options)
    return report, sorted(row["name"] for row in report["rows"])


def each_format(program):
    names = ["1_results.db", "w.pt.trace.json", "2_kernel_trace.csv", "rtg_trace.txt"]
    return dict(zip(names, [database(program), TRACE, CSV, LOG]))


EACH_KERNEL = ["Im2Col", "from csv", "from db", "void gemm<4>(int)"]


@pytest.mark.parametrize("suffix", COMPRESSORS)
def test_every_format_may_be_compressed(program, suffix):
    pack = COMPRESSORS[suffix]
    save(
        program,
        {f"job/{name}.{suffix}": pack(data) for name, data in each_format(program).items()},
    )
    assert kernels(program, "job")[1] == EACH_KERNEL
    assert kernels(program, *(program.work / "job").iterdir())[1] == EACH_KERNEL


def test_a_compressed_database_of_the_first_rocprof_is_found(program):
    script = """CREATE TABLE KERN ("Index", KernelName, BeginNs, EndNs);
        INSERT INTO KERN VALUES (0, 'from v1', 5, 9)"""
    subprocess.run(["sqlite3", plain := program.work / "plain", script], check=True)
    save(program, {"job/run1.db.gz": gzip.compress(plain.read_bytes())})
    assert kernels(program, "job")[1] == ["from v1"]


ARCHIVES = {
    "a.tar": tar,
    "a.tgz": lambda members: gzip.compress(tar(members)),
    "a.zip": zipped,
    "b.tar": lambda members: tar({f"{name}.gz": gzip.compress(members[name]) for name in members}),
}


@pytest.mark.parametrize("name", ARCHIVES)
def test_an_archive_reads_like_a_folder(program, name):
    members = {f"job/{member}": data for member, data in each_format(program).items()}
    save(program, {f"kept/{name}": ARCHIVES[name](members | {"job/weights.bin": NOISE})})
    for given in (f"kept/{name}", "kept"):
        report, names = kernels(program, given)
        assert (names, report["other_files"]) == (EACH_KERNEL, 1)
        assert report["inputs"][0]["input"].startswith(f"kept/{name}/job/1_results.db")


def test_a_packed_database_replays_as_the_plain_one(program, example):
    save(
        program,
        {"run.tar.xz": lzma.compress(tar({"run.db": example.read_bytes()}), preset=0)},
    )
    program.run("replay", "run.tar.xz", "-o", "trace")
    program.run("verify", example, "trace")
    assert len(program.report("info", ".")["inputs"]) == 1


def test_an_archive_with_no_profile_is_refused(program):
    save(program, {"a.zip": zipped({"weights.bin": NOISE})})
    assert "holds no profiler's output" in program.refuses("info", "a.zip")


def test_a_csv_file_beside_its_compressed_copy_counts_once(program):
    save(program, {"a/1_kernel_trace.csv": CSV, "a/1_kernel_trace.csv.gz": gzip.compress(CSV)})
    assert kernels(program, "a")[1] == ["from csv"]
    assert "csv.gz is not read: another copy" in program.run("info", "a").stderr


def test_no_output_replaces_an_archive_or_a_part_of_a_run(program):
    files = {
        "job/a.tar": tar({"1_results.db": database(program)}),
        "job/2_kernel_trace.csv": CSV,
        "job/2_agent_info.csv": b"Node_Id,Agent_Type\n1,GPU\n",
    }
    save(program, files)
    for name, content in files.items():
        result = program.run("export", "job", "-o", name, "--force", status=1)
        assert "would overwrite the input" in result.stderr
        assert (program.work / name).read_bytes() == content


def test_babeltrace_finds_packed_files(program):
    content = database(program)
    save(
        program,
        {
            "a.db.gz": gzip.compress(content),
            "a.tar": tar({"a.db": content}),
            "a.json.gz": gzip.compress(TRACE),
        },
    )
    babeltrace = host_of_plugin(program, "babeltrace2", checks_leaks=True)
    for name in ("a.db.gz", "a.tar", "a.json.gz"):
        assert babeltrace.run(name).stdout.count("kernel_dispatch_start") == 1


def test_no_member_is_written_by_its_own_path(program):
    outside = program.work / "outside.db"
    members = {
        "../outside.db": database(program),
        str(outside): database(program, "two", 900),
    }
    save(program, {"a.tar": tar(members)})
    assert kernels(program, "a.tar")[1] == ["from db", "two"]
    assert sorted(path.name for path in program.work.iterdir()) == ["a.tar", "tmp"]


def test_more_members_than_the_soft_limit_on_open_files(program):
    save(
        program,
        {"a.tar": tar({f"{n}.log": LOG.replace(b"Im2Col", b"%d" % n) for n in range(140)})},
    )
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    limit = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (128, hard))}
    assert len(kernels(program, "a.tar", "--host", "node", **limit)[1]) == 140


def test_limits_on_nesting_and_size(program):
    packed = tar({"1_results.db": database(program)})
    for _ in range(2):
        packed = zipped({"results.db.tar": packed})
    save(program, {"three.zip": packed, "four.tar": tar({"results.db.zip": packed})})
    assert kernels(program, "three.zip")[1] == ["from db"]
    assert "nested more than 3 deep" in program.refuses("info", "four.tar")

    # Each four bytes of this frame stand for 128 KiB of spaces, 12 GiB in all.
    run = (128 << 10 << 3 | 2).to_bytes(3, "little") + b" "
    start = b'{"deviceProperties": [], "traceEvents": ['
    first = (len(start) << 3).to_bytes(3, "little") + start
    save(program, {"bomb.json.zst": b"\x28\xb5\x2f\xfd\x00\x38" + first + run * 100_000})
    assert "500 times its size" in program.refuses("info", "bomb.json.zst")


def test_damage_and_journals_are_reported(program):
    members = {
        "1_results.db": database(program),
        "1_results.db-wal": NOISE,
        "x": NOISE * 20,
    }
    save(program, {"a.tgz": gzip.compress(tar(members), 1)[:-500_000]})
    report, names = kernels(program, "a.tgz", status=3)
    assert names == ["from db"]
    assert [fault["input"] for fault in report["faults"]] == [
        "a.tgz",
        "a.tgz/1_results.db-wal",
    ]

    save(
        program,
        {"job/1_results.db": database(program), "job/2_results.db.gz": b"\x1f\x8b\x08"},
    )
    assert "2_results.db.gz" in program.run("summary", "job", status=3).stderr


def test_unrelated_files_are_neither_unpacked_nor_blamed(program):
    other = program.work / "other"
    subprocess.run(["sqlite3", other, "CREATE TABLE t (x)"], check=True)
    unrelated = {
        "shard-0.tar": tar({"0.jpg": NOISE, "0.json": b"{}"}),
        "shard-1.tar.gz": gzip.compress(tar({"1.jpg": NOISE}))[:-999],
        "model.zip": zipped({"data.pkl": NOISE}),
        "cache.db.gz": gzip.compress(other.read_bytes()),
        "train.csv.gz": gzip.compress(b"a,b\n1,2\n"),
        "broken.gz": b"\x1f\x8b\x08\x00" + NOISE,
        "loss.csv": b"Start_Timestamp,End_Timestamp\n1,2\n",
    }
    save(program, {f"job/{name}": data for name, data in unrelated.items()})
    save(program, {"job/trace.json": TRACE})
    before = resource.getrlimit(resource.RLIMIT_FSIZE)[1]
    no_writes = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (0, before))}
    result = program.run("info", "job", "--json", **no_writes)
    assert (json.loads(result.stdout)["other_files"], result.stderr) == (
        len(unrelated),
        "",
    )


@pytest.mark.parametrize(
    "name, form",
    [
        ("1_results.pftrace", "Perfetto"),
        ("1_results.otf2", "OTF2"),
        ("1_results.db.7z", "not a"),
    ],
)
def test_a_form_that_is_not_read_is_named(program, example, name, form):
    save(program, {f"job/{name}": NOISE})
    for given in (f"job/{name}", "job"):
        message = program.refuses("summary", given)
        assert form in message and "--output-format rocpd" in message
    save(program, {"job/run.db": example.read_bytes()})
    for command in (["summary"], ["idle"], ["info", "--json"], ["query", "SELECT 1"]):
        assert f"job/{name} is not read: it is " in program.run(*command, "job").stderr
