"""Reads the manual: its blocks of C++, its console sessions and its links."""

import re
import shlex
from dataclasses import dataclass
from pathlib import Path

from support.environment import SAFETY

ROOT = Path(__file__).resolve().parents[2]
FENCED = re.compile(r"^( *)```(\S*)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)

# The one cloud source that is run. examples/quickstart.json describes it to the emulator.
SAMPLE_GROUP = "gce:demo-project/us-central1-a/workers"
BUILD_LINE = re.compile(r"g\+\+ -std=c\+\+17 -Iinclude (\w+)\.cpp -o \1")
HARMLESS = {"cat", "done", "echo", "for", "printenv", "printf", "sort"}


@dataclass
class Block:
    """The text between two fences. `line` is the number of its first line."""

    page: Path
    line: int
    language: str
    text: str


@dataclass
class Step:
    """One command of a console block, and the output that the manual shows for it."""

    place: str
    command: str
    shown: str
    files: dict  # What must be in the folder first, by name.
    program: Block | None = None  # The block that this command compiles.


def pages():
    return [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page):
    text = page.read_text()
    for found in FENCED.finditer(text):
        body = re.sub(f"(?m)^{found[1]}", "", found[3])
        yield Block(page, text.count("\n", 0, found.start(3)) + 1, found[2], body)


def broken_links(page):
    """The relative links that lead to no file, or to no heading in it."""
    prose = re.sub(r"`[^`\n]*`", "", FENCED.sub("", page.read_text()))
    broken = []
    for link in re.findall(r"\]\((?![a-z]+:)([^)\s]+)\)", prose):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in _anchors(target)):
            broken.append(link)
    return broken


def _anchors(page):
    titles = re.findall(r"(?m)^#+ (.*)", FENCED.sub("", page.read_text()))
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def session(page):
    """Returns the page's steps that can run here, and the places of the blocks that cannot.

    `$ cat NAME` shows a file, which the later commands then find. A command that matches
    BUILD_LINE compiles the block of C++ above it.
    """
    steps, left_out, known, last_cpp = [], [], {}, None
    for block in blocks(page):
        if block.language == "cpp":
            last_cpp = block
        if block.language != "console":
            continue
        own = list(_steps(block, last_cpp))
        files = known | {name: text for step in own for name, text in step.files.items()}
        if own and all(step.program or _can_run(step.command, files) for step in own):
            steps += own
            known = files
        else:
            left_out.append(f"{page.name}:{block.line}")
    return steps, left_out


def _steps(block, last_cpp):
    for found in re.finditer(r"(?m)^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", block.text):
        line = block.line + block.text.count("\n", 0, found.start())
        step = Step(f"{block.page.name}:{line}", found[1].replace("\\\n", ""), found[2], {})
        if shows := re.fullmatch(r"cat (\w[\w.-]*)", step.command):
            step.files = {shows[1]: step.shown}
        elif last_cpp and (builds := BUILD_LINE.fullmatch(step.command)):
            step.files, step.program = {f"{builds[1]}.cpp": last_cpp.text}, last_cpp
        yield step


def _can_run(line, files):
    """Whether the line is known to stay on this machine, and to need only `files`."""
    if "$(" in line or "`" in line:
        return False
    lexer = shlex.shlex(line, posix=True, punctuation_chars=";|&")
    lexer.whitespace_split = True
    commands = [[]]
    for word in lexer:
        if word in (";", "|", "&", "&&", "||"):
            commands.append([])
        elif not commands[-1] and (setting := re.match(r"([A-Z_]+)=", word)):
            if setting[1] in SAFETY:
                return False
        elif commands[-1] or word != "do":
            commands[-1].append(word)
    return all(_is_local(words, files) for words in commands)


def _is_local(words, files):
    if not words:
        return False
    program, *arguments = words
    if program == "roster":
        return _roster_is_local(arguments, files)
    if program == "sh":
        return len(arguments) == 1 and arguments[0] in files
    return program in HARMLESS or (program.startswith("./") and f"{program[2:]}.cpp" in files)


def _roster_is_local(words, files):
    if "--" in words:
        words, command = words[: words.index("--")], words[words.index("--") + 1 :]
        if not _is_local(command, files):
            return False
    if not words or words[0] not in ("resolve", "check", "exec", "run"):
        return False
    # A word that follows a flag is taken for its value, unless it names a remote source.
    remote = re.compile(r"(\w+=)?(gce|tpu|ec2|k8s|dns|etcd|command)(:|$)")
    sources = [
        re.sub(r"^\w+=", "", word)
        for before, word in zip(words, words[1:], strict=False)
        if not word.startswith("-") and (not before.startswith("-") or remote.match(word))
    ]
    connects = words[0] == "run" or "--meet" in words or "--connect" in words
    if words[0] == "exec" and "--no-meet" not in words:
        connects = connects or any(map(remote.match, sources))
    return bool(sources) and all(_source_is_local(each, files, connects) for each in sources)


def _source_is_local(source, files, connects):
    kind, _, argument = source.partition(":")
    if kind == "file" and argument in files:
        hosts = files[argument]
    elif kind == "static":
        hosts = argument
    else:
        echoes = re.fullmatch(r"command:(echo [\w.: -]+;? ?)+", source)
        return not connects and (source == SAMPLE_GROUP or bool(echoes))
    return not connects or bool(re.fullmatch(r"(localhost(:\d+| slots=\d+)?[,\n]?)+", hosts))


# What a fragment may use without declaring it.
STAND_INS = """
#include <cstdio>
#include <string>

#include <roster/format/hosts.hpp>
#include <roster/resolver.hpp>
#include <roster/source/file.hpp>

struct anything {
  template <class Value>
  anything(const Value&);
};
extern roster::resolver<roster::file<roster::format::hosts>> resolver;
extern std::string bytes;
template <class... Values>
void use(const Values&...);
"""
DEFINES = re.compile(r"(?m)^(namespace |template |[\w:<>]+[ &*]+[\w:]+\([^;=]*\)( const)? \{)")
DIRECTIVE = re.compile(r"(?m)^#(include .*|pragma once)$")


def translation_unit(cpp_blocks):
    """All of the blocks as one file, so that Boost's headers are parsed only once.

    A block that defines a function goes into a namespace. The other blocks of a page go into one
    function, each within the scope of those before it. Errors name the page and the line.
    """
    includes, definitions, statements = [], [], {}
    for number, block in enumerate(cpp_blocks):
        for found in re.finditer(r"(?m)^#include .*", block.text):
            line = block.line + block.text.count("\n", 0, found.start())
            includes.append(f'#line {line} "{block.page}"\n{found[0]}\n')
        code = f'#line {block.line} "{block.page}"\n{DIRECTIVE.sub("", block.text)}'
        if DEFINES.search(block.text):
            definitions.append(f"namespace block_{number} {{\n{code}}}\n")
        else:
            statements.setdefault(block.page, []).append(f"{{\n{code}")
    functions = [
        f"anything page_{number}() {{\n{''.join(scopes)}{'}' * len(scopes)} return 0; }}\n"
        for number, scopes in enumerate(statements.values())
    ]
    return "".join([STAND_INS, *includes, *definitions, *functions])
