#pragma once

#include <functional>
#include <string>

#include <roster/context.hpp>

namespace roster::detail {

/// Tries a source's credentials on its API, and says where they came from, as
/// `basic_ec2::check_credentials` does.
using credentials_check = std::function<result<std::string>(const context&)>;

}  // namespace roster::detail
