#include <roster/net/url.hpp>

#include "fuzz/target.hpp"

namespace fuzz::url {

void run(std::string_view text) {
  namespace net = roster::net;
  require(roster::detail::percent_decode(net::percent_encode(text)) == text,
          "percent-encoding is undone");
  require(roster::detail::percent_decode(text).size() <= text.size(), "decoding adds nothing");
  const auto parts = net::parse_url(text);
  if (!accepted(parts)) return;
  for (const char c : parts->authority + parts->target) {
    require(c != ' ' && !roster::detail::is_control(c), "nothing can break the request line");
  }
  const auto again =
      net::parse_url((parts->secure ? "https://" : "http://") + parts->authority + parts->target);
  require(again && to_string(again->server) == to_string(parts->server) &&
              again->target == parts->target,
          "the parts name the same place");
}

const target self{"url", {"https://me:p%40ss@oak.example:8443/a/b?c=d#e", "http://[::1]?x"}, run};

}  // namespace fuzz::url
