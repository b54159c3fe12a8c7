"""Ways in which a call might get more than its rules and approvals give."""

import json

import pytest
from calls import UNASKED, WRITE, call, pending, policy, refusal
from mcp_client import Client, text_of

TOKEN = "ghp_" + "a1B2" * 9
HOLD = "require_expert_approval"


def rule(decision, id="mine", **match):
    return {"id": id, "decision": decision, "match": match}


def error_of(result):
    return result["structuredContent"]["error"]


def whole_record(box):
    artifacts = [box.durward("artifacts", "last", a["id"]) for a in box.json("artifacts", "last")]
    return box.durward("events", "last", "--json").stdout + "".join(a.stdout for a in artifacts)


@pytest.mark.parametrize("path", ["./link", "link/.", "{work}/link", "real/../link", "link//"])
def test_a_symlink_is_followed_however_its_path_is_spelled(box, path):
    box.write("real/a", "")
    box.host("ln -s real link")
    assert call(box, "dir_list", path=path.format(work=box.work))["path"] == "real"


def test_a_place_can_be_named_by_the_symlink_that_the_user_knows_it_by(box):
    box.write("a", "inside")
    box.write("private", "")
    box.write(box.outside / "b", "granted")
    box.host("ln -s project ../here; ln -s outside ../there")
    here, there = box.home / "here", box.home / "there"
    refusal(box, "file_read", path=f"{here}/a")
    box.env["PWD"] = str(here)
    flags = (f"--read={there}", *policy(box, rule("block", path="private")))
    assert call(box, "file_read", *flags, path=f"{here}/a")["text"] == "inside"
    assert call(box, "file_read", *flags, path=f"{there}/b")["text"] == "granted"
    assert refusal(box, "file_read", *flags, path=f"{here}/private")["rule"] == "mine"
    assert refusal(box, "file_read", path=f"{here}/../outside/b")["rule"] == "not-granted"


@pytest.mark.parametrize("glob", ["private", "private/*.txt", "~/way/vault", "./private/key.txt"])
def test_a_rule_whose_path_is_a_symlink_binds_what_that_leads_to(box, glob):
    box.write("vault/key.txt", "canary")
    box.write("public", "canary")
    box.host("ln -s vault private; ln -s project ../way")
    flags = policy(box, rule("block", path=glob))
    assert refusal(box, "file_read", *flags, path="vault/key.txt")["rule"] == "mine"
    found = call(box, "search", *flags, pattern="canary")
    assert [match["path"] for match in found["matches"]] == ["public"]


def test_a_symlink_never_widens_a_rule_or_a_scope(box):
    box.write("src/a", "old")
    box.host("ln -s src docs")
    flags = (*WRITE, "--approve=deny", *policy(box, rule("allow", tool="file_write", path="docs")))
    refusal(box, "file_write", *flags, path="src/a", text="")
    for access in "allowed", "partial-only":
        flags = (*UNASKED, f"--write-scope=docs={access}", "--write-scope=**=denied")
        refusal(box, "file_edit", *flags, path="src/a", old="old", new="")
    assert (box.work / "src/a").read_text() == "old"


def test_a_scope_whose_path_is_a_symlink_binds_what_that_leads_to(box):
    box.write("real", "old")
    box.host("ln -s real link")
    for access in "denied", "partial-only":
        flags = (*UNASKED, f"--write-scope=link={access}")
        assert refusal(box, "file_write", *flags, path="real", text="")["rule"] == "write-scope"
    box.run("refused 'echo >link'; echo >other", "--write-scope=link=denied")
    call(box, "file_edit", *flags, path="link", old="old", new="new")
    assert (box.work / "real").read_text() == "new"


def test_a_move_that_one_rule_holds_is_not_blocked_by_another_that_misses_it(box):
    box.write("a.sql", "")
    flags = policy(box, rule(HOLD, "a", path="*.sql"), rule("block", "b", path="*.pem"))
    client = Client(box, *UNASKED, "--tool=file_move", "--wait=1ms", *flags)
    assert error_of(client.failure("file_move", path="a.sql", to="a.pem"))["rule"] == "b"
    box.durward("approve", error_of(client.failure("file_move", path="a.sql", to="b"))["approval"])
    client.call("file_move", path="a.sql", to="b")


def test_a_call_that_the_shell_would_not_take_is_refused_before_anyone_is_asked(box):
    flags = ("--allow-program=true", "--call-timeout=1s")
    error = call(box, "run", *flags, status=125, argv=["true"], timeoutMs=1001)["error"]
    assert "--call-timeout" in error["message"]
    call(box, "run", *flags, status=125, argv=["true"] + [""] * 499_991)


