#pragma once

#include <chrono>
#include <cstddef>
#include <cstdlib>
#include <ctime>
#include <functional>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include <roster/aws/detail/auth/signature.hpp>
#include <roster/aws/detail/query.hpp>
#include <roster/net/batch.hpp>
#include <roster/net/detail/credential_cache.hpp>
#include <roster/os/detail/utc_time.hpp>

namespace roster::detail {

/// Calls the APIs of one region: it signs, follows pages, and corrects for a wrong clock.
class query_client {
 public:
  query_client(aws::credentials_request setup, aws_profile profile, aws::any_credentials source)
      : setup_{std::move(setup)}, profile_{std::move(profile)}, source_{std::move(source)} {}

  // Not copied: copies would share a transport, which serves one thread.
  query_client(query_client&&) = default;
  query_client& operator=(query_client&&) = default;

  const std::string& region() const { return setup_.region; }

  http_batch new_batch(const context& ctx) const {
    return {setup_.transport, ctx, setup_.options.retry};
  }

  result<aws::credentials> key(const context& ctx) {
    return keys_.current(ctx, [this](const context& bounded) {
      auto fresh = source_.fetch(setup_, bounded);
      if (!fresh) return fresh;
      if (fresh->origin.empty()) fresh->origin = "the credential source";
      bounded.log(log_level::debug, "using credentials from " + fresh->origin);
      return fresh;
    });
  }

  /// Queues a query, and gives `handler` the elements of all of its pages. They count only if the
  /// batch succeeds.
  result<void> add(http_batch& calls, std::string purpose, aws_query query, xml_handler handler) {
    auto url = aws_url(query.service, region(), setup_.options, profile_, calls.ctx());
    if (!url) return url.error();
    add_page(calls,
             std::make_shared<paged_query>(paged_query{std::move(purpose), std::move(query),
                                                       std::move(*url), std::move(handler)}),
             {});
    return {};
  }

  /// Runs one query by itself.
  result<void> run(std::string purpose, aws_query query, xml_handler handler, const context& ctx) {
    http_batch calls = new_batch(ctx);
    auto added = add(calls, std::move(purpose), std::move(query), std::move(handler));
    return added ? calls.run() : added;
  }

 private:
  struct paged_query {
    std::string purpose;
    aws_query query;
    std::string url;
    xml_handler handler;
    std::set<std::string> tokens{};
  };

  // How one page's latest request was signed.
  struct attempt {
    aws::credentials key;
    std::time_t clock_offset = 0;
    bool key_renewed = false;
  };

  void add_page(http_batch& calls, const std::shared_ptr<paged_query>& paged,
                const std::string& token) {
    aws_query query = paged->query;
    if (!token.empty()) query.parameters.emplace_back("NextToken", token);
    net::call made{paged->purpose, query_request(query, paged->url)};
    made.request.tls = aws_tls(setup_.options, profile_, calls.ctx());
    const auto last = std::make_shared<attempt>();
    made.prepare = [this, &calls, paged, last](net::request& wanted) -> result<void> {
      auto fresh = key(calls.ctx());
      if (!fresh) return fresh.error();
      last->key = std::move(*fresh);
      last->clock_offset = clock_offset_;
      return sign_request(wanted, last->key, region(), paged->query.service.name,
                          std::time(nullptr) + clock_offset_);
    };
    made.check = [this, &calls, paged, last](const net::response& reply) -> result<void> {
      if (reply.ok()) return {};
      return refusal(reply, paged->query, *last, calls.ctx());
    };
    made.done = [this, &calls, paged](result<net::response> reply) -> result<void> {
      if (!reply) return reply.error();
      const auto next = read_page(reply->body, *paged);
      if (!next) return next.error().within(paged->purpose);
      if (!next->empty()) add_page(calls, paged, *next);
      return {};
    };
    calls.add(std::move(made));
  }

  // Returns the token of the next page. An empty page may have one too.
  static result<std::string> read_page(std::string_view body, paged_query& paged) {
    const std::string token_path = paged.query.action + "Result/NextToken";
    std::string next;
    const auto read =
        read_answer(body, paged.query.action, [&](std::string_view path, std::string_view text) {
          if (path == "nextToken" || path == token_path) next = trim(text);
          paged.handler(path, trim(text));
        });
    if (!read) return read.error();
    if (next.empty()) return next;
    if (!paged.tokens.insert(next).second)
      return fail(errc::bad_reply, "the server repeats a page token");
    if (paged.tokens.size() < limits::pages) return next;
    return fail(errc::limit_exceeded, "there are over ", limits::pages, " pages");
  }

  error refusal(const net::response& reply, const aws_query& query, attempt& last,
                const context& ctx) {
    error cause = aws_fault::of(reply).to_error(
        reply.status, {last.key.secret_access_key, last.key.session_token});
    if (cause.code() == errc::permission_denied) {
      return cause.with_hint("allow ", query.permission(), " to the credentials from ",
                             last.key.origin);
    }
    if (cause.code() != errc::unauthenticated) return cause;
    if (correct_clock(reply, last, ctx) || renew_key(last, ctx)) {
      return recoded(cause, errc::unauthenticated, true);
    }
    return cause.with_hint("renew or replace the credentials from ", last.key.origin);
  }

  // AWS refuses a signature that is 5 minutes off, under the same codes as a wrong key.
  bool correct_clock(const net::response& reply, const attempt& last, const context& ctx) {
    constexpr std::time_t tolerated_seconds = 120;
    const auto theirs = parse_http_date(reply.find_header("Date"));
    if (!theirs) return false;
    const std::time_t offset = *theirs - std::time(nullptr);
    if (std::abs(offset - last.clock_offset) < tolerated_seconds) return false;
    if (std::abs(offset - clock_offset_) >= tolerated_seconds) {
      ctx.log(log_level::warning, cat("this machine's clock is ", std::abs(offset), " s ",
                                      offset > 0 ? "behind" : "ahead of",
                                      " AWS's, so requests are signed with AWS's time"));
    }
    clock_offset_ = offset;
    return true;
  }

  // A key may be revoked or replaced before it expires. Returns whether there is a new key to try;
  // this happens only once.
  bool renew_key(attempt& last, const context& ctx) {
    if (std::exchange(last.key_renewed, true)) return false;
    const auto is_refused = [&refused = last.key](const aws::credentials& other) {
      return other.access_key_id == refused.access_key_id &&
             other.secret_access_key == refused.secret_access_key &&
             other.session_token == refused.session_token;
    };
    keys_.forget_if(is_refused);
    const auto fresh = key(ctx);
    return fresh && !is_refused(*fresh);
  }

  aws::credentials_request setup_;
  aws_profile profile_;
  aws::any_credentials source_;
  credential_cache<aws::credentials> keys_{std::chrono::minutes{15}};
  std::time_t clock_offset_ = 0;
};

}  // namespace roster::detail
