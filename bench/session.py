"""An MCP client that times only the server: it encodes before the clock and decodes after it."""

import json
import os
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from stage import Argv, Stage

Json = dict[str, Any]

HELLO = {
    "protocolVersion": "2025-11-25",
    "capabilities": {},
    "clientInfo": {"name": "bench", "version": "1"},
}
ROOM = memoryview(bytearray(64 << 20))  # for one response


class WrongAnswer(Exception):
    pass


def expect(truth: object, what: str) -> None:
    if not truth:
        raise WrongAnswer(f"expected {what}")


class Session:
    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        assert process.stdin and process.stdout
        self.pid = process.pid
        self.requests, self.responses = process.stdin.fileno(), process.stdout.fileno()
        self.last_id = 0

    def request(self, method: str, params: Json) -> tuple[Json, float]:
        """The result, and the milliseconds from the first byte sent to the last one received."""
        self.last_id += 1
        message = {"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}
        line = json.dumps(message).encode() + b"\n"
        size = 0
        start = time.perf_counter()
        os.write(self.requests, line)
        while got := os.readv(self.responses, [ROOM[size:]]):
            size += got
            if ROOM[size - 1] == ord("\n"):
                break
        elapsed = time.perf_counter() - start
        expect(got, f"a response to {method}")
        response = json.loads(bytes(ROOM[:size]))
        if "result" not in response or response["result"].get("isError"):
            raise WrongAnswer(str(response))
        return response["result"], elapsed * 1000

    def call(self, tool: str, **arguments: object) -> tuple[Json, float]:
        """The same for a tool's structured result."""
        result, elapsed = self.request("tools/call", {"name": tool, "arguments": arguments})
        return result["structuredContent"], elapsed


@contextmanager
def serving(stage: Stage, top: Path, argv: Argv) -> Iterator[Session]:
    """A server that has shaken hands and listed its tools."""
    pipe, quiet = subprocess.PIPE, subprocess.DEVNULL
    with subprocess.Popen(
        argv, cwd=top, env=stage.env, stdin=pipe, stdout=pipe, stderr=quiet
    ) as it:
        session = Session(it)
        session.request("initialize", HELLO)
        os.write(session.requests, b'{"jsonrpc":"2.0","method":"notifications/initialized"}\n')
        expect(session.request("tools/list", {})[0]["tools"], "a list of tools")
        yield session
