"""The README and docs/: the C++ compiles, the commands print what is shown, and the links work."""

import json
import os
import re

import pytest
from support import manual
from support.manual import ROOT
from support.processes import run

SESSIONS = {page: manual.session(page)[0] for page in manual.pages()}
PROGRAMS = [step.program for steps in SESSIONS.values() for step in steps if step.program]


def as_case(page):
    compiles = any(step.program for step in SESSIONS[page])
    return pytest.param(page, id=page.name, marks=[pytest.mark.compiles] if compiles else [])


def is_compiled_elsewhere(block):
    """Whether the block is a page's own program, or is quoted from a file that is built anyway."""
    folders = (ROOT / "examples", ROOT / "tests/packaging/consumer")
    sources = (path for folder in folders for path in folder.rglob("*.[ch]pp"))
    quoted = any(block.text in path.read_text() for path in sources)
    return quoted or block in PROGRAMS


def untimed(text):
    """Without the figures of the line that divides a job's time."""
    return re.sub(r"rounds in .*", lambda line: re.sub(r"[\d.]+", "N", line[0]), text)


@pytest.fixture
def replay(roster, request, tmp_path):
    """Runs a page's steps in one folder, and compares what they print with what it shows."""

    def call(steps):
        env = {
            "PATH": f"{roster.path.parent}:{os.environ['PATH']}",
            "ROSTER_RUN_ID": f"manual-{os.getpid()}",  # The manual's meetings use the usual port.
        }
        if any(manual.SAMPLE_GROUP in step.command for step in steps):
            emulator = request.getfixturevalue("emulator")
            emulator.apply(json.loads((ROOT / "examples/quickstart.json").read_text()))
            env |= emulator.env()
        (tmp_path / "include").symlink_to(ROOT / "include")
        for step in steps:
            for name, text in step.files.items():
                (tmp_path / name).write_text(text)
            shell = ["bash", "-o", "pipefail", "-c", f"exec 2>&1; {step.command}"]
            done = run(shell, env=roster.env(env), cwd=tmp_path, status=None, timeout=180)
            assert untimed(done.stdout) == untimed(step.shown), f"{step.place}: {step.command}"
            assert (done.returncode != 0) == ("roster: error:" in step.shown), step.place

    return call


@pytest.fixture
def compile_blocks(tmp_path):
    def call(blocks):
        unit = tmp_path / "manual.cpp"
        unit.write_text(manual.translation_unit(blocks))
        run(["g++", "-std=c++17", "-fsyntax-only", f"-I{ROOT}/include", unit], timeout=600)

    return call


@pytest.fixture
def page(tmp_path):
    """Writes a page of the test's own."""

    def write(text):
        (tmp_path / "page.md").write_text(text)
        return tmp_path / "page.md"

    return write


def test_every_link_leads_somewhere():
    broken = {
        each.name: manual.broken_links(each) for each in [*manual.pages(), ROOT / "CHANGELOG.md"]
    }
    assert {name: links for name, links in broken.items() if links} == {}


def test_the_readme_lists_every_page():
    linked = re.findall(r"\]\((docs/[^)#]+)", (ROOT / "README.md").read_text())
    assert set(manual.pages()[1:]) - {ROOT / path for path in linked} == set()


def test_the_manual_stays_short():
    """To make room, merge or leave out. Words are counted as by `wc -w`."""
    words = {each.name: len(each.read_text().split()) for each in manual.pages()}
    assert len(manual.pages()) <= 20 and sum(words.values()) <= 26_000, words


@pytest.mark.parametrize("shown", [as_case(each) for each in SESSIONS if SESSIONS[each]])
def test_commands_print_what_is_shown(replay, shown):
    replay(SESSIONS[shown])


@pytest.mark.parametrize("name", ["README.md", "docs/tutorial.md"])
def test_a_newcomers_pages_are_run_in_full(name):
    steps, left_out = manual.session(ROOT / name)
    assert steps and left_out == []


@pytest.mark.compiles
def test_every_other_example_compiles(compile_blocks):
    blocks = [block for each in manual.pages() for block in manual.blocks(each)]
    compile_blocks([b for b in blocks if b.language == "cpp" and not is_compiled_elsewhere(b)])


def test_stale_output_is_noticed(replay, page):
    stale = page("```console\n$ roster resolve static:oak --format hosts\noak:2223\n```\n")
    with pytest.raises(AssertionError, match="page.md:2"):
        replay(manual.session(stale)[0])


def test_a_stale_link_is_noticed(page):
    stale = page("# A `title`\n[a](#a-title) [b](#gone) [c](gone.md) [d](page.md)\n")
    assert manual.broken_links(stale) == ["#gone", "gone.md"]


@pytest.mark.parametrize(
    "line",
    [
        "roster resolve gce",
        "roster resolve static:oak --verbose ps=ec2:workers",
        "roster resolve 'command:az vm list'",
        "roster doctor",
        "roster run static:10.0.0.2 -- echo",
        f"roster exec {manual.SAMPLE_GROUP} --meet -- echo",
        f"roster exec {manual.SAMPLE_GROUP} -- echo",
        "roster exec static:localhost -- python train.py",
        f"GCE_METADATA_HOST= roster resolve {manual.SAMPLE_GROUP}",
        "echo $(gcloud config list)",
        "echo oak | kubectl get pods",
    ],
)
def test_a_command_that_could_leave_this_machine_is_left_out(page, line):
    assert manual.session(page(f"```console\n$ {line}\n```\n")) == ([], ["page.md:2"])
