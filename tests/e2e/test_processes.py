"""Streams, signals, exit statuses, and that nothing outlives a run."""

import hashlib
import os
import random
import signal
import socket
import subprocess
import time
from pathlib import Path

import pytest
from harness import wait_until

ESCAPERS = "setsid sleep $MARK & (sleep $MARK &); trap '' TERM; nohup sleep $MARK 2>&1 &\n"


@pytest.fixture
def mark():
    """A number of seconds by which this test's sleepers are known."""
    return f"100.{random.SystemRandom().randrange(10**9)}"


def sleepers(mark):
    def is_marked(path):
        try:
            return path.read_bytes() == f"sleep\0{mark}\0".encode()
        except OSError:
            return False

    return sum(map(is_marked, Path("/proc").glob("[0-9]*/cmdline")))


@pytest.mark.parametrize("ending", ["exit", "timeout", "cancel", "kill"])
def test_no_descendant_remains_though_one_holds_the_pipe(any_box, mark, ending):
    flags = ["--env", f"MARK={mark}", *(["--timeout", "1s"] if ending == "timeout" else [])]
    run = any_box.start(ESCAPERS + "read x", *flags)
    wait_until(lambda: sleepers(mark) == 3)
    if ending == "exit":
        print(file=run.stdin, flush=True)
    elif ending == "cancel":
        any_box.durward("cancel", "last")
    elif ending == "kill":
        run.kill()
        wait_until(lambda: sleepers(mark) == 0)
    assert run.wait(20) == {"exit": 0, "timeout": 124, "cancel": 137, "kill": -9}[ending]
    assert sleepers(mark) == 0
    assert run.stdout.read() == ""


def test_a_timeout_lets_the_command_tidy_up(any_box):
    script = "trap 'echo tidied; exit' TERM; sleep 60 & wait"
    done = any_box.run(script, "--timeout", "500ms", status=124)
    assert (done.stdout, done.stderr) == ("tidied\n", "durward: timed out after 500 ms\n")


def test_a_timeout_holds_while_nobody_reads_the_output(any_box):
    run = any_box.start("exec yes", "--timeout", "300ms", stderr=subprocess.STDOUT)
    assert run.wait(20) == 124


def test_a_timeout_does_not_cut_the_output_of_a_command_that_has_ended(any_box):
    script = "durward run --timeout 300ms -- head -c 120000 /dev/zero | (sleep 2.6; wc -c)"
    assert any_box.call(["bash", "-o", "pipefail", "-c", script]).stdout == "120000\n"


@pytest.mark.parametrize("name", ["TERM", "KILL", "SEGV", "INT"])
def test_death_by_a_signal_is_128_plus_its_number(any_box, name):
    number = signal.Signals[f"SIG{name}"]
    any_box.run(f"kill -{name} $$", status=128 + number)
    assert (any_box.show()["outcome"], any_box.show()["signal"]) == ("signalled", number)


@pytest.mark.parametrize("name", ["TERM", "INT", "HUP", "QUIT", "USR1", "USR2", "WINCH"])
def test_a_signal_to_durward_reaches_the_command(any_box, name):
    run = any_box.start(f"trap 'echo got; exit 7' {name}; echo set; sleep 60 & wait")
    run.stdout.readline()
    run.send_signal(signal.Signals[f"SIG{name}"])
    assert (run.stdout.readline(), run.wait(20)) == ("got\n", 7)


def test_a_paused_run_can_still_be_ended_by_a_signal(any_box):
    threads = "import threading, time; threading.Timer(60, id).start(); print(flush=True)"
    run = any_box.start(f"exec python3 -c '{threads}'")
    run.stdout.readline()
    any_box.durward("pause", "last")
    run.terminate()
    assert run.wait(20) == 143
    assert any_box.show()["signal"] == signal.SIGTERM


