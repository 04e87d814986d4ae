#include <sys/resource.h>
#include <unistd.h>

#include <boost/json/serialize.hpp>
#include <csignal>
#include <fstream>
#include <iostream>
#include <iterator>
#include <thread>

#include "emulator.hpp"

namespace {

constexpr const char* usage = "usage: roster-emulator [--until-stdin-closes] [SCENARIO.json]\n";

std::string read_scenario(const std::string& path) {
  if (path.empty()) return "{}";
  std::ifstream file{path};
  if (!file) throw std::runtime_error{"cannot open " + path};
  return {std::istreambuf_iterator<char>{file}, {}};
}

void allow_many_connections() {
  rlimit files{};
  if (getrlimit(RLIMIT_NOFILE, &files) != 0) return;
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
}

void terminate_at_end_of_input() {
  char ignored[256];
  while (::read(STDIN_FILENO, ignored, sizeof ignored) > 0) continue;
  ::kill(::getpid(), SIGTERM);
}

void serve(const std::string& path, bool until_stdin_closes) {
  // Blocked before any thread starts, so that only sigwait sees them.
  sigset_t endings;
  sigemptyset(&endings);
  for (const int number : {SIGTERM, SIGINT, SIGHUP}) sigaddset(&endings, number);
  pthread_sigmask(SIG_BLOCK, &endings, nullptr);
  allow_many_connections();

  roster_emulator::emulator google{read_scenario(path)};
  auto line = google.control("POST", "scenario").as_object();
  line["http"] = google.http_url();
  line["https"] = google.https_url();
  line["host"] = google.host();
  line["ca_file"] = google.ca_file();
  line["token"] = roster_emulator::default_token;
  std::cout << boost::json::serialize(line) << '\n' << std::flush;

  if (until_stdin_closes) std::thread{terminate_at_end_of_input}.detach();
  int received = 0;
  sigwait(&endings, &received);
}

}  // namespace

int main(int argc, char** argv) {
  std::string path;
  bool until_stdin_closes = false;
  for (int i = 1; i < argc; ++i) {
    const std::string argument = argv[i];
    if (argument == "--until-stdin-closes") {
      until_stdin_closes = true;
    } else if (path.empty() && argument[0] != '-') {
      path = argument;
    } else {
      std::cerr << usage;
      return 2;
    }
  }
  try {
    serve(path, until_stdin_closes);
  } catch (const std::exception& error) {
    std::cerr << "roster-emulator: " << error.what() << '\n';
    return 1;
  }
}
