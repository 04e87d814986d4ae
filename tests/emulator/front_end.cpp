#include "front_end.hpp"

#include "scenario.hpp"
#include "services.hpp"

namespace roster_emulator {
namespace {

reply route(world& state, const request& in) {
  const auto& path = in.path;
  if (path == "/" || starts_with(path, "/computeMetadata/")) return serve_metadata(state, in);
  if (in.method == "POST") {
    if (in.headers.count("content-length") + in.headers.count("transfer-encoding") == 0) {
      return html_error(411);
    }
    // Google's Python client sends a GET with a long URL in this form.
    if (in.header("x-http-method-override") == "GET") {
      auto get = in;
      get.method = "GET";
      get.query.merge(parse_form(in.body));
      return route(state, get);
    }
  }
  if (starts_with(path, "/compute/v1/")) return serve_compute(state, in);
  if (starts_with(path, "/v2/projects/")) return serve_tpu(state, in);
  if (path == "/token" || path == "/v1/token") return serve_token(state, in);
  if (path == "/subject-token") return serve_subject_token(state, in);
  if (starts_with(path, "/v1/projects/")) return serve_impersonation(state, in);
  return html_error(404);
}

reply route_or_refuse(world& state, const request& in) {
  try {
    return route(state, in);
  } catch (const refusal& refused) {
    return refused.answer;
  }
}

/// Copies, since a fault's own scenario may change the list.
std::vector<fault> due_faults(world& state, const request& in) {
  std::vector<fault> due;
  for (auto& next : state.faults) {
    if (!next.method.empty() && next.method != in.method) continue;
    if (!next.vm.empty() && next.vm != in.vm) continue;
    if (next.target && !next.target->matches(in.target)) continue;
    const auto past = ++next.seen - next.nth;
    if (past >= 0 && (next.count < 0 || past < next.count)) due.push_back(next);
  }
  return due;
}

}  // namespace

reply serve_google(world& state, const request& in) {
  const auto due = due_faults(state, in);
  const fault harmless;
  const fault* acting = &harmless;
  auto delay_ms = state.delay_ms;
  for (const auto& next : due) {
    apply_scenario(state, next.before);
    delay_ms += next.delay_ms;
    if (acting == &harmless && (next.replacement || next.how != delivery::whole)) acting = &next;
  }
  auto answer = acting->serves ? route_or_refuse(state, in) : json_reply(json::object{});
  if (acting->replacement) answer = *acting->replacement;
  answer.how = acting->how;
  answer.delay = std::chrono::milliseconds{delay_ms};
  answer.interval = std::chrono::milliseconds{acting->interval_ms};
  for (const auto& next : due) apply_scenario(state, next.after);
  return answer;
}

}  // namespace roster_emulator
