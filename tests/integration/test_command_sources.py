"""The rules that the command's source code keeps, and the library's messages with it."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
COMMAND = ROOT / "examples/cli"
LITERAL = re.compile(r'"(?:[^"\\\n]|\\.)*"')
# The library's advice on other programs has their flags.
OTHER_PROGRAMS = {
    "api_error.hpp",
    "credential_chain.hpp",
    "find_config.hpp",
    "refusal.hpp",
    "tpu_nodes.hpp",
}


def files(folder):
    found = sorted(folder.rglob("*.[ch]pp"))
    assert found
    return found


def library_texts():
    """Each string that the library may show at run time, with its file's name."""
    for path in files(ROOT / "include"):
        code = re.sub(
            r"(?m)^\s*//.*|(?s:static_assert\(.*?\);|\[\[deprecated.*?]])", "", path.read_text()
        )
        for text in LITERAL.findall(re.sub(r'"\n\s*"', "", code)):
            yield path.name, text


def test_only_the_test_cluster_reaches_into_detail():
    for path in files(COMMAND):
        if "test_cluster" not in path.parts:
            assert not re.search(r"detail/|::detail|detail::", path.read_text()), path


def test_a_kind_of_source_is_recognised_by_its_own_file_alone():
    for path in files(COMMAND):
        assert not re.search(r'kind [=!]= "|"gce"', path.read_text()) or path.name == "gce.cpp", (
            path
        )


def test_the_library_names_no_flag_of_the_command(roster):
    subcommands = re.findall(r"(?m)^  ([a-z][-a-z]+) ", roster("--help").stdout)
    flags = {
        flag
        for each in subcommands
        for flag in re.findall(r"--[-a-z]+", roster(each, "--help").stdout)
    }
    assert "--task" in flags
    for name, text in library_texts():
        if name not in OTHER_PROGRAMS:
            assert not flags.intersection(re.findall(r"--[-a-z]+", text)), (name, text)


def test_the_command_has_a_flag_for_each_option_that_the_library_names():
    tables = "".join(path.read_text() for path in files(COMMAND))
    named = {
        each
        for _, text in library_texts()
        for each in re.findall(r"\b(?!detail)[a-z_]{5,}(?:::[a-z_]+)+(?:\.[a-z_]+)?", text)
    }
    assert "self_options::task" in named
    for option in named:
        assert re.search(rf'{{"{re.escape(option)}["(]', tables), option


def test_errors_warnings_and_reports_spell_flags(roster):
    unknown = roster("exec", "static:oak,fir", "--", "true", status=1).stderr
    assert "say which task this is with --task JOB:INDEX" in unknown
    assert "--rename-job master=chief" in roster("check", "master=static:oak").stderr
    assert "such as file:PATH or gce:ZONE/GROUP" in roster("resolve", status=1).stderr
    for form in ("text", "json"):
        report = roster("doctor", "--python=none", "--format", form, status=None).stdout
        assert "--python" in report and "options::" not in report


def test_the_binary_holds_no_path_of_the_checkout(roster):
    # In the text of an assertion, clang names a lambda by its file whatever it is told.
    program = roster.path.read_bytes().replace(b"(lambda at /", b"")
    assert f"{ROOT.resolve()}/".encode() not in program
