#include <roster/source/lsf.hpp>

#include "sources/batch_source.hpp"

namespace cli {
namespace {

class lsf_source final : public batch_source<roster::lsf> {
 public:
  source_traits traits() const override { return {"lsf", "lsf", "the current job of LSF"}; }
};

const registered_source<lsf_source> lsf_is_registered;

}  // namespace
}  // namespace cli
