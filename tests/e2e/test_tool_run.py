"""A program that a tool starts is caged, and kept apart from the shell and from other programs."""

import json
import os
import resource
import signal
import socket
import time
from contextlib import closing
from tempfile import TemporaryDirectory

import pytest
from cgroups import Delegation
from harness import ORDINARY_UID, Box, in_shell, wait_until
from hosts import inject
from mcp_client import Client

FLAGS = ("--mode", "workspace-write", "--approve", "all", "--allow-program", "sh")
BACKGROUND = ("--tool", "process_start")


def call(box, script, *flags, **options):
    """What a script prints in a run of its own."""
    arguments = json.dumps({"argv": in_shell(script)})
    (done,) = box.json("call", *FLAGS, *flags, "run", arguments, **options)
    assert done["exitCode"] == 0, done
    return done["stdout"]


class Session(Client):
    """Several programs in one run."""

    def __init__(self, box, *flags, **options):
        super().__init__(box, *FLAGS, *BACKGROUND, *flags, **options)

    def outcome(self, script):
        return self.result(self.start("run", argv=in_shell(script)))["structuredContent"]

    def run(self, script):
        done = self.outcome(script)
        assert done.get("exitCode") == 0, done
        return done["stdout"]

    def launch(self, script):
        """Starts a script in the background, and waits for its first words."""
        started = self.call("process_start", argv=in_shell(script))
        process = started["structuredContent"]["process"]
        assert self.hear(process)["running"]
        return process

    def hear(self, process):
        return self.call("process_read", process=process, waitMs=20_000)["structuredContent"]


def test_a_program_is_locked_down_like_a_command(any_box):
    script = """
        grep -E '^(Cap|NoNewPrivs|Seccomp:|SigBlk|Umask)' /proc/self/status
        ulimit -n; ls /proc/$$/fd; cut -d: -f3 /proc/self/cgroup | sort -u"""

    def as_the_caller_likes():
        os.umask(0o027)
        resource.setrlimit(resource.RLIMIT_NOFILE, (99, 999))

    as_tool = call(any_box, script, preexec_fn=as_the_caller_likes)
    assert as_tool == any_box.run(script, preexec_fn=as_the_caller_likes).stdout
    assert as_tool.endswith("Seccomp:\t2\n99\n0\n1\n2\n/\n")


def test_landlock_and_the_commands_filter_bind_a_program(any_box):
    any_box.host("mkfifo ../outside/fifo")
    call(any_box, "refused 'exec 3<> ../outside/fifo'", "--read", "../outside")
    call(any_box, "exec 3<> ../outside/fifo", "--write", "../outside")
    openat2 = "import ctypes; exit(ctypes.CDLL(None).syscall(437, -100, b'.', bytes(24), 24) < 0)"
    any_box.write("openat2.py", openat2)
    any_box.host("python3 openat2.py")
    call(any_box, "refused 'python3 openat2.py'; refused 'unshare --user true'")


def test_a_program_has_a_session_and_sees_only_its_own_processes(any_box):
    session = Session(any_box)
    other = session.launch("echo up; exec sleep 7654")
    script = """
        echo /proc/[0-9]*; cut -d' ' -f1,6 /proc/$$/stat; (cd ../../../../../../proc; echo [0-9]*)
        kill -KILL -1 2>&- || true; refused 'pgrep sleep'; refused 'pgrep -f ^durward-shell'"""
    assert session.run(script) == "/proc/1 /proc/2\n2 2\n1 2 4\n"
    assert session.call("process_read", process=other)["structuredContent"]["running"]
    session.run("sleep 7654 & until pkill sleep; do :; done")
    assert session.close() == 0


def test_a_program_can_change_nothing_that_the_next_one_inherits(any_box):
    # The kernel spares pid 1 only the signals that it has no handler for, and ASan installs some.
    unhandled = {"ASAN_OPTIONS": any_box.env.get("ASAN_OPTIONS", "") + ":handle_segv=0"}
    session = Session(any_box, env=unhandled)
    look = "nice; ionice; nproc; chrt -p $$ | cut -d: -f2; ulimit -n; cat /proc/self/oom_score_adj"
    before = session.run(look)
    script = """
        for act in 'renice -n 19 -p' 'ionice -c 3 -p' 'taskset -p 1' 'chrt --idle -p 0'; do
            refused "$act 1"; $act $$
        done
        refused 'prlimit --pid 1 --nofile=9:9'; refused 'echo 900 > /proc/1/oom_score_adj'
        refused 'cat /proc/1/environ'; refused 'readlink /proc/1/fd/0'; refused 'ls /proc/1/root/'
        refused 'head -c1 /proc/1/mem'; refused 'strace -p 1'
        renice -n 19 -u $(id -u) || true
        for signal in KILL STOP TERM SEGV CHLD; do kill -$signal 1; done"""
    session.run(script)
    assert session.run(look) == before
    session.run("kill -IO 1")
    assert session.run(look) == before


