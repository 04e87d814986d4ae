#include <roster/core.hpp>

#include <string>
#include <unordered_set>
#include <utility>

#include "support/sequence.hpp"

#if ROSTER_VERSION < 100
#error "the preprocessor cannot see the version"
#endif

BOOST_AUTO_TEST_SUITE(values)

using roster::errc;
using roster::resolution;
using test::must;
using test::workers;

BOOST_AUTO_TEST_CASE(the_version_macros_spell_the_version) {
  BOOST_TEST(roster::version == std::to_string(ROSTER_VERSION_MAJOR) + "." +
                                    std::to_string(ROSTER_VERSION_MINOR) + "." +
                                    std::to_string(ROSTER_VERSION_PATCH));
}

template <class T>
void tells_apart(const T& first, const T& other_text, const T& other_number) {
  BOOST_TEST((std::unordered_set<T>{first, other_text, other_number, T{first}}.size() == 3U));
  BOOST_TEST((first != other_text && first != other_number));
  BOOST_TEST(std::hash<T>{}(first) != std::hash<T>{}(other_text));
  BOOST_TEST(std::hash<T>{}(first) != std::hash<T>{}(other_number));
}

BOOST_AUTO_TEST_CASE(small_values_are_keys) {
  tells_apart<roster::address>({"oak", 1}, {"fir", 1}, {"oak", 2});
  tells_apart<roster::task_id>({"ps", 1}, {"worker", 1}, {"ps", 2});
  tells_apart<roster::task>({1, "oak:1"}, {1, "fir:1"}, {2, "oak:1"});
}

BOOST_AUTO_TEST_CASE(resolutions_differ_in_anything_that_they_know) {
  void (*const changes[])(resolution&) = {
      [](resolution& r) { r.set_spec({}); },
      [](resolution& r) {
        r.set_self({"worker", 0});
      },
      [](resolution& r) { r.set_exclusion("gone"); },
      [](resolution& r) { r.set_rpc_layer("grpc"); },
      [](resolution& r) { r.set_rpc_layer_stated(true); },
      [](resolution& r) { r.set_coordinator_port(8482); },
      [](resolution& r) { r.set_tasks_per_node(2); },
      [](resolution& r) { r.set_sparse_view(true); },
      [](resolution& r) { r.set_origin("elsewhere"); },
      [](resolution& r) { r.set_rank_variable("SLURM_PROCID"); },
      [](resolution& r) {
        r.set_members({{{"worker", 0}, "vm"}});
      },
      [](resolution& r) {
        r.set_pending({{"vm", "STAGING"}});
      },
      [](resolution& r) {
        r.set_expected_sizes({{"worker", 1}});
      },
      [](resolution& r) {
        r.set_slice({0, 2});
      }};
  for (const auto change : changes) {
    resolution changed = workers("oak");
    change(changed);
    BOOST_TEST((changed != workers("oak")));
    BOOST_TEST((changed == resolution{changed}));
  }
}

BOOST_AUTO_TEST_CASE(the_local_rank_counts_the_ranked_tasks_of_one_host) {
  auto found = must(roster::static_list{
      {"worker", {"OAK:2", "fir:1", "oak.:3"}},
      {"chief", {"oak:1"}},
      {"ps", {"oak:4"}}}.resolve({}));
  test::fails(local_rank(found), errc::absent);
  found.set_self({"worker", 2});
  BOOST_TEST(must(local_rank(found)) == 2);
  BOOST_TEST(must(local_world_size(found)) == 3);
  found.set_slice({8, 12});
  BOOST_TEST(must(local_rank(found)) == 2);
  found.set_self({"worker", 1});
  BOOST_TEST(must(local_rank(found)) == 0);
  BOOST_TEST(must(local_world_size(found)) == 1);
  found.set_self({"ps", 0});
  test::fails(local_world_size(found), errc::absent, {"ps"});
}

BOOST_AUTO_TEST_CASE(a_launcher_that_the_source_has_heard_is_known_by_its_variable) {
  auto found = workers("oak,fir");
  found.set_self({"worker", 1});
  const auto ctx = test::with_env({{"PMI_RANK", "0"}, {"PMI_SIZE", "9"}});
  test::fails(find_self(found, {{}, roster::os::machine{}}, ctx), errc::conflict, {"MPICH"});
  found.set_rank_variable("PMI_RANK");
  BOOST_TEST(find_self(found, {{}, roster::os::machine{}}, ctx).has_value());
}

BOOST_AUTO_TEST_SUITE_END()
