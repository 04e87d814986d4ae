#include <roster/resolver.hpp>
#include <roster/source/gce.hpp>

roster::result<roster::cluster_spec> find_cluster() {
  return roster::resolver{roster::gce{{"demo-project", "us-central1-a", "workers"}}}.cluster_spec();
}
