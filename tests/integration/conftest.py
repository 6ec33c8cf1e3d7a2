import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

pytest.register_assert_rewrite("support.oracle", "harness")

from harness import BUILD, SOURCE, Program, cannot_run  # noqa: E402
from support import workload  # noqa: E402

STANDINS = (SOURCE / "tests/standin/rocprofv3", BUILD / "tests/workload")


@pytest.fixture(scope="session")
def public():
    """A folder that any user can enter, unlike pytest's own."""
    folder = Path(tempfile.mkdtemp(prefix="rl-", dir="/tmp"))
    folder.chmod(0o755)
    yield folder
    shutil.rmtree(folder)


@pytest.fixture(scope="session")
def installed(public):
    """The program, installed and then moved to a path with a space in it."""
    script = 'umask 022 && cmake --install "$0" --prefix "$1"'
    subprocess.run(["sh", "-c", script, BUILD, public / "first"], check=True, capture_output=True)
    return (public / "first").rename(public / "moved prefix") / "bin" / "rocm-lttng"


@pytest.fixture(scope="session")
def standins(public):
    """A folder with the stand-in profiler and its workload."""
    folder = public / "standins"
    folder.mkdir()
    for path in (folder, *(shutil.copy(source, folder) for source in STANDINS)):
        os.chmod(path, 0o755)
    return folder


@pytest.fixture
def work(public):
    folder = Path(tempfile.mkdtemp(dir=public))
    folder.chmod(0o777)
    yield folder
    shutil.rmtree(folder)


@pytest.fixture
def program(work, standins):
    """The program of the build tree. A test fails if it leaves a file or a process behind."""
    program = Program(BUILD / "rocm-lttng", work, standins)
    yield program
    program.assert_nothing_left()


@pytest.fixture(scope="session")
def example(public):
    path = workload.write(public / "example.db", 10)
    path.chmod(0o444)
    return path


@pytest.fixture(scope="session")
def large(public):
    """Enough to spill, and to catch a replay in the middle."""
    path = workload.write(public / "large.db", 20_000)
    path.chmod(0o444)
    return path


@pytest.fixture
def root():
    """For tests that change user or mount, in namespaces of their own."""
    if os.geteuid() != 0 or subprocess.run(["unshare", "-mpnf", "true"]).returncode != 0:
        cannot_run("it needs root, with the right to make namespaces")
