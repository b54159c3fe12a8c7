"""The kernel's walls: namespaces, privileges, the system call filter, and the host's sockets."""

import ctypes
import errno
import os
import platform
import socket
from pathlib import Path

import pytest

REPO = Path(__file__).resolve().parents[2]
JUDGED_BY_ARGUMENTS = """
    chmod clone creat fchmod fchmodat fchmodat2 ioctl mknod mknodat open openat personality
    prlimit64 socket socketpair unshare
"""
NAMESPACES = ["user", "mnt", "pid", "net", "ipc", "uts", "cgroup"]
x86_64_only = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs x86-64")


def python(box, code, *flags, **options):
    return box.durward("run", *flags, "--", "python3", "-c", f"if 1:\n{code}", **options)


def errno_of(box, call, caged=True):
    code = f"""if 1:
        import ctypes
        libc = ctypes.CDLL(None, use_errno=True)
        print(0 if libc.{call} >= 0 else ctypes.get_errno())"""
    prefix = [box.program, "run", "--"] if caged else []
    return int(box.call([*prefix, "python3", "-c", code]).stdout)


def test_every_namespace_is_its_own(any_box):
    script = f"cd /proc/self/ns; readlink {' '.join(NAMESPACES)}"
    inside, outside = any_box.run(script).stdout.split(), any_box.host(script).stdout.split()
    assert len(inside) == len(NAMESPACES)
    assert not set(inside) & set(outside)


def test_the_command_has_no_privilege(any_box):
    lines = any_box.run("cat /proc/self/status").stdout.split("\n")
    status = dict(line.split(":\t") for line in lines if line)
    assert {status[f"Cap{kind}"] for kind in ["Inh", "Prm", "Eff", "Bnd", "Amb"]} == {"0" * 16}
    assert (status["NoNewPrivs"], status["Seccomp"]) == ("1", "2")


def test_the_record_names_the_landlock_that_was_applied(any_box):
    any_box.run("true")
    landlock = any_box.show()["confinement"]["landlock"]
    real = errno_of(any_box, "syscall(444, 0, 0, 1)") == 0 and landlock["abi"]
    assert real == 2 if "DURWARD_LANDLOCK_ABI" in any_box.env else real >= 2
    assert landlock["scopes"] == (real >= 6)


def test_landlock_stops_a_write_that_a_read_only_mount_lets_through(any_box):
    any_box.host("mkfifo ../outside/fifo")
    script = "exec 3<> ../outside/fifo"
    assert "Permission denied" in any_box.run(script, "--read", "../outside", status=2).stderr
    any_box.run(script, "--write", "../outside")


def test_etc_holds_no_secret_and_no_other_user(any_box):
    names = any_box.run("ls /etc /etc/ssl").stdout.split()
    assert not {"shadow", "ssh", "private", "sudoers", "environment", "machine-id"} & set(names)
    assert len(any_box.run("cat /etc/passwd").stdout.split()) == 2
    any_box.run("id -un; getent hosts $(uname -n) localhost")


def test_the_hosts_processes_are_out_of_reach(any_box):
    other = any_box.spawn(["sleep", "60"])
    script = f"refused 'kill {other.pid}'; kill -9 -1 2>&- || true; echo /proc/[0-9]*"
    assert any_box.run(script).stdout == "/proc/1 /proc/2\n"
    assert other.poll() is None


def test_the_first_process_is_out_of_reach(any_box):
    script = """
        refused 'cat /proc/1/environ'; refused 'ls /proc/1/root/'; refused 'cat /proc/1/fd/3'
        refused 'cat /proc/1/maps | grep .'; refused 'ls /cage/masks'
        refused 'prlimit --pid 1 --nofile=0:0'; prlimit --nofile=9:9 true
        for signal in KILL STOP TERM SEGV IO CHLD; do kill -$signal 1 2>&- || true; done; echo on"""
    # The kernel spares pid 1 only the signals that it has no handler for, and ASan installs one.
    unhandled = {"ASAN_OPTIONS": any_box.env.get("ASAN_OPTIONS", "") + ":handle_segv=0"}
    assert any_box.run(script, env=unhandled).stdout == "on\n"
    assert errno_of(any_box, "ptrace(16, 1, 0, 0)") == errno.EPERM


