"""Packages the checkout that this recipe is in: conan create .packaging/conan-recipe"""

import re
from pathlib import Path
from typing import Any

from conan import ConanFile
from conan.tools.build import check_min_cppstd
from conan.tools.files import copy


class Roster(ConanFile):  # type: ignore[misc]  # Conan ships no types.
    name = "roster"
    description = "Tells each process of a distributed job who its peers are"
    license = "Apache-2.0"
    package_type = "header-library"
    settings: Any = "os", "compiler"
    options: Any = {"tier": ["core", "json", "net"]}
    default_options = {"tier": "core"}
    options_description = {"tier": "json adds Boost, and net adds Boost and OpenSSL"}
    no_copy_source = True

    def _checkout(self) -> Path:
        return Path(self.recipe_folder).resolve().parents[1]

    def set_version(self) -> None:
        header = (self._checkout() / "include/roster/version.hpp").read_text(encoding="utf-8")
        self.version = ".".join(re.findall(r"#define ROSTER_VERSION_\w+ (\d+)", header))

    def export_sources(self) -> None:
        for pattern in ("include/roster/*", "LICENSE"):
            copy(self, pattern, str(self._checkout()), self.export_sources_folder)

    def requirements(self) -> None:
        if self.options.tier != "core":
            self.requires("boost/[>=1.81.0]")
        if self.options.tier == "net":
            self.requires("openssl/[>=3 <4]")

    def validate(self) -> None:
        if self.settings.get_safe("compiler.cppstd"):
            check_min_cppstd(self, 17)

    def package_id(self) -> None:
        self.info.clear()

    def package(self) -> None:
        copy(self, "include/*", self.source_folder, self.package_folder)
        copy(self, "LICENSE", self.source_folder, str(Path(self.package_folder, "licenses")))

    def package_info(self) -> None:
        needs = {"core": [], "json": ["core", "boost::json"], "net": ["json", "openssl::ssl"]}
        for tier, requires in needs.items():
            component = self.cpp_info.components[tier]
            component.requires = requires
            component.bindirs = component.libdirs = []
            component.set_property("cmake_target_name", f"roster::{tier}")
            component.set_property("pkg_config_name", f"roster-{tier}")
            if self.options.tier == tier:
                break
        system = {"Linux": ["pthread"], "FreeBSD": ["pthread"], "Windows": ["ws2_32"]}
        self.cpp_info.components["core"].system_libs = system.get(str(self.settings.os), [])
