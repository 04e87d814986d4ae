"""The C++ that releases showed, in tests/release/*/cpp.md. Run this in tests/:

python3 -m support.released_cpp record    prints a cpp.md for the checkout
python3 -m support.released_cpp alone     compiles each page and example with its own includes only
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

from support import manual
from support.manual import ROOT

COMPILER = ["g++", "-std=c++17", "-fsyntax-only", f"-I{ROOT}/include", f"-I{ROOT}/examples/cli"]
# Where a release has extending.md, its blocks are these whole files, which include one another.
EXTENDING = ["rack.hpp", "rack.cpp", "rack_test.cpp"]


def record():
    print("The C++ of this release's manual and examples, by the file that it stood in.")
    for page in manual.pages():
        if code := [each.text for each in manual.blocks(page) if each.language == "cpp"]:
            print(f"\n## {page.relative_to(ROOT)}")
            print(*(f"\n```cpp\n{text}```" for text in code), sep="\n")
    for path in sorted((ROOT / "examples").rglob("*.[ch]pp")):
        # The start-up code of a Cortex-M uses nothing of roster's, and builds for no other target.
        if not path.is_relative_to(ROOT / "examples/cli") and path.name != "startup.cpp":
            print(f"\n## {path.relative_to(ROOT)}\n\n```cpp\n{path.read_text()}```")


def unpack(record_file, folder):
    """Writes a release's files. Returns the blocks of each page, and the source files."""
    pages = []
    for section in re.split(r"(?m)^## ", record_file.read_text())[1:]:
        path = folder / section.split()[0]
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(section)
        blocks = list(manual.blocks(path))
        if path.suffix != ".md":
            path.write_text(blocks[0].text)
        elif path.name == "extending.md":
            for name, block in zip(EXTENDING, blocks, strict=True):
                (folder / "examples").mkdir(exist_ok=True)
                (folder / "examples" / name).write_text(block.text)
        else:
            pages.append(blocks)
    return pages, sorted(folder.rglob("*.cpp"))


def records():
    found = sorted(ROOT.glob("tests/release/*/cpp.md"))
    assert found
    return found


def unity(sources):
    """One source file that includes them all."""
    return "".join(
        f'#define main main_{number}\n#include "{path}"\n#undef main\n'
        for number, path in enumerate(sources)
    )


def compile_each_alone():
    for record_file in records():
        with tempfile.TemporaryDirectory() as scratch:
            pages, sources = unpack(record_file, Path(scratch))
            for blocks in pages:
                sources.append(blocks[0].page.with_suffix(".cpp"))
                sources[-1].write_text(manual.translation_unit(blocks))
            subprocess.run([*COMPILER, *sources], check=True)


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["record"]:
            record()
        case ["alone"]:
            compile_each_alone()
        case _:
            sys.exit(__doc__)
