#pragma once

#include <set>
#include <string>
#include <vector>

#include <roster/kube/client.hpp>

#include "test_cluster/manifests.hpp"

namespace cli {

/// The parts of a pod that the test cluster uses.
struct pod_state {
  std::string name;
  std::string uid;
  std::string job;
  bool started = false;    ///< Its container runs, or has run.
  bool ready = false;      ///< Its port accepts connections.
  bool restarted = false;  ///< The log of interest is the previous container's.
  bool succeeded = false;
  std::string ending{};    ///< How it or its container ended, if either has.
  std::string obstacle{};  ///< Kubernetes' reason why it cannot be scheduled or started.
};

/// The objects that bear one test cluster's labels. Nothing else is ever changed.
class cluster_objects {
 public:
  explicit cluster_objects(const cluster_plan& plan);

  /// The namespace that they are in.
  roster::result<std::string> space(const roster::context& ctx) { return api_.namespace_name(ctx); }

  /// Creates each object. It is an error if someone else's object has the same name.
  roster::result<void> create(const std::vector<manifest>& all, const roster::context& ctx);

  /// Deletes all, waits until they are gone, and says whether there were any.
  roster::result<bool> remove(const roster::context& ctx);

  /// The pods now.
  roster::result<std::vector<pod_state>> pods(const roster::context& ctx);

  /// What a pod has written.
  roster::result<std::string> log(const pod_state& pod, const roster::context& ctx);

  /// Kubernetes' warnings about these objects, as far as they can be read.
  std::string warnings(const roster::context& ctx);

 private:
  roster::result<std::vector<boost::json::object>> list(const object_kind& kind,
                                                        const roster::context& ctx);
  roster::result<void> create(const manifest& wanted, const roster::context& ctx);
  roster::result<void> request_deletion(const object_kind& kind, const boost::json::object& item,
                                        const roster::context& ctx);

  roster::kube::client api_;
  std::string selector_;
  std::set<std::string> uids_;  // Of all that was made or seen.
};

}  // namespace cli
