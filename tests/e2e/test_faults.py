"""A failure at any one step of the set-up means that the command never starts."""

import collections
import fcntl
import os
import re
from pathlib import Path

import pytest
from harness import wait_until

STEPS = """
    clone unshare mount sethostname setsid prctl close_range open_tree mount_setattr
    move_mount fsopen fsconfig fsmount pivot_root umount2 chdir fchdir symlinkat
    landlock_create_ruleset landlock_add_rule landlock_restrict_self capset seccomp setpgid
    socketpair sendmsg sendto
"""
CALL = re.compile(r"^(\d+) +(\w+)\(", re.MULTILINE)


def trace(box, *options, status):
    log = box.outside / "trace"
    argv = ["strace", "-f", "-o", log, *options, box.program, "run", "/usr/bin/touch", "started"]
    # The leak checker cannot work under a tracer.
    env = {"ASAN_OPTIONS": box.env.get("ASAN_OPTIONS", "") + ":detect_leaks=0"}
    return box.call(argv, status=status, env=env), log.read_text()


@pytest.mark.parametrize("step", STEPS.split())
def test_a_failed_step_starts_nothing_and_leaves_nothing(any_box, step):
    any_box.repository()
    any_box.write(".env", "KEY=1")
    before = sorted(any_box.work.rglob("*"))
    _, log = trace(any_box, f"--trace={step}", status=0)
    (any_box.work / "started").unlink()
    counts = collections.Counter(pid for pid, name in CALL.findall(log) if name == step)
    assert counts, f"durward makes no {step} call"
    most = max(counts.values())
    for nth in sorted({1, most // 4 + 1, most // 2 + 1, most}):
        done, log = trace(any_box, f"--inject={step}:error=EIO:when={nth}", status=None)
        assert "(INJECTED)" in log
        assert (done.returncode, done.stderr.count("\n")) == (125, 1), (nth, done.stderr)
        assert sorted(any_box.work.rglob("*")) == before


def test_a_signal_during_the_launch_starts_nothing(box):
    trace(box, "--inject=socketpair:signal=TERM", status=143)
    assert not (box.work / "started").exists()
    assert (box.show()["outcome"], box.show()["startedAt"]) == ("signalled", None)


def launch_behind_a_locked_store(box, *argv):
    """Returns the run, once its cage stands, and the lock that keeps it from starting."""
    box.run("true")
    lock = os.open(box.state, os.O_RDONLY)
    fcntl.flock(lock, fcntl.LOCK_EX)
    run = box.spawn([box.program, "run", *argv])

    def child_of(pid):
        return wait_until(lambda: box.host(f"pgrep -P {pid}", status=None).stdout).strip()

    cage = child_of(run.pid)
    child_of(cage)
    return run, lock, Path(f"/proc/{cage}/mountinfo")


def test_guards_are_kept_while_a_launch_waits_for_the_store(box):
    box.write(".env", "old")
    run, lock, mounts = launch_behind_a_locked_store(box, "cat", ".env")
    box.write("draft", "canary").rename(box.work / ".env")
    wait_until(lambda: f" {box.work}/.env " in mounts.read_text())
    os.close(lock)
    assert run.communicate() == ("", "")


def test_a_file_that_is_replaced_during_the_launch_is_not_written_in_vain(box):
    file = box.write(box.outside / "file", "old")
    argv = ["--write", file, "sh", "-c", f"echo >> {file}"]
    run, lock, mounts = launch_behind_a_locked_store(box, *argv)
    box.write(box.outside / "draft", "new").rename(file)
    wait_until(lambda: f" {file} ro" in mounts.read_text())
    os.close(lock)
    run.communicate()
    assert run.returncode != 0


def test_a_failed_set_up_is_on_the_record_as_such(box):
    done, _ = trace(box, "--inject=pivot_root:error=EIO", status=125)
    assert "cannot move into the cage's root" in done.stderr
    run = box.show()
    assert (run["status"], run["outcome"], run["confinement"]) == ("failed", "setup_failed", None)
