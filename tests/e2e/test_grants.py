"""--read, --write and --hide, and the ways around them that must not work."""

import pytest
from harness import wait_until


def test_what_is_not_granted_is_not_there(any_box):
    secret = any_box.write(any_box.outside / "secret", "canary")
    assert "No such file" in any_box.run(f"cat {secret}", status=1).stderr
    assert any_box.run(f"cat {secret}", "--read", any_box.outside).stdout == "canary"
    assert any_box.run(f"cat {secret}", "--read=~/outside/secret").stdout == "canary"


@pytest.mark.parametrize(
    "act", ["echo new > $F", "rm $F", "mv $F $F.x", "chmod 600 $F", "truncate -s 0 $F", "touch $F"]
)
def test_a_read_grant_allows_no_change_and_a_write_grant_does(any_box, act):
    file = any_box.write(any_box.outside / "file", "old")
    before = file.stat()
    flags = ["--env", f"F={file}"]
    assert any_box.run(act, *flags, "--read", any_box.outside, status=None).returncode != 0
    assert file.stat().st_ctime_ns == before.st_ctime_ns
    any_box.run(act, *flags, "--write", any_box.outside)


def test_a_hard_link_does_not_carry_a_read_only_file_into_the_workspace(any_box):
    file = any_box.write(any_box.outside / "file", "old")
    any_box.run(f"refused 'ln {file} link'", "--read", any_box.outside)


def test_grants_nest_either_way(any_box):
    any_box.write("a/vendor/file", "old")
    any_box.write("a/vendor/out/file", "old")
    any_box.write("lock", "old")
    script = """
        refused 'touch a/vendor/file'; refused 'touch lock'; refused 'rm lock'
        refused 'mv a b'; refused 'mv a/vendor a/v'
        echo new > a/vendor/out/file; touch a/other"""
    any_box.run(script, "--read", "a/vendor", "--write", "a/vendor/out", "--read", "lock")
    assert (any_box.work / "a/vendor/out/file").read_text() == "new\n"


def test_a_write_grant_opens_a_part_of_a_read_only_workspace(any_box):
    any_box.mkdir("build")
    any_box.run("refused 'touch file'; touch build/file", "--mode", "read-only", "--write", "build")
    assert (any_box.work / "build/file").exists()


def test_a_grant_works_under_the_name_of_its_link(any_box):
    any_box.write(any_box.outside / "file", "text")
    any_box.host("ln -s outside ../alias")
    assert any_box.run("cat ../alias/file", "--read", "../alias").stdout == "text"


def test_a_link_that_a_command_could_have_made_widens_no_grant(any_box):
    any_box.write(any_box.outside / "secret", "canary")
    any_box.run("ln -s ../outside data")
    refused = any_box.run("cat data/secret", "--read", "data", status=125)
    assert f"name it: --read {any_box.outside}" in refused.stderr
    assert any_box.run("cat data/secret", "--read", any_box.outside).stdout == "canary"


@pytest.mark.parametrize(("grant", "target"), [("--read", ".env"), ("--write", ".git/hooks")])
def test_nor_does_such_a_link_unlock_a_part_of_the_workspace(any_box, grant, target):
    any_box.repository()
    any_box.write(".env", "canary")
    any_box.run(f"ln -s {target} data")
    assert "is a symlink" in any_box.run("true", grant, "data", status=125).stderr


def test_no_symlink_leads_out(any_box):
    secret = any_box.write(any_box.outside / "secret", "canary")
    any_box.host("ln -s ../outside/secret leaf; ln -s ../outside parent; ln -s ../outside/new gap")
    script = """
        for name in leaf parent/secret /proc/1/root$PWD/leaf /proc/self/root/..$PWD/leaf; do
            cat $name || true; echo new > $name || true
        done; echo new > gap || true"""
    assert any_box.run(script).stdout == ""
    assert (secret.read_text(), list(any_box.outside.iterdir())) == ("canary", [secret])
    assert any_box.run(script, "--write", any_box.outside).stdout.startswith("canary")
    assert (any_box.outside / "new").exists()


