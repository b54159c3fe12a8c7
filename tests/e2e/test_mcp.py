"""`durward mcp` on the wire: revisions, messages, bad input and the standard streams."""

import fcntl
import json
import os
import select
import socket
import time
from pathlib import Path

import pytest
from harness import PATIENCE, wait_until
from mcp_client import HANDSHAKE, META, STATELESS, Client, text_of

REVISIONS = ["2024-11-05", "2025-03-26", "2025-06-18", HANDSHAKE, STATELESS]
SHELL = ("--mode", "workspace-write", "--allow-program", "sh", "--approve", "all")
UNTIL_GO = "until [ -e go ]; do sleep 0.01; done; echo went"
CALLS_MAX = 64

both_eras = pytest.mark.parametrize("revision", [HANDSHAKE, STATELESS])


def line(id, method, **params):
    return json.dumps({"jsonrpc": "2.0", "id": id, "method": method, "params": params}) + "\n"


def call_line(id, tool, **arguments):
    return line(id, "tools/call", name=tool, arguments=arguments)


def start_script(client, script):
    return client.start("run", argv=["sh", "-c", script])


def messages(output):
    return [json.loads(each) for each in output.splitlines()]


@pytest.mark.parametrize("revision", REVISIONS)
def test_each_revision_gets_its_own_features_and_no_later_ones(box, revision):
    box.write("a.txt", "één\n")
    client = Client(box, revision=revision)
    assert client.greeting["capabilities"] == {"tools": {}}
    assert "pending" in client.greeting["instructions"]
    tool = client.tools()["file_read"]
    assert tool["inputSchema"]["required"] == ["path"]
    assert ("annotations" in tool) == (revision >= "2025-03-26")
    assert ("title" in tool) == (revision >= "2025-06-18")
    result = client.call("file_read", path="a.txt")
    assert text_of(result) == "één\n"
    assert ("structuredContent" in result) == (revision >= "2025-06-18")
    assert result.get("resultType") == ("complete" if revision == STATELESS else None)
    assert client.close() == 0 and client.inbox == []


@pytest.mark.parametrize(
    ("asked", "agreed"),
    [("2024-11-05", "2024-11-05"), ("1999-01-01", HANDSHAKE), (STATELESS, HANDSHAKE)],
)
def test_the_handshake_agrees_on_the_revision_asked_for_or_else_the_latest(box, asked, agreed):
    client = Client(box, revision=None)
    result = client.request("initialize", {"protocolVersion": asked})["result"]
    assert (result["protocolVersion"], result["serverInfo"]["name"]) == (agreed, "durward")
    assert client.request("ping")["result"] == {}


def test_a_stateless_request_is_judged_by_its_own_meta(box):
    client = Client(box, revision=STATELESS)
    assert client.greeting["supportedVersions"] == [STATELESS]
    assert client.greeting["_meta"][META + "serverInfo"]["name"] == "durward"
    listed = client.request("tools/list")["result"]
    assert (listed["ttlMs"], listed["cacheScope"]) == (0, "private")
    error = client.request("tools/list", {"_meta": {META + "protocolVersion": "2099"}})["error"]
    assert error["code"] == -32022
    assert error["data"] == {"supported": [STATELESS], "requested": "2099"}
    for key in ("protocolVersion", "clientCapabilities"):
        error = client.request("tools/list", {"_meta": {META + key: None}})["error"]
        assert error["code"] == -32602 and key in error["message"]
    assert client.request("ping")["error"]["code"] == -32601
    client.meta = {}
    assert client.request("server/discover")["error"]["code"] == -32602
    assert "result" in client.request("initialize", {"protocolVersion": HANDSHAKE})


