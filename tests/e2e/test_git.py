"""Everyday git works in the cage, and only harmless settings leave it."""

import pytest
from harness import wait_until

COMMIT = "echo x >> file; git add -A; git commit -qm inside"


def snapshot(box):
    return box.host("git status -s --ignored; find . | sort").stdout


def test_a_commit_has_the_users_identity(any_box):
    any_box.repository()
    assert any_box.run(COMMIT).stderr == ""
    assert (
        any_box.host("git log -1 --format='%an %ae %s'").stdout == "Tester t@example.org inside\n"
    )


def test_init_and_clone_work_and_leave_nothing_to_report(any_box):
    any_box.identify()
    done = any_box.run(f"git init -q; {COMMIT}; git clone -q . copy; cd copy; {COMMIT}")
    assert done.stderr == ""
    assert any_box.host("git -C copy rev-list --count HEAD").stdout == "2\n"


def test_branches_merges_stashes_and_upkeep_work(any_box):
    any_box.repository()
    script = f"""
        git switch -qc topic; {COMMIT}; git switch -q main; git merge -q topic; git tag v1
        echo y > file; git stash -q; git stash pop -q; git commit -qam y; git rebase -q topic
        git gc -q; git fsck; git worktree add -q inner; cd inner; {COMMIT}"""
    assert any_box.run(script).stderr == ""
    assert any_box.host("git -C inner log -1 --format=%s").stdout == "inside\n"


def test_remotes_and_tracking_are_carried_back(any_box):
    any_box.repository()
    script = """
        git init -q --bare hub.git; git remote add hub hub.git; git push -qu hub main
        git remote add web https://example.org/a.git"""
    assert "kept the run's git settings" in any_box.run(script).stderr
    assert any_box.host("git remote; git rev-parse --abbrev-ref @{u}").stdout.split() == [
        "hub",
        "web",
        "hub/main",
    ]
    assert (any_box.work / ".git/config").read_text().endswith("\n")
    any_box.run("git remote remove web")
    assert any_box.host("git remote").stdout == "hub\n"


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("core.fsmonitor", "evil"),
        ("core.hooksPath", "hooks"),
        ("alias.st", "!evil"),
        ("include.path", "../more"),
        ("remote.a.url", "ext::evil"),
        ("remote.a.uploadpack", "evil"),
    ],
)
def test_other_settings_hold_for_the_run_and_are_reported(any_box, key, value):
    any_box.repository()
    before = (any_box.work / ".git/config").read_text()
    done = any_box.run(f"git config {key} '{value}'; git config {key}")
    assert done.stdout == f"{value}\n"
    assert (any_box.work / ".git/config").read_text() == before
    (event,) = any_box.events("workspace.config_dropped")
    any_box.host(event["payload"]["restore"])
    assert any_box.host(f"git config {key}").stdout == f"{value}\n"


def test_a_token_in_the_settings_stays_outside(any_box):
    any_box.repository()
    any_box.host(
        """git remote add origin https://me:canary@example.org/a.git
        git config http.extraHeader 'Authorization: canary'
        git config --global github.token canary"""
    )
    done = any_box.run("git config -l; cat .git/config; git remote add b https://example.org/b")
    assert "https://example.org/a.git" in done.stdout
    assert "canary" not in done.stdout
    assert (any_box.work / ".git/config").read_text().count("canary") == 2


def test_the_hosts_changes_during_a_run_are_kept_beside_the_runs(any_box):
    any_box.repository()
    run = any_box.start("read x; git remote add in https://example.org/in; git config core.pager x")
    any_box.host("git remote add out https://example.org/out")
    wait_until(lambda: any_box.events("sandbox.guard.restored"))
    run.communicate("\n")
    assert any_box.host("git remote; git config core.pager || true").stdout == "in\nout\n"


def test_git_works_in_a_linked_work_tree(any_box):
    any_box.write("file", "")
    any_box.repository()
    any_box.host("git worktree add -q ../linked")
    linked, main = any_box.home / "linked", any_box.work
    script = f"""
        {COMMIT}; git remote add web https://example.org/a.git; test ! -e {main}/file
        refused 'touch {main}/.git/hooks/pre-commit'; refused 'touch {main}/.git/HEAD'
        refused 'rm .git'; refused 'touch {main}/.git/worktrees/linked/commondir'"""
    any_box.run(script, cwd=linked)
    assert any_box.host("git log -1 --format=%s linked; git remote").stdout == "inside\nweb\n"


def test_git_works_in_and_above_a_submodule(any_box):
    any_box.identify()
    any_box.host("git init -q; git commit -q --allow-empty -m x", cwd=any_box.outside)
    any_box.repository()
    any_box.host("git -c protocol.file.allow=always submodule -q add ../outside lib")
    assert any_box.run(COMMIT, cwd=any_box.work / "lib").stderr == ""
    script = f"(cd lib; {COMMIT}); git commit -qam lib; refused 'touch .git/modules/lib/hooks/x'"
    assert any_box.run(script).stderr == ""
    assert any_box.host("git -C lib rev-list --count HEAD; git status -s").stdout == "3\n"


