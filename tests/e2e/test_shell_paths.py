"""Which file a request reaches: path lists, write scopes, symlinks and odd names."""

import ctypes
import fcntl
import hashlib
import os
import signal
import socket
import threading

import pytest

from shell import Shell

EMPTY_REF = "blob:" + hashlib.sha256().hexdigest()
READS = {"file_read": {}, "artifact_read": {}}
WRITES = {
    "file_write": {"text": "changed"},
    "file_edit": {"old": "secret", "new": "changed"},
    "artifact_write": {"contentRef": EMPTY_REF},
}
REMOVALS = {"file_move": {"to": "moved"}, "file_delete": {}}


def scopes(box, *pairs):
    return [{"glob": f"{box.work}/{glob}", "access": access} for glob, access in pairs]


@pytest.mark.parametrize(("op", "args"), (READS | WRITES | REMOVALS).items())
def test_a_path_outside_the_lists_is_denied_until_it_is_listed(box, op, args):
    secret = box.write(f"{box.work}-twin/file", "secret")
    rule = "read" if op in READS else "write"
    with Shell(box, read=[str(box.work)] if op in READS else ["/"]) as shell:
        for path in (str(secret), "../project-twin/file"):
            error = shell.error(op, path=path, **args)
            assert (error["code"], error["rule"]) == ("denied", rule)
            assert str(box.work) in error["message"]
    assert secret.read_text() == "secret"
    with Shell(box, **{rule: [str(box.work), str(secret.parent)]}) as shell:
        shell.call(op, path="../project-twin/file", **args)


@pytest.mark.parametrize(("op", "args"), (READS | WRITES | {"dir_list": {}}).items())
def test_no_symlink_is_followed_and_the_error_says_where_it_leads(box, op, args):
    secret = box.write(box.outside / "sub/file", "secret")
    links = {"leaf": secret, "parent": "../outside/sub", "dangling": "../outside/no/file"}
    for name, target in {**links, "chain": "leaf", "loop": "loop", "odd": "caf\udce9"}.items():
        (box.work / name).symlink_to(target)
    leads = {
        "leaf": secret,
        "chain": secret,
        "parent/file": secret,
        "parent/new/file": secret.parent / "new/file",
        "dangling": box.outside / "no/file",
        "parent/../file": box.outside / "file",
        "odd": f'"{box.work}/caf\\351"',
    }
    with Shell(box) as shell:
        for path, resolved in leads.items():
            error = shell.error(op, path=path, **args)
            assert (error["code"], error["path"]) == ("symlink", path)
            assert error["resolved"] == str(resolved)
        assert "loop of symlinks" in shell.error(op, path="loop", **args)["message"]
    assert sorted(box.outside.rglob("*")) == [secret.parent, secret]
    assert secret.read_text() == "secret"


def test_dot_dot_means_what_it_does_to_a_process(box):
    box.write("a", "text")
    box.mkdir("sub/deep")
    with Shell(box) as shell:
        assert shell.call("file_read", path="./sub//deep/../../a")["path"] == "a"
        for path in ("missing/../a", "a/../a"):
            assert shell.error("file_read", path=path)["code"] == "not_found"


def test_dot_dot_tells_nothing_of_what_lies_outside_the_lists(box):
    box.write("a", "text")
    box.mkdir(box.outside / "there")
    (box.outside / "link").symlink_to("secret")
    paths = [f"../outside/{name}/../../project/a" for name in ("there", "missing", "link")]
    with Shell(box) as shell:
        assert [shell.error("file_read", path=path).get("rule") for path in paths] == ["read"] * 3
        assert shell.call("file_read", path="../../home/project/a")["body"] == b"text"
    with Shell(box, read=[str(box.outside)]) as shell:
        assert shell.call("file_read", path=paths[0])["body"] == b"text"


@pytest.mark.parametrize(("op", "args"), (READS | {"file_edit": WRITES["file_edit"]}).items())
def test_a_lease_on_a_file_does_not_hold_the_shell_up(box, op, args):
    with open(box.write("file", "secret")) as file, Shell(box) as shell:
        fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)
        fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_WRLCK)
        error = shell.error(op, path="file", **args)
        assert (error["code"], "lease" in error["message"]) == ("conflict", True)
        fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_UNLCK)
        shell.call(op, path="file", **args)


def test_moving_or_deleting_a_symlink_acts_on_the_link(box):
    secret = box.write(box.outside / "file", "secret")
    (box.outside / "inner").symlink_to("file")
    (box.work / "link").symlink_to(box.outside)
    box.write("a", "text")
    with Shell(box) as shell:
        for op, args in REMOVALS.items():
            assert shell.error(op, path="link/inner", **args)["resolved"] == f"{box.outside}/inner"
        assert shell.error("file_move", path="a", to="link/a")["path"] == "link/a"
        assert shell.error("file_delete", path="link/", recursive=True)["code"] == "invalid"
        shell.call("file_move", path="link", to="sub/link")
        assert (box.work / "sub/link").readlink() == box.outside
        shell.call("file_delete", path="sub", recursive=True)
    assert os.listdir(box.work) == ["a"]
    assert secret.read_text() == "secret"