def test_the_list_is_the_catalogue_and_says_which_tools_change_things(box):
    assert set(Client(box).tools()) == {"file_read", "dir_list", "search", "find"}
    tools = Client(box, *SHELL).tools()
    assert list(tools) == [tool["name"] for tool in box.json("tools", *SHELL)[0]["tools"]]
    hints = {name: tool["annotations"] for name, tool in tools.items()}
    assert hints["search"]["readOnlyHint"] and not hints["search"]["destructiveHint"]
    assert hints["file_write"]["destructiveHint"] and not hints["file_write"]["readOnlyHint"]
    assert not hints["run"]["idempotentHint"] and not hints["run"]["openWorldHint"]


def test_a_model_that_is_shown_only_the_structured_result_misses_nothing(box):
    box.write("notes.txt", "a needle\n")
    client = Client(box, *SHELL)
    for result, expected in [
        (client.call("file_read", path="notes.txt"), "a needle"),
        (client.call("search", pattern="needle"), "a needle"),
        (client.call("dir_list", path="."), "notes.txt"),
        (client.call("run", argv=["sh", "-c", "echo $((6 * 7))nd"]), "42nd"),
        (client.failure("file_read", path="gone.txt"), "gone.txt"),
    ]:
        assert expected in text_of(result)
        assert expected in json.dumps(result["structuredContent"])


@both_eras
def test_what_a_model_can_correct_is_a_tool_error_and_an_unknown_tool_is_not(box, revision):
    secret = box.write(box.outside / "secret", "canary")
    client = Client(box, revision=revision)
    assert "path" in text_of(client.failure("file_read", path=7))
    assert "--read" in text_of(client.failure("file_read", path=str(secret)))
    assert "workspace-write" in text_of(client.failure("file_write", path="a", text=""))
    assert client.request("tools/call", {"name": "find", "arguments": []})["result"]["isError"]
    error = client.response(client.start("file_raed", path="a"))["error"]
    assert error["code"] == -32602 and "file_read" in error["message"]
    for params in ({}, {"name": 7}, {"name": "dir_list\0"}):
        assert client.request("tools/call", params)["error"]["code"] == -32602
    assert client.request("tools/list", {"cursor": "2"})["error"]["code"] == -32602
    assert client.request("resources/list")["error"]["code"] == -32601


def test_ids_come_back_exactly(box):
    ids = ["0", "-7", "9007199254740993", "9223372036854775807", "1.50", "1e3"]
    ids += ['""', '"7"', '"a\\u0000b"', '"é\\n\\""', '"' + "x" * 5000 + '"']
    calls = [call_line("ID", "dir_list", path=".").replace('"ID"', id) for id in ids]
    output = box.durward("mcp", input="".join(calls)).stdout
    for id in ids:
        assert output.count(f'"id":{id},"result"') == 1


@both_eras
def test_calls_run_side_by_side_and_an_id_in_flight_cannot_be_used_again(box, revision):
    client = Client(box, *SHELL, revision=revision)
    slow = start_script(client, UNTIL_GO)
    assert client.response(client.send("tools/list", id=slow))["error"]["code"] == -32600
    assert "result" in client.response(client.send("tools/list", id=str(slow)))
    client.call("file_write", path="go", text="")
    assert "went" in text_of(client.result(slow))
    assert "result" in client.response(client.send("tools/list", id=slow))


@both_eras
def test_a_cancelled_call_is_stopped_and_gets_no_response(box, revision):
    client = Client(box, *SHELL, revision=revision)
    slow = start_script(client, "touch began; exec sleep 600")
    wait_until((box.work / "began").exists)
    for id in (slow, slow, 999, None):
        client.notify("notifications/cancelled", requestId=id)
    assert client.close() == 0 and client.inbox == []
    assert box.events("tool.failed")[0]["payload"]["code"] == "cancelled"


def test_a_flood_of_calls_is_served_in_full(box):
    box.write("a", "text")
    flood = "".join(call_line(id, "file_read", path="a") for id in range(500))
    responses = messages(box.durward("mcp", input=flood).stdout)
    assert sorted(response["id"] for response in responses) == list(range(500))
    assert {text_of(response["result"]) for response in responses} == {"text"}


