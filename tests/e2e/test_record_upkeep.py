"""verify and gc, and a record that is altered, damaged, too new or out of room."""

import errno
import os
import re
import shlex
from pathlib import Path

import pytest

FULL = "is full|No space left"
UNGUARD = "DROP TRIGGER events_no_update; DROP TRIGGER events_no_delete;"
EVERY_COMMAND = [
    "run -- touch started",
    "runs",
    "verify",
    "gc --keep 0",
    *(f"{name} last" for name in ["show", "events", "artifacts", "cancel", "pause", "resume"]),
]


def sql(box, script):
    """As the user, so that the database's side files stay theirs."""
    program = "import sqlite3, sys; db = sqlite3.connect(sys.argv[1]); "
    program += "db.executescript(sys.argv[2]); db.close()"
    box.call(["python3", "-c", program, box.state / "durward.db", script])


def leave_file(box, size):
    box.run(f"head -c {size} /dev/urandom >/artifacts/file", "--mode", "artifact-write")
    return box.show()["id"]


def footprint(box):
    return sum(path.stat().st_size for path in box.state.rglob("*") if path.is_file())


def assert_refused_in_one_sentence(box, words, cause):
    refusal = box.durward(*words.split(), status=125)
    assert refusal.stdout == ""
    (sentence,) = refusal.stderr.splitlines()
    assert re.search(cause, sentence) and str(box.state) in sentence
    assert not (box.work / "started").exists()


@pytest.mark.parametrize(
    ("change", "flaw"),
    [
        ("UPDATE events SET payload = '{}' WHERE rowid = 2", "event 2 (tool.allowed) does not"),
        ("DELETE FROM events WHERE rowid = 3", "event 3 is missing"),
        ("DELETE FROM events WHERE rowid = 7", "event 7 is missing"),
        (
            "UPDATE events SET seq = -seq WHERE rowid IN (2, 3);"
            "UPDATE events SET seq = 5 + seq WHERE seq < 0",
            "event 2 (run.started) does not",
        ),
        ("UPDATE runs SET exit_code = 0 WHERE exit_code = 1", "its exitCode is not what"),
        ("UPDATE blobs SET data = 'passed' WHERE data = CAST('failed' AS BLOB)", "(stdout): its"),
        ("DELETE FROM runs WHERE exit_code = 1", "its row is missing"),
    ],
    ids=["altered", "missing", "truncated", "reordered", "row", "artifact", "run"],
)
def test_verify_names_what_was_changed_and_passes_the_other_runs(box, change, flaw):
    box.run("printf failed; false", status=1)
    victim = box.show()["id"]
    box.run("true")
    assert box.durward("verify").stdout == "Verified 2 runs, with 13 events and 1 artifact.\n"
    sql(box, UNGUARD + change)
    (verdict,) = box.json("verify", status=1)
    (found,) = verdict["flaws"]
    assert not verdict["ok"] and found["runId"] == victim and flaw in found["message"]
    assert box.durward("verify", status=1).stdout.startswith(f"{victim} does not verify: ")
    box.durward("verify", "last")


def test_an_altered_artifact_is_not_handed_out(box):
    leave_file(box, 100_000)
    (blob,) = (box.state / "blobs").iterdir()
    blob.write_bytes(blob.read_bytes()[::-1])
    refusal = box.durward("artifacts", "last", "file", status=125)
    assert refusal.stdout == "" and "damaged" in refusal.stderr
    assert "do not match" in box.durward("verify", "last", status=1).stdout


def test_gc_removes_whole_runs_and_gives_their_space_back(box):
    old, new = leave_file(box, 3_000_000), leave_file(box, 100_000)
    assert box.json("gc")[0]["removed"] == box.json("gc", "--older-than", "1h")[0]["removed"] == []
    assert box.durward("gc", "--keep", "1", "--dry-run").stdout == f"{old}\nWould remove 1 run.\n"
    assert footprint(box) > 3_000_000
    (harvest,) = box.json("gc", "--keep", "1")
    assert harvest["removed"] == [old] and harvest["freedBytes"] > 2_900_000
    assert footprint(box) < 500_000
    assert [run["id"] for run in box.json("runs")] == [new]
    box.durward("verify")


def test_gc_spares_a_live_run_and_the_bytes_that_another_run_shares(box):
    box.run("seq 20000")
    printed = box.run("seq 20000").stdout
    kept = box.show()["id"]
    live = box.start("read line")
    assert box.durward("gc", "--keep", "1").stdout.startswith("Removed 1 run, and freed ")
    assert box.durward("artifacts", kept, "stdout").stdout == printed
    assert box.json("gc", "--older-than", "0")[0]["removed"] == [kept]
    live.communicate("\n")
    assert box.show()["status"] == "completed"
    box.durward("verify")


