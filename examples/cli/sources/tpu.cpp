#include <roster/source/basic_tpu.hpp>
#include <roster/source/detect_options.hpp>

#include "backends/clouds.hpp"
#include "backends/network.hpp"
#include "source_flags.hpp"
#include "source_kind.hpp"

namespace cli {
namespace {

class tpu_source final : public source_kind {
 public:
  source_traits traits() const override {
    source_traits own{"tpu", "tpu:[[PROJECT/]ZONE/]NAME",
                      "a Cloud TPU; `tpu` is TPU_NAME's, or this machine's"};
    own.remote = true;
    own.is_fixed = true;  // A TPU's workers are made and replaced together.
    own.flags = {{"tpu_options::name", "tpu:ZONE/NAME"}};
    own.shared_flags = {"--project", "--address", "--quota-project", "--ca-file"};
    return own;
  }

  roster::any_policy make(const source_string& source, const source_flags& flags) const override {
    return roster::basic_tpu{tpu_options_for(source, flags), make_transport(), make_credentials()};
  }

  void prepare_detection(roster::detect_options& options,
                         const source_flags& flags) const override {
    options.tpu.ports = flags.default_ports(options.tpu.ports.port);
  }
};

const registered_source<tpu_source> tpu_is_registered;

}  // namespace

bool is_tpu(const source_string& source) {
  return source.kind == tpu_source{}.traits().name;
}

roster::tpu_options tpu_options_for(const source_string& source, const source_flags& flags) {
  roster::tpu_options options{flags.google.project};
  if (source.argument.rfind("grpc://", 0) == 0) {
    options.name = source.argument;
  } else {
    split_path(source, "tpu:[[PROJECT/]ZONE/]NAME",
               {&options.name, &options.zone, &options.project});
  }
  options.job = source.job_or_worker();
  options.port = flags.default_ports(options.port).of(options.job);
  options.address = flags.google.address;
  options.client = flags.google.client;
  return options;
}

}  // namespace cli
