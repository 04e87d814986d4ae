#pragma once

#include <map>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include <gloo/rendezvous/store.h>

#include <roster/meeting/meeting.hpp>

/// The value of a result. Gloo reports its failures as exceptions, so this example does too.
template <class T>
T must(roster::result<T> made) {
  if (!made) throw std::runtime_error{made.error().message()};
  return std::move(made).value();
}

/// Hands Gloo its members' addresses, in place of Redis or a shared file. As Gloo connects, each
/// member sets as many keys as any other, and reads a key only after it has set its own.
class meeting_store final : public gloo::rendezvous::Store {
 public:
  explicit meeting_store(roster::meeting& peers) : peers_{peers} {}

  void set(const std::string& key, const std::vector<char>& data) override {
    const auto all = must(peers_.all_gather(key + '\n' + std::string{data.begin(), data.end()}));
    for (const std::string& each : all) {
      const std::size_t end = each.find('\n');
      values_[each.substr(0, end)] = each.substr(end + 1);
    }
  }

  std::vector<char> get(const std::string& key) override {
    const std::string& value = values_.at(key);
    return {value.begin(), value.end()};
  }

  using Store::wait;
  void wait(const std::vector<std::string>&) override {}

 private:
  roster::meeting& peers_;
  std::map<std::string, std::string> values_;
};
