"""The shell's search and find, beside git and grep."""

import os
import random
import threading
import time

import pytest

from shell import Shell


@pytest.fixture
def shell(box):
    with Shell(box) as started:
        yield started


def fill(box, files):
    """A dict from path to content, or paths of files that each say "hit"."""
    for path in files:
        box.write(path, files[path] if isinstance(files, dict) else "hit\n")


def lines(shell, pattern="hit", **args):
    return shell.call("search", pattern=pattern, **args)["body"].decode().splitlines()


def searched(shell, **args):
    return [match["path"] for match in shell.call("search", pattern="hit", **args)["matches"]]


def found(shell, glob="*", **args):
    return shell.call("find", glob=glob, **args)["body"].decode().splitlines()


def notes(result):
    return " ".join(result["notes"])


def test_a_match_comes_with_its_place_and_context(box, shell):
    fill(box, {"a.txt": "1\n2\nhit\n4\nhit\n6\n7\n8\nhit", "b:1-/c": "hit\n"})
    result = shell.call("search", pattern="hit", context=1)
    assert result["matches"] == [
        {"path": "a.txt", "line": 3, "text": "hit", "before": ["2"], "after": ["4"]},
        {"path": "a.txt", "line": 5, "text": "hit", "after": ["6"]},
        {"path": "a.txt", "line": 9, "text": "hit", "before": ["8"]},
        {"path": "b:1-/c", "line": 1, "text": "hit"},
    ]
    assert (result["count"], result["truncated"], result["notes"]) == (4, False, [])


@pytest.mark.parametrize("context", [0, 1, 4])
def test_random_files_give_what_grep_gives(box, shell, context):
    rng = random.Random(context)
    words = ["ab", "Ab", "ba", "c", "é", "É", " ", " ", ".", "(", "7", "\n", "\n", "x" * 9]
    names = sorted({"/".join(rng.choices(["d", "d.", "d0"], k=3)) + f"{n}f" for n in range(40)})
    for name in names:
        size = rng.choice([0, 1, 30, 300, 3000] * 4 + [120000])
        box.write(name, "".join(rng.choices(words, k=size)))
    regexes = ["^$", r"^ab.*7$", r"(ab|ba){3}c", r"c\s+7", r"[^a]7\(é", r"\(\(\.|777", "^..é$"]
    for pattern, regex in [("abab.(", 0), ("é É", 0), ("7", 0), *((each, 1) for each in regexes)]:
        folds = rng.random() < 0.5
        flags = ["-Hn", "-E" if regex else "-F", *["-i"] * folds, *[f"-C{context}"] * bool(context)]
        expected = box.call(["grep", *flags, "-e", pattern, *names]).stdout.splitlines()
        asked = {"regex": bool(regex), "ignoreCase": folds, "context": context}
        assert lines(shell, pattern, **asked) == expected, pattern


@pytest.mark.parametrize("seed", range(4))
def test_random_trees_give_what_git_lists(box, shell, seed):
    rng = random.Random(seed)
    dirs = ["/".join(rng.choices(["a", "b", ".c"], k=rng.randint(0, 3))) or "." for _ in range(25)]
    fill(box, [f"{dir}/{name}" for dir in dirs for name in ("x", "y.o", "a.x", "z z")])
    pieces = ["a", "b", "x", "*.o", "*", "**", "?.x", "[ab]", ".c", "z z "]
    box.host("git init -q")
    for path in [".git/info/exclude", *(f"{dir}/.gitignore" for dir in [".", *dirs[:8]])]:
        rules = [
            rng.choice(["", "", "!", "/", "!/"])
            + "/".join(rng.choices(pieces, k=rng.choice([1, 2, 2, 3])))
            + rng.choice(["", "", "/"])
            for _ in range(3)
        ]
        box.write(path, "\n".join(rules))
    listed = box.host("git ls-files -co --exclude-standard").stdout.splitlines()
    assert 10 < len(listed) < len(found(shell, ignored=True))
    assert [path for path in found(shell) if not path.endswith("/")] == listed
    for dir in {os.path.dirname(path) for path in listed}:
        below = [path for path in listed if path.startswith(dir and f"{dir}/")]
        assert searched(shell, path=dir or ".") == [p for p in below if ".gitignore" not in p]


