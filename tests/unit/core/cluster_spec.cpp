#include <roster/cluster_spec.hpp>

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "support/test.hpp"

BOOST_AUTO_TEST_SUITE(cluster_specs)

using roster::cluster_spec;
using roster::errc;
using test::fails;
using test::must;
using test::show;

BOOST_AUTO_TEST_CASE(answers_as_tensorflow_does) {
  const auto spec = must(cluster_spec::make({{"worker", {"oak:1", "fir:1"}}, {"ps", {"elm:1"}}}));
  BOOST_TEST((spec.jobs() == std::vector<std::string>{"ps", "worker"}));
  BOOST_TEST(must(spec.num_tasks("worker")) == 2U);
  BOOST_TEST(spec.num_tasks() == 3U);
  BOOST_TEST((must(spec.task_indices("worker")) == std::vector<std::int32_t>{0, 1}));
  BOOST_TEST((must(spec.job_tasks("worker")) == std::vector<std::string>{"oak:1", "fir:1"}));
  BOOST_TEST(must(spec.task_address("worker", 1)) == "fir:1");
}

BOOST_AUTO_TEST_CASE(is_built_from_containers_maps_and_other_specs) {
  const std::vector<std::string> list{"oak:1", "fir:1"};
  const std::map<int, std::string> sparse{{7, "b:1"}, {2147483647, "c:1"}, {3, "a:1"}};
  const auto spec = must(cluster_spec::make({{"worker", list}, {"ps", sparse}}));
  BOOST_TEST(show(spec) == "ps(3=a:1 7=b:1 2147483647=c:1) worker(0=oak:1 1=fir:1)");
  BOOST_TEST(!spec.find("ps")->dense());
  BOOST_TEST(spec.find("worker")->dense());
  BOOST_TEST((must(cluster_spec::make({spec.begin(), spec.end()})) == spec));
}

BOOST_AUTO_TEST_CASE(equality_ignores_the_order_of_building) {
  const auto spec = must(cluster_spec::make({{"a", {{1, "y"}, {0, "x"}}}, {"b", {}}}));
  BOOST_TEST((spec == must(cluster_spec::make({{"b", {}}, {"a", {"x", "y"}}}))));
  BOOST_TEST((spec != must(cluster_spec::make({{"b", {}}, {"a", {"y", "x"}}}))));
  BOOST_TEST((spec != must(cluster_spec::make({{"a", {"x", "y"}}}))));
}

BOOST_AUTO_TEST_CASE(an_empty_job_is_a_job) {
  BOOST_TEST(cluster_spec{}.empty());
  const auto spec = must(cluster_spec::make({{"worker", {}}}));
  BOOST_TEST(!spec.empty());
  BOOST_TEST(must(spec.job_tasks("worker")).empty());
}

BOOST_AUTO_TEST_CASE(an_unknown_job_or_task_lists_what_exists) {
  const auto spec =
      must(cluster_spec::make({{"worker", {"a", "b"}}, {"ps", {{3, "c"}, {9, "d"}}}}));
  fails(spec.num_tasks("chief"), errc::not_found, {"\"chief\"", R"("ps", "worker")"});
  fails(spec.task_indices("chief"), errc::not_found);
  fails(spec.task_address("worker", 2), errc::not_found, {"no task 2", "0 to 1"});
  fails(spec.task_address("ps", 4), errc::not_found, {"3, 9"});
}

BOOST_AUTO_TEST_CASE(refuses_what_a_cluster_def_cannot_hold) {
  fails(cluster_spec::make({{"a", {}}, {"a", {}}}), errc::invalid_input, {"\"a\""});
  fails(cluster_spec::make({{"a", {{-1, "x"}}}}), errc::invalid_input, {"-1"});
  fails(cluster_spec::make({{"a", {{4, "x"}, {4, "y"}}}}), errc::invalid_input, {"index 4"});
  fails(cluster_spec::make({{"a", {"\xc3", "\xa9"}}}), errc::invalid_input, {"UTF-8"});
  const std::map<std::int64_t, std::string> too_high{{std::int64_t{1} << 32, "x"}};
  fails(cluster_spec::make({{"a", too_high}}), errc::invalid_input);
}

BOOST_AUTO_TEST_SUITE_END()
