"""Checks that the manual shows every name outside `detail`, since each is a promise."""

import re
import subprocess
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / ".packaging"))
import headers

FENCED = re.compile(r"(?s)```.*?```")


def public_names():
    """The names that clang finds directly in roster's namespaces, other than `detail`."""
    public = list(filter(headers.is_public, headers.names()))
    source = "".join(f"#include <roster/{name}>\n" for name in public)
    command = ["clang++", "-std=c++17", f"-I{headers.FOLDER.parent}", "-fsyntax-only", "-xc++", "-"]
    command += ["-Xclang", "-ast-list"]
    listed = subprocess.run(
        command, input=source, text=True, capture_output=True, check=True
    ).stdout
    text = "".join(map(headers.text, public))
    opened = re.findall(r"(?m)^namespace ([\w:]+) \{", text)
    namespaces = {part for each in opened for part in each.split("::")} | {"with_exceptions"}
    for name in re.findall(r"(?m)^roster(?:::\w+)+$", listed):
        *scopes, own = name.split("::")
        if set(scopes) <= namespaces - {"detail"} and own not in namespaces:
            yield name.replace("::with_exceptions", "")


def words_of_code():
    """The words in the manual's blocks of C++ and between its backticks."""
    for page in [headers.ROOT / "README.md", *headers.ROOT.glob("docs/*.md")]:
        text = page.read_text()
        code = [block for block in FENCED.findall(text) if block.startswith("```cpp")]
        code += re.findall(r"`[^`]+`", FENCED.sub("", text))
        yield from re.findall(r"\w+", " ".join(code))


if __name__ == "__main__":
    names = set(public_names())
    assert "roster::resolver" in names
    print(len(names), "public names")
    shown = set(words_of_code())
    unshown = sorted(name for name in names if name.rpartition("::")[2] not in shown)
    sys.exit(f"Put these in the manual, or in detail: {' '.join(unshown)}" if unshown else None)
