#include <chrono>
#include <filesystem>
#include <string>
#include <string_view>
#include <thread>

#include "support/cloud.hpp"
#include "support/scratch.hpp"

BOOST_AUTO_TEST_SUITE(credentials)

using roster::errc;
using roster::detail::contains;
using roster::detail::json_object;
using test::fails;

struct login : test::cloud {
  login() : cloud{R"({"vms": [{"name": "a", "group": "g"}]})"} {
    env.erase("CLOUDSDK_AUTH_ACCESS_TOKEN");
  }

  void use(const json_object& file) {
    env["GOOGLE_APPLICATION_CREDENTIALS"] = folder.write("key.json", serialize(file));
  }

  roster::result<roster::google::access_token> token() const {
    return roster::google::default_credentials{}.fetch(
        {std::string{roster::google::scopes::compute_read_only},
         roster::net::any_transport{roster::net::beast_transport{}}, test::quick_retries()},
        ctx());
  }

  // Of the last request to the API; one to the metadata server may run beside it.
  std::string last_header(std::string_view name) {
    std::string value;
    for (const auto& each : requests()) {
      if (!contains(roster::detail::json_text(each.at("path")), "/compute/")) continue;
      value = roster::detail::json_text(each.at("headers").as_object(), name);
    }
    return value;
  }

  test::scratch folder;
};

BOOST_AUTO_TEST_CASE(every_kind_of_file_is_exchanged_once_and_leaves_no_token_in_the_log) {
  login google;
  for (
      const char* kind :
      {R"({"type": "service_account"})", R"({"type": "authorized_user"})",
       R"({"type": "external_account"})",
       R"({"type": "authorized_user", "impersonate": "t@x.example", "delegates": ["d@x.example"]})",
       R"({"type": "external_account", "impersonate": "t@x.example"})"}) {
    google.use(google.credentials(kind));
    google.clear_requests();
    std::string log;
    const auto ctx =
        google.ctx().with_log([&log](roster::log_level, std::string_view line) { log += line; });
    roster::gce policy{google.options};
    BOOST_TEST(test::must(policy.resolve(ctx)).spec().num_tasks() == 1U, kind);
    test::must(policy.resolve(ctx));
    BOOST_TEST(google.asked("/token") == 1U);
    BOOST_TEST(contains(log, "key.json"));
    BOOST_TEST(!contains(log, google.last_header("authorization").substr(7)));
  }
}

BOOST_AUTO_TEST_CASE(a_key_asks_for_the_read_only_scope_and_supplies_the_project) {
  login google;
  google.use(google.credentials());
  google.options.project.clear();
  BOOST_TEST(google.size() == 1U);
  const roster::net::request write{
      "POST",
      google.http_url() +
          "/compute/v1/projects/demo-project/zones/us-central1-a/instances/a/setMetadata",
      {{"Authorization", google.last_header("authorization")}},
      "{}"};
  BOOST_TEST(test::must(roster::net::beast_transport{}.send(write, google.ctx())).status == 403);
}

BOOST_AUTO_TEST_CASE(another_universe_takes_a_self_signed_token) {
  login google;
  auto key = google.credentials();
  key["universe_domain"] = "cloud.example";
  google.use(key);
  BOOST_TEST(google.size() == 1U);
  BOOST_TEST(google.asked("/token") == 0U);
}

BOOST_AUTO_TEST_CASE(the_search_order_is_googles) {
  login google;
  fails(google.token(), errc::unauthenticated, {"gcloud auth application-default login"});
  google.apply(R"({"self": "a"})");
  BOOST_TEST(test::must(google.token()).origin == "the metadata server");
  std::filesystem::create_directories(google.folder.path(".config/gcloud"));
  google.folder.write(
      ".config/gcloud/application_default_credentials.json",
      "\xef\xbb\xbf" + serialize(google.credentials(R"({"type": "authorized_user"})")) + "\r\n");
  google.env["HOME"] = google.folder.root();
  BOOST_TEST(contains(test::must(google.token()).origin, "authorized_user"));
  google.env["GOOGLE_APPLICATION_CREDENTIALS"] = google.folder.path("missing.json");
  fails(google.resolve(), errc::unauthenticated,
        {"GOOGLE_APPLICATION_CREDENTIALS", "missing.json"});
  google.env["CLOUDSDK_AUTH_ACCESS_TOKEN"] = "given\n";
  BOOST_TEST(test::must(google.token()).value == "given");
  google.options.client.access_token = roster_emulator::default_token;
  BOOST_TEST(google.size() == 1U);
}

BOOST_AUTO_TEST_CASE(a_subject_token_may_come_from_a_file) {
  login google;
  google.apply(R"({"subject_tokens": {"from-a-file": "kim"}})");
  auto account = google.credentials(R"({"type": "external_account"})");
  account["credential_source"] = {{"file", google.folder.write("plain", "from-a-file\n")}};
  google.use(account);
  BOOST_TEST(google.size() == 1U);
  account["credential_source"] = {
      {"file", google.folder.write("json", R"({"t": "from-a-file"})")},
      {"format", {{"type", "json"}, {"subject_token_field_name", "t"}}}};
  google.use(account);
  BOOST_TEST(google.size() == 1U);
}

