"""Prints roster's version, which include/roster/version.hpp states."""

import re

import headers

print(*re.findall(r"#define ROSTER_VERSION_\w+ (\d+)", headers.text("version.hpp")), sep=".")
