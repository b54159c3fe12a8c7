"""Writing, editing, moving and deleting, and the previews of each."""

import hashlib
import os
import random
import re
import signal
import struct

import pytest
from harness import wait_until

from shell import Shell


def after_mounting(script):
    """A prefix that runs the shell among mounts such as the cage makes."""
    return ["unshare", "--map-root-user", "--mount", "sh", "-ec", f'{script}; exec "$0"']


def acl_for(uid):
    """user::rw- user:UID:r-- group::r-- mask::r-- other::---, as the kernel stores it."""
    entries = [(0x01, 6, -1), (0x02, 4, uid), (0x04, 4, -1), (0x10, 4, -1), (0x20, 0, -1)]
    return struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)


def tree(box):
    paths = box.work.rglob("*")
    return {str(p.relative_to(box.work)): p.is_file() and p.read_bytes() for p in paths}


def test_a_write_makes_parents_and_respects_the_umask(box):
    with Shell(box, spawn={"umask": 0o027}) as shell:
        result = shell.call("file_write", path="a/b/c", text="é\0\r\n")
        assert (result["path"], result["size"], result["created"]) == ("a/b/c", 5, True)
        assert not shell.call("file_write", path="a/b/c", text="é\0\r\n")["created"]
        assert "directory" in shell.error("file_write", path="new/", text="")["message"]
        assert "not a directory" in shell.error("file_write", path="a/b/c/d", text="")["message"]
    assert tree(box) == {"a": False, "a/b": False, "a/b/c": "é\0\r\n".encode()}
    assert [(box.work / p).stat().st_mode & 0o777 for p in ("a/b", "a/b/c")] == [0o750, 0o640]


def test_a_write_replaces_the_file_in_one_step_and_spares_its_hard_links(box):
    os.link(box.write("a", "old"), box.outside / "twin")
    with Shell(box) as shell:
        shell.call("file_write", path="a", text="new")
    assert tree(box) == {"a": b"new"}
    assert (box.outside / "twin").read_text() == "old"


def test_a_shell_that_is_killed_in_a_write_leaves_nothing(box):
    box.write("a", "old")
    inject = ["strace", "-qo", os.devnull, "-e", "inject=fchmod:signal=KILL"]
    shell = Shell(box, prefix=inject)
    shell.send("file_write", path="a", text="new")
    assert shell.process.wait(10) == -9
    assert tree(box) == {"a": b"old"}


def test_a_change_by_another_program_during_a_write_is_not_overwritten(box):
    path, trace = box.write("a", "old"), box.outside / "trace"
    shell = Shell(box, prefix=["strace", "-Dqo", trace, "-e", "inject=fchmod:signal=STOP"])
    id = shell.send("file_edit", path="a", old="old", new="new")
    wait_until(lambda: "stopped by SIGSTOP" in trace.read_text())
    path.write_text("old, and more")
    shell.process.send_signal(signal.SIGCONT)
    assert shell.reply(id)["error"]["code"] == "conflict"
    assert tree(box) == {"a": b"old, and more"}


def test_a_file_system_without_nameless_files_is_written_too(root_box):
    root_box.write("a", "old")
    trace = root_box.outside / "trace"
    fault = ["-P", root_box.work, "-e", "inject=openat:error=EOPNOTSUPP:when=2"]
    shell = Shell(root_box, prefix=["strace", "-Dqo", trace, *fault])
    shell.call("file_write", path="a", text="new")
    assert re.search("O_TMPFILE.*INJECTED", trace.read_text())
    assert tree(root_box) == {"a": b"new"}


def test_in_the_cage_too_a_file_is_replaced_in_one_step(any_box):
    path = any_box.write("a", "old", mode=0o751)
    os.setxattr(path, "user.note", b"kept")
    flags = ["--mode", "workspace-write", "--approve", "all"]
    with path.open() as before:
        any_box.durward("call", *flags, "file_write", '{"path": "a", "text": "new"}')
        assert before.read() == "old"
    assert tree(any_box) == {"a": b"new"}
    assert (path.stat().st_mode & 0o777, os.getxattr(path, "user.note")) == (0o751, b"kept")


