"""Checks every header that it finds under include/roster.

check_headers.py rules        includes, macros, core.hpp, and the manual's table of tiers
check_headers.py update       rewrites those two
check_headers.py alone KIND   compiles each public header alone, or each in detail
check_headers.py all KIND...  prints #include lines for core, json, net, or windows
"""

import re
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / ".packaging"))
import headers

# Includes point from a later group to an earlier one, and never both ways within one.
LAYERS = (
    [""],
    ["format", "net", "os"],
    ["aws", "google", "kube", "scheduler"],
    ["source"],
    ["ops"],
    ["compiled", "doctor", "meeting", "testing", "world_size"],
    ["run"],
)
LEVELS = {folder: level for level, folders in enumerate(LAYERS) for folder in folders}
# In the units of weight().
WORTH_PRECOMPILING = 100_000
# clang 14 drops a macro from a chain of precompiled headers if a later link uses its name for a
# variable, as the x86 intrinsics do with this one of libstdc++'s. Defining it again keeps it.
KEEP_MACRO = '#pragma push_macro("__N")\n#undef __N\n#pragma pop_macro("__N")\n'
STREAMS = {"iostream", "istream", "ostream", "sstream", "fstream", "iomanip", "regex", "locale"}
HEAP = {"string", "vector", "memory"}
BANNED = {
    "resolver.hpp": {"thread", "random", "functional"},
    "format/cluster_def_buffer.hpp": HEAP,
    "format/cluster_def_walk.hpp": HEAP,
}
# The meeting's decisions and messages, which a simulation must be able to drive.
PURE_FOLDERS = ("meeting/detail/state/", "meeting/detail/wire/")
IMPURE = re.compile(
    r"::now\(|\bfrom_now\(|<(thread|mutex|atomic|future|unistd\.h|poll\.h|sys/.*)>"
    r"|<roster/(meeting/detail/io|os/detail|net|run)/"
)
CORE = headers.FOLDER / "core.hpp"
CORE_PREAMBLE = """\
#pragma once

// What a program of the core tier uses. It leaves out source/dns.hpp, whose system header defines
// macros such as DELETE.
"""
MANUAL = headers.ROOT / "docs/installing.md"
TABLE = re.compile(r"^\| Tier \| Headers .*?\n\n", re.MULTILINE | re.DOTALL)


def folder(name):
    first, slash, _ = name.partition("/")
    return first if slash and first != "detail" else ""


def direction_faults():
    edges = {
        (folder(name), folder(included)): f"{name} includes {included}"
        for name in headers.names()
        for included in headers.own_includes(name)
        if folder(name) != folder(included) and name != "core.hpp"
    }
    for (user, used), example in edges.items():
        if user not in LEVELS or used not in LEVELS:
            yield f"{example}, but one of the folders has no level in {__file__}"
        elif LEVELS[user] < LEVELS[used] or (
            LEVELS[user] == LEVELS[used] and (used, user) in edges
        ):
            yield f"{example}, against the direction of includes"


def header_faults(name):
    text = headers.text(name)
    if not text.startswith("#pragma once\n"):
        yield "does not begin with #pragma once"
    for macro in re.findall(r"(?m)^\s*#\s*define\s+(\w+)", text):
        if not macro.startswith("ROSTER_"):
            yield f"defines the macro {macro}"
    if name != "detail/time.hpp" and re.search(r"\bnow(\(\))? \+ ", text):
        yield "adds to the time without detail/time.hpp, and so may overflow"
    if re.search(r'(?m)^\s*#\s*include\s*("|<.*/src\.hpp>)', text):
        yield "includes a src.hpp, or a header by a relative path"
    if name.startswith(PURE_FOLDERS) and (found := IMPURE.search(text)):
        yield f"must have no I/O, clock or thread, but has {found.group()}"
    banned = BANNED.get(name, set()) | (STREAMS if headers.tier(name) == "core" else set())
    for each in sorted(banned & headers.needs(name)):
        yield f"brings in <{each}>"


def tier_table():
    rows = {}
    for name in filter(headers.is_public, headers.names()):
        tier = headers.tier(name)
        note = ", POSIX only" if tier == "core" and headers.posix_only(name) else ""
        if tier + note == "core":
            continue
        rows.setdefault(tier + note, []).append(f"`{name}`")
    lines = [f"| {tier} | {', '.join(names)} |\n" for tier, names in sorted(rows.items())]
    return "| Tier | Headers in `roster/` |\n|---|---|\n" + "".join(lines) + "\n"


