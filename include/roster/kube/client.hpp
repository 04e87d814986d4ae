#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include <roster/kube/detail/kube_proxy.hpp>
#include <roster/kube/detail/login.hpp>
#include <roster/kube/detail/refusal.hpp>
#include <roster/net/batch.hpp>
#include <roster/net/url.hpp>

namespace roster::kube {

/// Talks to the API server about one namespace. It reads its configuration at the first call, and
/// keeps credentials and connections between calls; one thread may use it at a time.
class client {
 public:
  /// Nothing is read or sent yet.
  client(client_options options, net::any_transport transport)
      : options_{std::move(options)}, transport_{std::move(transport)} {}

  /// It moves but is not copied, since copies would share the transport.
  ///@{
  client(client&&) = default;
  client& operator=(client&&) = default;
  ///@}

  /// The namespace of every request. The code is `errc::absent` if no cluster is configured.
  result<std::string> namespace_name(const context& ctx) {
    if (auto ready = configure(ctx); !ready) return ready.error();
    return login_->config().namespace_name;
  }

  /// The body of a 2xx reply. 404 is `errc::not_found`, 409 `errc::conflict`, and a 403 names the
  /// Role to add. Temporary faults are retried, so a POST whose reply was lost ends in a conflict.
  result<std::string> send(const request& wanted, const context& ctx) {
    int status = 0;
    return exchange(wanted, ctx.with_default_timeout(), status);
  }

  /// As `send`, for a reply in JSON.
  result<boost::json::object> call(const request& wanted, const context& ctx) {
    return parse(wanted, send(wanted, ctx));
  }

  /// Calls `read(const boost::json::object&)` on each object of a collection, and returns the
  /// results. All come from one snapshot. If the snapshot expires between two pages, the listing
  /// starts again.
  template <class Read, class Item = std::invoke_result_t<Read, const boost::json::object&>>
  result<std::vector<Item>> list(const request& wanted, const context& ctx, Read read) {
    const context bounded = ctx.with_default_timeout();
    std::vector<Item> items;
    std::string token;
    for (std::size_t pages = 0; pages < limits::pages; ++pages) {
      const auto page = next_page(wanted, token, bounded);
      if (!page) return page.error();
      if (!*page) {
        items.clear();
        token.clear();
        continue;
      }
      for (const auto& each : detail::json_list(**page, "items")) {
        items.push_back(read(detail::json_child(each)));
      }
      token = detail::json_text(detail::json_child(**page, "metadata"), "continue");
      if (token.empty()) return items;
    }
    return detail::fail(errc::limit_exceeded, purpose(wanted), ": more than ", limits::pages,
                        " pages");
  }

 private:
  result<void> configure(const context& ctx) {
    if (login_) return {};
    if (auto named = check_namespace(options_.namespace_name); !named) return named;
    auto config = detail::find_kube_config(options_, ctx);
    if (!config) return config.error();
    std::string& space = config->namespace_name;
    if (!options_.namespace_name.empty()) space = options_.namespace_name;
    if (space.empty()) space = "default";
    if (auto named = check_namespace(space); !named) return named;
    login_.emplace(std::move(*config));
    return {};
  }

  static result<void> check_namespace(std::string_view name) {
    if (name.size() <= 63 && detail::made_of(name, "-") && detail::to_lower(name) == name)
      return {};
    return detail::invalid("the namespace ", detail::quote(name),
                           " must be up to 63 lower-case letters, digits and hyphens");
  }

  std::string purpose(const request& wanted) const {
    return detail::cat("asking Kubernetes to ", detail::kube_verb(wanted), " ", wanted.resource,
                       wanted.name.empty() ? "" : "/", wanted.name, " in the namespace ",
                       login_->config().namespace_name);
  }

  net::request to_http(const request& wanted) const {
    const detail::kube_config& config = login_->config();
    std::string url =
        detail::cat(config.server, detail::contains(wanted.api_version, "/") ? "/apis/" : "/api/",
                    wanted.api_version, "/namespaces/", config.namespace_name);
    for (const std::string* part : {&wanted.resource, &wanted.name, &wanted.subresource}) {
      if (!part->empty()) url += "/" + net::percent_encode(*part);
    }
    const std::string query = detail::encode_parameters(wanted.query);
    if (!query.empty()) url += "?" + query;
    net::request http{wanted.method, url, {{"Accept", "application/json, */*"}}, wanted.body};
    if (wanted.body.empty()) return http;
    http.headers.push_back({"Content-Type", wanted.method == "PATCH"
                                                ? "application/merge-patch+json"
                                                : "application/json"});
    return http;
  }

  result<std::string> exchange(const request& wanted, const context& ctx, int& status) {
    if (wanted.method == "DELETE" && wanted.name.empty()) {
      return detail::invalid("a DELETE without a name would remove all ", wanted.resource);
    }
    if (auto ready = configure(ctx); !ready) return ready.error();
    bool renewed = false;
    net::call attempt{purpose(wanted), to_http(wanted)};
    attempt.prepare = [&](net::request& http) { return login_->sign(http, ctx); };
    attempt.check = [&](const net::response& reply) -> result<void> {
      status = reply.status;
      if (reply.ok()) return {};
      const error refused =
          detail::kube_refusal(reply, wanted, login_->config().namespace_name, login_->token());
      if (status != 401 || !login_->renew() || std::exchange(renewed, true)) return refused;
      return detail::recoded(refused, refused.code(), true);
    };
    auto reply = net::fetch(transport_, std::move(attempt),
                            detail::with_kube_proxy(login_->config(), ctx), options_.retry);
    if (!reply) return detail::blame_kube_proxy(login_->config(), reply.error());
    return std::move(reply->body);
  }

  result<boost::json::object> parse(const request& wanted, const result<std::string>& body) const {
    if (!body) return body.error();
    auto object = detail::parse_json_object(*body);
    if (object) return object;
    return detail::fail(errc::bad_reply, purpose(wanted), ": ", object.error().message());
  }

  // Nothing if the token has expired.
  result<std::optional<boost::json::object>> next_page(request wanted, const std::string& token,
                                                       const context& ctx) {
    wanted.query.emplace_back("limit", "250");
    wanted.query.emplace_back("continue", token);
    int status = 0;
    auto page = parse(wanted, exchange(wanted, ctx, status));
    if (status == 410 && !token.empty()) return std::nullopt;
    if (!page) return page.error();
    if (!page->contains("items")) {
      return detail::fail(errc::bad_reply, purpose(wanted), ": the reply is not a list");
    }
    return std::move(*page);
  }

  client_options options_;
  net::any_transport transport_;
  std::optional<detail::kube_login> login_;
};

}  // namespace roster::kube
