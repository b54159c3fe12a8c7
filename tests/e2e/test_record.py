"""What a run leaves in the record, and the commands that read it."""

import contextlib
import hashlib
import json
import os
import pty
import re
from datetime import datetime

import pytest
from harness import wait_until

TOKEN = "ghp_" + "Qz7" * 12
HOSTILE = "a\x1b]0;title\x07\x1b[2J\u202eb\x9b\r!"
ESCAPED = r"a\x1b]0;title\x07\x1b[2J\u202eb\u009b\r!"
READERS = ["show", "events", "artifacts", "verify", "cancel", "pause", "resume"]


def sha256(data):
    return hashlib.sha256(data).hexdigest()


def commands(runs):
    return [run["command"][-1] for run in runs]


def on_terminal(box, *args, **env):
    master, slave = pty.openpty()
    process = box.spawn([box.program, *args], stdin=slave, stdout=slave, env=env)
    os.close(slave)
    shown = b""
    with contextlib.suppress(OSError):  # EIO is how a terminal ends
        while piece := os.read(master, 65536):
            shown += piece
    os.close(master)
    assert process.wait() == 0, process.stderr.read()
    return shown.decode().replace("\r\n", "\n")


def stored_bytes(box):
    return b"".join(path.read_bytes() for path in box.state.rglob("*") if path.is_file())


def test_before_the_first_run_the_commands_say_how_to_start_and_make_nothing(box):
    assert "durward run -- COMMAND" in box.durward("runs").stdout
    assert "durward run -- COMMAND" in box.durward("show", "last", status=125).stderr
    assert box.json("runs") == []
    assert box.json("verify")[0]["runs"] == 0
    assert box.json("gc")[0]["removed"] == []
    assert not box.state.exists()


def test_a_run_keeps_what_was_asked_how_it_ended_and_its_hashes(box):
    box.run("exit 3", "--mode", "read-only", status=3)
    run = box.show()
    expected = {
        "kind": "run",
        "status": "failed",
        "outcome": "exited",
        "exitCode": 3,
        "command": ["sh", "-ec", "exit 3"],
        "workspace": str(box.work),
        "mode": "read-only",
        "runnerHash": sha256(box.program.read_bytes()),
        "pendingApprovals": 0,
        "pendingInputs": 0,
        **dict.fromkeys(["conversationId", "taskId", "model", "error"]),
    }
    assert {key: run[key] for key in expected} == expected
    assert run["createdAt"] <= run["startedAt"] <= run["finishedAt"]
    frozen = json.dumps(run["manifest"], separators=(",", ":"), ensure_ascii=False)
    assert run["manifestHash"] == sha256(frozen.encode())
    assert re.fullmatch("[0-9a-f]{64}", run["policyHash"])


def test_the_chain_can_be_checked_from_the_json_alone(box):
    box.run("echo é")
    head = "0" * 64
    events = box.json("events", "last")
    for seq, event in enumerate(events, 1):
        ms = round(datetime.fromisoformat(event["createdAt"]).timestamp() * 1000)
        payload = json.dumps(event["payload"], separators=(",", ":"), ensure_ascii=False)
        fields = [head, event["id"], event["runId"], seq, event["type"], event["source"]]
        fields += [*event["actor"].values(), event["correlationId"], ms, payload]
        encoded = (str(field).encode() for field in fields)
        assert (event["seq"], event["prevHash"]) == (seq, head)
        head = sha256(b"".join(b"%d:%b," % (len(field), field) for field in encoded))
        assert event["hash"] == head
    assert head == box.show()["headHash"]
    assert [event["type"] for event in events] == [
        "run.created",
        "tool.allowed",
        "run.started",
        "sandbox.exec.started",
        "artifact.created",
        "sandbox.exec.finished",
        "run.completed",
    ]


def test_a_run_is_named_by_its_id_a_prefix_or_last(box):
    box.run(": first")
    first = box.show()["id"]
    box.run(": second")
    named = [box.show(name) for name in (first, first[:12], first[4:12], "last")]
    assert commands(named) == [": first"] * 3 + [": second"]
    assert "give more of the id" in box.durward("show", "run_", status=125).stderr


@pytest.mark.parametrize("command", READERS)
def test_an_unknown_run_points_to_the_list(box, command):
    box.run("true")
    refusal = box.durward(command, "nonesuch", status=125)
    assert refusal.stderr == "durward: no run matches 'nonesuch'; see 'durward runs'\n"


def test_runs_are_listed_newest_first_and_can_be_filtered(box):
    box.run(": one")
    box.run("false", status=1)
    box.run(": three", "--workspace", box.outside)
    three, two, _ = box.json("runs")

    def listed(*flags):
        return commands(box.json("runs", *flags))

    assert listed() == listed("--since", "1h") == [": three", "false", ": one"]
    assert listed("--status", "failed") == ["false"]
    assert listed("--workspace", "../outside/") == [": three"]
    assert listed("--workspace", ".", "--status", "completed") == [": one"]
    assert listed("--since", two["createdAt"]) == [": three", "false"]
    assert listed("--since", "2999-01-01") == []
    heading, first, second, _ = box.durward("runs").stdout.splitlines()
    assert heading.split() == ["RUN", "STATUS", "OUTCOME", "STARTED", "TOOK", "COMMAND"]
    assert first.startswith(three["id"]) and first.endswith("sh -ec ': three'")
    assert re.search("failed +exit 1 +just now", second)


