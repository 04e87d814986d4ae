#pragma once

#include <arpa/nameser.h>
#include <netdb.h>
#include <netinet/in.h>
#include <resolv.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include <roster/net/detail/name_lookup.hpp>

// These may block for minutes, so they run inside a name_lookup.
namespace roster::detail {

// Records come into being as members start, so asking again can help.
inline error no_records(const std::string& name, std::string_view type) {
  return {errc::not_found, cat(name, " has no ", type, " record"), true};
}

inline error no_answer(const std::string& name) {
  return fail(errc::unavailable, "no name server answered for ", name);
}

/// Has the calling thread's lookups go over TCP from now on, and tells whether they will. Only
/// glibc lets one thread choose, with search domains and /etc/hosts still applied.
inline bool ask_over_tcp_on_this_thread() {
#ifdef __GLIBC__
  if (::res_init() != 0) return false;
  _res.options |= RES_USEVC;
  return true;
#else
  return false;
#endif
}

/// The addresses of one family, which are none if the name has none or does not exist.
inline result<std::vector<std::string>> look_up_family(const std::string& name, int family) {
  std::vector<std::string> found;
  const int status = append_addresses(name, family, found);
  if (status == EAI_AGAIN || status == EAI_FAIL) return no_answer(name);
  if (status == EAI_SYSTEM || status == EAI_MEMORY) {
    return fail(errc::io, "cannot look up ", name, ": ", ::gai_strerror(status));
  }
  return found;
}

/// Steps through a reply. Unlike ns_parserr, it needs nothing that glibc keeps in libresolv.
class dns_cursor {
 public:
  explicit dns_cursor(const std::vector<unsigned char>& reply) : reply_{reply} {}

  bool sound() const { return sound_; }
  std::size_t place() const { return at_; }

  void move_to(std::size_t place) {
    sound_ = sound_ && place <= reply_.size();
    if (sound_) at_ = place;
  }

  void skip(std::size_t bytes) { move_to(at_ + bytes); }

  std::uint16_t number() {
    skip(2);
    return sound_ ? static_cast<std::uint16_t>(reply_[at_ - 2] << 8U | reply_[at_ - 1]) : 0;
  }

  std::string name() {
    char text[NS_MAXDNAME] = {};
    const unsigned char* first = reply_.data();
    const int used =
        sound_ ? ::dn_expand(first, first + reply_.size(), first + at_, text, sizeof text) : -1;
    sound_ = used >= 0;
    if (sound_) skip(static_cast<std::size_t>(used));
    return sound_ ? text : "";
  }

 private:
  const std::vector<unsigned char>& reply_;
  std::size_t at_ = 0;
  bool sound_ = true;
};

/// The SRV records of a reply as `target:port`, or as `target` where the port is 0.
inline result<std::vector<std::string>> parse_srv_reply(const std::vector<unsigned char>& reply) {
  constexpr unsigned truncated = 0x200;
  dns_cursor in{reply};
  in.skip(2);
  if ((in.number() & truncated) != 0) return error{errc::bad_reply, "the answer was cut short"};
  unsigned questions = in.number();
  unsigned answers = in.number();
  in.move_to(NS_HFIXEDSZ);
  for (; questions > 0 && in.sound(); --questions) {
    in.name();
    in.skip(NS_QFIXEDSZ);
  }
  std::vector<std::string> found;
  for (; answers > 0 && in.sound(); --answers) {
    in.name();
    const unsigned type = in.number();
    in.skip(6);  // Class and lifetime.
    const std::size_t size = in.number();
    const std::size_t end = in.place() + size;
    if (type == ns_t_srv) {
      in.skip(4);  // Priority and weight.
      const std::uint16_t port = in.number();
      const std::string target = in.name();
      // The root as a target says that the service is not offered.
      if (!target.empty()) found.push_back(port == 0 ? target : cat(target, ":", port));
    }
    in.move_to(end);
  }
  if (!in.sound()) return error{errc::bad_reply, "the answer is malformed"};
  return found;
}

inline result<std::vector<std::string>> look_up_srv(const std::string& name) {
  std::vector<unsigned char> reply(NS_MAXMSG);
  const int size = ::res_search(name.c_str(), ns_c_in, ns_t_srv, reply.data(), NS_MAXMSG);
  if (size < 0 && h_errno != HOST_NOT_FOUND && h_errno != NO_DATA) return no_answer(name);
  if (size < 0) return std::vector<std::string>{};
  reply.resize(std::min(static_cast<std::size_t>(size), reply.size()));
  auto found = parse_srv_reply(reply);
  if (!found) return found.error().within("looking up " + name);
  return found;
}

}  // namespace roster::detail
