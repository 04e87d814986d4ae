#include "emulator.hpp"

#include <boost/json/parse.hpp>
#include <mutex>

#include "compute.hpp"
#include "front_end.hpp"
#include "options.hpp"
#include "scenario.hpp"
#include "server.hpp"
#include "services.hpp"

namespace roster_emulator {
namespace {

json::value parse_argument(std::string_view text) {
  std::string_view rest = text;
  consume(rest, "\xEF\xBB\xBF");
  if (rest.empty()) return json::object{};
  boost::system::error_code error;
  auto value = json::parse(rest, error);
  if (error) throw std::runtime_error{"not JSON: " + error.message()};
  return value;
}

json::object log_entry(const request& in, const reply& out, double time) {
  const bool answered =
      out.how != delivery::reset && out.how != delivery::close && out.how != delivery::stall;
  return {{"method", in.method},
          {"target", in.target},
          {"path", in.path},
          {"query", to_object(in.query)},
          {"headers", to_object(in.headers)},
          {"body", in.body},
          {"status", answered ? out.status : 0},
          {"reply_bytes", answered ? out.body.size() : 0},
          {"connection", in.connection},
          {"tls", in.tls},
          {"time", time}};
}

}  // namespace

struct emulator::parts {
  reply handle(request in) {
    const auto mark = in.target.find('?');
    in.path = percent_decode(in.target.substr(0, mark));
    if (mark != std::string::npos) in.query = parse_form(in.target.substr(mark + 1));
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
    std::string_view path = in.path;
    const bool controls = consume(path, "/emulator/");
    const std::lock_guard lock{mutex};
    reply out;
    try {
      out = controls ? json_reply(control(in.method, path, in.body)) : serve_google(state, in);
    } catch (const std::exception& error) {
      out = {400, "text/plain", std::string{"emulator: "} + error.what()};
    }
    if (!controls) log.push_back(log_entry(in, out, time.count()));
    return out;
  }

  json::value control(std::string_view method, std::string_view path, std::string_view body) {
    const auto call = std::string{method} + ' ' + std::string{path};
    const auto argument = parse_argument(body);
    if (call == "GET requests") return log;
    if (call == "GET vms") return all_vms();
    if (call == "POST listeners") return listen(argument);
    if (call == "POST credentials") {
      const auto* https = argument.as_object().if_contains("https");
      return issue_credentials(state, argument, https && https->as_bool() ? https_url : http_url);
    }
    if (method == "GET" && consume(path, "vms/")) {
      return instance_document(state, state.vm_called(std::string{path}));
    }
    if (method == "GET" && consume(path, "metadata/")) {
      return to_object(state.vm_called(std::string{path}).metadata);
    }
    if (!contains({"PUT scenario", "POST scenario", "DELETE requests"}, call)) {
      throw std::runtime_error{"unknown control call: " + call};
    }
    if (method == "PUT") state = world{};
    if (method != "POST") log.clear();
    apply_scenario(state, argument);
    return json::object{{"project", state.project}, {"zone", state.zone}};
  }

  json::array all_vms() const {
    json::array all;
    for (const auto& zone : state.zones) {
      for (const auto& entry : zone.second) {
        const auto& next = entry.second;
        all.push_back({{"name", next.name},
                       {"zone", next.zone},
                       {"status", next.status},
                       {"ip", next.nics.front().ip},
                       {"metadata", to_object(next.metadata)}});
      }
    }
    return all;
  }

  json::value listen(const json::value& argument) {
    const options in{argument, "listeners", "certificate vm"};
    const auto certificate = in.get<std::string>("certificate");
    const auto at = sockets.listen(certificate, in.get<std::string>("vm"));
    return {{"host", at}, {"url", (certificate.empty() ? "http://" : "https://") + at}};
  }

  std::mutex mutex;
  world state;
  json::array log;
  std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now();
  std::string host, http_url, https_url;
  // Last, so that its thread ends before the rest does.
  server sockets{[this](request in) { return handle(std::move(in)); }};
};

emulator::emulator(std::string_view scenario) : parts_{std::make_unique<parts>()} {
  const std::lock_guard lock{parts_->mutex};
  apply_scenario(parts_->state, parse_argument(scenario));
  parts_->host = parts_->sockets.listen("", "");
  parts_->http_url = "http://" + parts_->host;
  parts_->https_url = "https://" + parts_->sockets.listen("good", "");
}

emulator::~emulator() = default;

std::string emulator::host() const {
  return parts_->host;
}
std::string emulator::http_url() const {
  return parts_->http_url;
}
std::string emulator::https_url() const {
  return parts_->https_url;
}
std::string emulator::ca_file() const {
  return parts_->sockets.ca_file();
}

void emulator::apply(std::string_view scenario) {
  control("POST", "scenario", scenario);
}
void emulator::reset(std::string_view scenario) {
  control("PUT", "scenario", scenario);
}
json::array emulator::requests() {
  return control("GET", "requests").as_array();
}
void emulator::clear_requests() {
  control("DELETE", "requests");
}

json::object emulator::metadata(std::string_view vm) {
  return control("GET", "metadata/" + std::string{vm}).as_object();
}

std::string emulator::host_of(std::string_view vm) {
  return string_at(parts_->listen(to_object({{"vm", std::string{vm}}})).as_object(), "host");
}

std::string emulator::https_url_with(std::string_view certificate) {
  const auto wanted = to_object({{"certificate", std::string{certificate}}});
  return string_at(parts_->listen(wanted).as_object(), "url");
}

json::object emulator::credentials(std::string_view options) {
  return control("POST", "credentials", options).as_object();
}

json::value emulator::control(std::string_view method, std::string_view path,
                              std::string_view body) {
  const std::lock_guard lock{parts_->mutex};
  return parts_->control(method, path, body);
}

}  // namespace roster_emulator
