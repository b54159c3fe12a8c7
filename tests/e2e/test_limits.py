"""--timeout, --memory, --pids, --cpus and --cgroup-root, and what holds without them."""

import os
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from cgroups import MOUNTS, V2, Delegation, own_cgroups
from harness import wait_until
from hosts import WITHOUT_CGROUPS, inject

ALL_LIMITS = ("--memory", "256M", "--pids", "64", "--cpus", "1")
DEFAULT_TASKS = 4096

USE_100M = """python3 -c 'print(len(b"x" * (100 << 20)) >> 20)'"""

# Prints how many children it could have at once. They end with the cage, or by themselves.
FORK_C = r"""
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
int main(int argc, char **argv)
{
	int made = 0;
	for (pid_t child; made < atoi(argv[1]) && (child = fork()) >= 0; made++)
		if (child == 0)
			_exit(sleep(60));
	printf("%d\n", made);
}
"""

# Prints how long it took to get 0.2 s of processor time.
SPIN_PY = """
import time
start, used = time.monotonic(), time.process_time()
while time.process_time() < used + 0.2:
    pass
print(time.monotonic() - start, flush=True)
"""


class Limited:
    """A box, with the flags and options that give durward a cgroup to divide."""

    def __init__(self, box, delegation=None):
        self.box = box
        self.delegation = delegation
        self.options = delegation.inside if delegation else {}
        pools = delegation.pools if delegation else []
        self.flags = ("--cgroup-root", pools[0]) if pools else ()

    def run(self, script, *flags, **options):
        return self.box.run(script, *self.flags, *flags, **self.options, **options)

    def start(self, script, *flags):
        return self.box.start(script, *self.flags, *flags, **self.options)


def open_delegated(box, pool):
    with closing(Delegation(box, pool)) as delegation:
        yield Limited(box, delegation)


def open_limited(request):
    pool = request.param.endswith("pool")
    if pool and len({path.relative_to(MOUNTS).parts[1:] for path in own_cgroups()}) > 1:
        pytest.skip("one --cgroup-root cannot name a cgroup whose path differs by v1 hierarchy")
    box = request.getfixturevalue("root_box" if request.param == "root" else "box")
    yield from open_delegated(box, pool)


def open_scoped(request):
    """Whoever runs the tests, as they are: in a cgroup with other processes in it."""
    manager = "--system" if os.geteuid() == 0 else "--user"
    trial = f"systemd-run {manager} --scope --quiet true"
    if not V2 or subprocess.run(trial, shell=True, capture_output=True, check=False).returncode:
        pytest.skip("needs systemd on cgroup v2; scripts/test-vm has it")
    box = request.getfixturevalue("root_box" if os.geteuid() == 0 else "box")
    box.env["XDG_RUNTIME_DIR"] = os.environ.get("XDG_RUNTIME_DIR", "")
    yield Limited(box)


@pytest.fixture(params=["root", "user", "user-pool", "systemd"])
def limited(request):
    yield from open_scoped(request) if request.param == "systemd" else open_limited(request)


@pytest.fixture(params=["root", "user", "user-pool"])
def delegated(request):
    yield from open_limited(request)


@pytest.fixture
def pooled(box):
    """A user with --cgroup-root, good for --pids whatever the other hierarchies look like."""
    yield from open_delegated(box, pool=True)


@pytest.fixture
def roomy(box):
    """A user who can have memory limits though durward is not alone, which on v2 takes a pool."""
    yield from open_delegated(box, pool=V2)


@pytest.fixture(scope="session")
def fork_program(tmp_path_factory):
    path = tmp_path_factory.mktemp("fork") / "fork"
    subprocess.run(["cc", "-static", "-xc", "-o", path, "-"], input=FORK_C.encode(), check=True)
    return path.read_bytes()


def test_a_command_that_is_out_of_time_may_clean_up_and_is_then_killed(box):
    script = "trap 'touch asked' TERM; while :; do sleep 30 & wait || :; done"
    started = time.monotonic()
    result = box.run(script, "--timeout", "1s", status=124)
    assert 3 <= time.monotonic() - started < 30
    assert (box.work / "asked").exists()
    assert "timed out after 1" in result.stderr
    assert (box.show()["outcome"], box.show()["exitCode"]) == ("timed_out", 124)


def test_a_command_that_is_in_time_keeps_its_own_status(box):
    assert box.run("exit 124", "--timeout", "1h", status=124).stderr == ""
    assert box.show()["outcome"] == "exited"


def test_time_spent_paused_does_not_count(box):
    process = box.start("read _", "--timeout", "3s")
    box.durward("pause", "last")
    time.sleep(3)
    box.durward("resume", "last")
    process.communicate("\n")
    assert process.returncode == 0


@pytest.mark.parametrize("abi", ["", "2"], ids=["best", "abi2"])
def test_over_its_memory_limit_the_command_dies_and_the_record_says_why(limited, abi):
    limited.box.env["DURWARD_LANDLOCK_ABI"] = abi
    result = limited.run(f"exec {USE_100M}", "--memory", "48M", status=137)
    assert result.stdout == ""
    assert "--memory" in result.stderr
    assert limited.box.show()["outcome"] == "out_of_memory"


