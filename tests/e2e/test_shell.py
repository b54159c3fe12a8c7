"""The shell's protocol: its manifest, its frames, and requests that run at once."""

import re
from pathlib import Path

import pytest
from harness import locked, wait_until

from shell import OPERATIONS, Shell

REPO = Path(__file__).resolve().parents[2]


def standalone(box):
    return box.program.with_name("durward-shell")


def status(shell, field):
    text = Path(f"/proc/{shell.process.pid}/status").read_text()
    return int(re.search(rf"{field}:\s+(\d+)", text)[1])


def test_it_explains_itself(box):
    assert "--spawner FD" in box.call([standalone(box), "--help"]).stdout
    version = box.durward("--version").stdout.split()[-1]
    assert box.call([standalone(box), "--version"]).stdout == f"durward-shell {version}\n"
    assert "--spawn;" in box.call([standalone(box), "--spawn"], status=2).stderr
    assert "--spawner" in box.call([standalone(box), "--spawner", "x"], status=2).stderr


def test_the_example_in_the_manual_does_what_it_shows(box):
    manual = (REPO / "docs/shell.md").read_text()
    script, shown = re.search(r"```sh\n(.*?)```.*?```text\n(.*?)```", manual, re.S).groups()
    assert box.host(script).stdout == shown


def test_the_manual_lists_every_operation():
    rows = re.findall(r"^\| `(\w+)` \|.*\|.*\|.*\|$", (REPO / "docs/shell.md").read_text(), re.M)
    assert set(rows) - {"op"} == set(OPERATIONS)


def test_only_what_the_manifest_names_is_admitted(box):
    box.write("a", "text")
    with Shell(box, operations=["file_read", "teleport"]) as shell:
        assert shell.answer["operations"] == ["file_read"]
        assert [record["op"] for record in shell.answer["withheld"]] == ["teleport"]
        assert shell.call("file_read", path="a")["body"] == b"text"
        for op in ("file_delete", "teleport", "FILE_READ"):
            error = shell.error(op, path="a")
            assert (error["code"], error["rule"]) == ("denied", "operations")
        assert not shell.events
        assert shell.error("exec_argv", argv=["true"])["rule"] == "operations"
        (event,) = shell.events
        assert (event["id"], event["event"]) == (shell.last_id, "sandbox.exec.denied")
    assert (box.work / "a").exists()


@pytest.mark.parametrize(
    ("mistake", "named"),
    [
        ({"protocol": 2}, "protocol 1"),
        ({"wirte": []}, "write"),
        ({"cwd": "here"}, "absolute"),
        ({"read": ["a"]}, "absolute"),
        ({"write": ["/\0/w"]}, "NUL"),
        ({"operations": "file_read"}, "operations"),
        ({"writeScopes": [{"glob": "/a", "access": "deny"}]}, "denied"),
        ({"writeScopes": [{"glob": "*.c", "access": "denied"}]}, "absolute"),
    ],
)
def test_a_bad_manifest_ends_the_shell(box, mistake, named):
    shell = Shell(box, **mistake)
    assert shell.answer["error"]["code"] == "invalid"
    assert named in shell.answer["error"]["message"]
    assert shell.process.wait(10) == 1


def test_it_goes_on_after_a_bad_frame(box):
    box.write("a", "text")
    frames = {
        b"not json\n": "invalid",
        b"[1]\n": "invalid",
        b"null\n": "invalid",
        b'{"op":"file_read","path":"a"}\n': "invalid",
        b'{"id":-1,"op":"file_read","path":"a"}\n': "invalid",
        b'{"id":7}\n': "invalid",
        b'{"id":7,"op":"file_read"}\n': "invalid",
        b'{"id":7,"op":"file_read\\u0000","path":"a"}\n': "invalid",
        b'{"id":7,"op":"file_read","path":"a","offset":0}\n': "invalid",
        b'{"id":7,"op":"file_read","path":"a","read":["/"]}\n': "invalid",
        b'{"id":7,"op":"file_read","path":"\xff"}\n': "invalid",
        b"[" * 10_000 + b"\n": "invalid limit",
        b" " * (17 << 20) + b"1\n": "limit",
        b'{"id":7,"bodyBytes":68000000}\n' + bytes(68_000_000): "limit",
    }
    with Shell(box) as shell:
        for frame, codes in frames.items():
            shell.write(frame)
            assert shell.read()["error"]["code"] in codes.split(), frame[:80]
            assert shell.call("file_read", path="a")["body"] == b"text"


def test_a_request_that_waits_holds_up_no_other_and_can_be_cancelled(box):
    box.write("a", "old")
    with Shell(box) as shell, locked(box.work):
        waiting = shell.send("file_write", path="a", text="new")
        assert shell.call("file_read", path="a")["body"] == b"old"
        shell.write({"id": waiting, "op": "file_read", "path": "a"})
        assert "is running" in shell.reply(waiting)["error"]["message"]
        shell.cancel(999)
        shell.cancel(waiting)
        assert shell.reply(waiting)["error"]["code"] == "cancelled"
    assert (box.work / "a").read_text() == "old"


def test_a_program_that_locks_a_directory_for_good_only_delays_a_change(box):
    with Shell(box) as shell, locked(box.work):
        shell.call("file_write", path="a", text="new")
    assert (box.work / "a").read_text() == "new"


def test_requests_in_flight_are_bounded_and_their_threads_go_afterwards(box):
    with Shell(box) as shell:
        with locked(box.work):
            ids = [shell.send("file_write", path=f"f{n}", text="") for n in range(257)]
            assert shell.reply(ids.pop())["error"]["code"] == "limit"
        assert all("result" in shell.reply(id) for id in ids)
        wait_until(lambda: status(shell, "Threads") <= 3)
    assert len(list(box.work.iterdir())) == 256


def test_a_small_read_starts_no_thread(box):
    box.write("a", "x" * 4096)
    with Shell(box, operations=["file_read"]) as shell:
        threads = status(shell, "Threads")
        shell.call("file_read", path="a")
        assert status(shell, "Threads") == threads


def test_replies_of_requests_that_run_at_once_stay_whole(box):
    contents = [bytes([n]) * (2 << 20) for n in range(8)]
    for n, content in enumerate(contents):
        box.write(f"f{n}", content)
    with Shell(box) as shell:
        ids = [shell.send("file_read", path=f"f{n}", maxBytes=4 << 20) for n in range(8)]
        assert [shell.reply(id)["body"] for id in ids] == contents


def test_a_change_under_way_at_the_end_of_the_input_is_finished(box):
    shell = Shell(box)
    with locked(box.work):
        id = shell.send("file_write", path="a", text="new")
        shell.process.stdin.close()
    assert "result" in shell.reply(id)
    assert shell.process.wait(10) == 0
    assert (box.work / "a").read_text() == "new"


def test_another_process_of_its_user_cannot_reach_its_descriptors(box):
    with Shell(box) as shell:
        ordinary = box.spawn(["cat"])
        box.host(f"readlink /proc/{ordinary.pid}/fd/1")
        box.host(f"readlink /proc/{shell.process.pid}/fd/1", status=1)
