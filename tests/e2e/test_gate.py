"""The road that every call takes: scope, role, policy, approval, record."""

import json
import signal

import pytest
from calls import UNASKED, WRITE, call, pending, policy, refusal, story
from harness import wait_until
from mcp_client import Client, text_of

TOKEN = "ghp_" + "a1B2" * 9


def rule(decision, **match):
    return {"id": "mine", "decision": decision, "match": match}


def decided(box, type):
    return [event["payload"] for event in box.events(type)]


def test_a_call_leaves_its_request_its_rule_and_its_outcome(box):
    box.write("a", "text\n")
    assert box.durward("call", "file_read", '{"path": "a"}').stdout == "text\n"
    assert story(box) == ["tool.requested", "tool.allowed", "tool.started", "tool.succeeded"]
    assert decided(box, "tool.requested")[0]["arguments"] == {"path": "a"}
    assert decided(box, "tool.allowed")[0]["rule"] == "risk-ceiling"
    assert "risk-ceiling" in box.durward("show", "last").stdout
    assert (box.show()["kind"], box.show()["status"]) == ("call", "completed")
    box.durward("verify")


@pytest.mark.parametrize(
    ("tool", "arguments", "status", "saying"),
    [
        ("file_read", '{"path": "missing"}', 1, "does not exist"),
        ("file_read", '{"pth": "a"}', 125, "did you mean 'path'"),
        ("file_read", '{"path": "a\\u0000b"}', 125, "NUL"),
        ("file_read", "[]", 125, "object"),
        ("file_read", "{", 125, "JSON"),
        ("file_reed", "{}", 125, "this run has file_read, dir_list"),
        ("file_write", '{"path": "a", "text": ""}', 126, "--mode workspace-write"),
        ("file_delete", '{"path": "a"}', 126, "--tool file_delete"),
        ("run", '{"argv": ["true"]}', 126, "--allow-program"),
    ],
)
def test_each_way_to_fail_has_its_status_and_its_sentence(box, tool, arguments, status, saying):
    box.write("a", "kept")
    result = box.durward("call", tool, arguments, status=status)
    assert saying in result.stderr
    assert (result.stdout, (box.work / "a").read_text()) == ("", "kept")


def test_the_ceiling_decides_where_no_rule_does(box):
    error = refusal(box, "file_write", *WRITE, "--approve", "deny", path="a", text="x")
    assert error["rule"] == "risk-ceiling"
    assert "--approve-up-to medium" in error["message"]
    assert not (box.work / "a").exists()
    assert box.show()["outcome"] == "denied"
    flags = (*WRITE, "--approve", "deny", "--approve-up-to", "medium")
    call(box, "file_write", *flags, path="a", text="x")
    assert (box.work / "a").read_text() == "x"


def test_a_rule_blocks_whatever_the_ceiling_and_is_named(box):
    flags = (*UNASKED, *policy(box, rule("block", context="artifact-write", path="*.lock")))
    assert refusal(box, "file_write", *flags, path="d/a.lock", text="x")["rule"] == "mine"
    assert story(box) == ["tool.requested", "tool.blocked"]
    assert "mine" in box.durward("show", "last").stdout
    assert not (box.work / "d").exists()
    call(box, "file_write", *flags, path="d/a.txt", text="x")


def test_a_rule_lets_a_call_past_the_ceiling_but_never_out_of_the_cage(box):
    flags = (*WRITE, "--approve", "deny", *policy(box, rule("allow", tool="file_write")))
    call(box, "file_write", *flags, path="a", text="x")
    assert decided(box, "tool.allowed")[0]["rule"] == "mine"
    target = box.outside / "b"
    assert refusal(box, "file_write", *flags, path=str(target), text="x")["rule"] == "not-granted"
    assert not target.exists()


def test_a_rule_on_a_path_does_not_allow_a_program_that_starts_there(box):
    box.mkdir("docs")
    flags = ("--allow-program", "true", "--approve", "deny")
    flags += policy(box, rule("allow", context="tool-call", path="docs"))
    assert refusal(box, "run", *flags, argv=["true"], cwd="docs")["rule"] == "risk-ceiling"