def overwrite(path, at, size):
    with path.open("r+b") as file:
        file.seek(at)
        file.write(b"\xa5" * size)


HARMS = {
    "newer": (lambda box, db: sql(box, "PRAGMA user_version = 99"), "newer durward"),
    "overwritten": (lambda box, db: overwrite(db, 0, 100), "is damaged"),
    "bad schema": (lambda box, db: overwrite(db, 100, 3000), "is damaged"),
    "bad tables": (lambda box, db: overwrite(db, 8192, db.stat().st_size - 8192), "is damaged"),
    "truncated": (lambda box, db: os.truncate(db, 6000), "is damaged"),
}


@pytest.mark.parametrize("harm", HARMS)
def test_a_damaged_or_newer_database_starts_nothing_and_is_left_as_it_was(box, harm):
    box.run("echo precious")
    database = box.state / "durward.db"
    sql(box, "PRAGMA wal_checkpoint(TRUNCATE)")
    sound = database.read_bytes()
    do_harm, cause = HARMS[harm]
    do_harm(box, database)
    harmed = database.read_bytes()
    for words in EVERY_COMMAND:
        assert_refused_in_one_sentence(box, words, cause)
    assert database.read_bytes() == harmed

    database.write_bytes(sound)
    assert box.durward("artifacts", "last", "stdout").stdout == "precious\n"
    box.durward("run", "--", "touch", "started")
    assert (box.work / "started").exists()


def test_a_state_directory_that_cannot_be_written_starts_nothing(box):
    box.mkdir(box.state).chmod(0o500)
    assert_refused_in_one_sentence(box, "run -- touch started", "Permission denied")


@pytest.fixture
def filler(box):
    """Puts the state directory on a small disk, and gives the name of a file to fill that with.

    The disk is a tmpfs in a mount namespace, which durward enters from here on.
    """
    unshare = ["unshare", "--map-current-user", "--mount", "--keep-caps"]
    script = 'mount -t tmpfs -o size=4m,mode=700 none "$0"; echo mounted; read line'
    holder = box.spawn([*unshare, "sh", "-ec", script, box.mkdir(box.state.parent)])
    assert holder.stdout.readline() == "mounted\n", holder.stderr.read()
    enter = f"nsenter -t {holder.pid} -U -m --preserve-credentials env -C {box.work}"
    wrapper = f'#!/bin/sh\nexec {enter} {shlex.quote(str(box.program))} "$@"\n'
    box.program = box.write(box.top / "durward", wrapper, 0o755)
    return Path(f"/proc/{holder.pid}/root{box.state.parent}/filler")


def fill(box, filler, but=0):
    full = box.host(f"cat /dev/zero >>{filler}", status=1)
    assert os.strerror(errno.ENOSPC) in full.stderr
    os.truncate(filler, filler.stat().st_size - but)


def test_a_full_disk_starts_nothing_and_loses_nothing(box, filler):
    box.run("echo precious")
    fill(box, filler)
    assert_refused_in_one_sentence(box, "run -- touch started", FULL)
    assert box.durward("artifacts", "last", "stdout").stdout == "precious\n"
    filler.unlink()
    box.run("true")
    assert box.json("verify")[0]["runs"] == 2


def test_however_little_room_is_left_a_command_starts_only_if_it_is_on_record(box, filler):
    started = 0
    for room in range(0, 256 * 1024, 8192):
        fill(box, filler, but=room)
        done = box.run("echo started", status=None)
        filler.unlink()
        assert done.returncode in (0, 125)
        assert bool(re.search(FULL, done.stderr)) == (done.returncode == 125), done.stderr
        started += done.stdout == "started\n"
        runs = box.json("runs", "--limit", "99")
        assert sum(run["startedAt"] is not None for run in runs) == started
        assert all(run["status"] in ("completed", "failed") for run in runs)
    assert started
    box.durward("verify")


def test_a_run_whose_end_cannot_be_recorded_says_so_and_reads_as_failed(box, filler):
    run = box.start("read line")
    fill(box, filler)
    assert "is full" in run.communicate("\n")[1]
    assert run.returncode == 125
    assert box.show()["status"] == "failed"
    filler.unlink()
    assert len(box.events("run.failed")) == 1
    box.durward("verify")


def test_gc_needs_a_little_room_to_make_much(box, filler):
    leave_file(box, 2_000_000)
    fill(box, filler)
    assert_refused_in_one_sentence(box, "gc --keep 0", FULL)
    assert box.json("verify")[0]["artifacts"] == 1
    fill(box, filler, but=256 * 1024)
    assert box.json("gc", "--keep", "0")[0]["freedBytes"] > 2_000_000
