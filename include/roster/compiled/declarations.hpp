#pragma once

#include <string>

#include <roster/aws/ec2_options.hpp>
#include <roster/compiled/meeting.hpp>
#include <roster/google/gce_options.hpp>
#include <roster/google/tpu_options.hpp>
#include <roster/kube/kubernetes_options.hpp>
#include <roster/ops/self_options.hpp>
#include <roster/ops/wait_options.hpp>
#include <roster/resolver.hpp>
#include <roster/source/any_policy.hpp>

/// The parts of roster that are slow to compile, as plain functions. This header only declares
/// them, and needs neither Boost nor OpenSSL. To define them, include the `_src.hpp` headers of the
/// backends that you use in one source file of your program.
namespace roster::compiled {

/// A `roster::gce`. It is defined by `<roster/compiled/gce_src.hpp>`.
any_policy gce(const gce_options& options = {});

/// A `roster::tpu`. It is defined by `<roster/compiled/tpu_src.hpp>`.
any_policy tpu(const tpu_options& options = {});

/// A `roster::ec2`. It is defined by `<roster/compiled/ec2_src.hpp>`.
any_policy ec2(const ec2_options& options = {});

/// A `roster::kubernetes`. It is defined by `<roster/compiled/kubernetes_src.hpp>`.
any_policy kubernetes(const kubernetes_options& options);

// The rest are defined by <roster/compiled/ops_src.hpp>, which each of those headers includes.

/// The same as `roster::wait_for`.
result<resolution> wait_for(const resolver<any_policy>& source, const wait_options& options,
                            const context& ctx = {});

/// The same as `roster::find_self`.
///@{
result<resolution> find_self(const resolver<any_policy>& source, const self_options& options = {},
                             const context& ctx = {});
result<resolution> find_self(const resolution& found, const self_options& options = {},
                             const context& ctx = {});
///@}

/// The same as `roster::encode_tf_config`.
std::string encode_tf_config(const resolution& found);

}  // namespace roster::compiled
