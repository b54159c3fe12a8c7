"""Which tools a run gets, which programs they start, and where they may write."""

import json
import re
from pathlib import Path

import pytest
from calls import UNASKED, WRITE, call, refusal
from hosts import WITHOUT_CGROUPS, inject
from mcp_client import Client

READS = ["file_read", "dir_list", "search", "find"]
ADDED = ["file_move", "file_delete", "process_start", "artifact_read", "artifact_write", "ask_user"]
EVERYTHING = (*WRITE, "--allow-program", "true", *(f"--tool={name}" for name in ADDED))


def names(catalogue):
    return [tool["name"] for tool in catalogue["tools"]]


def withheld(catalogue):
    return {entry["tool"]: entry["reason"] for entry in catalogue["withheld"]}


def catalogue_on(box, host, *flags):
    return json.loads(box.call([*host, box.program, "tools", *flags, "--json"]).stdout)


@pytest.mark.parametrize(
    ("flags", "more"),
    [
        ((), []),
        (WRITE, ["file_write", "file_edit"]),
        (("--allow-program", "true"), ["run"]),
        (("--tool", "ask_user"), ["ask_user"]),
    ],
)
def test_a_run_gets_the_reads_and_what_it_asks_for(any_box, flags, more):
    (catalogue,) = any_box.json("tools", *flags)
    assert (names(catalogue), catalogue["withheld"]) == (READS + more, [])
    assert any_box.json("runs") == []


def test_tools_mcp_the_record_and_the_manual_go_by_one_registry(box):
    (catalogue,) = box.json("tools", *EVERYTHING)
    listed = Client(box, *EVERYTHING).tools()
    assert names(catalogue) == list(listed) == box.show()["confinement"]["tools"]
    manual = (Path(__file__).parents[2] / "docs/tools.md").read_text()
    rows = re.findall(r"^\| `(\w+)` \| (.*?) \| (low|medium|high|destructive) \|", manual, re.M)
    assert [(name, re.findall(r"\w+", words), risk) for name, words, risk in rows] == [
        (tool["name"], list(tool["inputSchema"]["properties"]), tool["risk"])
        for tool in catalogue["tools"]
    ]
    assert " off " not in box.durward("tools", "--all", *EVERYTHING).stdout
    for tool in catalogue["tools"]:
        assert listed[tool["name"]]["inputSchema"] == tool["inputSchema"]


def test_what_was_asked_for_in_vain_is_withheld_with_its_reason(box):
    tool = box.write(box.outside / "tool", "#!/bin/sh\n", 0o755)
    asked = ("--tool=file_move", "--allow-program=true", "--allow-program=nonesuch")
    reasons = withheld(box.json("tools", *asked, f"--allow-program={tool}")[0])
    assert "--mode workspace-write" in reasons["file_move"]
    assert "not found" in reasons["run nonesuch"]
    assert f"--read {box.outside}" in reasons[f"run {tool}"]
    flags = (*UNASKED, f"--allow-program={tool}", f"--read={box.outside}")
    assert call(box, "run", *flags, argv=[str(tool)])["exitCode"] == 0


def test_a_limit_that_cannot_be_enforced_withholds_programs_but_not_files(box):
    catalogue = catalogue_on(box, WITHOUT_CGROUPS, "--allow-program=true", "--memory=1G")
    assert names(catalogue) == READS
    assert "cgroup" in withheld(catalogue)["run"]


@pytest.mark.parametrize("fault", ["pivot_root", "landlock_restrict_self"])
def test_where_no_cage_stands_every_tool_is_withheld_and_none_is_served(box, fault):
    host = inject(f"{fault}:error=EPERM")
    catalogue = catalogue_on(box, host)
    assert (names(catalogue), list(withheld(catalogue))) == ([], READS)
    assert box.call([*host, box.program, "call", "dir_list"], status=125).stdout == ""


def test_a_misspelt_tool_starts_nothing(box):
    assert "did you mean 'file_move'" in box.durward("tools", "--tool=file_mov", status=125).stderr


@pytest.mark.parametrize("word", ["echo", "/bin/echo", "/usr/bin/echo"])
def test_a_program_goes_by_its_name_or_its_path(box, word):
    flags = (*UNASKED, "--allow-program", "echo")
    assert call(box, "run", *flags, argv=[word, "$HOME;", "*"])["stdout"] == "$HOME; *\n"