def test_pages_hold_each_run_once_though_more_arrive(box):
    for number in range(5):
        box.run(f": {number}")
    pages = [box.json("runs", "--limit", "2")]
    assert f"--before {pages[0][-1]['id']}" in box.durward("runs", "--limit", "2").stdout
    assert "--before" not in box.durward("runs", "--limit", "5").stdout
    while pages[-1]:
        box.run(": meanwhile")
        pages.append(box.json("runs", "--limit", "2", "--before", pages[-1][-1]["id"]))
    assert list(map(commands, pages)) == [[": 4", ": 3"], [": 2", ": 1"], [": 0"], []]


@pytest.mark.parametrize(
    ("words", "advice"),
    [
        ("runs --status faild", "did you mean 'failed'?"),
        ("runs --limit 0", "whole number from 1"),
        ("runs --since soon", "such as 2h"),
        ("gc --older-than old", "not a duration"),
        ("gc --keep -1", "whole number from 0"),
    ],
)
def test_a_bad_value_is_refused_with_advice(box, words, advice):
    assert advice in box.durward(*words.split(), status=125).stderr


def test_show_tells_the_outcome_the_confinement_the_timeline_and_the_last_output(box):
    box.write(".env", "A=1\n")
    box.run("seq 100; echo broken >&2; exit 2", "--timeout", "5m", status=2)
    run, shown = box.show(), box.durward("show", "last").stdout
    assert shown.startswith(f"{run['id']}  failed (exit 2)\n")
    for line in [
        r"Used +.* user CPU, .* peak memory",
        r"Writable +.*/tmp",
        r"Hidden +\.env",
        r"Limits +5 min.* timeout",
        r"Namespaces +user, mount",
        rf"Kernel +Landlock ABI {run['confinement']['landlock']['abi']}",
        r"0\.000 s +run\.created +by ",
        r"[\d.]+ s +run\.failed +exit 2",
        r"\| 100$",
        r"\| broken$",
        rf"Chain head +{run['headHash']}",
    ]:
        assert re.search(f"^ +{line}", shown, re.MULTILINE), (line, shown)
    assert "| 50\n" not in shown
    assert f"durward artifacts {run['id']} stdout" in shown


def test_show_gives_a_terminals_output_without_its_colours(box):
    on_terminal(box, "run", "--", "printf", r"\033[1;31mFAIL\033[m\033[K\tx\033[2J\n")
    assert "  | FAIL    x\\x1b[2J\n" in box.durward("show", "last").stdout


def test_show_gives_the_confinement_applied_not_the_best_there_is(box):
    box.run("true", env={"DURWARD_LANDLOCK_ABI": "2"})
    assert box.show()["confinement"]["landlock"]["abi"] == 2
    assert "Landlock ABI 2," in box.durward("show", "last").stdout


def test_show_gives_the_resources_that_the_command_used(box):
    work = "import time; held = b'x' * (64 << 20)\nwhile time.process_time() < 0.2: pass"
    box.durward("run", "--", "python3", "-c", work)
    used = box.show()["resources"]
    assert used["userMs"] + used["systemMs"] >= 190
    assert 64 << 20 <= used["peakMemoryBytes"] < 256 << 20


def test_follow_prints_each_event_as_it_happens_and_ends_with_the_run(box):
    run = box.start("read line")
    follower = box.spawn([box.program, "events", "last", "--follow", "--json"])
    seen = [json.loads(follower.stdout.readline()) for _ in range(4)]
    box.durward("pause", "last")
    seen += [json.loads(follower.stdout.readline()) for _ in range(2)]
    assert seen[-1]["type"] == "run.paused"
    box.durward("resume", "last")
    run.communicate("\n")
    seen += map(json.loads, follower.stdout)
    assert follower.wait() == 0
    assert seen == box.json("events", "last")
    assert seen[-1]["type"] == "run.completed"


def test_output_is_kept_as_artifacts_named_by_their_content(box):
    box.run(r"printf 'out\0\377'; echo err >&2")
    listed = box.json("artifacts", "last")
    assert [(a["kind"], a["label"], a["redaction"], a["hash"]) for a in listed] == [
        ("output", "stdout", "masked", sha256(b"out\0\377")),
        ("output", "stderr", "masked", sha256(b"err\n")),
    ]
    assert box.durward("artifacts", "last", "stdout", text=False).stdout == b"out\0\377"
    assert box.durward("artifacts", "last", listed[1]["id"]).stdout == "err\n"
    assert listed[1]["id"] in box.durward("artifacts", "last").stdout
    assert "no artifact 'x'" in box.durward("artifacts", "last", "x", status=125).stderr


