#include <optional>
#include <string>
#include <string_view>

#include <roster/world_size/detail/backup_store.hpp>

#include "support/scratch.hpp"
#include "support/test.hpp"

// A run that saves its backup and never calls `finish` is one that was killed.
BOOST_AUTO_TEST_SUITE(world_size_chain)

using roster::detail::contains;

roster::vm_plan rewriting(const std::string& name, const std::string& from, const std::string& to) {
  return {"z-a",
          name,
          name == "oak" ? "1" : "2",
          0,
          {"f", {{"startup-script", from}}},
          {{"startup-script", from, to}}};
}

struct killed_run {
  std::string save(const roster::vm_plan& oak, const roster::vm_plan& fir,
                   const std::string& fleet = "names") {
    warnings.clear();
    const auto ctx = test::with_env().with_log(
        [this](roster::log_level, std::string_view line) { warnings += line; });
    const roster::detail::backup_store store{folder.root(), fleet};
    return test::must(store.save({"p", fleet, "10.0.0.2", {oak, fir}}, ctx));
  }

  static std::string restored_by(const std::string& path) {
    std::string scripts;
    for (const auto& vm : test::must(roster::read_world_size_backup(path)).vms) {
      scripts += vm.keys.at("startup-script").before.value_or("-") + " ";
    }
    return scripts;
  }

  test::scratch folder;
  std::string warnings;
  std::string first = save(rewriting("oak", "old", "a"), rewriting("fir", "old", "a"));
};

BOOST_FIXTURE_TEST_CASE(runs_killed_after_all_their_writes_still_lead_back, killed_run) {
  BOOST_TEST(warnings.empty());
  BOOST_TEST(restored_by(save(rewriting("oak", "a", "b"), rewriting("fir", "a", "b"))) ==
             "old old ");
  BOOST_TEST(restored_by(save(rewriting("oak", "b", "c"), rewriting("fir", "b", "c"))) ==
             "old old ");
  BOOST_TEST(contains(warnings, "holds the values from before that run"), warnings);
}

BOOST_FIXTURE_TEST_CASE(where_others_have_written_the_next_backup_is_named, killed_run) {
  const auto second = save(rewriting("oak", "theirs", "b"), rewriting("fir", "a", "b"));
  BOOST_TEST(restored_by(second) == "theirs a ");
  BOOST_TEST(contains(warnings, "restore " + first + " next"), warnings);
}

BOOST_FIXTURE_TEST_CASE(so_it_is_where_the_killed_run_was_only_half_done, killed_run) {
  const auto second = save(rewriting("oak", "theirs", "b"), rewriting("fir", "old", "b"));
  BOOST_TEST(restored_by(second) == "theirs old ");
  BOOST_TEST(contains(warnings, "restore " + first + " next"), warnings);
}

BOOST_FIXTURE_TEST_CASE(so_it_is_where_the_same_vms_are_named_otherwise, killed_run) {
  auto stranger = rewriting("elm", "x", "y");
  stranger.id = "3";
  auto other_stranger = rewriting("ash", "x", "y");
  other_stranger.id = "4";
  save(stranger, other_stranger, "strangers");
  BOOST_TEST(warnings.empty(), warnings);
  save(rewriting("oak", "a", "b"), rewriting("fir", "a", "b"), "group");
  BOOST_TEST(contains(warnings, "and then " + first), warnings);
}

BOOST_AUTO_TEST_SUITE_END()
