#include <roster/os/detail/replace_file.hpp>

#include <sys/stat.h>

#include <filesystem>
#include <iterator>
#include <string>

#include <roster/os/read_file.hpp>

#include "support/scratch.hpp"
#include "support/test.hpp"

// Owners and groups take root, so tests/interop/test_file_access.py has those.
BOOST_AUTO_TEST_SUITE(replacing_files)

namespace fs = std::filesystem;
using roster::errc;
using roster::detail::replace_file;
using roster::os::read_file;

unsigned mode_of(const std::string& path) {
  return static_cast<unsigned>(fs::status(path).permissions());
}

BOOST_AUTO_TEST_CASE(the_mode_is_kept_whatever_is_asked_for_a_new_file) {
  const test::scratch folder;
  const std::string path = folder.write("out", "old");
  for (const unsigned mode : {0600U, 0664U, 0444U, 04750U}) {
    BOOST_TEST_REQUIRE(::chmod(path.c_str(), mode) == 0);
    BOOST_TEST(replace_file(path, "new", 0640).has_value());
    BOOST_TEST(mode_of(path) == mode);
  }
  BOOST_TEST(test::must(read_file(path)) == "new");
  BOOST_TEST(std::distance(fs::directory_iterator{folder.root()}, {}) == 1);
}

BOOST_AUTO_TEST_CASE(a_chain_of_links_leads_to_the_file_and_its_mode) {
  const test::scratch folder;
  fs::create_directory(folder.path("real"));
  fs::create_symlink("out", folder.path("real/inner"));
  fs::create_symlink("real/inner", folder.path("outer"));
  BOOST_TEST(replace_file(folder.path("outer"), "first", 0600).has_value());
  BOOST_TEST(replace_file(folder.path("outer"), "second").has_value());
  BOOST_TEST(test::must(read_file(folder.path("real/out"))) == "second");
  BOOST_TEST(mode_of(folder.path("real/out")) == 0600U);
}

BOOST_AUTO_TEST_CASE(a_loop_of_links_and_a_pipe_are_left_alone) {
  const test::scratch folder;
  fs::create_symlink("loop", folder.path("loop"));
  test::fails(replace_file(folder.path("loop"), "new"), errc::io, {"loop"});
  BOOST_TEST(fs::is_symlink(folder.path("loop")));
  BOOST_TEST_REQUIRE(::mkfifo(folder.path("pipe").c_str(), 0600) == 0);
  test::fails(replace_file(folder.path("pipe"), "new"), errc::io, {"not a regular file"});
}

BOOST_AUTO_TEST_SUITE_END()
