"""Calls over MCP that wait for a person: forms, pending ids and retries."""

import pytest
from harness import wait_until
from mcp_client import HANDSHAKE, META, STATELESS, Client, text_of

WRITES = ("--mode", "workspace-write")
FORMS = {"elicitation": {}}
NOTE = {"path": "note.txt", "text": "hello\n"}

both_eras = pytest.mark.parametrize("revision", [HANDSHAKE, STATELESS])


def choose(decision):
    return {"action": "accept", "content": {"decision": decision}}


class Dialog:
    """A call that has put up a form, in either era."""

    def __init__(self, client, tool="file_write", arguments=NOTE):
        self.client = client
        self.call = {"name": tool, "arguments": arguments}
        self.id = client.send("tools/call", self.call)
        if client.meta:
            result = client.result(self.id)
            assert result["resultType"] == "input_required"
            self.state = result["requestState"]
            ((self.key, request),) = result["inputRequests"].items()
        else:
            request = client.expect("elicitation/create")
            self.key = request["id"]
        self.message = request["params"]["message"]
        (self.field,) = request["params"]["requestedSchema"]["properties"].values()

    def send(self, filled, **changes):
        """Returns the id under which the call will be answered."""
        if not self.client.meta:
            self.client.post(id=self.key, result=filled)
            return self.id
        retry = {"requestState": self.state, "inputResponses": {self.key: filled}}
        return self.client.send("tools/call", self.call | retry | changes)

    def answer(self, filled):
        return self.client.result(self.send(filled))


def asker(box, *flags, revision=HANDSHAKE):
    return Client(box, *WRITES, *flags, revision=revision, capabilities=FORMS)


def pending(box):
    return [approval["id"] for approval in box.json("approvals")]


def written(box):
    return sorted(path.name for path in box.work.glob("*.txt"))


@both_eras
def test_a_form_shows_the_real_change_and_a_yes_covers_it_once(box, revision):
    box.write("note.txt", "old\n")
    client = asker(box, revision=revision)
    dialog = Dialog(client, arguments={"path": "note.txt", "text": "new\x1b[2J\u202e\n"})
    for part in ("note.txt", "Risk: medium", "Rule: ", "\n-old\n", "\n+new\\x1b[2J\\u202e\n"):
        assert part in dialog.message
    assert [choice["const"] for choice in dialog.field["oneOf"]] == ["reject", "once", "run"]
    assert (box.work / "note.txt").read_text() == "old\n"
    assert not dialog.answer(choose("once"))["isError"]
    assert (box.work / "note.txt").read_text() == "new\x1b[2J\u202e\n"
    assert box.events("approval.resolved")[0]["actor"]["id"] == "mcp:tester"
    assert "+hello" in Dialog(client).message


@both_eras
def test_a_yes_for_the_run_covers_the_calls_that_it_names(box, revision):
    client = asker(box, "--allow-program", "echo", "--allow-program", "true", revision=revision)
    dialog = Dialog(client, "run", {"argv": ["echo", "a b"]})
    assert "'a b'" in dialog.message and "echo" in dialog.field["oneOf"][2]["title"]
    assert "a b" in text_of(dialog.answer(choose("run")))
    assert "again" in text_of(client.call("run", argv=["echo", "again"]))
    assert "true" in Dialog(client, "run", {"argv": ["true"]}).message


@both_eras
@pytest.mark.parametrize("filled", [choose("reject"), {**choose("once"), "action": "decline"}])
def test_a_no_rejects_the_call(box, revision, filled):
    result = Dialog(asker(box, revision=revision)).answer(filled)
    assert result["isError"] and "rejected" in text_of(result)
    assert written(box) == pending(box) == []


@both_eras
def test_whatever_is_not_a_choice_leaves_the_call_pending(box, revision):
    client = asker(box, "--wait", "1s", revision=revision)
    unclear = [{**choose("once"), "action": "cancel"}, {"action": "accept"}, {}, "once"]
    unclear += [choose(word) for word in ("yes", "", "once\0", True, ["once"])]
    ids = [
        Dialog(client, arguments={"path": f"{number}.txt", "text": ""}).send(filled)
        for number, filled in enumerate(unclear)
    ]
    errors = [client.result(id)["structuredContent"]["error"] for id in ids]
    assert sorted(error["approval"] for error in errors) == sorted(pending(box))
    assert written(box) == []


@both_eras
def test_a_question_gets_a_text_field(box, revision):
    client = asker(box, "--tool", "ask_user", revision=revision)
    dialog = Dialog(client, "ask_user", {"question": "Which port?"})
    assert "Which port?" in dialog.message and "oneOf" not in dialog.field
    assert "8080" in text_of(dialog.answer({"action": "accept", "content": {"answer": "8080"}}))


def test_an_older_revision_gets_its_own_kind_of_choice(box):
    field = Dialog(asker(box, revision="2025-06-18")).field
    assert field["enum"] == ["reject", "once", "run"] and len(field["enumNames"]) == 3


def test_a_change_too_long_to_show_says_so_and_where_to_read_it(box):
    text = "".join(f"line {number}\n" for number in range(5000))
    message = Dialog(asker(box), arguments={"path": "long.txt", "text": text}).message
    (id,) = pending(box)
    assert f"durward approvals {id}" in message and "line 4999" not in message
    assert "+line 4999" in box.durward("approvals", id).stdout


