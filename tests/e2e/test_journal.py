"""Reads are answered before the database has them, and still none is lost."""

from pathlib import Path

import pytest
from calls import UNASKED, story
from harness import locked, wait_until
from mcp_client import Client

READ = ["tool.requested", "tool.allowed", "tool.started", "tool.succeeded"]


def kill(client):
    client.process.kill()
    client.process.wait()


def read_unrecorded(box, client):
    """Returns the journal, which alone holds a read that has been answered."""
    client.call("dir_list")
    (journal,) = (box.state / "journal").iterdir()
    assert journal.read_text().count("\n") == len(READ)
    return journal


def test_a_reader_sees_every_read_that_was_answered(box):
    client = Client(box)
    for count in range(1, 20):
        client.call("dir_list")
        assert story(box) == READ * count
    assert client.close() == 0
    assert list((box.state / "journal").iterdir()) == []
    box.durward("verify")


@pytest.mark.parametrize("torn", ["", 'evt_a\t1\ttool.failed\tc\ta\tb\tc\trunning\t{"to'])
def test_a_read_outlives_its_supervisor(box, torn):
    client = Client(box)
    with locked(box.state):
        journal = read_unrecorded(box, client)
        kill(client)
    journal.write_text(journal.read_text() + torn)
    box.run("true")
    run = box.json("runs", "--status", "failed")[0]["id"]
    assert (story(box, run), journal.exists()) == (READ, False)
    box.durward("verify")


def test_a_read_is_not_entered_twice_if_the_journal_was_left_after_its_commit(box):
    client = Client(box)
    with locked(box.state):
        journal = read_unrecorded(box, client)
        lines = journal.read_text()
    wait_until(lambda: not journal.read_text())
    kill(client)
    journal.write_text(lines)
    assert (story(box), box.show()["outcome"]) == (READ, "supervisor_lost")
    box.durward("verify")


def test_a_write_waits_for_the_database(box):
    client = Client(box, *UNASKED)
    with locked(box.state):
        id = client.start("file_write", path="a", text="")
        queued = f"-> FLOCK  ADVISORY  WRITE {client.process.pid} "
        wait_until(lambda: queued in Path("/proc/locks").read_text())
        assert not (box.work / "a").exists()
    assert not client.result(id)["isError"]


def test_a_read_that_cannot_be_written_down_is_not_made(box):
    box.write("a", "canary")
    client = Client(box)
    box.write(box.state / "journal", "in the way")
    assert "canary" not in str(client.failure("file_read", path="a"))
    assert client.process.wait(20) == 125