def test_long_output_is_capped_in_the_record_but_reaches_the_caller_whole(box):
    whole = box.run("seq 2000000").stdout
    assert whole.count("\n") == 2000000
    kept = box.durward("artifacts", "last", "stdout").stdout
    head, omitted, tail = re.split(r"\[durward: (\d+) bytes omitted\]\n", kept)
    assert whole.startswith(head) and whole.endswith(tail) and head and tail
    assert len(head) + int(omitted) + len(tail) == len(whole) > 4 * len(kept)


def test_files_left_in_artifacts_are_collected_but_links_are_not_followed(box):
    canary = box.write(box.outside / "canary", "the canary's song")
    script = f"""cd /artifacts; mkdir d; echo {TOKEN} >d/note; head -c 99999 /dev/zero >zeros
        ln -s {canary} link; mkfifo pipe"""
    said = box.run(script, "--mode", "artifact-write").stderr
    assert [(a["kind"], a["label"], a["redaction"]) for a in box.json("artifacts", "last")] == [
        ("file", "d/note", "masked"),
        ("file", "zeros", "unmasked"),
    ]
    assert box.durward("artifacts", "last", "d/note").stdout == "[masked]\n"
    assert box.durward("artifacts", "last", "zeros").stdout == "\0" * 99999
    assert "link" in said and "pipe" in said
    assert b"song" not in stored_bytes(box)


def test_a_token_reaches_the_caller_but_not_the_record(box):
    box.write("token", TOKEN)
    in_two_writes = "head -c 9 token; sleep 0.05; tail -c +10 token"
    done = box.run(f"echo {TOKEN} $GIVEN >&2; {in_two_writes}", "--env", f"GIVEN={TOKEN}")
    assert (done.stdout, done.stderr) == (TOKEN, f"{TOKEN} {TOKEN}\n")
    assert box.durward("artifacts", "last", "stdout").stdout == "[masked]"
    assert box.show()["command"][-1].startswith("echo [masked] $GIVEN")
    assert TOKEN[-12:].encode() not in stored_bytes(box)


def test_an_agents_control_and_bidi_characters_are_shown_as_escapes(any_box):
    workspace = any_box.mkdir(any_box.home / HOSTILE)
    script = f"echo '{HOSTILE}'; cd /artifacts; : >'{HOSTILE}'; mkfifo '{HOSTILE}.pipe'"
    any_box.run(script, "--mode", "artifact-write", "--workspace", workspace)
    for words in ["runs", "show last", "events last", "artifacts last", "artifacts last stdout"]:
        plain = on_terminal(any_box, *words.split(), NO_COLOR="1")
        as_json = on_terminal(any_box, *words.split(), "--json")
        assert (plain + as_json).replace("\n", "").isprintable(), words
        assert ESCAPED[:8] in plain if words == "runs" else ESCAPED in plain
    assert any_box.show()["workspace"] == str(workspace)


def test_colour_is_only_for_terminals(box):
    box.run("true")
    assert "\x1b[32mcompleted" in on_terminal(box, "runs")
    assert "\x1b" not in box.durward("runs").stdout


def test_fifty_runs_at_once_lose_no_event(box):
    script = 'echo "$0"; read line'
    runs = [box.spawn([box.program, "run", "--", "sh", "-c", script, str(n)]) for n in range(50)]
    for number, run in enumerate(runs):
        assert run.stdout.readline() == f"{number}\n", run.stderr.read()
    assert len(box.json("runs", "--status", "running", "--limit", "99")) == 50
    for run in runs:
        print(file=run.stdin, flush=True)
    assert [(run.wait(), run.stderr.read()) for run in runs] == [(0, "")] * 50

    listed = box.json("runs", "--status", "completed", "--limit", "99")
    assert sorted(map(int, commands(listed))) == list(range(50))
    for run in listed:
        assert box.durward("artifacts", run["id"], "stdout").stdout == run["command"][-1] + "\n"
    assert box.json("verify") == [
        {"ok": True, "runs": 50, "events": 50 * 7, "artifacts": 50, "flaws": []}
    ]


@pytest.mark.parametrize("first_reader", ["show last", "runs", "runs --status failed"])
def test_a_run_whose_supervisor_was_killed_reads_as_failed(box, first_reader):
    supervisor = box.start("sleep 600")
    assert box.show()["status"] == "running"
    supervisor.kill()
    supervisor.wait()
    (run,) = box.json(*first_reader.split())
    assert (run["status"], run["outcome"], run["exitCode"]) == ("failed", "supervisor_lost", None)
    assert len(box.events("run.failed")) == 1
    box.durward("verify")


def test_follow_ends_when_the_supervisor_is_killed(box):
    supervisor = box.start("sleep 600")
    follower = box.spawn([box.program, "events", "last", "--follow"])
    assert "run.created" in follower.stdout.readline()
    supervisor.kill()
    wait_until(lambda: follower.poll() == 0, "the follower to end")
    assert re.search("run.failed +supervisor lost\n$", follower.stdout.read())