def test_root_cannot_change_the_kernel_or_the_devices(root_box):
    script = """
        for file in sys/kernel/core_pattern sys/kernel/hostname sys/vm/swappiness sysrq-trigger; do
            refused "test -w /proc/$file"
        done
        refused 'chmod 666 /dev/null'; refused 'mknod null c 1 3'; refused 'touch /usr/x'
        refused 'grep . /proc/keys /proc/timer_list /proc/slabinfo'; test ! -e /sys/kernel"""
    root_box.run(script)


def test_the_kernels_file_systems_within_a_workspace_are_sealed(root_box):
    root_box.mkdir("chroot/proc")
    probe = "test -w chroot/proc/sys/kernel/hostname"
    script = f"mount --rbind /proc chroot/proc; {probe}; durward run -- {probe} || echo $?"
    assert root_box.call(["unshare", "--mount", "sh", "-ec", script]).stdout == "1\n"


def test_no_setuid_file_is_made(any_box):
    script = """
        cp /bin/true t; chmod 755 t; refused 'chmod u+s t'; refused 'install -m 4755 t u'
        refused 'python3 -c "import os; os.open(\\"v\\", os.O_CREAT, 0o4755)"'"""
    any_box.run(script)
    assert any_box.host("find . -perm -4000").stdout == ""


def test_root_makes_no_setgid_file_and_gives_no_file_capabilities(root_box):
    root_box.run("cp /bin/true t; refused 'chmod g+s t'")
    value = "b'\\1\\0\\0\\2' + b'\\x80' + bytes(15)"
    assert errno_of(root_box, f"setxattr(b't', b'security.capability', {value}, 20, 0)") != 0


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ("unshare(0x10000000)", errno.EPERM),
        ("syscall(425, 1, ctypes.create_string_buffer(120))", errno.ENOSYS),
        ("syscall(435, 0, 0)", errno.ENOSYS),
        ("syscall(428, -100, b'/', 0)", errno.ENOSYS),
        ("socket(40, 1, 0)", errno.ENOSYS),
        ("socket(16, 3, 15)", errno.ENOSYS),
        ("personality(0x400000)", errno.ENOSYS),
    ],
    ids=["userns", "io_uring", "clone3", "open_tree", "vsock", "uevents", "personality"],
)
def test_the_filter_refuses_with_an_errno(any_box, call, expected):
    assert errno_of(any_box, call) == expected
    assert errno_of(any_box, call, caged=False) != expected


def test_the_filter_lets_no_call_through_that_is_not_listed(box):
    lines = (REPO / "src/cage/syscalls.txt").read_text().splitlines()
    names = " ".join(line for line in lines if not line.startswith("#")).split()
    names += JUDGED_BY_ARGUMENTS.split()
    number_of = ctypes.CDLL("libseccomp.so.2").seccomp_syscall_resolve_name
    # The kernel exempts uretprobe and uprobe from every filter.
    others = set(range(600)) - {number_of(name.encode()) for name in names} - {335, 336}
    code = f"""
        import ctypes
        libc = ctypes.CDLL(None, use_errno=True)
        for number in {sorted(others)}:
            libc.syscall(number, 0, 0, 0, 0, 0, 0)
            print(ctypes.set_errno(0))"""
    assert python(box, code).stdout.split() == [str(errno.ENOSYS)] * len(others)


@x86_64_only
@pytest.mark.parametrize(
    "entry", ['"int $0x80" : "=a"(r) : "a"(20)', '"syscall" : "=a"(r) : "a"(0x40000027)']
)
def test_the_32_bit_and_x32_entries_cannot_skip_the_filter(any_box, entry):
    any_box.write("t.c", f'int main(void) {{ long r; asm volatile({entry} : "rcx", "r11"); }}')
    any_box.host("gcc t.c")
    if any_box.call(["./a.out"], status=None).returncode != 0:
        pytest.skip("this kernel has no 32-bit entry")
    any_box.durward("run", "./a.out", status=128 + 31)


