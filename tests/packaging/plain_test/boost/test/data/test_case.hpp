// Stands in for Boost.Test's data-driven cases, over one array or container of samples.
#pragma once

#include <boost/test/unit_test.hpp>

namespace boost::unit_test::data {

template <class Samples>
Samples make(Samples samples) {
  return samples;
}

}  // namespace boost::unit_test::data

#define BOOST_DATA_TEST_CASE_F(fixture, name, samples, sample) \
  struct name##_on : fixture {                                 \
    template <class Sample>                                    \
    void with(const Sample& sample);                           \
  };                                                           \
  BOOST_AUTO_TEST_CASE(name) {                                 \
    for (const auto& each : samples) name##_on{}.with(each);   \
  }                                                            \
  template <class Sample>                                      \
  void name##_on::with(const Sample& sample)

#define BOOST_DATA_TEST_CASE(name, samples, sample)     \
  template <class Sample>                               \
  void name##_with(const Sample& sample);               \
  BOOST_AUTO_TEST_CASE(name) {                          \
    for (const auto& each : samples) name##_with(each); \
  }                                                     \
  template <class Sample>                               \
  void name##_with(const Sample& sample)
