#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include <roster/google/client_options.hpp>
#include <roster/google/detail/api_error.hpp>
#include <roster/google/detail/auth/settled_token.hpp>
#include <roster/google/detail/gcloud_config.hpp>
#include <roster/google/detail/metadata.hpp>
#include <roster/net/detail/credential_cache.hpp>
#include <roster/net/url.hpp>

namespace roster::detail {

/// One of Google's APIs.
struct api_service {
  const char* name;               // The first label of its host.
  const char* root;               // The path that a bare endpoint gets.
  const char* endpoint_variable;  // gcloud's override.
};

struct api_request {
  std::string purpose;
  api_access access;
  std::string method;
  std::string path;  // Below the root, encoded.
  url_parameters query{};
  std::string body{};
  /// Whether this is a filtered list. Those have a quota of their own, and a refusal that may come
  /// from it is not retried.
  bool filtered = false;
};

/// One page of a listing.
struct api_page {
  json_object body;
  bool last = false;
};

/// Authorised calls to one API: it follows pages and turns refusals into advice. It must
/// outlive the batches that hold its calls, and stay where it is while they run.
class api_client {
 public:
  using reply_handler = std::function<result<void>(result<json_object>)>;
  /// Returns whether to go on to the next page.
  using page_handler = std::function<result<bool>(result<api_page>)>;

  api_client(api_service service, std::string_view scope, google::client_options options,
             net::any_transport transport, google::any_tokens tokens)
      : service_{service},
        scope_{scope},
        options_{std::move(options)},
        transport_{std::move(transport)},
        token_source_{std::move(tokens)} {}

  // Not copied: copies would share a transport, which serves one thread.
  api_client(api_client&&) = default;
  api_client& operator=(api_client&&) = default;

  const net::any_transport& transport() const { return transport_; }

  http_batch new_batch(const context& ctx) const { return {transport_, ctx, options_.retry}; }

  result<std::string> metadata(std::string_view path, const context& ctx) const {
    return read_metadata(transport_, path, ctx, options_.retry);
  }

  result<google::access_token> token(const context& ctx) {
    return tokens_.current(ctx, [this](const context& bounded) {
      return settled_token(token_source_, scope_, options_, transport_, bounded);
    });
  }

  /// The project when none is given: from variables, the credential, the metadata server, then
  /// gcloud's configuration.
  result<std::string> default_project(const context& ctx) {
    std::string project =
        first_variable(ctx, {"CLOUDSDK_CORE_PROJECT", "GOOGLE_CLOUD_PROJECT", "GCLOUD_PROJECT"});
    if (!project.empty()) return project;
    const auto own = token(ctx);
    if (!own) return own.error();
    if (!own->project.empty()) return own->project;
    return required_default("project/project-id", "core", "project", "GOOGLE_CLOUD_PROJECT", ctx);
  }

  /// The zone when none is given: from gcloud's variable, the metadata server, then gcloud's
  /// configuration.
  result<std::string> default_zone(const context& ctx) {
    std::string zone = first_variable(ctx, {"CLOUDSDK_COMPUTE_ZONE"});
    if (!zone.empty()) return zone;
    return required_default("instance/zone", "compute", "zone", "CLOUDSDK_COMPUTE_ZONE", ctx);
  }

  /// A note to add to an error if a default came from gcloud's configuration, which is easy to
  /// forget.
  std::string note_of_defaults() const {
    if (from_gcloud_.empty()) return {};
    return cat(" (with the ", from_gcloud_.size() > 1 ? "project and zone" : *from_gcloud_.begin(),
               " of gcloud's configuration)");
  }

  net::call call(const http_batch& calls, api_request wanted, reply_handler done) {
    wanted.purpose += note_of_defaults();
    wanted.query.emplace_back("prettyPrint", "false");
    net::call made{wanted.purpose};
    const auto shared = std::make_shared<attempt>(attempt{std::move(wanted)});
    made.prepare = [this, shared, &calls](net::request& out) {
      return prepare(*shared, out, calls.ctx());
    };
    made.check = [this, shared](const net::response& reply) { return check(*shared, reply); };
    made.done = [shared, done = std::move(done)](result<net::response> reply) {
      if (!reply) return done(reply.error());
      auto body = parse_json_object(reply->body);
      if (body) return done(std::move(body));
      return done(fail(errc::bad_reply, shared->wanted.purpose,
                       ": the reply is not the API's: ", body.error().message()));
    };
    return made;
  }

  void add(http_batch& calls, api_request wanted, reply_handler done) {
    calls.add(call(calls, std::move(wanted), std::move(done)));
  }

  /// Adds a listing whose entries are under `list_key`. It ends only at a page that has no
  /// next-page token.
  void add_listing(http_batch& calls, api_request wanted, std::string list_key,
                   page_handler on_page) {
    add_page(calls,
             std::make_shared<listing>(
                 listing{std::move(wanted), std::move(list_key), std::move(on_page)}),
             {});
  }

 private:
  struct attempt {
    api_request wanted;
    google::access_token token{};
    bool refreshed = false;
  };
  struct listing {
    api_request wanted;
    std::string list_key;
    page_handler on_page;
    std::set<std::string> tokens_seen{};
  };