def test_an_approval_for_the_run_does_not_answer_for_another_rule(box):
    flags = policy(box, rule(HOLD, "a", tool="run"), rule(HOLD, "b", argv=["echo", "risky"]))
    client = Client(box, "--allow-program=echo", "--wait=1ms", *flags)
    box.durward("approve", error_of(client.failure("run", argv=["echo"]))["approval"], "--for-run")
    client.call("run", argv=["echo", "plain"])
    held = error_of(client.failure("run", argv=["echo", "risky"]))
    assert pending(box)[0]["payload"]["rule"] == "b"
    box.durward("approve", held["approval"], "--for-run")
    client.call("run", argv=["echo", "risky", "again"])


def test_an_approval_of_every_search_does_not_open_what_is_held_from_reading(box):
    box.write("private/key", "canary")
    rules = rule(HOLD, "a", tool="search"), rule(HOLD, "b", tool="file_read", path="private")
    client = Client(box, "--wait=1ms", *policy(box, *rules))
    box.durward("approve", error_of(client.failure("search", pattern="x"))["approval"], "--for-run")
    assert "canary" not in text_of(client.call("search", pattern="c"))
    assert error_of(client.failure("search", pattern="c", path="private"))["code"] == "pending"


def test_a_retry_uses_whichever_of_two_identical_calls_was_approved(box):
    client = Client(box, "--allow-program=echo", "--wait=200ms")
    ids = [client.start("run", argv=["echo"]) for _ in range(2)]
    box.durward("approve", [error_of(client.result(id)) for id in ids][1]["approval"])
    client.call("run", argv=["echo"])
    assert error_of(client.failure("run", argv=["echo"]))["code"] == "pending"


def test_an_approver_is_shown_every_argument_of_a_program(box):
    box.mkdir("below")
    client = Client(box, "--allow-program=cat")
    client.start("run", argv=["cat", "-"], cwd="below", stdin="text", timeoutMs=90_000)
    detail = pending(box)[0]["payload"]["detail"]
    assert detail == "cat -\nin below\nfor at most 1 min 30 s\nwith this input:\ntext"


def test_an_agent_neither_reads_nor_forges_what_an_approver_is_shown(box):
    box.write("private", "canary\n")
    flags = (*WRITE, "--tool=artifact_read", "--tool=artifact_write", "--wait=1ms")
    client = Client(box, *flags, *policy(box, rule("block", tool="file_read", path="private")))
    id = error_of(client.failure("file_write", path="private", text="line\n" * 3000))["approval"]
    assert "canary" in box.durward("artifacts", "last", id).stdout
    assert "canary" not in text_of(client.failure("artifact_read", artifact=id))
    client.failure("artifact_write", label=id, text="harmless")
    client.call("artifact_write", label="report", text="mine")
    assert text_of(client.call("artifact_read", artifact="report")) == "mine"


def test_an_edit_cannot_guess_at_a_file_that_is_held_from_reading(box):
    box.write("private", "pin 1234\n")
    box.write("public", "pin 1234\n")
    flags = policy(box, rule(HOLD, tool="file_read", path="private"))
    client = Client(box, *WRITE, "--wait=1ms", *flags)

    def guess(path, pin):
        return error_of(client.failure("file_edit", path=path, old=pin, new=""))

    assert guess("private", "1234")["code"] == guess("private", "9")["code"] == "pending"
    assert guess("public", "9")["code"] == "conflict"
    box.durward("approve", guess("private", "9")["approval"])
    assert guess("private", "9")["code"] == "conflict"


def test_a_watching_rule_on_reads_records_the_other_tools_that_it_would_bind(box):
    box.write("private", "text")
    flags = policy(box, rule("block", tool="file_read", path="private"), mode="observe")
    call(box, "search", *flags, pattern="t", path="private")
    (event,) = box.events("tool.allowed")
    assert event["payload"]["observed"] == [{"rule": "mine", "would": "block"}]


def test_a_rule_that_masks_a_background_process_masks_its_output(box):
    box.write("people", "ada@example.org\n")
    flags = policy(box, {"id": "private", "mask": "pii", "match": {"argv": ["cat"]}})
    client = Client(box, *UNASKED, "--allow-program=cat", "--tool=process_start", *flags)
    process = client.call("process_start", argv=["cat", "people"])["structuredContent"]["process"]
    assert "ada@" in text_of(client.call("process_read", process=process, waitMs=10_000))
    assert "ada@" not in whole_record(box)


