#include <roster/world_size/editor.hpp>

#include "support/scratch.hpp"
#include "support/scripted_transport.hpp"
#include "support/test.hpp"

BOOST_AUTO_TEST_SUITE(world_size)

using roster::errc;
using roster::detail::cat;
using roster::detail::contains;

// Every later release must read this file.
constexpr std::string_view version_1 =
    R"({"format":"roster-world-size-backup","version":1,"project":"p","fleet":"f","vms":[
{"zone":"z-a","name":"c1","id":"5000000000000000001","keys":{"roster-rank":{"before":null,"written":["1"]},"startup-script":{"before":"old\r\n","written":["a",null]}}}
]}
)";

auto parse_with(std::string_view part, std::string_view replacement) {
  std::string text{version_1};
  return roster::detail::decode_world_size_backup(
      text.replace(text.find(part), part.size(), replacement));
}

BOOST_AUTO_TEST_CASE(the_first_version_of_the_backup_round_trips) {
  const auto backup = test::must(roster::detail::decode_world_size_backup(version_1));
  BOOST_TEST(!backup.vms.at(0).keys.at("roster-rank").before.has_value());
  BOOST_TEST(backup.vms.at(0).keys.at("startup-script").before.value_or("") == "old\r\n");
  BOOST_TEST(roster::detail::encode_world_size_backup(backup) == version_1);
}

BOOST_AUTO_TEST_CASE(a_backup_that_cannot_be_trusted_is_refused) {
  test::fails(parse_with(":1,", ":2,"), errc::unsupported, {"later release"});
  test::fails(parse_with("roster-rank", "ssh-keys"), errc::invalid_input, {"vms[0]", "ssh-keys"});
  test::fails(parse_with("c1", "../c1"), errc::invalid_input, {"../c1"});
  test::fails(parse_with(":null", ":0"), errc::invalid_input, {"before"});
  test::fails(parse_with("\n]}", ""), errc::invalid_input, {"JSON"});
}

std::string vm_json(std::string_view name) {
  return cat(R"({"name":")", name, R"(","id":"1","metadata":{"fingerprint":"f"},)",
             R"("networkInterfaces":[{"networkIP":"10.0.0.2"}]})");
}

roster::world_size_editor editor_over(const test::scripted_transport& transport) {
  roster::google::client_options client;
  client.retry = test::quick_retries();
  return {transport, roster::google::fixed_token{"t"}, client};
}

BOOST_AUTO_TEST_CASE(pages_past_the_reply_limit_are_asked_for_shorter) {
  std::string page = R"({"items":[)" + vm_json("c0");
  for (int rank = 1; rank <= 20; ++rank) page += "," + vm_json(cat("c", rank));
  const test::scripted_transport transport{
      [&page](const roster::net::request& sent) -> roster::result<roster::net::response> {
        if (contains(sent.url, "maxResults=500"))
          return roster::error{errc::limit_exceeded, "long"};
        return roster::net::response{200, page + "]}"};
      }};
  const auto plan =
      editor_over(transport).plan({"p", "z-a", "", "c{rank}", "c{rank}"}, test::with_env());
  BOOST_TEST(test::must(plan).vms.size() == 21U);
}

BOOST_AUTO_TEST_CASE(endless_conflicts_end_and_the_backup_precedes_every_write) {
  bool saved = false;
  int writes = 0;
  const test::scripted_transport transport{[&](const roster::net::request& sent) {
    if (sent.method == "GET") return roster::net::response{200, vm_json("c0")};
    BOOST_TEST(saved);
    ++writes;
    return roster::net::response{412};
  }};
  const test::scratch folder;
  roster::world_size_apply_options options{folder.path("backups")};
  options.on_backup = [&saved](const std::string& path) {
    saved = roster::read_world_size_backup(path).has_value();
  };
  auto editor = editor_over(transport);
  const auto plan = test::must(editor.plan({"p", "z-a", "", "c0", "c{rank}", 0}, test::with_env()));
  const auto report = test::must(editor.apply(plan, options, test::with_env()));
  BOOST_TEST(report.count(roster::vm_outcome::failed) == 1U);
  BOOST_TEST(writes == 10);
}

BOOST_AUTO_TEST_CASE(a_rate_limit_inside_operations_is_waited_out) {
  int writes = 0;
  const test::scripted_transport transport{[&writes](const roster::net::request& sent) {
    if (sent.method == "GET") return roster::net::response{200, vm_json("c0")};
    if (++writes > 15) return roster::net::response{200, R"({"status":"DONE"})"};
    return roster::net::response{
        200, R"({"status":"DONE","error":{"errors":[{"code":"RATE_LIMIT_EXCEEDED"}]}})"};
  }};
  const test::scratch folder;
  auto editor = editor_over(transport);
  const auto plan = test::must(editor.plan({"p", "z-a", "", "c0", "c{rank}", 0}, test::with_env()));
  const auto report = test::must(editor.apply(plan, {folder.path("backups")}, test::with_env()));
  BOOST_TEST(report.count(roster::vm_outcome::updated) == 1U);
}

BOOST_AUTO_TEST_SUITE_END()