  result<std::string> required_default(std::string_view path, std::string_view section,
                                       std::string_view what, std::string_view variable,
                                       const context& ctx) {
    const auto value = metadata(path, ctx);
    if (value) return std::string{last_segment(trim(*value))};
    if (value.error().code() != errc::absent) return value.error();
    auto configured = gcloud_property(section, what, ctx);
    if (!configured) return configured.error().within(cat("looking for gcloud's ", what));
    if (!configured->empty()) {
      ctx.log(log_level::debug, cat("using the ", what, " of gcloud's configuration"));
      from_gcloud_.emplace(what);
      return configured;
    }
    return invalid("no ", what, " is given, and ", value.error().message())
        .with_hint("name the ", what, ", or set ", variable);
  }

  result<std::string> base_url(const std::string& universe, const context& ctx) const {
    std::string base = options_.endpoint;
    if (base.empty()) base = first_variable(ctx, {service_.endpoint_variable});
    if (base.empty()) base = cat("https://", service_.name, ".", universe);
    if (base.back() != '/') base += '/';
    const auto parts = net::parse_url(base);
    if (!parts) {
      return parts.error().within(options_.endpoint.empty() ? service_.endpoint_variable
                                                            : "the endpoint");
    }
    return parts->target == "/" ? base + service_.root : base;
  }

  result<void> prepare(attempt& state, net::request& out, const context& ctx) {
    auto current = token(ctx);
    if (!current) return current.error();
    state.token = std::move(*current);
    const auto base = base_url(state.token.universe_domain, ctx);
    if (!base) return base.error();
    out.method = state.wanted.method;
    out.url = cat(*base, state.wanted.path, "?", encode_parameters(state.wanted.query));
    out.body = state.wanted.body;
    out.tls = google_tls(options_, ctx);
    out.headers = {{"Authorization", "Bearer " + state.token.value}};
    if (!out.body.empty()) out.headers.push_back({"Content-Type", "application/json"});
    if (!state.token.quota_project.empty()) {
      out.headers.push_back({"x-goog-user-project", state.token.quota_project});
    }
    return {};
  }

  result<void> check(attempt& state, const net::response& reply) {
    if (reply.ok()) return {};
    const api_error refusal{reply};
    const errc code = refusal.code();
    const std::string said =
        describe_status(reply.status, redact(refusal.message, state.token.value));
    if (code == errc::unauthenticated) {
      tokens_.forget_if([&state](const auto& kept) { return kept.value == state.token.value; });
      return error{code, cat(said, " (the token from ", state.token.origin, " is refused)"),
                   !std::exchange(state.refreshed, true)}
          .with_hint("renew it");
    }
    if (code == errc::permission_denied) {
      return explain_refusal(said, refusal, state.wanted.access, service_.name, scope_,
                             state.token);
    }
    if (code == errc::rate_limited && state.wanted.filtered &&
        (refusal.quota_metric.empty() || contains(refusal.quota_metric, "filtered_list"))) {
      return error{code, said, false};
    }
    return error{code, said};
  }

  static result<api_page> read_page(listing& state, result<json_object> reply) {
    if (!reply) return reply.error();
    const auto* entries = reply->if_contains(state.list_key);
    const auto* next = reply->if_contains("nextPageToken");
    // The API leaves an empty list out of its reply, so other JSON must not be mistaken for an
    // empty list.
    const bool foreign = !reply->empty() && entries == nullptr && next == nullptr &&
                         !reply->contains("kind") && !reply->contains("unreachable");
    if (foreign || (entries != nullptr && !entries->is_array()) ||
        (next != nullptr && !next->is_string() && !next->is_null())) {
      return fail(errc::bad_reply, state.wanted.purpose, ": the reply is not a page of a list");
    }
    const std::string_view token = json_text(*reply, "nextPageToken");
    if (token.empty()) return api_page{std::move(*reply), true};
    if (!state.tokens_seen.emplace(token).second) {
      return fail(errc::bad_reply, state.wanted.purpose, ": the server repeats a page token");
    }
    if (state.tokens_seen.size() >= limits::pages) {
      return fail(errc::limit_exceeded, state.wanted.purpose, ": over ", limits::pages, " pages");
    }
    return api_page{std::move(*reply), false};
  }

  void add_page(http_batch& calls, const std::shared_ptr<listing>& state, std::string token) {
    api_request wanted = state->wanted;
    wanted.query.emplace_back("pageToken", std::move(token));
    add(calls, std::move(wanted), [this, &calls, state](result<json_object> reply) -> result<void> {
      auto page = read_page(*state, std::move(reply));
      std::string next{page ? json_text(page->body, "nextPageToken") : ""};
      const auto go_on = state->on_page(std::move(page));
      if (!go_on) return go_on.error();
      if (*go_on && !next.empty()) add_page(calls, state, std::move(next));
      return {};
    });
  }

  api_service service_;
  std::string scope_;
  google::client_options options_;
  net::any_transport transport_;
  google::any_tokens token_source_;
  // The metadata server repeats a token until 300 s remain, so the margin must be below that.
  credential_cache<google::access_token> tokens_{std::chrono::seconds{225}};
  std::set<std::string> from_gcloud_;
};

}  // namespace roster::detail