@pytest.mark.parametrize("user", ["box", "root_box"])
def test_a_change_keeps_the_metadata_but_no_privilege(request, user):
    box = request.getfixturevalue(user)
    path, plain = box.write("a", "old"), box.write("plain", "old")
    if os.geteuid() == 0:
        os.chown(path, box.uid or 4321, 4321)
    os.setxattr(path, "user.note", b"\0kept")
    os.setxattr(path, "system.posix_acl_access", acl_for(1234))
    os.setxattr(box.work, "system.posix_acl_default", acl_for(5678))
    path.chmod(0o6751)

    def metadata(file):
        attributes = {name: os.getxattr(file, name) for name in os.listxattr(file)}
        return file.stat().st_uid, file.stat().st_gid, file.stat().st_mode & 0o777, attributes

    before = metadata(path), metadata(plain)
    with Shell(box) as shell:
        shell.call("file_edit", path="a", old="old", new="n")
        shell.call("file_write", path="plain", text="n")
    assert (metadata(path), metadata(plain)) == before
    assert not path.stat().st_mode & 0o6000
    assert tree(box) == {"a": b"n", "plain": b"n"}


@pytest.mark.parametrize("user", ["box", "root_box"])
def test_a_read_only_file_is_not_replaced(request, user):
    box = request.getfixturevalue(user)
    path = box.write("a", "old", mode=0o444)
    with Shell(box) as shell:
        assert "read-only" in shell.error("file_write", path="a", text="new")["message"]
        assert "read-only" in shell.error("file_edit", path="a", old="o", new="n")["message"]
        assert path.read_text() == "old"
        path.chmod(0o644)
        shell.call("file_write", path="a", text="new")


def test_mounts_are_explained_and_a_mounted_file_is_written_in_place(box):
    for name in ("dir/protected", "dir/other", "granted", "frozen/granted"):
        box.write(name, "old text")
    mounts = """mount --bind -o ro dir/protected dir/protected; mount --bind granted granted
        mount --bind -o ro frozen frozen; mount --bind granted frozen/granted"""
    with Shell(box, prefix=after_mounting(mounts)) as shell:
        for preview in (True, False):
            for path in ("dir/protected", "frozen/new"):
                error = shell.error("file_write", path=path, text="", preview=preview)
                assert "read-only" in error["message"]
        assert "mount" in shell.error("file_move", path="granted", to="b")["message"]
        assert "mount" in shell.error("file_move", path="dir/other", to="frozen/b")["message"]
        assert "dir/protected" in shell.error("file_delete", path="dir", recursive=True)["message"]
        shell.call("file_write", path="granted", text="longer new text")
        shell.call("file_edit", path="frozen/granted", old="longer ", new="")
    assert (box.work / "granted").read_text() == "new text"
    assert tree(box)["dir/other"] == tree(box)["dir/protected"] == b"old text"
    assert len(tree(box)) == 6


def test_a_write_in_place_never_reaches_a_denied_file_by_a_hard_link(box):
    denied = box.write("denied", "old")
    os.link(denied, box.mkdir("closed") / "twin")
    (box.work / "closed").chmod(0o555)
    with Shell(box, writeScopes=[{"glob": str(denied), "access": "denied"}]) as shell:
        assert "hard links" in shell.error("file_write", path="closed/twin", text="new")["message"]
        assert denied.read_text() == "old"
        denied.unlink()
        shell.call("file_write", path="closed/twin", text="new")
    assert (box.work / "closed/twin").read_text() == "new"


def test_a_full_disk_loses_nothing(box):
    box.mkdir("small")
    box.write("granted", "")
    mounts = "mount -t tmpfs -o size=64k none small; echo old > small/a; mount -B small/a granted"
    with Shell(box, prefix=after_mounting(mounts)) as shell:
        for path in ("small/a", "small/new/b", "granted"):
            error = shell.error("file_write", path=path, text="x" * 100_000)
            assert "the disk is full" in error["message"]
        assert shell.call("dir_list", path="small")["body"] == b"a\n"
        assert shell.call("file_read", path="small/a")["body"] == b"old\n"


