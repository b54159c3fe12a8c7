"""Tool calls from a shell, and the policies that judge them."""

import json

from harness import wait_until

WRITE = ("--mode", "workspace-write")
UNASKED = (*WRITE, "--approve", "all")


def call(box, tool, *flags, status=0, **arguments):
    """The data of one call's reply."""
    words = ("call", *flags, "--json", tool, "-")
    return json.loads(box.durward(*words, input=json.dumps(arguments), status=status).stdout)


def refusal(box, tool, *flags, **arguments):
    """The error of a call that must be refused."""
    return call(box, tool, *flags, status=126, **arguments)["error"]


def policy(box, *rules, **settings):
    """Writes a policy outside the workspace, and returns the flag that names it."""
    rules = [{"reason": "the test says so", **rule} for rule in rules]
    path = box.write(box.outside / "policy.yaml", json.dumps({**settings, "rules": rules}))
    return ("--policy", str(path))


def pending(box, count=1):
    """The open questions, once there are so many."""
    wait_until(lambda: len(box.json("approvals")) == count, "a question")
    return box.json("approvals")


def story(box, run="last"):
    """The types of the events that belong to calls."""
    events = box.json("events", run)
    return [event["type"] for event in events if event["correlationId"].startswith("call_")]
