"""The C++ of each release's manual and examples compiles with today's headers."""

import pytest
from support import manual, released_cpp
from support.processes import run


@pytest.mark.parametrize("record", released_cpp.records(), ids=lambda path: path.parent.name)
def test_the_manual_and_the_examples_compile(record, tmp_path):
    pages, sources = released_cpp.unpack(record, tmp_path)
    assert pages and sources
    blocks = [block for page in pages for block in page]
    unit = tmp_path / "all.cxx"
    unit.write_text(released_cpp.unity(sources) + manual.translation_unit(blocks))
    run([*released_cpp.COMPILER, "-w", unit], timeout=600)
