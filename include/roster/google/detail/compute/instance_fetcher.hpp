#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <list>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <roster/google/detail/compute/resources.hpp>

namespace roster::detail {

/// The start that `names` share. While more are to come it is cut back to a word's end, since the
/// first page's names (`w-000` to `w-499`) share more than the whole group's do.
inline std::string shared_prefix(const std::set<std::string>& names, bool more) {
  const std::string& first = *names.begin();
  const std::string& last = *names.rbegin();
  std::string prefix{first.begin(),
                     std::mismatch(first.begin(), first.end(), last.begin(), last.end()).first};
  if (!more) return prefix;
  const std::size_t hyphen = prefix.rfind('-');
  return prefix.substr(
      0, (hyphen != std::string::npos ? hyphen : prefix.find_last_not_of("0123456789")) + 1);
}

/// Fetches VMs by name in as few requests as the project allows. The ways, best first:
///
/// 1. for a few VMs, a get each;
/// 2. one list, filtered by the prefix that the names share;
/// 3. lists filtered by the names themselves, where they share no prefix or other VMs share it too;
/// 4. an unfiltered list, when the quota on filtered ones is spent: newest first, since those who
///    spend it are mostly a group that has just been made;
/// 5. a get each, when the account may not list.
///
/// Names may be added while earlier ones are fetched. It must outlive the batch's run.
class instance_fetcher {
 public:
  /// Receives each VM once; one that does not exist is never passed.
  using found_handler = std::function<result<void>(const resource_ref&, const json_object&)>;

  /// `fields` is a mask on one VM, and must include `name`.
  instance_fetcher(api_client& api, http_batch& calls, std::string project, std::string fields,
                   found_handler on_found, std::size_t page_size = compute_page_size)
      : api_{api},
        calls_{calls},
        project_{std::move(project)},
        fields_{std::move(fields)},
        on_found_{std::move(on_found)},
        page_size_{page_size} {}

  /// Asks for `vms`. `more` says that another call will follow.
  result<void> want(const std::vector<resource_ref>& vms, bool more) {
    more_ = more;
    for (const resource_ref& vm : vms) {
      zone& place = zones_.try_emplace(vm.location, vm.location).first->second;
      if (!place.asked.insert(vm.name).second) continue;
      if (const auto early = place.spare.find(vm.name); early != place.spare.end()) {
        const auto body = parse_json_object(place.spare.extract(early).mapped());
        if (auto taken = on_found_(vm, *body); !taken) return taken;
      } else {
        place.missing.insert(vm.name);
      }
    }
    for (auto& [name, place] : zones_) plan(place);
    return {};
  }

 private:
  // Up to this many gets are one round trip, and cheaper for Google than searching a large zone.
  static constexpr std::size_t few = 16;
  // Google's own client keeps URLs below 2,048 characters.
  static constexpr std::size_t longest_filter = 1500;

  using names = std::set<std::string>;

  struct zone {
    explicit zone(std::string zone_name) : name{std::move(zone_name)} {}

    std::string name;
    names asked;
    // Wanted, and no request of their own is under way.
    names missing;
    // Listed before anyone asked for them, since a scan may run ahead of the group's pages.
    std::map<std::string, std::string> spare;
    // The prefixes of the scans under way, and of all there have been.
    std::list<std::string> scanning;
    names scanned;
  };

  // Finds a request for each missing VM that no scan under way will reach.
  void plan(zone& place) {
    names loose;
    for (const std::string& name : place.missing) {
      const auto reaches = [&name](const std::string& prefix) { return starts_with(name, prefix); };
      if (std::none_of(place.scanning.begin(), place.scanning.end(), reaches)) loose.insert(name);
    }
    if (loose.empty()) return;
    const bool small = loose.size() <= few && !more_;
    if (!small && may_list_) {
      const std::string prefix = may_filter_ ? shared_prefix(loose, more_) : "";
      if (prefix.empty() != may_filter_ && place.scanned.insert(prefix).second) {
        return scan(place, prefix);
      }
    }
    for (const std::string& name : loose) place.missing.erase(name);
    if (!small && may_list_ && may_filter_) return list_by_name(place, loose);
    for (const std::string& name : loose) get(place, name);
  }

