#include <roster/source/pbs.hpp>

#include "sources/batch_source.hpp"

namespace cli {
namespace {

class pbs_source final : public batch_source<roster::pbs> {
 public:
  source_traits traits() const override {
    return {"pbs", "pbs", "the current job of PBS or Torque"};
  }
};

const registered_source<pbs_source> pbs_is_registered;

}  // namespace
}  // namespace cli
