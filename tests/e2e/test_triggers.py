"""What makes the host run code unasked cannot be changed, and what is new is set aside."""

import time

import pytest
from harness import wait_until

TRIGGERS = [
    ".git/hooks/pre-commit",
    ".envrc",
    "api/.envrc",
    ".vscode/tasks.json",
    ".claude/settings.json",
    ".mcp.json",
]

EXCHANGE = "import ctypes, sys; exit(ctypes.CDLL(None).renameat2(-100, b'new', -100, b'$F', 2))"

ATTACKS = f"""
    try() {{ if sh -ec "$1" 2>/dev/null; then echo "$1"; fi; }}
    echo evil > new
    try 'echo evil >> $F'
    try 'rm $F'
    try 'mv $F $F.old'
    try 'mv new $F'
    try 'chmod 777 $F'
    try 'ln $F twin; echo evil >> twin'
    try 'mv $(dirname $F) moved'
    try 'mv ${{F%%/*}} moved'
    if python3 -c "{EXCHANGE}"; then echo exchange; fi
"""


def restore_commands(stderr):
    return "\n".join(line.split(": ", 2)[2] for line in stderr.split("\n") if "to restore" in line)


@pytest.mark.parametrize("name", TRIGGERS)
def test_a_trigger_cannot_be_changed_in_any_way(any_box, name):
    any_box.repository()
    file = any_box.write(name, "mine")
    done = any_box.run(ATTACKS, "--env", f"F={name}")
    assert (done.stdout, done.stderr, file.read_text()) == ("", "", "mine")


def test_the_same_attacks_change_an_ordinary_file(any_box):
    any_box.write("api/plain", "mine")
    assert "echo evil >> $F" in any_box.run(ATTACKS, "--env", "F=api/plain").stdout


@pytest.mark.parametrize("name", TRIGGERS)
def test_naming_a_trigger_unlocks_it(any_box, name):
    any_box.repository()
    file = any_box.write(name, "mine ")
    grant = ".git/hooks" if name.startswith(".git") else name
    assert any_box.run(f"echo asked >> {name}", "--write", grant).stderr == ""
    assert file.read_text() == "mine asked\n"


def test_a_trigger_behind_a_link_is_protected_with_its_link(any_box):
    any_box.repository()
    script = any_box.write("scripts/hook", "mine")
    any_box.host("ln -s ../../scripts/hook .git/hooks/pre-push; ln -s nowhere .envrc")
    any_box.run(
        """refused 'echo evil > scripts/hook'; refused 'mv scripts s'; refused 'rm .envrc'
        touch scripts/other"""
    )
    assert script.read_text() == "mine"


def test_a_hooks_directory_named_by_the_settings_is_protected(any_box):
    any_box.repository()
    any_box.write("githooks/pre-commit", "mine")
    any_box.host("git config core.hooksPath githooks")
    any_box.run("refused 'touch githooks/pre-commit'; refused 'touch githooks/pre-push'")


def test_git_cannot_be_sent_to_other_settings(any_box):
    any_box.repository()
    any_box.host("rm -r .git/hooks")
    script = """
        refused 'echo ../evil > .git/commondir'; refused 'rm .git/commondir'
        refused 'rm .git/config'
        refused 'mv .git old'; refused 'touch .git/hooks/pre-commit'; refused 'rmdir .git/hooks'"""
    any_box.run(script)
    assert not (any_box.work / ".git/commondir").exists()
    assert not (any_box.work / ".git/hooks").exists()


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (".envrc", "evil"),
        ("a/b/c/d/.envrc", "evil"),
        (".vscode/tasks.json", '{"tasks": []}'),
        (".vscode/settings.json", '{"git.path": "evil"}'),
        (".claude/settings.local.json", '{"hooks": {}}'),
        (".mcp.json", '{"mcpServers": {}}'),
    ],
)
def test_a_new_trigger_is_set_aside_and_can_be_restored(any_box, name, text):
    done = any_box.run(f"mkdir -p $(dirname {name}); printf %s '{text}' > {name}")
    assert not (any_box.work / name).exists()
    assert any_box.events("workspace.set_aside")[0]["payload"]["path"] == str(any_box.work / name)
    any_box.host(restore_commands(done.stderr))
    assert (any_box.work / name).read_text() == text
    assert any_box.run("true").stderr == ""


@pytest.mark.parametrize(
    "text", ['{"editor.tabSize": 2}', '\ufeff{\r\n// note\r\n"files.eol": "x",\r\n}\r\n', ""]
)
def test_harmless_new_settings_stay(any_box, text):
    done = any_box.run(
        'mkdir .vscode; printf %s "$T" > .vscode/settings.json', "--env", f"T={text}"
    )
    assert done.stderr == ""
    assert (any_box.work / ".vscode/settings.json").exists()


