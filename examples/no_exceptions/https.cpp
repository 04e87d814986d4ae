// The only file built with exceptions, which Beast needs. The transport turns those of the network
// into errors, and noexcept ends the program on any other, such as std::bad_alloc.

#include "https.hpp"

#include <cstdio>
#include <cstdlib>
#include <exception>
#include <utility>

#include <boost/assert/source_location.hpp>

#include <roster/net/beast_transport.hpp>

namespace {

class sealed_transport {
 public:
  void start(roster::net::request wanted, const roster::context& ctx,
             roster::net::reply_handler done) noexcept {
    beast_.start(std::move(wanted), ctx, std::move(done));
  }
  void poll(roster::clock::time_point until) noexcept { beast_.poll(until); }

 private:
  roster::net::beast_transport beast_;
};

}  // namespace

roster::net::any_transport make_https_transport() noexcept {
  return roster::net::any_transport{sealed_transport{}};
}

// Where exceptions are off, Boost calls these in place of a throw.
namespace boost {

[[noreturn]] void throw_exception(const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  std::abort();
}

[[noreturn]] void throw_exception(const std::exception& failure, const source_location& /*at*/) {
  std::fprintf(stderr, "%s\n", failure.what());
  std::abort();
}

}  // namespace boost