def core_include():
    wanted = list(filter(headers.in_core_include, headers.names()))

    def includes(posix_only):
        chosen = (name for name in wanted if headers.posix_only(name) == posix_only)
        return "".join(f"#include <roster/{name}>\n" for name in chosen)

    return f"{CORE_PREAMBLE}{includes(False)}\n#ifndef _WIN32\n{includes(True)}#endif\n"


def rules():
    yield from direction_faults()
    for name in headers.names():
        yield from (f"{name} {fault}" for fault in header_faults(name))
    if tier_table() not in MANUAL.read_text() or CORE.read_text() != core_include():
        yield f"core.hpp or the table of tiers is out of date; run: python3 {__file__} update"


def compiles(source, *how):
    flags = ["-std=c++17", "-Wall", "-Wextra", "-Wglobal-constructors", "-Werror"]
    command = [
        "clang++",
        *flags,
        f"-I{headers.FOLDER.parent}",
        *how,
        source,
    ]
    return subprocess.run(command, check=False).returncode == 0


@cache
def weight(name):
    """A guess at what the header's own text, and what it includes from outside, cost to parse."""
    heavy = ("boost/asio", "boost/beast", "boost/test")
    outside = headers.other_includes(name)
    return len(headers.text(name)) + sum(
        100_000 if each.startswith(heavy) else 30_000 if each.startswith("boost/") else 2_000
        for each in outside
    )


def best_to_share(waiting, parsed):
    """Headers that several of those waiting all include, chosen to save the most parsing."""
    groups = {
        frozenset(name for name in waiting if shared in headers.closure(name))
        for shared in set().union(*map(headers.closure, waiting)) - parsed
    }

    def offer(group):
        shared = frozenset.intersection(*map(headers.closure, group)) - parsed
        return (len(group) - 1) * sum(map(weight, shared)), sorted(group), shared

    return max(map(offer, groups), default=(0, [], set()))


def compile_each(waiting, scratch, parsed=frozenset(), base=()):
    """Each of `waiting` includes all of `parsed`, whose precompiled form `base` brings in."""
    while waiting:
        saving, group, shared = best_to_share(waiting, parsed)
        if saving < WORTH_PRECOMPILING:
            break
        stem = scratch / str(len(parsed))
        source, made = stem.with_suffix(".hpp"), stem.with_suffix(".pch")
        includes = "".join(f"#include <roster/{name}>\n" for name in sorted(shared))
        source.write_text(includes + KEEP_MACRO)
        if not compiles(source, *base, "-fpch-instantiate-templates", "-o", made):
            break  # The headers themselves will show where the fault is.
        yield from compile_each(group, scratch, parsed | shared, ("-include-pch", made))
        waiting = [name for name in waiting if name not in group]
    for name in waiting:
        source = scratch / "alone.cpp"
        source.write_text(f"#include <roster/{name}>\n")
        # clang crashes on some chains, so only a second try, from nothing, can blame the header.
        if not compiles(source, *base, "-fsyntax-only") and not compiles(source, "-fsyntax-only"):
            yield f"{name} fails alone, or has a static initialiser"


def alone(public):
    """For speed, a header starts from a precompiled form of others that it includes.

    Those come from a chain of precompiled headers, which holds nothing that it does not include.
    So all that is in scope is what the header asked for.
    """
    chosen = [name for name in headers.names() if headers.is_public(name) == public]
    with tempfile.TemporaryDirectory() as scratch:
        yield from compile_each(chosen, Path(scratch))


def print_includes(kinds):
    for name in headers.names():
        on_windows = headers.tier(name) == "core" and not headers.posix_only(name)
        if headers.tier(name) in kinds or ("windows" in kinds and on_windows):
            print(f"#include <roster/{name}>")


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["rules"]:
            sys.exit("\n".join(rules()) or None)
        case ["alone", "public" | "detail" as kind]:
            sys.exit("\n".join(alone(kind == "public")) or None)
        case ["update"]:
            CORE.write_text(core_include())
            MANUAL.write_text(TABLE.sub(tier_table(), MANUAL.read_text()))
        case ["all", *kinds]:
            print_includes(kinds)
        case _:
            sys.exit(__doc__)