def test_an_artifact_is_written_only_if_its_digest_fits(box):
    content = bytes(range(256)) * 8192
    ref = "blob:" + hashlib.sha256(content).hexdigest()
    with Shell(box) as shell:
        error = shell.error("artifact_write", path="bad", contentRef=ref, body=content[1:])
        assert error["code"] == "invalid"
        shell.call("artifact_write", path="good", contentRef=ref, body=content)
    assert tree(box) == {"good": content}


def test_concurrent_edits_of_one_file_lose_nothing(box):
    path = box.write("a", "".join(f"<{n}>\n" for n in range(100)) + "." * (1 << 20))
    with Shell(box) as first, Shell(box) as second:
        shells = [first, second] * 50
        ids = [s.send("file_edit", path="a", old=f"<{n}>", new="") for n, s in enumerate(shells)]
        assert all("result" in shell.reply(id) for shell, id in zip(shells, ids, strict=True))
    assert path.read_text().rstrip(".") == "\n" * 100


def test_an_edit_changes_no_byte_outside_its_span(box):
    cases = [
        (b"a\r\nb\r\nc\r\n", "a\nb", "x\ny\nz", b"x\r\ny\r\nz\r\nc\r\n"),
        (b"a\r\nb", "b", "b\nc", b"a\r\nb\r\nc"),
        (b"a\r\nb\r\nc", "\nb", "", b"a\r\nc"),
        (b"a\r\nb\r\n", "a", "a\r\nx\ny", b"a\r\nx\r\ny\r\nb\r\n"),
        (b"a\r\nb\r\n", "a\r\n", "a\n", b"a\nb\r\n"),
        (b"a\r\nb\nc\r\nd\n", "a\nb\nc\nd", "a\nb\nx\ny\nd", b"a\r\nb\nx\r\ny\r\nd\n"),
        (b"a\r\nb\nc\r\n", "b", "b\nx", b"a\r\nb\nx\nc\r\n"),
        (b"\xef\xbb\xbfa\nb", "a", "é", b"\xef\xbb\xbf\xc3\xa9\nb"),
        (b"\xff\0a\r\xe9", "\0a", "$&\\1\0", b"\xff$&\\1\0\r\xe9"),
    ]
    with Shell(box) as shell:
        for before, old, new, after in cases:
            path = box.write("a", before)
            assert shell.call("file_edit", path="a", old=old, new=new)["size"] == len(after)
            assert path.read_bytes() == after


def test_a_failed_edit_says_why(box):
    text = b"one\r\n\tif (x)  {\r\none\r\naaa one\r\n"
    path = box.write("a", text)
    box.write("wide", "one".encode("utf-16"))
    box.write("many", "one\n" * 1000)
    reasons = {
        ("a", "two"): "no match for old; read",
        ("a", "    if (x) {"): "line 2 differs only in whitespace",
        ("a", "one"): "3 times, at lines 1, 3, 4;",
        ("a", "aa"): "2 times, at lines 4, 4;",
        ("a", ""): "empty",
        ("a", "new"): "the same",
        ("wide", "one"): "UTF-16",
        ("many", "one"): "more than 20 times",
        ("missing", "one"): "does not exist",
    }
    with Shell(box) as shell:
        for (name, old), reason in reasons.items():
            assert reason in shell.error("file_edit", path=name, old=old, new="new")["message"]
        assert path.read_bytes() == text
        result = shell.call("file_edit", path="a", old="one", new="one\none", all=True)
        assert (result["line"], result["replaced"]) == (1, 3)
    assert path.read_bytes() == text.replace(b"one", b"one\r\none")


def test_a_move_never_overwrites(box):
    box.host("echo a > a; echo b > b; mkdir dir empty; ln -s nowhere link; ln a twin")
    before = tree(box)
    with Shell(box) as shell:
        for path, to in [("a", to) for to in ("a", "b", "dir", "link", "twin")] + [
            ("dir", "empty")
        ]:
            assert shell.error("file_move", path=path, to=to)["code"] == "conflict"
        assert "itself" in shell.error("file_move", path="dir", to="dir/a/b")["message"]
        assert "directory" in shell.error("file_move", path="a", to="new/")["message"]
        assert shell.error("file_move", path="missing", to="new/a")["code"] == "not_found"
        assert shell.error("file_move", path="a", to="../outside/a")["rule"] == "write"
        assert tree(box) == before
        assert shell.call("file_move", path="a", to="new/c")["to"] == "new/c"
    assert (box.work / "new/c").read_text() == "a\n"
    assert not (box.work / "a").exists()


