#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <roster/format/detail/json_foreign.hpp>
#include <roster/format/detail/json_tree.hpp>
#include <roster/format/detail/listed_job.hpp>

// What the JSON documents mean: a list of addresses, a bare cluster, or a whole TF_CONFIG.
namespace roster::detail {

template <class... Parts>
error bad_node(const json_node& node, const Parts&... parts) {
  return invalid("line ", node.line, ": ", parts...);
}

inline result<listed_job> read_json_job(std::string_view name, const json_node& node) {
  using type = json_node::type;
  if (node.kind != type::array && node.kind != type::object && node.kind != type::null) {
    return bad_node(node, "job ", quote(name), " must be a list of addresses, as in [\"oak:2222\"]",
                    ", or a map from index to address");
  }
  listed_job listed{std::string{name}, node.line, {}};
  listed.tasks.reserve(node.children.size());
  for (const json_node& child : node.children) {
    auto index = static_cast<std::int32_t>(listed.tasks.size());
    if (node.kind == type::object) {
      index = parse_index(child.key).value_or(-1);
      // "1" and "01" would be one task.
      if (index < 0 || cat(index) != child.key) {
        return bad_node(child, "job ", quote(name), " has the key ", quote(child.key),
                        ", which is not a task index such as \"0\"");
      }
    }
    if (child.kind != type::string) {
      return bad_node(child, "task ", index, " of job ", quote(name), " must be a string");
    }
    listed.tasks.push_back({index, child.text, child.line});
  }
  return listed;
}

inline result<resolution> read_json_jobs(const json_node& cluster, const read_options& options) {
  if (auto fits = check_counts(cluster.children.size(), 0); !fits) return fits.error();
  std::vector<listed_job> jobs;
  for (const json_node& child : cluster.children) {
    auto listed = read_json_job(child.key, child);
    if (!listed) return listed.error();
    jobs.push_back(std::move(*listed));
  }
  return admit_lines(jobs, options);
}

inline result<void> read_json_task(const json_node& node, resolution& found) {
  if (node.kind == json_node::type::object && node.children.empty()) return {};
  const json_node* type = node.find("type");
  if (type == nullptr || type->kind != json_node::type::string) {
    return bad_node(node, R"("task" must look like {"type": "worker", "index": 0})");
  }
  task_id self{type->text, 0};
  if (const json_node* index = node.find("index")) {
    std::string_view digits = trim(index->text);
    // Writers that keep every number as a double give 1.0.
    if (ends_with(digits, ".0")) digits.remove_suffix(2);
    self.index = parse_index(digits).value_or(-1);
    if (self.index < 0) return bad_node(*index, "the task's index must be a whole number from 0");
  } else if (found.spec().num_tasks(self.job).value_or(0) > 1) {
    return bad_node(node, "\"task\" has no \"index\", and its job has several tasks");
  }
  if (auto listed = check_membership(found.spec(), self); !listed) {
    return at_line(node.line, listed.error());
  }
  found.set_self(std::move(self));
  return {};
}

/// Where Kubeflow puts the cluster of a TFJob that has dynamic workers.
inline constexpr std::string_view sparse_cluster_key = "sparseCluster";

inline result<resolution> read_tf_config(const json_node& root, const read_options& options) {
  const json_node* cluster = root.find("cluster");
  if (cluster == nullptr) cluster = root.find(sparse_cluster_key);
  if (cluster == nullptr) return bad_node(root, "there is a \"task\" but no \"cluster\"");
  auto found = read_json_jobs(*cluster, options);
  if (!found) return found;
  found->set_sparse_view(cluster->key == sparse_cluster_key);
  if (const json_node* own = root.find("task")) {
    if (auto read = read_json_task(*own, *found); !read) return read.error();
  }
  if (const json_node* layer = root.find("rpc_layer")) {
    if (layer->kind != json_node::type::string) {
      return bad_node(*layer, R"("rpc_layer" must be a string such as "grpc")");
    }
    found->set_rpc_layer(layer->text);
    found->set_rpc_layer_stated(true);
  }
  return found;
}

// A bare cluster may have jobs named "cluster" and "task", but they hold only addresses.
inline bool is_tf_config(const json_node& root) {
  for (const std::string_view key : {"cluster", "task"}) {
    const json_node* node = root.find(key);
    if (node == nullptr || node->kind != json_node::type::object) continue;
    if (node->children.empty()) return true;
    const json_node& first = node->children.front();
    if (first.kind != json_node::type::string || !parse_index(first.key)) return true;
  }
  return false;
}

inline result<resolution> read_json_document(const json_node& root, const read_options& options) {
  if (auto known = refuse_foreign_json(root); !known) return known.error();
  if (root.kind == json_node::type::array) {
    auto listed = read_json_job(job_or_worker(options), root);
    if (!listed) return listed.error();
    return admit_lines({std::move(*listed)}, options);
  }
  if (root.kind != json_node::type::object) {
    return bad_node(root, R"(expected a cluster such as {"worker": ["oak:2222"]})");
  }
  if (auto own = refuse_job_option(options); !own) return own.error();
  return is_tf_config(root) ? read_tf_config(root, options) : read_json_jobs(root, options);
}

}  // namespace roster::detail
