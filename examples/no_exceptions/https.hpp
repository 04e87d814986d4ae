#pragma once

#include <roster/net/transport.hpp>

/// A transport for HTTP and HTTPS that lets no exception out.
roster::net::any_transport make_https_transport() noexcept;