def test_a_pause_holds_a_process_whose_debugger_swallows_signals(any_box):
    code = """if 1:
        import ctypes, os
        ptrace, ticker = ctypes.CDLL(None).ptrace, os.getpid()
        for _ in range(20):
            os.fork() or os.execvp("sleep", ["sleep", "60"])
        ctypes.CDLL(None).prctl(0x59616D61, ctypes.c_long(-1), 0, 0, 0)
        if os.fork() == 0:
            print(ptrace(0x4206, ticker, 0, 0), flush=True)
            while os.waitpid(ticker, 0x40000000):
                ptrace(7, ticker, 0, 0)
        while True:
            os.write(3, b"x")"""
    ticks = any_box.write("ticks", "")
    run = any_box.start('exec python3 -c "$CODE" 3>> ticks', "--env", f"CODE={code}")
    assert run.stdout.readline() == "0\n"
    any_box.durward("pause", "last")
    size = ticks.stat().st_size
    time.sleep(0.1)
    assert ticks.stat().st_size == size
    any_box.durward("resume", "last")
    wait_until(lambda: ticks.stat().st_size > size)


def test_signal_masks_and_limits_are_the_callers(any_box):
    probe = "grep -E '^(Sig(Blk|Ign)|Umask|Cpus_allowed)' /proc/self/status; ulimit -Sn"
    setup = "trap '' HUP; umask 027; ulimit -Sn 200"
    inside = any_box.host(f'{setup}; durward run -- sh -c "{probe}"')
    assert inside.stdout == any_box.host(f'{setup}; sh -c "{probe}"').stdout


def test_a_command_that_stops_itself_does_not_stop_durward(any_box):
    any_box.run("kill -STOP $$", "--timeout", "300ms", status=124)
    run = any_box.start("kill -STOP $$")
    time.sleep(0.1)
    run.terminate()
    assert run.wait(20) == 143


