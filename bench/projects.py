"""The workspaces that are measured in."""

import shutil
from pathlib import Path

from stage import Stage

C_COPIES = 4
MAKEFILE = """\
CFLAGS = -O2 -D_GNU_SOURCE -I$(dir $(@D))
all: $(patsubst %.c,%.o,$(wildcard */base/*.c))
"""


def fill(directory: Path, files: int, suffix: str) -> None:
    directory.mkdir(parents=True, exist_ok=True)
    for number in range(files):
        (directory / f"file{number}{suffix}").write_text(f"// {number}\n")


def commit(stage: Stage, top: Path) -> Path:
    git = ["git", "-c", "user.name=bench", "-c", "user.email=bench@localhost", "-c", "gc.auto=0"]
    for step in ("init -q -b main", "add -A", "commit -q -m start", "gc -q"):
        stage.output(top, *git, *step.split())
    return top


def small_repository(stage: Stage) -> Path:
    top = stage.directory()
    (top / ".gitignore").write_text("node_modules/\n")
    for name in ("src", "tests", "docs"):
        fill(top / name, 10, ".js")
    return commit(stage, top)


def large_repository(stage: Stage) -> Path:
    """100,000 committed files in 1,000 directories, three levels down."""
    top = stage.directory()
    for number in range(1000):
        fill(top.joinpath(*(f"part{digit}" for digit in f"{number:03}")), 100, ".c")
    return commit(stage, top)


def node_project(stage: Stage) -> Path:
    """A small repository that ignores 100,000 files in 1,000 packages of 10 directories."""
    top = small_repository(stage)
    for number in range(1000):
        package = top / "node_modules" / f"package{number}"
        for directory in (".", "lib", *(f"lib/part{part}" for part in range(8))):
            fill(package / directory, 10, ".js")
    return top


def real_tree(stage: Stage) -> Path:
    """The system's C headers, as a repository."""
    top = stage.home / "headers"
    if top.exists():
        return top
    shutil.copytree("/usr/include", top, symlinks=True)
    return commit(stage, top)


def source_text(stage: Stage, size: int) -> str:
    """So many bytes of durward's own C, ending with a newline."""
    text = "".join(path.read_text() for path in sorted(stage.c_sources.iterdir()))
    return (text * (size // len(text) + 1))[: size - 1] + "\n"


def c_project(stage: Stage) -> Path:
    """Copies of durward's own src/base."""
    top = stage.directory()
    (top / "Makefile").write_text(MAKEFILE)
    for number in range(C_COPIES):
        shutil.copytree(stage.c_sources, top / f"copy{number}" / "base")
    return commit(stage, top)