def test_only_the_standard_descriptors_are_inherited(any_box):
    script = "exec 3< .. 9< /etc/passwd; durward run -- ls /proc/self/fd"
    assert any_box.host(script).stdout.split() == ["0", "1", "2", "3"]
    any_box.host("exec 3< ..; durward run -- readlink /proc/self/fd/3", status=1)


def test_there_is_no_network_but_the_cages_own_loopback(any_box):
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
        code = f"""
            import socket
            print([name for _, name in socket.if_nameindex() if name == "lo" or "eth" in name])
            print(socket.socket().connect_ex(("127.0.0.1", {port})))
            own = socket.create_server(("127.0.0.1", {port}))
            print(socket.socket().connect_ex(("localhost", {port})))"""
        assert python(any_box, code).stdout.split() == ["['lo']", str(errno.ECONNREFUSED), "0"]


REACH = """if 1:
    import socket, sys
    client = socket.socket(socket.AF_UNIX, int(sys.argv[1]))
    client.connect(sys.argv[2].replace("@", "\\0"))
    client.send(b"hello")"""


@pytest.mark.parametrize(
    "kind", [socket.SOCK_STREAM, socket.SOCK_DGRAM], ids=["stream", "datagram"]
)
@pytest.mark.parametrize(
    "place", ["project", "outside/deep/er/still", "project/node_modules/a", "@"]
)
def test_the_hosts_sockets_receive_nothing(any_box, kind, place):
    name = f"@{any_box.top.name}" if place == "@" else f"{any_box.mkdir(any_box.home / place)}/s"
    with socket.socket(socket.AF_UNIX, kind) as server:
        server.bind(name.replace("@", "\0"))
        if place != "@":
            os.chmod(name, 0o777)
        if kind == socket.SOCK_STREAM:
            server.listen()
        server.setblocking(False)
        take = server.accept if kind == socket.SOCK_STREAM else lambda: server.recv(9)
        client = ["python3", "-c", REACH, str(int(kind)), name]
        any_box.durward("run", "--read", any_box.outside, "--", *client, status=1)
        with pytest.raises(BlockingIOError):
            take()
        any_box.call(client)
        assert take()


def test_a_socket_opened_after_the_launch_is_refused_or_the_gap_is_recorded(any_box):
    name = any_box.outside / "s"
    script = f'read x; python3 -c "$REACH" {int(socket.SOCK_STREAM)} {name}'
    run = any_box.start(script, "--read", any_box.outside, "--env", f"REACH={REACH}")
    with socket.socket(socket.AF_UNIX) as server:
        server.bind(str(name))
        name.chmod(0o777)
        server.listen()
        run.communicate("\n")
    gaps = any_box.show()["confinement"]["gaps"]
    assert (run.returncode == 0) == any("socket" in gap for gap in gaps)


def test_a_socket_cannot_be_granted(any_box):
    with socket.socket(socket.AF_UNIX) as server:
        server.bind(str(any_box.outside / "s"))
        assert "it is a socket" in any_box.run("true", "--write", "../outside/s", status=125).stderr


def test_sockets_made_inside_work_and_a_dead_one_can_be_replaced(any_box):
    code = """
        import os, socket
        for name in ["here", "/tmp/s", "\\0abstract"]:
            if os.path.exists(name.strip("\\0")):
                os.remove(name)
            server, client = socket.socket(socket.AF_UNIX), socket.socket(socket.AF_UNIX)
            server.bind(name), server.listen(), client.connect(name), client.send(b"x")
            print(server.accept()[0].recv(1).decode(), end="")"""
    assert [python(any_box, code).stdout for _ in range(2)] == ["xxx", "xxx"]
