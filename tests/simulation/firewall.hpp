#pragma once

#include <list>

#include "process.hpp"

namespace simulation {

/// What becomes of a packet. A rejected one is answered with a reset, though its host lives.
enum class passage { open, dropped, rejected };

/// Says which packets get from one host to another.
class firewall {
 public:
  struct rule {
    const host* from = nullptr;  ///< Null is any host.
    const host* to = nullptr;
    passage effect = passage::dropped;
    duration until = duration::max();
    bool spares_open_connections = false;
  };

  explicit firewall(const timeline& time) : time_{time} {}

  void add(rule added) { rules_.push_back(added); }

  void add_both_ways(const host* one, const host* other, passage effect, duration until) {
    add({one, other, effect, until});
    add({other, one, effect, until});
  }

  /// Leaves only the rules that last for ever.
  void heal() {
    rules_.remove_if([](const rule& each) { return each.until != duration::max(); });
  }

  passage between(const host& from, const host& to, bool is_dial = false) const {
    if (&from == &to) return passage::open;
    for (const rule& each : rules_) {
      if (time_.now() >= each.until || (each.spares_open_connections && !is_dial)) continue;
      if ((!each.from || each.from == &from) && (!each.to || each.to == &to)) return each.effect;
    }
    return to.up ? passage::open : passage::dropped;
  }

  /// Of a new connection, which needs packets to pass both ways.
  passage for_dial(const host& from, const host& to) const {
    const passage out = between(from, to, true);
    if (out != passage::open) return out;
    return between(to, from) == passage::open ? passage::open : passage::dropped;
  }

 private:
  const timeline& time_;
  std::list<rule> rules_;
};

}  // namespace simulation
