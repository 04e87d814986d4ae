// Members of different releases meet only while these bytes keep their meaning. A new field or
// message gets a new number and a sample here. This file also runs on a big-endian machine.

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include <roster/meeting/detail/wire/frame_codec.hpp>

#include "support/test.hpp"

namespace wire_samples {

using namespace roster::detail::protocol;
using roster::detail::duration;

std::string to_hex(std::string_view bytes) {
  std::string hex;
  for (const char each : bytes) {
    const auto byte = static_cast<unsigned char>(each);
    hex += {"0123456789abcdef"[byte >> 4U], "0123456789abcdef"[byte & 15U]};
  }
  return hex;
}

std::string from_hex(const std::string& hex) {
  std::string bytes;
  for (std::size_t at = 0; at < hex.size(); at += 2) {
    bytes += static_cast<char>(std::stoi(hex.substr(at, 2), nullptr, 16));
  }
  return bytes;
}

// What a reader makes of these bytes, written out again.
std::string reread(const std::string& hex) {
  const auto said = decode(from_hex(hex));
  return said ? to_hex(encode(*said)) : "malformed";
}

// No two of its bytes are the same, so their order shows.
constexpr std::uint64_t wide = 0xf1e2d3c4b5a69788;

shared_patch short_patch() {
  return std::make_shared<const list_patch>(list_patch{{{3, 4}}, 5});
}

shared_patch full_patch() {
  const listing_facts facts{
      "print", 2, {{"ps", 3, 4}}, {"ps", "worker"}, "file", "RANK", "grpc", true, 8476, 5,
      6,       7, "elm:1"};
  const proposal head{{1, wide},
                      facts,
                      {},
                      8,
                      9,
                      40000,
                      10,
                      {{11, 12}},
                      {{"oak", 27100}},
                      {"notes"},
                      0,
                      {20},
                      turnover{{21, 22}, {23}, {24}}};
  const entry added{"worker", "[::1]:2222", "oak", "zone", {2223, 0}, {"spine", "leaf"}, 13};
  return std::make_shared<const list_patch>(list_patch{
      head, 14, 15, std::make_shared<const entry_list>(entry_list{{added}, 16}), {{17, 18, 19}}});
}

struct sample {
  message said;
  std::string hex;
};

std::vector<sample> samples() {
  using std::chrono::microseconds;
  const ballot from{true, 2, 3, true, wide};
  const offer offered{"ps", 4, 5, 2222, 6};
  const past_round past{{1, 2}, {0, 300}, true, 3, microseconds{4}, short_patch()};
  const member_name oak{"ps", 1, "oak", "oak:1"};
  const member_group some{2, {{"worker"}}};
  const open_collective open{collective_kind::all_gather, some};
  const job_result result{{{1, 2}, {3, 4}}, payload{"why"}};
  const leaving drained{leave_reason::drained, "spot"};
  const host_view shown{"oak",
                        "::1",
                        host_part::spare,
                        {{4, 5}},
                        true,
                        true,
                        true,
                        refusal_reason::mute,
                        end_warning{"spot"},
                        drained,
                        {"ps"}};
  const aside_reason aside{"ECC", 9};
  host_view faulty;
  faulty.part = host_part::set_aside;
  faulty.fault = "ECC";
  const job_view view{job_phase::stopping, 6,       {"elm", 7}, {"notes"}, {shown}, status{8},
                      microseconds{9},     {"slow"}};
  return {
      {invite{wide,
              {{"grace", 7}},
              from,
              true,
              "print",
              8,
              "oak",
              {offered},
              {{9, 10}},
              {"elm", 27101, 12},
              11,
              true},
       "0a610888af9aadcbf8b4f1f10112090a05677261636510071a1308011002180320012888af9aadcbf8b4f1f1"
       "0120012a057072696e7430083a036f616b420d0a0270731004180520ae1128064a040809100a520b0a03656c"
       "6d10ddd301180c580b6001"},
      {invite_ok{wide, offered, 7, 8, past, past_round{{9, 10}}, microseconds{11}, 12, 13, 14},
       "124f0888af9aadcbf8b4f1f101120d0a0270731004180520ae112806180720082a1f0a0408011002100010ac"
       "02180120032804320c0a080a04080310041200100532060a040809100a380b400c480d500e"},
      {refusal{refusal_reason::running, true, 2, "grace", result, true, {3}, true, short_patch()},
       "1a34081e10011802220567726163652a110a04080110020a0408031004120377687930033801420c0a080a04"
       "08031004120010054801"},
      {verify{wide}, "220b0888af9aadcbf8b4f1f101"},
      {verify_ok{}, "2a00"},
      {heartbeat{from, 4, 5, std::chrono::seconds{13}, 6},
       "32200a1308011002180320012888af9aadcbf8b4f1f1011004180520c0ba99062806"},
      {heartbeat_ok{1, 2, 3}, "3a06080110021803"},
      {take_over{1}, "42020801"},
      {farewell{wide, {past}},
       "4a2c0888af9aadcbf8b4f1f101121f0a0408011002100010ac02180120032804320c0a080a04080310041200"
       "1005"},
      {will{{wide, {past}, true}},
       "da01300a2e0888af9aadcbf8b4f1f101121f0a0408011002100010ac02180120032804320c0a080a04080310"
       "04120010051801"},
      {will_ok{}, "e20100"},
      {ready{8, 40000, {wide, 1}}, "5213080810c0b8021888af9aadcbf8b4f1f1011801"},
      {assignment{{0, 70000}}, "5a06080008f0a204"},
      {propose{full_patch()},
       "62d1010ace010a86010a0d08011088af9aadcbf8b4f1f10112430a057072696e7410021a080a02707310031804"
       "220270732206776f726b65722a0466696c65320452414e4b3a04677270634001489c425005580660076a0565"
       "6c6d3a311808200928c0b802300a3a04080b100c42090a036f616b10dcd3014a056e6f74657350005814"
       "620a0a040815101610171818100e180f"
       "22370a330a06776f726b6572120a5b3a3a315d3a323232321a036f616b22047a6f6e6528af11280032057370"
       "696e6532046c656166380d10102a06081110121813"},
      {roster::detail::protocol::accept{300}, "6a0308ac02"},
      {commit{300}, "720308ac02"},
      {readmit{short_patch()}, "7a0e0a0c0a080a040803100412001005"},
      {report{{1, 2}, payload{"why"}}, "82010b0a04080110021203776879"},
      {leaving{}, "8a0100"},
      {stop{stop_cause::silent,
            oak,
            {"why"},
            2,
            "down",
            open,
            collective_kind::broadcast,
            {"worker"}},
       "920141080412120a02707310011a036f616b22056f616b3a311a0377687920022a04646f776e32100802120c"
       "080212080a06776f726b6572380142080a06776f726b6572"},
      {stop_ok{}, "9a0100"},
      {result, "a201110a04080110020a04080310041203776879"},
      {job_result_ok{}, "aa0100"},
      {dismiss{true}, "b201020801"},
      {turn_away{"noon"}, "ba01060a046e6f6f6e"},
      {contribute{collective_kind::broadcast, {std::string("\0\x1b\xff", 3)}},
       "c2010708011203001bff"},
      {gathered{{"abc"}, {1, 0, 2}}, "ca010b0a03616263100110001002"},
      {status{1,
              open,
              {{{"ps", 2, 3}, 4}},
              5,
              6,
              true,
              {{"STAGING", some}},
              {{refusal_reason::other_settings, "grace", some}},
              obstacle::lease,
              true,
              "print",
              "slow",
              "down"},
       "d20171080112100802120c080212080a06776f726b65721a0c0a080a0270731002180310042005280630013a"
       "170a0753544147494e47120c080212080a06776f726b65724217081a120567726163651a0c080212080a0677"
       "6f726b6572480450015a057072696e746204736c6f776a04646f776e"},
      {drained, "8a01080801120473706f74"},
      {end_warning{"spot", std::chrono::seconds{2}}, "ea010a0a0473706f741080897a"},
      {control_request{1, request_kind::drain, "oak", wide, true, true},
       "f20118080110031a036f616b2088af9aadcbf8b4f1f10128013001"},
      {control_reply{1, request_outcome::target_found, 2, view, {3}, true},
       "fa01600801100218022252080210061a070a03656c6d100722056e6f7465732a300a036f616b12033a3a3118022"
       "2040804100528013001380140044a060a0473706f7452080801120473706f745a0270733202080838094204736c"
       "6f772a0208033001"},
      {ready{0, 0, {}, "slow"}, "52062204736c6f77"},
      {release{drained, oak}, "82021e0a080801120473706f7412120a02707310011a036f616b22056f616b3a31"},
      {host_loss{{stop_cause::left, {}, {}, 0, "", {}, {}, {}, drained}, true},
       "8a02140a100802120042004a080801120473706f741001"},
      {take_over{1, true}, "420408011001"},
      {invite_ok{1, {}, 0, 0, {}, {}, {}, 0, 0, 0, true}, "120408015801"},
      {ready{0, 0, {}, "", {"ends"}, microseconds{7}}, "52082a04656e64733007"},
      {status{0, {}, {}, 0, 0, false, {}, {{refusal_reason::set_aside, "", {}, "ECC"}}},
       "d2010b4209080d1a002203454343"},
      {control_reply{0, {}, 0, job_view{{}, 0, {}, {}, {faulty}}},
       "fa010f220b1a002a07180362034543432a00"},
      {check_result{check_state::due, aside}, "92020b080112070a034543431009"},
      {blame{aside, microseconds{8}}, "9a020b0a070a0345434310091008"},
      {host_set_aside{wide, "oak", aside},
       "a202190888af9aadcbf8b4f1f10112036f616b1a070a034543431009"},
      {verdict{{"why"}, true}, "aa02070a037768791001"},
      {survey{1, {"how"}, microseconds{2}}, "b2020908011203686f771802"},
      {survey_answer{1, {"so"}}, "ba020608011202736f"},
      {survey_result{1, true, {{"so"}, {}}, some},
       "c20218080110011a02736f1a00220c080212080a06776f726b6572"},
  };
}

// For each field of each struct, whether any sample gives it a value.
class field_census {
 public:
  std::map<std::pair<const void*, std::uint32_t>, bool> is_set;