@pytest.mark.parametrize("size", [0, 1, 70_000, 600_000, 30_000_000])
def test_every_byte_passes_through_and_the_record_keeps_both_ends(any_box, size):
    data = random.Random(size).randbytes(size // 2 + 1).hex(" ", 4).encode()[:size]
    assert any_box.durward("run", "cat", input=data, text=False).stdout == data
    assert any_box.show()["resources"]["outputBytes"] == size
    if size > 1:
        kept = any_box.durward("artifacts", "last", "stdout", text=False).stdout
        assert (kept[:60_000], kept[-60_000:]) == (data[:60_000], data[-60_000:])
        assert len(kept) < 600_000


def test_output_that_is_thrown_away_is_still_recorded(any_box):
    any_box.durward("run", "seq", "3000000", stdout=subprocess.DEVNULL)
    assert any_box.show()["resources"]["outputBytes"] == len(any_box.host("seq 3000000").stdout)
    assert any_box.durward("artifacts", "last", "stdout").stdout.endswith("2999999\n3000000\n")


def test_a_slow_reader_gets_every_byte_of_many_small_writes(any_box):
    code = "import os\nfor n in range(300_000): os.write(1, b'%d\\n' % n)"
    run = any_box.spawn([any_box.program, "run", "python3", "-c", code], text=False)
    digest = hashlib.sha256()
    while piece := run.stdout.read(100_000):
        digest.update(piece)
        time.sleep(0.01)
    expected = b"".join(b"%d\n" % n for n in range(300_000))
    assert digest.digest() == hashlib.sha256(expected).digest()
    assert any_box.durward("artifacts", "last", "stdout", text=False).stdout.endswith(
        expected[-60_000:]
    )


def test_the_outputs_stay_apart_or_keep_their_order(any_box):
    script = "for n in 1 2 3; do echo out; echo err >&2; done; echo by-name > /dev/stderr"
    done = any_box.run(script)
    assert (done.stdout, done.stderr) == ("out\n" * 3, "err\n" * 3 + "by-name\n")
    assert any_box.run(script, stderr=subprocess.STDOUT).stdout == "out\nerr\n" * 3 + "by-name\n"


def test_a_reader_that_leaves_ends_the_writer(any_box):
    script = "durward run -- yes | head -1; echo ${PIPESTATUS[0]}"
    done = any_box.call(["bash", "-c", script])
    assert (done.stdout, done.stderr) == ("y\n141\n", "")


def test_a_writer_learns_that_the_command_closed_its_input(any_box):
    run = any_box.start("exec <&-; echo closed; sleep 60")
    run.stdout.readline()
    with pytest.raises(BrokenPipeError):
        os.write(run.stdin.fileno(), bytes(1 << 20)), os.write(run.stdin.fileno(), b"x")


def test_a_reader_learns_that_the_command_closed_its_output(any_box):
    assert any_box.start("exec >&-; sleep 60").stdout.read() == ""


def test_the_command_cannot_write_into_the_pipe_that_feeds_it(any_box):
    inject = "sh -c 'echo \"echo injected\" > /proc/self/fd/0'"
    job = f"{{}} {inject}\n"
    for prefix, expected in [("durward run --", ""), ("", "injected\n")]:
        any_box.write("job", job.format(prefix))
        assert any_box.host("{ cat job; sleep 0.3; } | bash").stdout == expected


def test_a_deleted_file_is_input_like_any_other(any_box):
    any_box.write("in", "1\n2\n3\n")
    inner = "read a < /dev/stdin; echo $a; echo evil >&0 || true"
    script = f"exec <> in; rm in; durward run -- sh -c '{inner}'; cat"
    assert any_box.host(script).stdout == "1\n2\n3\n"


@pytest.mark.parametrize("source", ["cat ../outside/in |", "< ../outside/in"])
def test_input_that_the_command_does_not_read_is_left(any_box, source):
    any_box.write(any_box.outside / "in", "1\n2\n3\n")
    group = "{ read a; durward run -- sh -c 'read b; echo $b'; cat; }"
    script = f"{source} {group}" if source.endswith("|") else f"{group} {source}"
    assert any_box.host(script).stdout == "2\n3\n"


def test_a_file_given_as_input_or_output_is_only_a_stream(any_box):
    source = any_box.write(any_box.outside / "in", "text\n")
    log = any_box.write(any_box.outside / "log", "earlier\n")
    any_box.write(
        "t.sh",
        """cat /dev/stdin; echo evil > /proc/self/fd/0; echo evil >&0; chmod 777 /proc/self/fd/0
        chmod 777 /proc/self/fd/1; : > /dev/stdout; true""",
    )
    any_box.host(f"durward run -- bash t.sh <> {source} >> {log}")
    assert (source.read_text(), log.read_text()) == ("text\n", "earlier\ntext\n")
    assert {source.stat().st_mode & 0o777, log.stat().st_mode & 0o777} == {0o644}


def test_a_directory_as_input_is_refused(any_box):
    assert "is a directory" in any_box.host("durward run -- true < ..", status=125).stderr


def test_sockets_and_named_pipes_work_as_streams(any_box):
    ours, theirs = socket.socketpair()
    with ours, theirs:
        script = "test -p /dev/stdin; test -p /dev/stdout; tr a b"
        run = any_box.spawn(
            [any_box.program, "run", "sh", "-ec", script], stdin=theirs, stdout=theirs
        )
        ours.sendall(b"aaa")
        ours.shutdown(socket.SHUT_WR)
        assert (ours.recv(9), run.wait(20)) == (b"bbb", 0)
    assert any_box.host("mkfifo f; echo x > f & durward run -- cat < f").stdout == "x\n"


def test_closed_streams_are_no_obstacle(any_box):
    any_box.host("durward run -- sh -c 'cat; echo x; touch made' <&- >&- 2>&-")
    assert (any_box.work / "made").exists()
    any_box.durward("verify")


def test_output_that_cannot_be_written_is_an_error(any_box):
    done = any_box.host("durward run -- echo x > /dev/full", status=125)
    assert "standard output: No space left" in done.stderr