BOOST_AUTO_TEST_CASE(what_is_not_supported_is_refused_by_name) {
  login google;
  auto account = google.credentials(R"({"type": "external_account"})");
  for (const char* kind : {"environment_id", "executable", "certificate"}) {
    account["credential_source"].emplace_object()[kind] = "x";
    google.use(account);
    fails(google.resolve(), errc::unsupported, {"key.json", kind});
  }
  google.use({{"type", "gdch_service_account"}});
  fails(google.resolve(), errc::unsupported, {"gdch_service_account"});
}

BOOST_AUTO_TEST_CASE(a_broken_file_is_named_and_never_quoted) {
  login google;
  auto key = google.credentials();
  key["private_key"] = google.credentials(R"({"email": "other@x.example"})").at("private_key");
  google.use(key);
  fails(google.resolve(), errc::unauthenticated, {"key.json", "invalid_grant"});
  key["private_key"] = "hunter2";
  google.use(key);
  fails(google.resolve(), errc::invalid_input, {"key.json", "private_key"});
  google.folder.write("key.json", "{\n\"private_key\": hunter2}");
  const auto found = google.resolve();
  fails(found, errc::invalid_input, {"key.json", "line 2"});
  BOOST_TEST(!contains(found.error().message(), "hunter2"));
}

BOOST_AUTO_TEST_CASE(a_secret_given_in_place_of_its_path_is_never_repeated) {
  login google;
  const std::string key = serialize(google.credentials());
  for (const char* variable :
       {"GOOGLE_APPLICATION_CREDENTIALS", "CLOUDSDK_AUTH_ACCESS_TOKEN_FILE"}) {
    for (const std::string& secret :
         {"'" + key + "'", roster::detail::encode_base64(key), std::string{"ya29.hunter2"}}) {
      google.env[variable] = secret;
      const auto found = google.resolve();
      fails(found, errc::invalid_input, {variable});
      BOOST_TEST(!contains(found.error().message(), secret.substr(0, 12)));
    }
  }
}

BOOST_AUTO_TEST_CASE(a_token_that_still_works_outlasts_its_server) {
  for (const std::string status : {"503", "400"}) {
    login google;
    google.apply(R"({"token_lifetime": 4})");
    google.use(google.credentials(R"({"type": "authorized_user"})"));
    roster::gce policy{google.options};
    test::must(policy.resolve(google.ctx()));
    google.fault(R"("path": "^/token", "count": -1, "status": )" + status);
    while (google.asked("/token") < 2) {
      std::this_thread::sleep_for(std::chrono::milliseconds{100});
      test::must(policy.resolve(google.ctx()));
    }
    const auto asked = google.asked("/token");
    test::must(policy.resolve(google.ctx()));
    BOOST_TEST(google.asked("/token") == asked);
  }
}

BOOST_AUTO_TEST_CASE(a_401_refreshes_the_token_once) {
  login google;
  google.use(google.credentials(R"({"type": "authorized_user"})"));
  google.fault(R"("path": "listInstances", "before": {"revoke_tokens": true})");
  BOOST_TEST(google.size() == 1U);
  BOOST_TEST(google.asked("/token") == 2U);
  google.clear_requests();
  google.fault(R"("path": "listInstances", "status": 401, "count": -1)");
  fails(google.resolve(), errc::unauthenticated, {"key.json"});
  BOOST_TEST(google.asked("listInstances") == 2U);
}

BOOST_AUTO_TEST_CASE(a_token_is_refreshed_before_it_expires) {
  login google;
  google.apply(R"({"self": "a", "token_lifetime": 2})");
  google.use(google.credentials(R"({"type": "authorized_user"})"));
  roster::gce policy{google.options};
  while (google.asked("/token") < 2) {
    test::must(policy.resolve(google.ctx()));
    std::this_thread::sleep_for(std::chrono::milliseconds{100});
  }
  for (const auto& each : google.requests()) BOOST_TEST(each.at("status") != 401);
}

BOOST_AUTO_TEST_CASE(the_quota_project_comes_from_option_variable_or_file) {
  login google;
  auto user = google.credentials(R"({"type": "authorized_user"})");
  user["quota_project_id"] = "from-file";
  google.use(user);
  const auto charged = [&google] {
    test::must(google.resolve());
    return google.last_header("x-goog-user-project");
  };
  BOOST_TEST(charged() == "from-file");
  google.env["GOOGLE_CLOUD_QUOTA_PROJECT"] = "from-variable";
  BOOST_TEST(charged() == "from-variable");
  google.options.client.quota_project = "from-option";
  BOOST_TEST(charged() == "from-option");
}

BOOST_AUTO_TEST_CASE(a_403_names_the_permission_or_scope_and_how_to_grant_it) {
  login google;
  google.apply(R"({"self": "a", "vms": [{"name": "a", "scopes": ["devstorage.read_only"]}]})");
  fails(google.resolve(), errc::permission_denied, {"compute.readonly", "set-service-account"});
  google.use(google.credentials(R"({"email": "bot@x.example"})"));
  google.apply(R"({"denied": ["compute.instances.get"]})");
  fails(google.resolve(), errc::permission_denied,
        {"compute.instances.get", "add-iam-policy-binding demo-project", "bot@x.example",
         "roles/compute.viewer"});
}

BOOST_AUTO_TEST_SUITE_END()
