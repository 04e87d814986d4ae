// What any C++ program costs.

#include <cstdio>
#include <string>

int main(int /*argc*/, char** argv) {
  const std::string bytes = argv[0];
  std::fwrite(bytes.data(), 1, bytes.size(), stdout);
}
