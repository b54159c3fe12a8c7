"""`durward why` agrees with the cage, and its remedies work."""

import shlex

import pytest

PROBE = (
    'if test -s "$P"; then echo readable; fi; if (: >> "$P") 2>/dev/null; then echo writable; fi'
)

CASES = [
    ("file", "workspace"),
    (".env", "secret-file"),
    (".envrc", "shell-startup"),
    (".git/hooks/pre-commit", "git-hooks"),
    ("../outside/file", "not-granted"),
    ("link", "not-granted"),
    ("/usr/bin/env", "system"),
    ("/etc/passwd", "cage-identity"),
]


@pytest.fixture
def project(box):
    box.repository()
    for name in ["file", ".env", ".envrc", ".git/hooks/pre-commit", "../outside/file"]:
        box.write(name, "text")
    box.host("ln -s ../outside/file link")
    return box


def really(box, path, *flags):
    words = box.run(PROBE, "--env", f"P={path}", *flags).stdout.split()
    return ("readable" in words, "writable" in words)


@pytest.mark.parametrize(("path", "rule"), CASES)
def test_the_verdict_is_what_a_command_finds(project, path, rule):
    (verdict,) = project.json("why", path)
    assert verdict["rule"] == rule
    assert (verdict["readable"], verdict["writable"]) == really(project, path)


@pytest.mark.parametrize(
    "path", [".env", ".envrc", ".git/hooks/pre-commit", "../outside/file", "link"]
)
def test_the_remedy_allows_it(project, path):
    (verdict,) = project.json("why", path)
    flags = shlex.split(verdict["remedy"].split(" or ")[-1])
    assert really(project, path, *flags) == (True, True)
    assert project.json("why", *flags, path)[0]["writable"]


def test_it_takes_the_options_of_run(project):
    assert (
        project.json("why", "--mode", "read-only", "file")[0]["remedy"] == "--mode workspace-write"
    )
    assert project.json("why", "--hide", "f*", "file")[0]["rule"] == "hide"


def test_it_says_when_no_flag_helps(box):
    box.run("true")
    assert "no flag changes that" in box.durward("why", "--read=~", box.state).stdout


def test_it_never_suggests_the_home_for_a_path_that_is_missing(box):
    (verdict,) = box.json("why", "~/.ssh/id")
    assert (verdict["remedy"], verdict["note"]) == (None, "there is no such file")


def test_it_warns_of_a_name_that_would_be_set_aside(box):
    assert "set aside" in box.durward("why", ".vscode/tasks.json").stdout


def test_it_knows_that_root_has_no_special_powers(root_box):
    root_box.write("theirs", "text", 0o600)
    root_box.host("chown 54321 theirs")
    (verdict,) = root_box.json("why", "theirs")
    assert (verdict["readable"], verdict["rule"]) == (False, "permissions")
    root_box.run("refused 'cat theirs'")


def test_it_starts_and_records_nothing(project):
    project.durward("why", "file")
    assert project.json("runs") == []
    assert not (project.work / ".git/commondir").exists()