def test_a_tree_is_held_back_only_for_what_it_really_holds(box):
    for name in "plain/a.txt", "keys/deep/a.pem", "b.txt":
        box.write(name, "")
    flags = (*UNASKED, "--tool=file_move", "--tool=file_delete")
    flags += policy(box, rule("block", path=["*.pem", "new/*.txt"]))
    assert refusal(box, "file_delete", *flags, path="keys", recursive=True)["rule"] == "mine"
    refusal(box, "file_move", *flags, path="keys", to="moved")
    refusal(box, "file_move", *flags, path="plain", to="new")
    call(box, "file_delete", *flags, path="b.txt")
    call(box, "file_move", *flags, path="plain", to="moved")
    call(box, "file_delete", *flags, path="moved", recursive=True)
    assert box.host("find . -type f").stdout == "./keys/deep/a.pem\n"


@pytest.mark.parametrize("whole", [False, True])
def test_observe_mode_records_what_would_have_happened(box, whole):
    mode = {"mode": "observe"}
    watching = rule("block", tool="file_write") | ({} if whole else mode)
    flags = (*UNASKED, *policy(box, watching, **(mode if whole else {})))
    call(box, "file_write", *flags, path="a", text="x")
    assert (box.work / "a").exists()
    assert decided(box, "tool.allowed")[0]["observed"] == [{"rule": "mine", "would": "block"}]
    refusal(box, "file_write", *flags, path="../b", text="x")


def test_rules_match_role_org_argv_and_argument_values(box):
    role = box.write(box.outside / "role.yaml", "name: builder\nallow-program: [echo]\n")
    match = {"role": "builder", "org": "acme", "argv": ["echo", "no"], "arguments": {"stdin": "x"}}
    flags = (*UNASKED, "--role", str(role), *policy(box, rule("block", **match)))
    refusal(box, "run", *flags, "--org", "acme", argv=["/bin/echo", "no"], stdin="x")
    call(box, "run", *flags, "--org", "other", argv=["echo", "no"], stdin="x")
    call(box, "run", *flags, "--org", "acme", argv=["echo", "yes"], stdin="x")
    call(box, "run", *flags, "--org", "acme", argv=["echo", "no"], stdin="y")


@pytest.mark.parametrize(
    "path", ["private/key", "./x/../private//key", "link", "folder/key", '"priv\\141te/key"']
)
def test_no_other_name_for_a_file_gets_past_its_rule(box, path):
    box.write("private/key", "canary")
    box.host("mkdir x; ln -s private/key link; ln -s private folder")
    flags = policy(box, rule("block", path="private/"))
    assert refusal(box, "file_read", *flags, path=path)["rule"] == "mine"
    assert call(box, "file_read", path=path)["text"] == "canary"


def test_what_file_read_may_not_show_no_other_tool_does(box):
    box.write("private/key", "canary")
    box.write("public", "canary")
    flags = (*UNASKED, "--tool", "file_move", "--tool", "artifact_write")
    flags += policy(box, rule("block", tool="file_read", path="private/key"))
    found = call(box, "search", *flags, pattern="canary")
    assert [match["path"] for match in found["matches"]] == ["public"]
    refusal(box, "search", *flags, pattern="canary", path="private/key")
    refusal(box, "file_edit", *flags, path="private/key", old="c", new="d")
    refusal(box, "file_move", *flags, path="private", to="open")
    refusal(box, "artifact_write", *flags, path="private/key", label="loot")
    call(box, "file_move", *flags, path="public", to="open")


def test_a_blocked_tree_is_left_out_of_listings(box):
    box.write("private/key", "")
    box.write("public", "")
    flags = policy(box, rule("block", path="private"))
    assert call(box, "find", *flags, glob="*")["paths"] == ["public"]
    assert [entry["name"] for entry in call(box, "dir_list", *flags)["entries"]] == ["public"]


def test_a_policy_in_the_workspace_cannot_be_changed_by_its_run(box):
    text = json.dumps({"rules": [rule("block", tool="find") | {"reason": "no"}]})
    flags = ("--policy", str(box.write("rules/p.yaml", text)))
    box.run("refused 'echo >rules/p.yaml'; refused 'mv rules other'", *flags)
    error = refusal(box, "file_write", *UNASKED, *flags, path="rules/p.yaml", text="")
    assert error["rule"] == "own-rules"
    box.run("echo >rules/p.yaml")


