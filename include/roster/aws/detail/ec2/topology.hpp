#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <roster/aws/detail/ec2/instances.hpp>
#include <roster/net/batch.hpp>

// EC2's DescribeInstanceTopology.
namespace roster::detail {

/// Gives the instances of a listing their network nodes.
class topology_reader {
 public:
  explicit topology_reader(ec2_instances& into) : into_{&into} {}

  void operator()(std::string_view path, std::string_view text) {
    if (!consume(path, "instanceSet/item")) return;
    if (path == "/instanceId") id_ = text;
    if (path == "/networkNodeSet/item") nodes_.push_back(printable(std::string{text}));
    if (!path.empty()) return;
    if (const auto found = into_->find(id_); found != into_->end()) found->second.topology = nodes_;
    id_.clear();
    nodes_.clear();
  }

 private:
  ec2_instances* into_;
  std::string id_;
  std::vector<std::string> nodes_;
};

/// Fetches the topology of the instances named. An instance whose type has no topology is left as
/// it is.
inline result<void> fetch_topology(query_client& api, const std::vector<std::string>& ids,
                                   ec2_instances& into, const context& ctx) {
  constexpr std::size_t ids_per_call = 100;
  http_batch calls = api.new_batch(ctx);
  for (std::size_t first = 0; first < ids.size(); first += ids_per_call) {
    aws_query query{ec2_service, "DescribeInstanceTopology"};
    for (std::size_t i = 0; i < ids_per_call && first + i < ids.size(); ++i) {
      query.parameters.emplace_back(cat("InstanceId.", i + 1), ids[first + i]);
    }
    auto added =
        api.add(calls, "reading the instances' topology", std::move(query), topology_reader{into});
    if (!added) return added;
  }
  return calls.run();
}

}  // namespace roster::detail