  template <class T>
  void count(const T& whole) {
    static const char kind{};
    const auto field = [this](std::uint32_t number, const auto& value) {
      field_writer alone;
      alone(number, value);
      is_set[{&kind, number}] |= !std::move(alone).bytes().empty();
      this->descend(value);
    };
    T::fields(whole, field);
  }

 private:
  template <class T>
  void descend(const T& value) {
    if constexpr (!is_number<T>) count(value);
  }
  template <class T>
  void descend(const std::vector<T>& items) {
    for (const T& each : items) descend(each);
  }
  template <class T>
  void descend(const std::optional<T>& item) {
    if (item) descend(*item);
  }
  template <class T>
  void descend(const std::shared_ptr<const T>& item) {
    if (item) descend(*item);
  }
  void descend(const std::string&) {}
  void descend(const payload&) {}
  void descend(duration) {}
};

template <class... Enum>
std::string values_of(Enum... each) {
  return ((std::to_string(static_cast<std::uint32_t>(each)) + " ") + ...);
}

std::string greeting_with(char version) {
  return std::string{"roster\r\n"} + version + '\0' + "0123456789abcdef";
}

BOOST_AUTO_TEST_SUITE(wire)

BOOST_AUTO_TEST_CASE(every_message_has_these_bytes) {
  for (const auto& [said, hex] : samples()) {
    BOOST_TEST(to_hex(encode(said)) == hex);
    BOOST_TEST(reread(hex) == hex);
  }
}

BOOST_AUTO_TEST_CASE(the_samples_have_every_message_and_set_every_field) {
  std::set<std::size_t> kinds{message{unknown_message{}}.index()};
  field_census census;
  for (const sample& each : samples()) {
    kinds.insert(each.said.index());
    std::visit([&census](const auto& body) { census.count(body); }, each.said);
  }
  BOOST_TEST(kinds.size() == std::variant_size_v<message>);
  for (const auto& [field, is_set] : census.is_set) {
    BOOST_TEST(is_set, "no sample sets some struct's field " << field.second);
  }
}

BOOST_AUTO_TEST_CASE(every_enum_has_these_values) {
  using why = refusal_reason;
  BOOST_TEST(values_of(why::untried, why::closed, why::refused, why::silent, why::mute,
                       why::unknown_name, why::not_roster, why::another_secret,
                       why::another_version, why::stopping, why::second_claim, why::yet_to_accept,
                       why::checking, why::set_aside) == "0 1 2 3 4 5 6 7 8 9 10 11 12 13 ");
  BOOST_TEST(values_of(why::probed, why::taken, why::leaving, why::led_by_another, why::elsewhere,
                       why::another_list, why::other_settings, why::another_job,
                       why::another_command, why::concluded, why::running, why::unlisted_leader,
                       why::unverified_leader) == "20 21 22 23 24 25 26 27 28 29 30 31 32 ");
  using cause = stop_cause;
  BOOST_TEST(values_of(cause::unknown, cause::failed, cause::left, cause::gone, cause::silent,
                       cause::grows, cause::lease_lost, cause::no_majority,
                       cause::different_collectives, cause::too_many_bytes, cause::stop_asked,
                       cause::restart_asked) == "0 1 2 3 4 5 6 7 8 9 13 14 ");
  BOOST_TEST(values_of(leave_reason::own, leave_reason::drained, leave_reason::notice,
                       leave_reason::job_stopped) == "0 1 2 3 ");
  BOOST_TEST(values_of(host_part::missing, host_part::member, host_part::spare,
                       host_part::set_aside) == "0 1 2 3 ");
  BOOST_TEST(values_of(check_state::done, check_state::due, check_state::first) == "0 1 2 ");
  BOOST_TEST(values_of(job_phase::meeting, job_phase::running, job_phase::stopping,
                       job_phase::ending) == "0 1 2 3 ");
  BOOST_TEST(values_of(request_kind::status, request_kind::stop, request_kind::restart,
                       request_kind::drain) == "0 1 2 3 ");
  using outcome = request_outcome;
  BOOST_TEST(values_of(outcome::unsupported, outcome::done, outcome::target_found,
                       outcome::target_leaves, outcome::target_is_asker, outcome::target_unknown,
                       outcome::target_missing, outcome::target_is_needed) == "0 1 2 3 4 5 6 7 ");
  BOOST_TEST(values_of(obstacle::none, obstacle::job_has_started, obstacle::list_has_shrunk,
                       obstacle::settling, obstacle::lease, obstacle::last_round,
                       obstacle::may_have_finished, obstacle::pause) == "0 1 2 3 4 5 6 7 ");
  BOOST_TEST(values_of(collective_kind::barrier, collective_kind::broadcast,
                       collective_kind::all_gather) == "0 1 2 ");
}

BOOST_AUTO_TEST_CASE(a_greeting_and_a_frame_have_these_bytes) {
  const roster::any_signer none;
  frame_codec caller{frame_codec::side::caller, none, "0123456789abcdef"};
  caller.take(greeting_with('\3'));
  BOOST_TEST(!caller.next());
  caller.send(std::make_shared<const frame_body>(encode(commit{300}), none));
  BOOST_TEST(to_hex(caller.unsent()) == to_hex(greeting_with('\3')) + "00000005720308ac02");
}

BOOST_AUTO_TEST_CASE(unknown_fields_are_skipped) {
  // A commit with the fields 100 to 103: a varint, 8 bytes, a string and 4 bytes.
  BOOST_TEST(reread("721b"
                    "a00601"
                    "a9060102030405060708"
                    "08ac02"
                    "b206026869"
                    "bd0601020304") == "720308ac02");
  // A report, whose round has the field 100.
  BOOST_TEST(reread("820109"
                    "0a07"
                    "0801"
                    "a00601"
                    "1002") == "8201060a0408011002");
  // A commit whose field 1 has become a string.
  BOOST_TEST(reread("72030a0178") == "7200");
}

BOOST_AUTO_TEST_CASE(an_unknown_message_is_skipped_and_the_next_one_is_read) {
  const roster::any_signer none;
  frame_codec called{frame_codec::side::called, none, "0123456789abcdef"};
  called.take(greeting_with('\3') + from_hex("00000005"
                                             "a206020801"
                                             "00000005720308ac02"));
  BOOST_TEST(std::holds_alternative<unknown_message>(called.next().value_or(commit{})));
  BOOST_TEST(to_hex(encode(called.next().value_or(commit{}))) == "720308ac02");
  BOOST_TEST(!called.fault());
}

BOOST_AUTO_TEST_CASE(an_unknown_enum_value_spoils_nothing_else) {
  // A refusal for the reason 999, and a stop for the cause 999.
  BOOST_TEST(reread("1a05"
                    "08e707"
                    "1802") == "1a0508e7071802");
  BOOST_TEST(reread("920109"
                    "08e707"
                    "1200"
                    "2002"
                    "4200") == "92010908e707120020024200");
}

BOOST_AUTO_TEST_CASE(no_part_of_a_message_is_a_message) {
  for (const sample& each : samples()) {
    for (std::size_t size = 0; size < each.hex.size(); size += 2) {
      BOOST_TEST(reread(each.hex.substr(0, size)) == "malformed");
    }
    BOOST_TEST(reread(each.hex + each.hex) == "malformed");
  }
}

BOOST_AUTO_TEST_CASE(a_number_that_does_not_fit_its_field_is_malformed) {
  BOOST_TEST(reread("520410ffff03") == "520410ffff03");
  BOOST_TEST(reread("520410808004") == "malformed");
}

BOOST_AUTO_TEST_CASE(a_member_of_version_1_is_another_version_and_learns_it) {
  const roster::any_signer none;
  for (const auto side : {frame_codec::side::caller, frame_codec::side::called}) {
    frame_codec own{side, none, "0123456789abcdef"};
    own.take(greeting_with('\2'));
    BOOST_TEST(!own.next());
    BOOST_TEST((own.fault() == refusal_reason::another_version));
    BOOST_TEST(to_hex(own.unsent()) == to_hex(greeting_with('\3')));
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace wire_samples
