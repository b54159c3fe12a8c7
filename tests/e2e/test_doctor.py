"""`durward doctor`, on this machine and with one feature after another taken away."""

import json
import re
from contextlib import closing

import pytest
from cgroups import Delegation
from hosts import WITHOUT_CGROUPS, after, inject

LIMITS = ("memory-limit", "pids-limit", "cpu-limit")


class Report:
    def __init__(self, box, *wrapper, flags=(), **options):
        argv = [*wrapper, box.program, "doctor", "--json", *flags]
        result = box.call(argv, status=None, **options)
        assert result.stderr == ""
        report = json.loads(result.stdout)
        self.checks = {check["name"]: check for check in report["checks"]}
        assert (result.returncode, report["ok"]) == ((1, False) if self.broken else (0, True))
        assert not re.search(r"sysctl|disabl|turn off|privileged\b|setenforce", result.stdout)

    def having(self, status):
        return {name for name, check in self.checks.items() if check["status"] == status}

    @property
    def broken(self):
        return self.having("broken")

    def detail(self, name):
        return self.checks[name]["detail"]


def test_on_this_machine_everything_that_a_run_needs_is_proven(any_box):
    report = Report(any_box)
    assert set(report.checks) - report.having("ok") <= set(LIMITS)
    if "DURWARD_LANDLOCK_ABI" in any_box.env:
        assert report.detail("landlock").startswith("ABI 2;")
    assert report.detail("state-directory") == str(any_box.state)
    assert not (any_box.home / ".local").exists()


def test_people_get_a_line_for_each_check_and_a_verdict(box):
    text = box.durward("doctor").stdout
    for name, check in Report(box).checks.items():
        assert re.search(f"^{check['status']} +{name} ", text, re.MULTILINE)
    assert "durward can run commands here" in text
    broken = box.durward("doctor", env={"DURWARD_HOME": "/usr/nowhere"}, status=1)
    assert "durward cannot run commands here" in broken.stdout


@pytest.mark.parametrize("kind", ["user", "pid", "mnt", "net", "ipc", "uts", "cgroup"])
def test_a_namespace_that_the_machine_does_not_allow_is_named(box, kind):
    name = {"mnt": "mount", "net": "network"}.get(kind, kind) + "-namespace"
    report = Report(box, *after(f"echo 0 > /proc/sys/user/max_{kind}_namespaces"))
    assert report.broken == {name}
    assert "virtual machine" in report.detail(name)
    assert report.detail("cage") == f"needs {name}"
    assert {"landlock", "seccomp"} <= report.having("ok")


def test_a_proc_with_a_part_covered_is_named(box):
    assert not Report(box, *after("true")).broken
    report = Report(box, *after("mount --bind /dev/null /proc/uptime"))
    assert report.broken == {"proc"}
    assert "container" in report.detail("proc")


def test_user_namespaces_that_apparmor_leaves_powerless_get_a_profile_for_advice(box):
    setting = "/proc/sys/kernel/apparmor_restrict_unprivileged_userns"
    ubuntu = after(f"mount -t tmpfs none /proc/sys/kernel; echo 1 > {setting}")
    powerless = inject("openat:error=EACCES", "--quiet=all", "-P", "/proc/self/setgroups")
    report = Report(box, *ubuntu, *powerless)
    assert report.broken == {"id-maps"}
    assert "userns," in report.detail("id-maps")
    assert "apparmor_parser" in report.detail("id-maps")


@pytest.mark.parametrize(
    ("fault", "name", "saying"),
    [
        ("unshare:error=EPERM", "user-namespace", "container"),
        ("unshare:retval=0", "user-namespace", "made no namespace"),
        ("sethostname:error=EPERM", "uts-namespace", "container"),
        ("mount:error=EACCES", "mount-namespace", "container"),
        ("fsopen:error=ENOSYS", "mounts", "not implemented"),
        ("mount_setattr:retval=0", "mounts", "can be written"),
        ("pivot_root:error=EINVAL", "pivot-root", "initramfs"),
        ("landlock_create_ruleset:error=ENOSYS", "landlock", "lsm="),
        ("landlock_create_ruleset:error=EOPNOTSUPP", "landlock", "lsm="),
        ("landlock_create_ruleset:retval=1", "landlock", "5.19"),
        ("landlock_restrict_self:retval=0", "landlock", "denies nothing"),
        ("seccomp:error=EINVAL", "seccomp", "CONFIG_SECCOMP_FILTER"),
        ("seccomp:retval=0", "seccomp", "refuses nothing"),
        ("seccomp:signal=KILL", "seccomp", "killed"),
        ("capset:error=EPERM", "cage", "cannot drop capabilities"),
    ],
)
def test_a_system_call_that_fails_or_does_nothing_is_traced_to_its_feature(
    box, fault, name, saying
):
    report = Report(box, *inject(fault))
    assert report.broken == {name}
    assert saying in report.detail(name)


@pytest.mark.parametrize("who", ["box", "root_box"])
def test_limits_are_proven_in_a_delegated_cgroup_and_leave_nothing_there(request, who):
    box = request.getfixturevalue(who)
    with closing(Delegation(box)) as delegation:
        assert set(LIMITS) <= Report(box, **delegation.inside).having("ok")
        assert not delegation.made_by_durward()


def test_without_a_cgroup_only_the_limits_are_missing(box):
    report = Report(box, *WITHOUT_CGROUPS)
    assert (report.having("limited"), report.broken) == (set(LIMITS), set())
    assert all("--cgroup-root" in report.detail(limit) for limit in LIMITS)
    assert "fork bomb" in report.detail("pids-limit")


def test_a_named_cgroup_is_the_one_that_is_tried(box):
    report = Report(box, flags=("--cgroup-root", "."))
    assert all("is not a cgroup" in report.detail(limit) for limit in LIMITS)


@pytest.mark.parametrize(
    ("variable", "name"),
    [("DURWARD_HOME", "state-directory"), ("XDG_DATA_HOME", "homes-directory")],
)
def test_a_directory_that_cannot_be_written_is_named(box, variable, name):
    box.mkdir("closed").chmod(0o500)
    box.write("file", "", mode=0o755)
    for place, saying in (("closed/new", "Permission denied"), ("file", "Not a directory")):
        report = Report(box, env={variable: str(box.work / place)})
        assert report.broken == {name}
        assert saying in report.detail(name) and variable in report.detail(name)


def test_a_full_disk_is_named(box):
    full = f"mount -t tmpfs -o size=4k none {box.state}; echo > {box.state}/filler"
    box.mkdir(box.state)
    assert "No space left" in Report(box, *after(full)).detail("state-directory")


def test_a_damaged_record_is_named_and_left_as_it_is(box):
    database = box.write(box.state / "durward.db", "not a database, but someone's notes")
    report = Report(box)
    assert report.broken == {"state-directory"}
    assert "damaged" in report.detail("state-directory")
    assert database.read_text() == "not a database, but someone's notes"