@pytest.mark.parametrize("word", ["./echo", "bin/echo", "{}/echo", "{}/cat", "cat", "echo hi", ""])
def test_no_other_program_passes_for_an_allowed_one(box, word):
    for name in "echo", "bin/echo":
        box.write(name, "#!/bin/sh\ntouch ran\n", 0o755)
    (box.work / "cat").symlink_to("/usr/bin/echo")
    flags = (*UNASKED, "--allow-program", "echo")
    error = refusal(box, "run", *flags, argv=[word.format(box.work)])
    assert "must be one of echo" in error["message"]
    box.env["PATH"] = f".:bin:{box.work}:{box.env['PATH']}"
    assert call(box, "run", *flags, argv=["echo", "real"])["stdout"] == "real\n"
    assert not (box.work / "ran").exists()


def test_a_program_that_the_agent_could_rewrite_is_withheld(box):
    box.write("build.sh", "#!/bin/sh\n", 0o755)
    (catalogue,) = box.json("tools", *WRITE, "--allow-program", "./build.sh")
    assert "outside the workspace" in withheld(catalogue)["run"]
    assert "run" in names(box.json("tools", "--allow-program", "./build.sh")[0])


def test_what_a_program_starts_is_not_matched_again(box):
    flags = (*UNASKED, "--allow-program", "env")
    assert call(box, "run", *flags, argv=["env", "echo", "hi"])["stdout"] == "hi\n"


def scopes(*words):
    return (*UNASKED, *(f"--write-scope={word}" for word in words))


def test_the_first_write_scope_that_matches_wins(box):
    flags = scopes("src/keep.c=denied", "src/**=allowed", "**=denied")
    call(box, "file_write", *flags, path="src/new.c", text="")
    for path in "src/keep.c", "README":
        assert refusal(box, "file_write", *flags, path=path, text="")["rule"] == "write-scope"
        assert not (box.work / path).exists()


def test_partial_only_admits_an_edit_and_nothing_else(box):
    box.write("a.md", "one two")
    box.write("b", "")
    (box.work / "link").symlink_to("a.md")
    flags = (*scopes("*.md=partial-only"), "--tool=file_delete", "--tool=file_move")
    assert "file_edit" in refusal(box, "file_write", *flags, path="a.md", text="")["message"]
    refusal(box, "file_write", *flags, path="link", text="")
    refusal(box, "file_delete", *flags, path="a.md")
    refusal(box, "file_move", *flags, path="a.md", to="c")
    refusal(box, "file_move", *flags, path="b", to="c.md")
    call(box, "file_edit", *flags, path="a.md", old="one", new="1")
    assert (box.work / "a.md").read_text() == "1 two"


def test_a_denied_scope_binds_processes_as_far_as_the_manifest_says(any_box):
    for name in "vendor/lib/a", "d/Cargo.lock", "notes.md":
        any_box.write(name, "kept")
    script = """
        refused 'echo >vendor/lib/a'; refused 'touch vendor/new'; refused 'mv vendor v'
        refused 'echo >d/Cargo.lock'; refused 'rm d/Cargo.lock'; refused 'mv d e'
        touch new.lock; echo >notes.md
    """
    flags = scopes("vendor/**=denied", "*.lock=denied", "*.md=partial-only")
    any_box.run(script, *flags)
    run = any_box.show()
    binds = [scope["bindsProcesses"] for scope in run["manifest"]["writeScopes"]]
    assert binds == ["wholly", "existing-files", "no"]
    assert sum("--write-scope" in gap for gap in run["confinement"]["gaps"]) == 2
    argv = ["sh", "-c", "echo >vendor/lib/a"]
    assert call(any_box, "run", *flags, "--allow-program=sh", argv=argv)["exitCode"] != 0
    assert (any_box.work / "vendor/lib/a").read_text() == "kept"


def test_an_allowed_scope_stays_writable_for_processes_within_a_denied_one(box):
    box.write("src/a", "")
    box.write("doc/b", "")
    box.run("touch src/a src/new; refused 'touch doc/b'", *scopes("src/**=allowed", "**=denied"))
    box.run("refused 'touch new'; refused 'touch src/a'", *scopes("**=denied"))
    assert box.show()["manifest"]["writeScopes"][0]["bindsProcesses"] == "wholly"
