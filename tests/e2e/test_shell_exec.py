"""The shell's programs: what may be started, what it gets, what comes back, and how it ends."""

import os
import signal
import time
from contextlib import suppress
from pathlib import Path

import pytest
from harness import wait_until

from shell import Shell

PROGRAMS = {name: f"/usr/bin/{name}" for name in ("sh", "cat", "env", "echo", "sleep", "seq")}
EXEC_OPERATIONS = ["exec_argv", "process_start", "process_read", "process_stop"]


def open_shell(box, **manifest):
    return Shell(box, **{"programs": PROGRAMS, "env": ["PATH=/usr/bin"], **manifest})


@pytest.fixture
def shell(box):
    with open_shell(box) as opened:
        yield opened


def sh(shell, script, op="exec_argv", **args):
    return shell.call(op, argv=["sh", "-c", script], **args)


def start(shell, script, **args):
    return sh(shell, script, "process_start", **args)["process"]


def events(shell):
    return [frame["event"].removeprefix("sandbox.exec.") for frame in shell.events]


def sleepers(box):
    """How many `sleep 7654` are alive in this test's workspace."""
    count = 0
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            is_sleeper = (process / "cmdline").read_bytes() == b"sleep\x007654\0"
            count += is_sleeper and (process / "cwd").readlink() == box.work
    return count


def test_a_program_gives_its_status_and_both_streams_between_two_events(shell):
    done = sh(shell, r"printf 'out\0\377'; printf error >&2; exit 3")
    assert (done["exitCode"], done["timedOut"], done["body"]) == (3, False, b"out\0\xfferror")
    assert done["stdout"] == done["stderr"] == {"bytes": 5, "omitted": 0, "omittedAt": 0}
    started, finished = shell.events
    assert started["payload"] == {"program": "/usr/bin/sh"}
    assert {**finished["payload"], "body": done["body"]} == done
    assert events(shell) == ["started", "finished"]


def test_a_signal_ends_a_program_as_it_would_anywhere(shell):
    done = sh(shell, "kill -TERM $$; echo survived")
    assert (done["signal"], done["body"], "exitCode" in done) == (signal.SIGTERM, b"", False)
    assert sh(shell, "(yes; echo $? >&2) | true")["body"] == b"141\n"


def test_arguments_arrive_as_they_are_with_the_manifests_environment_alone(shell):
    words = ["$(touch made)", "", "*", "a b\n", "é"]
    assert shell.call("exec_argv", argv=["echo", *words])["body"].decode() == " ".join(words) + "\n"
    assert shell.call("exec_argv", argv=["env"])["body"] == b"PATH=/usr/bin\n"


@pytest.mark.parametrize(
    ("args", "rule"),
    [
        ({"argv": ["touch", "made"]}, "programs"),
        ({"argv": ["/usr/bin/sh", "-c", "touch made"]}, "programs"),
        ({"network": "host"}, "network"),
        ({"network": "off\0"}, "network"),
        ({"cwd": ".."}, "read"),
    ],
)
@pytest.mark.parametrize("op", ["exec_argv", "process_start"])
def test_what_the_manifest_does_not_name_is_denied(box, shell, op, args, rule):
    allowed = {"argv": ["sh", "-c", f"touch {box.work}/made"], "network": "off", "cwd": "."}
    error = shell.error(op, **allowed | args)
    assert (error["code"], error["rule"], events(shell)) == ("denied", rule, ["denied"])
    assert shell.events[0]["payload"] == {"rule": rule, "message": error["message"]}
    assert not (box.work / "made").exists()
    shell.call(op, **allowed)
    wait_until((box.work / "made").exists)


def test_the_directory_is_entered_through_no_symlink(box, shell):
    inner = box.mkdir("a/b")
    (box.work / "link").symlink_to("a")
    assert sh(shell, "pwd -P", cwd="a/b")["body"].decode() == f"{inner}\n"
    assert sh(shell, "pwd -P")["body"].decode() == f"{box.work}\n"
    error = shell.error("exec_argv", argv=["env"], cwd="link/b")
    assert (error["code"], error["resolved"]) == ("symlink", str(inner))
    assert shell.error("exec_argv", argv=["env"], cwd="missing")["code"] == "not_found"


