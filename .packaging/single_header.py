"""Writes the parts of roster that you use, and all that they need, as one header."""

import argparse
import difflib
import re
import sys
import textwrap
from pathlib import Path, PurePosixPath

import headers

WHOLE_CORE = """\
// The core tier of roster in one file, generated from include/roster. Do not edit.
// SPDX-License-Identifier: Apache-2.0
#pragma once
"""
# Each library, in the linker's order, with the headers from outside roster that call for it.
LIBRARIES = {
    "-lboost_unit_test_framework": ("boost/test/",),
    "-lboost_json": ("boost/json",),
    "-lssl": ("openssl/ssl.h", "boost/asio/ssl", "boost/beast/ssl"),
    "-lcrypto": ("openssl/", "boost/asio/ssl", "boost/beast/ssl"),
}


class Refusal(Exception):
    """What is wrong with the arguments, and how to put it right."""


def without_prefix(word: str) -> str:
    return word.removeprefix("include/").removeprefix("roster/")


def near_match(name: str) -> str:
    """The public headers that may have been meant, as a question; empty if none is near."""
    public = list(filter(headers.is_public, headers.names()))
    stem = PurePosixPath(name).stem.lower()
    stems = {PurePosixPath(each).stem for each in public}
    nearest = difflib.get_close_matches(stem, stems, n=1, cutoff=0.65)
    meant = [each for each in public if PurePosixPath(each).stem in nearest]
    return f" Did you mean {' or '.join(meant)}?" if meant else ""


def nearest_user(name: str) -> str:
    """Of the public headers that bring this one in, the one that brings in least else."""
    public = filter(headers.is_public, headers.names())
    users = [each for each in public if name in headers.closure(each)]
    return min(users, key=lambda each: len(headers.closure(each)), default="")


def header_named(word: str) -> str:
    """The header's path under include/roster."""
    name = without_prefix(PurePosixPath(word).as_posix())
    if name == "src.hpp":
        raise Refusal(
            "src.hpp may be in only one source file of a program, so it cannot go into a header."
            " Include <boost/json/src.hpp> in one source file instead."
        )
    if name not in headers.names():
        advice = near_match(name) or " Give a path under include/roster, such as source/gce.hpp."
        raise Refusal(f"roster has no header {word!r}.{advice}")
    if not headers.is_public(name):
        user = nearest_user(name)
        raise Refusal(
            f"{name} is in a detail folder, so it is not for use by itself."
            + (f" Name a public header that includes it, such as {user}." if user else "")
        )
    return name


def doubt_of_output(output: str) -> str:
    """Someone who forgets OUTPUT would lose their first header, or overwrite a file."""
    path = Path(output)
    if headers.FOLDER in path.resolve().parents:
        return f"The first argument is the file to write, and {output} is in roster itself."
    if without_prefix(output) in headers.names():
        return (
            f"The first argument is the file to write, but {output} is one of roster's headers."
            f" Put a name such as roster.hpp before it, or write ./{output} if you do mean it."
        )
    old = path.read_bytes() if path.is_file() else b""
    if old and b"generated from include/roster" not in old:
        return f"The first argument is the file to write, and {output} is not a generated header."
    return ""


def what_to_link(wanted: list[str]) -> list[str]:
    """Sentences that say what a program with these headers needs from outside."""
    needs = {each for name in wanted for each in headers.needs(name)}

    def uses(*prefixes: str) -> bool:
        return any(each.startswith(prefixes) for each in needs)

    libraries = [flag for flag, prefixes in LIBRARIES.items() if uses(*prefixes)]
    lines = [f"Link with: {' '.join(libraries)}" if libraries else "There is no library to link."]
    if uses("boost/"):
        lines.append("It includes headers of Boost, which must be version 1.81 or later.")
    if uses("boost/json"):
        lines.append("In place of -lboost_json, one source file may include <boost/json/src.hpp>.")
    old_glibc = "-pthread -lresolv" if uses("resolv.h") else "-pthread"
    lines.append(f"With a glibc older than 2.34, add {old_glibc}.")
    if any(name.endswith("_src.hpp") for name in wanted):
        lines.append("Include it in exactly one source file.")
        lines.append("For the others, generate a second header from compiled/declarations.hpp.")
    elif uses("winsock2.h") and not all(map(headers.posix_only, wanted)):
        lines.append("With MinGW, add -lws2_32.")
    return lines


def preamble(wanted: list[str]) -> str:
    lines = [
        "Part of roster in one file, generated from include/roster. Do not edit.",
        *textwrap.wrap(f"It holds these headers and all that they need: {' '.join(wanted)}", 97),
        "A source file that includes it must include no other header of roster.",
        "",
        *what_to_link(wanted),
        "",
        "SPDX-License-Identifier: Apache-2.0",
    ]
    return "".join(f"// {line}".rstrip() + "\n" for line in lines) + "#pragma once\n"


def bodies(wanted: list[str]) -> list[str]:
    """The text of each header once, after those that it includes."""
    parts: dict[str, str] = {}

    def add(name: str) -> None:
        if name in parts:
            return
        for included in headers.own_includes(name):
            add(included)
        body = re.sub(r"(?m)^#(pragma once|include <roster/.*)\n", "", headers.text(name))
        body = re.sub(r"\n{3,}", "\n\n", body).strip()
        if headers.posix_only(name):
            body = f"#ifndef _WIN32\n{body}\n#endif"
        parts[name] = f"// roster/{name}\n{body}\n"

    for name in wanted:
        add(name)
    return list(parts.values())


def write(output: str, words: list[str]) -> None:
    if doubt := doubt_of_output(output):
        raise Refusal(doubt)
    named = list(dict.fromkeys(map(header_named, words)))
    wanted = named or list(filter(headers.in_core_include, headers.names()))
    text = "\n".join([preamble(named) if named else WHOLE_CORE, *bodies(wanted)])
    try:
        Path(output).write_text(text, encoding="utf-8")
    except OSError as failure:
        raise Refusal(f"Cannot write {output}: {failure.strerror}.") from failure
    size = len(text.splitlines())
    holding = "" if named else " No header was named, so it holds the core tier."
    print(
        f"Wrote {output}, {size:,} lines.{holding}",
        *what_to_link(wanted),
        sep="\n",
        file=sys.stderr,
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, epilog="For example: %(prog)s roster.hpp resolver.hpp source/gce.hpp"
    )
    parser.add_argument("output", metavar="OUTPUT", help="the file to write")
    parser.add_argument(
        "words",
        metavar="HEADER",
        nargs="*",
        default=[],
        help="a path under include/roster; with none, what core.hpp has",
    )
    arguments = parser.parse_args()
    try:
        write(arguments.output, arguments.words)
    except Refusal as refusal:
        parser.exit(2, f"{refusal}\n")


if __name__ == "__main__":
    main()
