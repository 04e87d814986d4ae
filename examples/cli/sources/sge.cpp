#include <roster/source/sge.hpp>

#include "sources/batch_source.hpp"

namespace cli {
namespace {

class sge_source final : public batch_source<roster::sge> {
 public:
  source_traits traits() const override { return {"sge", "sge", "the current job of Grid Engine"}; }
};

const registered_source<sge_source> sge_is_registered;

}  // namespace
}  // namespace cli
