"""Where measurements happen: an ordinary user with a scratch home and a copy of the program."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

REPO = Path(__file__).resolve().parents[1]
ORDINARY_UID = 54321

Argv = list[str]


@dataclass(frozen=True)
class Stage:
    top: Path

    @property
    def program(self) -> Path:
        return self.top / "durward"

    @property
    def c_sources(self) -> Path:
        return self.top / "base"

    @property
    def node_modules(self) -> Path:
        return self.top / "node_modules"

    @property
    def home(self) -> Path:
        return self.top / "home"

    @property
    def env(self) -> dict[str, str]:
        return {"PATH": "/usr/bin:/bin", "HOME": str(self.home), "LANG": "C.UTF-8"}

    def caged(self, *argv: str) -> Argv:
        return [str(self.program), "run", "--", *argv]

    def directory(self) -> Path:
        return Path(tempfile.mkdtemp(prefix="project-", dir=self.home))

    def output(self, cwd: Path, *argv: str) -> str:
        return subprocess.check_output(argv, cwd=cwd, env=self.env, text=True)


@contextmanager
def open_stage(program: Path) -> Iterator[Stage]:
    """If the caller is root, it stops being root for good."""
    # Not under /tmp, which the cage replaces with its own.
    with tempfile.TemporaryDirectory(prefix="durward-bench-", dir="/var/tmp") as top:
        stage = Stage(Path(top))
        shutil.copy(program, stage.program)
        shutil.copytree(REPO / "src" / "base", stage.c_sources)
        shutil.copytree(REPO / "bench" / "node_modules", stage.node_modules)
        stage.home.mkdir()
        if os.geteuid() == 0:
            for path in (stage.top, *stage.top.rglob("*")):
                os.chown(path, ORDINARY_UID, ORDINARY_UID)
            os.setgroups([])
            os.setgid(ORDINARY_UID)
            os.setuid(ORDINARY_UID)
        yield stage
