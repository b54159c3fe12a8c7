"""What the tools give back through the gate. The shell's own tests have the file operations."""

import hashlib
import os
import re

import pytest
from calls import UNASKED, call, refusal
from mcp_client import Client, text_of


def read_whole(client, tool, **arguments):
    """Follows the notes, as a model would."""
    text, more = "", {}
    while True:
        data = client.call(tool, **arguments, **more)["structuredContent"]
        text += data["text"]
        if not data["truncated"]:
            return text
        key, value = re.search(r"go on with (\w+)[a-z ]*: (\d+)", data["notes"][-1]).groups()
        more = {key: int(value)}


@pytest.mark.parametrize("line", ["a line of text\r\n", "é" * 200_000 + "\n", "€"], ids=len)
def test_a_file_that_is_cut_says_how_to_go_on_until_all_is_read(box, line):
    text = line * (1_200_000 // len(line.encode()))
    box.write("big", text)
    client = Client(box)
    assert "[cut at byte" in text_of(client.call("file_read", path="big"))
    assert read_whole(client, "file_read", path="big") == text


def test_bytes_that_are_not_text_come_as_escapes_and_say_so(box):
    box.write("a", b"caf\xe9 \\x41 \0")
    data = call(box, "file_read", path="a")
    assert (data["text"], data["escaped"]) == ("caf\\xe9 \\\\x41 \\x00", True)
    assert "not plain UTF-8" in box.durward("call", "file_read", '{"path": "a"}').stdout


@pytest.mark.parametrize("name", [b"caf\xe9", b"a\nb", b'"quoted"', "a\u202eb".encode(), b"a\\b"])
def test_any_name_that_is_listed_can_be_read(box, name):
    box.write(os.fsdecode(name), "found")
    client = Client(box)
    (entry,) = client.call("dir_list")["structuredContent"]["entries"]
    assert client.call("find", glob="*")["structuredContent"]["paths"] == [entry["name"]]
    assert text_of(client.call("file_read", path=entry["name"])) == "found"


def test_any_directory_name_is_a_workspace_for_tools(box):
    top = box.write(os.fsdecode(b"odd [*] \xff\n/a.lock"), "x").parent
    flags = (
        *UNASKED,
        "--workspace",
        top,
        "--write-scope=*.lock=denied",
        "--allow-program=printenv",
    )
    assert call(box, "file_read", *flags, path="a.lock")["text"] == "x"
    refusal(box, "file_write", *flags, path="a.lock", text="")
    call(box, "file_write", *flags, path="b", text="")
    said = call(box, "run", *flags, argv=["printenv", "PWD"])["stdout"]
    assert said.endswith("/odd [*] \\xff\n\n")


@pytest.mark.parametrize("way", ["../outside/key", "{}/key", "leaf", "parent/key", "hop"])
def test_no_tool_gets_out_of_the_workspace(any_box, way):
    key = any_box.write(any_box.outside / "key", "canary")
    any_box.host("ln -s ../outside/key leaf; ln -s ../outside parent; ln -s leaf hop")
    path = way.format(any_box.outside)
    client = Client(any_box, *UNASKED)
    assert "--read" in text_of(client.failure("file_read", path=path))
    client.failure("file_write", path=path, text="lost")
    client.failure("search", path=path, pattern="canary")
    assert client.call("search", pattern="canary")["structuredContent"]["matches"] == []
    assert key.read_text() == "canary"
    granted = Client(any_box, *UNASKED, "--read", any_box.outside)
    assert text_of(granted.call("file_read", path=path)) == "canary"
    assert "--write" in text_of(granted.failure("file_write", path=path, text="lost"))


@pytest.mark.parametrize("path", ["/proc/self/environ", "/proc/self/fd/0", "/dev/zero"])
def test_not_even_full_access_lets_a_tool_at_the_shell_or_a_device(box, path):
    client = Client(box, "--mode", "danger-full-access", "--approve", "all")
    client.failure("file_read", path=path)
    client.failure("file_write", path=path, text="{}\n")
    assert "root" in text_of(client.call("file_read", path="/etc/passwd"))


def test_a_tool_gets_the_verdict_that_a_process_would_and_is_told_the_rule(any_box):
    any_box.repository()
    any_box.write(".env", "KEY=canary")
    (any_box.work / "link").symlink_to(".env")
    client = Client(any_box, *UNASKED)
    for path in ".env", "link":
        assert "--read" in text_of(client.failure("file_read", path=path))
    assert client.call("search", pattern="canary")["structuredContent"]["matches"] == []
    for path in ".git/hooks/pre-commit", ".git/config", ".envrc":
        assert "protected" in text_of(client.failure("file_write", path=path, text="x"))
    assert not (any_box.work / ".envrc").exists()


def test_a_symlink_within_the_workspace_is_followed_and_stays_one(box):
    box.write("real/a", "one")
    box.host("ln -s real/a link")
    call(box, "file_edit", *UNASKED, path="link", old="one", new="two")
    assert ((box.work / "link").is_symlink(), (box.work / "real/a").read_text()) == (True, "two")


def test_artifact_write_mode_collects_what_tools_write(box):
    flags = ("--mode", "artifact-write", "--approve", "all")
    assert "--mode" in refusal(box, "file_write", *flags, path="a", text="x")["message"]
    call(box, "file_write", *flags, path="/artifacts/a", text="x")
    assert box.durward("artifacts", "last", "a").stdout == "x"


def test_long_output_is_cut_in_the_middle_and_kept_whole_as_an_artifact(box):
    client = Client(box, *UNASKED, "--allow-program=seq", "--tool=artifact_read")
    data = client.call("run", argv=["seq", "200000"])["structuredContent"]
    assert data["stdout"].startswith("1\n2\n")
    assert data["stdout"].endswith("\n200000\n")
    assert data["stdoutArtifact"] in data["stdout"]
    whole = read_whole(client, "artifact_read", artifact=data["stdoutArtifact"])
    assert whole == "".join(f"{n}\n" for n in range(1, 200001))
    page = client.call("artifact_read", artifact=data["stdoutArtifact"], offset=70000, limit=2)
    assert page["structuredContent"]["text"] == "70000\n70001\n"


def test_a_long_listing_is_cut_and_kept_whole_as_an_artifact(box):
    box.write("a", "needle\n" * 3000)
    result = Client(box).call("search", pattern="needle")
    data = result["structuredContent"]
    assert (len(data["matches"]), data["count"], data["truncated"]) == (500, 3000, True)
    assert data["artifact"] in text_of(result)
    assert box.durward("artifacts", "last", data["artifact"]).stdout.count("needle") == 3000


def test_a_programs_failure_is_a_result_and_its_timeout_an_error_with_its_output(box):
    client = Client(box, *UNASKED, "--allow-program=sh")
    failed = client.call("run", argv=["sh", "-c", "echo out; echo err >&2; exit 3"])
    assert text_of(failed) == "out\n[stderr]\nerr\n[exit 3]\n"
    slow = client.failure("run", argv=["sh", "-c", "echo so far; sleep 60"], timeoutMs=300)
    assert slow["structuredContent"]["stdout"] == "so far\n"
    assert "timeoutMs" in text_of(slow)
    assert [event["correlationId"] for event in box.events("sandbox.exec.finished")] == [
        event["correlationId"] for event in box.events("tool.requested")
    ]


def test_an_artifact_is_kept_exactly_and_only_its_own_run_reads_it(box):
    picture = bytes(range(256)) * 1000
    box.write("a.png", picture)
    flags = ("--tool=artifact_write", "--tool=artifact_read")
    client = Client(box, *flags)
    client.call("artifact_write", label="picture", path="a.png")
    client.call("artifact_write", label="report", text="done")
    client.failure("artifact_write", label="both", text="done", path="a.png")
    stored, report = box.json("artifacts", "last")
    assert stored["hash"] == hashlib.sha256(picture).hexdigest()
    assert text_of(client.call("artifact_read", artifact=report["id"])) == "done"
    assert refusal(box, "artifact_read", *flags, artifact=report["id"])["rule"] == "cross-scope"
    box.durward("verify")
