#include <cstddef>
#include <cstring>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include <roster/format/cluster_def.hpp>
#include <roster/format/cluster_def_buffer.hpp>

#include "support/test.hpp"

BOOST_AUTO_TEST_SUITE(no_heap)

using namespace std::string_view_literals;
using roster::encode_status;

constexpr roster::task workers[] = {{0, "oak.example:2222"}, {300, "fir:2222"}};
constexpr roster::job_view cluster[] = {{"ps"}, {"worker", workers}};
static_assert(!std::is_constructible_v<roster::job_view, const char*, const roster::task*>);
constexpr auto expected =
    "\n\x04\n\x02ps\n\x2d\n\x06worker\x12\x14\x08\x00\x12\x10oak.example:"
    "2222\x12\x0d\x08\xac\x02\x12\x08"
    "fir:2222"sv;

constexpr auto made_by_the_compiler = roster::cluster_def_array<cluster>();
static_assert(std::string_view{made_by_the_compiler.data(), made_by_the_compiler.size()} ==
              expected);
static_assert(roster::cluster_def_size(cluster) == expected.size());

constexpr std::int32_t sum_of_indices(std::string_view bytes) {
  std::int32_t sum = 0;
  const auto fault = roster::walk_cluster_def(
      bytes, [](const roster::job_header&) {}, [&sum](const roster::task& t) { sum += t.index; });
  return fault ? -1 : sum;
}
static_assert(sum_of_indices(expected) == 300);
static_assert(sum_of_indices(expected.substr(0, 20)) == -1);

encode_status status_of(const std::vector<roster::job_view>& jobs) {
  char buffer[64];
  return roster::encode_cluster_def(jobs, buffer, sizeof buffer).status;
}

BOOST_AUTO_TEST_CASE(views_and_specs_fill_a_buffer_of_the_exact_size) {
  std::vector<std::byte> from_views(expected.size());
  const auto written = roster::encode_cluster_def(cluster, from_views.data(), from_views.size());
  BOOST_TEST((written && written.size == expected.size()));
  BOOST_TEST(std::memcmp(from_views.data(), expected.data(), expected.size()) == 0);

  const auto spec = test::must(roster::decode_cluster_def(expected));
  std::string from_spec(roster::cluster_def_size(spec), '\0');
  BOOST_TEST(!!roster::encode_cluster_def(spec, from_spec.data(), from_spec.size()));
  BOOST_TEST((from_spec == expected));
}

BOOST_AUTO_TEST_CASE(a_small_buffer_is_reported_and_left_untouched) {
  const std::string before(expected.size() - 1, '?');
  std::string buffer = before;
  const auto written = roster::encode_cluster_def(cluster, buffer.data(), buffer.size());
  BOOST_TEST((!written && written.status == encode_status::buffer_too_small));
  BOOST_TEST(written.size == expected.size());
  BOOST_TEST(buffer == before);
}

BOOST_AUTO_TEST_CASE(views_that_a_spec_could_not_hold_are_refused) {
  const roster::task repeated[] = {{1, "a:1"}, {1, "b:1"}};
  const roster::task negative{-1, "a:1"};
  const roster::task latin1{0, "caf\xe9:1"};
  BOOST_TEST((status_of({{""}, {"a"}}) == encode_status::ok));
  BOOST_TEST((status_of({{"b"}, {"a"}}) == encode_status::jobs_out_of_order));
  BOOST_TEST((status_of({{"a"}, {"a"}}) == encode_status::jobs_out_of_order));
  BOOST_TEST((status_of({{"a", repeated, 2}}) == encode_status::tasks_out_of_order));
  BOOST_TEST((status_of({{"a", &negative, 1}}) == encode_status::tasks_out_of_order));
  BOOST_TEST((status_of({{"a", &latin1, 1}}) == encode_status::not_utf8));
  BOOST_TEST((status_of({{"\xff"}}) == encode_status::not_utf8));
}

BOOST_AUTO_TEST_SUITE_END()