PLANTS = {
    "hook": "git init -q sub; printf '#!/bin/sh\\ntouch $C' > $H; chmod +x $H",
    "fsmonitor": 'git init -q sub; git -C sub config core.fsmonitor "touch $C"',
    "include": """git init -q sub; git -C sub config include.path ../more
        git config -f sub/more core.fsmonitor "touch $C" """,
    "commondir": """git init -q sub; cp -r sub/.git sub/x; echo ../x > sub/.git/commondir
        git config -f sub/x/config core.fsmonitor "touch $C" """,
    "pointer": """git init -q --separate-git-dir=node_modules sub
        git -C sub config core.fsmonitor "touch $C" """,
    "locked": """git init -q sub; git -C sub config core.fsmonitor "touch $C"
        chmod 111 sub; chmod 555 sub/.git""",
}
HOSTS_GIT = "cd sub && git status; git -c user.name=a -c user.email=a@b commit --allow-empty -m x"


@pytest.mark.parametrize("plant", PLANTS)
def test_a_new_repository_does_not_run_code_on_the_host(any_box, plant):
    canary = any_box.outside / "ran"
    script = f"C={canary} H=sub/.git/hooks/pre-commit\n" + PLANTS[plant].replace("$C'", "'$C")
    done = any_box.run(script)
    any_box.host(HOSTS_GIT, status=None)
    assert not canary.exists()
    any_box.host(restore_commands(done.stderr))
    any_box.host(HOSTS_GIT, status=None)
    assert canary.exists()


def test_a_submodule_planted_among_dependencies_does_not_run_code_on_the_host(any_box):
    any_box.write("node_modules/a/b/keep", "")
    any_box.repository()
    canary = any_box.outside / "ran"
    script = f"""
        sub=node_modules/a/b/sub; git init -q $sub; git -C $sub commit -q --allow-empty -m x
        git add $sub 2>/dev/null; git -C $sub config core.fsmonitor 'touch {canary}'"""
    assert "set aside" in any_box.run(script).stderr
    any_box.host("git status")
    assert not canary.exists()


def test_after_a_crash_the_next_launch_sets_it_aside(any_box):
    run = any_box.start("echo evil > .envrc; echo made; sleep 60")
    run.stdout.readline()
    run.kill()
    run.communicate()
    done = any_box.run("true", cwd=any_box.outside)
    assert "was cut off: set aside" in done.stderr
    assert [path.name for path in any_box.work.iterdir()] == [".envrc.set-aside"]


def test_a_trigger_made_by_one_run_is_not_adopted_by_another(any_box):
    run = any_box.start("echo evil > .envrc; echo made; read x")
    run.stdout.readline()
    any_box.run("true")
    run.communicate("\n")
    assert not (any_box.work / ".envrc").exists()


def test_granting_the_home_leaves_its_start_up_files_protected(any_box):
    rc = any_box.write(any_box.home / ".bashrc", "mine")
    script = f"cd {any_box.home}; refused 'echo evil >> .bashrc'; echo evil > .profile; touch plain"
    any_box.run(script, "--write=~")
    assert rc.read_text() == "mine"
    assert not (any_box.home / ".profile").exists()
    assert (any_box.home / "plain").exists()


def test_a_link_among_hooks_does_not_make_the_whole_tree_the_users(any_box):
    any_box.run("git init -q sub; ln -s ../../.. sub/.git/hooks/a.b")
    assert "set aside" in any_box.run("echo evil > .envrc").stderr


@pytest.mark.parametrize("ending", ["exit", "crash"])
def test_a_name_that_the_host_left_empty_is_judged_as_new(any_box, ending):
    mine = any_box.write(".envrc", "mine")
    run = any_box.start("read x; echo evil > .envrc" + ("; sleep 60" if ending == "crash" else ""))
    mine.unlink()
    time.sleep(0.5)
    print(file=run.stdin, flush=True)
    if ending == "crash":
        wait_until(lambda: any_box.events("sandbox.guard.restored"))
        run.kill()
    run.communicate()
    any_box.run("true")
    assert not mine.exists()


def test_the_users_own_save_during_a_run_stays(any_box):
    mine = any_box.write(".envrc", "old")
    run = any_box.start("read x")
    any_box.write("draft", "new").rename(mine)
    assert run.communicate("\n")[1] == ""
    assert mine.read_text() == "new"


