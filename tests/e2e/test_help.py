"""--help, mistyped words, the man page, and completion in real shells."""

import os
import pty
import re
import select
import shlex
from pathlib import Path

import pytest
from calls import pending
from harness import PATIENCE

SCRIPTS = Path(__file__).resolve().parents[2] / "packaging/completion"


def commands(box):
    listed = box.durward("--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
    names = [line.split()[0] for line in listed.splitlines()]
    assert {"run", "help"} <= set(names)
    return names


def flags_in(text):
    return re.findall(r"^  (--[a-z-]+)", text, re.MULTILINE)


def examples_in(text):
    return re.findall(r"^  (\S.*)", text.split("\nExamples:\n")[1], re.MULTILINE)


def test_every_command_has_help_that_fits_a_terminal(box):
    for name in commands(box):
        text = box.durward(name, "--help").stdout
        assert text.startswith(f"Usage: durward {name}")
        assert text == box.durward("help", name).stdout == box.durward(name, "-h").stdout
        assert max(map(len, text.splitlines())) <= 80, name
    assert max(map(len, box.durward("--help").stdout.splitlines())) <= 80
    assert not box.state.exists()


def test_every_command_has_examples_that_use_only_its_own_flags(box):
    for name in commands(box):
        text = box.durward(name, "--help").stdout
        examples = examples_in(text)
        assert any(f"durward {name}" in example for example in examples), name
        for example in examples:
            own = re.split(r" -- | \| ", example.partition(f"durward {name}")[2])[0]
            assert set(re.findall(r"--[a-z-]+", own)) <= set(flags_in(text)), example


def test_with_no_arguments_the_commands_are_listed_and_nothing_succeeds(box):
    assert box.durward(status=125).stdout == box.durward("--help").stdout


@pytest.mark.parametrize(
    ("line", "saying"),
    [
        ("shwo last", "did you mean 'show'?"),
        ("help shwo", "did you mean 'show'?"),
        ("frobnicate", "see 'durward --help'"),
        ("run --memroy 1G -- true", "did you mean --memory?"),
        ("run --mode readonly -- true", "did you mean 'read-only'?"),
        ("run --mode x -- true", "it is one of: read-only "),
        ("run", "durward run -- COMMAND..."),
        ("runs --limt 3", "did you mean --limit?"),
        ("runs --limt=3", "did you mean --limit?"),
        ("runs -json", "did you mean --json?"),
        ("runs --frobnicate", "see 'durward runs --help'"),
        ("runs --limit", "--limit needs a value"),
        ("runs --limit --json", "--limit needs a value"),
        ("runs --json=yes", "--json takes no value"),
        ("show", "durward show RUN"),
        ("show last extra", "'extra' is one argument too many"),
        ("runs --\x1b[2J", r"--\x1b[2J"),
    ],
)
def test_a_mistake_gets_one_sentence_that_helps(box, line, saying):
    result = box.durward(*line.split(), status=125)
    assert result.stdout == ""
    assert result.stderr.startswith("durward: ") and result.stderr.count("\n") == 1
    assert saying in result.stderr


def test_help_that_cannot_be_written_is_a_failure(box):
    assert "No space left" in box.host("durward --help > /dev/full", status=125).stderr


def test_the_man_page_renders_without_warnings_and_has_all_of_the_help(box):
    page = box.write("durward.1", box.durward("--manual").stdout)
    man = box.call(["man", "--warnings=w", "--local-file", page], env={"MANWIDTH": "80"})
    assert man.stderr == ""
    shown = " ".join(man.stdout.split())
    for name in commands(box):
        text = box.durward(name, "--help").stdout
        usage, description = text.removeprefix("Usage: ").split("\nOptions:")[0].split("\n", 1)
        for part in (usage, description, *flags_in(text), *examples_in(text)):
            assert " ".join(part.split()) in shown
    assert "durward - run any command" in box.call(["lexgrog", page]).stdout


# Each shell loads the script as its package would have it, and then says "ready".
SHELLS = {
    "bash": (
        "bash --noprofile --rcfile ../rc",
        "rc",
        ". /usr/share/bash-completion/bash_completion; PS1='ready> '",
        {"durward.bash": ".local/share/bash-completion/completions/durward"},
    ),
    "zsh": (
        "zsh --no-globalrcs",
        ".zshrc",
        "fpath+=(~/functions); autoload compinit; compinit -u -D; bindkey -e; PS1='ready> '",
        {"_durward": "functions/_durward"},
    ),
    "fish": (
        "fish",
        ".config/fish/config.fish",
        "set fish_autosuggestion_enabled 0; function fish_prompt; echo 'ready> '; end",
        {"durward.fish": ".config/fish/completions/durward.fish"},
    ),
}


class Shell:
    """An interactive shell on a terminal."""

    def __init__(self, box, name):
        command, rc, setup, scripts = SHELLS[name]
        box.write(box.home / rc, setup + "\n")
        for script, place in scripts.items():
            box.write(box.home / place, (SCRIPTS / script).read_text())
        # Without this, fish starts parsing every man page on the machine.
        box.mkdir(box.home / ".local/share/fish/generated_completions")
        self.terminal, far_end = pty.openpty()
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), far_end)
        box.spawn(["setsid", "--ctty", *command.split()], start_new_session=False, **streams)
        os.close(far_end)
        self.read_until("ready> ")

    def read_until(self, pattern):
        shown = ""
        while not (found := re.search(pattern, shown, re.DOTALL)):
            assert select.select([self.terminal], [], [], PATIENCE)[0], shown
            shown += os.read(self.terminal, 4096).decode(errors="replace")
        return found

    def complete(self, typed):
        """Types a line and Tab, and returns the words that the line has become."""
        os.write(self.terminal, f"{typed}\t\x01printf '<%s>' \x05 END\r".encode())
        return self.read_until("<durward><(.*)><END>.*ready> ")[1].split("><")