def test_a_directory_is_deleted_only_when_asked_and_then_whole_or_not_at_all(box):
    box.host("mkdir -p empty dir/a dir/z; touch dir/a/file dir/a.c dir/z/file; chmod 555 dir/a")
    before = tree(box)
    with Shell(box) as shell:
        assert "recursive" in shell.error("file_delete", path="dir")["message"]
        assert "dir/a/file" in shell.error("file_delete", path="dir", recursive=True)["message"]
        assert tree(box) == before
        box.host("chmod 755 dir/a")
        assert shell.call("file_delete", path="dir", recursive=True)["count"] == 6
        shell.call("file_delete", path="empty")
        assert shell.error("file_delete", path="empty")["code"] == "not_found"
    assert not tree(box)


@pytest.mark.parametrize(
    ("op", "args", "shown"),
    [
        ("file_write", {"path": "d/a", "text": "x\n"}, "@@ -1 +1 @@\n-old\n+x\n"),
        ("file_write", {"path": "e/a", "text": "x\n"}, "/dev/null\n+++ b/e/a\n@@ -0,0 +1 @@\n+x\n"),
        ("file_edit", {"path": "d/a", "old": "d", "new": "e"}, "@@ -1 +1 @@\n-old\n+ole\n"),
        ("file_move", {"path": "d", "to": "f/g"}, "move d/ -> f/g/\nmove d/a -> f/g/a\n"),
        ("file_delete", {"path": "d", "recursive": True}, "delete d/\ndelete d/a\n"),
    ],
)
def test_a_preview_changes_nothing_and_its_stamp_holds_only_for_what_it_saw(box, op, args, shown):
    box.write("d/a", "old\n")
    before = tree(box)
    with Shell(box) as shell:
        preview = shell.call(op, preview=True, **args)
        assert preview["body"].decode().endswith(shown)
        assert tree(box) == before
        box.write("d/a", "older\n")
        box.write("e/a", "")
        before = tree(box)
        assert shell.error(op, expect=preview["stamp"], **args)["code"] == "conflict"
        assert tree(box) == before
        shell.call(op, expect=shell.call(op, preview=True, **args)["stamp"], **args)
    assert tree(box) != before


def random_versions(rng):
    words = ["a\n", "b\n", "c\r\n", "\n", "-- x\n", "\\ y\n", "é", *(f"{n}\n" for n in range(9))]
    old = rng.choices(words, k=rng.choice([0, 1, 3, 20, 200]))
    new = list(old)
    for _ in range(rng.randint(1, 6)):
        at = rng.randint(0, len(new))
        new[at : at + rng.randint(0, 3)] = rng.choices(words, k=rng.randint(0, 3))
    return "".join(old), "".join(new)


@pytest.mark.parametrize("tool", ["git apply --whitespace=nowarn", "patch -sp1 --binary --fuzz=0"])
def test_a_previewed_diff_turns_the_old_file_into_the_new(box, tool):
    rng = random.Random(tool)
    versions = {f"f{n}": random_versions(rng) for n in range(150)}
    versions |= dict.fromkeys(("with space", "new\nline", 'q"', "é\t"), ("a\n", "b"))
    versions |= {"made": (None, "a"), "sub/made too": (None, "a\n"), "emptied": ("a\n", "")}
    versions["far apart"] = tuple("".join(rng.choices(["a\n", "b\n"], k=9000)) for _ in "ab")
    versions["made empty"] = (None, "")
    patch = b""
    with Shell(box) as shell:
        for name, (old, new) in versions.items():
            if old is not None:
                box.write(name, old)
            patch += shell.call("file_write", path=name, text=new, preview=True)["body"]
    box.host(tool, input=patch, text=False)
    wanted = {name: new.encode() for name, (_, new) in versions.items()}
    assert tree(box) == {**wanted, "sub": False}