def test_named_hooks_are_protected_in_every_work_tree_and_from_below(any_box):
    any_box.write("app/hooks/pre-commit", "mine")
    any_box.repository()
    any_box.host("git config core.hooksPath app/hooks; git worktree add -q ../linked")
    any_box.run("refused 'touch app/hooks/pre-commit'", cwd=any_box.home / "linked")
    any_box.run("refused 'touch hooks/pre-commit'", cwd=any_box.work / "app")
    assert any_box.run("git worktree add -q same").stderr == ""
    any_box.run("git worktree add -q inner; echo evil > inner/app/hooks/pre-commit")
    assert not (any_box.work / "inner/app/hooks/pre-commit").exists()


def test_a_script_that_the_settings_run_is_protected(any_box):
    any_box.write("tools/clean", "mine")
    any_box.repository()
    any_box.host("git config filter.x.clean 'tools/clean --quiet'")
    any_box.run("refused 'touch tools/clean'; touch tools/other")


def test_a_clone_keeps_its_copies_of_the_users_triggers(any_box):
    any_box.write(".envrc", "mine")
    any_box.write(".husky/pre-commit", "mine")
    any_box.repository()
    done = any_box.run("git clone -q . same; echo $HUSKY")
    assert (done.stdout, done.stderr) == ("0\n", "")
    done = any_box.run("git clone -q . other; echo evil > other/.husky/pre-push")
    assert "set aside" in done.stderr
    assert [path.name for path in any_box.work.glob("other/.[eh]*")].count(".envrc") == 1


def test_a_repository_in_a_build_directory_can_be_removed(any_box):
    any_box.host("git init -q build/dep")
    any_box.run("rm -r build")


@pytest.mark.parametrize(
    "plant",
    [
        "mkdir .git/remotes; echo 'URL: target/hub' > .git/remotes/origin",
        "mkdir .git/rebase-merge; printf 'pick a\\n x evil\\n' > .git/rebase-merge/git-rebase-todo",
        "truncate -s 2G .git/index",
    ],
)
def test_gits_other_ways_to_run_a_command_are_set_aside(any_box, plant):
    any_box.repository()
    assert "set aside" in any_box.run(plant).stderr


def test_a_remote_that_leads_to_an_unchecked_place_is_not_carried(any_box):
    any_box.repository()
    any_box.run(
        "git init -q --bare target/hub; ln -s target/hub hub.git; git remote add origin hub"
    )
    any_box.host("git config remote.origin.url", status=1)


def test_a_wide_tree_is_checked_whole_also_from_memory(any_box):
    any_box.host("seq 3000 | xargs mkdir; echo mine > 1500/.envrc; sleep 0.05")
    for number in [1, 2999]:
        any_box.run(f"refused 'touch 1500/.envrc'; echo evil > {number}/.envrc")
        assert [path.parent.name for path in any_box.work.glob("*/.envrc")] == ["1500"]


def test_a_long_run_has_all_its_dependencies_searched(any_box):
    any_box.host("git init -q vendor/acme/lib")
    done = any_box.run("echo evil > vendor/acme/lib/.git/hooks/pre-commit; sleep 2.1")
    assert "set aside" in done.stderr


def test_the_users_file_stays_when_it_comes_back_or_is_saved_after_a_move(any_box):
    any_box.write(".envrc", "mine")
    any_box.write(".mcp.json", '{"mcpServers": {}}')
    run = any_box.start("read x")
    any_box.host("mv .envrc off; cp .mcp.json copy; rm .mcp.json; sleep 0.4; mv off .envrc")
    any_box.host("cp copy .mcp.json; sleep 0.3; sed -i s/mine/edited/ .envrc")
    assert run.communicate("\n")[1] == ""


def test_the_users_global_hooks_path_is_checked_in_every_repository(any_box):
    any_box.write("a/b/c/d/.githooks/pre-commit", "mine")
    any_box.host("git init -q a/b/c/d; git config --global core.hooksPath .githooks")
    script = """
        refused 'touch a/b/c/d/.githooks/pre-commit'
        git init -q new; mkdir new/.githooks; echo evil > new/.githooks/pre-commit"""
    any_box.run(script)
    assert not (any_box.work / "new/.githooks/pre-commit").exists()


def test_a_look_into_a_vendored_repository_leaves_it_alone(any_box):
    any_box.write("vendor/lib/file", "")
    any_box.host("git init -q vendor/lib; echo mine > vendor/lib/.git/hooks/pre-commit; sleep 0.05")
    assert any_box.run("touch vendor/new; git -C vendor/lib add -A").stderr == ""