def test_past_the_bound_a_call_is_refused_until_a_place_is_free(box):
    client = Client(box, "--mode", "workspace-write")
    held = [client.start("file_write", path=f"f{n}", text="") for n in range(CALLS_MAX)]
    assert "too many" in client.response(client.start("dir_list", path="."))["error"]["message"]
    client.notify("notifications/cancelled", requestId=held[0])
    client.call("dir_list", path=".")


BAD_LINES = {
    b"{not json": -32700,
    b'{"jsonrpc":"2.0","id":1,"method":"ping"} trailing': -32700,
    b'{"jsonrpc":"2.0","id":1,"method":"\xff"}': -32700,
    b'{"jsonrpc":"2.0","id":1,"method":"a\0b"}': -32700,
    b"[" * 100_000 + b"]" * 100_000: None,
    b'{"jsonrpc":"2.0","id":1,"method":"' + b"x" * (16 << 20) + b'"}': -32600,
    b'{"jsonrpc":"2.0","id":NaN,"method":"ping"}': -32700,
    b"null": -32600,
    b"7": -32600,
    b"{}": -32600,
    b"[]": -32600,
    b'[{"jsonrpc":"2.0","id":1,"method":"ping"}]': -32600,
    b'{"jsonrpc":"2.0","id":null,"method":"ping"}': -32600,
    b'{"jsonrpc":"2.0","id":{},"method":"ping"}': -32600,
}


@pytest.mark.parametrize("revision", ["2025-06-18", STATELESS])
def test_a_line_that_is_no_request_gets_an_error_and_the_server_carries_on(box, revision):
    client = Client(box, revision=revision)
    for bad, code in BAD_LINES.items():
        client.write(bad + b"\n")
        response = client.read()
        assert response["error"]["code"] in ([code] if code else [-32700, -32600]), bad[:60]
        assert response.get("id", "absent") == ("absent" if revision == STATELESS else None)
        client.call("dir_list", path=".")


def test_a_request_with_a_fault_gets_an_error_under_its_id(box):
    client = Client(box)
    for fault in ({"jsonrpc": "1.0"}, {"method": 7}, {"params": []}):
        client.post(**{"id": "it", "method": "ping", **fault})
        assert client.response("it")["error"]["code"] == -32600


def test_json_that_cannot_be_kept_as_written_gets_an_error_under_its_id(box):
    client = Client(box)
    for odd in ('"\\ud83d"', "[" * 100 + "]" * 100):
        client.write(call_line("it", "dir_list", path="ODD").replace('"ODD"', odd).encode())
        assert client.response("it")["error"]["code"] == -32600


def test_notifications_and_stray_responses_get_no_answer_and_do_nothing(box):
    client = Client(box, *SHELL)
    client.notify("tools/call", name="file_write", arguments={"path": "a", "text": ""})
    client.notify("notifications/unheard-of")
    client.post(id="", result={"action": "accept"})
    client.post(id=None, error={"code": -32700, "message": "?"})
    assert client.close() == 0 and client.inbox == []
    assert not (box.work / "a").exists()


def test_a_bom_crlf_blank_lines_and_a_missing_last_newline_do_no_harm(box):
    saved = "\ufeff" + line(1, "ping").replace("\n", "\r\n\r\n \n") + line(2, "ping").strip()
    responses = messages(box.durward("mcp", input=saved).stdout)
    assert [(each["id"], each["result"]) for each in responses] == [(1, {}), (2, {})]


def test_a_batch_gets_one_response_in_the_revision_that_has_batches(box):
    client = Client(box, revision="2025-03-26")
    note = {"jsonrpc": "2.0", "method": "notifications/initialized"}
    batch = [*messages(call_line("a", "dir_list", path=".") + line("b", "ping")), note, 7]
    client.write(f"{json.dumps([note])}\n{json.dumps(batch)}\n".encode())
    assert {each["id"]: "result" in each for each in client.read()} == {
        "a": True,
        "b": True,
        None: False,
    }
    for size in (0, CALLS_MAX + 1):
        client.write(json.dumps([note] * size).encode() + b"\n")
        assert client.read()["error"]["code"] == -32600


