#include <chrono>
#include <cstdint>
#include <string>
#include <thread>

#include <roster/run/basic_etcd_lease.hpp>
#include <roster/run/basic_kubernetes_lease.hpp>

#include "support/lease_servers.hpp"
#include "support/scratch.hpp"
#include "support/scripted_transport.hpp"
#include "support/test.hpp"

BOOST_AUTO_TEST_SUITE(leases)

using namespace std::chrono_literals;
using roster::any_lease;
using roster::errc;
using roster::detail::cat;
using roster::detail::contains;
using roster::net::request;
using roster::net::response;
using test::fails;
using test::must;
using outcome = roster::result<response>;

roster::lease_claim claim(const char* holder, std::uint64_t round = 0) {
  return {holder, round, 60s};
}

// A server, and a way to come between it and its clients.
template <class Server>
struct stage {
  roster::context ctx() const { return test::with_env(variables).with_timeout(20s); }

  // `instead` gets the request that follows `skipped` others.
  void upset(int skipped, const test::scripted_transport::script& instead) {
    upsets = 0;
    meddle = [this, skipped, instead](const request& wanted) mutable -> outcome {
      if (skipped-- != 0) return server.answer(wanted);
      ++upsets;
      return instead(wanted);
    };
  }

  void upset(int skipped, const outcome& reply) {
    upset(skipped, [reply](const request&) { return reply; });
  }

  void after_serving(int skipped, const outcome& reply) {
    upset(skipped, [this, reply](const request& wanted) {
      server.answer(wanted);
      return reply;
    });
  }

  Server server;
  test::scratch files;
  test::variables variables;
  int upsets = 0;
  test::scripted_transport::script meddle;
  test::scripted_transport wire{[this](const request& wanted) -> outcome {
    return meddle ? meddle(wanted) : server.answer(wanted);
  }};
};

struct on_kubernetes : stage<test::lease_api_server> {
  static constexpr int acquire_steps = 2;

  on_kubernetes() {
    files.write("token", "secret-token");
    files.write("namespace", "team");
    variables["KUBERNETES_SERVICE_HOST"] = "kube.test";
  }

  any_lease lease(const std::string& name = "job") const {
    roster::kubernetes_lease_options options{name};
    options.client.service_account_folder = files.root();
    options.client.retry = test::quick_retries();
    return roster::basic_kubernetes_lease{options, wire};
  }
};

struct on_etcd : stage<test::lease_etcd_server> {
  static constexpr int acquire_steps = 3;

  any_lease lease(const std::string& url = "http://etcd.test:2379") const {
    return roster::basic_etcd_lease{{url, "job", test::quick_retries()}, wire};
  }
};

template <class Check>
void on_both(Check check) {
  BOOST_TEST_CONTEXT("Kubernetes") {
    check(on_kubernetes{});
  }
  BOOST_TEST_CONTEXT("etcd") {
    check(on_etcd{});
  }
}

// Runs `check(engine, step)` on a new engine for each request of an acquire.
template <class Check>
void at_each_step(Check check) {
  for (int step = 0; step < on_etcd::acquire_steps; ++step) {
    on_both([&](auto&& at) {
      if (step < at.acquire_steps) check(at, step);
    });
  }
}

const roster::error broken{errc::unavailable, "the connection broke"};
const roster::error fatal{errc::io, "out of descriptors"};

BOOST_AUTO_TEST_CASE(an_empty_any_lease_refuses_and_copies_share) {
  static_assert(roster::is_lease_v<roster::basic_etcd_lease<test::scripted_transport>>);
  static_assert(!roster::is_lease_v<int>);
  any_lease copy;
  BOOST_TEST(!copy);
  fails(copy.acquire(claim("oak"), {}), errc::absent);
  fails(copy.renew({}), errc::absent);
  fails(copy.release({}), errc::absent);
  const on_etcd at;
  const any_lease first = at.lease();
  copy = first;
  must(first.acquire(claim("oak"), at.ctx()));
  BOOST_TEST(copy.renew(at.ctx()).has_value());
}

