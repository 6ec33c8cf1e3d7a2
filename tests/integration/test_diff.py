"""diff, against planted changes."""

import csv
import io
import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from support.rocpd import Run
from support.training import ALL_REDUCE, MS, START_NS, Training, planted


def compare(program, base, new, *arguments, **options):
    paths = [job.write(program.work / name) for name, job in (("base", base), ("new", new))]
    report = program.report("diff", *paths, *arguments, **options)
    sizes = [abs(change["change_ns"]) for change in report["changes"]]
    assert sizes == sorted(sizes, reverse=True)
    assert sum(change["change_ns"] for change in report["changes"]) == report["change_ns"]
    assert report["change_ns"] == report["new_ns"] - report["base_ns"]
    return report


def changes(report):
    return [(change["kind"], change["name"], change["change_ns"]) for change in report["changes"]]


@pytest.mark.parametrize("range_name", ["step {}", None])
@pytest.mark.parametrize(
    "name, expected",
    [
        ("attention", ("kernel", "attention", MS)),
        ("gemm", ("kernel", "gemm", 2 * MS)),
        ("copy", ("copy", "MEMORY_COPY_HOST_TO_DEVICE", MS)),
        ("dataloader", ("idle", "dataloader", MS)),
        (ALL_REDUCE, ("communication", ALL_REDUCE, MS)),
    ],
)
def test_a_planted_change_is_the_only_one(program, range_name, name, expected):
    job = {"ranks": 2, "steps": 8, "range_name": range_name}
    report = compare(program, Training(**job), Training(**job, extra=planted(name, MS)))
    assert changes(report) == [expected]
    assert report["change_percent"] == pytest.approx(100 * expected[2] / report["base_ns"])
    assert (report["compared"], report["warnings"]) == ("median_step", [])


@pytest.mark.parametrize("late_rank", [lambda step: 2, lambda step: step % 4])
@pytest.mark.parametrize("name, kind", [("dataloader", "idle"), ("attention", "kernel")])
def test_waiting_is_charged_to_what_the_late_rank_did(program, late_rank, name, kind):
    def extra(rank, step, thing):
        return 3 * MS * (rank == late_rank(step) and thing == name)

    report = compare(program, Training(ranks=4), Training(ranks=4, extra=extra))
    assert changes(report) == [(kind, name, 3 * MS)]


@pytest.mark.parametrize("name, kind", [("dataloader", "idle"), ("attention", "kernel")])
def test_ranks_that_are_late_in_turn_within_one_step(program, name, kind):
    def extra(rank, step, thing):
        return 3 * MS * (rank == step % 3 and thing == name)

    job = {"ranks": 3, "steps": 24, "rounds_per_range": 3}
    report = compare(program, Training(**job), Training(**job, extra=extra))
    assert changes(report) == [(kind, name, 9 * MS)]


def test_warm_up_outliers_and_length_do_not_count(program):
    new = Training(steps=30, extra=lambda rank, step, name: 50 * MS * (step in (1, 2, 17)))
    report = compare(program, Training(), new, "--fail-above", "0")
    assert (report["changes"], report["exceeds_limit"]) == ([], False)


def test_a_host_that_runs_ahead_does_not_hide_a_slower_kernel(program):
    new = Training(waits=False, extra=planted("attention", MS))
    assert changes(compare(program, Training(waits=False), new)) == [("kernel", "attention", MS)]


def test_kernels_that_came_went_or_changed(program):
    base = Training().write(program.work / "base")
    new = Training(
        kernels=("embed", "gemm", "flash", "gemm", "adam"),
        kernel_columns={"gemm": {"grid_size_x": 128, "group_segment_size": 0}},
    ).write(program.work / "new")
    for folder, vgprs, model in ((base, 64, "MI300X"), (new, 96, "MI250X")):
        with closing(sqlite3.connect(folder / "trace_0.db")) as db, db:
            for (table,) in db.execute("SELECT name FROM sqlite_master").fetchall():
                if "kernel_symbol" in table:
                    db.execute(
                        f"UPDATE {table} SET arch_vgpr_count = ? WHERE display_name = 'adam'",
                        [vgprs],
                    )
                if "info_agent" in table:
                    db.execute(f"UPDATE {table} SET product_name = ?", [model])
    result = program.run("diff", base, new, "--json")
    rows = json.loads(result.stdout)["kernels"]
    assert {(row["name"], row["change"], row["base"], row["new"]) for row in rows} == {
        ("attention", "vanished", None, None),
        ("flash", "appeared", None, None),
        ("gemm", "grid", "65536x2x3", "128x2x3"),
        ("gemm", "lds_size", "4096", "0"),
        ("adam", "vgpr_count", "64", "96"),
    }
    assert "the GPU model differs: MI300X, and then MI250X" in result.stderr


