#include <map>
#include <optional>

#include <roster/google/detail/tpu/tpu_finder.hpp>
#include <roster/source/tpu_env.hpp>

#include "fuzz/target.hpp"

namespace fuzz::tpu {

namespace detail = roster::detail;

void require_sound(const roster::result<roster::resolution>& found) {
  if (!accepted(found)) return;
  require_checked_addresses(found->spec());
  const std::int32_t size = *found->world_size();
  require(size % static_cast<std::int32_t>(found->spec().num_tasks()) == 0, "slices are alike");
  if (found->self()) require(*found->rank() >= 0 && *found->rank() < size, "a rank is in the job");
  if (const auto leader = found->coordinator()) {
    require(roster::parse_address(*leader).has_value(), "the coordinator is an address");
  }
}

// The input is `NAME=value` between bars, for variables and metadata alike.
void run(std::string_view text) {
  std::map<std::string, std::string> values;
  while (!text.empty()) {
    std::string_view pair = detail::take_field(text, "|");
    const std::string name{detail::take_field(pair, "=")};
    if (name != detail::tpu_list_file_variable) values[name] = pair;  // It would open any file.
  }
  const auto ctx = roster::context{}.with_env([&values](std::string_view name) {
    const auto found = values.find(std::string{name});
    return found == values.end() ? std::nullopt : std::optional{found->second};
  });
  require_sound(roster::tpu_env{}.resolve(ctx));
  require_sound(detail::read_vm_workers({values["e"], values["n"], values["v"]}, "w", 1, ctx));
  accepted(detail::choose_tpu({}, ctx));
  const auto node = detail::parse_json_object(values["node"]).value_or({});
  accepted(detail::read_tpu_node(node));
  detail::asks_for_node(node, values["n"]);
}

const target self{
    "tpu",
    {R"(e=a:1:10.0.0.2,oak,::1|n=1|v=MEGASCALE_NUM_SLICES: '2'
        MEGASCALE_SLICE_ID: '1'
        MEGASCALE_COORDINATOR_ADDRESS: 'fir:8080')",
     "TPU_WORKER_HOSTNAMES=a,b|TPU_WORKER_ID=1|MEGASCALE_NUM_SLICES=3|MEGASCALE_SLICE_ID=0",
     "TPU_PROCESS_ADDRESSES=local|TPU_WORKER_HOSTNAMES=w:8471:10.0.0.2,a,a",
     R"(n=q-1|node={"name":"q","tpu":{"nodeSpec":[{"multisliceParams":{"nodeCount":2}}]}})",
     "TPU_PROCESS_ADDRESSES=a:1,[::1]:2", "TPU_NAME=grpc://a,grpc://b:2",
     R"(TPU_CONFIG={"tpu_node_name":"t","zone":"z"})",
     R"(node={"name":"n","multisliceNode":true,"networkEndpoints":[{"ipAddress":"a","port":1}]})"},
    run};

}  // namespace fuzz::tpu
