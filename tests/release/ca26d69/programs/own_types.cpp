// A user's own policies and formats, in each shape that the release took.

#include <chrono>
#include <cstddef>
#include <functional>
#include <future>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <roster/format/hosts.hpp>
#include <roster/ops/find_self.hpp>
#include <roster/ops/job_variables.hpp>
#include <roster/ops/wait_for.hpp>
#include <roster/ops/watch.hpp>
#include <roster/source/any_policy.hpp>
#include <roster/source/cached.hpp>
#include <roster/source/env.hpp>
#include <roster/source/file.hpp>
#include <roster/source/first_of.hpp>
#include <roster/source/merge.hpp>
#include <roster/source/static_list.hpp>

#include "support/scratch.hpp"
#include "support/test.hpp"

BOOST_AUTO_TEST_SUITE(ca26d69_own_types)

using test::must;
using test::show;

struct by_hand {
  int calls = 0;

  roster::result<roster::resolution> resolve(const roster::context& /*ctx*/) {
    ++calls;
    roster::resolution found{*roster::cluster_spec::make({{"worker", {"oak:1", "fir:1"}}})};
    found.set_self({"worker", 1});
    found.set_members({{{"worker", 1}, "vm-fir", "zone"}, {{"worker", 0}, "vm-oak"}});
    found.set_pending({{"vm-elm", "STAGING"}});
    found.set_expected_sizes({{"worker", 2}});
    found.set_launcher("Open MPI");
    return found;
  }
};

struct with_unrelated_count : by_hand {
  int count() const { return calls; }
};

struct with_count_of_its_own_kind : by_hand {
  int count(const roster::context& /*ctx*/) const { return calls; }
};

struct with_bare_headcount : by_hand {
  static roster::headcount count(const roster::context& /*ctx*/) { return {{{"worker", 7}}}; }
};

struct stateful_format {
  int reads = 0;

  roster::result<roster::resolution> read(const std::string& bytes, const roster::read_options& o) {
    return roster::format::hosts{}.read(bytes + std::to_string(++reads), o);
  }
};

constexpr std::string_view pair_as_fir = "worker(0=oak:1 1=fir:1) @worker:1";

BOOST_AUTO_TEST_CASE(a_policy_that_changes_itself_works_everywhere) {
  roster::resolver<by_hand> plain;
  BOOST_TEST(show(roster::wait_for(plain, {{roster::quorum::all()}})) == pair_as_fir);
  BOOST_TEST(show(roster::find_self(plain, {{}, roster::os::machine{}}, test::with_env())) ==
             pair_as_fir);
  const auto once = [](const roster::resolution&, const auto&) { return false; };
  BOOST_TEST(roster::watch(plain, once).has_value());
  BOOST_TEST(plain.policy().calls == 3);

  std::vector<roster::any_policy> parts;
  parts.emplace_back(roster::cached{by_hand{}, std::chrono::seconds{1}});
  roster::resolver nested{roster::first_of{roster::merge{std::move(parts)}, by_hand{}}};
  BOOST_TEST(show(nested.resolve()) == pair_as_fir);
  BOOST_TEST(must(nested.policy().count({})).jobs.at(0).ready == 2U);
}

BOOST_AUTO_TEST_CASE(the_policy_type_may_be_spelt_out) {
  roster::resolver<by_hand> plain;
  BOOST_TEST(show(roster::wait_for<by_hand>(plain, 2)) == pair_as_fir);
  BOOST_TEST(show(roster::wait_for<by_hand>(plain, roster::wait_options{})) == pair_as_fir);
  BOOST_TEST(roster::find_self<by_hand>(plain, {roster::task_id{"worker", 0}}).has_value());
}

BOOST_AUTO_TEST_CASE(a_function_may_be_handed_to_another_thread) {
  const roster::context ctx = test::with_env();
  roster::resolver<by_hand> plain;
  const roster::watch_handler once = [](const auto&, const auto&) { return false; };
  BOOST_TEST(std::async(roster::watch<by_hand>, std::ref(plain), once, roster::watch_options{}, ctx)
                 .get()
                 .has_value());
  BOOST_TEST(
      show(std::async(roster::wait_for<by_hand>, std::ref(plain), roster::wait_options{}, ctx)
               .get()) == pair_as_fir);
  const roster::self_options on_fir{roster::task_id{"worker", 1}};
  BOOST_TEST(show(std::async(roster::find_self<by_hand>, std::ref(plain), on_fir, ctx).get()) ==
             pair_as_fir);

  const auto in_background = [&ctx](auto policy) {
    return show(std::async(&decltype(policy)::resolve, &policy, ctx).get());
  };
  const test::scratch folder;
  BOOST_TEST(in_background(roster::file<roster::format::hosts>{folder.write("hosts", "oak:1")}) ==
             "worker(0=oak:1)");
  BOOST_TEST(in_background(roster::first_of{by_hand{}}) == pair_as_fir);
  BOOST_TEST(in_background(roster::merge{by_hand{}}) == pair_as_fir);
  BOOST_TEST(in_background(roster::any_policy{by_hand{}}) == pair_as_fir);
}

