"""tools/install-packages, against package managers that only note what they are asked."""

import shutil
import subprocess

import pytest
from harness import SOURCE

SCRIPT = SOURCE / "tools/install-packages"


def fake_path(work, *managers):
    """A folder for PATH in which no package is installed."""
    folder = work / "bin"
    folder.mkdir()
    for tool in ("awk", "grep", "env", "id"):
        (folder / tool).symlink_to(shutil.which(tool))
    for manager in managers:
        (folder / manager).write_text(f'#!/bin/sh\necho {manager} "$@" >>"{work}/calls"\n')
        (folder / manager).chmod(0o755)
    return folder


@pytest.mark.parametrize(
    "manager, urcu", [("dnf", "userspace-rcu-devel"), ("zypper", "liburcu-devel")]
)
def test_other_package_managers_get_their_own_names(work, manager, urcu):
    path = fake_path(work, manager)
    result = subprocess.run([SCRIPT, "build"], env={"PATH": path}, capture_output=True, text=True)
    (command,) = [line.split() for line in result.stderr.splitlines() if "sudo" in line]
    assert result.returncode == 0 and command[:3] == ["sudo", manager, "install"]
    assert urcu in command and not [name for name in command if name.endswith(("-dev", "-"))]
    assert not (work / "calls").exists()


@pytest.mark.parametrize(
    "release, wanted, unwanted",
    [
        ("ID=ubuntu\nID_LIKE=debian\n", "linux-tools-generic", "chromium"),
        ("ID=debian\n", "linux-perf", "linux-tools-generic"),
    ],
)
def test_ubuntu_and_debian(work, root, release, wanted, unwanted):
    (work / "release").write_text(release)
    script = 'mount -n --bind release /etc/os-release && PATH=$1 "$0" build test'
    path = fake_path(work, "apt-get", "dpkg-query")
    subprocess.run(["unshare", "-m", "sh", "-c", script, SCRIPT, path], cwd=work, check=True)
    asked = (work / "calls").read_text().splitlines()[-1].split()
    assert asked[:2] == ["apt-get", "install"]
    assert {"liburcu-dev", wanted} <= set(asked) and unwanted not in asked
