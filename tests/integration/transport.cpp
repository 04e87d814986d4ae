#include <chrono>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include <boost/asio/read_until.hpp>

#include <roster/net/probe.hpp>
#include <roster/ops/wait_for_servers.hpp>

#include "support/cloud.hpp"

BOOST_AUTO_TEST_SUITE(transport)

using namespace std::chrono_literals;
using roster::errc;
using test::fails;
using tcp = boost::asio::ip::tcp;

struct secure_cloud : test::cloud {
  secure_cloud() : cloud{R"({"vms": [{"name": "a", "group": "g"}]})"} {
    options.client.endpoint = https_url();
  }
};

BOOST_AUTO_TEST_CASE(https_trusts_the_authority_given_and_no_other) {
  secure_cloud google;
  fails(google.resolve(), errc::untrusted, {"certificate"});
  for (const char* variable : {"SSL_CERT_FILE", "CLOUDSDK_CORE_CUSTOM_CA_CERTS_FILE"}) {
    google.env[variable] = google.ca_file();
    BOOST_TEST(google.size() == 1U);
    google.env.erase(variable);
  }
  google.options.client.ca_file = google.ca_file() + ".missing";
  fails(google.resolve(), errc::invalid_input, {".missing"});
}

BOOST_AUTO_TEST_CASE(a_bad_certificate_gets_no_request) {
  secure_cloud google;
  google.options.client.ca_file = google.ca_file();
  for (const auto& [certificate, why] : {std::pair{"wrong_host", "mismatch"},
                                         {"expired", "expired"},
                                         {"untrusted", "certificate"}}) {
    const std::string url = google.https_url_with(certificate);
    for (const std::string& endpoint : {url, "https://localhost" + url.substr(url.rfind(':'))}) {
      google.options.client.endpoint = endpoint;
      fails(google.resolve(), errc::untrusted, {why});
    }
  }
  BOOST_TEST(google.asked("/compute/") == 0U);
  google.options.client.endpoint =
      "https://localhost" + google.https_url().substr(google.https_url().rfind(':'));
  BOOST_TEST(google.size() == 1U);
}

BOOST_AUTO_TEST_CASE(a_declared_length_past_the_limit_is_refused) {
  const test::cloud google;
  roster::net::request wanted{"GET", google.http_url() + "/compute/v1/"};
  wanted.reply_limit = 10;
  fails(roster::net::beast_transport{}.send(wanted, google.ctx()), errc::limit_exceeded,
        {"10 bytes"});
}

// A port that is this test's own, and refuses connections until it listens.
struct own_port {
  own_port() { socket.bind({boost::asio::ip::address_v4::loopback(), 0}); }
  roster::address where() const { return {"127.0.0.1", socket.local_endpoint().port()}; }

  boost::asio::io_context io;
  tcp::acceptor socket{io, tcp::v4()};
};

// What the transport makes of a server that sends `bytes`, `step` at a time, and then closes.
roster::result<roster::net::response> reply_to(const std::string& bytes, std::size_t step,
                                               bool as_proxy = false) {
  own_port server;
  server.socket.listen();
  std::thread serving{[&] {
    tcp::socket client = server.socket.accept();
    client.set_option(tcp::no_delay{true});
    std::string head;
    boost::system::error_code ignored;
    boost::asio::read_until(client, boost::asio::dynamic_buffer(head), "\r\n\r\n", ignored);
    for (std::size_t at = 0; at < bytes.size(); at += step) {
      boost::asio::write(client, boost::asio::buffer(bytes.substr(at, step)), ignored);
      std::this_thread::sleep_for(200us);
    }
  }};
  const std::string url = "http://" + to_string(server.where()) + "/";
  roster::net::request wanted{"GET", as_proxy ? "https://api.test/" : url};
  wanted.reply_limit = 20;
  auto reply = roster::net::beast_transport{}.send(wanted, test::with_env({{"https_proxy", url}}));
  serving.join();
  return reply;
}