BOOST_AUTO_TEST_CASE(one_holds_at_a_time_and_rounds_only_rise) {
  on_both([](auto&& at) {
    const any_lease oak = at.lease();
    const any_lease fir = at.lease();
    fails(oak.renew(at.ctx()), errc::conflict, {"not acquired"});
    BOOST_TEST(oak.release(at.ctx()).has_value());
    BOOST_TEST(at.wire.sent().empty());

    BOOST_TEST(must(oak.acquire(claim("oak"), at.ctx())) == 1U);
    const auto refused = fir.acquire(claim("fir"), at.ctx());
    fails(refused, errc::not_ready, {"\"oak\"", "round 1"});
    BOOST_TEST(refused.error().retryable());
    BOOST_TEST(must(oak.acquire(claim("oak", 7), at.ctx())) == 7U);
    BOOST_TEST(must(oak.acquire(claim("oak", 3), at.ctx())) == 8U);
    BOOST_TEST(oak.renew(at.ctx()).has_value());
    BOOST_TEST(oak.release(at.ctx()).has_value());
    fails(oak.renew(at.ctx()), errc::conflict);
    BOOST_TEST(must(fir.acquire(claim("fir"), at.ctx())) == 9U);
  });
}

BOOST_AUTO_TEST_CASE(only_the_very_round_that_ended_is_taken_over) {
  on_both([](auto&& at) {
    const any_lease oak = at.lease();
    const any_lease fir = at.lease();
    must(oak.acquire(claim("oak", 5), at.ctx()));
    fails(fir.acquire({"fir", 0, 60s, "oak", 4}, at.ctx()), errc::not_ready);
    fails(fir.acquire({"fir", 0, 60s, "elm", 5}, at.ctx()), errc::not_ready);
    BOOST_TEST(must(fir.acquire({"fir", 0, 60s, "oak", 5}, at.ctx())) == 6U);
    fails(oak.renew(at.ctx()), errc::conflict, {"round 5", "\"fir\""});
    BOOST_TEST(oak.release(at.ctx()).has_value());
    BOOST_TEST(at.server.holder() == "fir");
  });
}

BOOST_AUTO_TEST_CASE(a_later_round_of_the_same_holder_is_neither_renewed_nor_released) {
  on_both([](auto&& at) {
    const any_lease early = at.lease();
    must(early.acquire(claim("oak"), at.ctx()));
    must(at.lease().acquire(claim("oak"), at.ctx()));
    fails(early.renew(at.ctx()), errc::conflict);
    BOOST_TEST(early.release(at.ctx()).has_value());
    BOOST_TEST(at.server.holder() == "oak");
  });
}

BOOST_AUTO_TEST_CASE(a_rival_that_comes_between_two_steps_wins) {
  at_each_step([](auto& at, int step) {
    at.upset(step, [&at](const request& wanted) {
      BOOST_TEST(must(at.lease().acquire(claim("fir"), at.ctx())) == 1U);
      return at.server.answer(wanted);
    });
    fails(at.lease().acquire(claim("oak"), at.ctx()), errc::not_ready, {"\"fir\""});
  });
}

BOOST_AUTO_TEST_CASE(a_rival_that_comes_and_goes_between_two_steps_keeps_its_round) {
  at_each_step([](auto& at, int step) {
    at.upset(step, [&at](const request& wanted) {
      const any_lease fir = at.lease();
      must(fir.acquire(claim("fir"), at.ctx()));
      BOOST_TEST(fir.release(at.ctx()).has_value());
      return at.server.answer(wanted);
    });
    BOOST_TEST(must(at.lease().acquire(claim("oak"), at.ctx())) == 2U);
  });
}

BOOST_AUTO_TEST_CASE(a_takeover_during_a_release_stands) {
  on_both([](auto&& at) {
    const any_lease oak = at.lease();
    must(oak.acquire(claim("oak"), at.ctx()));
    at.upset(1, [&at](const request& wanted) {
      must(at.lease().acquire({"fir", 0, 60s, "oak", 1}, at.ctx()));
      return at.server.answer(wanted);
    });
    BOOST_TEST(oak.release(at.ctx()).has_value());
    BOOST_TEST(at.server.holder() == "fir");
  });
}

