"""The rules that the command's source code keeps, and the library's messages with it."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
COMMAND = ROOT / "examples/cli"
LITERAL = re.compile(r'"(?:[^"\\\n]|\\.)*"')
OPTION = re.compile(r'option_name\{\s*"([^"]+)"')
# The library runs other programs and gives advice on them, with their flags.
OTHER_PROGRAMS = {
    "api_error.hpp",
    "credential_chain.hpp",
    "find_config.hpp",
    "token_endpoint.hpp",
    "py_spy.hpp",
    "refusal.hpp",
    "tpu_nodes.hpp",
}


def files(folder):
    found = sorted(folder.rglob("*.[ch]pp"))
    assert found
    return found


def library_code():
    """Each header without the text that only a compiler shows, with its name."""
    for path in files(ROOT / "include"):
        code = re.sub(r"(?m)^\s*//.*|(?s:static_assert\(.*?\);)", "", path.read_text())
        yield path.name, re.sub(r'"\n\s*"', "", code)


def library_texts():
    """Each string that the library may show at run time, with its file's name."""
    for name, code in library_code():
        for text in LITERAL.findall(OPTION.sub("", code)):
            yield name, text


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


def test_the_library_names_an_option_only_as_an_option_name():
    assert [each for each in library_texts() if re.search(r"[a-z_]{5}::[a-z]", each[1])] == []


def test_the_command_has_a_flag_for_each_option_that_the_library_names():
    tables = "".join(path.read_text() for path in files(COMMAND))
    named = {each for _, code in library_code() for each in OPTION.findall(code)}
    assert "self_options::task" in named
    assert {each for each in named if f'{{"{each}", "' not in tables} == set()


def test_a_users_text_that_looks_like_an_option_stays_as_it_is(roster):
    said = roster("resolve", "file:read_options::column", status=1).stderr
    assert "read_options::column" in said and "--column" not in said
    failing = "command:echo see roster::wait_for_servers >&2; exit 1"
    assert "see roster::wait_for_servers" in roster("resolve", failing, status=1).stderr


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
