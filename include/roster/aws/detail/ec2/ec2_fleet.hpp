#pragma once

#include <optional>
#include <string>
#include <utility>

#include <roster/aws/detail/ec2/fleet_view.hpp>
#include <roster/aws/detail/ec2/topology.hpp>
#include <roster/aws/detail/imds.hpp>
#include <roster/aws/detail/instance_notices.hpp>
#include <roster/detail/topology.hpp>

namespace roster::detail {

/// The EC2 policy, apart from its transport's and credential source's types.
class ec2_fleet {
 public:
  ec2_fleet(ec2_options options, net::any_transport transport, aws::any_credentials credentials)
      : options_{std::move(options)},
        transport_{std::move(transport)},
        credentials_{std::move(credentials)} {}

  result<resolution> resolve(const context& ctx) {
    auto view = look_closely(ctx);
    if (!view) return view.error();
    if (!view->group && view->instances.empty() && !ctx.waiting()) {
      ctx.log(log_level::warning, cat("found no instances when looking for ", view->origin,
                                      "; tags are case-sensitive"));
    }
    auto found = view->to_resolution(options_, own_id(ctx));
    if (found) warn_of_missing_topology(*found, options_.order, ctx);
    return found;
  }

  result<headcount> count(const context& ctx) {
    const auto view =
        options_.tags.empty() && !group_counts_too_many_ ? look(false, ctx) : look_closely(ctx);
    if (!view) return view.error();
    return view->to_headcount(options_.job);
  }

  result<std::string> check_credentials(const context& ctx) {
    if (auto ready = connect(ctx); !ready) return ready.error();
    const auto key = api_->key(ctx);
    if (!key) return key.error();
    const auto found = resolve(ctx);
    const errc code = found ? errc::not_found : found.error().code();
    // These come from an API that has accepted the key.
    if (code == errc::not_found || code == errc::absent) return key->origin;
    return found.error();
  }

  notice_reader notices() const {
    return instance_notices::reader_beside(transport_, options_.client.profile);
  }

 private:
  bool wants_own_group() const { return options_.group.empty() && options_.tags.empty(); }

  result<void> check_options() const {
    if (options_.port == 0) return bad_port("0");
    if (!options_.group.empty() && !options_.tags.empty()) {
      return invalid("give ", option_name{"ec2_options::group"}, " or ",
                     option_name{"ec2_options::tags"}, ", but not both");
    }
    if (options_.tags.count("") != 0) return invalid("a tag has no key");
    return {};
  }

  imds_session imds(const context& ctx) const {
    return {transport_, profile_, options_.client.retry, ctx};
  }

  result<void> learn_identity(const context& ctx) {
    if (self_) return {};
    auto self = imds(ctx).identity();
    if (!self) return self.error();
    self_ = std::move(*self);
    return {};
  }

  // This instance's id. The list is complete without it, and `find_self` has other ways to find
  // this process.
  std::string own_id(const context& ctx) {
    if (!self_ && !imds_is_of_no_use_ && imds(ctx).expected()) {
      if (const auto learnt = learn_identity(ctx); !learnt) {
        const error& cause = learnt.error();
        ctx.log(cause.code() == errc::absent ? log_level::debug : log_level::warning,
                cause.message());
        imds_is_of_no_use_ = !cause.retryable();
      }
    }
    return self_ ? self_->id : "";
  }

  result<std::string> choose_region(const context& ctx) {
    std::string region = options_.region;
    if (region.empty()) region = first_variable(ctx, {"AWS_REGION", "AWS_DEFAULT_REGION"});
    if (region.empty()) region = profile_.value("region");
    if (!region.empty() && !wants_own_group()) return region;
    const auto learnt = learn_identity(ctx);
    if (self_) return options_.region.empty() ? self_->region : options_.region;
    const error& cause = learnt.error();
    if (wants_own_group()) {
      const error whole = cause.within("finding this instance's Auto Scaling group");
      if (cause.code() != errc::absent) return whole;
      return whole.with_hint("name one with ", option_name{"ec2_options::group"});
    }
    // The user named these instances, so failing to look for them must not count as an absent
    // source.
    return recoded(cause, cause.code() == errc::absent ? errc::invalid_input : cause.code(),
                   cause.retryable())
        .within("no AWS region is given")
        .with_hint("set AWS_REGION");
  }

  result<void> connect(const context& ctx) {
    if (api_) return {};
    if (auto sound = check_options(); !sound) return sound;
    auto profile = aws_profile::load(options_.client.profile, ctx);
    if (!profile) return profile.error();
    profile_ = std::move(*profile);
    const auto region = choose_region(ctx);
    if (!region) return region.error();
    if (auto sound = check_aws_region(*region); !sound) return sound;
    api_.emplace(aws::credentials_request{*region, transport_, options_.client}, profile_,
                 credentials_);
    return {};
  }

  result<fleet_view> look_closely(const context& ctx) {
    auto view = look(true, ctx);
    if (!view) return view;
    if (options_.order == member_order::topology) {
      auto fetched = fetch_topology(*api_, view->member_ids(), view->instances, ctx);
      if (!fetched) return fetched.error();
      if (ctx.waiting()) view->await_topology();
    }
    group_counts_too_many_ = view->member_ids().size() < view->in_service;
    return view;
  }

  result<fleet_view> look(bool with_instances, const context& ctx) {
    if (auto ready = connect(ctx); !ready) return ready.error();
    if (wants_own_group()) {
      auto name = find_group_of(*api_, self_->id, ctx);
      if (!name) return name.error();
      options_.group = std::move(*name);
    }
    fleet_view view{describe_source()};
    if (auto fetched = fetch(view, with_instances, ctx); !fetched) return fetched.error();
    if (view.group && !view.group->exists) {
      return fail(errc::not_found, "there is no Auto Scaling group ", quote(options_.group), " in ",
                  api_->region());
    }
    if (auto sound = view.check(); !sound) return sound.error();
    if (view.group && !view.group->unit.empty())
      view.origin += cat(" (sized in ", view.group->unit, ")");
    view.ask_group(ctx.waiting());
    if (with_instances) view.ask_instances();
    return view;
  }

  // Asks by tag rather than by id, so that both calls can run at once and an unknown id cannot make
  // either fail.
  result<void> fetch(fleet_view& view, bool with_instances, const context& ctx) {
    http_batch calls = api_->new_batch(ctx);
    auto tags = options_.tags;
    if (tags.empty()) {
      tags["aws:autoscaling:groupName"] = options_.group;
      auto added = api_->add(calls, "reading " + view.origin, scaling_group_query(options_.group),
                             scaling_group_reader{view.group.emplace()});
      if (!added) return added;
    }
    if (with_instances) {
      auto added = api_->add(calls, "listing " + view.origin, instances_query(tags),
                             instance_reader{view.instances, options_.address});
      if (!added) return added;
    }
    return calls.run();
  }

  std::string describe_source() const {
    if (options_.tags.empty()) {
      return cat("the Auto Scaling group ", api_->region(), "/", printable(options_.group));
    }
    std::string tags;
    for (const auto& [key, value] : options_.tags)
      tags += cat(tags.empty() ? "" : ",", key, "=", value);
    return cat("the instances tagged ", printable(tags), " in ", api_->region());
  }

  ec2_options options_;
  net::any_transport transport_;
  aws::any_credentials credentials_;
  aws_profile profile_;
  std::optional<query_client> api_;
  std::optional<instance_identity> self_;
  bool imds_is_of_no_use_ = false;
  // While this holds, a count from the group alone would never be confirmed by a snapshot.
  bool group_counts_too_many_ = false;
};

}  // namespace roster::detail
