"""Untracked .env files are out of sight, and git never takes a mask for one."""

import os

import pytest
from harness import ORDINARY_UID, wait_until

HIDDEN = [".env", ".env.local", ".ENV.production", "api/.env", "apps/web/.env.test", ".env~"]
SHOWN = [".env.example", ".env.local.sample", "a/b/c/.env", "node_modules/pkg/.env", ".envoy"]


@pytest.mark.parametrize("mode", ["workspace-write", "read-only"])
def test_env_files_near_the_top_are_hidden(any_box, mode):
    for name in HIDDEN + SHOWN:
        any_box.write(name, f"{name}\n")
    done = any_box.run(f"cat {' '.join(HIDDEN + SHOWN)}", "--mode", mode)
    assert done.stdout.split() == SHOWN
    assert sorted(any_box.show()["confinement"]["hidden"]) == sorted(
        str(any_box.work / name) for name in HIDDEN
    )


def test_root_can_run_beside_a_directory_that_is_closed_to_its_cage(root_box):
    closed = root_box.write("theirs/.env", "canary").parent
    os.chown(closed, ORDINARY_UID, ORDINARY_UID)
    closed.chmod(0o700)
    process = root_box.start("read _; refused 'cat theirs/.env'")
    closed.chmod(0o755)
    assert ("canary" in process.communicate("\n")[0], process.returncode) == (False, 0)


def test_naming_one_shows_it(any_box):
    any_box.write(".env", "KEY=1\n")
    assert any_box.run("cat .env; refused 'echo >> .env'", "--read", ".env").stdout == "KEY=1\n"
    any_box.run("echo MORE=2 >> .env", "--write", ".env")
    assert (any_box.work / ".env").read_text() == "KEY=1\nMORE=2\n"


def test_a_tracked_env_file_is_an_ordinary_file(any_box):
    any_box.write(".env", "DEBUG=1\n")
    any_box.repository()
    assert any_box.run("cat .env; echo MORE=1 >> .env; git commit -qam x").stdout == "DEBUG=1\n"


def test_a_virtual_environment_named_env_is_left_alone(any_box):
    any_box.write(".env/pyvenv.cfg", "home")
    assert any_box.run("cat .env/pyvenv.cfg").stdout == "home"


def test_a_secret_behind_a_symlink_or_a_hard_link_is_hidden_too(any_box):
    any_box.write("config/real", "canary")
    any_box.write("api/.env", "canary")
    any_box.host("ln -s config/real .env; mkdir -p x/y/z; ln api/.env x/y/z/twin")
    assert any_box.run("cat .env config/real api/.env x/y/z/twin").stdout == ""


@pytest.mark.parametrize(
    "act",
    [
        "echo x > api/.env",
        "rm api/.env",
        "mv api/.env api/plain",
        "ln api/.env plain && test -s plain",
        "mkdir -p a/b/c; mv api a/b/c",
        "touch new; mv new api/.env",
        "umount api/.env",
    ],
)
def test_a_secret_cannot_be_changed_or_moved_out_of_hiding(any_box, act):
    secret = any_box.write("api/.env", "canary")
    assert any_box.run(act, status=None).returncode != 0
    assert secret.read_text() == "canary"
    assert any_box.run("grep -rs canary . || true").stdout == ""


def test_files_move_freely_in_and_out_of_a_secrets_directory(any_box):
    any_box.write("api/.env", "canary")
    any_box.write("file", "")
    move = "import os; os.rename('file', 'api/file'); os.link('api/file', 'back')"
    any_box.run(f'python3 -c "{move}"')


def test_git_neither_sees_nor_commits_a_mask(any_box):
    any_box.write("readme", "text")
    any_box.repository()
    any_box.write(".env", "canary")
    script = """
        git status -s; touch new; git add -A; git commit -qm new
        refused 'git add -f .env'; git stash -qu; git clean -fdq"""
    assert any_box.run(script).stdout == ""
    assert any_box.host("git ls-files").stdout.split() == ["new", "readme"]
    assert (any_box.work / ".env").read_text() == "canary"


def test_a_repository_made_inside_does_not_take_the_mask(any_box):
    any_box.write(".env", "canary")
    assert any_box.run("git init -q; touch new; git add -A; git ls-files").stdout == "new\n"


@pytest.mark.parametrize("glob", ["key.pem", "certs"])
def test_a_tracked_file_that_is_hidden_is_not_committed_empty(any_box, glob):
    any_box.write("certs/key.pem", "tracked text")
    any_box.write("readme", "")
    any_box.repository()
    any_box.run("echo x > readme; git add -A; git commit -qam change", "--hide", glob)
    assert any_box.host("git show HEAD:certs/key.pem").stdout == "tracked text"
    assert any_box.host("git status -s").stdout == ""


def test_a_secret_that_a_run_made_tracked_stays_hidden(any_box):
    any_box.repository()
    any_box.write(".env", "canary")
    forge = "git update-index --add --cacheinfo 100644,$(git hash-object -w /dev/null),.env"
    assert "git rm --cached" in any_box.run(forge).stderr
    assert any_box.run("cat .env").stdout == ""


def test_the_mask_is_put_back_after_the_hosts_save(any_box):
    any_box.write("api/.env", "old")
    run = any_box.start("read x; cat api/.env; refused 'rm api/.env'")
    any_box.write("api/draft", "canary").rename(any_box.work / "api/.env")
    (event,) = wait_until(lambda: any_box.events("sandbox.guard.restored"))
    assert event["payload"]["path"] == str(any_box.work / "api/.env")
    assert run.communicate("\n")[0] == ""
    assert run.returncode == 0


def test_the_mask_is_put_back_after_the_host_replaces_its_directory(any_box):
    any_box.write("api/.env", "old")
    run = any_box.start("read x; cat api/.env")
    any_box.write(any_box.outside / "api/.env", "canary")
    any_box.host("rm -r api; mv ../outside/api api")
    restored = lambda: str(any_box.events("sandbox.guard.restored"))  # noqa: E731
    wait_until(lambda: "api/.env" in restored())
    assert run.communicate("\n")[0] == ""


def test_a_secret_cannot_be_kept_from_the_next_launch_by_permissions(any_box):
    any_box.write("api/.env", "canary")
    any_box.run("chmod 111 api")
    assert "canary" not in any_box.run("chmod 755 api; cat api/.env", status=None).stdout


def test_a_file_that_a_run_made_and_tracked_is_hidden_until_the_user_names_it(any_box):
    any_box.repository()
    assert "now tracks" in any_box.run("touch .env .env.test; git add -f .env .env.test").stderr
    any_box.write(".env", "canary")
    any_box.write(".env.test", "plain")
    assert any_box.run("cat .env .env.test").stdout == "plain"
    any_box.run("true", "--read", ".env")
    assert any_box.run("cat .env").stdout == "canary"


def test_a_stale_part_of_a_split_index_tracks_nothing(any_box):
    any_box.write(".env", "canary")
    any_box.host(
        "git init -q; git add .env; git update-index --split-index; git rm -q --cached .env"
    )
    assert any_box.run("cat .env").stdout == ""


def test_a_tracked_file_that_was_missing_for_a_run_stays_shown(any_box):
    any_box.write(".env", "plain")
    any_box.repository()
    any_box.run("rm .env; touch new; git add new")
    any_box.host("git checkout -q .env")
    assert any_box.run("cat .env").stdout == "plain"