def test_at_the_end_of_the_input_running_calls_finish_and_are_answered(box):
    script = call_line(1, "run", argv=["sh", "-c", "sleep 0.2; echo late"])
    result = box.durward("mcp", *SHELL, input=script)
    assert "late" in text_of(messages(result.stdout)[0]["result"]) and result.stderr == ""
    assert box.show()["status"] == "completed"


def test_the_streams_may_be_files(box):
    box.write("in", call_line(1, "file_read", path="in"))
    box.host("durward mcp <in >../out")
    assert "tools/call" in text_of(json.loads((box.home / "out").read_text())["result"])
    assert box.host("durward mcp <&-").stdout == ""
    assert "No space left" in box.host("durward mcp <in >/dev/full", status=125).stderr


@pytest.mark.parametrize("blocking", [True, False])
def test_the_streams_may_be_one_socket_which_keeps_its_flags(box, blocking):
    box.write("big", "0123456789\n" * 100_000)
    ours, theirs = socket.socketpair()
    with ours, theirs:
        theirs.setblocking(blocking)
        flags = fcntl.fcntl(theirs, fcntl.F_GETFL)
        server = box.spawn([box.program, "mcp"], stdin=theirs, stdout=theirs)
        ours.settimeout(PATIENCE)
        ours.sendall(call_line(1, "file_read", path="big", maxBytes=2 << 20).encode())
        ours.shutdown(socket.SHUT_WR)
        with ours.makefile() as stream:
            assert text_of(json.loads(stream.readline())["result"]).startswith("0123456789\n")
        assert server.wait(PATIENCE) == 0
        assert fcntl.fcntl(theirs, fcntl.F_GETFL) == flags


def test_when_the_client_goes_away_its_calls_are_stopped(box):
    client = Client(box, *SHELL)
    start_script(client, "touch began; exec sleep 600")
    wait_until((box.work / "began").exists)
    client.process.stdout.close()
    client.send("ping")
    assert client.process.wait(PATIENCE) == 0


def send_without_reading(client):
    """Returns how many requests were taken before the server stopped reading."""
    stdin = client.process.stdin
    request = line("x" * 3000, "ping").encode()
    taken = 0
    while select.select([], [stdin], [], 0.5)[1]:
        stdin.write(request)
        taken += 1
        assert taken < 10_000, "the server takes requests without bound"
    return taken


def cpu_ticks(process):
    return sum(map(int, Path(f"/proc/{process.pid}/stat").read_text().split()[13:15]))


def test_a_client_that_does_not_read_is_held_back_and_loses_nothing(box):
    client = Client(box)
    taken = send_without_reading(client)
    before = cpu_ticks(client.process)
    time.sleep(0.2)
    assert cpu_ticks(client.process) - before < os.sysconf("SC_CLK_TCK") / 20
    assert client.close() == 0 and len(client.inbox) == taken


def test_a_client_that_does_not_read_cannot_stop_a_cancel(box):
    client = Client(box)
    send_without_reading(client)
    box.durward("cancel", "last")
    client.process.wait(PATIENCE)
    assert box.show()["status"] == "cancelled"


def test_a_client_that_does_not_read_cannot_stop_a_timeout(box):
    client = Client(box, "--timeout", "500ms")
    client.send("ping", id="x" * 1_000_000)
    assert client.process.wait(PATIENCE) == 124


def test_a_mistake_in_the_flags_goes_to_standard_error_alone(box):
    result = box.durward("mcp", "--wait", "soon", status=125)
    assert result.stdout == "" and "--wait" in result.stderr