BOOST_AUTO_TEST_CASE(every_call_survives_a_lost_request_or_reply) {
  for (const bool served : {false, true}) {
    at_each_step([served](auto& at, int step) {
      const auto lose = [&](int which) {
        served ? at.after_serving(which, broken) : at.upset(which, broken);
      };
      const any_lease oak = at.lease();
      lose(step);
      const std::uint64_t round = must(oak.acquire(claim("oak"), at.ctx()));
      BOOST_TEST(round == (served && step == at.acquire_steps - 1 ? 2U : 1U));
      lose(step % 2);
      BOOST_TEST(oak.renew(at.ctx()).has_value());
      BOOST_TEST(at.upsets == 1);
      lose(step % 2);
      BOOST_TEST(oak.release(at.ctx()).has_value());
      BOOST_TEST(at.upsets == 1);
      BOOST_TEST(must(at.lease().acquire(claim("fir"), at.ctx())) == round + 1);
    });
  }
}

BOOST_AUTO_TEST_CASE(an_acquire_that_failed_after_its_write_can_be_released) {
  at_each_step([](auto& at, int step) {
    const any_lease oak = at.lease();
    at.after_serving(step, fatal);
    fails(oak.acquire(claim("oak"), at.ctx()), errc::io, {"job", "descriptors"});
    fails(oak.renew(at.ctx()), errc::conflict);
    BOOST_TEST(oak.release(at.ctx()).has_value());
    const bool written = step == at.acquire_steps - 1;
    BOOST_TEST(must(at.lease().acquire(claim("fir"), at.ctx())) == (written ? 2U : 1U));
  });
}

BOOST_AUTO_TEST_CASE(a_malformed_reply_is_neither_a_success_nor_a_lost_lease) {
  for (const char* body : {"", "<html>", "[]", "{}", R"({"kind":"Lease"})"}) {
    at_each_step([body](auto& at, int step) {
      const any_lease oak = at.lease();
      at.upset(step, response{200, body});
      fails(oak.acquire(claim("oak"), at.ctx()), errc::bad_reply, {"job"});
      must(oak.acquire(claim("oak"), at.ctx()));
      at.upset(step % 2, response{200, body});
      fails(oak.renew(at.ctx()), errc::bad_reply);
      at.upset(step % 2, response{200, body});
      fails(oak.release(at.ctx()), errc::bad_reply);
    });
  }
}

BOOST_AUTO_TEST_CASE(an_outage_ends_at_the_deadline) {
  on_both([](auto&& at) {
    const any_lease oak = at.lease();
    must(oak.acquire(claim("oak"), at.ctx()));
    at.meddle = [](const request&) { return response{503, R"({"message":"no leader"})"}; };
    fails(oak.renew(at.ctx().with_timeout(30ms)), errc::timeout);
    at.meddle = nullptr;
    BOOST_TEST(oak.renew(at.ctx()).has_value());
  });
}

BOOST_AUTO_TEST_CASE(a_stored_round_is_never_guessed_and_never_wraps) {
  on_both([](auto&& at) {
    const any_lease oak = at.lease();
    BOOST_TEST(must(oak.acquire(claim("oak", UINT64_MAX), at.ctx())) == UINT64_MAX);
    fails(at.lease().acquire(claim("oak"), at.ctx()), errc::limit_exceeded);
    for (const char* text : {"", "-1", "7 ", "seven", "18446744073709551616"}) {
      at.server.set_round(text);
      fails(oak.acquire(claim("oak"), at.ctx()), errc::bad_reply, {"/round", "not a number"});
    }
  });
}

BOOST_AUTO_TEST_CASE(a_holder_outlives_the_deletion_of_its_round) {
  on_both([](auto&& at) {
    const any_lease oak = at.lease();
    must(oak.acquire(claim("oak", 5), at.ctx()));
    at.server = {};
    fails(oak.renew(at.ctx()), errc::conflict, {"nobody"});
    BOOST_TEST(must(oak.acquire(claim("oak"), at.ctx())) == 6U);
  });
}

