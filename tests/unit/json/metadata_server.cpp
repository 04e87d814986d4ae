#include <chrono>
#include <string>
#include <utility>

#include <roster/doctor/detail/vm_check.hpp>
#include <roster/google/metadata_tokens.hpp>

#include "support/scripted_transport.hpp"
#include "support/test.hpp"

BOOST_AUTO_TEST_SUITE(metadata_server_answers)

using roster::errc;
using roster::net::response;
using test::fails;
namespace net = roster::net;

const response good_token{200, R"({"access_token":"t"})", {{"Metadata-Flavor", "Google"}}};

auto token_from(const test::scripted_transport& server, test::variables all = {}) {
  all.emplace("GCE_METADATA_HOST", "metadata.test");
  return roster::google::metadata_tokens{}.fetch(
      {"scope", net::any_transport{server}, test::quick_retries()}, test::with_env(std::move(all)));
}

auto token_given(const response& token, const response& universe = {404, "Not Found\n"}) {
  return token_from(test::scripted_transport{[&](const net::request& sent) {
    return roster::detail::contains(sent.url, "/universe/") ? universe : token;
  }});
}

BOOST_AUTO_TEST_CASE(a_token_is_used_though_an_answer_lacks_the_servers_header) {
  BOOST_TEST(test::must(token_given(good_token)).universe_domain == "googleapis.com");
  BOOST_TEST(test::must(token_given({200, good_token.body})).value == "t");
  BOOST_TEST(test::must(token_given(good_token, {403, "denied"})).value == "t");
  fails(token_given(good_token, {403, "denied", good_token.headers}), errc::permission_denied);
}

BOOST_AUTO_TEST_CASE(a_stranger_is_still_no_metadata_server) {
  fails(token_given({200, "<html>Welcome"}), errc::absent, {"not a GCE VM"});
  fails(token_given({404, "<html>"}), errc::absent, {"not a GCE VM", "(HTTP 404)"});
  fails(token_given(good_token, {200, "evil.example"}), errc::absent);
}

BOOST_AUTO_TEST_CASE(a_refusal_shows_the_servers_own_words) {
  const std::string words = "Unable to generate access token; IAM returned 403 Forbidden";
  fails(token_given({403, words + "\n"}), errc::permission_denied, {words});
  fails(token_given({403, words, good_token.headers}), errc::permission_denied, {words});
  fails(token_given({404, "no such account", good_token.headers}), errc::unauthenticated,
        {"no such account"});
  for (const int status : {400, 404}) {
    fails(token_given({status, words}), errc::unauthenticated, {words});
  }
}

BOOST_AUTO_TEST_CASE(a_new_pods_server_is_waited_for) {
  int refusals = 0;
  const test::scripted_transport starting{
      [&](const net::request& sent) -> roster::result<response> {
        if (refusals-- > 0) return roster::error{errc::unreachable, "refused"};
        return roster::detail::contains(sent.url, "/universe/") ? response{404} : good_token;
      }};
  const test::variables in_pod{{"KUBERNETES_SERVICE_HOST", "kube.test"},
                               {"NO_GCE_CHECK", "false"},
                               {"GCE_METADATA_HOST", "metadata.test"}};
  refusals = 20;
  BOOST_TEST(test::must(token_from(starting, in_pod)).value == "t");
  refusals = 20;
  fails(token_from(starting), errc::absent, {"refused"});

  const auto doctor_finds = [&](const test::variables& all) {
    refusals = 20;
    return roster::detail::find_metadata_server(net::any_transport{starting}, test::quick_retries(),
                                                test::with_env(all))
        .has_value();
  };
  BOOST_TEST(doctor_finds(in_pod));
  BOOST_TEST(!doctor_finds({{"GCE_METADATA_HOST", "metadata.test"}}));

  net::call wanted = roster::detail::metadata_call("instance/id", test::with_env(in_pod), {});
  BOOST_TEST((wanted.connect_patience >= std::chrono::milliseconds{16500}));
  const auto ask = [&](const roster::context& ctx) {
    refusals = 1'000'000;
    return net::fetch(net::any_transport{starting}, wanted, ctx, test::quick_retries());
  };
  fails(ask(roster::context{}.with_timeout(std::chrono::milliseconds{30})), errc::timeout);
  wanted.connect_patience = std::chrono::milliseconds{10};
  fails(ask({}), errc::unreachable);
}

BOOST_AUTO_TEST_SUITE_END()
