"""A small filesystem of the test's own, which it may fill."""

import errno
import os
import subprocess

import pytest


class SmallDisk:
    """A tmpfs at `path`. It takes only as much memory as is written to it."""

    def __init__(self, path, megabytes):
        self.path = path
        path.mkdir(exist_ok=True)
        options = f"size={megabytes}m,mode=1777"
        subprocess.run(["mount", "-t", "tmpfs", "-o", options, "tmpfs", path], check=True)

    def fill(self, *, leave_mb=0):
        assert self.path.is_mount()
        with (self.path / "ballast").open("ab", buffering=0) as ballast:
            try:
                while True:
                    ballast.write(bytes(2**20))
            except OSError as error:
                if error.errno != errno.ENOSPC:
                    raise
            ballast.truncate(max(ballast.tell() - leave_mb * 2**20, 0))

    def free(self):
        (self.path / "ballast").unlink()

    def unmount(self):
        subprocess.run(["umount", "--lazy", self.path], check=True)


@pytest.fixture
def small_disk(tmp_path):
    """`small_disk(megabytes)` makes one. Name it before `installation`, so that it ends last."""
    if os.geteuid():
        pytest.skip("Only root can mount a filesystem.")
    disks = []

    def make(megabytes, at=None):
        disks.append(SmallDisk(at or tmp_path / f"disk-{len(disks)}", megabytes))
        return disks[-1]

    yield make
    for disk in disks:
        disk.unmount()
