"""Checks that each misuse of the library gets a readable message first: check_misuse.py CXX..."""

import subprocess
import sys
import tempfile
from pathlib import Path

INCLUDE = Path(__file__).resolve().parents[2] / "include"
PRELUDE = """
#include <roster/ops/wait_for.hpp>
#include <roster/source/any_policy.hpp>
#include <roster/source/env.hpp>
#include <roster/source/file.hpp>
#include <roster/source/static_list.hpp>
using namespace roster;
using found = result<resolution>;
struct changing { found resolve(const context&); };
"""
NO_JOB = "needs a job's name"
# The words that the first error must have, the user's types, and the body of main().
MISUSES = [
    ("needs a member resolve", "struct p {};", "resolver r{p{}};"),
    ("resolve() must return", "struct p { int resolve(const context&); };", "resolver r{p{}};"),
    ("is not const", "", "const resolver r{changing{}}; (void)r.resolve();"),
    ("is not const", "", "const resolver r{changing{}}; (void)wait_for(r, 1);"),
    ("needs a member read", "struct f {};", 'file<f> p{"a"};'),
    ("needs a member read", "struct f { found read(std::string_view) const; };", 'env<f> p{"A"};'),
    (
        "read() must return",
        "struct f { resolution read(std::string_view, const read_options&) const; };",
        'file<f> p{"a"};',
    ),
    (
        "read() must be const",
        "struct f { found read(std::string_view, const read_options&); };",
        'file<f> p{"a"};',
    ),
    (
        "count() must return",
        "struct p : changing { int count(const context&); };",
        "(void)wait_for(resolver{p{}}, 1);",
    ),
    (
        "count() must return",
        "struct p : changing { result<int> count(const context&); };",
        "any_policy a{p{}};",
    ),
    (
        "count() must take",
        "struct p : changing { result<headcount> count(); };",
        "(void)wait_for(resolver{p{}}, 1);",
    ),
    (NO_JOB, "", 'static_list s{"oak:1", "fir:1"};'),
    (NO_JOB, "", 'static_list s{{"oak:1", "fir:1"}};'),
    (NO_JOB, "", 'static_list s{{"oak:1"}};'),
    (NO_JOB, "", 'static_list s{"worker", {"oak:1", "fir:1"}};'),
    (NO_JOB, "", 'static_list s{{"oak:1", "fir:1", "elm:1"}};'),
    (NO_JOB, "", 'static_list s{std::vector<std::string>{"oak:1"}};'),
    ("use transform", "", "(void)result<int>{1}.and_then([](int n) { return n; });"),
]


def faults(compiler):
    with tempfile.TemporaryDirectory() as scratch:
        yield from faults_with([*compiler, f"-I{INCLUDE}", "-Werror"], Path(scratch, "prelude.hpp"))


def faults_with(compiler, prelude):
    # Both g++ and clang take prelude.hpp.gch in place of the header, and so parse it only once.
    prelude.write_text(PRELUDE)
    subprocess.run([*compiler, prelude, "-o", f"{prelude}.gch"], check=True)
    command = [*compiler, "-Winvalid-pch", "-include", prelude, "-fsyntax-only", "-xc++", "-"]
    for words, types, body in MISUSES:
        source = f"{types}\nint main() {{ {body} }}\n"
        said = subprocess.run(command, input=source, text=True, capture_output=True).stderr
        first = next((line for line in said.splitlines() if "error: " in line), "it compiles")
        if words not in first:
            yield f"{types} {body}\n  should say {words!r}, but: {first}"


if __name__ == "__main__":
    sys.exit("\n".join(faults(sys.argv[1:])) or None if sys.argv[1:] else __doc__)
