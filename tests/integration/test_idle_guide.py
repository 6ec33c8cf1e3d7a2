"""The commands in docs/guide.md print what it shows."""

import re
import subprocess

import pytest

from harness import SOURCE, TIMEOUT_S

GUIDE = (SOURCE / "docs/guide.md").read_text()
EXAMPLES = re.findall(r"^    \$ (.*)\n((?:(?:    .*)?\n)*)", GUIDE, re.MULTILINE)


def test_every_example_is_run():
    assert len(EXAMPLES) == GUIDE.count("$ ") > 0


@pytest.mark.parametrize("command, shown", EXAMPLES, ids=[command for command, _ in EXAMPLES])
def test_example(program, command, shown):
    path = f"{program.path.parent}:{program.environment['PATH']}"
    printed = subprocess.run(
        ["sh", "-c", command],
        cwd=SOURCE / "tests/data/idle",
        env=program.environment | {"PATH": path, "TZ": "UTC"},
        capture_output=True,
        text=True,
        timeout=TIMEOUT_S,
    )
    assert (printed.stderr, printed.stdout.strip()) == ("", re.sub("(?m)^    ", "", shown).strip())
