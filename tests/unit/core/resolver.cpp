#include <roster/resolver.hpp>

#include <chrono>
#include <string>

#include <roster/format/binary.hpp>
#include <roster/format/hosts.hpp>
#include <roster/os/detail/replace_file.hpp>
#include <roster/rename_job.hpp>
#include <roster/source/env.hpp>
#include <roster/source/file.hpp>
#include <roster/source/static_list.hpp>

#include "support/scratch.hpp"
#include "support/test.hpp"

BOOST_AUTO_TEST_SUITE(resolvers)

using roster::errc;
using test::fails;
using test::must;
using test::show;

static_assert(roster::is_policy_v<roster::static_list>);
static_assert(roster::is_policy_v<roster::resolver<roster::static_list>>);
static_assert(!roster::is_policy_v<std::string>);

roster::resolution every_role() {
  return must(roster::static_list{
      {"worker", {"w0:1", "w1:1"}},
      {"ps", {"p:1"}},
      {"actor", {"a:1"}},
      {"chief", {"c:1"}},
      {"evaluator",
       {"e:1"}}}.resolve({}));
}

BOOST_AUTO_TEST_CASE(a_static_list_checks_and_completes_addresses) {
  const roster::resolver resolver{roster::static_list{{"worker", {"grpc://oak:1", "fir"}}}};
  BOOST_TEST(show(must(resolver.cluster_spec())) == "worker(0=oak:1 1=fir:2222)");
  fails(roster::static_list{{"ps", {"oak:1", "fir:x"}}}.resolve({}), errc::invalid_input,
        {"ps:1", "fir:x"});
}

BOOST_AUTO_TEST_CASE(the_flat_rank_runs_over_chief_workers_and_the_rest) {
  auto found = every_role();
  BOOST_TEST(must(found.rank_of({"chief", 0})) == 0);
  BOOST_TEST(must(found.rank_of({"worker", 1})) == 2);
  BOOST_TEST(must(found.rank_of({"actor", 0})) == 3);
  BOOST_TEST(must(found.world_size()) == 4);
  BOOST_TEST(must(found.coordinator()) == "c:1");
  fails(found.rank_of({"ps", 0}), errc::absent);
  fails(found.rank_of({"evaluator", 0}), errc::absent);
  fails(found.rank(), errc::absent);
  found.set_self({"worker", 0});
  BOOST_TEST(must(found.rank()) == 1);
}

BOOST_AUTO_TEST_CASE(gaps_leave_no_flat_rank) {
  const auto found = must(roster::static_list{{"worker", {{0, "a"}, {2, "b"}}}}.resolve({}));
  fails(found.rank_of({"worker", 0}), errc::invalid_input, {"gaps"});
}

BOOST_AUTO_TEST_CASE(master_is_the_own_address_behind_the_rpc_layer) {
  auto found = every_role();
  BOOST_TEST(found.master().empty());
  found.set_self({"worker", 1});
  BOOST_TEST(found.master() == "w1:1");
  found.set_rpc_layer("grpc");
  BOOST_TEST(found.master() == "grpc://w1:1");
}

BOOST_AUTO_TEST_CASE(the_legacy_master_leads_and_can_be_renamed) {
  auto found =
      must(roster::static_list{{"worker", {"fir:70"}}, {"master", {"oak:70"}}}.resolve({}));
  found.set_self({"master", 0});
  BOOST_TEST(must(found.coordinator()) == "oak:70");
  BOOST_TEST(show(rename_job(found, "master", "chief")) ==
             "chief(0=oak:70) worker(0=fir:70) @chief:0");
  fails(rename_job(found, "master", "worker"), errc::invalid_input);
  const std::string_view own_name = found.spec().begin()->name();
  const auto renamed = must(rename_job(std::move(found), own_name, "chief"));
  BOOST_TEST(renamed.master() == "oak:70");
}

BOOST_AUTO_TEST_CASE(the_fingerprint_is_fixed_and_tells_specs_apart) {
  const auto of = [](const roster::static_list& list) {
    return must(list.resolve({})).fingerprint();
  };
  // Computed apart from roster, from the definition in fingerprint.hpp.
  BOOST_TEST(of({{"worker", {"oak:1", "fir:1"}}}) == "6dda6e970b362846");
  BOOST_TEST(of({{"worker", {"oak:1", "fir:1"}}}) != of({{"worker", {"fir:1", "oak:1"}}}));
  BOOST_TEST(of({{"worker", {"oak:1"}}}) != of({{"worker", {{1, "oak:1"}}}}));
}

BOOST_AUTO_TEST_CASE(a_variable_is_named_in_its_errors) {
  const roster::env<roster::format::hosts> policy{"PEERS"};
  BOOST_TEST(show(policy.resolve(test::with_env({{"PEERS", "b,a"}}))) ==
             "worker(0=b:2222 1=a:2222)");
  fails(policy.resolve(test::with_env({{"PEERS", "a:0"}})), errc::invalid_input, {"PEERS", "a:0"});
  fails(policy.resolve(test::with_env({{"PEERS", ""}})), errc::absent, {"PEERS"});
}

BOOST_AUTO_TEST_CASE(a_file_is_read_afresh_at_each_call) {
  const test::scratch folder;
  const std::string path = folder.path("hosts");
  roster::resolver resolver{roster::file<roster::format::hosts>{path}};
  fails(resolver.resolve(), errc::absent, {path});
  folder.write("hosts", "oak");
  BOOST_TEST(show(resolver.resolve()) == "worker(0=oak:2222)");
  BOOST_TEST(roster::detail::replace_file(path, "fir").has_value());
  BOOST_TEST(show(resolver.resolve()) == "worker(0=fir:2222)");
  folder.write("hosts", "oak\nfir:x");
  fails(resolver.resolve(), errc::invalid_input, {path, "line 2"});
  fails(roster::file<roster::format::hosts>{folder.root()}.resolve({}), errc::io, {folder.root()});
  fails(roster::os::read_file("/dev/zero", {}, 100000), errc::limit_exceeded);
}

BOOST_AUTO_TEST_CASE(cluster_def_bytes_are_a_file_format) {
  const test::scratch folder;
  const std::string path = folder.write("def", roster::encode_cluster_def(every_role().spec()));
  using binary_file = roster::file<roster::format::binary>;
  BOOST_TEST((must(binary_file{path}.resolve({})).spec() == every_role().spec()));
  fails(binary_file{path, {"ps"}}.resolve({}), errc::invalid_input, {"its own jobs"});
}

BOOST_AUTO_TEST_CASE(a_context_ends_calls_at_its_earliest_limit) {
  roster::resolver resolver{roster::static_list{{"worker", {"oak"}}}};
  const auto over = roster::context{}.with_timeout(std::chrono::seconds{0});
  fails(resolver.resolve(over.with_timeout(std::chrono::hours{1})), errc::timeout);
  BOOST_TEST(
      resolver.resolve(roster::context{}.with_timeout(std::chrono::hours::max())).has_value());
  const roster::cancellation flag;
  flag.cancel();
  fails(resolver.resolve(roster::context{}.with_cancellation(flag).with_cancellation({})),
        errc::cancelled);
}

BOOST_AUTO_TEST_CASE(a_lookup_may_answer_as_getenv_does) {
  const auto ctx = roster::context{}.with_env(
      [](std::string_view name) -> const char* { return name == "SET" ? "yes" : nullptr; });
  BOOST_TEST(ctx.env("SET").value_or("") == "yes");
  BOOST_TEST(!ctx.env("UNSET").has_value());
}

BOOST_AUTO_TEST_SUITE_END()