def test_kernels_that_all_move_alike_point_to_the_machine(program):
    tenth = {"embed": MS // 20, "gemm": MS // 5, "attention": 3 * MS // 10, "adam": MS // 20}
    report = compare(program, Training(), Training(extra=lambda _, step, name: tenth.get(name, 0)))
    (warning,) = report["warnings"]
    assert warning["message"].startswith("all kernels moved alike, by +10.0% to +10.0%")


def test_a_change_in_a_rarer_kind_of_step_is_not_hidden(program):
    for name, prefill in (("a.db", 9000), ("b.db", 12_000)):
        with Run(program.work / name) as run:
            for step in range(8):
                at = START_NS + 1000 * step + (prefill - 1000) * min(step, 2)
                end = at + (prefill if step < 2 else 1000)
                run.marker("execute", at, end)
                run.kernel("prefill" if step < 2 else "decode", at, end)
    report = program.report("diff", "a.db", "b.db", "--fail-above", "5")
    assert [warning["kind"] for warning in report["warnings"]] == ["other_kind_changed"]
    report = program.report("diff", "a.db", "b.db", "--fail-above", "5", "--steps", "1-2", status=4)
    assert changes(report) == [("kernel", "prefill", 3000)]


def test_kinds_that_alternate_are_compared_with_their_like(program):
    for name, kernels in (("a.db", "ab" * 5 + "a"), ("b.db", "ba" * 5 + "b")):
        with Run(program.work / name) as run:
            at = START_NS
            for kernel in kernels:
                end = at + (1000 if kernel == "a" else 3000)
                run.marker("step", at, end)
                run.kernel(kernel, at, end)
                at = end
    report = program.report("diff", "a.db", "b.db", "--fail-above", "5")
    assert (report["new_ns"], report["changes"], report["warnings"]) == (1000, [], [])


def test_one_ranks_waiting_goes_to_the_rank_that_the_filter_leaves_out(program):
    new = Training(
        ranks=3, extra=lambda rank, _, name: 3 * MS * ((rank, name) == (2, "dataloader"))
    )
    report = compare(program, Training(ranks=3), new, "--rank", "0")
    assert changes(report) == [("idle", "dataloader", 3 * MS)]


def test_the_gate_and_the_exit_status(program):
    base = Training().write(program.work / "base")
    new = Training(extra=planted("attention", MS)).write(program.work / "new")
    text = program.run("diff", base, new, "--fail-above", "5%", status=4).stdout
    assert text.startswith("The median step is 10.5% slower (+/- 0.0%): 9.50 ms, then 10.50 ms.\n")
    assert "1.00 ms more of kernel attention" in text and "fails the limit of 5%" in text
    program.run("diff", base, new, "--fail-above", "11")
    program.run("diff", base, new)
    assert "9.5% faster" in program.run("diff", new, base, "--fail-above", "0%").stdout
    (row,) = csv.DictReader(io.StringIO(program.run("diff", base, new, "--format", "csv").stdout))
    assert (row["kind"], row["name"], row["change_ns"]) == ("kernel", "attention", str(MS))

    with Run(new / "other.db", hostname="node0") as run:
        run.call("sound", START_NS, START_NS + 5)
        run.call("ends before it starts", START_NS + 9, START_NS)
    program.run("diff", base, new, "--fail-above", "5%", status=4)
    assert program.report("diff", base, new, status=3)["status"] == "partial"
    for limit in ("-1", "fast", "5%%", "nan"):
        assert "needs a percentage" in program.refuses(
            "diff", base, new, f"--fail-above={limit}", status=2
        )


def test_nothing_to_compare(program):
    base = Training().write(program.work / "base")
    with Run(program.work / "calls.db") as run:
        run.call("hipMalloc", START_NS, START_NS + 5)
    for pair in ((base, run.path), (run.path, base)):
        error = program.refuses("diff", *pair, "--fail-above", "5%")
        assert "nothing to compare" in error and "calls.db has no kernel or copy" in error
    assert '"epoch"' in program.refuses("diff", base, base, "--step", "epoch")
    assert program.report("diff", base, "missing", status=1)["status"] == "failed"


def test_without_steps_the_whole_runs_are_compared(program):
    for name, gap in (("a.db", 0), ("b.db", 300)):
        with Run(program.work / name) as run:
            run.kernel("first", START_NS, START_NS + 500)
            run.kernel("second", START_NS + 500 + gap, START_NS + 1000 + gap)
    report = program.report("diff", "a.db", "b.db", "--fail-above", "5", status=4)
    assert (report["compared"], report["noise_ns"]) == ("whole_run", None)
    assert changes(report) == [("idle", "unknown", 300)]
    stepped = Training(steps=4).write(program.work / "stepped")
    result = program.run("diff", stepped, "a.db", "--json")
    assert "so the whole runs are compared" in result.stderr
    assert json.loads(result.stdout)["base_ns"] == pytest.approx(4 * 9.5 * MS - MS, rel=0.01)


def test_steps_under_one_long_kernel_give_way_to_the_whole_run(program):
    with Run(program.work / "run.db") as run:
        for i in range(20):
            run.kernel("k", START_NS + 100 * i, START_NS + (1900 if i == 2 else 100 * i + 50))
    report = program.report("diff", "run.db", "run.db", "-o", "page.html")
    assert (report["compared"], report["base_ns"]) == ("whole_run", 1950)


def test_filters_choose_what_is_listed(program):
    new = Training(extra=lambda rank, step, name: MS * (name in ("embed", "adam")))
    assert changes(compare(program, Training(), new, "--name", "adam")) == [
        ("kernel", "(left out by the filters)", MS),
        ("kernel", "adam", MS),
    ]


def test_the_page_is_whole_and_escaped(program):
    hostile = "<script>alert(1)</script>"
    base = Training().write(program.work / "base")
    new = Training(kernels=("embed", hostile, "adam")).write(program.work / "<b>")
    program.run("diff", base, new, "-o", "page.html")
    page = (program.work / "page.html").read_text()
    assert "<script" not in page and "<b> " not in page and page.endswith("</html>\n")
    assert "&lt;script&gt;" in page and 'id="changes"' in page and 'id="steps"' in page
    assert "exists already" in program.refuses("diff", base, new, "-o", "page.html")
    program.refuses("diff", base, new, "-f", "-o", new / "trace_0.db")


@pytest.mark.unsanitized
def test_the_gate_on_100_seeded_pairs(program):
    """Each duration varies by 3%, and the planted change is 8% of the step."""
    eight_percent = 760_000
    plans = {None: 0, "attention": 0, "dataloader": 0}
    for seed in range(100):
        base = Training(seed=seed, noise=0.03, steps=12).write(program.work / "base")
        for number, name in enumerate(plans, 1):
            job = Training(12, noise=0.03, seed=1000 * number + seed)
            job.extra = planted(name, eight_percent)
            new = job.write(program.work / "new")
            # With no change planted, only the noise may stop the gate: the limit is 0.
            process = program.start(
                "diff", base, new, "--json", "--fail-above", "5" if name else "0"
            )
            report = json.loads(process.communicate()[0])
            assert process.returncode in (0, 4)
            plans[name] += process.returncode == 4 and name in (None, report["changes"][0]["name"])
            shutil.rmtree(new)
        shutil.rmtree(base)
    print(plans)
    assert plans[None] <= 2 and plans["attention"] >= 98 and plans["dataloader"] >= 98
