"""Speaks the protocol of docs/shell.md to durward-shell, which runs uncaged as a Box's user."""

import json
import select

from harness import PATIENCE

OPERATIONS = [
    *("file_read", "dir_list", "find", "search"),
    *("file_write", "file_edit", "file_move", "file_delete", "artifact_read", "artifact_write"),
    *("exec_argv", "process_start", "process_read", "process_stop"),
]


class Shell:
    """Keywords replace members of a manifest that allows all in the workspace, but no program.

    A frame is a dict; its body, if it has one, is under "body". So is a result's.
    """

    def __init__(self, box, prefix=(), spawn=None, **manifest):
        argv = [*prefix, box.program.with_name("durward-shell")]
        self.process = box.spawn(argv, text=False, bufsize=0, **(spawn or {}))
        self.unread = bytearray()
        self.last_id = 0
        self.replies = {}
        self.events = []
        work = str(box.work)
        usual = {"protocol": 1, "operations": OPERATIONS, "cwd": work}
        self.write({**usual, "read": [work], "write": [work], **manifest})
        self.answer = self.read()

    def write(self, frame, body=b""):
        """Sends a dict as a frame, or bytes as they are."""
        if isinstance(frame, dict):
            head = {**frame, "bodyBytes": len(body)} if body else frame
            frame = json.dumps(head).encode() + b"\n" + body
        rest = memoryview(frame)
        while rest:
            rest = rest[self.process.stdin.write(rest) :]

    def fill(self):
        assert select.select([self.process.stdout], [], [], PATIENCE)[0], "the shell is silent"
        more = self.process.stdout.read(1 << 16)
        assert more, f"the shell ended: {self.process.stderr.read()}"
        self.unread += more

    def read(self):
        while (end := self.unread.find(b"\n") + 1) == 0:
            self.fill()
        frame = json.loads(self.unread[:end].decode())
        size = frame.get("bodyBytes", 0)
        while len(self.unread) < end + size:
            self.fill()
        frame["body"] = bytes(self.unread[end : end + size])
        del self.unread[: end + size]
        return frame

    def send(self, op, body=b"", **args):
        """Starts a request, and returns its id."""
        self.last_id += 1
        self.write({"id": self.last_id, "op": op, **args}, body)
        return self.last_id

    def cancel(self, id):
        self.write({"cancel": id})

    def reply(self, id):
        """Waits for a request's last frame. Events on the way are kept in self.events."""
        while id not in self.replies:
            frame = self.read()
            if "event" in frame:
                self.events.append(frame)
            else:
                self.replies[frame.get("id")] = frame
        return self.replies.pop(id)

    def call(self, op, **args):
        """The result of a request that must succeed."""
        reply = self.reply(self.send(op, **args))
        assert "result" in reply, reply
        return {**reply["result"], "body": reply["body"]}

    def error(self, op, **args):
        """The error of a request that must fail."""
        reply = self.reply(self.send(op, **args))
        assert "error" in reply, reply
        return reply["error"]

    def close(self):
        """Ends the input, and sees the shell end well. A sanitizer reports leaks only then."""
        _, complaints = self.process.communicate(timeout=PATIENCE / 3)
        assert (self.process.returncode, complaints) == (0, b"")

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        if not failure and self.process.returncode is None:
            self.close()
