// The same bytes as with_roster.cpp writes, through protobuf-lite.

#include <cstdio>
#include <string>

#include <cluster.pb.h>

int main() {
  tensorflow::ClusterDef cluster;
  const auto add = [&cluster](const char* name, const char* address) {
    tensorflow::JobDef& job = *cluster.add_job();
    job.set_name(name);
    (*job.mutable_tasks())[0] = address;
  };
  add("ps", "elm:2222");
  add("worker", "oak:2222");
  const std::string bytes = cluster.SerializeAsString();
  std::fwrite(bytes.data(), 1, bytes.size(), stdout);
}