@pytest.fixture(params=SHELLS)
def shell(box, request):
    shell = Shell(box, request.param)
    yield shell
    os.close(shell.terminal)


def assert_completes(shell, cases):
    for typed, expected in cases.items():
        words = [word.rstrip("/") for word in shell.complete(f"durward {typed}")]
        assert words == shlex.split(expected), typed


def test_tab_completes_commands_flags_and_their_values(box, shell):
    box.mkdir("some place")
    box.write("some file", "")
    cases = {
        "artif": "artifacts",
        "--vers": "--version",
        "help veri": "help verify",
        "gc --dry": "gc --dry-run",
        "runs --limit 3 --sin": "runs --limit 3 --since",
        "runs --workspace so": "runs --workspace 'some place'",
        "runs --workspace=so": "runs --workspace='some place'",
        "runs --before=la": "runs --before=last",
        "show --json la": "show --json last",
        "runs --limit so": "runs --limit so",
        "run --mode art": "run --mode artifact-write",
        "run --mode=art": "run --mode=artifact-write",
        "run --read some\\ f": "run --read 'some file'",
        "nonsense so": "nonsense so",
    }
    assert_completes(shell, cases)
    assert not box.state.exists()


def test_tab_completes_the_caged_command_as_the_shell_would(box, shell):
    box.write("notes.txt", "")
    cases = {
        "run -- sha512s": "run -- sha512sum",
        "run --env A=b:c --mode=read-only sha512s": "run --env A=b:c --mode=read-only sha512sum",
        "run -- cat not": "run -- cat notes.txt",
        "run -- durward gc --dry": "run -- durward gc --dry-run",
    }
    assert_completes(shell, cases)


def test_tab_completes_the_id_of_a_run(box, shell):
    box.run("echo 'a:b\t$(touch made)'")
    assert_completes(shell, {"show ru": f"show {box.show()['id']}"})


def test_tab_completes_verbs_tools_and_open_questions(box, shell):
    box.spawn([box.program, "call", "--tool=ask_user", "ask_user", '{"question": "Well?"}'])
    cases = {"role imp": "role import", "call dir_": "call dir_list"}
    assert_completes(shell, cases | {"answer ap": f"answer {pending(box)[0]['id']}"})
    assert not (box.work / "made").exists()