constexpr const char* some_job = "00000000000000ab";

BOOST_AUTO_TEST_CASE(a_success_outlasts_the_holders_and_is_of_one_job) {
  on_both([](auto&& at) {
    const any_lease oak = at.lease();
    const any_lease fir = at.lease();
    BOOST_TEST(!must(oak.find_success(some_job, at.ctx())));
    must(oak.acquire(claim("oak"), at.ctx()));
    at.after_serving(1, broken);
    BOOST_TEST(oak.record_success(some_job, at.ctx()).has_value());
    BOOST_TEST(at.upsets == 1);
    BOOST_TEST(oak.renew(at.ctx()).has_value());
    BOOST_TEST(oak.release(at.ctx()).has_value());
    BOOST_TEST(must(fir.acquire(claim("fir"), at.ctx())) == 2U);
    const auto when = must(fir.find_success(some_job, at.ctx()));
    BOOST_TEST(roster::detail::parse_utc_time(when.value_or("")).has_value());
    BOOST_TEST(!must(fir.find_success("00000000000000ac", at.ctx())));
    fails(fir.record_success("a b", at.ctx()), errc::invalid_input, {"16"});
  });
}

BOOST_AUTO_TEST_CASE(two_successes_at_once_are_both_kept) {
  on_both([](auto&& at) {
    at.upset(1, [&at](const request& wanted) {
      BOOST_TEST(at.lease().record_success("00000000000000ac", at.ctx()).has_value());
      return at.server.answer(wanted);
    });
    BOOST_TEST(at.lease().record_success(some_job, at.ctx()).has_value());
    BOOST_TEST(must(at.lease().find_success(some_job, at.ctx())).has_value());
    BOOST_TEST(must(at.lease().find_success("00000000000000ac", at.ctx())).has_value());
    BOOST_TEST(must(at.lease().acquire(claim("oak"), at.ctx())) == 1U);
  });
}

BOOST_AUTO_TEST_CASE(the_oldest_successes_are_forgotten) {
  using namespace roster::detail;
  std::string log;
  for (std::size_t i = 0; i <= successes_kept; ++i) log = with_success(log, cat(i), cat("t", i));
  BOOST_TEST(!time_of_success(log, "0"));
  BOOST_TEST(time_of_success(log, "1").value_or("") == "t1");
}

BOOST_AUTO_TEST_CASE(a_name_does_not_depend_on_the_way_to_the_lease) {
  const on_etcd etcd;
  BOOST_TEST(etcd.lease("http://a.test:1,http://b.test:1").name() == "etcd:roster/job");
  BOOST_TEST(etcd.lease("http://b.test:1/roster/job/").name() == "etcd:roster/job");
  const on_kubernetes kubernetes;
  BOOST_TEST(kubernetes.lease("team/job").name() == "k8s:job");
  BOOST_TEST(kubernetes.lease("job").name() == "k8s:job");
}

BOOST_AUTO_TEST_CASE(a_policy_with_three_calls_records_nothing) {
  struct plain {
    static roster::result<std::uint64_t> acquire(const roster::lease_claim&,
                                                 const roster::context&) {
      return std::uint64_t{1};
    }
    static roster::result<void> renew(const roster::context&) { return {}; }
    static roster::result<void> release(const roster::context&) { return {}; }
  };
  const any_lease lease = plain{};
  BOOST_TEST(lease.record_success(some_job, {}).has_value());
  BOOST_TEST(!must(lease.find_success(some_job, {})));
  BOOST_TEST(lease.name() == "");
}

BOOST_AUTO_TEST_CASE(claims_are_checked_and_a_holder_stays_text) {
  on_both([](auto&& at) {
    const any_lease oak = at.lease();
    for (const char* holder : {"", "a\nb", "\xff"}) {
      fails(oak.acquire(claim(holder), at.ctx()), errc::invalid_input, {"holder of a lease"});
    }
    fails(oak.acquire({"oak", 0, 0s}, at.ctx()), errc::invalid_input, {"lifetime of a lease"});
    BOOST_TEST(at.wire.sent().empty());
    must(oak.acquire({R"(a","b\)", 0, roster::clock::duration::max()}, at.ctx()));
    BOOST_TEST(at.server.holder() == R"(a","b\)");
  });
}