def test_what_a_program_prints_is_never_taken_for_the_shells_word(box):
    forged = json.dumps({"id": 1, "result": {"exitCode": 7}})
    assert (
        call(box, f"echo '{forged}' > /proc/self/fd/1; test ! -e /proc/self/fd/3") == f"{forged}\n"
    )


def test_each_new_proc_is_masked_and_root_cannot_write_to_it(any_box):
    script = """
        refused 'grep . /proc/keys /proc/timer_list /proc/slabinfo'; refused 'ls /cage/masks'
        refused 'test -w /proc/sys/kernel/core_pattern'; refused 'test -w /proc/sysrq-trigger'
        stat -c %F /proc/keys; stat -fc %T /proc/keys"""
    assert call(any_box, script) == "regular empty file\ntmpfs\n"
    if any_box.uid:
        assert call(any_box, "printf new > /proc/$$/comm; cat /proc/$$/comm") == "new\n"


def test_programs_share_tmp_the_home_and_the_network_but_not_their_terminals(any_box):
    any_box.write(
        "server.py",
        """if 1:
        import os, socket
        terminal = os.openpty()
        servers = [socket.create_server(("127.0.0.1", 8123)),
                   socket.create_server("\\0abstract", family=socket.AF_UNIX)]
        print(os.ttyname(terminal[1]), flush=True)
        for server in servers:
            server.accept()[0].send(b"hello")""",
    )
    any_box.write(
        "client.py",
        """if 1:
        from socket import AF_INET, AF_UNIX, socket
        for family, address in (AF_INET, ("127.0.0.1", 8123)), (AF_UNIX, "\\0abstract"):
            with socket(family) as client:
                client.connect(address)
                print(client.recv(5).decode())""",
    )
    session = Session(any_box)
    session.launch("echo a > /tmp/a; echo b > ~/b; exec python3 server.py")
    heard = session.run("cat /tmp/a ~/b; ls /dev/pts; python3 client.py")
    assert heard.split() == ["a", "b", "ptmx", "hello", "hello"]


@pytest.mark.parametrize("grant", ["/tmp", "/var/tmp"])
def test_programs_reach_each_others_sockets_in_tmp_and_never_the_hosts(any_box, grant):
    listen = "s = socket(AF_UNIX); s.bind(argv[1]); s.listen(); print(flush=True); pause()"
    head = "from signal import pause; from socket import *; from sys import argv"
    any_box.write("listen.py", f"{head}; {listen}")
    any_box.write("reach.py", f"{head}; socket(AF_UNIX).connect(argv[1])")
    with TemporaryDirectory(dir=grant) as folder, socket.socket(socket.AF_UNIX) as hosts:
        os.chmod(folder, 0o755)
        hosts.bind(f"{folder}/s")
        os.chmod(f"{folder}/s", 0o777)
        hosts.listen()
        any_box.host(f"python3 reach.py {folder}/s")
        session = Session(any_box, "--read", folder)
        place = "/dev/shm" if grant == "/tmp" else "/tmp"
        session.launch(f"exec python3 listen.py {place}/s")
        session.run(f"python3 reach.py {place}/s; refused 'python3 reach.py {folder}/s'")


def test_nothing_outlives_its_call(any_box):
    session = Session(any_box)
    session.run("(setsid flock lock sleep 7654 &); while flock -n lock true; do :; done")
    any_box.host("flock -n lock true")


def test_a_guard_that_is_put_back_holds_for_running_and_later_programs(any_box):
    any_box.write(".env", "old")
    any_box.write("app/deep/.env", "old")
    any_box.repository()
    any_box.host("git rm -q --cached .env app/deep/.env; git commit -qm untrack; mkfifo go")
    any_box.write(".envrc", "old")
    session = Session(any_box)
    script = """
        refused 'grep . .env app/deep/.env'; refused 'echo >> .envrc'; refused 'mv app/deep app/x'
        grep -c . /proc/self/mountinfo"""
    running = session.launch(f"echo up; read word < go; {script}")
    before = session.run(script)
    for _ in range(3):
        any_box.host("rm -rf old; cp -r app/deep new; mv app/deep old; mv new app/deep")
        for name in (".env", "app/deep/.env", ".envrc"):
            any_box.write("draft", "canary").rename(any_box.work / name)
        any_box.host("rm -rf old")
        wait_until(lambda: session.outcome(script).get("stdout") == before, "the guards")
    (any_box.work / "go").write_text("\n")
    assert session.hear(running)["stdout"] == before


def test_a_grant_that_went_stale_is_read_only_for_later_programs(any_box):
    file = any_box.write(any_box.outside / "file", "old\n")
    session = Session(any_box, "--write", file)
    session.run(f"echo more >> {file}")
    assert file.read_text() == "old\nmore\n"
    any_box.write(any_box.outside / "draft", "new\n").rename(file)
    wait_until(lambda: any_box.events("sandbox.grant.stale"))
    session.run(f"refused 'echo more >> {file}'")


