"""A cgroup that a test makes below its own and hands to a box, as an administrator would."""

import os
import uuid
from pathlib import Path

import pytest
from harness import wait_until

CONTROLLERS = ("pids", "memory", "cpu")
MOUNTS = Path("/sys/fs/cgroup")
V2 = (MOUNTS / "cgroup.controllers").exists()


def own_cgroups():
    """The directories of the test's own cgroups: one on v2, one for each controller on v1."""
    own = {}
    for line in Path("/proc/self/cgroup").read_text().splitlines():
        _, controllers, path = line.split(":", 2)
        own.update(dict.fromkeys(controllers.split(","), path.lstrip("/")))
    return [MOUNTS / name / own[name] for name in (("",) if V2 else CONTROLLERS) if name in own]


def require_cgroups_to_hand_down():
    own = own_cgroups()
    if os.geteuid() != 0 or not all(os.access(path, os.W_OK) for path in own):
        pytest.skip("needs root and a writable cgroup file system")
    if V2:
        enabled = (own[0] / "cgroup.subtree_control").read_text().split()
        if not set(CONTROLLERS) <= set(enabled):
            pytest.skip("the tests' own cgroup does not hand down pids, memory and cpu")
    elif len(own) < len(CONTROLLERS):
        pytest.skip("needs the pids, memory and cpu controllers")


def removed(directory):
    try:
        directory.rmdir()
    except OSError:
        return False
    return True


class Delegation:
    """Programs started with `**self.inside` are in it. With a pool, they are next to the pool."""

    def __init__(self, box, pool=False):
        require_cgroups_to_hand_down()
        self.box = box
        name = f"test-{uuid.uuid4().hex}"
        self.tops = [own / name for own in own_cgroups()]
        self.homes = [top / "home" for top in self.tops] if pool else self.tops
        self.pools = [top / "pool" for top in self.tops] if pool else []
        for directory in {*self.tops, *self.homes, *self.pools}:
            directory.mkdir(parents=True, exist_ok=True)
        if V2 and pool:
            (self.tops[0] / "cgroup.subtree_control").write_text("+pids +memory +cpu")
        for top in self.tops:
            for path in (top, *top.rglob("*")):
                os.chown(path, box.uid, box.gid)
        # Opened by root: on v2 the user could not move a process in from outside.
        self.doors = [os.open(home / "cgroup.procs", os.O_WRONLY) for home in self.homes]
        self.inside = {"preexec_fn": self.enter}

    def enter(self):
        for door in self.doors:
            os.write(door, b"0")

    def made_by_durward(self):
        return {path for top in self.tops for path in top.rglob("durward*")}

    def close(self):
        for process in self.box.started:
            process.kill()
        for door in self.doors:
            os.close(door)
        for top in self.tops:
            for directory, _, _ in os.walk(top, topdown=False):
                wait_until(lambda path=Path(directory): removed(path), f"{directory} to empty")