BOOST_FIXTURE_TEST_CASE(kubernetes_expiry_goes_by_the_holders_lifetime_and_our_clock,
                        on_kubernetes) {
  const any_lease oak = lease();
  const any_lease fir = lease();
  must(oak.acquire({"oak", 0, 1ms}, ctx()));
  fails(fir.acquire(claim("fir"), ctx()), errc::not_ready);
  const test::lease_api_server silent = server;
  const any_lease elm = lease();
  fails(elm.acquire(claim("elm"), ctx()), errc::not_ready);
  std::this_thread::sleep_for(1s);

  BOOST_TEST(oak.renew(ctx()).has_value());
  fails(elm.acquire(claim("elm"), ctx()), errc::not_ready);
  server = silent;
  fails(lease().acquire({"ash", 0, 1ns}, ctx()), errc::not_ready);
  BOOST_TEST(must(fir.acquire(claim("fir"), ctx())) == 2U);
  fails(oak.renew(ctx()), errc::conflict);
}

BOOST_FIXTURE_TEST_CASE(kubernetes_keeps_what_is_not_ours, on_kubernetes) {
  server.store(test::json_of(R"({"kind":"Lease","spec":{"strategy":"x","leaseTransitions":4},
      "metadata":{"labels":{"app":"train"},"annotations":{"note":"mine"}}})"));
  const any_lease oak = lease("other/job.1");
  must(oak.acquire({"oak", 0, 1500ms}, ctx()));
  BOOST_TEST(oak.release(ctx()).has_value());
  BOOST_TEST(wire.sent().back().url ==
             "https://kube.test:443/apis/coordination.k8s.io/v1/namespaces/other/leases/job.1");
  const std::string stored = boost::json::serialize(server.stored);
  for (const char* part :
       {R"("strategy":"x")", R"("app":"train")", R"("note":"mine")", R"("roster/round":"1")",
        R"("leaseTransitions":5)", R"("leaseDurationSeconds":2)"}) {
    BOOST_TEST(contains(stored, part), stored);
  }
  BOOST_TEST(test::text_at(server.stored["spec"], "renewTime").size() == 27U);
}

BOOST_FIXTURE_TEST_CASE(kubernetes_refusals_name_every_verb, on_kubernetes) {
  for (int step = 0; step < acquire_steps; ++step) {
    upset(step, response{403, R"({"message":"User \"ada\" cannot do so with secret-token"})"});
    const auto refused = lease().acquire(claim("oak"), ctx());
    fails(refused, errc::permission_denied,
          {"--verb=get,create,update --resource=leases.coordination.k8s.io", "--user=ada"});
    BOOST_TEST(!contains(refused.error().message(), "-leases "));
    BOOST_TEST(!contains(refused.error().message(), "secret-token"));
  }
  upset(1, response{403, R"({"message":"exceeded quota"})"});
  BOOST_TEST(test::hint_of(lease().acquire(claim("oak"), ctx())).empty());
  upset(1, response{404, R"({"message":"namespaces \"team\" not found"})"});
  fails(lease().acquire(claim("oak"), ctx()), errc::not_found, {"namespaces"});
}

BOOST_FIXTURE_TEST_CASE(kubernetes_races_without_end_do_not_lose_the_lease, on_kubernetes) {
  const any_lease oak = lease();
  must(oak.acquire(claim("oak"), ctx()));
  meddle = [this](const request& wanted) {
    server.store(server.stored);
    return server.answer(wanted);
  };
  fails(oak.renew(ctx()), errc::unavailable, {"team/job", "changed"});
  fails(oak.acquire(claim("oak"), ctx()), errc::not_ready, {"changed"});
  fails(oak.release(ctx()), errc::unavailable, {"changed"});
}