@pytest.mark.parametrize(
    ("revision", "capabilities"),
    [(HANDSHAKE, {}), (STATELESS, {"elicitation": {"url": {}}}), ("2025-03-26", FORMS)],
)
def test_a_client_that_cannot_show_a_form_waits_for_a_terminal(box, revision, capabilities):
    client = Client(box, *WRITES, revision=revision, capabilities=capabilities)
    call = {"name": "file_write", "arguments": NOTE, "_meta": {"progressToken": "token"}}
    id = client.send("tools/call", call)
    progress = client.expect("notifications/progress")["params"]
    (approval,) = pending(box)
    assert progress["progressToken"] == "token"
    assert f"durward approve {approval}" in progress["message"]
    box.durward("approve", approval)
    assert not client.result(id)["isError"] and written(box) == ["note.txt"]
    assert {message["method"] for message in client.inbox} <= {"notifications/progress"}


def test_an_answer_from_a_terminal_withdraws_the_form_and_a_late_one_changes_nothing(box):
    client = asker(box)
    dialog = Dialog(client)
    box.durward("reject", *pending(box))
    assert client.expect("notifications/cancelled")["params"]["requestId"] == dialog.key
    assert dialog.answer(choose("once"))["isError"]
    assert client.close() == 0 and written(box) == []


def test_an_approval_from_a_terminal_withdraws_the_form_before_the_program_ends(box):
    client = asker(box, "--allow-program", "sleep")
    dialog = Dialog(client, "run", {"argv": ["sleep", "600"]})
    box.durward("approve", *pending(box))
    assert client.expect("notifications/cancelled")["params"]["requestId"] == dialog.key
    client.notify("notifications/cancelled", requestId=dialog.id)
    assert client.close() == 0


def test_an_answer_from_a_terminal_beats_a_later_retry(box):
    dialog = Dialog(asker(box, revision=STATELESS))
    box.durward("reject", *pending(box))
    assert dialog.answer(choose("once"))["isError"] and written(box) == []


def test_cancelling_a_held_call_withdraws_its_form_and_its_question(box):
    client = asker(box)
    dialog = Dialog(client)
    client.notify("notifications/cancelled", requestId=dialog.id)
    assert client.expect("notifications/cancelled")["params"]["requestId"] == dialog.key
    assert pending(box) == []
    dialog.send(choose("once"))
    assert client.close() == 0 and client.inbox == written(box) == []


@both_eras
def test_a_call_that_waits_too_long_returns_its_id_and_a_retry_uses_the_approval(box, revision):
    client = Client(box, *WRITES, "--wait", "50ms", revision=revision)
    result = client.failure("file_write", **NOTE)
    (id,) = pending(box)
    assert f"durward approve {id}" in text_of(result) and "identical" in text_of(result)
    assert result["structuredContent"]["error"]["message"] == text_of(result)
    assert client.failure("file_write", **NOTE) == result
    box.durward("approve", id)
    assert id not in text_of(client.failure("file_write", path="note.txt", text="other"))
    assert written(box) == []
    client.call("file_write", **NOTE)
    assert (box.work / "note.txt").read_text() == "hello\n"


def test_a_form_is_withdrawn_when_its_call_returns_and_comes_back_with_the_retry(box):
    client = asker(box, "--wait", "1.5s")
    first = Dialog(client)
    assert client.expect("notifications/cancelled")["params"]["requestId"] == first.key
    assert "pending" in text_of(client.result(first.id))
    assert not Dialog(client).answer(choose("once"))["isError"]
    assert len(box.events("approval.requested")) == 1


def test_request_state_counts_once_and_only_for_the_call_and_client_that_got_it(box):
    client = asker(box, revision=STATELESS)
    dialog = Dialog(client)
    other = Dialog(client, arguments={"path": "other.txt", "text": ""})
    for change in (
        {"arguments": other.call["arguments"]},
        {"name": "file_edit"},
        {"requestState": other.state},
        {"requestState": pending(box)[0]},
        {"requestState": 7},
        {"_meta": {META + "clientInfo": {"name": "another", "version": "1"}}},
    ):
        assert client.response(dialog.send(choose("once"), **change))["error"]["code"] == -32602
    for change in ({"requestState": None}, {"inputResponses": {}}):
        assert "inputRequests" in client.result(other.send(choose("once"), **change))
    assert written(box) == []
    reordered = dict(reversed(NOTE.items()))
    assert not client.result(dialog.send(choose("once"), arguments=reordered))["isError"]
    assert written(box) == ["note.txt"]
    assert client.response(dialog.send(choose("once")))["error"]["code"] == -32602


def test_the_oldest_request_state_lapses(box):
    client = asker(box, revision=STATELESS)
    oldest, next_oldest, *_ = (Dialog(client) for _ in range(257))
    assert client.response(oldest.send(choose("once")))["error"]["code"] == -32602
    assert not next_oldest.answer(choose("once"))["isError"]


def test_at_the_end_of_the_input_a_held_call_is_cancelled_and_an_approved_one_goes_on(box):
    client = asker(box, "--allow-program", "sh")
    approved = Dialog(client, "run", {"argv": ["sh", "-c", "until [ -e go ]; do sleep .01; done"]})
    held = Dialog(client)
    approved.send(choose("once"))
    latecomer = client.start("file_write", path="late.txt", text="")
    client.process.stdin.close()
    for id in (held.id, latecomer):
        assert client.result(id)["structuredContent"]["error"]["code"] == "cancelled"
    wait_until(lambda: not pending(box))
    box.write("go", "")
    assert not client.result(approved.id)["isError"]
    assert client.close() == 0 and written(box) == []