def test_a_directory_swapped_for_a_link_during_launches_never_leads_out(any_box):
    any_box.write(any_box.outside / "secret", "canary")
    any_box.write("data/secret", "plain")
    swap = """if 1:
        import ctypes, os
        os.symlink("../outside", "other")
        print(flush=True)
        while True:
            ctypes.CDLL(None).renameat2(-100, b"data", -100, b"other", 2)"""
    any_box.spawn(["/usr/bin/python3", "-c", swap]).stdout.readline()
    script = "cat data/secret other/secret ../outside/secret"
    seen = [any_box.run(script, "--read", "data", status=None).stdout for _ in range(40)]
    assert not any("canary" in text for text in seen)


@pytest.mark.parametrize(
    "grant", ["--read=~", "--write=~", "--read=/", "--mode=danger-full-access"]
)
def test_the_state_is_hidden_beneath_every_grant(any_box, grant):
    any_box.run("touch ~/cache")
    state, data = any_box.state, any_box.home / ".local/share/durward"
    script = f"""
        test -d {any_box.outside}; ls -A {state}; ls -A {data}
        refused 'touch {state}/x'; refused 'mv {state} {state}2'
        refused 'mv {state.parent} {any_box.home}/moved'"""
    assert any_box.run(script, grant).stdout == ""
    any_box.durward("verify")


def test_the_state_cannot_be_granted(any_box):
    any_box.run("true")
    assert "own state" in any_box.run("true", "--read", any_box.state, status=125).stderr


def test_a_file_grant_follows_edits_and_says_when_it_is_stale(any_box):
    file = any_box.write(any_box.outside / "file", "one\n")
    script = f"read x; cat {file}; read x; refused 'echo lost >> {file}'"
    run = any_box.start(script, "--write", file)
    file.write_text("two\n")
    print(file=run.stdin, flush=True)
    assert run.stdout.readline() == "two\n"
    any_box.write(any_box.outside / "draft", "three\n").rename(file)
    assert "is stale" in run.stderr.readline()
    run.communicate("\n")
    assert run.returncode == 0
    assert any_box.events("sandbox.grant.stale")[0]["payload"]["path"] == str(file)


def test_a_device_is_granted_only_by_name(any_box):
    any_box.run("test ! -e /dev/kmsg; test ! -e /dev/mem; test ! -e /dev/console")
    assert "only by --write" in any_box.run("true", "--read", "/dev/zero", status=125).stderr
    assert any_box.run("head -c 2 /dev/zero", "--write", "/dev/zero").stdout == "\0\0"


def test_hide_takes_globs_as_gitignore_does(any_box):
    hidden = ["a.pem", "deep/er/still/b.pem", "keys/k", "top.txt"]
    for name in [*hidden, "deep/top.txt"]:
        any_box.write(name, f"{name}\n")
    script = f"cat {' '.join(hidden)} deep/top.txt 2>/dev/null || true"
    flags = ["--hide", "*.pem", "--hide", "keys/", "--hide", "./top.txt"]
    assert any_box.run(script, *flags).stdout == "deep/top.txt\n"
    assert any_box.run(script).stdout.count("\n") == 5


def test_hide_works_within_another_grant(any_box):
    any_box.write(any_box.home / ".ssh/id", "canary")
    script = f"cat {any_box.home}/.ssh/id"
    assert any_box.run(script, "--read=~").stdout == "canary"
    assert any_box.run(script, "--read=~", "--hide=~/.ssh", status=1).stdout == ""


def test_a_path_to_hide_may_be_missing_a_directory_or_a_link(any_box):
    any_box.write("dir/file", "canary")
    any_box.write("target", "canary")
    any_box.host("ln -s target link; ln -s nowhere dangling; ln -s loop loop")
    flags = [f"--hide={name}" for name in ["missing", "no/such", "dangling", "loop", "dir", "link"]]
    script = "cat dir/file link target 2>/dev/null || true; refused 'rm link'; refused 'mv dir d'"
    assert any_box.run(script, *flags).stdout == ""


def test_a_missing_path_is_hidden_once_the_host_makes_it(any_box):
    run = any_box.start("read x; cat later", "--hide", "later")
    any_box.write("later", "canary")
    wait_until(lambda: any_box.events("sandbox.guard.restored"))
    assert run.communicate("\n")[0] == ""
