"""The rows for `durward mcp`. Each checks the answers that it times."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from functools import partial
from pathlib import Path

import projects
from measure import TRUE, Job, Result, bubblewrap, interleave, timer_of
from session import Json, Session, expect, serving
from stage import Stage

Server = Callable[[Stage, Path], AbstractContextManager[Session]]

FILE = "file.c"


def durward(stage: Stage, top: Path, *flags: str) -> AbstractContextManager[Session]:
    return serving(stage, top, [str(stage.program), "mcp", *flags])


def reference(stage: Stage, top: Path) -> AbstractContextManager[Session]:
    script = stage.node_modules / "@modelcontextprotocol/server-filesystem/dist/index.js"
    return serving(stage, top, ["node", str(script), str(top)])


def checked(
    session: Session, is_right: Callable[[Json], object], tool: str, **given: object
) -> float:
    result, elapsed = session.call(tool, **given)
    expect(is_right(result), f"another result from {tool}")
    return elapsed


def run(stage: Stage) -> Result:
    top = stage.directory()
    with durward(stage, top, "--allow-program", TRUE, "--approve-up-to", "high") as session:
        call = partial(checked, session, lambda it: it["exitCode"] == 0, "run", argv=[TRUE])
        return interleave(call, timer_of(stage, bubblewrap(top)), rounds=300)


def read(reader: Callable[[Session, str], float], size: int, stage: Stage) -> Result:
    top = stage.directory()
    text = projects.source_text(stage, size)
    (top / FILE).write_text(text)
    with durward(stage, top) as ours, reference(stage, top) as theirs:
        call = partial(checked, theirs, lambda it: it["content"] == text, "read_text_file")
        rounds = min(2000, 10**8 // size)
        return interleave(partial(reader, ours, text), partial(call, path=str(top / FILE)), rounds)


def at_once(session: Session, text: str) -> float:
    return checked(
        session, lambda it: it["text"] == text, "file_read", path=FILE, maxBytes=len(text)
    )


def in_pages(session: Session, text: str) -> float:
    pages = [session.call("file_read", path=FILE)]
    while (last := pages[-1][0])["truncated"]:
        pages.append(session.call("file_read", path=FILE, byteOffset=last["nextByteOffset"]))
    expect("".join(page["text"] for page, _ in pages) == text, "the pages to make up the file")
    return sum(elapsed for _, elapsed in pages)


def ready(stage: Stage) -> Result:
    top = projects.small_repository(stage)

    def start(server: Server) -> float:
        began = time.perf_counter()
        with server(stage, top):
            return (time.perf_counter() - began) * 1000

    return interleave(partial(start, durward), partial(start, reference), rounds=20)


def resident_megabytes(root: int) -> float:
    """Of a process and all below it. A page that they share counts for each."""
    statuses = []
    for path in Path("/proc").glob("[0-9]*/status"):
        with suppress(OSError):
            statuses.append(dict(line.split(":", 1) for line in path.read_text().splitlines()))
    family = [status for status in statuses if int(status["Pid"]) == root]
    for parent in family:
        family.extend(status for status in statuses if status["PPid"] == parent["Pid"])
    return sum(int(status["VmRSS"].split()[0]) for status in family) * 1024 / 1e6


def idle_memory(stage: Stage) -> Result:
    top = projects.small_repository(stage)
    with durward(stage, top) as ours, reference(stage, top) as theirs:
        ours.call("file_read", path=".gitignore")
        theirs.call("read_text_file", path=str(top / ".gitignore"))
        time.sleep(1)
        our_size, their_size = (resident_megabytes(each.pid) for each in (ours, theirs))
    return Result(our_size, f"{our_size:.2f} MB", f"{their_size:.2f} MB")


def beside_program(
    stage: Stage, argv: list[str], lines_of: Callable[[Json], list[str]], tool: str, **given: object
) -> Result:
    top = projects.real_tree(stage)
    lines = sorted(line.removeprefix("./") for line in stage.output(top, *argv).splitlines())
    expect(lines, f"{argv[0]} to find something")
    with durward(stage, top) as session:
        call = partial(checked, session, lambda it: sorted(lines_of(it)) == lines, tool, **given)
        return interleave(call, timer_of(stage, Job(top, argv)), rounds=30)


def search(pattern: str, regex: bool, stage: Stage) -> Result:
    def lines_of(result: Json) -> list[str]:
        return ["{path}:{line}:{text}".format(**match) for match in result["matches"]]

    argv = ["/usr/bin/rg", "--line-number", *([] if regex else ["--fixed-strings"]), pattern, "."]
    return beside_program(stage, argv, lines_of, "search", pattern=pattern, regex=regex)


def find(stage: Stage) -> Result:
    glob = "*sched*.h"
    argv = ["/usr/bin/find", ".", "-name", ".git", "-prune", "-o", "-name", glob, "-print"]
    return beside_program(stage, argv, lambda result: list(result["paths"]), "find", glob=glob)
