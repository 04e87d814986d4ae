#include <roster/source/skypilot.hpp>

#include "sources/batch_source.hpp"

namespace cli {
namespace {

class skypilot_source final : public batch_source<roster::skypilot> {
 public:
  source_traits traits() const override {
    return {"skypilot", "skypilot", "the nodes of SkyPilot's current task"};
  }
};

const registered_source<skypilot_source> skypilot_is_registered;

}  // namespace
}  // namespace cli
