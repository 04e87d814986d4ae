// Stands in for Boost.Test's data-driven cases, over one array or container of samples.
#pragma once

#include <boost/test/unit_test.hpp>

#define BOOST_DATA_TEST_CASE(name, samples, sample)     \
  template <class Sample>                               \
  void name##_with(const Sample& sample);               \
  BOOST_AUTO_TEST_CASE(name) {                          \
    for (const auto& each : samples) name##_with(each); \
  }                                                     \
  template <class Sample>                               \
  void name##_with(const Sample& sample)
