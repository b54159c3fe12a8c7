"""A raw MCP client for `durward mcp`, which shows every message as it is."""

import json
import os
import select
import time
from itertools import count

from harness import PATIENCE

HANDSHAKE = "2025-11-25"
STATELESS = "2026-07-28"
META = "io.modelcontextprotocol/"


def text_of(result):
    (block,) = result["content"]
    return block["text"]


class Client:
    """Starts a server in the box. With revision=None nothing is said to it yet."""

    def __init__(self, box, *flags, revision=HANDSHAKE, capabilities=None, **options):
        self.process = box.spawn([box.program, "mcp", *flags], text=False, bufsize=0, **options)
        self.ids = count(1)
        self.unread = bytearray()
        self.inbox = []  # what has come, and has not been asked for
        self.meta = {}
        hello = {
            "protocolVersion": revision,
            "clientInfo": {"name": "tester", "version": "1"},
        }
        if revision == STATELESS:
            hello["clientCapabilities"] = capabilities or {}
            self.meta = {META + key: value for key, value in hello.items()}
            self.greeting = self.request("server/discover")["result"]
        elif revision:
            hello["capabilities"] = capabilities or {}
            self.greeting = self.request("initialize", hello)["result"]
            self.notify("notifications/initialized")

    def write(self, data):
        rest = memoryview(data)
        while rest:
            rest = rest[self.process.stdin.write(rest) :]

    def post(self, **message):
        self.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")

    def notify(self, method, **params):
        self.post(method=method, params=params)

    def send(self, method, params=None, id=None):
        """Sends a request without waiting, and returns its id."""
        id = next(self.ids) if id is None else id
        params = dict(params or {})
        if self.meta:
            params["_meta"] = self.meta | params.get("_meta", {})
        self.post(id=id, method=method, params=params)
        return id

    def read(self):
        """The next message from the server, or None at the end of its output."""
        deadline = time.monotonic() + PATIENCE / 3
        scanned = 0
        while (end := self.unread.find(b"\n", scanned)) < 0:
            scanned = len(self.unread)
            left = max(deadline - time.monotonic(), 0)
            assert select.select([self.process.stdout], [], [], left)[0], "the server is silent"
            if not (more := os.read(self.process.stdout.fileno(), 1 << 20)):
                return None
            self.unread += more
        message = json.loads(self.unread[:end].decode())
        del self.unread[: end + 1]
        return message

    def receive(self, wanted=lambda message: True):
        """The first message that is wanted. Others stay in the inbox."""
        while not (found := next(filter(wanted, self.inbox), None)):
            message = self.read()
            assert message is not None, self.process.stderr.read()
            self.inbox.append(message)
        self.inbox.remove(found)
        return found

    def response(self, id):
        return self.receive(lambda message: "method" not in message and message.get("id") == id)

    def expect(self, method):
        """The server's next request or notification of that kind."""
        return self.receive(lambda message: message.get("method") == method)

    def request(self, method, params=None):
        return self.response(self.send(method, params))

    def tools(self):
        return {tool["name"]: tool for tool in self.request("tools/list")["result"]["tools"]}

    def start(self, tool, /, **arguments):
        """Calls a tool without waiting, and returns the id to give to result()."""
        return self.send("tools/call", {"name": tool, "arguments": arguments})

    def result(self, id):
        response = self.response(id)
        assert "result" in response, response
        return response["result"]

    def call(self, tool, /, **arguments):
        """The result of a call that must succeed."""
        result = self.result(self.start(tool, **arguments))
        assert not result["isError"], result
        return result

    def failure(self, tool, /, **arguments):
        """The result of a call that must be a tool error."""
        result = self.result(self.start(tool, **arguments))
        assert result["isError"], result
        return result

    def close(self):
        """Ends the input, and returns the exit status. What else came is in the inbox."""
        self.process.stdin.close()
        self.inbox += iter(self.read, None)
        return self.process.wait(PATIENCE)