def test_a_file_that_cannot_be_executed_is_an_error_and_not_a_status(box):
    files = {
        "missing": (box.work / "missing", "not_found", "does not exist"),
        "bare": (box.write("bare", "touch made\n", 0o755), "failed", "#!"),
        "plain": (box.write("plain", "#!/bin/sh\ntouch made\n"), "failed", "Permission denied"),
        "relative": ("plain", "invalid", "not absolute"),
    }
    with open_shell(box, programs={name: str(row[0]) for name, row in files.items()}) as shell:
        for name, (_, code, cause) in files.items():
            error = shell.error("exec_argv", argv=[name])
            assert error["code"] == code
            assert cause in error["message"]
        assert (events(shell), (box.work / "made").exists()) == ([], False)
        (box.work / "plain").chmod(0o755)
        assert shell.call("exec_argv", argv=["plain"])["exitCode"] == 0
        assert (box.work / "made").exists()


def test_arguments_that_no_program_could_take_are_refused_by_name(shell):
    longest = "x" * (128 * 1024 - 1)
    for words, code, cause in [
        (["a\0b"], "invalid", "argv[1] holds a NUL"),
        ([longest + "x"], "limit", "argv[1] is longer"),
        ([longest] * 8, "limit", "in all"),
    ]:
        error = shell.error("exec_argv", argv=["echo", *words])
        assert (error["code"], cause in error["message"]) == (code, True)
    assert shell.error("exec_argv", argv=[])["code"] == "invalid"
    assert len(shell.call("exec_argv", argv=["echo", *[longest] * 7])["body"]) == 7 * 128 * 1024


def test_megabytes_of_input_pass_whether_or_not_they_are_read(shell):
    text = "line\0é\n" * 500_000
    assert shell.call("exec_argv", argv=["cat"], stdin=text)["body"] == text.encode()
    assert shell.call("exec_argv", argv=["echo"], stdin=text)["exitCode"] == 0
    assert sh(shell, "cat /dev/stdin > /dev/stdout", stdin="a")["body"] == b"a"
    assert shell.call("exec_argv", argv=["cat"])["body"] == b""