// Helpers that a program wrote because the release lacked them.
bool operator==(const roster::address& a, const roster::address& b) {
  return a.host == b.host;
}
bool operator==(const roster::resolution& a, const roster::resolution& b) {
  return a.spec() == b.spec();
}
std::string to_string(roster::errc /*code*/) {
  return "the program's own";
}
int local_rank(const roster::resolution& /*found*/) {
  return 7;
}

BOOST_AUTO_TEST_CASE(a_programs_own_helpers_are_still_chosen) {
  BOOST_TEST((roster::address{"oak", 1} == roster::address{"oak", 2}));
  const auto found = must(by_hand{}.resolve({}));
  BOOST_TEST((found == roster::resolution{found.spec()}));
  BOOST_TEST(to_string(roster::errc::io) == "the program's own");
  BOOST_TEST(local_rank(found) == 7);
}

BOOST_AUTO_TEST_CASE(a_member_named_count_is_no_obstacle) {
  roster::resolver unrelated{with_unrelated_count{}};
  BOOST_TEST(show(roster::wait_for(unrelated, 2)) == pair_as_fir);
  BOOST_TEST(show(roster::resolver{with_count_of_its_own_kind{}}.resolve()) == pair_as_fir);
  BOOST_TEST(must(roster::any_policy{with_bare_headcount{}}.count({})).jobs.at(0).ready == 7U);
}

BOOST_AUTO_TEST_CASE(a_policy_names_the_launcher_that_it_has_heard) {
  const auto ctx = test::with_env({{"OMPI_COMM_WORLD_RANK", "0"}, {"OMPI_COMM_WORLD_SIZE", "9"}});
  BOOST_TEST(must(roster::find_launcher(ctx)).value().name == "Open MPI");
  BOOST_TEST(show(roster::find_self(must(by_hand{}.resolve(ctx)), {{}, roster::os::machine{}},
                                    ctx)) == pair_as_fir);
}

BOOST_AUTO_TEST_CASE(a_format_may_change_itself_and_take_a_string) {
  const test::scratch folder;
  roster::file<stateful_format> source{folder.write("hosts", "oak"), {"ps", {70}}};
  BOOST_TEST(show(source.resolve({})) == "ps(0=oak1:70)");
  auto copy = source;
  BOOST_TEST(show(copy.resolve({})) == "ps(0=oak2:70)");
  source = copy;
  BOOST_TEST(show(source.resolve({})) == "ps(0=oak3:70)");
}

BOOST_AUTO_TEST_CASE(a_static_list_takes_each_kind_of_braces) {
  const std::vector<std::string> hosts{"oak", "fir"};
  const roster::job workers{"worker", hosts};
  const std::string pair = "worker(0=oak:2222 1=fir:2222)";
  BOOST_TEST(show(roster::static_list{workers}.resolve({})) == pair);
  BOOST_TEST(show(roster::static_list{{"worker", hosts}}.resolve({})) == pair);
  BOOST_TEST(show(roster::static_list{{"worker", {"oak", "fir"}}}.resolve({})) == pair);
  BOOST_TEST(show(roster::static_list{{"worker", {}}}.resolve({})) == "worker()");
  BOOST_TEST(show(roster::static_list{{"ps", {{3, "elm:1"}}}}.resolve({})) == "ps(3=elm:1)");
  BOOST_TEST(show(roster::static_list{std::vector{workers}, {70}}.resolve({})) ==
             "worker(0=oak:70 1=fir:70)");
  BOOST_TEST(show(roster::static_list{}.resolve({})).empty());
}

BOOST_AUTO_TEST_CASE(errors_and_results_keep_their_forms) {
  const roster::error failure{roster::errc::io, "disk", true};
  const std::string& message = failure.message();
  BOOST_TEST(failure.within("saving").message() == "saving: " + message);
  BOOST_TEST(failure.within("saving").retryable());
  BOOST_TEST(static_cast<int>(roster::errc::invalid_input) == 1);
  BOOST_TEST(static_cast<int>(roster::errc::cancelled) == 17);

  roster::error moved = failure;
  const roster::result<std::size_t> failed = std::move(moved);
  BOOST_TEST(failed.value_or(3) == 3U);
  BOOST_TEST(failed.error().message() == "disk");
  const roster::result<std::string> text = "oak";
  BOOST_TEST(text->size() == (*text).size());
  BOOST_TEST(roster::result<void>{}.has_value());
}

BOOST_AUTO_TEST_SUITE_END()