def test_over_its_memory_limit_a_command_takes_no_other_run_with_it(roomy):
    bystander = roomy.start("read _", "--memory", "48M")
    roomy.run(f"exec {USE_100M}", "--memory", "48M", status=137)
    assert (bystander.communicate("\n"), bystander.returncode) == (("", ""), 0)


def test_files_in_tmp_count_as_memory(limited):
    limited.run("exec head -c 100M /dev/zero > /tmp/big", "--memory", "48M", status=137)
    assert limited.box.show()["outcome"] == "out_of_memory"


def test_within_its_memory_limit_the_command_finishes(limited):
    assert limited.run(f"exec {USE_100M}", "--memory", "256M").stdout == "100\n"
    assert limited.box.show()["outcome"] == "exited"


def test_a_command_that_kills_itself_did_not_run_out_of_memory(limited):
    limited.run("kill -9 $$", "--memory", "256M", status=137)
    assert limited.box.show()["outcome"] == "signalled"


@pytest.mark.parametrize(("pids", "children"), [("10", 9), ("100", 20)])
def test_the_task_limit_counts_the_command_and_its_children(limited, fork_program, pids, children):
    limited.box.write("fork", fork_program, 0o755)
    result = limited.run("exec ./fork 20", "--pids", pids)
    assert int(result.stdout) == children
    assert ("raise --pids" in result.stderr) == (children < 20)


@pytest.mark.parametrize(("cpus", "throttled"), [("0.1", True), ("2", False)])
def test_the_processor_limit_holds_a_command_back(delegated, cpus, throttled):
    delegated.box.write("spin.py", SPIN_PY)
    process = delegated.start("python3 -S spin.py; read _", "--cpus", cpus)
    seconds = float(process.stdout.readline())
    (cgroup,) = [
        path for path in delegated.delegation.made_by_durward() if (path / "cpu.stat").exists()
    ]
    # A busy machine slows the twin too, so the kernel is asked who held it back.
    assert ("nr_throttled 0\n" not in (cgroup / "cpu.stat").read_text()) == throttled
    assert seconds > 1.5 or not throttled
    process.communicate("\n")


def test_arguments_and_input_reach_a_limited_command_as_they_are(limited):
    script = 'printf "[%s]" "$@"; cat; exit 7'
    words = ["$HOME", "", "${HOME}", "$$", "%n", "a b"]
    argv = ["run", *limited.flags, *ALL_LIMITS, "--", "sh", "-c", script, "sh", *words]
    result = limited.box.durward(*argv, input="in", status=7, **limited.options)
    assert (result.stdout, result.stderr) == ("".join(f"[{word}]" for word in words) + "in", "")


def test_a_limited_command_inherits_the_same_signals_and_descriptors(limited):
    script = "ls /proc/self/fd; exec grep -E '^Sig(Blk|Ign)' /proc/self/status"
    assert limited.run(script, *ALL_LIMITS).stdout == limited.box.host(script).stdout


def test_doctor_finds_the_limits_that_a_run_finds(limited):
    (report,) = limited.box.json("doctor", *limited.flags, **limited.options)
    assert [check for check in report["checks"] if check["status"] != "ok"] == []


def test_a_run_leaves_its_callers_cgroup_as_it_was(delegated):
    def state():
        files = ("cgroup.type", "cgroup.subtree_control") if V2 else ()
        return [(delegated.delegation.homes[0] / name).read_text() for name in files]

    before = state()
    for flags in (ALL_LIMITS, ("--pids", "64")):
        process = delegated.start("read _", *flags)
        assert delegated.delegation.made_by_durward()
        process.communicate("\n")
        assert not delegated.delegation.made_by_durward()
        assert state() == before


def test_the_next_launch_removes_a_killed_runs_cgroup_and_not_a_live_ones(delegated):
    made = delegated.delegation.made_by_durward
    # On v2 a memory limit takes the caller's own cgroup for one run alone.
    flags = ("--pids", "64") if V2 and not delegated.flags else ALL_LIMITS
    live = delegated.start("read _", *flags)
    kept = made()
    killed = delegated.start("read _", *flags)
    abandoned = made() - kept
    assert kept and abandoned
    killed.kill()
    members = [
        file for cgroup in abandoned for file in cgroup.rglob("cgroup.threads" if V2 else "tasks")
    ]
    wait_until(lambda: not any(file.read_text() for file in members), "the command to die")

    delegated.run("true", "--pids", "64")
    assert made() == kept
    live.communicate("\n")
    assert (live.returncode, made()) == (0, set())


def test_launches_at_once_each_get_their_limit(delegated, fork_program):
    delegated.box.write("fork", fork_program, 0o755)
    with ThreadPoolExecutor(8) as pool:
        runs = pool.map(lambda _: delegated.run("exec ./fork 20", "--pids", "4"), range(24))
        assert [run.stdout for run in runs] == ["3\n"] * 24
    assert not delegated.delegation.made_by_durward()