def test_a_directory_swapped_for_a_symlink_during_calls_lets_nothing_out(box):
    secret = box.write(box.outside / "file", "secret")
    box.write("dir/file", "plain")
    (box.work / "link").symlink_to(box.outside)
    done = threading.Event()

    def swap():
        names = [bytes(box.work / name) for name in ("dir", "link")]
        renameat2, at_cwd, exchange = ctypes.CDLL(None).renameat2, -100, 2
        while not done.is_set():
            renameat2(at_cwd, names[0], at_cwd, names[1], exchange)

    swapper = threading.Thread(target=swap)
    swapper.start()
    outcomes = []
    try:
        with Shell(box) as shell:
            while len(outcomes) < 600 or len(set(outcomes)) < 2:
                reads = [shell.send("file_read", path="dir/file") for _ in range(20)]
                writes = [shell.send("file_write", path="dir/file", text="plain") for _ in reads]
                for reply in map(shell.reply, reads + writes):
                    assert reply["body"] in (b"plain", b"")
                    outcomes.append("result" in reply)
    finally:
        done.set()
        swapper.join()
    assert list(box.outside.iterdir()) == [secret]
    assert secret.read_text() == "secret"


@pytest.mark.parametrize(("op", "args"), (READS | WRITES).items())
def test_only_files_are_opened(box, op, args):
    box.host("mkfifo fifo; mkdir dir")
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(box.work / "socket"))
    kinds = {"fifo": "FIFO", "socket": "socket", "dir": "directory", "/dev/null": "device"}
    with Shell(box, write=["/"]) as shell:
        for path, kind in {**kinds, f"/proc/{shell.process.pid}/comm": "processes"}.items():
            assert kind in shell.error(op, path=path, **args)["message"]


def test_a_path_with_a_nul_or_of_great_length_is_refused(box):
    box.write("a", "text")
    with Shell(box) as shell:
        assert "NUL" in shell.error("file_delete", path="a\0b")["message"]
        assert "NUL" in shell.error("file_move", path="a", to="b\0c")["message"]
        assert shell.error("file_read", path="a/" * 3000)["code"] == "limit"
        assert "too long" in shell.error("file_write", path="n" * 256, text="")["message"]
        shell.call("file_write", path="n" * 255, text="")
        shell.call("file_write", path="n" * 255, text="again")
    assert sorted(os.listdir(box.work)) == ["a", "n" * 255]


def test_any_name_can_be_listed_and_then_asked_for(box):
    names = [b"caf\xe9", b"two\nlines", b'"quoted"', b"back\\slash", b"\x1b[2J", "é\u202e".encode()]
    for name in names:
        box.write(os.fsdecode(name), name)
    with Shell(box) as shell:
        listing = shell.call("dir_list")
        assert listing["body"].decode().count("\n") == len(names)
        for entry, name in zip(listing["entries"], sorted(names), strict=True):
            result = shell.call("file_read", path=entry["name"])
            assert (result["path"], result["body"]) == (entry["name"], name)


def test_the_first_write_scope_that_covers_a_path_decides(box):
    for name in ("open.lock", "a.lock", "part/a"):
        box.write(name, "secret")
    rules = scopes(box, ("open.lock", "allowed"), ("**/*.lock", "denied"), ("part", "partial-only"))
    with Shell(box, writeScopes=rules) as shell:
        for op, args in (WRITES | REMOVALS).items():
            error = shell.error(op, path="a.lock", **args)
            assert error["rule"] == "write-scope"
            assert "*.lock=denied" in error["message"]
            if op != "file_edit":
                assert "only edits" in shell.error(op, path="part/a", **args)["message"]
        assert shell.error("file_move", path="open.lock", to="b.lock")["rule"] == "write-scope"
        assert shell.call("file_read", path="a.lock")["body"] == b"secret"
        shell.call("file_edit", path="part/a", old="secret", new="edited")
        shell.call("file_write", path="open.lock", text="written")
    assert (box.work / "part/a").read_text() == "edited"
    assert (box.work / "open.lock").read_text() == "written"


def test_a_directory_answers_for_all_below_it_at_both_ends(box):
    box.write("held/deep/a.lock", "")
    box.write("free/deep/a.c", "")
    rules = scopes(box, ("held/**/*.lock", "denied"), ("src/**/*.c", "denied"))
    with Shell(box, writeScopes=rules) as shell:
        for op, args in {"file_move": {"to": "b"}, "file_delete": {"recursive": True}}.items():
            assert "held/deep/a.lock" in shell.error(op, path="held", **args)["message"]
        assert "src/deep/a.c" in shell.error("file_move", path="free", to="src")["message"]
        shell.call("file_move", path="free", to="lib")
    found = {str(path.relative_to(box.work)) for path in box.work.rglob("a.*")}
    assert found == {"held/deep/a.lock", "lib/deep/a.c"}


def test_parents_are_made_only_within_the_lists_and_scopes(box):
    rules = scopes(box, ("**/*.md", "allowed"), ("docs", "allowed"), ("**", "denied"))
    unmade = box.outside / "no/granted"
    with Shell(box, write=[str(box.work), str(unmade)], writeScopes=rules) as shell:
        assert shell.error("file_write", path="new/a.md", text="")["rule"] == "write-scope"
        assert shell.error("file_write", path=f"{unmade}/a", text="")["rule"] == "write"
        shell.call("file_write", path="docs/deep/a.md", text="")
    assert os.listdir(box.work) == ["docs"]
    assert not os.listdir(box.outside)


def test_the_root_of_a_write_list_stays(box):
    inner = box.mkdir("above/inner")
    with Shell(box, write=[str(box.work), str(inner), str(box.outside)]) as shell:
        for path in (".", "above", "above/inner"):
            assert shell.error("file_delete", path=path, recursive=True)["rule"] == "write"
            assert shell.error("file_move", path=path, to="../outside/x")["rule"] == "write"
    assert inner.is_dir()
