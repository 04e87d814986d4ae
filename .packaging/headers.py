"""The graph of roster's headers, and the tier that follows from it."""

import re
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
FOLDER = ROOT / "include/roster"
INCLUDE = re.compile(r'^\s*#\s*include\s*[<"]([^>"]+)[>"].*$', re.MULTILINE)
NOT_ON_WINDOWS = re.compile(
    r"(poll|pthread|unistd|spawn|netdb|ifaddrs|resolv|pwd)\.h|(arpa|netinet)/.*|sys/(?!stat\.h).*"
)
# Other folders have headers that need no Boost, but those serve the higher tiers.
CORE_FOLDERS = ("", "format", "meeting", "ops", "os", "scheduler", "source")


def names() -> list[str]:
    """Every header but src.hpp, by its path under include/roster."""
    found = (path.relative_to(FOLDER).as_posix() for path in FOLDER.rglob("*.hpp"))
    return sorted(name for name in found if name != "src.hpp")


@cache
def text(name: str) -> str:
    return (FOLDER / name).read_text(encoding="utf-8")


def own_includes(name: str) -> list[str]:
    includes = INCLUDE.findall(text(name))
    return [each.removeprefix("roster/") for each in includes if each.startswith("roster/")]


def other_includes(name: str) -> list[str]:
    return [each for each in INCLUDE.findall(text(name)) if not each.startswith("roster/")]


@cache
def closure(name: str) -> frozenset[str]:
    """The header, and those of roster that it includes at any depth."""
    return frozenset({name}.union(*map(closure, own_includes(name))))


def needs(name: str) -> set[str]:
    """The headers from outside roster that including this one brings in."""
    return {each for header in closure(name) for each in other_includes(header)}


def tier(name: str) -> str:
    if any(each.startswith("boost/test/") for each in needs(name)):
        return "test"
    # Beast's base64 stands alone: it needs neither Asio nor exceptions.
    others = needs(name) - {"boost/beast/core/detail/base64.hpp"}
    if any(each.startswith(("boost/asio", "boost/beast", "openssl/")) for each in others):
        return "net"
    return "json" if any(each.startswith("boost/") for each in needs(name)) else "core"


def posix_only(name: str) -> bool:
    """Whether it needs a system header that Windows lacks, with no branch for Windows."""
    return name != "core.hpp" and any(
        "_WIN32" not in text(header) and any(map(NOT_ON_WINDOWS.fullmatch, other_includes(header)))
        for header in closure(name)
    )


def is_public(name: str) -> bool:
    return "detail" not in name.split("/")


def in_core_include(name: str) -> bool:
    """Whether core.hpp and the single header hold it."""
    folder = name.rpartition("/")[0]
    # <resolv.h> defines DELETE, QUERY and the like, which nobody should get unasked.
    apart = "resolv.h" in needs(name) or name in ("core.hpp", "source/dns_options.hpp")
    return folder in CORE_FOLDERS and tier(name) == "core" and not apart
