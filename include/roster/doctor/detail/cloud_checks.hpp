#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <roster/doctor/detail/check_outcome.hpp>
#include <roster/doctor/diagnose_options.hpp>
#include <roster/google/detail/compute/resources.hpp>
#include <roster/google/detail/tpu/tpu_finder.hpp>

// The checks of the credentials and of the TPU. An API call that one check needs also serves the
// other.
namespace roster::detail {

inline constexpr const char* credentials_failed = "the credentials do not reach the API";

/// Whether an error from an API call means that the credentials did not get through.
inline bool blocks_credentials(const error& cause) {
  const errc code = cause.code();
  return code == errc::unauthenticated || code == errc::permission_denied ||
         code == errc::untrusted || code == errc::unreachable || code == errc::timeout;
}

inline check_outcome judge_credentials(const result<google::access_token>& token,
                                       std::string_view api_name,
                                       const std::optional<error>& refusal) {
  constexpr const char* fix = "repair these credentials, or choose others";
  if (!token) return failed(token.error(), fix);
  const std::string source =
      cat("from ", token->origin, token->account.empty() ? "" : ", for ", token->account);
  if (!refusal || refusal->code() == errc::not_found || refusal->code() == errc::not_ready) {
    return passed(cat(source, "; they reach the ", api_name, " API"));
  }
  if (blocks_credentials(*refusal)) return failed(refusal->within(source), fix);
  return skipped(cat(source, "; they could not be tried: ", refusal->message()));
}

inline check_outcome judge_other_credentials(const result<std::string>& origin) {
  if (origin) return passed(cat("from ", *origin, "; they reach the API"));
  const error& cause = origin.error();
  if (cause.code() == errc::absent) return skipped("they could not be tried: " + cause.message());
  return failed(cause.message(),
                hint_or(cause, "correct what the error names, or check the connection to the API"));
}

template <class T>
std::optional<error> error_of(const result<T>& outcome) {
  if (outcome) return std::nullopt;
  return outcome.error();
}

/// The smallest listing of a project's VMs, for when nothing else tries the credentials.
inline result<void> try_compute(api_client& api, std::string project, const context& ctx) {
  const auto chosen = project.empty() ? api.default_project(ctx) : std::move(project);
  if (!chosen) return chosen.error();
  if (auto sound = check_project(*chosen); !sound) return sound;
  http_batch calls = api.new_batch(ctx);
  api.add(calls,
          {"listing a VM of " + *chosen,
           viewer_access(*chosen, "compute.instances.list"),
           "GET",
           cat("projects/", *chosen, "/aggregated/instances"),
           {{"maxResults", "1"}, {"returnPartialSuccess", "true"}, {"fields", "nextPageToken"}}},
          [](const result<json_object>& reply) -> result<void> {
            if (!reply) return reply.error();
            return {};
          });
  return calls.run();
}

/// What is known of the TPU.
struct tpu_findings {
  check_outcome state;
  std::optional<check_outcome> credentials{};  // Set if the API was needed.
  std::optional<resolution> workers{};
  std::string token{};
};

class tpu_examiner {
 public:
  tpu_examiner(const diagnose_options& options, const diagnose_tools& tools,
               diagnostics_report& report)
      : options_{options.tpu},
        required_{options.require_tpu || !options.tpu.name.empty()},
        finder_{options.tpu, tools.transport, tools.tokens},
        report_{report} {}

  tpu_findings run(const context& ctx) && {
    auto chosen = choose_tpu(options_, ctx);
    if (!chosen) {
      found_.state = failed(chosen.error(), cat("correct the variable, or give ",
                                                option_name{"diagnose_options::tpu.name"}));
    } else {
      found_.state = chosen->needs_api() ? ask_api(*chosen, ctx) : read_hosts(*chosen, ctx);
    }
    if (found_.workers) {
      const auto first = found_.workers->spec().task_address(options_.job, 0);
      report_.tpu_ip = parse_address(*first)->host;
    }
    return std::move(found_);
  }

 private:
  check_outcome read_hosts(const tpu_choice& chosen, const context& ctx) {
    const std::string name_it =
        cat("name the TPU with ", option_name{"diagnose_options::tpu.name"});
    auto workers = finder_.without_api(chosen, ctx);
    if (!workers && workers.error().code() == errc::absent && !required_) {
      return skipped("no TPU is named, and this machine is not part of one");
    }
    if (!workers) return failed(workers.error(), name_it);
    found_.workers = std::move(*workers);
    return skipped(cat("the workers are known from ", found_.workers->origin(),
                       ", but only the API has the state and health"),
                   name_it);
  }

  check_outcome ask_api(tpu_choice& chosen, const context& ctx) {
    report_.tpu_name = chosen.ref.name;
    const auto token = finder_.api().token(ctx);
    if (token) found_.token = token->value;
    const auto located = finder_.locate(chosen, ctx);
    report_.tpu_zone = if_known(chosen.ref.zone);
    if (!chosen.ref.project.empty()) report_.project_id = chosen.ref.project;
    if (!token || !located) {
      found_.credentials = judge_credentials(token, "TPU", error_of(located));
      if (!token || blocks_credentials(located.error())) return skipped(credentials_failed);
      return failed(located.error(), cat("give ", option_name{"diagnose_options::tpu.name"}, ", ",
                                         option_name{"diagnose_options::tpu.zone"}, " and ",
                                         option_name{"diagnose_options::tpu.project"}));
    }
    const auto node = get_tpu(finder_.api(), chosen.ref, ctx);
    found_.credentials = judge_credentials(token, "TPU", error_of(node));
    if (node) return judge(chosen, *node, ctx);
    if (blocks_credentials(node.error())) return skipped(credentials_failed);
    return failed(node.error(),
                  node.error().code() == errc::not_found
                      ? cat("correct ", option_name{"diagnose_options::tpu.name"}, ", ",
                            option_name{"diagnose_options::tpu.zone"}, " or ",
                            option_name{"diagnose_options::tpu.project"}, ", or create the TPU")
                      : "correct what the error names, or try again");
  }

  check_outcome judge(const tpu_choice& chosen, const tpu_node& node, const context& ctx) {
    report_.tpu_version = if_known(node.runtime);
    const std::string seen = cat(chosen.ref.label(), " is ", node.condition());
    if (!node.ready()) return failed(seen, node.advice(chosen.ref));
    auto workers = finder_.workers_of(chosen, node, ctx);
    if (!workers)
      return failed(workers.error(), "look at it with " + chosen.ref.gcloud("describe"));
    found_.workers = std::move(*workers);
    if (node.unhealthy()) return failed(seen, node.advice(chosen.ref));
    const std::size_t size = node.endpoints.size();
    return passed(cat(seen, "; ", node.accelerator, node.accelerator.empty() ? "" : " with ", size,
                      size == 1 ? " worker" : " workers"));
  }

  const tpu_options& options_;
  bool required_;
  tpu_finder finder_;
  diagnostics_report& report_;
  tpu_findings found_;
};

}  // namespace roster::detail