def test_ignored_files_are_searched_only_when_asked_for_or_named(box, shell):
    fill(box, [".env", ".git/config", "a.log", "out/b", "out/c.log", "src/d", "src/e.log"])
    box.write(".gitignore", "*.log\nout/\n")
    assert searched(shell) == [".env", "src/d"]
    assert searched(shell, path="src") == ["src/d"]
    assert len(searched(shell, ignored=True)) == 6
    assert searched(shell, path="a.log") == ["a.log"]
    assert searched(shell, path="out") == ["out/b", "out/c.log"]
    assert "`ignored`" in notes(shell.call("find", glob="*.log"))
    assert shell.call("find", glob="d")["notes"] == []


def test_rules_come_from_as_far_up_as_the_repository_and_the_read_lists_go(box):
    fill(box, ["sub/a", "sub/b", "sub/c", "nested/.git/HEAD", "nested/a"])
    fill(box, {".gitignore": "a", "../.gitignore": "c"})
    with Shell(box, read=["/"]) as shell:
        assert searched(shell, path="sub") == ["sub/b", "sub/c"]
    box.write(".git/info/exclude", "b")
    with Shell(box, read=["/"], cwd=str(box.work / "sub")) as shell:
        assert searched(shell) == ["c"]
        assert searched(shell, path="..") == [f"{box.work}/nested/a", "c"]
    with Shell(box, read=[str(box.work / "sub")], write=[]) as shell:
        assert searched(shell, path="sub") == ["sub/a", "sub/b", "sub/c"]


def test_a_linked_work_tree_obeys_its_repositorys_excludes(box, shell):
    box.repository()
    box.host("git worktree add -q linked; echo a >.git/info/exclude")
    fill(box, ["linked/a", "linked/b"])
    assert searched(shell, path="linked") == ["linked/b"]


def test_hostile_ignore_files_neither_hang_nor_hide(box, shell):
    kinds = ["fifo", "huge", "link", "many", "slow"]
    paths = [f"{kind}/{'a' * 250}" for kind in kinds]
    fill(box, paths)
    fill(box, {"all": "*", "huge/.gitignore": "*\n", "many/.gitignore": "*\n" * 20000})
    box.write("slow/.gitignore", f"{'*a' * 100}*[!a]\n{'**/' * 1000}[!a]\n{'[' * 4000}\n" * 50)
    box.host("mkfifo fifo/.gitignore; ln -s ../all link/.gitignore")
    os.truncate(box.work / "huge/.gitignore", 1 << 36)
    result = shell.call("search", pattern="hit")
    assert [match["path"] for match in result["matches"]] == paths
    assert "4 ignore files were not obeyed" in notes(result)
    assert "too costly" in notes(result)


@pytest.mark.parametrize(
    ("glob", "expected"),
    [
        ("*.c", ".x.c a.c link.c src/b.c src/in/c.c"),
        ("*.{h,md}", "src.md src/b.h"),
        ("src/*", "src/b.c src/b.h src/in/"),
        ("src/**", "src/b.c src/b.h src/in/ src/in/c.c"),
        ("src/**/*.c", "src/b.c src/in/c.c"),
        ("./*.c", ".x.c a.c link.c"),
        ("{a.c,*/in/*}", "a.c src/in/c.c"),
        ("*/", ".git/ src/ src/in/"),
        ("WORK/src/?.h", "src/b.h"),
    ],
)
def test_a_glob_selects_names_at_any_depth_or_paths_from_the_top(box, shell, glob, expected):
    fill(box, [".x.c", "a.c", "src.md", "src/b.c", "src/b.h", "src/in/c.c", ".git/d.c"])
    box.host("ln -s src link.c; mkfifo fifo.c")
    glob = glob.replace("WORK", str(box.work))
    assert shell.call("find", glob=glob)["paths"] == expected.split()
    files = [path for path in expected.split() if (box.work / path).is_file()]
    assert searched(shell, glob=glob) == files


