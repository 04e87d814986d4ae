#pragma once

#include <cstddef>

#include <roster/format/cluster_def_buffer.hpp>

/// Writes a ClusterDef of one job. Returns its size, or 0 if that cannot be done.
extern "C" std::size_t encode_workers(const roster::task* workers, std::size_t count, char* buffer,
                                      std::size_t capacity);

/// Whether the three ways to work without a heap agree with each other.
bool self_test();