BOOST_FIXTURE_TEST_CASE(kubernetes_names_are_checked, on_kubernetes) {
  for (const char* name : {"", "Job", "..", "a.", "-a", "a?b", "/job", "team/", "a.b/c", "a/b/c"}) {
    fails(lease(name).acquire(claim("oak"), ctx()), errc::invalid_input,
          {"kubernetes_lease_options::name"});
  }
  BOOST_TEST(wire.sent().empty());
}

BOOST_FIXTURE_TEST_CASE(etcd_expiry_frees_the_lease_and_keeps_the_round, on_etcd) {
  const any_lease oak = lease();
  must(oak.acquire({"oak", 4, 1500ms}, ctx()));
  BOOST_TEST(wire.sent().at(1).body == R"({"TTL":2})");
  server.leases.clear();  // etcd deletes the key a moment later
  fails(oak.renew(ctx()), errc::conflict, {"expired"});
  server.expire();
  upset(2, [this](const request& wanted) {
    server.expire();
    return server.answer(wanted);
  });
  BOOST_TEST(must(lease().acquire(claim("fir"), ctx())) == 5U);
}

BOOST_FIXTURE_TEST_CASE(etcd_replies_are_not_taken_on_trust, on_etcd) {
  const any_lease oak = lease();
  for (const char* rest : {R"("TTL":"60")", R"("ID":"0","TTL":"60")", R"("ID":"7","TTL":"59")"}) {
    upset(1, response{200, cat(R"({"header":{},)", rest, "}")});
    fails(oak.acquire(claim("oak"), ctx()), errc::bad_reply, {"60 s"});
  }
  for (const char* part : {"{}", R"({"response_range":{"kvs":[{"value":"MQ=="}]}})",
                           R"({"response_range":{"kvs":[{"value":"?","mod_revision":"1"}]}})"}) {
    upset(0, response{200, cat(R"({"header":{},"responses":[)", part, ",", part, ",", part, "]}")});
    fails(oak.acquire(claim("oak"), ctx()), errc::bad_reply, {"three keys"});
  }
  upset(0, response{404, "404 page not found\n"});
  fails(oak.acquire(claim("oak"), ctx()), errc::bad_reply, {"page not found", "gateway"});

  must(oak.acquire(claim("oak"), ctx()));
  upset(0, response{200, R"({"error":{"http_code":503,"message":"etcdserver: no leader"}})"});
  BOOST_TEST(oak.renew(ctx()).has_value());
  upset(0, response{412, "{}"});
  fails(oak.renew(ctx()), errc::bad_reply);
}

BOOST_FIXTURE_TEST_CASE(etcd_stays_with_the_endpoint_that_answers, on_etcd) {
  upset(0, roster::error{errc::unreachable, "refused"});
  must(lease("http://oak.test:1,http://[::1]:2//a,\"b\"/%41/").acquire(claim("oak"), ctx()));
  BOOST_TEST(wire.sent().at(0).url == "http://oak.test:1/v3/kv/txn");
  BOOST_TEST(wire.sent().at(2).url == "http://[::1]:2/v3/lease/grant");
  BOOST_TEST(server.keys["/a,\"b\"/%41/round"].value == "1");
  must(roster::basic_etcd_lease{{"http://oak.test:1/"}, wire}.acquire(claim("oak"), ctx()));
  BOOST_TEST(server.keys["roster/default/holder"].value == "oak");
}

BOOST_FIXTURE_TEST_CASE(etcd_urls_are_checked_and_not_repeated, on_etcd) {
  for (const char* url : {"", "oak:1", "http://oak", "http://oak:1,", "http://oak:1?a:1",
                          "http://ada:sesame@oak:1", "http://ada:1/sesame@oak:1",
                          "https://oak:1,http://fir:1", "http://oak:1/a,http://fir:1/a"}) {
    const auto refused = lease(url).acquire(claim("oak"), ctx());
    fails(refused, errc::invalid_input, {"etcd_lease_options::url"});
    BOOST_TEST(!contains(refused.error().message(), "sesame"));
  }
  BOOST_TEST(wire.sent().empty());
}

