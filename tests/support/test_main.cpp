#define BOOST_TEST_MODULE roster
#include <boost/test/unit_test.hpp>
