"""Stands in for Conan's recipes of Boost and OpenSSL, with the libraries of this machine."""

from conan import ConanFile

COMPONENTS = {"boost": {"json": ["boost_json"]}, "openssl": {"ssl": ["ssl", "crypto"]}}


class SystemLibrary(ConanFile):
    package_type = "shared-library"

    def package_info(self):
        for name, libraries in COMPONENTS[self.name].items():
            component = self.cpp_info.components[name]
            component.system_libs = libraries
            component.includedirs = component.libdirs = component.bindirs = []