def test_a_pause_holds_every_program(any_box):
    def ticks_within(seconds):
        before = (any_box.work / "ticks").stat().st_size
        time.sleep(seconds)
        return (any_box.work / "ticks").stat().st_size - before

    session = Session(any_box)
    tick = ": >> ticks; echo up; while :; do echo >> ticks; sleep 0.005; done"
    ticker = session.launch(f"setsid sh -c '{tick}' & wait")
    session.run("true")
    any_box.durward("pause", "last")
    assert ticks_within(0.15) == 0
    any_box.durward("resume", "last")
    wait_until(lambda: ticks_within(0.02), "a tick")
    assert session.run("echo on") == "on\n"
    assert not session.call("process_stop", process=ticker)["structuredContent"]["running"]


def test_a_pause_stops_a_programs_clock(box):
    def survives_a_pause_of(seconds):
        script = f"touch {seconds}; until test -e {seconds}.go; do sleep 0.01; done"
        id = session.start("run", argv=in_shell(script), timeoutMs=seconds * 1000)
        wait_until((box.work / str(seconds)).exists)
        box.durward("pause", "last")
        time.sleep(seconds)
        box.durward("resume", "last")
        time.sleep(0.1)
        box.write(f"{seconds}.go", "")
        return session.result(id)["structuredContent"].get("exitCode") == 0

    session = Session(box)
    # On a busy machine the shorter time may run out by itself.
    assert survives_a_pause_of(1) or survives_a_pause_of(15)


@pytest.fixture
def lone_box(root_box):
    """A user that no other test shares, for what the kernel counts by user."""
    with closing(Box(root_box.program, ORDINARY_UID + 1)) as box:
        yield box


def test_a_program_that_fills_sockets_with_descriptors_stops_others_only_meanwhile(lone_box):
    box = lone_box
    box.write(
        "fill.py",
        """if 1:
        import contextlib, signal, socket
        full, other = socket.socketpair()
        with contextlib.suppress(OSError):
            while True:
                socket.send_fds(full, [b"x"], [0] * 200)
        print(flush=True)
        signal.pause()""",
    )
    session = Session(box, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (99, 999)))
    for limit in (999, 99):
        filler = session.launch(f"ulimit -n {limit}; exec python3 fill.py")
        assert "descriptors" in session.outcome("true")["error"]["message"]
        session.call("process_stop", process=filler)
    session.run("true")


def test_full_access_to_files_is_not_access_to_the_shell(any_box):
    script = "echo /proc/[0-9]*; touch ../outside/made"
    assert call(any_box, script, "--mode", "danger-full-access") == "/proc/1 /proc/2\n"
    assert (any_box.outside / "made").exists()


def test_where_no_pid_namespace_can_be_nested_the_tool_is_withheld(box):
    assert "run" in [tool["name"] for tool in box.json("tools", *FLAGS)[0]["tools"]]
    # The first clone of the cage's pid 1 is the shell.
    argv = [*inject("clone:error=ENOSPC:when=2"), box.program, "tools", *FLAGS, "--json"]
    (withheld,) = json.loads(box.call(argv).stdout)["withheld"]
    assert withheld["tool"] == "run"
    assert "cannot make a pid namespace" in withheld["reason"]


@pytest.fixture
def inside(box):
    with closing(Delegation(box)) as delegation:
        yield delegation.inside


def test_only_the_programs_own_tasks_count_against_pids(box, inside):
    session = Session(box, "--pids", "3", **inside)
    ids = [session.start("run", argv=in_shell("exec sleep 0.2")) for _ in range(3)]
    assert [session.result(id)["isError"] for id in ids] == [False] * 3
    session.run("sleep 9 & sleep 9 &")
    assert "fork" in session.outcome("sleep 9 & sleep 9 & sleep 9 &")["stderr"]
    for _ in range(3):
        session.launch("echo up; exec sleep 7654")
    assert "limit on processes" in session.outcome("true")["error"]["message"]
    assert session.close() == 0


def test_over_the_memory_limit_only_the_program_dies(box, inside):
    session = Session(box, "--memory", "50M", **inside)
    fill = "exec dd if=/dev/zero of=/dev/null count=1 bs="
    assert session.outcome(fill + "100M")["signal"] == signal.SIGKILL
    session.run(fill + "10M")
    assert session.close() == 0


def test_a_program_that_uses_up_the_tasks_does_not_hold_up_other_calls(box):
    def limit():
        resource.setrlimit(resource.RLIMIT_NPROC, (400, 400))

    storm = """
import os, time
try:
    while os.fork():
        pass
except OSError:
    print("full", flush=True)
time.sleep(60)
"""
    flags = ("--approve=all", "--allow-program=python3", "--tool=process_start")
    client = Client(box, *flags, preexec_fn=limit)
    client.call("process_start", argv=["python3", "-c", storm])
    assert "full" in str(client.call("process_read", process="p1", waitMs=15000))
    for _ in range(8):
        client.start("process_read", process="p1", waitMs=60000)
    client.call("dir_list")