def test_mistakes_are_named(shell):
    def complaint(op, **args):
        error = shell.error(op, **args)
        return f"{error['code']}: {error['message']}"

    assert "parenthesis, at offset 4" in complaint("search", pattern="a(bc", regex=True)
    assert "never spans lines" in complaint("search", pattern="a\nb")
    assert "NUL" in complaint("search", pattern="a\0b")
    assert "without its ]" in complaint("find", glob="[a")
    assert "more than 256" in complaint("find", glob="{a,b}" * 200)
    assert "only below `path`" in complaint("find", glob="../*")
    assert "absolute" in complaint("find", glob="*", exclude=["a"])
    assert complaint("find", glob="*", path="gone").startswith("not_found")
    assert complaint("search", pattern="a", path="..").startswith("denied")
    assert "taken literally" in notes(shell.call("search", pattern="a|b"))


def test_files_as_people_save_them_match_as_clean_ones(box, shell):
    fill(box, {"dos": b"\xef\xbb\xbfone\r\ntwo\r\n", "latin": b"caf\xe9 \xff one\n"})
    assert lines(shell, "^(one|two)$", regex=True) == ["dos:1:one", "dos:2:two"]
    assert lines(shell, r"one\s+two", regex=True) == []
    result = shell.call("search", pattern="caf.*one$", regex=True)
    assert result["body"] == rb"latin:1:caf\xe9 \xff one" + b"\n"
    assert "not UTF-8" in notes(result)


def test_any_name_can_be_listed_and_asked_for(box, shell):
    fill(box, [os.fsdecode(b"caf\xe9/a\nb")])
    assert found(shell) == [r'"caf\351/"', r'"caf\351/a\012b"']
    assert lines(shell, path=found(shell)[1]) == [r'"caf\351/a\012b":1:hit']


def test_what_cannot_be_searched_is_counted(box, shell):
    fill(box, {"early": "\0hit\n", "late": "hit\n" * 99999 + "\0", "text": "hit\n"})
    fill(box, ["locked", "shut/a"])
    box.host("chmod 0 locked shut; mkfifo fifo")
    result = shell.call("search", pattern="hit")
    assert result["body"] == b"text:1:hit\n"
    assert "2 binary files" in notes(result)
    assert "2 files or directories could not be read" in notes(result)


def test_a_long_line_is_cut_around_its_match(box, shell):
    box.write("a", f"{'é' * 900}\n{'é' * 5000}hit{'é' * 5000}\n")
    result = shell.call("search", pattern="hit", context=1)
    assert result["matches"][0]["before"] == [f"{'é' * 250}[...]"]
    assert result["matches"][0]["text"] == f"[...]{'é' * 75}hit{'é' * 173}[...]"
    assert "Long lines are cut" in notes(result)


def test_a_line_of_any_length_is_searched_to_its_end(box, shell):
    first_piece = (4 << 20) + (32 << 10)
    box.write("a", f"{'x' * (first_piece - 2)}hit{'x' * (9 << 20)}hit end\nhit\n")
    box.write("b", f"{'x' * (9 << 20)}\nhit\n")
    assert [line[:4] for line in lines(shell)] == ["a:1:", "a:2:", "b:2:"]
    assert lines(shell, "end$", regex=True)[0].endswith("xhit end")
    assert lines(shell, "xx$", regex=True, path="a") == []
    assert lines(shell, path="b", context=1) == ["b-1-[...]", "b:2:hit"]


def test_a_regex_that_hits_its_limits_is_reported(box, shell):
    fill(box, {"a": f"aa\n{'a' * 60}!\naa\n", "b": "ab" * 9000 + "\n"})
    result = shell.call("search", pattern="^(a+b?)+$", regex=True)
    assert [(each["path"], each["line"]) for each in result["matches"]] == [("a", 1), ("b", 1)]
    assert "limits at a:2," in notes(result)