  api_request list_request(const zone& place, const std::string& pattern) const {
    return {cat("listing VMs in ", place.name),
            viewer_access(project_, "compute.instances.list"),
            "GET",
            location_path(project_, place.name) + "/instances",
            {{"filter", pattern.empty() ? "" : cat("name eq \"", pattern, "\"")},
             {"orderBy", pattern.empty() ? "creationTimestamp desc" : ""},
             {"maxResults", cat(page_size_)},
             {"fields", cat("items(", fields_, "),nextPageToken")}},
            {},
            !pattern.empty()};
  }

  // Notes a refusal that another way can get round, and passes on any other.
  result<void> give_way(const error& refusal) {
    if (refusal.code() == errc::permission_denied) {
      may_list_ = false;
    } else if (refusal.code() == errc::rate_limited) {
      may_filter_ = false;
    } else {
      return refusal;
    }
    calls_.ctx().log(log_level::debug, cat(refusal.message(), "; fetching another way"));
    return {};
  }

  // Passes on the page's VMs that are in `wanted`, and returns how many others it held.
  result<std::size_t> take(zone& place, const api_page& page, names& wanted) {
    std::size_t strangers = 0;
    for (const auto& each : json_list(page.body, "items")) {
      const json_object& vm = json_child(each);
      const std::string name{json_text(vm, "name")};
      if (wanted.erase(name) != 0) {
        if (auto taken = on_found_({project_, place.name, name}, vm); !taken) return taken.error();
        continue;
      }
      ++strangers;
      if (more_) place.spare.emplace(name, boost::json::serialize(vm));
    }
    return strangers;
  }

  void scan(zone& place, const std::string& prefix) {
    const auto entry = place.scanning.insert(place.scanning.end(), prefix);
    auto on_page = [this, &place, entry,
                    strangers = std::size_t{0}](result<api_page> page) mutable -> result<bool> {
      if (page) {
        const auto others = take(place, *page, place.missing);
        if (!others) return others.error();
        strangers += *others;
        // Give up once the pages of unwanted VMs have cost as much as the next way would.
        const bool crowded = may_filter_ ? strangers >= place.asked.size() + page_size_
                                         : strangers >= place.asked.size() * page_size_;
        if (!page->last && !crowded && (more_ || !place.missing.empty())) return true;
      } else if (auto handled = give_way(page.error()); !handled) {
        return handled.error();
      }
      place.scanning.erase(entry);
      plan(place);
      return false;
    };
    api_.add_listing(calls_, list_request(place, prefix.empty() ? "" : prefix + ".*"), "items",
                     std::move(on_page));
  }

  void list_by_name(zone& place, const names& all) {
    for (auto next = all.begin(); next != all.end();) {
      names chunk;
      std::string pattern;
      // Each bar takes three characters once encoded.
      while (next != all.end() && pattern.size() + 2 * chunk.size() < longest_filter) {
        pattern += cat(chunk.empty() ? "" : "|", *next);
        chunk.insert(*next++);
      }
      api_.add_listing(calls_, list_request(place, cat("(", pattern, ")")), "items",
                       [this, &place, chunk](result<api_page> page) mutable -> result<bool> {
                         if (page) {
                           const auto others = take(place, *page, chunk);
                           if (!others) return others.error();
                           return !chunk.empty();
                         }
                         if (auto handled = give_way(page.error()); !handled)
                           return handled.error();
                         place.missing.merge(chunk);
                         plan(place);
                         return false;
                       });
    }
  }

  void get(const zone& place, const std::string& name) {
    const resource_ref vm{project_, place.name, name};
    api_.add(calls_,
             {cat("reading the VM ", name),
              viewer_access(project_, "compute.instances.get"),
              "GET",
              vm.path("instances"),
              {{"fields", fields_}}},
             [this, vm](result<json_object> reply) -> result<void> {
               if (reply) return on_found_(vm, *reply);
               if (reply.error().code() == errc::not_found) return {};
               return reply.error();
             });
  }

  api_client& api_;
  http_batch& calls_;
  std::string project_;
  std::string fields_;
  found_handler on_found_;
  std::size_t page_size_;
  std::map<std::string, zone> zones_;
  bool more_ = true;
  bool may_list_ = true;
  bool may_filter_ = true;
};

}  // namespace roster::detail
