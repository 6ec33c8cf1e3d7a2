"""Runs the program as a user would, and looks for what it leaves behind."""

import contextlib
import functools
import json
import os
import shutil
import subprocess
import time
import traceback
import warnings
from pathlib import Path

import pytest

from support import trace

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("ROCM_LTTNG_BUILD", SOURCE / "build")).resolve()
# Only a guard against a hang: a busy machine and the sanitizers can each cost a factor of five.
TIMEOUT_S = 240
ATTEMPTS = 3

# An ordinary user with no entry in /etc/passwd, as in many containers.
USER = 54321
AS_USER = f"setpriv --reuid {USER} --regid {USER}"


def cannot_run(reason):
    if os.environ.get("CI"):
        pytest.fail(f"this test cannot run: {reason}")
    pytest.skip(f"NOT TESTED: {reason}")


def wait_for(condition):
    deadline = time.monotonic() + TIMEOUT_S
    while not (result := condition()):
        assert time.monotonic() < deadline, f"waited for {TIMEOUT_S} s"
        time.sleep(0.001)
    return result


def played_again_if_disturbed(test):
    """
    No priority keeps a hypervisor or the kernel's own threads from taking milliseconds out of a
    short scene. So a test that misses a figure is run again, with a warning, and must then meet
    every figure in one run. A wrong exit status or a sanitizer's report fails at once.
    """

    @functools.wraps(test)
    def run(program, **fixtures):
        before = set(program.work.iterdir())
        for _ in range(ATTEMPTS - 1):
            try:
                return test(program, **fixtures)
            except AssertionError as miss:
                if (
                    traceback.extract_tb(miss.__traceback__)[-1].filename
                    != test.__code__.co_filename
                ):
                    raise
                warnings.warn(f"the scene is played again after: {miss}")
            for path in set(program.work.iterdir()) - before:
                shutil.rmtree(path) if path.is_dir() else path.unlink()
        return test(program, **fixtures)

    return run


def open_files(process):
    """The paths that a running process has open, but for any that it closes meanwhile."""
    assert process.poll() is None, process.communicate()
    paths = []
    for link in Path(f"/proc/{process.pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            paths.append(link.readlink())
    return paths


class Program:
    def __init__(self, path, work, standins):
        self.path, self.work = path, work
        self.temp = work / "tmp"
        self.temp.mkdir()
        self.temp.chmod(0o1777)
        self.environment = os.environ | {"TMPDIR": str(self.temp)}
        self.environment["PATH"] = f"{standins}:{os.environ['PATH']}"

    def start(self, *arguments, environment=(), **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
        environment = self.environment | dict(environment)
        return subprocess.Popen([self.path, *arguments], cwd=self.work, env=environment, **options)

    @staticmethod
    def finish(process, status=0):
        try:
            out, errors = process.communicate(timeout=TIMEOUT_S)
        finally:
            process.kill()
        assert process.returncode == status, f"{out}{errors}"
        assert "Sanitizer" not in (errors or "") and "runtime error" not in (errors or ""), errors
        return subprocess.CompletedProcess(process.args, process.returncode, out, errors)

    def run(self, *arguments, status=0, **options):
        return self.finish(self.start(*arguments, **options), status)

    def report(self, *arguments, **options):
        return json.loads(self.run(*arguments, "--json", **options).stdout)

    def replay(self, database, *arguments, **options):
        """Returns the JSON report and the trace, as babeltrace2 reads it."""
        report = self.report("replay", database, "-o", "trace", "--force", *arguments, **options)
        return report, trace.read(self.work / "trace")

    def refuses(self, *arguments, status=1, **options):
        """Returns the one error that it printed."""
        result = self.run(*arguments, status=status, **options)
        assert result.stdout == ""
        assert result.stderr.startswith("rocm-lttng: error: ")
        assert result.stderr.count("error: ") == 1
        return result.stderr

    def isolated(self, script, installed, status=0, **variables):
        """Runs a shell script with its own processes, network, /run and 64 MiB /dev/shm."""
        prelude = "mount -nt tmpfs none /run; mount -nt tmpfs -o size=64m none /dev/shm\n"
        scripts = installed.parents[1] / "share/rocm-lttng/session-scripts"
        variables |= {"SCRIPTS": scripts, "PATH": f"{scripts}:{self.environment['PATH']}"}
        variables = {"RL": installed, "HOME": self.work, "AS_USER": AS_USER} | variables
        command = ["unshare", "-mpnf", "--mount-proc", "--kill-child", "sh", "-euc"]
        process = subprocess.Popen(
            [*command, prelude + script],
            cwd=self.work,
            env=self.environment | {key: str(value) for key, value in variables.items()},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        return self.finish(process, status)

    def processes(self):
        """Name and id of each live process that was started through this object."""
        mark = f"TMPDIR={self.temp}\0".encode()
        found = []
        for entry in Path("/proc").glob("[0-9]*"):
            try:
                if mark in (entry / "environ").read_bytes():
                    found.append(((entry / "comm").read_text().strip(), int(entry.name)))
            except OSError:
                continue
        return found

    def assert_nothing_left(self):
        assert self.processes() == []
        assert list(self.temp.iterdir()) == []
        assert not [path for path in self.work.rglob(".rocm-lttng*") if "ticket" not in path.name]