def test_the_caps_cut_the_same_sorted_results_every_time(box, shell):
    paths = sorted(f"d{n % 7}{'/.-'[n % 3]}{n % 5}/{n}" for n in range(600))
    fill(box, {path: "miss\n" * (9000 * path.endswith("77")) + "hit\n" for path in paths})
    whole = shell.call("search", pattern="hit")
    assert [match["path"] for match in whole["matches"]] == paths
    for cap in [1, 100, 5000, 7000, len(whole["body"]) - 1, len(whole["body"])]:
        result = shell.call("search", pattern="hit", maxBytes=cap, maxItems=20)
        assert result["body"] == whole["body"][: whole["body"].rfind(b"\n", 0, cap) + 1]
        assert result["truncated"] == (cap < len(whole["body"]))
        assert result["matches"] == whole["matches"][: min(20, result["count"])]
    assert found(shell, maxBytes=3000) == found(shell)[: len(found(shell, maxBytes=3000))]


def test_excluded_paths_are_neither_opened_nor_named(box):
    fill(box, ["a", "secret/b", "src/secret.pem", "src/c"])
    box.write("src/.gitignore", "c")
    exclude = [f"{box.work}/{glob}" for glob in ("secret/**", "**/*.pem", "*/.gitignore")]
    opened = [box.work / path for path in ("secret/b", "secret", "src/secret.pem")]
    for path in opened:
        path.chmod(0)
    with Shell(box) as shell:
        assert "could not be read" in notes(shell.call("search", pattern="hit"))
        result = shell.call("search", pattern="hit", exclude=exclude)
        assert result["body"] == b"a:1:hit\nsrc/c:1:hit\n"
        assert result["notes"] == ["Policy left out some paths."]
        for path in reversed(opened):
            path.chmod(0o755)
        assert found(shell, exclude=exclude) == ["a", "src/", "src/c"]
        assert searched(shell, path="secret/b", exclude=exclude) == []
        assert searched(shell, path="secret/b") == ["secret/b"]


def test_no_symlink_is_followed_even_one_swapped_in(box, shell):
    box.write(box.outside / "file", "hit outside\n")
    fill(box, ["dir/file", "file"])
    box.host(f"ln -s {box.outside} dir.link; ln -s {box.outside}/file file.link")
    assert shell.error("search", pattern="hit", path="dir.link")["code"] == "symlink"
    done = threading.Event()

    def swap():
        while not done.is_set():
            for path in (box.work / "dir", box.work / "file"):
                link, aside = path.with_suffix(".link"), box.outside / "aside"
                for source, target in ((path, aside), (link, path), (aside, link)):
                    source.rename(target)

    swapper = threading.Thread(target=swap)
    swapper.start()
    try:
        seen = {line.split(":")[2] for _ in range(500) for line in lines(shell)}
    finally:
        done.set()
        swapper.join()
    assert seen == {"hit"}


def test_procfs_and_sysfs_are_not_entered(box):
    with Shell(box, read=["/"]) as shell:
        result = shell.call("find", glob="{proc,sys,usr}/[b-k]*", path="/")
    assert "/usr/bin/" in result["paths"]
    assert all(path.startswith("/usr/") for path in result["paths"])
    assert "on procfs or sysfs" in notes(result)


def test_a_deep_tree_needs_few_descriptors(box):
    fill(box, ["d/" * 300 + "a"])
    box.host(f"mkdir -p {('e' * 200 + '/') * 25}")
    with Shell(box, prefix=["prlimit", "--nofile=32"]) as shell:
        result = shell.call("search", pattern="hit")
    assert result["count"] == 1
    assert "longer than 4095 bytes" in notes(result)


def test_a_slow_search_holds_up_no_other_and_can_be_cancelled(box, shell):
    box.write("a", f"{'a' * 17}!\n" * 200000)
    slow = shell.send("search", pattern="^(a+)+$", regex=True)
    assert found(shell) == ["a"]
    started = time.monotonic()
    shell.cancel(slow)
    assert shell.reply(slow)["error"]["code"] == "cancelled"
    assert time.monotonic() - started < 3