BOOST_FIXTURE_TEST_CASE(etcd_logs_in_again_when_its_token_has_expired, on_etcd) {
  variables["ETCDCTL_USER"] = "ada:open:sesame";
  std::string token = "first-token";
  meddle = [&](const request& wanted) -> response {
    if (wanted.body == R"({"name":"ada","password":"open:sesame"})") {
      return {200, cat(R"({"header":{},"token":")", token, "\"}")};
    }
    const response carrier{0, {}, wanted.headers};
    if (carrier.find_header("Authorization") == token) return server.answer(wanted);
    return {401, wanted.body};
  };
  const any_lease oak = lease();
  must(oak.acquire(claim("oak"), ctx()));
  BOOST_TEST(wire.sent().size() == 4U);
  token = "second-token";
  BOOST_TEST(oak.renew(ctx()).has_value());

  variables = {{"ETCDCTL_USER", "ada"}, {"ETCDCTL_PASSWORD", "open:barley"}};
  meddle = [](const request&) { return response{401, R"({"message":"not open:barley"})"}; };
  fails(lease().acquire(claim("oak"), ctx()), errc::unauthenticated,
        {"not [secret]", "ETCDCTL_PASSWORD"});
  upset(0, response{412, R"({"message":"etcdserver: authentication is not enabled"})"});
  BOOST_TEST(must(lease().acquire(claim("oak"), ctx())) == 2U);
  variables.erase("ETCDCTL_PASSWORD");
  fails(lease().acquire(claim("oak"), ctx()), errc::invalid_input, {"USER:PASSWORD"});
}

BOOST_FIXTURE_TEST_CASE(etcd_takes_its_certificates_from_etcdctls_variables, on_etcd) {
  const auto acquire = [this] { return lease("https://etcd.test:1").acquire(claim("oak"), ctx()); };
  variables["ETCDCTL_CACERT"] = files.path("ca");
  fails(acquire(), errc::invalid_input, {"ETCDCTL_CACERT", files.root()});
  files.write("ca", "authority");
  variables["ETCDCTL_CERT"] = files.write("certificate", "certificate");
  fails(acquire(), errc::invalid_input, {"together"});
  variables["ETCDCTL_KEY"] = "-----BEGIN";
  fails(acquire(), errc::invalid_input, {"ETCDCTL_KEY must name a file"});
  variables["ETCDCTL_KEY"] = files.write("key", "key");
  must(acquire());
  const auto tls = wire.sent().back().tls;
  BOOST_TEST(cat(tls->ca_pem, " ", tls->certificate_pem, " ", tls->key_pem) ==
             "authority certificate key");
  variables["ETCDCTL_INSECURE_SKIP_TLS_VERIFY"] = "true";
  fails(acquire(), errc::unsupported, {"ETCDCTL_INSECURE_SKIP_TLS_VERIFY"});
}

BOOST_FIXTURE_TEST_CASE(etcd_is_told_why_its_gateway_refuses_a_certificate, on_etcd) {
  upset(0,
        response{400, "CommonName of client sending a request against gateway will be ignored\n"});
  fails(lease().acquire(claim("oak"), ctx()), errc::unauthenticated,
        {"without a common name", "ETCDCTL_USER"});
}

BOOST_AUTO_TEST_CASE(base64_is_padded) {
  using roster::detail::encode_base64;
  BOOST_TEST(cat(encode_base64(""), encode_base64("f"), encode_base64("fo"), encode_base64("foo"),
                 encode_base64("\xfb\xff\xfe\x01")) == "Zg==Zm8=Zm9v+//+AQ==");
}

BOOST_AUTO_TEST_CASE(base64_is_read_whole_or_not_at_all) {
  using roster::detail::decode_base64;
  BOOST_TEST(decode_base64("+//+AQ==").value_or("") == "\xfb\xff\xfe\x01");
  BOOST_TEST(decode_base64("Zm8").value_or("") == "fo");
  for (const char* text : {"Zm9v!", "Zg==Zg==", "Zm 9v"}) BOOST_TEST(!decode_base64(text), text);
}

BOOST_AUTO_TEST_SUITE_END()