def test_a_named_cgroup_holds_the_run(pooled):
    process = pooled.start("read _", "--pids", "64")
    (cgroup,) = pooled.delegation.made_by_durward()
    assert cgroup.parent == pooled.delegation.pools[0]
    assert (cgroup / "pids.current").read_text() == "1\n"
    process.communicate("\n")


def assert_refused(box, flags, saying, host=(), **options):
    argv = [*host, box.program, "run", *flags, "--", "touch", "started"]
    result = box.call(argv, status=125, **options)
    assert result.stderr.startswith("durward: ") and result.stderr.count("\n") == 1
    assert saying in result.stderr
    assert not (box.work / "started").exists()


@pytest.mark.parametrize("flags", [("--memory", "1G"), ("--pids", "64"), ("--cpus", "1")])
def test_a_limit_that_cannot_be_enforced_starts_nothing(box, flags):
    assert_refused(box, flags, "--cgroup-root", WITHOUT_CGROUPS)


def test_a_user_who_was_given_no_cgroup_is_told_how_to_get_one(box):
    if os.geteuid() != 0:
        pytest.skip("whoever runs the tests may well have a cgroup to divide")
    assert_refused(box, ALL_LIMITS, "systemd login session")


@pytest.mark.parametrize(
    ("root", "saying"), [("/no/such/cgroup", "No such file"), (".", "is not a cgroup")]
)
def test_a_cgroup_root_that_is_no_cgroup_starts_nothing(box, root, saying):
    assert_refused(box, ("--pids", "64", "--cgroup-root", root), saying)
    assert not any(box.work.iterdir())


def test_a_cgroup_root_that_is_someone_elses_starts_nothing(pooled):
    os.chown(pooled.delegation.pools[0], 0, 0)
    flags = ("--pids", "64", *pooled.flags)
    assert_refused(pooled.box, flags, "Permission denied", **pooled.options)


@pytest.mark.parametrize("nth", [1, 3, 5])
def test_a_setting_that_the_kernel_rejects_starts_nothing_and_leaves_nothing(roomy, nth):
    host = inject(f"write:error=EINVAL:when={nth}")
    flags = (*roomy.flags, *ALL_LIMITS)
    assert_refused(roomy.box, flags, "Invalid argument", host, **roomy.options)
    assert not roomy.delegation.made_by_durward()


@pytest.mark.parametrize(
    ("flag", "value"),
    [
        *(("--timeout", value) for value in ("0", "-1s", "soon", "1y")),
        *(("--memory", value) for value in ("", "0", "-1G", "lots", "1X", "99999999T")),
        *(("--pids", value) for value in ("0", "-1", "1.5", "9" * 30)),
        *(("--cpus", value) for value in ("0", "-1", "0.001", "nan")),
    ],
)
def test_a_bad_value_starts_nothing(box, flag, value):
    assert_refused(box, (flag, value), flag)


def assert_stops_a_fork_storm(limited, fork_program):
    limited.box.write("fork", fork_program, 0o755)
    result = limited.box.run(f"exec ./fork {DEFAULT_TASKS + 100}", **limited.options)
    assert 500 < int(result.stdout) < DEFAULT_TASKS


def test_with_no_flags_and_no_cgroup_a_users_fork_storm_stops(box, fork_program):
    assert_stops_a_fork_storm(Limited(box), fork_program)


@pytest.mark.parametrize("limited", ["root", "systemd"], indirect=True)
def test_with_no_flags_roots_fork_storm_stops(limited, fork_program):
    assert_stops_a_fork_storm(limited, fork_program)


def test_where_nothing_would_stop_roots_fork_storm_the_record_says_so(box):
    box.call([*WITHOUT_CGROUPS, box.program, "run", "--", "true"])
    assert "limit on tasks" in box.durward("show", "last").stdout
    box.run("true")
    assert "limit on tasks" not in box.durward("show", "last").stdout


@pytest.mark.parametrize("directory", ["/tmp", "/dev/shm"])
def test_with_no_flags_files_in_memory_have_a_cap(any_box, directory):
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    # A tmpfs without a cap of its own would grant this: it may take half of the machine's memory.
    script = f"fallocate -l 1M {directory}/small; ! fallocate -l {memory // 3} {directory}/big"
    assert "No space left" in any_box.run(script).stderr


@pytest.mark.parametrize("who", ["box", "root_box"])
def test_with_no_flags_a_full_tmp_fails_the_write_and_nothing_else(request, who):
    box = request.getfixturevalue(who)
    blocks, size = map(int, box.run("stat -f -c '%b %S' /tmp").stdout.split())
    if blocks * size > 1 << 30:
        pytest.skip("it would take over 1 GiB of this machine's memory; scripts/test-vm runs it")
    result = box.run("! head -c 2G /dev/zero > /tmp/big; echo alive > made")
    assert "No space left" in result.stderr
    assert (box.work / "made").read_text() == "alive\n"
