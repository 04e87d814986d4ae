#pragma once

#include <vector>

#include <roster/address.hpp>
#include <roster/cluster_spec.hpp>
#include <roster/net/probe_result.hpp>
#include <roster/net/transport.hpp>

// All that needs Beast or Asio, so that they are compiled once.
namespace cli {

/// A `roster::net::beast_transport`.
roster::net::any_transport make_transport();

/// `roster::net::probe`.
roster::result<std::vector<roster::net::probe_result>> probe(
    const std::vector<roster::address>& servers, roster::clock::duration timeout,
    const roster::context& ctx);

/// `roster::wait_for_servers`, with progress on a terminal.
roster::result<void> await_servers(const roster::cluster_spec& spec, const roster::context& ctx);

}  // namespace cli