BOOST_AUTO_TEST_CASE(a_reply_is_whole_however_it_is_framed_and_cut) {
  const std::string ok = "HTTP/1.1 200 OK\r\n";
  const std::string sized = ok + "Content-Length: 7\r\n\r\noak,fir";
  const std::string chunked = ok + "Transfer-Encoding: chunked\r\n\r\n4\r\noak,\r\n3\r\nfir\r\n";
  for (const std::string& bytes : {sized, chunked + "0\r\n\r\n", chunked + "0\r\nA: b\r\n\r\n",
                                   ok + "\r\noak,fir", "HTTP/1.1 100 Continue\r\n\r\n" + sized}) {
    for (const std::size_t step : {1U, 1000U}) {
      BOOST_TEST(test::must(reply_to(bytes, step)).body == "oak,fir", bytes);
    }
  }
  BOOST_TEST(test::must(reply_to("HTTP/1.1 204 No Content\r\n\r\n", 1000)).status == 204);
}

BOOST_AUTO_TEST_CASE(a_reply_that_is_cut_short_or_too_long_is_an_error) {
  const std::string ok = "HTTP/1.1 200 OK\r\n";
  const std::string chunked = ok + "Transfer-Encoding: chunked\r\n\r\n";
  for (const std::string& bytes :
       {std::string{}, ok, ok + "Content-Length: 7\r\n\r\noak", chunked + "3\r\noak\r\n"}) {
    fails(reply_to(bytes, 1000), errc::unavailable, {"broke"});
  }
  const std::string body(21, 'x');
  fails(reply_to(ok + "\r\n" + body, 1000), errc::limit_exceeded, {"20 bytes"});
  fails(reply_to(chunked + "15\r\n" + body + "\r\n0\r\n\r\n", 1000), errc::limit_exceeded,
        {"20 bytes"});
  fails(reply_to(ok + "A: " + std::string(70'000, 'x'), 100'000), errc::limit_exceeded,
        {"headers", "65536"});
  fails(reply_to("SSH-2.0-OpenSSH\r\n\r\n", 1000), errc::bad_reply, {"HTTP"});
}

BOOST_AUTO_TEST_CASE(a_proxy_cannot_answer_for_the_server) {
  const std::string forged = "HTTP/1.1 200 OK\r\nContent-Length: 3\r\n\r\noak";
  fails(reply_to("HTTP/1.1 200 OK\r\n\r\n" + forged, 1000, true), errc::bad_reply,
        {"the proxy", "into the tunnel"});
}

BOOST_AUTO_TEST_CASE(a_closed_port_is_unreachable) {
  const own_port closed;
  test::cloud google;
  google.options.client.endpoint = "http://" + to_string(closed.where());
  fails(google.resolve(), errc::unreachable, {to_string(closed.where()), "refused"});
}

BOOST_AUTO_TEST_CASE(a_probe_tells_acceptance_refusal_and_silence_apart) {
  using outcome = roster::net::probe_outcome;
  own_port open;
  const own_port closed;
  own_port silent;
  open.socket.listen();
  // Linux drops further connections once the backlog is full.
  silent.socket.listen(0);
  tcp::socket filler{silent.io};
  filler.connect(silent.socket.local_endpoint());
  const auto results =
      test::must(roster::net::probe({silent.where(), open.where(), closed.where()}, 300ms));
  BOOST_TEST((results.at(0).outcome == outcome::timed_out));
  BOOST_TEST((results.at(1).outcome == outcome::connected));
  BOOST_TEST((results.at(2).outcome == outcome::refused));
}

BOOST_AUTO_TEST_CASE(waiting_for_servers_names_those_that_never_accept) {
  own_port early;
  own_port late;
  early.socket.listen();
  const auto spec = test::must(roster::cluster_spec::make(
      {{"ps", {to_string(early.where())}}, {"worker", {to_string(late.where())}}}));
  fails(roster::wait_for_servers(spec, roster::context{}.with_timeout(500ms)), errc::timeout,
        {"1 of 2", "worker:0", "refused"});
  BOOST_TEST(roster::wait_for_servers(spec, {}, [&late](const auto&) {
               late.socket.listen();
             }).has_value());
}

BOOST_AUTO_TEST_SUITE_END()
