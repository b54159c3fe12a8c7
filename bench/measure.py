"""Timing two pieces of work against each other."""

import os
import statistics
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from stage import Argv, Stage

Timer = Callable[[], float]  # does the work once, and returns the milliseconds that it took

TRUE = "/bin/true"
BUBBLEWRAP = """
    /usr/bin/bwrap --unshare-all --die-with-parent --new-session
    --ro-bind /usr /usr --ro-bind /etc /etc
    --symlink usr/bin /bin --symlink usr/lib /lib --symlink usr/lib64 /lib64
    --proc /proc --dev /dev --tmpfs /tmp --bind {0} {0} --chdir {0}
"""


@dataclass(frozen=True)
class Job:
    cwd: Path
    argv: Argv  # the first word is a full path
    env: dict[str, str] = field(default_factory=dict)  # besides the stage's


@dataclass(frozen=True)
class Result:
    value: float  # what the target bounds
    ours: str
    theirs: str = ""


def milliseconds(stage: Stage, job: Job) -> float:
    """Not by subprocess, whose own time would count on both sides and pull a ratio towards 1."""
    os.chdir(job.cwd)
    env = stage.env | job.env
    quiet = [(os.POSIX_SPAWN_OPEN, fd, os.devnull, os.O_RDWR, 0) for fd in (0, 1)]
    start = time.perf_counter()
    _, status = os.waitpid(os.posix_spawn(job.argv[0], job.argv, env, file_actions=quiet), 0)
    elapsed = time.perf_counter() - start
    if status:
        raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(status), job.argv)
    return elapsed * 1000


def timer_of(stage: Stage, job: Job) -> Timer:
    return partial(milliseconds, stage, job)


def bubblewrap(top: Path) -> Job:
    return Job(top, [*(word.format(top) for word in BUBBLEWRAP.split()), TRUE])


def interleave(ours: Timer, theirs: Timer, rounds: int) -> Result:
    """The ratio of medians. The two take turns at going first, after a round that is not timed."""
    sides: list[tuple[Timer, list[float]]] = [(ours, []), (theirs, [])]
    os.sync()
    for turn in range(rounds + 1):
        for timer, times in sides if turn % 2 else reversed(sides):
            times.append(timer())
    our_time, their_time = (statistics.median(times[1:]) for _, times in sides)
    return Result(our_time / their_time, f"{our_time:.2f} ms", f"{their_time:.2f} ms")


def compare(stage: Stage, ours: Job, theirs: Job, rounds: int) -> Result:
    return interleave(timer_of(stage, ours), timer_of(stage, theirs), rounds)