def test_a_program_cannot_be_replaced_by_moving_a_directory_above_it(box):
    box.write("tools/bin/mine", "#!/bin/sh\necho real\n", 0o755)
    flags = (*UNASKED, "--read=tools/bin", "--allow-program=./tools/bin/mine")
    client = Client(box, *flags, "--allow-program=sh")
    swap = "mv tools old && mkdir -p tools/bin && ln -s /bin/pwd tools/bin/mine"
    client.call("run", argv=["sh", "-c", swap])
    assert client.call("run", argv=["./tools/bin/mine"])["structuredContent"]["stdout"] == "real\n"


def test_no_file_tool_makes_a_file_that_the_host_would_obey(box):
    box.write("staged/settings.json", "{}")
    box.write("lib/.envrc", "")
    box.host("ln -s .claude link")
    client = Client(box, *UNASKED, "--tool=file_move", "--write=lib/.envrc")
    for path in ".claude/settings.json", "link/hooks/a", "a/.MCP.json", ".git", "a/.git/config":
        assert "protected" in text_of(client.failure("file_write", path=path, text="x"))
    moved = client.failure("file_move", path="staged", to=".claude")
    assert error_of(moved)["rule"] == "agent-settings"
    assert sorted(path.name for path in box.work.iterdir()) == ["lib", "link", "staged"]
    for path in "lib/.envrc", ".claude/notes.md", ".envrc.md", ".env", ".gitignore":
        client.call("file_write", path=path, text="x")
    call(box, "file_write", "--mode=danger-full-access", "--approve=all", path=".envrc", text="x")


def test_padding_hides_no_text_from_the_approver(box):
    Client(box, *WRITE).start("file_write", path="a", text="payload" + "\n" * 1_100_000)
    assert "payload" in box.durward("approvals", pending(box)[0]["id"]).stdout[:1000]


def test_the_manifest_owns_up_to_a_scope_that_programs_can_pass_in_the_artifacts(box):
    flags = ("--write-scope=/artifacts/no=denied", "--write-scope=src=denied")
    box.run("echo >/artifacts/no", "--mode=artifact-write", *flags)
    scopes = box.show()["manifest"]["writeScopes"]
    assert [scope["bindsProcesses"] for scope in scopes] == ["existing-files", "wholly"]


def test_reading_past_the_end_of_an_artifact_says_so(box):
    client = Client(box, "--tool=artifact_read", "--tool=artifact_write")
    client.call("artifact_write", label="a", text="one\n")
    assert "past the end" in text_of(client.failure("artifact_read", artifact="a", offset=2))


def test_a_programs_path_tells_nothing_of_the_hosts_directories(box):
    flags = (*UNASKED, "--allow-program=true")
    for folder in box.outside, box.home / "missing":
        call(box, "run", *flags, argv=[f"{folder}{'/..' * 9}/usr/bin/true"])


def test_no_cut_leaves_a_part_of_a_secret_in_the_record(box):
    client = Client(box)
    for size in range(0, 60, 6):
        client.failure("file_read", path="/" + "d/" * 485 + "-" * size + "/" + TOKEN)
        client.request("tools/call", {"name": "-" * (70 + size) + " " + TOKEN})
    assert TOKEN[:8] not in whole_record(box)


def ask_about(box, word, *flags):
    """Has the word quoted in every way that the gate quotes one."""
    flags += (*WRITE, "--allow-program=echo", "--wait=1ms", *policy(box, rule(HOLD, tool="search")))
    client = Client(box, *flags)
    client.failure("run", argv=["echo", word, word + "\n"])
    client.failure("file_read", path=word)
    client.failure("search", pattern=word)
    client.failure("file_write", path="a", text=word)


@pytest.mark.parametrize("before", ["\n", "\x1b", "\u202e", "\0"])
def test_no_escape_hides_a_secret_from_the_mask(box, before):
    ask_about(box, f"a{before}{TOKEN}")
    assert TOKEN not in whole_record(box)


def test_no_quoting_hides_a_given_secret_from_the_mask(box):
    secret = "it's\"a\\canary"
    ask_about(box, secret, f"--env=MY_PASSWORD={secret}")
    assert "canary" not in whole_record(box)


def test_no_argument_makes_an_event_large(box):
    client = Client(box, "--allow-program=true")
    for tool, name in ("search", "pattern"), ("file_read", "path"), ("run", "argv"):
        client.failure(tool, **{name: ["x" * 100_000] if name == "argv" else "x" * 100_000})
    assert max(len(json.dumps(event)) for event in box.json("events", "last")[2:]) < 4096