def test_a_budget_ends_the_calls(box):
    client = Client(box, "--max-calls", "2")
    client.call("dir_list")
    client.call("dir_list")
    assert client.failure("dir_list")["structuredContent"]["error"]["rule"] == "budget"


def test_secrets_are_always_masked_and_personal_data_where_a_rule_says(box):
    text = f"{TOKEN} ada@example.org\n"
    for rules, is_kept in ((), True), (policy(box, {"id": "private", "mask": "pii"}), False):
        flags = (*UNASKED, "--allow-program", "cat", *rules)
        assert call(box, "run", *flags, argv=["cat"], stdin=text)["stdout"] == text
        (artifact,) = box.json("artifacts", "last")
        for stored in ("events", "last", "--json"), ("artifacts", "last", artifact["id"]):
            record = box.durward(*stored).stdout
            assert (TOKEN in record, "ada@example.org" in record) == (False, is_kept)


def test_large_arguments_are_an_artifact_and_no_part_of_the_event(box):
    call(box, "file_write", *UNASKED, path="a", text="line\n" * 5000 + TOKEN)
    assert "arguments" not in decided(box, "tool.requested")[0]
    (artifact,) = box.json("artifacts", "last")
    kept = json.loads(box.durward("artifacts", "last", artifact["id"]).stdout)
    assert kept == {"path": "a", "text": "line\n" * 5000 + "[masked]"}


def test_the_intent_is_on_the_record_before_the_call_has_any_effect(box):
    client = Client(box, *UNASKED, "--allow-program", "sh")
    client.start("run", argv=["sh", "-c", "touch began; sleep 60"])
    wait_until((box.work / "began").exists)
    assert box.show()["status"] == "tool_executing"
    client.process.kill()
    client.process.wait()
    assert story(box)[:3] == ["tool.requested", "tool.allowed", "tool.started"]
    assert box.show()["outcome"] == "supervisor_lost"
    box.durward("verify")


def test_a_call_that_cannot_be_recorded_is_not_made(box):
    client = Client(box, *UNASKED)
    client.call("file_write", path="first", text="")
    refuse = "CREATE TRIGGER t BEFORE INSERT ON events BEGIN SELECT RAISE(ABORT, 'no'); END"
    code = f"import sqlite3; sqlite3.connect('{box.state}/durward.db').execute({refuse!r})"
    box.call(["/usr/bin/python3", "-c", code])
    assert "was not made" in text_of(client.failure("file_write", path="second", text=""))
    assert client.process.wait(20) == 125
    assert not (box.work / "second").exists()


def test_an_approval_is_for_the_file_as_it_was_shown(box):
    box.write("a", "one\n")
    client = Client(box, *WRITE)
    id = client.start("file_write", path="a", text="two\n")
    (question,) = pending(box)
    box.write("a", "the user's own work\n")
    box.durward("approve", question["id"])
    assert client.result(id)["structuredContent"]["error"]["code"] == "conflict"
    assert (box.work / "a").read_text() == "the user's own work\n"


def test_an_approval_for_the_run_covers_that_program_and_no_other(box):
    client = Client(box, "--allow-program", "echo", "--allow-program", "true")
    id = client.start("run", argv=["echo", "1"])
    (question,) = pending(box)
    box.durward("approve", question["id"], "--for-run")
    assert not client.result(id)["isError"]
    client.call("run", argv=["echo", "2"])
    assert [ruling["approval"] for ruling in decided(box, "tool.allowed")] == [question["id"]] * 2
    client.start("run", argv=["true"])
    assert "true" in pending(box)[0]["payload"]["summary"]


def test_an_approval_given_once_is_used_once(box):
    client = Client(box, "--allow-program", "echo")
    id = client.start("run", argv=["echo"])
    box.durward("approve", pending(box)[0]["id"])
    assert not client.result(id)["isError"]
    client.start("run", argv=["echo"])
    pending(box)
    assert story(box).count("tool.started") == 1


@pytest.mark.parametrize("who", ["expert", "client"])
def test_a_rule_holds_a_call_even_under_approve_all_while_others_go_on(box, who):
    flags = policy(box, rule(f"require_{who}_approval", tool="file_write"))
    client = Client(box, *UNASKED, *flags)
    id = client.start("file_write", path="a", text="x")
    (question,) = pending(box)
    client.call("dir_list")
    run = box.show()
    assert (run["status"], run["pendingApprovals"]) == (f"waiting_{who}_approval", 1)
    box.durward("reject", question["id"], "--reason", "not today")
    assert "not today" in text_of(client.result(id))
    assert (box.show()["status"], (box.work / "a").exists()) == ("running", False)


