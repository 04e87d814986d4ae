"""The completion scripts in the real shells, and the man page in mandoc."""

import os
import pty
import re
import select
import subprocess

import pytest
from support.processes import run

# Each shell with its completion loaded. Ctrl-T then prints the line between marks, and clears it.
SETUP = {
    "bash": (
        ["bash", "--norc", "-i"],
        "source <(roster completion bash); "
        """bind -x '"\\C-t": echo "<<$READLINE_LINE"">>"; READLINE_LINE=' """,
    ),
    "zsh": (
        ["zsh", "-f", "-i"],
        "autoload -U compinit; compinit -D -u; source <(roster completion zsh); "
        """show() { print "<<$BUFFER"">>"; BUFFER= }; zle -N show; bindkey '^T' show""",
    ),
}
COMPLETED = {
    "roster wor": "roster world-size",
    "roster help dist": "roster help dist-test",
    "roster run --max-back": "roster run --max-backoff",
    "roster resolve --format tf": "roster resolve --format tf-config",
    "roster resolve --order=top": "roster resolve --order=topology",
    "roster doctor --format t": "roster doctor --format text",
    "roster run --nproc-per-node g": "roster run --nproc-per-node gpu",
    "roster exec sky": "roster exec skypilot",
    "roster exec -v k": "roster exec -v k8s:",
    "roster run --secret-file only": "roster run --secret-file only-file",
    "roster completion f": "roster completion fish",
    "roster up --meet-p": "roster up --meet-p",
    "roster run --grace sky": "roster run --grace sky",
    "roster run -- echo --max-back": "roster run -- echo --max-back",
}


@pytest.fixture
def shell_options(roster, tmp_path):
    (tmp_path / "only-file").touch()
    path = f"{roster.path.parent}:{os.environ['PATH']}"
    return {"cwd": tmp_path, "env": roster.env({"PATH": path, "TERM": "dumb"})}


def line_shown(terminal):
    seen = b""
    while not (found := re.search(rb"<<(roster.*?)>>", seen)):
        assert select.select([terminal], [], [], 30)[0], seen
        seen += os.read(terminal, 4096)
    return found[1].decode().rstrip(" =")


@pytest.mark.parametrize("shell", SETUP)
def test_the_tab_key_completes(shell, shell_options, processes):
    command, setup = SETUP[shell]
    terminal, other_end = pty.openpty()
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], other_end)
    started = processes.start(command, **streams, **shell_options)
    os.write(terminal, f"{setup}; echo '<<roster' 'is ready>>'\n".encode())
    while line_shown(terminal) != "roster is ready":
        pass
    shown = {}
    for typed in COMPLETED:
        os.write(terminal, f"{typed}\t\x14".encode())
        shown[typed] = line_shown(terminal)
    started.kill()
    os.close(terminal)
    os.close(other_end)
    assert shown == COMPLETED


def test_fish_completes(shell_options):
    for typed, completed in COMPLETED.items():
        script = f"roster completion fish | source; complete -C '{typed}'"
        lines = run(["fish", "--no-config", "-c", script], **shell_options).stdout.splitlines()
        last = typed.split()[-1]
        offered = [line.split("\t")[0] for line in lines if line.startswith(last)]
        assert offered == ([] if typed == completed else [completed.split()[-1]]), typed


def test_another_shell_is_wrong_usage(roster):
    assert '"csh" is not one of bash, zsh, fish' in roster("completion", "csh", status=2).stderr


def test_the_man_page_is_valid_and_has_every_flag_of_the_help(roster):
    page = roster("man").stdout
    linted = subprocess.run(
        ["mandoc", "-Tlint", "-Wwarning"], input=page, text=True, capture_output=True, check=False
    )
    # The page has no date, so that two builds of it are the same.
    assert [line for line in linted.stdout.splitlines() if "missing date" not in line] == []

    text = re.sub(".\b", "", run(["mandoc", "-Tascii"], stdin=page, env=roster.env()).stdout)
    names = re.findall(r"(?m)^  ([a-z-]+)  ", roster("--help").stdout.split("Subcommands:")[1])
    assert "run" in names

    def section_of(name):
        return re.search(rf"(?ms)^roster {name}\n(.*?)^\S", text)[1]

    for name in names:
        section = section_of(name)
        section += "".join(map(section_of, re.findall(r"same as for roster ([a-z-]+)", section)))
        for flag in re.findall(r"--[a-z_-]+", roster(name, "--help").stdout):
            assert flag in section, name
