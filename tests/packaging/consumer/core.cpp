#include <roster/format/cluster_def.hpp>
#include <roster/resolver.hpp>
#include <roster/source/static_list.hpp>

roster::result<roster::cluster_spec> find_cluster() {
  return roster::resolver{roster::static_list{{"worker", {"oak"}}}}.cluster_spec();
}
