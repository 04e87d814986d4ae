// Linked into the static command alone.

#include <cstdlib>  // Defines __GLIBC__.

#ifdef __GLIBC__
#include <nss.h>

namespace {

// The other services that /etc/nsswitch.conf may name are shared libraries. They belong to the
// machine's glibc, and can crash a program that has another version of it linked in.
[[gnu::constructor]] void use_only_built_in_name_services() {
  __nss_configure_lookup("hosts", "files dns");
}

}  // namespace
#endif
