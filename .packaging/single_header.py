"""Writes the core tier as one header: single_header.py OUTPUT."""

import re
import sys
from pathlib import Path

import headers

PREAMBLE = """\
// The core tier of roster in one file, generated from include/roster. Do not edit.
// SPDX-License-Identifier: Apache-2.0
#pragma once
"""


def main(output: str) -> None:
    parts = [PREAMBLE]
    written: set[str] = set()

    def write(name: str) -> None:
        if name in written:
            return
        written.add(name)
        for included in headers.own_includes(name):
            write(included)
        body = re.sub(r"(?m)^#(pragma once|include <roster/.*)\n", "", headers.text(name))
        body = re.sub(r"\n{3,}", "\n\n", body).strip()
        if headers.posix_only(name):
            body = f"#ifndef _WIN32\n{body}\n#endif"
        parts.append(f"// roster/{name}\n{body}\n")

    for name in filter(headers.in_core_include, headers.names()):
        write(name)
    Path(output).write_text("\n".join(parts), encoding="utf-8")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
