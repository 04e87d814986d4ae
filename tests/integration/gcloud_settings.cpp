#include <filesystem>
#include <string>

#include <roster/source/tpu.hpp>

#include "support/cloud.hpp"
#include "support/scratch.hpp"

BOOST_AUTO_TEST_SUITE(gcloud_settings)

using roster::errc;
using test::fails;

struct configured : test::cloud {
  configured() : cloud{R"({"vms": [{"name": "a", "group": "g"}]})"} {
    env["CLOUDSDK_CONFIG"] = folder.root();
    std::filesystem::create_directory(folder.path("configurations"));
  }

  void write(const std::string& name, const std::string& text) const {
    folder.write("configurations/config_" + name, text);
  }

  void log_in(const char* kind) {
    env.erase("CLOUDSDK_AUTH_ACCESS_TOKEN");
    folder.write("application_default_credentials.json", serialize(credentials(kind)));
  }

  std::string charged(const char* setting) {
    env["CLOUDSDK_BILLING_QUOTA_PROJECT"] = setting;
    clear_requests();
    test::must(resolve());
    for (const auto& each : requests()) {
      if (!roster::detail::contains(roster::detail::json_text(each.at("path")), "/compute/"))
        continue;
      return std::string{
          roster::detail::json_text(each.at("headers").as_object(), "x-goog-user-project")};
    }
    return "no request";
  }

  test::scratch folder;
};

BOOST_AUTO_TEST_CASE(project_and_zone_come_last_from_the_active_configuration) {
  configured google;
  google.options.project = google.options.location = "";
  google.write("work",
               "[compute]\r\nproject = no\r\nzone: us-central1-a\r\n\r\n"
               "[core]\r\n# project = no\r\nproject = demo-project\r\n");
  fails(google.resolve(), errc::invalid_input, {"no zone is given"});
  google.folder.write("active_config", "work");
  BOOST_TEST(google.size() == 1U);

  google.write("other", "[core]\nproject = other-project\n[compute]\nzone = us-central1-a\n");
  google.env["CLOUDSDK_ACTIVE_CONFIG_NAME"] = "other";
  BOOST_TEST(roster::detail::contains(test::show(google.resolve()), "other-project"));
  const std::string note = "project and zone of gcloud's configuration";
  BOOST_TEST(roster::detail::contains(test::show(google.resolve()), note));
  BOOST_TEST(roster::detail::contains(
      test::show(roster::tpu{{"", "", "oak"}}.resolve(google.ctx())), note));
  google.env["CLOUDSDK_ACTIVE_CONFIG_NAME"] = "../other";
  fails(google.resolve(), errc::invalid_input, {"../other"});
  google.env["CLOUDSDK_ACTIVE_CONFIG_NAME"] = "other";
  google.apply(R"({"self": "a"})");
  BOOST_TEST(google.size() == 1U);
}

BOOST_AUTO_TEST_CASE(a_value_on_several_lines_is_no_fault) {
  configured google;
  google.options.project = "";
  google.write("default",
               "[storage]\nadditional_headers = a\n\tb\n[core]\nproject = demo-project\n");
  BOOST_TEST(google.resolve().has_value());
}

BOOST_AUTO_TEST_CASE(a_broken_configuration_is_named_with_its_line) {
  configured google;
  google.options.project = "";
  google.write("default", "[core]\nproject demo-project\n");
  fails(google.resolve(), errc::invalid_input, {"config_default: line 2"});
}

BOOST_AUTO_TEST_CASE(gclouds_words_for_a_quota_project_are_no_names) {
  configured google;
  google.write("default", "[core]\nproject = configured\n");
  google.log_in(R"({"type": "authorized_user"})");
  BOOST_TEST(google.charged("named") == "named");
  BOOST_TEST(google.charged("LEGACY") == "");
  BOOST_TEST(google.charged("CURRENT_PROJECT") == "configured");
  google.env["CLOUDSDK_CORE_PROJECT"] = "current";
  BOOST_TEST(google.charged("CURRENT_PROJECT_WITH_FALLBACK") == "current");
  google.log_in(R"({"type": "service_account"})");
  BOOST_TEST(google.charged("CURRENT_PROJECT") == "");
}

BOOST_AUTO_TEST_SUITE_END()