@pytest.mark.parametrize("cap", [1, 1001, 300_000])
def test_past_the_cap_the_middle_of_the_output_is_dropped(shell, cap):
    whole = "".join(f"{n}\n" for n in range(1, 300_001)).encode()
    done = shell.call("exec_argv", argv=["seq", "300000"], maxOutputBytes=cap)
    assert done["stdout"] == {"bytes": cap, "omitted": len(whole) - cap, "omittedAt": cap // 2}
    assert done["body"] == whole[: cap // 2] + whole[cap // 2 - cap :]


def test_the_streams_share_the_cap_and_the_manifest_bounds_it(box):
    with open_shell(box, maxOutputBytes=100) as shell:
        for script, sizes in [
            ("seq 999; echo why >&2", (96, 4)),
            ("echo out; seq 999 >&2", (4, 96)),
            ("seq 999; seq 999 >&2", (50, 50)),
        ]:
            done = sh(shell, script, maxOutputBytes=5000)
            assert (done["stdout"]["bytes"], done["stderr"]["bytes"]) == sizes


def test_a_flood_of_output_takes_little_memory(shell):
    def peak_kb():
        status = Path(f"/proc/{shell.process.pid}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0])

    before = peak_kb()
    done = sh(shell, "head -c 200M /dev/zero", maxOutputBytes=1000)
    assert done["stdout"]["omitted"] == (200 << 20) - 1000
    assert peak_kb() - before < 8000


def test_nothing_outlives_a_program_though_it_holds_the_pipe(box, shell):
    detach = "(setsid sleep 7654 &); until pgrep -x sleep; do :; done"
    assert sh(shell, detach)["exitCode"] == 0
    assert sleepers(box) == 0


def test_a_timeout_asks_first_and_then_kills(box, shell):
    def ends(script, timeout_ms=400):
        """On a busy machine the time may run out before the script has set its trap."""
        done = sh(shell, script, timeoutMs=timeout_ms, maxOutputBytes=20)
        return done if done["body"].startswith(b"up\n") else ends(script, timeout_ms * 2)

    polite = ends("trap 'echo bye; exit 5' TERM; echo up; kill -STOP $$")
    assert (polite["timedOut"], polite["exitCode"], polite["body"]) == (True, 5, b"up\nbye\n")
    deaf = ends("trap '' TERM; setsid sleep 7654 & echo up; yes")
    assert (deaf["timedOut"], deaf["signal"], sleepers(box)) == (True, signal.SIGKILL, 0)


def test_a_program_that_keeps_its_keeper_busy_is_ended_in_time(shell):
    done = sh(shell, "while :; do kill -CHLD 1; (: &); done", timeoutMs=200)
    assert (done["timedOut"], done["signal"]) == (True, signal.SIGTERM)


@pytest.mark.parametrize("ending", ["timeout", "cancel", "stop"])
def test_a_program_that_holds_its_pipes_lock_is_ended_all_the_same(box, shell, ending):
    # While a splice waits for its source, whoever reads the pipe waits too, and cannot be woken.
    box.write(
        "splice.py",
        """if 1:
        import os, signal, socket
        signal.alarm(90)
        idle, other = socket.socketpair()
        os.mkdir("up")
        for _ in range(2000):
            os.write(1, b"x")
        os.splice(idle.fileno(), 1, 1)""",
    )
    argv = ["sh", "-c", "exec python3 splice.py"]
    if ending == "timeout":
        assert shell.call("exec_argv", argv=argv, timeoutMs=500)["timedOut"]
        return
    id = shell.send("exec_argv" if ending == "cancel" else "process_start", argv=argv)
    wait_until((box.work / "up").exists)
    time.sleep(0.1)
    if ending == "cancel":
        shell.cancel(id)
        assert shell.reply(id)["error"]["code"] == "cancelled"
    else:
        process = shell.reply(id)["result"]["process"]
        assert shell.call("process_read", process=process)["running"]
        assert shell.call("process_stop", process=process)["signal"] == signal.SIGTERM


def test_output_that_is_written_as_packets_arrives_whole(box, shell):
    box.write(
        "packets.py",
        """if 1:
        import fcntl, os
        fcntl.fcntl(1, fcntl.F_SETFL, os.O_DIRECT)
        open("go").read()
        for _ in range(9):
            os.write(1, b"x")""",
    )
    box.host("mkfifo go")
    id = shell.send("exec_argv", argv=["sh", "-c", "python3 packets.py; touch done"])
    with open(box.work / "go", "w"):
        shell.process.send_signal(signal.SIGSTOP)
    wait_until((box.work / "done").exists)
    time.sleep(0.05)
    shell.process.send_signal(signal.SIGCONT)
    assert shell.reply(id)["body"] == b"x" * 9


def test_the_manifest_caps_the_timeout(box):
    with open_shell(box, maxTimeoutMs=50) as shell:
        error = shell.error("exec_argv", argv=["echo"], timeoutMs=51)
        assert (error["code"], error["message"]) == ("limit", "timeoutMs may be at most 50")
        assert shell.call("exec_argv", argv=["sleep", "7654"])["timedOut"]
        process = shell.call("process_start", argv=["sleep", "7654"])["process"]
        assert shell.call("process_read", process=process, waitMs=20_000)["timedOut"]


def test_a_cancel_ends_one_program_and_leaves_the_others(box, shell):
    first, second = (shell.send("exec_argv", argv=["sleep", "7654"]) for _ in range(2))
    wait_until(lambda: sleepers(box) == 2)
    shell.cancel(first)
    assert (shell.reply(first)["error"]["code"], sleepers(box)) == ("cancelled", 1)
    shell.cancel(second)
    assert (shell.reply(second)["error"]["code"], sleepers(box)) == ("cancelled", 0)


def test_many_programs_run_at_once_and_each_gets_its_own_output(shell):
    ids = {shell.send("exec_argv", argv=["sh", "-c", f"sleep .1; echo {n}"]): n for n in range(20)}
    assert [int(shell.reply(id)["body"]) for id in ids] == list(ids.values())


def test_past_the_most_programs_at_one_time_the_next_is_refused(shell):
    ids = [shell.send("exec_argv", argv=["sleep", "7654"]) for _ in range(64)]
    assert shell.error("exec_argv", argv=["echo"])["code"] == "limit"
    shell.cancel(ids[0])
    shell.reply(ids[0])
    assert shell.call("exec_argv", argv=["echo"])["exitCode"] == 0


@pytest.mark.parametrize("ending", ["input", "kill"])
def test_nothing_outlives_the_shell(box, ending):
    shell = open_shell(box)
    start(shell, "setsid sleep 7654 & wait")
    shell.send("exec_argv", argv=["sleep", "7654"])
    wait_until(lambda: sleepers(box) == 2)
    if ending == "input":
        shell.close()
        assert sleepers(box) == 0
    else:
        shell.process.kill()
        wait_until(lambda: sleepers(box) == 0)


def test_a_read_waits_for_output_or_the_end_and_gives_each_byte_once(box, shell):
    box.host("mkfifo one two")
    process = start(shell, "read word < one; echo $word; read word < two; exit 4")
    assert process == "p1"
    began = time.monotonic()
    quiet = shell.call("process_read", process=process, waitMs=50)
    assert (quiet["running"], quiet["body"], time.monotonic() - began >= 0.05) == (True, b"", True)
    for word, expected in [("one", (True, None, b"one\n")), ("two", (False, 4, b""))]:
        waiting = shell.send("process_read", process=process, waitMs=600_000)
        (box.work / word).write_text(f"{word}\n")
        reply = shell.reply(waiting)
        result = reply["result"]
        assert (result["running"], result.get("exitCode"), reply["body"]) == expected
    assert shell.call("process_stop", process=process)["exitCode"] == 4
    assert [frame["id"] for frame in shell.events] == [1, 1]


def test_a_stop_ends_the_whole_tree_and_brings_its_last_words(box, shell):
    process = start(shell, "trap 'echo bye; exit' TERM; setsid sleep 7654 & wait")
    wait_until(lambda: sleepers(box))
    waiting = shell.send("process_read", process=process, waitMs=600_000)
    shell.cancel(waiting)
    assert (shell.reply(waiting)["error"]["code"], sleepers(box)) == ("cancelled", 1)
    done = shell.call("process_stop", process=process)
    assert (done["running"], done["timedOut"], done["body"]) == (False, False, b"bye\n")
    assert sleepers(box) == 0
    error = shell.error("process_stop", process="p2")
    assert (error["code"], error["message"].endswith("p1")) == ("not_found", True)


def test_output_that_nobody_reads_is_bounded_and_holds_nothing_up(box, shell):
    process = start(shell, "echo first; head -c 9M /dev/zero; echo last; touch done")
    wait_until((box.work / "done").exists)
    done = shell.call("process_stop", process=process)
    assert (len(done["body"]), done["stdout"]["omitted"]) == (1 << 20, (8 << 20) + 11)
    assert (done["body"][:6], done["body"][-5:]) == (b"first\n", b"last\n")


def test_a_place_among_the_background_processes_is_free_once_its_end_is_read(shell):
    processes = [start(shell, "sleep 7654") for _ in range(16)]
    assert shell.error("process_start", argv=["echo"])["code"] == "limit"
    shell.call("process_stop", process=processes[3])
    assert start(shell, "true") == "p17"
    assert shell.error("process_read", process=processes[3])["code"] == "not_found"


def test_waiting_takes_no_processor_time(box, shell):
    def switches():
        tasks = Path(f"/proc/{shell.process.pid}/task").glob("*/status")
        return [line for task in tasks for line in task.read_text().split("\n") if "ctxt" in line]

    def is_still():
        before = switches()
        time.sleep(0.2)
        return switches() == before

    process = start(shell, "exec >&- 2>&-; sleep 7654")
    shell.send("process_read", process=process, waitMs=600_000)
    wait_until(is_still)
    assert Path(f"/proc/{shell.process.pid}/stat").read_text().split()[2] == "S"


def test_without_a_cage_a_program_still_sees_neither_the_shell_nor_the_network(any_box):
    with open_shell(any_box) as shell:
        script = (
            f"echo /proc/[0-9]*; kill -0 {shell.process.pid} 2>&- || echo unknown; ls /proc/$$/fd"
        )
        assert sh(shell, script)["body"].split() == b"/proc/1 /proc/2 unknown 0 1 2".split()
        network = sh(shell, "readlink /proc/self/ns/net")["body"].decode()
        assert network.startswith("net:")
        assert network.strip() != os.readlink("/proc/self/ns/net")


def test_where_no_namespace_can_be_made_programs_are_withheld(box):
    programs = box.program.parent
    prefix = [box.program, "run", "--read", programs, "--"]
    with open_shell(box, prefix=prefix, operations=["find", *EXEC_OPERATIONS]) as shell:
        reasons = {row["op"]: row["reason"] for row in shell.answer["withheld"]}
        assert all("cannot make a user namespace" in reasons[op] for op in EXEC_OPERATIONS)
        assert shell.error("exec_argv", argv=["echo"])["rule"] == "operations"
