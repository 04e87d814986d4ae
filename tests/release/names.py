"""What each released header gave, as C++ that compiles only while it still does."""

from pathlib import Path


def read(path):
    """The lines under each header of one names.txt, split into words."""
    headers = {}
    for line in path.read_text().splitlines():
        if line.startswith(" "):
            next(reversed(headers.values())).append(line.split())
        else:
            headers[line] = []
    return headers


def given_by(headers, name):
    """The declarations of a header and of those that it included, which programs may rely on."""
    for kind, *words in headers[name]:
        if kind == "includes":
            for each in words:
                yield from given_by(headers, each)
        else:
            yield kind, *words


def name_probe(kind, name, members):
    yield f"using ::{name};"
    values = [each for each in members if kind == "enum" or "::" in each]
    yield from (f"static_assert(sizeof(::{name}::{each}) > 0);" for each in values)
    if inherited := [f"using ::{name}::{each};" for each in members if each not in values]:
        yield f"struct heir : ::{name} {{ {' '.join(inherited)} }};"


def aggregate_probe(name, fields):
    """Braces must take the old fields alone, and no field may have come before or between them."""
    yield f"using type = ::{name};"
    yield f"inline type copy(const type& old) {{ return {{old.{', old.'.join(fields)}}}; }}"
    end = "0"
    for field in fields:
        start = f"offsetof(type, {field})"
        yield f'static_assert({start} - ({end}) < alignof(decltype(type::{field})), "{name}");'
        end = f"{start} + sizeof(type::{field})"


def probe(number, kind, name, *inside):
    lines = aggregate_probe(name, inside) if kind == "aggregate" else name_probe(kind, name, inside)
    return "\n".join([f"namespace probe_{number} {{", *lines, "}\n"])


def probes():
    """Each header path of any release, and the C++ to put after its #include."""
    wanted = {}
    for path in sorted(Path(__file__).parent.glob("*/names.txt")):
        headers = read(path)
        for name in headers:
            wanted.setdefault(name, set()).update(given_by(headers, name))
    return {
        name: "#include <cstddef>\n"
        + "".join(probe(number, *each) for number, each in enumerate(sorted(declarations)))
        for name, declarations in wanted.items()
    }
