"""Prints the names.txt of a release: record_names.py INCLUDE-FOLDER. It needs clang++."""

import json
import re
import subprocess
import sys
from pathlib import Path

TYPES = {"CXXRecordDecl", "EnumDecl"}
NAMED = TYPES | {
    "ClassTemplateDecl",
    "CXXMethodDecl",
    "FieldDecl",
    "FunctionDecl",
    "FunctionTemplateDecl",
    "TypeAliasDecl",
    "VarDecl",
    "VarTemplateDecl",
}


def parse(folder, headers):
    """Clang's tree of each `namespace roster` block."""
    source = "".join(f"#include <roster/{name}>\n" for name in headers)
    dump = ["-Xclang", "-ast-dump=json", "-Xclang", "-ast-dump-filter=roster"]
    command = ["clang++", "-std=c++17", f"-I{folder.parent}", "-fsyntax-only", *dump, "-xc++", "-"]
    text = subprocess.run(command, input=source, text=True, capture_output=True, check=True).stdout
    blocks = [json.loads(each) for each in re.findall(r"(?ms)^\{.*?^\}", text)]
    return [each for each in blocks if each["kind"] == "NamespaceDecl"]


def is_named(node):
    plain = re.fullmatch(r"(?!operator)\w+", node.get("name", ""))
    return node["kind"] in NAMED and plain and not node.get("isImplicit")


def members(node):
    """A type's public members, or its enumerators."""
    public = node.get("tagUsed") == "struct"
    for each in node.get("inner", []):
        if each["kind"] == "AccessSpecDecl":
            public = each["access"] == "public"
        elif each["kind"] == "EnumConstantDecl":
            yield each["name"]
        elif public and is_named(each) and each["name"] != node["name"]:
            yield each["name"]
            if each["kind"] == "EnumDecl":
                yield from (f"{each['name']}::{value}" for value in members(each))


def fields_of_aggregate(node):
    if not node.get("definitionData", {}).get("isAggregate"):
        return []
    return [each["name"] for each in node["inner"] if each["kind"] == "FieldDecl"]


def declarations(node, scope):
    if node["kind"] == "NamespaceDecl" and node["name"] != "detail":
        for each in node.get("inner", []):
            yield from declarations(each, f"{scope}{node['name']}::")
    elif is_named(node):
        name = scope + node["name"]
        fields = fields_of_aggregate(node)
        inside = dict.fromkeys(members(node)) if node["kind"] in TYPES else []
        kind = {"EnumDecl": "enum", "CXXRecordDecl": "class"}.get(node["kind"], "name")
        yield " ".join([kind, name, *(each for each in inside if each not in fields)])
        if fields:
            yield " ".join(["aggregate", name, *fields])


def public_includes(folder, name):
    """The public headers that `name` includes, directly or through a detail header."""
    found = set()
    for each in re.findall(r"#include <roster/(.*)>", (folder / name).read_text()):
        found |= public_includes(folder, each) if "detail/" in each else {each}
    return found


def main(folder):
    paths = (path.relative_to(folder).as_posix() for path in folder.rglob("*.hpp"))
    headers = sorted(name for name in paths if "detail/" not in name and name != "src.hpp")
    names = {name: [] for name in headers}
    for block in parse(folder, headers):
        name = Path(block["loc"]["file"]).relative_to(folder).as_posix()
        if name in names:
            names[name] += declarations(block, "")
    for name in headers:
        print(name)
        print("  includes", *sorted(public_includes(folder, name)))
        for line in dict.fromkeys(names[name]):
            print(" ", line)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]).resolve() / "roster")