def test_the_typed_command_counts_as_approved(box):
    box.run("true", "--approve", "deny")
    assert decided(box, "tool.allowed")[0]["rule"] == "typed-command"


def test_denial_is_told_from_a_failure_of_the_setup_or_of_the_command(any_box):
    flags = policy(any_box, rule("block", argv=["touch"]))
    result = any_box.durward("run", *flags, "--", "touch", "a", status=126)
    assert "rule mine" in result.stderr
    assert (any_box.show()["outcome"], (any_box.work / "a").exists()) == ("denied", False)
    any_box.run("exit 126", *flags, status=126)
    assert any_box.show()["outcome"] == "exited"
    any_box.durward("run", "--", "touch", "a")
    any_box.durward("verify")


def hold_command(box, *more):
    flags = policy(box, rule("require_expert_approval", tool="launch"))
    process = box.spawn([box.program, "run", *flags, *more, "--", "sh", "-c", "cat >a"])
    (question,) = pending(box)
    assert question["id"] in process.stderr.readline() + process.stderr.readline()
    assert box.show()["status"] == "waiting_expert_approval"
    assert not (box.work / "a").exists()
    return process, question["id"]


def test_a_held_command_starts_once_it_is_approved_with_its_input_whole(box):
    process, id = hold_command(box)
    process.stdin.write("early")
    process.stdin.close()
    box.durward("approve", id)
    assert (process.wait(20), (box.work / "a").read_text()) == (0, "early")
    box.durward("verify")


@pytest.mark.parametrize(
    ("ending", "status", "state"),
    [("reject", 126, "rejected"), ("cancel", 143, "cancelled"), ("signal", 130, "cancelled")],
)
def test_a_held_command_never_starts_without_its_approval(box, ending, status, state):
    process, id = hold_command(box)
    if ending == "signal":
        process.send_signal(signal.SIGINT)
    else:
        box.durward(ending, id if ending == "reject" else "last")
    assert (process.wait(20), (box.work / "a").exists()) == (status, False)
    assert box.json("approvals", id)[0]["status"] == state
    box.durward("verify")


def test_a_policy_can_have_personal_data_masked_in_a_commands_record(box):
    flags = policy(box, {"id": "private", "mask": "pii"})
    assert box.run("echo ada@example.org", *flags).stdout == "ada@example.org\n"
    assert "ada@" not in box.durward("show", "last").stdout + json.dumps(box.show())


def test_the_hashes_follow_the_policy(box):
    box.run("true")
    plain = box.show()
    box.run("true", *policy(box, rule("block", tool="find")))
    assert box.show()["policyHash"] != plain["policyHash"]
    assert "mine" in json.dumps(box.show()["manifest"]["gate"]["policy"])


@pytest.mark.parametrize(("ending", "status"), [("cancel", 143), ("timeout", 124), ("kill", 143)])
def test_the_end_of_a_run_ends_its_calls_on_the_record(box, ending, status):
    flags = ("--timeout", "1s") if ending == "timeout" else ()
    client = Client(box, *WRITE, "--allow-program", "sleep", *flags, *allow_run(box))
    client.start("run", argv=["sleep", "60"])
    client.start("file_write", path="a", text="")
    if ending != "timeout":
        pending(box)
        box.durward("cancel", "last") if ending == "cancel" else client.process.terminate()
    assert client.process.wait(20) == status
    assert story(box).count("tool.requested") == story(box).count("tool.failed") == 2
    assert box.json("approvals") == []
    box.durward("verify")


def allow_run(box):
    return policy(box, rule("allow", tool="run"))


def test_a_paused_run_makes_no_change_until_it_is_resumed(box):
    client = Client(box, *UNASKED)
    box.durward("pause", "last")
    id = client.start("file_write", path="a", text="")
    wait_until(lambda: "tool.started" in story(box))
    assert (box.show()["status"], (box.work / "a").exists()) == ("paused", False)
    box.durward("resume", "last")
    assert not client.result(id)["isError"]
    assert box.show()["status"] == "running"
