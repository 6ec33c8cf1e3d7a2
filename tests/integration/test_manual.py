"""The commands in the README and the guide work, and print what those show."""

import re
import subprocess

import pytest
from harness import SOURCE, TIMEOUT_S

README = (SOURCE / "README.md").read_text()
PAGES = README + (SOURCE / "docs/guide.md").read_text()
EXAMPLES = re.findall(r"^    \$ (.*)\n((?:(?:    (?!\$ ).*)?\n)*)", PAGES, re.MULTILINE)


def shell(program, script, folder):
    path = f"{program.path.parent}:{program.environment['PATH']}"
    return subprocess.run(
        ["sh", "-ec", script],
        cwd=folder,
        env=program.environment | {"PATH": path, "TZ": "UTC"},
        capture_output=True,
        text=True,
        timeout=TIMEOUT_S,
    )


def lines(text):
    return [line.rstrip() for line in text.strip().splitlines()]


def test_every_example_is_run():
    assert len(EXAMPLES) == PAGES.count("$ ") > 0


@pytest.mark.parametrize("command, shown", EXAMPLES, ids=[command for command, _ in EXAMPLES])
def test_example(program, command, shown):
    printed = shell(program, command, SOURCE / "tests/data")
    assert (printed.stderr, lines(printed.stdout)) == ("", lines(re.sub("(?m)^    ", "", shown)))


def test_the_commands_for_your_own_program(program):
    (program.work / "app").write_text("#!/bin/sh\nexec workload 20\n")
    (program.work / "app").chmod(0o755)
    result = shell(
        program, re.search(r"^    rocprofv3 .*\n(    .*\n)+", README, re.M)[0], program.work
    )
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout.count("rocm_api:hip_runtime_start") == 20
    for made in ("job.json", "job.html", "job-view/open.sh"):
        assert (program.work / made).exists()


@pytest.mark.parametrize("command", re.findall(r"\| \[`(rocm-lttng .*?)`\]", PAGES))
def test_the_ways_to_see_a_run(program, command):
    (program.work / "slow-loader").symlink_to(SOURCE / "tests/data/slow-loader")
    result = shell(program, f"DISPLAY= WAYLAND_DISPLAY= {command}", program.work)
    assert (result.returncode, result.stderr) == (0, "")
    made = command.partition(" -o ")[2] or "slow-loader-view"
    assert (program.work / made).stat().st_size > 0


def test_every_link_leads_somewhere():
    for page in (SOURCE / "README.md", *SOURCE.glob("docs/*.md")):
        for path, anchor in re.findall(r"\]\((?!http)([\w./-]*)#?([\w-]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), (page, path)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.M)
                anchors = [re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings]
                assert anchor in anchors, (page, path, anchor)