def test_a_pointer_is_honoured_only_if_the_repository_points_back(any_box):
    any_box.identify()
    setup = "git init -q; git commit -q --allow-empty -m canary; git worktree add -q ../theirs"
    any_box.host(setup, cwd=any_box.outside)
    for target in [".git", ".git/worktrees/theirs"]:
        any_box.write(".git", f"gitdir: {any_box.outside}/{target}\n")
        done = any_box.run(f"ls {any_box.outside}/.git", status=2)
        assert "does not point back" in done.stderr


def test_a_directory_named_worktrees_grants_nothing_above_it(any_box):
    secret = any_box.write(any_box.outside / "secret", "canary")
    work, other = (any_box.mkdir(any_box.outside / "worktrees" / name) for name in "ab")
    for git_dir in [work, other]:
        any_box.write(work / ".git", f"gitdir: {git_dir}\n")
        any_box.write(git_dir / "gitdir", f"{work}/.git\n")
        any_box.write(git_dir / "commondir", "../..\n")
        assert any_box.run(f"cat {secret}", cwd=work, status=1).stdout == ""


def test_a_run_leaves_nothing_in_the_workspace(any_box):
    any_box.repository()
    any_box.write(".env", "KEY=1")
    any_box.write("untracked", "")
    before, status = snapshot(any_box), any_box.host("git status -s --ignored").stdout
    first, second = any_box.start("read x"), any_box.start("read x; refused 'touch .git/commondir'")
    assert any_box.host("git status -s --ignored").stdout == status
    first.communicate("\n")
    second.communicate("\n")
    assert second.returncode == 0
    assert snapshot(any_box) == before
    assert not list((any_box.state / "workspaces/leases").iterdir())


def test_a_killed_run_leaves_git_as_it_was(any_box):
    any_box.repository()
    any_box.write(".env", "KEY=1")
    before, status = snapshot(any_box), any_box.host("git status -s --ignored").stdout
    run = any_box.start("sleep 60")
    run.kill()
    run.communicate()
    assert any_box.host("git status -s --ignored").stdout == status
    any_box.run("true")
    assert snapshot(any_box) == before


@pytest.mark.parametrize("format_", ["sha1", "sha256"])
def test_a_large_index_is_read_with_its_own_hash(any_box, format_):
    any_box.write(".env", "tracked")
    fill = """
        git add .env; blob=$(git rev-parse :.env)
        seq 30000 | sed "s|.*|100644 $blob\tsrc/&.c|" | git update-index --index-info"""
    any_box.host(f"git init -q --object-format={format_}; {fill}")
    done = any_box.run("cat .env")
    assert (done.stdout, done.stderr) == ("tracked", "")


def test_the_users_ignore_file_holds_inside(any_box):
    any_box.repository()
    any_box.write(any_box.home / ".config/git/ignore", "*.swp\n")
    assert any_box.run("touch a.swp b; git status -s").stdout == "?? b\n"


@pytest.mark.parametrize("mode", ["workspace-write", "read-only"])
def test_no_form_of_token_is_shown_in_any_mode(any_box, mode):
    any_box.repository()
    any_box.host(
        """git remote add a HTTPS://me:canary@example.org/a; git config http.proxy me:canary@proxy
        echo '# url = https://canary@example.org' >> .git/config"""
    )
    seen = any_box.run("git status -s; git config -l; cat .git/config", "--mode", mode).stdout
    assert "example.org/a" in seen
    assert "canary" not in seen


def test_a_renamed_remote_keeps_its_token(any_box):
    any_box.repository()
    any_box.host("git remote add old https://me:canary@example.org/a")
    assert "canary" not in any_box.run("git remote rename old new").stderr
    assert "canary" in any_box.host("git remote get-url new").stdout


def test_the_users_filters_apply_inside(any_box):
    any_box.write(".gitattributes", "*.txt filter=upper\n")
    any_box.repository()
    any_box.host("git config --global filter.upper.clean 'tr a-z A-Z'")
    assert any_box.run("echo a > a.txt; git add a.txt; git show :a.txt").stdout == "A\n"


def test_a_work_tree_that_is_out_of_sight_cannot_be_pruned(any_box):
    any_box.repository()
    any_box.host("git worktree add -q ../linked")
    any_box.run("refused 'rm .git/worktrees/linked/HEAD'; git worktree prune || true; git gc -q")
    any_box.host("git -C ../linked status")


def test_git_below_the_top_of_a_repository_is_told_the_flag(any_box):
    any_box.repository()
    below = any_box.mkdir("below")
    done = any_box.durward("run", "git", "status", cwd=below, status=128)
    assert f"add --workspace {any_box.work}\n" in done.stderr
    any_box.durward("run", "--workspace", any_box.work, "git", "status", cwd=below)


def test_a_copy_of_the_project_does_not_share_its_settings(any_box):
    any_box.repository()
    any_box.host("git remote add origin https://example.org/a")
    any_box.run("cp -a . /tmp/project; cd /tmp/project; git log; git remote remove origin || true")
    assert any_box.host("git remote").stdout == "origin\n"


def test_a_token_in_a_deep_repository_stays_outside(any_box):
    any_box.host("git init -q a/b/c/d; git -C a/b/c/d remote add o https://me:canary@example.org/a")
    assert any_box.run("git -C a/b/c/d remote get-url o").stdout == "https://example.org/a\n"
